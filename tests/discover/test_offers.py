"""What `scan` offers and advises must make sense for the data. The rows are invented."""

import json

import pytest

from floor_gate.discover.opening import as_flags
from tests.discover.test_guess import guess, rows_of
from tests.discover.test_scan import table_row
from tests.discover.test_structure import altered, texts
from tests.discover.test_survey import splits
from tests.support import leaky, write


@pytest.mark.parametrize(
    "shape",
    [
        lambda r: texts(r, "response1", "response2") | {"overall_preference": r.one_of(-2, -1, 0, 1, 2)},
        lambda r: texts(r, "history", "human_ref_A", "human_ref_B") | {"labels": r.bit},
        lambda r: texts(r, "reply_a", "reply_b") | {"outcome": r.one_of("left", "right", "tie")},
    ],
)
def test_numbered_texts_beside_a_possible_key_are_no_fixed_pair(shape):
    assert [keys for keys in guess(rows_of(shape)).readings if "right" in keys] == []


def test_a_column_that_is_offered_as_a_key_is_not_also_offered_as_any_texts_label():
    offers = guess(rows_of(lambda r: texts(r, "history", "human_ref_A", "human_ref_B") | {"labels": r.bit})).offers
    assert [keys.get("key") for keys in offers] == ["labels", "labels"]


def test_numbered_texts_with_no_key_are_offered_once_each_way():
    offers = guess(rows_of(lambda r: texts(r, "response1", "response2"))).offers
    assert list(map(as_flags, offers)) == ["--right response1 --wrong response2", "--right response2 --wrong response1"]


def test_captions_with_a_picture_each_get_a_reason_and_no_offer():
    def shape(r):
        captions = {"caption_0": r.options[0], "caption_1": altered(r.options[0])}
        return captions | {f"image_{at}": f"ex_{r.number}_img_{at}" for at in (0, 1)} | {"tag": r.one_of(*"uvwxyz")}

    found = guess(rows_of(shape))
    assert (found.readings, "of their own" in found.doubt) == ([], True)


@pytest.mark.parametrize("most_turns", [1, 2])
def test_lists_of_turns_are_read_by_their_first_and_only_offered_if_there_are_more(most_turns):
    def shape(r):
        count = r.one_of(1, most_turns)
        turns = {name: json.dumps(r.texts(count)) for name in ("prompt", "response_a", "response_b")}
        return turns | {f"winner_{to}": int(r.place % 3 == at) for at, to in enumerate(["model_a", "model_b", "tie"])}

    found = guess(rows_of(shape))
    assert bool(found.fit) == (most_turns == 1)
    assert as_flags(found.readings[0]) == (
        "--choices response_a.0 --choices response_b.0 --question prompt.0 --key winner_model_a "
        "--key-map 0=B --key-map 1=A --where winner_tie=0"
    )


def test_two_small_folders_in_one_splits_folder_are_pooled():
    paths = {
        name: [f"{name}/{level}/{at}.jsonl" for level in ("high", "low") for at in (1, 2)] for name in ("dev", "test")
    }
    assert splits(dict.fromkeys([*paths["dev"], *paths["test"]])) == paths


def test_a_small_split_that_leaks_is_called_both(cli):
    done = cli("scan", write("d.jsonl", leaky(100)))
    assert "LEAKS; too small" in table_row(done, "d")
    assert "Add rows to d too" in done.out
