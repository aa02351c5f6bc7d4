"""Check a compensator without chance, by moving one point of the sample about."""

import itertools
from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from pointproc._util.checks import Floats
from pointproc._util.frozen import cached_property
from pointproc.geometry import Box, Rectangles, Region, increment
from pointproc.normalisation import Normalisation
from pointproc.processes import EmpiricalPointProcess, Filtration, SetIndexedProcess
from pointproc.processes.simulation.realisations import Realisations
from pointproc.testing.failures import fail
from pointproc.testing.placement import rounding_at

_NARROW = 0.02  # the most that log R falls across the increment on which the mean is checked
_LOG_NEVER = np.log(1e-12)  # of the mean count in an orthant that no sample will ever visit
_MOST_ORTHANTS, _PROBES = 4, 6


def check_by_quadrature(
    process: EmpiricalPointProcess,
    candidate: SetIndexedProcess,
    filtration: Filtration,
    rng: np.random.Generator,
) -> None:
    """Check locality, predictability and the mean on large and small increments.

    With n above one, the other points lie in the increment's strong past. Given that past, the
    process is a single jump.
    """
    trials = [
        x for x in independent_draws(process, candidate, filtration, rng) if x.rounding < 1e-4
    ]
    for trial in trials:
        trial.check_positions(rng)
    for trial in trials:
        replace(trial, s=trial.close_to_t).check_mean()


@dataclass(frozen=True)
class _Trial:
    """One increment (s, t]. ``seen`` is a place in its strong past."""

    process: EmpiricalPointProcess
    candidate: SetIndexedProcess
    filtration: Filtration
    seen: Floats
    s: Floats
    t: Floats

    @property
    def region(self) -> Region:
        return increment(self.s, self.t) if self.s.any() else Box(self.t)

    @cached_property
    def close_to_t(self) -> Floats:
        """A corner between s and t, from which the risk falls only a little to t."""
        corners = self.t - np.outer(0.5 ** np.arange(1, 60), self.t - self.s)
        log_risks = self.filtration.log_risk(self.process, np.r_[corners, [self.t]])
        return corners[np.argmax(log_risks[:-1] <= log_risks[-1] + _NARROW)]

    @cached_property
    def rounding(self) -> float:
        """The share of the way from that corner to t that rounding a point can be worth."""
        gaps = np.abs(self.t - self.close_to_t)
        return float((rounding_at(self.process, self.t) / gaps).sum()) if gaps.all() else np.inf

    @property
    def _just_inside(self) -> Floats:
        return self.t - (1e-9 + self.rounding) * (self.t - self.close_to_t)

    def _original(self, local: Floats) -> Floats:
        return np.asarray(self.process.local_map.origin) + self._offsets(local)

    def _offsets(self, local: Floats) -> Floats:
        local_map = self.process.local_map
        offsets = local * np.nan_to_num(local_map.scales_of(local), nan=1.0)
        return local_map.to_original(Rectangles(offsets, offsets)).low

    def _sample(self, point: Floats) -> Floats:
        return np.r_[[point], self._original(self.seen[None]).repeat(self.process.n - 1, axis=0)]

    def _values(self, points: Floats) -> Floats:
        return self.candidate.evaluate(list(map(self._sample, points)), [self.region])[:, 0]

    def _on_whole_box(self) -> float:
        sample = self._sample(self._original(self._just_inside[None])[0])
        return abs(float(self.candidate.evaluate([sample], [Box(self.t)])[0, 0]))

    def _probes(self, rng: np.random.Generator) -> Floats:
        """Return draws from the law, and places before, in and beyond the increment."""
        places = [self.seen, (self.s + self.t) / 2, self.t * 1.05, -self.t / 2]
        mixed = itertools.product(*np.transpose(places[:3]))
        local = np.array([places[3], *itertools.islice(mixed, 27)])
        points = [self.process.law.sample(_PROBES, rng=rng), self._original(local)]
        for member in getattr(self.filtration, "processes", []):
            scale = member.local_map.scale_in(tuple(np.sign(self.t).astype(int).tolist()))
            if member.local_map == Normalisation(member.at.finite, member.scale):
                points.append(np.add(member.local_map.at, scale * np.array(places[:3])))
        rows = np.concatenate(points)
        low, high = np.array(self.process.law.bounds, dtype=float).T
        return rows[((low < rows) & (rows < high)).all(axis=1)]

    def check_positions(self, rng: np.random.Generator) -> None:
        """A point may matter only through how much of the increment it was at risk in."""
        points, signs, slack = (
            self._probes(rng),
            np.sign(self.t),
            (1e-6 + self.rounding) * self._on_whole_box(),
        )
        orthant = tuple(signs.astype(int).tolist())
        exits = self.filtration.exits(self.process, Realisations.of(points), orthant)
        at_risk = (exits > np.abs(self.s)).all(axis=1)
        values = self._values(points)
        for point, value in zip(points[~at_risk], values[~at_risk], strict=True):
            if abs(value) > slack:
                finding = f"no point is at risk in the set, yet the candidate gives it {value:.6g}"
                raise fail("locality", finding, set=self.region, sample=self._sample(point))
        if at_risk.any():
            twins = self._original(signs * np.minimum(exits[at_risk], np.abs(self._just_inside)))
            rows = zip(points[at_risk], values[at_risk], twins, self._values(twins), strict=True)
            for point, value, twin, other in rows:
                if abs(value - other) > slack:
                    finding = (
                        "two samples are at risk in the same part of the set, yet the candidate "
                        f"gives it {value:.6g} and {other:.6g}"
                    )
                    samples = {"sample": self._sample(point), "other sample": self._sample(twin)}
                    raise fail("predictability", finding, set=self.region, **samples)

    def check_mean(self) -> None:
        """By parts, E Λ(C) is ∫ R dG, where G(e) is Λ(C) for a point that exits at e.

        R falls along every axis, so its values at the corners of each cell bracket the integral.
        """
        dim, cells = len(self.t), 8 if len(self.t) < 3 else 4
        axes = np.linspace(self.s, self._just_inside, cells + 1).T
        exits = _grid(axes[:, 1:])
        gains = np.pad(self._values(self._original(exits)).reshape([cells] * dim), [(1, 0)] * dim)
        for axis in range(dim):
            gains = np.diff(gains, axis=axis)
        least, most = (
            np.exp(self.filtration.log_risk(self.process, u)) for u in (exits, _grid(axes[:, :-1]))
        )
        mean, doubt = gains.ravel() @ (most + least) / 2, np.abs(gains.ravel()) @ (most - least) / 2
        expected = self.process.mean(self.region) / self.process.n
        doubt += (1e-4 + 10 * self.rounding) * expected + 2**dim * 1e-8 * self._on_whole_box()
        if abs(mean - expected) > doubt:
            finding = (
                f"over the first point, the candidate averages {mean:.6g}, and not {expected:.6g}"
            )
            raise fail(
                "mean", finding, set=self.region, sample=self._sample(self._original(exits)[-1])
            )


