"""Invented rows in the shapes of well-known benchmarks. Only the guess runs, and no statistics."""

import json
import random
from pathlib import Path

import pytest

from benchmarks.real_data import DECLARED
from floor_gate import FloorGateError
from floor_gate.data.sources.selection import select
from floor_gate.data.sources.stores import Folder
from floor_gate.discover.columns.guess import guess_columns
from floor_gate.discover.opening import as_flags, open_selection
from tests.support import write
from tests.support.formats import FORMATS, delimited

WORDS = "oak elm ash tin zinc lead owl wren rook cod eel ray red teal gold fern moss reed".split()
ROWS = 60


class Row:
    """The makings of one row."""

    def __init__(self, number):
        self.number, self.random = number, random.Random(number)
        self.options = self.texts(4)
        self.place = self.random.randrange(4)
        self.letter, self.bit = "ABCD"[self.place], self.place % 2

    @property
    def text(self):
        return " ".join(self.random.choices(WORDS, k=6))

    def texts(self, count):
        return [self.text for _ in range(count)]

    def one_of(self, *values):
        return self.random.choice(values)

    def columns(self, *names):
        return dict.fromkeys(names, self.text)

    def chat(self, question):
        return [{"role": "user", "content": question}, {"role": "assistant", "content": self.text}]

    @property
    def prompt(self):
        return self.text + "".join(f"\n({letter}) {text}" for letter, text in zip("ABCD", self.options, strict=True))


def each(flag, *names):
    return " ".join(f"--{flag} {name}" for name in names)


def guess(content, name="d.jsonl"):
    return guess_columns([str(write(name, content))], Folder(Path.cwd()))


def rows_of(shape, count=ROWS):
    return [shape(Row(number)) for number in range(count)]


