import ast
import graphlib
import re
import sys

import floor_gate.stats.methods  # noqa: F401 (It registers every probe.)
from floor_gate.stats.probes.registry import PROBES
from tests.support import ROOT, must, read

# Lowest first. A module imports only from its own entry and those before it.
LAYERS = (
    "version core stats config data models explain certificates gate fixing discover render research api cli "
    "__main__ __init__"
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


MODULES = {
    ".".join(path.relative_to(ROOT).with_suffix("").parts).removesuffix(".__init__"): path
    for path in (ROOT / "floor_gate").rglob("*.py")
}


def rooms_imported_by(room):
    own = (path for module, path in MODULES.items() if module.split(".")[1:2] == [room])
    return {name.split(".")[1] for path in own for name in imports(path) if name.startswith("floor_gate.")}


def test_only_api_and_cli_import_research():
    assert {room for room in LAYERS if "research" in rooms_imported_by(room)} == {"research", "api", "cli"}


def test_models_know_nothing_of_fixing():
    assert "core" in rooms_imported_by("models")
    assert "fixing" not in rooms_imported_by("models")


def test_no_modules_import_each_other_in_a_circle():
    """Not even inside a function, or for a type alone."""
    graph = {
        module: {name if name in MODULES else name.rpartition(".")[0] for name in imports(path)} & MODULES.keys()
        for module, path in MODULES.items()
    }
    assert set(graphlib.TopologicalSorter(graph).static_order()) == set(MODULES)


def test_nothing_outside_methods_imports_the_insides_of_one():
    packages = [
        path.parent for path in (ROOT / "floor_gate/stats/methods").glob("*/__init__.py") if "register(" in read(path)
    ]
    own = tuple(f"floor_gate.stats.methods.{package.name}." for package in packages)
    assert "floor_gate.stats.methods.gate_v2." in own
    for module, path in MODULES.items():
        if not module.startswith("floor_gate.stats.methods"):
            assert not [name for name in imports(path) if f"{name}.".startswith(own)], module


def test_no_probe_is_told_by_its_name_outside_probes_and_methods():
    for module, path in MODULES.items():
        if not module.startswith(("floor_gate.stats.probes", "floor_gate.stats.methods")):
            assert not re.findall(rf'(?:probe|\.name) (?:[=!]=|in) \(?"(?:{"|".join(PROBES)})"', read(path)), module


def test_the_engine_does_no_input_or_output():
    used = {name for path in (ROOT / "floor_gate/stats/engine").glob("*.py") for name in imports(path)}
    assert not [name for name in used if name.startswith(("pathlib", "subprocess", "sys", "floor_gate.core.storage"))]


def test_the_registries_load_no_numerical_library():
    script = (
        "import sys, floor_gate.stats.methods.registry as m, floor_gate.stats.probes.registry as p;"
        "import floor_gate.core.layouts as l;"
        "print(all(map(len, (m.METHODS, p.PROBES, l.LAYOUTS))), 'numpy' in sys.modules)"
    )
    assert must(sys.executable, "-c", script) == "True False"
