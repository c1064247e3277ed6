"""Find the files of a pretrained model, recognise its architecture and load it. No file is run or unpickled."""

import hashlib
import os
import re
import zipfile
import zlib
from collections.abc import Callable, Collection
from importlib.resources.abc import Traversable
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from organizer.analysis import hub
from organizer.arguments import path_text
from organizer.errors import OrganizerError

if TYPE_CHECKING:
    from numpy.typing import NDArray

    from organizer.features.encoders.base import Encoder

_HUB_NAME = re.compile(r"\w[\w.-]*/\w[\w.-]*(@[\w./-]+)?", re.ASCII)
_INDEX, _DATA = ".index", ".data-00000-of-00001"
_LARGEST_WHEEL = 500_000_000  # unpacked bytes; that of musicnn has 37 million
_HOW_TO_GET = "To fetch musicnn, run: pip download --no-deps musicnn==0.1.0 -d FOLDER"


class Model(NamedTuple):
    architecture: str
    encoder: "Encoder"
    digest: str  # of the weights alone, so a wheel and its unpacked folder have the same
    revision: str | None = None  # on the hub


def locate(model: str | os.PathLike[str]) -> str:
    """A name on the hub as it is, and a file or folder as an absolute path, whether or not it exists."""
    text = os.path.expanduser(path_text(model))
    on_hub = isinstance(model, str) and _HUB_NAME.fullmatch(text) and not os.path.exists(text)
    return text if on_hub else os.path.abspath(text)


def load_model(location: str) -> Model:
    """From what `locate` gave. A model on the hub is downloaded unless there is a sound copy at hand."""
    if os.path.isabs(location):
        return _read(Path(location))
    path = hub.downloaded(location)
    try:
        model = _read(path) if path else None
    except _Damaged:
        model = None
    if not path or not model:
        path = hub.download(location, again=path is not None)
        model = _read(path)
    return model._replace(revision=path.parent.name)


def weights_file(path: Path) -> Path | None:
    """The safetensors file that `path` is or holds."""
    file = path if path.suffix == ".safetensors" else path / hub.WEIGHTS_FILE
    return file if os.path.isfile(file) else None


class _Damaged(OrganizerError):
    pass


def _read(path: Path) -> Model:
    from safetensors import SafetensorError, safe_open

    from organizer.analysis.checkpoint import read_checkpoint

    try:
        if not path.exists():
            raise OrganizerError(f"There is no model at {path}: no such file or folder. {_HOW_TO_GET}")
        if file := weights_file(path):
            with safe_open(file, "numpy") as opened:
                return _recognise(path, opened.keys(), opened.get_tensor)
        tensors = read_checkpoint(*_checkpoint_files(path))
        return _recognise(path, tensors, tensors.__getitem__)
    except (OSError, SafetensorError, zipfile.BadZipFile, zlib.error, ValueError, TypeError) as error:
        raise _Damaged(f"Cannot read the model in {path}: {error}. Fetch it again.") from error


def _checkpoint_files(path: Path) -> tuple[bytes, bytes]:
    """The index and the data of musicnn, from its release as a wheel or unpacked."""
    if path.is_file():
        with zipfile.ZipFile(path) as wheel:
            if sum(each.file_size for each in wheel.infolist()) > _LARGEST_WHEEL:
                raise OrganizerError(f"{path} is too large to be the wheel of musicnn.")
            found = _find_checkpoint(zipfile.Path(wheel))
    elif not (found := _find_checkpoint(path)) and (wheels := sorted(path.glob("musicnn-*.whl"))):
        return _checkpoint_files(wheels[-1])
    if not found:
        raise OrganizerError(f"{path} holds neither a Whisper model ({hub.WEIGHTS_FILE}) nor musicnn. {_HOW_TO_GET}")
    return found


def _find_checkpoint(root: Traversable) -> tuple[bytes, bytes] | None:
    """The release holds several models. Unless `root` is the folder of one, it is that of the Million Song Dataset."""
    above = [root, *sorted((each for each in root.iterdir() if each.name.startswith("musicnn")), key=str)]
    for folder in [root, *(each / inner for each in above for inner in ("MSD_musicnn", "musicnn/MSD_musicnn"))]:
        if (folder / _INDEX).is_file():
            return (folder / _INDEX).read_bytes(), (folder / _DATA).read_bytes()
    return None


def _recognise(path: Path, names: Collection[str], read: Callable[[str], "NDArray"]) -> Model:
    import numpy as np

    from organizer.features.encoders import ARCHITECTURES
    from organizer.features.encoders.base import RATE

    architecture = next((name for name, each in ARCHITECTURES.items() if each.PREFIX + each.MARK in names), None)
    if architecture is None:
        raise OrganizerError(f"The model in {path} is not a Whisper model, nor musicnn. No other kind can be used.")
    build = ARCHITECTURES[architecture]
    wanted = sorted(name for name in names if name.startswith(build.PREFIX))
    weights = {name.removeprefix(build.PREFIX): read(name).astype(np.float32) for name in wanted}
    digest = hashlib.sha256()
    for values in weights.values():
        digest.update(values.tobytes())
    # A trial run, so that a faulty model gives one message instead of one for every track.
    try:
        with np.errstate(all="ignore"):
            encoder = build(weights)
            trial = encoder.embed(np.sin(np.arange(3 * RATE, dtype=np.float32)) / 10).astype(np.float16)
    except (LookupError, ValueError) as error:
        raise ValueError(f"its weights do not fit {architecture} ({error})") from error
    if not np.isfinite(trial).all():
        raise ValueError("its weights are damaged")
    return Model(architecture, encoder, digest.hexdigest()[:16])
