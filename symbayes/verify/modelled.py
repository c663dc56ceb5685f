"""The values that a stated model gives to probability terms, and the ranges that it gives to sums and integrals."""

import functools
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace

import sympy as sp
from sympy.concrete.expr_with_limits import ExprWithLimits
from sympy.logic.boolalg import Boolean

from symbayes.algebra.bounded import substitute
from symbayes.algebra.known import Known, is_infinite, relation
from symbayes.algebra.notation import Indicator
from symbayes.algebra.sums import normalise
from symbayes.errors import SymbayesError, UndecidedError
from symbayes.families import Dirichlet, Distribution, Support, natural_support
from symbayes.probability import inference
from symbayes.probability.facts import Facts, Law
from symbayes.probability.rules.independence import is_variable, name_of
from symbayes.probability.terms import Covariance, Expectation, Mode, NamedDensity, Probability, Term, Variance
from symbayes.verify.points import any_real, unknowns
from symbayes.verify.rebuilding import closed, rebuilt

INDEX = sp.Symbol("i")
Names = frozenset[sp.Basic]


def with_values(expr: sp.Basic, model: Facts, over: tuple[sp.Basic, ...] = ()) -> sp.Basic:
    """Each term that the model determines, as its value. A density of `over` may lose its normalising constant."""
    if over and isinstance(expr, Probability | sp.Mul):
        factors = (_kernel(factor, model, over) or _valued(factor, model) for factor in sp.Mul.make_args(expr))
        return sp.Mul(*factors)
    return _valued(expr, model)


def _without_data(model: Facts, hidden: Names | set[sp.Basic]) -> Facts:
    kept = {k: v for k, v in model.values.items() if isinstance(k, Term) or not unknowns(k) & hidden}
    return model if len(kept) == len(model.values) else replace(model, values=kept)


def _valued(expr: sp.Basic, model: Facts) -> sp.Basic:
    if isinstance(expr, sp.Integral) and expr.function.has(vector := sp.IndexedBase(expr.variables[-1])):
        return _over_simplex(expr, vector, model)
    if isinstance(expr, sp.Integral | sp.Sum):
        expr = _ranged(expr, model)
    if not expr.has(Term, NamedDensity, sp.Integral, sp.Sum):
        return expr
    if isinstance(expr, NamedDensity):
        return _named_density(_valued(expr.args[0], model), _valued(expr.args[1], model))
    if isinstance(expr, Term):
        return _term(expr, model)
    bound = getattr(expr, "variables", ()) if not isinstance(expr, sp.Limit) else ()
    inner = _without_data(model, set(map(name_of, bound)))
    return rebuilt(expr, (_valued(arg, inner) for arg in expr.args))


def _over_simplex(integral: sp.Integral, vector: sp.IndexedBase, model: Facts) -> sp.Expr:
    laws = [law.distribution for law in model.laws if law.name == vector]
    laws += (density.args[1] for density in integral.atoms(NamedDensity) if density.args[0] == vector)
    known = Known([*model.conditions, *(c for law in laws for c in conditions_of(Law(vector, law)))])
    if laws and isinstance(laws[0], Dirichlet) and len(integral.limits) == 1:
        body = normalise(_valued(integral.function, model), known)
        if not body.has(Term) and (found := laws[0].updated(body, vector, known)):
            return found[1]
    raise UndecidedError(f"the integral over the vector {vector} has no form that is known")


def _named_density(x: sp.Basic, law: Distribution) -> sp.Expr:
    if isinstance(x, sp.Tuple | sp.IndexedBase) != law.is_vector:
        raise UndecidedError(f"{law.name} is not a distribution of {x}")
    if law.is_vector:
        return law.density(x)
    gates = [c for c in law.support.conditions(x, closed=True) if len(unknowns(c)) > 1 and isinstance(c, sp.Rel)]
    return law.density(x) * sp.Mul(*map(Indicator, gates))


