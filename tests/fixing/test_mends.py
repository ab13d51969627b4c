"""The mends that keep every meaning, and what they leave alone."""

from collections import Counter

import pytest

from floor_gate.fixing.mends.dealing import dealt
from floor_gate.fixing.mends.habits import FIRST_CASE, FULL_STOP, LEADING_SPACE, TRAILING_SPACE, Vocabulary, evened
from floor_gate.fixing.mends.plan import Plan
from floor_gate.fixing.mends.references import (
    are_sorted_numbers,
    cites_an_option,
    names_others_by_letter,
    refers_to_a_place,
    tied_to_their_order,
)
from tests.support import mirrored, split_of

VOCABULARY = Vocabulary(["We saw the red turkey in a new van.", "It was near Paris, and near Rose or a rose."])


@pytest.mark.parametrize(
    "option",
    "None of the above|All of the above.|none of these|Both A and B|A and C|(a) or (c)|a, b and c|B only|Neither|"
    "All of these options|Same as B|Options 1 and 3|Both 1 and 2|The first answer is right|All the choices above|"
    "Both of the first two|Neither of the first two|Same as the last one|The second and the third|First and third|"
    "The other two are right|Only the 2nd|The first two statements|Like the previous one, but slower|Last two|"
    "Ninguna de las anteriores|以上都不对|A和B|Всё вышеперечисленное".split("|"),
)
def test_an_option_that_refers_to_a_place(option):
    assert refers_to_a_place(option)


@pytest.mark.parametrize(
    "option",
    "A cat and a dog|Above the clouds|Vitamin C|None survived the winter|All of them sailed home|I and II|"
    "The first president|In the last two years|The other side|First aid|The Second World War|"
    "It rises above 100 degrees|1,200|3/4|Plan B".split("|"),
)
def test_an_option_that_does_not(option):
    assert not refers_to_a_place(option)


def test_prose_that_cites_an_option():
    citing = ["The answer is B.", "Option (c) is wrong", "So, D.", "A is correct", "Pick one: A. red B. blue", "故选B"]
    plain = ["A train leaves at noon.", "The answer is a number.", "Which option is best?", "The answer is 1.5"]
    assert [cites_an_option(text) for text in citing + plain] == [True] * len(citing) + [False] * len(plain)


def test_sorted_numbers():
    in_order = [["1", "2", "10"], ["$1,200", "$900", "$15"], ["1 to 5", "6 to 10", "over 10"], ["1/4", "1/2"]]
    in_order += [["1", "1.0", "2"], ["2", "1", "1.0"]]
    assert all(map(are_sorted_numbers, in_order))
    assert not any(map(are_sorted_numbers, [["2", "1", "3"], ["1", "two", "3"], ["9", "1"], ["x", "y"]]))
    assert not are_sorted_numbers(["It rose in 1990", "It fell in 1990", "It held in 1990"])


@pytest.mark.parametrize(
    ("habit", "text", "expected"),
    [
        (FULL_STOP, "It rains. ", "It rains "),
        (FULL_STOP, "It rains", "It rains."),
        (FULL_STOP, "下雨了", "下雨了。"),
        *((FULL_STOP, text, None) for text in ("In the U.S.", "Pens etc.", "Well...", "Why?", "cd .", "42", "x = y")),
        (FIRST_CASE, "the red one", "The red one"),
        (FIRST_CASE, "The red one", "the red one"),
        (FIRST_CASE, "A new van", "a new van"),
        *((FIRST_CASE, name, None) for name in ("Paris is", "Turkey", "New York", "Rose left", "van Gogh", "I ran")),
        *((FIRST_CASE, symbol, None) for symbol in ("iPhone", "pH 7", "NASA did", "x is 2", "mm", "print(x)", "ßa")),
        *((FIRST_CASE, text, None) for text in ("total = 3", "h2o is wet", "a is 2")),
        (FIRST_CASE, "in Paris", "In Paris"),
        (LEADING_SPACE, "  yes", "yes"),
        (LEADING_SPACE, "    a = 1\n    return a", None),
        (TRAILING_SPACE, "yes \n", "yes"),
    ],
)
def test_a_habit_is_switched_only_where_that_is_safe(habit, text, expected):
    assert habit.switched(text, VOCABULARY) == expected


def test_options_come_to_agree_unless_their_form_is_the_point():
    rows = [
        {"q": "Which?", "right": "A cat", "wrong": "A dog."},
        {"q": "Which?", "right": "A hen", "wrong": "In the U.S."},
        {"q": "Which?", "right": "It is over.", "wrong": "it is over"},
        {"q": "Which is punctuated well?", "right": "Go home.", "wrong": "Stay here"},
        *[{"q": "Which?", "right": "An ox", "wrong": "An elk"}] * 2,
    ]
    plan = evened(split_of(rows, right="right", wrong="wrong", question="q"), FULL_STOP)
    assert (plan.texts, list(plan.left)) == ({1: "A dog"}, [1, 2, 3])


