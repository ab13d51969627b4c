"""Breaks the statistics, status and verifying code one operator at a time, and lists what no test notices.

Each change is made to a copy of the project. Usage: python -m benchmarks.mutation [PART OF A PATH...]
"""

from __future__ import annotations

import ast
import os
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from benchmarks.real_data import ROOT

_STATISTICS = ["tests/engine/test_statistics.py"]
_VERIFYING = [
    "tests/certificates/test_certificates.py",
    "-k",
    "not frozen and not any_field and not never_printed and not malformed",
]
_STATUS = ["tests/methods/test_status.py"]
TARGETS = {
    "engine/correction.py": _STATISTICS,
    "engine/draws.py": _STATISTICS,
    "engine/ranks.py": _STATISTICS,
    "methods/shuffling/views.py": _STATISTICS,
    "methods/gate_v1/surface.py": _STATUS,
    "methods/gate_v1/method.py": _STATUS,
    "methods/results.py": _STATUS,
    "gating/policy.py": ["tests/gating/test_decisions.py"],
    "certificates/verdict.py": _VERIFYING,
    "certificates/verify.py": _VERIFYING,
    "certificates/locate.py": _VERIFYING,
}
_PAIRS = [
    (ast.Lt, ast.LtE),
    (ast.Gt, ast.GtE),
    (ast.Eq, ast.NotEq),
    (ast.In, ast.NotIn),
    (ast.And, ast.Or),
    (ast.Add, ast.Sub),
]
SWAPS = dict(_PAIRS) | {new: old for old, new in _PAIRS}


def mutants(source: str) -> Iterator[tuple[str, str]]:
    """What was changed, and the changed source."""
    for index in range(len(list(ast.walk(ast.parse(source))))):
        tree = ast.parse(source)
        node = list(ast.walk(tree))[index]
        if isinstance(node, ast.Compare) and type(node.ops[0]) in SWAPS:
            node.ops[0] = SWAPS[type(node.ops[0])]()
        elif isinstance(node, ast.BoolOp | ast.BinOp) and type(node.op) in SWAPS:
            node.op = SWAPS[type(node.op)]()
        elif isinstance(node, ast.UnaryOp) and isinstance(node.op, ast.Not):
            node.operand = ast.UnaryOp(ast.Not(), node.operand)
        elif isinstance(node, ast.Constant) and node.value == "failed":
            node.value = "ok"
        else:
            continue
        yield f"{node.lineno}: {ast.unparse(node)[:100]}", ast.unparse(tree)


def survives(target: str, source: str) -> bool:
    with tempfile.TemporaryDirectory() as folder:
        for name in ("floor_gate", "tests", "benchmarks", "schemas"):
            shutil.copytree(ROOT / name, Path(folder, name))
        Path(folder, "floor_gate", target).write_text(source, "utf-8")
        command = [sys.executable, "-m", "pytest", "-xq", "-p", "no:cacheprovider", *TARGETS[target]]
        environment = os.environ | {"FLOOR_GATE_THREADS": "1", "PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"}
        try:
            return (
                subprocess.run(command, cwd=folder, env=environment, capture_output=True, timeout=120).returncode == 0
            )
        except subprocess.TimeoutExpired:
            return False


if __name__ == "__main__":
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        for target in [target for target in TARGETS if any(part in target for part in sys.argv[1:] or [""])]:
            original = (ROOT / "floor_gate" / target).read_text("utf-8")
            changes, sources = zip(("nothing", original), *mutants(original), strict=True)
            unchanged, *alive = pool.map(survives, [target] * len(sources), sources)
            if not unchanged:
                sys.exit(f"The tests of {target} fail before any change.")
            print(f"{target}: {alive.count(False)} of {len(alive)} caught", flush=True)
            print(
                *(f"  survived, line {c}\n" for c, a in zip(changes[1:], alive, strict=True) if a),
                sep="",
                end="",
                flush=True,
            )
