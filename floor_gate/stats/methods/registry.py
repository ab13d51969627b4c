"""What a method is, and the table of them all. Importing this loads no numerical library."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING

from floor_gate.stats.methods.results import RESULT_RULES, ResultRules
from floor_gate.stats.probes.registry import Probe

if TYPE_CHECKING:
    from floor_gate.core.split import Split
    from floor_gate.stats.methods.outcome import MethodOptions, Outcome


DEFAULT_METHOD = "gate-v2"
# It passed splits that could be guessed, and is gone. Stored configs and certificates still name it.
RETIRED_METHOD = "gate-v1"


@dataclass(frozen=True, kw_only=True)
class Method(ResultRules):
    """A named way to test a split, and the changes to it."""

    probes: tuple[Probe, ...]  # Those that it runs, and those that explain what it finds.
    rule: Callable[[Method, Split, MethodOptions], Outcome]
    normalises: bool = True  # Texts get LF line ends and NFC, and the spellings of a stratum are merged.
    extra_keys: frozenset[str] = frozenset()  # Which of `tolerance`, `probes` and `intended` it takes.
    labelled_units: str  # What its floor counts, for labelled rows.
    has_change_test: bool = False  # The rows that a change adds get the permutation tests too.

    def run(self, split: Split, options: MethodOptions) -> Outcome:
        return self.rule(self, split, options)


METHODS: dict[str, Method] = {}


def register(method: Method) -> Method:
    if METHODS.setdefault(method.name, method) is not method:
        raise ValueError(f"two methods are named {method.name}")
    RESULT_RULES[method.name] = method
    return method
