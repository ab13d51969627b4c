#!/usr/bin/env bash
# Turns the Action's inputs into one run of `floor-gate check`.
set -euo pipefail

refuse() {
  echo "::error title=floor-gate::$1"
  exit 2
}

# A misspelt switch must not read as off.
is_on() {
  case "$2" in
    true | True | TRUE) return 0 ;;
    false | False | FALSE | "") return 1 ;;
    *) refuse "The input $1 must be true or false." ;;
  esac
}

# For this step alone: nothing is written to the checkout or the runner's git config.
git_config() {
  local at="${GIT_CONFIG_COUNT:-0}"
  export "GIT_CONFIG_KEY_$at=$1" "GIT_CONFIG_VALUE_$at=$2" "GIT_CONFIG_COUNT=$((at + 1))"
}

if is_on require-signature "$REQUIRE_SIGNATURE" && [[ ! "$FLOOR_GATE_SIGNING_KEY" =~ [^[:space:]] ]]; then
  refuse "signing-key is empty, and require-signature is on. Check the secret's name, and that this job may read it."
fi

# In a container job, another user owns the checkout.
git_config safe.directory "$GITHUB_WORKSPACE"
if [ -n "$FLOOR_GATE_TOKEN" ]; then
  # The token goes only to GitHub, and only if it asks. The empty value keeps other helpers from storing it.
  git_config "credential.$GITHUB_SERVER_URL.helper" ""
  # shellcheck disable=SC2016
  git_config "credential.$GITHUB_SERVER_URL.helper" \
    '!answer() { echo username=x-access-token; echo "password=$FLOOR_GATE_TOKEN"; }; answer'
fi

flags=(--fetch --no-cache --format=github "--shard=$SHARD" "--out=$OUT")
case "$BASE" in
  "") flags+=(--workflow) ;;
  all) flags+=(--all) ;;
  *) flags+=("--base=$BASE") ;;
esac
if [ -n "$CONFIG" ]; then flags+=("--config=$CONFIG"); fi
if is_on trust-pull-request "$TRUST_PULL_REQUEST"; then flags+=(--trust-pull-request); fi

# -I keeps a pull request's files from shadowing any module.
exec "$PYTHON" -I -X utf8 -m floor_gate check "${flags[@]}"
