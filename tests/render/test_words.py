"""What people read is in the glossary's words. An inner name appears only as something to type."""

import html
import re

import pytest

from floor_gate.cli.main import main
from floor_gate.cli.parser import COMMANDS
from floor_gate.explain.model import severity, shown_points, shown_size
from floor_gate.stats.probes.registry import PROBES
from tests.support import CONFIG, DATA, PAIRS, cue_free, leaky, mirrored, read, write

# The other probes are named by plain words, such as "length".
INNER_NAMES = "lexicality|centrality|markers?|punct|shape|standing|overlap|combined"
JARGON = re.compile(rf"A\*|\b(G|AUROC|astar|units?|cells?|permutations?|{INNER_NAMES}|[a-z]+(_[a-z]+)+)\b")


def assert_plain(text):
    prose = re.sub(r"`[^`\n]*`|--[\w-]+", "", text)
    assert prose.strip()
    assert not [found[0] for found in JARGON.finditer(prose)], text


def words_of_page(path):
    shown = re.sub(r"<(style|script)>.*?</\1>", "", read(path), flags=re.DOTALL)
    return html.unescape(" ".join([re.sub("<[^>]*>", " ", shown), *re.findall('aria-label="(.*?)"', shown)]))


def test_the_pattern_knows_jargon():
    assert {"char_ngram", "lexicality"} <= {name for name in PROBES if JARGON.search(name)}
    assert all(map(JARGON.search, ("its A* is", "a G of 9", "320 units", "source_below_floor")))


@pytest.mark.slow
@pytest.mark.parametrize("method", ["gate-v2", "floor-v1"])
def test_testing_and_mending_a_split(cli, method):
    split = (write("pairs.jsonl", leaky(100 if method == "floor-v1" else 330)), *PAIRS, "--method", method)
    for command in (["certify"], ["report"], ["fix", "--out", "fixed.jsonl"], ["report", "--out", "list.csv"]):
        assert_plain(cli(*command, *split).text)
    assert_plain(cli("verify", "certificate.json").text)
    assert_plain(words_of_page("report.html"))
    assert_plain(read("list.csv").partition("\n")[2])


def test_the_gate_names_what_is_over_its_cap_and_the_key_beside_it(repo, cli, monkeypatch):
    repo.start(leaky(100), CONFIG + 'accept = { reason = "Old.", cues = { "*" = 0.51 } }\n')
    repo.stage({DATA: leaky(101)})
    monkeypatch.setenv("GIT_INDEX_FILE", ".git/index")
    blocked = cli("check", "--hook").text
    assert re.search(r"one word or mark \(size 0\.\d+; `marker` is capped at 0\.51 by \"\*\"\)", blocked)
    assert "does not cover this: too small." in blocked
    assert_plain(blocked)
    assert_plain(cli("check", "--hook", "--override", "Today.").text)
    assert re.search(r"one word or mark +0\.\d\d +marker +was 0\.51\n", cli("accept", "test", "--reason", "New.").out)


def test_every_medium_gives_the_changes_cue_when_only_the_change_leaks(repo, cli):
    repo.start(mirrored(1600))
    write(DATA, mirrored(1600) + cue_free("pairs", 14, "new", share=1))
    done = cli("check", "--out", "../out", "--junit", "../junit.xml")
    assert "gate-v2, CERTIFIED, but the change leaks" in done.out
    [message] = re.findall('<failure message="(.*?)"', read("../junit.xml"))
    for text in (done.out, words_of_page("../out/report.html"), html.unescape(message)):
        assert '14 of 14 right answers contain "indeed"' in text
        assert_plain(text)


@pytest.mark.parametrize("command", [name for group in COMMANDS.values() for name in group])
def test_help(capsys, command):
    with pytest.raises(SystemExit):
        main([command, "--help"])
    assert_plain(capsys.readouterr().out.replace("trusted_keys", ""))


def test_printed_points_stay_in_their_band():
    assert all(severity(float(shown_points(tenths / 10))) == severity(tenths / 10) for tenths in range(1000))


def test_a_printed_size_stays_in_its_band():
    for size in (number / 10_000 for number in range(5_000, 10_001)):
        shown = float(shown_size(size))
        assert (shown >= 0.6, shown >= 0.53, shown == 1) == (size >= 0.6, size >= 0.53, size == 1)
        assert abs(shown - size) < 0.01
