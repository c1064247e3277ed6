"""Every setting and its default. config.yaml documents the same keys, and a test keeps the two alike.

The sections are plain dataclasses, so that scan workers and commands without a config file never import pydantic.
It validates them when a file is read; a field's `metadata` holds its bounds.
"""

import dataclasses
import os
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, ClassVar, Literal, get_args

from organizer.arguments import path_text, public
from organizer.errors import OrganizerError, did_you_mean

Method = Literal["laprls", "rls", "nn", "svm", "gp", "self-taught"]
Measure = Literal["descriptor", "mfcc-emd", "fluctuation", "histogram", "tempo", "deep"]
Likelihood = Literal["logistic", "erf"]
Inference = Literal["laplace", "ep"]
Dictionary = Literal["pca", "nmf", "sparse"]
KERNEL_PATTERN = r"(?i)^(lin|se|rq|mat3)( ?\+ ?(lin|se|rq|mat3))*$"

MAX_CONFIG_BYTES = 1_000_000


class Section:
    __pydantic_config__: ClassVar = {"extra": "forbid", "coerce_numbers_to_str": True, "allow_inf_nan": False}


@dataclass
class ScanSettings(Section):
    exclude: list[str] = field(default_factory=lambda: ["Podcasts", "Audiobooks", "Sample Packs", "*.m4b"])
    workers: int = field(default=0, metadata={"ge": 0, "le": 256})
    whole_tracks: bool = False
    timeout: float = field(default=120.0, metadata={"gt": 0, "le": 86400})


@dataclass
class LabelSettings(Section):
    aliases: dict[str, str] = field(default_factory=dict)
    only: list[str] = field(default_factory=list)


@dataclass
class LearnSettings(Section):
    method: Method = "laprls"
    features: Literal["scan", "marsyas"] = "scan"
    measures: list[Measure] = field(default_factory=lambda: list(get_args(Measure)), metadata={"min_length": 1})
    kernel: str = field(default="mat3", metadata={"pattern": KERNEL_PATTERN})
    likelihood: Likelihood = "logistic"
    inference: Inference = "laplace"
    dictionary: Dictionary = "pca"


@dataclass
class DeepSettings(Section):
    model: str | list[str] = "openai/whisper-tiny"


@dataclass
class TagSettings(Section):
    keep_mtime: bool = False
    break_hard_links: bool = False
    separator: str = field(default="; ", metadata={"min_length": 1, "max_length": 5})
    always_join: bool = False
    main_genre_only: bool = False
    parents: bool = False
    code_page: str = ""


@dataclass
class PlaylistSettings(Section):
    format: Literal["m3u8", "m3u", "rekordbox", "serato"] = "m3u8"
    paths: Literal["relative", "absolute", "uri"] = "relative"
    relative_to: str = ""
    prefix: str = ""
    confident: bool = True


@dataclass
class MoodSettings(Section):
    kernel: str = field(default="se", metadata={"pattern": KERNEL_PATTERN})
    confidence: float = field(default=0.75, metadata={"ge": 0, "le": 1})
    words: list[str] = field(
        default_factory=lambda: ["Happy", "Tense", "Sad", "Calm", "Neutral"],
        metadata={"min_length": 5, "max_length": 5},
    )


@dataclass
class Settings(Section):
    scan: ScanSettings = field(default_factory=ScanSettings)
    labels: LabelSettings = field(default_factory=LabelSettings)
    learn: LearnSettings = field(default_factory=LearnSettings)
    deep: DeepSettings = field(default_factory=DeepSettings)
    tags: TagSettings = field(default_factory=TagSettings)
    playlists: PlaylistSettings = field(default_factory=PlaylistSettings)
    mood: MoodSettings = field(default_factory=MoodSettings)


@public
def load_settings(path: str | os.PathLike[str]) -> Settings:
    """Read and validate a YAML file. Keys that it leaves out or leaves empty keep their defaults."""
    from organizer.config_file import read_yaml

    if os.path.getsize(path := os.path.expanduser(path_text(path))) > MAX_CONFIG_BYTES:
        raise OrganizerError(f"{path} is larger than the 1 MB that a config file may have.")
    return parse_settings(read_yaml(Path(path)), source=str(path))


def parse_settings(values: Any, source: str = "settings") -> Settings:
    """Validate nested dictionaries shaped like config.yaml."""
    from pydantic import TypeAdapter, ValidationError

    try:
        return TypeAdapter(Settings).validate_python(_without_blanks(values or {}))
    except ValidationError as error:
        raise OrganizerError("\n".join(f"{source}: {_explain(fault)}" for fault in error.errors())) from None


def _without_blanks(values: Any, depth: int = 2) -> Any:
    if depth and isinstance(values, dict):
        return {str(key): _without_blanks(value, depth - 1) for key, value in values.items() if value is not None}
    return values


def _explain(fault: Any) -> str:
    key = ".".join(map(str, fault["loc"]))
    if fault["type"] == "unexpected_keyword_argument":
        sections = dataclasses.asdict(Settings())
        known = [f"{section}.{name}" for section, names in sections.items() for name in names]
        misplaced = [name for name in known if name.endswith(f".{fault['loc'][-1]}")]
        hint = did_you_mean(misplaced[0] if misplaced else key, [*sections, *known])
        return f"there is no setting '{key}'.{hint}"
    if fault["type"] == "dataclass_type":
        return f"{key or 'the file'} should hold lines of the form 'key: value'."
    found = fault["input"]
    return f"{key}: {fault['msg']}" + ("." if isinstance(found, list | dict) else f", not {found!r}.")
