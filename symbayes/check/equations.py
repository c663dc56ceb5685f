"""What an =, a ∝ or a ≈ is doing: stating a value, supposing, opening an equation to solve, or claiming."""

from dataclasses import replace

import sympy as sp
from sympy.core.function import AppliedUndef

from symbayes.check import cues, densities, model, presumptions
from symbayes.check.chains import ChainState
from symbayes.check.judge import Ruling
from symbayes.check.naming import defines_backwards, definition, named_value
from symbayes.check.question import Question, assumed
from symbayes.derivation.steps import Status, Verdict, unchecked, worst
from symbayes.read.latex.nodes import has_sign
from symbayes.read.latex.reader import ParsedSide
from symbayes.terms.names import is_estimate
from symbayes.terms.notation import Indicator, Rounded, exact
from symbayes.terms.probability import Covariance, Probability, Term
from symbayes.terms.relations import Relation
from symbayes.terms.series import SERIES
from symbayes.terms.symbols import is_variable, name_of, unknowns
from symbayes.verify.dependence import has_no_value
from symbayes.verify.resolve import resolver_for


def equation(chain: ChainState, k: int, question: Question) -> Verdict:
    left, relation, right = question.first
    knowledge = chain.knowledge
    is_defined = chain.verdicts and chain.verdicts[-1].status is Status.ASSUMED and is_variable(chain.head)
    opens = k == 0 or (is_defined and (is_variable(left) or isinstance(left, AppliedUndef)))
    if relation is Relation.EQUAL and (verdict := chain.solving.step(question, chain.entry)):
        if verdict.holds and is_variable(left) and is_estimate(left):
            knowledge.define(left, right)
        return verdict
    is_name = not any(node.is_operator or node.kind in ("command", "number") for node in chain.entry.statement.sides[k])
    if opens and is_name and (pair := definition(left, exact(right))):
        found = named_value(chain, question, *pair)
        if isinstance(found, Verdict):
            return found
        return _statement(chain, 0, question, found) or unchecked("it may be an equation, or an update")
    states_term = k == 0 and left.has(Term) and not (question.right.has_terms and not right.has(Term))
    is_new = states_term and has_no_value(left, relation, right, knowledge.facts(), question.over[0])
    if is_new and resolver_for(knowledge.facts(carried=True)).resolved(left).has(Term):
        return _stated_value(chain, question)
    if k == 0 and isinstance(left, Covariance) and right != 0 and presumptions.unrelated_laws(left, knowledge):
        knowledge.speaks_of_correlation = True  # the laws were only those of each variable by itself
        return assumed("a stated value")
    chain.solving.expect(question, chain.entry)
    ruling = chain.rule(question)
    chain.is_off_model |= ruling.on_own_terms
    if ruling.verdict.holds or ruling.verdict.status is Status.ASSUMED:
        return ruling.verdict
    return _statement(chain, k, question, ruling) or ruling.verdict


def between_lists(chain: ChainState, question: Question) -> Verdict:
    left, _, right = question.first
    if isinstance(left, sp.Tuple) and isinstance(right, sp.Tuple) and len(left) == len(right):
        sides = ((ParsedSide((a,)), ParsedSide((b,))) for a, b in zip(left, right, strict=True))
        pairs = [replace(question, left=a, right=b, earlier=()) for a, b in sides]
        verdicts = [equation(chain, 0 if is_variable(pair.lhs) else 1, pair) for pair in pairs]
        chain.defined = None
        return worst(verdicts)
    if is_variable(left) and isinstance(right, sp.Tuple) and not has_sign(chain.entry.statement.sides[1], "±"):
        model.observe(chain.knowledge, name_of(left), exact(right))
    elif isinstance(left, sp.Tuple) and all(item.is_Symbol for item in left) and isinstance(right, sp.Expr):
        for item in left:
            chain.knowledge.define(item, exact(right))
    elif not is_variable(left):
        return unchecked("it relates a list to something else")
    return assumed("a definition")


def _stated_value(chain: ChainState, question: Question) -> Verdict:
    """The first statement of the value of a probability, an expectation or the like."""
    if len(question.right.readings) > 1 and (following := chain.question_at(1)) is not None:
        question = question.before(following, chain.knowledge.facts())
    left, relation, right = question.first
    knowledge, right = chain.knowledge, exact(right)
    if isinstance(left, Probability):
        left, right = densities.general(knowledge, left, right)
        if densities.state_density(knowledge, left, relation, right):
            if len(question.right.readings) > 1 and right.has(sp.Product):  # where the product ends is not known
                knowledge.doubtful.add((name_of(left.parts[0]), frozenset(left.given)))
            return assumed("a statement of the model")
        edges = (c for c in knowledge.conditions if c.has(*left.parts) and c.has(*left.given) and isinstance(c, sp.Rel))
        right *= sp.Mul(*map(Indicator, edges))
    if relation is Relation.EQUAL and defines_backwards(chain, 0, left, right):
        return assumed("a definition")
    knowledge.constrain(left, right * (densities.some_constant(left) if relation is Relation.PROPORTIONAL else 1))
    (knowledge.exact if relation is Relation.EQUAL else knowledge.rounded).update(question.rhs.atoms(Rounded))
    model.close_partitions(knowledge)
    chain.is_off_model |= relation is Relation.APPROXIMATE
    return assumed("a stated value")


def _statement(chain: ChainState, k: int, question: Question, ruling: Ruling) -> Verdict | None:
    """An equation that does not hold by itself may be a definition, a supposition, or one to be solved."""
    left, relation, right = question.first
    knowledge, entry = chain.knowledge, chain.entry
    is_prior = k == 0 and _is_new_prior(chain, question, ruling)
    if is_prior and densities.state_density(knowledge, left, relation, exact(right)):
        return assumed("a statement of the model")
    if relation is not Relation.EQUAL:
        return None
    if defines_backwards(chain, k, left, right):
        return assumed("a definition")
    supposed = k == 0 and (cues.CONDITIONAL.search(entry.lead[-120:]) or entry.statement.signs[0].style == "def")
    both = question.both
    introduced = k == 0 and (supposed or cues.INDEPENDENT.search(entry.lead) or cues.SUPPOSING.search(entry.lead))
    if introduced and model.state_independence(knowledge, question):
        return assumed("a statement of independence")
    if chain.solving.begin(question, entry, ruling, bool(supposed)):
        return assumed("an equation to be solved")
    statistic = knowledge.defined(left).has(*SERIES) and not both.has(Term)
    is_summary = exact(right).is_number or (k == 0 and not unknowns(both) & set(knowledge.parameters))
    if ruling.is_open and is_summary and statistic and knowledge.constrain(left, exact(right)):
        return assumed("a stated value")
    is_false = ruling.verdict.status is Status.WRONG and unknowns(both)
    is_slight = not entry.maths.display or (both.has(Term) and cues.SUPPOSING.search(entry.lead[-40:]))
    if supposed and is_false and is_slight and not entry.in_theorem:
        knowledge.constrain(left, exact(right))
        return assumed("a supposition")
    return None


def _is_new_prior(chain: ChainState, question: Question, ruling: Ruling) -> bool:
    knowledge, (left, right) = chain.knowledge, question.both
    if not isinstance(left, Probability) or len(left.parts) != 1 or left.given or right.has(Term):
        return False
    if left.parts[0] not in knowledge.laws or knowledge.parents(left.parts[0]) & knowledge.laws.keys():
        return False
    is_complete = ruling.is_open and unknowns(right) <= set(left.parts)
    return is_complete or left in knowledge.restatable or bool(cues.REPLACING.search(chain.entry.lead))
