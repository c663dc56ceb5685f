"""What notation implies without stating: new observations, a name for the data, what an average holds fixed."""

from functools import partial

import sympy as sp
from sympy.core.function import AppliedUndef

from symbayes.check.knowledge import Knowledge
from symbayes.check.passages import Entry
from symbayes.check.roles import outside_terms, unknowns_in
from symbayes.context.facts import Law
from symbayes.read.latex.events import REST
from symbayes.terms import names
from symbayes.terms.probability import Expectation, Probability, Term, Variance, parts_of, without_terms
from symbayes.terms.symbols import is_variable, unknowns


def add_implied(knowledge: Knowledge, entry: Entry) -> None:
    """A further observation has the law of those before it. A name for the data stands for the observed variables."""
    _name_the_next(knowledge, entry)
    sides = knowledge.readings.expressions(entry)
    laws = list(reversed(knowledge.laws.values()))
    for item in sorted(sides.atoms(sp.Symbol) - knowledge.laws.keys() - knowledge.stated.values.keys(), key=str):
        law = next((law for law in laws if names.is_new_observation_of(item, law.name)), None)
        is_sample = law and not law.distribution.has(sp.Indexed) and not law.distribution.is_vector
        if law and is_sample and law.name not in knowledge.parameters:
            knowledge.laws[item] = Law(item, law.distribution)
            if (law.name, frozenset()) in knowledge.doubtful:
                knowledge.doubt_law(item)
    if sides.has(Term):
        _name_the_likelihood(knowledge, entry, sides)
        _name_the_data(knowledge, entry, sides)
        _fix_the_parameters(knowledge, entry, sides)
        knowledge.readings.change_terms(entry, partial(_with_data_fixed, knowledge))


def _name_the_next(knowledge: Knowledge, entry: Entry) -> None:
    """After ten observations, y_11 is a new one. So is the first y of p(y | y_1, ..., y_n)."""
    readings, sides = knowledge.readings, knowledge.readings.expressions(entry)
    changes: dict[sp.Basic, sp.Basic] = {}
    predicted: dict[Term, Term] = {}
    for vector in sides.atoms(sp.IndexedBase):
        new, length = sp.Symbol(f"{vector.name}_new"), readings.length_of(vector)
        count = knowledge.stated.values.get(length, length)
        if count.is_Integer and sides.has(Term):
            changes[vector[count + 1]] = new
        if any(vector in term.parts and vector in term.given for term in sides.atoms(Probability)):
            changes |= {s: new for s in sides.atoms(sp.Symbol) if s.is_finite and names.is_named_after(s, vector)}
            predicted |= {p: Probability(new, p.given) for p in sides.atoms(Probability) if p.parts == (vector,)}
    readings.change_terms(entry, lambda term: predicted.get(term, term))
    readings.change_sides(entry, lambda side: side.xreplace(changes))


def _name_the_likelihood(knowledge: Knowledge, entry: Entry, sides: sp.Tuple) -> None:
    """An L(θ) that the text never defines is the model's likelihood, in a chain that ignores constants."""
    likelihoods = filter(names.is_plain_likelihood, sides.atoms(AppliedUndef))
    calls = [call for call in likelihoods if call.func not in knowledge.stated.values]
    if calls and knowledge.data and isinstance(sides[0], Probability) and entry.signs[0] == "∝":
        parameters = set(knowledge.parameters)
        changes = {call: Probability(knowledge.data, call.args) for call in calls if set(call.args) == parameters}
        knowledge.readings.change_sides(entry, lambda side: side.xreplace(changes))


def _name_the_data(knowledge: Knowledge, entry: Entry, sides: sp.Tuple) -> None:
    """After a bar, "rest" is the other variables, and a D that has no other meaning is the observed ones."""
    named = {part for term in sides.atoms(Term) for part in parts_of(term)}
    variables = [name for name in knowledge.laws if not names.is_new_observation(name)]

    def given_the_rest(term: Term) -> Term:
        rest = [v for v in variables if not term.args[0].has(v)]
        return term.func(*term.args[:-1], rest) if REST in term.given else term

    if REST in named and len(variables) > 1:
        knowledge.readings.change_terms(entry, given_the_rest)
    words = {v for v in named if is_variable(v) and names.is_data_name(v)} - knowledge.stated.values.keys()
    if not words or not (words := words - knowledge.modelled - outside_terms(sides)):
        return
    targets = unknowns_in(sides.atoms(Term))
    predicts = any(map(names.is_new_observation, targets))
    data = [name for name in knowledge.data if predicts or knowledge.ancestors(name) & targets]

    def renamed(parts: sp.Basic) -> sp.Basic:
        if not isinstance(parts, sp.Tuple):
            return parts
        return sp.Tuple(*(new for old in parts for new in (data if old in words else [old])))

    if data:
        knowledge.readings.change_terms(entry, lambda term: term.func(*map(renamed, term.args)))


def _with_data_fixed(knowledge: Knowledge, outer: Term) -> Term:
    """Inside an average that is given the data, a name such as m = E[θ | y] is a constant throughout."""
    inner = {}
    for term in sp.Tuple(*outer.args[:-1]).atoms(Expectation, Variance):
        values = map(knowledge.defined, unknowns(term.expr) & knowledge.stated.values.keys())
        data = {part for value in values if isinstance(value, Term) for part in value.given} - set(term.given)
        inner[term] = term.func(term.expr, [*term.given, *(part for part in outer.given if part in data)])
    return outer.xreplace(inner)


def _fix_the_parameters(knowledge: Knowledge, entry: Entry, sides: sp.Tuple) -> None:
    """An average over the data holds θ fixed if θ is still there afterwards, as in I(θ) = -E[ℓ''(θ)]."""
    terms, parameters = sides.atoms(Expectation, Variance), set(knowledge.parameters)
    free = unknowns(without_terms(sides)) & parameters
    if not free or any(term.given for term in terms):
        return
    fixed = {}
    for term in terms:
        parents = set().union(*map(knowledge.parents, unknowns(knowledge.defined(term.expr))))
        if parents & free:
            fixed[term] = term.func(term.expr, sorted(parents & parameters, key=str))
    knowledge.readings.change_terms(entry, lambda term: fixed.get(term, term))
