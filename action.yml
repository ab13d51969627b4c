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
  override:
    description: A reason to let blocked splits through this once.
    default: ""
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

runs:
  using: composite
  steps:
    - id: python
      uses: actions/setup-python@5fda3b95a4ea91299a34e894583c3862153e4b97 # v7.0.0
      with:
        python-version: "3.12"
        update-environment: false

    # A step of its own, so that no package's installer sees the signing key.
    - id: install
      shell: bash
      env:
        PYTHON: ${{ steps.python.outputs.python-path }}
        ACTION_PATH: ${{ github.action_path }}
      run: |
        home="$(mktemp -d "${RUNNER_TEMP}/floor-gate.XXXXXX")"
        "$PYTHON" -I -m venv "$home/venv"
        python="$home/venv/bin/python"
        [ -x "$python" ] || python="$home/venv/Scripts/python.exe"
        install=("$python" -I -m pip install --quiet --disable-pip-version-check --no-deps --no-compile)
        "${install[@]}" --only-binary :all: --requirement "$ACTION_PATH/.github/action/requirements.txt"
        "${install[@]}" --no-build-isolation "$ACTION_PATH"
        printf 'python=%s\nhome=%s\n' "$python" "$home" >> "$GITHUB_OUTPUT"

    # -I keeps a pull request's files from shadowing any module.
    - id: gate
      shell: bash
      env:
        PYTHON: ${{ steps.install.outputs.python }}
        CONFIG: ${{ inputs.config }}
        BASE: ${{ inputs.base }}
        SHARD: ${{ inputs.shard }}
        OUT: ${{ inputs.out || format('{0}/out', steps.install.outputs.home) }}
        FLOOR_GATE_OVERRIDE: ${{ inputs.override }}
        FLOOR_GATE_SIGNING_KEY: ${{ inputs.signing-key }}
      run: |
        case "$BASE" in
          "") scope=--workflow ;;
          all) scope=--all ;;
          *) scope="--base=$BASE" ;;
        esac
        "$PYTHON" -I -X utf8 -m floor_gate check "$scope" --no-cache --format=github \
          --shard="$SHARD" --out="$OUT" ${CONFIG:+"--config=$CONFIG"}
