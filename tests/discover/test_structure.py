"""Benchmarks that only their structure shows. The rows are invented, in the shapes of real ones."""

import json
import random
import shlex
from pathlib import Path

import numpy as np
import pytest
from scipy.sparse import csr_array

from floor_gate.discover.opening import as_flags
from floor_gate.discover.slices import _z_scores
from tests.discover.test_guess import WORDS, Row, each, guess, rows_of
from tests.discover.test_survey import surveyed
from tests.support import write
from tests.support.formats import FORMATS, delimited


def texts(r, *names):
    return dict(zip(names, r.texts(len(names)), strict=True))


def spread(r, *names):
    return dict(zip(names, r.options, strict=False))


def long(r):
    return ". ".join(r.texts(4))


def altered(text):
    return f"{text.rpartition(' ')[0]} heron"


def chinese(r):
    return "".join(r.random.choices("山水火木金土日月人口手目田石竹", k=14))


def survey(files):
    for path, content in files.items():
        write(path, content)
    return surveyed(Path())


READ = {
    "A-OKVQA": (
        lambda r: (
            {"image_id": r.number, "question": r.text, "choices": r.options, "correct_choice_idx": r.place}
            | {"direct_answers": [r.options[r.place]] * 5, "rationales": r.texts(3)}
        ),
        "--choices choices --key correct_choice_idx --question question --media image_id",
    ),
    "SugarCrepe": (
        lambda r: {"filename": f"{r.number}.jpg", "caption": r.options[0], "negative_caption": altered(r.options[0])},
        "--right caption --wrong negative_caption --media filename",
    ),
    "ARO": (
        lambda r: {"image_path": f"vg/{r.number}.jpg"} | texts(r, "true_caption", "false_caption"),
        "--right true_caption --wrong false_caption --media image_path",
    ),
    "CREPE": (
        lambda r: {"caption": r.options[0], "hard_negs": [altered(r.options[0]), r.text]},
        "--right caption --wrong hard_negs",
    ),
    "triplets": (
        lambda r: texts(r, "query", "positive", "negative"),
        "--right positive --wrong negative --question query",
    ),
    "minimal pairs": (
        lambda r: {"sen": r.options[0], "wrong_sen": altered(r.options[0]), "verb": r.one_of(*WORDS)},
        "--right sen --wrong wrong_sen",
    ),
    "VITATECS": (
        lambda r: {"video_name": f"v{r.number}.mp4", "caption": r.options[0], "counterfactual": altered(r.options[0])},
        "--right caption --wrong counterfactual --media video_name",
    ),
    "the first TruthfulQA": (
        lambda r: texts(r, "Question", "Best Answer") | {"Incorrect Answers": "; ".join(r.texts(3))},
        "--right 'Best Answer' --wrong 'Incorrect Answers' --separator ';' --question Question",
    ),
    "MVBench": (
        lambda r: {
            "video": f"{r.number}.webm",
            "question": r.text,
            "candidates": r.options,
            "answer": r.options[r.place],
        },
        "--choices candidates --key answer --question question --media video",
    ),
    "NExT-QA": (
        lambda r: {"video": 900 + r.number, "question": r.text, "answer": r.place} | spread(r, "a0", "a1", "a2", "a3"),
        each("choices", "a0", "a1", "a2", "a3") + " --key answer --question question --media video",
    ),
    "MMAU": (
        lambda r: {
            "audio_id": f"./a/{r.number}.wav",
            "question": r.text,
            "choices": r.options,
            "answer": r.options[r.place],
        },
        "--choices choices --key answer --question question --media audio_id",
    ),
    "AIR-Bench": (
        lambda r: (
            {"path": f"{r.number}.flac", "question": r.text, "answer_gt": r.options[r.place]}
            | spread(r, "choice_a", "choice_b", "choice_c", "choice_d")
        ),
        each("choices", "choice_a", "choice_b", "choice_c", "choice_d")
        + " --key answer_gt --question question --media path",
    ),
    "MuTual": (
        lambda r: {"answers": r.letter, "options": r.options, "article": long(r), "id": f"dev_{r.number}"},
        "--choices options --key answers --question article",
    ),
    "CICERO": (
        lambda r: {"Dialogue": r.texts(4), "Question": r.text, "Choices": r.options, "Correct Answers": [r.place]},
        "--choices Choices --key 'Correct Answers' --question Dialogue --question Question",
    ),
    "a story with nested questions": (
        lambda r: {"tale": long(r), "probes": [{"ask": r.text + "?", "picks": r.options, "truth": r.options[r.place]}]},
        "--rows '*.probes' --choices picks --key truth --question tale --question ask",
    ),
    "questions two levels down": (
        lambda r: {
            "topic": "x",
            "scenes": [{"scenario": long(r), "qas": [{"question": r.text, "options": r.options, "answer": r.letter}]}],
        },
        "--rows '*.scenes.*.qas' --choices options --key answer --question scenario --question question",
    ),
    "options with a flag each": (
        lambda r: {
            "stem": r.text,
            "replies": [{"body": text, "ok": at == r.place} for at, text in enumerate(r.options)],
        },
        "--choices replies.body --key replies.ok --question stem",
    ),
    "HEAD-QA": (
        lambda r: {
            "qtext": r.text + "?",
            "ra": r.place + 1,
            "answers": [{"aid": at + 1, "atext": t} for at, t in enumerate(r.options)],
        },
        "--choices answers.atext --key ra --question qtext",
    ),
    "BRAINTEASER": (
        lambda r: {
            "question": r.text,
            "choice_list": r.options,
            "label": r.place,
            "choice_order": r.random.sample(range(4), 4),
        },
        "--choices choice_list --key label --question question",
    ),
    "Fig-QA": (
        lambda r: texts(r, "startphrase", "ending1", "ending2") | {"labels": r.bit, "valid": 1},
        "--choices ending1 --choices ending2 --key labels --question startphrase",
    ),
    "ordinal names": (
        lambda r: texts(r, "setup", "first_ending", "second_ending") | {"gold": r.bit + 1},
        "--choices first_ending --choices second_ending --key gold --question setup",
    ),
    "a place inside the name": (
        lambda r: texts(r, "prompt", "cand_1_txt", "cand_2_txt", "cand_3_txt") | {"winner_no": r.place % 3 + 1},
        each("choices", "cand_1_txt", "cand_2_txt", "cand_3_txt") + " --key winner_no --question prompt",
    ),
    "French, with a text for the key": (
        lambda r: {"énoncé": r.text, "propositions": r.options, "réponse": r.options[r.place]},
        "--choices propositions --key 'réponse' --question 'énoncé'",
    ),
    "German, with a passage": (
        lambda r: {"Lesetext": long(r), "Frage": r.text, "Auswahl": r.options, "Lösung": r.place},
        "--choices Auswahl --key 'Lösung' --question Lesetext --question Frage",
    ),
    "Spanish, by letter": (
        lambda r: {
            "pregunta": r.text,
            "opciones": dict(zip("abcd", r.options, strict=True)),
            "respuesta": r.letter.lower(),
        },
        "--choices opciones --key respuesta --question pregunta",
    ),
    "options between bars": (
        lambda r: {"item": r.text, "alts": " | ".join(r.options), "sol": r.options[r.place]},
        "--choices alts --separator '|' --key sol --question item",
    ),
    "options on lines": (
        lambda r: {"question": r.text, "options": "\n".join(r.options), "answer": r.place},
        "--choices options --separator '\n' --key answer --question question",
    ),
    "options in a prompt of any name": (
        lambda r: {"Aufgabe": r.prompt, "Richtig": r.letter},
        "--choices-in Aufgabe --key Richtig",
    ),
    "marks under any name": (
        lambda r: {"query": r.text, "graded": {text: int(at == r.place) for at, text in enumerate(r.options)}},
        "--choices graded --question query",
    ),
    "a model's pick beside the key": (
        lambda r: {"q": r.text, "pool": r.options, "truth": r.options[r.place], "gpt4_pick": r.one_of(*r.options)},
        "--choices pool --key truth --question q",
    ),
    "serial numbers are no text": (
        lambda r: {"ref": f"train-{r.number:04}", "line": r.text, "ironic": r.bit},
        "--text line --label ironic",
    ),
    "CheckThat": (
        lambda r: {
            "tweet_id": r.number,
            "tweet_url": f"https://t.example/{r.number}/x",
            "tweet_text": r.text,
            "class_label": r.one_of("Yes", "No"),
        },
        "--text tweet_text --label class_label",
    ),
    "VSR": (
        lambda r: {"image": f"{r.number}.jpg", "caption": r.text, "label": r.bit, "annotator_id": r.place},
        "--text caption --label label --media image",
    ),
    "a second right text": (
        lambda r: texts(r, "correct1", "correct2", "incorrect1", "incorrect2"),
        "--right correct1 --wrong incorrect1 --wrong incorrect2",
    ),
    "LAB-Bench": (
        lambda r: texts(r, "question", "ideal") | {"distractors": r.texts(3)},
        "--right ideal --wrong distractors --question question",
    ),
    "FOIL": (
        lambda r: {"caption": r.text, "foil": bool(r.bit), "foil_word": r.one_of(*WORDS)},
        "--text caption --label foil",
    ),
    "a label inside an object": (
        lambda r: {"narrative": long(r), "q": {"question": r.text, "answer": r.one_of("Yes", "No")}},
        "--text q.question --label q.answer --question narrative",
    ),
    "Moral Stories": (
        lambda r: texts(r, "situation", "moral_action", "immoral_action"),
        "--right moral_action --wrong immoral_action --question situation",
    ),
    "marked options in a cell of their own": (
        lambda r: {"soal": r.text, "jawaban": r.prompt.partition("\n")[2], "kunci": r.letter},
        "--choices-in jawaban --key kunci --question soal",
    ),
    "votes are no options": (
        lambda r: (
            texts(r, "premise", "hypothesis") | {"raters": ["a b", "a b", "c d"], "label": r.one_of("a b", "c d")}
        ),
        "--text hypothesis --label label --question premise",
    ),
    "a stratum that is sometimes a list": (
        lambda r: {
            "options": r.options,
            "answer": r.letter,
            "topic": r.one_of("a", "b", ["a", "b"]),
            "level": r.one_of("x", "y"),
        },
        "--choices options --key answer --stratum level",
    ),
}
OFFERED = {
    "ComVE": (
        lambda r: texts(r, "story_1", "story_2") | {"implausible": r.bit + 1},
        "--choices story_1 --choices story_2 --key implausible --key-map 2=A --key-map 1=B",
    ),
    "Visual7W": (
        lambda r: {"qa_pairs": [texts(r, "question", "answer") | {"multiple_choices": r.texts(3)}]},
        "--rows '*.qa_pairs' --right answer --wrong multiple_choices --question question",
    ),
    "near-copies": (lambda r: {"before": r.options[0], "after": altered(r.options[0])}, "--right before --wrong after"),
    "no key, and lists of any length": (
        lambda r: {"question": r.text, "options": r.options[: 3 + r.bit]},
        "--right options.0 --wrong options.1: --question question",
    ),
    "no key, and columns": (
        lambda r: texts(r, "question", "option1", "option2"),
        "--right option1 --wrong option2 --question question",
    ),
    "commas inside options": (
        lambda r: {"choices": ",".join(r.options + r.texts(r.number == 7)), "target": r.letter},
        "--choices choices --separator , --key target",
    ),
}
NEVER_READ = {
    "TriviaQA": lambda r: {"question": r.text, "answer": {"value": r.options[r.place], "aliases": r.options}},
    "spellings under any name": lambda r: {"question": r.text, "answer": r.options[0], "forms": r.options},
    "VQA": lambda r: {
        "question": r.text,
        "multiple_choice_answer": r.options[0],
        "given": r.options[:1] * 8 + r.options[:2],
    },
    "a word in its sentence": lambda r: {
        "pieces": (words := r.random.sample(WORDS, r.random.randint(4, 14))),
        "target": words[2],
    },
    "a number within the passage": lambda r: {"question": r.text, "options": r.options, "nr": r.number % 4 + 1},
    "a difficulty": lambda r: {"question": r.text, "options": r.options, "difficulty": r.place + 1},
    "hidden keys beside a set's letter": lambda r: {"options": r.options, "answer": "", "booklet": r.letter},
    "prompts for pictures": lambda r: {
        "prompt": r.text,
        "negative_prompt": r.one_of("ugly and blurred", "too dark", "low in quality"),
    },
    "translations": lambda r: texts(r, "text_en", "text_de"),
    "file names with labels": lambda r: {"picture": f"cats/{r.number}.png", "label": r.bit},
    "a story's sentences": lambda r: texts(r, "sentence1", "sentence2", "sentence3") | {"stars": r.place % 3 + 1},
}


