"""How many requests a server is given at once, and how long it is left alone after it has failed."""

from __future__ import annotations

import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import NamedTuple

_SHARE_OF_TIMEOUT = 0.7  # The most that a queue at the server is meant to take.
_REPLIES_TO_RECOVER = 20  # After a setback, so many replies earn one more request at once.


class Stopped(Exception):
    """No more requests may be made."""


class Turn(NamedTuple):
    """When a request was sent, and how many were then under way, itself included."""

    started: float
    under_way: int


class Pace:
    """Lets requests through as fast as the server can take them: one at first, and never more than `parallel`."""

    def __init__(self, parallel: int, timeout: float) -> None:
        self.setbacks = 0  # The failures in a row. Requests that fail together count as one.
        self._parallel, self._timeout = parallel, timeout
        self._most = float(parallel)  # Each setback halves it.
        self._in_time = 1.0  # How many the server could answer within the timeout.
        self._under_way = 0
        self._last_setback = self._resume_at = time.monotonic()
        self._is_stopped = False
        self._changed = threading.Condition()

    @property
    def at_once(self) -> int:
        return max(1, int(min(self._most, self._in_time)))

    @contextmanager
    def turn(self) -> Iterator[Turn]:
        """Wait until a request may go, and count it as under way inside the block."""
        with self._changed:
            while not self._is_stopped:
                pause = self._resume_at - time.monotonic()
                if pause <= 0 and self._under_way < self.at_once:
                    break
                self._changed.wait(pause if pause > 0 else None)
            else:
                raise Stopped
            self._under_way += 1
            turn = Turn(time.monotonic(), self._under_way)
        try:
            yield turn
        finally:
            with self._changed:
                self._under_way -= 1
                self._changed.notify_all()

    def replied(self, turn: Turn) -> None:
        """Allow as many at once as would be in time even if the server took them one by one, as many servers do."""
        with self._changed:
            seconds_each = max(time.monotonic() - turn.started, 0.001) / turn.under_way
            self._in_time = _SHARE_OF_TIMEOUT * self._timeout / seconds_each
            self._most = min(self._parallel, self._most + 1 / _REPLIES_TO_RECOVER)
            self.setbacks = 0

    def slow_down(self, turn: Turn, pause: float) -> None:
        """Send nothing for `pause` seconds, and then half as many at once."""
        with self._changed:
            now = time.monotonic()
            if turn.started >= self._last_setback:
                self._most, self._last_setback = max(1, self._most / 2), now
                self.setbacks += 1
            self._resume_at = max(self._resume_at, now + pause)

    def stop(self) -> None:
        """Raise `Stopped` for every request that has not yet gone."""
        with self._changed:
            self._is_stopped = True
            self._changed.notify_all()
