"""Bayes' rule for unknowns with a few values: the sum rule written out, and a table."""

import itertools
import math
from typing import NamedTuple

import sympy as sp

from symbayes.algebra.notation import Marked, Rounded
from symbayes.algebra.products import tidy
from symbayes.errors import SymbayesError
from symbayes.families.writing import beside, over
from symbayes.probability.terms import Probability
from symbayes.prove.context import Context
from symbayes.prove.writing import added, decimal, in_decimals, is_short, say
from symbayes.render.blocks import Block, Table

_MOST_ROWS = 16
_MOST_WRITTEN_OUT = 4


class Case(NamedTuple):
    events: tuple[sp.Basic, ...]
    prior: sp.Expr
    likelihood: sp.Expr


def cases(context: Context) -> list[Case] | None:
    """Each joint value of the unknowns, if there are few and the model gives the probability of the data at each."""
    if any(isinstance(unknown, sp.IndexedBase) for unknown in context.unknowns):
        return None
    ranges = [context.model.support(unknown).values(_MOST_ROWS) for unknown in context.unknowns]
    if None in ranges or math.prod(len(values or ()) for values in ranges) > _MOST_ROWS:
        return None
    found = []
    for point in itertools.product(*ranges):
        exact = [sp.Eq(*pair, evaluate=False) for pair in zip(context.unknowns, point, strict=True)]
        try:
            prior, likelihood = context.value(Probability(exact)), context.value(Probability(context.data, exact))
        except SymbayesError:
            return None
        if likelihood.has(sp.Sum, sp.Product):
            return None
        found.append(Case(tuple(map(context.shown, exact)), prior, likelihood))
    return found


def observed(context: Context) -> list[sp.Basic]:
    """The data as events such as x = 1 where they are single counts, and otherwise by name."""
    values, laws = context.facts.values, context.laws
    return [
        sp.Eq(name, values[name], evaluate=False) if isinstance(values.get(name), sp.Expr) and laws[name].distribution.discrete else name
        for name in context.data
    ]


def table_blocks(context: Context, found: list[Case]) -> tuple[Block, ...]:
    data, whole = observed(context), tidy(sp.Add(*(case.prior * case.likelihood for case in found)))

    def number(value: sp.Expr) -> sp.Expr:
        plainly = not value.is_number or (value.is_Rational and (value.q < 10**4 or isinstance(in_decimals(value), Rounded)))
        return context.shown(value) if plainly and not (value.is_Rational and value.q >= 10**4 and context.shown(value) == value and value.p > 100) else decimal(value)

    def terms(case: Case) -> sp.Expr:
        return beside(Marked(Probability(case.events), "prior"), Marked(Probability(data, case.events), "likelihood"))

    def values(case: Case) -> sp.Expr:
        return beside(Marked(context.shown(case.prior), "prior"), Marked(context.shown(case.likelihood), "likelihood"))

    written_out = len(found) <= _MOST_WRITTEN_OUT and all(is_short(case.likelihood, 12) for case in found)
    evidence = context.draft(Probability(data))
    if len(found) <= _MOST_WRITTEN_OUT:
        evidence.offer(added(*map(terms, found)), "sum and product rules")
    if written_out:
        evidence.offer(added(*map(values, found)), "the model")
    evidence.arrive(whole)
    blocks: list[Block] = [say("The probability of the data is a sum over the cases:"), *evidence.display()]
    if len(found) <= _MOST_WRITTEN_OUT:
        blocks.append(say("Each case gets its share of that sum:"))
        for case in reversed(found) if len(found) == 2 else found:
            draft = context.draft(Marked(Probability(case.events, data), "posterior"))
            draft.offer(over(terms(case), Probability(data)))
            if written_out and is_short(whole, 12):
                draft.offer(over(values(case), context.shown(whole)))
            draft.arrive(tidy(case.prior * case.likelihood / whole))
            blocks += draft.display()
    header = (*((unknown,) for unknown in context.unknowns), ("prior",), ("likelihood",), ("product",), ("posterior",))
    rows = []
    for case in found:
        product = tidy(case.prior * case.likelihood)
        cells = (*(event.rhs for event in case.events), *map(number, (case.prior, case.likelihood, product, tidy(product / whole))))
        rows.append(tuple((cell,) for cell in cells))
    return (*blocks, Table(header, tuple(rows)))
