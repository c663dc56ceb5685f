"""Integrals and sums, from a certificate that the integrand is made of declared densities."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import sympy as sp
from sympy.core.function import AppliedUndef
from sympy.logic.boolalg import Boolean

from symbayes.algebra.assumptions import Assumptions
from symbayes.algebra.equality import equal
from symbayes.algebra.monomials import GiveUp
from symbayes.algebra.series import assumptions_of
from symbayes.algebra.support import Support
from symbayes.budget import remembered
from symbayes.context.declaration import FAMILIES, Declaration
from symbayes.terms.building import substitute
from symbayes.terms.derived import Derived, Rule, derive
from symbayes.terms.names import is_running
from symbayes.terms.notation import ONE, Indicator, Inert, plain
from symbayes.terms.probability import Term
from symbayes.terms.relations import relation
from symbayes.terms.symbols import free_indices

_MOST_VALUES = 60
_REAL_FUNCTIONS = (sp.exp, sp.log, sp.Abs, sp.gamma, sp.sin, sp.cos, sp.atan2)
Conditions = tuple[Boolean, ...]


class Part(NamedTuple):
    """`constant` times the variable to the `order` times the density of a `member` of a family."""

    constant: sp.Expr
    member: Declaration
    order: int = 0


# A range of numbers, or a vector family that stands for the set on which it lives.
Domain = Support | Declaration
# The untrusted side: it may offer parts that add up to an integrand in a variable, on a domain, under conditions.
Proposer = Callable[[sp.Expr, sp.Basic, Domain, Conditions], Sequence[Part] | None]


class _Unevaluated(Inert, sp.Integral):
    pass


class _UnevaluatedSum(Inert, sp.Sum):
    pass


def within(conditions: Conditions, x: sp.Basic, support: Support) -> Conditions:
    """What is known while `x` runs over a range: that, and whatever does not mention `x`."""
    # A condition on y[i] holds for every component, whatever range i has.
    kept = (c for c in conditions if not c.has(x) or (is_running(x) and x in free_indices(c)))
    return (*kept, *support.conditions(x))


def narrowed(body: sp.Expr, x: sp.Basic, support: Support, known: Assumptions) -> tuple[sp.Expr, Support]:
    """The body without its indicators of plain bounds on `x`, and the part of the range that they leave."""
    kept = []
    for factor in sp.Mul.make_args(body):
        test = factor.args[0] if isinstance(factor, Indicator) and not support.points else None
        is_bound = isinstance(test, sp.Le | sp.Lt | sp.Ge | sp.Gt)
        if test is not None and is_bound and test.gts == x and not test.lts.has(x):
            support = support.above(test.lts, known, strict="=" not in test.rel_op)
        elif test is not None and is_bound and test.lts == x and not test.gts.has(x):
            support = support.below(test.gts, known, strict="=" not in test.rel_op)
        else:
            kept.append(factor)
    return sp.Mul(*kept), support


def same_range(first: Support, second: Support, conditions: Conditions) -> bool:
    ends = zip(first[:2], second[:2], strict=True)
    return first.discrete == second.discrete and all(equal(a, b, conditions) for a, b in ends)


@remembered(512)
def integral(body: sp.Expr, x: sp.Basic, domain: Domain, conditions: Conditions, propose: Proposer) -> Derived[sp.Expr]:
    """The integral or the sum. One over a range of numbers is left as it is if no certificate passes."""
    if isinstance(domain, Declaration):
        return _over_vector(body, x, domain, conditions, propose)
    outside = tuple(c for c in conditions if not c.has(x))
    known = assumptions_of(outside)
    rest, support = narrowed(body, x, domain, known)
    if (values := support.values(_MOST_VALUES)) is not None:
        return Derived(sp.Add(*(substitute(rest, {x: value}) for value in values)), Rule.ENUMERATION)
    constant, rest = rest.as_independent(x, as_Add=False)
    # A family's own range is never empty, but one that has been narrowed may be.
    not_empty = (
        known.unproved(relation(sp.Le if support.discrete else sp.Lt, *support[:2])) if support != domain else []
    )
    if not_empty is not None and not rest.has(Term, AppliedUndef):
        outside += tuple(not_empty)
        if found := _certified(rest, x, support, outside, propose(rest, x, support, outside)):
            return derive(constant * found.value, found.rule, found, provided=not_empty)
    if support != domain:
        constant, rest = body.as_independent(x, as_Add=False)
    kind = _UnevaluatedSum if support.discrete else _Unevaluated
    return Derived(constant * kind(rest, (x, *domain[:2])), Rule.DEFINITION)


def _certified(
    body: sp.Expr, x: sp.Basic, support: Support, conditions: Conditions, parts: Sequence[Part] | None
) -> Derived[sp.Expr] | None:
    if not parts or not all(_is_well_formed(part, x) and not part.member.is_vector for part in parts):
        return None
    needed = assumptions_of(conditions).unproved(*(c for part in parts for c in _validity(part.member)))
    if needed is None:
        return None
    conditions += tuple(needed)
    proposed = sp.Add(*(part.constant * x**part.order * plain(part.member.written(x)) for part in parts))
    areas = [area for part in parts if (area := _area(part, support, conditions))]
    if len(areas) < len(parts) or not equal(body, proposed, within(conditions, x, support)):
        return None
    total = sp.Add(*(part.constant * area.value for part, area in zip(parts, areas, strict=True)))
    return derive(total, Rule.NORMALISATION, *areas, provided=needed)


def _validity(member: Declaration) -> list[Boolean]:
    """The family's constraints, and what it takes for its parameters to be real."""
    roots = (node for node in member.atoms(sp.Pow, sp.log) if not (node.is_Pow and node.exp.is_Integer))
    return [*member.constraints, *(relation(sp.Ge, node.args[0], 0) for node in sp.ordered(roots))]


