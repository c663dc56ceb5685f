import xml.etree.ElementTree as xml

import numpy as np
import pytest
import sympy as sp
from matplotlib.figure import Figure
from scipy import stats

from symbayes.derivation.blocks import Curve, Plot, Section
from symbayes.errors import UndecidedError
from symbayes.families import Beta, Cauchy, Density, Discrete, Flat, Gamma, Mixture, NegativeBinomial, Normal, Poisson
from symbayes.render import plots
from symbayes.render.curves import figure
from symbayes.render.derivation import Derivation

theta = sp.Symbol("theta")
R = sp.Rational


def plot(*sources, shade=None):
    roles = ("prior", "likelihood", "posterior")[-len(sources) :]
    return Plot(theta, tuple(Curve(f"{role} <&>%", role, s) for role, s in zip(roles, sources, strict=True)), shade)


CASES = {
    "ordinary": (
        plot(Gamma(2, 1), theta**16 * sp.exp(-5 * theta), Gamma(18, 6), shade=(4, sp.oo)),
        stats.gamma(18, scale=1 / 6),
    ),
    "unbounded": (plot(Beta(0.5, 0.5), (1 - theta) ** 3, Beta(0.5, 3.5)), stats.beta(0.5, 3.5)),
    "sharp": (plot(Beta(1, 1), Beta(3 * 10**8, 7 * 10**8)), stats.beta(3e8, 7e8)),
    "improper prior": (
        plot(Flat(0, sp.oo), theta**20 * sp.exp(-10 * theta), Gamma(21, 10)),
        stats.gamma(21, scale=0.1),
    ),
    "far and wide": (plot(Normal(0, 10**12), Normal(-5 * 10**6, 10**8)), stats.norm(-5e6, 1e4)),
    "heavy tails": (plot(Cauchy(1, 2)), stats.cauchy(1, 2)),
    "no name": (plot(Density(theta**2 * (1 - theta), theta, 0, 1), shade=(R(1, 4), R(1, 2))), stats.beta(3, 2)),
    "counts": (plot(Poisson(2.1), NegativeBinomial(21, R(10, 11)), shade=(6, sp.oo)), stats.nbinom(21, 10 / 11)),
}


@pytest.mark.parametrize(("drawing", "truth"), CASES.values(), ids=CASES)
def test_the_leading_curve_is_the_density_and_fills_the_frame(drawing, truth):
    drawn = figure(drawing)
    xs, ys = np.array(next(line.points for line in drawn.series if line.leads)).T
    heights = truth.pmf(xs) if drawn.gap else truth.pdf(xs)
    assert ys == pytest.approx(np.minimum(heights, drawn.top), rel=1e-5, abs=1e-9 * drawn.top)
    assert truth.cdf(drawn.hi) - truth.cdf(drawn.lo) > 0.9
    assert truth.ppf(0.99) - truth.ppf(0.01) > (drawn.hi - drawn.lo) / 12
    assert len(drawn.series) == len(drawing.curves)
    assert len({label for _, label in drawn.ticks}) == len(drawn.ticks) > 1


def test_both_peaks_of_a_mixture_show():
    drawn = figure(plot(Mixture([0.5, 0.5], [Normal(0, 0.01), Normal(100, 0.01)])))
    peaks = [max(y for x, y in drawn.series[0].points if abs(x - centre) < 50) for centre in (0, 100)]
    assert peaks == pytest.approx([stats.norm(0, 0.1).pdf(0) / 2] * 2, rel=0.02)


def test_listed_values_each_get_a_bar():
    assert figure(plot(Discrete({0.25: 0.2, 0.5: 0.8}))).series[0].points == [(0.25, 0.2), (0.5, 0.8)]


def test_the_shading_starts_at_its_bound():
    assert figure(CASES["ordinary"][0]).shaded[0][0] == 4


def test_every_plot_compiles(pdflatex):
    gallery = Derivation("", (Section("Plots", tuple(drawing for drawing, _ in CASES.values())),))
    assert pdflatex(gallery.latex()).count("posterior <&>%") == len(CASES)


def test_svg_is_well_formed_and_keeps_its_labels():
    labels = [node.text for node in xml.fromstring(plots.svg(CASES["counts"][0], colour=True)).iter()]
    assert "posterior <&>%" in labels


def test_matplotlib_draws_the_same_points():
    drawing = CASES["ordinary"][0]
    axes = plots.draw(drawing, Figure().subplots())
    assert [tuple(point) for point in axes.lines[-1].get_xydata()] == figure(drawing).series[-1].points


def test_symbols_cannot_be_plotted():
    symbolic = plot(Beta(sp.Symbol("a"), 2))
    assert plots.pgfplots(symbolic, colour=True) == ""
    with pytest.raises(UndecidedError, match="numbers"):
        plots.draw(symbolic)
