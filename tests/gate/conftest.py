"""Most of these tests check the same rows several times, under other flags or policies. The shuffles run only once."""

import pytest

from floor_gate.config.declaration import MethodKeys
from floor_gate.core.progress import silent
from floor_gate.explain import analysis
from floor_gate.gate import accept, judge

ANALYSE, REVIEW = analysis.analyse, judge.run_change_test


def key_of(declaration, *splits):
    """All that the statistics, and what is said of them, can depend on."""
    keys = declaration.model_dump_json(include={*MethodKeys.model_fields, "name", "private"})
    rows = [(s.name, s.digest, s.layout.name, s.classes, s.question_columns, s.remarks, list(s.places)) for s in splits]
    return repr((keys, rows))


@pytest.fixture(scope="module")
def computed():
    return {}


@pytest.fixture(autouse=True)
def _each_statistic_once(computed, monkeypatch):
    def analyse(declaration, split, progress=silent, *, with_filter=True):
        if (key := (key_of(declaration, split), with_filter)) not in computed:
            computed[key] = ANALYSE(declaration, split, progress, with_filter=with_filter).outcome
        return analysis.Analysis(declaration, split, computed[key])

    def run_change_test(declaration, before, now, failing_at_base, baseline, *, must_be_clean):
        if (key := (key_of(declaration, before, now), repr(baseline), must_be_clean)) not in computed:
            computed[key] = REVIEW(declaration, before, now, failing_at_base, baseline, must_be_clean=must_be_clean)
        return computed[key]

    for module in (analysis, accept, judge):
        monkeypatch.setattr(module, "analyse", analyse)
    monkeypatch.setattr(judge, "run_change_test", run_change_test)
