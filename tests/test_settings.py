import dataclasses
from pathlib import Path

import pytest
import yaml

from organizer.errors import OrganizerError
from organizer.settings import Settings, load_settings

CONFIG = Path(__file__).parents[1] / "config.yaml"


def load(tmp_path, text, encoding="utf-8"):
    (tmp_path / "config.yaml").write_bytes(text.encode(encoding))
    return load_settings(tmp_path / "config.yaml")


def test_config_yaml_holds_every_setting_at_its_default():
    assert load_settings(CONFIG) == Settings()
    written = {section: set(keys or ()) for section, keys in yaml.safe_load(CONFIG.read_bytes()).items()}
    assert written == {section: set(keys) for section, keys in dataclasses.asdict(Settings()).items()}


@pytest.mark.parametrize("text", ["", "# nothing\n", "scan:\n", "scan:\n  workers:\n"])
def test_what_is_left_empty_keeps_its_default(tmp_path, text):
    assert load(tmp_path, text) == Settings()


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_settings_as_editors_save_them(tmp_path, encoding):
    text = "scan:\r\n  whole_tracks: yes\r\n  workers: 3\r\nlabels:\r\n  aliases: {1980: Années 80, No: 010}\r\n"
    settings = load(tmp_path, text, encoding)
    assert (settings.scan.whole_tracks, settings.scan.workers) == (True, 3)
    assert settings.labels.aliases == {"1980": "Années 80", "No": "010"}


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("scan:\n  wrokers: 2", "no setting 'scan.wrokers'. Did you mean 'scan.workers'"),
        ("scna:\n  workers: 2", "no setting 'scna'. Did you mean 'scan'"),
        ("workers: 2", "no setting 'workers'. Did you mean 'scan.workers'"),
        ("scan:\n  workers: -1", "scan.workers: .* greater than or equal to 0"),
        ("learn:\n  method: magic", "learn.method: .*'laprls'.*not 'magic'"),
        ("scan: 3", "scan should hold lines"),
        ("scan:\n\tworkers: 2", "line 2"),
        ("scan:\n  workers: 1\nscan:\n  timeout: 5", "line 3: 'scan' appears twice"),
        pytest.param("#" * 1_000_001, "larger than", id="huge"),
    ],
)
def test_a_fault_is_named(tmp_path, text, message):
    with pytest.raises(OrganizerError, match=message):
        load(tmp_path, text)
