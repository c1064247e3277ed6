"""The deep pass, with a tiny Whisper of random weights so that nothing is downloaded."""

import librosa
import numpy as np
import pytest
from safetensors.numpy import save_file
from scipy.signal import correlate
from scipy.special import erf, softmax

from organizer.errors import OrganizerError
from organizer.features import whisper
from organizer.library.labels import label_paths
from organizer.library.predict.space import load_space
from organizer.library.scan import scan
from organizer.library.tracks import list_tracks

SAMPLES = np.random.default_rng(0).normal(0, 0.1, 8000).astype(np.float32)


@pytest.fixture(scope="module")
def weights():
    shapes = {"conv1": (128, 80, 3), "conv2": (128, 128, 3)}
    for layer in ("layers.0", "layers.1"):
        shapes |= {f"{layer}.self_attn.{part}_proj": (128, 128) for part in ("q", "k", "v", "out")}
        shapes |= {f"{layer}.self_attn_layer_norm": (128,), f"{layer}.final_layer_norm": (128,)}
        shapes |= {f"{layer}.fc1": (64, 128), f"{layer}.fc2": (128, 64)}
    arrays = {f"{name}.weight": shape for name, shape in shapes.items()} | {"embed_positions.weight": (1500, 128)}
    arrays |= {f"{name}.bias": shape[:1] for name, shape in shapes.items() if "k_proj" not in name}
    random = np.random.default_rng(0)
    return {name: random.normal(0, 1 if "norm" in name else 0.1, shape).astype("f4") for name, shape in arrays.items()}


def test_the_input_is_librosas_mel_spectrogram():
    power = librosa.feature.melspectrogram(
        y=SAMPLES, sr=16000, n_fft=400, hop_length=160, n_mels=80, pad_mode="reflect"
    )
    np.testing.assert_allclose(whisper.log_mel(SAMPLES, bands=80), (np.log10(power.T[:-1]) + 4) / 4, atol=1e-4)


def test_the_first_layer_against_a_plain_transformer(weights):
    def gelu(x):
        return x * (1 + erf(x / 2**0.5)) / 2

    def convolve(x, name):
        filters = weights[f"{name}.weight"]
        return gelu(
            [correlate(np.pad(x, ((0, 0), (1, 1))), one, "valid")[0] for one in filters]
            + weights[f"{name}.bias"][:, None]
        )

    def dense(x, name):
        return x @ weights[f"layers.0.{name}.weight"].T + weights.get(f"layers.0.{name}.bias", 0)

    def norm(x, name):
        x = (x - x.mean(axis=1, keepdims=True)) / x.std(axis=1, keepdims=True)
        return x * weights[f"layers.0.{name}_layer_norm.weight"] + weights[f"layers.0.{name}_layer_norm.bias"]

    x = convolve(convolve(whisper.log_mel(SAMPLES, bands=80).T, "conv1"), "conv2")[:, ::2].T
    x += weights["embed_positions.weight"][:25]
    heads = zip(*(np.hsplit(dense(norm(x, "self_attn"), f"self_attn.{part}_proj"), 2) for part in "qkv"), strict=True)
    x += dense(np.hstack([softmax(q @ k.T / 8, axis=1) @ v for q, k, v in heads]), "self_attn.out_proj")
    x += dense(gelu(dense(norm(x, "final"), "fc1")), "fc2")
    np.testing.assert_allclose(whisper.hidden_states(SAMPLES, weights)[0], x, atol=0.01)


def test_a_model_from_a_folder_becomes_one_more_measure(scanned, music, make_track, weights, tmp_path):
    save_file({f"model.encoder.{name}": array for name, array in weights.items()}, tmp_path / "model.safetensors")
    scanned.settings.deep.model = str(tmp_path)
    assert "deep" not in load_space(scanned).fusion.weights
    scan(scanned, kinds=["deep"])
    # A track that the deep pass has not seen is placed all the same.
    make_track(music / "folk-new.mp3", "Folk", 9, seconds=8)
    scan(scanned)
    assert "deep" in load_space(scanned).fusion.weights
    for style in ("ambient", "folk", "techno"):
        label_paths(scanned, style, [music / f"{style}-{n}.mp3" for n in range(3)])
    assert all(f"/{track.genre}-" in track.path for track in list_tracks(scanned))


def test_a_folder_without_a_whisper_model_is_refused(scanned, tmp_path):
    scanned.settings.deep.model = str(tmp_path)
    with pytest.raises(OrganizerError, match="cannot read the model"):
        scan(scanned, kinds=["deep"])
    save_file({"other": np.zeros(1)}, tmp_path / "model.safetensors")
    with pytest.raises(OrganizerError, match="not a Whisper model"):
        scan(scanned, kinds=["deep"])
