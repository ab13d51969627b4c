"""Which candidates are set aside, and which only look as if they should be."""

import pytest

from floor_gate.fixing.candidates.screening import CandidateAnswer, Question, names_its_options
from floor_gate.fixing.review_sheet import SheetLine, for_review
from tests.support import split_of


def reasons(text, right="Paris", wrong="Rome", question="Which is it?", is_right=False):
    return list(Question(question, [right], [wrong]).screened([CandidateAnswer(text, is_right, "")])[1])


SAME = {
    "43.1": r"43.10|862/20|(B) 43.1|B. 43.1|43,1|43 1/10|4.31e1|4.31 × 10¹|$43.10|43.1 kg|43.1%|+43.1|４３.１"
    r"|forty-three point one|$\frac{431}{10}$|\boxed{43.1}|\(43.1\)|43.1 \text{ cm}|Rs. 43.1|The answer is 43.1.",
    "1200": "1,200|1 200|1.200,00|1{,}200|1.2 thousand|twelve hundred|one thousand two hundred"
    "|1.2k|1200 apples|about 1200",
    "0.5": r"50%|50 percent|.5|½|1/2|one half|a half|half|\dfrac12|50\%",
    "-2.5": "−2.50|minus two and a half|-5/2|-2½|-$2.50|$-\\frac{5}{2}$",
    "105": "a hundred and five|one hundred five",
    "2/3": "0.67|0.6667|two thirds|66.67%",
    "5 km": "5km|5 kilometres|5,000 m|5|five kilometers",
    "$5 million": "5,000,000 dollars|five million",
    "2√3": r"2\sqrt{3}|2 sqrt(3)",
    "Paris": "PARIS!|The Paris, of course|It's Paris|I think it is Paris|in Paris|**Paris**|París|Answer: Paris",
    "It is an ice cream": "ice-cream|The ice cream, surely",
    "No": "No, it is not|no.",
    "12:33": "12.33|12:33 pm|12h33|12:33:00|at 12.33 P.M.",
    "11:56": "11:56 am|11:56am",
    "17:00": "5 pm|5 o'clock",
    "You catch the 17:42 tram": "You catch the 5:42 p.m. tram|You catch the 17.42 tram|You c\u0430tch the 5:42 pm tram",
    "Peru": "P\u0435ru|\u03a1eru|It is \u0420\u0435ru",
}
OTHER = {
    "5": "-5|55|0.5|5x|5²|not 5|more than 5|5 to 60|√5|5/2|5π|five hundred",
    "1.5": "15|1/5|1.55",
    "102": "10²",
    "1270": "12, 70",
    "5 km": "5 m|5 kg",
    "$5": "€5",
    "C#": "C++|C",
    "x + 1": "x - 1|x * 1",
    "x < 5": "x <= 5|x > 5",
    "B+": "B-",
    "Paris": "Not Paris|It isn't Paris|Anywhere but Paris|Paris, Texas|Paris Hilton|A town on the coast|Na|Nancy"
    "|A vitamin C tablet|It rained; we left; they stayed|Above the clouds|None survived",
    "to Paris": "from Paris",
    "III only": "I and III only",
    "x = y": "x ≠ y",
    "10,8": "7,8",
    "12:34": "12.33|12:35 pm|12:34:56",
    "5:42 am": "5:42 pm|17:42",
    "05:42": "17:42|5:42 pm",
    "5.42": "17.42",
    "Москва": "Не Москва",
    "7": "{1, 2}|[1, 2]",
    "Oslo": r"[x for x in y]|List<int>|row[name]|5 \text{apples}|[NaOH]|Bergin [sic]"
    "|I'm sorry for your loss|I can't help laughing|As an aid to memory|Here is the church",
    "Dogs chase cats": "Cats chase dogs",
}


def pairs(table):
    return [(right, text) for right, texts in table.items() for text in texts.split("|")]


def test_the_right_answer_in_another_form_is_set_aside():
    assert [(right, text) for right, text in pairs(SAME) if reasons(text, right) != ["right_again"]] == []
    assert reasons("The capital of France is Paris", question="What is the capital of France?") == ["right_again"]


