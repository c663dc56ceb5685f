"""The answer to each ask."""

import itertools
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any

import sympy as sp
from sympy.logic.boolalg import Boolean

from symbayes.algebra.assumptions import Assumptions
from symbayes.algebra.floats import MP, Number
from symbayes.algebra.roots import roots_and_logs
from symbayes.algebra.simplify import ratio, tidy
from symbayes.algebra.special import elementary
from symbayes.budget import ASK, budget
from symbayes.calculus import summaries
from symbayes.calculus.summaries import Quantity
from symbayes.errors import LimitError, ModelError, SymbayesError, UndecidedError, our_fault
from symbayes.families import Beta, Dirichlet, Distribution
from symbayes.infer import expectation
from symbayes.infer.estimates import estimates
from symbayes.infer.model import Given, Model, conclude
from symbayes.infer.naming import ImproperError, named, require_proper
from symbayes.infer.transforms import law_of
from symbayes.numerics.integrals import as_float, depth, is_numerical, number
from symbayes.read.problem import Ask
from symbayes.solve import invariants, validity
from symbayes.solve.censoring import require_uncensored
from symbayes.solve.setting import Setting, explained
from symbayes.terms.derived import Derived, Rule, derive
from symbayes.terms.notation import Indicator, Inert, is_infinite
from symbayes.terms.probability import Covariance, Expectation, Median, Mode, Probability, Variance
from symbayes.terms.relations import relation
from symbayes.terms.series import DataElement
from symbayes.terms.symbols import name_of

_LONGEST_INTEGER_BITS = 330
_MOST_NODES = 120


@dataclass(frozen=True)
class Answer:
    """What an ask came to.

    `expression` is the result as it was found, perhaps with an Integral or a Float; a Tuple for an interval. `exact` is
    the same where it is a closed form short enough to read, and `value` its number, or pair, unless symbols remain.
    `term` is what was asked, where there is a Term for it, and `distribution` that of the quantity asked about, where
    one was used. `derived` has the reasons, and `provisos` the conditions on symbols under which the formula holds.
    `note` says why a moment is oo or nan, or what else a reader should know.
    """

    ask: Ask
    expression: sp.Basic | None = None
    exact: sp.Basic | None = None
    value: Number | tuple[Number, ...] | None = None
    numerical: bool = False
    term: sp.Basic | None = None
    distribution: Distribution | None = None
    derived: Derived[Any] | None = field(default=None, repr=False, compare=False)
    provisos: tuple[sp.Basic, ...] = ()
    note: str = ""
    error: str = ""

    @property
    def result(self) -> sp.Basic:
        """The closed form if there is one, and otherwise a Float."""
        if self.exact is not None or self.value is None:
            return self.expression if self.exact is None else self.exact
        return sp.Tuple(*map(_rounded, self.value)) if isinstance(self.value, tuple) else _rounded(self.value)


def _rounded(value: Number) -> sp.Expr:
    return sp.Float(as_float(value), 15)


def answer(ask: Ask, setting: Setting, others: Mapping[str, Setting]) -> Answer:
    """The answer, or one whose `error` says why there is none. `others` are the models compared, by label."""
    try:
        return answered(ask, setting, others)
    except SymbayesError as error:
        return Answer(ask, error=str(error))
    except Exception as error:
        return Answer(ask, error=our_fault(error))


def answered(ask: Ask, setting: Setting, others: Mapping[str, Setting]) -> Answer:
    """The answer, or the exception that says why there is none."""
    if ask.error:
        raise ModelError(ask.error)
    with budget(ASK), explained(ask.stage):
        return _Asking(ask, setting, others).run()


def shortened(expr: sp.Basic) -> sp.Basic:
    """The expression, with a Float for each number in it that is too long to read."""
    if isinstance(expr, sp.Expr) and not expr.free_symbols and not _is_short(expr):
        return _rounded(number(expr))
    if not expr.args or isinstance(expr, sp.Indexed | sp.IndexedBase | DataElement) or _is_short(expr):
        return expr
    return expr.func(*map(shortened, expr.args))


def _is_short(expr: sp.Basic) -> bool:
    for count, node in enumerate(sp.preorder_traversal(expr)):
        if count > _MOST_NODES or (node.is_Float and node._prec > 60) or isinstance(node, Inert):
            return False
        if node.is_Rational and max(abs(node.p), node.q).bit_length() > _LONGEST_INTEGER_BITS:
            return False
    return True


