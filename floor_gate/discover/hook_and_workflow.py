"""The pre-commit entry and the workflow, added beside whatever is there."""

from __future__ import annotations

import json
import re
import subprocess
import sys
import textwrap
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import yaml

from floor_gate.core.errors import FloorGateError
from floor_gate.core.storage import create_files, decode, read_bytes, replace_file
from floor_gate.data.sources.git import Repository
from floor_gate.discover.tool_source import ToolSource, why_not_shareable

HOOK_LIST = ".pre-commit-config.yaml"
UNKNOWN_ACTION = "OWNER/floor-gate@REV"
NO_WORKFLOW = (
    "This repository is on the Hugging Face Hub, which runs no workflow, so none was written. To check its pull "
    "request 1, run `git fetch origin refs/pr/1`, `git checkout FETCH_HEAD` and `floor-gate check --base origin/main "
    "--fetch --format markdown`. See docs/certificates.md in floor-gate."
)
_LOCAL_HOOK: dict[str, object] = {
    "id": "floor-gate",
    "name": "floor-gate",
    "entry": "floor-gate check --hook",
    "language": "system",
    "always_run": True,
    "pass_filenames": False,
    "require_serial": True,
    "verbose": True,
    # Or the user's `default_stages` would decide whether it runs on a commit.
    "stages": ["pre-commit", "pre-merge-commit", "pre-push", "manual"],
}
_WORKFLOW = """\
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
      - uses: {action}
        with:
          override: ${{{{ contains(github.event.pull_request.labels.*.name, 'floor-gate-override') && 'pull request label' || '' }}}}
          trust-pull-request: true
"""  # noqa: E501


def add_hook(root: Path, origin: ToolSource | None, config_path: str | None) -> str:
    """Add the hook to the pre-commit config. Return what was done, or what the user must do."""
    hook = {"id": "floor-gate"} if origin else _LOCAL_HOOK
    hooks = [{**hook, "args": ["--config", config_path]} if config_path else hook]
    entry = {"repo": origin.url, "rev": origin.rev, "hooks": hooks} if origin else {"repo": "local", "hooks": hooks}
    path = root / HOOK_LIST
    decoded = decode(read_bytes(path) if path.exists() else b"", HOOK_LIST)
    try:
        if repos := _repos_with_the_hook(decoded.text):
            fault = None if repos[0] == "local" else why_not_shareable(repos[0])
            fix = f" Its address {fault}: change its `repo`, or remove the entry and run init again." if fault else ""
            return f"{HOOK_LIST} already has the hook.{fix}"
        text = _with_repo(decoded.text, entry)
    except _HookListError as error:
        return f"{HOOK_LIST} was left alone, since {error}. Add the hook `floor-gate` to it."
    replace_file(path, decoded.encode(text))
    needs = "" if origin else " It runs the floor-gate on your PATH; --repo and --rev pin one instead."
    return f"Added the hook to {HOOK_LIST}.{needs}"


def hook_is_installed(root: Path) -> bool:
    """Say whether git runs pre-commit before each commit in this clone."""
    repository = Repository.around(root)
    script = repository.hooks / "pre-commit" if repository else None
    return bool(script and script.is_file() and b"hook-impl" in read_bytes(script))


def install_hook(root: Path) -> str:
    """Turn pre-commit on in this clone. Return what was done, or what the user must do."""
    # -P keeps a file of the repository from shadowing a module.
    command = [sys.executable, "-P", "-m", "pre_commit", "install"]
    done = subprocess.run(command, cwd=root, stdin=subprocess.DEVNULL, capture_output=True)
    if done.returncode == 0:
        return "Turned pre-commit on in this clone. In any other clone, run `pre-commit install`."
    said = " ".join((done.stdout + done.stderr).decode(errors="replace").split())
    return f"The hook is not on yet. Run `pre-commit install` once this is mended: {said}"


