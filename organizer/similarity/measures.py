"""The measures of similarity, and their fusion into one vector per track.

Each measure gives vectors whose mean squared distance is about 2. Side by side, each scaled by the root of its
weight, a Gaussian kernel on them is the weighted product of the measures' own kernels (Song and Zhang, 2008).
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from organizer.features.layout import BLOCKS
from organizer.similarity.agreement import deserved_share
from organizer.similarity.gaps import GapFiller
from organizer.similarity.geometry import Projection, bounded, fit_blocks, fit_flattened, fit_plain, unit
from organizer.similarity.tempo import beat_peaks, steadiness

# Chosen with benchmarks/accuracy.py. Those of "tempo" and "deep" are the most that a library gives them.
WEIGHTS = {"descriptor": 0.94, "mfcc-emd": 0.02, "fluctuation": 0.02, "histogram": 0.02, "tempo": 0.15, "deep": 0.65}
_SIZES = {"mfcc-emd": 48, "fluctuation": 24, "histogram": 24, "tempo": 32}  # dimensions
_FEWEST_FOR_TEMPO = 2 * _SIZES["tempo"]  # With fewer tracks, its axes are those tracks' noise.
_PLAIN = WEIGHTS.keys() - {"deep"}


class Encoded(NamedTuple):
    """One encoder's analyses of some tracks. `rows`: (n,) rising indices into the records. `values`: (n, 2, size)."""

    architecture: str
    rows: NDArray[np.intp]
    values: NDArray


# Each encoder is a measure of its own: "deep", "deep 2" and so on.
Deep = Sequence[Encoded]
# An array of `RECORD`, or its fields by name.
Records = NDArray | Mapping[str, NDArray]


def _signature_sketch(signatures: NDArray) -> NDArray:
    """Vectors whose distances follow the EMD closely enough to choose a shortlist.

    Mean and root covariance give the cost of moving one Gaussian onto another. The KL ground cost also charges for
    clusters of unequal width, which the mean log variance stands for.
    """
    signatures = signatures.astype(np.float32)
    shares, (means, variances) = signatures[..., :1], np.split(signatures[..., 1:], 2, axis=-1)
    centre, within = (shares * means).sum(axis=1), (shares * variances).sum(axis=1)
    # A cluster's usual deviation falls with the order of the coefficient.
    usual = np.linspace(5, 2.5, centre.shape[1], dtype=np.float32)
    apart = (means - centre[:, None]) / usual
    covariance = (shares * apart).transpose(0, 2, 1) @ apart + np.eye(len(usual)) * (within / usual**2)[:, None]
    values, vectors = np.linalg.eigh(covariance)
    root = (vectors * np.sqrt(np.maximum(values, 0))[:, None]) @ vectors.transpose(0, 2, 1)
    return np.hstack([centre / usual, root.reshape(len(root), -1), 0.7 * (shares * np.log(variances)).sum(axis=1)])


def raw_values(measure: str, records: Records) -> NDArray:
    """One row per record for "tempo" or one of the paper's three measures."""
    if measure == "tempo":
        return beat_peaks(records["fluctuation"])
    if measure == "mfcc-emd":
        return _signature_sketch(records["signature"])
    return records[measure].reshape(len(records[measure]), -1)


