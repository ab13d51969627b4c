# For hundreds of splits. Make `gate` the required check.
name: floor-gate
on:
  pull_request:
    types: [opened, synchronize, reopened, edited, labeled, unlabeled]
  merge_group:
permissions:
  contents: read
  checks: read
jobs:
  shard:
    runs-on: ubuntu-latest
    strategy:
      fail-fast: false
      matrix:
        shard: [1, 2, 3, 4]
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          lfs: true
          persist-credentials: false
      - uses: OWNER/floor-gate@REV
        with:
          shard: ${{ matrix.shard }}/4
          override: ${{ contains(github.event.pull_request.labels.*.name, 'floor-gate-override') && 'pull request label' || '' }}
          trust-pull-request: true

  # Without always(), a failed shard would skip this job, and a skipped job counts as a success.
  gate:
    needs: shard
    if: ${{ always() }}
    runs-on: ubuntu-latest
    steps:
      - env:
          RESULT: ${{ needs.shard.result }}
        run: test "$RESULT" = success
