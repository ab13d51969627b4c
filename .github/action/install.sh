#!/usr/bin/env bash
# Installs the Action's own code, and the pinned packages that `check` imports, outside the checkout.
set -euo pipefail

home="$(mktemp -d "${RUNNER_TEMP}/floor-gate.XXXXXX")"

# setup-python's Linux build finds its libpython only at the path of a hosted runner, and not in a container job.
# It was told to leave the job's environment alone, so the variable is set here and in a launcher.
if [ "$(uname)" = Linux ]; then
  libraries="$(dirname "$(dirname "$PYTHON")")/lib"
  export LD_LIBRARY_PATH="$libraries${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}"
fi

"$PYTHON" -I -m venv "$home/venv"
python="$home/venv/bin/python"
[ -x "$python" ] || python="$home/venv/Scripts/python.exe"
install=("$python" -I -m pip install --quiet --disable-pip-version-check --no-deps --no-compile)
"${install[@]}" --only-binary :all: --requirement "$GITHUB_ACTION_PATH/.github/action/requirements.txt"
"${install[@]}" --no-build-isolation "$GITHUB_ACTION_PATH"

if [ "$(uname)" = Linux ]; then
  printf '#!/usr/bin/env bash\nLD_LIBRARY_PATH=%q exec %q "$@"\n' "$LD_LIBRARY_PATH" "$python" > "$home/python"
  python="$home/python"
  chmod +x "$python"
fi
printf 'python=%s\nhome=%s\n' "$python" "$home" >> "$GITHUB_OUTPUT"
