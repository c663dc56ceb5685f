"""The working for probabilities, the evidence and Bayes factors."""

import functools

import sympy as sp

from symbayes.algebra.roots import where
from symbayes.algebra.special import Phi
from symbayes.algebra.support import Support
from symbayes.families import Distribution, Normal
from symbayes.families.writing import beside, over, root
from symbayes.prove.factors import BayesRule
from symbayes.prove.worksheet import Blocks, Draft
from symbayes.prove.writing import added, and_list, is_concise, less, say
from symbayes.solve.worked.working import Working
from symbayes.terms.notation import Indicator, Marked
from symbayes.terms.probability import Probability


class ProbabilityWorking(Working):
    @functools.cached_property
    def ranges(self) -> list[Support] | None:
        """The values of the one variable at which the event holds."""
        if self.ask.kind != "P" or self.law is None or self.law.support.points:
            return None
        return where(self.args[0], self.variables[0], self.law.support, self.sheet.known)

    def _p(self) -> Blocks:
        draft, law, event = self._draft(self.term), self.law, self.args[0]
        if law is None and len(self.variables) > 1:
            method = "Add up the joint distribution of {} over the region where the event holds."
            return self._finished(draft, say(method, and_list(self.variables)))
        if law is not None and law.support.points:
            if not isinstance(event, sp.Eq) and (cases := self._average(Indicator(event))) is not None:
                draft.offer(cases, "add the cases")
        elif law is not None and not self._is_nested and self.ranges and len(self.ranges) < 3:
            self._over_ranges(draft, law, self.ranges)
        return self._finished(draft)

    def _over_ranges(self, draft: Draft, law: Distribution, ranges: list[Support]) -> None:
        part, whole, is_one = ranges[0], law.support, len(ranges) == 1
        method = "add the probabilities" if law.discrete else "area under the density"
        if is_one and law.discrete and part.lo == part.hi:
            if law.has_moments and is_concise(mass := self.sheet.shown(law).written(part.lo)):
                draft.offer(mass, f"{law.name} probability")
        elif is_one and isinstance(law, Normal) and part != whole:
            draft.offer(self._standardised(law, part), "standardise")
        elif is_one and law.discrete and part.hi is sp.oo and not whole.lo.is_infinite:
            draft.offer(added(1, less(Probability(self.variables[0] <= part.lo - 1, self.given))), "complement")
            draft.offer(added(1, less(self._average(sp.S.One, whole._replace(hi=part.lo - 1)))), method)
        else:
            draft.offer(added(*(self._average(sp.S.One, part) for part in ranges)), method)

    def _standardised(self, law: Normal, part: Support) -> sp.Expr:
        mean, variance = self.sheet.shown(law).args
        spread = variance.base if variance.is_Pow and variance.exp == 2 and variance.base.is_number else root(variance)
        shift = -mean if mean.is_Atom else less(mean)
        low, high = (Phi(over(added(self.sheet.shown(end), shift), spread), evaluate=False) for end in part[:2])
        return high if part.lo.is_infinite else added(1 if part.hi.is_infinite else high, less(low))

    def _bayes_factor(self) -> Blocks:
        events = [self.sheet.shown(event) for event in (self.args[0], ~self.args[0])]
        after, before = ([Probability(event, given) for event in events] for given in (self.sheet.data, ()))
        draft = self.sheet.draft(beside(Marked(over(*after), "posterior"), Marked(over(*reversed(before)), "prior")))
        return self._finished(draft, say("It is the posterior odds over the prior odds."))

    def _evidence(self) -> Blocks:
        sheet, draft = self.sheet, self._draft(self.term)
        if sheet.long:  # its constant needs every observation, and the text does not list them
            return ()
        are_scalars = (sheet.is_scalar(x) and not sheet.model.support(x).points for x in sheet.unknowns)
        if len(sheet.unknowns) < 3 and all(are_scalars) and self.ask.stage != "plugin":
            update = BayesRule(sheet, sheet.unknowns, sheet.data)
            draft.offer(sheet.over_all(update.product.term, sheet.unknowns), "sum and product rules")
            if update.is_normalised and len(sheet.unknowns) == 1:
                draft.offer(sheet.over_all(update.product.density, sheet.unknowns), "keep every constant")
        return self._finished(draft)

    @property
    def shade(self) -> Support | None:
        shown = self.ask.stage == "posterior" and self.answer.value is not None
        return self.ranges[0] if shown and self.ranges and len(self.ranges) == 1 else None
