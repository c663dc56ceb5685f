"""The one way to a `Theorem`."""

from collections.abc import Iterator

import sympy as sp
from sympy.concrete.expr_with_limits import ExprWithLimits
from sympy.core.symbol import Str
from sympy.functions.elementary.piecewise import ExprCondPair
from sympy.logic.boolalg import Boolean

from symbayes.algebra.assumptions import Assumptions, contradiction
from symbayes.algebra.derivatives import without_antiderivatives
from symbayes.algebra.equality import equal, free_of
from symbayes.algebra.monomials import GiveUp
from symbayes.algebra.series import assumptions_of
from symbayes.algebra.support import Support
from symbayes.budget import remembered
from symbayes.context.context import Context
from symbayes.context.declaration import Declaration
from symbayes.context.relevance import bearing_on
from symbayes.errors import ModelError, UndecidedError
from symbayes.kernel.diagonals import with_diagonals
from symbayes.kernel.evaluation import Evaluation, Frame
from symbayes.kernel.integrals import Conditions, Proposer, narrowed, same_range, within
from symbayes.kernel.premises import (
    hides_a_parameter,
    premises,
    ranges_of_statistics,
    require_well_posed,
    variables_of_proportion,
)
from symbayes.kernel.rules import normal_form
from symbayes.kernel.substitution import Substitution
from symbayes.kernel.theorem import SEAL, Theorem
from symbayes.terms.building import Held
from symbayes.terms.column import Column
from symbayes.terms.derived import Derived, Rule
from symbayes.terms.names import Name, Sort
from symbayes.terms.notation import Indicator, Marked, Rounded, exact, plain
from symbayes.terms.probability import Conditional, NamedDensity, Probability, Term
from symbayes.terms.relations import Claim, Relation
from symbayes.terms.series import DataElement
from symbayes.terms.symbols import is_variable, name_of, unknowns

Pair = tuple[sp.Basic, sp.Basic]
_COMPARISONS = {Relation.LESS: sp.Lt, Relation.AT_MOST: sp.Le, Relation.GREATER: sp.Gt, Relation.AT_LEAST: sp.Ge}
_NODES = (
    *(sp.Number, sp.NumberSymbol, sp.Symbol, sp.Indexed, sp.IndexedBase, sp.Add, sp.Mul, sp.Pow, sp.Function),
    *(sp.Min, sp.Max, ExprWithLimits, sp.Derivative, sp.Subs, sp.Limit, sp.Lambda, sp.UnevaluatedExpr),
    *(Boolean, sp.Set, sp.Tuple, ExprCondPair, Str, Rounded, Marked, Held, Indicator, Column, DataElement),
    *(Term, NamedDensity, Declaration),
)


def prove(claim: Claim, facts: Context, over: tuple[sp.Basic, ...], propose: Proposer) -> Theorem | None:
    """The theorem, or None if the claim could not be shown. Nothing that `propose` returns is taken on trust."""
    facts = bearing_on(sp.Tuple(claim.left, claim.right, *over), facts)
    if not is_scalar(sp.Tuple(claim.left, claim.right, *facts.values.values())):
        return None
    try:
        for conditions, rules in _proofs(plain(claim.left), claim.relation, plain(claim.right), facts, over, propose):
            return Theorem(SEAL, claim=claim, over=over, facts=facts, conditions=conditions, rules=rules)
    except (GiveUp, UndecidedError, ModelError):
        pass
    return None


def is_scalar(expr: sp.Basic) -> bool:
    """Whether it is built only from the kinds of node that the kernel knows, on real numbers."""
    for node in sp.preorder_traversal(expr):
        if not isinstance(node, _NODES) or node is sp.nan:
            return False
        if isinstance(node, sp.Expr) and Name.undeclared(node).sort is Sort.MATRIX:
            return False
        if isinstance(node, sp.Symbol) and node.is_real is False:
            return False
    return True


