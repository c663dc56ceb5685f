"""The facts that bear on an expression."""

import functools

import sympy as sp
from sympy.core.function import AppliedUndef

from symbayes.context.context import Context
from symbayes.context.facts import Conclusion, Content, Identical, Law, Value
from symbayes.terms.names import Name
from symbayes.terms.probability import Term
from symbayes.terms.series import SERIES
from symbayes.terms.symbols import name_of

Names = frozenset[sp.Basic]


def bearing_on(expr: sp.Basic, facts: Context) -> Context:
    """The facts about its names, those about the names in these facts, and so on."""
    names, left = set(_names(expr)), dict.fromkeys(facts)
    while reached := [fact for fact in left if _subjects(fact.content, facts) & names]:
        for fact in reached:
            names |= _mentioned(fact.content)
            del left[fact]
    return facts.keeping(lambda fact: fact not in left)


def _subjects(content: Content, facts: Context) -> Names:
    """The names of which a fact says something."""
    modelled = facts.variables - facts.random
    match content:
        case Law(distribution=distribution) | Conclusion(Law(distribution=distribution)):
            # A law gives ranges to its parameters, and bounds those that are ends of its support.
            law = content.law if isinstance(content, Conclusion) else content
            return (_mentioned(law) - modelled) | {law.name} | _names(sp.Tuple(*distribution.support[:2]))
        case Value(subject) if subject not in modelled and not isinstance(subject, (Term, *SERIES)):
            return frozenset([subject.func if isinstance(subject, AppliedUndef) else name_of(subject)])
    own = _mentioned(content)
    return own.union(*(_names(facts.values[name]) for name in own if name in facts.values))


def _mentioned(content: Content) -> Names:
    match content:
        case Law(variable, distribution, count):
            return _names(sp.Tuple(content.name, distribution, count or 1)) | {name_of(variable)}
        case Conclusion(law, given):
            return _mentioned(law) | _names(sp.Tuple(*given))
        case Value(subject, value):
            return _names(value) | (_names(subject) if isinstance(subject, sp.Basic) else {subject})
        case Name(symbol) | Identical(symbol):
            return frozenset([symbol])
    return _names(content)


@functools.lru_cache(maxsize=4096)
def _names(expr: sp.Basic) -> Names:
    return frozenset({*expr.atoms(sp.Symbol, sp.IndexedBase), *(call.func for call in expr.atoms(AppliedUndef))})
