"""The working for modes, quantiles, intervals and maximum likelihood estimates."""

import sympy as sp

from symbayes.algebra.support import Support
from symbayes.families import Normal
from symbayes.families.writing import beside, root
from symbayes.prove.summaries import score_steps
from symbayes.prove.worksheet import Blocks
from symbayes.prove.writing import about, added, decimal, in_decimals, is_plain, say
from symbayes.solve.worked.working import Working
from symbayes.terms.notation import exact
from symbayes.terms.probability import Probability
from symbayes.terms.relations import Relation
from symbayes.terms.symbols import name_of


class LocationWorking(Working):
    def _mode(self) -> Blocks:
        if self.term is None:
            return ()
        draft, law = self._draft(self.term), self.law if self.args[0] in self.variables else None
        if self._by_formula(draft, self.term, "mode"):
            return self._finished(draft)
        if self._is_discrete:
            return self._finished(draft, say("It is the most probable value."))
        at_edge = law is not None and self.result in law.support[:2]
        place = ", at the edge of its range" if at_edge else ""
        return self._finished(draft, say("It is where the density is highest{}.", place))

    @property
    def _is_discrete(self) -> bool:
        return all(self.sheet.model.support(name_of(variable)).discrete for variable in self.variables)

    def _tail(self, event: sp.Basic, chance: sp.Expr) -> Blocks:
        """The probability of an event: `chance`, or as near as a discrete distribution comes to it."""
        draft = self._draft(Probability(event, self.given))
        if self._is_discrete:
            draft.arrive(self.sheet.value(exact(Probability(event, self.given))))
        else:
            draft.offer(in_decimals(chance), relation=Relation.EQUAL if exact(event) == event else Relation.APPROXIMATE)
        return draft.display()

    def _shown(self, end: sp.Expr, level: sp.Expr, width: sp.Expr | None = None) -> sp.Expr:
        """A quantile as it is printed. That of a Normal with symbols is so many standard deviations from the mean."""
        law = self.sheet.abbreviated.get(self.args[0], self.law) if self.role == "posterior" else self.law
        if not end.is_number and level.is_number and isinstance(law, Normal) and self.args[0] in self.variables:
            z = Normal(0, 1).quantile(level)
            return added(law.mean, beside(decimal(z), root(law.variance)) if z != 0 else 0)
        if not end.is_number or end.is_infinite or (end.is_Rational and is_plain(end)):
            return self.sheet.shown(end)
        return decimal(end, resolving=self._spread or width)

    def _quantile(self) -> Blocks:
        expr, level = self.args[0], self.args[1] if len(self.args) > 1 else sp.S.Half
        end = self._shown(self.result, level)
        events = [kind(expr, end, evaluate=False) for kind in ((sp.Lt, sp.Le) if self._is_discrete else (sp.Le,))]
        blocks = [block for event in events for block in self._tail(event, level)]
        where = "the smallest value at which" if self._is_discrete else "where"
        opening = say("It is {} the distribution function reaches {}. Here", where, in_decimals(level))
        return (opening, *blocks, say("so it is {}.", about(end, self.result))) if blocks else ()

    def _interval(self) -> Blocks:
        (expr, level), (first, last) = self.args, self.result
        width, tail = last - first, (1 - level) / 2
        width = width if width.is_number and not width.is_infinite else None
        low, high = self._shown(first, tail, width), self._shown(last, 1 - tail, width)
        if self.ask.kind == "hdi":
            opening = "It is the shortest interval that reaches this probability, with no higher density outside it"
            blocks = self._tail(sp.And(sp.Le(low, expr, evaluate=False), sp.Le(expr, high, evaluate=False)), level)
        else:
            caveat = ", as nearly as it can" if self._is_discrete else ""
            opening = "It leaves the same probability in each tail" + caveat
            outside = (sp.Lt(expr, low, evaluate=False), sp.Gt(expr, high, evaluate=False))
            blocks = tuple(block for event in outside for block in self._tail(event, tail))
        ending = say("so the interval runs from {} to {}.", about(low, first), high)
        return (say(opening + ". Here"), *blocks, ending) if blocks else ()

    _median, _hdi = _quantile, _interval

    def _mle(self) -> Blocks:
        sheet, expr = self.sheet, self.args[0]
        if expr in sheet.unknowns and (steps := score_steps(sheet, expr, self.result)):
            return steps
        return (say("The likelihood is highest where {} is {}.", expr, about(sheet.brief(self.result), self.result)),)

    @property
    def shade(self) -> Support | None:
        is_interval = self.ask.kind in ("interval", "hdi") and self.ask.stage == "posterior"
        is_numeric = is_interval and self.answer.value is not None
        return Support(*self.result) if is_numeric and self.args[0] in self.variables else None