def _term(term: Term, model: Facts) -> sp.Basic:
    if not isinstance(term, Probability):
        # Inside an average, a variable is observed only if the average is given it.
        averaged = model.variables - set(map(name_of, term.given))
        term = rebuilt(
            term,
            (
                *(closed(_valued(body, _without_data(model, averaged)), model.conditions) for body in term.args[:-1]),
                term.given,
            ),
        )
        fixed = {part.lhs if isinstance(part, sp.Eq) else part for part in term.given}
        if (
            isinstance(term, Expectation | Variance)
            and unknowns(term.expr) & model.variables <= fixed
            and not term.expr.has(Term)
        ):
            known = substitute(term.expr, dict(part.args for part in term.given if isinstance(part, sp.Eq)))
            return known if isinstance(term, Expectation) else sp.S.Zero
    if (stated := _stated(term, model)) is not None:
        return _valued(stated, replace(model, values={k: v for k, v in model.values.items() if k != term}))
    try:
        return _determined(term, model)
    except UndecidedError:
        return _given_the_rest(term, model)


def _stated(term: Term, model: Facts) -> sp.Basic | None:
    """The value that was stated for this term, or for its general form."""
    general, moves = _unpinned(term, lambda variable, value: True) if isinstance(term, Probability) else (term, {})
    for key, value in model.values.items():
        if type(key) is type(term) and _arrangement(key) == _arrangement(term):
            return value
    for key, value in model.values.items():
        if type(key) is type(general) and _arrangement(key) == _arrangement(general):
            return substitute(value, moves)
        if isinstance(key, Probability) and isinstance(term, Probability) and set(key.given) == set(term.given):
            (part, *others), (wanted, *more) = key.parts, term.parts
            if isinstance(part, sp.Indexed) and part.indices[0].is_Symbol and not others + more:
                if wanted == part.base:  # observations, each with the stated density
                    return sp.Product(value, (part.indices[0], 1, sp.Symbol("n")))
                if isinstance(wanted, sp.Indexed) and wanted.base == part.base:
                    return substitute(value, {part.indices[0]: wanted.indices[0]})
    return None


def _arrangement(term: Term) -> tuple[object, ...]:
    return tuple(frozenset(arg) if isinstance(arg, sp.Tuple) else arg for arg in term.args)


def _unpinned(term: Term, chosen: Callable[[sp.Basic, sp.Basic], bool]) -> tuple[Term, dict[sp.Basic, sp.Basic]]:
    """The term with events such as X = 2 as plain variables, and the values to put in afterwards."""
    moves: dict[sp.Basic, sp.Basic] = {}

    def loosened(part: sp.Basic) -> sp.Basic:
        if isinstance(part, sp.Eq) and is_variable(part.lhs) and part.lhs not in moves and chosen(*part.args):
            moves[part.lhs] = part.rhs
            return part.lhs
        return part

    args = [sp.Tuple(*map(loosened, arg)) if isinstance(arg, sp.Tuple) else arg for arg in term.args]
    return term.func(*args), moves


def _setting(term: Term, model: Facts) -> tuple[Term, Facts]:
    """The term and the laws that decide it: the model's, or those of a conclusion that is given the same data."""
    given = {part for part in term.given if is_variable(part)}
    chosen: dict[sp.Basic, Law] = {}
    data: set[sp.Basic] = set()
    for _ in model.conclusions:
        for conclusion in model.conclusions:
            name, needs = conclusion.law.name, set(conclusion.given)
            if name not in given and name not in chosen and needs <= given | chosen.keys():
                chosen[name] = conclusion.law
                data |= needs - chosen.keys()
    # Given the unknowns, a new observation does not depend on the data.
    spent = {item for c in model.conclusions if c.law.name in given for item in c.given} - {
        law.name for law in model.laws
    }
    if not chosen and given & spent and not term.args[0].has(*spent):
        return term.func(*term.args[:-1], [part for part in term.given if part not in spent]), model
    if chosen:
        names = set(map(name_of, data))
        earlier = _ancestors(names, model) | names
        laws = (*chosen.values(), *(law for law in model.laws if law.name not in earlier and law.name not in chosen))
        wanted = unknowns(sp.Tuple(*term.args[:-1])) & model.variables
        inferred = replace(model, laws=laws, random=model.random.difference(names, chosen), conclusions=())
        unused = given - data - {law.name for law in laws} - _ancestors({law.name for law in laws}, inferred)
        if not unused and _ancestors(wanted, inferred).union(wanted) & chosen.keys():
            return term.func(*term.args[:-1], [part for part in term.given if part not in data]), inferred
    return term, model


