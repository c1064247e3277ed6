import tomllib
from pathlib import Path

ROOT = Path(__file__).parents[1]


def test_a_wheel_gets_every_package():
    """They are listed by hand because two install under other names, and an editable install hides a gap."""
    setup = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))["tool"]["setuptools"]

    def folder_of(package):
        known = max((name for name in setup["package-dir"] if f"{package}.".startswith(f"{name}.")), key=len)
        return Path(setup["package-dir"][known], *package.removeprefix(known).split("."))

    folders = {path.parent.relative_to(ROOT) for top in ("organizer", "db") for path in (ROOT / top).rglob("*.py")}
    assert sorted(map(folder_of, setup["packages"])) == sorted(folders)
