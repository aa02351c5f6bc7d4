"""A normal prior whose variances are learnt from the evidence."""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
from scipy import linalg

from pointproc._util.checks import Floats
from pointproc._util.frozen import cached_property

_LONGEST_STEP = 1.5  # in any log variance


class Likelihood(NamedTuple):
    """The function ``exp(shift @ w - w @ precision @ w / 2)`` of coefficients w."""

    precision: Floats
    shift: Floats


@dataclass(frozen=True, eq=False)
class Prior:
    """Coefficients that are a sum of ``atoms``, each column with its own normal amplitude.

    The amplitudes have the log variances ``base + loadings @ state``, and the ``state`` is
    standard normal before the data are seen.
    """

    atoms: Floats
    base: Floats
    loadings: Floats
    state: Floats

    @classmethod
    def of(cls, atoms: Floats, base: Floats, loadings: Floats) -> "Prior":
        """Return the prior before anything is learnt."""
        return cls(atoms, base, loadings, np.zeros(loadings.shape[1]))

    @cached_property
    def scaled_atoms(self) -> Floats:
        """The atoms, times their standard deviations."""
        return self.atoms * np.exp((self.base + self.loadings @ self.state) / 2)

    @cached_property
    def root(self) -> Floats:
        """The Cholesky factor of the covariance."""
        covariance = self.scaled_atoms @ self.scaled_atoms.T
        covariance[np.diag_indices_from(covariance)] *= 1 + 1e-11
        return linalg.cholesky(covariance, lower=True, check_finite=False)


class Posterior:
    """A prior times a likelihood, with its ``mean`` and a ``root`` of its covariance."""

    def __init__(self, prior: Prior, likelihood: Likelihood) -> None:
        self.prior, self.likelihood = prior, likelihood
        inner = prior.root.T @ likelihood.precision @ prior.root
        # The ridge keeps rounding from making a very sharp likelihood indefinite.
        inner[np.diag_indices_from(inner)] = 1 + (1 + 1e-13) * inner.diagonal()
        self._white_root = linalg.lapack.dtrtri(np.linalg.cholesky(inner), lower=True)[0].T
        self.root = prior.root @ self._white_root
        self._pull = likelihood.shift @ self.root
        self.mean = self.root @ self._pull

    def improved_prior(self, share: float = 1.0) -> Prior:
        """Return the prior after a share of one scoring step up the evidence."""
        gradient, state_root, _ = self._evidence
        step = state_root @ (gradient @ state_root)
        step /= max(1.0, np.abs(self.prior.loadings @ step).max() / _LONGEST_STEP)
        return replace(self.prior, state=self.prior.state + share * step)

    def root_from_prior(self) -> Floats:
        """Return a root of the covariance that the uncertain state adds, to first order."""
        _, state_root, moves = self._evidence
        return self.root @ (self._white_root.T @ moves) @ state_root

    @property
    def freedom(self) -> float:
        """The effective number of coefficients that the likelihood has fitted."""
        return float(len(self.mean) - np.sum(self._white_root**2))

    @property
    def log_occam_factor(self) -> float:
        """The log evidence less the log likelihood at the mean, with the state integrated out."""
        white, state = self._white_root @ self._pull, self.prior.state
        volume = np.log(self._white_root.diagonal()).sum() + np.linalg.slogdet(self._evidence[1])[1]
        return float(volume - (white @ white + state @ state) / 2)

    @property
    def log_evidence(self) -> float:
        """The log of the likelihood's mean under the prior."""
        precision, shift = self.likelihood
        return float((shift - self.mean @ precision / 2) @ self.mean) + self.log_occam_factor

    @cached_property
    def _evidence(self) -> tuple[Floats, Floats, Floats]:
        """The gradient in the state, a root of its covariance, and how it pulls the curve."""
        prior, loadings = self.prior, self.prior.loadings
        white = linalg.lapack.dtrtri(prior.root, lower=True)[0] @ prior.scaled_atoms
        learnt = np.eye(len(white)) - self._white_root @ self._white_root.T
        amplitudes = self._white_root @ self._pull @ white
        excess = amplitudes**2 - np.einsum("ij,ij->j", white, learnt @ white)
        # The average of the observed and the expected information needs no matrix over atoms.
        moves = white @ (amplitudes[:, None] * loadings)
        information = moves.T @ learnt @ moves / 2 + (loadings.T * np.abs(excess)) @ loadings / 4
        values, vectors = np.linalg.eigh(information)
        return excess @ loadings / 2 - prior.state, vectors / np.sqrt(1 + np.abs(values)), moves
