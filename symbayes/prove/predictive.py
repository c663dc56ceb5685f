"""The distribution, mean and variance of a new observation, by conditioning on the unknowns."""

from contextlib import suppress

import sympy as sp

from symbayes.context.context import Context
from symbayes.context.facts import Law, Value
from symbayes.errors import ModelError, SymbayesError
from symbayes.families import Affine, Normal
from symbayes.families.writing import beside, power
from symbayes.infer import inference
from symbayes.prove.statements import described, distributed
from symbayes.prove.summaries import by_formula
from symbayes.prove.worksheet import Blocks, Draft, Worksheet
from symbayes.prove.writing import added, equality, is_concise, less, say
from symbayes.terms.notation import Labelled, Marked
from symbayes.terms.probability import Expectation as E
from symbayes.terms.probability import Independent, NamedDensity, Probability, Term
from symbayes.terms.probability import Variance as Var


class Prediction:
    """The steps are offered to a draft, and `arrive` is left to the caller, who may know the result already."""

    def __init__(self, sheet: Worksheet, new: sp.Basic | None = None) -> None:
        if new is None and not sheet.predictions:
            raise ModelError("a likelihood that is a bare expression does not say what a new observation is")
        self.sheet, self.new = sheet, sheet.predictions[0] if new is None else new
        self.law = sheet.model.laws[self.new].distribution
        self.data, self.parents = sheet.data, sheet.parents(self.new)
        self.both = (*self.parents, *self.data)
        self.independence = Independent(self.new, self.data, self.parents)

    @property
    def has_moments(self) -> bool:
        scalar = not self.law.is_vector and self.law.has_moments
        return scalar and not sp.Tuple(self.law.mean, self.law.variance).has(sp.oo, sp.nan, sp.Piecewise)

    def mean(self) -> Draft:
        draft = self.sheet.draft(Marked(E(self.new, self.data), "predictive"))
        draft.offer(E(E(self.new, self.both), self.data), "iterated expectations")
        draft.offer(E(Marked(E(self.new, self.parents), "likelihood"), self.data), self.independence)
        if self.has_moments:
            term = E(self.sheet.shown(self.law.mean), self.data)
            draft.offer(Marked(term, "posterior"), f"{self.law.name} mean")
            if (formula := self._formula(term)) is not None:
                draft.offer(formula, "posterior mean")
        return draft

    def variance(self, in_full: bool = False) -> Draft:
        new, data = self.new, self.data
        draft = self.sheet.draft(Marked(Var(new, data), "predictive"))
        if in_full:
            draft.offer(added(E(Var(new, self.both), data), Var(E(new, self.both), data)), "law of total variance")
        reason = self.independence if in_full else "law of total variance"
        draft.offer(added(E(Var(new, self.parents), data), Var(E(new, self.parents), data)), reason)
        if self.has_moments:
            noise, doubt = E(self.sheet.shown(self.law.variance), data), Var(self.sheet.shown(self.law.mean), data)
            within = Labelled(Marked(noise, "plugin"), "sampling noise")
            between = Labelled(Marked(doubt, "posterior"), "parameter uncertainty")
            draft.offer(added(within, between), f"{self.law.name} mean and variance")
            values = [self._formula(term) or self._value(term) for term in (noise, doubt)]
            if None not in values:
                draft.offer(added(*values), "posterior moments")
        return draft

    def variance_by_definition(self) -> Blocks:
        """The same split, from the mean square distance to the predictive mean."""
        new, data, law, m = self.new, self.data, self.law, self.sheet.fresh("m", "c", "u")
        if not self.has_moments:
            return ()

        def square(centre: sp.Expr) -> sp.Expr:
            return power(added(centre, less(m)), 2)

        draft = self.sheet.draft(Var(new, data), Value(m, E(new, data)))
        draft.offer(E(square(new), data), "definition of variance")
        draft.offer(E(E(square(new), self.both), data), "iterated expectations")
        draft.offer(E(added(Var(new, self.both), square(E(new, self.both))), data), "add and subtract the mean")
        draft.offer(E(added(Var(new, self.parents), square(E(new, self.parents))), data), self.independence)
        draft.offer(E(added(law.variance, square(law.mean)), data), f"{law.name} mean and variance")
        draft.offer(added(E(law.variance, data), Var(law.mean, data)), m, " is ", E(law.mean, data))
        opening = say("The same split follows from the definition. Write {}. Then", equality(m, E(new, data)))
        return (opening, *draft.display())

    def distribution(self, in_full: bool = False) -> Blocks:
        """The sampling model averaged over the posterior, and its name if it has one."""
        sheet, new, data, parents = self.sheet, self.new, self.data, self.parents
        draft = sheet.draft(Marked(Probability(new, data), "predictive"))
        sampling = Marked(Probability(new, parents), "likelihood")
        posterior = Marked(Probability(parents, data), "posterior")
        found = sheet.distribution(new, data)
        if all(sheet.is_scalar(parent) for parent in parents):
            if in_full:
                draft.offer(sheet.over_all(Probability([new, *parents], data), parents), "sum rule")
                draft.offer(sheet.over_all(beside(Probability(new, self.both), posterior), parents), "product rule")
            reason = self.independence if in_full else "average over the posterior"
            draft.offer(sheet.over_all(beside(sampling, posterior), parents), reason)
        before = sheet.distribution(parents[0], data) if len(parents) == 1 and draft.steps else None
        if before is not None and isinstance(short := sheet.abbreviated.get(parents[0]), Normal):
            before, laws = short, (Law(parents[0], short), Law(new, self.law))
            with suppress(SymbayesError):
                found = inference.distribution(new, (), Context.of(*laws, *sheet.facts.conditions))
        if found is None or found.family is None or not is_concise(found, digits=7):
            return (*draft.display(), say("The sampling model, averaged over the posterior, has no simple form."))
        if before is not None and all(law.has_moments and not law.vectors for law in (before, self.law)):
            sampling = Marked(NamedDensity(new, sheet.shown(self.law)), "likelihood")
            posterior = Marked(NamedDensity(parents[0], sheet.shown(before)), "posterior")
            draft.offer(sheet.over_all(beside(sampling, posterior), parents), "name the two densities")
            if found.has_moments and not isinstance(found, Normal | Affine):
                draft.offer(sheet.shown(found).written(new), "the integral of a known kernel")
        opening = "The result is {}:" if draft.steps else "The sampling model, averaged over the posterior, is {}:"
        result = distributed(sheet, new, data, found, role="predictive")
        return (*draft.display(), say(opening, described(found)), *result)

    def _formula(self, term: Term) -> sp.Expr | None:
        if term.expr not in self.sheet.unknowns:
            return None
        return by_formula(self.sheet, term, self.sheet.distribution(term.expr, self.data))

    def _value(self, term: Term) -> sp.Expr | None:
        value = self.sheet.finite_value(term)
        return self.sheet.shown(value) if value is not None and is_concise(value) else None