def add_workflow(root: Path, origin: ToolSource | None, config_path: str | None) -> str:
    """Write the workflow, unless one already runs the gate. Return what was done."""
    folder = root / ".github" / "workflows"
    for existing in sorted(folder.glob("*.y*ml")):
        if re.search(rb"(?m)^[^#\n]*(uses:.*floor-gate|floor-gate check)|^name: floor-gate\s", read_bytes(existing)):
            return f".github/workflows/{existing.name} already runs the gate."
    action = (origin and origin.action) or UNKNOWN_ACTION
    text = _WORKFLOW.format(action=action) + (f"          config: {json.dumps(config_path)}\n" if config_path else "")
    name = next((name for name in ("floor-gate.yml", "floor-gate-check.yml") if not (folder / name).exists()), None)
    if name is None:
        raise FloorGateError(f"{folder} already has floor-gate.yml. Add the Action to it, or pass --no-workflow.")
    create_files({folder / name: text.encode()})
    done = f"Wrote .github/workflows/{name}."
    if action == UNKNOWN_ACTION:
        return f"{done} In it, replace {UNKNOWN_ACTION} with floor-gate's GitHub repository and a commit."
    return done


class _HookListError(Exception):
    """The pre-commit config cannot be added to. The message completes "It was left alone, since ..."."""


def _repos_with_the_hook(text: str) -> list[str]:
    repos = [repo for repo in _load(text).get("repos") or [] if isinstance(repo, dict)]
    return [
        str(repo.get("repo"))
        for repo in repos
        if isinstance(repo.get("hooks"), list)
        if any(isinstance(hook, dict) and hook.get("id") == "floor-gate" for hook in repo["hooks"])
    ]


def _with_repo(text: str, entry: Mapping[str, object]) -> str:
    """Return the config with one more entry at the end of `repos`.

    The entry is inserted into the text, since writing the document out again would lose its comments and layout.
    """
    document, edited = _load(text), _inserted(text, entry)
    if _load(edited) != {**document, "repos": [*(document.get("repos") or []), entry]}:
        raise _HookListError("it could not be added to safely")
    return edited


def _inserted(text: str, entry: Mapping[str, object]) -> str:
    newline = "\r\n" if "\r\n" in text else "\n"
    text += "" if not text or text.endswith("\n") else newline

    def block(indent: str) -> str:
        return textwrap.indent(yaml.safe_dump([entry], sort_keys=False, width=4096), indent).replace("\n", newline)

    root: Any = yaml.compose(text, yaml.SafeLoader)
    found = [value for key, value in root.value if key.value == "repos"] if isinstance(root, yaml.MappingNode) else []
    if not found:
        return f"{text}repos:{newline}{block('  ')}"
    if len(found) > 1:
        raise _HookListError("it has `repos` twice")
    repos = found[0]
    start, end = repos.start_mark.index, repos.end_mark.index
    if not (isinstance(repos, yaml.SequenceNode) and repos.value):  # It is `[]`, or blank.
        if root.flow_style:
            return f"{text[:start]}{json.dumps([entry])}{text[end:]}"
        line_end = text.index("\n", end) + 1
        return (
            text[:start].rstrip(" ") + text[end:line_end] + block(" " * (root.start_mark.column + 2)) + text[line_end:]
        )
    if repos.flow_style:
        end = repos.value[-1].end_mark.index
        return f"{text[:end]}, {json.dumps(entry)}{text[end:]}"
    # The entry goes above the comments and blank lines that lead up to whatever follows the list.
    lines = text[: text.rfind("\n", 0, end) + 1].splitlines(keepends=True)
    while not lines[-1].strip() or lines[-1].startswith("#"):
        lines.pop()
    indent = next((dash[1] for line in lines[repos.start_mark.line :] if (dash := re.match("( *)-", line))), "")
    above = "".join(lines)
    return above + block(indent) + text[len(above) :]


def _load(text: str) -> Any:
    try:
        document = yaml.safe_load(text) or {}
    except (yaml.YAMLError, ValueError, RecursionError):
        raise _HookListError("it could not be added to safely as YAML") from None
    if not isinstance(document, dict) or not isinstance(document.get("repos") or [], list):
        raise _HookListError("it has no list of `repos`")
    return document
