# No path filter and no `if`: a job that is skipped counts as a success.
name: floor-gate
on:
  pull_request:
    types: [opened, synchronize, reopened, edited, labeled, unlabeled]
  merge_group:
permissions:
  contents: read
  checks: read
jobs:
  gate:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          lfs: true
          persist-credentials: false
      - uses: OWNER/floor-gate@REV
        with:
          override: ${{ contains(github.event.pull_request.labels.*.name, 'floor-gate-override') && 'pull request label' || '' }}
          trust-pull-request: true