def _is_well_formed(part: Part, x: sp.Basic) -> bool:
    is_finite = not sp.Tuple(part.constant, *part.member.args).has(sp.oo, -sp.oo, sp.zoo, sp.nan, sp.I, sp.Float)
    is_real = all(isinstance(call, _REAL_FUNCTIONS) for call in part.member.atoms(sp.Function))
    return type(part.member) in FAMILIES and is_finite and is_real and not (part.constant.has(x) or part.member.has(x))


def _area(part: Part, support: Support, conditions: Conditions) -> Derived[sp.Expr] | None:
    """The axioms: a density integrates to 1, and to its declared moments and distribution function."""
    own, known = part.member.support, assumptions_of(conditions)
    if own.points or own.discrete != support.discrete:
        return None
    if same_range(own, support, conditions):
        if part.order == 0:
            return Derived(ONE, Rule.NORMALISATION)
        moment = part.member.moment(part.order, known) if part.order in (1, 2) else None
        return None if moment is None or moment.value.has(sp.oo, sp.nan) else moment
    is_inside = known.at_most(own.lo, support.lo) and known.at_most(support.hi, own.hi)
    mass = part.member.mass(support, known) if is_inside and part.order == 0 else None
    return None if mass is None else Derived(mass, Rule.DECLARED)


def _over_vector(
    body: sp.Expr, x: sp.Basic, family: Declaration, conditions: Conditions, propose: Proposer
) -> Derived[sp.Expr]:
    parts = propose(body, x, family, conditions) or ()
    if len(parts) != 1 or parts[0].order or not _is_well_formed(parts[0], x):
        raise GiveUp
    constant, member, _ = parts[0]
    needed = assumptions_of(conditions).unproved(*_validity(member))
    is_alike = type(member) is type(family) and (member.size, member.total) == (family.size, family.total)
    if needed is None or not is_alike or not equal(body, constant * plain(member.written(x)), conditions):
        raise GiveUp
    return derive(constant, Rule.NORMALISATION, provided=needed)