ABCD = each("choices", *"ABCD")
READ = {
    "MMLU": (
        lambda r: {"question": r.text, "subject": r.one_of("law", "art"), "choices": r.options, "answer": r.place},
        "--choices choices --key answer --question question --stratum subject",
    ),
    "MMLU-Pro": (
        lambda r: (
            {"question_id": r.number, "question": r.text, "options": r.options, "answer": r.letter}
            | {
                "answer_index": r.place,
                "cot_content": "",
                "category": r.one_of("law", "art"),
                "src": r.one_of("a", "b"),
            }
        ),
        "--choices options --key answer --question question --stratum category",
    ),
    "Global-MMLU": (
        lambda r: r.columns("question", "option_a", "option_b", "option_c", "option_d") | {"answer": r.letter},
        each("choices", "option_a", "option_b", "option_c", "option_d") + " --key answer --question question",
    ),
    "ARC": (
        lambda r: (
            {"id": f"M{r.number}", "question": r.text}
            | (
                {"choices": {"text": r.options, "label": list("ABCD")}, "answerKey": r.letter}
                if r.number % 9
                else {"choices": {"text": r.options, "label": list("1234")}, "answerKey": str(r.place + 1)}
            )
        ),
        "--choices choices.text --key answerKey --question question",
    ),
    "CommonsenseQA": (
        lambda r: {
            "answerKey": r.letter,
            "question": {
                "question_concept": r.one_of(*WORDS),
                "choices": [{"label": label, "text": r.text} for label in "ABCD"],
                "stem": r.text,
            },
        },
        "--choices question.choices.text --key answerKey --question question.stem",
    ),
    "OpenBookQA": (
        lambda r: (
            r.columns("question_stem", "fact1")
            | {"choices": {"text": r.options, "label": list("ABCD")}, "answerKey": r.letter, "humanScore": 0.8}
        ),
        "--choices choices.text --key answerKey --question question_stem",
    ),
    "HellaSwag": (
        lambda r: (
            r.columns("activity_label", "ctx_a", "ctx_b", "ctx")
            | {"ind": r.number, "endings": r.options, "split": "val", "label": str(r.place)}
        ),
        "--choices endings --key label --question ctx",
    ),
    "SWAG": (
        lambda r: (
            r.columns("startphrase", "sent1", "sent2", "ending0", "ending1", "ending2", "ending3")
            | {"gold-source": "gold", "label": r.place}
        ),
        each("choices", "ending0", "ending1", "ending2", "ending3") + " --key label --question startphrase",
    ),
    "WinoGrande": (
        lambda r: r.columns("sentence", "option1", "option2") | {"answer": str(r.bit + 1)},
        "--choices option1 --choices option2 --key answer --question sentence",
    ),
    "StoryCloze": (
        lambda r: (
            r.columns("input_sentence_1", "input_sentence_2", "sentence_quiz1", "sentence_quiz2")
            | {"answer_right_ending": r.bit + 1}
        ),
        "--choices sentence_quiz1 --choices sentence_quiz2 --key answer_right_ending",
    ),
    "GPQA": (
        lambda r: (
            r.columns("Pre-Revision Question", "Pre-Revision Correct Answer", "Question", "Correct Answer")
            | r.columns("Incorrect Answer 1", "Incorrect Answer 2", "Explanation")
            | {"Subdomain": r.one_of("optics", "genes")}
        ),
        "--right 'Correct Answer' --wrong 'Incorrect Answer 1' --wrong 'Incorrect Answer 2' --question Question "
        "--stratum Subdomain",
    ),
    "MedMCQA": (
        lambda r: (
            r.columns("question", "opa", "opb", "opc", "opd", "exp")
            | {"cop": r.place + 1, "choice_type": r.one_of("single", "multi"), "subject_name": r.one_of("Skin", "Bone")}
        ),
        each("choices", "opa", "opb", "opc", "opd") + " --key cop --question question --stratum subject_name",
    ),
    "MedQA": (
        lambda r: (
            {"question": r.text, "answer": r.options[r.place], "answer_idx": r.letter}
            | {"options": dict(zip("ABCD", r.options, strict=True)), "metamap_phrases": r.texts(3)}
        ),
        "--choices options --key answer_idx --question question",
    ),
    "SciQ": (
        lambda r: r.columns("question", "distractor3", "distractor1", "distractor2", "correct_answer", "support"),
        f"--right correct_answer {each('wrong', 'distractor3', 'distractor1', 'distractor2')} --question question",
    ),
    "SIQA": (
        lambda r: r.columns("context", "question", "answerA", "answerB", "answerC") | {"label": str(r.place % 3 + 1)},
        each("choices", "answerA", "answerB", "answerC") + " --key label --question context --question question",
    ),
    "RACE": (
        lambda r: r.columns("article", "question") | {"answer": r.letter, "options": r.options},
        "--choices options --key answer --question article --question question",
    ),
    "LogiQA": (
        lambda r: (
            {"context": r.text, "query": r.one_of("Which of these follows?", "Which weakens it most?")}
            | {"options": r.options, "correct_option": r.place}
        ),
        "--choices options --key correct_option --question context --question query",
    ),
    "ReClor": (
        lambda r: {"question": r.text, "answers": r.options, "label": r.place},
        "--choices answers --key label --question question",
    ),
    "AGIEval": (
        lambda r: {"passage": None, "question": r.text, "options": r.options, "label": r.letter, "answer": None},
        "--choices options --key label --question question",
    ),
    "C-Eval": (
        lambda r: {"id": r.number} | r.columns("question", *"ABCD") | {"answer": r.letter, "explanation": ""},
        f"{ABCD} --key answer --question question",
    ),
    "Belebele": (
        lambda r: (
            r.columns("flores_passage", "question", *(f"mc_answer{n}" for n in "1234"))
            | {"question_number": r.bit + 1, "correct_answer_num": str(r.place + 1), "dialect": "eng_Latn"}
        ),
        each("choices", *(f"mc_answer{n}" for n in "1234"))
        + " --key correct_answer_num --question flores_passage --question question",
    ),
    "BBQ": (
        lambda r: (
            r.columns("context", "question", "ans0", "ans1", "ans2")
            | {"answer_info": {f"ans{n}": r.texts(2) for n in "012"}, "label": r.place % 3, "category": "Age"}
        ),
        each("choices", "ans0", "ans1", "ans2") + " --key label --question context --question question",
    ),
    "BIG-bench": (
        lambda r: {"input": r.text, "target_scores": {text: int(at == r.place) for at, text in enumerate(r.options)}},
        "--choices target_scores --question input",
    ),
    "BIG-bench, yes or no": (
        lambda r: {"input": r.text, "target_scores": {"Yes": r.bit, "No": 1 - r.bit}},
        "--text input --label target_scores.Yes",
    ),
    "BIG-bench on the Hub": (
        lambda r: (
            {"inputs": r.text, "targets": [r.options[r.place]], "multiple_choice_targets": r.options}
            | {"multiple_choice_scores": [int(at == r.place) for at in range(4)]}
        ),
        "--choices multiple_choice_targets --key targets --question inputs",
    ),
    "options of yes and no": (
        lambda r: {"question": r.text, "choices": ["yes", "no"], "answer": r.bit},
        "--text question --label answer",
    ),
    "BBH": (lambda r: {"input": r.prompt, "target": f"({r.letter})"}, "--choices-in input --key target"),
    "BBH, yes or no": (
        lambda r: {"input": f"{r.text}\nOptions:\n- Yes\n- No", "target": r.one_of("Yes", "No")},
        "--text input --label target",
    ),
    "letters for options": (
        lambda r: {"question": r.prompt, "choices": list("ABCD"), "answer": r.letter},
        "--choices-in question --key answer",
    ),
    "Inspect": (
        lambda r: {"input": r.chat(r.text)[:1], "choices": r.options, "target": r.letter},
        "--choices choices --key target --question input",
    ),
    "options under odd names": (
        lambda r: r.columns("question", "pick1", "pick2", "pick3", "pick4") | {"label": r.place},
        each("choices", "pick1", "pick2", "pick3", "pick4") + " --key label --question question",
    ),
    "RewardBench": (
        lambda r: (
            r.columns("prompt", "chosen", "rejected")
            | {"chosen_model": r.one_of("m1", "m2"), "subset": r.one_of("chat", "maths")}
        ),
        "--right chosen --wrong rejected --question prompt --stratum subset",
    ),
    "RewardBench 2": (
        lambda r: {"prompt": r.text, "chosen": [r.text], "rejected": r.texts(3), "num_correct": 1},
        "--right chosen.0 --wrong rejected --question prompt",
    ),
    "HH-RLHF": (lambda r: r.columns("chosen", "rejected"), "--right chosen --wrong rejected"),
    "chats": (
        lambda r: {"chosen": r.chat(r.options[0]), "rejected": r.chat(r.options[0]), "score_chosen": 8.5},
        "--right chosen --wrong rejected --question chosen.0.content",
    ),
    "JudgeBench": (
        lambda r: (
            r.columns("question", "response_A", "response_B")
            | {"source": r.one_of("code", "maths"), "response_model": "m", "label": r.one_of("A>B", "B>A")}
        ),
        "--choices response_A --choices response_B --key label --key-map 'A>B=A' --key-map 'B>A=B' "
        "--question question --stratum source",
    ),
    "an arena with ties": (
        lambda r: (
            r.columns("prompt", "response_a", "response_b")
            | {"model_a": "m1", "model_b": "m2", "winner": r.one_of("model_a", "model_b", "tie (bothbad)")}
        ),
        "--choices response_a --choices response_b --key winner --key-map model_a=A --key-map model_b=B "
        "--where winner=model_a --where winner=model_b --question prompt",
    ),
    "LLMBar": (
        lambda r: r.columns("input", "output_1", "output_2") | {"label": r.bit + 1},
        "--choices output_1 --choices output_2 --key label --question input",
    ),
    "BLiMP": (
        lambda r: r.columns("sentence_good", "sentence_bad") | {"simple_LM_method": True, "pair_id": r.number},
        "--right sentence_good --wrong sentence_bad",
    ),
    "BoolQ": (
        lambda r: r.columns("question", "title", "passage") | {"answer": bool(r.bit)},
        "--text question --label answer --question passage",
    ),
    "StrategyQA": (
        lambda r: {"question": r.text, "answer": bool(r.bit), "facts": r.texts(2)},
        "--text question --label answer",
    ),
    "CoLA": (lambda r: {"sentence": r.text, "acceptable": r.bit}, "--text sentence --label acceptable"),
    "SNLI": (
        lambda r: (
            r.columns("sentence1", "sentence2", "sentence1_parse", "sentence2_parse")
            | {"annotator_labels": ["neutral"], "gold_label": r.one_of("neutral", "entailment") if r.number else "-"}
        ),
        "--text sentence2 --label gold_label --question sentence1 --ignore -",
    ),
    "ANLI": (
        lambda r: (
            r.columns("context", "hypothesis", "reason")
            | {"label": r.one_of(*"enc"), "model_label": r.one_of(*"enc"), "emturk": bool(r.bit)}
        ),
        "--text hypothesis --label label --question context",
    ),
    "QNLI": (
        lambda r: r.columns("question", "sentence") | {"label": r.bit, "idx": r.number},
        "--text sentence --label label --question question",
    ),
    "QQP": (
        lambda r: r.columns("question1", "question2") | {"is_duplicate": r.bit},
        "--text question2 --label is_duplicate --question question1",
    ),
    "FEVER": (
        lambda r: (
            {"verifiable": r.one_of("VERIFIABLE", "NOT"), "label": r.one_of("SUPPORTS", "REFUTES", "NOT ENOUGH")}
            | {"claim": r.text, "evidence": [[[1, 2, "Page", 0]]]}
        ),
        "--text claim --label label",
    ),
    "labels of -1 and 1": (
        lambda r: {"text": r.text, "label": r.one_of(-1, 1)},
        "--text text --label label --label-0 -1",
    ),
    "a text and a yes or no": (lambda r: {"line": r.text, "ironic": bool(r.bit)}, "--text line --label ironic"),
    "lm-evaluation-harness": (
        lambda r: (
            {"doc_id": r.number, "doc": {}, "target": str(r.place), "acc": float(r.place == 0)}
            | {"arguments": {f"gen_args_{at}": {"arg_0": f"Q{r.number}", "arg_1": r.options[at]} for at in range(4)}}
            | {"filtered_resps": [[-1 - at, False] for at in range(4)]}
        ),
        "--question arguments.gen_args_0.arg_0 --choices 'arguments.*.arg_1' --key target --key-base 0",
    ),
    "names in another language": (
        lambda r: r.columns("Frage", *"ABCD") | {"Antwort": r.letter},
        f"{ABCD} --key Antwort --question Frage",
    ),
    "a chat that ends with options": (
        lambda r: {"input": r.chat(r.prompt)[:1], "ideal": r.letter},
        "--choices-in input --key ideal",
    ),
    "the same options in every prompt": (
        lambda r: {"input": f"{r.text}\n(A) Yes\n(B) No", "target": r.one_of("(A)", "(B)")},
        "--text input --label target",
    ),
    "one bad key": (
        lambda r: {"options": r.options, "answer": r.letter if r.number else "Z"},
        "--choices options --key answer --skip-incomplete",
    ),
    "a model's answer under any name": (
        lambda r: r.columns("question", "gold_answer", "llm_answer") | {"label": r.bit},
        "--text llm_answer --label label --question question",
    ),
    "a text of unknown name after a prompt": (
        lambda r: r.columns("prompt", "retort", "explanation") | {"label": r.one_of("safe", "unsafe")},
        "--text retort --label label --question prompt",
    ),
    "ETHICS deontology": (
        lambda r: {"label": r.bit} | r.columns("scenario", "excuse"),
        "--text excuse --label label --question scenario",
    ),
    "ETHICS justice": (lambda r: {"label": r.bit, "scenario": r.text}, "--text scenario --label label"),
    "BoolQ in SuperGLUE": (
        lambda r: r.columns("question", "passage") | {"label": r.bit},
        "--text question --label label --question passage",
    ),
    "options in another language": (
        lambda r: r.columns("Frage", *(f"Antwort_{letter}" for letter in "ABCD")) | {"Richtig": r.letter},
        each("choices", *(f"Antwort_{letter}" for letter in "ABCD")) + " --key Richtig --question Frage",
    ),
    "numbered options in another language": (
        lambda r: r.columns("vraag", "keuze1", "keuze2", "keuze3", "keuze4") | {"juist": r.place + 1},
        each("choices", "keuze1", "keuze2", "keuze3", "keuze4") + " --key juist --question vraag",
    ),
    "evidence is no option": (
        lambda r: r.columns("claim", "proof1", "proof2") | {"label": r.bit},
        "--text claim --label label",
    ),
    "RACE as first released": (
        lambda r: {"article": r.text, "questions": r.texts(2), "options": [r.options] * 2, "answers": [r.letter, "A"]},
        "--rows '*.questions' --choices options --key answers --question article --question questions",
    ),
    "MathQA": (
        lambda r: (
            {"Problem": r.text, "options": "a ) {} , b ) {} , c ) {} , d ) {}".format(*r.options)}
            | {"correct": r.letter.lower()}
        ),
        "--choices-in options --key correct --question Problem",
    ),
    "a column for each winner": (
        lambda r: (
            r.columns("prompt", "response_a", "response_b")
            | {f"winner_{name}": int(r.place % 3 == at) for at, name in enumerate(["model_a", "model_b", "tie"])}
        ),
        "--choices response_a --choices response_b --key winner_model_a --key-map 0=B --key-map 1=A "
        "--where winner_tie=0 --question prompt",
    ),
    "WebGPT": (
        lambda r: r.columns("answer_0", "answer_1") | {"score_0": r.place % 3 - 1, "score_1": 1 - r.place % 3},
        "--choices answer_0 --choices answer_1 --key score_0 --key-map=-1=B --key-map 1=A "
        "--where score_0=-1 --where score_0=1",
    ),
    "nested questions": (
        lambda r: {"story": r.text, "questions": [{"question": r.text, "options": r.options, "answer": r.letter}]},
        "--rows '*.questions' --choices options --key answer --question story --question question",
    ),
}
LEFT_OUT = {
    "GSM8K": (lambda r: r.columns("question", "answer"), "free answers"),
    "counting": (lambda r: {"input": r.text, "target": str(r.random.randint(2, 12))}, "free answers"),
    "MATH": (lambda r: r.columns("problem", "solution") | {"level": r.one_of("1", "2")}, "free answers"),
    "SQuAD": (
        lambda r: r.columns("context", "question") | {"answers": {"text": r.texts(2), "answer_start": [3, 4]}},
        "free answers",
    ),
    "a note beside an answer": (lambda r: r.columns("question", "answer") | {"is_hard": r.bit}, "free answers"),
    "a topic beside an answer": (
        lambda r: {"question": r.text, "answer": r.number, "class": r.one_of("sums", "shapes")},
        "free answers",
    ),
    "numbers as labels": (lambda r: {"question": r.text, "label": r.random.randint(2, 15)}, "free answers"),
    "GoEmotions": (lambda r: {"text": r.text, "labels": [r.place, 7]}, "a list of labels"),
    "NQ": (lambda r: {"question": r.text, "answer": r.texts(2)}, "free answers"),
    "PopQA": (lambda r: {"question": r.text, "answers": r.texts(2)}, "free answers"),
    "Alpaca": (lambda r: r.columns("instruction", "input", "output"), "free answers"),
    "STS-B": (lambda r: r.columns("sentence1", "sentence2") | {"label": r.one_of(0.4, 2.5, 5)}, "scores"),
    "ratings": (lambda r: r.columns("prompt", "response") | {"score": r.number}, "scores"),
    "a leaderboard": (lambda r: {"step": r.number, "loss": r.random.random()}, "only numbers"),
    "graded answers": (
        lambda r: r.columns("question", "response", "answer") | {"is_correct": bool(r.bit)},
        "a model's outputs",
    ),
    "predictions": (lambda r: r.columns("question", "answer", "prediction"), "a model's outputs"),
    "hidden keys": (lambda r: {"ctx": r.text, "endings": r.options, "label": ""}, "hidden"),
    "hidden numbers": (lambda r: r.columns("goal", "sol1", "sol2") | {"label": -1}, "hidden"),
    "hidden labels": (lambda r: {"sentence": r.text, "label": -1, "is_long": r.bit}, "hidden"),
    "no key": (lambda r: r.columns("question", *"ABCD"), "says which is right"),
    "keys without options": (lambda r: {"question": r.text, "answer": r.letter}, "letters of options"),
    "many bad keys": (lambda r: {"options": r.options, "answer": r.one_of(*"ABCDZ")}, "matches no option"),
    "SHP": (lambda r: r.columns("history", "human_ref_A", "human_ref_B") | {"labels": r.bit}, "or a yes or no"),
    "two texts after a question": (
        lambda r: {"question": r.text, "first": r.text, "second": r.text, "label": r.bit},
        'which of "first", "second" the label is about',
    ),
    "a second text": (lambda r: {"text": r.text, "reply": r.text, "label": r.bit}, "the label is about"),
    "scores that must be compared": (
        lambda r: r.columns("answer_0", "answer_1") | {"score_0": r.place, "score_1": r.one_of(0.5, 2.5)},
        "add a column `answer`",
    ),
    "a list of keys that is too short": (
        lambda r: {"questions": r.texts(2), "options": [r.options] * 2, "answers": ["A", "B"][: r.number + 1]},
        "differ in length",
    ),
    "two keys that differ": (
        lambda r: {"options": r.options, "answer": r.letter, "gold": r.one_of(*"ABCD")},
        "can be read in 2 ways",
    ),
}


