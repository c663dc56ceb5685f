"""Statements about distributions: those that set up the model, and those that claim to follow from it."""

from dataclasses import replace
from typing import TYPE_CHECKING

import sympy as sp

from symbayes.algebra.normal import equal
from symbayes.algebra.notation import Indicator, exact
from symbayes.check import model
from symbayes.check.knowledge import Knowledge, is_new
from symbayes.check.question import Question, unchecked
from symbayes.errors import SymbayesError
from symbayes.families import (
    Density,
    Distribution,
    Flat,
    Likelihood,
    LogNormal,
    Normal,
    Support,
    Uniform,
    identify,
    natural_support,
)
from symbayes.probability.facts import ConditionalLaw, Law
from symbayes.probability.rules.independence import is_variable, name_of
from symbayes.probability.steps import Relation, Status, Verdict
from symbayes.probability.terms import Conditional, NamedDensity, Probability, Term
from symbayes.read.latex.events import REST
from symbayes.read.latex.reader import Side
from symbayes.read.latex.signs import GREEK
from symbayes.verify.modelled import conditions_of
from symbayes.verify.points import letter, unknowns
from symbayes.verify.resolve import resolver_for

if TYPE_CHECKING:
    from symbayes.check.chains import Chain

_USUAL_CONSTANTS = ("a", "b", "c", "m", "n", "s", "v", "p")
_MODEL = Verdict(Status.ASSUMED, "a statement of the model")


def some_constant(head: sp.Basic) -> sp.Symbol:
    """The unknown factor that a ∝ leaves."""
    return sp.Symbol(f"constant of {head}", positive=True)


def _subjects(subject: Conditional, law: sp.Basic | None) -> list[sp.Basic]:
    items = list(subject.expr) if isinstance(subject.expr, sp.Tuple) else [subject.expr]
    together = getattr(law, "is_vector", False) and all(isinstance(item, sp.Indexed) for item in items)
    return [items[0].base] if together else items


def _is_conclusion(knowledge: Knowledge, variable: sp.Basic, given: sp.Tuple, law: sp.Basic | None) -> bool:
    """Whether a statement conditions on data, and so is no part of the model."""
    name = name_of(variable)
    conditions = {item for part in given for item in unknowns(part.lhs if isinstance(part, sp.Eq) else part)}
    if any(name in knowledge.ancestors(item) for item in conditions):
        return True
    if is_new(name):
        return bool(conditions & set(knowledge.data)) or (
            bool(conditions) and law is not None and not conditions & unknowns(law)
        )
    is_parameter = letter(name) in GREEK or letter(name) == "p" or name in knowledge.parameters
    restated = name in knowledge.laws and bool(conditions - knowledge.parents(name))
    is_data = (
        letter(item) not in (*GREEK, *_USUAL_CONSTANTS) and item not in knowledge.parameters for item in conditions
    )
    return is_parameter and (restated or REST in conditions or any(is_data))


def stated_or_claimed(chain: "Chain", question: Question | None) -> Verdict:
    """The verdict on `x | ... ~ law`."""
    knowledge, (subject, law) = chain.knowledge, chain.values[:2]
    if not isinstance(subject, Conditional):
        return unchecked(f"it cannot be read: {chain.sides[0] if subject is None else chain.sides[1]}")
    variables = _subjects(subject, law)
    if not isinstance(law, Distribution) or question is None:
        return _without_law(chain, question, subject, variables)
    law = exact(law)
    if len(variables) > 1 and law.is_vector:
        return unchecked("the components of this vector have different names")
    if len(variables) == 1:
        question = replace(question, left=Side((Conditional(variables[0], subject.given),)))
        if (verdict := _claim(chain, question, variables[0], law)) is not None:
            return verdict
    if isinstance(variables[0], sp.log) and isinstance(law, Normal):
        variables, law = [variables[0].args[0]], LogNormal(*law.args)
    others = (
        chain.walk.readings.values(entry)
        for entry in chain.walk.readings.passage.mentioned(chain.entry.tail)[:1]
        if entry.statement.signs and entry.statement.signs[0].text in "<>≤≥"
    )
    on_part = any(len(sides) == 2 and str(sides[0]) in ("i", "j") for sides in others)  # "for i ≤ k"
    for variable in filter(is_variable, variables):
        model.state_law(chain.walk.readings, knowledge, variable, law, sure=not (question.right.guessed or on_part))
    return _MODEL


def _without_law(chain: "Chain", question: Question | None, subject: Conditional, variables: list[sp.Basic]) -> Verdict:
    knowledge = chain.knowledge
    if question is not None and isinstance(question.first[2], sp.Expr) and question.first[2].has(*variables):
        # `θ | y ~ θ^a (1 - θ)^b` gives a kernel.
        chain.head = Probability(variables, subject.given)
        return chain.equation(
            0,
            replace(
                question,
                left=Side((chain.head,)),
                relation=Relation.PROPORTIONAL,
                over=(tuple(variables),),
                head=chain.head,
            ),
        )
    if any(_is_conclusion(knowledge, variable, subject.given, None) for variable in filter(is_variable, variables)):
        return unchecked(
            f"it cannot be read: {chain.sides[1] if isinstance(chain.sides[1], str) else 'no distribution is named'}"
        )
    for variable in filter(is_variable, variables):
        knowledge.laws.pop(name_of(variable), None)
        knowledge.stated.forget_about(name_of(variable))
    return _MODEL


