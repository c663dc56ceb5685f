"""What the working of every ask has: its heading, its question, its term and its last rows."""

import functools
from contextlib import suppress

import sympy as sp

from symbayes.algebra.support import Support
from symbayes.derivation.blocks import Block, Paragraph
from symbayes.derivation.steps import Words
from symbayes.errors import SymbayesError
from symbayes.families import Distribution
from symbayes.families.writing import beside, over, root
from symbayes.numerics.integrals import as_float, number
from symbayes.prove.statements import described, distributed
from symbayes.prove.summaries import by_formula
from symbayes.prove.worksheet import Blocks, Draft, Worksheet
from symbayes.prove.writing import (
    about,
    added,
    and_list,
    decimal,
    has_decimal,
    in_decimals,
    is_concise,
    phrase,
    say,
)
from symbayes.render.formula import text
from symbayes.solve.answers import Answer
from symbayes.terms.notation import Marked, exact
from symbayes.terms.probability import Covariance, Expectation, Mode, Probability, Term, Variance
from symbayes.terms.symbols import name_of

_TERMS = {"E": Expectation, "Var": Variance, "P": Probability, "mode": Mode, "Cov": Covariance}
_NAMES = {
    "E": "mean",
    "Var": "variance",
    "SD": "standard deviation",
    "Cov": "covariance",
    "Corr": "correlation",
    "P": "probability",
    "hdi": "highest-density interval",
    "density": "distribution",
}
_UNSTAGED = {
    "mle": "Maximum likelihood estimate",
    "evidence": "Evidence",
    "conditional": "Full conditional",
    "pseudocounts": "Pseudocounts",
    "bayes_factor": "Bayes factor",
    "": "Not understood",
}
_MOST_TERMS = 6


def shown_answer(sheet: Worksheet, answer: Answer) -> sp.Basic | str:
    """An answer in a few characters, for a table or a sentence."""
    if answer.error:
        return "none"
    if isinstance(found := answer.result, Distribution):
        return sheet.shown(found) if found.family else "no name"
    if isinstance(found, sp.Tuple):
        return sp.Tuple(*map(sheet.brief, found))
    return decimal(found) if has_decimal(found) and not found.is_Integer else found


