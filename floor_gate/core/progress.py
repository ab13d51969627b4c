"""How long work says what it is doing, and how much of that is done."""

from typing import Protocol


class Progress(Protocol):
    def __call__(self, message: str, share: float | None = None, /) -> None:
        """Report a step, and the `share` of it, from 0 to 1, that is done."""


def silent(_message: str, _share: float | None = None) -> None:
    """Progress that nobody watches."""


def prefixed(progress: Progress, prefix: str) -> Progress:
    return lambda message, share=None: progress(prefix + message, share)


class SplitCounter:
    """Progress through several splits. Its share is of the splits, so that it never runs backwards."""

    def __init__(self, progress: Progress, count: int = 1) -> None:
        self._progress = progress
        self.count, self._done = count, 0

    def __call__(self, message: str, share: float | None = None) -> None:
        self._progress(message, share if self.count == 1 else self._done / self.count)

    def advance(self) -> None:
        self._done += 1
        if self.count > 1:
            self(f"tested {self._done:,} of {self.count:,} splits")