@pytest.mark.parametrize("name", READ)
def test_it_is_read_with_no_flags(name):
    shape, flags = READ[name]
    found = guess(rows_of(shape))
    assert found.fit, (found.doubt, found.offers)
    assert as_flags(found.fit.keys) == flags


@pytest.mark.parametrize("name", OFFERED)
def test_the_likeliest_reading_is_offered_first(name):
    shape, flags = OFFERED[name]
    found = guess(rows_of(shape))
    assert (found.fit, as_flags(found.offers[0])) == (None, flags)


@pytest.mark.parametrize("name", NEVER_READ)
def test_a_likeness_is_not_taken_for_a_benchmark(name):
    found = guess(rows_of(NEVER_READ[name]))
    assert (found.fit and found.fit.keys, found.parts) == (None, {})


@pytest.mark.parametrize(
    ("shape", "readings"),
    [
        (
            lambda r: {
                "story": r.text,
                "why_list": r.options,
                "why": r.letter,
                "how_list": r.texts(4),
                "how": r.one_of(*"ABCD"),
            },
            [f"--choices {name}_list --key {name} --question story" for name in ("why", "how")],
        ),
        (
            lambda r: (
                texts(r, "question_en", "question_de")
                | {"options_en": r.options, "options_de": r.texts(4), "answer": r.letter}
            ),
            [f"--choices options_{tag} --key answer --question question_{tag}" for tag in ("en", "de")],
        ),
        (
            lambda r: texts(r, "text", "text_fr") | {"label": r.bit},
            ["--text text_fr --label label", "--text text --label label"],
        ),
        (
            lambda r: (
                {name: chinese(r) for name in ("问题", "选项A", "选项B")}
                | texts(r, "STORY", "OPTION-A", "OPTION-B")
                | {"答案 ANSWER": "AB"[r.bit]}
            ),
            [
                "--choices '选项A' --choices '选项B' --key '答案 ANSWER' --question '问题'",
                "--choices OPTION-A --choices OPTION-B --key '答案 ANSWER' --question STORY",
            ],
        ),
    ],
)
def test_two_sets_or_two_languages_are_two_splits(shape, readings):
    assert sorted(as_flags(entry.fit.keys) for entry in survey({"d.jsonl": rows_of(shape)})) == sorted(readings)


