"""A module with all its mutants built in, each behind a switch, so that one import serves for them all."""

from __future__ import annotations

import ast
import builtins
import copy
import operator
import sys
from collections import Counter
from collections.abc import Collection
from importlib.machinery import ModuleSpec, PathFinder, SourceFileLoader
from types import CodeType
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

_PAIRS = [
    (ast.Lt, ast.LtE),
    (ast.Gt, ast.GtE),
    (ast.Eq, ast.NotEq),
    (ast.In, ast.NotIn),
    (ast.And, ast.Or),
    (ast.Add, ast.Sub),
]
_SWAPS = dict(_PAIRS) | {new: old for old, new in _PAIRS}
_ORDERINGS = {ast.Lt: "lt", ast.LtE: "le", ast.Gt: "gt", ast.GtE: "ge"}


class Mutant(NamedTuple):
    file: str
    line: int
    change: str  # The function, and the expression as it becomes. Edits elsewhere leave it the same.

    def __str__(self) -> str:
        return f"{self.file}:{self.line} {self.change}"


class Switchboard:
    """An import hook for some files of floor_gate. At most one mutant is `active`."""

    def __init__(self, files: Collection[str]) -> None:
        self.mutants: list[Mutant] = []
        self.active: int | None = None
        self.reached: set[int] = set()  # The mutants that could have changed what has run.
        self._files = {f"floor_gate.{file.removesuffix('.py').replace('/', '.')}": file for file in files}

    def install(self) -> None:
        builtins._switchboard = self
        sys.meta_path.insert(0, self)

    def find_spec(self, name: str, path: Any, _target: Any = None) -> ModuleSpec | None:
        if name not in self._files:
            return None
        spec = PathFinder.find_spec(name, path)
        spec.loader = _Loader(name, spec.origin, _Wiring(self._files[name], self.mutants))
        return spec

    def is_on(self, number: int) -> bool:
        self.reached.add(number)
        return number == self.active

    def compare(self, number: int, left: Any, right: Any, written: str, mutated: str) -> Any:
        """`<` and `<=` differ only at a tie, so a test that meets none need not be run."""
        if number not in self.reached and (sparse.issparse(left) or np.any(left == right)):
            self.reached.add(number)
        return getattr(operator, mutated if number == self.active else written)(left, right)


class _Loader(SourceFileLoader):
    def __init__(self, name: str, path: str, wiring: _Wiring) -> None:
        super().__init__(name, path)
        self._wiring = wiring

    def get_code(self, _name: str) -> CodeType:
        tree = self._wiring.visit(ast.parse(self.get_data(self.path)))
        return compile(ast.fix_missing_locations(tree), self.path, "exec", dont_inherit=True)


class _Wiring(ast.NodeTransformer):
    """Only inside functions, since the rest has run before any switch is set."""

    def __init__(self, file: str, mutants: list[Mutant]) -> None:
        self._file, self._mutants = file, mutants
        self._function: str | None = None
        self._seen: Counter[str] = Counter()

    def visit(self, node: ast.AST) -> ast.AST:
        if isinstance(node, ast.FunctionDef) and self._function is None:
            self._function = node.name
            node.body = list(map(self.visit, node.body))
            self._function = None
            return node
        mutated = _mutated(node) if self._function else None
        self.generic_visit(node)
        if mutated is None:
            return node
        number = self._numbered(mutated)
        if isinstance(node, ast.Compare) and len(node.ops) == 1 and type(node.ops[0]) in _ORDERINGS:
            names = [ast.Constant(_ORDERINGS[type(each.ops[0])]) for each in (node, mutated)]
            return _call("compare", number, node.left, node.comparators[0], *names)
        return ast.IfExp(_call("is_on", number), mutated, node)

    def _numbered(self, mutated: ast.expr) -> ast.Constant:
        change = f"{self._function}: {ast.unparse(mutated)[:100].strip()}"
        self._seen[change] += 1
        change += f" ({self._seen[change]})" if self._seen[change] > 1 else ""
        self._mutants.append(Mutant(self._file, mutated.lineno, change))
        return ast.Constant(len(self._mutants) - 1)


def _mutated(node: ast.AST) -> ast.expr | None:
    if isinstance(node, ast.Compare) and type(node.ops[0]) in _SWAPS:
        changes = {"ops": [_SWAPS[type(node.ops[0])](), *node.ops[1:]]}
    elif isinstance(node, ast.BoolOp | ast.BinOp) and type(node.op) in _SWAPS:
        changes = {"op": _SWAPS[type(node.op)]()}
    elif isinstance(node, ast.UnaryOp) and isinstance(node.op, ast.Not):
        changes = {"operand": node}
    elif isinstance(node, ast.Constant) and node.value == "failed":
        changes = {"value": "ok"}
    else:
        return None
    mutated = copy.copy(node)
    vars(mutated).update(changes)
    return copy.deepcopy(mutated)


def _call(method: str, *arguments: ast.expr) -> ast.Call:
    return ast.Call(ast.Attribute(ast.Name("_switchboard", ast.Load()), method, ast.Load()), list(arguments), [])
