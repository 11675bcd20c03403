"""Imports run one way, commands keep to the public interface, and little is loaded unasked."""

import ast
import graphlib
import importlib

from tests import processes

SYSTEMS = {"life", "eca", "lyapunov", "tierra"}
# A part may import only from the layers before its own.
LAYERS = [
    {"errors", "version"},
    {"core"},
    {"devices", "media"},
    {"jobs"},
    {"bits"},
    SYSTEMS,
    {"systems"},
    {"gpuca"},
    {"viewer"},
    {"cli"},
    {"__main__"},
]
LAYER = {part: index for index, parts in enumerate(LAYERS) for part in parts}
TREES = {
    ".".join(path.relative_to(processes.ROOT).with_suffix("").parts).removesuffix(".__init__"): (
        ast.parse(path.read_text())
    )
    for path in (processes.ROOT / "gpuca").rglob("*.py")
}


def part_of(module):
    return module.split(".")[:2][-1]


def imports(module):
    """Each module that it imports, anywhere, with the name that it takes from there, if any."""
    for node in ast.walk(TREES[module]):
        if isinstance(node, ast.Import):
            yield from ((alias.name, None) for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            for alias in node.names:
                inner = f"{node.module}.{alias.name}"
                yield (inner, None) if inner in TREES else (node.module, alias.name)


def test_imports_run_one_way():
    for module in TREES:
        for source, _ in imports(module):
            if source.split(".")[0] in ("cupy", "pyopencl"):
                assert part_of(module) == "devices", module
            elif source in TREES and part_of(source) != part_of(module):
                assert LAYER[part_of(source)] < LAYER[part_of(module)], (module, source)


def test_no_imports_go_in_a_circle():
    graph = {module: {source for source, _ in imports(module)} & set(TREES) for module in TREES}
    assert len(list(graphlib.TopologicalSorter(graph).static_order())) == len(TREES)


def test_the_commands_and_the_viewer_keep_to_the_public_interface():
    """That is what each package lists in `__all__`. They may also use the general helpers."""
    for module in (each for each in TREES if part_of(each) in ("cli", "viewer")):
        for source, name in imports(module):
            if source in TREES and part_of(source) in {*SYSTEMS, "jobs", "bits", "devices"}:
                assert source.count(".") == 1, (module, source)
                assert name in importlib.import_module(source).__all__, (module, name)
        for node in ast.walk(TREES[module]):
            if isinstance(node, ast.Attribute) and node.attr[0] == "_" != node.attr[1]:
                is_of_a_tuple = node.attr in ("_replace", "_asdict")
                assert is_of_a_tuple or ast.unparse(node.value) == "self", (module, node.attr)


def test_unrelated_classes_have_different_names():
    """A name may come once in each system, for the same idea."""
    homes = {}
    for module, tree in TREES.items():
        for node in tree.body:
            if isinstance(node, ast.ClassDef) and not node.name.startswith("_"):
                homes.setdefault(node.name, []).append(part_of(module))
    shared = {name for name, parts in homes.items() if len(parts) > 1}
    assert shared == {
        "Engine",
        "KernelEngine",
        "NumpyEngine",
        "LaunchShape",
        "Output",
        "Setup",
        "State",
    }


def test_importing_loads_no_runtime():
    loaded = processes.script("import sys, gpuca; print(*sys.modules)").split()
    assert not {"cupy", "pyopencl", "click", "rich", "PIL", "tifffile", "av"} & set(loaded)


def test_a_system_is_loaded_only_when_it_is_used():
    listing = "import sys; print(*sys.modules, file=sys.stderr)"
    command = "from gpuca.cli import main; main('life --size 8'.split(), standalone_mode=False)"
    for code, wanted in [
        ("import gpuca", set()),
        ("import gpuca; gpuca.ECA([1])", {"numpy", "gpuca.eca"}),
        (command, {"numpy", "gpuca.life"}),
    ]:
        loaded = set(processes.python("-c", f"{code}; {listing}").stderr.split())
        systems = {"gpuca.life", "gpuca.eca", "gpuca.lyapunov", "gpuca.tierra"}
        assert loaded & {"numpy", *systems} == wanted