class _Asking:
    """One ask being answered, by the method named after its kind. `details` are further fields of the answer."""

    def __init__(self, ask: Ask, setting: Setting, others: Mapping[str, Setting]) -> None:
        self.ask, self.setting, self.others = ask, setting, others
        self.model, self.known, self.given = setting.model, setting.settled, setting.given(ask.stage)
        self.parts = tuple(self.model.in_order(setting.data.variables)) if ask.stage != "prior" else ()
        self.details: dict[str, Any] = {}

    def run(self) -> Answer:
        self._check_predictions()
        require_uncensored(self.setting.problem, self.ask.args)
        if self.ask.kind in ("E", "Var", "SD", "median", "quantile", "interval", "hdi", "mode", "density"):
            self._check_real(self.ask.args[0])
        method: Callable[..., Derived[Any]] = getattr(self, f"_{self.ask.kind.lower()}")
        derived = method(*(self.model.cleaned(arg) for arg in self.ask.args))
        found, provisos = derived.value, (*self._distinct_components(), *derived.conditions)
        invariants.require_consistent(provisos)
        validity.check_sufficient(found, self.setting.problem, "evidence" if self.ask.kind == "evidence" else "answer")
        provisos = self.setting.stated(provisos, self.known)
        result = Answer(self.ask, found, derived=derived, provisos=provisos, **self.details)
        if isinstance(found, Distribution):
            return replace(result, exact=shortened(found), distribution=found)
        return self._finished(result, found)

    def _tidied(self, expr: sp.Expr) -> sp.Expr:
        is_readable = expr.free_symbols or _is_short(expr)
        return self.known.refined(tidy(self.known.refined(elementary(expr)))) if is_readable else expr

    def _finished(self, result: Answer, found: sp.Basic) -> Answer:
        is_tuple = isinstance(found, sp.Tuple)
        parts = sp.Tuple(*map(self._tidied, found if is_tuple else [found]))
        if parts.has(sp.zoo, sp.I) or (parts.has(sp.nan) and self.ask.kind not in ("E", "Var", "SD", "Cov", "Corr")):
            raise UndecidedError("it is not defined for this model")
        expression, numerical = parts if is_tuple else parts[0], is_numerical(parts)
        result = replace(result, expression=expression, numerical=numerical)
        if parts.free_symbols:
            return replace(result, exact=shortened(expression))
        quantity = self.ask.args[0] if self.ask.args else None
        support = self.model.support(quantity) if quantity is not None and self.model.law(quantity) else None
        values = tuple(invariants.within_range(self.ask.kind, number(part), support) for part in parts)
        exact = expression if not numerical and _is_short(expression) else None
        if len(values) == 1 and not MP.isfinite(values[0]):
            exact, result = as_float(values[0]), replace(result, note=result.note or self._why(values[0]))
        elif len(values) == 1 and not values[0] and not numerical:
            if parts[0] != 0 and not parts[0].has(sp.Add):
                raise LimitError("it is not zero, but its exponent is too small to be held")
            exact = sp.S.Zero
        return replace(result, exact=exact, value=values if is_tuple else values[0])

    def _why(self, value: Number) -> str:
        moment = {"E": "mean", "Var": "variance", "SD": "standard deviation"}.get(self.ask.kind)
        if moment is None:
            return "It does not exist, because a moment that it needs is not finite." if MP.isnan(value) else ""
        if MP.isnan(value):
            return f"The {moment} does not exist: the integral for the mean diverges both upwards and downwards."
        if not self.ask.args[0].is_polynomial():
            return f"The {moment} is infinite: the integral for it diverges."
        return f"The {moment} is infinite: the tail is so heavy that the integral for it diverges."

    def _distinct_components(self) -> list[Boolean]:
        """θ[i] and θ[j] are worked with as two components, which they are only if i ≠ j."""
        variables = {v for arg in self.ask.args for v in self.model.variables(arg) if v.is_Indexed}
        indices = sorted({variable.indices[0] for variable in variables}, key=sp.default_sort_key)
        return self.known.unproved(*(relation(sp.Ne, a, b) for a, b in itertools.combinations(indices, 2))) or []

    def _check_real(self, expr: sp.Expr) -> None:
        for part in roots_and_logs(expr):
            inner = part.args[0]
            if self.known.nonnegative(inner) or not self.model.free(inner, self.given):
                continue
            chance = expectation.mean(self.model, Indicator(relation(sp.Lt, inner, 0)), self.given).value
            if not chance.free_symbols and number(chance) > 0:
                raise ModelError(f"{part} is not defined, because {inner} can be negative")

    def _check_predictions(self) -> None:
        asked = {variable for arg in self.ask.args for variable in self.model.variables(arg)}
        for law in (law for law in self.setting.problem.predictions if law.name in asked):
            there = self.model.with_values(self.model.laws[law.name].distribution, self.given)
            ranges = (c for name in self.setting.scalars for c in self.model.range_conditions(name))
            where = " at the posterior mean" if self.ask.stage == "plugin" else ""
            validity.check_parameters(
                law.variable, there, Assumptions((*self.setting.facts.conditions, *ranges)), where
            )

    def _law(self, expr: sp.Expr) -> Derived[Distribution]:
        found = law_of(self.model, expr, self.given)
        self.details["distribution"] = require_proper(found.value)
        return found

    def _of_law(self, expr: sp.Expr, summary: Callable[[Distribution, Assumptions], Derived[Any]]) -> Derived[Any]:
        law = self._law(expr)
        return conclude(Rule.DEFINITION, law, summary(law.value, self.known), of=expr)

    def _noted(self, expr: sp.Basic, term: sp.Basic | None) -> None:
        """Keep the term, and the distribution of its only variable, for the worked solution."""
        self.details["term"] = term
        free = self.model.free(expr, self.given)
        if len(free) == 1 and not self.model.is_plate(name_of(free[0])):
            unknown = free[0] in self.setting.problem.unknowns and len(self.setting.problem.unknowns) == 1
            found = (Model.distribution if unknown else expectation.named_law)(self.model, free[0], self.given)
            self.details["distribution"] = found and found.value

    def _e(self, expr: sp.Expr) -> Quantity:
        self._noted(expr, Expectation(expr, self.parts))
        if isinstance(expr, sp.IndexedBase):
            return self._of_law(expr, Distribution.mean_under)
        return expectation.mean(self.model, expr, self.given)

    def _var(self, expr: sp.Expr) -> Quantity:
        self._noted(expr, Variance(expr, self.parts))
        if isinstance(expr, sp.IndexedBase):
            return self._of_law(expr, Distribution.variance_under)
        return expectation.variance(self.model, expr, self.given)

    def _sd(self, expr: sp.Expr) -> Quantity:
        variance = self._var(expr)
        self.details["term"], found = sp.sqrt(self.details["term"]), variance.value
        root = sp.Tuple(*map(sp.sqrt, found)) if isinstance(found, sp.Tuple) else sp.sqrt(self._tidied(found))
        return derive(root, Rule.DEFINITION, variance, of=expr)

    def _cov(self, left: sp.Expr, right: sp.Expr) -> Quantity:
        self.details["term"] = Covariance(left, right, self.parts)
        return expectation.covariance(self.model, left, right, self.given)

    def _corr(self, left: sp.Expr, right: sp.Expr) -> Quantity:
        variances = [expectation.variance(self.model, side, self.given) for side in (left, right)]
        if is_infinite(spread := variances[0].value * variances[1].value):
            return derive(sp.nan, Rule.DIVERGENCE, *variances)
        covariance = expectation.covariance(self.model, left, right, self.given)
        return derive(covariance.value / sp.sqrt(spread), Rule.DEFINITION, *variances, covariance)

    def _p(self, event: sp.Basic) -> Quantity:
        self._noted(event, Probability(event, self.parts))
        chance = expectation.probability(self.model, event, self.given, anywhere=True)
        if depth(chance.value) == 1 and not chance.value.free_symbols:
            rest = expectation.attempted(lambda: number(expectation.probability(self.model, ~event, self.given).value))
            invariants.require_whole(chance.value, 1 - chance.value if rest is None else as_float(rest))
        return chance

    def _mode(self, expr: sp.Expr) -> Quantity:
        self.details["term"], law = Mode(expr, self.parts), self._law(expr).value
        if law.free_symbols or law.declared(law.find_mode, self.known):
            return self._of_law(expr, summaries.mode)
        modes = self._of_law(expr, summaries.modes)
        first, *others = modes.value
        if others:
            places = ", ".join(str(shortened(other)) for other in others[:5]) + (" and more" if others[5:] else "")
            self.details["note"] = f"It is the smallest of several modes; the others are at {places}."
        return modes.giving(first)

    def _median(self, expr: sp.Expr) -> Quantity:
        return self._quantile(expr, sp.S.Half, Median(expr, self.parts))

    def _quantile(self, expr: sp.Expr, q: sp.Expr, term: sp.Basic | None = None) -> Quantity:
        self._noted(expr, term)
        return expectation.quantile(self.model, expr, q, self.given)

    def _interval(self, expr: sp.Expr, level: sp.Expr) -> Quantity:
        ends = [self._quantile(expr, (1 + side * level) / 2) for side in (-1, 1)]
        return derive(sp.Tuple(*(end.value for end in ends)), Rule.DEFINITION, *ends, of=expr)

    def _hdi(self, expr: sp.Expr, level: sp.Expr) -> Quantity:
        region = self._of_law(expr, lambda law, known: summaries.highest_density(law, level, known))
        if len(region.value) > 1:
            shown = " and ".join(f"[{MP.nstr(number(a), 10)}, {MP.nstr(number(b), 10)}]" for a, b in region.value[:6])
            fault = "the highest-density region is not one interval, as there are several peaks"
            raise ModelError(f"{fault}; it is {shown}")
        return region.giving(sp.Tuple(*region.value[0]))

    def _mle(self, expr: sp.Expr) -> Quantity:
        if self.ask.stage == "prior":
            raise ModelError("there is no likelihood before the data")
        best = estimates(self.model, expr, self.setting.data)
        found, *others = best.value
        if others:
            self.details["note"] = f"The likelihood is just as high at {', '.join(map(str, others[:5]))}."
        if is_infinite(found):
            self.details["note"] = "The likelihood rises without ever reaching a highest point."
        return best.giving(found)

    def _evidence(self) -> Quantity:
        data = self.model.in_order(self.setting.data.variables)
        self.details["term"] = Probability(data)
        if self.ask.stage == "plugin":
            return self.model.density(data, self.given._replace(variables=self.given.variables.difference(data)))
        return _evidence(self.setting)

    def _bayes_factor(self, *args: sp.Basic) -> Quantity:
        if len(args) == 2:
            settings = [self.others[str(label)] for label in args]
            if len({setting.problem.unscaled for setting in settings}) > 1:
                raise ModelError(
                    "a bare likelihood is known only up to a constant, which would stay in the Bayes factor; "
                    "state each likelihood as a distribution"
                )
            first, second = map(_evidence, settings)
            return derive(ratio(first.value, second.value, self.known), Rule.DEFINITION, first, second)
        with explained("prior"):
            before = [expectation.probability(self.model, event, Given()) for event in (args[0], ~args[0])]
        if any(chance.value == 0 for chance in before):
            raise ModelError("the prior gives one of the two hypotheses no probability; compare two models instead")
        after = [expectation.probability(self.model, event, self.setting.data) for event in (args[0], ~args[0])]
        above, below = after[0].value * before[1].value, after[1].value * before[0].value
        return derive(sp.oo if below == 0 else ratio(above, below, self.known), Rule.DEFINITION, *before, *after)

    def _density(self, expr: sp.Expr) -> Derived[Distribution]:
        taken = {str(s) for law in self.model.laws.values() for s in (law.name, *law.distribution.free_symbols)}
        name = sp.Symbol(next(letter for letter in ("phi", "psi", "z", "u", "w", "zeta") if letter not in taken))
        found = law_of(self.model, expr, self.given, name)
        if expectation.attempted(lambda: found.value.proper) is False:
            self.details["note"] = "It is improper: its integral is infinite."
        return found

    def _conditional(self, variable: sp.Expr) -> Derived[Distribution]:
        found = self.setting.conditional(variable, self.ask.stage)
        if found.value.family is None and variable.is_Symbol and self.known.positive(variable):
            others = self.given.also(set(self.setting.problem.unknowns) - {variable})
            square = expectation.attempted(lambda: law_of(self.model, variable**2, others).value)
            if square is not None and square.family is not None:
                self.details["note"] = f"It has no name, but that of {variable**2} is {square}."
        return found

    def _pseudocounts(self, variable: sp.Expr) -> Quantity:
        """The successes and failures that would turn a flat prior into this one."""
        law = law_of(self.model, variable, Given())
        prior = law.value
        found = prior if prior.is_vector else named(prior.shape(variable), variable, prior.support, self.known).value
        if not isinstance(found, Beta | Dirichlet):
            raise ModelError(f"pseudocounts are those of a Beta or Dirichlet prior, and that of {variable} is {prior}")
        self.details["distribution"] = found
        weights = found.each(found.part) if isinstance(found, Dirichlet) else found.args
        if (needed := self.known.unproved(*(sp.Ge(weight, 1) for weight in weights))) is None:
            fault = "its pseudocounts would be negative and have no meaning"
            raise ModelError(f"{found} has a parameter below 1, so {fault}")
        return derive(sp.Tuple(*(weight - 1 for weight in weights)), Rule.DEFINITION, law, provided=needed)


def _evidence(setting: Setting) -> Quantity:
    try:
        found = setting.model.density(setting.model.in_order(setting.data.variables), Given(), "the evidence")
    except ImproperError as error:
        raise ModelError(str(error)) from None
    validity.check_sufficient(found.value, setting.problem, "evidence")
    return found
