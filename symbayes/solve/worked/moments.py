"""The working for means, variances and covariances."""

from collections.abc import Iterable

import sympy as sp

from symbayes.derivation.blocks import Block
from symbayes.families.writing import beside, root
from symbayes.prove.average import conjugate_average
from symbayes.prove.posteriors import groups_of
from symbayes.prove.predictive import Prediction
from symbayes.prove.worksheet import Blocks, Draft
from symbayes.prove.writing import added, filled_in, is_plain, less, say
from symbayes.solve.worked.working import Working
from symbayes.terms.notation import exact
from symbayes.terms.probability import Expectation, Term, Variance


class MomentWorking(Working):
    def _e(self) -> Blocks:
        if self.term is None:
            return self._each_component(Expectation)
        expr = self.args[0]
        if self.role == "predictive" and expr in self.variables:
            return self._finished(Prediction(self.sheet, expr).mean())
        draft = self._draft(self.term)
        if not self._by_formula(draft, self.term, "mean"):
            self._by_rules(draft, expr)
        if (weighted := self._weighted_average()) is not None and draft.offer(weighted, "a weighted average"):
            remark = "It is a weighted average of the maximum likelihood estimate (MLE) and the prior mean."
            return self._finished(draft, say(remark, aside=True))
        return self._finished(draft)

    def _by_rules(self, draft: Draft, expr: sp.Expr) -> None:
        def mean(part: sp.Expr) -> sp.Expr:
            return Expectation(part, self.given) if part.has(*self.variables) else part

        if self.law is None and expr.is_Add:
            draft.offer(added(*(scale * mean(part) for scale, part in self._terms(expr))), "linearity")
            self._put_in_values(draft)
        elif expr.is_Mul and self._are_apart(expr.args):
            draft.offer(beside(*map(mean, expr.args)), "independence")
            self._put_in_values(draft)
        elif self.result is not sp.nan and not self._is_nested and (average := self._average(expr)) is not None:
            draft.offer(average, "definition of the mean")

    def _terms(self, expr: sp.Expr) -> list[tuple[sp.Expr, sp.Expr]]:
        """Each term of a sum, as a constant and the rest."""
        return [term.as_independent(*self.variables, as_Add=False) for term in expr.as_ordered_terms()]

    def _weighted_average(self) -> sp.Expr | None:
        if self.role != "posterior" or self.law is None or not self.law.has_moments or len(self.sheet.unknowns) > 1:
            return None
        average = conjugate_average(self.sheet, self.args[0], self.law, self.result)
        return average and average.written(self.sheet)

    def _each_component(self, kind: type[Term]) -> Blocks:
        blocks: list[Block] = []
        for k, value in enumerate(self.result if isinstance(self.result, sp.Tuple) else ()):
            term = kind(self.args[0][k + 1], self.given)
            draft = self._draft(sp.sqrt(term) if self.ask.kind == "SD" else term)
            draft.arrive(value)
            blocks += draft.display()
        return tuple(blocks)

    def _variance(self) -> Draft:
        expr = self.args[0]
        if self.role == "predictive" and expr in self.variables:
            return Prediction(self.sheet, expr).variance()
        term = Variance(self.sheet.shown(expr), self.given)
        draft = self._draft(term)
        if self._by_formula(draft, term, "variance") or self.result.has(sp.oo, sp.nan) or self._is_nested:
            return draft
        if expr.is_Add and self._are_apart(expr.args):
            parts = (scale**2 * Variance(part, self.given) for scale, part in self._terms(expr) if part != 1)
            draft.offer(added(*parts), "independence")
        else:
            square, mean = Expectation(expr**2, self.given), Expectation(expr, self.given)
            draft.offer(added(square, less(mean**2)), "definition of variance")
        self._put_in_values(draft)
        return draft

    def _are_apart(self, parts: Iterable[sp.Expr]) -> bool:
        """Whether these belong to different groups of unknowns, which are independent."""
        groups = [unknowns for unknowns, _ in groups_of(self.sheet)]
        owners = [k for part in parts for k, group in enumerate(groups) if part.has(*group)]
        return not self.predicts and len(set(owners)) == len(owners) > 1

    def _put_in_values(self, draft: Draft) -> None:
        if self.answer.numerical or not draft.steps:
            return
        values = {term: self.sheet.finite_value(exact(term)) for term in draft.last.atoms(Term)}
        if all(value is not None and is_plain(value) for value in values.values()):
            draft.offer(filled_in(draft.last, {term: self.sheet.shown(value) for term, value in values.items()}))

    def _var(self) -> Blocks:
        if self.term is None:
            return self._each_component(Variance)
        blocks = self._finished(self._variance())
        if self.role == "predictive" and self.args[0] in self.variables:
            blocks += (say("A plug-in leaves out the second term, the uncertainty about the parameter.", aside=True),)
        return blocks

    def _sd(self) -> Blocks:
        if self.term is None:
            return self._each_component(Variance)
        variance, draft = self._variance(), self._draft(self.term)
        if len(variance.steps) == 1 and not variance.last.has(Term):
            draft.offer(root(variance.last), *variance.steps[0].reason)
            return self._finished(draft)
        if variance.steps and self.result is not sp.nan:
            variance.arrive(self.result**2)
        return self._finished(draft, *variance.display())

    def _cov(self) -> Blocks:
        draft, (a, b) = self._draft(self.term), self.args
        if self.ask.kind == "Cov":
            means = beside(Expectation(a, self.given), Expectation(b, self.given))
            draft.offer(added(Expectation(a * b, self.given), less(means)), "definition of covariance")
        return self._finished(draft)

    _corr = _cov
