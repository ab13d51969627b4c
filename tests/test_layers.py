import ast
import graphlib
import re
import sys
from collections import Counter

import floor_gate.methods  # noqa: F401 (It registers every probe.)
from floor_gate.probes.registry import PROBES
from tests.support import ROOT, must, read

# Lowest first. A module imports only from its own entry and those before it.
LAYERS = (
    "version base engine splits mends probes methods config data findings choosing changes certificates gating "
    "research remedies model_writer onboarding reports api cli __main__ __init__"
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


def test_no_modules_import_each_other_in_a_circle():
    """Not even inside a function, or for a type alone."""
    graph = {
        module: {name if name in MODULES else name.rpartition(".")[0] for name in imports(path)} & MODULES.keys()
        for module, path in MODULES.items()
    }
    assert set(graphlib.TopologicalSorter(graph).static_order()) == set(MODULES)


def test_nothing_outside_methods_imports_the_insides_of_one():
    packages = [
        path.parent for path in (ROOT / "floor_gate/methods").glob("*/__init__.py") if "register(" in read(path)
    ]
    own = tuple(f"floor_gate.methods.{package.name}." for package in packages)
    assert "floor_gate.methods.gate_v2." in own
    for module, path in MODULES.items():
        if not module.startswith("floor_gate.methods"):
            assert not [name for name in imports(path) if f"{name}.".startswith(own)], module


def test_no_probe_is_told_by_its_name_outside_probes_and_methods():
    for module, path in MODULES.items():
        if not module.startswith(("floor_gate.probes", "floor_gate.methods")):
            assert not re.findall(rf'(?:probe|\.name) (?:[=!]=|in) \(?"(?:{"|".join(PROBES)})"', read(path)), module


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
