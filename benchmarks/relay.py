"""A chat server on the loopback address that saves each request to one file, and serves replies from another.

It lets a large model answer floor-gate's real requests offline, in batches, and lets anyone replay the run.

    python -m benchmarks.relay requests.jsonl replies.jsonl --port 8080

1. Run floor-gate against the URL that it prints. Each new request is added to the first file, as
   {"key": ..., "schema": ..., "messages": [...]}. One with no reply gets a 202, which floor-gate counts as unanswered:
   it keeps nothing for it, and goes on to the next.
2. Have the model answer them, and add {"key": ..., "reply": {...}} to the second file for each.
3. Run floor-gate again, until no request is left waiting. A checker's requests come a pass after the writer's.

A key depends only on the schema's name and the messages, so a change to a prompt needs new replies.
"""

from __future__ import annotations

import argparse
import hashlib
import json
import os
import tempfile
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path
from typing import Any
from unittest import mock

from floor_gate.models.replies import FOLDER_VARIABLE


class Relay(HTTPServer):
    """The server. `waiting` has the requests that it was sent and has no reply for, by key."""

    request_queue_size = 128

    def __init__(self, requests: Path, replies: Path, port: int) -> None:
        super().__init__(("127.0.0.1", port), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}/v1"
        self.waiting: dict[str, dict[str, Any]] = {}
        self._requests, self._saved = requests, {line["key"] for line in _lines(requests)}
        self._replies_file, self._replies, self._size_read = replies, {}, 0

    def answer(self, body: dict[str, Any]) -> tuple[int, dict[str, Any]]:
        """Save a request if it is new, and return the status and the body of the response."""
        request = {"schema": body["response_format"]["json_schema"]["name"], "messages": body["messages"]}
        key = hashlib.sha256(json.dumps(request, sort_keys=True).encode()).hexdigest()[:16]
        request = {"key": key, **request}
        if key not in self._saved:
            self._saved.add(key)
            with self._requests.open("a", encoding="utf-8") as file:
                file.write(json.dumps(request) + "\n")
        if self._replies_file.exists() and (size := self._replies_file.stat().st_size) != self._size_read:
            self._replies = {line["key"]: line["reply"] for line in _lines(self._replies_file)}
            self._size_read = size
        if key not in self._replies:
            self.waiting[key] = request
            return 202, {}
        self.waiting.pop(key, None)
        message = {"role": "assistant", "content": json.dumps(self._replies[key])}
        return 200, {"choices": [{"index": 0, "finish_reason": "stop", "message": message}]}


class _Handler(BaseHTTPRequestHandler):
    server: Relay

    def do_POST(self) -> None:
        status, body = self.server.answer(json.loads(self.rfile.read(int(self.headers["Content-Length"]))))
        self.send_response(status)
        self.send_header("Content-Type", "application/json")
        self.end_headers()
        self.wfile.write(json.dumps(body).encode())

    def log_message(self, *_: Any) -> None:
        pass


def _lines(path: Path) -> list[dict[str, Any]]:
    return [json.loads(line) for line in path.read_bytes().splitlines() if line.strip()] if path.exists() else []


@contextmanager
def relay(requests: Path, replies: Path) -> Iterator[Relay]:
    """Serve on a free port inside the block. floor-gate gets an empty cache, so that each reply is from the file."""
    with (
        Relay(requests, replies, 0) as server,
        tempfile.TemporaryDirectory() as cache,
        mock.patch.dict(os.environ, {FOLDER_VARIABLE: cache}),
    ):
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("requests", type=Path)
    parser.add_argument("replies", type=Path)
    parser.add_argument("--port", type=int, default=0, help="by default, any that is free")
    options = parser.parse_args()
    with Relay(options.requests, options.replies, options.port) as server, suppress(KeyboardInterrupt):
        print(server.url, flush=True)
        server.serve_forever()
    print(f"Requests that wait for a reply: {len(server.waiting):,}")


if __name__ == "__main__":
    main()
