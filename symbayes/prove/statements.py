"""A model, its data and its assumptions in words, with all that a reader needs to check the steps."""

import re
from collections.abc import Iterable, Iterator

import sympy as sp

from symbayes import families
from symbayes.context.facts import Law
from symbayes.derivation.blocks import Paragraph
from symbayes.derivation.steps import Words
from symbayes.families import Affine, Density, Distribution, Flat, Likelihood, Mixture, Support, Truncated
from symbayes.families.writing import beside, minus, over, power
from symbayes.prove.worksheet import Blocks, Worksheet
from symbayes.prove.writing import and_list, equality, is_reordering, less, phrase, say, varying
from symbayes.terms.column import Column
from symbayes.terms.notation import Marked
from symbayes.terms.probability import Conditional, Probability
from symbayes.terms.relations import Claim, Relation
from symbayes.terms.series import SERIES

_LONGEST_LISTED = 300
_AMBIGUOUS = ("shape", "rate", "var", "df")  # books differ on the families that have one of these
_WORDS = {"var": "variance", "df": "degrees of freedom", "loc": "location", "mu": "mean", "s2": "squared scale"}
_SPOKEN = {"Discrete": "discrete", "Mixture": "mixture", "StudentT": "Student t", "LogNormal": "log-Normal"}
_MEANINGS = {
    families.Geometric: "trials up to the first success",
    families.NegativeBinomial: "failures before the last success",
    families.LogNormal: "mean and variance of the logarithm",
}


def convention(law: Distribution) -> str:
    """What the parameters mean, in brackets, for a family that books write in more than one way."""
    if isinstance(law, Mixture):
        return next(filter(None, map(convention, law.args[1])), "")
    if isinstance(law, Truncated | Affine):
        return convention(law.args[0])
    meaning = _MEANINGS.get(type(law), "")
    if not meaning and set(law.keywords) & set(_AMBIGUOUS) and not isinstance(law, families.Poisson):
        meaning = "".join(map(str, and_list(_WORDS.get(word, word) for word in law.keywords)))
    return f" ({meaning})" if meaning else ""


def described(law: Distribution) -> str:
    """As in "a Gamma distribution (shape and rate)"."""
    if isinstance(law, Affine):
        return described(law.args[0]) + (", shifted" if law.args[2] == 1 else ", rescaled")
    name = _SPOKEN.get(law.name) or re.sub("(?<=[a-z])(?=[A-Z])", " ", law.name)
    return f"{'an' if name[0] in 'AEIO' else 'a'} {name} distribution{convention(law)}"


def distributed(
    sheet: Worksheet, x: sp.Expr, given: Iterable, *forms: Distribution, role: str = "posterior", boxed: bool = True
) -> Blocks:
    """`x | given ~ law`, in each of its forms. A shift or a scale goes with the variable."""
    if isinstance(law := forms[-1], Affine):
        shift, scale = map(sheet.shown, law.args[1:])
        x, forms = minus(shift, x) if scale == -1 else over(minus(x, shift), scale), (law.args[0],)
    draft = sheet.draft(Marked(Conditional(x, given), role))
    for form in map(sheet.shown, forms):
        if not (draft.steps and is_reordering(form, draft.last)):
            draft.offer(Marked(form, role), relation=Relation.EQUAL if draft.steps else Relation.DISTRIBUTED)
    claim = Claim(Conditional(x, given), Relation.DISTRIBUTED, sheet.shown(law))
    return draft.display(boxed) or (say("{}. This step could not be verified.", claim),)


def extent(sheet: Worksheet, x: sp.Basic, support: Support) -> Words:
    """The range of a variable, to follow a density."""
    if not all(point.is_Integer for point in support.points):
        return (" at the values that the prior allows",)
    if support.lo.is_infinite and support.hi.is_infinite:
        return (" for ", sp.Contains(x, sp.S.Integers if support.discrete else sp.S.Reals, evaluate=False))
    ends = zip(support[:2], (sp.Ge, sp.Le) if support.discrete else (sp.Gt, sp.Lt), strict=True)
    within = sp.And(*(kind(x, sheet.shown(end), evaluate=False) for end, kind in ends if not end.is_infinite))
    return (" for whole numbers " if support.discrete else " for ", within)


def _law_in_words(sheet: Worksheet, law: Law) -> Words:
    """`x | parents ~ Family(...)`, or the density where it has no family."""
    x, stated, parents = law.variable, law.distribution, sheet.parents(law.variable)
    role = "prior" if law.name in sheet.unknowns else "likelihood"
    density = Marked(Probability(x, parents), role)
    if isinstance(stated, Likelihood):
        return (equality(density, Marked(stated.args[0], role)),)
    if stated.proper and not isinstance(stated, Density | Flat) and not sheet.uses_jeffreys(x):
        claim = Claim(Marked(Conditional(x, parents), role), Relation.DISTRIBUTED, Marked(sheet.shown(stated), role))
        return phrase("{}{}", claim, convention(stated))
    if parents and stated.proper:
        relation, formula = Relation.EQUAL, stated.written(x)
    else:
        relation = Relation.PROPORTIONAL
        formula = stated.shape(x) if isinstance(stated, Density) else varying(stated.shape(x), [x])
    claim = Claim(density, relation, Marked(beside(formula, *sheet.model.bounds_of(stated, x)), role))
    return (claim, *extent(sheet, x, sheet.model.support(x)))


