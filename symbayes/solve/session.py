"""`Posterior`: the methods by which Python code asks about a posterior."""

from collections.abc import Mapping
from dataclasses import replace
from functools import cached_property
from typing import TYPE_CHECKING, Any

import sympy as sp
from sympy.printing.printer import Printer

from symbayes.algebra.series import normalise
from symbayes.algebra.statistics import Kernel
from symbayes.errors import ModelError
from symbayes.families import Distribution
from symbayes.read.problem import make_problem, with_data
from symbayes.read.problem.asks import read_ask, with_components
from symbayes.read.problem.model import Ask, AskKind, Problem, Stage
from symbayes.render.formula import latex
from symbayes.solve.answers import Answer, answered, shortened
from symbayes.solve.censoring import require_kept, uncensored
from symbayes.solve.setting import Setting
from symbayes.terms.notation import plain
from symbayes.terms.series import SERIES

if TYPE_CHECKING:
    from symbayes.render.derivation import Derivation


def posterior(
    prior: object,
    likelihood: object,
    data: Mapping[Any, object] | None = None,
    *,
    param: object = None,
    support: object = None,
    assume: object = (),
) -> "Posterior":
    """The posterior, from SymPy expressions, `sympy.stats` variables, or the strings of a problem file.

    >>> import symbayes as sb
    >>> from sympy import symbols
    >>> theta = symbols("theta")
    >>> a, b, h, t = symbols("a b h t", positive=True)
    >>> sb.posterior(theta**(a - 1) * (1 - theta)**(b - 1), theta**h * (1 - theta)**t, param=theta).distribution
    Beta(a + h, b + t)
    >>> sb.posterior("theta ~ Beta(2, 2)", "x ~ Binomial(3, theta)", {"x": 2}).mean
    4/7
    """
    return Posterior(make_problem(prior, likelihood, data, param=param, support=support, assume=assume))


