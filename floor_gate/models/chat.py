"""Asking a language model many questions, within a budget, and paying for no reply twice."""

from __future__ import annotations

import json
import threading
import time
from collections import Counter, deque
from collections.abc import Callable, Sequence
from queue import SimpleQueue
from typing import TypeVar

from floor_gate.core.errors import FloorGateError
from floor_gate.core.progress import Progress, silent
from floor_gate.core.records import Record
from floor_gate.core.text import plural, quote
from floor_gate.models.pace import Pace, Stopped
from floor_gate.models.prompts import JsonObject, Prompt
from floor_gate.models.protocol import Cause, Completion, Endpoint, Failure, Message
from floor_gate.models.replies import KeptReplies, Reply, json_in
from floor_gate.models.server import MOST_REQUESTS, REQUESTS_AT_ONCE, SECONDS_FOR_A_REPLY, ChatOptions

Item = TypeVar("Item")
Result = TypeVar("Result")

FIRST_PAUSE = 0.5  # In seconds. It doubles with each retry.
_LONGEST_PAUSE = 120
_TRIES = 3
_MOST_SETBACKS = 8  # The pauses between so many in a row outlast a rate limit that is counted by the minute.
_MOST_WASTED = 10  # A run stops once so many requests in a row have brought nothing usable.
_SECONDS_TO_FINISH = 10  # A run that ends early waits this long for requests under way, which are paid for.
_WORTH_RETRYING = (Cause.RATE_LIMIT, Cause.BUSY, Cause.TIMEOUT, Cause.CONNECTION, Cause.SERVER)
_FATAL = (Cause.ACCOUNT, Cause.RATE_LIMIT)  # These end a run, once any retries are spent.
_FATAL_AT_FIRST = (*_FATAL, Cause.SETTING, Cause.CONNECTION, Cause.TIMEOUT)  # And these, before any reply.


class ChatUsage(Record):
    """What a run asked of a server, and what went wrong."""

    url: str
    requests: int = 0  # Made in this run, with retries.
    input_tokens: int = 0  # As the server counts them.
    output_tokens: int = 0
    reused: int = 0  # Replies kept from an earlier run.
    skipped: dict[str, int]  # Replies, by fault.
    last_failure: str | None
    at_limit: bool  # Whether the limit on requests left a question unasked.
    replies_folder: str


