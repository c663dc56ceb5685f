"""The posterior mean as a weighted average of the maximum likelihood estimate and the prior mean.

Any three numbers allow some weight, so it is solved for with the data left symbolic, and must not depend on them.
"""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from typing import NamedTuple

import sympy as sp

from symbayes.algebra.simplify import tidy
from symbayes.context.facts import Law
from symbayes.derivation.blocks import Block, Section, Statement
from symbayes.derivation.steps import Status
from symbayes.errors import ModelError, SymbayesError, UndecidedError
from symbayes.families import Beta, Distribution, Gamma, Normal
from symbayes.families.writing import beside, over
from symbayes.infer import inference
from symbayes.numerics.integrals import is_finite
from symbayes.prove.posteriors import posterior_blocks
from symbayes.prove.statements import the_model
from symbayes.prove.summaries import score_steps
from symbayes.prove.updating import as_member
from symbayes.prove.worksheet import Sections, Worksheet
from symbayes.prove.writing import added, and_list, equality, is_concise, say
from symbayes.read.problem.model import Problem
from symbayes.terms.notation import Labelled, Marked
from symbayes.terms.probability import Expectation
from symbayes.terms.relations import Relation
from symbayes.terms.series import SERIES
from symbayes.verify.step import verify

_PRIOR_NAMES = (("alpha", "a", "alpha_0"), ("beta", "b", "beta_0"), ("nu", "c"))
_NORMAL_NAMES = (("m", "m_0"), ("tau2", "v"))
_SAMPLING_NAMES = {"n": ("n", "m", "k"), "var": ("sigma2", "v", "s2")}


class Average(NamedTuple):
    """E[target | data] = weight * estimate + (1 - weight) * prior mean."""

    target: sp.Expr
    weight: sp.Expr
    estimate: sp.Expr
    before: sp.Expr
    after: sp.Expr

    def written(self, sheet: Worksheet, labelled: bool = True) -> sp.Expr:
        def term(weight: sp.Expr, value: sp.Expr, label: str, role: str) -> sp.Expr:
            shown = sheet.shown(value)
            return Marked(beside(weight, Labelled(shown, label) if labelled else Marked(shown, role)), role)

        from_data = term(self.weight, self.estimate, "MLE", "likelihood")
        return added(from_data, term(_rest(self.weight), self.before, "prior mean", "prior"))


