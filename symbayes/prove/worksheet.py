"""A problem as the setting of proofs: its facts, its names, and how its numbers are best shown."""

import functools
import itertools
import re
from collections.abc import Iterable
from dataclasses import replace
from os import PathLike

import sympy as sp
from sympy.logic.boolalg import Boolean

from symbayes.algebra.series import normalise
from symbayes.algebra.special import CDF
from symbayes.context.context import Context, values_of
from symbayes.context.facts import DERIVED, Law, Value
from symbayes.derivation.blocks import Block, Display, Section
from symbayes.errors import ReadError, SymbayesError
from symbayes.families import Density, Discrete, Distribution, Jeffreys, Normal, Support
from symbayes.families.writing import over, power
from symbayes.infer import inference
from symbayes.numerics.integrals import as_float, number
from symbayes.prove.calculation import Calculation, Word
from symbayes.prove.writing import decimal, has_decimal, in_decimals, is_concise, is_plain, is_reordering, varying
from symbayes.read.problem import load_problem
from symbayes.read.problem.model import Problem
from symbayes.render.formula import text
from symbayes.render.order import addends
from symbayes.terms.column import Column
from symbayes.terms.notation import Rounded, exact, plain
from symbayes.terms.probability import Expectation
from symbayes.terms.relations import Relation
from symbayes.terms.series import SERIES
from symbayes.terms.symbols import name_of

Blocks = tuple[Block, ...]
Sections = tuple[Section, ...]
_LONGEST_LIST = 40
_DECIMAL = re.compile(r"\d\.\d")


def left_out(error: SymbayesError) -> None:
    """Log why a row or a passage is missing. The tests ask that nothing is."""
    import logging  # slow to import, and seldom needed

    logging.getLogger("symbayes").info("left out: %s", error)


def problem_of(model: object) -> Problem:
    """The problem in a file, or behind a posterior or a solution."""
    problem = load_problem(model) if isinstance(model, str | PathLike) else getattr(model, "problem", model)
    if not isinstance(problem, Problem):
        raise ReadError(f"a model is a problem file, a posterior or a solution, not {type(model).__name__}")
    return problem


def facts_of(model: object) -> Context:
    """The facts of a model, with Jeffreys' prior worked out and with the laws of the data and of new observations."""
    if model is None or isinstance(model, Context):
        return model or Context()
    problem = problem_of(model)
    used = _names([*problem.factors, *(law.distribution for law in problem.priors), *problem.unknowns])
    data = next((name for name in "yxD" if name not in used and not problem.observed), "data")
    facts = inference.with_factors(problem.facts, problem.factors, sp.Symbol(data))
    underived = (law for law in facts.laws if isinstance(law.distribution, Jeffreys))
    priors = (replace(law, distribution=inference.jeffreys(law.name, facts).prior) for law in underived)
    return facts.adding(*priors, source=DERIVED).adding(*problem.predictions)


def _names(parts: Iterable[sp.Basic]) -> set[str]:
    return {symbol.name for part in parts for symbol in part.atoms(sp.Symbol)}


