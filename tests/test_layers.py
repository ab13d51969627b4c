import ast

from tests.support import ROOT, read

# Lowest first. A module imports only from its own entry and those before it.
LAYERS = (
    "version errors vocabulary limits decoding storage results places phrases engine config sources readers splits "
    "methods findings pipeline certificates gate auditing fixing onboarding opening reports api cli __main__ __init__"
).split()


def imports(path):
    for node in ast.walk(ast.parse(read(path))):
        if isinstance(node, ast.ImportFrom):
            yield from (f"{node.module}.{alias.name}" for alias in node.names)
        elif isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)


def test_imports_point_one_way():
    for path in (ROOT / "floor_gate").rglob("*.py"):
        own = LAYERS.index(path.relative_to(ROOT / "floor_gate").parts[0].removesuffix(".py"))
        for name in imports(path):
            assert not name.startswith("floor_gate.") or LAYERS.index(name.split(".")[1]) <= own, (path, name)


def test_the_engine_does_no_input_or_output():
    used = {name for path in (ROOT / "floor_gate/engine").glob("*.py") for name in imports(path)}
    assert not [name for name in used if name.startswith(("pathlib", "subprocess", "sys", "floor_gate.storage"))]
