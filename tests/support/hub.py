"""A stand-in for the Hugging Face Hub on the loopback address, for the real client to talk to."""

import contextlib
import hashlib
import json
import re
import socket
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import unquote, urlsplit

_API = re.compile(r"/api/datasets/([^/]+/[^/]+)(?:/(revision|tree)/([^/]+))?/?")
_FILE = re.compile(r"/datasets/([^/]+/[^/]+)/(resolve)/([^/]+)/(.+)")


class LocalHub:
    """One dataset, `org/quiz`. A file given as a number has that size, and no content."""

    def __init__(self):
        self.commits, self.refs, self.fetched, self.looked_up = {}, {}, [], []
        self.token, self.gated, self.broken, self.after_look_up = None, False, (), lambda: None

    def commit(self, files, ref="main"):
        as_lines = {
            path: "".join(json.dumps(row) + "\n" for row in rows) for path, rows in files.items() if type(rows) is list
        }
        files = {path: data.encode() if isinstance(data, str) else data for path, data in (files | as_lines).items()}
        self.refs[ref] = commit = hashlib.sha1(repr(files).encode()).hexdigest()
        self.commits[commit] = files
        return commit

    def answer(self, method, url, authorization):
        """The status, the headers and the body."""
        if not (found := _API.fullmatch(url) or _FILE.fullmatch(url)):
            return 404, {}, b""
        name, kind, revision = found[1], found[2], unquote(found[3] or "main")
        is_stranger = self.token and authorization != f"Bearer {self.token}"
        if name != "org/quiz" or (is_stranger and not self.gated):
            return 401, {"X-Error-Code": "RepoNotFound"}, b""
        commit = self.refs.get(revision, revision)
        if commit not in self.commits:
            return 404, {"X-Error-Code": "RevisionNotFound"}, b""
        files = self.commits[commit]
        if kind == "tree":
            sizes = {path: data if isinstance(data, int) else len(data) for path, data in files.items()}
            tree = [{"type": "file", "path": path, "size": size, "oid": "0"} for path, size in sizes.items()]
            return 200, {}, json.dumps([{"type": "directory", "path": "data", "oid": "0"}, *tree]).encode()
        if kind != "resolve":
            self.looked_up.append(revision)
            self.after_look_up()
            return 200, {}, json.dumps({"id": name, "sha": commit}).encode()
        if is_stranger:
            return 403, {"X-Error-Code": "GatedRepo"}, b""
        if (path := unquote(found[4])) in self.broken:
            return 400, {}, b""
        if method == "GET":
            self.fetched.append(path)
        return 200, {"X-Repo-Commit": commit, "ETag": f'"{hashlib.sha1(files[path]).hexdigest()}"'}, files[path]


@contextlib.contextmanager
def local_hub(monkeypatch, home):
    """Point the client at a new `LocalHub`, with a cache under `home`. Looking up any other host fails."""
    from huggingface_hub import constants

    hub = LocalHub()

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            status, headers, body = hub.answer(self.command, urlsplit(self.path).path, self.headers["Authorization"])
            self.send_response(status)
            for name, value in {**headers, "Content-Length": len(body)}.items():
                self.send_header(name, value)
            self.end_headers()
            self.wfile.write(body if self.command == "GET" else b"")

        do_HEAD = do_GET

        def log_message(self, *_):
            pass

    def only_loopback(host, *rest, look_up=socket.getaddrinfo, **options):
        assert host == "127.0.0.1", host
        return look_up(host, *rest, **options)

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        url = f"http://127.0.0.1:{server.server_port}"
        monkeypatch.setattr(socket, "getaddrinfo", only_loopback)
        variables = {
            "HF_ENDPOINT": url,
            "HF_HOME": home,
            "HF_HUB_DISABLE_TELEMETRY": 1,
            "no_proxy": "*",
            "HF_TOKEN": "",
        }
        for name, value in variables.items():
            monkeypatch.setenv(name, str(value))
        # The client has read the environment already, as it was imported.
        monkeypatch.setattr(constants, "ENDPOINT", url)
        monkeypatch.setattr(constants, "HUGGINGFACE_CO_URL_TEMPLATE", url + "/{repo_id}/resolve/{revision}/{filename}")
        monkeypatch.setattr(constants, "HF_HUB_CACHE", str(home / "hub"))
        monkeypatch.setattr(constants, "HF_TOKEN_PATH", str(home / "token"))
        monkeypatch.setattr(constants, "HF_HUB_DISABLE_TELEMETRY", True)
        monkeypatch.setattr(constants, "HF_HUB_OFFLINE", False)
        hub.stop = lambda: (server.shutdown(), server.server_close())
        try:
            yield hub
        finally:
            server.shutdown()
