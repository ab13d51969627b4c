import json
import os
import subprocess
import sys
import tomllib

import pytest
import yaml

from tests.support import CONFIG, DATA, FLOOR_GATE, ROOT, cue_free, leaky, mirrored, read, write
from tests.support.formats import FORMATS, delimited

UNSURE = [
    {"a1x": row["text"], "b2y": row["text"][::-1], "found": bool(row["label"])} for row in cue_free("labelled", 40)
]


def splits():
    return tomllib.loads(read("floor-gate.toml")).get("split", [])


def test_the_first_commit_after_init_passes(repo, cli):
    repo.commit(
        {
            "a/clean.jsonl": mirrored(400),
            "a/leaky.csv": delimited(leaky()),
            "b/small.jsonl": cue_free("labelled", 40),
            "b/odd.jsonl": UNSURE,
            "package.json": "{}",
        }
    )
    done = cli("init", "--no-install")
    assert mirrored(400)[0]["right"] in done.out
    assert {split["name"]: split.get("accept", {}).keys() - {"reason"} for split in splits()} == {
        "clean": set(),
        "leaky": {"cues"},
        "small": {"reasons", "cues", "new_rows"},
    }
    assert "# Not checked: its columns" in read("floor-gate.toml")
    repo.stage({})
    assert cli("check", "--staged").code == 0
    assert cli("init", "--no-install").code == 0
    assert repo.git("diff") == ""
    assert yaml.safe_load(read(".github/workflows/floor-gate.yml")) == yaml.safe_load(
        read(ROOT / "docs/workflows/pull-request.yml")
    )


def test_small_files_of_one_shape_are_pooled_but_not_across_roles(repo, cli):
    for seed, name in enumerate(["art_test", "law_test", "art_dev", "law_dev"]):
        rows = [
            {"q": f"Question {at}?", **dict(enumerate(row["options"])), "k": row["answer"]}
            for at, row in enumerate(cue_free("choices", 30, seed))
        ]
        write(f"mmlu/{name}.csv", delimited(rows).split(b"\n", 1)[1])
    cli("init", "--no-install")
    assert [(s["files"], s["stratum"], s["header"]) for s in splits()] == [
        (f"mmlu/*_{role}.csv", "@file", False) for role in ("dev", "test")
    ]


@pytest.mark.slow
def test_a_dataset_card_names_the_splits(repo, cli):
    card = {
        "configs": [
            {"config_name": "en", "data_files": [{"split": "test", "path": "en/t-*"}]},
            {"config_name": "de", "data_dir": "de", "data_files": "x.parquet"},
        ]
    }
    write("README.md", f"---\n{yaml.safe_dump(card)}---\n# Card")
    for seed, path in enumerate(
        ["en/t-1.parquet", "en/t-2.parquet", "de/x.parquet", "o/v-00000-of-00002.parquet", "o/v-00001-of-00002.parquet"]
    ):
        write(path, FORMATS["parquet"](mirrored(20, seed)))
    cli("init", "--no-install")
    assert [(s["name"], s["files"]) for s in splits()] == [
        ("en-test", "en/t-*"),
        ("de-train", "de/x.parquet"),
        ("o-v", "o/v-*.parquet"),
    ]


@pytest.mark.parametrize(
    "hooks",
    [
        "# mine\nrepos:\n-   repo: meta\n    hooks:\n    -   id: identity  # keep\n\n# about ci\nci:\n    skip: []\n",
        "repos:\r\n  - repo: meta\r\n    hooks: [{id: identity}]",
        "repos: []\n",
        "fail_fast: true\n",
    ],
)
def test_existing_files_are_added_to_and_not_disturbed(repo, cli, hooks):
    project = '[project]\nname = "x"  # mine\n\n' + CONFIG.replace("[[", "[[tool.floor-gate.")
    repo.commit(
        {
            "pyproject.toml": project,
            DATA: mirrored(20),
            "new.jsonl": mirrored(20, 1),
            ".pre-commit-config.yaml": hooks,
            ".github/workflows/floor-gate.yml": "name: mine\n",
        }
    )
    assert cli("init", "--no-install", "--repo", "https://github.com/example/floor-gate", "--rev", "v1").code == 0
    assert read("pyproject.toml").startswith(project)
    assert [split["name"] for split in tomllib.loads(read("pyproject.toml"))["tool"]["floor-gate"]["split"]] == [
        "test",
        "new",
    ]
    after = read(".pre-commit-config.yaml")
    assert yaml.safe_load(after)["repos"][-1] == {
        "repo": "https://github.com/example/floor-gate",
        "rev": "v1",
        "hooks": [{"id": "floor-gate"}],
    }
    assert all(line in after for line in hooks.replace(" []\n", "\n").splitlines())
    assert read(".github/workflows/floor-gate.yml") == "name: mine\n"
    assert "uses: example/floor-gate@v1" in read(".github/workflows/floor-gate-check.yml")


