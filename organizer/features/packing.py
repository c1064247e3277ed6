"""The bytes that the library stores for a `RECORD`: 8 kB, two of SQLite's pages, in place of 17.6.

Each run of values of one kind is rounded to 255 even steps between its own least and greatest. The error is a few
hundredths of what tracks differ by. Libraries also hold plain `RECORD`s, known by their size.
"""

from collections.abc import Sequence
from itertools import accumulate
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from organizer.features.layout import BLOCKS, RECORD

Field = Literal["means", "differences", "fluctuation", "histogram", "signature"]

_GAP = 255  # The code of NaN.
# These blocks mix values of very unlike sizes, so they keep their half precision.
_UNROUNDED = ("cepstra", "crest", "glides", "repetition", "tuning", "intervals")
_SPANS = {name: slice(end - BLOCKS[name], end) for name, end in zip(BLOCKS, accumulate(BLOCKS.values()), strict=True)}
_VALUES = sum(BLOCKS.values())
# Only the covariance of the differences over many tracks is used, so four bits each will do: these shares of the
# greatest in their block.
_SHARES = (np.arange(-7, 9) * np.abs(np.arange(-7, 9)) / 49).astype(np.float32)


def _runs(count: int, length: int) -> np.dtype:
    return np.dtype([("step", "<f2", (count, 1)), ("first", "<i2", (count, 1)), ("codes", "u1", (count, length))])


_PACKED = np.dtype(
    [
        *((name, np.dtype(("<f2", size)) if name in _UNROUNDED else _runs(1, size)) for name, size in BLOCKS.items()),
        ("greatest differences", "<f2", len(BLOCKS)),
        ("differences", "u1", (_VALUES + 1) // 2),
        ("fluctuation", _runs(1, 20 * 60)),
        ("histogram", _runs(1, 20 * 50)),  # In thousandths, or its step would be too small for half precision.
        ("cluster shares", _runs(1, 30)),
        ("cluster means", _runs(19, 30)),
        ("cluster variances", _runs(1, 30 * 19)),  # As logarithms.
    ]
)
_UNPACKED = np.dtype([(name, np.float32, RECORD[name].shape) for name in RECORD.names or ()])


def pack(records: NDArray) -> list[bytes]:
    """What to store for one record, or for each of (n,)."""
    records = np.atleast_1d(records)
    packed = np.zeros(len(records), _PACKED)
    means, differences = records["descriptor"].astype(np.float32).transpose(1, 0, 2)
    codes = np.zeros((len(records), _VALUES + 1), np.uint8)
    for place, (name, span) in enumerate(_SPANS.items()):
        if name in _UNROUNDED:
            packed[name] = means[:, span]
        else:
            _round(means[:, span], packed[name])
        sizes = np.abs(differences[:, span])
        packed["greatest differences"][:, place] = greatest = sizes.max(axis=1)
        codes[:, span] = 7 + np.rint(7 * np.copysign(np.sqrt(sizes / (greatest[:, None] + 1e-9)), differences[:, span]))
    packed["differences"] = codes[:, ::2] << 4 | codes[:, 1::2]
    shares, centres, variances = np.split(records["signature"].astype(np.float32), [1, 20], axis=2)
    _round(records["fluctuation"], packed["fluctuation"])
    _round(records["histogram"] * np.float32(1000), packed["histogram"])
    _round(shares, packed["cluster shares"])
    _round(centres.transpose(0, 2, 1), packed["cluster means"])
    _round(np.log(np.maximum(variances, 1e-3)), packed["cluster variances"])
    return [each.tobytes() for each in packed]


def unpack(stored: Sequence[bytes]) -> NDArray:
    """(n,) records with the fields of `RECORD`, as float32."""
    records = np.empty(len(stored), _UNPACKED)
    records["descriptor"][:, 0] = unpack_field(stored, "means")
    records["descriptor"][:, 1] = unpack_field(stored, "differences")
    for field in ("fluctuation", "histogram", "signature"):
        records[field] = unpack_field(stored, field)
    return records


def unpack_field(stored: Sequence[bytes], field: Field) -> NDArray[np.float32]:
    """One field of n records. "means" and "differences" are the two rows of the descriptor, (n, values) each."""
    plain = np.array([len(each) == RECORD.itemsize for each in stored], bool)
    if not plain.any():
        return _from_packed(np.frombuffer(b"".join(stored), _PACKED), field)
    if plain.all():
        records = np.frombuffer(b"".join(stored), RECORD)
        row = {"means": 0, "differences": 1}.get(field)
        return (records[field] if row is None else records["descriptor"][:, row]).astype(np.float32)
    places = [np.flatnonzero(plain), np.flatnonzero(~plain)]
    parts = [unpack_field([stored[place] for place in some.tolist()], field) for some in places]
    return np.concatenate(parts)[np.argsort(np.concatenate(places))]


def _from_packed(packed: NDArray, field: Field) -> NDArray[np.float32]:
    count = len(packed)
    if field == "means":
        means = np.empty((count, _VALUES), np.float32)
        for name, span in _SPANS.items():
            means[:, span] = packed[name] if name in _UNROUNDED else _restore(packed[name])[:, 0]
        return means
    if field == "differences":
        codes = np.stack([packed["differences"] >> 4, packed["differences"] & 15], axis=2).reshape(count, _VALUES + 1)
        greatest = packed["greatest differences"].astype(np.float32)
        return _SHARES[codes[:, :_VALUES]] * greatest.repeat(list(BLOCKS.values()), axis=1)
    if field == "signature":
        shares = _restore(packed["cluster shares"]).reshape(count, 30, 1)
        variances = np.exp(_restore(packed["cluster variances"])).reshape(count, 30, 19)
        centres = _restore(packed["cluster means"]).transpose(0, 2, 1)
        return np.concatenate([shares / np.maximum(shares.sum(axis=1, keepdims=True), 1e-9), centres, variances], 2)
    values = _restore(packed[field]).reshape(count, *RECORD[field].shape)
    return values * np.float32(1e-3) if field == "histogram" else values


def _round(values: NDArray, runs: NDArray) -> None:
    """Every value becomes a whole multiple of its run's step, so that 0 stays exactly 0."""
    values = values.astype(np.float32).reshape(runs["codes"].shape)
    low, high = (np.nan_to_num(extreme.reduce(values, axis=2, keepdims=True)) for extreme in (np.fmin, np.fmax))
    # The second bound keeps `first` within its 16 bits, and the third the step above 0.
    runs["step"] = np.maximum((high - low) / 252, np.abs(low) / 16000).clip(1e-4)
    step = runs["step"].astype(np.float32)
    runs["first"] = np.rint(low / step)
    runs["codes"] = np.nan_to_num(np.rint(values / step) - runs["first"], nan=_GAP)


def _restore(runs: NDArray) -> NDArray[np.float32]:
    values = runs["codes"].astype(np.float32)
    values += runs["first"].astype(np.float32)
    values *= runs["step"].astype(np.float32)
    if runs["codes"].max(initial=0) == _GAP:
        values[runs["codes"] == _GAP] = np.nan
    return values