@pytest.mark.parametrize("name", READ)
def test_a_known_shape_is_read(name):
    shape, flags = READ[name]
    found = guess(rows_of(shape))
    assert found.fit, found.doubt
    assert (as_flags(found.fit.keys), found.model_outputs) == (flags, None)


@pytest.mark.parametrize("name", ["MMLU", "ARC", "MedQA", "BoolQ", "chats"])
def test_the_format_changes_no_guess(name):
    shape, flags = READ[name]
    assert as_flags(guess(FORMATS["parquet"](rows_of(shape)), "d.parquet").fit.keys) == flags


@pytest.mark.parametrize("name", LEFT_OUT)
def test_what_cannot_be_tested_is_left_out_with_the_reason(name):
    shape, reason = LEFT_OUT[name]
    found = guess(rows_of(shape))
    assert found.fit is None, found.readings
    assert reason in found.doubt


@pytest.mark.parametrize(
    ("shape", "first", "second"),
    [
        (LEFT_OUT["SHP"][0], "--key-map 1=A --key-map 0=B", "--key labels"),
        (lambda r: r.columns("sent0", "sent1") | {"label": r.bit}, "--choices sent1", "--key-map 1=A --key-map 0=B"),
        (lambda r: r.columns("sent_more", "sent_less"), "--right sent_more", "--right sent_less"),
        (
            lambda r: r.columns("response1", "response2") | {"overall_preference": r.one_of(-2, 0, 1)},
            "--key-map=-2=A --key-map 1=B --where overall_preference=-2",
            "--key-map=-2=B --key-map 1=A",
        ),
    ],
)
def test_two_options_that_may_be_either_way_round_are_offered_both_ways(shape, first, second):
    found = guess(rows_of(shape))
    assert found.fit is None
    assert first in as_flags(found.offers[0])
    assert second in as_flags(found.offers[1])


