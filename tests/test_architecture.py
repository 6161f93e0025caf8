import ast
import subprocess
import sys
from collections import Counter
from graphlib import TopologicalSorter

import pytest

from tests.places import ROOT

PACKAGE = ROOT / "parakeet_cli"
SOURCES = sorted(PACKAGE.rglob("*.py"))
# Each part may import only from the rows above its own.
LAYERS = [
    {"events", "about"},
    {"errors"},
    {"system"},
    {"units", "page"},
    {"text"},
    {"options"},
    {"audio", "models"},
    {"pipeline"},
    {"transcript"},
    {"formats"},
    {"speakers", "outputs", "video"},
    {"engine"},
    {"align"},
    {"batch"},
    {"api", "bench", "serve", "dictation", "archive"},
    {"__init__"},
    {"cli"},
    {"__main__"},
]
RANK = {part: rank for rank, layer in enumerate(LAYERS) for part in layer}


def part_of(path):
    return path.relative_to(PACKAGE).parts[0].removesuffix(".py")


def nodes(path):
    return ast.walk(ast.parse(path.read_text("utf-8")))


def test_imports_point_one_way():
    for path in SOURCES:
        for node in nodes(path):
            if isinstance(node, ast.ImportFrom) and node.module.startswith("parakeet_cli"):
                other = [*node.module.split("."), "__init__"][1]
                assert other == part_of(path) or RANK[other] < RANK[part_of(path)], f"{path} imports {node.module}"


def test_no_modules_import_one_another_in_a_circle():
    def imported(path):
        for node in ast.parse(path.read_text("utf-8")).body:
            if isinstance(node, ast.ImportFrom) and node.module.startswith("parakeet_cli."):
                yield from (node.module, *(f"{node.module}.{alias.name}" for alias in node.names))

    names = [".".join(path.relative_to(ROOT).with_suffix("").parts).removesuffix(".__init__") for path in SOURCES]
    graph = {name: set(imported(path)) for name, path in zip(names, SOURCES, strict=True)}
    assert set(names) <= set(TopologicalSorter(graph).static_order())


def test_no_two_public_classes_share_a_name():
    tops = (node for path in SOURCES for node in ast.parse(path.read_text("utf-8")).body)
    counts = Counter(node.name for node in tops if isinstance(node, ast.ClassDef) and not node.name.startswith("_"))
    assert [name for name, count in counts.items() if count > 1] == []


def test_only_the_command_line_prints_or_exits():
    forbidden = {"print", "sys.exit", "os._exit", "sys.stdout", "sys.stderr", "SystemExit"}
    for path in (path for path in SOURCES if part_of(path) != "cli"):
        assert not {ast.unparse(node) for node in nodes(path) if isinstance(node, ast.Name | ast.Attribute)} & forbidden


@pytest.mark.parametrize("arguments", [["--help"], ["transcribe", "--help"], ["bench", "--help"], ["--version"]])
def test_help_does_not_import_onnxruntime(arguments):
    line = [sys.executable, "-X", "importtime", "-m", "parakeet_cli", *arguments]
    imported = subprocess.run(line, capture_output=True, text=True, check=True).stderr
    assert "parakeet_cli.cli.app" in imported and "onnxruntime" not in imported and "torch" not in imported


def test_nothing_imports_a_module_that_only_unix_has_at_its_top():
    for path in SOURCES:
        tops = [node for node in ast.parse(path.read_text("utf-8")).body if isinstance(node, ast.Import)]
        assert not {alias.name for node in tops for alias in node.names} & {"fcntl", "pty", "resource", "termios"}
