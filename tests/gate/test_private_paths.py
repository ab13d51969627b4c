"""A private split whose path matches nothing: a fork passes, and a mistyped path does not."""

import pytest

from tests.support import CONFIG, DATA, mirrored, write

ROWS = mirrored(4)
PUBLIC = CONFIG.replace("test", "dev") + 'enforce = "report"\n'


def start(repo, path, ignored):
    config = CONFIG.replace(DATA, path) + "private = true\n" + PUBLIC
    tracked = {"data/dev.jsonl": ROWS, "data/train.jsonl": ROWS, "private/README.md": "Ask.", "private/.gitkeep": ""}
    repo.commit({"floor-gate.toml": config, **tracked})
    repo.commit({".gitignore": ignored})


@pytest.mark.parametrize(
    ("declared", "real", "ignored"),
    [
        ("private/tset.jsonl", "private/test.jsonl", "private/"),
        ("private/test.csv", "private/held-out.jsonl", ""),
        ("private/test-*.jsonl", "private/v2/part-0.jsonl", "private/"),
        ("privat/test.jsonl", "private/test.jsonl", "private/"),
        ("data/secret.jsonl", "data/held-out.jsonl", "held-out.jsonl"),
        ("data/Test.jsonl", "data/test.jsonl", "Test.jsonl"),
        ("secret.jsonl", "held-out.jsonl", "held-out.jsonl"),
    ],
)
def test_a_mistyped_path_is_an_error_that_names_the_file(repo, cli, declared, real, ignored):
    start(repo, declared, ignored)
    write(real, ROWS)
    done = cli("check", "--staged")
    assert (done.code, declared in done.err, real in done.err) == (2, True, True)


@pytest.mark.parametrize(
    ("declared", "real"),
    [("private/tset.jsonl", "private/test.jsonl"), ("secret.jsonl", "held-out.jsonl"), ("data/x.csv", "data/a.jsonl")],
)
def test_a_mistyped_path_is_an_error_if_the_data_is_tracked(repo, cli, declared, real):
    start(repo, declared, "")
    repo.commit({real: ROWS})
    done = cli("check", "--staged")
    assert (done.code, declared in done.err, real in done.err) == (2, True, True)


def test_a_fork_passes_though_git_does_not_ignore_the_path(repo, cli):
    start(repo, "private/test.jsonl", "")
    assert cli("check", "--staged").code == 0


@pytest.mark.parametrize("declared", ["private/test.jsonl", "data/test.jsonl", "hidden/*.jsonl", "test.jsonl"])
def test_a_fork_passes_whatever_else_it_holds(repo, cli, declared):
    start(repo, declared, f"scores.json\noutputs/\n/{declared}\n")
    for path in ("scores.json", "data/scores.json", "private/scores.json"):
        write(path, '[{"accuracy": 0.5}]')
    write("outputs/samples.jsonl", ROWS)
    write("data/draft.jsonl", ROWS)
    done = cli("check", "--staged")
    assert (done.code, "NOT CHECKED" in done.out) == (0, True)


def test_it_is_the_same_outside_git(cli):
    write("floor-gate.toml", CONFIG + "private = true\n")
    write("data/README.md", "Ask.")
    assert cli("check", "--all").code == 0
    write("data/held-out.jsonl", ROWS)
    assert cli("check", "--all").code == 2
