"""A model, its data and its assumptions in words, with all that a reader needs to check the steps."""

import re
from collections.abc import Callable, Iterable, Iterator

import sympy as sp

from symbayes.context.context import Context
from symbayes.context.facts import Law
from symbayes.derivation.blocks import Block, Paragraph
from symbayes.derivation.steps import Words
from symbayes.families import Affine, Density, Distribution, Flat, Likelihood, Mixture, Support, Truncated
from symbayes.families.writing import beside, minus, over, power
from symbayes.prove.worksheet import Worksheet
from symbayes.prove.writing import equation, is_reordering, less, listed, say, varying, words
from symbayes.read.problem import Problem
from symbayes.terms.column import Column
from symbayes.terms.notation import Marked
from symbayes.terms.probability import Conditional, Probability
from symbayes.terms.relations import Claim, Relation
from symbayes.terms.series import SERIES
from symbayes.terms.symbols import name_of

_LONGEST_LISTED = 300
_AMBIGUOUS = ("shape", "rate", "var", "df")  # books differ on the families that have one of these
_WORDS = {"var": "variance", "df": "degrees of freedom", "loc": "location", "mu": "mean", "s2": "squared scale"}
_SPOKEN = {"Discrete": "discrete", "Mixture": "mixture", "StudentT": "Student t", "LogNormal": "log-Normal"}
_COUNTS = {
    "Geometric": "trials up to the first success",
    "NegativeBinomial": "failures before the last success",
    "LogNormal": "mean and variance of the logarithm",
}


def convention(law: Distribution) -> str:
    """What the parameters mean, in brackets, for a family that books write in more than one way."""
    if isinstance(law, Mixture):
        return next(filter(None, map(convention, law.args[1])), "")
    if isinstance(law, Truncated | Affine):
        return convention(law.args[0])
    meaning = _COUNTS.get(law.name, "")
    if not meaning and set(law.keywords) & set(_AMBIGUOUS) and law.name != "Poisson":
        meaning = "".join(map(str, listed(_WORDS.get(word, word) for word in law.keywords)))
    return f" ({meaning})" if meaning else ""


def described(law: Distribution) -> str:
    """As in "a Gamma distribution (shape and rate)"."""
    if isinstance(law, Affine):
        return described(law.args[0]) + (", shifted" if law.args[2] == 1 else ", rescaled")
    name = _SPOKEN.get(law.name) or re.sub("(?<=[a-z])(?=[A-Z])", " ", law.name)
    return f"{'an' if name[0] in 'AEIO' else 'a'} {name} distribution{convention(law)}"


def distributed(
    sheet: Worksheet,
    x: sp.Expr,
    given: Iterable[sp.Basic],
    *forms: Distribution,
    role: str = "posterior",
    boxed: bool = True,
) -> tuple[Block, ...]:
    """`x | given ~ law`, in each of its forms. A shift or a scale goes with the variable."""
    if isinstance(law := forms[-1], Affine):
        shift, scale = map(sheet.shown, law.args[1:])
        x, forms = minus(shift, x) if scale == -1 else over(minus(x, shift), scale), (law.args[0],)
    draft = sheet.draft(Marked(Conditional(x, given), role))
    for form in map(sheet.shown, forms):
        if not (draft.steps and is_reordering(form, draft.last)):
            draft.offer(Marked(form, role), relation=Relation.EQUAL if draft.steps else Relation.DISTRIBUTED)
    return draft.display(boxed) or (
        say(
            "{}. This step could not be verified.",
            Claim(Conditional(x, given), Relation.DISTRIBUTED, sheet.shown(law)),
        ),
    )


def extent(variable: sp.Basic, support: Support, shown: Callable[[sp.Basic], sp.Basic]) -> Words:
    """The range of a variable, to follow a density."""
    lo, hi = support[:2]
    if not all(point.is_Integer for point in support.points):
        return (" at the values that the prior allows",)
    if lo.is_infinite and hi.is_infinite:
        return words(
            " for {}", sp.Contains(variable, sp.S.Integers if support.discrete else sp.S.Reals, evaluate=False)
        )
    above, below = (sp.Ge, sp.Le) if support.discrete else (sp.Gt, sp.Lt)
    ends = [
        kind(variable, shown(end), evaluate=False) for kind, end in ((above, lo), (below, hi)) if not end.is_infinite
    ]
    return words(" for whole numbers {}" if support.discrete else " for {}", sp.And(*ends))


def law_in_words(sheet: Worksheet, law: Law, role: str) -> Words:
    """`x | parents ~ Family(...)`, or the density where it has no family."""
    x, stated, parents = law.variable, law.distribution, parents_of(sheet, law.variable)
    density = Marked(Probability(x, parents), role)
    if isinstance(stated, Likelihood):
        return (equation(density, Marked(stated.args[0], role)),)
    if isinstance(stated, Density | Flat) or not stated.proper or sheet.uses_jeffreys(x):
        normalised = bool(parents) and stated.proper
        formula = (
            stated.written(x)
            if normalised
            else stated.shape(x)
            if isinstance(stated, Density)
            else varying(stated.shape(x), [x])
        )
        formula = beside(formula, *sheet.model.gates(stated, x))
        claim = Claim(density, Relation.EQUAL if normalised else Relation.PROPORTIONAL, Marked(formula, role))
        return (claim, *extent(x, sheet.model.support(x), sheet.shown))
    claim = Claim(Marked(Conditional(x, parents), role), Relation.DISTRIBUTED, Marked(sheet.shown(stated), role))
    return words("{}{}", claim, convention(stated))