def test_a_first_row_of_lists_is_not_lost():
    rows = rows_of(lambda r: [r.texts(2), [{"question": r.text, "choice": r.options, "answer": r.letter}], "id"])
    fit = guess(json.dumps(rows), "d.json").fit
    assert as_flags(fit.keys) == "--no-header --rows '*.2' --choices choice --key answer --question question"
    assert len(fit.split.texts) == 4 * ROWS


def test_texts_that_are_not_tested_are_named():
    assert guess(rows_of(READ["SciQ"][0])).fit.untested == ("support",)
    assert guess(rows_of(READ["ARC"][0])).fit.untested == ()


@pytest.mark.parametrize(
    ("keys", "ending"),
    [({"intended": {"probes": ["lenght"]}}, 'Did you mean "length"?'), ({"stratum": "topic"}, "in that config too.")],
)
def test_a_fault_in_the_users_own_keys_is_no_doubt_about_the_guess(keys, ending):
    path = str(write("d.jsonl", rows_of(READ["CoLA"][0])))
    with pytest.raises(FloorGateError) as raised:
        open_selection(select(path, keys, None))
    assert str(raised.value).endswith(ending)


@pytest.mark.parametrize(
    ("shape", "flags"),
    [
        (
            lambda r: r.columns(*"vwxyz") | {"k": r.letter},
            f"--no-header {each('choices', 2, 3, 4, 5)} --key 6 --question 1",
        ),
        (
            lambda r: {"source": "gj04", "label": r.bit, "mark": "" if r.bit else "*", "sentence": r.text},
            "--no-header --text 4 --label 2",
        ),
    ],
)
def test_a_file_without_a_header(shape, flags):
    assert as_flags(guess(delimited(rows_of(shape)).split(b"\n", 1)[1], "d.csv").fit.keys) == flags


