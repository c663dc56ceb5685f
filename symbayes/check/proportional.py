"""Which variables a ∝ is about."""

import re
from dataclasses import replace

import sympy as sp
from sympy.core.function import AppliedUndef

from symbayes.check import cues
from symbayes.check.knowledge import Knowledge
from symbayes.check.passages import Entry
from symbayes.check.question import Over, Question
from symbayes.check.roles import outside_terms
from symbayes.context.context import Context
from symbayes.terms.names import is_greek, likeliest_unknown, may_be_parameter
from symbayes.terms.probability import Probability, Term
from symbayes.terms.relations import Relation
from symbayes.terms.symbols import is_variable, name_of, unknowns
from symbayes.verify.equations import solutions


def _moving(part: sp.Basic) -> list[sp.Basic]:
    """What varies when a part of a density does: the variable, or the symbol that it is set equal to."""
    if isinstance(part, sp.Eq):
        return sorted(unknowns(part.rhs), key=str)
    return [part] if is_variable(part) else sorted(unknowns(part), key=str)


def variables_of(head: sp.Basic | None, sides: sp.Tuple, entry: Entry, knowledge: Knowledge) -> tuple[Over, ...]:
    """What a ∝ between these sides may be about, the likeliest first."""
    head = head.args[0] if isinstance(head, sp.log) else head
    if isinstance(head, Probability):
        return tuple(dict.fromkeys(_of_density(head, entry, knowledge)))
    if isinstance(head, AppliedUndef) and all(map(is_variable, head.args)):
        return (head.args,)
    present = sorted(unknowns(knowledge.defined(sides)), key=str)
    for candidates in (knowledge.last_over, knowledge.parameters):
        if found := tuple(v for v in candidates if v in present):
            return tuple(dict.fromkeys([found, *((v,) for v in found)]))
    if usual := likeliest_unknown(present):
        return ((usual,),)
    return tuple((v,) for v in present) or ((),)


def _of_density(head: Probability, entry: Entry, knowledge: Knowledge) -> list[Over]:
    parts, given = (tuple(v for part in side for v in _moving(part)) for side in head.args)
    parents = tuple(v for v in given if any(v in knowledge.ancestors(name_of(part)) for part in parts))
    parents = parents or tuple(filter(may_be_parameter, given))
    if not parents or any(is_greek(v) or name_of(v) in knowledge.parameters for v in parts):
        return [tuple(v for v in parts if is_greek(v) or v in knowledge.parameters) or parts, parts]
    if not cues.LIKELIHOOD.search(entry.lead):
        return [parents, parts, *((parent,) for parent in parents)]
    if re.search(r"\bboth\b[^.]*unknown", knowledge.readings.passage.text):
        return [parents]
    with_priors = {parent for parent in parents if name_of(parent) in knowledge.laws}
    return [parents, *((parent,) for parent in parents if with_priors <= {parent})]


def in_the_new_variable(question: Question, knowledge: Knowledge) -> Question:
    """In a ∝ about φ = g(θ), a θ that is left in the formula stands for the inverse at φ."""
    if question.relation is not Relation.PROPORTIONAL or len(question.over[0]) != 1:
        return question
    (new,) = question.over[0]
    function = knowledge.stated.values.get(new, new)
    olds = (unknowns(function) - {new}) & knowledge.laws.keys() & outside_terms(question.both)
    if not olds or not new.is_Symbol:
        return question
    old = min(olds, key=str)
    roots = solutions(function - new, old, Context()) if len(olds) == 1 and old.is_Symbol else []
    if len(roots) != 1 or any(term.has(old) for term in question.both.atoms(Term)):
        return replace(question, right=replace(question.right, guessed=True))
    return question.replaced({old: roots[0]})
