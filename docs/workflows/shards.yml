# For hundreds of splits. Make `gate` the required check.
name: floor-gate
on:
  pull_request:
  merge_group:
permissions:
  contents: read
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
          fetch-depth: 2
          lfs: true
          persist-credentials: false
      - uses: OWNER/floor-gate@REV
        with:
          shard: ${{ matrix.shard }}/4

  # Without always(), a failed shard would skip this job, and a skipped job counts as a success.
  gate:
    needs: shard
    if: ${{ always() }}
    runs-on: ubuntu-latest
    steps:
      - env:
          RESULT: ${{ needs.shard.result }}
        run: test "$RESULT" = success
