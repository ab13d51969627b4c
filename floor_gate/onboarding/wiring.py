"""The pre-commit entry and the workflow, added beside whatever is there."""

from __future__ import annotations

import importlib.metadata
import json
import re
import textwrap
from dataclasses import dataclass
from pathlib import Path

import yaml

from floor_gate.base.decoding import decode
from floor_gate.base.errors import FloorGateError
from floor_gate.base.storage import create_files, read_bytes, replace_file
from floor_gate.config.editing import appended

HOOK_LIST = ".pre-commit-config.yaml"
UNKNOWN_ACTION = "OWNER/floor-gate@REV"
_LOCAL_HOOK = """\
- repo: local
  hooks:
    - id: floor-gate
      name: floor-gate
      entry: floor-gate check --hook
      language: system
      always_run: true
      pass_filenames: false
      require_serial: true
      verbose: true
"""
_WORKFLOW = """\
name: floor-gate
on:
  pull_request:
    types: [opened, synchronize, reopened, labeled, unlabeled]
  merge_group:
permissions:
  contents: read
jobs:
  gate:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          fetch-depth: 2
          lfs: true
          persist-credentials: false
      - uses: {action}
        with:
          override: ${{{{ contains(github.event.pull_request.labels.*.name, 'floor-gate-override') && 'pull request label' || '' }}}}
"""  # noqa: E501


@dataclass(frozen=True)
class ToolSource:
    """The git repository that floor-gate is installed from."""

    url: str
    rev: str

    @classmethod
    def installed(cls) -> ToolSource | None:
        try:
            record = json.loads(importlib.metadata.distribution("floor-gate").read_text("direct_url.json") or "{}")
        except importlib.metadata.PackageNotFoundError:
            return None
        if "vcs_info" not in record:
            return None
        return cls(re.sub(r"^(https?://)[^/@]*@", r"\1", record["url"]), record["vcs_info"]["commit_id"])

    @property
    def action(self) -> str | None:
        found = re.search(r"github\.com[:/]([\w.-]+/[\w.-]+?)(\.git)?/?$", self.url)
        return f"{found[1]}@{self.rev}" if found else None


def add_hook(root: Path, origin: ToolSource | None, config_path: str | None) -> str:
    """Returns what was done, or what the user must do."""
    entry = _LOCAL_HOOK
    if origin:
        entry = f"- repo: {json.dumps(origin.url)}\n  rev: {json.dumps(origin.rev)}\n  hooks:\n    - id: floor-gate\n"
    if config_path:
        entry += f"      args: [--config, {json.dumps(config_path)}]\n"
    path = root / HOOK_LIST
    decoded = decode(read_bytes(path) if path.exists() else b"", HOOK_LIST)
    if re.search(r"^[^#\n]*\bid: *['\"]?floor-gate(?![\w-])", decoded.text, re.MULTILINE):
        return f"{HOOK_LIST} already has the hook."
    try:
        text = _with_entry(decoded.text, entry)
        before = yaml.safe_load(decoded.text) or {}
        intact = yaml.safe_load(text) == before | {"repos": (before.get("repos") or []) + yaml.safe_load(entry)}
    except (yaml.YAMLError, AttributeError, TypeError, ValueError):
        intact = False
    if not intact:
        return f"{HOOK_LIST} was left alone, since it could not be added to safely. Add the hook `floor-gate` to it."
    replace_file(path, decoded.encode(text))
    needs = "" if origin else " It runs the floor-gate on your PATH; --repo and --rev pin one instead."
    return f"Added the hook to {HOOK_LIST}.{needs}"


def _with_entry(text: str, entry: str) -> str:
    document = yaml.compose(text)
    repos = next((value for key, value in (document.value if document else ()) if key.value == "repos"), None)
    if repos is None:
        return appended(text, "repos:\n" + textwrap.indent(entry, "  "))
    newline = "\r\n" if "\r\n" in text else "\n"
    if not repos.value:
        added = ("\n" + textwrap.indent(entry, "  ").rstrip("\n")).replace("\n", newline)
        return text[: repos.start_mark.index].rstrip(" ") + added + text[repos.end_mark.index :]
    # Above the comments and blank lines that lead up to whatever follows the list.
    lines = text[: repos.end_mark.index].splitlines(keepends=True)
    while not lines[-1].strip() or lines[-1].startswith("#"):
        lines.pop()
    head = "".join(lines)
    added = textwrap.indent(entry, " " * repos.start_mark.column).replace("\n", newline)
    return head + ("" if head.endswith("\n") else newline) + added + text[len(head) :]


def add_workflow(root: Path, origin: ToolSource | None, config_path: str | None) -> str:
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
    needs = f" In it, replace {UNKNOWN_ACTION} with floor-gate's GitHub repository and a commit." * (
        action == UNKNOWN_ACTION
    )
    return f"Wrote .github/workflows/{name}.{needs}"
