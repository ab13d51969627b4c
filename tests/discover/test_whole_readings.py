"""A reading accounts for the whole of its columns, or it is only offered. The rows are invented."""

import json
from pathlib import Path

import pytest

from floor_gate.data.load import parse, read_split
from floor_gate.data.writing.subsets import subset_source
from floor_gate.discover.opening import as_flags
from tests.discover.test_guess import Row, each, guess, rows_of
from tests.discover.test_structure import long, spread, survey, texts
from tests.discover.test_survey import surveyed
from tests.support import split_of, write
from tests.support.rewriting import rewritten_source


def asked(r):
    return {"question": r.text, "options": r.options, "answer": r.letter}


def yes_or_no(r):
    return {"question": r.text, "answer": r.one_of("yes", "no")}


def numbered(r, count):
    return "".join(f"\n{at + 1}. {text}" for at, text in enumerate(r.texts(count)))


def several(r):
    return "".join(sorted(r.random.sample("ABCD", r.one_of(1, 2, 3))))


def marked(r, name):
    return [{"text": text, name: int(at in (r.place, 1))} for at, text in enumerate(r.options)]


READ = {
    "RM-Bench": (
        lambda r: {"prompt": r.text, "chosen": r.texts(3), "rejected": r.texts(3), "error": r.texts(r.bit)},
        "--rows '*.chosen' --right chosen --wrong rejected --question prompt",
    ),
    "RewardBench 2": (
        lambda r: {"prompt": r.text, "chosen": r.texts(1 + (r.number < 3)), "rejected": r.texts(3), "num_correct": 1},
        "--right chosen.0 --wrong rejected --question prompt",
    ),
    "MMMU": (
        lambda r: {"question": r.text, "options": repr(r.options), "image_1": f"{r.number}.png", "answer": r.letter},
        "--choices options --key answer --question question --media image_1",
    ),
    "MMStar": (
        lambda r: {
            "question": f"{r.text}\nOptions: " + ", ".join(map("{}: {}".format, "ABCD", r.options)),
            "answer": r.letter,
        },
        "--choices-in question --key answer",
    ),
    "EgoSchema": (
        lambda r: (
            {"q_uid": f"u{r.number}", "question": r.text, "answer": r.place}
            | spread(r, "option 0", "option 1", "option 2", "option 3")
        ),
        each("choices", *(f"'option {at}'" for at in range(4))) + " --key answer --question question",
    ),
    "StrategyQA": (
        lambda r: {"question": r.text, "answer": bool(r.bit), "facts": r.texts(2), "decomposition": r.texts(2)},
        "--text question --label answer",
    ),
    "MultiRC": (
        lambda r: {"passage": {"text": long(r), "questions": [{"question": r.text, "answers": marked(r, "label")}]}},
        "--rows '*.passage.questions' --choices answers.text --key answers.label --question passage.text "
        "--question question",
    ),
    "questions under a passage, with yes or no": (
        lambda r: {"context": long(r), "qa_pairs": [yes_or_no(r), yes_or_no(r)]},
        "--rows '*.qa_pairs' --text question --label answer --question context",
    ),
    "a label with its evidence": (
        lambda r: {"claim": r.text, "label": r.bit, "checks": [yes_or_no(r), yes_or_no(r)]},
        "--text claim --label label",
    ),
    "GAOKAO": (lambda r: {"question": r.prompt, "answer": [several(r)]}, "--choices-in question --key answer"),
    "JEC-QA": (
        lambda r: {"statement": r.text, "option_list": spread(r, *"ABCD"), "answer": list(several(r))},
        "--choices option_list --key answer --question statement",
    ),
    "a last option that is never right": (
        lambda r: asked(r) | {"options": [*r.options, "None of these"]},
        "--choices options --key answer --question question",
    ),
    "a key that is always first": (
        lambda r: asked(r) | {"answer": 0},
        "--choices options --key answer --question question",
    ),
    "commas in every question": (
        lambda r: asked(r) | {"question": f"{r.text}, {r.text}?", "answer": r.place},
        "--choices options --key answer --question question",
    ),
}
NOT_READ = {
    "many right texts, and more wrong ones": lambda r: {"chosen": r.texts(3), "rejected": r.texts(4 + r.bit)},
    "a verdict for each of two": lambda r: {"input": r.text + numbered(r, 2), "target": f"{r.bit},{r.one_of(0, 1)}"},
    "a column for each right text": lambda r: texts(r, "chosen_1", "chosen_2", "chosen_3", "rejected_1", "rejected_2"),
    "statements, and letters for options elsewhere": lambda r: {"input": r.text + numbered(r, 4), "target": r.letter},
    "any number of clues": lambda r: {"input": r.text + numbered(r, r.one_of(4, 6, 8, 9)), "target": r.place + 1},
    "numbered clues": lambda r: {"input": r.text + numbered(r, 9), "target": r.place + 1},
    "a count of the numbered lines": lambda r: {"input": r.text + numbered(r, 4), "target": r.place % 3 + 1},
    "a class beside options": lambda r: asked(r) | {"answer": r.bit},
    "a key for each of three questions": lambda r: {"question": r.prompt, "answer": r.random.choices("ABCD", k=3)},
    "gaps to fill in order": lambda r: {"question": r.prompt, "answer": r.random.sample("ABCD", 3)},
    "a ranking": lambda r: asked(r) | {"answer": r.random.sample(range(4), 4)},
    "HelpSteer": lambda r: texts(r, "prompt", "response") | {"helpfulness": r.place, "correctness": r.one_of(0, 2, 4)},
    "HelpSteer's preferences": lambda r: (
        texts(r, "prompt", "response_1", "response_2") | {"preference_strength": r.one_of(-3, -2, -1, 0, 1, 2, 3)}
    ),
    "votes on a text": lambda r: {"text": r.text, "votes": [{"by": at, "label": r.one_of(0, 1)} for at in range(3)]},
    "keys that often disagree": lambda r: asked(r) | {"answer_index": r.one_of(r.place, 3 - r.place)},
}