def _ancestors(names: set[sp.Basic] | Names, model: Facts) -> set[sp.Basic]:
    parents = {law.name: unknowns(law.distribution) | unknowns(law.count or sp.S.One) for law in model.laws}
    found, pending = set(), list(names)
    while pending:
        fresh = parents.get(pending.pop(), frozenset()) - found
        found |= fresh
        pending += fresh
    return found


def _prepared(term: Term, model: Facts) -> tuple[Term, Facts, dict[sp.Basic, sp.Basic]]:
    """The question to put to the model, the facts that it needs, and the values to put into the answer."""
    laws = {law.name: law for law in (*model.laws, *(conclusion.law for conclusion in model.conclusions))}

    def is_point(variable: sp.Basic, value: sp.Basic) -> bool:
        asked = isinstance(term, Probability) and sp.Eq(variable, value, evaluate=False) in term.parts
        return not asked or (name_of(variable) in laws and not laws[name_of(variable)].distribution.discrete)

    term, moves = _unpinned(term, is_point)
    # A claim given a statistic that holds given all of the data holds as it stands.
    vectors = {
        part: unknowns(part) & laws.keys() for part in term.given if isinstance(part, sp.Expr) and part.has(sp.Sum)
    }
    vectors = {part: names for part, names in vectors.items() if not term.args[0].has(*names)}
    vectors |= {
        part: [part.base] for part in term.given if part.is_Pow and part.base in laws and part.exp in (-1, sp.S.Half)
    }
    if vectors:
        term = term.func(*term.args[:-1], [new for old in term.given for new in vectors.get(old, [old])])
    term, model = _setting(term, _without_data(model, set(map(name_of, moves))))
    names = {law.name for law in model.laws}
    described = names | _ancestors(names, model)
    given = [part for part in term.given if unknowns(part) & model.variables]
    asked = unknowns(sp.Tuple(*term.args[:-1]))
    if (not asked & (names | set(map(name_of, given))) and asked & model.variables) or term.atoms(Term) != {term}:
        raise UndecidedError("no distribution is stated for " + ", ".join(sorted(map(str, asked & model.variables))))
    if strangers := unknowns(sp.Tuple(*term.given)) - described:
        raise UndecidedError(f"the model does not mention {', '.join(sorted(map(str, strangers)))}")
    data = {key: value for key, value in model.values.items() if not isinstance(key, Term)}
    numbers = {
        variable: value
        for variable, value in moves.items()
        if value.is_number and variable in given and variable in names
    }
    model = _shared(replace(model, values=data | numbers, conclusions=(), independences=()))
    return term.func(*term.args[:-1], given), model, moves


@functools.lru_cache(maxsize=16)
def _shared(facts: Facts) -> Facts:
    """One object for equal facts, since what has been inferred is remembered by identity."""
    return facts


def _determined(term: Term, model: Facts) -> sp.Basic:
    if isinstance(term, Probability) and len(term.parts) == 1:
        quantity, *value = term.parts[0].args if isinstance(term.parts[0], sp.Eq) else (term.parts[0],)
        if isinstance(quantity, sp.Expr) and not is_variable(quantity):
            law = named(quantity, term.given, model)
            if law is None or not (value or law.discrete is False):
                raise UndecidedError(f"the distribution of {quantity} could not be derived")
            if not law.discrete:
                return law.density(value[0] if value else quantity)
    if isinstance(term, Mode) and any(
        law.name == name_of(term.expr) and law.distribution.is_vector for law in model.laws
    ):
        raise UndecidedError("the mode of a component may mean that of its marginal or of the whole vector")
    term, model, moves = _prepared(term, model)
    return substitute(inference.value(term, model) * _gates(term, model), moves)


