"""How statements build the model: laws, data, independences and partitions."""

import sympy as sp
from sympy.core.function import AppliedUndef

from symbayes.check import guesses
from symbayes.check.knowledge import Knowledge, is_numeric
from symbayes.check.question import Question
from symbayes.check.roles import unknowns_in
from symbayes.context.context import Context
from symbayes.context.facts import Law, Origin, Source
from symbayes.families import Distribution
from symbayes.read.latex.events import REST
from symbayes.read.notation import INDEX
from symbayes.terms import names
from symbayes.terms.probability import Expectation, Probability, Term, parts_of
from symbayes.terms.series import SERIES
from symbayes.terms.symbols import name_of, unknowns


def seed(knowledge: Knowledge, model: Context | None) -> None:
    """Start from the model that was supplied, and let a bar over a vector's name be its mean."""
    readings, sides = knowledge.readings, knowledge.readings.expressions()
    if model is not None:
        renamed = {sp.Symbol(s.name): s for s in sides.atoms(sp.Symbol) if s.is_positive} | readings.roles.aliases
        for law in model.laws:
            knowledge.set_law(Law(law.variable.xreplace(renamed), law.distribution.xreplace(renamed), law.count))
        knowledge.stated.values |= {key.xreplace(renamed): value for key, value in model.values.items()}
        knowledge.conditions += (condition.xreplace(renamed) for condition in model.conditions)
    knowledge.now_reading(Source(Origin.FORMULA))  # the notation of the passage as a whole
    knowledge.random |= readings.roles.random
    vectors = sides.atoms(sp.IndexedBase) | {law.name for law in knowledge.laws.values() if law.count is not None}
    tables = {item.base for item in sides.atoms(sp.Indexed) if item.rank != 1}
    for mean in sides.atoms(sp.Symbol):
        either_case = [vector for vector in vectors if names.is_named_after(mean, vector, "bar")]
        same_case = [vector for vector in either_case if names.share_initial([mean, vector])]
        for vector in set(same_case or either_case) - tables:
            count = knowledge.laws[vector].count if vector in knowledge.laws else readings.length_of(vector)
            knowledge.stated.values[mean] = sp.Sum(vector[INDEX], (INDEX, 1, count)) / count


def state_law(knowledge: Knowledge, variable: sp.Basic, law: Distribution, sure: bool) -> None:
    count = None
    if isinstance(variable, sp.IndexedBase) and not law.is_vector:
        variable = variable[INDEX]
    if isinstance(variable, sp.Indexed):
        if variable.rank > 1 or not variable.indices[0].is_Symbol:
            knowledge.doubt_law(variable.base)
            return
        count = knowledge.readings.length(variable.base.name, variable.base.name.lower(), variable.indices[0].name)
    is_predicted = knowledge.parents(variable) and names.is_new_observation(variable)
    if is_predicted and not unknowns(law) & set(knowledge.parameters):
        knowledge.plug_ins.add(variable)
    knowledge.set_law(Law(variable, law, count))
    if (observed := knowledge.early.pop(variable, None)) is not None and unknowns(law):
        knowledge.define(variable, observed)
        knowledge.doubtful.add(variable)
    if not sure:
        knowledge.doubt_law(name_of(variable))
    elif variable.is_Symbol:
        for call in knowledge.readings.expressions().atoms(AppliedUndef):
            if call.name == f"M_{variable.name}":  # its moment generating function
                t = sp.Dummy("t")
                knowledge.stated.values[call.func] = sp.Lambda(t, Expectation(sp.exp(t * variable)))


