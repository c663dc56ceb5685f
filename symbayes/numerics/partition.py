"""Branch and bound on a positive function of one or two variables, so that no peak can hide.

The range is cut into cells. A cell is cut again until its bound shows it to be negligible, or its samples resolve the
function. A search that cannot get that far says so.
"""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np
import sympy as sp

from symbayes.budget import spend
from symbayes.numerics import enclosures as en
from symbayes.numerics.bounds import MEMORY, Bounds
from symbayes.numerics.enclosures import GRID, Array, Enclosure

_WORK_OF_A_ROUND = 1000
DEPTH = 60  # a cell with less than e^-60 of the mass is negligible, even to a high moment
MOST_CELLS = 200_000
TOO_MANY = "it has too many peaks for all of them to be found"
TOO_NOISY = "too many digits cancel for its peaks to be found"

_FARTHEST, _NARROWEST = 1e100, 1e-11
_HORIZON = 1e4  # how many times further out than its known mass a function of two variables is searched
_GREATEST_SLACK, _GREATEST_RISE = 1e-8, 40
# Uneven, so that no grid falls in step with the round numbers of a formula.
_DISTANCES = 1.0137 * 10.0 ** np.array([0, 3, 12])
_CUTS = np.array([0, 0.2471, 0.5093, 0.7537, 1])
_FEWEST_WHOLE_NUMBERS = 8
_SAMPLED_AT_ONCE = 4000


class Axis(NamedTuple):
    variable: sp.Symbol
    discrete: bool


class Searches(NamedTuple):
    """Several searches of one function at once. The ends have a row for each search and a column for each axis."""

    lo: Array
    hi: Array
    point: Mapping[sp.Basic, Array]


class Cells(NamedTuple):
    """Boxes from `a` to `b`, each in the search numbered `owner`, with the function's logarithm on its grid.

    `worst` is the axis to cut across next.
    """

    owner: Array
    a: Array
    b: Array
    samples: Array
    ceiling: Array
    noise: Array
    worst: Array
    is_resolved: Array
    is_noisy: Array

    def select(self, which: Array) -> "Cells":
        return Cells(*(field[which] for field in self))

    @property
    def top(self) -> Array:
        return np.max(np.where(self.samples < np.inf, self.samples, -np.inf), axis=(1, 2))


class Partition(NamedTuple):
    """`depths` say how far, in logarithms, each cell is sure to lie below the best of its search.

    `doubts` say for each search why it is unfinished, if it is.
    """

    cells: Cells
    depths: Array
    doubts: list[str]


