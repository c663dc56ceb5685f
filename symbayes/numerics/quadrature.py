"""Integrals that keep their relative accuracy, and raise an error rather than guess.

Each stretch between two breaks is mapped to the whole line, so that a power law at an end becomes an exponential.
The line is scanned, at the hints too, for peaks. Panels grow outwards from each, and the worst panel is halved until
the error is small. All is done in logarithms, so the size of the integrand does not matter.
"""

import math
from bisect import bisect
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from itertools import pairwise, takewhile
from operator import mul

from symbayes.algebra.floats import MP, Number
from symbayes.errors import UndecidedError
from symbayes.numerics.clenshaw_curtis import INNER, ORDER, AccuracyError, Integrand, Line, Peaks, Precision

_SAFE_TO_TRIM = 12  # the scan may fail beyond this point of the line, where formulas overflow
_USUAL_REACH = 46
_INNER_NOISE = 1e-4
_CELLS_IN_A_PANEL = 6
Scan = list[tuple[Number, float, Number]]  # points of the line, each with the sign and the logarithm of the integrand
Summits = list[tuple[Number, ...]]  # each peak's place and height, and its width to the left and to the right


@dataclass
class _Panel:
    line: Line
    lo: Number
    hi: Number
    values: list[Number] = field(default_factory=list)
    area: Number = 0
    size: Number = 0
    error: Number = 0


