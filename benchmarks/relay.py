"""A chat server on the loopback address that saves each request to one file, and serves replies from another.

It lets a large model answer floor-gate's real requests offline, in batches, and lets anyone replay the run.

    python -m benchmarks.relay serve requests.jsonl replies.jsonl --port 8080

1. Run floor-gate against the URL that it prints. Each new request is added to the first file, as
   {"key": ..., "schema": ..., "messages": [...], "reply_schema": {...}}. One with no reply gets a 202, which
   floor-gate counts as unanswered: it keeps nothing for it, and goes on to the next.
2. Have the model answer them, and add {"key": ..., "reply": {...}} to the second file for each. These two do that for
   a batch. The model reads batch.txt, which has nothing but the requests, and writes lines of NUMBER JSON.

       python -m benchmarks.relay export requests.jsonl batch.txt --replies replies.jsonl
       python -m benchmarks.relay import requests.jsonl answers.txt replies.jsonl

3. Run floor-gate again, until no request is left waiting. A checker's requests come a pass after the writer's.

A key depends only on the schema's name and the messages, so a change to a prompt needs new replies.
"""

from __future__ import annotations

import argparse
import hashlib
import json
import os
import sys
import tempfile
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path
from typing import Any
from unittest import mock

from jsonschema import Draft202012Validator

from floor_gate.models.replies import FOLDER_VARIABLE

_HOW_TO_ANSWER = (
    "Answer each numbered request on its own, as its system message says. "
    "Write one line for each: its number, a space, and a JSON object that fits its schema."
)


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
        schema = body["response_format"]["json_schema"]
        request = {"schema": schema["name"], "messages": body["messages"]}
        key = hashlib.sha256(json.dumps(request, sort_keys=True).encode()).hexdigest()[:16]
        request = {"key": key, **request, "reply_schema": schema["schema"]}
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


def export_batch(requests: Path, out: Path, replies: Path | None = None) -> None:
    """Write the requests that have no reply. Each is numbered by its line in `requests`, so numbers never change."""
    answered = {line["key"] for line in _lines(replies)} if replies else set()
    kinds: dict[str, list[str]] = {}
    for number, request in enumerate(_lines(requests), 1):
        if request["key"] not in answered:
            system, user = (message["content"] for message in request["messages"])
            kind = f"=== System message of the requests below\n{system}\nSchema: {json.dumps(request['reply_schema'])}"
            kinds.setdefault(kind, []).append(f"--- {number}\n{user.strip()}")
    parts = [_HOW_TO_ANSWER, *("\n".join([kind, *numbered]) for kind, numbered in kinds.items())]
    out.write_text("\n\n".join(parts) + "\n", "utf-8")
    print(f"Wrote {sum(map(len, kinds.values())):,} requests to {out}")


def import_batch(requests: Path, answers: Path, replies: Path) -> None:
    """Add each line of NUMBER JSON to the replies, marked as model-written. If any line is wrong, none is added."""
    numbered = {str(number): request for number, request in enumerate(_lines(requests), 1)}
    answered, lines = {line["key"] for line in _lines(replies)}, []
    for at, line in enumerate(answers.read_text("utf-8-sig").split("\n"), 1):
        number, _, text = line.strip().partition(" ")
        if not number:
            continue
        try:
            request, reply = numbered[number], json.loads(text)
        except (KeyError, ValueError):
            sys.exit(f"{answers}:{at}: write the number of a request in {requests}, a space, and its reply as JSON.")
        if not Draft202012Validator(request["reply_schema"]).is_valid(reply):
            sys.exit(f"{answers}:{at}: the reply does not fit the schema of request {number}.")
        if request["key"] in answered:
            sys.exit(f"{answers}:{at}: request {number} has a reply already. Remove the line.")
        answered.add(request["key"])
        lines.append(json.dumps({"key": request["key"], "reply": reply, "source": "model-written"}) + "\n")
    with replies.open("a", encoding="utf-8") as file:
        file.writelines(lines)
    waiting = sum(request["key"] not in answered for request in numbered.values())
    print(f"Added {len(lines):,} replies to {replies}. Requests that wait for one: {waiting:,}")


def serve(requests: Path, replies: Path, port: int) -> None:
    with Relay(requests, replies, port) as server, suppress(KeyboardInterrupt):
        print(server.url, flush=True)
        server.serve_forever()
    print(f"Requests that wait for a reply: {len(server.waiting):,}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    commands = parser.add_subparsers(required=True)
    for name, run, files in (
        ("serve", serve, ["requests", "replies"]),
        ("export", export_batch, ["requests", "out", "--replies"]),
        ("import", import_batch, ["requests", "answers", "replies"]),
    ):
        commands.add_parser(name).set_defaults(run=run)
        for file in files:
            commands.choices[name].add_argument(file, type=Path)
    commands.choices["serve"].add_argument("--port", type=int, default=0, help="by default, any that is free")
    options = vars(parser.parse_args())
    options.pop("run")(**options)


if __name__ == "__main__":
    main()
