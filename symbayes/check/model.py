"""How statements build the model: laws, data, independences and partitions."""

from dataclasses import replace

import sympy as sp
from sympy.core.function import AppliedUndef

from symbayes.check import guesses
from symbayes.check.knowledge import Knowledge, is_new, is_numeric, original_name
from symbayes.check.question import Question
from symbayes.check.readings import Readings
from symbayes.context.context import Context
from symbayes.context.facts import Law
from symbayes.families import Distribution
from symbayes.read.latex import series
from symbayes.read.latex.events import REST
from symbayes.read.latex.reader import Reader
from symbayes.read.latex.signs import GREEK
from symbayes.terms.names import letter
from symbayes.terms.probability import Expectation, Probability, Term, parts_of
from symbayes.terms.series import SERIES
from symbayes.terms.symbols import name_of, unknowns

_USUAL_CONSTANTS = ("a", "b", "c", "m", "n", "s", "v", "p")


def length_of(readings: Readings, vector: sp.IndexedBase) -> sp.Expr:
    names = (vector.name, vector.name.lower(), vector.name.upper())
    return series.count(Reader(readings.vocabulary, {}, {}), *names, "i")


def seed(knowledge: Knowledge, readings: Readings, model: Context | None) -> None:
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
            if _is_mean_of(mean, vector, vectors) and all(
                x.rank == 1 for x in sides.atoms(sp.Indexed) if x.base == vector
            ):
                count = knowledge.laws[vector].count if vector in knowledge.laws else length_of(readings, vector)
                knowledge.stated.values[mean] = sp.Sum(vector[series.INDEX], (series.INDEX, 1, count)) / count


def _is_mean_of(mean: sp.Symbol, vector: sp.IndexedBase, vectors: set[sp.Basic]) -> bool:
    """A bar over X also serves for x, unless X is a vector of its own."""
    is_taken = mean.name[0] != vector.name[0] and sp.IndexedBase(mean.name.removesuffix("bar")) in vectors
    return mean.name.lower() == f"{vector.name.lower()}bar" and not is_taken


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
    if (observed := knowledge.early.pop(variable, None)) is not None and unknowns(law):
        knowledge.define(variable, observed)
        knowledge.doubtful.add(variable)
    if not sure:
        knowledge.doubtful.add((name_of(variable), frozenset()))
    for entry in readings.passage.entries if variable.is_Symbol and sure else ():
        for call in sp.Tuple(*filter(None, readings.values(entry))).atoms(AppliedUndef):
            if call.name == f"M_{variable.name}":
                t = sp.Dummy("t")
                knowledge.stated.values[call.func] = sp.Lambda(t, Expectation(sp.exp(t * variable)))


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
    if is_numeric(value) and letter(name) not in GREEK and value not in (0, 1):
        knowledge.early[key] = value
    return not is_numeric(value) and name not in knowledge.parameters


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
            all_conditioned_on = not given and all(any(event in term.given for term in stated) for event in events)
            one_letter = len({str(event.lhs)[0] for event in events}) == 1
            distinct = variable is not None or len(events) > 2 or one_letter or all_conditioned_on
            if (
                len(events) > 1
                and apart
                and distinct
                and sum(chances[event] for event in events) == 1
                and {e.rhs for e in events} != {0, 1}
            ):
                knowledge.stated.values |= guesses.partition(events)


def is_conclusion(knowledge: Knowledge, variable: sp.Basic, given: sp.Tuple, law: sp.Basic | None) -> bool:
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