@remembered(1024)
def holds_exactly(sides: Pair, sign: Relation, over: tuple[sp.Basic, ...], conditions: Conditions) -> bool:
    """Whether algebra alone shows the relation, with each term as an unknown number."""
    left, right = sides
    if left.has(sp.nan, sp.zoo) or right.has(sp.nan, sp.zoo) or sign is Relation.UNEQUAL:
        return False
    if sign is Relation.PROPORTIONAL:
        if isinstance(left, Probability) and Assumptions().positive(-(left / right)):
            return False
        return left != 0 and right != 0 and free_of(left / right, over, conditions)
    if sign not in (Relation.LESS, Relation.GREATER) and equal(left, right, conditions):
        return True
    if sign not in _COMPARISONS or sp.Tuple(*sides).has(Term):
        return False
    return bool(assumptions_of(conditions).holds(_COMPARISONS[sign](left, right, evaluate=False)))


def rules_that_show(sides: Pair, sign: Relation, known: Substitution) -> tuple[str, ...] | None:
    """The rules of probability under which the relation holds exactly, if it does."""
    (left, first), (right, second) = (normal_form(side, known.model) for side in sides)
    if hides_a_parameter(sp.Tuple(*sides), known) or hides_a_parameter(sp.Tuple(*sides, left, right), known):
        return None
    has_edge = sp.Tuple(*sides).has(Indicator)
    conditions = tuple(c for c in known.conditions if len(unknowns(c)) < 2 or not has_edge)
    return tuple(dict.fromkeys(first + second)) if holds_exactly((left, right), sign, known.over, conditions) else None


@remembered(64)
def _substitution(facts: Context, over: tuple[sp.Basic, ...]) -> Substitution:
    known = Substitution(facts, over)
    if contradiction(condition for condition in known.conditions if not condition.has(Term)) is not None:
        raise GiveUp  # such ranges would prove anything
    return known


def _proofs(
    left: sp.Basic, sign: Relation, right: sp.Basic, facts: Context, over: tuple[sp.Basic, ...], propose: Proposer
) -> Iterator[tuple[Conditions, tuple[str, ...]]]:
    """The conditions and the rules of each way in which the claim can be shown."""
    if isinstance(right, Declaration):
        yield _distributed(left, right, facts, over, propose), (Rule.RECOGNITION,)
        return
    is_proportional = sign is Relation.PROPORTIONAL
    over = variables_of_proportion(left, over) if is_proportional else ()
    if (is_proportional and not over) or not isinstance(left, sp.Expr) or isinstance(left, Conditional):
        return
    known = _substitution(facts, over)
    first, second = (known.defined(exact(with_diagonals(side, facts))) for side in (left, right))
    if sign is Relation.EQUAL:
        first, second = without_antiderivatives(first, second)
    require_well_posed(sp.Tuple(first, second), known)
    if any(unknowns(sp.Tuple(first, second)) & unknowns(value) for value in known.transformed.values()):
        return
    if first.has(Term) and second.has(Term) and (rules := rules_that_show((first, second), sign, known)) is not None:
        yield (), rules
    frame = Frame((*premises(known, sp.Tuple(first, second)), *ranges_of_statistics(known)), known.model)
    evaluation = Evaluation(known, propose)
    work_out = evaluation.up_to_a_constant if is_proportional else evaluation.value
    a, b = work_out(first, frame), work_out(second, frame)
    sides, needed = (known.observed(a.value), known.observed(b.value)), _open(frame, known, a, b)
    model = ("the model",) if sp.Tuple(first, second).has(Term) else ()
    if isinstance(left, Probability) and assumptions_of(frame.conditions).positive(-sides[1]):
        return  # the constant in a ∝ that follows a density is positive
    if not hides_a_parameter(sp.Tuple(*sides), known) and holds_exactly(sides, sign, over, frame.conditions + needed):
        yield needed, model
    if not sp.Tuple(*sides).has(Term):
        return  # the rules, which may use a declared moment, do not overrule the densities themselves
    for pair, conditions in (((first, second), ()), (sides, needed)):
        if (rules := rules_that_show(pair, sign, known)) is not None:
            yield conditions, rules


