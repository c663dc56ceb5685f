"""Refuse a model that has no answer: an invalid parameter, data outside the support, summaries that do not suffice."""

import itertools
import math
from collections.abc import Iterator

import sympy as sp

from symbayes.algebra.assumptions import Assumptions
from symbayes.algebra.floats import UndefinedError
from symbayes.algebra.series import normalise
from symbayes.algebra.statistics import factors_of
from symbayes.algebra.support import Support
from symbayes.context.facts import Law
from symbayes.errors import ModelError, UndecidedError
from symbayes.families import Density, Dirichlet, Distribution, Flat, Mixture, Multinomial
from symbayes.infer.model import Given, Model
from symbayes.infer.network import domain
from symbayes.numerics.evaluate import compiled
from symbayes.numerics.integrals import grid, quick_integrand
from symbayes.read.problem import Problem
from symbayes.terms.building import substitute
from symbayes.terms.column import Column
from symbayes.terms.notation import Indicator, is_infinite, plain
from symbayes.terms.series import SERIES

_MOST_PROBES, _MOST_ROWS = 400, 5000
_WORDS = {">": "greater than", ">=": "at least", "<": "less than", "<=": "at most", "==": "equal to"}


def check_constants(problem: Problem) -> None:
    known = Assumptions(problem.facts.conditions)
    for law in problem.facts.laws:
        check_parameters(law.variable, law.distribution, known)
        if not all(mixture.proper for mixture in law.distribution.atoms(Mixture)):
            raise ModelError(
                f"a part of the mixture for {law.variable} is improper, so its weight has no meaning and any "
                "probability could come out; give that part a proper distribution"
            )


def check_parameters(variable: sp.Basic, distribution: Distribution, known: Assumptions, where: str = "") -> None:
    for place, constraint in enumerate(distribution.constraints):
        if constraint is not sp.true and known.holds(constraint) is False:
            raise ModelError(_invalid(Law(variable, distribution), place, where))


def _invalid(law: Law, place: int, where: str) -> str:
    return f"{law.variable} ~ {law.distribution} is invalid{where}: {_requirement(law.distribution, place)}"


def _requirement(distribution: Distribution, place: int) -> str:
    """A constraint in words, with the parameters' names in place of their values."""
    if place >= len(distribution.constraints):
        return "a root or a logarithm needs a positive argument"
    for part in (part for arg in distribution.args for part in (arg if isinstance(arg, sp.Tuple) else [arg])):
        if isinstance(part, Distribution) and sp.false in part.constraints:
            return _requirement(part, part.constraints.index(sp.false))
    if any(isinstance(arg, sp.Tuple) for arg in distribution.args) and not distribution.counts[place:]:
        is_dirichlet = isinstance(distribution, Dirichlet)
        return "each must be positive" if is_dirichlet else "the probabilities must be at least 0 and sum to 1"
    if distribution.counts and distribution.vectors:
        return "n must be a whole number from 0 up"
    if "lo" in distribution.keywords:
        return "the range must not be empty"
    general = distribution.func(*map(sp.Symbol, distribution.keywords)).constraints
    if place >= len(general):
        return f"{', '.join(distribution.spelled)} must be positive"
    if isinstance(test := general[place], sp.Contains):
        return f"{test.args[0]} must be a whole number"
    bound = "positive" if test.rel_op == ">" and test.rhs == 0 else f"{_WORDS[test.rel_op]} {test.rhs}"
    words = f"{test.lhs} must be {bound}"
    if any(map(is_infinite, distribution.args)):
        words += ", and both must be finite (use Flat for an infinite range)"
    if bound == "positive" and 0 in distribution.args:
        words += "; write an improper prior as a formula, such as 1/theta"
    return words


