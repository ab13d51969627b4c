"""One request in the OpenAI chat protocol, and what each way of failing means."""

from __future__ import annotations

import asyncio
import os
import re
import ssl
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from enum import Enum, auto
from functools import cache
from typing import Any

from pydantic import BaseModel, ValidationError

from floor_gate.core.errors import FloorGateError
from floor_gate.core.text import quote
from floor_gate.models.prompts import JsonObject
from floor_gate.models.server import KEY_VARIABLE, Server, url_advice

_SECONDS_TO_CONNECT = 5
# These failures are known by their words, since servers agree on no codes for them.
_OF_CREDIT = re.compile(r"insufficient.(quota|credit|balance|funds)|credit balance", re.IGNORECASE)
_OF_THE_KEY = re.compile(r"api.?key", re.IGNORECASE)
_OF_THE_CAP = re.compile(r"max_(completion_)?tokens")
_OF_THE_FORMAT = re.compile(r"response.format|json.schema|structured.output", re.IGNORECASE)
_OF_ONE_QUESTION = re.compile(
    r"context.(length|size|window)|too (long|large)|content.(filter|policy|management)|moderation", re.IGNORECASE
)


class Cause(Enum):
    """What a failure is put down to, which decides what is done next."""

    ACCOUNT = auto()  # No request can succeed.
    SETTING = auto()  # The URL, the model or a flag is wrong, unless this model has replied before.
    QUESTION = auto()  # This question is too long or is filtered, and others may do.
    REPLY = auto()  # The model replied, but not as it was asked to.
    PENDING = auto()  # The server took the request, to answer it in a later run.
    RATE_LIMIT = auto()
    BUSY = auto()
    TIMEOUT = auto()
    CONNECTION = auto()
    SERVER = auto()


@dataclass
class Failure(Exception):
    """A request brought nothing usable. `what` goes on from the server's name, and `fault` is what it is counted as."""

    cause: Cause
    what: str
    advice: str = ""
    fault: str = "unanswered"
    retry_after: float | None = None


class Message(BaseModel):
    content: str | list[JsonObject] | None = None
    refusal: str | None = None

    @property
    def text(self) -> str:
        """The content, which some servers give in parts, with the thinking in a part that has no `text`."""
        if isinstance(self.content, list):
            return "".join(str(part.get("text", "")) for part in self.content)
        return self.content or ""


class Choice(BaseModel):
    message: Message | None = None
    finish_reason: str | None = None
    error: Any = None


class Tokens(BaseModel):
    prompt_tokens: int | None = None
    completion_tokens: int | None = None


class Completion(BaseModel):
    """The parts of a response that are used. They are validated here, since the client takes any response on trust."""

    choices: list[Choice] | None = None
    usage: Tokens | None = None
    error: Any = None

    @property
    def choice(self) -> Choice:
        return self.choices[0] if self.choices else Choice()


