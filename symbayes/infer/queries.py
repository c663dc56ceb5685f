"""A term of a document as a question that the model can answer, with the laws and the data that bear on it."""

import sympy as sp

from symbayes.algebra.series import normalise
from symbayes.context.context import Context, declared_random, values_of
from symbayes.context.facts import Law
from symbayes.context.graph import ancestors
from symbayes.context.stated import unpinned
from symbayes.errors import UndecidedError
from symbayes.infer import inference
from symbayes.terms.names import Scope
from symbayes.terms.probability import Probability, Term
from symbayes.terms.symbols import is_variable, name_of, unknowns

Names = frozenset[sp.Basic]


def prepared(term: Term, model: Context) -> tuple[Term, Context, dict[sp.Basic, sp.Basic]]:
    """The question to put to the model, the facts that it needs, and the values to put into the answer."""
    laws = {law.name: law for law in (*model.laws, *(conclusion.law for conclusion in model.conclusions))}

    def is_point(variable: sp.Basic, value: sp.Basic) -> bool:
        asked = isinstance(term, Probability) and sp.Eq(variable, value, evaluate=False) in term.parts
        return not asked or (name_of(variable) in laws and not laws[name_of(variable)].distribution.discrete)

    term, moves = unpinned(term, is_point)
    sums = (part for part in term.given if isinstance(part, sp.Expr) and part.has(sp.Sum))
    vectors = {part: data for part in sums if not term.args[0].has(*(data := unknowns(part) & laws.keys()))}
    statistics = list(vectors)
    powers = (part for part in term.given if part.is_Pow and part.exp in (-1, sp.S.Half))
    vectors |= {part: [part.base] for part in powers if part.base in laws}
    if vectors:
        term = term.func(*term.args[:-1], [new for old in term.given for new in vectors.get(old, [old])])
    term, model = _setting(term, without_data(model, set(map(name_of, moves))))
    names = {law.name for law in model.laws}
    described = names | ancestors(names, model)
    given = [part for part in term.given if unknowns(part) & model.variables]
    asked = unknowns(sp.Tuple(*term.args[:-1]))
    if (not asked & (names | set(map(name_of, given))) and asked & model.variables) or term.atoms(Term) != {term}:
        raise UndecidedError("no distribution is stated for " + ", ".join(sorted(map(str, asked & model.variables))))
    if unrelated := unknowns(sp.Tuple(*term.given)) - described:
        raise UndecidedError(f"the model does not mention {', '.join(sorted(map(str, unrelated)))}")
    numbers = {x: value for x, value in moves.items() if value.is_number and x in given and x in names}
    model = model.without_values(lambda key: isinstance(key, Term)).without(*model.conclusions, *model.independences)
    model = model.adding(*values_of(numbers), scope=Scope.STEP)
    if statistics:
        _require_sufficient(statistics, asked & names, given, model)
    return term.func(*term.args[:-1], given), model, moves


def _require_sufficient(statistics: list[sp.Expr], asked: Names, given: list[sp.Basic], model: Context) -> None:
    """To be given some statistics is to be given all of the data only if the posterior depends on nothing else."""
    data = unknowns(sp.Tuple(*statistics)) & model.variables
    sums = normalise(sp.Tuple(*statistics)).atoms(sp.Sum)
    for variable in asked:
        law = inference.distribution(variable, given, without_data(model, data))
        if normalise(sp.Tuple(*law.args)).xreplace(dict.fromkeys(sums, sp.Dummy())).has(*data):
            raise UndecidedError("the statistic after the bar is not known to be sufficient")


def _setting(term: Term, model: Context) -> tuple[Term, Context]:
    """The term and the laws that decide it: the model's, or those of a conclusion that is given the same data."""
    given = {part for part in term.given if is_variable(part)}
    chosen: dict[sp.Basic, Law] = {}
    data: set[sp.Basic] = set()
    for _ in model.conclusions:
        for conclusion in model.conclusions:
            name, needs = conclusion.law.name, set(conclusion.given)
            if name not in given and name not in chosen and needs <= given | chosen.keys():
                chosen[name] = conclusion.law
                data |= needs - chosen.keys()
    # Given the unknowns, a new observation does not depend on the data.
    absorbed = {item for conclusion in model.conclusions if conclusion.law.name in given for item in conclusion.given}
    spent = absorbed - {law.name for law in model.laws}
    if not chosen and given & spent and not term.args[0].has(*spent):
        return term.func(*term.args[:-1], [part for part in term.given if part not in spent]), model
    if chosen:
        names = set(map(name_of, data))
        earlier = ancestors(names, model) | names
        laws = (*chosen.values(), *(law for law in model.laws if law.name not in earlier and law.name not in chosen))
        wanted = unknowns(sp.Tuple(*term.args[:-1])) & model.variables
        inferred = model.without(*model.laws, *model.conclusions, *declared_random({*names, *chosen})).adding(*laws)
        unused = given - data - {law.name for law in laws} - ancestors({law.name for law in laws}, inferred)
        if not unused and ancestors(wanted, inferred).union(wanted) & chosen.keys():
            return term.func(*term.args[:-1], [part for part in term.given if part not in data]), inferred
    return term, model


def without_data(model: Context, hidden: Names | set[sp.Basic]) -> Context:
    return model.without_values(lambda key: not isinstance(key, Term) and unknowns(key) & hidden)
