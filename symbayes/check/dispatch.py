"""Pass each step of a chain to the module for its kind, and keep the result for the chains that follow."""

import sympy as sp

from symbayes.budget import STATEMENT, budget
from symbayes.check import densities, distributions, model
from symbayes.check.chains import ChainState
from symbayes.check.equations import between_lists, equation
from symbayes.check.inequalities import inequality, stated_range
from symbayes.check.naming import definition
from symbayes.check.question import Question, assumed
from symbayes.derivation.steps import Status, Verdict, unchecked
from symbayes.families import Distribution
from symbayes.read.latex.conditions import Counting
from symbayes.terms.notation import Rounded, exact
from symbayes.terms.probability import Conditional, Independent, Probability, Term
from symbayes.terms.relations import Relation
from symbayes.terms.series import SERIES
from symbayes.terms.symbols import is_variable, unknowns


def independence(left: Conditional, right: Conditional) -> Independent:
    return Independent(left.expr, right.expr, right.given)


def check_step(chain: ChainState, k: int) -> tuple[Question | None, Verdict]:
    question = None
    try:
        with budget(STATEMENT):
            question = chain.question_in_turn(k)
            verdict = _labelled(chain, question) if chain.entry.statement.label else _verdict(chain, k, question)
    except Exception as error:
        verdict = unchecked(chain.knowledge.readings.passage.reason(chain.entry, error))
    chain.is_off_model |= verdict.status in (Status.WRONG, Status.UNCHECKED)
    chain.verdicts.append(verdict)
    chain.last_question = question
    return question, verdict


def _verdict(chain: ChainState, k: int, question: Question | None) -> Verdict:
    sign, (left, right) = chain.signs[k], chain.values[k : k + 2]
    if sign == "~" and (question is None or k == 0):
        return distributions.stated_or_claimed(chain, question)
    if left is None or right is None:
        return _unread(chain, k, left)
    if sign == "⊥":
        chain.knowledge.independences.append(independence(left, right))
    if sign == "∈" or isinstance(right, Counting):
        return stated_range(chain, left, "∈", right)
    if question is None:
        return assumed("")
    if isinstance(left, Distribution) or isinstance(right, Distribution):
        return distributions.named_in_chain(chain, k, question)
    if sign in "<>≤≥≠":
        return inequality(chain, question)
    if isinstance(right, sp.Tuple | sp.IndexedBase | sp.Lambda) or isinstance(left, sp.Tuple | sp.IndexedBase):
        return between_lists(chain, question)
    if sign == "∝":
        chain.knowledge.last_over = question.over[0]
    return equation(chain, k, question)


def _unread(chain: ChainState, k: int, left: sp.Basic | None) -> Verdict:
    """A name that is given a formula which cannot be read loses its old value."""
    if k == 0 and chain.signs[0] == "=" and left is not None and (pair := definition(left, left)):
        chain.knowledge.stated.forget(pair[0])
        chain.defined = pair[0]
    if not chain.entry.statement.sides[k]:
        return unchecked("its left side is not in the formula")
    return unchecked(f"it cannot be read: {chain.sides[k if left is None else k + 1]}")


def _labelled(chain: ChainState, question: Question | None) -> Verdict:
    """What follows a label such as `H_0:` holds only under it."""
    if question and question.relation is not Relation.DISTRIBUTED and not is_variable(chain.head):
        verdict = question.ask(chain.knowledge.facts())
        if verdict.holds or (verdict.status is Status.WRONG and not unknowns(question.both)):
            return verdict
    return assumed("it holds under its label only")


def finish(chain: ChainState) -> None:
    """Remember what the chain arrived at, for the steps that build on it."""
    knowledge, head, last = chain.knowledge, chain.head, chain.values[-1]
    if isinstance(head, Conditional) or head is None or last is None or not set(chain.signs) <= set("=∝≈~"):
        return
    pair = definition(head, exact(last)) if isinstance(last, sp.Expr) else None
    key = pair[0] if pair else head
    if not (chain.is_off_model or last.atoms(Rounded) & knowledge.rounded):
        knowledge.carried.forget(key)
        return
    knowledge.carried_from = chain.entry.statement.signs[-1].line
    if isinstance(head, Probability) and densities.carry_density(knowledge, head, last):
        return
    if not isinstance(last, sp.Expr) or knowledge.defined(last).has(head):
        return
    if pair and key == chain.defined and key not in knowledge.stated.values and model.takes_value(knowledge, *pair):
        knowledge.define(*pair)
    elif pair:
        knowledge.carried.values[key] = pair[1]
    elif isinstance(head, (Term, *SERIES)):
        knowledge.carried.values[key] = exact(last) * (densities.some_constant(head) if "∝" in chain.signs else 1)
