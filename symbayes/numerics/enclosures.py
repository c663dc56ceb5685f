"""Interval arithmetic with samples: what a function can do on each cell of a partition, for many cells at once.

Plain intervals are far too wide where terms cancel. So each function also carries its values on an even grid in the
cell. While every operation that made it is smooth at that spacing, those values and their second differences bound
it. An operation that is not smooth there adds its whole range to the `slack`.

Arrays have four axes: the grid of one variable, that of a second, the cells, and the rows of the data.
"""

import functools
import itertools
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np

Array = Any  # or a float, which NumPy spreads over every axis

GRID = np.linspace(0, 1, 5)
GREATEST_BEND = 1.0  # of a logarithm that is resolved: its grid has a point to each standard deviation
_EPSILON = 1e-15


class Enclosure(NamedTuple):
    """`lo` and `hi` bound the function. It strays from a smooth curve through its `samples` by at most `slack`, and
    `noise` is their rounding error."""

    samples: Array
    lo: Array
    hi: Array
    slack: Array = 0.0
    noise: Array = 0.0

    @property
    def size(self) -> Array:
        return np.maximum(np.abs(self.lo), np.abs(self.hi))

    @property
    def width(self) -> Array:
        return np.where(self.lo == self.hi, 0.0, self.hi - self.lo)


class Logarithm(NamedTuple):
    """A function as its sign at each sample and the logarithm of its size."""

    signs: Array
    size: Enclosure


def constant(value: Array) -> Enclosure:
    return Enclosure(value, value, value)


def over_grid(reduce: Callable[..., Array], samples: Array) -> Array:
    return reduce(samples, axis=(0, 1), keepdims=True) if np.ndim(samples) == 4 else samples


def bend(samples: Array) -> Array:
    """The largest second difference, which bounds how far a smooth function passes its samples."""
    axes = [axis for axis in (0, 1) if np.ndim(samples) == 4 and samples.shape[axis] > 1]
    return sum((over_grid(np.max, np.abs(np.diff(samples, 2, axis=axis))) for axis in axes), np.float64(0))


def tightened(f: Enclosure) -> Enclosure:
    margin = bend(f.samples) + 2 * f.slack + f.noise
    lo, hi = over_grid(np.min, f.samples) - margin, over_grid(np.max, f.samples) + margin
    return f._replace(lo=np.fmax(f.lo, lo), hi=np.fmin(f.hi, hi))


def _scaled_error(error: Array, gain: Array) -> Array:
    """No error stays none, even under an infinite gain."""
    if np.ndim(error) == 0 and error == 0:
        return 0.0
    return np.where((error == 0) | (gain == 0), 0.0, error * gain)


def _scaled_noise(noise: Array, gain: Array) -> Array:
    """Beside a pole, rounding error says nothing: the cell is cut further."""
    return _scaled_error(noise, np.where(gain < np.inf, gain, 0.0))


def add(terms: Sequence[Enclosure]) -> Enclosure:
    samples, lo, hi, slack, noise = (functools.reduce(np.add, field) for field in zip(*terms, strict=True))
    below, above = _rounding([term.lo for term in terms]), _rounding([term.hi for term in terms])
    lo, hi = np.fmax(lo - below, -np.inf), np.fmin(hi + above, np.inf)
    return Enclosure(samples, lo, hi, slack, noise + np.maximum(below, above))


def _rounding(terms: list[Array]) -> Array:
    largest = functools.reduce(np.maximum, map(np.abs, terms))
    return np.where(largest < np.inf, _EPSILON * largest, 0.0)


def multiply(f: Enclosure, g: Enclosure) -> Enclosure:
    corners = [a * b for a in _ends(f) for b in _ends(g)]
    lo, hi = functools.reduce(np.fmin, corners), functools.reduce(np.fmax, corners)
    f_size, g_size = f.size, g.size
    slack = _scaled_error(f.slack, g_size) + _scaled_error(g.slack, f_size)
    noise = _scaled_noise(f.noise, g_size) + _scaled_noise(g.noise, f_size)
    # A bound is nan only as 0 times infinity, which here is a factor to the power 0.
    nothing = np.isnan(lo)
    if np.any(nothing):
        samples = np.where(nothing, 0.0, f.samples * g.samples)
        return Enclosure(samples, np.where(nothing, 0.0, lo), np.where(nothing, 0.0, hi), slack, noise)
    return Enclosure(f.samples * g.samples, lo, hi, slack, noise)


def _ends(f: Enclosure) -> tuple[Array, ...]:
    return (f.lo,) if f.lo is f.hi else (f.lo, f.hi)


def negate(f: Enclosure) -> Enclosure:
    return f._replace(samples=-f.samples, lo=-f.hi, hi=-f.lo)


def _modulus(f: Enclosure) -> Enclosure:
    return f._replace(samples=np.abs(f.samples), lo=np.maximum(np.maximum(f.lo, -f.hi), 0.0), hi=f.size)


def whole_power(f: Enclosure, exponent: int) -> Enclosure:
    base = f if exponent % 2 else _modulus(f)
    gain = exponent * f.size ** (exponent - 1)
    slack, noise = _scaled_error(f.slack, gain), _scaled_noise(f.noise, gain)
    return Enclosure(base.samples**exponent, base.lo**exponent, base.hi**exponent, slack, noise)


def crosses_zero_unseen(f: Enclosure) -> Array:
    """Whether it may pass through 0 other than once and straight, which its samples would show."""
    return (f.lo < 0) & (f.hi > 0) & ~(bend(f.samples) + f.slack <= 0.05 * f.width)


