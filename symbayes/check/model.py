"""The parts of a model that a text implies without stating: new observations, sample means, likelihood functions."""

import re
from dataclasses import replace
from typing import TYPE_CHECKING

import sympy as sp
from sympy.core.function import AppliedUndef

from symbayes.algebra.sums import SERIES
from symbayes.check import guesses
from symbayes.check.knowledge import Knowledge, has_free_index, is_new, is_numeric, original_name
from symbayes.check.passages import Entry
from symbayes.check.question import Question
from symbayes.check.readings import Readings
from symbayes.check.roles import outside_terms
from symbayes.families import Distribution
from symbayes.probability.facts import Facts, Law
from symbayes.probability.rules.independence import name_of
from symbayes.probability.steps import Relation, Status, Verdict
from symbayes.probability.terms import Expectation, Probability, Term, Variance
from symbayes.read.latex import series
from symbayes.read.latex.events import REST
from symbayes.read.latex.reader import Reader, Side
from symbayes.verify.abstract import parts_of
from symbayes.verify.dependence import mismatch
from symbayes.verify.points import unknowns
from symbayes.verify.resolve import resolver_for

if TYPE_CHECKING:
    from symbayes.check.chains import Chain

_DATA_NAMES = ("d", "data", "x", "y", "obs")
_LIKELIHOOD = re.compile(r"(log[- ]?)?(likelihood|posterior)(?!.*(likelihood|posterior))", re.IGNORECASE)


def length_of(readings: Readings, vector: sp.IndexedBase) -> sp.Expr:
    names = (vector.name, vector.name.lower(), vector.name.upper())
    return series.count(Reader(readings.vocabulary, {}, {}), *names, "i")


def seed(knowledge: Knowledge, readings: Readings, model: Facts | None) -> None:
    """Start from the model that was supplied, and let a bar over a vector's name be its mean."""
    sides = sp.Tuple(
        *(side for entry in readings.passage.entries for side in readings.values(entry) if side is not None)
    )
    if model is not None:
        renamed = {sp.Symbol(s.name): s for s in sides.atoms(sp.Symbol) if s.is_positive}
        renamed |= readings.roles.aliases
        for law in model.laws:
            knowledge.set_law(
                replace(law, variable=law.variable.xreplace(renamed), distribution=law.distribution.xreplace(renamed))
            )
        knowledge.stated.values |= {key.xreplace(renamed): value for key, value in model.values.items()}
        knowledge.conditions += (condition.xreplace(renamed) for condition in model.conditions)
    vectors = sides.atoms(sp.IndexedBase) | {law.name for law in knowledge.laws.values() if law.count is not None}
    for mean in sides.atoms(sp.Symbol):
        for vector in vectors:
            same = mean.name.lower() == f"{vector.name.lower()}bar"
            if same and not any(item.rank > 1 for item in sides.atoms(sp.Indexed) if item.base == vector):
                if mean.name[0] == vector.name[0] or sp.IndexedBase(mean.name.removesuffix("bar")) not in vectors:
                    count = knowledge.laws[vector].count if vector in knowledge.laws else length_of(readings, vector)
                    knowledge.stated.values[mean] = sp.Sum(vector[series.INDEX], (series.INDEX, 1, count)) / count


def state_law(readings: Readings, knowledge: Knowledge, variable: sp.Basic, law: Distribution, sure: bool) -> None:
    count = None
    if isinstance(variable, sp.IndexedBase) and not law.is_vector:
        variable = variable[series.INDEX]
    if isinstance(variable, sp.Indexed):
        if variable.rank > 1 or not variable.indices[0].is_Symbol:
            knowledge.doubtful.add((variable.base, frozenset()))
            return
        names = (variable.base.name, variable.base.name.lower(), variable.indices[0].name)
        count = series.count(Reader(readings.vocabulary, {}, {}), *names)
    if knowledge.parents(variable) and is_new(variable) and not unknowns(law) & set(knowledge.parameters):
        knowledge.plug_ins.add(variable)
    knowledge.set_law(Law(variable, law, count))
    if not sure:
        knowledge.doubtful.add((name_of(variable), frozenset()))
    for entry in readings.passage.entries if variable.is_Symbol and sure else ():
        for call in sp.Tuple(*filter(None, readings.values(entry))).atoms(AppliedUndef):
            if call.name == f"M_{variable.name}":
                t = sp.Dummy("t")
                knowledge.stated.values[call.func] = sp.Lambda(t, Expectation(sp.exp(t * variable)))


