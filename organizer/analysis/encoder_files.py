"""Find and load the pretrained encoder that `scan --deep` uses."""

from functools import cache
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from organizer.errors import OrganizerError

_FILE = "model.safetensors"
_PREFIX = "model.encoder."


@cache
def load_encoder(model: str) -> dict[str, NDArray[np.float32]]:
    """The encoder's weights, from a folder or by name from huggingface.co."""
    try:
        from safetensors import SafetensorError, safe_open

        folder = Path(model).expanduser()
        path = str(folder / _FILE) if folder.is_dir() else _download(model)
    except ImportError as error:
        raise OrganizerError("--deep needs the extra 'deep': run pip install '.[deep]' in the project") from error
    try:
        with safe_open(path, "numpy") as file:
            names = [name for name in file.keys() if name.startswith(_PREFIX)]  # noqa: SIM118 (not a mapping)
            weights = {name.removeprefix(_PREFIX): file.get_tensor(name).astype(np.float32) for name in names}
    except (OSError, SafetensorError, TypeError) as error:
        raise OrganizerError(f"cannot read the model in {path}: {error}") from error
    if "conv1.weight" not in weights:
        raise OrganizerError(f"{model} is not a Whisper model; set deep.model to one, such as openai/whisper-tiny")
    return weights


def _download(name: str) -> str:
    from huggingface_hub import hf_hub_download, try_to_load_from_cache

    try:
        # A copy at hand is used without asking the network, which also keeps one library on one set of weights.
        cached = try_to_load_from_cache(name, _FILE)
        return cached if isinstance(cached, str) else hf_hub_download(name, _FILE)
    except (OSError, ValueError) as error:
        cause = str(error).splitlines()[0]
        raise OrganizerError(f"deep.model '{name}' is no folder, and cannot be downloaded: {cause}") from error
