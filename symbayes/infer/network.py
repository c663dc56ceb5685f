"""The laws as a directed graph: who depends on whom, and what is known of each variable's range."""

import functools
from collections.abc import Collection, Iterable, Iterator
from typing import TypeAlias

import sympy as sp
from sympy.concrete.expr_with_limits import ExprWithLimits
from sympy.logic.boolalg import Boolean

from symbayes.algebra.assumptions import Assumptions
from symbayes.algebra.roots import roots_and_logs
from symbayes.algebra.support import Support
from symbayes.context.context import Context
from symbayes.context.facts import Law
from symbayes.errors import UndecidedError
from symbayes.families import Density, Distribution, Likelihood
from symbayes.families.vectors import CATEGORY, Proportions
from symbayes.infer.naming import allowed
from symbayes.infer.values import MOST_ROWS, Values
from symbayes.terms.building import substitute
from symbayes.terms.notation import Indicator, exact, is_infinite, plain
from symbayes.terms.relations import relation
from symbayes.terms.series import DataElement
from symbayes.terms.symbols import name_of

# A Symbol, a whole plate or vector (an IndexedBase), or one component of a plate.
Variable: TypeAlias = sp.Basic
Variables = frozenset[Variable]


class Network:
    def __init__(self, facts: Context) -> None:
        self.facts, self.values, self.random = facts, Values(facts), facts.variables
        self.laws: dict[Variable, Law] = {law.name: law for law in facts.laws}
        self._parents: dict[Variable, Variables] = {}
        self._supports: dict[Variable, Support] = {}
        if facts.values or any(law.distribution.vectors for law in facts.laws):
            for name, law in self.laws.items():
                self.laws[name] = self._with_constants(law)
        self.known = Assumptions(self._conditions(), self.random)

    def _with_constants(self, law: Law) -> Law:
        """The law with constants put in, and with its vectors written out where their length is known."""
        distribution = self.values.put(law.distribution)
        if isinstance(distribution, Proportions) and isinstance(base := distribution.args[-1], sp.IndexedBase):
            if (vector := self.values.vector(base, ())) is None and (size := self._length(base)):
                vector = sp.Tuple(*(base[k + 1] for k in range(size)))
            if vector is not None:
                distribution = distribution.func(*distribution.args[:-1], sp.Tuple(*vector))
        return Law(law.variable, distribution, None if law.count is None else self.values.put(law.count))

    def _length(self, base: sp.Basic, seen: Collection[sp.Basic] = ()) -> int | None:
        """The length of a vector, from its data or from the vectors that it shares a law with."""
        if (vector := self.values.vector(base, [base])) is not None:
            return len(vector[0] if self.is_plate(base) and len(vector) else vector)
        for name, law in self.laws.items():
            if law.distribution.is_vector and base in (pair := (name, law.distribution.args[-1])):
                other = pair[pair[0] == base]
                if isinstance(other, sp.Tuple):
                    return len(other)
                if other not in seen and (size := self._length(other, [*seen, base])):
                    return size
        return None

    def _conditions(self) -> Iterator[Boolean]:
        """What holds of constants, and the range of each variable. Nothing here relates two variables."""
        stated = [*self.facts.conditions, *(c for law in self.laws.values() for c in law.distribution.constraints)]
        for condition in stated:
            if condition is not sp.true and not any(self.law(v) for v in self.variables(condition)):
                yield self.values.put(condition)
        for name in self.laws:
            yield from self.range_conditions(name)
            if not all(end.is_Number for end in self.support(name)[:2]):
                yield from self._fitting(name)
        yield from self._data_conditions()

    def _fitting(self, name: Variable) -> Iterator[Boolean]:
        """The ends of a prior's range lie within what the likelihood requires, as Uniform(a, b) does for a chance."""
        users = [law.distribution for law in self.children(name)]
        ends = (end for user in users for end in user.support[:2])
        if any(user.constraints for user in users) and not any(end.has(name) for end in ends):
            pieces, own = allowed(self.requirements(name), name, Assumptions()), self.support(name)
            if len(pieces) == 1:
                yield from (relation(sp.Ge, own.lo, pieces[0].lo), relation(sp.Le, own.hi, pieces[0].hi))

    def _data_conditions(self) -> Iterator[Boolean]:
        """What the supports require of each observed value and summary."""
        for name, value in self.values.table.items():
            if name in self.laws and isinstance(value, sp.Expr):
                yield from self.support(name).conditions(value, closed=True)
        for key, value in self.values.statistics.items():
            for part in key.atoms(sp.Indexed):
                if part.base in self.laws:
                    inside = Assumptions(self.support(part.base).conditions(part, closed=True))
                    yield from inside.limits(key, value)

    def range_conditions(self, name: Variable) -> tuple[Boolean, ...]:
        """That the variable, or a general component of it, lies in its support."""
        variable = self.laws[name].variable
        return self.support(name).conditions(variable[CATEGORY] if isinstance(variable, sp.IndexedBase) else variable)

    def is_plate(self, name: Variable) -> bool:
        return name in self.laws and self.laws[name].count is not None

    def is_row(self, variable: Variable) -> bool:
        """Whether it is one component of a plate."""
        return variable.is_Indexed and self.is_plate(variable.base)

    def is_discrete(self, variable: Variable) -> bool:
        return self.law(variable) is not None and self.support(variable).discrete

    def law(self, variable: Variable) -> Law | None:
        """A variable's own law. That of a component of a plate has its index put in."""
        if variable in self.laws or not self.is_row(variable):
            return self.laws.get(variable)
        law = self.laws[variable.base]
        indices = dict(zip(law.variable.indices, variable.indices, strict=False))
        return Law(variable, self.values.put(substitute(law.distribution, indices)))

    def required(self, variable: Variable) -> Law:
        if (law := self.law(variable)) is None:
            raise UndecidedError(f"the distribution of {variable} is not stated")
        return law

    def variables(self, expr: sp.Basic, bound: Collection[sp.Basic] = ()) -> Variables:
        """The random variables in an expression. A component whose index is bound stands for its whole plate."""
        if expr.is_Indexed:
            if expr.base not in self.random:
                return frozenset({expr} & self.random).union(*(self.variables(index, bound) for index in expr.indices))
            whole = expr.base in self.laws and not self.is_plate(expr.base)
            return frozenset([expr.base if whole or (bound and expr.has(*bound)) else expr])
        if not expr.args or isinstance(expr, sp.IndexedBase):
            return frozenset([expr] if expr in self.random and expr not in bound else [])
        if isinstance(expr, ExprWithLimits | Density):
            ends = expr.args[2:] if isinstance(expr, Density) else [end for limit in expr.limits for end in limit[1:]]
            inner = self.variables(expr.args[0], [*bound, *expr.bound_symbols])
            return inner.union(*(self.variables(end, bound) for end in ends))
        args = () if isinstance(expr, DataElement) else expr.args
        return frozenset().union(*(self.variables(arg, bound) for arg in args if not arg.is_Number))

    def parents(self, variable: Variable) -> Variables:
        if variable not in self._parents:
            law = self.law(variable)
            self._parents[variable] = self._parents_in(law) if law else frozenset()
        return self._parents[variable]

    def _parents_in(self, law: Law) -> Variables:
        row = () if law.count is None else law.variable.indices
        parts = law.distribution.atoms(sp.Indexed) if row else set()
        if mixed := [part for part in parts if self.is_row(part) and part.has(*row) and part.indices != row]:
            advice = "write a law for each group"
            raise UndecidedError(f"{mixed[0]} mixes the rows of a plate, which is not supported; {advice}")
        return frozenset() if len(self.random) == 1 else self.variables(law.distribution, row)

    def children(self, variable: Variable) -> list[Law]:
        return [law for name, law in self.laws.items() if variable in self.parents(name)]

    def ancestors(self, variables: Iterable[Variable]) -> list[Variable]:
        """The variables and all that they depend on, parents first."""
        found: dict[Variable, None] = {}

        def visit(variable: Variable, path: tuple[Variable, ...]) -> None:
            if variable in path:
                raise UndecidedError(f"the distribution of {variable} depends on itself")
            if variable not in found:
                for parent in self.in_order(self.parents(variable)):
                    visit(parent, (*path, variable))
                found[variable] = None

        for variable in self.in_order(variables):
            visit(variable, ())
        return list(found)

    def in_order(self, variables: Iterable[Variable]) -> list[Variable]:
        """In the order of the laws, so that every run gives the same result."""
        listed = list(variables)
        if len(listed) < 2:
            return listed
        places = {name: k for k, name in enumerate(self.laws)}
        return sorted(listed, key=lambda v: (places.get(name_of(v), -1), str(v) if v not in places else ""))

    def is_within(self, variable: Variable, others: Collection[Variable]) -> bool:
        """Whether it is one of the others, or a component of one. `y[n + 1]` is not part of `y`."""
        if variable in others or not variable.is_Indexed or variable.base not in others:
            return variable in others
        count = self.laws[variable.base].count if variable.base in self.laws else None
        return count is None or not self.known.positive(variable.indices[0] - count)

    def support(self, variable: Variable) -> Support:
        """A range that holds a variable's values whatever its parents are."""
        if variable not in self._supports:
            own = self.required(variable).distribution.support
            if self.parents(variable):
                own = own._replace(lo=self._outer(own.lo, 0), hi=self._outer(own.hi, 1))
            if any(map(self.variables, own.points)):
                raise UndecidedError(f"the values of {variable} depend on another random variable")
            self._supports[variable] = own
        return self._supports[variable]

    def _outer(self, end: sp.Expr, side: int) -> sp.Expr:
        if not (inside := self.variables(end)):
            return end
        if isinstance(end, (sp.Max, sp.Min)[side]):
            extreme = Assumptions().smaller if side else Assumptions().larger
            return functools.reduce(extreme, (self._outer(arg, side) for arg in end.args))
        if end in inside and self.law(end):
            return self.support(end)[side]
        ranges = Assumptions(c for v in inside if self.law(v) for c in self.support(v).conditions(v))
        if side:
            return sp.oo
        return sp.S.Zero if ranges.nonnegative(end) else -sp.oo

    def bounds_of(self, distribution: Distribution, x: sp.Expr) -> list[sp.Expr]:
        """Indicators for those ends of a support that depend on random variables."""
        found = []
        for end, kind, several in zip(distribution.support[:2], (sp.Ge, sp.Le), (sp.Max, sp.Min), strict=True):
            parts = end.args if isinstance(end, several) else [end]
            found += [Indicator(relation(kind, x, part)) for part in parts if self.variables(part)]
        return [] if distribution.is_vector else found

    def requirements(self, variable: Variable) -> list[Boolean]:
        """What the laws that depend on a variable require of it alone. A covariate with no data counts as positive."""
        needs = (condition for law in self.children(variable) for condition in _requirements(law.distribution))
        found = []
        for condition in (c for c in needs if self.variables(c) == {variable}):
            columns = {part: self.values.vector(part.base, ()) or [sp.S.One] for part in condition.atoms(sp.Indexed)}
            rows = min(map(len, columns.values()), default=1)
            for k in range(0, rows, rows // MOST_ROWS + 1):
                found.append(substitute(condition, {part: column[k] for part, column in columns.items()}))
        return list(dict.fromkeys(found))

    def cleaned(self, expr: sp.Basic) -> sp.Basic:
        """An expression from outside, without its display and with its constants and definitions put in."""
        return self.values.put(exact(plain(expr)))


def domain(distribution: Distribution) -> list[Boolean]:
    """What it takes for the roots and logarithms in the parameters to be real."""
    parts = () if isinstance(distribution, Density | Likelihood) else roots_and_logs(distribution)
    return [relation(sp.Ge, part.args[0], 0) for part in parts]


def _requirements(distribution: Distribution) -> list[Boolean]:
    """The constraints of a family; for a formula, that it has an integral and is not negative at some points."""
    if not isinstance(distribution, Density):
        return [*distribution.constraints, *domain(distribution)]
    support = distribution.support
    heights = [distribution.density(x) for x in (*support[:2], support.middle()) if not is_infinite(x)]
    signs = [relation(sp.Ge, height, 0) for height in heights if not height.has(sp.zoo, sp.nan, sp.oo)]
    return [*distribution.constraints, *distribution.normaliser.conditions, *signs]