def add_implied(knowledge: Knowledge, readings: Readings, entry: Entry) -> None:
    """A further observation has the law of those before it. A name for the data stands for the observed variables."""
    _name_the_next(knowledge, readings, entry)
    sides = sp.Tuple(*(side for side in readings.values(entry) if side is not None))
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
        _name_the_data(knowledge, readings, entry, sides)
        _fix_the_parameters(knowledge, readings, entry, sides)
        _fix_the_data(knowledge, readings, entry)


def _name_the_next(knowledge: Knowledge, readings: Readings, entry: Entry) -> None:
    """After ten observations, y_11 is a new one. So is the first y of p(y | y_1, ..., y_n)."""
    sides = sp.Tuple(*(side for side in readings.values(entry) if side is not None))
    for vector in sides.atoms(sp.IndexedBase):
        new, count = (
            sp.Symbol(f"{vector.name}_new"),
            knowledge.stated.values.get(length_of(readings, vector), length_of(readings, vector)),
        )
        names = {vector[count + 1]: new} if count.is_Integer and sides.has(Term) else {}
        if any(vector in term.parts and vector in term.given for term in sides.atoms(Probability)):
            names |= {
                scalar: new
                for scalar in sides.atoms(sp.Symbol)
                if scalar.is_finite and scalar.name.lower() == vector.name.lower()
            }
            readings.change_terms(
                entry,
                lambda term, vector=vector, new=new: (
                    Probability(new, term.given) if term.args[0] == (vector,) else term
                ),
            )
        readings.change_sides(entry, lambda side, names=names: side.xreplace(names))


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
    free = unknowns(sides.xreplace(dict.fromkeys(sides.atoms(Term), sp.Dummy()))) & set(knowledge.parameters)
    if not terms or not free or any(term.given for term in terms):
        return
    resolver = resolver_for(knowledge.facts())

    def fixed(term: Term) -> Term:
        parents = (
            set().union(*map(knowledge.parents, unknowns(resolver.defined(term.args[0])))) if term in terms else set()
        )
        return term.func(term.expr, sorted(parents & set(knowledge.parameters), key=str)) if parents & free else term

    readings.change_terms(entry, fixed)


def observe(knowledge: Knowledge, readings: Readings, name: sp.Basic, values: sp.Tuple) -> None:
    """`y = (4, 2, 5)` gives a vector its components, and says how many there are."""
    vector = sp.IndexedBase(name.name)
    vector = readings.roles.aliases.get(vector, vector)
    if any(isinstance(value, sp.Indexed) and value.base == vector for value in values) or not all(
        isinstance(v, sp.Expr) for v in values
    ):
        return
    knowledge.stated.values = {
        k: v for k, v in knowledge.stated.values.items() if not (isinstance(k, SERIES) and k.has(vector))
    }
    knowledge.define(vector, values)
    law = knowledge.laws.get(vector)
    count = law.count if law and law.count is not None else length_of(readings, vector)
    is_counts = law is not None and law.distribution.is_vector
    is_sample = (
        law is not None or sp.Symbol(f"{vector.name}bar") in knowledge.stated.values or readings.is_indexed(vector)
    )
    if (
        count.is_Symbol
        and is_sample
        and not is_counts
        and not values.free_symbols
        and knowledge.stated.values.get(count) != len(values)
    ):
        knowledge.define(count, sp.Integer(len(values)))


def gather_components(knowledge: Knowledge, key: sp.Basic) -> None:
    """Once each of y_1, ..., y_n has a value, so has y."""
    law, values = knowledge.laws.get(name_of(key)), knowledge.stated.values
    count = values.get(law.count, law.count) if law and law.count is not None and key != law.name else None
    if (
        count is not None
        and count.is_Integer
        and count <= len(values)
        and all(key.base[k + 1] in values for k in range(count))
    ):
        values[key.base] = sp.Tuple(*(values.pop(key.base[k + 1]) for k in range(count)))


