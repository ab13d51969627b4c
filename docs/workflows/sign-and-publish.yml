# After each merge: certify every split, sign, and publish the results on the branch `certificates`.
name: floor-gate certificates
on:
  push:
    branches: [main]
permissions: {}
concurrency: # One run at a time, so that two do not race to publish.
  group: floor-gate-certificates
  cancel-in-progress: false
jobs:
  publish:
    runs-on: ubuntu-latest
    environment: signing # Holds the secret. Limit this environment to the main branch.
    permissions:
      contents: write
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          lfs: true
          persist-credentials: false
      - id: gate
        uses: OWNER/floor-gate@REV
        with:
          base: all
          signing-key: ${{ secrets.FLOOR_GATE_SIGNING_KEY }}
          require-signature: true
      # A certificate that says NOT_CERTIFIED is published too, so that the badge stays true.
      - name: Publish
        if: ${{ !cancelled() && (steps.gate.outputs.verdict == 'pass' || steps.gate.outputs.verdict == 'blocked') }}
        shell: bash
        env:
          OUT: ${{ steps.gate.outputs.out }}
          TOKEN: ${{ github.token }}
        run: |
          origin="$(git remote get-url origin)"
          cd "$OUT"
          export GIT_DIR="$RUNNER_TEMP/certificates.git" GIT_WORK_TREE="$OUT"
          git init --quiet --initial-branch=certificates
          git config user.name floor-gate
          git config user.email floor-gate@example.invalid
          git config credential.helper "!answer() { echo username=x-access-token; echo password=\$TOKEN; }; answer"
          published="$(git ls-remote "$origin" refs/heads/certificates)"
          if [ -n "$published" ]; then
            git fetch --quiet --depth=1 "$origin" refs/heads/certificates
            git reset --quiet --soft FETCH_HEAD
          fi
          git add --all
          git commit --quiet --allow-empty --message="Certificates for $GITHUB_SHA"
          git push --quiet "$origin" certificates
