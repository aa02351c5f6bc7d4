"""From a law to its Poisson limit. Writes quickstart.png to the current folder."""

import matplotlib.pyplot as plt
import sympy as sp

import pointproc as pp

x, y = sp.symbols("x y")
law = pp.DensityLaw(x + y, {x: (0, 1), y: (0, 1)})  # the density vanishes at the corner

limit = pp.PoissonLimit(law, at=(0, 0))
A = pp.Box((2, 1))
print("index:", limit.rate.index)
print("W:", limit.rate.W)
print("scale at n = 10^15:", limit.scale(10**15))
print("mean on A:", limit.mean(A))

N = limit.empirical(n=10**15)
print("the points in A, of 10^15:", N.sample(A, rng=0).points, sep="\n")
print("mean of 10,000 counts:", N.simulate([A], size=10_000, rng=0).mean())

report = limit.convergence(A, n=[10**2, 10**4, 10**6], rng=0)
print(report)

figure, (left, right) = plt.subplots(1, 2, figsize=(9, 3.6), layout="constrained")
N = limit.empirical(n=10**4)
(N - pp.StarCompensator(N)).sample(pp.Box((3, 2)), rng=0).plot(left)
report.plot(right)
figure.savefig("quickstart.png", dpi=120)
print("wrote quickstart.png")
