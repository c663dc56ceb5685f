"""The values that a stated model gives to probability terms."""

from contextlib import suppress

import sympy as sp

from symbayes.algebra.assumptions import Assumptions
from symbayes.algebra.series import normalise
from symbayes.context.context import Context
from symbayes.context.facts import Law, Value
from symbayes.context.graph import ancestors
from symbayes.context.ranges import conditions_of
from symbayes.context.stated import stated_value
from symbayes.errors import SymbayesError, UndecidedError
from symbayes.families import Dirichlet, Distribution
from symbayes.infer import inference
from symbayes.infer.operators import Provided, closed
from symbayes.infer.queries import prepared, without_data
from symbayes.infer.supports import ranged
from symbayes.kernel.rules.independence import Dependence
from symbayes.terms.building import rebuilt, substitute
from symbayes.terms.notation import Indicator
from symbayes.terms.probability import Covariance, Expectation, Mode, NamedDensity, Probability, Term, Variance
from symbayes.terms.symbols import is_variable, name_of, unknowns


def with_values(expr: sp.Basic, model: Context, over: tuple[sp.Basic, ...] = ()) -> sp.Basic:
    """Each term that the model determines, as its value. A density of `over` may lose its normalising constant."""
    if over and isinstance(expr, Probability | sp.Mul):
        factors = (_kernel(factor, model, over) or _valued(factor, model) for factor in sp.Mul.make_args(expr))
        return sp.Mul(*factors)
    return _valued(expr, model)


def _valued(expr: sp.Basic, model: Context) -> sp.Basic:
    if isinstance(expr, sp.Integral) and expr.function.has(vector := sp.IndexedBase(expr.variables[-1])):
        return _over_simplex(expr, vector, model)
    if isinstance(expr, sp.Integral | sp.Sum):
        expr = ranged(expr, model)
    if not expr.has(Term, NamedDensity, sp.Integral, sp.Sum):
        return expr
    if isinstance(expr, NamedDensity):
        return _named_density(_valued(expr.args[0], model), _valued(expr.args[1], model))
    if isinstance(expr, Term):
        return _term(expr, model)
    bound = getattr(expr, "variables", ()) if not isinstance(expr, sp.Limit) else ()
    inner = without_data(model, set(map(name_of, bound)))
    return rebuilt(expr, (_valued(arg, inner) for arg in expr.args))


def _over_simplex(integral: sp.Integral, vector: sp.IndexedBase, model: Context) -> sp.Expr:
    laws = [law.distribution for law in model.laws if law.name == vector]
    laws += (density.args[1] for density in integral.atoms(NamedDensity) if density.args[0] == vector)
    known = Assumptions([*model.conditions, *(c for law in laws for c in conditions_of(Law(vector, law)))])
    if laws and isinstance(laws[0], Dirichlet) and len(integral.limits) == 1:
        body = normalise(closed(_valued(integral.function, model), model.conditions).value, known)
        if not body.has(Term) and (found := laws[0].updated(body, vector, known)):
            return found[1]
    raise UndecidedError(f"the integral over the vector {vector} has no form that is known")


def _named_density(x: sp.Basic, law: Distribution) -> sp.Expr:
    if isinstance(x, sp.Tuple | sp.IndexedBase) != law.is_vector:
        raise UndecidedError(f"{law.name} is not a distribution of {x}")
    if law.is_vector:
        return law.density(x)
    bounds = [c for c in law.support.conditions(x, closed=True) if len(unknowns(c)) > 1 and isinstance(c, sp.Rel)]
    return law.density(x) * sp.Mul(*map(Indicator, bounds))


def _term(term: Term, model: Context) -> sp.Basic:
    if not isinstance(term, Probability):
        # Inside an average, a variable is observed only if the average is given it.
        averaged = model.variables - set(map(name_of, term.given))
        bodies = (_valued(body, without_data(model, averaged)) for body in term.args[:-1])
        term = rebuilt(term, (*(closed(body, model.conditions).value for body in bodies), term.given))
        fixed = {part.lhs if isinstance(part, sp.Eq) else part for part in term.given}
        graph = Dependence(model, term)
        is_fixed = isinstance(term, Expectation | Variance) and graph.covers(fixed, graph.variables(term.expr))
        if is_fixed and not term.expr.has(Term):
            known = substitute(term.expr, dict(part.args for part in term.given if isinstance(part, sp.Eq)))
            return known if isinstance(term, Expectation) else sp.S.Zero
    if (stated := _stated(term, model)) is not None:
        return _valued(stated, model.without(Value(term, stated)))
    try:
        return _determined(term, model)
    except UndecidedError:
        return _given_the_rest(term, model)


