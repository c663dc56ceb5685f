"""From a kernel to its distribution: a family, a table, a mixture, or a density with no name."""

from collections.abc import Iterable
from itertools import pairwise
from typing import cast

import sympy as sp
from sympy.logic.boolalg import Boolean

from symbayes.algebra.assumptions import Assumptions
from symbayes.algebra.linear import affine, linear_form
from symbayes.algebra.roots import ascending, candidates, roots_and_logs, where
from symbayes.algebra.series import normalise
from symbayes.algebra.signs import NEGATIVE, POSITIVE
from symbayes.algebra.simplify import product, ratio, tidy
from symbayes.algebra.statistics import Kernel, factors_of
from symbayes.algebra.support import Support
from symbayes.calculus.integration import FEW_VALUES, total, value_at
from symbayes.calculus.recognition import Match, recognise
from symbayes.calculus.splitting import summands
from symbayes.errors import ModelError, ReadError, UndecidedError
from symbayes.families import Affine, Bernoulli, Density, Discrete, Distribution, Flat, Mass, Mixture, Truncated
from symbayes.numerics.integrals import is_finite, number
from symbayes.terms.building import Held, substitute
from symbayes.terms.derived import Derived, Rule, derive
from symbayes.terms.notation import ONE, ZERO, Indicator, plain
from symbayes.terms.symbols import depends

_MOST_COMPONENTS = 12
_LONGEST_TABLE = 300


class ImproperError(ModelError):
    """A kernel's integral is infinite."""


class ImpossibleError(ModelError):
    """A kernel is zero everywhere."""

    def __init__(self, variable: sp.Basic) -> None:
        super().__init__(f"it is zero at every value of {variable}")
        self.variable = variable


def identify(
    kernel: sp.Expr,
    x: sp.Expr,
    support: Support | sp.Interval | tuple[sp.Expr, sp.Expr] | None = None,
    conditions: Iterable[Boolean] = (),
) -> Distribution:
    """The distribution of `x` whose density is proportional to `kernel`; a `Density` if it has no name.

    >>> import symbayes as sb
    >>> from sympy import exp, symbols
    >>> theta = symbols("theta")
    >>> sb.identify(theta**6 * (1 - theta)**4, theta)
    Beta(7, 5)
    >>> sb.identify(exp(3*theta - theta**2), theta, support=(0, 2))
    Truncated(Normal(3/2, 1/2), 0, 2)
    """
    if isinstance(kernel, str) or not isinstance(x, sp.Symbol | sp.Indexed):
        raise ReadError("identify takes a SymPy expression and the symbol that it is a function of")
    conditions, kernel = tuple(conditions), sp.sympify(kernel, strict=True)
    known = Assumptions(conditions)
    kernel = normalise(kernel.xreplace({f: sp.Rational(repr(float(f))) for f in kernel.atoms(sp.Float)}), known)
    if support is None:
        support = natural_support(kernel, x, conditions)
    elif isinstance(support, str):
        raise ReadError("the support is a pair of ends, such as (0, 1) or (0, oo)")
    elif not isinstance(support, Support):
        ends = (support.inf, support.sup) if isinstance(support, sp.Interval) else support
        lo, hi = (sp.nsimplify(sp.sympify(end, strict=True), rational=True) for end in ends)
        support = Support(lo, hi, _is_count(kernel, x))
    return require_proper(named(kernel, x, support, known).value)


def named(
    expr: sp.Expr, x: sp.Expr, support: Support, known: Assumptions, prefer: type[Distribution] | None = None
) -> Derived[Distribution]:
    """`identify` on a known support. A density with no name is not yet known to be proper."""
    if support.points:
        return derive(_table(expr, x, support.points, known), Rule.ENUMERATION, of=expr)
    kernel = Kernel(expr, x, support, known)
    if kernel.support.is_empty(known) or kernel.is_zero:
        raise ImpossibleError(x)
    match = recognise(kernel, prefer)
    if match and match.truncation and match.frame:
        match = None  # a name such as "shifted truncated Beta negative Binomial" helps nobody
    found = match and distribution_of(match)
    values = kernel.support.values(FEW_VALUES if found else _LONGEST_TABLE)
    if values is not None and not (found and found.match(kernel) and len(values) > 2):
        return derive(_table(expr, x, values, known), Rule.ENUMERATION, of=expr)
    if match and found:
        return Derived(found, Rule.RECOGNITION, (), match.conditions, expr)
    if not kernel.statistics and not support.discrete:
        return derive(Flat(*kernel.support[:2]), Rule.RECOGNITION, of=expr)
    return _mixture(kernel, prefer) or derive(_unnamed(kernel), Rule.GIVEN, of=expr)


def distribution_of(match: Match) -> Distribution:
    found = Truncated(match.member, *match.truncation) if match.truncation else match.member
    return cast(Distribution, Affine(found, *match.frame) if match.frame else found)


