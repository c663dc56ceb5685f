"""Priors that are not yet the law of one variable: bare expressions, and statements about a function of it."""

import re
from collections.abc import Mapping, Sequence

import sympy as sp

from symbayes import families
from symbayes.algebra.assumptions import Assumptions
from symbayes.budget import STEP, budget
from symbayes.context.facts import Law
from symbayes.errors import ReadError
from symbayes.read.data import scalar
from symbayes.read.expression import Syntax, plain_text, quoted, suggestion
from symbayes.read.problem.names import leaves, name_text
from symbayes.render.formula import text

Range = tuple[sp.Expr, sp.Expr]


def read_supports(support: object, params: Sequence[str]) -> dict[str, Range]:
    """One range for all the unknowns, or one for each, in a list or by name."""
    if support is None:
        return {}
    if isinstance(support, Mapping):
        for key in support:
            if name_text(key) not in params:
                raise ReadError(f"{key} is not an unknown with a bare prior{suggestion(name_text(key), params)}")
        return {name_text(key): _range(value) for key, value in support.items()}
    if isinstance(support, list | tuple) and support and all(map(_is_range, support)):
        if len(support) != len(params):
            raise ReadError(f"it has {len(support)} ranges, and there are {len(params)} unknowns with a bare prior")
        return dict(zip(params, map(_range, support), strict=True))
    return dict.fromkeys(params, _range(support))


def _is_range(value: object) -> bool:
    return isinstance(value, list | tuple | sp.Interval) or (isinstance(value, str) and "," in value)


def _range(value: object) -> Range:
    if isinstance(value, str):
        syntax = Syntax(re.sub(r"^(?:Interval)?[(\[\]](.*)[)\]\[]$", r"(\1)", plain_text(value)))
        value = syntax.value(syntax.root)
    if isinstance(value, sp.Interval):
        value = (value.start, value.end)
    if not isinstance(value, list | tuple | sp.Tuple) or len(value) != 2:
        raise ReadError(f'{quoted(value)} is not a range, such as "(0, 1)" or "(0, oo)"')
    lo, hi = map(scalar, value)
    is_reversed = lo is sp.oo or (hi is not sp.oo and lo.is_number and hi.is_number and hi < lo)
    if lo == hi or is_reversed:
        raise ReadError(f"the range from {lo} to {hi} is empty")
    return lo, hi


def share_out(priors: Sequence[sp.Expr], params: Sequence[sp.Symbol]) -> dict[sp.Symbol, sp.Expr]:
    """The bare prior of each unknown: its own entry, or its own factors of a joint prior."""
    if len(params) == 1:
        return {params[0]: sp.Mul(*priors)}
    shares = dict.fromkeys(params, sp.S.One)
    for factor in sp.Mul.make_args(sp.expand_power_base(sp.expand_power_exp(sp.Mul(*priors)))):
        about = [param for param in params if factor.has(param)] or [params[0]]
        if len(about) > 1:
            example = f"{about[0]} ~ ... and then {about[1]} ~ ... given it"
            raise ReadError(f"the factor {quoted(factor)} ties unknowns together; write the prior as {example}")
        shares[about[0]] *= factor
    return shares


def induced_law(law: Law) -> tuple[Law, str]:
    """The law of θ that `g(θ) ~ distribution` implies, by the Jacobian, and a sentence that says so."""
    function, distribution = law.variable, law.distribution
    (variable,) = leaves(function)
    value, support = sp.Dummy("u", real=True), distribution.support
    refusal = ReadError(f"{function} is not a smooth one-to-one function of {variable} onto the distribution's range")
    if support.discrete or not variable.is_Symbol:
        raise refusal
    with budget(STEP):
        try:
            inverses = sp.solve(function - value, variable)
            if len(inverses) == 2 and inverses[0] == -inverses[1]:  # an even function of a scale
                inverses = [inverse for inverse in inverses if not inverse.could_extract_minus_sign()]
            (inverse,) = inverses
            inside = sp.Interval.open(support.lo, support.hi)
            ends = [sp.limit(inverse, value, support.lo, "+"), sp.limit(inverse, value, support.hi, "-")]
            slope = sp.together(inverse.diff(value))
            broken = sp.singularities(inverse, value, inside) | sp.solveset(sp.numer(slope), value, inside)
            rising = bool(ends[0] < ends[1])
        except (NotImplementedError, TypeError, ValueError):
            raise refusal from None
    if not broken.is_empty or ends[0] == ends[1]:
        raise refusal
    jacobian = sp.factor(function.diff(variable) * (1 if rising else -1))
    lo, hi = ends if rising else ends[::-1]
    jacobian = families.Support(lo, hi).inside(variable, Assumptions()).refined(jacobian)
    density = families.Density(distribution.density(function) * jacobian, variable, lo, hi)
    stated, name, factor = map(text, (function, variable, jacobian))
    note = f"The prior is stated for {stated}, so the density of {name} has the Jacobian {factor} as a factor."
    return Law(variable, density), note
