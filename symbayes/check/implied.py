"""What notation implies without stating: new observations, a name for the data, what an average holds fixed."""

import sympy as sp
from sympy.core.function import AppliedUndef

from symbayes.check.knowledge import Knowledge, is_new, original_name
from symbayes.check.model import length_of
from symbayes.check.passages import Entry
from symbayes.check.readings import Readings
from symbayes.check.roles import outside_terms
from symbayes.context.facts import Law
from symbayes.read.latex.events import REST
from symbayes.terms.probability import Expectation, Probability, Term, Variance, parts_of, without_terms
from symbayes.terms.symbols import unknowns
from symbayes.verify.resolve import resolver_for

_DATA_NAMES = ("d", "data", "x", "y", "obs")


def add_implied(knowledge: Knowledge, readings: Readings, entry: Entry) -> None:
    """A further observation has the law of those before it. A name for the data stands for the observed variables."""
    _name_the_next(knowledge, readings, entry)
    sides = _sides(readings, entry)
    originals = {law.name.name.lower(): law for law in knowledge.laws.values()}
    for item in sorted(sides.atoms(sp.Symbol) - knowledge.laws.keys() - knowledge.stated.values.keys(), key=str):
        law = originals.get((original_name(item) or "").lower())
        if (
            law
            and law.name not in knowledge.parameters
            and not law.distribution.has(sp.Indexed)
            and not law.distribution.is_vector
        ):
            knowledge.laws[item] = Law(item, law.distribution)
            knowledge.doubtful |= {(item, frozenset())} if (law.name, frozenset()) in knowledge.doubtful else set()
    if sides.has(Term):
        _name_the_likelihood(knowledge, readings, entry, sides)
        _name_the_data(knowledge, readings, entry, sides)
        _fix_the_parameters(knowledge, readings, entry, sides)
        _fix_the_data(knowledge, readings, entry)


def _sides(readings: Readings, entry: Entry) -> sp.Tuple:
    return sp.Tuple(*(side for side in readings.values(entry) if side is not None))


def _name_the_next(knowledge: Knowledge, readings: Readings, entry: Entry) -> None:
    """After ten observations, y_11 is a new one. So is the first y of p(y | y_1, ..., y_n)."""
    sides = _sides(readings, entry)
    for vector in sides.atoms(sp.IndexedBase):
        _name_the_next_of(vector, sides, knowledge, readings, entry)


def _name_the_next_of(
    vector: sp.IndexedBase, sides: sp.Tuple, knowledge: Knowledge, readings: Readings, entry: Entry
) -> None:
    new, length = sp.Symbol(f"{vector.name}_new"), length_of(readings, vector)
    count = knowledge.stated.values.get(length, length)
    names = {vector[count + 1]: new} if count.is_Integer and sides.has(Term) else {}
    if any(vector in term.parts and vector in term.given for term in sides.atoms(Probability)):
        names |= {s: new for s in sides.atoms(sp.Symbol) if s.is_finite and s.name.lower() == vector.name.lower()}
        readings.change_terms(entry, lambda term: Probability(new, term.given) if term.args[0] == (vector,) else term)
    readings.change_sides(entry, lambda side: side.xreplace(names))


def _name_the_likelihood(knowledge: Knowledge, readings: Readings, entry: Entry, sides: sp.Tuple) -> None:
    """An L(θ) that the text never defines is the model's likelihood, in a chain that ignores constants."""
    calls = [
        call for call in sides.atoms(AppliedUndef) if call.name == "L" and call.func not in knowledge.stated.values
    ]
    if calls and knowledge.data and isinstance(sides[0], Probability) and entry.statement.signs[0].is_sign("∝"):
        parameters = set(knowledge.parameters)
        names = {call: Probability(knowledge.data, call.args) for call in calls if set(call.args) == parameters}
        readings.change_sides(entry, lambda side: side.xreplace(names))


def _name_the_data(knowledge: Knowledge, readings: Readings, entry: Entry, sides: sp.Tuple) -> None:
    named = {
        part for term in sides.atoms(Term) for part in parts_of(term) if isinstance(part, sp.Symbol | sp.IndexedBase)
    }
    words = {part for part in named if part.name.lower() in _DATA_NAMES} - knowledge.stated.values.keys()
    if REST in named and len(variables := [name for name in knowledge.laws if not is_new(name)]) > 1:
        readings.change_terms(
            entry,
            lambda term: (
                term.func(*term.args[:-1], [v for v in variables if not term.args[0].has(v)])
                if REST in term.given
                else term
            ),
        )
    targets = {item for term in sides.atoms(Term) for item in unknowns(term)}
    data = (
        [name for name in knowledge.data if knowledge.ancestors(name) & targets or any(map(is_new, targets))]
        if words
        else []
    )
    if data and (words := words - knowledge.modelled - outside_terms(sides)):

        def renamed(parts: sp.Basic) -> sp.Basic:
            return (
                sp.Tuple(*(new for old in parts for new in (data if old in words else [old])))
                if isinstance(parts, sp.Tuple)
                else parts
            )

        readings.change_terms(entry, lambda term: term.func(*map(renamed, term.args)))


def _fix_the_data(knowledge: Knowledge, readings: Readings, entry: Entry) -> None:
    """Inside an average that is given the data, a name such as m = E[θ | y] is a constant throughout."""
    resolver = resolver_for(knowledge.facts())

    def inherited(outer: Term) -> Term:
        inner = {}
        for term in sp.Tuple(*outer.args[:-1]).atoms(Expectation, Variance):
            names = unknowns(term.expr) & knowledge.stated.values.keys()
            sources = {
                part for name in names if isinstance(value := resolver.defined(name), Term) for part in value.given
            }
            inner[term] = term.func(
                term.expr, [*term.given, *(part for part in outer.given if part in sources - set(term.given))]
            )
        return outer.xreplace(inner)

    readings.change_terms(entry, inherited)


def _fix_the_parameters(knowledge: Knowledge, readings: Readings, entry: Entry, sides: sp.Tuple) -> None:
    """An average over the data holds θ fixed if θ is still there afterwards, as in I(θ) = -E[ℓ''(θ)]."""
    terms = sides.atoms(Expectation, Variance)
    free = unknowns(without_terms(sides)) & set(knowledge.parameters)
    if not terms or not free or any(term.given for term in terms):
        return
    resolver = resolver_for(knowledge.facts())

    def fixed(term: Term) -> Term:
        parents = (
            set().union(*map(knowledge.parents, unknowns(resolver.defined(term.args[0])))) if term in terms else set()
        )
        return term.func(term.expr, sorted(parents & set(knowledge.parameters), key=str)) if parents & free else term

    readings.change_terms(entry, fixed)
