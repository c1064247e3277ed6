import numpy as np
import pytest
from scipy.integrate import quad
from scipy.special import expit, ndtr
from scipy.stats import multivariate_normal, norm
from sklearn.datasets import make_blobs
from sklearn.gaussian_process import GaussianProcessClassifier, GaussianProcessRegressor
from sklearn.gaussian_process.kernels import RBF, ConstantKernel, WhiteKernel

from organizer.learn.gp import GPClassifier, GPRegressor
from organizer.learn.gp.classifier import START_VARIANCE, Evidence
from organizer.learn.gp.inference import expectation_propagation
from organizer.learn.gp.kernels import covariance, make_kernel
from organizer.learn.gp.likelihoods import LIKELIHOODS
from organizer.learn.gp.priors import ExactPrior

KERNELS = ["lin", "se", "rq", "mat3", "LIN + rq", "se+rq"]
VARIANTS = [(likelihood, inference) for likelihood in ("logistic", "erf") for inference in ("laplace", "ep")]


def blobs(count, classes=3):
    return make_blobs(count, n_features=4, centers=classes, cluster_std=1.2, center_box=(-2, 2), random_state=1)


def test_kernels_follow_their_formulas():
    x, y = np.array([[1.0, 2.0]]), np.array([[4.0, 6.0]])

    def value(name, *parameters):
        kernel = make_kernel(name, np.vstack([x, y])).clone_with_theta(np.log(parameters))
        return covariance(kernel, x, y).item()

    u = np.sqrt(3) * 5 / 4
    assert value("lin", 0.25) == pytest.approx((16 + 1) / 4)
    assert value("se", 2, 4) == pytest.approx(2 * np.exp(-25 / 32))
    assert value("rq", 2, 3, 4) == pytest.approx(2 * (1 + 25 / (2 * 3 * 16)) ** -3)
    assert value("mat3", 2, 4) == pytest.approx(2 * (1 + u) * np.exp(-u))


@pytest.mark.parametrize("name", KERNELS)
def test_fast_covariance_equals_the_kernel(name):
    X, _ = blobs(20)
    kernel = make_kernel(name, X)
    np.testing.assert_allclose(covariance(kernel, X[:7], X), kernel(X[:7], X), atol=1e-9)


@pytest.mark.parametrize(("name", "sigmoid"), [("logistic", expit), ("erf", ndtr)])
@pytest.mark.parametrize(("mean", "variance"), [(0.7, 0.01), (-3, 2), (8, 400), (-8, 0.5)])
def test_likelihood_moments_match_numerical_integration(name, sigmoid, mean, variance):
    def moment(power):
        def integrand(t):
            return t**power * sigmoid(mean + np.sqrt(variance) * t) * norm.pdf(t)

        return quad(integrand, -12, 12, epsabs=0, epsrel=1e-8, points=[-0.4])[0]

    mass, shift, square = moment(0), moment(1), moment(2)
    expected = np.log(mass), shift / mass / np.sqrt(variance), (square / mass - (shift / mass) ** 2 - 1) / variance
    at = np.array([mean]), np.array([variance])
    np.testing.assert_allclose(np.ravel(LIKELIHOODS[name].log_average(*at)), expected, atol=1e-5)
    assert LIKELIHOODS[name].average(*at).item() == pytest.approx(mass, rel=1e-5)


def test_logistic_laplace_matches_scikit_learn():
    X, y = blobs(60, classes=2)
    kernel = ConstantKernel(5.0) * RBF(2.0)
    theirs = GaussianProcessClassifier(kernel, optimizer=None).fit(X[:40], y[:40])
    ours = GPClassifier(kernel, optimise=False, tolerance=1e-8).fit(X[:40], y[:40])
    value, gradient = Evidence(kernel, X[:40], 2.0 * y[None, :40] - 1, "logistic", "laplace", 1e-8)(kernel.theta)
    expected_value, expected_gradient = theirs.log_marginal_likelihood(kernel.theta, eval_gradient=True)
    assert ours.log_marginal_likelihood_ == pytest.approx(expected_value) == value
    np.testing.assert_allclose(gradient, expected_gradient, rtol=1e-5)
    # Their average of the logistic is itself an approximation, good to three digits.
    np.testing.assert_allclose(ours.predict_proba(X[40:]), theirs.predict_proba(X[40:]), atol=1e-3)


def test_one_against_the_rest_matches_scikit_learn():
    X, y = blobs(60)
    kernel = ConstantKernel(5.0) * RBF(2.0)
    theirs = GaussianProcessClassifier(kernel, optimizer=None).fit(X[:40], y[:40])
    ours = GPClassifier(kernel, optimise=False).fit(X[:40], y[:40])
    np.testing.assert_allclose(ours.predict_proba(X[40:]), theirs.predict_proba(X[40:]), atol=2e-3)


def test_optimiser_reaches_scikit_learns_marginal_likelihood():
    X, y = blobs(80, classes=2)
    theirs = GaussianProcessClassifier(ConstantKernel() * RBF() + ConstantKernel(START_VARIANCE, "fixed")).fit(X, y)
    assert GPClassifier("se").fit(X, y).log_marginal_likelihood_ > theirs.log_marginal_likelihood_value_ - 0.05


