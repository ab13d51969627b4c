"""What release 0.1.0 printed and stored. `frozen/outputs.json` was recorded from it, and is never made again."""

import hashlib
import json
import re
import shutil

import pytest

import floor_gate
from floor_gate.cli.main import main
from tests.support import ROOT, read

RECORDED = json.loads(read(ROOT / "tests/frozen/outputs.json"))
# Wording may change, and so may which findings lead. The names inside them may not.
WORDING = {"message", "outlook", "notes", "notices", "findings", "worth_rewriting"}
# What ran gate-v1 keeps its names, and has the figures of gate-v2.
RAN_GATE_V1 = ("certify", "check", "verify", "repair")


def assert_still_given(old, new, path="", *, values=True):
    if isinstance(old, dict):
        for name, value in old.items():
            assert name in new, f"{path}.{name} is gone"
            assert_still_given(value, new[name], f"{path}.{name}", values=values and name not in WORDING)
    elif isinstance(old, list):
        assert len(old) == len(new) if values else bool(old) <= bool(new), path
        for at, (before, after) in enumerate(zip(old, new, strict=False)):
            assert_still_given(before, after, f"{path}[{at}]", values=values)
    else:
        assert old == new if values else type(old) is type(new), path


def assert_names_remain(old, new):
    def names(value, path=""):
        if isinstance(value, dict):
            named = {f"{path}.{key}": inner for key, inner in value.items() if not key.isdigit()}  # Not row numbers.
            return set(named).union(*map(names, named.values(), named))
        return set().union(*(names(inner, path) for inner in value)) if isinstance(value, list) else set()

    # `check` no longer filters an accepted split, and a pass now has a blind score in place of an outlook.
    assert not [name for name in names(old) - names(new) if not re.search(r"(rounds|supporting_tests)\.|outlook", name)]


@pytest.fixture(autouse=True)
def _frozen_files(_own_folder_and_environment):
    shutil.copytree(ROOT / "tests/frozen", ".", dirs_exist_ok=True)


@pytest.mark.parametrize("command", RECORDED["commands"])
def test_commands_give_what_they_gave(cli, command):
    done, old = cli(*command.split(), "--format", "json"), RECORDED["commands"][command]
    assert done.code == (1 if command.startswith("verify") else old["code"])  # A gate-v1 pass is no longer one.
    compare = assert_names_remain if command.startswith(RAN_GATE_V1) else assert_still_given
    compare(old["json"], json.loads(done.out))


@pytest.mark.parametrize("command", RECORDED["flags"])
def test_every_flag_remains(capsys, command):
    with pytest.raises(SystemExit):
        main([command, "--help"])
    assert set(RECORDED["flags"][command]) <= set(re.findall(r"--[a-z][\w-]*", capsys.readouterr().out))


@pytest.mark.parametrize("function", RECORDED["python"])
def test_functions_give_what_they_gave(function):
    given = getattr(floor_gate, function)("gate-v1.certificate.json" if function == "verify" else "gate-v1-filtered")
    compare = assert_names_remain if function in RAN_GATE_V1 else assert_still_given
    compare(RECORDED["python"][function], given.model_dump(mode="json"))


@pytest.mark.parametrize(
    ("name", "sha256"),
    [
        ("certificate-v1.schema.json", "c2b449982822e7d31c1bc3e3d35b1f3684d333c4dfd621567a16f49b2a410848"),
        ("certificate-v2.schema.json", "72a48794b7abb635a723975c45bf0024b8454ae0cafbb97c5c4c2143265ba232"),
        ("certificate-v3.schema.json", "9a6fcf2d06167e7d544795d46d1c018df67e569cd5c33346b4e6488e7f9649b3"),
        ("certificate-v4.schema.json", "8131c457f3d34568a5e9752ac6800a318417e5d94f8095aee75e9cc2376618cc"),
    ],
)
def test_a_released_schema_never_changes(name, sha256):
    assert hashlib.sha256((ROOT / "schemas" / name).read_bytes()).hexdigest() == sha256


def test_the_frozen_baseline_still_knows_its_rows(cli, repo):
    shutil.copytree(ROOT / "tests/frozen", ".", dirs_exist_ok=True)
    repo.commit({"floor-gate.toml": read("v2.toml")})
    repo.stage({"pairs.csv": read("pairs.csv") + "A new answer,Another one\n"})
    assert cli("check", "--staged", "--format", "json").split["change"]["since_baseline"]["rows"] == 1
