"""Any probability term, worked out on the laws in some facts. Solving, proving and checking all ask here."""

from collections.abc import Iterable

import sympy as sp

from symbayes.algebra.roots import indicators
from symbayes.algebra.series import normalise
from symbayes.algebra.simplify import tidy
from symbayes.algebra.special import elementary
from symbayes.budget import remembered
from symbayes.calculus import summaries
from symbayes.calculus.summaries import Quantity
from symbayes.context.context import Context
from symbayes.context.facts import Law
from symbayes.errors import SymbayesError, UndecidedError
from symbayes.families import Distribution, Likelihood
from symbayes.infer import expectation
from symbayes.infer.estimates import estimates
from symbayes.infer.jeffreys import jeffreys  # noqa: F401
from symbayes.infer.model import Given, Model, conclude, observing
from symbayes.infer.network import Variable
from symbayes.infer.transforms import law_of
from symbayes.terms.building import build
from symbayes.terms.derived import Derived, Rule, derive
from symbayes.terms.names import is_prediction
from symbayes.terms.notation import plain
from symbayes.terms.probability import Covariance, Expectation, Median, Mode, Parts, Probability, Term, Variance
from symbayes.terms.symbols import is_variable, name_of

DATA = sp.Symbol("data")  # what a likelihood that is given as a bare expression is the density of


@remembered(32)
def model_of(facts: Context) -> Model:
    """The model of some facts, which remembers what has been worked out on it."""
    return Model(facts)


def with_factors(facts: Context, factors: Iterable[sp.Expr], name: sp.Symbol = DATA) -> Context:
    """The facts with bare expressions as the likelihood of one more variable."""
    factors = tuple(factors)
    if not factors:
        return facts
    return facts.adding(Law(name, Likelihood(sp.Mul._from_args(factors, is_commutative=True))))


def derived(term: sp.Basic, facts: Context) -> Quantity:
    """A term, or an expression with terms in it, on the model. It has an Integral or a Sum if it has no closed form."""
    model = model_of(facts)
    try:
        found = _value(model, term)
    except UndecidedError:
        raise
    except SymbayesError as error:
        raise UndecidedError(str(error)) from None
    return found.giving(model.known.refined(elementary(found.value)))


def value(term: sp.Basic, facts: Context) -> sp.Expr:
    return derived(term, facts).value


def kernel(variables: Parts, given: Parts, facts: Context) -> sp.Expr:
    """p(variables | given) up to a factor that is free of the variables. The priors may be improper."""
    model = model_of(facts)
    asked = [_variable(model, part) for part in Probability(variables).parts]
    return plain(model.kernel(asked, _given(model, Probability((), given).given, apart_from=asked)).value)


def distribution(variable: sp.Basic, given: Parts, facts: Context) -> Distribution:
    """The distribution of a variable, or of an expression in some. It is a `Density` if it has no name."""
    model = model_of(facts)
    expr = variable if variable in model.laws else model.cleaned(variable)
    return law_of(model, expr, _given(model, Probability((), given).given, apart_from=[expr])).value


def mle(expr: sp.Expr, facts: Context, factors: Iterable[sp.Expr] = ()) -> sp.Expr:
    """The maximum likelihood estimate. The data are the variables that have a value or that nothing depends on."""
    model = model_of(with_factors(facts, factors))
    parents = {name_of(parent) for name in model.laws for parent in model.parents(name)}
    observed = [name for name in model.laws if name in facts.values or name not in parents]
    return estimates(model, expr, observing(name for name in observed if not is_prediction(name))).value[0]


def _value(model: Model, expr: sp.Basic) -> Quantity:
    if not expr.has(Term):
        return Derived(expr, Rule.GIVEN)
    if not isinstance(expr, Term):
        parts = [_value(model, arg) for arg in expr.args]
        return derive(build(expr.func, *(part.value for part in parts)), Rule.ALGEBRA, *parts, of=expr)
    given = _given(model, expr.given)
    if isinstance(expr, Probability):
        return _probability(model, expr.parts, given)
    # A term inside another is a function of its own condition, which the outer one may average over.
    is_nested = any(arg.has(Term) for arg in expr.args[:-1])
    symbolic = model_of(model.facts.without_values(model.variables)) if is_nested else model
    parts = [_value(symbolic, arg) for arg in expr.args[:-1]]
    found = _summary(model, expr, [model.cleaned(part.value) for part in parts], given)
    if not is_nested:
        return found
    nested = derive(found.value, Rule.ITERATION, *parts, found, of=expr)
    return nested.discharging([c for part in parts for c in part.conditions if model.variables(c)])


