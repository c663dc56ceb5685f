"""Statements about distributions: those that set up the model, and those that claim to follow from it."""

from dataclasses import replace

import sympy as sp

from symbayes.algebra.assumptions import Assumptions
from symbayes.algebra.roots import where
from symbayes.check import cues
from symbayes.check.chains import ChainState
from symbayes.check.equations import equation
from symbayes.check.inequalities import is_named_set
from symbayes.check.model import is_conclusion, state_law
from symbayes.check.question import Question, assumed
from symbayes.check.roles import items_of
from symbayes.derivation.steps import Verdict, unchecked
from symbayes.families import Distribution, LogNormal, Normal, Truncated
from symbayes.read.latex.conditions import related
from symbayes.terms.names import is_component_index
from symbayes.terms.notation import exact
from symbayes.terms.probability import Conditional, NamedDensity, Probability, Term
from symbayes.terms.relations import Relation
from symbayes.terms.symbols import is_variable, name_of, unknowns
from symbayes.verify.resolve import resolver_for

_MODEL = assumed("a statement of the model")


def stated_or_claimed(chain: ChainState, question: Question | None) -> Verdict:
    """The verdict on `x | ... ~ law`."""
    knowledge, (subject, law) = chain.knowledge, question.both if question else chain.values[:2]
    if not isinstance(subject, Conditional):
        return unchecked(f"it cannot be read: {chain.sides[0] if subject is None else chain.sides[1]}")
    if not isinstance(law, Distribution) or question is None:
        return _without_law(chain, question, subject)
    law, variables = exact(law), items_of(subject.expr)
    if law.is_vector and all(isinstance(item, sp.Indexed) for item in variables):
        variables = [variables[0].base]
    elif law.is_vector and len(variables) > 1:
        return unchecked("the components of this vector have different names")
    if len(variables) == 1:
        question = question.with_left(Conditional(variables[0], subject.given))
        if (verdict := _claim(chain, question, variables[0], law)) is not None:
            return verdict
    if isinstance(variables[0], sp.log) and isinstance(law, Normal):
        variables, law = [variables[0].args[0]], LogNormal(*law.args)
    is_sure = not question.right.guessed and not _holds_in_part(chain)
    for variable in filter(is_variable, variables):
        own = _truncated(chain, variable, law)
        state_law(knowledge, variable, own, sure=is_sure and own is law)
    return _MODEL


def _holds_in_part(chain: ChainState) -> bool:
    """Whether a law is only "for i ≤ k", or one component of a mixture."""
    entry, readings = chain.entry, chain.knowledge.readings
    bounds = (e for e in readings.mentioned(entry.tail)[:1] if len(e.signs) == 1 and e.signs[0] in "<>≤≥")
    is_mixed = bool(cues.MIXING.search(entry.lead + entry.tail))
    return any(is_component_index(readings.head(e)) for e in bounds) or is_mixed


def _truncated(chain: ChainState, variable: sp.Basic, law: Distribution) -> Distribution:
    """The law on the range that words cut it down to, whose ends are unknown if no formula gives them."""
    words, readings = chain.entry.lead[-60:] + chain.entry.tail, chain.knowledge.readings
    if law.is_vector or isinstance(law, Truncated):
        return law
    support, known = law.support, Assumptions(law.constraints)
    beside = [entry for entry in readings.mentioned(chain.entry.tail) if entry.maths is chain.entry.maths]
    is_said = cues.TRUNCATED.search(words)
    for entry in readings.mentioned(words) if is_said else beside:
        sides, signs = readings.values(entry), entry.signs
        is_range = variable in sides and None not in sides and set(signs) <= set("<>≤≥∈")
        if is_range and not any(map(is_named_set, signs, sides[1:])):
            pieces = where(exact(sp.And(*map(related, sides, signs, sides[1:]))), variable, support, known)
            support = pieces[0] if pieces and len(pieces) == 1 and not pieces[0].lo.has(sp.Max) else support
    if support != law.support:
        return Truncated(law, *support[:2])
    return Truncated(law, sp.Dummy("lo"), sp.Dummy("hi")) if is_said else law


def _without_law(chain: ChainState, question: Question | None, subject: Conditional) -> Verdict:
    knowledge, variables = chain.knowledge, items_of(subject.expr)
    if question is not None and isinstance(question.rhs, sp.Expr) and question.rhs.has(*variables):
        # `θ | y ~ θ^a (1 - θ)^b` gives a kernel.
        chain.head = Probability(variables, subject.given)
        kernel = replace(question.with_left(chain.head), relation=Relation.PROPORTIONAL, head=chain.head)
        return equation(chain, 0, replace(kernel, over=(tuple(variables),)))
    if any(is_conclusion(knowledge, variable, subject.given) for variable in filter(is_variable, variables)):
        reason = chain.sides[1] if isinstance(chain.sides[1], str) else "no distribution is named"
        return unchecked(f"it cannot be read: {reason}")
    for variable in filter(is_variable, variables):
        knowledge.laws.pop(name_of(variable), None)
        knowledge.stated.forget_about(name_of(variable))
    return _MODEL


