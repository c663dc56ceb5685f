"""The working for each ask."""

import functools
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import replace

import sympy as sp

from symbayes.algebra.notation import Indicator, Marked, exact
from symbayes.algebra.numeric import as_float, number
from symbayes.algebra.special import Phi
from symbayes.algebra.support import Support, where
from symbayes.errors import SymbayesError
from symbayes.families import Distribution, Normal
from symbayes.families.writing import beside, over, root
from symbayes.probability.steps import Relation, Words
from symbayes.probability.terms import Covariance, Expectation, Mode, Probability, Term, Variance
from symbayes.prove.average import conjugate_average
from symbayes.prove.context import Context, Draft
from symbayes.prove.posteriors import full_conditional, groups_of
from symbayes.prove.predictive import Prediction
from symbayes.prove.statements import described, distributed
from symbayes.prove.summaries import by_formula, score_steps
from symbayes.prove.tables import observed
from symbayes.prove.updating import Update
from symbayes.prove.writing import about, added, decimal, filled_in, in_decimals, is_plain, is_short, less, listed, say, words
from symbayes.render.blocks import Block, Paragraph
from symbayes.render.formula import text
from symbayes.solve.answers import Answer
from symbayes.solve.worked.priors import change_of_variables

_NAMES = {
    "E": "mean",
    "Var": "variance",
    "SD": "standard deviation",
    "Cov": "covariance",
    "Corr": "correlation",
    "P": "probability",
    "interval": "interval",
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


def plugged_in(context: Context, unknowns: Iterable[sp.Basic]) -> tuple[sp.Eq, ...] | None:
    """The events that fix these unknowns at their posterior means."""
    events = []
    for unknown in unknowns:
        try:
            mean = None if isinstance(unknown, sp.IndexedBase) else context.value(Expectation(unknown, context.data))
        except SymbayesError:
            return None
        if mean is not None and not mean.is_number and isinstance(short := context.abbreviated.get(unknown), Normal):
            mean = short.mean
        if mean is None or mean.has(sp.oo, sp.nan) or not (mean.is_number or is_short(mean)):
            return None
        events.append(sp.Eq(unknown, mean if (mean.is_Rational and is_plain(mean)) or not mean.is_number else decimal(as_float(number(mean)), 6), evaluate=False))
    return tuple(events)


def shown_answer(context: Context, answer: Answer) -> sp.Basic | str:
    """An answer in a few characters, for a table or a sentence."""
    if answer.error:
        return "none"
    if isinstance(found := answer.result, Distribution):
        return context.shown(found) if found.family else "no name"
    if isinstance(found, sp.Tuple):
        return sp.Tuple(*map(context.brief, found))
    return decimal(found) if found.is_number and not found.has(sp.oo, -sp.oo, sp.nan) and not found.is_Integer else found


class Working:
    def __init__(self, context: Context, answer: Answer) -> None:
        self.context, self.answer, self.ask = context, answer, answer.ask
        self.args = tuple(map(context.model.cleaned, self.ask.args))
        self.variables = context.model.in_order(set().union(*map(context.model.variables, self.args)) - set(context.data))
        parts = {part for arg in self.args for part in arg.atoms(sp.Indexed)}
        if len(self.variables) == len(parts) == 1 and isinstance(self.variables[0], sp.IndexedBase):
            self.variables = list(parts)  # one component of a vector has a distribution of its own
        self.predicts = bool(set(self.variables) & set(context.predictions))
        self.role = "predictive" if self.predicts and self.ask.stage == "posterior" else self.ask.stage
        self.given: tuple[sp.Basic, ...] | None = context.data if self.ask.stage == "posterior" else ()
        if self.given and all(context.model.support(x).points for x in context.unknowns):
            self.given = tuple(observed(context))
        if self.ask.stage == "plugin" and not answer.error:
            needed = context.model.ancestors(self.variables or context.data)
            fixed = plugged_in(context, [unknown for unknown in context.unknowns if unknown in needed])
            self.given = fixed and tuple(map(context.shown, fixed))

    @property
    def heading(self) -> str:
        stage = {"plugin": "Plug-in"}.get(self.role, self.role.capitalize())
        return _UNSTAGED.get(self.ask.kind) or f"{stage} {_NAMES.get(self.ask.kind, self.ask.kind)}"

    @functools.cached_property
    def term(self) -> sp.Expr | None:
        """What is asked for, where the notation has a term for it."""
        if self.given is None or self.ask.error or any(isinstance(arg, sp.IndexedBase) for arg in self.args):
            return None
        args, given = [self.context.shown(arg) for arg in self.args], self.given
        match self.ask.kind:
            case "E" | "Var" | "P" | "mode" | "Cov":
                kinds = {"E": Expectation, "Var": Variance, "P": Probability, "mode": Mode, "Cov": Covariance}
                return kinds[self.ask.kind](*args, given)
            case "SD":
                return sp.sqrt(Variance(*args, given))
            case "Corr":
                return over(Covariance(*args, given), root(beside(*(Variance(arg, given) for arg in args))))
            case "evidence":
                return Probability(observed(self.context), given if self.ask.stage == "plugin" else ())
        return None

    @property
    def subject(self) -> Words:
        if self.term is not None and self.ask.kind not in ("SD", "Corr", "mode"):
            return (self.term,)
        if self.ask.error or not self.args:
            return (self.ask.text,)
        name = self.heading[0].lower() + self.heading[1:] if self.ask.kind != "bayes_factor" else self.heading
        if len(self.args) == 2 and self.ask.kind in ("quantile", "interval", "hdi"):
            percent = f"{text(in_decimals(100 * self.args[1]))}%" if self.args[1].is_Rational else self.args[1]
            return words("the {} {} of {}", percent, name, self.args[0])
        return words("the {} of {}", name, listed(map(self.context.shown, self.args)))

    @property
    def question(self) -> Block:
        if self.ask.stage == "plugin":  # the term would give the posterior mean away
            what = _NAMES.get(self.ask.kind, self.ask.kind)
            return say("Find the {} of {} with the posterior mean plugged in.", what, listed(map(self.context.shown, self.args)) or "the data")
        return say("Find {}.", self.subject)

    @functools.cached_property
    def law(self) -> Distribution | None:
        """The distribution of the one variable that is asked about."""
        if len(self.variables) != 1 or self.given is None or isinstance(self.variables[0], sp.IndexedBase):
            return None
        return self.context.distribution(self.variables[0], map(exact, self.given))

    @functools.cached_property
    def ranges(self) -> list[Support] | None:
        """The values of the one variable at which the event holds."""
        if self.ask.kind != "P" or self.law is None or self.law.support.points:
            return None
        return where(self.args[0], self.variables[0], self.law.support, self.context.known)

    @property
    def shade(self) -> Support | None:
        """The range of the only unknown that this ask is about."""
        if self.answer.error or self.role != "posterior" or tuple(self.variables) != self.context.unknowns or self.answer.value is None:
            return None
        if self.ask.kind in ("interval", "hdi") and self.args[0] in self.variables:
            return Support(*self.answer.result)
        return self.ranges[0] if self.ranges and len(self.ranges) == 1 else None

    def blocks(self) -> tuple[Block, ...]:
        answer = self.answer
        if answer.error:
            return (say("This cannot be answered: {}.", answer.error.rstrip(".")),)
        provisos = (say("Assume {}.", listed(answer.provisos)),) if answer.provisos else ()
        kind = {"median": "quantile", "hdi": "interval"}.get(self.ask.kind, self.ask.kind)
        blocks = getattr(self, f"_{kind.lower()}")() if self.given is not None else None
        if blocks and self.law is not None and self.law.has_moments and self.variables[0].is_Indexed and kind != "conditional":
            margin = distributed(self.context, self.variables[0], self.given, self.law, self.role)
            blocks = (say("By itself the component has {}:", described(self.law)), *(replace(block, boxed=False) for block in margin), *blocks)
        if not blocks:
            blocks = (say("It comes to {}. No steps are shown, since none could be verified.", shown_answer(self.context, answer)),)
        return (*provisos, *blocks, *([Paragraph((answer.note,))] if answer.note else []))

    def _draft(self, start: sp.Expr) -> Draft:
        return self.context.draft(Marked(start, self.role), assume=self.answer.provisos)

    @functools.cached_property
    def _spread(self) -> sp.Expr | None:
        """The standard deviation, which says how many digits of a location are worth printing."""
        if self.law is None or self.args[0] != self.variables[0] or self.law.free_symbols:
            return None
        try:
            variance = self.context.value(Variance(self.args[0], map(exact, self.given)))
            return sp.sqrt(as_float(number(variance))) if not variance.has(sp.oo, sp.nan) and number(variance) < 1e300 else None
        except SymbayesError:
            return None

    def _finished(self, draft: Draft, *before: Block) -> tuple[Block, ...]:
        result = self.answer.result if self.answer.value is not None and self.answer.exact is None else self.answer.expression
        if self.answer.exact in (sp.nan, sp.oo, -sp.oo):
            result = self.answer.exact
        if result is sp.nan:
            return (say("It has no value."),)
        numerical = self.answer.numerical and result.is_number
        reason = ("numerical integration",) if numerical and self.ask.kind != "mode" else ("numerical search",) if numerical else ()
        located = self.ask.kind in ("E", "mode") and result.is_number
        if not draft.arrive(result, *reason, resolving=self._spread if located else None):
            return (*before, *draft.display(), say("It comes to {}.", shown_answer(self.context, self.answer)))
        return (*before, *draft.display())

    def _average(self, body: sp.Expr, support: Support | None = None) -> sp.Expr | None:
        """The integral or sum of `body` times the density, which is written out if it has a name."""
        law, x = self.law, self.variables[0] if self.variables else None
        if law is None:
            return None
        if law.support.points:
            values = law.support.values(_MOST_TERMS) or ()
            chances = [(body.xreplace({x: value}), Probability(self.context.shown(sp.Eq(x, value, evaluate=False)), self.given)) for value in values]
            return added(*(beside(self.context.shown(value), chance) for value, chance in chances if value != 0)) if values else None
        support = support or law.support
        density = self.context.shown(law).written(x) if law.has_moments else None
        if density is None or not is_short(density) or (law.discrete and x in self.context.unknowns and not law.has_moments):
            density = Probability(x, self.given)
        return self.context.over(beside(body, density), x, support)

    def _e(self) -> tuple[Block, ...]:
        if self.term is None:
            return self._each_component(Expectation)
        expr = self.args[0]
        if self.role == "predictive" and expr in self.variables:
            return self._finished(Prediction(self.context, expr).mean())
        draft, before = self._draft(self.term), []
        if (formula := by_formula(self.context, self.term, self.law) if expr in self.variables else None) is not None:
            if formula != self.context.shown(self.answer.expression):
                draft.offer(formula, f"{self.law.name} mean")
        elif self.law is None and expr.is_Add:
            parts = (term.as_independent(*self.variables, as_Add=False) for term in expr.as_ordered_terms())
            draft.offer(added(*(c * (Expectation(rest, self.given) if rest != 1 else 1) for c, rest in parts)), "linearity")
            self._put_in_values(draft)
        elif expr.is_Mul and self._are_apart(expr.args):
            draft.offer(beside(*(Expectation(f, self.given) if f.has(*self.variables) else f for f in expr.args)), "independence")
            self._put_in_values(draft)
        elif (average := self._average(expr)) is not None and self.answer.exact is not sp.nan:
            draft.offer(average, "definition of the mean")
        if (weighted := self._weighted_average()) is not None and draft.offer(weighted, "a weighted average"):
            before.append(say("It is a weighted average of the maximum likelihood estimate (MLE) and the prior mean.", aside=True))
        return self._finished(draft, *before)

    def _weighted_average(self) -> sp.Expr | None:
        if self.role != "posterior" or self.law is None or not self.law.has_moments or len(self.context.unknowns) > 1:
            return None
        average = conjugate_average(self.context, self.args[0], self.law, self.answer.expression)
        return average and average.written(self.context)

    def _each_component(self, kind: type[Term]) -> tuple[Block, ...]:
        blocks: list[Block] = []
        for k, value in enumerate(self.answer.expression if isinstance(self.answer.expression, sp.Tuple) else ()):
            term = kind(self.args[0][k + 1], self.given)
            draft = self._draft(sp.sqrt(term) if self.ask.kind == "SD" else term)
            draft.arrive(value)
            blocks += draft.display()
        return tuple(blocks)

    def _variance(self) -> Draft:
        expr = self.args[0]
        if self.role == "predictive" and expr in self.variables:
            return Prediction(self.context, expr).variance()
        term = Variance(self.context.shown(expr), self.given)
        draft = self._draft(term)
        if (formula := by_formula(self.context, term, self.law) if expr in self.variables else None) is not None:
            draft.offer(formula, f"{self.law.name} variance")
        elif not self.answer.expression.has(sp.oo, sp.nan):
            if expr.is_Add and self._are_apart(expr.args):
                parts = (part.as_independent(*self.variables, as_Add=False) for part in expr.as_ordered_terms())
                draft.offer(added(*(c**2 * Variance(rest, self.given) for c, rest in parts if rest != 1)), "independence")
            else:
                draft.offer(added(Expectation(expr**2, self.given), less(Expectation(expr, self.given) ** 2)), "definition of variance")
            self._put_in_values(draft)
        return draft

    def _are_apart(self, parts: Iterable[sp.Expr]) -> bool:
        """Whether these belong to different groups of unknowns, which are independent."""
        groups = [unknowns for unknowns, _ in groups_of(self.context)]
        owners = [k for part in parts for k, group in enumerate(groups) if part.has(*group)]
        return not self.predicts and len(set(owners)) == len(owners) > 1

    def _put_in_values(self, draft: Draft) -> None:
        if self.answer.numerical or not draft.steps:
            return
        with suppress(SymbayesError):
            values = {term: self.context.value(exact(term)) for term in draft.last.atoms(Term)}
            if all(is_plain(value) and not value.has(sp.oo, sp.nan) for value in values.values()):
                draft.offer(filled_in(draft.last, {term: self.context.shown(value) for term, value in values.items()}))

    def _var(self) -> tuple[Block, ...]:
        if self.term is None:
            return self._each_component(Variance)
        blocks = self._finished(self._variance())
        if self.role == "predictive" and self.args[0] in self.variables:
            blocks += (say("A plug-in leaves out the second term, the uncertainty about the parameter.", aside=True),)
        return blocks

    def _sd(self) -> tuple[Block, ...]:
        if self.term is None:
            return self._each_component(Variance)
        variance, draft = self._variance(), self._draft(self.term)
        if len(variance.steps) == 1 and not variance.last.has(Term):
            draft.offer(root(variance.last), *variance.steps[0].reason)
            return self._finished(draft)
        if self.answer.exact is not sp.nan:
            variance.arrive((self.answer.result if self.answer.value is not None else self.answer.expression) ** 2)
        return self._finished(draft, *variance.display())

    def _cov(self) -> tuple[Block, ...]:
        draft, (a, b) = self._draft(self.term), self.args
        if self.ask.kind == "Cov":
            means = beside(Expectation(a, self.given), Expectation(b, self.given))
            draft.offer(added(Expectation(a * b, self.given), less(means)), "definition of covariance")
        return self._finished(draft)

    _corr = _cov

    def _p(self) -> tuple[Block, ...]:
        draft, law, event = self._draft(self.term), self.law, self.args[0]
        if law is not None and law.support.points:
            if not isinstance(event, sp.Eq) and (cases := self._average(Indicator(event))) is not None:
                draft.offer(cases, "add the cases")
        elif self.ranges and len(self.ranges) < 3:
            part, whole, x = self.ranges[0], law.support, self.variables[0]
            if law.discrete and part.lo == part.hi and len(self.ranges) == 1:
                if law.has_moments and is_short(mass := self.context.shown(law).written(part.lo)):
                    draft.offer(mass, f"{law.name} probability")
            elif isinstance(law, Normal) and len(self.ranges) == 1 and part != whole:
                draft.offer(self._standardised(law, part), "standardise")
            elif law.discrete and part.hi is sp.oo and len(self.ranges) == 1 and not whole.lo.is_infinite:
                draft.offer(added(1, less(Probability(x <= part.lo - 1, self.given))), "complement")
                draft.offer(added(1, less(self._average(sp.S.One, whole._replace(hi=part.lo - 1)))), "add the probabilities")
            else:
                draft.offer(added(*(self._average(sp.S.One, part) for part in self.ranges)), "add the probabilities" if law.discrete else "area under the density")
        elif law is None and len(self.variables) > 1:
            return self._finished(draft, say("Add up the joint distribution of {} over the region where the event holds.", listed(self.variables)))
        return self._finished(draft)

    def _standardised(self, law: Normal, part: Support) -> sp.Expr:
        mean, variance = self.context.shown(law).args
        spread = variance.base if variance.is_Pow and variance.exp == 2 and variance.base.is_number else root(variance)
        low, high = (Phi(over(added(self.context.shown(end), -mean if mean.is_Atom else less(mean)), spread), evaluate=False) for end in part[:2])
        return high if part.lo.is_infinite else added(1 if part.hi.is_infinite else high, less(low))

    def _mode(self) -> tuple[Block, ...]:
        if self.term is None:
            return ()
        draft = self._draft(self.term)
        if self.args[0] in self.variables and (formula := by_formula(self.context, self.term, self.law)) is not None:
            draft.offer(formula, f"{self.law.name} mode")
            return self._finished(draft)
        at_edge = self.law is not None and not self.law.discrete and self.answer.exact in self.law.support[:2]
        peak = "The density is highest at the edge of its range." if at_edge else "It is the most probable value." if self.law is not None and self.law.discrete else "It is where the density is highest."
        return self._finished(draft, say(peak))

    def _tail(self, event: sp.Basic, chance: sp.Expr | None = None, rough: bool = False) -> tuple[Block, ...]:
        """A probability that is `chance`, or else whatever it is found to be."""
        draft = self._draft(Probability(event, self.given))
        if chance is None:
            draft.arrive(self.context.value(Probability(event, map(exact, self.given))))
        else:
            draft.offer(in_decimals(chance), relation=Relation.APPROXIMATE if rough or exact(event) != event else Relation.EQUAL)
        return draft.display()

    def _ends(self) -> tuple[list[sp.Expr], bool]:
        """The quantiles as they are printed, and whether they have been rounded."""
        result = self.answer.result
        ends = list(result) if isinstance(result, sp.Tuple) else [result]
        width = ends[1] - ends[0] if len(ends) == 2 and self.answer.value is not None and sp.Tuple(*ends).has(sp.oo, -sp.oo) is False else None
        scale = self._spread or width
        shown = [decimal(end, resolving=scale) if end.is_number and not (end.is_Rational and is_plain(end)) and not end.is_infinite else self.context.shown(end) for end in ends]
        return shown, any(exact(new) != old for new, old in zip(shown, ends, strict=True))

    def _is_discrete(self) -> bool:
        return bool(self.variables) and all(self.context.model.support(getattr(v, "base", v)).discrete for v in self.variables)

    def _quantile(self) -> tuple[Block, ...]:
        expr, level = self.args[0], self.args[1] if len(self.args) > 1 else sp.S.Half
        (end,), rough = self._ends()
        at_most = sp.Le(expr, end, evaluate=False)
        if self._is_discrete():
            blocks = (*self._tail(sp.Lt(expr, end, evaluate=False)), *self._tail(at_most))
            opening = say("It is the smallest value at which the distribution function reaches {}. Here", in_decimals(level))
        else:
            blocks = self._tail(at_most, level)
            opening = say("It is where the distribution function reaches {}. Here", in_decimals(level))
        return blocks and (opening, *blocks, say("so it is {}{}.", "about " * rough, end))

    def _interval(self) -> tuple[Block, ...]:
        (expr, level), ((low, high), rough) = self.args, self._ends()
        inside = sp.And(sp.Le(low, expr, evaluate=False), sp.Le(expr, high, evaluate=False))
        if self.ask.kind == "hdi":
            opening = say("It is the shortest interval with this probability, and the density is nowhere higher outside it. Here")
            blocks = self._tail(inside, None if self._is_discrete() else level)
        else:
            tail = None if self._is_discrete() else (1 - level) / 2
            opening = say("It leaves the same probability in each tail{}. Here", ", as nearly as its values allow" * (tail is None))
            blocks = (*self._tail(sp.Lt(expr, low, evaluate=False), tail), *self._tail(sp.Gt(expr, high, evaluate=False), tail))
        return blocks and (opening, *blocks, say("so the interval runs from {}{} to {}.", "about " * rough, low, high))

    def _mle(self) -> tuple[Block, ...]:
        estimate = self.answer.result
        if self.args[0] in self.context.unknowns and (steps := score_steps(self.context, self.args[0], estimate)):
            return steps
        return (say("The likelihood is highest where {} is {}.", self.args[0], about(self.context.brief(estimate), estimate)),)

    def _evidence(self) -> tuple[Block, ...]:
        context, draft = self.context, self._draft(self.term)
        few = len(context.unknowns) < 3 and all(context.is_scalar(x) and not context.model.support(x).points for x in context.unknowns)
        if few and self.ask.stage != "plugin":
            update = Update(context, context.unknowns, context.data)
            draft.offer(context.over_all(update.row("term"), context.unknowns), "sum and product rules")
            if update.is_normalised and len(context.unknowns) == 1:
                draft.offer(context.over_all(update.row("density"), context.unknowns), "keep every constant")
        return self._finished(draft)

    def _density(self) -> tuple[Block, ...]:
        return change_of_variables(self.context, self.args[0], self.given, self.answer.expression)

    def _conditional(self) -> tuple[Block, ...]:
        return full_conditional(self.context, self.args[0]) if self.ask.stage == "posterior" else ()

    def _pseudocounts(self) -> tuple[Block, ...]:
        counts = list(self.answer.expression)
        names = ["successes", "failures"] if len(counts) == 2 else [f"in category {k + 1}" for k in range(len(counts))]
        imagined = listed(words("{} {}", self.context.shown(count), name) for count, name in zip(counts, names, strict=True))
        total = self.context.draft(added(*(Marked(added(self.context.shown(count + 1), -1), "prior") for count in counts)))
        total.offer(self.context.shown(sp.Add(*counts)))
        opening = "Each is one less than a parameter: a flat prior would become this one after {}. In all they come to"
        return (say(opening, imagined), *total.display())

    def _bayes_factor(self) -> tuple[Block, ...]:
        events = [self.context.shown(event) for event in (self.args[0], ~self.args[0])]
        after, before = ([Probability(event, given) for event in events] for given in (self.context.data, ()))
        draft = self.context.draft(beside(Marked(over(*after), "posterior"), Marked(over(*reversed(before)), "prior")))
        return self._finished(draft, say("It is the posterior odds over the prior odds."))