@pytest.mark.skipif(sys.platform == "win32", reason="needs a pseudo-terminal")
def test_in_a_terminal_it_asks(repo):
    write("odd.jsonl", UNSURE)
    keyboard, terminal = os.openpty()
    os.write(keyboard, b"9\n2\nn\nn\n")
    done = subprocess.run([*FLOOR_GATE, "init"], stdin=terminal, capture_output=True, timeout=120)
    assert done.returncode == 0
    assert splits() == [{"name": "odd", "files": "odd.jsonl", "text": "b2y", "label": "found"}]
    assert not (repo.root / ".git/hooks/pre-commit").exists()


def test_certify_says_what_it_guessed_or_asks(cli):
    done = cli("certify", write("d.jsonl", mirrored(400)))
    assert (done.code, "--right right --wrong wrong" in done.err) == (0, True)
    done = cli("certify", write("odd.jsonl", UNSURE), "--format", "json")
    assert (done.code, "--text a1x --label found" in json.loads(done.out)["splits"][0]["error"]) == (2, True)


def nli(label):
    return [{"premise": f"It is {at}", "hypothesis": f"So is {at}", "label": label(at)} for at in range(30)]


@pytest.mark.parametrize(
    ("content", "offer"),
    [
        (nli(lambda at: "abc"[at % 3] if at else "-"), "--ignore -"),
        ([row | {"split": ["train", "test"][at % 2]} for at, row in enumerate(mirrored(20))], "--where split=test"),
        (json.dumps({"dev": mirrored(20), "test": mirrored(20, 1)}), "--rows test"),
        ([{"options": ["oak", "elm", "ash"], "answer": 1}], "--key-base 1"),
    ],
)
def test_a_doubt_comes_with_the_flags_that_settle_it(cli, content, offer):
    done = cli("certify", write("d.json", content))
    [flags] = [flags for flags in done.err.strip().split("such as: ")[1].split("; or ") if offer in flags]
    assert (done.code, cli("certify", "d.json", *flags.split()).code) == (2, 1)


def test_init_turns_the_hook_on_and_says_when_it_declared_nothing(repo, cli):
    write("odd.jsonl", UNSURE)
    done = cli("init")
    assert (done.code, splits()) == (0, [])
    assert "No split could be declared, so the gate checks nothing yet" in done.out
    assert "hook-impl" in read(".git/hooks/pre-commit")


def test_the_defaults_of_a_config_apply_to_what_is_added(repo, cli):
    write("floor-gate.toml", "[defaults]\nwhere = { kept = true }\n")
    write("d.jsonl", [row | {"kept": at < 12} for at, row in enumerate(mirrored(20))])
    assert "12 pairs" in cli("init", "--no-hook").out


def test_a_file_that_is_saved_again_as_utf_8_loses_its_comment(repo, cli):
    text = "right,wrong\n" + "".join(f"žlutý dub {at},malý jilm {at}\n" for at in range(12))
    write("d.csv", text.encode("cp1250"))
    assert "floor-gate certify d.csv --encoding cp1252" in cli("init", "--no-hook", "--no-workflow", "--yes").text
    assert "Not checked" in read("floor-gate.toml")
    write("d.csv", text)
    assert cli("init", "--no-hook", "--no-workflow", "--yes").code == 0
    assert "Not checked" not in read("floor-gate.toml")