@pytest.mark.parametrize("name", READ)
def test_it_is_read(name):
    shape, flags = READ[name]
    found = guess(rows_of(shape))
    assert found.fit, (found.doubt, found.offers)
    assert as_flags(found.fit.keys) == flags


@pytest.mark.parametrize("name", NOT_READ)
def test_it_is_at_most_offered(name):
    found = guess(rows_of(NOT_READ[name]))
    assert (found.fit and found.fit.keys, found.parts) == (None, {})


@pytest.mark.parametrize(
    "names",
    [
        ("task_description", "task_prompt"),
        ("description", "prompt"),
        ("a_en", "a_de"),
        ("old_question", "new_question"),
    ],
)
def test_texts_that_play_different_parts_are_never_offered_as_a_pair(names):
    rows = rows_of(lambda r: dict(zip(names, [text := r.text, f"Draw {text}"], strict=True)))
    assert not guess(rows).readings


def test_votes_on_whole_chats_are_offered_as_choices():
    def shape(r):
        chats = {"conversation_a": r.chat("Why?"), "conversation_b": r.chat("Why?")}
        return chats | {"winner": r.one_of("model_a", "model_b", "tie")}

    found = guess(rows_of(shape))
    assert (found.fit, found.offers[0]["choices"]) == (None, ["conversation_a", "conversation_b"])


def test_letters_run_together_in_a_list_name_several_options():
    rows = rows_of(lambda r: asked(r) | {"answer": ["AC"] if r.bit else ["B"]})
    expected = [label for at in range(60) for label in ([0, 1, 0, 1] if Row(at).bit else [1, 0, 1, 1])]
    assert split_of(write("d.jsonl", rows), choices="options", key="answer").labels.tolist() == expected
    assert guess([*rows, asked(Row(60)) | {"answer": ["?"]}]).fit.split.labels.tolist() == expected
    skipping = split_of(write("d.jsonl", rows), choices="options", key="answer", skip_incomplete=True)
    assert skipping.labels.tolist() == [1, 0, 1, 1] * sum(not Row(at).bit for at in range(60))


