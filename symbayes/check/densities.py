"""A density that is given by a formula, as the law that it states."""

from typing import TYPE_CHECKING

import sympy as sp

from symbayes.algebra.equality import equal
from symbayes.check import model
from symbayes.check.knowledge import Knowledge
from symbayes.check.model import is_conclusion
from symbayes.context.facts import Conclusion, Law
from symbayes.context.ranges import conditions_of
from symbayes.errors import SymbayesError
from symbayes.families import Density, Distribution, Flat, Likelihood, Support, Uniform
from symbayes.infer.naming import identify, natural_support
from symbayes.read.latex.signs import GREEK
from symbayes.terms.names import letter
from symbayes.terms.notation import Indicator, exact
from symbayes.terms.probability import NamedDensity, Probability, Term
from symbayes.terms.relations import Relation
from symbayes.terms.symbols import is_variable, name_of
from symbayes.verify.resolve import resolver_for

if TYPE_CHECKING:
    from symbayes.check.chains import Chain


def some_constant(head: sp.Basic) -> sp.Symbol:
    """The unknown factor that a ∝ leaves."""
    return sp.Symbol(f"constant of {head}", positive=True)


def state_density(chain: "Chain", head: Probability, relation: Relation, formula: sp.Expr) -> bool:
    """Take in a density that is given by a formula as a law. False if only its value can be kept."""
    knowledge = chain.knowledge
    if not all(map(is_variable, (*head.parts, *head.given))):
        return False
    factors = sp.Mul.make_args(formula)
    if any(not isinstance(f, NamedDensity) and sum(map(f.has, head.parts)) > 1 for f in factors):
        return False
    found = {}
    for variable in head.parts:
        own = sp.Mul(*(f for f in factors if len(head.parts) == 1 or _owner(f, head.parts) == variable))
        found[variable] = _distribution(
            chain, variable, own, head.given, relation is Relation.EQUAL and len(head.parts) == 1
        )
    laws = {variable: law for variable, law in found.items() if law is not None}
    if len(laws) < len(found):
        return False
    for variable, law in laws.items():
        if is_conclusion(knowledge, variable, head.given, law):
            knowledge.stated.conclude(Conclusion(Law(variable, law), frozenset(head.given)))
            knowledge.named.discard((name_of(variable), frozenset(head.given)))
            knowledge.has_posterior = True
        else:
            model.state_law(chain.walk.readings, knowledge, variable, law, sure=True)
    return True


def general(knowledge: Knowledge, head: Probability, formula: sp.Expr) -> tuple[Probability, sp.Expr]:
    """`P(Y = k) = f(k)` for k > 0 is the density f(Y) for Y > 0."""
    events = (part for part in (*head.parts, *head.given) if isinstance(part, sp.Eq))
    values = {
        event.rhs: event.lhs
        for event in events
        if event.rhs.is_Symbol and formula.has(event.rhs) and is_variable(event.lhs)
    }
    knowledge.conditions += [condition.xreplace(values) for condition in knowledge.conditions if condition.has(*values)]
    parts, given = (
        [values.get(part.rhs, part) if isinstance(part, sp.Eq) else part for part in side] for side in head.args
    )
    return Probability(parts, given), formula.xreplace(values)


def _owner(factor: sp.Expr, variables: sp.Tuple) -> sp.Basic | None:
    """The variable whose density a factor of a joint density belongs to."""
    if isinstance(factor, NamedDensity):
        return factor.args[0]
    return next((variable for variable in variables if factor.has(variable)), None)


def _distribution(
    chain: "Chain", variable: sp.Basic, formula: sp.Expr, given: sp.Tuple, normalised: bool
) -> Distribution | None:
    if isinstance(formula, NamedDensity) and formula.args[0] == variable:
        return formula.args[1]
    knowledge = chain.knowledge
    resolver = resolver_for(knowledge.facts(), (variable,))
    kernel = (
        resolver.resolved(formula)
        if is_conclusion(knowledge, variable, given, None) or formula.has(sp.Derivative)
        else resolver.defined(formula, numbers=False)
    )
    if (
        isinstance(variable, sp.IndexedBase)
        or kernel.has(Term, NamedDensity)
        or kernel.atoms(sp.core.function.AppliedUndef)
    ):
        return None
    is_likelihood = bool(given) and not is_conclusion(knowledge, variable, given, None)
    if is_likelihood and letter(variable) not in GREEK and not kernel.has(variable):  # the data are in its numbers
        return Likelihood(kernel if normalised else kernel * some_constant(variable)) if variable.is_Symbol else None
    if is_likelihood and not normalised and letter(variable) not in GREEK:
        return None
    laws = [
        law
        for values in map(chain.walk.readings.values, chain.walk.readings.passage.entries)
        for law in values
        if isinstance(law, Distribution) and law.has(variable)
    ]
    conditions = [*resolver.conditions, *(condition for law in laws for condition in exact(law).constraints)]
    later = [name for name in knowledge.laws if name not in given and variable in knowledge.ancestors(name)]
    conditions = [condition for condition in conditions if not condition.has(*later)]  # data do not narrow a prior
    for support in _supports(kernel, variable, conditions, is_likelihood):
        try:
            law = _with_kernel(kernel, variable, support, [c for c in conditions if not c.has(variable)])
            if not normalised or (
                law.proper
                and equal(law.density(variable), _ungated(kernel), [*conditions, *conditions_of(Law(variable, law))])
            ):
                return law
            if not support.discrete and equal((law := _unnamed(kernel, variable, support)).area, sp.S.One, conditions):
                return law
        except SymbayesError:
            continue
    return None


def _ungated(kernel: sp.Expr) -> sp.Expr:
    return sp.Mul(*(factor for factor in sp.Mul.make_args(kernel) if not isinstance(factor, Indicator)))


def _supports(kernel: sp.Expr, variable: sp.Basic, conditions: list[sp.Basic], is_likelihood: bool) -> list[Support]:
    try:
        supports = [_latest_support(kernel, variable, conditions)]
    except SymbayesError:
        usual = {"mu": Support(), "sigma": Support(sp.S.Zero), "tau": Support(sp.S.Zero), "lambda": Support(sp.S.Zero)}
        supports = [usual[letter(variable)]] if letter(variable) in usual else []
    if is_likelihood:  # only one of these will make the formula add up to 1
        supports += [Support(sp.S.Zero), Support(sp.S.Zero, sp.S.One), Support()]
        supports += [
            Support(sp.Integer(lo), hi, True) for lo, hi in ((0, sp.oo), (1, sp.oo), (0, sp.S.One), (0, sp.Symbol("n")))
        ]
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


def carry_density(chain: "Chain", head: Probability, last: sp.Basic) -> bool:
    """Keep the distribution that a chain for a density arrived at. False if it has none with a name."""
    knowledge = chain.knowledge
    if (
        len(head.parts) != 1
        or not head.parts[0].is_Symbol
        or not is_conclusion(knowledge, head.parts[0], head.given, None)
    ):
        return False
    law = (
        exact(last)
        if isinstance(last, Distribution)
        else _distribution(chain, head.parts[0], exact(last), head.given, False)
    )
    knowledge.has_posterior = True
    if law is None or law.family is None:
        knowledge.carried.forget(head)
        return False
    knowledge.carried.conclude(Conclusion(Law(head.parts[0], law), frozenset(head.given)))
    knowledge.doubtful.discard((head.parts[0], frozenset(head.given)))
    return True