def absolute(f: Enclosure) -> Enclosure:
    return _modulus(f)._replace(slack=np.where(crosses_zero_unseen(f), f.width, f.slack))


def larger(f: Enclosure, g: Enclosure) -> Enclosure:
    lo, hi = np.maximum(f.lo, g.lo), np.maximum(f.hi, g.hi)
    slack = np.where(f.hi < g.lo, 0.0, f.slack) + np.where(g.hi < f.lo, 0.0, g.slack)
    slack = np.where(crosses_zero_unseen(tightened(add([f, negate(g)]))), hi - lo, slack)
    return Enclosure(np.maximum(f.samples, g.samples), lo, hi, slack, np.maximum(f.noise, g.noise))


def exp(f: Enclosure) -> Enclosure:
    lo, hi = np.exp(f.lo), np.exp(f.hi)
    slack = np.where(f.width <= 4, _scaled_error(f.slack, hi), hi - lo)
    noise = _scaled_noise(f.noise + _rounding([f.hi]), hi)
    return Enclosure(np.exp(f.samples), lo, hi, slack, np.minimum(noise, hi))


def logarithm(f: Enclosure) -> Logarithm:
    size = _modulus(f)
    slack = np.where(size.hi <= 8 * size.lo, _scaled_error(f.slack, 1 / size.lo), np.inf)
    noise = np.where(size.hi < 4 * f.noise, np.inf, _scaled_noise(f.noise, 4 / size.hi))
    signs = np.where(f.samples < 0, -1.0, 1.0) if np.min(f.lo) < 0 else 1.0
    return Logarithm(signs, Enclosure(np.log(size.samples), np.log(size.lo), np.log(size.hi), slack, noise))


def value(f: Logarithm) -> Enclosure:
    size = exp(f.size)
    if np.ndim(f.signs) == 0:
        return size if f.signs > 0 else negate(size)
    least, most = over_grid(np.min, f.signs), over_grid(np.max, f.signs)
    may_turn = (least < most) | (size.lo == 0)
    lo = np.where(may_turn | (least < 0), -size.hi, size.lo)
    hi = np.where(may_turn | (most > 0), size.hi, -size.lo)
    return size._replace(samples=f.signs * size.samples, lo=lo, hi=hi, slack=np.where(may_turn, hi - lo, size.slack))


def wave(function: Callable[[Array], Array], f: Enclosure) -> Enclosure:
    """The sine or the cosine."""
    slack = np.where(f.width <= 3, f.slack, 2.0)
    return tightened(Enclosure(function(f.samples), -1.0, 1.0, slack, np.minimum(f.noise + _EPSILON * f.size, 1.0)))


def monotone(function: Callable[..., Array], args: Sequence[Enclosure]) -> Enclosure:
    """A function that only rises or only falls in each argument, so that it is extreme at their ends."""
    corners = [function(*corner) for corner in itertools.product(*map(_ends, args))]
    lo = np.fmax(functools.reduce(np.minimum, corners), -np.inf)
    hi = np.fmin(functools.reduce(np.maximum, corners), np.inf)
    samples = function(*(arg.samples for arg in args))
    found = Enclosure(samples, lo, hi)
    seen = over_grid(np.max, samples) - over_grid(np.min, samples)
    # Several arguments may work against each other, and then the corners are further apart than the samples.
    is_seen = (seen >= 0.2 * found.width) | ((len(corners) > 2) & (found.width < 0.01))
    is_smooth = is_seen & (bend(samples) <= 0.3 * found.width) & (found.width < np.inf)
    gains = [np.where(arg.width > 0, 3 * found.width / arg.width, 0.0) for arg in args]
    slack = sum(_scaled_error(arg.slack, gain) for arg, gain in zip(args, gains, strict=True))
    return found._replace(slack=np.where(is_smooth, slack, found.width), noise=_rounding([lo, hi]))


def unresolved(size: Enclosure) -> Array:
    """The share of a positive function, given by its logarithm, that its samples may fail to show."""
    return np.where(bend(size.samples) <= GREATEST_BEND + 4 * size.noise, np.fmin(size.slack, 1.0), 1.0)


def add_logarithms(*terms: Logarithm) -> Logarithm:
    """A sum whose terms may be too large or too small for a float."""
    sizes = [term.size for term in terms]
    samples, lo, hi = (functools.reduce(np.logaddexp, field) for field in list(zip(*sizes, strict=True))[:3])
    shares = [np.fmin(np.exp(size.hi - lo), np.where(size.hi == -np.inf, 0.0, np.inf)) for size in sizes]
    slack = sum(_scaled_error(unresolved(size), share) for size, share in zip(sizes, shares, strict=True))
    noise = sum(_scaled_error(size.noise, np.minimum(share, 1)) for size, share in zip(sizes, shares, strict=True))
    alike = Enclosure(samples, lo, hi, np.fmin(slack, hi - lo), noise)
    least = functools.reduce(np.minimum, (over_grid(np.min, term.signs) for term in terms))
    most = functools.reduce(np.maximum, (over_grid(np.max, term.signs) for term in terms))
    if np.all(least == most):
        return Logarithm(least, alike)
    scale = constant(np.where(np.isfinite(hi), hi, 0.0))
    scaled = [value(term._replace(size=add([term.size, negate(scale)]))) for term in terms]
    mixed, is_alike = logarithm(tightened(add(scaled))), least == most
    return Logarithm(np.where(is_alike, least, mixed.signs), chosen(is_alike, alike, add([mixed.size, scale])))


def chosen(where: Array, f: Enclosure, g: Enclosure) -> Enclosure:
    """`f` on some cells and `g` on the others."""
    return Enclosure(*(np.where(where, a, b) for a, b in zip(f, g, strict=True)))