def _gates(term: Term, model: Facts) -> sp.Expr:
    """The indicator that the variables of a density lie within ends that are constants with no value."""
    laws = (
        law
        for law in model.laws
        if isinstance(term, Probability) and law.variable in term.parts and law.name not in model.values
    )
    ends = (
        c
        for law in laws
        if not law.distribution.discrete
        for c in law.distribution.support.conditions(law.variable, closed=True)
    )
    return sp.Mul(*(Indicator(c) for c in ends if len(unknowns(c)) > 1 and len(unknowns(c) & model.variables) == 1))


def _kernel(term: sp.Basic, model: Facts, over: tuple[sp.Basic, ...]) -> sp.Basic | None:
    """A density without its constant, where that constant is free of `over`."""
    if (
        isinstance(term, NamedDensity)
        and not unknowns(term.args[1]) & set(map(name_of, over))
        and not term.args[1].proper
    ):
        return term.args[1].shape(term.args[0])
    if not isinstance(term, Probability) or unknowns(term.given) & set(map(name_of, over)):
        return None
    if not all(map(is_variable, term.parts)) or _stated(term, model) is not None:
        return None
    try:
        asked, facts, moves = _prepared(term, model)
        return substitute(inference.kernel(asked.parts, asked.given, facts), moves)
    except UndecidedError:
        pass
    if term.given:  # Bayes' rule, on a likelihood that was stated as a formula
        factors = [_valued(Probability(term.given, term.parts), model), _valued(Probability(term.parts), model)]
        return None if any(factor.has(Term) for factor in factors) else sp.Mul(*factors)
    return None


def _given_the_rest(term: Term, model: Facts) -> sp.Basic:
    """Average over the variables that have laws, and leave the average over the others."""
    lawful = {law.name for law in model.laws}
    inside = unknowns(sp.Tuple(*term.args[:-1]))
    if (
        not isinstance(term, Expectation | Variance | Covariance)
        or not inside & lawful
        or unknowns(term.given) & lawful
    ):
        return term
    rest = sorted((_ancestors(inside, model) | inside) & model.random, key=str)
    try:
        if isinstance(term, Expectation):
            return Expectation(_determined(Expectation(term.expr, rest), model), term.given) if rest else term
        a, b = term.args[0], term.args[-2]
        both, first, second = (_determined(Expectation(x, rest), model) for x in (a * b, a, b))
    except UndecidedError:
        return term
    return Expectation(both, term.given) - Expectation(first, term.given) * Expectation(second, term.given)


def named(quantity: sp.Basic, given: sp.Tuple, model: Facts) -> Distribution | None:
    """The distribution of a quantity, if the model gives it one."""
    try:
        term, facts, moves = _prepared(Expectation(quantity, given), model)
        return substitute(inference.distribution(quantity, term.given, facts), moves)
    except SymbayesError:
        return None


def why_open(term: Term, model: Facts) -> str:
    try:
        _determined(term, model)
    except SymbayesError as error:
        return str(error)
    return "one of them depends on a distribution that is not stated"


def _support_of(variable: sp.Basic, body: sp.Basic, model: Facts) -> tuple[Support | None, bool]:
    """The range of a variable of integration, and whether the integrand holds a density that is 0 outside it."""
    for density in sorted(body.atoms(NamedDensity), key=str):
        if density.args[0] == variable:
            return density.args[1].support, True
    parts = [part for term in body.atoms(Probability) for part in term.parts]
    owner = next((part.lhs for part in parts if isinstance(part, sp.Eq) and part.rhs == variable), variable)
    for law in (*(conclusion.law for conclusion in model.conclusions), *model.laws):
        if law.name == name_of(owner):
            support = law.distribution.support
            if unknowns(sp.Tuple(*support[:2])) & model.variables and law in model.laws:  # it must hold every case
                support = inference.model_of(_shared(replace(model, values={}, conclusions=()))).support(law.variable)
            return support, any(part.has(variable) for part in parts if is_variable(part) or isinstance(part, sp.Eq))
    return None, False


