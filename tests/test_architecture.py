import ast
from collections import defaultdict
from graphlib import TopologicalSorter
from pathlib import Path

import pytest

import organizer

LAYERS = [("cli", "web"), ("library", "evaluation"), ("analysis",), ("learn", "similarity", "features", "audio")]
ROOT = Path(organizer.__file__).parent
NOT_NUMERICAL = {"sqlalchemy", "sqlite3", "pathlib", "av", "mutagen", "typer", "rich", "organizer.audio"}


def module_name(path):
    return ".".join(path.relative_to(ROOT.parent).with_suffix("").parts).removesuffix(".__init__")


def imports(package):
    for path in (ROOT / package).rglob("*.py"):
        for node in ast.walk(ast.parse(path.read_bytes())):
            if isinstance(node, ast.Import | ast.ImportFrom):
                for alias in node.names:
                    yield (
                        module_name(path),
                        f"{node.module}.{alias.name}" if isinstance(node, ast.ImportFrom) else alias.name,
                    )


def reaching(package, forbidden):
    return [found for found in imports(package) if any(f"{found[1]}.".startswith(f"{name}.") for name in forbidden)]


@pytest.mark.parametrize(("depth", "package"), [(depth, name) for depth in (1, 2, 3) for name in LAYERS[depth]])
def test_imports_run_one_way(depth, package):
    assert reaching(package, [f"organizer.{name}" for layer in LAYERS[:depth] for name in layer]) == []


@pytest.mark.parametrize("package", ["features", "similarity", "learn"])
def test_the_numerical_packages_know_nothing_of_files_sql_or_the_terminal(package):
    assert reaching(package, NOT_NUMERICAL) == []


@pytest.mark.parametrize("depth", [2, 3, None], ids=["packages", "their entries", "modules"])
def test_no_imports_form_a_cycle(depth):
    """Imports inside functions count too."""
    modules = {module_name(path) for path in ROOT.rglob("*.py")}
    needs = defaultdict(set)
    for importer, name in imports(""):
        imported = name if name in modules else name.rpartition(".")[0]
        ends = [".".join(each.split(".")[:depth]) for each in (importer, imported)]
        if imported in modules and ends[0] != ends[1]:
            needs[ends[0]].add(ends[1])
    assert len(list(TopologicalSorter(needs).static_order())) > 5  # It raises CycleError, which names the cycle.


@pytest.mark.parametrize("package", ["web", "cli"])
def test_the_page_and_the_commands_leave_sql_to_the_library(package):
    assert reaching(package, ["sqlalchemy", "sqlite3", "organizer.library.store.schema"]) == []
