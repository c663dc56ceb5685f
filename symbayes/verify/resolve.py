"""A side of a step as the solver works it out: with the definitions, the model's values and the data put in."""

from collections.abc import Iterable
from fractions import Fraction

import sympy as sp
from sympy.concrete.expr_with_limits import ExprWithLimits

from symbayes.budget import remembered
from symbayes.context.context import Context
from symbayes.context.facts import Law
from symbayes.context.ranges import implied_conditions
from symbayes.infer import modelled
from symbayes.infer.operators import closed
from symbayes.kernel.premises import premises
from symbayes.kernel.substitution import Substitution
from symbayes.terms.column import Column
from symbayes.terms.derived import Derived
from symbayes.terms.notation import exact, is_infinite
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
            terms = expr.atoms(Probability) - self.stated.keys() if self.transformed else ()
            defined = self.defined(exact(expr.xreplace({term: self._of_derived(term) for term in terms})))
            values = modelled.with_values(defined, self.model, self.over if proportional else ())
            found = closed(self.observed(self.defined(values)), self.conditions)
            value, conditions = self.observed(found.value), tuple(map(self.observed, found.conditions))
            self._resolved[expr, proportional] = found._replace(value=value, conditions=conditions)
        return self._resolved[expr, proportional]

    def _of_derived(self, term: Probability) -> Probability:
        """p(φ) as the density of log θ at φ, where φ is defined as log θ."""
        events = {name: sp.Eq(value, name, evaluate=False) for name, value in self.transformed.items()}
        return Probability((events.get(part, part) for part in term.parts), term.given)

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
        laws = (*named, *self.model.laws, *(conclusion.law for conclusion in self.model.conclusions))
        vectors = {law.name: law.distribution for law in laws if law.distribution.is_vector}
        totals |= {x: (law.size, law.total) for x, law in vectors.items() if not self.defined(law.total).has(x)}
        items, symbols = resolved.atoms(sp.Indexed), resolved.free_symbols
        conditions += (sp.Ge(k, 1, evaluate=False) for k in {k for item in items for k in item.indices if k in symbols})
        for item in (item for item in items if item.indices[0] in symbols):
            if length := totals.get(item.base, [None])[0] or _summed_length(item.base, resolved):
                conditions.append(sp.Le(item.indices[0], length, evaluate=False))
        marks = sorted({Fraction(abs(number.p), number.q) for number in resolved.atoms(sp.Rational)})
        lengths = unknowns(sp.Tuple(*(limit[1:] for run in resolved.atoms(*SERIES) for limit in run.limits)))
        return Ranges([c for c in conditions if c.free_symbols], totals, fixed, marks, lengths, self.facts.customary)


def _summed_length(vector: sp.Basic, expr: sp.Basic) -> sp.Expr | None:
    """The upper limit to which an expression sums a vector."""
    tops = (node.limits[0][2] for node in expr.atoms(ExprWithLimits) if node.has(vector) and len(node.limits[0]) == 3)
    return next((top for top in sorted(tops, key=str) if not is_infinite(top)), None)
