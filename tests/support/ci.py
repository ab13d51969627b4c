"""Checkouts and events as a CI service makes them. Remotes are local folders."""

import contextlib
import json
import re
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path
from urllib.parse import parse_qs

from tests.support import Repo, must, tool, write


def propose(repo, *changes, number=1):
    """A pull request of these commits against main. Its event; the test merge is on the branch `merge`."""
    base = repo.git("rev-parse", "main")
    repo.git("checkout", "-qB", "side", "main")
    head = [repo.commit(change) for change in changes][-1]
    repo.git("update-ref", f"refs/pull/{number}/head", head)
    repo.git("checkout", "-qB", "merge", "main")
    repo.git("merge", "-q", "--no-ff", "side", "-m", "merge")
    repo.git("checkout", "-q", "main")
    sides = {"base": {"sha": base, "ref": "main"}, "head": {"sha": head, "ref": "side"}}
    return {"action": "synchronize", "number": number, "pull_request": sides | {"labels": []}}


def labelled(event, action, added=None):
    """The event of a pull request that carries the override label."""
    pull_request = event["pull_request"] | {"labels": [{"name": "floor-gate-override"}]}
    return event | {"action": action, "pull_request": pull_request} | ({"label": {"name": added}} if added else {})


def use_lfs(repo):
    tool("git-lfs")
    repo.git("lfs", "install", "--local")
    repo.git("lfs", "track", "*.jsonl")


def checkout(origin, branch, monkeypatch, *, lfs=False):
    """One commit and, with `lfs`, only its own objects, as actions/checkout leaves it. It becomes the folder."""
    folder = origin.root.with_name(f"checkout{len(list(origin.root.parent.glob('checkout*'))) or ''}")
    must("git", "clone", "-q", "--depth=1", "--branch", branch, origin.root.as_uri(), folder)
    monkeypatch.chdir(folder)
    clone = Repo(folder)
    if lfs:
        clone.git("lfs", "install", "--local")
        clone.git("lfs", "pull")
    return clone


def set_event(monkeypatch, name, event):
    monkeypatch.setenv("GITHUB_EVENT_NAME", name)
    monkeypatch.setenv("GITHUB_EVENT_PATH", str(write(Path.cwd().parent / "event.json", json.dumps(event))))


def enqueue(repo, number, base):
    """The event of a merge queue's entry for this pull request, squashed onto `base`."""
    branch = f"gh-readonly-queue/main/pr-{number}-{base}"
    repo.git("checkout", "-qB", branch, base)
    repo.git("merge", "-q", "--squash", f"refs/pull/{number}/head")
    head = repo.commit({})
    repo.git("checkout", "-q", "main")
    refs = {"base_ref": "refs/heads/main", "head_ref": f"refs/heads/{branch}"}
    return {"merge_group": {"base_sha": base, "head_sha": head} | refs}


class ChecksApi:
    """GitHub's API for check runs, on the loopback address."""

    def __init__(self):
        self.runs, self.url, self.fault = [], None, None

    def finish(self, commit, log, conclusion="success", job="gate"):
        """Keep a job's notices, as the runner does."""
        found = re.findall(r"::notice title=(.*?)::(.*)", log)
        notes = [{"title": title, "message": message} for title, message in found]
        self.runs.append(
            {"id": len(self.runs), "name": job, "head_sha": commit, "conclusion": conclusion, "notes": notes}
        )

    def answer(self, url, authorization):
        path, _, query = url.partition("?")
        asked = {name: value for name, [value] in parse_qs(query).items()}
        size, page = int(asked.get("per_page", 30)), int(asked.get("page", 1))
        if self.fault or authorization != "Bearer dummy":
            return self.fault or (404, {})
        if found := re.fullmatch(r"/repos/o/r/commits/(\w+)/check-runs", path):
            runs = [run for run in reversed(self.runs) if run["head_sha"] == found[1]]
            return 200, {"check_runs": runs[(page - 1) * size : page * size]}
        return 200, self.runs[int(re.fullmatch(r"/repos/o/r/check-runs/(\d+)/annotations", path)[1])]["notes"]


@contextlib.contextmanager
def checks_api():
    api = ChecksApi()

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            status, body = api.answer(self.path, self.headers.get("Authorization"))
            self.wfile.write(f"HTTP/1.0 {status} \r\n\r\n{json.dumps(body)}".encode())

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        api.url = f"http://127.0.0.1:{server.server_port}"
        try:
            yield api
        finally:
            server.shutdown()
