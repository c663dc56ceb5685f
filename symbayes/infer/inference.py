"""Any probability term, worked out on the laws in some facts. Solving, proving and checking all ask here."""

import threading
from collections import OrderedDict
from collections.abc import Iterable

import sympy as sp
from sympy.logic.boolalg import Boolean

from symbayes.algebra.series import normalise
from symbayes.algebra.simplify import tidy
from symbayes.algebra.special import elementary
from symbayes.context.context import Context
from symbayes.context.facts import Law
from symbayes.errors import SymbayesError, UndecidedError
from symbayes.families import Distribution, Likelihood
from symbayes.infer import expectation
from symbayes.infer.estimates import estimates
from symbayes.infer.jeffreys import Fisher, fisher
from symbayes.infer.model import Given, Model, observing
from symbayes.infer.network import Network, Variable
from symbayes.infer.transforms import law_of
from symbayes.terms.building import build
from symbayes.terms.names import Name, Sort, is_prediction
from symbayes.terms.notation import Indicator, plain
from symbayes.terms.probability import Covariance, Expectation, Median, Mode, Parts, Probability, Term, Variance
from symbayes.terms.relations import relation
from symbayes.terms.symbols import is_variable, name_of

DATA = sp.Symbol("data")  # what a likelihood that is given as a bare expression is the density of
_KEPT_MODELS = 16
_recent = threading.local()


def model_of(facts: Context) -> Model:
    """The model of some facts, which remembers what has been worked out on it."""
    models: OrderedDict[int, Model] = _recent.__dict__.setdefault("models", OrderedDict())
    if id(facts) not in models:
        models[id(facts)] = Model(facts)  # the model holds the facts, so their id is not reused
        if len(models) > _KEPT_MODELS:
            models.popitem(last=False)
    models.move_to_end(id(facts))
    models[id(facts)].known.provisos.clear()
    return models[id(facts)]


def with_factors(facts: Context, factors: Iterable[sp.Expr], name: sp.Symbol = DATA) -> Context:
    """The facts with bare expressions as the likelihood of one more variable."""
    factors = tuple(factors)
    if not factors:
        return facts
    return facts.adding(Law(name, Likelihood(sp.Mul._from_args(factors, is_commutative=True))))


def value(term: sp.Basic, facts: Context) -> sp.Expr:
    """A term, or an expression with terms in it, on the model. It has an Integral or a Sum if it has no closed form."""
    model = model_of(facts)
    try:
        return model.known.refined(elementary(_value(model, term)))
    except UndecidedError:
        raise
    except SymbayesError as error:
        raise UndecidedError(str(error)) from None


def provided_value(term: sp.Basic, facts: Context) -> tuple[sp.Expr, tuple[Boolean, ...]]:
    """A value, and what its formula needs of the symbols."""
    known = model_of(facts).known
    return value(term, facts), tuple(dict.fromkeys(known.provisos))


def kernel(variables: Parts, given: Parts, facts: Context) -> sp.Expr:
    """p(variables | given) up to a factor that is free of the variables. The priors may be improper."""
    model = model_of(facts)
    asked = [_variable(model, part) for part in Probability(variables).parts]
    return plain(model.kernel(asked, _given(model, Probability((), given).given, apart_from=asked)))


def distribution(variable: sp.Basic, given: Parts, facts: Context) -> Distribution:
    """The distribution of a variable, or of an expression in some. It is a `Density` if it has no name."""
    model = model_of(facts)
    expr = variable if variable in model.laws else model.cleaned(variable)
    return law_of(model, expr, _given(model, Probability((), given).given, apart_from=[expr]))


def mle(expr: sp.Expr, facts: Context, factors: Iterable[sp.Expr] = ()) -> sp.Expr:
    """The maximum likelihood estimate. The data are the variables that have a value or that nothing depends on."""
    model = model_of(with_factors(facts, factors))
    parents = {name_of(parent) for name in model.laws for parent in model.parents(name)}
    observed = [name for name in model.laws if name in facts.values or name not in parents]
    return estimates(model, expr, observing(name for name in observed if not is_prediction(name)))[0]