def check_model(problem: Problem, model: Model, data: Given) -> None:
    for factor in problem.factors:
        _check_possible(factor, model, data)
    for law in problem.facts.laws:
        if law.name in problem.observed:
            _check_data(model.laws[law.name], problem, model, data)
        if model.parents(law.name) or law.count is not None:
            constraints = (*law.distribution.constraints, *domain(law.distribution))
            _check_everywhere(model.laws[law.name], constraints, model, data)


def _check_possible(likelihood: sp.Expr, model: Model, data: Given) -> None:
    """A factor that is free of the unknowns is dropped as a constant, which it may be only if it is not zero."""
    is_of_rows = isinstance(likelihood, sp.Product)
    for factor in factors_of(likelihood.function if is_of_rows else likelihood):
        whole = sp.Product(factor, *likelihood.limits) if is_of_rows else factor
        if isinstance(factor, Indicator) and model.with_values(normalise(whole, model.known), data) == 0:
            raise ModelError(f"the data are impossible, because they lie outside {factor}")


def _distinct_rows(
    expr: sp.Basic, law: Law, model: Model, data: Given, at_most: int
) -> Iterator[dict[sp.Basic, sp.Basic]]:
    """The distinct values that the data give to the components in an expression."""
    parts = [part for part in expr.atoms(sp.Indexed) if law.count is not None and part.indices == law.variable.indices]
    columns = {part: column for part in parts if (column := model.values.vector(part.base, data.valued)) is not None}
    lists = [column.numbers if isinstance(column, Column) else column for column in columns.values()]
    places = list({row: k for k, row in enumerate(zip(*lists, strict=False))}.values())
    if len(places) > at_most:  # the extremes of each column, and rows spread among the rest
        extremes = [list(each).index(end(each)) for each in lists if sp.S(each[0]).is_Number for end in (min, max)]
        places = [*extremes, *places[:: len(places) // at_most + 1]]
    rows = [tuple(column[k] for column in columns.values()) for k in places] if columns else [()]
    return (dict(zip(columns, row, strict=True)) for row in rows)


def _check_everywhere(law: Law, constraints: tuple[sp.Basic, ...], model: Model, data: Given) -> None:
    """A parameter must be valid at each row of the data and at each value that the prior allows."""
    for place, constraint in enumerate(constraints):
        unknowns = model.free(constraint, data)
        if constraint is sp.true or (unknowns and model.known.holds(constraint)):
            continue
        for row in _distinct_rows(constraint, law, model, data, 20 if unknowns else _MOST_PROBES):
            test = model.with_values(substitute(constraint, row), data)
            if not unknowns and test is sp.false:
                raise ModelError(_invalid(law, place, f" at {_shown(row)}" if row else ""))
            if unknowns and not model.known.holds(test) and (point := _violation(test, law, row, place, model, data)):
                fault = _invalid(law, place, f" at {_shown(point | row)}, which the prior allows")
                raise ModelError(f"{fault}; narrow the prior, as with Truncated(...)")


def _violation(test: sp.Basic, law: Law, row: dict, place: int, model: Model, data: Given) -> dict | None:
    unknowns = model.free(test, data)
    if any(not variable.is_Symbol or isinstance(variable, sp.IndexedBase) for variable in unknowns):
        return None
    tied = [bound.args[0] for v in unknowns for bound in model.bounds_of(model.required(v).distribution, v)]
    for values in itertools.islice(itertools.product(*(_probes(model.support(v)) for v in unknowns)), _MOST_PROBES):
        point = dict(zip(unknowns, values, strict=True))
        try:
            if compiled(test)(point) or not all(compiled(condition)(point) for condition in tied):
                continue
        except UndecidedError:
            continue
        if place >= len(law.distribution.constraints):
            return point
        try:
            there = model.with_values(substitute(law.distribution, point | row), data)
            own = there.constraints
        except TypeError:  # SymPy refuses to compare a parameter that is not real; `domain` reports that
            continue
        # Where the support is empty the likelihood is zero, as it is for Uniform(0, theta) at a negative theta.
        if (place >= len(own) or sp.false in own) and not there.support.is_empty(model.known):
            return point
    return None


def _probes(support: Support) -> list[sp.Expr]:
    if (values := support.values(30)) is not None:
        return list(values)
    lo, hi = support[:2]
    if support.discrete and is_infinite(lo):
        return [sp.Integer(k) for k in (-9, 0, 9)]
    if support.discrete:
        return [lo, lo + 1, lo + 1000 if is_infinite(hi) else hi]
    steps = [sp.Rational(step) for step in ("3/2", "1/3", "21/2", "1/1000", "1001/2", "1/1000000", "1000001")]
    if is_infinite(lo) and is_infinite(hi):
        return [side * step for step in steps for side in (1, -1)]
    if is_infinite(lo) or is_infinite(hi):
        return [hi - step if is_infinite(lo) else lo + step for step in steps]
    return [lo + (hi - lo) * share for step in steps if step < 1 for share in (step, 1 - step)]


def _shown(point: dict) -> str:
    return " and ".join(f"{name} = {value}" for name, value in point.items())


def _check_data(law: Law, problem: Problem, model: Model, data: Given) -> None:
    distribution, name = law.distribution, law.name
    if isinstance(distribution, Flat | Density) and not model.parents(name) and not distribution.proper:
        raise ModelError(f"{law.variable} ~ {distribution} is improper, which a likelihood must not be")
    known, column = Assumptions(problem.facts.conditions), model.values.vector(name, [name])
    if column is None:
        _check_summaries(law, problem, model, known)
        if name in model.values.table:
            _check_value(name, model.values.table[name], model.with_values(distribution, data), known)
    elif isinstance(distribution, Dirichlet | Multinomial):
        for k, draw in enumerate([column] if law.count is None else column):
            _check_draw(name, list(draw), model.required(name if law.count is None else name[k + 1]), known)
    elif (ends := sp.Tuple(*distribution.support[:2])).has(sp.Indexed) or distribution.support.points:
        for row in _distinct_rows(sp.Tuple(law.variable, ends), law, model, data, _MOST_ROWS):
            _check_value(name, row[law.variable], model.with_values(substitute(distribution, row), data), known)
    else:
        for value in _extreme_values(column, distribution.support):
            _check_value(name, value, model.with_values(distribution, data), known)
    if column is not None and distribution.discrete and not distribution.is_vector and distribution.has(sp.Indexed):
        _check_chances(law, model, data)


def _check_chances(law: Law, model: Model, data: Given) -> None:
    """A covariate of 0 may leave an observation no chance, as no exposure does a count of 1."""
    covariates = (model.values.vector(part.base, ()) for part in law.distribution.atoms(sp.Indexed))
    if any(0 in (column.numbers if isinstance(column, Column) else column or ()) for column in covariates):
        for row in _distinct_rows(sp.Tuple(law.variable, law.distribution), law, model, data, _MOST_ROWS):
            if 0 in row.values() and substitute(law.distribution, row).density(row[law.variable]) == 0:
                raise ModelError(f"data {law.name}: the likelihood is zero at {_shown(row)}, so that is impossible")


def _check_draw(name: sp.Basic, values: list[sp.Expr], law: Law, known: Assumptions) -> None:
    distribution = law.distribution
    if distribution.size.is_Integer and len(values) != distribution.size:
        raise ModelError(f"data {name}: it has {len(values)} values, and there are {distribution.size} categories")
    if known.holds(sp.Eq(sum(values), distribution.total)) is False:
        raise ModelError(f"data {name}: the values must add up to {distribution.total}, not to {sum(values)}")
    for value in values:
        _check_value(name, value, distribution, known)


def _extreme_values(column: sp.Tuple | Column, support: Support) -> list[sp.Expr]:
    """The few values that show whether all lie in an interval of numbers or of whole numbers."""
    if isinstance(column, Column) and support.discrete and not column.whole:
        return [next(column[k] for k, value in enumerate(column.numbers) if value % 1)]
    if isinstance(column, Column):
        ends = {"smallest": support.lo, "largest": support.hi}
        return [getattr(column, side) for side, end in ends.items() if not is_infinite(end)]
    plain_numbers = [value for value in column if (value.is_Integer if support.discrete else value.is_Rational)]
    extremes = [min(plain_numbers), max(plain_numbers)] if plain_numbers else []
    return [*extremes, *sp.ordered(set(column).difference(plain_numbers))]


def _check_value(name: sp.Basic, value: sp.Expr, distribution: Distribution, known: Assumptions) -> None:
    support = distribution.support
    if not isinstance(value, sp.Expr):
        raise ModelError(f"data {name}: it must be one value; for several, write {name}[i] in the likelihood")
    is_outside = any(known.holds(condition) is False for condition in support.conditions(value, closed=True))
    if not is_outside and not support.discrete and value in support[:2] and not distribution.is_vector:
        at_end = plain(distribution.shape(value))
        is_outside = at_end == 0 or at_end.has(sp.zoo, sp.nan) or any(p.base == 0 for p in at_end.atoms(sp.Pow))
    if is_outside:
        raise ModelError(f"data {name}: {value} is outside the support of {distribution}, which is {support}")


def _check_summaries(law: Law, problem: Problem, model: Model, known: Assumptions) -> None:
    rounded = "mean" in problem.summaries.get(law.name, {})  # then a sum of counts need not come out whole
    inside, total = Assumptions(model.support(law.name).conditions(law.variable, closed=True)), sp.Dummy()
    for statistic, value in model.values.statistics.items():
        for limit in inside.limits(statistic, total) if statistic.has(law.name) else ():
            excused = rounded and isinstance(limit, sp.Contains) and isinstance(statistic, sp.Sum)
            if not excused and known.holds(substitute(limit, {total: value})) is False:
                raise ModelError(f"data {law.name}: {statistic} cannot be {value} in the support of {law.distribution}")


def check_sufficient(expr: sp.Basic, problem: Problem, what: str) -> None:
    """An answer must not need more of the data than the summaries say."""
    for name, table in problem.summaries.items():
        needed = [run for run in sp.ordered(expr.atoms(*SERIES)) if run.has(name)]
        if needed and table.keys() - {"n"}:
            raise ModelError(
                f"the summaries of {name} are not sufficient: they do not determine the {what}, "
                f"which needs {needed[0]}; give that summary or the observations"
            )


def check_signs(problem: Problem, posterior: Distribution, model: Model) -> None:
    """A formula that is negative or not real somewhere on its range is no density."""
    if posterior.family is not None and not isinstance(posterior, Mixture):
        return
    x, support = problem.unknowns[0], posterior.support
    prior = model.laws[x].distribution
    formulas = {"prior": plain(prior.shape(x)) if isinstance(prior, Density) else sp.S.One}
    formulas["likelihood"] = model.values.put(sp.Mul(*problem.factors))
    if isinstance(posterior, Density):
        formulas["posterior"] = posterior.shape(x)
    for role, formula in formulas.items():
        if formula.free_symbols != {x} or support.discrete or support.lo.free_symbols or support.hi.free_symbols:
            continue
        if not formula.has(sp.Integral) and not support.inside(x, model.known).nonnegative(formula):
            points = [p for p in grid(float(support.lo), float(support.hi), []) if 1e-4 < abs(p) < 1e4]
            for point, sign, size in zip(points, *quick_integrand(formula, x)(points), strict=True):
                if (sign < 0 or math.isnan(size)) and not _is_valid_at(formula, x, point):
                    fault = f"the {role} is negative or not real at {x} = {point:.6g}"
                    raise ModelError(f"{fault}; it must not be, within {support}")


def _is_valid_at(formula: sp.Expr, x: sp.Symbol, point: float) -> bool:
    try:
        return bool(compiled(formula)({x: point}) >= 0)
    except UndecidedError as error:
        return not isinstance(error, UndefinedError)
