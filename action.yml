name: floor-gate
description: Block a benchmark change when its labels can be read from the surface of the text.
branding:
  icon: shield
  color: green

inputs:
  config:
    description: The config file. By default, floor-gate.toml or pyproject.toml at the root.
    default: ""
  base:
    description: The commit to compare with, or "all" for every split. By default it follows from the event.
    default: ""
  signing-key:
    description: The PEM text of a private key, from a secret. Without it the certificates are unsigned.
    default: ""
  require-signature:
    description: Set it to true to fail, and not write unsigned certificates, when signing-key is empty.
    default: "false"
  override:
    description: A reason to let blocked splits through this once.
    default: ""
  trust-pull-request:
    description: >-
      Set it to true so that a merge queue keeps a pull request's override, for the very change that it was given for.
      In a private repository, the job needs the permission `checks: read`.
    default: "false"
  token:
    description: A token that can read the repository, to fetch the base and to look up an override.
    default: ${{ github.token }}
  shard:
    description: Check only part I of N of the splits, written I/N.
    default: "1/1"
  out:
    description: The folder for the certificates, badges and report.html. By default, one outside the checkout.
    default: ""

outputs:
  verdict:
    description: pass, blocked or error.
    value: ${{ steps.gate.outputs.verdict || 'error' }}
  certificates:
    description: A JSON list of the paths of the certificates.
    value: ${{ steps.gate.outputs.certificates || '[]' }}
  out:
    description: The folder that holds the certificates, badges and report.html.
    value: ${{ steps.gate.outputs.out }}
  python:
    description: A Python that has floor-gate, for `python -I -m floor_gate export` in a later step.
    value: ${{ steps.install.outputs.python }}

runs:
  using: composite
  steps:
    - id: python
      uses: actions/setup-python@5fda3b95a4ea91299a34e894583c3862153e4b97 # v7.0.0
      with:
        python-version: "3.12"
        update-environment: false

    # A step of its own, so that no package's installer sees the signing key or the token.
    - id: install
      shell: bash
      env:
        PYTHON: ${{ steps.python.outputs.python-path }}
      run: bash "$GITHUB_ACTION_PATH/.github/action/install.sh"

    - id: gate
      shell: bash
      env:
        PYTHON: ${{ steps.install.outputs.python }}
        CONFIG: ${{ inputs.config }}
        BASE: ${{ inputs.base }}
        SHARD: ${{ inputs.shard }}
        OUT: ${{ inputs.out || format('{0}/out', steps.install.outputs.home) }}
        REQUIRE_SIGNATURE: ${{ inputs.require-signature }}
        TRUST_PULL_REQUEST: ${{ inputs.trust-pull-request }}
        FLOOR_GATE_TOKEN: ${{ inputs.token }}
        FLOOR_GATE_OVERRIDE: ${{ inputs.override }}
        FLOOR_GATE_SIGNING_KEY: ${{ inputs.signing-key }}
      run: bash "$GITHUB_ACTION_PATH/.github/action/gate.sh"