@dataclass
class Endpoint:
    """Sends a request once. The caller does any retrying, since that depends on the other requests."""

    server: Server
    flag: str
    timeout: float
    max_tokens: int | None
    _name_of_cap: str = "max_tokens"  # Most servers know only this name. Those that refuse it give the other.

    def complete(self, body: JsonObject) -> Completion:
        """Return the server's completion, or raise `Failure`. The calling thread must have no event loop."""
        import openai  # It is optional, and slow to import.

        model = body["model"]
        cap = {self._name_of_cap: self.max_tokens} if self.max_tokens else {}
        try:
            response = asyncio.run(self._post(body | cap))
        except TimeoutError:
            what = f"did not reply in time ({self.timeout:g} seconds)"
            raise Failure(Cause.TIMEOUT, what, f"Check that it is running, or raise {self.flag}-timeout.") from None
        except openai.APIConnectionError as error:
            what = f"could not be reached ({self.server.quoted(str(error.__cause__ or '') or error)})"
            raise Failure(Cause.CONNECTION, what, f"Check that it is running. {url_advice(self.flag)}") from None
        except openai.APIStatusError as error:
            failure = self._failure(model, error.status_code, error.body, error.response.headers)
            if "max_tokens" in cap and "max_completion_tokens" in str(error.body):
                self._name_of_cap, failure.cause = "max_completion_tokens", Cause.SERVER
            raise failure from None
        if response.status_code == 202:
            raise Failure(Cause.PENDING, "has no reply yet (202)", "Run this again when it has.")
        try:
            completion = Completion.model_validate_json(response.content)
        except ValidationError:
            completion = Completion()
        if problem := completion.error or completion.choice.error:
            raise self._failure(model, 200, problem, response.headers)
        if completion.choice.finish_reason == "error":
            raise self._failure(model, 200, "finish_reason: error", response.headers)
        if completion.choices is None:
            cause = Cause.SETTING if "html" in response.headers.get("content-type", "") else Cause.REPLY
            what = f"did not reply in the OpenAI chat protocol ({self.server.quoted(response.text)})"
            raise Failure(cause, what, url_advice(self.flag))
        return completion

    async def _post(self, body: JsonObject) -> Any:
        """Send the request. It is asynchronous only so that the timeout can cut off a reply that trickles in."""
        import openai

        try:
            # A redirect, or a proxy that the client found itself, would take the data where the user was not told.
            http = openai.DefaultAsyncHttpxClient(
                follow_redirects=False,
                trust_env=False,
                proxy=self.server.proxy,
                verify=_certificate_authorities(),
            )
        except Exception:  # Its errors come from whichever HTTP library it uses, and may quote a password.
            raise FloorGateError(
                f"Cannot connect to {self.server}. Check any proxy: it should start with http://, or else name the "
                "server's host in NO_PROXY."
            ) from None
        async with openai.AsyncOpenAI(
            base_url=self.server.url,
            api_key=self.server.key or "none",
            timeout=openai.Timeout(None, connect=_SECONDS_TO_CONNECT),
            max_retries=0,
            http_client=http,
        ) as client:
            create = client.chat.completions.with_raw_response.create
            return await asyncio.wait_for(create(**body), self.timeout)

    def _failure(self, model: str, status: int, error: Any, headers: Mapping[str, str]) -> Failure:
        """Explain an error in the server's own words. One that came with a 200 may hold its true status as `code`."""
        words = _words_of(error)
        what = "answered with an error" if status == 200 else f"answered {status}"
        what += f" ({self.server.quoted(words)})" if words else ""
        if status == 200:
            code = str(error.get("code")) if isinstance(error, dict) else ""
            status = int(code) if code.isdecimal() else 500
        if status == 402 or _OF_CREDIT.search(str(error)):
            return Failure(Cause.ACCOUNT, what, "The account is out of credit. Add some, and run this again.")
        if status in (400, 403, 413, 422) and _OF_ONE_QUESTION.search(words):
            lower = " Lower --max-tokens, or leave it out." if self.max_tokens else ""
            return Failure(Cause.QUESTION, what, f"Use a model that takes such questions.{lower}")
        if status in (401, 403) or (status == 400 and _OF_THE_KEY.search(words)):
            what = f"{'refused the key' if self.server.key else 'needs a key'} and {what}"
            return Failure(Cause.ACCOUNT, what, f"Set {KEY_VARIABLE} to one that may use {quote(model)} there.")
        if _OF_THE_FORMAT.search(str(error)):
            advice = "Use a server and a model that take `response_format` with a JSON schema (structured outputs)."
            return Failure(Cause.SETTING, what, advice)
        if status in (408, 409, 429) or status >= 500:
            cause = {429: Cause.RATE_LIMIT, 503: Cause.BUSY}.get(status, Cause.SERVER)
            advice = f"See to {'your rate limit' if status == 429 else 'the server'}, and run this again."
            return Failure(cause, what, advice, retry_after=_seconds_asked(headers))
        if self.max_tokens and _OF_THE_CAP.search(str(error)):
            return Failure(Cause.SETTING, what, "Lower --max-tokens, or leave it out.")
        advice = f"Check that it has a model called {quote(model)}, and check the URL. {url_advice(self.flag)}"
        return Failure(Cause.SETTING, what, advice)


@cache
def _certificate_authorities() -> ssl.SSLContext | bool:
    """Return the authorities that the environment names, since the client ignores it, or True for the usual ones."""
    return ssl.create_default_context() if {"SSL_CERT_FILE", "SSL_CERT_DIR"} & os.environ.keys() else True


def _words_of(error: Any) -> str:
    """Return an error's message, from whatever lists and objects the server wrapped it in."""
    if isinstance(error, list) and error:
        return _words_of(error[0])
    if isinstance(error, dict) and ("message" in error or "error" in error):
        return _words_of(error.get("message") or error.get("error"))
    return str(error or "")


def _seconds_asked(headers: Mapping[str, str]) -> float | None:
    for name, unit in (("retry-after-ms", 0.001), ("retry-after", 1)):
        with suppress(KeyError, ValueError):
            return max(0.0, float(headers[name]) * unit)
    return None