class Worksheet:
    """Unless it `rounds`, as a worked solution does, a result stays exact wherever that can be printed."""

    def __init__(self, problem: Problem, rounds: bool = True) -> None:
        self.problem, self.rounds = problem, rounds
        facts = facts_of(problem)
        self.laws: dict[sp.Basic, Law] = {law.name: law for law in facts.laws}
        self.unknowns = problem.unknowns
        self.faults: list[str] = []
        self.predictions = tuple(law.name for law in problem.predictions)
        self.data = tuple(name for name in self.laws if name not in (*self.unknowns, *self.predictions))
        self.abbreviated: dict[sp.Basic, Distribution] = {}  # posteriors in terms of names that have been defined
        parts = [part for law in facts.laws for part in (law.variable, law.distribution, law.count or sp.S.One)]
        parts += (part for pair in facts.values.items() for part in pair if not isinstance(part, Column))
        parts += (arg for ask in problem.asks for arg in ask.args)
        self._taken = _names(parts)
        counts = {law.count for law in facts.laws if law.count is not None}
        named = len(counts) == 1 and all(count.is_Integer for count in counts) and self.is_free("n")
        self.sizes = {sp.Symbol("n"): counts.pop()} if named else {}  # the number of observations goes by n
        self._taken.update(map(str, self.sizes))
        self.facts = facts.adding(*values_of(self.sizes))
        self.model = inference.model_of(self.facts)
        self.known = self.model.known
        lists = {key: value for key, value in facts.values.items() if isinstance(value, sp.Tuple | Column)}
        self.long = [key for key, value in lists.items() if len(value) > _LONGEST_LIST]
        if self.long and (statistics := self._statistics()):
            # The steps then rest on what the text states, and take no longer for more data.
            self.facts = self.facts.without_values(self.long.__contains__).adding(*values_of(statistics))
            self.model = inference.model_of(self.facts)

    def _statistics(self) -> dict[sp.Basic, sp.Basic]:
        """The sums over long lists through which they enter the likelihood, if they are all that it needs."""
        found = {}
        for law in (self.laws[name] for name in self.data if self.laws[name].count is not None):
            indicators = self.model.bounds_of(law.distribution, law.variable)
            each = sp.Mul(law.distribution.density(law.variable), *indicators)
            joint = sp.expand_power_exp(normalise(sp.Product(each, (*law.variable.indices, 1, law.count)), self.known))
            for series in sorted(varying(joint, self.unknowns).atoms(*SERIES), key=sp.default_sort_key):
                if series.has(*self.unknowns):
                    return {}
                key = sp.Sum(sp.log(series.function), *series.limits) if isinstance(series, sp.Product) else series
                if not (value := self.with_data(key)).is_number:
                    return {}
                found[key] = value if value.is_Rational else decimal(value, 8).value
        return found

    def define(self, name: sp.Symbol, formula: sp.Expr, value: sp.Expr, resolving: sp.Expr | None = None) -> Blocks:
        """Give a formula a name that later steps may use, and show what it comes to."""
        is_integral = formula.has(sp.Integral, sp.Sum) and not formula.has(sp.Indexed)
        meaning = value if is_integral or value.is_number else exact(plain(formula))
        self.facts = self.facts.adding(Value(name, meaning), source=DERIVED)
        self._taken.add(name.name)
        draft = self.draft(name)
        if formula != value or is_concise(value, 200, 30) or not value.is_number:
            draft.offer(formula)
        if is_integral or value.is_number:
            draft.arrive(value, resolving=resolving)
        return draft.display()

    def count(self, law: Law) -> sp.Expr:
        return next(iter(self.sizes), law.count)

    def is_free(self, name: str) -> bool:
        return name not in self._taken

    def fresh(self, *names: str) -> sp.Symbol:
        """The first of these names that the problem does not use."""
        numbered = (f"{names[0][0]}{k}" for k in itertools.count(2))
        return sp.Symbol(next(filter(self.is_free, itertools.chain(names, numbered))))

    def numbered(self, letters: str, count: int) -> list[sp.Symbol]:
        """w_1, w_2 and so on, with the first of the letters that the problem does not use."""
        letter = next((c for c in letters if self.is_free(f"{c}_1") and self.is_free(f"{c}1")), letters[0] * 2)
        return [sp.Symbol(f"{letter}_{k + 1}") for k in range(count)]

    def uses_jeffreys(self, variable: sp.Basic) -> bool:
        return any(law.name == variable and isinstance(law.distribution, Jeffreys) for law in self.problem.priors)

    def draft(self, start: sp.Basic, *assume: Value | Boolean) -> "Draft":
        return Draft(start, self, self.facts.adding(*assume))

    def one_step(self, start: sp.Basic, end: sp.Basic, *assume: Boolean) -> Blocks:
        """`start = end`, or nothing if that cannot be verified."""
        draft = self.draft(start, *assume)
        draft.offer(end)
        return draft.display()

    def value(self, term: sp.Basic) -> sp.Expr:
        return inference.value(term, self.model.facts)

    def finite_value(self, term: sp.Basic) -> sp.Expr | None:
        """None if it is infinite or undefined, or cannot be found."""
        try:
            value = self.value(term)
        except SymbayesError:
            return None
        return None if value.has(sp.oo, sp.nan) else value

    def distribution(self, expr: sp.Basic, given: Iterable[sp.Basic]) -> Distribution | None:
        try:
            return inference.distribution(expr, tuple(given), self.model.facts)
        except SymbayesError:
            return None

    def with_data(self, expr: sp.Basic) -> sp.Basic:
        return self.model.values.put(normalise(exact(plain(expr)), self.known), self.data)

    def parents(self, variable: sp.Basic) -> list[sp.Basic]:
        """The variables in its law. For a component of a plate, those of other plates are at the same index."""
        return self.at_index_of(variable, self.model.in_order(self.model.parents(name_of(variable))))

    def at_index_of(self, variable: sp.Basic, names: list[sp.Basic]) -> list[sp.Basic]:
        return [name[variable.indices] if variable.is_Indexed and self.model.is_plate(name) else name for name in names]

    def observed(self) -> list[sp.Basic]:
        """The data as events such as x = 1 where they are single counts, and otherwise by name."""
        values = self.facts.values
        counts = [x for x in self.data if isinstance(values.get(x), sp.Expr) and self.laws[x].distribution.discrete]
        return [sp.Eq(x, values[x], evaluate=False) if x in counts else x for x in self.data]

    def plugged_in(self, unknowns: Iterable[sp.Basic]) -> tuple[sp.Eq, ...]:
        """The events that fix these unknowns at their posterior means, or none if they cannot all be written down."""
        events = []
        for x in unknowns:
            if isinstance(x, sp.IndexedBase) or (mean := self.finite_value(Expectation(x, self.data))) is None:
                return ()
            if not mean.is_number and isinstance(short := self.abbreviated.get(x), Normal):
                mean = short.mean
            if not (mean.is_number or is_concise(mean)):
                return ()
            is_long = mean.is_number and not (mean.is_Rational and is_plain(mean))
            events.append(sp.Eq(x, decimal(mean, 6) if is_long else self.shown(mean), evaluate=False))
        return tuple(events)

    def children(self, variables: Iterable[sp.Basic], among: Iterable[sp.Basic]) -> list[sp.Basic]:
        names = set(map(name_of, variables))
        return [name for name in among if names & set(map(name_of, self.model.parents(name)))]

    def is_scalar(self, variable: sp.Basic) -> bool:
        """Whether it is one number that an integral, or a sum over whole numbers, can run over."""
        if variable not in self.laws or isinstance(variable, sp.IndexedBase):
            return False
        points = self.model.support(variable).points
        return all(point.is_Integer for point in points) and (not points or points[-1] - points[0] + 1 == len(points))

    def over_all(self, body: sp.Expr, variables: Iterable[sp.Basic]) -> sp.Expr:
        """The integral or the sum over the whole range of each variable."""
        for variable in reversed(list(variables)):
            body = self.over(body, variable, self.model.support(variable))
        return body

    def over(self, body: sp.Expr, variable: sp.Basic, support: Support) -> sp.Expr:
        kind = sp.Sum if support.discrete else sp.Integral
        return kind(body, (variable, self.shown(support.lo), self.shown(support.hi)))

    @functools.cached_property
    def likes_decimals(self) -> bool:
        """Whether the problem was written with decimals, so that its answers should be too."""
        parts = self.problem.parts
        lists = ([given] if isinstance(given, sp.Expr) else given for given in self.facts.values.values())
        values = (value for items in lists for value in itertools.islice(items, 50))
        typed = _DECIMAL.search(f"{parts.get('prior')} {parts.get('likelihood')}")
        return bool(typed) or any(value.is_Rational and value.q > 2 and value != in_decimals(value) for value in values)

    def shown(self, expr: sp.Basic) -> sp.Basic:
        """The expression with its fractions as decimals, if the problem has them so. Exponents keep theirs."""
        if isinstance(expr, Distribution):
            return self._shown_distribution(expr)
        if not self.likes_decimals or isinstance(expr, Rounded | sp.Indexed | sp.IndexedBase | sp.Sum | sp.Product):
            return expr
        if not expr.args:
            return in_decimals(expr)
        args = [self.shown(expr.args[0]), expr.args[1]] if expr.is_Pow else [self.shown(arg) for arg in expr.args]
        if args == list(expr.args):
            return expr
        if expr.is_Add:
            args = [self.shown(term) for term in addends(expr)]
        if expr.is_Add or expr.is_Mul:
            return expr.func._from_args(tuple(args), is_commutative=True)
        return expr.func(*args, evaluate=False) if isinstance(expr, sp.Function | sp.Pow | sp.Rel) else expr.func(*args)

    def brief(self, expr: sp.Expr) -> sp.Expr:
        """The expression, or a decimal if it is a number that is long to write."""
        return decimal(as_float(number(expr))) if has_decimal(expr) and not is_plain(expr) else self.shown(expr)

    def _shown_distribution(self, law: Distribution) -> Distribution:
        if isinstance(law, Density | Discrete):
            return law.func(*map(self.shown, law.args)) if isinstance(law, Discrete) else law
        args = dict(zip(law.keywords, map(self.shown, law.args), strict=True))
        if "sd" in law.spelled and law.spelled["sd"] != 1:
            args["var"] = power(self.shown(law.spelled["sd"]), 2)
        elif "precision" in law.spelled and not law.spelled["precision"].is_number:
            args["var"] = over(1, law.spelled["precision"])
        return law.func(*args.values())


