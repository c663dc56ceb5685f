"""What one side of a failed step depends on and the other never mentions."""

import itertools
from dataclasses import dataclass

import sympy as sp
from sympy.core.function import AppliedUndef

from symbayes.algebra.derivatives import without_antiderivatives
from symbayes.algebra.floats import UndefinedError
from symbayes.context.context import Context
from symbayes.errors import SymbayesError
from symbayes.families import Distribution
from symbayes.terms.probability import AuxiliaryDensity, Conditional, NamedDensity, Probability, Term
from symbayes.terms.relations import Claim, Relation
from symbayes.terms.symbols import unknowns
from symbayes.verify.abstract import is_abstract, random_variables
from symbayes.verify.resolve import Resolver, resolver_for
from symbayes.verify.trials import Trials

Names = tuple[sp.Basic, ...]


@dataclass(frozen=True)
class Mismatch:
    """`undetermined` is a term with no value on one side, when the other side has none such.

    `is_abstract` says that both sides have such terms, so that the step is about any random variables at all.
    """

    vanished: frozenset[sp.Basic] = frozenset()
    appeared: frozenset[sp.Basic] = frozenset()
    undetermined: Term | None = None
    is_abstract: bool = False

    def __bool__(self) -> bool:
        return bool(self.vanished or self.appeared) or self.undetermined is not None


def _resolved(claim: Claim, facts: Context, over: Names) -> tuple[Claim, Resolver, list[sp.Basic]]:
    """The claim as one about expressions, with a density for a distribution, and its sides worked out."""
    left, relation, right = claim.left, claim.relation, claim.right
    if isinstance(left, Conditional):
        over = tuple(left.expr) if isinstance(left.expr, sp.Tuple) else (left.expr,)
        left = Probability(over, left.given)
    if isinstance(left, Distribution) and isinstance(right, Distribution):
        left, relation, right = sp.Add(*unknowns(left)), Relation.EQUAL, sp.Add(*unknowns(right))
    elif isinstance(right, Distribution):
        relation, right = Relation.PROPORTIONAL, NamedDensity(over[0] if len(over) == 1 else sp.Tuple(*over), right)
    left, right = without_antiderivatives(left, right)
    proportional = relation is Relation.PROPORTIONAL
    resolver = resolver_for(facts, over if proportional else ())
    return Claim(left, relation, right), resolver, [resolver.resolved(side, proportional) for side in (left, right)]


def has_no_value(left: sp.Basic, relation: Relation, right: sp.Basic, facts: Context, over: Names) -> bool:
    """Whether the left side needs a distribution that is not stated, and the right side does not."""
    try:
        _, resolver, sides = _resolved(Claim(left, relation, right), facts, over)
    except SymbayesError:
        return False
    return not _is_open(sides[1], resolver) and _is_open(sides[0], resolver)


def mismatch(left: sp.Basic, relation: Relation, right: sp.Basic, facts: Context, over: Names) -> Mismatch:
    try:
        claim, resolver, sides = _resolved(Claim(left, relation, right), facts, over)
    except SymbayesError:
        return Mismatch()
    opened = [_is_open(side, resolver) for side in sides]
    if opened[0] != opened[1]:
        terms = sides[opened[1]].atoms(Term, AuxiliaryDensity, sp.Integral)
        return Mismatch(undetermined=max(terms, key=lambda term: len(str(term))))

    def lone(side: sp.Basic, other: sp.Basic, written: sp.Basic) -> frozenset[sp.Basic]:
        """What matters to one side, and is in the other neither as it is written nor as it is worked out."""
        found = _mentioned(side) - _mentioned(other) - _mentioned(resolver.observed(resolver.defined(written)))
        if other.has(Term):
            found -= random_variables([other], facts)
        if side.has(Term) and not opened[0]:
            found -= facts.variables
        return frozenset(item for item in found - set(resolver.over) if _matters(item, side, claim.relation, resolver))

    vanished, appeared = lone(sides[0], sides[1], claim.right), lone(sides[1], sides[0], claim.left)
    before, after = (random_variables([side], facts) & unknowns(side) for side in sides)
    if before - after and after - before:
        vanished, appeared = vanished | (before - after), appeared | (after - before)
    return Mismatch(vanished, appeared, is_abstract=all(opened))


def _mentioned(expr: sp.Basic) -> set[sp.Basic]:
    """The symbols and calls in an expression, apart from those that only stand in a probability or after a bar."""
    marker = sp.Dummy()
    with sp.evaluate(False):  # with one marker for every term, a side could cancel or become 0/0
        bare = expr.replace(
            lambda node: isinstance(node, Term),
            lambda term: marker if isinstance(term, Probability) else sp.Add(*term.args[:-1]) * marker,
        )
    events = (event for term in expr.atoms(Probability) for event in term.atoms(sp.Rel))
    values = {symbol for event in events if not isinstance(event, sp.Eq) for symbol in unknowns(event)}
    calls = {call if not unknowns(call) or not bare.has(sp.Subs) else call.func for call in bare.atoms(AppliedUndef)}
    return (values | calls | unknowns(bare)) - {marker}


def _is_open(side: sp.Basic, resolver: Resolver) -> bool:
    """Whether the value of a side depends on a distribution that is not stated."""
    if not is_abstract(side, resolver.facts):
        return False
    if not resolver.stated:
        return True
    try:
        outcomes = list(Trials(side, Relation.EQUAL, side, resolver, (side, side)).outcomes(3))
    except SymbayesError:
        return True
    values = [outcome.values[0][0] for outcome in outcomes if not outcome.point.drawn]
    return len(values) < 3 or max(values) - min(values) > 1e-20


def _matters(item: sp.Basic, side: sp.Basic, relation: Relation, resolver: Resolver) -> bool:
    """Whether moving one symbol changes a side, other than by a constant factor under a ∝."""
    if not isinstance(item, sp.Symbol | sp.IndexedBase) or (side.has(Term) and item in resolver.facts.variables):
        return True
    relation = relation if relation is Relation.PROPORTIONAL else Relation.EQUAL
    trials, tried = Trials(side, relation, side, resolver, (side, side)), 0
    for sample in itertools.islice(trials.samples(), 4, 16):
        try:
            samples = trials.test(sample).samples
            before, after = ([trials.values(trials.moved(w, moving, 7))[0] for w in samples] for moving in ((), [item]))
        except UndefinedError:
            continue
        except SymbayesError:
            return True
        a, b = (before[0], after[0]) if len(samples) == 1 else (before[0] * after[1], after[0] * before[1])
        if abs(a - b) > 1e-12 * max(abs(a), abs(b)):
            return True
        if (tried := tried + 1) == (2 if trials.costly else 5):
            return False
    return True
