# After each merge: certify every split, sign, and attach the results to a release.
name: floor-gate certificates
on:
  push:
    branches: [main]
permissions: {}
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
      # A certificate that says NOT_CERTIFIED is published too, so that the badge stays true.
      - if: ${{ !cancelled() && steps.gate.outputs.verdict != 'error' }}
        env:
          GH_TOKEN: ${{ github.token }}
          OUT: ${{ steps.gate.outputs.out }}
        run: |
          gh release view certificates > /dev/null 2>&1 ||
            gh release create certificates --latest=false --notes "floor-gate's results for the main branch."
          gh release upload certificates "$OUT"/* --clobber