class Working:
    def __init__(self, sheet: Worksheet, answer: Answer) -> None:
        self.sheet, self.answer, self.ask = sheet, answer, answer.ask
        # The answer as it was found, unless only its number is of use.
        self.result: sp.Basic = answer.expression if answer.value is None else answer.result
        self.args = tuple(map(sheet.model.cleaned, self.ask.args))
        variables = set().union(*map(sheet.model.variables, self.args))
        self.variables: list[sp.Basic] = sheet.model.in_order(variables - set(sheet.data))
        parts = {part for arg in self.args for part in arg.atoms(sp.Indexed)}
        if len(self.variables) == len(parts) == 1 and isinstance(self.variables[0], sp.IndexedBase):
            self.variables = list(parts)  # one component of a vector has a distribution of its own
        self.predicts = bool(set(self.variables) & set(sheet.predictions))
        self.role = "predictive" if self.predicts and self.ask.stage == "posterior" else self.ask.stage
        self.is_stated = True  # whether its condition can be written down
        self.given: tuple[sp.Basic, ...] = sheet.data if self.ask.stage == "posterior" else ()
        if self.given and all(sheet.model.support(x).points for x in sheet.unknowns):
            self.given = tuple(sheet.observed())
        if self.ask.stage == "plugin" and not answer.error:
            needed = sheet.model.ancestors(map(name_of, self.variables or sheet.data))
            self.given = sheet.plugged_in([unknown for unknown in sheet.unknowns if unknown in needed])
            self.is_stated = bool(self.given)

    @property
    def heading(self) -> str:
        stage = {"plugin": "Plug-in"}.get(self.role, self.role.capitalize())
        return _UNSTAGED.get(self.ask.kind) or f"{stage} {_NAMES.get(self.ask.kind, self.ask.kind)}"

    @functools.cached_property
    def term(self) -> sp.Expr | None:
        """What is asked for, where the notation has a term for it."""
        if not self.is_stated or self.ask.error or any(isinstance(arg, sp.IndexedBase) for arg in self.args):
            return None
        args, given = [self.sheet.shown(arg) for arg in self.args], self.given
        match self.ask.kind:
            case "SD":
                return sp.sqrt(Variance(args[0], given))
            case "Corr":
                return over(Covariance(args[0], args[1], given), root(beside(*(Variance(arg, given) for arg in args))))
            case "evidence":
                return Probability(self.sheet.observed(), given if self.ask.stage == "plugin" else ())
        return _TERMS[self.ask.kind](*args, given) if self.ask.kind in _TERMS else None

    @property
    def subject(self) -> Words:
        """What is asked for. The term for a plug-in would give the posterior mean away."""
        kind, args = self.ask.kind, self.args
        if self.term is not None and kind not in ("SD", "Corr", "mode") and self.ask.stage != "plugin":
            return (self.term,)
        if self.ask.error:
            return (self.ask.text,)
        name = self.heading if kind == "bayes_factor" else self.heading.lower()
        if kind in ("quantile", "interval", "hdi"):
            percent = f"{text(in_decimals(100 * args[1]))}%" if args[1].is_Rational else args[1]
            return phrase("the {} {} of {}", percent, name, args[0])
        link = "for" if kind == "bayes_factor" else "of"
        return phrase("the {} {} {}", name, link, and_list(map(self.sheet.shown, args)) or "the data")

    @property
    def question(self) -> Block:
        plugin = ", with the posterior mean taken as the truth" if self.ask.stage == "plugin" else ""
        return say("Find {}{}.", self.subject, plugin)

    @functools.cached_property
    def law(self) -> Distribution | None:
        """The distribution of the one variable that is asked about."""
        if len(self.variables) != 1 or not self.is_stated or isinstance(self.variables[0], sp.IndexedBase):
            return None
        return self.sheet.distribution(self.variables[0], map(exact, self.given))

    def _draft(self, start: sp.Expr) -> Draft:
        return self.sheet.draft(Marked(start, self.role), *self.answer.provisos)

    @functools.cached_property
    def _spread(self) -> sp.Expr | None:
        """The standard deviation, which says how many digits of a location are worth printing."""
        if self.law is None or self.args[0] != self.variables[0] or self.law.free_symbols:
            return None
        variance = self.sheet.finite_value(Variance(self.args[0], map(exact, self.given)))
        with suppress(SymbayesError):
            if variance is not None and (size := number(variance)) < 1e300:
                return sp.sqrt(as_float(size))
        return None

    def _finished(self, draft: Draft, *before: Block) -> Blocks:
        if (result := self.result) is sp.nan:
            return (say("There is no such number."),)
        method = "numerical search" if self.ask.kind == "mode" else "numerical evaluation"
        reason = [method] if self.answer.numerical and result.is_number else []
        spread = self._spread if self.ask.kind in ("E", "mode") and result.is_number else None
        return (*before, *draft.display()) if draft.arrive(result, *reason, resolving=spread) else ()

    @property
    def _is_nested(self) -> bool:
        """Whether the density of the variable is itself an integral, so that a row with it is slow to verify."""
        return self.law is not None and self.law.has(sp.Integral)

    def _by_formula(self, draft: Draft, term: Term, name: str) -> bool:
        """Offer the family's own formula, if the ask is about a variable that has one."""
        if self.law is None or self.args[0] not in self.variables:
            return False
        formula = by_formula(self.sheet, term, self.law)
        if formula is not None and (formula != self.sheet.shown(self.result) or self.ask.kind == "SD"):
            draft.offer(formula, f"{self.law.name} {name}")
        return formula is not None

    def _average(self, body: sp.Expr, support: Support | None = None) -> sp.Expr | None:
        """The integral or sum of `body` times the density, which is written out if it has a name."""
        law, shown = self.law, self.sheet.shown
        if law is None:
            return None
        x = self.variables[0]
        if law.support.points:
            terms = {value: body.xreplace({x: value}) for value in law.support.values(_MOST_TERMS) or ()}
            chances = {value: Probability(sp.Eq(x, shown(value), evaluate=False), self.given) for value in terms}
            return added(*(beside(shown(terms[v]), chances[v]) for v in terms if terms[v] != 0)) if terms else None
        at = self.sheet.fresh("u", "z") if x.is_Indexed else x
        if law.has_moments and is_concise(law) and is_concise(density := shown(law).written(at)):
            return self.sheet.over(beside(body.xreplace({x: at}), density), at, support or law.support)
        return self.sheet.over(beside(body, Probability(x, self.given)), x, support or law.support)

    @property
    def shade(self) -> Support | None:
        """The range of values that the ask is about, for a plot."""
        return None

    def blocks(self) -> Blocks:
        """The working, or nothing if none of it could be verified."""
        if self.answer.error or not self.is_stated or not (blocks := getattr(self, f"_{self.ask.kind.lower()}")()):
            return ()
        law, is_summary = self.law, self.ask.kind not in ("conditional", "density")
        if is_summary and law is not None and law.has_moments and self.variables[0].is_Indexed:
            margin = distributed(self.sheet, self.variables[0], self.given, law, role=self.role, boxed=False)
            blocks = (say("By itself the component has {}:", described(law)), *margin, *blocks)
        return self._qualified(*blocks)

    def bare_answer(self) -> Blocks:
        if self.answer.error:
            return (say("This cannot be answered: {}.", self.answer.error.rstrip(".")),)
        sentence = "It comes to {}. No steps are shown, since none could be verified from what is stated here."
        return self._qualified(say(sentence, about(shown_answer(self.sheet, self.answer), self.answer.result)))

    def _qualified(self, *blocks: Block) -> Blocks:
        if self.answer.provisos:
            blocks = (say("Assume {}.", and_list(self.answer.provisos)), *blocks)
        return (*blocks, Paragraph((self.answer.note,))) if self.answer.note else blocks
