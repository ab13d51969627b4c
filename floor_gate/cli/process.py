"""Settings of the whole process, which the command makes and the Python functions leave alone."""

from __future__ import annotations

import atexit
import contextlib
import gc
import importlib.util
import io
import os
import sys
from collections.abc import Sequence
from importlib.machinery import ModuleSpec, PathFinder

_OBJECTS_BETWEEN_COLLECTIONS = 1_000_000


def prepare_process() -> None:
    if sys.getfilesystemencoding() == "ascii" and not sys.flags.utf8_mode:
        # Under such a locale Python cannot even open a file whose name has an accent.
        os.execv(sys.executable, [sys.executable, "-X", "utf8", *sys.orig_argv[1:]])
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            # Windows gives a pipe its old code page, such as cp1252, though pre-commit and CI logs show it as UTF-8.
            stream.reconfigure(encoding=None if stream.isatty() else "utf-8", errors="backslashreplace")
    # The engine has threads of its own, and BLAS only ever gets small matrices.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    # Or pydantic would read the metadata of every installed package.
    os.environ.setdefault("PYDANTIC_DISABLE_PLUGINS", "__all__")
    sys.meta_path.insert(0, _UnusedPartsOfNumPy())
    collect_garbage_seldom()
    if sys.platform == "linux":
        reuse_freed_memory()


class _UnusedPartsOfNumPy:
    """Puts off loading NumPy's Fortran and testing tools until they are used. SciPy imports both, and needs neither."""

    def find_spec(self, name: str, path: Sequence[str] | None, target: object = None) -> ModuleSpec | None:
        spec = PathFinder.find_spec(name, path) if name in ("numpy.f2py", "numpy.testing") else None
        if spec and spec.loader:
            spec.loader = importlib.util.LazyLoader(spec.loader)
        return spec


def collect_garbage_seldom() -> None:
    """Make collections rare: modules and rows all stay in use, and Python would search them over and over."""
    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
    atexit.register(gc.freeze)


def reuse_freed_memory() -> None:
    """Have glibc keep freed arrays. It would hand each to the kernel, and faulting it in again can double the time."""
    trim_threshold, mmap_threshold, most_arenas = -1, -3, -8
    with contextlib.suppress(ImportError, OSError, AttributeError):
        import ctypes

        mallopt = ctypes.CDLL(None).mallopt
        mallopt(mmap_threshold, 32 << 20)
        mallopt(trim_threshold, 256 << 20)
        mallopt(most_arenas, 1)  # Or what one thread frees would be of no use to another.
