"""Random priors, likelihoods and data, against brute-force quadrature of SciPy's densities."""

import math
import random
from collections.abc import Callable
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
import pytest
from scipy import special, stats

from symbayes.read.problem import make_problem
from symbayes.solve import solve


class Prior(NamedTuple):
    text: str
    density: Callable[[Any], Any]
    lo: float
    hi: float
    kinks: tuple[float, ...] = ()


def frozen(text, distribution, kinks=()):
    return Prior(text, distribution.pdf, *distribution.support(), kinks)


def truncated(prior, lo, hi):
    mass = Grid(lo, hi, prior.kinks).integral(prior.density)
    return Prior(
        f"Truncated({prior.text}, {lo}, {hi})".replace("inf", "oo"),
        lambda t: prior.density(t) / mass,
        lo,
        hi,
        prior.kinks,
    )


def mixed(first, second, weight):
    def density(t):
        return sum(
            w * np.where((p.lo < t) & (t < p.hi), p.density(t), 0) for w, p in ((weight, first), (1 - weight, second))
        )

    text = f"Mixture([{weight}, 1 - {weight}], [{first.text}, {second.text}])"
    ends = (first.lo, first.hi, second.lo, second.hi, *first.kinks, *second.kinks)
    return Prior(text, density, min(first.lo, second.lo), max(first.hi, second.hi), ends)


def simple_prior(domain, rng):
    a, b, c = (rng.choice([1, 1.5, 2, 2.5, 3, 4, 6]) for _ in range(3))
    m = rng.choice([-1.5, 0, 0.5, 2])
    options = {
        "unit": [
            frozen(f"Beta({a}, {b})", stats.beta(a, b)),
            frozen("Uniform(0, 1)", stats.uniform()),
            frozen("Uniform(0.15, 0.9)", stats.uniform(0.15, 0.75)),
            Prior(f"Density({a} + t, 0, 1)", lambda t: (a + t) / (a + 0.5), 0, 1),
            Prior("Density(Min(t, 1 - t), 0, 1)", lambda t: 4 * np.minimum(t, 1 - t), 0, 1, (0.5,)),
            truncated(frozen("Normal(0.4, sd=0.3)", stats.norm(0.4, 0.3)), 0, 1),
        ],
        "positive": [
            frozen(f"Gamma({a}, {b}/2)", stats.gamma(a, scale=2 / b)),
            frozen(f"Exponential(scale={a})", stats.expon(scale=a)),
            frozen(f"InverseGamma({a + 4}, {4 * b})", stats.invgamma(a + 4, scale=4 * b)),
            frozen(f"LogNormal({m}/2, sd=0.5)", stats.lognorm(0.5, scale=math.exp(m / 2))),
            frozen(f"Pareto({a}/4, {b + 4})", stats.pareto(b + 4, scale=a / 4)),
            frozen(f"Weibull({a}, {b})", stats.weibull_min(a, scale=b)),
            frozen(f"ChiSquared({a + 2})", stats.chi2(a + 2)),
            frozen(f"Rayleigh({a})", stats.rayleigh(scale=a)),
            frozen(f"BetaPrime({4 * a}, {b + 5})", stats.betaprime(4 * a, b + 5)),
            frozen(f"InverseGaussian({a}, {b})", stats.invgauss(a / b, scale=b)),
            frozen(f"Uniform(0, {a + 4})", stats.uniform(0, a + 4)),
        ],
        "real": [
            frozen(f"Normal({m}, precision={a}/4)", stats.norm(m, (4 / a) ** 0.5)),
            frozen(f"Laplace({m}, {a})", stats.laplace(m, a), (m,)),
            frozen(f"StudentT({c + 5}, {m}, {a})", stats.t(c + 5, m, a)),
            frozen(f"Uniform({m - 3}, {m + a})", stats.uniform(m - 3, a + 3)),
            frozen(f"Gamma({a}, 1)", stats.gamma(a)),
        ],
    }
    return rng.choice(options[domain])


