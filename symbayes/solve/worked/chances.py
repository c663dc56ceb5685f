"""The working for probabilities, the evidence and Bayes factors."""

import functools

import sympy as sp

from symbayes.algebra.roots import where
from symbayes.algebra.special import Phi
from symbayes.algebra.support import Support
from symbayes.derivation.blocks import Block
from symbayes.families import Normal
from symbayes.families.writing import beside, over, root
from symbayes.prove.factors import BayesRule
from symbayes.prove.writing import (
    added,
    is_short,
    less,
    listed,
    say,
)
from symbayes.solve.worked.working import Working
from symbayes.terms.notation import Indicator, Marked
from symbayes.terms.probability import Probability


class Chance(Working):
    @functools.cached_property
    def ranges(self) -> list[Support] | None:
        """The values of the one variable at which the event holds."""
        if self.ask.kind != "P" or self.law is None or self.law.support.points:
            return None
        return where(self.args[0], self.variables[0], self.law.support, self.sheet.known)

    def _p(self) -> tuple[Block, ...]:
        draft, law, event = self._draft(self.term), self.law, self.args[0]
        if law is not None and law.support.points:
            if not isinstance(event, sp.Eq) and (cases := self._average(Indicator(event))) is not None:
                draft.offer(cases, "add the cases")
        elif law is not None and not self._is_nested and self.ranges and len(self.ranges) < 3:
            part, whole, x = self.ranges[0], law.support, self.variables[0]
            if law.discrete and part.lo == part.hi and len(self.ranges) == 1:
                if law.has_moments and is_short(mass := self.sheet.shown(law).written(part.lo)):
                    draft.offer(mass, f"{law.name} probability")
            elif isinstance(law, Normal) and len(self.ranges) == 1 and part != whole:
                draft.offer(self._standardised(law, part), "standardise")
            elif law.discrete and part.hi is sp.oo and len(self.ranges) == 1 and not whole.lo.is_infinite:
                draft.offer(added(1, less(Probability(x <= part.lo - 1, self.given))), "complement")
                draft.offer(
                    added(1, less(self._average(sp.S.One, whole._replace(hi=part.lo - 1)))), "add the probabilities"
                )
            else:
                draft.offer(
                    added(*(self._average(sp.S.One, part) for part in self.ranges)),
                    "add the probabilities" if law.discrete else "area under the density",
                )
        elif law is None and len(self.variables) > 1:
            return self._finished(
                draft,
                say(
                    "Add up the joint distribution of {} over the region where the event holds.", listed(self.variables)
                ),
            )
        return self._finished(draft)

    def _standardised(self, law: Normal, part: Support) -> sp.Expr:
        mean, variance = self.sheet.shown(law).args
        spread = variance.base if variance.is_Pow and variance.exp == 2 and variance.base.is_number else root(variance)
        low, high = (
            Phi(over(added(self.sheet.shown(end), -mean if mean.is_Atom else less(mean)), spread), evaluate=False)
            for end in part[:2]
        )
        return high if part.lo.is_infinite else added(1 if part.hi.is_infinite else high, less(low))

    def _bayes_factor(self) -> tuple[Block, ...]:
        events = [self.sheet.shown(event) for event in (self.args[0], ~self.args[0])]
        after, before = ([Probability(event, given) for event in events] for given in (self.sheet.data, ()))
        draft = self.sheet.draft(beside(Marked(over(*after), "posterior"), Marked(over(*reversed(before)), "prior")))
        return self._finished(draft, say("It is the posterior odds over the prior odds."))

    def _evidence(self) -> tuple[Block, ...]:
        sheet, draft = self.sheet, self._draft(self.term)
        if sheet.long:  # its constant needs every observation, and the text does not list them
            return ()
        few = len(sheet.unknowns) < 3 and all(
            sheet.is_scalar(x) and not sheet.model.support(x).points for x in sheet.unknowns
        )
        if few and self.ask.stage != "plugin":
            update = BayesRule(sheet, sheet.unknowns, sheet.data)
            draft.offer(sheet.over_all(update.row("term"), sheet.unknowns), "sum and product rules")
            if update.is_normalised and len(sheet.unknowns) == 1:
                draft.offer(sheet.over_all(update.row("density"), sheet.unknowns), "keep every constant")
        return self._finished(draft)

    @property
    def shade(self) -> Support | None:
        shown = self.ask.stage == "posterior" and self.answer.value is not None
        return self.ranges[0] if shown and self.ranges and len(self.ranges) == 1 else None
