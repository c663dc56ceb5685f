"""A density that is given by a formula, as the law that it states."""

import sympy as sp
from sympy.core.function import AppliedUndef

from symbayes.algebra.equality import equal
from symbayes.check.knowledge import Knowledge
from symbayes.check.model import is_conclusion, state_law
from symbayes.context.facts import Law
from symbayes.context.ranges import conditions_of
from symbayes.errors import SymbayesError
from symbayes.families import Density, Distribution, Flat, Likelihood, Support, Uniform
from symbayes.infer.naming import identify, natural_support
from symbayes.terms.names import is_greek, usual_lower_bound
from symbayes.terms.notation import Indicator, exact
from symbayes.terms.probability import NamedDensity, Probability, Term, parts_of
from symbayes.terms.relations import Relation
from symbayes.terms.symbols import is_variable, name_of
from symbayes.verify.resolve import resolver_for


def some_constant(head: sp.Basic) -> sp.Symbol:
    """The unknown factor that a ∝ leaves."""
    return sp.Symbol(f"constant of {head}", positive=True)


def state_density(knowledge: Knowledge, head: Probability, relation: Relation, formula: sp.Expr) -> bool:
    """Take in a density that is given by a formula as a law. False if only its value can be kept."""
    if not all(map(is_variable, (*head.parts, *head.given))):
        return False
    factors = sp.Mul.make_args(formula)
    if any(not isinstance(f, NamedDensity) and sum(map(f.has, head.parts)) > 1 for f in factors):
        return False
    laws, normalised = {}, relation is Relation.EQUAL and len(head.parts) == 1
    for variable in head.parts:
        own = sp.Mul(*(f for f in factors if len(head.parts) == 1 or _owner(f, head.parts) == variable))
        if (law := _distribution(knowledge, variable, own, head.given, normalised)) is None:
            return False
        laws[variable] = law
    for variable, law in laws.items():
        if is_conclusion(knowledge, variable, head.given, law):
            knowledge.stated.conclude(variable, law, head.given)
            knowledge.named.discard((name_of(variable), frozenset(head.given)))
        else:
            state_law(knowledge, variable, law, sure=True)
    return True


def general(knowledge: Knowledge, head: Probability, formula: sp.Expr) -> tuple[Probability, sp.Expr]:
    """`P(Y = k) = f(k)` for k > 0 is the density f(Y) for Y > 0."""
    events = (part for part in parts_of(head) if isinstance(part, sp.Eq) and is_variable(part.lhs))
    values = {event.rhs: event.lhs for event in events if event.rhs.is_Symbol and formula.has(event.rhs)}
    knowledge.conditions += [condition.xreplace(values) for condition in knowledge.conditions if condition.has(*values)]
    parts, given = ([values.get(p.rhs, p) if isinstance(p, sp.Eq) else p for p in side] for side in head.args)
    return Probability(parts, given), formula.xreplace(values)


def _owner(factor: sp.Expr, variables: sp.Tuple) -> sp.Basic | None:
    """The variable whose density a factor of a joint density belongs to."""
    if isinstance(factor, NamedDensity):
        return factor.args[0]
    return next((variable for variable in variables if factor.has(variable)), None)


def _distribution(
    knowledge: Knowledge, variable: sp.Basic, formula: sp.Expr, given: sp.Tuple, normalised: bool
) -> Distribution | None:
    if isinstance(formula, NamedDensity) and formula.args[0] == variable:
        return formula.args[1]
    resolver = resolver_for(knowledge.facts(), (variable,))
    concluded = is_conclusion(knowledge, variable, given)
    is_worked_out = concluded or formula.has(sp.Derivative)
    kernel = resolver.resolved(formula) if is_worked_out else resolver.defined(formula, numbers=False)
    if isinstance(variable, sp.IndexedBase) or kernel.has(Term, NamedDensity, AppliedUndef):
        return None
    is_likelihood = bool(given) and not concluded
    if is_likelihood and not is_greek(variable):
        if variable.is_Symbol and not kernel.has(variable):  # the data are in its numbers
            return Likelihood(kernel if normalised else kernel * some_constant(variable))
        if not normalised or not kernel.has(variable):
            return None
    laws = (law for law in knowledge.readings.expressions() if isinstance(law, Distribution) and law.has(variable))
    conditions = [*resolver.conditions, *(condition for law in laws for condition in exact(law).constraints)]
    later = [name for name in knowledge.laws if name not in given and variable in knowledge.ancestors(name)]
    conditions = [condition for condition in conditions if not condition.has(*later)]  # data do not narrow a prior
    for support in _supports(kernel, variable, conditions, is_likelihood):
        try:
            law = _with_kernel(kernel, variable, support, [c for c in conditions if not c.has(variable)])
            if not normalised or _is_density(kernel, Law(variable, law), conditions):
                return law
            if not support.discrete and equal((law := _unnamed(kernel, variable, support)).area, sp.S.One, conditions):
                return law
        except SymbayesError:
            continue
    return None