def _open(frame: Frame, known: Substitution, *values: Derived[sp.Expr]) -> Conditions:
    """What the values need beyond the premises. It must be possible."""
    needed = dict.fromkeys(known.observed(condition) for value in values for condition in value.conditions)
    unproved = assumptions_of(frame.conditions).unproved(*needed)
    if (
        unproved is None
        or sp.Tuple(*unproved).has(sp.Dummy)
        or (unproved and contradiction([*frame.conditions, *unproved]) is not None)
    ):
        raise GiveUp
    return tuple(unproved)


def _distributed(
    left: sp.Basic, law: Declaration, facts: Context, over: tuple[sp.Basic, ...], propose: Proposer
) -> Conditions:
    """A variable has a distribution if its density is proportional to that one's, on the same range."""
    is_same_family = type(left) is type(law) and not hasattr(law, "bound_symbols")
    if is_same_family and _are_equal(sp.flatten(left.args), sp.flatten(law.args), _substitution(facts, ())):
        return ()
    if isinstance(left, Conditional) and is_variable(left.expr):
        x, density = left.expr, Probability(left.expr, left.given)
    elif isinstance(left, Declaration) and not left.is_vector:
        x, density = (x := sp.Dummy("x")), NamedDensity(x, left)
    elif isinstance(left, sp.Expr) and not isinstance(left, Conditional) and len(over) == 1:
        x, density = over[0], left
    else:
        raise GiveUp
    known = _substitution(facts, (x,))
    density, named = (known.defined(exact(side)) for side in (density, NamedDensity(x, law)))
    require_well_posed(sp.Tuple(density, named), known)
    whole = Support(discrete=law.discrete)
    conditions = (*premises(known, sp.Tuple(density, named)), *ranges_of_statistics(known))
    if density.has(Term, NamedDensity):
        stated = (other.distribution for other in facts.laws if other.name == name_of(x))
        own = left if isinstance(left, Declaration) else next(stated, None)
        if own is None or not _live_alike(own, law, known):
            raise GiveUp
        # With nothing known of the variable's range, each density carries the indicators of its own.
        conditions = conditions if law.is_vector else within(conditions, x, whole)
    frame = Frame(conditions, known.model)
    evaluation = Evaluation(known, propose)
    values = [evaluation.up_to_a_constant(side, frame) for side in (density, named)]
    outside = assumptions_of(frame.conditions)
    (first, ours), (second, theirs) = (narrowed(known.observed(value.value), x, whole, outside) for value in values)
    if not same_range(ours, theirs, frame.conditions) or sp.Tuple(first, second).has(Term, NamedDensity):
        raise GiveUp
    frame = frame._replace(conditions=frame.conditions + ours.conditions(x))
    needed = _open(frame, known, *values)
    is_proportional = holds_exactly((first, second), Relation.PROPORTIONAL, (x,), frame.conditions + needed)
    if sp.Tuple(*needed).has(x) or not is_proportional:
        raise GiveUp
    return needed


def _live_alike(first: Declaration, second: Declaration, known: Substitution) -> bool:
    """Whether two distributions are of one kind of thing: counts, numbers, or vectors of one length and total."""
    if (first.discrete, first.is_vector) != (second.discrete, second.is_vector):
        return False
    return not first.is_vector or _are_equal([first.size, first.total], [second.size, second.total], known)


def _are_equal(ours: list[sp.Basic], theirs: list[sp.Basic], known: Substitution) -> bool:
    ours, theirs = ([known.observed(known.defined(exact(item))) for item in side] for side in (ours, theirs))
    return len(ours) == len(theirs) and all(equal(a, b, known.conditions) for a, b in zip(ours, theirs, strict=True))