def _fit_encoder(encoded: Encoded) -> Projection:
    from organizer.features.encoders import ARCHITECTURES

    means, differences = encoded.values.transpose(1, 0, 2)
    architecture = ARCHITECTURES[encoded.architecture]
    if architecture.TRAINED_ON_MUSIC:
        return fit_flattened(means, 32)
    # Any other network also hears much that is no matter of genre. What changes within a track shows what that is.
    blocks = [means.shape[1] // architecture.LAYERS] * architecture.LAYERS
    return fit_blocks(means, differences, blocks, per_block=128, size=128)


def _shares(weights: Mapping[str, float]) -> dict[str, float]:
    return {measure: weight / sum(weights.values()) for measure, weight in weights.items()}


@dataclass(frozen=True)
class Fusion:
    projections: dict[str, Projection]  # the encoders' come last
    weights: dict[str, float]  # they sum to 1
    fill_gaps: GapFiller
    # For each encoder, a matrix that predicts its vector from the other measures, for tracks that it has not reached.
    stand_ins: dict[str, NDArray]

    @classmethod
    def fit(cls, measures: Sequence[str], records: NDArray, deep: Deep) -> Self:
        projections, stand_ins = {}, {}
        means, differences = records["descriptor"].transpose(1, 0, 2)
        fill_gaps = GapFiller.fit(means)
        for measure in measures:
            if measure == "descriptor":
                sizes = list(BLOCKS.values())
                projections[measure] = fit_blocks(fill_gaps(means), differences, sizes, per_block=32, size=256)
            elif measure != "deep":
                projections[measure] = fit_plain(raw_values(measure, records), _SIZES[measure])
        weights = {measure: WEIGHTS[measure] for measure in projections}
        if "tempo" in weights and len(weights) > 1:
            weights["tempo"] *= steadiness(raw_values("tempo", records)) * (len(records) >= _FEWEST_FOR_TEMPO)
            if not weights["tempo"]:
                del weights["tempo"], projections["tempo"]
        if "deep" in measures:
            plain = cls(projections, weights, fill_gaps, {})._plain_parts(records)
            for number, encoded in enumerate(deep, 1):
                name = "deep" if number == 1 else f"deep {number}"
                projections[name] = _fit_encoder(encoded)
                others, vectors = plain[encoded.rows], unit(projections[name](encoded.values[:, 0]))
                gram = others.T @ others + np.eye(others.shape[1], dtype=np.float32)
                stand_ins[name] = np.linalg.solve(gram, others.T @ vectors)
                share = deserved_share(others, vectors) if "descriptor" in projections else 1
                # Encoders hear partly the same, so together they count for less than their sum.
                weights[name] = WEIGHTS["deep"] * share / len(deep) ** 0.5
        return cls(projections, _shares(weights), fill_gaps, stand_ins)

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, NDArray]) -> Self:
        names = arrays["measures"].tolist()
        return cls(
            {name: Projection(*(arrays[f"{name} {part}"] for part in Projection._fields)) for name in names},
            dict(zip(names, arrays["measure weights"].tolist(), strict=True)),
            GapFiller(*(arrays[f"gaps {part}"] for part in GapFiller._fields)),
            {name: arrays[f"{name} stand-in"] for name in names if name.startswith("deep")},
        )

    def to_arrays(self) -> dict[str, NDArray]:
        parts: dict[str, Projection | GapFiller] = {**self.projections, "gaps": self.fill_gaps}
        arrays = {f"{name} {key}": array for name, part in parts.items() for key, array in part._asdict().items()}
        arrays |= {f"{name} stand-in": matrix for name, matrix in self.stand_ins.items()}
        weights = np.array(list(self.weights.values()))
        return arrays | {"measures": np.array(list(self.projections), str), "measure weights": weights}

    @property
    def columns(self) -> dict[str, slice]:
        ends = np.cumsum([0, *(projection.axes.shape[1] for projection in self.projections.values())]).tolist()
        return {measure: slice(*span) for measure, span in zip(self.projections, pairwise(ends), strict=True)}

    def part(self, vectors: NDArray, measure: str) -> NDArray:
        """One measure's columns of fused `vectors`, on its own scale. "deep" gives those of all the encoders."""
        names = list(self.stand_ins) if measure == "deep" else [measure]
        span = slice(self.columns[names[0]].start, self.columns[names[-1]].stop)
        return vectors[:, span] / np.float32(sum(self.weights[name] for name in names) ** 0.5)

    def embed(self, records: Records, deep: Deep) -> NDArray[np.float32]:
        """`deep` must have the encoders that the fusion was fitted with, in the same order."""
        plain = self._plain_parts(records)
        parts = [plain * np.float32(sum(self.weights[name] for name in self.weights if name in _PLAIN) ** 0.5)]
        for (name, stand_in), encoded in zip(self.stand_ins.items(), deep, strict=bool(self.stand_ins)):
            part = plain @ stand_in
            if len(encoded.rows):
                part[encoded.rows] = self.projections[name](encoded.values[:, 0])
            parts.append(unit(part) * np.float32(self.weights[name] ** 0.5))
        return np.hstack(parts)

    def _plain_parts(self, records: Records) -> NDArray[np.float32]:
        """The fusion of the measures that need no encoder."""
        parts = [np.zeros((len(records["descriptor"]), 0), np.float32)]
        for measure, share in _shares({name: self.weights[name] for name in self.weights if name in _PLAIN}).items():
            projection = self.projections[measure]
            if measure == "descriptor":
                part = unit(projection(self.fill_gaps(records[measure][:, 0])))
            else:
                part = bounded(projection(raw_values(measure, records)))
            parts.append(part * np.float32(share**0.5))
        return np.hstack(parts)