def _is_density(kernel: sp.Expr, law: Law, conditions: list[sp.Basic]) -> bool:
    """Whether a formula is the density of a law on its support, where any indicator is 1."""
    inside = sp.Mul(*(factor for factor in sp.Mul.make_args(kernel) if not isinstance(factor, Indicator)))
    own = law.distribution
    return own.proper and equal(own.density(law.variable), inside, [*conditions, *conditions_of(law)])


def _supports(kernel: sp.Expr, variable: sp.Basic, conditions: list[sp.Basic], is_likelihood: bool) -> list[Support]:
    try:
        supports = [_latest_support(kernel, variable, conditions)]
    except SymbayesError:
        lo = usual_lower_bound(variable)
        supports = [] if lo is None else [Support(lo)]
    if is_likelihood:  # only one of these will make the formula add up to 1
        supports += [Support(sp.S.Zero), Support(sp.S.Zero, sp.S.One), Support()]
        counts = ((0, sp.oo), (1, sp.oo), (0, sp.S.One), (0, sp.Symbol("n")))
        supports += [Support(sp.Integer(lo), hi, True) for lo, hi in counts]
    return supports


def _latest_support(kernel: sp.Expr, variable: sp.Basic, conditions: list[sp.Basic]) -> Support:
    """After "θ > b" and then "θ > m", the range is the later one: only words will say that m is the larger."""
    support = natural_support(kernel, variable, conditions)
    rivals = {end for node in sp.Tuple(*support[:2]).atoms(sp.Max, sp.Min) for end in node.args if end.free_symbols}
    bounds = [c for c in conditions if c.has(variable) and c.has(*rivals)]
    if len(bounds) < 2:
        return support
    return _latest_support(kernel, variable, [condition for condition in conditions if condition != bounds[0]])


def _with_kernel(kernel: sp.Expr, variable: sp.Basic, support: Support, conditions: list[sp.Basic]) -> Distribution:
    x = sp.Dummy("x")
    kernel = kernel.xreplace({variable: x})
    if not kernel.has(x):
        return Flat(*support[:2]) if support.lo.is_infinite or support.hi.is_infinite else Uniform(*support[:2])
    try:
        return identify(kernel, x, support, conditions)
    except SymbayesError:
        if support.discrete:
            raise
        return _unnamed(kernel, x, support)


def _unnamed(kernel: sp.Expr, variable: sp.Basic, support: Support) -> Density:
    x = sp.Dummy("x")
    return Density(kernel.xreplace({variable: x}), x, *support[:2])


def carry_density(knowledge: Knowledge, head: Probability, last: sp.Basic) -> bool:
    """Keep the distribution that a chain for a density arrived at. False if it has none with a name."""
    variable, law = head.parts[0], exact(last)
    if len(head.parts) != 1 or not variable.is_Symbol or not is_conclusion(knowledge, variable, head.given):
        return False
    if not isinstance(law, Distribution):
        law = _distribution(knowledge, variable, law, head.given, False)
    if law is None or law.family is None:
        knowledge.carried.forget(head)
        return False
    knowledge.carried.conclude(variable, law, head.given)
    knowledge.doubtful.discard((variable, frozenset(head.given)))
    return True
