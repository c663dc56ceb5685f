"""A formula as LaTeX or as terminal text, in a textbook's order and forms."""

from collections.abc import Iterable

import sympy as sp
from sympy.logic.boolalg import Boolean

from symbayes import families
from symbayes.render.arithmetic import Arithmetic
from symbayes.render.boxes import GLUE, Box, Joint, Level, glued, joined, row
from symbayes.render.markup import Plain, Tex
from symbayes.terms import probability as terms
from symbayes.terms.notation import Indicator, Marked
from symbayes.terms.relations import Claim, Relation

_SIGNS = {"==": "=", "!=": "≠", "<=": "≤", ">=": "≥"}
_CONSTANTS = {sp.pi: "π", sp.E: "e", sp.oo: "∞", sp.EulerGamma: "γ", sp.Integers: "ℤ", sp.Reals: "ℝ", sp.Naturals: "ℕ"}
_FUNCTIONS = {
    **{"gamma": "Gamma", "uppergamma": "Gamma", "lowergamma": "gamma", "digamma": "psi", "Max": "max", "Min": "min"},
    **{"asin": "arcsin", "acos": "arccos", "atan": "arctan"},
}
_LONGEST_LIST = 300


def latex(formula: sp.Basic | Claim) -> str:
    """One line of LaTeX with no colours and no delimiters."""
    return Layout(Tex())(formula).markup


def text(formula: sp.Basic | Claim) -> str:
    """One line of Unicode."""
    return Layout(Plain())(formula).markup