@pytest.mark.parametrize("name", ["lin+rq", "se+mat3"])
@pytest.mark.parametrize(("likelihood", "inference"), VARIANTS)
def test_gradient_matches_finite_differences(name, likelihood, inference):
    X, y = blobs(25)
    kernel = make_kernel(name, X, variance=8)
    evidence = Evidence(kernel, X, np.where(y == np.arange(2)[:, None], 1.0, -1.0), likelihood, inference, 1e-9)
    steps = 1e-4 * np.eye(kernel.n_dims)
    expected = [(evidence(kernel.theta + step)[0] - evidence(kernel.theta - step)[0]) / 2e-4 for step in steps]
    np.testing.assert_allclose(evidence(kernel.theta)[1], expected, atol=1e-3)


def test_ep_is_close_to_the_true_evidence():
    # Under the erf likelihood the evidence is the probability of an orthant of a Gaussian.
    X, y = blobs(5, classes=2)
    K, signs = (ConstantKernel(9.0) * RBF(3.0))(X), 2.0 * y - 1
    orthant = multivariate_normal(cov=(K + np.eye(5)) * np.outer(signs, signs), seed=0).cdf(np.zeros(5))
    fit = expectation_propagation(ExactPrior(K), signs, LIKELIHOODS["erf"])
    assert fit.log_evidence == pytest.approx(np.log(orthant), abs=0.02)


@pytest.mark.parametrize(("likelihood", "inference"), VARIANTS)
def test_sparse_fit_approaches_the_exact_one(likelihood, inference):
    X, y = blobs(200)
    settings = {"likelihood": likelihood, "inference": inference, "optimise": False, "tolerance": 1e-4}
    kernel = ConstantKernel(4.0) * RBF(5.0)
    exact = GPClassifier(kernel, **settings).fit(X[:150], y[:150])
    sparse = GPClassifier(kernel, sparse_above=100, inducing=70, **settings).fit(X[:150], y[:150])
    assert len(sparse.basis_) == 70
    np.testing.assert_allclose(sparse.predict_proba(X[150:]), exact.predict_proba(X[150:]), atol=5e-3)
    assert sparse.log_marginal_likelihood_ == pytest.approx(exact.log_marginal_likelihood_, abs=0.1)


@pytest.mark.parametrize(("likelihood", "inference"), VARIANTS)
def test_far_from_all_labels_the_classifier_knows_nothing(likelihood, inference):
    X, y = blobs(45)
    kernel = make_kernel("mat3", X, variance=START_VARIANCE)  # without an offset, which would carry that far
    model = GPClassifier(kernel, likelihood=likelihood, inference=inference).fit(X, y)
    rows = np.vstack([X.mean(axis=0), np.full(4, 1e5)])
    _, variance = model.predict_latent(rows)
    assert (variance[1] > 2 * variance[0]).all()
    np.testing.assert_allclose(model.predict_proba(rows)[1], 1 / 3)


def test_a_named_kernel_need_not_stretch_to_explain_that_most_targets_are_negative():
    X, y = make_blobs(120, n_features=20, centers=8, cluster_std=6, random_state=0)
    named, plain = GPClassifier("se").fit(X, y), GPClassifier(make_kernel("se", X, variance=START_VARIANCE)).fit(X, y)
    assert named.log_marginal_likelihood_ > plain.log_marginal_likelihood_
    assert named.kernel_.k1.k2.length_scale < plain.kernel_.k2.length_scale


@pytest.mark.parametrize("settings", [{"kernel": "se+cubic"}, {"likelihood": "tanh"}, {"inference": "mcmc"}])
def test_unknown_choices_are_named(settings):
    with pytest.raises(ValueError, match="Unknown .*(cubic|tanh|mcmc)"):
        GPClassifier(**settings).fit(*blobs(9))


def wave(count):
    rng = np.random.default_rng(0)
    X = rng.uniform(-2, 2, (count, 2))
    return X, 5 + 2 * np.sin(X[:, 0]) + rng.normal(0, 0.3, count)


@pytest.mark.parametrize("name", KERNELS)
def test_regression_matches_scikit_learn(name):
    X, y = wave(80)
    ours = GPRegressor(name).fit(X[:70], y[:70])
    theirs = GaussianProcessRegressor(ours.kernel_ + WhiteKernel(ours.noise_), optimizer=None, normalize_y=True)
    expected = theirs.fit(X[:70], y[:70]).predict(X[70:], return_std=True)
    np.testing.assert_allclose(ours.predict(X[70:], return_std=True), expected, atol=1e-5)


def test_sparse_regression_finds_the_noise_and_the_exact_answer():
    X, y = wave(250)
    exact = GPRegressor().fit(X[:200], y[:200]).predict(X[200:], return_std=True)
    sparse = GPRegressor(sparse_above=100, inducing=40).fit(X[:200], y[:200]).predict(X[200:], return_std=True)
    np.testing.assert_allclose(sparse, exact, atol=0.01)
    assert np.median(sparse[1]) == pytest.approx(0.3, rel=0.15)


def test_one_rating_on_a_known_scale_says_little_about_distant_rows():
    mean, deviation = GPRegressor(scale=0.5).fit([[0.0, 0.0]], [0.8]).predict([[0, 0], [9, 9]], return_std=True)
    assert mean == pytest.approx([0.8 / 1.3, 0])
    assert deviation[1] > 0.5
