"""A proof that is written a step at a time. The verifier sees each step as it is added."""

import math
from collections.abc import Iterable, Mapping
from dataclasses import replace
from decimal import Decimal
from fractions import Fraction
from os import PathLike
from typing import Self, TypeAlias

import sympy as sp
from sympy.logic.boolalg import Boolean

from symbayes.context.context import Context, declared_random, values_of
from symbayes.context.facts import DERIVED
from symbayes.derivation.blocks import Display, Section
from symbayes.derivation.steps import Chain, Counterexample, Status, Step, Verdict
from symbayes.errors import ReadError, SymbayesError, UndecidedError
from symbayes.families import Jeffreys
from symbayes.infer import inference
from symbayes.prove.writing import Terminating
from symbayes.read.data import exact_floats
from symbayes.read.problem import Problem, load_problem
from symbayes.render.derivation import Derivation
from symbayes.render.formula import text
from symbayes.terms.building import substitute
from symbayes.terms.notation import Rounded, exact, plain
from symbayes.terms.probability import Covariance, Independent, Probability, Summary
from symbayes.terms.relations import Claim, Relation
from symbayes.terms.symbols import name_of, unknowns
from symbayes.verify.abstract import random_variables
from symbayes.verify.resolve import resolver_for
from symbayes.verify.step import verify

Word: TypeAlias = str | sp.Basic | Claim


class FalseStepError(SymbayesError):
    """A step that was added to a proof is false. `counterexample` holds the values that show it.

    >>> import symbayes as sb
    >>> from sympy import symbols
    >>> x = symbols("x")
    >>> try:
    ...     sb.Proof((x + 1) ** 2).equals(x**2 + 1)
    ... except sb.FalseStepError as error:
    ...     list(error.counterexample.point)
    ['x']
    """

    def __init__(self, message: str, counterexample: Counterexample | None = None) -> None:
        super().__init__(message)
        self.counterexample = counterexample


