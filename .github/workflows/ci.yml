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

  # These jobs have never run: the project has so far been tested only on Linux.
  # .ci/run installs Linux tools, so they call pytest themselves. A test skips if a tool that it needs is missing.
  other-systems:
    runs-on: ${{ matrix.os }}
    strategy:
      fail-fast: false
      matrix:
        os: [windows-latest, macos-latest]
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          persist-credentials: false
      - uses: actions/setup-python@5fda3b95a4ea91299a34e894583c3862153e4b97 # v7.0.0
        with:
          python-version: "3.12"
      - run: python -m pip install --quiet --editable ".[reader,test]"
      - run: python -m pytest -n auto
      - run: python -m pytest -n auto -m slow

  # This too has never run on Windows or macOS, nor in a container.
  action:
    runs-on: ${{ matrix.os }}
    container: ${{ matrix.container }} # zizmor: ignore[unpinned-images] It stands for a user's own image.
    strategy:
      fail-fast: false
      matrix:
        include:
          - { os: ubuntu-latest, container: "" }
          - { os: ubuntu-latest, container: "buildpack-deps:noble" }
          - { os: windows-latest, container: "" }
          - { os: macos-latest, container: "" }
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
        shell: bash
        env:
          VERDICT: ${{ steps.leaky.outputs.verdict }}
        run: test "$VERDICT" = blocked