class Search:
    """Cells are ranked by their mass if `weighted`, and otherwise by their height."""

    def __init__(self, expr: sp.Expr, axes: tuple[Axis, ...], weighted: bool = True) -> None:
        self.axes, self.weighted = axes, weighted
        self.discrete = np.array([axis.discrete for axis in axes])
        self.faint = 28 if len(axes) == 1 else 20  # below this depth a cell matters only if it hides a high peak
        self.logs = Bounds().logs(expr)

    @np.errstate(all="ignore")
    def partition(self, ranges: Searches, breaks: Sequence[float] = ()) -> Partition:
        """`breaks` lie on the first axis."""
        searches = len(ranges.lo)
        cells = self._sampled(*self._first_cells(ranges, breaks), ranges)
        while True:
            spend(_WORK_OF_A_ROUND)
            depths = self._depths(cells, searches)
            is_crowded = np.bincount(cells.owner, minlength=searches) > MOST_CELLS // min(searches, 100)
            is_faint = (depths > self.faint) & (cells.ceiling < cells.top + 10)
            is_open = (depths < DEPTH) & ~cells.is_resolved & ~is_faint
            cut = is_open & ~is_crowded[cells.owner]
            if not cut.any():
                break
            parts = self._sampled(*self._parts(cells.select(cut), ranges), ranges)
            cells = _joined([cells.select(~cut), parts])
        doubts = np.full(searches, "", dtype=object)
        doubts[cells.owner[cells.is_noisy & (depths < 25)]] = TOO_NOISY
        doubts[cells.owner[is_open]] = TOO_MANY
        return Partition(cells, depths, list(doubts))

    def _depths(self, cells: Cells, searches: int) -> Array:
        weight = np.sum(np.log(cells.b - cells.a + self.discrete), axis=1) if self.weighted else 0.0
        seen, best = cells.top - 4 * cells.noise + weight, np.full(searches, -np.inf)
        np.fmax.at(best, cells.owner, seen)
        is_empty = cells.ceiling == -np.inf
        if len(self.axes) > 1:  # along a ridge, bounds far out in a tail would take too many cells
            near = _distance(cells.a, cells.b)
            is_known = (seen > best[cells.owner] - DEPTH) | (best[cells.owner] == -np.inf)
            is_empty |= np.any(near > _HORIZON * np.max(near[is_known], axis=0, initial=100), axis=1)
        return np.where(is_empty, np.inf, np.fmax(best[cells.owner] - cells.ceiling - weight, -np.inf))

    def _first_cells(self, ranges: Searches, breaks: Sequence[float]) -> tuple[Array, Array, Array]:
        owner, a, b = np.arange(len(ranges.lo)), *(np.clip(end, -_FARTHEST, _FARTHEST) for end in ranges[:2])
        for axis in range(len(self.axes)):
            lo, hi = a[:, axis, None], b[:, axis, None]
            fixed = np.concatenate([-_DISTANCES, [0], _DISTANCES, () if axis else breaks])
            edges = np.hstack([lo, hi, lo + _DISTANCES, hi - _DISTANCES, np.tile(fixed, (len(lo), 1))])
            owner, a, b = self._cut(owner, a, b, np.full(len(a), axis), np.sort(np.clip(edges, lo, hi), axis=1))
        return owner, a, b

    def _cut(self, owner: Array, a: Array, b: Array, axis: Array, edges: Array) -> tuple[Array, Array, Array]:
        """Each box in slices across its own axis. A slice of whole numbers stops short of the next edge."""
        whole = self.discrete[axis][:, None]
        edges = np.hstack([np.where(whole, np.round(edges), edges), edges[:, -1:] + whole])
        box, piece = np.nonzero(edges[:, 1:] > edges[:, :-1])
        a, b, rows = a[box], b[box], np.arange(len(box))
        a[rows, axis[box]], b[rows, axis[box]] = edges[box, piece], edges[box, piece + 1] - whole[box, 0]
        return owner[box], a, b

    def _parts(self, cells: Cells, ranges: Searches) -> tuple[Array, Array, Array]:
        """Each cell in four: evenly, or by ratios where it spans several scales around 0 or an end."""
        rows, axis = np.arange(len(cells.a)), cells.worst
        a, b = cells.a[rows, axis, None], cells.b[rows, axis, None]
        anchors = np.stack([0.0 * rows, ranges.lo[cells.owner, axis], ranges.hi[cells.owner, axis]], axis=1)
        anchor = anchors[rows, np.argmin(np.minimum(np.abs(anchors - a), np.abs(anchors - b)), axis=1), None]
        # A cell that touches its anchor is cut ever closer to it, the more quickly the closer it is already.
        closest = np.maximum(1 / _FARTHEST, _NARROWEST * np.abs(anchor)) / 2
        least = np.maximum((b - a) * np.minimum(b - a, 1e-2), closest)
        first, last = np.where(a == anchor, least, a - anchor), np.where(b == anchor, -least, b - anchor)
        spans_scales = np.abs(np.log(last / first)) > 2
        edges = np.where(spans_scales, anchor + first * (last / first) ** _CUTS, a + (b - a) * _CUTS)
        edges = np.hstack([a, np.clip(edges[:, 1:-1], a, b), np.tile(b, _FEWEST_WHOLE_NUMBERS + 1 - len(_CUTS))])
        is_short = self.discrete[axis, None] & (b - a < _FEWEST_WHOLE_NUMBERS)
        edges = np.where(is_short, np.minimum(a + np.arange(_FEWEST_WHOLE_NUMBERS), b), edges)
        return self._cut(cells.owner, cells.a, cells.b, axis, edges)

    def _sampled(self, owner: Array, a: Array, b: Array, ranges: Searches) -> Cells:
        batches = [slice(k, k + _SAMPLED_AT_ONCE) for k in range(0, len(owner), _SAMPLED_AT_ONCE)]
        return _joined([self._judged(owner[k], a[k], b[k], ranges) for k in batches])

    def _enclosed(self, owner: Array, a: Array, b: Array, ranges: Searches) -> Enclosure:
        given = {symbol: en.constant(values[owner][None, None, :, None]) for symbol, values in ranges.point.items()}
        shape = [1, 1, len(a), 1]
        for k, axis in enumerate(self.axes):
            lo, hi = a[None, None, :, k, None], b[None, None, :, k, None]
            grid = GRID.reshape((-1, 1, 1, 1) if k == 0 else (1, -1, 1, 1))
            given[axis.variable], shape[k] = Enclosure(np.clip(lo + (hi - lo) * grid, lo, hi), lo, hi), len(GRID)
        size = en.tightened(self.logs({**given, MEMORY: {}}).size)
        return Enclosure(np.broadcast_to(size.samples, shape), *(np.zeros((1, 1, len(a), 1)) + f for f in size[1:]))

    def _judged(self, owner: Array, a: Array, b: Array, ranges: Searches) -> Cells:
        size = self._enclosed(owner, a, b, ranges)
        samples, ceiling, noise = np.moveaxis(size.samples[..., 0], 2, 0), size.hi.ravel(), size.noise.ravel()
        near, far = _distance(a, b), np.maximum(np.abs(a), np.abs(b))
        roughness = np.stack([_roughness(samples, k + 1, noise) for k in range(len(self.axes))], axis=1)
        is_wide, is_single = far > 16 * np.maximum(near, 1), a == b
        is_one_scale = ~np.any(is_wide, axis=1)
        looks_smooth = is_one_scale & np.all(roughness <= 1, axis=1)
        is_smooth = looks_smooth & ~_has_slack(size)
        is_noisy = (is_smooth & (noise > 1)) | (is_one_scale & (noise == np.inf))
        is_narrowest = ~is_single & ((b - a <= _NARROWEST * far) | (far <= 1 / _FARTHEST))
        # A few whole numbers may each be a peak, which a grid between them would miss.
        is_few = self.discrete & (b - a < _FEWEST_WHOLE_NUMBERS) & ~is_single
        is_resolved = (is_smooth & ~np.any(is_few, axis=1)) | is_noisy
        is_resolved |= np.any(is_narrowest, axis=1) | np.all(is_single, axis=1)
        # Formulas overflow and cancel far out in a tail, where quadrature extrapolates and does not evaluate.
        is_remote = np.any((near > 1e9) | ((far < 1e-7) & ~self.discrete), axis=1)
        is_lost = (is_one_scale & np.isnan(samples).all(axis=(1, 2))) | (is_noisy & is_remote)
        blame = np.minimum(roughness, 1e300) + 0.02 * (b - a) / far + 2 * (is_few & is_smooth[:, None])
        if len(self.axes) > 1 and np.any(unseen := looks_smooth & ~is_smooth):
            blame[unseen] += 2 * self._slack_along_each_axis(owner[unseen], a[unseen], b[unseen], ranges)
        worst = np.argmax(np.where(is_wide, np.inf, np.where(is_single, -1, blame)), axis=1)
        return Cells(owner, a, b, samples, np.where(is_lost, -np.inf, ceiling), noise, worst, is_resolved, is_noisy)

    def _slack_along_each_axis(self, owner: Array, a: Array, b: Array, ranges: Searches) -> Array:
        """Whether a box has slack on the line through its middle that runs along each axis."""
        middle, lines = (a + b) / 2, np.eye(len(self.axes), dtype=bool)
        boxes = ((np.where(along, a, middle), np.where(along, b, middle)) for along in lines)
        return np.stack([_has_slack(self._enclosed(owner, *box, ranges)) for box in boxes], axis=1)


def _has_slack(size: Enclosure) -> Array:
    return ~(size.slack <= _GREATEST_SLACK + 10 * size.noise).ravel()


def _roughness(samples: Array, axis: int, noise: Array) -> Array:
    """Above 1 where the samples bend or rise too much along an axis. A line with no value at all is not to blame."""
    bend = np.max(np.abs(np.diff(samples, 2, axis=axis)), axis=axis) / (en.GREATEST_BEND + 4 * noise[:, None])
    rise = np.ptp(samples, axis=axis) / (_GREATEST_RISE + 8 * noise[:, None])
    each = np.where(np.isfinite(samples).any(axis=axis), np.fmin(np.maximum(bend, rise), np.inf), 0)
    return np.max(each, axis=1)


def _distance(a: Array, b: Array) -> Array:
    """From 0 to the nearest point of each interval."""
    return np.maximum(np.maximum(a, -b), 0)


def _joined(parts: list[Cells]) -> Cells:
    return Cells(*map(np.concatenate, zip(*parts, strict=True)))
