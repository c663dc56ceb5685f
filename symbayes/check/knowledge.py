"""What a passage has established so far."""

import functools
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import TypeAlias

import sympy as sp
from sympy.logic.boolalg import Boolean

from symbayes.algebra.assumptions import Assumptions
from symbayes.algebra.isolation import isolated
from symbayes.algebra.series import normalise
from symbayes.check.readings import Readings
from symbayes.check.roles import unknowns_in
from symbayes.context.context import Context, declared_random, values_of
from symbayes.context.facts import GIVEN, Conclusion, Content, Fact, Identical, Law, Origin, Source, Value
from symbayes.context.graph import reachable
from symbayes.families import Distribution
from symbayes.read.document import Maths
from symbayes.terms.names import Scope, is_component_index, is_greek, is_new_observation
from symbayes.terms.notation import Rounded
from symbayes.terms.probability import Expectation, Independent, Probability, Term, without_terms
from symbayes.terms.series import SERIES
from symbayes.terms.symbols import unknowns
from symbayes.verify.resolve import resolver_for

Key: TypeAlias = sp.Basic | tuple[sp.Basic, frozenset[sp.Basic]]


@functools.lru_cache(maxsize=4096)
def is_numeric(value: sp.Basic) -> bool:
    return not value.free_symbols and not isinstance(value, sp.Lambda)


@dataclass
class Layer:
    """Values and conclusions, each under the name of what it is about."""

    values: dict[sp.Basic, sp.Basic] = field(default_factory=dict)
    conclusions: dict[Key, Conclusion] = field(default_factory=dict)

    def conclude(self, variable: sp.Basic, law: Distribution, given: sp.Tuple) -> None:
        self.forget(Probability(variable, sorted(set(given), key=str)))
        self.conclusions[variable, frozenset(given)] = Conclusion(Law(variable, law), frozenset(given))

    def forget(self, head: sp.Basic) -> None:
        self.values.pop(head, None)
        if isinstance(head, Probability):
            self.conclusions.pop((head.parts[0], frozenset(head.given)), None)

    def forget_about(self, variable: sp.Basic) -> None:
        self.values = {k: v for k, v in self.values.items() if not (isinstance(k, Term) and k.has(variable))}
        self.conclusions = {k: c for k, c in self.conclusions.items() if variable not in (c.law.name, *c.given)}