class SymbolicProblem:
    """A problem with symbols for its observations, their number, and the numbers in its conjugate prior."""

    def __init__(self, sheet: Worksheet) -> None:
        self.original = sheet
        self.values: dict[sp.Symbol, sp.Expr] = {}
        if len(sheet.unknowns) > 1 or isinstance(sheet.unknowns[0], sp.IndexedBase):
            raise ModelError("the weighted average is about one unknown number, and this model has several")
        self.unknown = sheet.unknowns[0]
        problem = sheet.problem
        laws = [self._sampling(law) if law.name in sheet.data else law for law in problem.facts.laws]
        laws = [self._prior(sheet.laws[law.name]) if law.name == self.unknown else law for law in laws]
        is_counted = any(law.count is not None and law.count.is_number for law in problem.likelihoods)
        keeps_values = all(value.free_symbols for value in problem.facts.values.values()) and not is_counted
        sizes = (size >= 1 for size in self.values if any(law.count == size for law in laws))
        facts = problem.facts.adding(*laws, *sizes).without_values(lambda _: not keeps_values)
        problem = replace(problem, facts=facts, summaries=problem.summaries if keeps_values else {})
        self.sheet = Worksheet(replace(problem, predictions=(), asks=(), notes=(), parts={}))

    def _symbol(self, value: sp.Basic, names: tuple[str, ...]) -> sp.Basic:
        """A new name for a number, or the one that it has."""
        if not (isinstance(value, sp.Expr) and value.is_number):
            return value
        sheet, numbered = self.original, (f"{names[0]}_{k}" for k in range(2, 99))
        unused = (symbol for symbol in map(sp.Symbol, (*names, *numbered)) if symbol not in self.values)
        symbol = next(symbol for symbol in unused if sheet.sizes.get(symbol) == value or sheet.is_free(symbol.name))
        self.values[symbol] = value
        return symbol

    def _sampling(self, law: Law) -> Law:
        count = self._symbol(law.count, _SAMPLING_NAMES["n"])
        pairs = zip(law.distribution.keywords, law.distribution.args, strict=True)
        args = [self._symbol(arg, _SAMPLING_NAMES[word]) if word in _SAMPLING_NAMES else arg for word, arg in pairs]
        return Law(law.variable, law.distribution.func(*args), count)

    def _prior(self, law: Law) -> Law:
        prior, posterior = law.distribution, self.original.distribution(self.unknown, self.original.data)
        if not prior.proper:
            raise ModelError("the prior is improper, so it has no mean to average with")
        prior = prior if posterior is None else as_member(self.original, self.unknown, type(posterior))
        if type(prior) is type(posterior) and prior.has_moments and prior.support == posterior.support:
            names = _NORMAL_NAMES if isinstance(prior, Normal) else _PRIOR_NAMES
            prior = prior.func(*(self._symbol(arg, choices) for arg, choices in zip(prior.args, names, strict=False)))
        return Law(law.variable, prior)

    def targets(self) -> Iterator[sp.Expr]:
        """The unknown, the mean of an observation, and the unknown's reciprocal."""
        x, found = self.unknown, [self.unknown]
        for law in self.sheet.problem.likelihoods:
            if law.distribution.has_moments and not law.distribution.is_vector and law.distribution.mean.has(x):
                found.append(law.distribution.mean.as_independent(x, as_Add=False)[1])
        yield from (t for t in dict.fromkeys([*found, 1 / x]) if t.free_symbols == {x} and not t.has(sp.Piecewise))

    def solved(self, target: sp.Expr) -> Average:
        """The weight that makes the identity hold, whatever it depends on."""
        sheet = self.sheet
        before, after = (sheet.value(Expectation(target, given)) for given in ((), sheet.data))
        # The formula for the prior mean may hold for the symbols, and not for this problem's numbers.
        if self.values and not is_finite(self.original.value(Expectation(target))):
            before = sp.nan
        if not is_concise(after, 80) or not is_concise(before, 80):
            raise UndecidedError("the posterior mean has no closed form short enough to set beside the estimate")
        if before.has(sp.oo, sp.nan):
            raise ModelError(f"the prior mean of {target} is not finite, so there is nothing to average with")
        try:
            estimate = inference.mle(target, sheet.problem.facts, sheet.problem.factors)
        except UndecidedError:
            raise UndecidedError("the maximum likelihood estimate has no closed form in the data to average") from None
        return Average(target, sp.factor((after - before) / (estimate - before)), estimate, before, after)

    def holds(self, average: Average) -> bool:
        sheet = self.sheet
        if sheet.problem.factors:  # its data have no names, so only a conjugate update shows the weight is fixed
            prior, posterior = (sheet.distribution(self.unknown, given) for given in ((), sheet.data))
            is_conjugate = type(prior) is type(posterior) and isinstance(prior, Beta | Gamma | Normal)
            return is_conjugate and average.weight.is_rational_function()
        return not average.weight.has(*sheet.data, *self._observed_symbols())

    def _observed_symbols(self) -> set[sp.Basic]:
        """The names that the problem gives to observed values, as h in x = h."""
        values = (value for key, value in self.sheet.problem.facts.values.items() if key.has(*self.sheet.data))
        sizes = (law.count for law in self.sheet.laws.values() if law.count is not None)
        return sp.Tuple(*values).free_symbols - sp.Tuple(*sizes).free_symbols

    def is_refuted(self, average: Average) -> bool:
        """Whether the verifier finds two sets of data with different weights."""
        facts = self.sheet.facts
        twins = {name: type(name)(f"{name}_other") for name in (*self.sheet.data, *self._observed_symbols())}
        copies = (replace(law, variable=law.variable.xreplace(twins)) for law in facts.laws if law.name in twins)
        both = facts.supposing(*copies)
        return verify(average.weight, Relation.EQUAL, average.weight.xreplace(twins), both).status is Status.WRONG

    def average(self) -> Average | None:
        for target in self.targets():
            with suppress(SymbayesError):
                if self.holds(found := self.solved(target)):
                    return found
        return None

    def in_numbers(self, average: Average) -> Average:
        """The same average in the problem as it was stated."""
        target, *parts = average
        return Average(target, *(tidy(self.original.with_data(part.xreplace(self.values))) for part in parts))


