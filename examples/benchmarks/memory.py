"""Measure the processes with memory: ``memory speed|moments|checker|limits|clusters|size``.

``speed`` needs tick and hawkesbook.
"""

import sys
import time

import numpy as np
import sympy as sp
from scipy import special, stats

import pointproc as pp
from examples.benchmarks.timing import header, peak_memory, row, seconds
from pointproc.limits.decompounding import estimate_clusters
from tests import memory_models as models

HAWKES = pp.HawkesProcess(1, 0.5, stats.expon(scale=0.5))
RENEWAL = pp.RenewalProcess(stats.gamma(2, scale=0.5))
LINE = pp.PoissonProcess.from_intensity(1, {sp.Symbol("t"): (-sp.oo, sp.oo)})


def cpu_time(job, repeats=7):
    """Return the least CPU time of several runs, after one that compiles and fills caches."""
    times = []
    for _ in range(repeats + 1):
        start = time.process_time()
        job()
        times.append(time.process_time() - start)
    return min(times[1:])


def hawkes_jobs(events):
    """Return, for each job, ours and the peers'. All have baseline 1, branching 0.5 and rate 2."""
    import hawkesbook
    from tick.hawkes import ModelHawkesExpKernLogLik, SimuHawkesExpKernels

    end, theta = events / 2, np.array([1.0, 1.0, 2.0])
    times = HAWKES.sample(pp.Box(end), rng=0).points[:, 0].copy()

    def tick_likelihood():  # tick gives minus the log ratio to a unit Poisson process, per event
        model = ModelHawkesExpKernLogLik(2.0).fit([times], end_times=end)
        return -model.loss(np.array([1.0, 0.5])) * len(times) - end

    return {
        "Simulate": [
            lambda: HAWKES.sample(pp.Box(end), rng=0).points,
            lambda: SimuHawkesExpKernels(
                [[0.5]], 2.0, [1.0], end, seed=1, verbose=False
            ).simulate(),
            lambda: hawkesbook.exp_simulate_by_thinning(theta, end),
        ],
        "Likelihood": [
            lambda: HAWKES.log_likelihood(times, until=end),
            tick_likelihood,
            lambda: hawkesbook.exp_log_likelihood(times, end, theta),
        ],
    }


def speed():
    header("Job", "Events", "Time", "tick / ours", "hawkesbook / ours", "Peak memory")
    for events in (10**5, 10**6, 10**7):
        jobs = hawkes_jobs(events)
        for name, runs in jobs.items():
            ours, *peers = (cpu_time(run, 7 if events < 10**7 else 2) for run in runs)
            ratios = (f"{peer / ours:.1f}" for peer in peers)
            row(name, f"{events:,}", seconds(ours), *ratios, peak_memory(runs[0]))
        values = [run() for run in jobs["Likelihood"]]
        np.testing.assert_allclose(values, values[0], rtol=1e-9)


def moments(size=200_000):
    header("Process on [0, 5]", "Error of mean()", "z of the mean", "z of the variance")
    k = np.arange(1, 200)
    tails = special.gammainc(2 * k, 10)  # P(N >= k)
    exact = {
        "Hawkes": (HAWKES, *models.hawkes_moments(1, 0.5, 2, 5)),
        "Renewal": (RENEWAL, tails.sum(), (2 * k - 1) @ tails - tails.sum() ** 2),
    }
    for name, (process, mean, variance) in exact.items():
        counts = process.simulate([pp.Box(5)], size, rng=0)[:, 0]
        scores = (x.mean() / stats.sem(x) for x in (counts - mean, (counts - mean) ** 2 - variance))
        row(name, f"{process.mean(pp.Box(5)) / mean - 1:.0e}", *(f"{z:.2f}" for z in scores))


def passes(process, candidate, seeds):
    count = 0
    for seed in range(seeds):
        try:
            pp.testing.check_compensator(process, candidate, rng=seed)
            count += 1
        except AssertionError:
            pass
    return count


def checker(seeds=20):
    """Each true compensator is written out here, so that it is not the library's own object."""

    def hawkes(sample, t):
        return t[0] - 0.5 * np.expm1(-2 * (t[0] - sample[sample < t[0]])).sum()

    def renewal(sample, t):
        gaps = 2 * np.diff(np.r_[0, np.sort(sample[sample < t[0]]), t[0]])
        return (gaps - np.log1p(gaps)).sum()

    cases = {
        "Hawkes": (HAWKES, hawkes, lambda _, t: 2 * t[0] + np.expm1(-t[0])),
        "Renewal": (RENEWAL, renewal, lambda _, t: t[0] + np.expm1(-4 * t[0]) / 4),
    }
    for shape in (25, 100):
        mixed = models.MixedPoisson(shape)
        cases[f"Mixed Poisson, sd {shape**-0.5}"] = mixed, mixed.compensator, lambda _, t: t[0]
    header("Process", f"True compensator accepted, of {seeds}", "Mean rejected")
    for name, (process, truth, mean) in cases.items():
        row(name, passes(process, truth, seeds), seeds - passes(process, mean, seeds))


