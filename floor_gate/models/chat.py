"""Requests in the OpenAI chat protocol. The official client does the retrying and the timing out."""

from __future__ import annotations

import re
import threading
from collections import Counter
from collections.abc import Callable

import openai
from pydantic import ValidationError

from floor_gate.core.errors import FloorGateError
from floor_gate.core.text import quote
from floor_gate.models.replies import Completion, KeptReplies, ModelPrompt, Reply, TokenCounts
from floor_gate.models.server import KEY_VARIABLE, URL_ADVICE, Server

_SECONDS_TO_CONNECT = 5
_MOST_FAILURES_IN_A_ROW = 5
# Servers agree on no codes for these.
_OF_THE_FORMAT = re.compile(r"response.format|json.schema|structured.output", re.IGNORECASE)
_OF_ONE_QUESTION = re.compile(
    r"context.(length|size|window)|too (long|large)|content.(filter|policy|management)|moderation", re.IGNORECASE
)


class Stopped(BaseException):
    """No more requests may be made. It is not an `Exception`, since the client would retry after one."""


class Chat:
    """Several threads may ask at once. `counts` has `requests` (with retries), `reused` and the tokens."""

    def __init__(self, server: Server, most_requests: int, seconds: float, announce: Callable[[], None]) -> None:
        self.server, self.most_requests, self.kept = server, most_requests, KeptReplies()
        self.counts: Counter[str] = Counter()
        self.skipped: Counter[str] = Counter()  # By fault.
        self.answered: set[str] = set()  # The models that have replied, in this run or an earlier one.
        self.last_failure: str | None = None
        self.is_stopped = False
        self._announce, self._lock, self._failures_in_a_row = announce, threading.Lock(), 0
        self._client = openai.OpenAI(
            base_url=server.url,
            api_key=server.key or "none",
            timeout=openai.Timeout(seconds, connect=min(seconds, _SECONDS_TO_CONNECT)),
            # A redirect would take the data to a host that the user was not told of.
            http_client=openai.DefaultHttpxClient(follow_redirects=False, event_hooks={"request": [self._count]}),
        )

    def ask(self, model: str, prompt: ModelPrompt, turn: int) -> Reply | None:
        """None if the server gave none. A later `turn` asks afresh, even in the same words."""
        request = self.server.url, prompt.body(model), turn
        reply = self.kept.get(request)
        is_reused = reply is not None
        if not is_reused and (reply := self._send(model, prompt)):
            self.kept.put(request, reply)
        with self._lock:
            self.counts["reused"] += is_reused
            if reply:
                self.answered.add(model)
            if fault := reply.fault if reply else "unanswered":
                self.skipped[fault] += 1
        return reply

    def close(self) -> None:
        self._client.close()

    def _count(self, _request: object) -> None:
        """Runs before each request, and before each retry."""
        with self._lock:
            if self.is_stopped or self.counts["requests"] >= self.most_requests:
                raise Stopped
            if not self.counts["requests"]:
                self._announce()
            self.counts["requests"] += 1

    def _send(self, model: str, prompt: ModelPrompt) -> Reply | None:
        try:
            response = self._client.chat.completions.with_raw_response.create(**prompt.body(model))
            completion = Completion.model_validate_json(response.content)
        except openai.APIStatusError as error:
            self._refused(model, error)
            return None
        except openai.APITimeoutError:
            self._failed(model, "did not reply in time", "Check that it is running, or raise --writer-timeout.")
            return None
        except openai.APIConnectionError as error:
            cause = self._quoted(error.__cause__ or error)
            self._failed(model, f"could not be reached ({cause})", f"Check that it is running. {URL_ADVICE}")
            return None
        except ValidationError:
            is_page = "html" in response.headers.get("content-type", "")
            self._failed(model, "did not reply in the OpenAI chat protocol", URL_ADVICE, may_pass=not is_page)
            return None
        tokens = completion.usage or TokenCounts()
        with self._lock:
            self._failures_in_a_row = 0
            self.counts.update(input_tokens=tokens.prompt_tokens or 0, output_tokens=tokens.completion_tokens or 0)
        reply = completion.reply(prompt.field, *prompt.limits)
        return Reply(fault="held_key") if any(map(self.server.shows_key, reply.texts)) else reply

    def _refused(self, model: str, error: openai.APIStatusError) -> None:
        """Raise if every request would meet this error."""
        status, body = error.status_code, error.body
        words = str(body.get("message", body) if isinstance(body, dict) else body or "")
        said = f"answered {status}" + (f" ({self._quoted(words)})" if words else "")
        if status in (400, 403, 413, 422) and _OF_ONE_QUESTION.search(words):
            self.last_failure = f"{self.server} {said}."
        elif status in (401, 403):  # Its words are left out, since they often hold a part of the key.
            what = "refused the key" if self.server.key else "needs a key"
            raise self._error(f"{what} ({status})", f"Set {KEY_VARIABLE} to one that may use {quote(model)} there.")
        elif _OF_THE_FORMAT.search(str(body)):
            fix = "Use a server and a model that take `response_format` with a JSON schema (structured outputs)."
            self._failed(model, said, fix)
        elif status in (408, 409, 429) or status >= 500:
            self._failed(model, said, "See to the server or to your quota, and run this again.", may_pass=True)
        else:
            fix = f"Check that it has a model called {quote(model)} (--writer, --checker), and check the URL."
            self._failed(model, said, f"{fix} {URL_ADVICE}")

    def _failed(self, model: str, what: str, fix: str, *, may_pass: bool = False) -> None:
        """Raise if the model has never replied, unless the trouble `may_pass`; or if nothing gets through any more."""
        with self._lock:
            self._failures_in_a_row += 1
            self.last_failure = f"{self.server} {what}. {fix}"
            if self._failures_in_a_row >= _MOST_FAILURES_IN_A_ROW or not (may_pass or model in self.answered):
                raise self._error(what, fix)

    def _error(self, what: str, fix: str) -> FloorGateError:
        kept = " The replies so far are kept, and will not be asked for again." if self.answered else ""
        return FloorGateError(f"{self.server} {what}. {fix}{kept}")

    def _quoted(self, words: object) -> str:
        return quote(self.server.without_key(str(words)), 200)