class Chat:
    """A run's requests to one server.

    Making one checks the options and refuses private data, and sends nothing. `what` names the data, as in "the options
    of quiz.csv". Just before the first request, `tell` is given a sentence that says where that is going.
    `spent` is the number of requests that the run has made about other data.
    """

    def __init__(
        self,
        options: ChatOptions,
        models: Sequence[str],
        what: str,
        tell: Callable[[str], None],
        *,
        private: bool,
        spent: int = 0,
    ) -> None:
        server = options.server(what, private=private)
        timeout = options.timeout or SECONDS_FOR_A_REPLY
        self._endpoint = Endpoint(server, options.flag, timeout, options.max_tokens)
        self._pace = Pace(options.parallel or REQUESTS_AT_ONCE, timeout)
        self._server, self._tell, self._kept = server, tell, KeptReplies(server.url)
        self._most_requests = (options.max_requests or MOST_REQUESTS) - spent
        names = " and ".join(map(quote, dict.fromkeys(models)))
        self._notice = f"Sending {what} to {names} at {server}, in at most {plural(self._most_requests, 'request')}."
        self._counts: Counter[str] = Counter()  # By field of `ChatUsage`.
        self._skipped: Counter[str] = Counter()  # By fault.
        # These two are by model and schema, so that a good writer cannot hide a useless checker.
        self._usable: Counter[tuple[str, str]] = Counter()
        self._wasted: Counter[tuple[str, str]] = Counter()
        self._last_failure: str | None = None
        self._at_limit = False
        self._lock = threading.Lock()

    def ask(self, model: str, prompts: Sequence[Prompt], progress: Progress = silent) -> list[JsonObject | None]:
        """Return each prompt's reply, in order, or None where it got no usable one. Equal prompts are asked once."""
        paths = [self._kept.path(model, prompt) for prompt in prompts]
        distinct = dict(zip(paths, prompts, strict=True))
        replies = self.each(list(distinct.values()), lambda prompt: self.ask_one(model, prompt), progress)
        by_path = dict(zip(distinct, replies, strict=True))
        return [by_path[path] for path in paths]

    def each(
        self, items: Sequence[Item], work: Callable[[Item], Result], progress: Progress = silent, requests_each: int = 1
    ) -> list[Result | None]:
        """Run `work`, which calls `ask_one`, on several items at once, and return its results in order.

        An item that the limit on requests cuts off has None. The threads are daemons, so that a server that hangs
        cannot keep the program running.
        """
        self._kept.prepare()
        waiting = deque(range(len(items)))
        running: dict[int, threading.Thread] = {}
        results: dict[int, Result] = {}
        ended: SimpleQueue[tuple[int, BaseException | None]] = SimpleQueue()

        def run(at: int) -> None:
            try:
                results[at] = work(items[at])
            except BaseException as error:
                ended.put((at, error))
            else:
                ended.put((at, None))

        try:
            while running or (waiting and not self._at_limit):
                while waiting and (not running or self._has_room(len(running) + 1, requests_each)):
                    at = waiting.popleft()
                    running[at] = threading.Thread(target=run, args=[at], daemon=True)
                    running[at].start()
                at, error = ended.get()
                del running[at]
                if error and not isinstance(error, Stopped):
                    raise error
                done = f"{len(results):,} of {plural(len(items), 'question')}"
                progress(f"{done}, {plural(self._counts['requests'], 'request')}", len(results) / len(items))
        except BaseException:
            self._pace.stop()
            deadline = time.monotonic() + _SECONDS_TO_FINISH
            for thread in filter(threading.Thread.is_alive, running.values()):
                thread.join(max(deadline - time.monotonic(), 0))
            raise
        return [results.get(at) for at in range(len(items))]

    def ask_one(self, model: str, prompt: Prompt) -> JsonObject | None:
        """Return a prompt's reply, or None if it got no usable one. Call this only from the `work` of `each`."""
        kept = self._kept.get(model, prompt)
        reply = kept or self._request(model, prompt)
        with self._lock:
            self._counts["reused"] += kept is not None
            if kept and kept.content is None:
                self._skipped["refused"] += 1
            elif reply:
                self._usable[model, prompt.schema_name] += 1
                self._wasted[model, prompt.schema_name] = 0
        return reply.content if reply else None

    def usage(self) -> ChatUsage:
        return ChatUsage(
            url=self._server.address,
            **self._counts,
            skipped=dict(sorted(self._skipped.items())),
            last_failure=self._last_failure,
            at_limit=self._at_limit,
            replies_folder=str(self._kept.folder),
        )

    def _has_room(self, items: int, requests_each: int) -> bool:
        """Say whether so many items may be under way. One goes alone while replies fail, so that little is wasted."""
        with self._lock:
            is_affordable = self._counts["requests"] + requests_each * items <= self._most_requests
            is_failing = max(self._wasted.values(), default=0) >= _TRIES
        return is_affordable and not is_failing and items <= self._pace.at_once

    def _request(self, model: str, prompt: Prompt) -> Reply | None:
        """Ask the server, and ask again more slowly after a failure that may pass."""
        kind, tries = (model, prompt.schema_name), 0
        while True:
            with self._pace.turn() as turn:
                self._count_request()
                usable_before = self._usable[kind]
                try:
                    completion = self._endpoint.complete(prompt.body(model))
                    self._pace.replied(turn)
                    return self._read(model, prompt, completion)
                except Failure as caught:
                    failure, cause = caught, caught.cause
                # A failure that our own haste may have caused is not held against the server.
                was_hasty = cause is Cause.RATE_LIMIT or (cause in (Cause.TIMEOUT, Cause.BUSY) and turn.under_way > 1)
                tries += not was_hasty
                if not was_hasty and self._usable[kind] == usable_before:
                    self._count_waste(kind, failure)
                pause = failure.retry_after or FIRST_PAUSE * 2 ** (self._pace.setbacks if was_hasty else tries)
                is_spent = self._pace.setbacks >= _MOST_SETBACKS if was_hasty else tries >= _TRIES
                if cause not in _WORTH_RETRYING or is_spent or pause > _LONGEST_PAUSE:
                    self._give_up(kind, failure)
                    return None
                self._pace.slow_down(turn, pause)

    def _count_waste(self, kind: tuple[str, str], failure: Failure) -> None:
        """Raise after too many failures in a row. A model that has replied before may turn down any number."""
        if failure.cause is Cause.PENDING or (failure.cause is Cause.QUESTION and self._usable[kind]):
            return
        with self._lock:
            self._wasted[kind] += 1
            if self._wasted[kind] >= _MOST_WASTED:
                raise self._error(failure, f"Stopped after {_MOST_WASTED} requests in a row brought nothing usable. ")

    def _give_up(self, kind: tuple[str, str], failure: Failure) -> None:
        """Count a prompt as skipped, or raise if the others would fare no better."""
        if failure.cause in (_FATAL if self._usable[kind] else _FATAL_AT_FIRST):
            raise self._error(failure)
        with self._lock:
            self._skipped[failure.fault] += 1
            self._last_failure = f"{self._server} {failure.what}. {failure.advice}"

    def _error(self, failure: Failure, opening: str = "") -> FloorGateError:
        kept = " The replies so far are kept, and will not be asked for again." if self._usable else ""
        return FloorGateError(f"{opening}{self._server} {failure.what}. {failure.advice}{kept}")

    def _count_request(self) -> None:
        with self._lock:
            if self._counts["requests"] >= self._most_requests:
                self._at_limit = True
                raise Stopped
            if not self._counts["requests"]:
                self._tell(self._notice)
            self._counts["requests"] += 1

    def _read(self, model: str, prompt: Prompt, completion: Completion) -> Reply:
        """Keep and return a usable reply, or raise `Failure`. Of the others only the model's own refusal is kept."""
        if tokens := completion.usage:
            with self._lock:
                self._counts.update(input_tokens=tokens.prompt_tokens or 0, output_tokens=tokens.completion_tokens or 0)
        ending, message = completion.choice.finish_reason, completion.choice.message or Message()
        another = f"Try another model than {quote(model)}."
        if message.refusal:
            self._kept.put(model, prompt, Reply(content=None))
            raise Failure(
                Cause.QUESTION, f"gave a refusal ({self._server.quoted(message.refusal)})", another, "refused"
            )
        if ending and ending.startswith("content_filter"):
            raise Failure(Cause.QUESTION, f"filtered the reply out ({self._server.quoted(ending)})", another, "refused")
        if ending == "length":
            cap = "Raise --max-tokens, or leave it out" if self._endpoint.max_tokens else "Raise the server's own limit"
            advice = f"{cap}: a model's thinking counts as tokens too."
            raise Failure(Cause.REPLY, "cut the reply off at the limit on tokens", advice, "cut_off")
        if not message.text.strip():
            raise Failure(Cause.REPLY, "gave an empty reply", another, "empty")
        content = json_in(message.text, prompt)
        if self._server.shows_key(json.dumps(content)):
            raise Failure(Cause.REPLY, "gave a reply that quotes the key", "Check the server.", "held_key")
        if fault := "not_json" if content is None else prompt.fault(content):
            what = f"gave a reply that is not the JSON that was asked for ({self._server.quoted(message.text)})"
            raise Failure(Cause.REPLY, what, another, fault)
        reply = Reply(content=content)
        self._kept.put(model, prompt, reply)
        return reply
