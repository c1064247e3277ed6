"""Gaussian processes, after Rasmussen and Williams (2006), "R&W" in the comments."""

from organizer.learn.gp.classifier import GPClassifier
from organizer.learn.gp.regressor import GPRegressor

__all__ = ["GPClassifier", "GPRegressor"]