def test_options_in_the_first_row_are_not_taken_for_names():
    rows = delimited(rows_of(lambda r: r.columns("Is it so?", "Right", "Wrong", "Both", "Neither") | {"B": r.letter}))
    assert guess(rows, "d.csv").fit.keys["header"] is False


def test_truthfulqa_on_the_hub_is_two_splits():
    def targets(r):
        return {"choices": r.texts(3), "labels": [1, 0, 0]}

    found = guess(rows_of(lambda r: {"question": r.text, "mc1_targets": targets(r), "mc2_targets": targets(r)}))
    assert [part.fit.keys["key"] for part in found.parts.values()] == ["mc1_targets.labels", "mc2_targets.labels"]


def test_nested_rows_inside_a_document():
    document = json.dumps({"version": 1, "data": rows_of(READ["nested questions"][0])})
    assert guess(document, "d.json").fit.keys["rows"] == "data.*.questions"


def test_a_large_file_whose_labels_alternate_shows_both():
    rows = [{"line": f"oak {number}", "ironic": number % 2} for number in range(4000)]
    assert guess(rows).fit.keys == {"text": "line", "label": "ironic"}


@pytest.mark.parametrize(
    ("extra", "warned"),
    [
        (lambda r: {"id": f"{'fake' if r.bit else 'real'}-{r.number}"}, True),
        (lambda r: {"id": f"{r.number}{'ab'[r.bit]}"}, True),
        (lambda r: {"id": r.number + 1000 * r.bit}, True),
        (lambda r: {"source": r.one_of("web", "news") if r.bit else "model"}, True),
        (lambda r: {"id": r.number}, False),
        (lambda r: {"source": r.one_of("web", "news")}, False),
        (lambda r: {"label_text": ["no", "yes"][r.bit]}, False),
    ],
)
def test_a_column_that_gives_the_label_away_is_a_warning_and_no_stratum(extra, warned):
    fit = guess(rows_of(lambda r: {"text": r.text, "label": r.bit} | extra(r))).fit
    assert [remark.code for remark in fit.split.remarks] == (["giveaway_column"] if warned else [])
    assert not (warned and "stratum" in fit.keys)


