"""Which variables a ∝ is about."""

import re
from dataclasses import replace
from typing import TYPE_CHECKING

import sympy as sp
from sympy.core.function import AppliedUndef

from symbayes.check import cues
from symbayes.check.knowledge import Knowledge
from symbayes.check.question import Over, Question
from symbayes.check.roles import outside_terms
from symbayes.context.context import Context
from symbayes.read.latex.signs import GREEK
from symbayes.terms.names import letter
from symbayes.terms.probability import Probability, Term
from symbayes.terms.relations import Relation
from symbayes.terms.symbols import is_variable, name_of, unknowns
from symbayes.verify.equations import solutions
from symbayes.verify.resolve import resolver_for

if TYPE_CHECKING:
    from symbayes.check.chains import Chain


_USUAL_UNKNOWNS = ("theta", "lambda", "mu", "p", "tau", "sigma", "phi", "x")


def _moving(part: sp.Basic) -> list[sp.Basic]:
    """What varies when a part of a density does: the variable, or the symbol that it is set equal to."""
    if isinstance(part, sp.Eq):
        return sorted(unknowns(part.rhs), key=str)
    return [part] if is_variable(part) else sorted(unknowns(part), key=str)


def variables_of(chain: "Chain", k: int) -> tuple[Over, ...]:
    """What a ∝ at this step may be about, the likeliest first."""
    head = chain.head.args[0] if isinstance(chain.head, sp.log) else chain.head
    knowledge = chain.knowledge
    if isinstance(head, Probability):
        parts, given = (tuple(v for part in side for v in _moving(part)) for side in head.args)
        parents = tuple(v for v in given if any(v in knowledge.ancestors(name_of(part)) for part in parts))
        looks_like_data = not any(letter(v) in GREEK or name_of(v) in knowledge.parameters for v in parts)
        parents = parents or tuple(v for v in given if looks_like_data and (letter(v) in GREEK or letter(v) == "p"))
        unknown = tuple(v for v in parts if letter(v) in GREEK or v in knowledge.parameters)
        if parents and looks_like_data:
            if not cues.LIKELIHOOD.search(chain.entry.lead):
                return tuple(dict.fromkeys([parents, parts, *((parent,) for parent in parents)]))
            with_priors = {parent for parent in parents if name_of(parent) in knowledge.laws}
            is_joint = len(with_priors) > 1 or re.search(r"\bboth\b[^.]*unknown", chain.walk.readings.passage.text)
            alone = [] if is_joint else [(parent,) for parent in parents if with_priors <= {parent}]
            return tuple(dict.fromkeys([parents, *alone]))
        return tuple(dict.fromkeys([unknown or parts, parts]))
    if isinstance(head, AppliedUndef) and all(map(is_variable, head.args)):
        return (head.args,)
    present = unknowns(
        resolver_for(knowledge.facts()).defined(sp.Tuple(*(v for v in chain.values[k : k + 2] if v is not None)))
    )
    for candidates in (chain.walk.last_over, knowledge.parameters):
        if found := tuple(v for v in candidates if v in present):
            return tuple(dict.fromkeys([found, *((v,) for v in found)]))
    usual = [(v,) for name in _USUAL_UNKNOWNS for v in sorted(present, key=str) if v.name.rstrip("2") == name]
    return tuple(usual[:1] or [(v,) for v in sorted(present, key=str)] or [()])


def in_the_new_variable(question: Question, knowledge: Knowledge) -> Question:
    """In a ∝ about φ = g(θ), a θ that is left in the formula stands for the inverse at φ."""
    if question.relation is not Relation.PROPORTIONAL or len(question.over[0]) != 1:
        return question
    (new,) = question.over[0]
    function = knowledge.stated.values.get(new, new)
    olds = (unknowns(function) - {new}) & knowledge.laws.keys() & outside_terms(sp.Tuple(*question.first[::2]))
    if not olds or not new.is_Symbol:
        return question
    old = min(olds, key=str)
    roots = solutions(function - new, old, Context()) if len(olds) == 1 and old.is_Symbol else []
    if len(roots) != 1 or any(term.has(old) for term in sp.Tuple(*question.first[::2]).atoms(Term)):
        return replace(question, right=replace(question.right, guessed=True))
    return question.replaced({old: roots[0]})
