"""Bayes' rule for unknowns with a few values: the sum rule written out, and a table."""

import itertools
import math
from collections.abc import Iterator
from typing import NamedTuple

import sympy as sp

from symbayes.algebra.simplify import tidy
from symbayes.derivation.blocks import Block, Table
from symbayes.errors import SymbayesError
from symbayes.families.writing import over
from symbayes.prove.worksheet import Blocks, Worksheet
from symbayes.prove.writing import added, decimal, in_decimals, is_concise, is_plain, prior_times, say
from symbayes.terms.notation import Marked, exact
from symbayes.terms.probability import Probability
from symbayes.terms.relations import Relation

_MOST_ROWS = 16
_MOST_WRITTEN_OUT = 4


class Case(NamedTuple):
    events: tuple[sp.Basic, ...]
    prior: sp.Expr
    likelihood: sp.Expr


def few_cases(sheet: Worksheet) -> list[Case] | None:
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


def table_blocks(sheet: Worksheet, cases: list[Case]) -> Blocks:
    evidence = tidy(sp.Add(*(case.prior * case.likelihood for case in cases)))
    return (*_written_out(sheet, cases, evidence), _table(sheet, cases, evidence))


def _written_out(sheet: Worksheet, cases: list[Case], evidence: sp.Expr) -> Iterator[Block]:
    data, are_few = sheet.observed(), len(cases) <= _MOST_WRITTEN_OUT

    def rounded(value: sp.Expr) -> sp.Expr:
        is_tidy = value.is_Rational and (is_plain(value) or in_decimals(value) != value)
        return decimal(value) if value.is_number and sheet.rounds and not is_tidy else sheet.shown(value)

    def relation(*numbers: sp.Expr) -> Relation:
        return Relation.EQUAL if all(exact(rounded(value)) == value for value in numbers) else Relation.APPROXIMATE

    terms = [prior_times(Probability(case.events), Probability(data, case.events)) for case in cases]
    values = [prior_times(rounded(case.prior), rounded(case.likelihood)) for case in cases] if are_few else []
    in_numbers = are_few and all(is_concise(rounded(case.likelihood), 12) for case in cases)
    draft = sheet.draft(Probability(data))
    if are_few:
        draft.offer(added(*terms), "sum and product rules")
    if in_numbers:
        draft.offer(added(*values), "the model", relation=relation(*(n for case in cases for n in case[1:])))
    draft.arrive(evidence)
    yield from (say("The probability of the data is a sum over the cases:"), *draft.display())
    if not are_few:
        return
    yield say("Each case gets its share of that sum:")
    rows = list(zip(cases, terms, values, strict=True))
    for case, term, value in reversed(rows) if len(rows) == 2 else rows:
        draft = sheet.draft(Marked(Probability(case.events, data), "posterior"))
        draft.offer(over(term, Probability(data)))
        if in_numbers and is_concise(rounded(evidence), 12):
            draft.offer(over(value, rounded(evidence)), relation=relation(*case[1:], evidence))
        draft.arrive(tidy(case.prior * case.likelihood / evidence))
        yield from draft.display()


def _table(sheet: Worksheet, cases: list[Case], evidence: sp.Expr) -> Table:
    events, priors, likelihoods = zip(*cases, strict=True)
    products = [tidy(case.prior * case.likelihood) for case in cases]
    columns = []
    for column in (priors, likelihoods, products, [tidy(product / evidence) for product in products]):
        # Decimals throughout a column, unless all its fractions are easy to compare.
        fractions = all(not value.is_number or (value.is_Rational and value.q < 200) for value in column)
        columns.append([sheet.shown(v) if fractions or not v.is_number else _short_decimal(v) for v in column])
    header = (*sheet.unknowns, "prior", "likelihood", "product", "posterior")
    rows = ((*(event.rhs for event in point), *cells) for point, *cells in zip(events, *columns, strict=True))
    return Table(tuple((word,) for word in header), tuple(tuple((cell,) for cell in row) for row in rows))


def _short_decimal(value: sp.Expr) -> sp.Expr:
    return in_decimals(value) if value.is_Integer or in_decimals(value) != value else decimal(value)
