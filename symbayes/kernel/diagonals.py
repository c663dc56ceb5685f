"""What is known of two components X_i and X_j holds for i ≠ j, but a sum over either also meets i = j."""

import sympy as sp

from symbayes.context.context import Context
from symbayes.errors import UndecidedError
from symbayes.terms.notation import Indicator
from symbayes.terms.probability import Term


def with_diagonals(expr: sp.Basic, facts: Context) -> sp.Basic:
    """The expression with each such term written as its two cases."""
    if not (expr.has(sp.Sum) and expr.has(Term)):
        return expr
    valued = (key for key in facts.values if isinstance(key, sp.Basic))
    described = sp.Tuple(*facts.independences, *valued, *(law.name for law in facts.laws))
    cases = {}
    for total in expr.atoms(sp.Sum):
        for term in total.function.atoms(Term):
            pair = _two_indices(term, described)
            if pair and set(pair) & set(total.variables) and not _are_kept_apart(pair[0], pair[1], total):
                i, j = pair
                same, different = (Indicator(kind(i, j, evaluate=False)) for kind in (sp.Eq, sp.Ne))
                cases[term] = different * term + same * term.xreplace({j: i})
    return expr.xreplace(cases)


def _two_indices(term: Term, described: sp.Tuple) -> list[sp.Basic]:
    components = [item for item in term.atoms(sp.Indexed) if item.rank == 1 and described.has(item.base)]
    indices = sorted({item.indices[0] for item in components} & term.free_symbols, key=str)
    if len(indices) > 2:
        raise UndecidedError("a sum meets a term with three indices, any two of which may be equal")
    return indices if len(indices) == 2 else []


def _are_kept_apart(i: sp.Basic, j: sp.Basic, total: sp.Sum) -> bool:
    """As in a sum over i < j, or over j from i + 1."""
    factors = (factor for node in total.atoms(sp.Sum) for factor in sp.Mul.make_args(node.function))
    tests = (test for f in factors if isinstance(f, Indicator) for test in sp.And.make_args(f.args[0]))
    if any(isinstance(test, sp.Ne | sp.Lt | sp.Gt) and set(test.args) == {i, j} for test in tests):
        return True
    others = {i: j, j: i}
    return any(
        (first - others[index]).is_positive or (last - others[index]).is_negative
        for node in total.atoms(sp.Sum)
        for index, first, last in node.limits
        if index in others
    )