def test_a_wrong_option_in_another_form_is_no_right_candidate():
    assert all(reasons(text, "Oslo", wrong, is_right=True) == ["wrong_again"] for wrong, text in pairs(SAME))


def test_another_answer_is_kept_however_alike_it_looks():
    assert [(right, text) for right, text in pairs(OTHER) if reasons(text, right)] == []


@pytest.mark.parametrize(
    ("reason", "texts"),
    {
        "placeholder": "| |nan|NaN|None|null|N/A|<NA>|TODO|todo|TODO: write one|TBD|???|...|-|[placeholder]|#REF!"
        "|Wrong answer 2|<insert answer here>|xxx|Lorem ipsum dolor|{time}|It gets in at {time} today|{{x}}"
        "|At {{ x }} sharp|<answer>|[not yet written]|In [CITY NAME]",
        "no_answer": "I'm sorry, but I can not help with that request|As an AI, I have no view|I cannot assist with it"
        "|As an AI language model I do not know|Sure! Here are three wrong answers:|Which is it?|which is it",
        "cites_options": "All of the above|none of these|Both A and B are correct|Neither|A+B|All of them|Both of them"
        "|All answers are correct|None of the options given|Every option is right|No answer is correct|All the above"
        "|All three|None of the other answers apply|Ninguna de las anteriores|以上都不对",
        "repeat": "rome|Rome.",
        "list": "Oslo; Bern; Riga|Oslo; Paris",
    }.items(),
)
def test_what_is_no_answer_is_set_aside(reason, texts):
    assert [text for text in texts.split("|") if reasons(text) != [reason]] == []


def test_none_is_an_answer_to_a_question_about_code():
    assert not reasons("None", "0", "[]", "What does `[].sort()` return?")
    assert not reasons("null", "undefined", "0")
    assert reasons("TODO", "0", "[]", "What does `[].sort()` return?") == ["placeholder"]


def test_brackets_and_refusals_are_answers_where_the_options_are_alike():
    assert not reasons("<span>", "<p>", "<div>")
    assert not reasons("{red}", "{red, blue}", "{}")
    assert not reasons("{name}", "Ann", "Bo", "What does this Python print?")
    assert not reasons("I cannot assist with it", "Sorry, I won't answer")


def test_the_sheet_puts_an_answer_with_all_the_words_of_the_right_one_before_a_close_one():
    wrongs = ["It gets in at 18:04", "Barring delays it gets in at 18:03", "At 18:03"]
    rows = [{"right": "It gets in at 18:03", "wrong": wrong} for wrong in wrongs]
    lines = [
        SheetLine(file="d", line=1, row=row, before="Two words", after=wrong, right_answer=False, why="replaced")
        for row, wrong in enumerate(wrongs)
    ]
    assert for_review(lines, split_of(rows, right="right", wrong="wrong"))[-1].row == 0


def test_what_is_offered_as_both_right_and_wrong_is_neither():
    offered = [
        CandidateAnswer(text, text.endswith("."), "") for text in ("The capital", "the Capital.", "Oslo", "oslo")
    ]
    kept, set_aside = Question("", ["Paris"], ["Rome"]).screened(offered)
    assert (kept, set_aside) == (offered[2:3], {"right_again": 1, "wrong_again": 1, "repeat": 1})


def test_a_question_that_names_its_options_takes_no_other():
    asked = "Which is older, Paris or the city of Rome?"
    assert reasons("Oslo", question=asked) == reasons("Oslo", wrong="Rome came first", question=asked) == ["not_named"]
    assert not reasons("Rome", wrong="Rome came first", question=asked)
    assert names_its_options("Ann is taller than Bo, so who is shorter?", ["Ann", "Bo"])
    assert not names_its_options("What is 2 times 3?", ["2", "3", "6"])
    assert not names_its_options("Who is Romeo, or Parish?", ["Rome", "Paris"])
