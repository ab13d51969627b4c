"""Each stratum's blind score, the commonest label, and the card that tells of them."""

import re
import shlex

import pytest
from scipy.stats import binomtest

import floor_gate
from floor_gate.gate.report import Identity, SplitReport
from floor_gate.render.card import card_blocks
from floor_gate.render.narrative import diagnosis, title_of
from floor_gate.render.overview import overview
from floor_gate.stats.methods.results import StratumScore
from floor_gate.version import __version__
from tests.support import PAIRS, ROWS, cue_free, leaky, mirrored, read, write

JSON = ("--format", "json")
BY_SUBJECT = (*PAIRS, "--stratum", "subject")


def suite():
    """The cues of two subjects cancel in the whole. The right answer is the longer in 54 of 60, and in 6 of 60."""
    rows = []
    for seed, (subject, longer) in enumerate([("<law>", 54), ("art", 6)]):
        for at, row in enumerate(cue_free("pairs", 60, seed)):
            short, long = sorted(row.values(), key=len)
            right, wrong = (long + " xx", short) if at < longer else (short, long + " xx")
            rows.append({"right": right, "wrong": wrong, "subject": subject})
    rows += [row | {"subject": "clean"} for row in cue_free("pairs", 60, 2)]
    return rows + [row | {"subject": "tiny"} for row in cue_free("pairs", 3, 3)]


def test_a_stratum_scores_what_it_would_as_a_split_and_opposite_cues_both_show(cli):
    done = cli("report", write("d.jsonl", suite()), *BY_SUBJECT, *JSON)
    strata = {stratum["name"]: stratum for stratum in done.split["by_stratum"]}
    assert {name: s["leaks"] for name, s in strata.items()} == {
        "<law>": True,
        "art": True,
        "clean": False,
        "tiny": None,
    }
    assert [strata["art"][name] for name in ("units", "score", "chance")] == pytest.approx([60, 54 / 60, 0.5], abs=0.02)
    alone = floor_gate.certify(suite()[120:180], right="right", wrong="wrong")
    assert strata["clean"]["score"] == alone.blind_score.score
    page = read("report.html")
    assert ("<td>&lt;law&gt;</td><td>60</td>" in page, "<law>" in page) == (True, False)
    assert re.search(r"blind score</h3>.*?&lt;law&gt;.*?clean.*?</svg>", page, re.DOTALL)


@pytest.mark.slow
def test_the_worst_are_named_and_no_certificate_holds_them(cli):
    done = cli("certify", write("d.jsonl", suite()), *BY_SUBJECT)
    assert re.search(r'2 of 3 strata leak: "(<law>|art)" \(blind score 9\d%, chance 50%', " ".join(done.out.split()))
    assert "by_stratum" not in read("certificate.json")


def test_a_pass_says_at_once_that_strata_leak():
    result = floor_gate.certify(mirrored(400), right="right", wrong="wrong")
    strata = [StratumScore(name=str(at), rows=9, units=9, score=0.7, chance=0.5, leaks=at < 2) for at in range(4)]
    report = SplitReport(Identity("d"), result.explanation.model_copy(update={"by_stratum": strata}))
    for headline in (title_of(report).facts, next(card_blocks(report, "")).facts, overview([report]).rows[0][1]):
        assert ", but 2 of 4 strata leak" in headline
    assert diagnosis(report).endswith("over the whole split.")


def test_a_stratum_is_scored_on_its_own_labels(cli):
    names = {"a": ["no", "yes"], "b": ["x", "y", "z"], "c": ["same"]}
    rows = [
        {"text": row["text"], "label": labels[at % len(labels)], "task": task}
        for seed, (task, labels) in enumerate(names.items())
        for at, row in enumerate(cue_free("labelled", 24, seed))
    ]
    found = cli("certify", write("d.jsonl", rows), *ROWS, "--stratum", "task", *JSON).split["by_stratum"]
    assert {stratum["name"]: stratum["chance"] for stratum in found} == {"a": 0.5, "b": 0.3333, "c": None}


@pytest.mark.parametrize(("flags", "named"), [((), True), (("--private",), False)])
def test_the_commonest_label_is_scored_too(cli, flags, named):
    rows = [row | {"label": "yes" if at < 74 else "no"} for at, row in enumerate(cue_free("labelled", 100))]
    certify = ("certify", write("d.jsonl", rows), *ROWS, *flags)
    said = " ".join(cli(*certify).out.split())
    assert ("is right in 74% of the rows" in said, 'label, "yes",' in said) == (True, named)
    assert (cli(*certify, *JSON).split["majority"], "majority" in read("certificate.json")) == (0.74, False)


def verify_command(card):
    return shlex.split(re.search(r"^    floor-gate (verify .*)", read(card), re.MULTILINE)[1])


@pytest.mark.slow
def test_a_card_gives_the_figures_and_its_command_verifies_them_until_the_data_changes(cli, tmp_path):
    data = write("data/d.jsonl", suite())
    blind = cli("report", data, *BY_SUBJECT, "--card", "docs/card.md", *JSON).split["blind_score"]
    card = read("docs/card.md")
    low, high = binomtest(round(blind["score"] * 183), 183).proportion_ci(method="wilson")
    shown = re.search(r"is ([\d.]+)% \(95% interval ([\d.]+)% to ([\d.]+)%\); chance is 50.0%", card).groups()
    assert [float(figure) / 100 for figure in shown] == pytest.approx([blind["score"], low, high], abs=0.004)
    assert all(part in card for part in (f"floor-gate {__version__}", "gate-v2", '"&lt;law&gt;"', "Its cues"))
    assert not (tmp_path / "report.html").exists()
    assert cli(*verify_command("docs/card.md")).code == 0
    write(data, suite()[1:])
    assert cli(*verify_command("docs/card.md")).code == 1


def test_a_card_replaces_only_a_card(cli):
    report = ("report", write("d.jsonl", leaky(30)), *PAIRS, "--card", "card.md")
    assert (cli(*report).code, cli(*report).code) == (0, 0)
    edited = write("card.md", read("card.md") + "My own words.\n").read_bytes()
    assert (cli(*report).code, read("card.md").encode()) == (2, edited)


def test_no_card_is_written_that_lacks_a_split(cli, tmp_path):
    done = cli("report", write("d.jsonl", mirrored(30)), "gone.jsonl", *PAIRS, "--card", "card.md")
    assert (done.code, (tmp_path / "card.md").exists()) == (2, False)


@pytest.mark.slow
def test_scan_and_python_name_the_strata_that_leak(cli):
    assert "2 of 3 strata leak" in " ".join(cli("scan", write("d.jsonl", suite())).out.split())
    result = floor_gate.certify("d.jsonl", right="right", wrong="wrong", stratum="subject")
    assert {stratum.name for stratum in result.by_stratum if stratum.leaks} == {"<law>", "art"}
