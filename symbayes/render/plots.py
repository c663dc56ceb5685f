"""Draw a plot with pgfplots, as SVG, in characters, or on Matplotlib's axes."""

import bisect
import textwrap
from html import escape as escape_html
from itertools import cycle
from typing import Any

from symbayes.derivation.blocks import Plot
from symbayes.errors import SymbayesError, UndecidedError
from symbayes.render import escape, formula
from symbayes.render.curves import DrawnCurve, Figure, Points, figure
from symbayes.render.markup import COLOURS, Markup

# The patterns tell the curves apart without colour: pgfplots' name, SVG's dashes and a character.
_PATTERNS = (("solid", "none", "."), ("dashed", "7 4", "+"), ("dotted", "2 3", "o"), ("dashdotted", "7 3 2 3", "x"))
_LEADING = ("solid", "none", "*")


def pgfplots(plot: Plot, colour: bool) -> str:
    if not (drawn := figure(plot)):
        return ""
    # TeX's arithmetic has few digits, so a range that is narrow, tiny or huge is drawn as 0 to 1.
    span = drawn.hi - drawn.lo
    is_mild = 1e-3 < span < 1e4 and abs(drawn.lo) < 20 * span
    origin, unit = (0.0, 1.0) if is_mild else (drawn.lo, span)

    def across(x: float) -> str:
        return f"{(x - origin) / unit:.5g}"

    def added(line: DrawnCurve, points: Points, look: str) -> str:
        ink = line.role if colour and line.role in COLOURS else "black"
        pairs = " ".join(f"({across(x)},{y / drawn.top:.3f})" for x, y in _beside(drawn, line, points))
        return f"\\addplot[{ink}, {look}] coordinates {{\n{textwrap.fill(pairs, 118, break_on_hyphens=False)}}}"

    ticks = ",".join(across(x) for x, _ in drawn.ticks)
    labels = ",".join("{" + label.replace("-", "$-$") + "}" for _, label in drawn.ticks)
    lines = [
        r"\begin{center}\begin{tikzpicture}",
        r"\begin{axis}[width=0.62\linewidth, height=4.6cm, axis x line*=bottom, axis y line=none, no markers,",
        f"  xmin={across(drawn.lo)}, xmax={across(drawn.hi)}, ymin=0, ymax=1, scaled ticks=false,",
        f"  xlabel={{${formula.latex(plot.variable)}$}}, xtick={{{ticks}}}, xticklabels={{{labels}}},",
        r"  tick label style={font=\small}, legend pos=outer north east, legend cell align=left,",
        r"  legend style={draw=none, font=\small, cells={align=left}}]",
    ]
    for line, (pattern, _, _) in _patterned(drawn):
        room = 70 / len(line.points)  # for a bar, in points
        if line.leads and drawn.shaded:
            fill = f"ycomb, line width={min(9, 3 * room):.1f}pt" if line.bars else "fill, draw=none"
            shading = added(line, drawn.shaded, f"{fill}, opacity=0.25, forget plot")
            lines.append(shading + (";" if line.bars else r" \closedcycle;"))
        look = f"{pattern}, {'very thick' if line.leads else 'thick'}"
        if line.bars:
            bars = f"{look}, ycomb, line width={min(2 + line.leads, room):.1f}pt, forget plot"
            lines.append(added(line, line.points, bars) + ";")
        label = r"\\".join(map(escape.tex, textwrap.wrap(line.label, 20, max_lines=3)))
        # Bars have no picture in a legend, so a curve of one point stands for them.
        lines.append(added(line, line.points[: 1 if line.bars else None], look) + rf"; \addlegendentry{{{label}}}")
    return "\n".join([*lines, r"\end{axis}", r"\end{tikzpicture}\end{center}", ""])


def svg(plot: Plot, colour: bool) -> str:
    if not (drawn := figure(plot)):
        return ""
    left, width, floor, height = 30, 460, 180, 172

    def across(x: float) -> float:
        return round(left + width * (x - drawn.lo) / (drawn.hi - drawn.lo), 1)

    def path(points: Points, bars: bool) -> str:
        places = [(across(x), round(floor - height * y / drawn.top, 1)) for x, y in points]
        if bars:
            return "".join(f"M{x},{floor}V{y}" for x, y in places)
        return "M" + "L".join(f"{x},{y}" for x, y in places)

    def words(x: float, y: float, text: str, anchor: str = "middle") -> str:
        return f'<text x="{x}" y="{y}" text-anchor="{anchor}" fill="#222">{escape_html(escape.one_line(text))}</text>'

    parts = [f'<rect width="720" height="226" fill="#fff"/><path d="M{left},{floor}h{width}" stroke="#222"/>']
    for x, label in drawn.ticks:
        parts += [f'<path d="M{across(x)},{floor}v5" stroke="#222"/>', words(across(x), floor + 20, label)]
    parts.append(words(left + width / 2, floor + 40, formula.text(plot.variable)))
    for k, (line, (_, dashes, _)) in enumerate(_patterned(drawn)):
        ink = _ink(line, colour)
        if line.leads and drawn.shaded:
            outline = path(_beside(drawn, line, drawn.shaded), line.bars)
            outline += "" if line.bars else f"V{floor}H{across(drawn.shaded[0][0])}Z"
            fill = f'stroke="{ink}" stroke-width="10"' if line.bars else f'fill="{ink}"'
            parts.append(f'<path d="{outline}" {fill} opacity="0.25"/>')
        look = f'stroke="{ink}" stroke-width="{2.6 if line.leads else 1.6}" stroke-dasharray="{dashes}" fill="none"'
        parts.append(f'<path d="{path(_beside(drawn, line, line.points), line.bars)}M510,{20 + 22 * k}h28" {look}/>')
        parts.append(words(546, 25 + 22 * k, line.label, "start"))
    frame = 'role="img" viewBox="0 0 720 226" width="720" font-family="serif" font-size="14"'
    return f'<svg xmlns="http://www.w3.org/2000/svg" {frame}>{"".join(parts)}</svg>'