def conjugate_average(sheet: Worksheet, target: sp.Expr, posterior: Distribution, after: sp.Expr) -> Average | None:
    """The average for the data at hand, where the prior is conjugate and the weight is between 0 and 1."""
    x, problem = sheet.unknowns[0], sheet.problem
    indicators = (sheet.model.bounds_of(law.distribution, law.variable) for law in problem.likelihoods)
    if target not in (x, 1 / x) or any(indicators):
        return None
    try:
        if type(as_member(sheet, x, type(posterior))) is not type(posterior):
            return None
        before, estimate = sheet.value(Expectation(target)), inference.mle(target, problem.facts, problem.factors)
    except SymbayesError:
        return None
    parts = sp.Tuple(before, estimate, after)
    are_tidy = is_concise(parts, 40) and all(part.is_Rational or part.free_symbols for part in parts)
    if before == estimate or parts.has(sp.oo, sp.nan, sp.zoo) or not are_tidy:
        return None
    weight = (after - before) / (estimate - before)
    weight = weight if weight.is_Rational else sp.factor(weight)
    convex = sheet.known.nonnegative(weight) and sheet.known.nonnegative(_rest(weight))
    return Average(target, weight, estimate, before, after) if convex and is_concise(weight, 12, 7) else None


def _rest(weight: sp.Expr) -> sp.Expr:
    return 1 - weight if weight.is_Rational else sp.factor(1 - weight)


def weighted_average(problem: Problem) -> Sections:
    symbolic = SymbolicProblem(Worksheet(problem))
    sheet, average = symbolic.sheet, symbolic.average()
    model, posterior = the_model(sheet), Section("Posterior", posterior_blocks(sheet))
    if average is None:
        return (Section("Model", question=model), posterior, _why_not(symbolic))
    term = Marked(Expectation(average.target, sheet.data), "posterior")
    sentence = "The posterior mean of {} is a weighted average of its maximum likelihood estimate and its prior mean{}:"
    opening = say(sentence, average.target, _provisos(sheet, average))
    claim = Section("Claim", question=(*model, opening, Statement(equality(term, average.written(sheet)))))
    proof = (section(sheet, average) for section in (_estimates, _proof, _weights))
    return (claim, posterior, *proof, *_check(symbolic, average))


def _provisos(sheet: Worksheet, average: Average) -> tuple:
    needed = inference.derived(Expectation(average.target), sheet.model.facts).conditions
    return (", provided that ", *and_list(needed)) if needed else ()


def _estimates(sheet: Worksheet, average: Average) -> Section:
    x = sheet.unknowns[0]
    blocks = [say("The prior mean is"), *sheet.one_step(Marked(Expectation(average.target), "prior"), average.before)]
    if steps := score_steps(sheet, x, inference.mle(x, sheet.problem.facts, sheet.problem.factors)):
        blocks += [say("The slope of the log-likelihood is"), *steps]
    if average.target != x or not steps:
        blocks.append(say("So the MLE of {} is {}.", average.target, average.estimate))
    return Section("The two estimates", tuple(blocks))