def _grid(axes: Floats) -> Floats:
    return np.stack(np.meshgrid(*axes, indexing="ij"), axis=-1).reshape(-1, len(axes))


def independent_draws(
    process: EmpiricalPointProcess,
    candidate: SetIndexedProcess,
    filtration: Filtration,
    rng: np.random.Generator,
) -> Iterator[_Trial]:
    """Put each increment's far corner on a draw from the law, where there is surely mass."""
    local_map = process.local_map
    reach = (filtration.domain(process.dim) & candidate.defined_on).reach
    signs = [
        x
        for x in process.measure.orthants_at(local_map.at)
        if local_map.has_scale(x) and x in reach
    ]
    for index in rng.permutation(len(signs))[:_MOST_ORTHANTS]:
        orthant, scale = signs[index], local_map.scale_in(signs[index])
        box = Rectangles.between(scale * reach[orthant][None]).clip(
            *process.measure.extent(local_map.at)
        )
        if process.measure.log_masses(local_map.at, box)[0] + np.log(process.n) < _LOG_NEVER:
            continue
        draws = process.measure.draw_in(local_map.at, box.low[0], box.high[0], 40, rng) / scale
        start, by_size = (
            box.near[0] / scale,
            np.argsort(np.abs(draws - box.near / scale).min(axis=1)),
        )
        by_size = by_size[np.isfinite(draws[by_size]).all(axis=1)]  # not those at a far end
        for level, share in [(0.7, 0.9), (0.5, 0.4), (0.2, 0.1 * (process.n > 1 or start.any()))]:
            if not len(by_size):
                break
            t = draws[by_size[int(level * len(by_size))]]
            s = start + share * (t - start)
            yield _Trial(process, candidate, filtration, (start + s) / 2, s, t)