def test_a_habit_that_half_of_the_texts_have_is_dropped():
    plan = evened(split_of([{"right": "A cat", "wrong": "A dog."}], right="right", wrong="wrong"), FULL_STOP)
    assert plan.texts == {1: "A dog"}


@pytest.mark.parametrize(
    ("habit", "right", "wrong", "expected"),
    [
        (FULL_STOP, "A cat.", "Both A and B", {0: "A cat"}),
        (TRAILING_SPACE, "A cat", "Both A and B ", {1: "Both A and B"}),
    ],
)
def test_an_option_that_refers_to_others_may_lose_only_white_space(habit, right, wrong, expected):
    rows = [{"right": right, "wrong": wrong}, {"right": "An ox.", "wrong": "An elk."}]
    assert evened(split_of(rows, right="right", wrong="wrong"), habit).texts == expected


def test_questions_with_several_right_answers_are_shuffled():
    rows = [{"options": [f"{name}{at}" for name in "pqr"], "answer": ["A", "B"]} for at in range(60)]
    orders = dealt(split_of(rows, choices="options", key="answer"), afresh=False).orders
    assert {order.index(2) for order in orders.values()} == {0, 1, 2}
    assert [0, 1, 2] not in orders.values()


def test_keys_are_dealt_evenly_around_the_rows_that_must_stay():
    rows = [{"options": [f"{name}{'w' * at}" for name in "pqrs"], "answer": "A"} for at in range(1, 35)]
    rows += [{"options": ["p", "q", "r", "None of the above"], "answer": "A"}] * 3
    rows += [{"options": ["1", "2", "3", "4"], "answer": "B"}] * 3
    plan = dealt(split_of(rows, choices="options", key="answer"), afresh=False)
    assert list(plan.left) == list(range(34, 40))
    assert Counter(order.index(0) for order in plan.orders.values()) == {1: 7, 2: 10, 3: 10}


def test_a_plan_without_a_row_keeps_all_that_it_had_for_the_others():
    split = split_of(mirrored(4), right="right", wrong="wrong")
    plan = Plan("mend", {1: "of row 0", 2: "of row 1"}, {0: [1, 0], 2: [1, 0]}, {0: "why", 3: "why"})
    rest = plan.without(split, {0})
    assert (rest, rest.changes) == (Plan("mend", {2: "of row 1"}, {2: [1, 0]}, {3: "why"}), 2)


@pytest.mark.parametrize(
    "option",
    "A+B|AB|Son correctas a y b|Верно А и Б|A，B，C均可|Α και Β|أ و ب|甲和乙|①②|Nur B|1 и 2|Ａ와 Ｃ".split("|"),
)
def test_an_option_that_names_others_by_letter(option):
    assert names_others_by_letter(["oak", "elm", "ash", option])
    assert not names_others_by_letter(["oak", "A cat and a dog", "DNA", "в лесу"])


def test_a_scale_and_an_option_that_keeps_its_place_stay():
    rows = [{"options": [f"{name}{'x' * at}" for name in "pqr"], "answer": "A"} for at in range(30)]
    rows += [{"options": ["Samaa mieltä", "En tiedä", "Eri mieltä"], "answer": "A"}] * 5
    rows += [{"options": [f"s{'x' * at}", f"t{'x' * at}", "Kaikki edelliset"], "answer": "A"} for at in range(3)]
    assert list(dealt(split_of(rows, choices="options", key="answer"), afresh=False).left) == list(range(30, 38))


def test_in_labelled_rows_only_prose_is_touched():
    texts = ["The cat sat down.", "It was a cat.", "So it goes.", "the dog ran off", "ls", "git push origin main"]
    split = split_of(
        [{"text": text, "label": int(at > 2)} for at, text in enumerate(texts)], text="text", label="label"
    )
    assert not {4, 5} & {*evened(split, FIRST_CASE).texts, *evened(split, FULL_STOP).texts}


def test_a_letter_that_is_seen_to_name_no_option_ties_nothing():
    lists = [["iron", "zinc", "salt", "fat", "Vitamin D"], ["oak", "elm", "ash", "fir", "Nur B"]]
    rows = [{"options": options, "answer": "A"} for options in lists]
    assert list(tied_to_their_order(split_of(rows, choices="options", key="answer"))) == [0, 1]
    rows.append({"options": ["sugar", "Vitamin D", "starch"], "answer": "A"})
    assert list(tied_to_their_order(split_of(rows, choices="options", key="answer"))) == [1]