def _proof(sheet: Worksheet, average: Average) -> Section:
    term = Expectation(average.target, sheet.data)
    from_data, from_prior = tidy(average.weight * average.estimate), sp.factor((1 - average.weight) * average.before)
    proof = sheet.draft(Marked(term, "posterior"))
    proof.equals(average.after, "mean under the posterior")
    proof.equals(added(Marked(from_data, "likelihood"), Marked(from_prior, "prior")), "split the data from the prior")
    proof.equals(average.written(sheet), "factor out each estimate")
    return Section("Proof", proof.display())


def _weights(sheet: Worksheet, average: Average) -> Section:
    weight, rest = average.weight, _rest(average.weight)
    total = sheet.draft(added(Marked(weight, "likelihood"), Marked(rest, "prior"))).equals(1)
    blocks: list[Block] = [say("They sum to one:"), *total.display()]
    odds = sp.factor(rest / weight)
    laws = sheet.problem.likelihoods
    counts = [*(law.count for law in laws), *(law.distribution.parameters.get("n") for law in laws)]
    sizes = [size for size in counts if size in sp.denom(odds).free_symbols]
    if sizes and not weight.has(*SERIES):
        limit = sheet.draft(sp.Limit(Marked(weight, "likelihood"), sizes[0], sp.oo))
        limit.equals(sp.Limit(over(1, added(1, odds)), sizes[0], sp.oo), "divide through by the numerator")
        limit.equals(1, "the fraction vanishes")
        blocks += [say("The weight of the data tends to one as they accumulate:"), *limit.display()]
    elif not odds.is_number:
        rewritten = sheet.draft(Marked(weight, "likelihood")).equals(over(1, added(1, odds)))
        blocks += [say("The weight of the data tends to one as {} grows, since", sp.denom(odds)), *rewritten.display()]
    return Section("The weights", tuple(blocks))


def _check(symbolic: SymbolicProblem, average: Average) -> Sections:
    numbers, sheet = symbolic.in_numbers(average), symbolic.original
    are_numbers = all(part.is_number and part.is_finite for part in (numbers.weight, numbers.estimate, numbers.after))
    if not (are_numbers and (symbolic.values or sheet.facts.values)):
        return ()
    check = sheet.draft(numbers.after).equals(numbers.written(sheet, labelled=False))
    stated = [equality(name, sheet.shown(value)) for name, value in symbolic.values.items()]
    scalars = average.estimate.free_symbols & set(sheet.data) - average.estimate.atoms(sp.IndexedBase)
    for statistic in sorted(average.estimate.atoms(*SERIES) | scalars, key=sp.default_sort_key):
        stated.append(equality(statistic, sheet.shown(sheet.with_data(statistic.xreplace(symbolic.values)))))
    return (Section("Check", (say("With {},", and_list(stated)), *check.display(boxed=True))),)


def _why_not(symbolic: SymbolicProblem) -> Section:
    sheet, x = symbolic.sheet, symbolic.unknown
    average = symbolic.solved(x)
    if not symbolic.is_refuted(average):
        raise UndecidedError("it could not be decided whether the weight depends on the data")
    denial = "is no weighted average of the maximum likelihood estimate (MLE) and the prior mean"
    weight = "The MLE is {} and the prior mean is {}. The only weight on the MLE that would give the posterior mean is"
    cause = "which changes with the values observed: the posterior mean is not a linear function of the MLE."
    if any(end.has(x) for law in sheet.problem.likelihoods for end in law.distribution.support[:2]):
        cause += " The data move the edge of the posterior's range,"
        cause += " where a weighted average needs them to add to its parameters."
    blocks = (
        say(f"Here the posterior mean {denial}. It is"),
        *sheet.one_step(Marked(Expectation(x, sheet.data), "posterior"), average.after),
        say(weight, average.estimate, average.before),
        Statement(over(added(average.after, -average.before), added(average.estimate, -average.before))),
        say(cause),
    )
    return Section("Why it does not hold", blocks)