def limits(seeds=20):
    def thinned(n):
        return pp.thin(pp.HawkesProcess(n / 2, 0.5, stats.expon(scale=1 / n)), 1 / n)

    def superposed(n):
        return pp.superpose(*[pp.RenewalProcess(stats.uniform(0, n))] * n)

    sets = [pp.Box(1), pp.Box(2) - pp.Box(1)]
    header("Study", "n", f"Confirmed, of {seeds}", "Last error of the compensator", "Order")
    for process, n in [(thinned, [10, 100, 1000]), (superposed, [5, 20, 80])]:
        found = [pp.study(process, LINE, sets, n, rng=seed) for seed in range(seeds)]
        error, order = np.mean([(x.error[-1], x.order) for x in found], axis=0)
        row(process.__name__, n, sum(x.confirmed for x in found), f"{error:.3f}", f"{order:.2f}")


def sequence_studies(sequence, limit, seeds, n=2000):
    sets = [pp.Box(-1), pp.Box(-2)]
    return [pp.study(models.exceedances(sequence), limit, sets, [n], rng=k) for k in range(seeds)]


def clusters(seeds=20):
    header("Sequence", "θ", "Worst error of θ", "Of a size's chance", "Compound limit confirmed")
    for name, sequence in models.SEQUENCES.items():
        sizes = {k: sequence.chance(k) for k in range(1, 60)}
        limit = pp.ClusterProcess(pp.thin(LINE, sequence.index), sizes)
        found = sequence_studies(sequence, limit, seeds)
        estimates = [x.clusters[0] for x in found]
        of_index = max(abs(x.extremal_index - sequence.index) for x in estimates)
        of_sizes = max(abs(p - sizes[k]) for x in estimates for k, p in x.sizes.items())
        confirmed = sum(x.confirmed for x in found)
        row(name, sequence.index, f"{of_index:.3f}", f"{of_sizes:.3f}", f"{confirmed} of {seeds}")
    header("θ of a max-autoregression", "Rejected as Poisson", "Confirmed", "Stated as detectable")
    for index, count in [(0.9, seeds), (0.95, seeds), (1, 5 * seeds)]:
        found = sequence_studies(models.MaxAutoregression(index), LINE, count)
        rejected, confirmed = sum(not x.is_poisson for x in found), sum(x.confirmed for x in found)
        row(index, f"{rejected} of {count}", confirmed, f"{found[0].detectable_index:.3f}")


def size(trials=1000):
    """Coverage and size on counts that are exactly compound Poisson, drawn by NumPy."""
    from pointproc.limits import count_tests

    rng = np.random.default_rng(0)
    header("θ, geometric sizes", "Mean", "95% covers θ", "Covers size 2", "Compound test at 5%")
    for index, mean in [(0.5, 0.2), (0.5, 1), (0.5, 4), (0.9, 1), (1, 1)]:
        chances, hits = np.r_[0, index * (1 - index) ** np.arange(80)], []
        for parents in rng.poisson(index * mean, (trials, 2000)):
            counts = parents + (parents > 0) * rng.negative_binomial(parents.clip(1), index)
            found = estimate_clusters(counts, pp.Box(mean))
            (low, high), (least, most) = found.confidence_interval(), found.size_intervals()[2]
            pvalue = count_tests.compound_pvalue(counts, index * mean * chances)
            hits.append((low <= index <= high, least <= chances[2] <= most, pvalue < 0.05))
        row(index, mean, *np.mean(hits, axis=0))
    header("Mean", "Dispersion test at 1%", "Detectable θ", "Power there, with pairs")
    for mean in (0.02, 1, 100):
        index = count_tests.detectable_index(2000, mean, 0.01, 0.9)
        rates = []
        for pairs in (0, mean * (1 - index)):
            shape = (4 * trials, 2000)
            counts = rng.poisson(mean - 2 * pairs, shape) + 2 * rng.poisson(pairs, shape)
            rates.append(np.mean([count_tests.dispersion_pvalue(x) < 0.01 for x in counts]))
        row(mean, rates[0], f"{index:.3f}", rates[1])
    header("Events from", "Model", "time_change at 5%", "check_model", "Without until")
    poisson = pp.HawkesProcess(2, 0, stats.expon())
    cases = [("Hawkes", HAWKES, HAWKES), ("Renewal", RENEWAL, RENEWAL), ("Hawkes", HAWKES, poisson)]
    for name, truth, model in cases:
        pvalues = []
        for _ in range(trials * 2 // 5):
            times = truth.sample(pp.Box(100), rng=rng).points
            checks = [
                pp.diagnostics.check_model(times, model, until=end, simulations=19, rng=rng)
                for end in (100, None)
            ]
            pvalues.append([x.pvalue for x in (pp.diagnostics.time_change(times, model), *checks)])
        row(
            name, "true" if model is truth else "Poisson", *np.mean(np.less_equal(pvalues, 0.05), 0)
        )


if __name__ == "__main__":
    jobs = [speed, moments, checker, limits, clusters, size]
    {job.__name__: job for job in jobs}[sys.argv[1]](*map(int, sys.argv[2:]))
