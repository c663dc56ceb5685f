"""A solved problem: its posterior, the answers to its asks, and the same for the models that it is compared with."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any

import sympy as sp
from sympy.printing.printer import Printer

from symbayes.algebra.floats import MP, Number
from symbayes.budget import ASK, budget
from symbayes.context.context import Context
from symbayes.errors import SymbayesError
from symbayes.families import Distribution, Joint
from symbayes.infer.expectation import attempted
from symbayes.read.problem import Problem
from symbayes.solve.answers import Answer, answer, shortened
from symbayes.solve.session import Posterior
from symbayes.terms.notation import Indicator

if TYPE_CHECKING:
    from symbayes.render.derivation import Derivation


@dataclass(frozen=True)
class Solution:
    """The posterior and the answers of a problem. `alternatives` are the solutions under the other models.

    >>> from symbayes.read.problem import make_problem
    >>> from symbayes.solve import solve
    >>> solution = solve(make_problem("p ~ Beta(2, 2)", "x ~ Binomial(3, p)", {"x": 2}, ask="E(p)"))
    >>> solution.posterior.distribution, solution.answers[0].exact
    (Beta(4, 3), 4/7)
    """

    posterior: Posterior
    answers: tuple[Answer, ...]
    alternatives: tuple["Solution", ...] = ()

    @property
    def problem(self) -> Problem:
        return self.posterior.problem

    @property
    def facts(self) -> Context:
        return self.posterior.facts

    @property
    def error(self) -> str | None:
        """Why the first ask that has no answer has none."""
        failed = (found for each in (self, *self.alternatives) for found in each.answers if found.error)
        return next(map(_line, failed), None)

    @cached_property
    def derivation(self) -> "Derivation":
        from symbayes.solve.worked.pages import worked_solution  # loaded only when someone asks to see it

        return worked_solution([(each.posterior.setting, each.answers) for each in (self, *self.alternatives)])

    def json(self) -> dict[str, Any]:
        described = _distribution(self.posterior.distribution)
        if self.posterior.provisos:
            described["provided"] = list(map(_text, self.posterior.provisos))
        if isinstance(self.posterior.distribution, Joint) and self.posterior.distribution.family is None:
            conditionals = attempted(lambda: self.posterior.conditionals) or {}
            described["conditionals"] = {str(name): _distribution(found) for name, found in conditionals.items()}
        record: dict[str, Any] = {"error": self.error, "posterior": described, "answers": [*map(_answer, self.answers)]}
        if self.problem.notes:
            record["notes"] = list(self.problem.notes)
        if self.alternatives:
            record["label"] = self.problem.label
            record["compare"] = [{"label": other.problem.label, **other.json()} for other in self.alternatives]
        return record

    def __reduce__(self) -> tuple[Any, ...]:
        return solve, (self.problem,)

    def __repr__(self) -> str:
        return "\n".join([repr(self.posterior), *map(_line, self.answers)])

    def _latex(self, printer: Printer) -> str:
        return self.posterior._latex(printer)

    def _repr_mimebundle_(self, **options: Any) -> Any:
        return self.derivation._repr_mimebundle_(**options)


def solve(problem: Problem) -> Solution:
    """An ask that cannot be answered gets an `error`; a model that has no posterior raises one."""
    posteriors = [_posterior(each, problem) for each in (problem, *problem.alternatives)]
    settings = {found.problem.label: found.setting for found in posteriors}
    answers = [tuple(answer(ask, found.setting, settings) for ask in found.problem.asks) for found in posteriors]
    return Solution(posteriors[0], answers[0], tuple(map(Solution, posteriors[1:], answers[1:])))


def _posterior(problem: Problem, main: Problem) -> Posterior:
    try:
        with budget(ASK):
            return Posterior(problem)
    except SymbayesError as error:
        places = [main.file, f"compare {problem.label}" if main.alternatives else "", str(error)]
        raise type(error)(": ".join(filter(None, places))) from None


def _line(found: Answer) -> str:
    return f"{found.ask.text}: {found.error}" if found.error else f"{found.ask.text} = {found.result}"


def _text(expr: sp.Basic) -> str:
    """SymPy's `str`, in which an indicator is a Piecewise so that SymPy can read it back."""
    return str(shortened(expr).replace(Indicator, lambda condition: sp.Piecewise((1, condition), (0, True))))


def _distribution(distribution: Distribution) -> dict[str, Any]:
    return {"family": distribution.family, "parameters": {k: _parameter(v) for k, v in distribution.parameters.items()}}


def _parameter(value: sp.Basic) -> Any:
    if isinstance(value, Distribution):
        return _distribution(value)
    return [_parameter(part) for part in value] if isinstance(value, sp.Tuple) else _text(value)


def _answer(found: Answer) -> dict[str, Any]:
    record: dict[str, Any] = {"ask": found.ask.text, "exact": None if found.exact is None else _text(found.exact)}
    values = found.value if isinstance(found.value, tuple) else [found.value]
    record["value"] = list(map(_float, values)) if isinstance(found.value, tuple) else _float(found.value)
    if any(value and MP.isfinite(value) and not 1e-300 < abs(value) < 1e300 for value in values):
        record["decimal"] = ", ".join(MP.nstr(value, 15) for value in values)  # past the range of a double
    extras = {"numerical": found.numerical, "provided": list(map(_text, found.provisos)), "note": found.note}
    if isinstance(found.expression, Distribution):
        extras["distribution"] = _distribution(found.expression)
    return record | {key: extra for key, extra in (extras | {"error": found.error}).items() if extra}


def _float(value: Number | None) -> float | None:
    return None if value is None or not math.isfinite(float(value)) else float(value)
