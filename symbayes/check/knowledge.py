"""What a passage has established so far."""

import functools
from dataclasses import dataclass, field
from typing import TypeAlias

import sympy as sp
from sympy.logic.boolalg import Boolean

from symbayes.algebra.assumptions import Assumptions
from symbayes.algebra.isolation import isolated
from symbayes.algebra.series import normalise
from symbayes.context.context import Context, declared_random
from symbayes.context.facts import GIVEN, Conclusion, Content, Fact, Identical, Law, Origin, Source, Value
from symbayes.context.graph import reachable
from symbayes.read.latex.signs import GREEK
from symbayes.terms.names import Scope, letter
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

    def conclude(self, conclusion: Conclusion) -> None:
        self.forget(Probability(conclusion.law.name, sorted(conclusion.given, key=str)))
        self.conclusions[conclusion.law.name, conclusion.given] = conclusion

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

    laws: dict[sp.Basic, Law] = field(default_factory=dict)
    stated: Layer = field(default_factory=Layer)
    carried: Layer = field(default_factory=Layer)
    carried_from: int = 0
    conditions: list[Boolean] = field(default_factory=list)
    random: set[sp.Basic] = field(default_factory=set)
    independences: list[Independent] = field(default_factory=list)
    identical: set[sp.Basic] = field(default_factory=set)
    alike: dict[sp.Basic, set[str]] = field(default_factory=dict)  # those of them that share only a mean or a var
    doubtful: set[Key] = field(default_factory=set)
    named: set[Key] = field(default_factory=set)  # the conclusions that were stated by name, and not as a kernel
    conditioning: set[sp.Basic] = field(default_factory=set)  # random variables that only ever follow a bar
    entangled: set[frozenset[sp.Basic]] = field(default_factory=set)  # the symbols of each equation left unsolved
    vague_independence: bool = False  # words speak of an independence without saying of what
    denies_independence: bool = False
    speaks_of_correlation: bool = False
    said_constant: set[sp.Basic] = field(default_factory=set)
    plug_ins: set[sp.Basic] = field(default_factory=set)  # new observations whose law holds for one sentence only
    heads: set[sp.Basic] = field(default_factory=set)  # what the chains so far began with
    restatable: set[sp.Basic] = field(default_factory=set)  # those of them since which words may have begun a new case
    early: dict[sp.Basic, sp.Basic] = field(default_factory=dict)  # numbers for variables that have no law yet
    solved: set[sp.Basic] = field(default_factory=set)  # the symbols whose values came from solving an equation
    has_posterior: bool = False
    rounded: set[Rounded] = field(default_factory=set)
    exact: set[Rounded] = field(default_factory=set)
    sources: dict[Content, Source] = field(default_factory=dict)
    source: Source = GIVEN

    def facts(self, carried: bool = False, sure: bool = False) -> Context:
        hidden = self.doubtful if sure else set()
        values, conclusions = dict(self.stated.values), dict(self.stated.conclusions)
        if carried:
            values, conclusions = values | self.carried.values, conclusions | self.carried.conclusions
        laws = tuple(law for name, law in self.laws.items() if (name, frozenset()) not in hidden)
        constants = self.conditioning & set().union(*(unknowns(law.distribution) for law in self.laws.values()))
        constants |= {key for key, value in values.items() if not (is_numeric(value) and isinstance(value, sp.Tuple))}
        random = (self.random - constants) | self.laws.keys() | {c.law.name for c in conclusions.values()}
        contents = (
            *laws,
            *(Value(key, value) for key, value in values.items() if key not in hidden),
            *self.conditions,
            *declared_random(random - {law.name for law in laws}),
            *self.independences,
            *map(Identical, sorted(self.identical, key=str)),
            *(conclusion for key, conclusion in conclusions.items() if key not in hidden),
        )
        facts = (Fact(content, self.sources.setdefault(content, self.source), Scope.PASSAGE) for content in contents)
        return Context(facts, customary=True)

    def now_reading(self, source: Source) -> None:
        """Credit what has been learnt so far to the last source, and what follows to this one."""
        self.facts()
        if self.carried.values or self.carried.conclusions:
            self.source = Source(Origin.DERIVED, self.source.line)
            self.facts(carried=True)
        self.source = source

    def parents(self, name: sp.Basic) -> frozenset[sp.Basic]:
        """Each symbol in the parameters of a variable's law."""
        if name not in self.laws:
            return frozenset()
        return unknowns(resolver_for(self.facts()).defined(self.laws[name].distribution, numbers=False)) - {name}

    def ancestors(self, name: sp.Basic) -> set[sp.Basic]:
        return reachable([name], self.parents)

    @property
    def modelled(self) -> set[sp.Basic]:
        """The variables of the model and the symbols in its laws."""
        return set(self.laws).union(
            *map(self.parents, self.laws), *(unknowns(law.count or sp.S.One) for law in self.laws.values())
        )

    @property
    def parameters(self) -> list[sp.Basic]:
        """The unknowns: random variables on which others depend."""
        used = set().union(*map(self.parents, self.laws))
        concluded = [conclusion.law.name for conclusion in self.stated.conclusions.values() if conclusion.given]
        fixed = self.conditioning & self.stated.values.keys()
        parents = [name for name in [*self.laws, *sorted(self.random, key=str)] if name in used and name not in fixed]
        return list(dict.fromkeys(parents + concluded))

    @property
    def data(self) -> list[sp.Basic]:
        """The observations: variables that depend on an unknown, and on which nothing depends."""
        parameters = set(self.parameters)
        leaves = (name for name in self.laws if name not in parameters and self.parents(name) & parameters)
        return [name for name in leaves if not is_new(name) and letter(name) not in GREEK]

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
            self.laws = {other: kept for other, kept in self.laws.items() if not is_new(other) or is_new(name)}
        for layer in (self.stated, self.carried):
            if old is not None or name not in {conclusion.law.name for conclusion in layer.conclusions.values()}:
                layer.forget_about(name)
        self.laws[name] = law
        if name in self.ancestors(name):  # a model cannot go round in a circle, so the older laws are over
            self.laws = {name: law}

    def define(self, key: sp.Basic, value: sp.Basic) -> None:
        old = self.stated.values.pop(key, None)
        self.carried.forget(key)
        self.doubtful.discard(key)
        if old is not None and is_numeric(old):  # results that used the old number are out of date
            self.doubtful |= {
                k for k, v in self.stated.values.items() if is_numeric(v) and isinstance(k, (Term, *SERIES))
            }
            self.doubtful |= {k for k, v in self.stated.values.items() if v.has(key) and _holds_data(v)}
            self.doubtful |= self.solved | {k for k, c in self.stated.conclusions.items() if k not in self.named}
            self.carried = Layer()
        if (
            not isinstance(key, Term)
            and resolver_for(self.facts()).defined(value).has(key)
            and not isinstance(value, sp.Lambda)
        ):
            self.stated.values = {k: v for k, v in self.stated.values.items() if not v.has(key)}
        if not value.has(key) and not (isinstance(key, sp.Symbol) and has_free_index(value)):
            self.stated.values[key] = value

    def name(self, quantity: sp.Expr, symbol: sp.Expr) -> bool:
        """Let a symbol, or the square of one, stand for a quantity. False if the symbol already has a meaning."""
        name, facts = symbol.base if symbol.is_Pow and symbol.exp == 2 else symbol, self.facts()
        if (
            not name.is_Symbol
            or name in facts.values
            or name in facts.variables
            or resolver_for(facts).resolved(quantity).has(name)
        ):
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
        resolver = resolver_for(self.facts())
        left, right = sorted(
            (normalise(resolver.resolved(side)) for side in (left, right)), key=lambda side: side.is_number
        )
        statistics = sorted(left.atoms(*SERIES), key=lambda node: (-sp.count_ops(node), str(node)))
        symbols = sorted((s for s in unknowns(left) if s.is_Symbol and s not in self.parameters), key=str)
        for target in sorted(left.atoms(Term), key=str) or statistics or symbols:
            if (value := isolated(target, left, right)) is not None and not value.has(target):
                self.stated.values[target] = value
                self.solved.update(symbols if target in symbols else ())
                return True
        self.entangled.add(unknowns(left - right))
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
        self.doubtful |= {
            key for key, law in laws if any(p.is_number and p not in (0, 1) for p in law.distribution.args)
        }
        self.doubtful |= self.carried.values.keys()

    def doubt_what_rests_on_numbers(self) -> None:
        values = self.stated.values
        numbers = [name for name, value in values.items() if name.is_Symbol and is_numeric(value)]
        self.doubtful |= {name for name, value in values.items() if name.is_Symbol and value.has(*numbers)}

    def doubt_laws(self) -> None:
        self.doubtful |= {(name, frozenset()) for name in self.laws} | self.stated.conclusions.keys()


def _holds_data(formula: sp.Basic) -> bool:
    return any(abs(number.p) > 4 or number.q > 4 for number in formula.atoms(sp.Rational))


def has_free_index(expr: sp.Basic) -> bool:
    """Whether an expression differs from one component to the next, so that no single name can stand for it."""
    expr = without_terms(expr)
    return any(item.indices[0] in expr.free_symbols and item.indices[0].name in "ij" for item in expr.atoms(sp.Indexed))


def is_new(variable: sp.Basic) -> bool:
    return original_name(variable) is not None


def original_name(variable: sp.Basic) -> str | None:
    """`y` for the names that a further observation of y goes by."""
    endings = ("_new", "star", "prime", "_rep", "_pred", "_next")
    return next((variable.name.removesuffix(end) for end in endings if variable.name.endswith(end)), None)