def _ranged(series: ExprWithLimits, model: Facts) -> sp.Basic:
    """A sum or integral with no limits runs over the variable's support, and a density is 0 beyond it."""
    kind, limits = sp.Sum if isinstance(series, sp.Sum) else sp.Integral, []
    for variable, *ends in series.limits:
        unstated = not ends or (kind is sp.Sum and ends == [-sp.oo, sp.oo])
        support, has_density = _support_of(variable, series.function, model)
        if support is None and unstated and not series.has(Term) and not series.atoms(sp.core.function.AppliedUndef):
            support = _natural(series.function, variable, model, kind is sp.Sum)
        if support is not None and (unstated or has_density):
            known = Known(model.conditions)
            lo, hi = ends if not unstated else support[:2]
            ends = [known.larger(lo, support.lo), known.smaller(hi, support.hi)]
            if support.points and not all(point.is_Integer for point in support.points) and len(series.limits) == 1:
                return sp.Add(*(sp.Subs(series.function, variable, point) for point in support.points))
            kind = sp.Sum if support.discrete and len(series.limits) == 1 else kind
        limits.append((variable, *ends))
    return (
        kind(series.function, *limits)
        if [tuple(old) for old in series.limits] != limits or not isinstance(series, kind)
        else series
    )


def _natural(body: sp.Expr, variable: sp.Symbol, model: Facts, discrete: bool) -> Support | None:
    conditions = [*model.conditions, *(c for law in model.laws for c in conditions_of(law))]
    if discrete:
        return Support(sp.S.Zero, sp.oo, True) if body.has(sp.factorial(variable)) else None
    try:
        return natural_support(body, variable, conditions)
    except SymbayesError:
        return None


def conditions_of(law: Law) -> Iterator[Boolean]:
    """What a law requires of its variable and of its parameters."""
    distribution = law.distribution
    variable = (
        law.variable[INDEX] if distribution.is_vector and isinstance(law.variable, sp.IndexedBase) else law.variable
    )
    yield from distribution.support.conditions(variable)
    if distribution.support == Support():
        yield any_real(variable)
    for condition in (condition for condition in distribution.constraints if not isinstance(condition, sp.Eq)):
        yield condition
        if isinstance(condition, sp.Gt | sp.Ge) and condition.rhs == 0 and condition.lhs.is_Mul:
            # A rate such as λ x_i is a product of two positive numbers, not of two negative ones.
            yield from (
                relation(sp.Gt, factor, 0) for factor in condition.lhs.args if all(map(is_variable, condition.lhs.args))
            )
    if law.count is not None and not law.count.is_number:
        yield from (sp.Contains(law.count, sp.S.Integers, evaluate=False), relation(sp.Ge, law.count, 1))


def value_conditions(written: sp.Basic, model: Facts) -> Iterator[Boolean]:
    """A formula for P(X = k), for P(X ≤ x) or for a named density is meant where k or x is a possible value."""
    supports = {law.name: law.distribution.support for law in (*model.laws, *(c.law for c in model.conclusions))}
    for event in (event for term in written.atoms(Term) for event in term.atoms(sp.Rel)):
        for variable, value in (event.args, event.args[::-1]):
            if name_of(variable) in supports and not unknowns(value) & supports.keys():
                yield from supports[name_of(variable)].conditions(value)
    for x, law in (density.args for density in written.atoms(NamedDensity)):
        yield from conditions_of(Law(x, law)) if is_variable(x) or not law.is_vector else ()


def fixed_totals(laws: Iterable[Law]) -> dict[sp.Basic, tuple[sp.Expr, sp.Expr]]:
    """The length and the sum of each vector whose law fixes them."""
    vectors = {law.name: law.distribution for law in laws if law.distribution.is_vector}
    return {name: (law.size, law.total) for name, law in vectors.items()}


def length(vector: sp.Basic, expr: sp.Basic) -> sp.Expr | None:
    """The upper limit to which an expression sums a vector."""
    tops = (node.limits[0][2] for node in expr.atoms(ExprWithLimits) if node.has(vector) and len(node.limits[0]) == 3)
    return next((top for top in sorted(tops, key=str) if not is_infinite(top)), None)