class Area:
    """The integral of a function: `value` times e to the `scale`. An infinite one is ±inf, or nan if it is both."""

    def __init__(self, function: Integrand, lo: Number, hi: Number, precision: Precision, peaks: Peaks) -> None:
        self.precision, self.maths, self.mesh = precision, precision.maths, peaks.mesh
        self.value = self.size = self.scale = precision.number(0)
        self.panels: list[_Panel] = []
        self.peaks: list[Number] = []
        cuts = [lo, *sorted({cut for cut in peaks.breaks if lo < cut < hi}), hi]
        lines = [Line(function, a, b, precision) for a, b in pairwise(cuts)]
        scans = [self._scan(line, list(map(precision.number, peaks.hints))) for line in lines]
        endless = [sign for line, scan in zip(lines, scans, strict=True) for sign in self._infinities(line, scan)]
        if endless:
            self.value = self.size = precision.number(sum(sign * math.inf for sign in endless))
            return
        if peaks.doubt:
            raise AccuracyError(peaks.doubt)
        stretches = [(line, scan, self._summits(line, scan)) for line, scan in zip(lines, scans, strict=True)]
        heights = [top + self.maths.log(line.width * (b + c)) for line, _, each in stretches for _, top, b, c in each]
        if heights:
            self.scale = max(heights)
            self._integrate(stretches)

    def total(self) -> Number:
        return MP.mpf(self.value) * MP.exp(self.scale)

    def share_below(self, x: Number) -> Number:
        """The part of the integral that lies below x, good to the same absolute accuracy."""
        found, rule = self.precision.number(0), self.precision.rule
        for panel in self.panels:
            line = panel.line
            u = math.inf if x >= line.hi else -math.inf if x <= line.lo else line.position(x)
            if u >= panel.hi:
                found += panel.area
            elif u > panel.lo and panel.values:
                angle = self.maths.acos(max(-1, min(1, (2 * u - panel.lo - panel.hi) / (panel.hi - panel.lo))))
                rise = [(self.maths.cos(j * angle) - (-1) ** j) / j if j else 0 for j in range(ORDER + 2)]
                parts = [rise[1], *((rise[j + 1] - rise[j - 1]) / 2 for j in range(1, ORDER + 1))]
                coefficients = (sum(map(mul, row, panel.values)) for row in rule.transform)
                found += sum(map(mul, coefficients, parts)) * (panel.hi - panel.lo) / 2
        return found / self.value

    def _scan(self, line: Line, hints: Sequence[Number]) -> Scan:
        """As far along the line as the integrand can be computed."""
        step, number = self.precision.scan_step, self.precision.number
        outward = [k * step for k in range(1, int(6 / step))] + [6, 7, 8, 10, 12, 15, 19, 24, 30, 37]
        marks = [line.position(hint) for hint in hints if line.lo < hint < line.hi]
        points = {number(0)}
        for side in (-1, 1):
            last = min(line.reach(side), max([_USUAL_REACH, *(side * float(mark) + 25 for mark in marks)]))
            points |= {number(side * u) for u in (*outward, *range(45, int(last), 9)) if u < last - 2}
            points |= {number(side * (last - k)) for k in range(3)} | {m for m in marks if 0 < side * m < last - 2}
        scan = self._usable(line, sorted(points))
        for side in (-1, 1):  # follow a rise that may yet turn
            while len(scan) > 2 and (ends := scan[::-side][:2])[0][2] > ends[1][2]:
                if side * ends[0][0] >= line.reach(side) - 30:
                    break
                further = self._usable(line, sorted(ends[0][0] + side * k for k in (9, 18, 27, 28, 29)))
                if len(further) < 5:
                    break
                scan = sorted(scan + further)
        return scan

    def _usable(self, line: Line, points: list[Number]) -> Scan:
        scan = list(zip(points, *line(points), strict=True))
        if sum(value == math.inf for u, _, value in scan if abs(u) <= 3) > 2:
            return [next(point for point in scan if point[2] == math.inf)]
        bad = [u for u, _, value in scan if not value < math.inf]
        if near := [u for u in bad if abs(u) < _SAFE_TO_TRIM and not self._is_negligible_around(scan, u)]:
            raise AccuracyError(f"the integrand is not defined at {float(line.place(min(near, key=abs))[0]):.6g}")
        best = max((point for point in scan if point[2] < math.inf), key=lambda point: point[2], default=(0,))[0]
        first = max((u for u in bad if u < best), default=-math.inf)
        last = min((u for u in bad if u > best), default=math.inf)
        return [point for point in scan if first < point[0] < last]

    def _is_negligible_around(self, scan: Scan, u: Number) -> bool:
        """Whether the integrand has long vanished at the points that can be computed on either side of u."""
        before = [value for v, _, value in scan if v < u and value < math.inf]
        after = [value for v, _, value in scan if v > u and value < math.inf]
        return bool(before or after) and max(before[-1:] + after[:1]) < max(before + after) - 150

    def _decay(self, scan: Scan, side: int) -> tuple[Number, Number]:
        """The rate at which the integrand falls at one end of the scan, and how much that rate is changing."""
        (u, _, a), (v, _, b), (w, _, c) = scan[::-side][:3]
        rate = (b - a) / abs(u - v)
        return rate, abs(rate - (c - b) / abs(v - w))

    def _infinities(self, line: Line, scan: Scan) -> list[float]:
        """The signs of the ends at which the integral diverges."""
        if len(scan) == 1 and scan[0][2] == math.inf:
            return [scan[0][1]]
        if len(scan) < 5:
            raise AccuracyError("the integrand could not be computed")
        signs = []
        for side in (-1, 1):
            u, sign, _ = scan[::-side][0]
            if all(point[2] > -math.inf for point in scan[::-side][:3]):
                rate, drift = self._decay(scan, side)
                is_level = drift < 1e-6 and rate < min(1e-6, 1e3 * (drift + self.precision.epsilon))
                if is_level or (line.reach(side) == line.FARTHEST_REACH and rate < -1 and abs(u) > 4):
                    signs.append(sign)
        return signs

    def _summits(self, line: Line, scan: Scan) -> Summits:
        found, least = [], 64 * self.precision.epsilon
        padded = [scan[0], *scan, scan[-1]]
        for (a, _, left), (u, _, top), (b, _, right) in zip(padded, scan, padded[2:], strict=False):
            if top == -math.inf or top < left or top < right or (top == left and a != u):
                continue
            for _ in range(60):
                if top - min(left, right) < 4 or b - a < self.precision.epsilon * 64 * (1 + abs(u)):
                    break
                inner = [a + (u - a) * k / 4 for k in (1, 2, 3)] + [u + (b - u) * k / 4 for k in (1, 2, 3)]
                values = [value if value < math.inf else -math.inf for value in line(inner)[1]]
                row = sorted({(a, left), (u, top), (b, right), *zip(inner, values, strict=True)})
                k = max(range(len(row)), key=lambda k: row[k][1])
                (a, left), (u, top), (b, right) = row[max(k - 1, 0)], row[k], row[min(k + 1, len(row) - 1)]
            drops = ((u - a, float(top - left)), (b - u, float(top - right)))
            widths = [min(gap / max(min(drop, 4), 0.04) ** 0.5, 2) for gap, drop in drops]
            found.append((u, top, widths[0] or widths[1] or least, widths[1] or widths[0] or least))
        return found

    def _integrate(self, stretches: list[tuple[Line, Scan, Summits]]) -> None:
        precision, doubt = self.precision, 0
        negligible = self.scale + math.log(precision.aim) - 9
        for line, scan, summits in stretches:
            cutoff = negligible - self.maths.log(line.width)
            summits = [summit for summit in summits if summit[1] > cutoff - 5]
            self.peaks += [line.place(summit[0])[0] for summit in summits]
            fresh = [_Panel(line, a, b) for a, b in self._layout(line, scan, summits, cutoff)]
            self._measure(fresh)
            self.panels += fresh
            for side in (-1, 1):
                u, sign, value = scan[::-side][0]
                if value > cutoff:
                    rate, drift = self._decay(scan, side)
                    if not rate > 0:
                        raise AccuracyError("the integrand does not fall off at an end of its range")
                    tail = line.width * self.maths.exp(value - self.scale) / rate
                    self.panels.append(_Panel(line, u, u, [], sign * tail, tail))
                    doubt += tail * drift / rate / min(rate, 1)
        noise = 30 * precision.epsilon * abs(self.scale)
        for _ in range(precision.halvings + len(self.panels)):
            self.size = sum(panel.size for panel in self.panels)
            if sum(panel.error for panel in self.panels) <= max(precision.aim, noise) * self.size:
                break
            worst = max(self.panels, key=lambda panel: panel.error)
            middle = (worst.lo + worst.hi) / 2
            halves = [_Panel(worst.line, worst.lo, middle), _Panel(worst.line, middle, worst.hi)]
            self._measure(halves)
            self.panels = [panel for panel in self.panels if panel is not worst] + halves
        self.value = sum(panel.area for panel in self.panels)
        if not self.size and (precision is not INNER or self.scale > 0):
            raise AccuracyError("its logarithm is too large for the arithmetic")
        # Rounding error in an inner integral shows as noise in the outer one, which knows how much it matters.
        allowed = precision.accept if precision is not INNER else max(_INNER_NOISE, 10 * noise)
        if doubt > max(precision.accept, 10 * noise) * self.size:
            raise AccuracyError("its tail falls off too slowly")
        if not sum(panel.error for panel in self.panels) + noise / 30 * self.size <= allowed * self.size:
            raise AccuracyError("it does not settle to enough digits")

    def _layout(self, line: Line, scan: Scan, summits: Summits, cutoff: Number) -> list[tuple[Number, Number]]:
        """Panels that double in width away from each peak, without those on which the integrand is negligible."""
        if not summits:
            return []
        borders = [scan[0][0], *((a[0] + b[0]) / 2 for a, b in pairwise(summits)), scan[-1][0]]
        edges = set(borders)
        for (u, _, left, right), (first, last) in zip(summits, pairwise(borders), strict=True):
            edges |= {u, *_doubling(u, -left, u - first), *_doubling(u, right, last - u)}
        mesh = [line.position(self.precision.number(x)) for x in self.mesh if line.lo < x < line.hi]
        for a, b in pairwise(sorted(edges)):  # no panel may be so wide that its nodes miss a cell
            edges.update(mesh[bisect(mesh, a) + _CELLS_IN_A_PANEL : bisect(mesh, b) : _CELLS_IN_A_PANEL])
        points = sorted(edges)
        ends = pairwise(zip(points, line(points)[1], strict=True))
        return [(a, b) for (a, left), (b, right) in ends if left > cutoff - 3 or right > cutoff - 3]

    def _measure(self, panels: list[_Panel]) -> None:
        if not panels:
            return
        rule, line, exp = self.precision.rule, panels[0].line, self.maths.exp
        signs, logs = line([(p.lo + p.hi + (p.hi - p.lo) * node) / 2 for p in panels for node in rule.nodes])
        if not all(value < self.scale + 600 for value in logs):
            logs = self._zero_where_undefined(logs, self.scale - self.maths.log(line.width))
        values = [sign * exp(value - self.scale) * line.width for sign, value in zip(signs, logs, strict=True)]
        for k, panel in enumerate(panels):
            half, panel.values = (panel.hi - panel.lo) / 2, values[k * (ORDER + 1) : (k + 1) * (ORDER + 1)]
            panel.area = half * sum(map(mul, rule.weights, panel.values))
            panel.size = half * sum(map(mul, rule.weights, map(abs, panel.values)))
            panel.error = half * max(abs(sum(map(mul, row, panel.values))) for row in rule.transform[-3:])

    def _zero_where_undefined(self, logs: list[Number], scale: Number) -> list[Number]:
        """Zero for values that could not be computed, if they lie among negligible ones."""
        good = [k for k, value in enumerate(logs) if value < self.scale + 600]
        for k in set(range(len(logs))).difference(good):
            near = sorted((j for j in good if j // (ORDER + 1) == k // (ORDER + 1)), key=lambda j: abs(j - k))
            beside = [logs[j] for j in near[:2]]
            if math.isfinite(logs[k]) or not beside or max(beside) > scale + math.log(self.precision.aim) - 2:
                raise AccuracyError("the integrand is not defined at some point, or has a peak that was not found")
        return [value if value < math.inf else -math.inf for value in logs]


def _doubling(start: Number, step: Number, room: Number) -> list[Number]:
    """Points ever further apart, which stop short of the end of the room."""
    offsets = (step * (2**k - 1) * 1.5 for k in range(200))
    return [start + offset for offset in takewhile(lambda offset: abs(offset) < room * 0.8, offsets)]


def or_undefined(compute: Callable[..., tuple[float, Number]], *args: object) -> tuple[float, Number]:
    """A sign and a logarithm, which is nan at a point where it cannot be computed."""
    try:
        return compute(*args)
    except UndecidedError as error:
        if type(error) is UndecidedError:
            raise
        return 1, math.nan


def in_logs(function: Callable[[Number], Number]) -> Integrand:
    """A function of one `MP.mpf` as an integrand."""

    def at(x: Number) -> tuple[float, Number]:
        return -1 if (value := function(x)) < 0 else 1, MP.log(abs(value))

    def integrand(points: list[Number]) -> tuple[list[float], list[Number]]:
        found = [or_undefined(at, x) for x in points]
        return [sign for sign, _ in found], [MP.mpf(size) for _, size in found]

    return integrand
