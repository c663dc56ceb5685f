"""An equation with a bare name on one side: a definition, or a claim about a name that has one."""

import re
from dataclasses import replace

import sympy as sp
from sympy.core.function import AppliedUndef

from symbayes.check import cues, guesses, model
from symbayes.check.chains import ChainState
from symbayes.check.judge import Ruling
from symbayes.check.knowledge import has_free_index, is_numeric
from symbayes.check.question import Question, assumed
from symbayes.derivation.steps import Status, Verdict
from symbayes.read.latex.reader import ParsedSide
from symbayes.terms.names import is_fisher_information, is_likelihood_name
from symbayes.terms.notation import Rounded, exact
from symbayes.terms.probability import Expectation, Probability, Term, Variance
from symbayes.terms.relations import Relation
from symbayes.terms.symbols import is_variable

_LIKELIHOOD = re.compile(r"(log[- ]?)?(likelihood|posterior)(?!.*(likelihood|posterior))", re.IGNORECASE)


def definition(head: sp.Basic, value: sp.Basic) -> tuple[sp.Basic, sp.Basic] | None:
    """The name that `head = value` would define and what it would stand for, if the head is a name."""
    if isinstance(head, sp.Indexed) and len(set(head.indices)) < len(head.indices):
        return None  # h_ii is only the diagonal of h
    if isinstance(head, sp.Indexed) and all(index.is_Symbol for index in head.indices):
        return head.base, sp.Lambda(head.indices, value)
    if isinstance(head, AppliedUndef):
        plain = all(arg.is_Symbol for arg in head.args) and len(set(head.args)) == len(head.args)
        return (head.func, sp.Lambda(head.args, value)) if plain and value.has(*head.args) else (head, value)
    if head.is_Symbol and head.is_finite and not head.is_positive and not value.has(sp.Indexed):  # the name of a vector
        j = sp.Symbol("j")
        parts = {s: sp.IndexedBase(s.name)[j] for s in value.free_symbols if s.is_finite and not s.is_positive}
        if parts:
            return sp.IndexedBase(head.name), sp.Lambda(j, value.xreplace(parts))
    return (head, value) if is_variable(head) else None


def named_value(chain: ChainState, question: Question, key: sp.Basic, value: sp.Basic) -> Verdict | Ruling:
    """`name = ...` defines a name that has no value yet. For one that has, it is a claim or a new definition.

    A name that stands on both sides is neither, and the ruling on the equation is returned.
    """
    left, relation, right = question.first
    knowledge, entry = chain.knowledge, chain.entry
    old, circular = knowledge.resolved(left), knowledge.defined(right).has(left)
    if old != left or circular:
        ruling = chain.rule(question)
        if ruling.verdict.holds:
            knowledge.doubtful.discard(key)
            chain.is_off_model |= ruling.on_own_terms
            return ruling.verdict
        if ruling.verdict.status is Status.WRONG and _is_claim(chain, key, question):
            return ruling.verdict
        has_unknowns = not old.is_number and not old.has(Term)
        if ruling.is_open and is_numeric(value) and has_unknowns and knowledge.constrain(left, value):
            return assumed("a stated value")
        if circular and old == left:
            return ruling
        in_one_display = knowledge.last_defined.get(key) is entry.maths and entry.maths.display
        is_repeated = in_one_display and not is_numeric(value) and not entry.gap.strip()
        if is_repeated and (verdict := question.ask(knowledge.facts())).status is Status.WRONG:
            return replace(verdict, message=f"this display has already defined it otherwise: {verdict.message}")
    if relation is Relation.EQUAL:
        knowledge.exact |= right.atoms(Rounded)
    verdict = _meaning_of_function(chain, question) or assumed("a definition")
    if model.takes_value(knowledge, key, value):
        knowledge.define(key, value)
        model.gather_components(knowledge, key)
        knowledge.last_defined[key] = entry.maths
        chain.defined = key
        is_ambiguous = len(question.right.readings) > 1 and "/" in str(entry.statement.sides[1])
        if is_ambiguous or (relation is not Relation.EQUAL and not isinstance(left, AppliedUndef)):
            knowledge.doubtful.add(key)
    return verdict


def _is_claim(chain: ChainState, key: sp.Basic, question: Question) -> bool:
    """Whether a second formula for a name must agree with the first."""
    knowledge, entry, head = chain.knowledge, chain.entry, question.lhs
    old, facts, is_call = knowledge.stated.values.get(key), knowledge.facts(), isinstance(head, AppliedUndef)
    # I(σ²) is not I(σ) at another point: like p, the letter is used afresh for each parameter.
    if head in knowledge.restatable or (is_call and is_fisher_information(head) and head not in knowledge.heads):
        return False
    if old is None:
        return is_call
    cue = cues.NAMING if entry.maths.display and len(chain.signs) > 1 else cues.DEFINING
    if is_numeric(old) or (cue.search(entry.lead[-60:].rpartition("⟧")[2]) and not entry.in_theorem):
        return False
    if is_call and isinstance(old, sp.Lambda) and not old.has(Expectation, Variance):
        rescaled = question.up_to_a_factor()
        if any(other.ask(facts).holds for other in (rescaled, rescaled.mapped(sp.exp))):
            return False
    return not question.mismatch(facts)


def defines_backwards(chain: ChainState, k: int, left: sp.Basic, right: sp.Basic) -> bool:
    """`... = S` gives a name to the left side, if S has no meaning yet."""
    knowledge, names = chain.knowledge, right.free_symbols
    if any(knowledge.resolved(side).has(*names) for side in chain.values[:k] if side is not None):
        return False
    if names & knowledge.modelled and (k or (left.has(Term) and not knowledge.resolved(left).has(Term))):
        return False
    return knowledge.name(exact(left), right)


def _meaning_of_function(chain: ChainState, question: Question) -> Verdict | None:
    """A function that words call the likelihood or the log posterior is held against the model's."""
    head, _, formula = question.first
    knowledge, said = chain.knowledge, _LIKELIHOOD.search(chain.entry.gap[-200:] + chain.entry.lead[-200:])
    if not (isinstance(head, AppliedUndef) and is_likelihood_name(head) and said and knowledge.data and head.args):
        return None
    if formula.has(Term) or not set(head.args) <= knowledge.modelled or has_free_index(formula):
        return None
    given = [item for item in knowledge.parameters if item not in head.args] + list(head.args)
    is_likelihood = said[2].lower() == "likelihood"
    density = Probability(knowledge.data, given) if is_likelihood else Probability(head.args, knowledge.data)
    as_log = replace(question.right, readings=tuple(map(guesses.exponential, question.right.readings)))
    right, facts = as_log if said[1] else question.right, knowledge.facts()
    claim = Question(ParsedSide((density,)), Relation.PROPORTIONAL, right, (head.args,), density)
    if claim.mismatch(facts) or right.guessed or knowledge.doubtful:
        return None
    if (verdict := claim.ask(facts)).holds:
        return replace(verdict, message=f"it is the model's {said[0].lower()}, up to a constant")
    if verdict.status is not Status.WRONG or (not said[1] and replace(claim, right=as_log).ask(facts).holds):
        return None
    return replace(verdict, message=f"it is not the model's {said[0].lower()}: {verdict.message}")
