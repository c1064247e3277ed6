import tomllib
from pathlib import Path

ROOT = Path(__file__).parents[1]


def test_a_wheel_gets_every_package():
    """They are listed by hand because db/ installs under another name, and an editable install hides a gap."""
    listed = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))["tool"]["setuptools"]["packages"]
    folders = {path.parent.relative_to(ROOT) for top in ("organizer", "db") for path in (ROOT / top).rglob("*.py")}
    names = {".".join(folder.parts) for folder in folders}
    assert set(listed) == {f"organizer.{name}" if name.startswith("db") else name for name in names}