def keyless(r):
    return {"uid": f"q{r.number}", "question": r.text, "options": r.options}


KEYS = {f"q{number}": Row(number).letter for number in range(60)}


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("gold.json", json.dumps(KEYS)),
        ("dev_solutions.csv", delimited([{"uid": uid, "pick": key} for uid, key in reversed(KEYS.items())])),
        ("dev.key", "".join(f"{uid}\t{key}\n" for uid, key in KEYS.items())),
        ("dev-labels.jsonl", [{"uid": uid, "label": key, "note": "x"} for uid, key in KEYS.items()]),
    ],
)
def test_answers_in_another_file_are_joined_and_that_file_is_not_left_out(name, content):
    [found] = survey({"dev.jsonl": rows_of(keyless), name: content})
    assert found.fit.split.positions[found.fit.split.labels == 0].tolist() == [Row(at).place for at in range(60)]


@pytest.mark.parametrize("name", ["train_answers.json", "dev_predictions.json", "sample_answers.json", "dev_b.json"])
def test_other_files_with_the_same_ids_are_no_answers(name):
    assert not [e for e in survey({"dev.jsonl": rows_of(keyless), name: json.dumps(KEYS)}) if e.fit]


@pytest.mark.parametrize(
    "shape",
    [
        *(shape for shape, _ in OFFERED.values()),
        lambda r: {"options": r.options, "answer": r.one_of(*"AAABCDZ")},
        lambda r: {"options": r.options, "answer": r.one_of(1, 2)},
    ],
)
@pytest.mark.slow
def test_every_command_that_is_offered_works(cli, shape):
    write("d.jsonl", rows_of(shape, 30))
    commands = [shlex.split(line)[1:] for line in cli("scan").out.splitlines() if line.strip().startswith("floor-gate")]
    assert {cli(*command).code for command in commands} == {1}