@dataclass
class Knowledge:
    """`stated` is what the text has laid down. `carried` is what its own working arrived at, where that was wrong,
    rounded or unchecked: later steps that follow from it are not mistakes of their own.

    `doubtful` names the values and laws that words may have changed since. They can bear a step out, but not refute it.
    """

    readings: Readings
    laws: dict[sp.Basic, Law] = field(default_factory=dict)
    stated: Layer = field(default_factory=Layer)
    carried: Layer = field(default_factory=Layer)
    carried_from: int = 0
    conditions: list[Boolean] = field(default_factory=list)
    local: list[Boolean] = field(default_factory=list)  # those of them that hold in the present chain only
    random: set[sp.Basic] = field(default_factory=set)
    independences: list[Independent] = field(default_factory=list)
    identical: set[sp.Basic] = field(default_factory=set)
    alike: dict[sp.Basic, set[str]] = field(default_factory=dict)  # those of them that share only a mean or a var
    doubtful: set[Key] = field(default_factory=set)
    named: set[Key] = field(default_factory=set)  # the conclusions that were stated by name, and not as a kernel
    undecided: set[frozenset[sp.Basic]] = field(default_factory=set)  # the symbols of each equation left unsolved
    vague_independence: bool = False  # words speak of an independence without saying of what
    denies_independence: bool = False
    speaks_of_correlation: bool = False
    plug_ins: set[sp.Basic] = field(default_factory=set)  # new observations whose law holds for one sentence only
    heads: set[sp.Basic] = field(default_factory=set)  # what the chains so far began with
    restatable: set[sp.Basic] = field(default_factory=set)  # those of them since which words may have begun a new case
    early: dict[sp.Basic, sp.Basic] = field(default_factory=dict)  # numbers for variables that have no law yet
    solved: set[sp.Basic] = field(default_factory=set)  # the symbols whose values came from solving an equation
    rounded: set[Rounded] = field(default_factory=set)
    exact: set[Rounded] = field(default_factory=set)
    later: dict[sp.Basic, sp.Basic] = field(default_factory=dict)  # all the passage's definitions, read ahead
    later_independences: list[Independent] = field(default_factory=list)  # and all that it states with a ⊥
    last_defined: dict[sp.Basic, Maths] = field(default_factory=dict)
    last_over: tuple[sp.Basic, ...] = ()  # what the last ∝ was about
    _source: Source = GIVEN
    _credited: dict[Content, Fact] = field(default_factory=dict)
    _contexts: dict[tuple[bool, bool], tuple[object, Context]] = field(default_factory=dict)

    def facts(self, carried: bool = False, sure: bool = False) -> Context:
        """What is known, with the carried results or without what is doubtful. It is rebuilt only after a change."""
        values, conclusions = dict(self.stated.values), dict(self.stated.conclusions)
        if carried:
            values, conclusions = values | self.carried.values, conclusions | self.carried.conclusions
        hidden = set(self.doubtful) if sure else set()
        ordered = (self.laws.values(), values.items(), conclusions.values(), self.conditions, self.independences)
        state = ([list(items) for items in ordered], set(self.random), set(self.identical), hidden)
        cached = self._contexts.get((carried, sure))
        if cached is None or cached[0] != state:
            facts = map(self._fact, self._contents(values, conclusions, hidden))
            cached = self._contexts[carried, sure] = state, Context(facts, customary=True)
        return cached[1]

    def _contents(self, values: dict, conclusions: dict[Key, Conclusion], hidden: set[Key]) -> Iterator[Content]:
        laws = {name: law for name, law in self.laws.items() if (name, frozenset()) not in hidden}
        constants = self.readings.roles.conditioning & unknowns_in(law.distribution for law in self.laws.values())
        constants |= {key for key, value in values.items() if not (is_numeric(value) and isinstance(value, sp.Tuple))}
        random = (self.random - constants) | self.laws.keys() | {c.law.name for c in conclusions.values()}
        yield from laws.values()
        yield from (Value(key, value) for key, value in values.items() if key not in hidden)
        yield from (*self.conditions, *declared_random(random - laws.keys()), *self.independences)
        yield from map(Identical, sorted(self.identical, key=str))
        yield from (conclusion for key, conclusion in conclusions.items() if key not in hidden)

    def _fact(self, content: Content) -> Fact:
        """A fact keeps the source that was being read when it first appeared."""
        if content not in self._credited:
            source, scope = self._source, Scope.DOCUMENT if self._source == GIVEN else Scope.PASSAGE
            if content in (*values_of(self.carried.values), *self.carried.conclusions.values()):
                source = Source(Origin.DERIVED, source.line)
            self._credited[content] = Fact(content, source, Scope.CHAIN if content in self.local else scope)
        return self._credited[content]

    def now_reading(self, source: Source) -> None:
        """Credit what has been learnt so far to the last source, and what follows to this one."""
        self._credited = {fact.content: fact for fact in (*self.facts(), *self.facts(carried=True))}
        self._contexts.pop((False, True), None)
        self._source = source

    def defined(self, expr: sp.Basic, numbers: bool = True) -> sp.Basic:
        return resolver_for(self.facts()).defined(expr, numbers=numbers)

    def resolved(self, expr: sp.Basic) -> sp.Basic:
        return resolver_for(self.facts()).resolved(expr)

    def parents(self, name: sp.Basic) -> frozenset[sp.Basic]:
        """Each symbol in the parameters of a variable's law."""
        if name not in self.laws:
            return frozenset()
        return unknowns(self.defined(self.laws[name].distribution, numbers=False)) - {name}

    def ancestors(self, name: sp.Basic) -> set[sp.Basic]:
        return reachable([name], self.parents)

    @property
    def modelled(self) -> set[sp.Basic]:
        """The variables of the model and the symbols in its laws."""
        counts = unknowns_in(law.count or sp.S.One for law in self.laws.values())
        return counts.union(self.laws, *map(self.parents, self.laws))

    @property
    def parameters(self) -> list[sp.Basic]:
        """The unknowns: random variables on which others depend."""
        used = set().union(*map(self.parents, self.laws))
        concluded = [conclusion.law.name for conclusion in self.stated.conclusions.values() if conclusion.given]
        fixed = self.readings.roles.conditioning & self.stated.values.keys()
        parents = [name for name in [*self.laws, *sorted(self.random, key=str)] if name in used and name not in fixed]
        return list(dict.fromkeys(parents + concluded))

    @property
    def data(self) -> list[sp.Basic]:
        """The observations: variables that depend on an unknown, and on which nothing depends."""
        parameters = set(self.parameters)
        leaves = (name for name in self.laws if name not in parameters and self.parents(name) & parameters)
        return [name for name in leaves if not is_new_observation(name) and not is_greek(name)]

    def set_law(self, law: Law) -> None:
        name = law.name
        self.doubtful.discard((name, frozenset()))
        if self.laws.get(name) == law:
            return
        old = self.laws.pop(name, None)
        if old is not None or any(name in self.parents(other) for other in self.laws):
            self.stated.values.pop(name, None)
        if old is not None:
            self.conditions = [condition for condition in self.conditions if name not in unknowns(condition)]
            if not is_new_observation(name):
                self.laws = {other: kept for other, kept in self.laws.items() if not is_new_observation(other)}
        for layer in (self.stated, self.carried):
            if old is not None or name not in {conclusion.law.name for conclusion in layer.conclusions.values()}:
                layer.forget_about(name)
        self.laws[name] = law
        if name in self.ancestors(name):  # a model cannot go round in a circle, so the older laws are over
            self.laws = {name: law}

    def define(self, key: sp.Basic, value: sp.Basic) -> None:
        values = self.stated.values
        old = values.pop(key, None)
        self.carried.forget(key)
        self.doubtful.discard(key)
        if old is not None and is_numeric(old):  # results that used the old number are out of date
            self.doubtful |= {k for k, v in values.items() if is_numeric(v) and isinstance(k, (Term, *SERIES))}
            self.doubtful |= {k for k, v in values.items() if v.has(key) and _holds_data(v)}
            self.doubtful |= self.solved | (self.stated.conclusions.keys() - self.named)
            self.carried = Layer()
        if not isinstance(key, Term) and self.defined(value).has(key) and not isinstance(value, sp.Lambda):
            self.stated.values = {k: v for k, v in values.items() if not v.has(key)}
        if not value.has(key) and not (isinstance(key, sp.Symbol) and has_free_index(value)):
            self.stated.values[key] = value

    def name(self, quantity: sp.Expr, symbol: sp.Expr) -> bool:
        """Let a symbol, or the square of one, stand for a quantity. False if the symbol already has a meaning."""
        name, facts = symbol.base if symbol.is_Pow and symbol.exp == 2 else symbol, self.facts()
        if not name.is_Symbol or name in facts.values or name in facts.variables or self.resolved(quantity).has(name):
            return False
        self.define(name, isolated(name, symbol, quantity))
        for item in quantity.atoms(sp.Indexed):
            if item.indices[0] in quantity.free_symbols:
                self.share(item.base, "mean" if isinstance(quantity, Expectation) and quantity.expr == item else "var")
        return True

    def share(self, vector: sp.Basic, *moments: str) -> None:
        """Take in that the components of a vector have the same `mean` or `var`."""
        if vector in self.alike or vector not in self.identical:
            self.alike.setdefault(vector, set()).update(moments)
        self.identical.add(vector)

    def constrain(self, left: sp.Basic, right: sp.Basic) -> bool:
        """Take in an equation by solving it for a term, a statistic or a symbol. False if none could be isolated."""
        left, right = sorted((normalise(self.resolved(side)) for side in (left, right)), key=lambda s: s.is_number)
        statistics = sorted(left.atoms(*SERIES), key=lambda node: (-sp.count_ops(node), str(node)))
        symbols = sorted((s for s in unknowns(left) if s.is_Symbol and s not in self.parameters), key=str)
        for target in sorted(left.atoms(Term), key=str) or statistics or symbols:
            if (value := isolated(target, left, right)) is not None and not value.has(target):
                self.stated.values[target] = value
                self.solved.update(symbols if target in symbols else ())
                return True
        self.undecided.add(unknowns(left - right))
        return False

    def restrict(self, condition: Boolean) -> None:
        """Add a range, in place of any earlier one that it contradicts."""
        for part in sp.And.make_args(condition):
            known = Assumptions([part])
            self.conditions = [old for old in self.conditions if old != part and known.holds(old) is not False]
            self.conditions.append(part)

    def doubt_numbers(self) -> None:
        self.doubtful |= {key for key, value in self.stated.values.items() if is_numeric(value) or key in self.solved}
        laws: list[tuple[Key, Law]] = [((name, frozenset()), law) for name, law in self.laws.items()]
        laws += ((key, c.law) for layer in (self.stated, self.carried) for key, c in layer.conclusions.items())
        numeric = (key for key, law in laws if any(p.is_number and p not in (0, 1) for p in law.distribution.args))
        self.doubtful.update(numeric, self.carried.values)

    def doubt_what_rests_on_numbers(self) -> None:
        values = self.stated.values
        numbers = [name for name, value in values.items() if name.is_Symbol and is_numeric(value)]
        self.doubtful |= {name for name, value in values.items() if name.is_Symbol and value.has(*numbers)}

    def doubt_law(self, name: sp.Basic) -> None:
        self.doubtful.add((name, frozenset()))

    def doubt_laws(self) -> None:
        self.doubtful |= {(name, frozenset()) for name in self.laws} | self.stated.conclusions.keys()


def _holds_data(formula: sp.Basic) -> bool:
    return any(abs(number.p) > 4 or number.q > 4 for number in formula.atoms(sp.Rational))


def has_free_index(expr: sp.Basic) -> bool:
    """Whether an expression differs from one component to the next, so that no single name can stand for it."""
    expr = without_terms(expr)
    return any(map(is_component_index, expr.free_symbols & {item.indices[0] for item in expr.atoms(sp.Indexed)}))
