# Both hooks ask git what changed: pre-commit never passes deleted files, and it splits long lists.
# They are verbose so that a waiver or a warning is seen even when the commit goes through.
- id: floor-gate
  name: floor-gate
  description: Refuse a commit that leaves a changed split leaky or too small to test.
  entry: floor-gate check --hook
  language: python
  always_run: true
  pass_filenames: false
  require_serial: true
  verbose: true
  stages: [pre-commit, pre-merge-commit, pre-push, manual]
  minimum_pre_commit_version: "3.2.0"
- id: floor-gate-verify
  name: floor-gate verify
  description: Refuse a commit that leaves a committed certificate forged or stale, whatever its status.
  entry: floor-gate verify --hook --any-status
  language: python
  always_run: true
  pass_filenames: false
  require_serial: true
  verbose: true
  stages: [pre-commit, pre-merge-commit, pre-push, manual]
  minimum_pre_commit_version: "3.2.0"
