"""Fit our GP classifier and scikit-learn's side by side, on the same folds of a feature table.

    python benchmarks/gp.py TABLE.csv [--folds 3]

All get the same standardised rows, the logistic likelihood and the Laplace approximation, and maximise the marginal
likelihood: ours for all genres at once, scikit-learn's for each in turn. Ours runs with its default kernel, and
with a plain SE kernel (scikit-learn's default family) from the very values that scikit-learn starts from.
Times are processor seconds on one thread.
"""

import argparse
import time
from collections import defaultdict

import numpy as np
from sklearn.gaussian_process import GaussianProcessClassifier
from threadpoolctl import threadpool_limits

from organizer.evaluation.splits import make_folds
from organizer.evaluation.tables import read_feature_table
from organizer.learn.gp import GPClassifier
from organizer.learn.gp.classifier import START_VARIANCE
from organizer.learn.gp.kernels import make_kernel

THEIRS = "scikit-learn"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("table", help="a CSV with a genre column and numeric features")
    parser.add_argument("--folds", type=int, default=10, help="how many of the ten folds to run")
    arguments = parser.parse_args()
    table = read_feature_table(arguments.table)
    genres = table.examples.classes
    results: dict[str, list[tuple[float, float]]] = defaultdict(list)

    for fold, (train, test) in enumerate(make_folds(len(genres), genres, None, 10, seed=0)[: arguments.folds]):
        X = table.features.scaled_by(train).matrix
        kernel = make_kernel("se", X[train], variance=START_VARIANCE)
        models = {"ours": GPClassifier(), "ours, SE": GPClassifier(kernel), THEIRS: GaussianProcessClassifier(kernel)}
        for name, model in models.items():
            start = time.process_time()
            model.fit(X[train], genres[train])
            seconds, accuracy = time.process_time() - start, model.score(X[test], genres[test])
            results[name].append((seconds, accuracy))
            print(f"fold {fold}  {name:12} {seconds:6.1f} s  accuracy {accuracy:.3f}", flush=True)

    means = {name: np.mean(values, axis=0) for name, values in results.items()}
    for name, (seconds, accuracy) in means.items():
        print(f"mean    {name:12} {seconds:6.1f} s  accuracy {accuracy:.3f}  speed {means[THEIRS][0] / seconds:.1f}")


if __name__ == "__main__":
    with threadpool_limits(1):
        main()
