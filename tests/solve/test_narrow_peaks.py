"""Posteriors with several narrow peaks. An answer is right or it is refused, and most are answered."""

import math
import random

import numpy as np
import pytest
from scipy import stats

import symbayes as sb

SEEDS = range(8)
SHAPES = {"Normal": stats.norm, "Cauchy": stats.cauchy, "Laplace": stats.laplace}


def mesh(peaks, lo, hi):
    """Midpoints and widths of cells that close in on each peak, whose places the test knows."""
    offsets = np.geomspace(1e-9, hi - lo, 40_000)
    edges = np.concatenate([np.linspace(lo, hi, 40_001), *(p + sign * offsets for p in peaks for sign in (-1, 1))])
    edges = np.unique(edges[(edges >= lo) & (edges <= hi)])
    return (edges[1:] + edges[:-1]) / 2, np.diff(edges)


def roots_of_a_product(draw):
    roots = [k / 100 for k in draw.sample(range(-4000, 4000), draw.randint(2, 4))]
    name, scale = draw.choice(list(SHAPES)), 10.0 ** -draw.randint(1, 3)
    location = "*".join(f"(t - ({root}))" for root in roots)
    likelihood = f"y ~ {name}({location}, {'sd=' * (name == 'Normal')}{scale})"
    return likelihood, {"y": 0}, roots, lambda t: SHAPES[name].pdf(math.prod(t - r for r in roots), 0, scale)


def scattered_cauchy_data(draw):
    data, scale = [k / 10 for k in draw.sample(range(-600, 600), draw.randint(2, 5))], 10.0 ** -draw.randint(2, 5)
    return (
        f"y[i] ~ Cauchy(t, {scale})",
        {"y": data},
        data,
        lambda t: math.prod(stats.cauchy.pdf(data, t[:, None], scale).T),
    )


def a_sine(draw):
    period, sd = draw.randint(8, 30), 10.0 ** -draw.randint(2, 4)
    peaks = [period * (phase + 2 * k * math.pi) for k in range(-9, 9) for phase in (math.pi / 6, 5 * math.pi / 6)]
    return (
        f"y ~ Normal(sin(t/{period}), sd={sd})",
        {"y": 0.5},
        peaks,
        lambda t: stats.norm.pdf(0.5, np.sin(t / period), sd),
    )


@pytest.mark.parametrize("model", [roots_of_a_product, scattered_cauchy_data, a_sine])
def test_an_answer_is_right_or_refused(model):
    answered = 0
    for seed in SEEDS:
        draw = random.Random(seed)
        likelihood, data, peaks, height = model(draw)
        centre, cut = draw.randint(-20, 20), draw.randint(-30, 30) + 0.505
        t, widths = mesh([*peaks, cut], -300, 300)
        weights = stats.norm.pdf(t, centre, 25) * height(t) * widths
        try:
            post = sb.posterior(f"t ~ Normal({centre}, sd=25)", likelihood, data)
            found = [float(post.evidence()), float(post.mean), float(post.P(f"t > {cut}"))]
        except sb.SymbayesError:
            continue
        assert found[0] == pytest.approx(weights.sum(), rel=1e-3), seed
        assert found[1:] == pytest.approx([np.average(x, weights=weights) for x in (t, t > cut)], abs=2e-3), seed
        answered += 1
    assert answered >= 0.75 * len(SEEDS)


@pytest.mark.parametrize("seed", range(3))
def test_two_unknowns_with_mirrored_peaks(seed):
    """Each peak is so narrow that its mass is the prior's density there over the slope of the residuals."""
    draw = random.Random(seed)
    a, b, centre = draw.randint(2, 5), draw.randint(1, 4), draw.randint(1, 3)
    likelihood = ["y ~ Normal(u^2, sd=0.02)", "z ~ Normal(u + v^3, sd=0.02)"]
    peaks = [(u, np.cbrt(b + 0.5 - u)) for u in (a, -a)]
    masses = [stats.norm.pdf(u, centre, 4) * stats.norm.pdf(v, 0, 3) / v**2 for u, v in peaks]
    post = sb.posterior([f"u ~ Normal({centre}, sd=4)", "v ~ Normal(0, sd=3)"], likelihood, {"y": a * a, "z": b + 0.5})
    assert float(post.E("u")) == pytest.approx(np.average([a, -a], weights=masses), abs=1e-2)