class Proof:
    """A chain of verified steps from one expression.

    `random` names the random variables, and other symbols are constants; one whose own moment is taken has to be
    named in `constant`. `assume` holds ranges such as `n > 0` and
    `Independent` statements, and `where` gives symbols their definitions. `model` is a posterior, a solution or a
    problem, whose distributions and data the steps may use. A false step raises `FalseStepError`, one that cannot be
    decided raises `UndecidedError`, and neither is added.

    >>> import symbayes as sb
    >>> from sympy import symbols
    >>> X, Y = symbols("X Y")
    >>> proof = sb.Proof(sb.Expectation(X * Y), random=[X, Y])
    >>> proof = proof.equals(sb.Expectation(sb.Expectation(X * Y, given=Y)), "iterated expectations")
    >>> proof = proof.equals(sb.Expectation(Y * sb.Expectation(X, given=Y)), "take out what is known")
    >>> [str(step.verdict.status) for step in proof.steps]
    ['proved', 'proved']
    """

    def __init__(
        self,
        start: sp.Basic,
        model: object = None,
        *,
        random: Iterable[sp.Basic] = (),
        constant: Iterable[sp.Basic] = (),
        assume: Iterable[Boolean | Independent] = (),
        where: Mapping[sp.Basic, sp.Basic] | None = None,
        title: str = "Proof",
    ) -> None:
        assume, values = tuple(assume), {name: _formula(value) for name, value in (where or {}).items()}
        self._model = None if model is None or isinstance(model, Context) else problem_of(model)
        independences = tuple(item for item in assume if isinstance(item, Independent))
        named = (part for statement in independences for side in statement.args for part in side)
        self._constants = frozenset(map(name_of, constant))
        variables = frozenset(map(name_of, random)).union(*map(_named_by, named)) - values.keys()
        own = (*values_of(values), *declared_random(variables), *assume)
        self._own = Context.of(*own)
        self.facts = facts_of(self._model or model).adding(*own)
        self.start = _formula(start)
        self.title = title
        self.steps: tuple[Step, ...] = ()

    @property
    def last(self) -> sp.Basic:
        """The expression that the proof has reached."""
        return self.steps[-1].expression if self.steps else self.start

    def step(self, relation: str, expression: sp.Basic, *reason: Word, over: Iterable[sp.Basic] = ()) -> Self:
        """Add `last RELATION expression`, the relation being one of = ∝ ≈ ~ < ≤ > ≥ ≠. A reason may hold formulas."""
        sign, expression = _relation(relation), _formula(expression)
        if not over and isinstance(start := plain(self.start), Probability):
            over = start.parts
        facts = self._facts_for(expression)
        verdict = self._verdict(self.last, sign, expression, facts, tuple(over))
        if not verdict.holds:
            raise _refusal(f"step {len(self.steps) + 1}, {text(self.last)} {sign} {text(expression)},", verdict)
        self.facts = facts
        self.steps += (Step(sign, expression, reason, verdict),)
        return self

    def _verdict(self, left: sp.Basic, sign: Relation, right: sp.Basic, facts: Context, over: tuple) -> Verdict:
        """Only under ≈ may a decimal be a rounded one."""
        meant = _meant if sign is Relation.APPROXIMATE else lambda side: exact(_meant(side))
        return verify(meant(left), sign, meant(right), facts, over)

    def _facts_for(self, expression: sp.Basic) -> Context:
        """The facts with the variables that a bar or a probability names, which are random in every step."""
        rows = sp.Tuple(self.start, *(step.expression for step in self.steps))
        fresh = random_variables([rows, expression], self.facts) - self.facts.variables - self.facts.values.keys()
        fresh -= {name for law in self.facts.laws for name in unknowns(law.distribution)}
        if late := sorted(fresh & (self._constants | (unknowns(rows) if self.steps else set())), key=str):
            raise ReadError(f"{late[0]} has been taken for a constant, and is now used as random; name it in random")
        facts = self.facts.adding(*declared_random(fresh))
        stated = sp.Tuple(*(law.distribution for law in facts.laws), *facts.values)
        for moment in sp.Tuple(rows, expression, *facts.values.values()).atoms(Summary, Covariance):
            for quantity in moment.args[:-1]:
                inside = unknowns(resolver_for(facts).defined(quantity))
                if not inside & facts.variables and (silent := inside - self._constants - unknowns(stated)):
                    raise ReadError(
                        f"nothing says that {min(map(str, silent))} is random in {text(moment)}; "
                        "name it in random, or else in constant"
                    )
        return facts

    def equals(self, expression: sp.Basic, *reason: Word) -> Self:
        """Add a step with `=`."""
        return self.step(Relation.EQUAL, expression, *reason)

    def proportional(self, expression: sp.Basic, *reason: Word, over: Iterable[sp.Basic] = ()) -> Self:
        """Add a step with `∝`, in the variables `over`, or else in those of the density that starts the proof."""
        return self.step(Relation.PROPORTIONAL, expression, *reason, over=over)

    @property
    def chain(self) -> Chain:
        return Chain(self.start, self.steps)

    @property
    def derivation(self) -> Derivation:
        """The proof with its assumptions, ready to print."""
        from symbayes.prove.statements import assumptions  # it writes models out, with proofs of its own

        formulas = (self.start, *(step.expression for step in self.steps))
        stated = assumptions(self._own, self._model, formulas)
        sections = [Section("Assumptions", stated)] if stated else []
        return Derivation(self.title, (*sections, Section("Proof", (Display(self.chain),))))

    def latex(self) -> str:
        """A whole LaTeX document. `derivation` has the other formats and their options."""
        return self.derivation.latex()

    def __str__(self) -> str:
        return self.derivation.text()

    def _repr_markdown_(self) -> str:
        return self.derivation._repr_markdown_()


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
    used = {
        symbol.name
        for part in (*problem.factors, *(law.distribution for law in problem.priors), *problem.unknowns)
        for symbol in part.atoms(sp.Symbol)
    }
    data = next((name for name in "yxD" if name not in used and not problem.observed), "data")
    facts = inference.with_factors(problem.facts, problem.factors, sp.Symbol(data))
    underived = (law for law in facts.laws if isinstance(law.distribution, Jeffreys))
    priors = (replace(law, distribution=inference.jeffreys(law.name, facts).prior) for law in underived)
    return facts.adding(*priors, source=DERIVED).adding(*problem.predictions)


def _named_by(part: sp.Basic) -> set[sp.Basic]:
    """The variable of one side of an independence, which may be an event such as X > c."""
    return {name_of(item) for item in unknowns(part.lhs if isinstance(part, sp.Rel) else part)}


def _meant(expr: sp.Basic) -> sp.Basic:
    decimals = {decimal: decimal.value for decimal in expr.atoms(Terminating)}
    return substitute(expr, decimals) if decimals else expr


def _relation(sign: str) -> Relation:
    try:
        return Relation({"<=": "≤", ">=": "≥", "!=": "≠"}.get(sign, sign))
    except ValueError:
        raise ReadError(f"{sign!r} is not a relation; use one of {' '.join(Relation)}") from None


def _formula(value: object) -> sp.Basic:
    """Python's numbers are taken in, a float as the decimal that was typed. Text is never parsed."""
    if isinstance(value, float):
        if not math.isfinite(value):
            return sp.sympify(value, strict=True)
        typed = Decimal(repr(float(value)))
        return Rounded(sp.Rational(*typed.as_integer_ratio()), sp.Integer(10) ** typed.as_tuple().exponent)
    if not isinstance(value, sp.Basic | int | Fraction):
        raise ReadError(f"a step must be a SymPy expression or a number, not {type(value).__name__}")
    return exact_floats(sp.sympify(value, strict=True)) if not isinstance(value, sp.Float) else _formula(float(value))


def _refusal(step: str, verdict: Verdict) -> SymbayesError:
    if verdict.status is not Status.WRONG:
        return UndecidedError(f"{step} could not be decided: {verdict.message}")
    return FalseStepError(f"{step} is false: {verdict.message}", verdict.counterexample)