def the_model(sheet: Worksheet, predictions: Iterable[sp.Basic] = ()) -> Blocks:
    """The priors, the likelihood, the data and the laws of the new observations that are asked about."""
    sentences = [*_priors(sheet), *_likelihoods(sheet)]
    if values := list(_values(sheet)):
        are_definitions = all(claim.left.is_Symbol and claim.right.has(*SERIES) for claim in values)
        sentences.append(phrase("Write {}." if are_definitions else "The data are {}.", and_list(values)))
    for name in predictions:
        sentences.append(phrase("A new observation has {}, whatever the data.", _law_in_words(sheet, sheet.laws[name])))
    counts = {law.count for law in sheet.laws.values()}
    if ranges := [condition for condition in sheet.facts.conditions if condition.free_symbols - counts]:
        sentences.append(phrase("Assume {}.", and_list(ranges)))
    notes = (Paragraph((note,), aside=True) for note in sheet.problem.notes)
    return (say(" ".join(["{}"] * len(sentences)), *sentences), *notes)


def _priors(sheet: Worksheet) -> Iterator[Words]:
    if priors := [_prior(sheet, sheet.laws[name]) for name in sheet.unknowns if not sheet.model.is_plate(name)]:
        yield phrase("The prior is {}." if len(priors) == 1 else "The priors are {}.", and_list(priors))
    for law in (sheet.laws[name] for name in sheet.unknowns if sheet.model.is_plate(name)):
        yield phrase("The {} are conditionally independent, with {}.", law.variable, _plate(sheet, law))


def _likelihoods(sheet: Worksheet) -> Iterator[Words]:
    laws = [sheet.laws[name] for name in sheet.data]
    singles = [_law_in_words(sheet, law) for law in laws if law.count in (None, 1)]
    if len(singles) > 1:
        yield phrase("The observations are independent given the unknowns, with {}.", and_list(singles))
    elif singles:
        yield phrase("The likelihood is {}.", *singles)
    for law in (law for law in laws if law.count not in (None, 1)):
        given = and_list(sheet.parents(law.name))
        yield phrase("Given {}, the observations are independent, with {}.", given, _plate(sheet, law))


def _prior(sheet: Worksheet, law: Law) -> Words:
    kinds = {"Jeffreys', as derived below": sheet.uses_jeffreys(law.name), "improper": not law.distribution.proper}
    remark = "; ".join(kind for kind, applies in kinds.items() if applies)
    return phrase("{}{}", _law_in_words(sheet, law), f" ({remark})" if remark else "")


def _plate(sheet: Worksheet, law: Law) -> Words:
    index = law.variable.indices[0]
    rows = sp.And(sp.Le(1, index, evaluate=False), sp.Le(index, sheet.count(law), evaluate=False))
    return (*_law_in_words(sheet, law), " for ", rows)


def _values(sheet: Worksheet) -> Iterator[Claim]:
    for key, value in {**sheet.sizes, **sheet.facts.values}.items():  # n comes first
        if isinstance(value, Column) and len(value) > _LONGEST_LISTED:
            yield equality(key, value)
        elif isinstance(value, sp.Tuple) and len(value) == 1:
            yield equality(key[1], sheet.shown(value[0]))
        elif isinstance(value, sp.Tuple | Column):
            yield equality(key, sp.Tuple(*map(sheet.shown, value)))
        elif isinstance(key, SERIES):
            yield _summary(sheet, key, value)
        else:
            yield equality(key, sheet.shown(value))


def _summary(sheet: Worksheet, key: sp.Expr, value: sp.Expr) -> Claim:
    """A summary in the form in which it was given: a mean as a mean, and a name as a definition."""
    part, count = min(key.atoms(sp.Indexed), key=str), next(iter(sheet.sizes), key.limits[0][2])
    key = key.func(key.function, (*key.limits[0][:2], count))
    given = sheet.problem.summaries.get(part.base, {})
    if isinstance(key, sp.Sum) and key.function == part and "mean" in given:
        key, value = beside(over(1, count), key), given["mean"]
    elif isinstance(key, sp.Sum) and key.function == part**2 and "var" in given:
        centre = given["mean"] if "mean" in given else given["sum"] / count
        squares = sp.Sum(power(minus(part, sheet.shown(centre)), 2), *key.limits)
        key, value = beside(over(1, count - 1), squares), given["var"]
    if (-value).is_Symbol:
        key, value = less(key), -value
    return equality(value, key) if value.is_Symbol else equality(key, sheet.shown(value))