class Layout(Arithmetic):
    """Adds functions, limits, relations, probability terms and distributions to the arithmetic."""

    def _Basic(self, expr: sp.Basic) -> Box:
        if expr in _CONSTANTS:
            return self.markup.sign(_CONSTANTS[expr])._replace(last="function")
        if not expr.args:
            return self.markup.words("undefined" if expr in (sp.nan, sp.zoo) else str(expr))
        name = type(expr).__name__
        return self.call(_FUNCTIONS.get(name, name), expr.args)

    def _NegativeInfinity(self, _: sp.Basic) -> Box:
        return self.negative(self(sp.oo))

    def _Held(self, held: sp.Basic) -> Box:
        return self(held.args[0])

    _UnevaluatedExpr = _re = _conjugate = _Held  # every symbol is real

    def _RandomSymbol(self, variable: sp.Basic) -> Box:
        return self(variable.symbol)

    def _AppliedUndef(self, applied: sp.Function) -> Box:
        return self.call(self(sp.Symbol(applied.name)), applied.args)

    def _log(self, log: sp.log) -> Box:
        inside = self(log.args[0])
        if not (log.args[0].is_Symbol or log.args[0].is_Integer) or inside.level < Level.ATOM:
            return self.call("log", [inside])._replace(level=Level.FRACTION)
        space = self.markup.operator("" if self.markup.stacks_fractions else " ")._replace(breaks=False)
        return row([(GLUE, self.markup.name("log")), (space, inside)], Level.OPEN)

    def _loggamma(self, function: sp.Function) -> Box:
        return self(sp.log(sp.gamma(function.args[0], evaluate=False), evaluate=False))

    def _factorial(self, factorial: sp.factorial) -> Box:
        body = self.markup.bracket(self(factorial.args[0]), Level.ATOM)
        return glued(body, self.markup.sign("!"), level=Level.POWER)._replace(last="call")

    def _binomial(self, binomial: sp.binomial) -> Box:
        return self.markup.binomial(*map(self, binomial.args))

    def _beta(self, beta: sp.beta) -> Box:
        return self.call("B", (beta.args * 2)[:2])

    def _subscripted(self, letter: str, below: sp.Basic, arguments: Iterable[sp.Basic]) -> Box:
        return self.call(self.markup.script(self.markup.sign(letter), below=self.small(below)), arguments)

    def _betainc_regularized(self, function: sp.Function) -> Box:
        a, b, lo, hi = function.args
        upper = self._subscripted("I", hi, (a, b))
        return upper if lo == 0 else self.infix(upper, "−", self._subscripted("I", lo, (a, b)), Level.SUM)

    def _IncompleteBeta(self, function: sp.Function) -> Box:
        return self._subscripted("I", function.args[2], function.args[:2])

    def _Phi(self, function: sp.Function) -> Box:
        return self.call("Phi", function.args)

    def _CDF(self, chance: sp.Function) -> Box:
        return self(chance.as_sympy())

    def _AuxiliaryDensity(self, density: sp.Function) -> Box:
        return self.call("q", density.args)

    def _NamedDensity(self, density: terms.NamedDensity) -> Box:
        x, distribution = density.args
        inside = row([(GLUE, self(x)), (Joint("; ", 2, ends=";"), self.listed(distribution.args))], Level.RELATION)
        return self.call(self.markup.name(distribution.name), [inside])

    def _besseli(self, function: sp.Function) -> Box:
        return self._subscripted("I", function.args[0], function.args[1:])

    def _besselk(self, function: sp.Function) -> Box:
        return self._subscripted("K", function.args[0], function.args[1:])

    def _polygamma(self, function: sp.Function) -> Box:
        degree, x = function.args
        return self.call("psi", [x]) if degree == 0 else self._subscripted("ψ", degree, [x])

    def _Abs(self, function: sp.Abs) -> Box:
        return self.markup.fence("|", self(function.args[0]), "|")

    def _floor(self, function: sp.floor) -> Box:
        return self.markup.fence("⌊", self(function.args[0]), "⌋")

    def _ceiling(self, function: sp.ceiling) -> Box:
        return self.markup.fence("⌈", self(function.args[0]), "⌉")

    def _Indicator(self, indicator: Indicator) -> Box:
        return self.call(self.markup.sign("𝟙"), indicator.args, "{}")

    def _DiracDelta(self, delta: sp.DiracDelta) -> Box:
        return self.call("delta", delta.args)

    def _KroneckerDelta(self, delta: sp.KroneckerDelta) -> Box:
        return self(Indicator(sp.Eq(*delta.args[:2], evaluate=False)))

    def _Piecewise(self, piecewise: sp.Piecewise) -> Box:
        words = self.markup.words
        return self.markup.cases(
            [
                (self(value), words("otherwise") if when is sp.true else glued(words("if "), self(when)))
                for value, when in piecewise.args
            ]
        )

    def _prefixed(self, head: Box, body: Box) -> Box:
        """A sign that applies to all of the product after it."""
        space = self.markup.operator("" if self.markup.stacks_fractions else " ")._replace(breaks=False)
        return row([(GLUE, head), (space, self.markup.bracket(body, Level.OPEN))], Level.OPEN)._replace(first="word")

    def _ranging(self, sign: Box, expr: sp.Basic) -> Box:
        box = self(expr.args[0])
        for index, *bounds in expr.args[1:]:
            below = self.infix(self(index), "=", self.small(bounds[0])) if bounds else self(index)
            below = below._replace(markup=below.markup.replace(" = ", "="), width=below.width - 0.5 * bool(bounds))
            box = self._prefixed(self.markup.script(sign, below, self.small(bounds[1]) if bounds else None), box)
        return box

    def _Sum(self, total: sp.Sum) -> Box:
        return self._ranging(self.markup.sign("∑"), total)

    def _Product(self, product: sp.Product) -> Box:
        return self._ranging(self.markup.sign("∏"), product)

    def _extreme(self, name: str, extreme: sp.Basic) -> Box:
        index, lo, hi = extreme.args[1]
        span = self.infix(self.infix(self.small(lo), "≤", self(index)), "≤", self.small(hi))
        below = span if self.markup.stacks_fractions else self(index)
        return self._prefixed(self.markup.script(self.markup.name(name), below), self(extreme.args[0]))

    def _Largest(self, largest: sp.Basic) -> Box:
        return self._extreme("max", largest)

    def _Smallest(self, smallest: sp.Basic) -> Box:
        return self._extreme("min", smallest)

    def _Integral(self, integral: sp.Integral) -> Box:
        box, markup = self(integral.function), self.markup
        for variable, *bounds in integral.limits:
            sign = markup.script(markup.sign("∫"), *map(self.small, bounds)) if bounds else markup.sign("∫")
            closing = (markup.operator(" ")._replace(breaks=False), glued(markup.sign("d"), self(variable)))
            box = row([(GLUE, self._prefixed(sign, box)), closing], Level.OPEN)
        return box

    def _Derivative(self, derivative: sp.Derivative) -> Box:
        box, markup = self(derivative.expr), self.markup
        d = markup.sign("∂" if len(derivative.expr.free_symbols) > 1 else "d")
        for variable, times in derivative.variable_count:
            top = d if times == 1 else markup.script(d, above=self(times))
            bottom = glued(d, self(variable if times == 1 else sp.Pow(variable, times, evaluate=False)))
            is_one_thing = box.level >= Level.FRACTION or derivative.expr.func is sp.log
            box = self._prefixed(markup.fraction(top, bottom), box if is_one_thing else markup.fence("[", box, "]"))
        return box

    def _Limit(self, limit: sp.Limit) -> Box:
        body, variable, goal = limit.args[:3]
        below = self.infix(self(variable), "→", self.small(goal))
        return self._prefixed(self.markup.script(self.markup.name("lim"), below), self(body))

    def _items(self, items: sp.Tuple) -> list[object]:
        if len(items) <= _LONGEST_LIST:
            return [*items]
        return [*(items[k] for k in range(8)), self.markup.sign("…"), items[-1]]

    def _Tuple(self, items: sp.Tuple) -> Box:
        return self.markup.fence("(", self.listed(self._items(items)), ")")

    _Column = _Tuple

    def _FiniteSet(self, members: sp.FiniteSet) -> Box:
        return self.markup.fence("{", self.listed(sorted(members, key=sp.default_sort_key)), "}")

    def _Interval(self, span: sp.Interval) -> Box:
        return self.markup.fence("[("[bool(span.left_open)], self.listed(span.args[:2]), "])"[bool(span.right_open)])

    def _Reals(self, reals: sp.Set) -> Box:
        return self._Basic(reals)

    def _Union(self, union: sp.Union) -> Box:
        return joined(self.markup.operator("∪"), [*map(self, union.args)], Level.SUM)

    def _Contains(self, contains: sp.Contains) -> Box:
        return self.infix(self(contains.args[0]), "∈", self(contains.args[1]))

    def _Claim(self, claim: Claim) -> Box:
        before = self.roundings
        left, right = self(claim.left), self(claim.right)
        return self.infix(left, self.relation(claim.relation, since=before), right)

    def relation(self, relation: Relation, since: int) -> Relation:
        """An equality is only approximate if a long number has been rounded since the count was `since`."""
        return Relation.APPROXIMATE if relation is Relation.EQUAL and self.roundings > since else relation

    def _Relational(self, relation: sp.Rel) -> Box:
        if relation.lhs.is_number and not relation.rhs.is_number:
            relation = relation.reversed
        return self.infix(self(relation.lhs), _SIGNS.get(relation.rel_op, relation.rel_op), self(relation.rhs))

    def _And(self, both: sp.And) -> Box:
        if len(both.args) == 2 and all(hasattr(part, "lts") for part in both.args):
            for lower, upper in (both.args, both.args[::-1]):
                if lower.gts == upper.lts:
                    first, second = ("≤" if "=" in part.rel_op else "<" for part in (lower, upper))
                    return self.infix(self.infix(self(lower.lts), first, self(lower.gts)), second, self(upper.gts))
        return self._connected(",", both)

    def _Or(self, either: sp.Or) -> Box:
        return self._connected("or", either)

    def _connected(self, word: str, event: Boolean) -> Box:
        fence = self.markup.fence
        parts = [fence("(", self(part), ")") if isinstance(part, sp.And | sp.Or) else self(part) for part in event.args]
        return joined(self.markup.operator(word), parts, Level.RELATION)

    def _Not(self, opposite: sp.Not) -> Box:
        return glued(self.markup.sign("¬"), self.markup.bracket(self(opposite.args[0]), Level.ATOM), level=Level.POWER)

    def _given(self, shown: Box, given: sp.Tuple) -> Box:
        return self.infix(shown, "|", self.listed(given)) if given else shown

    def _Probability(self, term: terms.Probability) -> Box:
        parts = (part.args[0] if isinstance(part, Marked) else part for part in term.parts)
        of_events = all(isinstance(part, Boolean) and not isinstance(part, sp.Symbol) for part in parts)
        with self.script():
            return self.call("P" if of_events else "p", [self._given(self.listed(term.parts), term.given)])

    def _Term(self, term: terms.Term) -> Box:
        kind = type(term).__name__
        name = {"Expectation": "E", "Variance": "Var", "Covariance": "Cov"}.get(kind, kind.lower())
        inside = self._given(self.listed(term.args[:-1]), term.given)
        return self.call(self.markup.name(name), [inside], "[]" if name == "E" else "()")

    def _Conditional(self, term: terms.Conditional) -> Box:
        return self._given(self(term.expr), term.given)

    def _Independent(self, statement: terms.Independent) -> Box:
        left, right = (self(side if len(side) > 1 else side[0]) for side in statement.args[:2])
        return self._given(self.infix(left, "⊥", right), statement.given)

    def _Distribution(self, distribution: families.Distribution) -> Box:
        is_one_list = len(distribution.args) == 1 and isinstance(distribution.args[0], sp.Tuple)
        shown = self._items(distribution.args[0]) if is_one_list else distribution.args
        numbers_slashed = (self.small(part) if isinstance(part, sp.Rational) else part for part in shown)
        return self.call(self.markup.name(type(distribution).__name__), numbers_slashed)

    def _Discrete(self, distribution: families.Discrete) -> Box:
        table = self.listed(self.infix(self(value), ":", self(chance)) for value, chance in distribution.table)
        return self.call(self.markup.name("Discrete"), [self.markup.fence("{", table, "}")])

    def _Density(self, density: families.Density) -> Box:
        return self.call(self.markup.name(type(density).__name__), (density.args[0], *density.args[2:]))

    def _Mixture(self, mixture: families.Mixture) -> Box:
        parts = [self.product([self(weight), self(part)]) for weight, part in mixture.parts]
        return joined(self.markup.operator("+"), parts, Level.SUM)

    def _Joint(self, joint: families.Joint) -> Box:
        if joint.name.endswith("Gamma"):
            return self.call(self.markup.name(joint.name), joint.parameters.values())
        parts = [self(terms.NamedDensity(variable, part)) for variable, part in joint.chain]
        return (
            joined(self.markup.operator("×"), parts, Level.PRODUCT) if parts else self.markup.words("no named family")
        )

    def _Affine(self, affine: families.Affine) -> Box:
        inner, shift, factor = affine.args
        scaled = inner if factor == 1 else sp.Mul._from_args((factor, inner), is_commutative=True)
        return self(scaled if shift == 0 else sp.Add._from_args((shift, scaled), is_commutative=True))

    def _Components(self, vector: sp.Basic) -> Box:
        index, lo, hi = vector.args[1]
        below = self.infix(self(index), "=", self.small(lo))
        return self.markup.script(self.markup.fence("(", self(vector.args[0]), ")"), below, self.small(hi))
