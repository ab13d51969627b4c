# After each merge: attest one split's certificate with GitHub's keyless signing, so that there is no key to keep.
# This sample has only been linted: signing cannot be tried anywhere but on GitHub.
# A private repository needs GitHub Enterprise Cloud for it, and it does not run on Enterprise Server.
name: floor-gate attestation
on:
  push:
    branches: [main]
permissions: {}
jobs:
  attest:
    runs-on: ubuntu-latest
    permissions:
      contents: read
      id-token: write
      attestations: write
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          lfs: true
          persist-credentials: false
      - id: gate
        uses: OWNER/floor-gate@REV
        with:
          base: all
      - id: export
        name: Export
        shell: bash
        env:
          PYTHON: ${{ steps.gate.outputs.python }}
          CERTIFICATE: ${{ steps.gate.outputs.out }}/SPLIT.certificate.json # Put your split's name here.
        run: |
          "$PYTHON" -I -m floor_gate export "$CERTIFICATE" --predicate > "$RUNNER_TEMP/predicate.json"
          jq -r '.statement.subject[] | "\(.digest.sha256)  \(.name)"' "$CERTIFICATE" > "$RUNNER_TEMP/subjects.txt"
          jq -r '"type=\(.statement.predicateType)"' "$CERTIFICATE" >> "$GITHUB_OUTPUT"
      - uses: actions/attest@1e69f48acb82d1966a394da916b4c1698aa569d6 # v4.2.2
        with:
          subject-checksums: ${{ runner.temp }}/subjects.txt
          predicate-type: ${{ steps.export.outputs.type }}
          predicate-path: ${{ runner.temp }}/predicate.json