def jeffreys(variable: sp.Symbol, facts: Context) -> Fisher:
    """How Jeffreys' prior for a variable follows from the laws that depend on it."""
    others = facts.without(*(law for law in facts.laws if law.name == variable))
    return fisher(variable, Network(others.adding(Name(variable, Sort.RANDOM))))


def _value(model: Model, expr: sp.Basic) -> sp.Expr:
    if not expr.has(Term):
        return expr
    if not isinstance(expr, Term):
        return build(expr.func, *(_value(model, arg) for arg in expr.args))
    given = _given(model, expr.given)
    if isinstance(expr, Probability):
        return _probability(model, expr.parts, given)
    # A term inside another is a function of its own condition, which the outer one may average over.
    symbolic = Model(model.facts.without_values(model.variables)) if any(a.has(Term) for a in expr.args[:-1]) else model
    inner = [model.cleaned(_value(symbolic, arg)) for arg in expr.args[:-1]]
    if isinstance(expr, Expectation):
        return tidy(expectation.mean(model, inner[0], given))
    if isinstance(expr, Variance):
        return expectation.variance(model, inner[0], given)
    if isinstance(expr, Covariance):
        return expectation.covariance(model, inner[0], inner[1], given)
    if isinstance(expr, Mode):
        return law_of(model, inner[0], given).find_mode(model.known)
    if isinstance(expr, Median):
        return expectation.quantile(model, inner[0], sp.S.Half, given)
    raise UndecidedError(f"{expr} is not a number")


def _variable(model: Model, part: sp.Basic) -> Variable:
    part = part.base[model.values.put(part.indices[0])] if part.is_Indexed and len(part.indices) == 1 else part
    if not is_variable(part) or model.variables(part) != {part}:
        raise UndecidedError(f"the model does not give the density of {part}")
    return part


def _given(model: Model, parts: Iterable[sp.Basic], apart_from: Iterable[sp.Basic] = ()) -> Given:
    variables, pinned, events = set(), {}, []
    for part in (each for joined in parts for each in (joined.args if isinstance(joined, sp.And) else [joined])):
        if (
            isinstance(part, sp.Eq)
            and is_variable(part.lhs)
            and model.variables(part.lhs)
            and not model.variables(part.rhs)
        ):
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


def _probability(model: Model, parts: Iterable[sp.Basic], given: Given) -> sp.Expr:
    variables = [_variable(model, part) for part in parts if isinstance(part, sp.Expr)]
    event = sp.And(*(model.cleaned(part) for part in parts if not isinstance(part, sp.Expr)))
    if any(model.is_within(variable, given.variables) for variable in variables):
        raise UndecidedError("a variable stands on both sides of the bar")
    for equation in event.atoms(sp.Eq):
        if any(model.law(v) and not model.support(v).discrete for v in model.free(equation, given)):
            raise UndecidedError(f"{equation.lhs} is continuous, so this may mean a density or a probability of zero")
    wider = given._replace(variables=given.variables.union(variables), valued=given.valued.union(variables))
    chance = sp.S.One if event is sp.true else expectation.probability(model, event, wider)
    return chance * _density(model, variables, given, wider) if variables else chance


def _density(model: Model, variables: list[Variable], given: Given, wider: Given) -> sp.Expr:
    x = variables[0]
    if len(variables) == 1 and not model.is_plate(x) and not model.required(x).distribution.is_vector:
        found = model.distribution(x, given)
        if found.family is not None and found.proper:
            usual = model.support(x)
            ends = zip(found.support[:2], usual[:2], (sp.Ge, sp.Le), strict=True)
            gates = [
                Indicator(relation(kind, x, end))
                for end, outer, kind in ends
                if end != outer and not found.support.points
            ]
            return model.with_values(sp.Mul(found.density(x), *gates), wider)
    return normalise(model.density(variables, given), model.known)