def _summary(model: Model, term: Term, inner: list[sp.Expr], given: Given) -> Quantity:
    if isinstance(term, Expectation):
        found = expectation.mean(model, inner[0], given)
        return found.giving(tidy(found.value))
    if isinstance(term, Variance):
        return expectation.variance(model, inner[0], given)
    if isinstance(term, Covariance):
        return expectation.covariance(model, inner[0], inner[1], given)
    if isinstance(term, Mode):
        law = law_of(model, inner[0], given)
        return conclude(Rule.DEFINITION, law, summaries.mode(law.value, model.known), of=term)
    if isinstance(term, Median):
        return expectation.quantile(model, inner[0], sp.S.Half, given)
    raise UndecidedError(f"{term} is not a number")


def _variable(model: Model, part: sp.Basic) -> Variable:
    part = part.base[model.values.put(part.indices[0])] if part.is_Indexed and len(part.indices) == 1 else part
    if not is_variable(part) or model.variables(part) != {part}:
        raise UndecidedError(f"the model does not give the density of {part}")
    return part


def _given(model: Model, parts: Iterable[sp.Basic], apart_from: Iterable[sp.Basic] = ()) -> Given:
    variables, pinned, events = set(), {}, []
    for part in (each for joined in parts for each in (joined.args if isinstance(joined, sp.And) else [joined])):
        is_equation = isinstance(part, sp.Eq) and is_variable(part.lhs)
        if is_equation and model.variables(part.lhs) and not model.variables(part.rhs):
            pinned[_variable(model, part.lhs)] = model.cleaned(part.rhs)
        elif not isinstance(part, sp.Expr):
            events.append(model.cleaned(part))
        elif model.variables(part if is_variable(part) and name_of(part) in model.random else model.cleaned(part)):
            variables.add(_variable(model, part))  # a constant after the bar changes nothing
    if any(isinstance(variable, sp.IndexedBase) for variable in pinned):
        raise UndecidedError("a whole vector is set equal to something after the bar")
    variables.difference_update(apart_from)
    event = sp.And(*(event for event in events if model.variables(event)))
    return Given(frozenset({*variables, *pinned}), frozenset(variables - pinned.keys()), tuple(pinned.items()), event)


def _probability(model: Model, parts: Iterable[sp.Basic], given: Given) -> Quantity:
    variables = [_variable(model, part) for part in parts if isinstance(part, sp.Expr)]
    event = sp.And(*(model.cleaned(part) for part in parts if not isinstance(part, sp.Expr)))
    if any(model.is_within(variable, given.variables) for variable in variables):
        raise UndecidedError("a variable stands on both sides of the bar")
    for equation in event.atoms(sp.Eq):
        if any(model.law(v) and not model.support(v).discrete for v in model.free(equation, given)):
            raise UndecidedError(f"{equation.lhs} is continuous, so this may mean a density or a probability of zero")
    wider = given._replace(variables=given.variables.union(variables), valued=given.valued.union(variables))
    factors = [] if event is sp.true else [expectation.probability(model, event, wider)]
    factors += [_density(model, variables, given, wider)] if variables else []
    return derive(sp.Mul(*(factor.value for factor in factors)), Rule.PRODUCT, *factors)


def _density(model: Model, variables: list[Variable], given: Given, wider: Given) -> Quantity:
    x = variables[0]
    if len(variables) == 1 and not model.is_plate(x) and not model.required(x).distribution.is_vector:
        law = model.distribution(x, given)
        found = law.value
        if found.family is not None and found.proper:
            bounds = [] if found.support.points else indicators(x, found.support, model.support(x))
            return derive(model.with_values(sp.Mul(found.density(x), *bounds), wider), Rule.DECLARED, law)
    density = model.density(variables, given)
    return density.giving(normalise(density.value, model.known))
