"""The priors on the frontier and on the law of depths. Their sizes are in ``calibration``."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy import linalg

from pointproc._util.checks import Floats
from pointproc.frontier import calibration
from pointproc.frontier.posterior.basis import Axis, Basis
from pointproc.frontier.posterior.prior import Prior

_LEVEL = 6.0, 0.0  # a log variance so large that the level is free, and no spread

# How the four log exponents of the depths follow log gamma, and the three ways to bend from that.
# With no bend, the law is close to a Gamma law.
_MODES = np.array([[1, 1, 0.58, 0], [0, 0, 0.42, 1], [0, 0, 1, 0], [0, -1, -0.58, 0]]).T


class Hypothesis(NamedTuple):
    """A kind of edge, with the prior of its parameters.

    They are log c, the log exponents less the ``usual`` ones, log c's slopes, and the logs of
    the factors on the ``noises`` parts of the noise whose size is learnt.
    """

    is_sharp: bool
    usual: Floats
    noises: int
    prior: Prior


def frontier_prior(basis: Basis, amplitude: float, *, is_smooth: bool = False) -> Prior:
    """Return the prior of a frontier that varies by about ``amplitude``."""
    parts = [_along(axis, is_smooth) for axis in basis.splined]
    if len(basis.degrees):
        parts.append(_polynomials(basis))
    base = np.concatenate([part.base for part in parts]) + np.log(amplitude**2 / len(basis.axes))
    loadings = linalg.block_diag(*(part.loadings for part in parts))
    atoms = linalg.block_diag(*(part.atoms for part in parts))
    return Prior.of(atoms, base, np.c_[np.full(len(base), calibration.COMMON_SPREAD), loadings])


def sharp_edge(covariates: int) -> Hypothesis:
    """Return the hypothesis of depths that start with any gamma, and no unknown noise.

    Bends are small unless the data ask for them, and then they may be large.
    """
    together, singly = calibration.BEND_SPREADS
    bends = np.c_[np.full(3, together), singly * np.eye(3)]
    prior = _depth_prior([10.0, *calibration.MODE_DEVIATIONS], bends, covariates, [])
    return Hypothesis(True, np.log(1.8) * _MODES[:, 0], 0, prior)


def noisy_edge(covariates: int, noises: int) -> Hypothesis:
    """Return the hypothesis of noise, on depths that are roughly exponential or half-normal.

    Noise hides how depths start, so without some such belief it would hide the level too.
    """
    deviations = [calibration.NOISE_DEVIATION] * noises
    prior = _depth_prior(calibration.NOISY_DEVIATIONS, np.zeros((3, 0)), covariates, deviations)
    return Hypothesis(False, np.log(calibration.NOISY_EXPONENTS), noises, prior)


def _depth_prior(
    law: Sequence[float], bends: Floats, covariates: int, noises: Sequence[float]
) -> Prior:
    """Return the prior with these deviations of log c and the modes, and of the log noises."""
    slopes = np.full(covariates, calibration.RATE_DEVIATION / np.sqrt(covariates))
    loadings = linalg.block_diag(
        np.zeros((2, 0)),
        bends,
        calibration.RATE_SPREAD * np.c_[np.ones(covariates), np.eye(covariates)],
        np.zeros((len(noises), 0)),
    )
    atoms = linalg.block_diag(1, _MODES, np.eye(covariates + len(noises)))
    return Prior.of(atoms, 2 * np.log(np.r_[law, slopes, noises]), loadings)


def _along(axis: Axis, is_smooth: bool) -> Prior:
    """Return one input's atoms: a level, a slope, bumps of three widths, and perhaps kinks."""
    u, bumps = axis.centres, calibration.SMOOTH_BUMPS if is_smooth else calibration.BUMPS
    families = [
        (np.ones((len(u), 1)), _LEVEL),
        (np.sqrt(12) * (u[:, None] - 0.5), calibration.SLOPE),
        *((_bumps(u, width, beyond=2 * width), size) for width, size in bumps.items()),
    ]
    regional = np.zeros((0, 0))
    if not is_smooth:
        # Kinks of equal variance add up to a Matérn-3/2 process. Those beyond an end look alike.
        shares = np.gradient(u) / calibration.KINK_LENGTH + np.r_[0.5, np.zeros(len(u) - 2), 0.5]
        kinks = np.exp(-np.abs(u[:, None] - u) / calibration.KINK_LENGTH) * np.sqrt(shares)
        families.append((kinks, calibration.KINKS))
        regional = calibration.REGIONAL_SPREAD * _bumps(u, calibration.REGION_WIDTH)
    atoms, sizes = zip(*families, strict=True)
    membership = np.eye(len(families)).repeat([block.shape[1] for block in atoms], axis=0)
    log_variances, spreads = np.transpose(sizes)
    regional = np.pad(regional, [(len(membership) - len(regional), 0), (0, 0)])
    loadings = np.c_[membership * spreads, regional]
    return Prior.of(np.hstack(atoms), membership @ log_variances, loadings)


def _bumps(places: Floats, width: float, beyond: float = 0) -> Floats:
    """Return Gaussian bumps whose squares add up to about one, symmetric about the middle."""
    half = np.arange(0, 0.6 + beyond, 0.9 * width)
    centres = 0.5 + np.r_[-half[:0:-1], half]
    reach = np.minimum(np.abs(places[:, None] - centres) / width, 6)  # denormals would be slow
    return 0.85 * np.exp(-(reach**2))


def _polynomials(basis: Basis) -> Prior:
    """Return variances that fall with the degree, at a pace that is learnt for each input."""
    degrees, (log_variance, spread) = basis.degrees, calibration.INTERACTIONS
    used = degrees > 0
    order, total = used.sum(axis=1) - 2, degrees.sum(axis=1)
    frequency = np.log(np.linalg.norm(degrees, axis=1).clip(1) / np.sqrt(2))
    base = log_variance - np.log(len(basis.axes) / 2) - calibration.DECAY * frequency - order
    shared = np.c_[np.full(len(base), spread), frequency, 0.3 * (total - 2), order]
    by_input = np.c_[used, 0.7 * np.log(degrees.clip(1))]
    if not basis.splined:
        # The level, and each input alone, owe nothing to the size of the interactions.
        alone = order < 0
        base[alone] = calibration.SLOPE[0] - calibration.DECAY * np.log(total[alone].clip(1))
        base[total == 0] = _LEVEL[0] + np.log(len(basis.axes))
        shared = np.c_[shared * ~alone[:, None], spread * (alone & (total > 1))]
    return Prior.of(np.eye(len(base)), base, np.c_[shared, by_input])
