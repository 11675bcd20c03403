"""Imports run one way, and `import gpuca` needs only NumPy."""

import ast

from tests import processes

# A part may import only from the layers before its own.
LAYERS = [
    {"errors", "numerals", "paths", "version"},
    {"team", "journal", "stored_job"},
    {"scope"},
    {"quantities", "split_mix", "interrupts", "settling"},
    {"pacing", "output", "measuring", "region"},
    {"devices", "media", "checkpoint"},
    {"bits"},
    {"life", "eca", "lyapunov", "tierra"},
    {"viewer"},
    {"cli"},
]
LAYER = {part: index for index, parts in enumerate(LAYERS) for part in parts}
PACKAGE = processes.ROOT / "gpuca"


def imports(path):
    for node in ast.walk(ast.parse(path.read_text())):
        if isinstance(node, ast.Import):
            yield from (alias.name.split(".") for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            for alias in node.names:
                is_part = node.module == "gpuca" and alias.name in LAYER
                yield ["gpuca", alias.name] if is_part else node.module.split(".")


def test_imports_run_one_way():
    for path in set(PACKAGE.rglob("*.py")) - set(PACKAGE.glob("__*.py")):
        part = path.relative_to(PACKAGE).parts[0].removesuffix(".py")
        for top, *rest in imports(path):
            if top in ("cupy", "pyopencl"):
                assert part == "devices", path
            elif top == "gpuca" and not rest:
                assert part in ("viewer", "cli"), path
            elif top == "gpuca" and rest[0] != part:
                assert LAYER[rest[0]] < LAYER[part], (path, rest)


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
