import ast
import sys
from collections import Counter

from tests.support import ROOT, must, read

# Lowest first. A module imports only from its own entry and those before it.
LAYERS = (
    "version base engine splits mends probes methods config data findings changes certificates gating research "
    "fixing onboarding reports api cli __main__ __init__"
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
    assert not [name for name in used if name.startswith(("pathlib", "subprocess", "sys", "floor_gate.base.storage"))]


def test_the_registries_load_no_numerical_library():
    script = (
        "import sys, floor_gate.methods.registry as m, floor_gate.probes.registry as p, floor_gate.splits.layouts as l;"
        "print(all(map(len, (m.METHODS, p.PROBES, l.LAYOUTS))), 'numpy' in sys.modules)"
    )
    assert must(sys.executable, "-c", script) == "True False"


def test_no_two_classes_share_a_name():
    """The stored formats mirror the live models, and each other, on purpose."""
    paths = [path for path in (ROOT / "floor_gate").rglob("*.py") if path.parent.name != "formats"]
    names = Counter(
        node.name for path in paths for node in ast.parse(read(path)).body if isinstance(node, ast.ClassDef)
    )
    assert [name for name, count in names.items() if count > 1] == []
