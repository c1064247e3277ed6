import ast
from pathlib import Path

import pytest

import organizer

LAYERS = [("cli", "web"), ("library", "evaluation"), ("learn", "similarity", "features", "audio")]
NOT_NUMERICAL = {"sqlalchemy", "sqlite3", "pathlib", "av", "mutagen", "typer", "rich", "organizer.audio"}


def imports(package):
    for path in Path(organizer.__file__).with_name(package).rglob("*.py"):
        for node in ast.walk(ast.parse(path.read_bytes())):
            if isinstance(node, ast.Import | ast.ImportFrom):
                for alias in node.names:
                    yield path.name, f"{node.module}.{alias.name}" if isinstance(node, ast.ImportFrom) else alias.name


def reaching(package, forbidden):
    return [found for found in imports(package) if any(f"{found[1]}.".startswith(f"{name}.") for name in forbidden)]


@pytest.mark.parametrize(("depth", "package"), [(depth, name) for depth in (1, 2) for name in LAYERS[depth]])
def test_imports_run_one_way(depth, package):
    assert reaching(package, [f"organizer.{name}" for layer in LAYERS[:depth] for name in layer]) == []


@pytest.mark.parametrize("package", ["features", "similarity", "learn"])
def test_the_numerical_packages_know_nothing_of_files_sql_or_the_terminal(package):
    assert reaching(package, NOT_NUMERICAL) == []
