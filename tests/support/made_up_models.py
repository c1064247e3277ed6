"""Small encoders of random weights, in the files that their makers use, so that no test downloads one."""

import zipfile

import numpy as np
from safetensors.numpy import save_file

from organizer.analysis.checkpoint import checksum


def whisper_weights(seed=0):
    shapes = {"conv1": (64, 80, 3), "conv2": (128, 64, 3)}
    for layer in ("layers.0", "layers.1"):
        shapes |= {f"{layer}.self_attn.{part}_proj": (128, 128) for part in ("q", "k", "v", "out")}
        shapes |= {f"{layer}.self_attn_layer_norm": (128,), f"{layer}.final_layer_norm": (128,)}
        shapes |= {f"{layer}.fc1": (64, 128), f"{layer}.fc2": (128, 64)}
    arrays = {f"{name}.weight": shape for name, shape in shapes.items()} | {"embed_positions.weight": (1500, 128)}
    arrays |= {f"{name}.bias": shape[:1] for name, shape in shapes.items() if "k_proj" not in name}
    random = np.random.default_rng(seed)
    return {name: random.normal(0, 1 if "norm" in name else 0.1, shape).astype("f4") for name, shape in arrays.items()}


def whisper_folder(folder, seed=0):
    folder.mkdir(parents=True, exist_ok=True)
    weights = {f"model.encoder.{name}": array for name, array in whisper_weights(seed).items()}
    save_file(weights, folder / "model.safetensors")
    return folder


def musicnn_weights(seed=0):
    """As in the real model, some filters have decayed to nothing and some scales are negative."""
    random, weights = np.random.default_rng(seed), {}
    kernels = [(7, 38, 1, 5), (7, 67, 1, 4), (128, 1, 1, 3), (64, 1, 1, 3), (32, 1, 1, 3), (7, 18, 1, 6)]
    kernels += [(7, 6, 1, 6), (7, 6, 1, 6), (72, 20)]
    for name, shape in zip(["conv2d", *(f"conv2d_{n}" for n in range(1, 8)), "dense"], kernels, strict=True):
        weights[f"{name}/kernel"] = random.normal(0, np.prod(shape[:-1]) ** -0.5, shape)
        weights[f"{name}/kernel"][..., 1] *= 1 if name == "dense" else 1e-36
        weights[f"{name}/bias"] = random.normal(0.3, 0.3, shape[-1])
    for number, size in enumerate([1, *(shape[-1] for shape in kernels[:-1]), 72, 20]):
        name = "batch_normalization" + f"_{number}" * bool(number)
        weights |= {f"{name}/{part}": random.normal(0, 1, size) for part in ("gamma", "beta", "moving_mean")}
        weights[f"{name}/moving_variance"] = random.uniform(0.5, 2, size)
    return {name: values.astype("f4") for name, values in weights.items()}


def _varints(*numbers):
    encoded = bytearray()
    for number in numbers:
        while number > 127:
            encoded.append(number % 128 + 128)
            number //= 128
        encoded.append(number)
    return bytes(encoded)


def _block(entries):
    body, before = b"", b""
    for key, value in entries:
        shared = next((n for n, (a, b) in enumerate(zip(key, before, strict=False)) if a != b), 0)
        body += _varints(shared, len(key) - shared, len(value)) + key[shared:] + value
        before = key
    return body + bytes(4) + (1).to_bytes(4, "little")


def checkpoint(tensors):
    """The index and the data of a TensorFlow checkpoint, with checksums of the tensors only."""
    entries, data = [(b"", b"\x08\x01")], b""
    for name, values in sorted(tensors.items()):
        shape = b"".join(_varints(0x12, len(size)) + size for size in (_varints(8, n) for n in values.shape))
        place = _varints(0x20, len(data)) * bool(data) + _varints(0x28, values.nbytes)
        entries.append(
            (name.encode(), _varints(8, 1, 0x12, len(shape)) + shape + place + b"\x35" + checksum(values.tobytes()))
        )
        data += values.tobytes()
    table, handles = b"", []
    for part in (entries[:9], entries[9:]):
        handles.append((b"%d" % len(handles), _varints(len(table), len(_block(part)))))
        table += _block(part) + bytes(5)
    footer = _varints(0, 0, len(table), len(_block(handles))).ljust(40, b"\0") + bytes.fromhex("57fb808b247547db")
    return table + _block(handles) + bytes(5) + footer, data


def musicnn_wheel(folder, seed=0):
    """Like the makers', it holds more than one model."""
    folder.mkdir(parents=True, exist_ok=True)
    with zipfile.ZipFile(path := folder / "musicnn-0.1.0-py3-none-any.whl", "w", zipfile.ZIP_DEFLATED) as wheel:
        for number, model in enumerate(["MSD_musicnn", "MTT_musicnn"]):
            index, data = checkpoint(musicnn_weights(seed + 100 * number))
            wheel.writestr(f"musicnn/{model}/.index", index)
            wheel.writestr(f"musicnn/{model}/.data-00000-of-00001", data)
    return path
