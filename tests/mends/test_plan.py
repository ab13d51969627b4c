from floor_gate.mends.plan import Plan
from tests.support import mirrored, split_of


def test_a_plan_without_a_row_keeps_all_that_it_had_for_the_others():
    split = split_of(mirrored(4), right="right", wrong="wrong")
    plan = Plan("mend", {1: "of row 0", 2: "of row 1"}, {0: [1, 0], 2: [1, 0]}, {0: "why", 3: "why"})
    rest = plan.without(split, {0})
    assert (rest, rest.changes) == (Plan("mend", {2: "of row 1"}, {2: [1, 0]}, {3: "why"}), 2)
