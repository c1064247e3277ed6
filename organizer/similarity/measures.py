"""The measures of similarity, and their fusion into one vector per track.

Each measure gives vectors whose mean squared distance is about 2. Side by side, each scaled by the root of its
weight, a Gaussian kernel on them is the weighted product of the measures' own kernels (Song and Zhang, 2008).
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Self

import numpy as np
from numpy.typing import NDArray

from organizer.features.layout import BLOCKS
from organizer.similarity.gaps import GapFiller
from organizer.similarity.geometry import Projection, bounded, fit_blocks, fit_plain, unit

WEIGHTS = {"descriptor": 0.94, "mfcc-emd": 0.02, "fluctuation": 0.02, "histogram": 0.02, "deep": 0.75}

# The deep analyses of some rows, by row number: (2, values) each.
Deep = Mapping[int, NDArray]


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


def raw_values(measure: str, records: NDArray) -> NDArray:
    """One row per record for one of the paper's three measures."""
    if measure == "mfcc-emd":
        return _signature_sketch(records["signature"])
    return records[measure].reshape(len(records), -1)


@dataclass(frozen=True)
class Fusion:
    projections: dict[str, Projection]
    fill_gaps: GapFiller
    # Predicts the deep vector from the others, for tracks that the deep pass has not reached.
    stand_in: NDArray

    @classmethod
    def fit(cls, measures: Sequence[str], records: NDArray, deep: Deep) -> Self:
        projections, stand_in = {}, np.zeros((0, 0), np.float32)
        means, differences = records["descriptor"].transpose(1, 0, 2)
        fill_gaps = GapFiller.fit(means)
        for measure in measures:
            if measure == "descriptor":
                sizes = list(BLOCKS.values())
                projections[measure] = fit_blocks(fill_gaps(means), differences, sizes, per_block=32, size=256)
            elif measure != "deep":
                projections[measure] = fit_plain(raw_values(measure, records), 48 if measure == "mfcc-emd" else 24)
        if "deep" in measures:
            means, differences = np.array(list(deep.values())).transpose(1, 0, 2)
            projection = fit_blocks(means, differences, [means.shape[1] // 3] * 3, per_block=128, size=128)
            others = cls(projections, fill_gaps, stand_in).embed(records[list(deep)], {})
            ridge = np.linalg.solve(others.T @ others + np.eye(others.shape[1]), others.T)
            stand_in = (ridge @ unit(projection(means))).astype(np.float32)
            projections["deep"] = projection
        return cls(projections, fill_gaps, stand_in)

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, NDArray]) -> Self:
        names = arrays["measures"].tolist()
        projections = {name: Projection(*(arrays[f"{name} {part}"] for part in Projection._fields)) for name in names}
        return cls(projections, GapFiller(*(arrays[f"gaps {part}"] for part in GapFiller._fields)), arrays["stand-in"])

    def to_arrays(self) -> dict[str, NDArray]:
        parts: dict[str, Projection | GapFiller] = {**self.projections, "gaps": self.fill_gaps}
        arrays = {f"{name} {key}": array for name, part in parts.items() for key, array in part._asdict().items()}
        return arrays | {"measures": np.array(list(self.projections), str), "stand-in": self.stand_in}

    @property
    def weights(self) -> dict[str, float]:
        total = sum(WEIGHTS[measure] for measure in self.projections)
        return {measure: WEIGHTS[measure] / total for measure in self.projections}

    @property
    def columns(self) -> dict[str, slice]:
        ends = np.cumsum([0, *(projection.axes.shape[1] for projection in self.projections.values())]).tolist()
        return {measure: slice(*span) for measure, span in zip(self.projections, pairwise(ends), strict=True)}

    def embed(self, records: NDArray, deep: Deep) -> NDArray[np.float32]:
        parts = [np.zeros((len(records), 0), np.float32)]
        for measure, projection in self.projections.items():
            if measure == "descriptor":
                part = unit(projection(self.fill_gaps(records[measure][:, 0])))
            elif measure == "deep":
                part = np.hstack(parts) @ self.stand_in
                if deep:
                    part[list(deep)] = projection(np.array([halves[0] for halves in deep.values()]))
                part = unit(part)
            else:
                part = bounded(projection(raw_values(measure, records)))
            parts.append(part * np.float32(self.weights[measure] ** 0.5))
        return np.hstack(parts)