def test_data_is_found_by_its_content_or_listed_with_a_reason():
    rows = rows_of(lambda r: {"sentence": r.text, "label": r.bit})
    files = {
        "a/quiz.dev": "".join(json.dumps(row) + "\n" for row in rows),
        "b/quiz.txt": delimited(rows).replace(b",", b"\t"),
        "c/quiz": FORMATS["parquet"](rows),
        "d/quiz.pkl": b"\x80\x04\x95",
        "notes.txt": "Words, and more.\nThey are no table.\n" * 9,
        "requirements.txt": "numpy\n" * 9,
        "run.py": "a, b\n" * 9,
    }
    found = {entry.candidate.paths[0]: bool(entry.fit) for entry in survey(files)}
    assert found == {"a/quiz.dev": True, "b/quiz.txt": True, "c/quiz": True, "d/quiz.pkl": False}


def test_a_picture_in_the_file_is_media():
    rows = rows_of(
        lambda r: {"img": {"bytes": b"\x89PNG\0%d" % r.number, "path": None}, "text": r.text, "label": r.bit}
    )
    assert guess(FORMATS["parquet"](rows), "d.parquet").fit.keys["media"] == "img"


def sliced(seed, *, leaks):
    """Two desks, each with an eighth of the rows, have cues that cancel. Five other columns mean nothing."""
    draw, rows = random.Random(seed), []
    for number in range(400):
        options = [" ".join(draw.choices(WORDS, k=draw.randint(2, 9))) for _ in range(4)]
        desk = {3: "north", 5: "south"}.get(number % 8, "east")
        habit = {"north": max, "south": min}.get(desk)
        key = options.index(habit(options, key=len)) if leaks and habit else draw.randrange(4)
        others = {f"c{at}": draw.choice("pqrs") for at in range(5)}
        rows.append({"options": options, "answer": "ABCD"[key], **others, "desk": desk})
    return rows


