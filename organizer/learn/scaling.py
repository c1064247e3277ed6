"""Put raw features, whose units and tails differ wildly, on one scale."""

from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import PowerTransformer, StandardScaler
from sklearn.utils.validation import check_is_fitted, validate_data

from organizer.learn.labelled import FLOATS

FITTING_ROWS = 2000  # ample for three parameters a column
# In deviations. A column that was nearly constant while fitting must not outweigh all the others later.
LIMIT = 8.0


class Standardiser(TransformerMixin, BaseEstimator):
    """Per column: zero mean, unit variance, and the skew taken out by a Yeo-Johnson transform. Uses no labels."""

    def fit(self, X: ArrayLike, y: object = None) -> Self:
        rows = validate_data(self, X, dtype=FLOATS)
        sample = rows[np.random.default_rng(0).permutation(len(rows))[:FITTING_ROWS]].astype(float)
        self.steps_ = make_pipeline(StandardScaler(), PowerTransformer()).fit(sample)
        return self

    def transform(self, X: ArrayLike) -> np.ndarray:
        check_is_fitted(self)
        scaler, power = self.steps_
        scaled = scaler.transform(validate_data(self, X, dtype=np.float64, reset=False))
        return np.clip(power.transform(np.clip(scaled, -100, 100)), -LIMIT, LIMIT)