def takes_value(knowledge: Knowledge, key: sp.Basic, value: sp.Basic) -> bool:
    """Whether `key = value` is to be remembered. "At θ = 1/2" and "X = 1 for a head" are said only in passing."""
    name = name_of(key)
    if name not in knowledge.facts().variables:
        return True
    if isinstance(value, sp.Lambda) and not value.expr.free_symbols:
        return False
    if unknowns(value) & knowledge.facts().variables:
        knowledge.laws.pop(name, None)
        return True
    if name in knowledge.laws:
        return name not in knowledge.parameters and original_name(name) is None
    return not is_numeric(value) and name not in knowledge.parameters


def meaning_of_function(chain: "Chain", question: Question) -> Verdict | None:
    """A function that words call the likelihood or the log posterior is held against the model's."""
    head, _, formula = question.first
    knowledge, said = chain.knowledge, _LIKELIHOOD.search(chain.entry.gap[-200:] + chain.entry.lead[-200:])
    if not (
        isinstance(head, AppliedUndef)
        and head.name in ("L", "l", "ell", "LL")
        and said
        and knowledge.data
        and head.args
    ):
        return None
    if formula.has(Term) or not set(head.args) <= knowledge.modelled or has_free_index(formula):
        return None
    given = [item for item in knowledge.parameters if item not in head.args] + list(head.args)
    density = (
        Probability(knowledge.data, given)
        if said[2].lower() == "likelihood"
        else Probability(head.args, knowledge.data)
    )
    right = replace(
        question.right, readings=tuple(guesses.exponential(r) if said[1] else r for r in question.right.readings)
    )
    claim = Question(Side((density,)), Relation.PROPORTIONAL, right, (head.args,), density)
    if mismatch(*claim.first, knowledge.facts(), head.args) or right.guessed or knowledge.doubtful:
        return None
    verdict = claim.ask(knowledge.facts())
    if (
        verdict.status is Status.WRONG
        and not said[1]
        and replace(claim, right=replace(right, readings=tuple(map(guesses.exponential, right.readings))))
        .ask(knowledge.facts())
        .holds
    ):
        return None
    if verdict.holds:
        return replace(verdict, message=f"it is the model's {said[0].lower()}, up to a constant")
    return (
        replace(verdict, message=f"it is not the model's {said[0].lower()}: {verdict.message}")
        if verdict.status is Status.WRONG
        else None
    )


def state_independence(knowledge: Knowledge, question: Question) -> bool:
    """Take `p(a, b | c) = p(a | c) p(b | c)` and its like for the independence that they express."""
    both = sp.Tuple(*question.first[::2])
    if unknowns(both.xreplace(dict.fromkeys(both.atoms(Term), sp.S.One))) - {series.INDEX} and not both.has(sp.Product):
        return False
    needed = (
        guesses.needed_independence(question, knowledge.facts()) if all(side.has(Probability) for side in both) else ()
    )
    knowledge.independences += needed
    return bool(needed)


def close_partitions(knowledge: Knowledge) -> None:
    """Events whose stated probabilities add up to 1, and which never appear together, are the only cases."""
    stated = {key: value for key, value in knowledge.stated.values.items() if isinstance(key, Probability)}
    single = {
        key: value
        for key, value in stated.items()
        if len(key.parts) == 1 and isinstance(key.parts[0], sp.Eq) and value.is_Rational
    }
    for given in {key.given for key in single}:
        chances = {key.parts[0]: value for key, value in single.items() if key.given == given}
        for variable in {event.lhs for event in chances} | {None}:
            events = tuple(
                sorted((e for e in chances if e.lhs == variable or (variable is None and e.rhs == 1)), key=str)
            )
            apart = all(sum(event in parts_of(term) for event in events) < 2 for term in stated)
            distinct = variable is not None or (
                len(events) > 2
                or len({str(e.lhs)[0] for e in events}) == 1
                or (not given and any(all(any(e in k.given for k in stated) for e in events) for _ in [0]))
            )
            if (
                len(events) > 1
                and apart
                and distinct
                and sum(chances[event] for event in events) == 1
                and {e.rhs for e in events} != {0, 1}
            ):
                knowledge.stated.values |= guesses.partition(events)