class Posterior:
    """A posterior distribution, and the answer to any ask about it.

    Each method takes SymPy expressions or strings, and with one unknown that may be left out. A result is exact if
    it has a closed form, and otherwise a Float.

    >>> import symbayes as sb
    >>> post = sb.posterior("rate ~ Flat(0, oo)", "y[i] ~ Poisson(rate)", {"y": [2, 0, 3]})
    >>> post.distribution, post.mean, post.ask("Var(y_new)")
    (Gamma(6, 3), 2, 8/3)
    >>> post.predictive()
    NegativeBinomial(6, 3/4)
    >>> post.update({"y": [4]}).distribution
    Gamma(10, 4)
    """

    def __init__(self, problem: Problem) -> None:
        self.problem = uncensored(problem) if problem.factors and problem.observed else problem
        self.setting = Setting(self.problem)
        self.distribution, self.facts = self.setting.posterior, self.setting.facts

    @property
    def provisos(self) -> tuple[sp.Basic, ...]:
        """What the symbols must satisfy for the posterior to be proper, beyond what the model says of them."""
        return self.setting.provisos

    @property
    def kernel(self) -> sp.Expr:
        """The posterior density without the factors that are free of the unknowns."""
        model, unknowns = self.setting.model, self.problem.unknowns
        found = plain(model.kernel(unknowns, self.setting.data).value)
        if len(unknowns) == 1 and unknowns[0] in self.setting.scalars and not self.distribution.is_vector:
            return Kernel(found, unknowns[0], model.support(unknowns[0]), model.known).shape()
        return sp.Mul(*(factor for factor in sp.Mul.make_args(found) if factor.has(*unknowns)))

    @property
    def statistics(self) -> dict[sp.Expr, sp.Expr]:
        """The sums, products and extremes of the data through which they enter the posterior, with their values."""
        model, data = self.setting.model, self.setting.data
        found = plain(model.kernel(self.problem.unknowns, data._replace(valued=frozenset())).value)
        runs = [run for run in sp.ordered(found.atoms(*SERIES)) if not model.free(run, data)]
        runs = [sp.Sum(sp.log(run.function), *run.limits) if isinstance(run, sp.Product) else run for run in runs]
        return {run: shortened(model.with_values(normalise(run), data)) for run in runs}

    @cached_property
    def conditionals(self) -> dict[sp.Basic, Distribution]:
        """The full conditional of each unknown; for a plate, that of a general component."""
        return {law.variable: self.setting.conditional(law.variable).value for law in self.problem.priors}

    @property
    def mean(self) -> sp.Basic:
        found = self.distribution
        return found.mean if found.has_moments else self._summary("E")

    @property
    def variance(self) -> sp.Basic:
        return self._summary("Var")

    @property
    def sd(self) -> sp.Basic:
        return self._summary("SD")

    @property
    def mode(self) -> sp.Basic:
        return self._summary("mode")

    @property
    def median(self) -> sp.Basic:
        return self._summary("median")

    def answer(self, ask: str | Ask) -> Answer:
        """The whole answer to an ask, with its number, provisos and note."""
        return answered(read_ask(ask, self.problem) if isinstance(ask, str) else ask, self.setting, {})

    def ask(self, text: str) -> sp.Basic:
        """Any ask of a problem file, such as `"plugin(P(y_new > 5))"`."""
        return self.answer(text).result

    def E(self, expr: object) -> sp.Basic:
        return self._asked("E", expr)

    def Var(self, expr: object) -> sp.Basic:
        return self._asked("Var", expr)

    def SD(self, expr: object) -> sp.Basic:
        return self._asked("SD", expr)

    def Cov(self, left: object, right: object) -> sp.Basic:
        return self._asked("Cov", left, right)

    def P(self, event: object) -> sp.Basic:
        return self._asked("P", event)

    def quantile(self, q: object, of: object = None) -> sp.Basic:
        return self._asked("quantile", self._about(of), q)

    def interval(self, level: object = 0.95, of: object = None) -> sp.Basic:
        """The interval with equal tails."""
        return self._asked("interval", self._about(of), level)

    def hdi(self, level: object = 0.95, of: object = None) -> sp.Basic:
        return self._asked("hdi", self._about(of), level)

    def mle(self, of: object = None) -> sp.Basic:
        return self._asked("mle", self._about(of))

    def evidence(self) -> sp.Basic:
        return self._asked("evidence")

    def marginal(self, of: object = None) -> Distribution:
        """The distribution of one unknown, or of a function of the unknowns."""
        return self._asked("density", self._about(of))

    def predictive(self, of: object = None, plugin: bool = False) -> Distribution:
        """The distribution of the next observation; with `plugin`, at the posterior mean of the unknowns."""
        if of is None and len(self.problem.predictions) != 1:
            names = ", ".join(str(law.name) for law in self.problem.predictions)
            raise ModelError(f"name one of {names}" if names else "a bare likelihood does not say what comes next")
        new = self.problem.predictions[0].name if of is None else of
        return self._asked("density", new, stage="plugin" if plugin else "posterior")

    def update(self, more: Mapping[Any, object]) -> "Posterior":
        """The posterior after more data."""
        problem = uncensored(with_data(self.problem, more))
        require_kept(self.problem, problem)
        return Posterior(problem)

    def subs(self, *args: Any) -> "Posterior":
        """The posterior with values for its symbols. It is solved anew, so each formula is used only where it holds."""
        pairs = [args] if len(args) == 2 else args[0].items() if isinstance(args[0], Mapping) else args[0]
        parts = dict(self.problem.parts)
        parts["data"] = {**parts["data"], **{str(symbol): value for symbol, value in pairs}}
        return Posterior(make_problem(**parts))

    def to_scipy(self) -> Any:
        return self.distribution.to_scipy()

    def to_stats(self, name: str | None = None) -> sp.Expr:
        return self.distribution.to_stats(name or str(self._about(None)))

    @cached_property
    def derivation(self) -> "Derivation":
        """The worked solution, in which each step has been verified."""
        from symbayes.solve.worked.pages import worked_solution  # loaded only when someone asks to see it

        return worked_solution([(self.setting, ())])

    def plot(self, ax: Any = None) -> Any:
        """Draw the prior, the likelihood and the posterior on Matplotlib axes, and return those."""
        from symbayes.render.plots import draw
        from symbayes.solve.worked.plots import posterior_plot

        return draw(posterior_plot(self.problem), ax)

    def _about(self, of: object) -> object:
        if of is None and len(self.problem.unknowns) > 1:
            raise ModelError(f"there are several unknowns; name one of {', '.join(map(str, self.problem.unknowns))}")
        return self.problem.unknowns[0] if of is None else of

    def _summary(self, kind: AskKind) -> sp.Basic:
        """A summary of the unknown, or a Tuple with that of each."""
        found = [self._asked(kind, self.setting.model.laws[name].variable) for name in self.problem.unknowns]
        return found[0] if len(found) == 1 else sp.Tuple(*found)

    def _asked(self, kind: AskKind, *args: object, stage: Stage = "posterior") -> sp.Basic:
        if any(isinstance(arg, str) for arg in args):
            ask = read_ask(f"{kind}({', '.join(map(str, args))})", self.problem)
            return self.answer(replace(ask, stage=stage)).result
        own = with_components(sp.Tuple(*map(self._in_our_symbols, args)), self.problem)
        return self.answer(Ask(kind, kind, tuple(own), stage)).result

    def _in_our_symbols(self, arg: object) -> sp.Basic:
        """The caller's expression, with each symbol or `sympy.stats` variable as the model has that name."""
        expr = sp.sympify(arg, strict=True)
        names, changes = self.problem.names, {}
        for node in sp.preorder_traversal(expr):
            if node.is_Float:
                changes[node] = sp.Rational(repr(float(node)))
            elif node.is_symbol and not node.is_Indexed and isinstance(meant := names.get(node.name), sp.Expr):
                changes[node] = meant.base if meant.is_Indexed and isinstance(node, sp.IndexedBase) else meant
        return expr.xreplace(changes)

    def __reduce__(self) -> tuple[type, tuple[Problem]]:
        return Posterior, (self.problem,)

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Posterior):
            return False
        return self.problem.unknowns == other.problem.unknowns and self.distribution == other.distribution

    def __hash__(self) -> int:
        return hash(self.distribution)

    def __repr__(self) -> str:
        return f"Posterior({', '.join(map(str, self.problem.unknowns))} ~ {shortened(self.distribution)})"

    def _latex(self, printer: Printer) -> str:
        left = ", ".join(map(latex, self.problem.unknowns))
        right = ", ".join(map(latex, self.problem.observed)) or r"\text{data}"
        return rf"{left} \mid {right} \sim {latex(shortened(self.distribution))}"

    def _repr_mimebundle_(self, **options: Any) -> Any:
        return self.derivation._repr_mimebundle_(**options)
