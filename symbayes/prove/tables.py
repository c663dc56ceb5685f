"""Bayes' rule for unknowns with a few values: the sum rule written out, and a table."""

import itertools
import math
from typing import NamedTuple

import sympy as sp

from symbayes.algebra.simplify import tidy
from symbayes.derivation.blocks import Block, Table
from symbayes.errors import SymbayesError
from symbayes.families.writing import beside, over
from symbayes.prove.worksheet import Worksheet
from symbayes.prove.writing import added, decimal, in_decimals, is_plain, is_short, say
from symbayes.terms.notation import Marked, exact
from symbayes.terms.probability import Probability
from symbayes.terms.relations import Relation

_MOST_ROWS = 16
_MOST_WRITTEN_OUT = 4


class Case(NamedTuple):
    events: tuple[sp.Basic, ...]
    prior: sp.Expr
    likelihood: sp.Expr


def cases(sheet: Worksheet) -> list[Case] | None:
    """Each joint value of the unknowns, if there are few and the model gives the probability of the data at each."""
    if any(isinstance(unknown, sp.IndexedBase) for unknown in sheet.unknowns):
        return None
    ranges = [sheet.model.support(unknown).values(_MOST_ROWS) or () for unknown in sheet.unknowns]
    if not 0 < math.prod(map(len, ranges)) <= _MOST_ROWS:
        return None
    found = []
    for point in itertools.product(*ranges):
        events = [sp.Eq(*pair, evaluate=False) for pair in zip(sheet.unknowns, point, strict=True)]
        try:
            prior, likelihood = sheet.value(Probability(events)), sheet.value(Probability(sheet.data, events))
        except SymbayesError:
            return None
        if likelihood.has(sp.Sum, sp.Product):
            return None
        found.append(Case(tuple(map(sheet.shown, events)), prior, likelihood))
    return found


def observed(sheet: Worksheet) -> list[sp.Basic]:
    """The data as events such as x = 1 where they are single counts, and otherwise by name."""
    values, laws = sheet.facts.values, sheet.laws
    return [
        sp.Eq(name, values[name], evaluate=False)
        if isinstance(values.get(name), sp.Expr) and laws[name].distribution.discrete
        else name
        for name in sheet.data
    ]


def table_blocks(sheet: Worksheet, found: list[Case]) -> tuple[Block, ...]:
    data, whole = observed(sheet), tidy(sp.Add(*(case.prior * case.likelihood for case in found)))

    def number(value: sp.Expr) -> sp.Expr:
        if not (value.is_number and sheet.rounds) or (
            value.is_Rational and (is_plain(value) or in_decimals(value) != value)
        ):
            return sheet.shown(value)
        return decimal(value)

    def relation(*numbers: sp.Expr) -> Relation:
        return Relation.EQUAL if all(exact(number(value)) == value for value in numbers) else Relation.APPROXIMATE

    def terms(case: Case) -> sp.Expr:
        return beside(Marked(Probability(case.events), "prior"), Marked(Probability(data, case.events), "likelihood"))

    def values(case: Case) -> sp.Expr:
        return beside(Marked(number(case.prior), "prior"), Marked(number(case.likelihood), "likelihood"))

    written_out = len(found) <= _MOST_WRITTEN_OUT and all(is_short(number(case.likelihood), 12) for case in found)
    evidence = sheet.draft(Probability(data))
    if len(found) <= _MOST_WRITTEN_OUT:
        evidence.offer(added(*map(terms, found)), "sum and product rules")
    if written_out:
        evidence.offer(
            added(*map(values, found)), "the model", relation=relation(*(n for case in found for n in case[1:]))
        )
    evidence.arrive(whole)
    blocks: list[Block] = [say("The probability of the data is a sum over the cases:"), *evidence.display()]
    if len(found) <= _MOST_WRITTEN_OUT:
        blocks.append(say("Each case gets its share of that sum:"))
        for case in reversed(found) if len(found) == 2 else found:
            draft = sheet.draft(Marked(Probability(case.events, data), "posterior"))
            draft.offer(over(terms(case), Probability(data)))
            if written_out and is_short(number(whole), 12):
                draft.offer(over(values(case), number(whole)), relation=relation(*case[1:], whole))
            draft.arrive(tidy(case.prior * case.likelihood / whole))
            blocks += draft.display()
    header = (*((unknown,) for unknown in sheet.unknowns), ("prior",), ("likelihood",), ("product",), ("posterior",))
    products = [tidy(case.prior * case.likelihood) for case in found]
    columns = [
        [case.prior for case in found],
        [case.likelihood for case in found],
        products,
        [tidy(p / whole) for p in products],
    ]
    for column in columns:  # decimals throughout a column, unless all its fractions are easy to compare
        fractions = all(not value.is_number or (value.is_Rational and value.q < 200) for value in column)
        column[:] = [sheet.shown(v) if fractions or not v.is_number else _short_decimal(v) for v in column]
    rows = (
        tuple((cell,) for cell in (*(e.rhs for e in case.events), *cells))
        for case, *cells in zip(found, *columns, strict=True)
    )
    return (*blocks, Table(header, tuple(rows)))


def _short_decimal(value: sp.Expr) -> sp.Expr:
    return in_decimals(value) if value.is_Integer or in_decimals(value) != value else decimal(value)