def observe(knowledge: Knowledge, name: sp.Basic, values: sp.Tuple) -> None:
    """`y = (4, 2, 5)` gives a vector its components, and says how many there are."""
    readings, stated, vector = knowledge.readings, knowledge.stated, sp.IndexedBase(name.name)
    vector = readings.roles.aliases.get(vector, vector)
    if any(not isinstance(v, sp.Expr) or (isinstance(v, sp.Indexed) and v.base == vector) for v in values):
        return
    stated.values = {k: v for k, v in stated.values.items() if not (isinstance(k, SERIES) and k.has(vector))}
    knowledge.define(vector, values)
    law = knowledge.laws.get(vector)
    count = law.count if law and law.count is not None else readings.length_of(vector)
    is_indexed = any(item.base == vector for item in readings.expressions().atoms(sp.Indexed))
    is_sample = not law.distribution.is_vector if law else is_indexed or sp.Symbol(f"{vector.name}bar") in stated.values
    if count.is_Symbol and is_sample and not values.free_symbols and stated.values.get(count) != len(values):
        knowledge.define(count, sp.Integer(len(values)))


def gather_components(knowledge: Knowledge, key: sp.Basic) -> None:
    """Once each of y_1, ..., y_n has a value, so has y."""
    law, values = knowledge.laws.get(name_of(key)), knowledge.stated.values
    if law is None or law.count is None or key == law.name:
        return
    count = values.get(law.count, law.count)
    if count.is_Integer and count <= len(values) and all(key.base[k + 1] in values for k in range(count)):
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
        return name not in knowledge.parameters and not names.is_new_observation(name)
    if is_numeric(value) and not names.is_greek(name) and value not in (0, 1):
        knowledge.early[key] = value
    return not is_numeric(value) and name not in knowledge.parameters


def state_independence(knowledge: Knowledge, question: Question) -> bool:
    """Take `p(a, b | c) = p(a | c) p(b | c)` and its like for the independence that they express."""
    both = question.both
    outside = unknowns(both.xreplace(dict.fromkeys(both.atoms(Term), sp.S.One))) - {INDEX}
    if (outside and not both.has(sp.Product)) or not all(side.has(Probability) for side in both):
        return False
    needed = guesses.needed_independence(question, knowledge.facts())
    knowledge.independences += needed
    return bool(needed)


def close_partitions(knowledge: Knowledge) -> None:
    """Events whose stated probabilities add up to 1, and which never appear together, are the only cases."""
    stated = {key: value for key, value in knowledge.stated.values.items() if isinstance(key, Probability)}
    single = [key for key in stated if len(key.parts) == 1 and isinstance(key.parts[0], sp.Eq)]
    for given in {key.given for key in single}:
        chances = {key.parts[0]: stated[key] for key in single if key.given == given and stated[key].is_Rational}
        groups = [[e for e in chances if e.lhs == variable] for variable in {event.lhs for event in chances}]
        named = [event for event in chances if event.rhs == 1]
        are_conditions = not given and all(any(event in term.given for term in stated) for event in named)
        if len(named) > 2 or names.share_initial(event.lhs for event in named) or are_conditions:
            groups.append(named)
        for events in groups:
            apart = all(sum(event in parts_of(term) for event in events) < 2 for term in stated)
            if len(events) > 1 and apart and sum(chances[e] for e in events) == 1 and {e.rhs for e in events} != {0, 1}:
                knowledge.stated.values |= guesses.partition(sorted(events, key=str))


def is_conclusion(knowledge: Knowledge, variable: sp.Basic, given: sp.Tuple, law: sp.Basic | None = None) -> bool:
    """Whether a statement conditions on data, and so is no part of the model."""
    name = name_of(variable)
    conditions = unknowns_in(part.lhs if isinstance(part, sp.Eq) else part for part in given)
    if any(name in knowledge.ancestors(item) for item in conditions):
        return True
    if names.is_new_observation(name):
        are_unused = bool(conditions) and law is not None and not conditions & unknowns(law)
        return are_unused or bool(conditions & set(knowledge.data))
    is_parameter = names.may_be_parameter(name) or name in knowledge.parameters
    restated = name in knowledge.laws and bool(conditions - knowledge.parents(name))
    is_data = (names.may_be_data(item) and item not in knowledge.parameters for item in conditions)
    return is_parameter and (restated or REST in conditions or any(is_data))