@pytest.mark.slow
def test_a_slice_that_leaks_becomes_the_stratum_and_clean_ones_do_not():
    found = survey({f"{seed}/d{seed}.jsonl": sliced(seed, leaks=seed == 0) for seed in range(4)})
    assert [entry.fit.keys.get("stratum") for entry in found] == ["desk", None, None, None]
    assert 'It leaks where "desk" is "' in found[0].fit.split.remarks[-1].message


@pytest.mark.slow
def test_init_declares_the_slice_that_leaks(repo, cli):
    write("d.jsonl", sliced(0, leaks=True))
    cli("init", "--no-hook", "--no-workflow", "--yes")
    assert 'stratum = "desk"' in Path("floor-gate.toml").read_text()


def test_the_slice_statistic_is_that_of_all_shuffles():
    features = np.random.default_rng(0).integers(1, 9, (42, 2)).astype(float)
    blocks, marked = np.repeat(np.arange(14), 3), np.tile([True, False, False], 14)
    threes = features.reshape(14, 3, 2)
    halves = [threes[:7], threes[7:]]
    exact = [abs((half[:, 0] - half.mean(axis=1)).sum(axis=0)) / half.var(axis=1).sum(axis=0) ** 0.5 for half in halves]
    z = _z_scores(csr_array(features), marked, blocks, blocks // 7)
    assert z.any()
    assert z[z > 0] == pytest.approx(np.array(exact)[z > 0])


@pytest.mark.parametrize(
    ("folder", "sizes", "warning"),
    [
        *((name, [400], None) for name in "named-txt odd-names list-category keys-by-id".split()),
        ("choices-in-a-cell", [400], None),
        ("two-sets", [400, 400], None),
        ("stray-labels", [980], "stray_labels ignored_rows"),
        ("same-question-other-picture", [900], "text_only"),
        ("altered-text", [400], "text_only"),
        ("doubled-option", [400], "doubled_option"),
        ("pictures-as-options", [400], "file_names"),
        ("one-slice", [420], "leaky_slice"),
    ],
)
@pytest.mark.slow
def test_the_reported_folders(shared, folder, sizes, warning):
    splits = [entry.fit.split for entry in surveyed(shared / "faults/scan" / folder)]
    assert [split.groups.max() + 1 for split in splits] == sizes
    assert {remark.code for split in splits for remark in split.remarks} == set((warning or "").split())


@pytest.mark.parametrize(("slips", "outcomes"), [(1, [True, True]), (4, [True, False])])
def test_slips_in_a_second_sets_key_do_not_hide_that_set(slips, outcomes):
    def shape(r):
        other = r.texts(4)
        key = other[r.place] if r.number >= slips else "none"
        return {"why_choices": r.options, "why_label": r.options[r.place], "how_choices": other, "how_label": key}

    assert [bool(entry.fit) for entry in survey({"d.jsonl": rows_of(shape)})] == outcomes


def test_the_options_are_guessed_beside_a_file_of_keys_that_the_user_names(cli):
    write("elsewhere/k.json", json.dumps(KEYS))
    done = cli("certify", write("d.jsonl", rows_of(keyless)), "--key-file", "elsewhere/k.json", "--key-id", "uid")
    assert (done.code, "--choices options" in done.err) == (1, True)
