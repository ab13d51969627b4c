"""A scripted chat server on the loopback address, for the real `openai` client to talk to."""

import contextlib
import json
import os
import re
import socket
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import NamedTuple
from urllib.parse import urlsplit

import pytest


@pytest.fixture(autouse=True)
def only_this_machine(tmp_path, monkeypatch):
    """No real key, server, proxy or cache is used, looking up any other host fails, and retries hardly wait."""

    def only_loopback(host, *rest, look_up=socket.getaddrinfo, **options):
        assert host == "127.0.0.1", host
        return look_up(host, *rest, **options)

    for name in [name for name in os.environ if name.startswith("OPENAI_") or name.lower().endswith("_proxy")]:
        monkeypatch.delenv(name)
    monkeypatch.setenv("no_proxy", "*")
    monkeypatch.setenv("FLOOR_GATE_REPLIES", str(tmp_path / "replies"))
    monkeypatch.setattr("floor_gate.models.chat.FIRST_PAUSE", 0.001)
    monkeypatch.setattr(socket, "getaddrinfo", only_loopback)


class Request(NamedTuple):
    path: str
    authorization: str
    body: dict

    @property
    def schema(self):
        return self.body["response_format"]["json_schema"]["name"]

    def tagged(self, tag):
        return re.findall(f"(?s)<{tag}>(.*?)</{tag}>", self.body["messages"][-1]["content"])


class Response(NamedTuple):
    status: int
    body: object
    headers: tuple = ()
    seconds_a_byte: float = 0


def says(content, finish_reason="stop", **message):
    text = json.dumps(content) if isinstance(content, dict) else content
    choice = {"index": 0, "finish_reason": finish_reason, "message": {"role": "assistant", "content": text, **message}}
    return Response(200, {"choices": [choice], "usage": {"prompt_tokens": 10, "completion_tokens": 3}})


def fails(status, message="", **headers):
    return Response(status, {"error": {"message": message}}, tuple(headers.items()))


class ScriptedServer:
    """It writes the `answers` to each question, and vouches for all but those that are `really_right`. It guesses A.

    `script(request, number)` may give a `Response` in place of that. Requests are numbered from 1.
    """

    def __init__(self, answers):
        self.answers, self.really_right, self.script = answers, set(), lambda request, number: None
        self.requests, self.url, self.closing, self._lock = [], "", threading.Event(), threading.Lock()

    def respond(self, request):
        with self._lock:
            self.requests.append(request)
            number = len(self.requests)
        if urlsplit(request.path).path != "/v1/chat/completions":
            return fails(404, "File Not Found")
        if scripted := self.script(request, number):
            return scripted
        if request.schema == "guess":
            return says({"option": "A"})
        if request.schema == "verdicts":
            return says({"surely_wrong": [one for one in request.tagged("candidate") if one not in self.really_right]})
        return says({"wrong": self.answers.get(request.tagged("question")[0].strip(), [])})


class _Listener(ThreadingHTTPServer):
    request_queue_size = 64


@contextlib.contextmanager
def chat_server(answers=None):
    server = ScriptedServer(answers)

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            status, sent, headers, slowness = server.respond(Request(self.path, self.headers["Authorization"], body))
            data = sent if isinstance(sent, bytes) else json.dumps(sent).encode()
            with contextlib.suppress(ConnectionError):  # The client has given up.
                self.send_response(status)
                for name, value in {"Content-Type": "application/json", **dict(headers)}.items():
                    self.send_header(name, value)
                self.send_header("Content-Length", str(len(data)))
                self.end_headers()
                for part in re.findall(b"(?s).", data) if slowness else [data]:
                    self.wfile.write(part)
                    server.closing.wait(slowness)

        def log_message(self, *_):
            pass

    with _Listener(("127.0.0.1", 0), Handler) as listener:
        threading.Thread(target=listener.serve_forever, args=[0.01], daemon=True).start()
        server.url = f"http://127.0.0.1:{listener.server_port}/v1"
        try:
            yield server
        finally:
            server.closing.set()
            listener.shutdown()
