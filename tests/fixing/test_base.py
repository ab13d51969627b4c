"""With `--base`, each remedy aims at what the gate asks of a change."""

import shutil

import pytest

import floor_gate
from tests.support import CONFIG, DATA, cue_free, leaky, mirrored, read, read_rows, write

JSON = ("--format", "json")
OLD = leaky(100)
BATCH = cue_free("pairs", 30, "batch", share=1, word="surely")


@pytest.fixture
def accepted(repo, cli):
    repo.start(OLD, CONFIG)
    assert cli("accept", "test", "--reason", "Known.").code == 0
    repo.commit({})
    return repo


def offered(output, command):
    [words] = [line.split()[1:] for line in output.splitlines() if line.strip().startswith(f"floor-gate {command} ")]
    return words


def goes_through(cli, copy):
    shutil.move(copy, DATA)
    return cli("check").code == 0


def test_following_the_advice_for_a_blocked_batch_gets_it_through(accepted, cli):
    write(DATA, OLD + BATCH)
    blocked = cli("check")
    listed = cli(*offered(blocked.out, "report")[:-1], "list.jsonl")
    lines = read_rows("list.jsonl")
    assert (blocked.code, sorted(line["row"] for line in lines)) == (1, list(range(100, 130)))
    assert "only the 30 rows" in listed.out
    write("list.jsonl", [line | {"text": line["text"].replace(" surely", "")} for line in lines])
    fixed = cli(*offered(listed.out, "fix"), *JSON)
    assert (fixed.code, {edit["effect"] for edit in fixed.split["edits"]}) == (0, {"helped"})
    assert read_rows("edited.jsonl") == OLD + [row | {"right": row["right"].replace(" surely", "")} for row in BATCH]
    assert goes_through(cli, "edited.jsonl")


@pytest.mark.slow
def test_repair_drops_the_batch_alone_and_certifies_nothing(accepted, cli):
    write(DATA, OLD + BATCH + mirrored(10, "good"))
    done = cli(*offered(cli(*offered(cli("check").out, "report")).out, "repair"), *JSON)
    assert (done.code, done.split["written"]) == (0, ["repaired.jsonl", "repaired.dropped.csv"])
    assert read_rows("repaired.jsonl") == OLD + mirrored(10, "good")
    assert goes_through(cli, "repaired.jsonl")


def test_fix_mends_the_batch_and_no_older_row(accepted, cli):
    batch = mirrored(40, "batch")
    old = [OLD[0] | {"wrong": "An older slip "}, *OLD[1:]]
    accepted.commit({DATA: old})
    write(DATA, old + [row | {"wrong": f"{row['wrong']} "} for row in batch])
    fixed = floor_gate.fix("test", out="fixed.jsonl", base="HEAD")
    assert (fixed.passes, read_rows("fixed.jsonl")) == (True, old + batch)


@pytest.mark.slow
def test_a_drip_is_listed_from_its_first_row(accepted, cli):
    accepted.commit({DATA: OLD + BATCH[:10]})
    accepted.commit({DATA: OLD + BATCH[:20]})
    write(DATA, OLD + BATCH)
    assert cli("report", "test", "--base", "HEAD", "--out", "list.jsonl", *JSON).split["blocked"]
    assert sorted(line["row"] for line in read_rows("list.jsonl")) == list(range(100, 130))
    edits = [line | {"text": line["text"].replace(" surely", "")} for line in read_rows("list.jsonl")]
    assert floor_gate.fix("test", edits=edits, base="HEAD", out="edited.jsonl").passes
    assert goes_through(cli, "edited.jsonl")


def test_labelled_rows_of_one_label_are_set_beside_older_ones_which_are_not_listed(repo, cli):
    old = cue_free("labelled", 200, share=0.3)
    repo.start(old, CONFIG.replace('right = "right"', 'text = "text"').replace('wrong = "wrong"', 'label = "label"'))
    assert cli("accept", "test", "--reason", "Known.").code == 0
    repo.commit({})
    write(DATA, old + cue_free("labelled", 40, "batch", share=1, word="surely")[1::2])
    assert cli("report", "test", "--base", "HEAD", "--out", "list.jsonl").code == 0
    assert sorted(line["row"] for line in read_rows("list.jsonl")) == list(range(200, 220))


def test_a_change_that_goes_through_needs_no_remedy(accepted, cli):
    write(DATA, OLD + mirrored(20, "good"))
    for command, out in (("report", "list.jsonl"), ("fix", "fixed.jsonl"), ("repair", "kept.jsonl")):
        done = cli(command, "test", "--base", "HEAD", "--out", out)
        assert (done.code, "ACCEPTED" in done.out, "CERTIFIED " in done.out.replace("NOT_CERT", "")) == (0, True, False)
    assert (read("list.jsonl"), read("fixed.jsonl"), read("kept.jsonl")) == ("", read(DATA), read(DATA))


def test_no_base_is_offered_that_a_remedy_could_not_read(accepted, cli):
    accepted.git("mv", DATA, "data/moved.jsonl")
    moved = read("floor-gate.toml").replace(DATA, "data/moved.jsonl")
    accepted.stage({"floor-gate.toml": moved, "data/moved.jsonl": OLD + BATCH})
    done = cli("check")
    assert (done.code, "--base" in done.out) == (1, False)


def test_a_page_takes_no_base(accepted, cli):
    done = cli("report", "test", "--base", "HEAD")
    assert (done.code, "--base is for a worklist" in done.err) == (2, True)


@pytest.mark.parametrize("flags", [(), ("--ids-only",)])
def test_repair_writes_no_subset_that_check_would_block(repo, cli, flags):
    rows = mirrored(400)
    repo.start(rows + mirrored(600, "cut"), CONFIG)
    write(DATA, rows)
    done = cli("repair", "test", "--base", "HEAD", "--out", "kept.jsonl", *flags, *JSON)
    assert (done.code, done.split["written"], done.split["policy"]["faults"]) == (1, [], ["shrunk_below_half"])
    assert done.split["policy"] == cli("check", *JSON).split["policy"]


def test_no_subset_is_offered_or_written_that_is_under_half_of_the_base(repo, cli):
    rows = mirrored(400) + cue_free("pairs", 60, share=1)
    repo.start(rows + mirrored(420, "cut"))
    write(DATA, rows)
    blocked = cli("check")
    assert (blocked.code, "A subset with" in blocked.out, "floor-gate repair" in blocked.out) == (1, True, False)
    done = cli("repair", "test", "--base", "HEAD", "--out", "kept.jsonl")
    assert (done.code, "would block the change to that subset" in " ".join(done.out.split())) == (1, True)


def test_a_remedy_sees_a_displaced_column_as_check_does(repo, cli):
    rows = [{"right": row["right"], "Wrong": row["wrong"]} for row in mirrored(330)]
    repo.start(rows)
    write(DATA, [row | {"wrong": row["Wrong"]} for row in rows])
    done = cli("fix", "test", "--base", "HEAD", "--out", "fixed.jsonl", *JSON)
    assert done.split["policy"]["faults"] == cli("check", *JSON).split["policy"]["faults"] == ["redeclared"]


def test_a_worklist_has_the_status_that_certify_gives(repo, cli):
    repo.start(leaky(330))
    listed = cli("report", "test", "--out", "list.jsonl", *JSON)
    assert listed.split["status"] == cli("certify", "test", *JSON).split["status"] == "NOT_CERTIFIABLE"