def characters(plot: Plot, width: int, markup: Markup | None = None) -> str:
    """For a terminal, or without `markup` in plain ASCII, which any font has."""
    if not (drawn := figure(plot)):
        return ""
    height, tint, span = 9, (markup or Markup()).tint, drawn.hi - drawn.lo

    def column(x: float) -> int:
        return round((width - 1) * (x - drawn.lo) / span)

    def levels(points: Points, bars: bool = False) -> dict[int, int]:
        if points and not bars:
            columns = range(column(points[0][0]), column(points[-1][0]) + 1)
            points = [(x, _interpolate(points, x)) for x in (drawn.lo + span * k / (width - 1) for k in columns)]
        return {column(x): min(height, round(height * y / drawn.top)) for x, y in points}

    cells: dict[tuple[int, int], str] = {}
    legend = []
    for line, (_, _, sign) in _patterned(drawn):
        mark = tint(line.role, sign)
        if line.leads and not line.bars:
            under = [(k, below) for k, level in levels(drawn.shaded).items() for below in range(level)]
            cells = dict.fromkeys(under, tint(line.role, ":")) | cells
        for k, level in levels(_beside(drawn, line, line.points), line.bars).items():
            cells |= {(k, below): mark for below in range(1 if line.bars else level, level + 1)}
        legend.append(f"{mark} {escape.one_line(line.label)}")
    rows = ["".join(cells.get((k, level), " ") for k in range(width)).rstrip() for level in range(height, 0, -1)]
    marks, labels = {column(x) for x, _ in drawn.ticks}, ""
    for x, label in drawn.ticks:
        start = max(0, column(x) - len(label) // 2)
        labels = labels.ljust(start) + label if start > len(labels) or not labels else labels
    axis = "".join("+" if k in marks else "-" for k in range(width))
    axis += " " + (formula.text(plot.variable) if markup else escape.one_line(str(plot.variable)))
    return "\n".join([*rows, axis, labels, "   ".join(legend)]).lstrip("\n")


def draw(plot: Plot, axes: Any = None) -> Any:
    """Draw on Matplotlib's axes, or on new ones, and return them."""
    if not (drawn := figure(plot)):
        raise UndecidedError("only a distribution in one unknown, with numbers for its parameters, can be plotted")
    if axes is None:
        try:
            from matplotlib import pyplot
        except ImportError:
            raise SymbayesError("plot() needs Matplotlib: pip install matplotlib") from None
        _, axes = pyplot.subplots(figsize=(7, 3.2), layout="constrained")
    for line, (pattern, _, _) in _patterned(drawn):
        ink, dashes = _ink(line, True), pattern.replace("dashdotted", "dashdot")
        look = {"color": ink, "linewidth": 2.4 if line.leads else 1.5, "linestyle": dashes}
        xs, ys = zip(*_beside(drawn, line, line.points), strict=True)
        label = line.label.replace("$", r"\$")
        if line.bars:
            axes.vlines(xs, 0, ys, label=label, **look)
        else:
            axes.plot(xs, ys, label=label, **look)
        if line.leads and drawn.shaded:
            shade = axes.bar if line.bars else axes.fill_between
            shade(*zip(*drawn.shaded, strict=True), color=ink, alpha=0.25, linewidth=0)
    axes.set(xlim=(drawn.lo, drawn.hi), ylim=(0, drawn.top), ylabel="probability" if drawn.gap else "density")
    axes.set_xlabel(formula.text(plot.variable), parse_math=False)
    axes.legend(frameon=False)
    return axes


def _patterned(drawn: Figure) -> list[tuple[DrawnCurve, tuple[str, str, str]]]:
    """Each series with its pattern, the leading one last so that it lies on top."""
    others = zip((line for line in drawn.series if not line.leads), cycle(_PATTERNS))
    return [*others, *((line, _LEADING) for line in drawn.series if line.leads)]


def _beside(drawn: Figure, line: DrawnCurve, points: Points) -> Points:
    """Bars of several series stand side by side."""
    barred = [other for other in drawn.series if other.bars]
    place = barred.index(line) - (len(barred) - 1) / 2 if line.bars else 0
    shift = place * min(0.7 * drawn.gap / len(drawn.series), (drawn.hi - drawn.lo) / 50)
    return [(x + shift, y) for x, y in points]


def _ink(line: DrawnCurve, colour: bool) -> str:
    return "#" + (COLOURS.get(line.role, "222222") if colour else "222222")


def _interpolate(points: Points, x: float) -> float:
    k = bisect.bisect(points, (x, 0))
    (a, u), (b, v) = points[max(k - 1, 0)], points[min(k, len(points) - 1)]
    return u + (v - u) * (x - a) / (b - a) if b > a else u
