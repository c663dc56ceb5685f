"""A side of a step as the solver works it out: with the definitions, the model's values and the data put in."""

from collections.abc import Iterable

import sympy as sp

from symbayes.budget import remembered
from symbayes.context.context import Context
from symbayes.context.facts import Law
from symbayes.context.ranges import implied_conditions
from symbayes.infer import modelled, supports
from symbayes.infer.operators import closed
from symbayes.kernel.premises import premises
from symbayes.kernel.substitution import Substitution
from symbayes.terms.column import Column
from symbayes.terms.derived import Derived
from symbayes.terms.notation import exact
from symbayes.terms.probability import NamedDensity, Probability
from symbayes.terms.series import SERIES
from symbayes.terms.symbols import unknowns
from symbayes.verify.points import Ranges


@remembered(64)
def resolver_for(facts: Context, over: tuple[sp.Basic, ...] = ()) -> "Resolver":
    return Resolver(facts, over)


class Resolver(Substitution):
    def __init__(self, facts: Context, over: tuple[sp.Basic, ...] = ()) -> None:
        super().__init__(facts, over)
        self._resolved: dict[tuple[sp.Basic, bool], Derived[sp.Basic]] = {}

    def resolved(self, expr: sp.Basic, proportional: bool = False) -> sp.Basic:
        """All that can be put in. If only `proportional`, a density may lose its normalising constant."""
        return self.worked_out(expr, proportional).value

    def worked_out(self, expr: sp.Basic, proportional: bool) -> Derived[sp.Basic]:
        if (expr, proportional) not in self._resolved:
            moved = {
                term: self._of_derived(term)
                for term in expr.atoms(Probability)
                if self.transformed and term not in self.stated
            }
            values = modelled.with_values(
                self.defined(exact(expr.xreplace(moved))), self.model, self.over if proportional else ()
            )
            found = closed(self.observed(self.defined(values)), self.conditions)
            self._resolved[expr, proportional] = found._replace(
                value=self.observed(found.value), conditions=tuple(map(self.observed, found.conditions))
            )
        return self._resolved[expr, proportional]

    def _of_derived(self, term: Probability) -> Probability:
        parts = (
            sp.Eq(self.transformed[part], part, evaluate=False) if part in self.transformed else part
            for part in term.parts
        )
        return Probability(parts, term.given)

    def ranges(self, resolved: sp.Tuple, sides: Iterable[sp.Basic]) -> Ranges:
        written = sp.Tuple(*(self.defined(exact(side)) for side in sides))
        conditions = [*premises(self, written), *implied_conditions(resolved)]
        fixed = {k: list(v) for k, v in self.model.values.items() if isinstance(v, sp.Tuple) and not v.free_symbols}
        fixed |= {k: v for k, v in self.model.values.items() if isinstance(v, Column)}
        totals = {}
        for key, value in self.model.values.items():
            if isinstance(key, sp.Sum) and isinstance(key.function, sp.Indexed) and key.function.base not in fixed:
                totals[key.function.base] = (key.limits[0][2], value)
            elif isinstance(key, SERIES) and (unknowns(key) & unknowns(resolved) & self.model.variables) - fixed.keys():
                conditions.append(sp.Eq(key, value, evaluate=False))
        named = [Law(*density.args) for density in written.atoms(NamedDensity)]
        shared = supports.fixed_totals([*named, *self.model.laws, *(c.law for c in self.model.conclusions)])
        totals |= {name: pair for name, pair in shared.items() if not self.defined(pair[1]).has(name)}
        free = {
            index for item in resolved.atoms(sp.Indexed) for index in item.indices if index in resolved.free_symbols
        }
        conditions += (sp.Ge(index, 1, evaluate=False) for index in free)
        for item in resolved.atoms(sp.Indexed):
            if item.indices[0] in free and (
                length := totals.get(item.base, [None])[0] or supports.length(item.base, resolved)
            ):
                conditions.append(sp.Le(item.indices[0], length, evaluate=False))
        landmarks = {abs(number) for number in resolved.atoms(sp.Rational)}
        ranges = Ranges((c for c in conditions if c.free_symbols), totals, fixed, landmarks, self.facts.customary)
        ranges.lengths = unknowns(sp.Tuple(*(limit[1:] for run in resolved.atoms(*SERIES) for limit in run.limits)))
        return ranges
