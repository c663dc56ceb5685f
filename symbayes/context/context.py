"""All that a step may rely on, as one immutable value."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import cached_property
from types import MappingProxyType
from typing import Any

import sympy as sp
from sympy.logic.boolalg import Boolean

from symbayes.context.facts import GIVEN, SUPPOSED, Conclusion, Content, Fact, Identical, Law, Source, Value
from symbayes.terms.names import Name, Scope, Sort
from symbayes.terms.probability import Independent


class Context:
    """The facts in force. Of two rivals the one with the narrower scope is kept, or else the later.

    Every symbol is real. The laws form a directed graphical model, and so imply its independences. `customary` says
    that the facts are a document's, whose writer need not say that a standard deviation is positive, that n is a
    count, or that a variable which is only ever 0 or 1 has no other value.
    """

    facts: tuple[Fact, ...]
    customary: bool

    def __init__(self, facts: Iterable[Fact] = (), customary: bool = False) -> None:
        kept: dict[object, Fact] = {}
        for fact in facts:
            if fact.scope >= kept.setdefault(topic := fact.topic, fact).scope:
                kept[topic] = fact
        vars(self).update(facts=tuple(kept.values()), customary=customary)

    @classmethod
    def of(cls, *contents: Content) -> "Context":
        return cls(map(Fact, contents))

    def adding(self, *contents: Content, source: Source = GIVEN, scope: Scope = Scope.DOCUMENT) -> "Context":
        if not contents:
            return self
        return Context((*self.facts, *(Fact(content, source, scope) for content in contents)), self.customary)

    def supposing(self, *contents: Content) -> "Context":
        """With more facts, for one step."""
        return self.adding(*contents, source=SUPPOSED, scope=Scope.STEP)

    def without(self, *contents: Content) -> "Context":
        unwanted = {Fact(content).topic for content in contents}
        return self.keeping(lambda fact: fact.topic not in unwanted) if unwanted else self

    def without_values(self, is_unwanted: Callable[[sp.Basic], object]) -> "Context":
        """Without the values of the subjects that pass a test."""
        return self.without(*(Value(*pair) for pair in self.values.items() if is_unwanted(pair[0])))

    def keeping(self, is_wanted: Callable[[Fact], object]) -> "Context":
        kept = tuple(filter(is_wanted, self.facts))
        return self if len(kept) == len(self.facts) else Context(kept, self.customary)

    def name(self, symbol: sp.Basic) -> Name:
        """What a symbol means here."""
        return self._names.get(symbol) or Name.undeclared(symbol)

    @cached_property
    def _names(self) -> dict[sp.Basic, Name]:
        names = {name.symbol: name for name in self._contents(Name)}
        for law, _, scope in self.facts:
            if isinstance(law, Law):
                names[law.name] = Name(law.name, Sort.RANDOM, () if law.count is None else (law.count,), scope)
        return names

    @cached_property
    def variables(self) -> frozenset[sp.Basic]:
        """Every random variable, with or without a law."""
        return frozenset(symbol for symbol, name in self._names.items() if name.sort is Sort.RANDOM)

    @cached_property
    def random(self) -> frozenset[sp.Basic]:
        """The random variables that have no law."""
        return self.variables.difference(law.name for law in self.laws)

    @cached_property
    def laws(self) -> tuple[Law, ...]:
        return self._contents(Law)

    @cached_property
    def conclusions(self) -> tuple[Conclusion, ...]:
        return self._contents(Conclusion)

    @cached_property
    def values(self) -> Mapping[sp.Basic, sp.Basic]:
        return MappingProxyType({value.subject: value.value for value in self._contents(Value)})

    @cached_property
    def conditions(self) -> tuple[Boolean, ...]:
        return self._contents(Boolean)

    @cached_property
    def independences(self) -> tuple[Independent, ...]:
        return self._contents(Independent)

    @cached_property
    def identical(self) -> frozenset[sp.Basic]:
        return frozenset(identical.vector for identical in self._contents(Identical))

    def _contents(self, kind: type) -> tuple[Any, ...]:
        return tuple(fact.content for fact in self.facts if isinstance(fact.content, kind))

    @cached_property
    def _hash(self) -> int:
        return hash(self.facts)

    def __hash__(self) -> int:
        return self._hash

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Context) and (self.facts, self.customary) == (other.facts, other.customary)

    def __iter__(self) -> Iterator[Fact]:
        return iter(self.facts)

    def __setattr__(self, name: str, value: object) -> None:
        raise AttributeError("a Context does not change; make another with adding or without")

    def __reduce__(self) -> tuple[Any, ...]:
        return Context, (self.facts, self.customary)


def values_of(values: Mapping[sp.Basic, sp.Basic]) -> list[Value]:
    return [Value(*pair) for pair in values.items()]


def declared_random(symbols: Iterable[sp.Basic]) -> list[Name]:
    return [Name(symbol, Sort.RANDOM) for symbol in sorted(symbols, key=str)]