def random_prior(domain, rng):
    prior, kind = simple_prior(domain, rng), rng.random()
    if kind < 0.15:
        return mixed(prior, simple_prior(domain, rng), rng.choice([0.2, 0.5, 0.7]))
    if kind < 0.3:
        lo, hi = (0.2, 0.8) if domain == "unit" else rng.choice([(0.7, math.inf), (0.4, 3.5)])
        lo, hi = max(lo, prior.lo), min(hi, prior.hi)
        return truncated(prior, lo, hi) if lo < hi else prior
    return prior


LIKELIHOODS = {
    "unit": {
        "Bernoulli(t)": stats.bernoulli,
        "Binomial(7, t)": lambda t: stats.binom(7, t),
        "Binomial(3, t**2)": lambda t: stats.binom(3, t**2),
        "Bernoulli(0.1 + 0.7*t)": lambda t: stats.bernoulli(0.1 + 0.7 * t),
        "Geometric(t)": stats.geom,
        "NegativeBinomial(3, t)": lambda t: stats.nbinom(3, t),
        "Poisson(6*t)": lambda t: stats.poisson(6 * t),
        "Normal(t, sd=0.4)": lambda t: stats.norm(t, 0.4),
    },
    "positive": {
        "Poisson(t)": stats.poisson,
        "Poisson(t + 2)": lambda t: stats.poisson(t + 2),
        "Exponential(t)": lambda t: stats.expon(scale=1 / t),
        "Exponential(scale=t)": lambda t: stats.expon(scale=t),
        "Gamma(2.5, t)": lambda t: stats.gamma(2.5, scale=1 / t),
        "Gamma(t, 2)": lambda t: stats.gamma(t, scale=0.5),
        "Normal(1, var=t)": lambda t: stats.norm(1, t**0.5),
        "Normal(0, sd=t)": lambda t: stats.norm(0, t),
        "Normal(0, precision=t)": lambda t: stats.norm(0, t**-0.5),
        "Normal(t, sd=t)": lambda t: stats.norm(t, t),
        "Uniform(0, t)": lambda t: stats.uniform(0, t),
        "Uniform(-t, t)": lambda t: stats.uniform(-t, 2 * t),
        "Uniform(t, 3*t)": lambda t: stats.uniform(t, 2 * t),
        "Pareto(1, t)": stats.pareto,
        "Pareto(t, 3)": lambda t: stats.pareto(3, scale=t),
        "Weibull(1.5, t)": lambda t: stats.weibull_min(1.5, scale=t),
        "Rayleigh(t)": lambda t: stats.rayleigh(scale=t),
        "Laplace(0, t)": lambda t: stats.laplace(0, t),
        "InverseGamma(3, t)": lambda t: stats.invgamma(3, scale=t),
        "Binomial(5, t/(1 + t))": lambda t: stats.binom(5, t / (1 + t)),
        "Bernoulli(1 - exp(-t/2))": lambda t: stats.bernoulli(-np.expm1(-t / 2)),
        "Density(y**(t - 1), 0, 1)": lambda t: stats.powerlaw(t),
    },
    "real": {
        "Normal(t, sd=1.5)": lambda t: stats.norm(t, 1.5),
        "Normal(1 - 2*t, var=3)": lambda t: stats.norm(1 - 2 * t, 3**0.5),
        "LogNormal(t/2, sd=0.5)": lambda t: stats.lognorm(0.5, scale=np.exp(t / 2)),
        "Cauchy(t, 2)": lambda t: stats.cauchy(t, 2),
        "Laplace(t, 1)": stats.laplace,
        "StudentT(4, t, 1)": lambda t: stats.t(4, t),
        "Poisson(exp(t/3))": lambda t: stats.poisson(np.exp(t / 3)),
        "Binomial(4, 1/(1 + exp(-t)))": lambda t: stats.binom(4, special.expit(t)),
        "Uniform(t - 1, t + 2)": lambda t: stats.uniform(t - 1, 3),
        "Density(exp(t - y), t, oo)": stats.expon,
    },
}


