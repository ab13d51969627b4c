import json
import re
import tomllib

import jsonschema
import pytest

from floor_gate import FloorGateError
from floor_gate.config.document import parse_config
from floor_gate.config.schema import config_schema
from tests.support import CONFIG, DATA, ROOT, mirrored, read, write


def parse(text, path="floor-gate.toml"):
    return parse_config(text if isinstance(text, bytes) else text.encode(), path)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (CONFIG + 'stratom = "x"', 'line 6, split "test": unknown key "stratom". Did you mean "stratum"'),
        (CONFIG + "seed = 1", 'unknown key "seed"'),
        (CONFIG + '[split.accept]\nreason = "r"\nexpire = 1', 'Did you mean "expires"'),
        (CONFIG + '[split.accept]\nreason = "r"\ncues = { negaton = 0.6 }', 'Did you mean "negation"'),
        (CONFIG + "[split.accept]\ncues = {}", "`accept.reason` is missing"),
        ('[defaults]\nquestoin = "q"\n' + CONFIG, 'Did you mean "question"'),
        ("trusted_key = []\n" + CONFIG, 'Did you mean "trusted_keys"'),
        (CONFIG + 'text = "t"', "mixed"),
        (CONFIG.replace('wrong = "wrong"', ""), "both `right` and `wrong`"),
        (CONFIG.replace('"wrong"', '"right"'), "two answers"),
        (CONFIG + CONFIG, "two splits"),
        (CONFIG.replace("[[split]]", "[split]"), "double brackets"),
        (CONFIG + "oops", "not valid TOML"),
    ],
)
def test_bad_configs(text, cause):
    with pytest.raises(FloorGateError, match=f"floor-gate.toml.*{re.escape(cause)}"):
        parse(text)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_config_saved_on_windows(encoding):
    text = "# é\n" + CONFIG.replace("data/", "data\\\\")
    assert parse(text.replace("\n", "\r\n").encode(encoding)) == parse(CONFIG)


def test_defaults_of_another_layout_are_not_inherited():
    text = '[defaults]\nquestion = "q"\ntext = "t"\nlabel = "l"\n' + CONFIG + '[[split]]\nname = "b"\nfiles = "../b"\n'
    pairs, rows = parse(text, "sub/floor-gate.toml").splits
    assert (pairs.layout.name, pairs.question, pairs.files) == ("pairs", "q", ["sub/data/test.jsonl"])
    assert (rows.layout.name, rows.files) == ("labelled", ["b"])


def test_pyproject_holds_a_config_but_not_beside_another(cli):
    write(DATA, mirrored(420))
    write("pyproject.toml", CONFIG.replace("[[", "[[tool.floor-gate."))
    assert cli("check", "--all").code == 0
    write("floor-gate.toml", CONFIG)
    assert "Keep one" in cli("check", "--all").err


EDITOR_SCHEMA = json.loads((ROOT / "schemas/config-v4.schema.json").read_bytes())


def test_the_editor_schema_is_that_of_the_models():
    def meaning(schema):
        # Versions of pydantic spell a constant and an open table in different ways.
        if not isinstance(schema, dict):
            return [meaning(part) for part in schema] if isinstance(schema, list) else schema
        spelling = ({"enum", "type"} if "const" in schema else set()) | (
            {"additionalProperties"} if schema.get("additionalProperties") is True else set()
        )
        return {key: meaning(value) for key, value in schema.items() if key not in spelling}

    jsonschema.Draft202012Validator.check_schema(EDITOR_SCHEMA)
    assert meaning(EDITOR_SCHEMA) == meaning(json.loads(json.dumps(config_schema())))


def test_the_editor_schema_takes_every_documented_config_and_refuses_a_slip():
    blocks = [
        block
        for page in ("config",)
        for block in re.findall(r"```toml\n(.*?)```", read(ROOT / f"docs/{page}.md"), re.DOTALL)
    ]
    for block in [*blocks, read(ROOT / "examples/floor-gate.toml")]:
        assert parse(block).splits
        jsonschema.validate(tomllib.loads(block), EDITOR_SCHEMA)
    with pytest.raises(jsonschema.ValidationError):
        jsonschema.validate(tomllib.loads(CONFIG + "stratom = 1"), EDITOR_SCHEMA)
