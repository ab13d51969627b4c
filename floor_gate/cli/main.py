"""The entry point, and the one place where errors become messages and exit codes."""

from __future__ import annotations

import contextlib
import os
import sys
from collections.abc import Sequence
from typing import TextIO

from floor_gate.cli.process import prepare_process
from floor_gate.core.errors import FloorGateError

UNUSABLE, BUG, INTERRUPTED = 2, 3, 130


def main(arguments: Sequence[str] | None = None) -> int:
    if arguments is None:
        prepare_process()
    if sys.stderr is None or sys.stderr.closed:
        sys.stderr = open(os.devnull, "w", encoding="utf-8")  # noqa: SIM115
    if sys.stdout is None or sys.stdout.closed:
        return _fail("error: standard output is closed. Send it to a file, or to /dev/null.", UNUSABLE)
    try:
        words = sys.argv[1:] if arguments is None else list(arguments)
        if _is_idle_commit(words):
            return 0
        from floor_gate.cli.parser import parse

        options = parse(words)
        code: int = options.run(options)
        sys.stdout.flush()
    except KeyboardInterrupt:
        return _fail("Interrupted.", INTERRUPTED)
    except FloorGateError as error:
        return _fail(f"error: {error}", UNUSABLE)
    except MemoryError:
        return _fail("error: out of memory. Divide the split, or set FLOOR_GATE_THREADS=1.", UNUSABLE)
    except OSError as error:
        if isinstance(error, BrokenPipeError) or error.filename is None:
            _discard(sys.stdout)
        return _fail(f"error: {error.filename or 'output'}: {error.strerror or error}.", UNUSABLE)
    except Exception:
        import traceback

        for line in traceback.format_exc().splitlines():
            _fail(line, BUG)
        return _fail("This is a bug in floor-gate, and not a verdict on the data. Please report it.", BUG)
    return code


def _is_idle_commit(words: list[str]) -> bool:
    """Whether this is a commit that touches no data. Most are, so they are answered before any model loads."""
    hooks = (["check", "--hook"], ["verify", "--hook", "--any-status"])
    in_commit = words in hooks and "GIT_INDEX_FILE" in os.environ and "PRE_COMMIT_TO_REF" not in os.environ
    if not in_commit and words != ["check", "--staged"]:
        return False
    from floor_gate.gate.idle import nothing_to_check

    if (idle := nothing_to_check(certificates_too=words[0] == "verify")) and not in_commit:
        print("No split changed.")
    return idle


def _fail(message: str, code: int) -> int:
    from floor_gate.cli.stderr import say

    try:
        say(message)
        sys.stderr.flush()
    except OSError:
        _discard(sys.stderr)
    return code


def _discard(stream: TextIO) -> None:
    """Send a broken stream nowhere, or Python would fail again as it flushes on exit, and change the exit code."""
    with contextlib.suppress(OSError, ValueError):
        os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())
