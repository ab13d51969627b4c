name: ci
on:
  pull_request:
  push:
    branches: [main]
permissions:
  contents: read
jobs:
  tests:
    runs-on: ubuntu-latest
    strategy:
      matrix:
        python: ["3.11", "3.13"]
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          persist-credentials: false
      - uses: actions/setup-python@5fda3b95a4ea91299a34e894583c3862153e4b97 # v7.0.0
        with:
          python-version: ${{ matrix.python }}
      - run: bash .ci/run

  action:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          persist-credentials: false
      - name: The clean example passes
        uses: ./ # zizmor: ignore[self-repository] actionlint does not know `$/` yet
        with:
          config: examples/floor-gate.toml
          base: all
          shard: 1/3
      - name: The leaky example
        id: leaky
        continue-on-error: true
        uses: ./ # zizmor: ignore[self-repository] actionlint does not know `$/` yet
        with:
          config: examples/floor-gate.toml
          base: all
          shard: 2/3
      - name: is blocked
        env:
          VERDICT: ${{ steps.leaky.outputs.verdict }}
        run: test "$VERDICT" = blocked