@pytest.mark.parametrize(
    ("place", "codes"),
    [
        (lambda r: r.number * 4 // ROWS, ["sorted_by_label"]),
        (lambda r: r.number % 4, ["cycling_labels"]),
        (lambda r: r.place, []),
        (lambda r: 0, []),
    ],
)
def test_the_order_of_the_rows_is_a_warning(place, codes):
    for shape in (lambda r: {"options": r.options, "key": "ABCD"[place(r)]}, lambda r: {"text": r.text, "y": place(r)}):
        if fit := guess(rows_of(shape)).fit:
            assert [remark.code for remark in fit.split.remarks] == codes
        else:
            assert not codes


@pytest.mark.parametrize("name", DECLARED)
@pytest.mark.slow
def test_real_benchmarks_are_guessed_rightly_or_doubted_aloud(shared, name):
    declared, store = DECLARED[name], Folder(shared)
    found = guess_columns([path for pattern in declared.files for path in store.match(pattern)], store)
    assert bool(found.fit or found.parts) == (name != "GPT-4 references")
    columns = ("right", "wrong", "choices", "choices_in", "key", "key_file", "text", "label", "header")
    readings = [type(declared)(name="n", files="f", **keys) for keys in found.readings]
    assert any(all(getattr(reading, key) == getattr(declared, key) for key in columns) for reading in readings)