class Grid:
    """Tanh-sinh nodes between every two cuts, with the tails mapped to finite ranges."""

    def __init__(self, lo, hi, cuts=()):
        usual = (-30, -10, -6, -3, -1, 0.3, 1, 2, 3, 5, 8, 14, 30)
        edges = [lo, *sorted({c for c in (*cuts, *usual) if lo < c < hi}), hi]
        u = np.arange(-3.1, 3.1, 1 / 32)
        near, far = special.expit(np.pi * np.sinh(u)), special.expit(-np.pi * np.sinh(u))
        slope = np.pi * np.cosh(u) * near * far / 32
        nodes, weights = [], []
        for a, b in pairwise(edges):
            nodes.append(
                b - 9 * near / far if a == -math.inf else a + 9 * near / far if b == math.inf else a + (b - a) * near
            )
            weights.append(9 * slope / far**2 if math.isinf(b - a) else (b - a) * slope)
        self.nodes, self.weights = np.concatenate(nodes), np.concatenate(weights)

    def integral(self, function):
        with np.errstate(all="ignore"):
            return np.sum(np.nan_to_num(function(self.nodes) * self.weights, posinf=0))


def draw(seed):
    rng = random.Random(seed)
    domain = rng.choice(["unit", "positive", "positive", "real"])
    prior, (text, family) = random_prior(domain, rng), rng.choice(list(LIKELIHOODS[domain].items()))
    grid = Grid(prior.lo, prior.hi, prior.kinks)
    with np.errstate(all="ignore"):
        truth = rng.choices(grid.nodes, np.nan_to_num(prior.density(grid.nodes) * grid.weights, posinf=0))[0]
    sample = family(truth).ppf([rng.uniform(0.1, 0.9) for _ in range(rng.choice([1, 2, 3, 5, 8]))])
    discrete = hasattr(family(truth), "pmf")
    return prior, text, family, [int(y) if discrete else float(f"{y:.3g}") for y in sample], round(float(truth), 2)


def disagreements(seed):
    prior, text, family, data, cut = draw(seed)
    discrete, new = isinstance(data[0], int), data[0]
    asks = ["evidence()", "E(t)", "SD(t)", f"P(t > {cut})", "quantile(t, 0.3)", f"P(y_new > {new})", "mode(t)"]
    solution = solve(make_problem(f"t ~ {prior.text}", f"y[i] ~ {text}", {"y": data}, ask=asks))
    if solution.error:
        return [solution.error]
    evidence, mean, sd, above, quantile, next_above, mode = (float(answer.value) for answer in solution.answers)

    def joint(t):
        each = family(t).pmf if discrete else family(t).pdf
        return prior.density(t) * np.prod([each(y) for y in data], axis=0)

    jumps = (
        [k for y in data for k in (y, -y, y / 3, y + 1, y - 2)]
        if "Unif" in text or (text[0] in "PLD" and not discrete)
        else []
    )
    grid = Grid(prior.lo, prior.hi, (*prior.kinks, *jumps, cut, quantile, mean))
    whole = grid.integral(joint)
    centre = grid.integral(lambda t: t * joint(t)) / whole
    spread = math.sqrt(grid.integral(lambda t: (t - centre) ** 2 * joint(t)) / whole)
    pairs = {
        "evidence": (evidence, whole),
        "mean": (mean + spread, centre + spread),
        "sd": (sd, spread),
        "tail": (above, grid.integral(lambda t: (t > cut) * joint(t)) / whole),
        "quantile": (0.3, grid.integral(lambda t: (t < quantile) * joint(t)) / whole),
        "prediction": (next_above, grid.integral(lambda t: family(t).sf(new) * joint(t)) / whole),
    }
    found = [
        f"{name}: {got} != {want}"
        for name, (got, want) in pairs.items()
        if not math.isclose(got, want, rel_tol=2e-9, abs_tol=1e-13)
    ]
    with np.errstate(all="ignore"):
        best = np.nanmax(np.where(abs(grid.nodes - mode) > 1e-9, joint(grid.nodes), 0))
        if np.nanmax(joint(mode + np.array([-1e-10, 0, 1e-10]))) < best * (1 - 1e-7):
            found.append(f"mode: {mode} is not the highest point")
    return found


@pytest.mark.parametrize("seed", range(40))
def test_every_answer_agrees_with_quadrature(seed):
    assert disagreements(seed) == []