UNDER_IDS = {
    "a list for each id": lambda rows: {f"v{at}": rows[at : at + 4] for at in range(0, 60, 4)},
    "the same kinds under each id": lambda rows: {
        f"v{at}": {"hue": rows[at : at + 2], "pace": rows[at + 2 : at + 4]} for at in range(0, 60, 4)
    },
    "an object for each row": lambda rows: {
        f"v{at}": {f"q{n}": rows[at + n] for n in range(4)} for at in range(0, 60, 4)
    },
    "three levels": lambda rows: {
        "version": 2,
        "data": {f"v{at}": {f"s{at}": {"hue": rows[at : at + 4]}} for at in range(0, 60, 4)},
    },
}


@pytest.mark.parametrize("name", UNDER_IDS)
def test_rows_under_ids_are_one_split_and_can_be_written_back(name):
    rows = rows_of(asked)
    [found] = survey({"d.json": json.dumps(UNDER_IDS[name](rows), indent=1)})
    source, split = found.fit.source, found.fit.split
    assert split.texts == read_split(source).texts == [text for row in rows for text in row["options"]]
    assert rewritten_source(source, split, {20: "Oak."}, {})[1].texts == [*split.texts[:20], "Oak.", *split.texts[21:]]
    assert read_split(subset_source(parse(source), [0, 1, 2, 3, 4], Path("out.json"))).texts == split.texts[20:]


def test_training_rows_under_ids_stay_apart():
    rows = rows_of(asked)
    parts = {"train": rows[:40], "test": rows[40:]}
    document = {name: {f"v{at}": part[at : at + 4] for at in range(0, len(part), 4)} for name, part in parts.items()}
    found = survey({"d.json": json.dumps(document)})
    assert {entry.candidate.name: len(entry.fit.split.texts) for entry in found} == {"d-train": 160, "d-test": 80}


def test_no_list_of_questions_in_a_row_is_lost():
    found = survey({"d.jsonl": rows_of(lambda r: {"story": long(r), "easy": [asked(r)], "hard": [asked(r)]})})
    assert [entry.fit.keys["rows"] for entry in found] == ["*.easy", "*.hard"]


def test_a_tree_of_topics_is_one_split_though_only_some_files_have_passages():
    def rows(at):
        return [{"paragraph": long(r) if at % 2 else ""} | asked(r) for r in map(Row, range(20 * at, 20 * at + 20))]

    paths = ["quiz/arts/music/a.jsonl", "quiz/arts/music/b.jsonl", "quiz/arts/film/c.jsonl", "quiz/law/d.jsonl"]
    [found] = survey({path: rows(at) for at, path in enumerate(paths)})
    assert (found.candidate.patterns, found.fit.keys["question"]) == (["quiz/**/*.jsonl"], ["paragraph", "question"])
    assert read_split(found.fit.source).digest == found.fit.split.digest


def test_a_benchmark_does_not_join_the_samples_in_other_folders():
    sizes = {"data/quiz.jsonl": range(400), "demo/a.jsonl": range(400, 410), "docs/b.jsonl": range(410, 420)}
    assert len(survey({path: [asked(Row(at)) for at in numbers] for path, numbers in sizes.items()})) == 3


@pytest.mark.parametrize(
    ("folder", "sizes"),
    [
        ("styles-in-step", [1020]),
        ("three-verdicts", []),
        ("comma-in-question", []),
        ("keyed-by-clip", [480]),
        ("nested-yes-no", [800]),
        ("folders-of-topics", [400]),
    ],
)
def test_the_folders_that_were_misread(shared, folder, sizes):
    entries = surveyed(shared / "faults-0.3/scan" / folder)
    assert [entry.fit.split.groups.max() + 1 for entry in entries if entry.fit] == sizes
    offers = [offer for entry in entries if not entry.fit for offer in entry.offers]
    assert {offer.get("choices") for offer in offers} == ({"choices"} if folder == "comma-in-question" else set())