def _table(expr: sp.Expr, x: sp.Expr, values: Iterable[sp.Expr], known: Assumptions) -> Distribution:
    shape = sp.Mul(*(factor for factor in factors_of(expr) if depends(factor, x)), evaluate=False)
    weights = {value: value_at(shape, {x: value}, known) for value in values}
    if undefined := [value for value, weight in weights.items() if weight.has(sp.nan, sp.zoo, sp.I)]:
        raise ModelError(f"the model is not defined at {x} = {undefined[0]}: a parameter is invalid there")
    if any(weight.has(sp.gamma, sp.factorial, sp.exp, Held) for weight in weights.values()):  # most of it cancels
        first = next(weight for weight in weights.values() if weight != 0)
        if known.positive(first):
            weights = {value: ratio(weight, first, known) for value, weight in weights.items()}
    whole = sp.Add(*weights.values())
    if whole == 0:
        raise ImpossibleError(x)
    whole = whole if whole.is_number or len(weights) > 6 else tidy(whole)
    if set(weights) == {0, 1}:
        return Bernoulli(known.refined(tidy(weights[ONE] / whole)))
    return Discrete({value: weight / whole for value, weight in weights.items()})


def _mixture(kernel: Kernel, prefer: type[Distribution] | None) -> Derived[Distribution] | None:
    matches, known = _components(kernel, prefer) or [], kernel.outer
    proper = known.given(*(condition for match in matches for condition in match.conditions))
    weights: dict[Distribution, sp.Expr] = {}
    for match in matches:
        area, part = product(match.powers, known), distribution_of(match)
        area *= Truncated(match.member, *match.truncation).kept if match.truncation else ONE
        if not proper.nonnegative(area):
            return None
        weights[part] = weights.get(part, ZERO) + area
    weights = {part: weight for part, weight in weights.items() if weight != 0}
    if not weights:
        return None
    found, first = next(iter(weights.items()))
    if len(weights) > 1:
        relative = [ratio(weight, first, known) for weight in weights.values()] if first.is_number else weights.values()
        found = Mixture([tidy(weight / sp.Add(*relative)) for weight in relative], list(weights))
    return derive(found, Rule.TERMS, *(match.recognition for match in matches))


def _components(kernel: Kernel, prefer: type[Distribution] | None) -> list[Match] | None:
    terms = summands(kernel)
    matches: list[Match] = []
    for term in terms or ():
        part = Kernel(term, kernel.x, kernel.support, kernel.outer)
        if any(base is ZERO for base, _ in part.constants):
            continue
        match = _point_mass(part) or recognise(part, prefer)
        found = [match] if match else _components(part, prefer)
        if found is None or len(matches) + len(found) > _MOST_COMPONENTS:
            return None
        matches += found if match else [m._replace(constants=(*m.constants, *part.constants)) for m in found]
    return matches if terms else None


def _point_mass(kernel: Kernel) -> Match | None:
    spikes = [s.at for s in kernel.of_kind("factor") if isinstance(s.at, sp.DiracDelta)]
    if not spikes or not (points := candidates(spikes[0].args[0], kernel.x, kernel.outer)):
        return None
    area = total(kernel.shape(), kernel.x, kernel.support, kernel.outer).value
    return Match(Discrete({points[0]: 1}), None, (*kernel.constants, (area, ONE)))


def _unnamed(kernel: Kernel) -> Distribution:
    x, (lo, hi, discrete, _) = kernel.x, kernel.support
    variable = x if x.is_Symbol else sp.Symbol(str(x).replace("[", "_").replace("]", ""))
    shape = substitute(kernel.completed()[1], {x: variable})
    if kernel.outer.sign(kernel.constant()) == NEGATIVE:
        shape = -shape
    return (Mass if discrete else Density)(shape, variable, lo, hi)


def require_proper(distribution: Distribution) -> Distribution:
    """The distribution, unless its density does not have a finite and positive integral."""
    if not distribution.proper:
        shape = distribution.shape(distribution.args[1]) if isinstance(distribution, Density) else "a flat density"
        kind = "sum" if distribution.discrete else "integral"
        raise ImproperError(f"the {kind} of {shape} over {distribution.support} diverges")
    if isinstance(distribution, Density) and not distribution.area.free_symbols and number(distribution.area) == 0:
        raise ImpossibleError(distribution.args[1])
    return distribution


def allowed(conditions: Iterable[Boolean], x: sp.Expr, known: Assumptions) -> list[Support]:
    """The separate ranges of `x` in which all the conditions that can be solved for it hold."""
    pieces = [Support(ZERO if x.is_nonnegative else -sp.oo, ZERO if x.is_nonpositive else sp.oo)]
    for condition in (c for c in conditions if depends(c, x)):
        if isinstance(condition, sp.Contains):
            pieces = [piece._replace(discrete=True) for piece in pieces] if condition.args[0] == x else pieces
            continue
        each = [where(condition, x, piece, known) for piece in pieces]
        if None not in each:
            pieces = [piece for found in each for piece in found or ()]
    return pieces


