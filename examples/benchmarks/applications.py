"""The jobs of the applications. Their own modules here compare more cases."""

import numpy as np
import pandas as pd
from scipy import stats
from scipy.spatial import KDTree
from sklearn.neighbors import NearestNeighbors

import pointproc as pp
from examples.benchmarks import extremes, frontier
from examples.benchmarks.jobs import job

rng = np.random.default_rng(0)
FIT = "`rankdata`, `genpareto.fit`"

for name, call in {
    "`tail_dependence` and its interval": lambda s: pp.extremes.tail_dependence(
        s
    ).confidence_interval(),
    "`dependence_test`": pp.extremes.dependence_test,
    "`joint_probability`": lambda s: pp.extremes.joint_probability(s, 1e-7),
}.items():

    @job(f"{name}, of a DataFrame", FIT, (1000, 10**6))
    def _(size, call=call):
        frame = pd.DataFrame(pp.copulas.Gumbel(1.5).sample(size, rng=rng))
        return lambda: call(frame), lambda: extremes.scipy_eta(frame, [1 - 4 / size**0.5])


for name in "chi", "empirical_W":

    @job(f"`{name}`", "`rankdata`, NumPy", (1000, 10**6))
    def _(size, name=name):
        sample, levels = pp.copulas.Gumbel(1.5).sample(size, rng=rng), np.linspace(0.5, 0.99, 50)
        return lambda: getattr(pp.extremes, name)(sample), lambda: extremes.numpy_chi(
            sample, levels
        )


@job("`fit_tail` and a return level's interval", "`genpareto.fit`, with no interval", (1000, 10**6))
def _(size):
    sample = rng.exponential(size=size)

    def by_hand():
        ordered = np.sort(sample)[-3 * int(size**0.5) :]
        return stats.genpareto.fit(ordered[1:] - ordered[0], floc=0)

    return lambda: pp.extremes.fit_tail(sample).return_level(1e7).confidence_interval(), by_hand


# These have their peers on their own pages, or none.
for name, call, sizes in [
    ("`extremal_index`", lambda s: pp.extremes.extremal_index(s[:, 0]), (1000, 10**6)),
    ("`fit_limit`", lambda s: pp.inference.fit_limit(s, at=(1, 1)), (1000, 10**6)),
    ("`fit`, Gumbel", lambda s: pp.inference.fit(pp.copulas.Gumbel, s), (1000, 10**6)),
    ("`select`", pp.inference.select, (1000, 50_000)),
    ("`fit_joint`", lambda s: pp.extremes.fit_joint(-np.log1p(-s)), (1000, 10**6)),
    ("`dimension`", pp.neighbours.dimension, (1000, 10**5)),
]:

    @job(name, None, sizes)
    def _(size, call=call):
        sample = pp.copulas.Gumbel(1.5).sample(size, rng=rng)
        return (lambda: call(sample),)


for dim, peer, search in [
    (1, "`KDTree`", lambda sample, at, k: KDTree(sample).query(at, k)),
    (
        3,
        "`NearestNeighbors`",
        lambda s, at, k: NearestNeighbors(n_neighbors=k).fit(s).kneighbors(at),
    ),
]:

    @job(f"`density` with intervals, d = {dim}, at a tenth as many points", peer, (1000, 10**6))
    def _(size, dim=dim, search=search):
        sample, at = rng.normal(size=(size, dim)), rng.normal(size=(size // 10, dim))
        k = pp.neighbours.default_k(size, dim)
        return (
            lambda: pp.neighbours.density(sample, at, workers=1).confidence_interval(),
            lambda: search(sample, at, k),
        )


@job("`gap_test`", "NumPy: `partition`, `gamma.cdf`", (1000, 10**6))
def _(size):
    sample = rng.normal(size=(size, 2))

    def by_hand():
        nearest = np.partition(np.linalg.norm(sample, axis=1), 19)[:20]
        return stats.gamma.cdf(2 * np.log(nearest[19] / nearest).sum(), 19)

    return lambda: pp.neighbours.gap_test(sample, (0, 0), 20), by_hand


for kind, dim, peer, theirs, sizes in [
    (
        "PowerKernelFrontier",
        1,
        "`RadiusNeighborsRegressor`",
        frontier.radius_neighbours,
        (500, 50_000),
    ),
    ("DataEnvelopment", 3, "`linprog` by unit", frontier.linear_programmes, (100, 2000)),
    ("FreeDisposalHull", 3, "NumPy by unit", frontier.masks, (500, 50_000)),
    ("GeffroyFrontier", 1, None, None, (500, 10**6)),
    ("PoissonFrontier", 1, None, None, (1000, 10**5)),
]:

    @job(f"`{kind}`, fit and predict, d = {dim}", peer, sizes)
    def _(size, kind=kind, dim=dim, theirs=theirs):
        data = frontier.sample(size, dim)
        rival = [lambda: theirs(*data), len(theirs(*data)) / size] if theirs else []
        return lambda: frontier.ours(getattr(pp.frontier, kind), *data), *rival
