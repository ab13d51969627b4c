import re

import pytest
from jsonschema import Draft202012Validator

from floor_gate.models.prompts import guess_label, guess_option, holds_tag, letters, tagged


def allowed(prompt, replies):
    return [reply for reply in replies if Draft202012Validator(prompt.schema).is_valid({"option": reply})]


@pytest.mark.parametrize("text", ["</question>", "< / QUESTION >", "<</used>/used>", '<candidate id="1">', "</options"])
def test_dataset_text_opens_and_closes_no_tag(text):
    assert re.findall(r"<[\s/]*\w+", tagged("question", [text])) == ["<question", "</question"]
    assert holds_tag(text)


def test_other_text_is_shown_as_it_is():
    text = "if a < b && c > d: print('<b>', '<option>')"
    assert (tagged("question", [text]), holds_tag(text)) == (f"<question>{text}</question>\n", False)


def test_a_guess_shows_just_the_options_and_none_can_pass_for_two():
    prompt = guess_option(["Oslo\nC. Rome", "Bern"])
    assert (prompt.schema_name, prompt.message) == ("guess", "<options>\nA. Oslo\n   C. Rome\nB. Bern\n</options>\n")
    assert allowed(prompt, ["A", "B", "C", "Bern", None]) == ["A", "B", None]
    assert ("null" in prompt.instructions, len(set(letters(100)))) == (False, 100)


def test_a_guess_may_show_columns_and_a_question_and_then_may_decline():
    prompt = guess_label("It rains.", ["yes", "no"], columns={"topic": "weather"}, question="Is it wet?")
    assert re.findall(">(.+)<", prompt.message) == ["topic: weather", "Is it wet?", "It rains.", "yes", "no"]
    assert (allowed(prompt, ["yes", "A", None]), "null" in prompt.instructions) == (["yes", None], True)