class Draft(Calculation):
    """A proof on a model that was not foreseen, in which a row that cannot be verified is left out."""

    def __init__(self, start: sp.Basic, sheet: Worksheet, facts: Context) -> None:
        super().__init__(start, facts)
        self.sheet = sheet

    def offer(
        self, expression: sp.Basic, *reason: Word, relation: Relation = Relation.EQUAL, over: Iterable[sp.Basic] = ()
    ) -> bool:
        """Whether the proof has now reached the expression. A row that would print like the last is not added."""
        if text(expression) == text(self.last):
            return True
        try:
            self.step(relation, expression, *reason, over=over)
        except SymbayesError as error:
            left_out(error)
            return False
        return True

    def scale(self, expression: sp.Basic, *reason: Word, over: Iterable[sp.Basic] = ()) -> bool:
        """`offer`, with ∝."""
        return self.offer(expression, *reason, relation=Relation.PROPORTIONAL, over=over)

    def arrive(self, result: sp.Expr, *reason: Word, resolving: sp.Expr | None = None) -> bool:
        """End with the exact result where that is worth reading, and with a decimal where it is a number."""
        numeric = has_decimal(result)
        if self.steps and not numeric and is_reordering(result, self.last):
            return True
        rough = any(step.relation is Relation.APPROXIMATE for step in self.steps)
        reached = not rough and self._is_worth_reading(result, numeric) and self.offer(result, *reason)
        is_exact = (short := in_decimals(result)) != result
        if numeric and not (reached and (result.is_Integer or not (is_exact or self.sheet.rounds))):
            relation = Relation.EQUAL if is_exact and not rough else Relation.APPROXIMATE
            shown = short if is_exact else decimal(result, resolving=resolving)
            reached = self.offer(shown, *(() if reached else reason), relation=relation) or reached
        if not reached and self.steps:  # the result may follow from an earlier row, where it does not from the last
            self.steps = self.steps[:-1]
            return self.arrive(result, *reason, resolving=resolving)
        return reached

    def _is_worth_reading(self, result: sp.Expr, numeric: bool) -> bool:
        if not numeric:
            return not result.has(sp.Integral, sp.Dummy)
        if in_decimals(result) != result and (self.sheet.likes_decimals or result.q >= 100):
            return False
        if not self.sheet.rounds:
            return is_concise(result, digits=30)
        return is_plain(result) and not (self.steps and result.has(CDF))

    def display(self, boxed: bool = False) -> Blocks:
        """The chain as a block, or nothing if it has no steps."""
        if boxed and len(self.steps) == 1:
            self.steps = (replace(self.steps[0], reason=()),)
        return (Display(self.chain, boxed),) if self.steps else ()