def parents_of(sheet: Worksheet, variable: sp.Basic) -> list[sp.Basic]:
    """The variables in a law, those of a group at the same index."""
    found = sheet.parents(name_of(variable))
    if not isinstance(variable, sp.Indexed):
        return found
    return [parent[variable.indices] if sheet.model.is_plate(parent) else parent for parent in found]


def the_model(sheet: Worksheet, predictions: Iterable[sp.Basic] = ()) -> tuple[Block, ...]:
    """The priors, the likelihood, the data and the laws of the new observations that are asked about."""
    sentences: list[Words] = []
    groups = [sheet.laws[name] for name in sheet.unknowns if sheet.model.is_plate(name)]
    if priors := [_prior(sheet, sheet.laws[name]) for name in sheet.unknowns if not sheet.model.is_plate(name)]:
        sentences.append(words("The prior is {}." if len(priors) == 1 else "The priors are {}.", listed(priors)))
    for law in groups:
        stated = law_in_words(sheet, law, "prior")
        sentences.append(
            words("The {} are conditionally independent, with {}{}.", law.variable, stated, _rows(sheet, law))
        )
    singles = [name for name in sheet.data if sheet.laws[name].count in (None, 1)]
    if singles:
        stated = listed(law_in_words(sheet, sheet.laws[name], "likelihood") for name in singles)
        sentences.append(
            words(
                "The likelihood is {}."
                if len(singles) == 1
                else "The observations are independent given the unknowns, with {}.",
                stated,
            )
        )
    for law in (sheet.laws[name] for name in sheet.data if name not in singles):
        given, stated = listed(sheet.parents(law.name)), law_in_words(sheet, law, "likelihood")
        sentences.append(
            words("Given {}, the observations are independent, with {}{}.", given, stated, _rows(sheet, law))
        )
    if values := list(_values(sheet)):
        named = all(claim.left.is_Symbol and claim.right.has(*SERIES) for claim in values)
        sentences.append(words("Write {}." if named else "The data are {}.", listed(values)))
    for name in predictions:
        stated = law_in_words(sheet, sheet.laws[name], "likelihood")
        sentences.append(words("A new observation has {}, whatever the data.", stated))
    counts = {law.count for law in sheet.laws.values()}
    if ranges := [condition for condition in sheet.facts.conditions if condition.free_symbols - counts]:
        sentences.append(words("Assume {}.", listed(ranges)))
    paragraph = Paragraph(
        tuple(item for k, sentence in enumerate(sentences) for item in (" " * bool(k), *sentence) if item != "")
    )
    return (paragraph, *(Paragraph((note,), aside=True) for note in sheet.problem.notes))


def _prior(sheet: Worksheet, law: Law) -> Words:
    kinds = ["Jeffreys', as derived below"] * sheet.uses_jeffreys(law.name) + ["improper"] * (
        not law.distribution.proper
    )
    return words("{}{}", law_in_words(sheet, law, "prior"), f" ({'; '.join(kinds)})" if kinds else "")


def _rows(sheet: Worksheet, law: Law) -> Words:
    index = law.variable.indices[0]
    return words(" for {}", sp.And(sp.Le(1, index, evaluate=False), sp.Le(index, sheet.count(law), evaluate=False)))


def _values(sheet: Worksheet) -> Iterator[Claim]:
    for key, value in sheet.facts.values.items():
        if isinstance(value, Column) and len(value) > _LONGEST_LISTED:
            yield equation(key, value)
        elif isinstance(value, sp.Tuple) and len(value) == 1:
            yield equation(key[1], sheet.shown(value[0]))
        elif isinstance(value, sp.Tuple | Column):
            yield equation(key, sp.Tuple(*map(sheet.shown, value)))
        elif isinstance(key, SERIES):
            yield _summary(sheet, key, value)
        else:
            yield equation(key, sheet.shown(value))


def _summary(sheet: Worksheet, key: sp.Expr, value: sp.Expr) -> Claim:
    """A summary in the form in which it was given: a mean as a mean, and a name as a definition."""
    part, count = min(key.atoms(sp.Indexed), key=str), next(iter(sheet.sizes), key.limits[0][2])
    key = key.func(key.function, (*key.limits[0][:2], count))
    given = sheet.problem.summaries.get(part.base, {})
    if isinstance(key, sp.Sum) and key.function == part and "mean" in given:
        key, value = beside(over(1, count), key), given["mean"]
    elif isinstance(key, sp.Sum) and key.function == part**2 and "var" in given:
        centre = given["mean"] if "mean" in given else given["sum"] / count
        key, value = (
            beside(over(1, count - 1), sp.Sum(power(minus(part, sheet.shown(centre)), 2), *key.limits)),
            given["var"],
        )
    if (-value).is_Symbol:
        key, value = less(key), -value
    return equation(value, key) if value.is_Symbol else equation(key, sheet.shown(value))


def assumptions(facts: Context, problem: Problem | None, formulas: Iterable[sp.Basic]) -> tuple[Block, ...]:
    """What a proof with these formulas takes for granted: a model, and the facts beyond it."""
    model: tuple[Block, ...] = ()
    if problem is not None:
        sheet, used = Worksheet(problem), sp.Tuple(*formulas)
        model = the_model(sheet, filter(used.has, sheet.predictions))
    stated = [*facts.independences, *facts.conditions, *(equation(*pair) for pair in facts.values.items())]
    random = sorted(facts.random, key=sp.default_sort_key)
    kind = "are random variables" if len(random) > 1 else "is a random variable"
    sentences = [words("Here {} {} with finite moments. ", listed(random), kind)] if random else []
    sentences += [words("Assume {}.", listed(stated))] if stated else []
    return (*model, say("{}" * len(sentences), *sentences)) if sentences else model