def _claim(chain: "Chain", question: Question, variable: sp.Basic, law: Distribution) -> Verdict | None:
    """The verdict if this is a claim, or None if it states the model."""
    knowledge, given = chain.knowledge, question.first[0].given
    resolver = resolver_for(knowledge.facts())
    derived = not is_variable(resolver.defined(variable)) and bool(
        unknowns(resolver.defined(variable)) & knowledge.laws.keys()
    )
    concluded = is_variable(variable) and _is_conclusion(knowledge, variable, given, law)
    if not (derived or concluded):
        return _restated(chain, question, variable, law)
    density = Probability(variable, given)
    key = (name_of(variable), frozenset(given))
    knowledge.has_posterior = knowledge.has_posterior or concluded
    settled = [
        not resolver_for(knowledge.facts(carried), (variable,)).resolved(density, True).has(Term)
        for carried in (False, True)
    ]
    is_named_anew = key in knowledge.named and key in knowledge.stated.conclusions
    conclusion = ConditionalLaw(Law(variable, law), frozenset(given))
    if concluded and (not any(settled) or (is_named_anew and not question.ask(knowledge.facts()).holds)):
        if variable.is_Symbol or law.is_vector:
            knowledge.stated.conclude(conclusion)
            knowledge.carried.forget(density)
            knowledge.doubtful.discard(key)
            knowledge.named.add(key)
        return Verdict(Status.ASSUMED, "a stated distribution")
    ruling = chain.walk.judge.rule(question, chain.entry)
    if concluded and (variable.is_Symbol or law.is_vector):
        if (
            ruling.verdict.holds
            and not ruling.on_own_terms
            and (key in knowledge.stated.conclusions or density in knowledge.stated.values)
        ):
            knowledge.stated.conclude(conclusion)
            knowledge.named.add(key)
        if ruling.verdict.holds and not ruling.on_own_terms:
            knowledge.carried.forget(density)
        else:
            knowledge.carried.conclude(conclusion)
            knowledge.doubtful.discard(key)
            knowledge.carried_from = chain.entry.statement.signs[0].line
    return ruling.verdict


def _restated(chain: "Chain", question: Question, variable: sp.Basic, law: Distribution) -> Verdict | None:
    """A second law for a variable replaces the first, unless it is that variable's marginal or its posterior."""
    knowledge, name = chain.knowledge, name_of(variable)
    if name not in knowledge.laws or question.first[0].given or unknowns(law) & knowledge.facts().variables:
        return None
    if knowledge.parents(name) & knowledge.laws.keys() and (verdict := question.ask(knowledge.facts())).holds:
        return verdict
    if name in knowledge.parameters and knowledge.data and law != knowledge.laws[name].distribution:
        posterior = replace(question, left=Side((Conditional(variable, knowledge.data),)))
        if (verdict := posterior.ask(knowledge.facts(carried=True))).holds:
            knowledge.has_posterior = True
            return replace(verdict, message="it holds given the data, which the notation leaves out")
    return None


def named_in_chain(chain: "Chain", k: int, question: Question) -> Verdict:
    """A step that names a distribution after a density, a kernel or another distribution."""
    left, _, right = question.first
    if not isinstance(right, Distribution):
        named = question.mapped(
            lambda s: NamedDensity(question.over[0][0], s) if isinstance(s, Distribution) and question.over[0] else s
        )
        return chain.walk.judge.rule(named, chain.entry).verdict
    if k == 0 and isinstance(left, Probability) and all(map(is_variable, left.parts)):
        subject = Conditional(left.parts[0] if len(left.parts) == 1 else left.parts, left.given)
        chain.values = [subject, *chain.values[1:]]
        return stated_or_claimed(chain, replace(question, left=Side((subject,)), relation=Relation.DISTRIBUTED))
    if k == 0 and left.is_Symbol:
        return Verdict(Status.ASSUMED, "a definition")
    return chain.walk.judge.rule(replace(question, relation=Relation.DISTRIBUTED), chain.entry).verdict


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
    if None in found.values():
        return False
    for variable, law in found.items():
        if _is_conclusion(knowledge, variable, head.given, law):
            knowledge.stated.conclude(ConditionalLaw(Law(variable, law), frozenset(head.given)))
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
        if _is_conclusion(knowledge, variable, given, None)
        else resolver.defined(formula, numbers=False)
    )
    if (
        isinstance(variable, sp.IndexedBase)
        or kernel.has(Term, NamedDensity)
        or kernel.atoms(sp.core.function.AppliedUndef)
    ):
        return None
    is_likelihood = bool(given) and not _is_conclusion(knowledge, variable, given, None)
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
        supports = [natural_support(kernel, variable, conditions)]
    except SymbayesError:
        usual = {"mu": Support(), "sigma": Support(sp.S.Zero), "tau": Support(sp.S.Zero), "lambda": Support(sp.S.Zero)}
        supports = [usual[letter(variable)]] if letter(variable) in usual else []
    if is_likelihood:  # only one of these will make the formula add up to 1
        supports += [Support(sp.S.Zero), Support(sp.S.Zero, sp.S.One), Support()]
        supports += [
            Support(sp.Integer(lo), hi, True) for lo, hi in ((0, sp.oo), (1, sp.oo), (0, sp.S.One), (0, sp.Symbol("n")))
        ]
    return supports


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


def carry_density(chain: "Chain", last: sp.Basic) -> bool:
    """Keep the distribution that a chain for a density arrived at. False if it has none with a name."""
    head, knowledge = chain.head, chain.knowledge
    if (
        len(head.parts) != 1
        or not head.parts[0].is_Symbol
        or not _is_conclusion(knowledge, head.parts[0], head.given, None)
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
    knowledge.carried.conclude(ConditionalLaw(Law(head.parts[0], law), frozenset(head.given)))
    knowledge.doubtful.discard((head.parts[0], frozenset(head.given)))
    return True