def _is_count(kernel: sp.Expr, x: sp.Expr) -> bool:
    """Whether the caller has declared a whole number, or the kernel has its factorial."""
    return bool(x.is_integer or any(f.args[-1] == x for f in kernel.atoms(sp.factorial, sp.binomial)))


def natural_support(kernel: sp.Expr, x: sp.Expr, conditions: Iterable[Boolean] = ()) -> Support:
    """The only range on which a kernel makes sense, given what the conditions say of `x`."""
    conditions = tuple(conditions)
    known = Assumptions(c for c in conditions if not depends(c, x))
    factors = [f for f in factors_of(normalise(kernel, conditions)) if depends(f, x) or f.is_Number]
    bounds = [factor.args[0] for factor in factors if isinstance(factor, Indicator)]
    factors = [factor for factor in factors if not isinstance(factor, Indicator)]
    pieces = allowed((*conditions, *bounds), x, known)
    if len(pieces) == 2 and pieces[0].hi == pieces[1].lo == 0:  # a square must be positive: its root is a scale
        pieces = pieces[1:]
    if len(pieces) != 1:
        raise ReadError(f'the range of {x} is ambiguous; state it, as in support = "(0, 1)"')
    stated = pieces[0]
    if _is_count(kernel, x):
        counts = Support(ZERO, sp.oo, True).above(stated.lo, known).below(stated.hi, known)
        return Kernel(sp.Mul(*factors), x, counts, known).support
    written, plain_reading = _as_written(factors, x, stated, known)
    if plain_reading or (written == stated != Support() and (conditions or bounds)):
        return written
    found = _sensible_ranges(sp.Mul(*factors), x, stated, known)
    if len(found) == 1:
        return found[0]
    is_narrowed = stated != Support() or any(depends(c, x) for c in conditions) or (conditions and not kernel.has(x))
    if not found and is_narrowed:
        return stated if written.is_empty(known) else written
    options = " or ".join(map(str, found))
    why = f"it could be {options}" if found else "the kernel is not integrable on any that it suggests"
    raise ReadError(f'the range of {x} is ambiguous, as {why}; state it, as in support = "(0, 1)"')


def _as_written(factors: list[sp.Expr], x: sp.Expr, support: Support, known: Assumptions) -> tuple[Support, bool]:
    """The range on which each base is positive, and whether that is plainly the only reading."""
    functions: set[sp.Expr] = set()
    odd = other = False
    for factor in factors:
        base, exponent = factor.as_base_exp()
        if factor.is_Number:
            other = other or bool(factor < 0)
        elif not depends(base, x):
            functions |= linear_form(exponent, x, known).keys() - {ONE}
        elif (line := affine(base, x, known)) and (signs := known.sign(line[0])) in (POSITIVE, NEGATIVE):
            root = line[1] if line[0] == -1 or line[1] is ZERO else -line[1] / line[0]
            support = support.above(root, known) if signs == POSITIVE else support.below(root, known)
            odd = odd or not (exponent.is_Integer and exponent.p % 2 == 0 and exponent.p > 0)
        else:
            other = True
    if other or support.is_empty(known):
        return support, False
    if support.is_bounded:
        return support, True
    if support == Support():
        return support, x**2 in functions and functions <= {x, x**2}
    return support, bool(functions) and support.lo == 0 and (odd or x**2 not in functions)


def _sensible_ranges(kernel: sp.Expr, x: sp.Expr, stated: Support, known: Assumptions) -> list[Support]:
    """The stretches between the kernel's zeros and poles on which it is positive and has a finite integral."""
    bases = [p.base for p in kernel.atoms(sp.Pow) if not (p.exp.is_Integer and p.exp > 0)]
    bases += [part.args[0] for part in kernel.atoms(sp.log)]
    cuts = {root for base in (kernel, *bases) for root in candidates(base, x, known) if _is_singular(base, x, root)}
    for extra in (set(), {ZERO}):
        inner = [c for c in cuts | extra if known.compare(c, stated.lo) == known.compare(stated.hi, c) == POSITIVE]
        edges = [stated.lo, *ascending(inner, known), stated.hi]
        ranges = [stated._replace(lo=lo, hi=hi) for lo, hi in pairwise(edges)]
        if found := [piece for piece in ranges if _makes_sense(kernel, x, piece, known)]:
            return found
    return []


def _is_singular(expr: sp.Expr, x: sp.Expr, point: sp.Expr) -> bool:
    there = sp.expand(substitute(expr, {x: point}))
    return bool(there == 0 or there.has(sp.zoo, sp.nan))


def _makes_sense(kernel: sp.Expr, x: sp.Expr, piece: Support, known: Assumptions) -> bool:
    parts = (*(part.args[0] for part in roots_and_logs(kernel)), kernel)
    if any(known.sign(plain(substitute(part, {x: piece.middle()}))) == NEGATIVE for part in parts):
        return False
    try:
        return is_finite(total(kernel, x, piece, known).value)
    except UndecidedError:
        return False
