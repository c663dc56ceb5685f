"""`symbayes families`."""

import argparse
from difflib import get_close_matches

import sympy as sp

from symbayes.cli.output import DONE, Destination
from symbayes.context.declaration import FAMILIES
from symbayes.derivation.blocks import Paragraph, Section, Statement, Table
from symbayes.derivation.steps import Words
from symbayes.errors import ReadError
from symbayes.families import Distribution, lookup
from symbayes.render.derivation import Derivation
from symbayes.terms.probability import Expectation, Probability, Variance
from symbayes.terms.relations import Claim, Relation

_NOTES = (
    "A keyword after a slash is an alternative, as in Gamma(2, scale=4). Outside LaTeX, give a Normal's spread as "
    "var=, sd= or precision=. For a family's density: symbayes families NAME.",
    "Built from others: Discrete({value: probability, ...}), Flat(lo, hi), Jeffreys(), Density(expr, lo, hi), "
    "Truncated(dist, lo, hi), Mixture([w, ...], [dist, ...]).",
)


def run(arguments: argparse.Namespace) -> int:
    destination = Destination(arguments, ())
    if arguments.names:
        sections = [_card(_family(name)) for name in arguments.names]
    else:
        families = sorted(FAMILIES, key=lambda family: (not family.discrete, family.__name__))
        rows = tuple(((family.signature(),), _support(_general(family))) for family in families)
        table = Table((("family",), ("support",)), rows)
        sections = [Section("", (table, *(Paragraph((note,)) for note in _NOTES)))]
    destination.write_derivations([Derivation("", tuple(sections))])
    destination.close()
    return DONE


def _family(name: str) -> type[Distribution]:
    if (family := lookup(name)) and family in FAMILIES:
        return family
    near = get_close_matches(name.capitalize(), [family.__name__ for family in FAMILIES], n=1)
    hint = f"did you mean {near[0]}?" if near else "symbayes families lists them"
    raise ReadError(f"{name} is not a family; {hint}")


def _general(family: type[Distribution]) -> Distribution:
    return family(*(sp.IndexedBase(word) if word in family.vectors else sp.Symbol(word) for word in family.keywords))


def _support(general: Distribution) -> Words:
    if general.is_vector:
        return ("vectors that sum to ", general.args[0] if general.discrete else sp.S.One)
    lo, hi = general.support[:2]
    if not general.discrete:
        return (sp.Tuple(lo, hi),)
    if hi == lo + 1:
        return (lo, ", ", hi)
    return (lo, ", ", lo + 1, ", ", "…") if hi is sp.oo else (lo, ", ", "…", ", ", hi)


def _card(family: type[Distribution]) -> Section:
    general, x = _general(family), (sp.IndexedBase if family.is_vector else sp.Symbol)("x")
    needs = [word for constraint in general.constraints for word in (", ", constraint)]
    opening = Paragraph(("For ", x, " in ", *_support(general), " with ", *needs[1:], ", and where the moments exist:"))
    formulas = {Probability(x): general.written(x), Expectation(x): general.mean, Variance(x): general.variance}
    claims = (Claim(left, Relation.EQUAL, right) for left, right in formulas.items() if not right.has(sp.Integral))
    return Section(family.signature(), (opening, *map(Statement, claims)))
