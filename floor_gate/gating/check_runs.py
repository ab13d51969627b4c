"""What earlier runs of the gate left on a commit, read from GitHub's API."""

from __future__ import annotations

import itertools
import json
import os
import re
from collections.abc import Iterator
from http.client import HTTPException
from typing import Any
from urllib.error import HTTPError
from urllib.parse import quote
from urllib.request import Request, urlopen

from floor_gate.base.errors import FloorGateError

_PAGE_SIZE = 100
_TIMEOUT_SECONDS = 30


def annotation_messages(commit: str, title: str) -> list[str]:
    """The messages with this title, from each job's last run that came to a verdict on the commit."""
    try:
        runs = sorted(_listed(f"commits/{quote(commit)}/check-runs?filter=all&", "check_runs"), key=lambda r: r["id"])
        last = {run["name"]: int(run["id"]) for run in runs if run["conclusion"] in ("success", "failure")}
        # Another job may run the pull request's code, which can print any annotation.
        # So only this one counts, unless a `name` keeps it from being known by its id.
        job = re.compile(rf"(.* / )?{re.escape(os.environ.get('GITHUB_JOB', ''))}( \(.*\))?")
        names = {run["name"] for run in runs if job.fullmatch(run["name"])} or last.keys()
        found = [note for name in last.keys() & names for note in _listed(f"check-runs/{last[name]}/annotations?")]
        return [str(note["message"]) for note in found if note["title"] == title]
    except HTTPError as error:
        error.close()
        fix = "Add `checks: read` to the workflow's `permissions`" if error.code in (403, 404) else "Run the job again"
        raise FloorGateError(f"GitHub's API answered {error.code}. {fix}.") from None
    except (OSError, HTTPException) as error:
        raise FloorGateError(f"GitHub's API could not be reached ({error}). Run the job again.") from None
    except (ValueError, KeyError, TypeError):
        raise FloorGateError("No list of checks came from GITHUB_API_URL. Check that, and the token.") from None


def _listed(path: str, key: str | None = None) -> Iterator[Any]:
    api, repository = os.environ.get("GITHUB_API_URL"), os.environ.get("GITHUB_REPOSITORY")
    if not (api and repository):
        raise FloorGateError("Set GITHUB_API_URL and GITHUB_REPOSITORY, as GitHub Actions does.")
    for page in itertools.count(1):
        request = Request(f"{api}/repos/{repository}/{path}per_page={_PAGE_SIZE}&page={page}")
        if token := os.environ.get("FLOOR_GATE_TOKEN") or os.environ.get("GITHUB_TOKEN"):
            request.add_unredirected_header("Authorization", f"Bearer {token}")
        with urlopen(request, timeout=_TIMEOUT_SECONDS) as response:
            answer = json.load(response)
        entries = answer[key] if key else answer
        yield from entries
        if len(entries) < _PAGE_SIZE:
            return
