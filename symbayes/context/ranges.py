"""The ranges that a step may take for granted: from the laws, and from the form of its own sides."""

from collections.abc import Iterator

import sympy as sp
from sympy.logic.boolalg import Boolean

from symbayes.algebra.support import Support
from symbayes.context.context import Context
from symbayes.context.facts import Law
from symbayes.terms.probability import NamedDensity, Term
from symbayes.terms.relations import any_real, relation
from symbayes.terms.series import Largest, Smallest
from symbayes.terms.symbols import is_variable, name_of, unknowns

INDEX = sp.Symbol("i")


def conditions_of(law: Law) -> Iterator[Boolean]:
    """What a law requires of its variable and of its parameters."""
    distribution = law.distribution
    is_whole_vector = distribution.is_vector and isinstance(law.variable, sp.IndexedBase)
    variable = law.variable[INDEX] if is_whole_vector else law.variable
    yield from distribution.support.conditions(variable, closed=distribution.has_point_mass)
    if distribution.support == Support():
        yield any_real(variable)
    for condition in (condition for condition in distribution.constraints if not isinstance(condition, sp.Eq)):
        yield condition
        if isinstance(condition, sp.Gt | sp.Ge) and condition.rhs == 0 and condition.lhs.is_Mul:
            # A rate such as λ x_i is a product of two positive numbers, not of two negative ones.
            factors = [factor.base if factor.is_Pow and factor.exp == -1 else factor for factor in condition.lhs.args]
            if all(map(is_variable, factors)):
                yield from (relation(condition.func, factor, 0) for factor in factors)
    if law.count is not None and not law.count.is_number:
        yield from (sp.Contains(law.count, sp.S.Integers, evaluate=False), relation(sp.Ge, law.count, 1))


def value_conditions(written: sp.Basic, model: Context) -> Iterator[Boolean]:
    """A formula for P(X = k), for P(X ≤ x) or for a named density is meant where k or x is a possible value."""
    supports = {law.name: law.distribution.support for law in (*model.laws, *(c.law for c in model.conclusions))}
    bounded = unknowns(sp.Tuple(*model.conditions))
    for event in (event for term in written.atoms(Term) for event in term.atoms(sp.Rel)):
        for variable, value in (event.args, event.args[::-1]):
            if name_of(variable) not in supports or unknowns(value) & supports.keys():
                continue
            is_ranged = not supports[name_of(variable)].discrete and unknowns(value) & bounded and not value.is_Symbol
            if not is_ranged:
                yield from supports[name_of(variable)].conditions(value)
    for x, law in (density.args for density in written.atoms(NamedDensity)):
        yield from conditions_of(Law(x, law)) if is_variable(x) or not law.is_vector else ()


def implied_conditions(expr: sp.Basic) -> Iterator[Boolean]:
    """What an expression takes for granted by its form: that counts and indices are whole numbers, and so on."""
    for node in sp.preorder_traversal(expr):
        counts: list[sp.Basic] = []
        if isinstance(node, sp.Indexed):
            counts += node.indices
        elif isinstance(node, sp.Sum | sp.Product | Largest | Smallest):
            counts += (end for limits in node.args[1:] for end in limits[1:])
            spans = (limits[2] - limits[1] for limits in node.args[1:] if len(limits) == 3)
            finite = (span for span in spans if span.free_symbols and not span.has(sp.oo))
            yield from (sp.Ge(span, 0, evaluate=False) for span in finite if span.free_symbols <= expr.free_symbols)
        elif isinstance(node, sp.factorial | sp.binomial):
            counts += node.args
            inner = node.args[0] - node.args[1] if isinstance(node, sp.binomial) else node.args[0]
            yield from (sp.Ge(x, 0, evaluate=False) for x in (inner, node.args[-1]) if not x.is_number)
        elif isinstance(node, sp.Derivative):
            counts += (order for _, order in node.variable_count)
        for count in counts:
            items = (term.as_coeff_Mul()[1] for term in sp.Add.make_args(count))
            wholes = (item for item in items if isinstance(item, sp.Symbol | sp.Indexed))
            yield from (sp.Contains(item, sp.S.Integers, evaluate=False) for item in wholes)
