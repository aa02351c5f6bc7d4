"""The numerical parts of PoissonFrontier, each against a slower way to the same number."""

import numpy as np
import pytest
from scipy import integrate, optimize, special, stats

from pointproc.frontier.posterior.depth import DepthLaw
from pointproc.frontier.posterior.prior import Likelihood, Posterior, Prior
from pointproc.frontier.posterior.projection import least_move
from pointproc.frontier.posterior.tilting import tilt


def log_likelihood(depth, parameters, seen):
    """By differences of the compensator, and not from the model's own exponent."""
    model = DepthLaw(0.7, 0.4, parameters[1:])
    before, at, after = np.exp(
        parameters[0] + model.log_cumulative_hazard(np.outer([1 - 1e-5, 1, 1 + 1e-5], depth))
    )
    return seen * np.log((after - before) / (2e-5 * depth)) - at


@pytest.mark.parametrize("seen", [True, False])
@pytest.mark.parametrize("gamma", [0.5, 1, 3])
@pytest.mark.parametrize("mean", [-0.3, 0.05, 0.3, 1])
def test_the_tilted_likelihood_and_its_derivatives(mean, gamma, seen):
    """The parameters are those of ``Tilted``, with the belief's variance in hundredths."""
    parameters, units = np.array([-0.5, gamma, 1.2 * gamma, 1.5, 0.8, 1]), np.r_[[1] * 5, 0.01]
    logs, step = np.linspace(-40, 1, 3001, retstep=True)
    depth = np.exp(logs)

    def masses(shift=0, move=0):
        *law, variance = (parameters + shift) * units
        likelihood = np.exp(log_likelihood(depth, np.array(law), seen))
        belief = np.exp(-((depth - mean - move) ** 2) / (2 * variance))
        above = special.ndtr(-(mean + move) / np.sqrt(variance)) * (not seen)
        return step * depth * likelihood * belief / np.sqrt(2 * np.pi * variance), above

    def log_mass(shift=0, move=0):
        inside, above = masses(shift, move)
        return np.log(inside.sum() + above)

    steps = 1e-3 * np.eye(6)
    scores = [(log_mass(h) - log_mass(-h)) / 2e-3 for h in steps]
    slopes = [
        (log_mass(h, 1e-3) - log_mass(-h, 1e-3) - log_mass(h, -1e-3) + log_mass(-h, -1e-3)) / 4e-6
        for h in steps
    ]
    bends = [(2 * log_mass() - log_mass(h) - log_mass(-h)) / 1e-6 for h in steps]
    sites = np.array([[mean], [0.01], [parameters[0]]])
    tilted = tilt(DepthLaw(0.7, 0.4, parameters[1:5]), *sites, np.array([seen]))
    assert tilted.log_mass[0] == pytest.approx(log_mass(), abs=2e-3)
    assert tilted.score[:, 0] * units == pytest.approx(scores, abs=2e-2)
    assert tilted.score_slope[:, 0] * units == pytest.approx(slopes, rel=0.05, abs=0.1)
    if gamma >= 1:  # below that the nodes resolve the square of the pole's logarithm only roughly
        assert tilted.information[..., 0].diagonal() * units**2 == pytest.approx(
            bends, rel=0.1, abs=0.03
        )
    slope = (log_mass(move=1e-3) - log_mass(move=-1e-3)) / 2e-3
    bend = (log_mass(move=1e-3) + log_mass(move=-1e-3) - 2 * log_mass()) / 1e-6
    assert tilted.mean[0] == pytest.approx(mean + 0.01 * slope, abs=5e-4)
    assert tilted.variance[0] == pytest.approx(0.01 + 1e-4 * bend, rel=1e-2)


@pytest.mark.parametrize("measured", [-0.4, 0, 0.15, 2])
def test_an_exponential_depth_given_a_noisy_measurement_is_a_truncated_normal(measured):
    """Jondrow, Lovell, Materov and Schmidt (1982), theorem 2, at a rate of 4."""
    depths, chances = DepthLaw(1, 0.25, np.ones(4)).given(*np.array([[measured], [0.1], [0]]))
    centre = measured - 4 * 0.1**2
    expected = stats.truncnorm(-centre / 0.1, np.inf, centre, 0.1).mean()
    assert (depths * chances).sum() == pytest.approx(expected, rel=2e-3)


def test_equal_exponents_give_a_weibull_compensator():
    depth = np.array([1e-9, 0.3, 50])
    found = DepthLaw(0.7, 0.4, np.full(4, 2.5)).log_cumulative_hazard(depth)
    assert found == pytest.approx(2.5 * np.log(depth / 0.4))


@pytest.mark.parametrize("mean", [-0.5, 0.1, 2])
def test_the_residuals_of(mean):
    belief = stats.logistic(mean, 0.1 * np.sqrt(3) / np.pi)
    chance, _ = integrate.quad(lambda s: -np.expm1(-s) * belief.pdf(s), 0, 5, epsabs=0)
    found = DepthLaw(1, 1, np.ones(4)).residuals_of(*np.array([[mean], [0.1], [0]]))
    assert found[0] == pytest.approx(-np.log1p(-chance), rel=1e-3)


def test_the_learnt_prior_maximises_the_evidence():
    rng = np.random.default_rng(0)
    atoms, loadings, data = rng.normal(size=(6, 9)), rng.normal(size=(9, 2)), rng.normal(0, 5, 6)

    def cost(state):
        covariance = atoms * np.exp(loadings @ state) @ atoms.T + np.eye(6)
        return state @ state / 2 - stats.multivariate_normal(cov=covariance).logpdf(data)

    prior = Prior.of(atoms, np.zeros(9), loadings)
    for _ in range(100):
        prior = (posterior := Posterior(prior, Likelihood(np.eye(6), data))).improved_prior()
    assert prior.state == pytest.approx(optimize.minimize(cost, [0, 0]).x, abs=1e-4)
    covariance = atoms * np.exp(loadings @ prior.state) @ atoms.T
    assert posterior.mean == pytest.approx(
        covariance @ np.linalg.solve(covariance + np.eye(6), data)
    )


def test_the_least_move_by_hand():
    move, is_binding = least_move(np.array([[1.0, 1], [2, 0], [0, 1]]), np.array([2.0, 3, -4]))
    assert move == pytest.approx([1.5, 0.5])
    assert is_binding.tolist() == [True, True, False]