def _claim(chain: ChainState, question: Question, variable: sp.Basic, law: Distribution) -> Verdict | None:
    """The verdict if this is a claim, or None if it states the model."""
    knowledge, given = chain.knowledge, question.lhs.given
    meaning = knowledge.defined(variable)
    derived = not is_variable(meaning) and bool(unknowns(meaning) & knowledge.laws.keys())
    concluded = is_variable(variable) and is_conclusion(knowledge, variable, given, law)
    if not (derived or concluded):
        return _restated(chain, question, variable, law)
    if derived and (unsaid := unknowns(law) & set(knowledge.parameters) - unknowns(given) - unknowns(variable)):
        given = sp.Tuple(*given, *sorted(unsaid, key=str))  # S ~ Bin(n, θ) is meant given θ
        question = question.with_left(Conditional(variable, given))
    return _concluded(chain, question, variable, law) if concluded else chain.rule(question).verdict


def _concluded(chain: ChainState, question: Question, variable: sp.Basic, law: Distribution) -> Verdict:
    """A posterior is checked if what is known decides it. Either way it is kept for the steps that use it."""
    knowledge, given = chain.knowledge, question.lhs.given
    density, key = Probability(variable, given), (name_of(variable), frozenset(given))
    is_kept = variable.is_Symbol or law.is_vector
    resolvers = (resolver_for(knowledge.facts(carried), (variable,)) for carried in (False, True))
    is_open = [resolver.resolved(density, True).has(Term) for resolver in resolvers]
    is_named_anew = key in knowledge.named and key in knowledge.stated.conclusions
    if all(is_open) or (is_named_anew and not question.ask(knowledge.facts()).holds):
        if is_kept:
            knowledge.stated.conclude(variable, law, given)
            knowledge.carried.forget(density)
            knowledge.doubtful.discard(key)
            knowledge.named.add(key)
        return assumed("a stated distribution")
    ruling = chain.rule(question)
    if is_kept and ruling.verdict.holds and not ruling.on_own_terms:
        if key in knowledge.stated.conclusions or density in knowledge.stated.values:
            knowledge.stated.conclude(variable, law, given)
            knowledge.named.add(key)
        knowledge.carried.forget(density)
    elif is_kept:
        knowledge.carried.conclude(variable, law, given)
        knowledge.doubtful.discard(key)
        knowledge.carried_from = chain.entry.statement.signs[0].line
    return ruling.verdict


def _restated(chain: ChainState, question: Question, variable: sp.Basic, law: Distribution) -> Verdict | None:
    """A second law for a variable replaces the first, unless it is that variable's marginal or its posterior."""
    knowledge, name = chain.knowledge, name_of(variable)
    if name not in knowledge.laws or question.lhs.given or unknowns(law) & knowledge.facts().variables:
        return None
    if knowledge.parents(name) & knowledge.laws.keys() and (verdict := question.ask(knowledge.facts())).holds:
        return verdict
    if name in knowledge.parameters and knowledge.data and law != knowledge.laws[name].distribution:
        posterior = question.with_left(Conditional(variable, knowledge.data))
        if (verdict := posterior.ask(knowledge.facts(carried=True))).holds:
            return replace(verdict, message="it holds given the data, which the notation leaves out")
    return None


def named_in_chain(chain: ChainState, k: int, question: Question) -> Verdict:
    """A step that names a distribution after a density, a kernel or another distribution."""
    left, _, right = question.first
    if not isinstance(right, Distribution):
        if over := question.over[0]:
            question = question.mapped(lambda s: NamedDensity(over[0], s) if isinstance(s, Distribution) else s)
        return chain.rule(question).verdict
    if k == 0 and isinstance(left, Probability) and all(map(is_variable, left.parts)):
        subject = Conditional(left.parts[0] if len(left.parts) == 1 else left.parts, left.given)
        chain.values = [subject, *chain.values[1:]]
        return stated_or_claimed(chain, replace(question.with_left(subject), relation=Relation.DISTRIBUTED))
    if question.relation is Relation.DISTRIBUTED and is_variable(chain.head) and set(chain.signs[:k]) == {"="}:
        return stated_or_claimed(chain, question.with_left(Conditional(chain.head)))  # Y = cX ~ ...
    if k == 0 and left.is_Symbol:
        return assumed("a definition")
    return chain.rule(replace(question, relation=Relation.DISTRIBUTED)).verdict