def _stated(term: Term, model: Context) -> sp.Basic | None:
    """The value that was stated for this term, for its general form, or for each of several observations."""
    if found := stated_value(term, model):
        return found[1]
    if not isinstance(term, Probability) or len(term.parts) != 1:
        return None
    (wanted,) = term.parts
    for key, value in model.values.items():
        if not isinstance(key, Probability) or len(key.parts) != 1 or set(key.given) != set(term.given):
            continue
        if isinstance(part := key.parts[0], sp.Indexed) and part.indices[0].is_Symbol and name_of(wanted) == part.base:
            if wanted == part.base:
                return sp.Product(value, (part.indices[0], 1, sp.Symbol("n")))
            return substitute(value, {part.indices[0]: wanted.indices[0]})
    return None


def _determined(term: Term, model: Context) -> sp.Basic:
    if isinstance(term, Probability) and len(term.parts) == 1:
        quantity, *value = term.parts[0].args if isinstance(term.parts[0], sp.Eq) else (term.parts[0],)
        if isinstance(quantity, sp.Expr) and not is_variable(quantity):
            law = named(quantity, term.given, model)
            if law is None or not (value or law.discrete is False):
                raise UndecidedError(f"the distribution of {quantity} could not be derived")
            if not law.discrete:
                return law.density(value[0] if value else quantity)
    vectors = (law.name for law in model.laws if law.distribution.is_vector)
    if isinstance(term, Mode) and name_of(term.expr) in vectors:
        raise UndecidedError("the mode of a component may mean that of its marginal or of the whole vector")
    term, model, moves = prepared(term, model)
    found = inference.derived(term, model)
    value, provisos = found.value * _bounds(term, model), found.conditions
    if not (model.customary or isinstance(term, Probability)):
        provisos = ()  # in a proof, every moment is taken to be finite
    return substitute(Provided(value, sp.Tuple(*provisos)) if provisos else value, moves)


def _bounds(term: Term, model: Context) -> sp.Expr:
    """The indicator that the variables of a density lie within ends that are constants with no value."""
    parts = term.parts if isinstance(term, Probability) else ()
    laws = (law for law in model.laws if law.variable in parts and law.name not in model.values)
    supports = ((law.variable, law.distribution.support) for law in laws if not law.distribution.discrete)
    ends = (end for x, support in supports for end in support.conditions(x, closed=True))
    return sp.Mul(*(Indicator(c) for c in ends if len(unknowns(c)) > 1 and len(unknowns(c) & model.variables) == 1))


def _kernel(term: sp.Basic, model: Context, over: tuple[sp.Basic, ...]) -> sp.Basic | None:
    """A density without its constant, where that constant is free of `over`."""
    moving = set(map(name_of, over))
    if isinstance(term, NamedDensity) and not unknowns(term.args[1]) & moving and not term.args[1].proper:
        return term.args[1].shape(term.args[0])
    if not isinstance(term, Probability) or unknowns(term.given) & moving:
        return None
    if not all(map(is_variable, term.parts)) or _stated(term, model) is not None:
        return None
    with suppress(UndecidedError):
        asked, facts, moves = prepared(term, model)
        return substitute(inference.kernel(asked.parts, asked.given, facts) * _bounds(asked, facts), moves)
    if term.given:  # Bayes' rule, on a likelihood that was stated as a formula
        factors = [_valued(Probability(term.given, term.parts), model), _valued(Probability(term.parts), model)]
        return None if any(factor.has(Term) for factor in factors) else sp.Mul(*factors)
    return None


def _given_the_rest(term: Term, model: Context) -> sp.Basic:
    """Average over the variables that have laws, and leave the average over the others."""
    modelled = {law.name for law in model.laws}
    inside = unknowns(sp.Tuple(*term.args[:-1]))
    is_moment = isinstance(term, Expectation | Variance | Covariance)
    if not is_moment or not inside & modelled or unknowns(term.given) & modelled:
        return term
    rest = sorted((ancestors(inside, model) | inside) & model.random, key=str)
    try:
        if isinstance(term, Expectation):
            return Expectation(_determined(Expectation(term.expr, rest), model), term.given) if rest else term
        a, b = term.args[0], term.args[-2]
        both, first, second = (_determined(Expectation(x, rest), model) for x in (a * b, a, b))
    except UndecidedError:
        return term
    return Expectation(both, term.given) - Expectation(first, term.given) * Expectation(second, term.given)


def named(quantity: sp.Basic, given: sp.Tuple, model: Context) -> Distribution | None:
    """The distribution of a quantity, if the model gives it one."""
    try:
        term, facts, moves = prepared(Expectation(quantity, given), model)
        return substitute(inference.distribution(quantity, term.given, facts), moves)
    except SymbayesError:
        return None


def why_open(term: Term, model: Context) -> str:
    try:
        _determined(term, model)
    except SymbayesError as error:
        return str(error)
    return "one of them depends on a distribution that is not stated"
