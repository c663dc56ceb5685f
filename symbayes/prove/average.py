"""The posterior mean as a weighted average of the maximum likelihood estimate and the prior mean.

Any three numbers allow some weight, so it is solved for with the data left symbolic, and must not depend on them.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace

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
from symbayes.prove.worksheet import Worksheet
from symbayes.prove.writing import added, equation, is_short, listed, say
from symbayes.read.problem import Problem
from symbayes.terms.notation import Labelled, Marked
from symbayes.terms.probability import Expectation
from symbayes.terms.relations import Relation
from symbayes.terms.series import SERIES
from symbayes.verify.step import verify

_PRIOR_NAMES = (("alpha", "a", "alpha_0"), ("beta", "b", "beta_0"), ("nu", "c"))
_NORMAL_NAMES = (("m", "m_0"), ("tau2", "v"))
_SAMPLING_NAMES = {"n": ("n", "m", "k"), "var": ("sigma2", "v", "s2")}


@dataclass(frozen=True)
class Average:
    """E[target | data] = weight * estimate + (1 - weight) * prior mean."""

    target: sp.Expr
    weight: sp.Expr
    estimate: sp.Expr
    before: sp.Expr
    after: sp.Expr

    def written(self, sheet: Worksheet, labelled: bool = True) -> sp.Expr:
        parts = (
            (self.weight, self.estimate, "MLE", "likelihood"),
            (_rest(self.weight), self.before, "prior mean", "prior"),
        )
        terms = []
        for weight, value, label, role in parts:
            shown = sheet.shown(value)
            terms.append(Marked(beside(weight, Labelled(shown, label) if labelled else Marked(shown, role)), role))
        return added(*terms)


class General:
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
        symbolic = all(value.free_symbols for value in problem.facts.values.values()) and not self._counts_changed
        sizes = (size >= 1 for size in self.values if any(law.count == size for law in laws))
        facts = problem.facts.adding(*laws, *sizes).without_values(lambda _: not symbolic)
        self.sheet = Worksheet(
            replace(
                problem,
                facts=facts,
                predictions=(),
                asks=(),
                summaries=problem.summaries if symbolic else {},
                notes=(),
                parts={},
            )
        )

    @property
    def _counts_changed(self) -> bool:
        return any(law.count is not None and law.count.is_number for law in self.original.problem.likelihoods)

    def _symbol(self, value: sp.Basic, names: tuple[str, ...]) -> sp.Basic:
        if not (isinstance(value, sp.Expr) and value.is_number):
            return value
        numbered = (f"{names[0]}_{k}" for k in range(2, 99))
        name = next(n for n in (*names, *numbered) if self._is_free(n, value))
        self.values[sp.Symbol(name)] = value
        return sp.Symbol(name)

    def _is_free(self, name: str, value: sp.Expr) -> bool:
        symbol = sp.Symbol(name)
        return symbol not in self.values and (self.original.sizes.get(symbol) == value or self.original.is_free(name))

    def _sampling(self, law: Law) -> Law:
        count = None if law.count is None else self._symbol(law.count, ("n", "m", "k"))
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
        if not is_short(after, 80) or not is_short(before, 80):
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
        if sheet.problem.factors:  # its data have no names, so a conjugate update has to vouch for the weight
            prior, posterior = (sheet.distribution(self.unknown, given) for given in ((), sheet.data))
            return (
                type(prior) is type(posterior)
                and average.weight.is_rational_function()
                and isinstance(prior, Beta | Gamma | Normal)
            )
        return not average.weight.has(*sheet.data, *self._observed_symbols())

    def _observed_symbols(self) -> set[sp.Basic]:
        """The names that the problem gives to observed values, as h in x = h."""
        sheet = self.sheet
        values = (value for key, value in sheet.problem.facts.values.items() if key.has(*sheet.data))
        sizes = (law.count for law in sheet.laws.values() if law.count is not None)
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
            try:
                if self.holds(found := self.solved(target)):
                    return found
            except SymbayesError:
                continue
        return None

    def in_numbers(self, average: Average) -> Average:
        """The same average in the problem as it was stated."""
        parts = (average.weight, average.estimate, average.before, average.after)
        return Average(average.target, *(tidy(self.original.with_data(part.xreplace(self.values))) for part in parts))


def conjugate_average(sheet: Worksheet, target: sp.Expr, posterior: Distribution, after: sp.Expr) -> Average | None:
    """The average for the data at hand, where the prior is conjugate and the weight is between 0 and 1."""
    x, problem = sheet.unknowns[0], sheet.problem
    if target not in (x, 1 / x) or any(
        sheet.model.gates(law.distribution, law.variable) for law in problem.likelihoods
    ):
        return None
    try:
        if type(as_member(sheet, x, type(posterior))) is not type(posterior):
            return None
        before, estimate = sheet.value(Expectation(target)), inference.mle(target, problem.facts, problem.factors)
    except SymbayesError:
        return None
    parts = sp.Tuple(before, estimate, after)
    if (
        before == estimate
        or parts.has(sp.oo, sp.nan, sp.zoo)
        or not is_short(parts, 40)
        or not all(p.is_Rational or p.free_symbols for p in parts)
    ):
        return None
    weight = (after - before) / (estimate - before)
    weight = weight if weight.is_Rational else sp.factor(weight)
    convex = sheet.known.nonnegative(weight) and sheet.known.nonnegative(_rest(weight))
    return Average(target, weight, estimate, before, after) if convex and is_short(weight, 12, 7) else None


def _rest(weight: sp.Expr) -> sp.Expr:
    return 1 - weight if weight.is_Rational else sp.factor(1 - weight)


def weighted_average(problem: Problem) -> tuple[Section, ...]:
    general = General(Worksheet(problem))
    sheet = general.sheet
    average = general.average()
    model, posterior = the_model(sheet), Section("Posterior", posterior_blocks(sheet))
    if average is None:
        return (Section("Model", question=model), posterior, _why_not(general))
    term = Marked(Expectation(average.target, sheet.data), "posterior")
    sentence = "The posterior mean of {} is a weighted average of its maximum likelihood estimate and its prior mean{}:"
    claim = (
        say(sentence, average.target, _provisos(sheet, average)),
        Statement(equation(term, average.written(sheet))),
    )
    return (
        Section("Claim", question=(*model, *claim)),
        posterior,
        *_ingredients(sheet, average),
        _proof(sheet, average),
        _weights(sheet, average),
        *_check(general, average),
    )


def _provisos(sheet: Worksheet, average: Average) -> tuple:
    sheet.value(Expectation(average.target))
    needed = list(dict.fromkeys(sheet.model.known.provisos))
    return (", provided that ", *listed(needed)) if needed else ()


def _ingredients(sheet: Worksheet, average: Average) -> tuple[Section, ...]:
    x = sheet.unknowns[0]
    before = sheet.draft(Marked(Expectation(average.target), "prior"))
    before.offer(average.before)
    estimate = inference.mle(x, sheet.problem.facts, sheet.problem.factors)
    blocks: list[Block] = [say("The prior mean is"), *before.display()]
    if steps := score_steps(sheet, x, estimate):
        blocks += [say("The slope of the log-likelihood is"), *steps]
    if average.target != x or not steps:
        blocks.append(say("So the MLE of {} is {}.", average.target, average.estimate))
    return (Section("The two estimates", tuple(blocks)),)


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


def _check(general: General, average: Average) -> tuple[Section, ...]:
    numbers, sheet = general.in_numbers(average), general.original
    if not (general.values or sheet.facts.values) or not all(
        part.is_number and part.is_finite for part in (numbers.weight, numbers.estimate, numbers.after)
    ):
        return ()
    check = sheet.draft(numbers.after).equals(numbers.written(sheet, labelled=False))
    stated = [equation(name, sheet.shown(value)) for name, value in general.values.items()]
    statistics = average.estimate.atoms(*SERIES) | (
        average.estimate.free_symbols & set(sheet.data) - average.estimate.atoms(sp.IndexedBase)
    )
    stated += (
        equation(s, sheet.shown(sheet.with_data(s.xreplace(general.values))))
        for s in sorted(statistics, key=sp.default_sort_key)
    )
    return (Section("Check", (say("With {},", listed(stated)), *check.display(boxed=True))),)


def _why_not(general: General) -> Section:
    sheet, x = general.sheet, general.unknown
    average = general.solved(x)
    if not general.is_refuted(average):
        raise UndecidedError("it could not be decided whether the weight depends on the data")
    mean = sheet.draft(Marked(Expectation(x, sheet.data), "posterior"))
    mean.offer(average.after)
    edges = [law.name for law in sheet.problem.likelihoods if any(end.has(x) for end in law.distribution.support[:2])]
    cause = (
        "The data move the edge of the posterior's range, where a weighted average needs them to add to its parameters."
    )
    blocks: tuple[Block, ...] = (
        say(
            "Here the posterior mean is no weighted average of the maximum likelihood estimate (MLE) and the "
            "prior mean. It is"
        ),
        *mean.display(),
        say(
            "The MLE is {} and the prior mean is {}. The only weight on the MLE that would give the posterior mean is",
            average.estimate,
            average.before,
        ),
        Statement(over(added(average.after, -average.before), added(average.estimate, -average.before))),
        say(
            "which changes with the values observed: the posterior mean is not a linear function of the MLE."
            + f" {cause}" * bool(edges)
        ),
    )
    return Section("Why it does not hold", blocks)
