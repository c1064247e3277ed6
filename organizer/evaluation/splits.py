"""Shuffled folds, stratified by class where there are classes, that can keep each artist on one side."""

import warnings

import numpy as np
from sklearn.model_selection import GroupKFold, KFold, StratifiedGroupKFold, StratifiedKFold

from organizer.errors import OrganizerError

Split = tuple[np.ndarray, np.ndarray]


def make_folds(size: int, classes: np.ndarray | None, groups: np.ndarray | None, count: int, seed: int) -> list[Split]:
    """(train, test) row numbers for `count` folds, or for as many as so few examples allow."""
    # R² needs two test rows, and a stratified split one class that reaches every fold.
    count = min(count, size // 2 if classes is None else int(np.bincount(classes).max()))
    if count < 2:
        raise OrganizerError("There are too few examples to hold any out: it takes four ratings, or two of a genre.")
    if groups is not None:
        count = min(count, len(set(groups)))
        if count < 2:
            raise OrganizerError("--by-artist needs tracks by at least two artists.")
        splitter = GroupKFold if classes is None else StratifiedGroupKFold
    else:
        splitter = KFold if classes is None else StratifiedKFold
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "The least populated class")  # a small genre is simply not in every fold
        folds = splitter(count, shuffle=True, random_state=seed).split(np.empty(size), classes, groups)
        splits = [(train, test) for train, test in folds if len(test)]
    if any(len(train if classes is None else set(classes[train])) < 2 for train, _ in splits):
        raise OrganizerError("There are too few examples: holding some out leaves nothing to tell apart.")
    return splits
