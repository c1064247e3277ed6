import shutil
import zipfile

import numpy as np
import pytest
from made_up_models import checkpoint, musicnn_weights, musicnn_wheel, whisper_folder, whisper_weights
from safetensors.numpy import save_file

from organizer.analysis.checkpoint import read_checkpoint
from organizer.analysis.encoder_files import load_model, locate
from organizer.errors import OrganizerError


def load(path):
    return load_model(locate(path))


def test_a_checkpoint_gives_back_its_tensors():
    weights = musicnn_weights()
    np.testing.assert_equal(read_checkpoint(*checkpoint(weights)), weights)


def test_a_damaged_index_raises_nothing_but_value_errors():
    index, data = checkpoint(musicnn_weights())
    random, refused = np.random.default_rng(0), 0
    for place in random.integers(len(index), size=300):
        try:
            read_checkpoint(index[:place] + random.bytes(1) + index[place + 1 :], data)
        except ValueError:
            refused += 1
    assert refused > 20


def test_the_release_of_musicnn_is_one_model_in_all_its_forms(tmp_path):
    wheel = musicnn_wheel(tmp_path / "download")
    with zipfile.ZipFile(wheel) as archive:
        archive.extractall(unpacked := tmp_path / "above" / "musicnn-0.1.0")
    forms = [wheel, wheel.parent, unpacked.parent, unpacked, unpacked / "musicnn", unpacked / "musicnn/MSD_musicnn"]
    [(architecture, digest)] = {(model.architecture, model.digest) for model in map(load, forms)}
    assert architecture == "musicnn"
    assert load(unpacked / "musicnn/MTT_musicnn").digest != digest


def test_the_architecture_comes_from_the_files_and_not_from_the_name(tmp_path):
    assert load(whisper_folder(tmp_path / "musicnn")).architecture == "whisper"
    assert load(musicnn_wheel(tmp_path / "whisper").parent).architecture == "musicnn"


def test_names_on_the_hub_are_told_from_paths(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "models/mine").mkdir(parents=True)
    for name in ("openai/whisper-tiny", "openai/whisper-tiny@169d4a4"):
        assert locate(name) == name
    for path in ("models/mine", "./openai/gone", "musicnn", "a/b/c"):
        assert locate(path) == str(tmp_path / path)


def cut(path):
    path.write_bytes(path.read_bytes()[: path.stat().st_size // 2])


def whisper_with(folder, name, values):
    weights = {f"model.encoder.{key}": array for key, array in (whisper_weights() | {name: values}).items()}
    save_file(weights, folder / "model.safetensors")


FAULTS = {
    "gone": (shutil.rmtree, "no such file or folder"),
    "pickle": (lambda folder: (folder / "pytorch_model.bin").write_bytes(b"\x80\x04N."), "holds neither"),
    "other": (lambda folder: save_file({"x": np.zeros(1)}, folder / "model.safetensors"), "not a Whisper model"),
    "half a wheel": (lambda folder: cut(musicnn_wheel(folder)), "Cannot read the model"),
    "half a file": (lambda folder: cut(whisper_folder(folder) / "model.safetensors"), "Cannot read the model"),
    "wrong shape": (lambda folder: whisper_with(folder, "conv2.weight", np.ones((3, 3), "f4")), "do not fit whisper"),
    "not numbers": (lambda folder: whisper_with(folder, "conv2.bias", np.full(128, np.nan, "f4")), "damaged"),
}


@pytest.mark.parametrize(("spoil", "message"), FAULTS.values(), ids=FAULTS)
def test_a_faulty_model_is_refused_with_its_path_and_the_cause(tmp_path, spoil, message):
    (folder := tmp_path / "model").mkdir()
    spoil(folder)
    with pytest.raises(OrganizerError, match=message) as refusal:
        load(folder)
    assert str(folder) in str(refusal.value)


def test_a_checkpoint_whose_download_broke_off_in_a_file_of_full_size_is_refused():
    index, data = checkpoint(musicnn_weights(0))
    with pytest.raises(ValueError, match="damaged or incomplete"):
        read_checkpoint(index, data[: len(data) // 2].ljust(len(data), b"\0"))
