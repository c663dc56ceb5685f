"""A formula as LaTeX or as terminal text, in a textbook's order and forms."""

from collections.abc import Iterable

import sympy as sp
from sympy.logic.boolalg import Boolean

from symbayes import families
from symbayes.render.arithmetic import ArithmeticLayout
from symbayes.render.boxes import GLUE, SEMICOLON, Box, Level, glued, row, separated
from symbayes.render.markup import Markup, Tex
from symbayes.terms import probability as terms
from symbayes.terms.notation import Indicator, Marked
from symbayes.terms.relations import Claim, Relation
from symbayes.terms.series import Largest, Smallest

_SIGNS = {"==": "=", "!=": "≠", "<=": "≤", ">=": "≥"}
_CONSTANTS = {sp.pi: "π", sp.E: "e", sp.oo: "∞", sp.EulerGamma: "γ", sp.Integers: "ℤ", sp.Reals: "ℝ", sp.Naturals: "ℕ"}
_FUNCTIONS = {
    **{"gamma": "Gamma", "uppergamma": "Gamma", "lowergamma": "gamma", "digamma": "psi", "Max": "max", "Min": "min"},
    **{"asin": "arcsin", "acos": "arccos", "atan": "arctan", "DiracDelta": "delta", "AuxiliaryDensity": "q"},
}
_TERMS = {terms.Expectation: "E", terms.Variance: "Var", terms.Covariance: "Cov"}
_DELIMITERS = {sp.Abs: "||", sp.floor: "⌊⌋", sp.ceiling: "⌈⌉"}
_LONGEST_LIST = 300


def latex(formula: sp.Basic | Claim) -> str:
    """One line of LaTeX with no colours and no delimiters."""
    return Layout(Tex())(formula).markup


def text(formula: sp.Basic | Claim) -> str:
    """One line of Unicode."""
    return Layout(Markup())(formula).markup


class Layout(ArithmeticLayout):
    """Adds functions, limits, relations, probability terms and distributions to the arithmetic."""

    def _Basic(self, expr: sp.Basic) -> Box:
        if expr in _CONSTANTS:
            return self.markup.sign(_CONSTANTS[expr])._replace(last="function")
        if not expr.args:
            return self.markup.words("undefined" if expr in (sp.nan, sp.zoo) else str(expr))
        name = type(expr).__name__
        return self.call(_FUNCTIONS.get(name, name), expr.args)

    _Reals = _Phi = _Basic  # by name, though one is an Interval and the other a CDF

    def _AppliedUndef(self, applied: sp.Function) -> Box:
        return self.call(self(sp.Symbol(applied.name)), applied.args)

    def _log(self, log: sp.log) -> Box:
        inside = self(log.args[0])
        if not (log.args[0].is_Symbol or log.args[0].is_Integer) or inside.level < Level.ATOM:
            return self.call("log", [inside])._replace(level=Level.FRACTION)
        return self._prefixed(self.markup.name("log"), inside)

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

    def _CDF(self, chance: sp.Function) -> Box:
        return self(chance.as_sympy())

    def _NamedDensity(self, density: terms.NamedDensity) -> Box:
        x, distribution = density.args
        inside = separated(SEMICOLON, [self(x), self.commas(distribution.args)], Level.RELATION)
        return self.call(self.markup.name(distribution.name), [inside])

    def _besseli(self, function: sp.Function) -> Box:
        return self._subscripted("I" if function.func is sp.besseli else "K", function.args[0], function.args[1:])

    _besselk = _besseli

    def _polygamma(self, function: sp.Function) -> Box:
        degree, x = function.args
        return self.call("psi", [x]) if degree == 0 else self._subscripted("ψ", degree, [x])

    def _Abs(self, function: sp.Function) -> Box:
        return self.markup.enclose(self(function.args[0]), _DELIMITERS[function.func])

    _floor = _ceiling = _Abs

    def _Indicator(self, indicator: Indicator) -> Box:
        return self.call(self.markup.sign("𝟙"), indicator.args, "{}")

    def _KroneckerDelta(self, delta: sp.KroneckerDelta) -> Box:
        return self(Indicator(sp.Eq(*delta.args[:2], evaluate=False)))

    def _Piecewise(self, piecewise: sp.Piecewise) -> Box:
        return self.markup.cases([(self(value), self._condition(when)) for value, when in piecewise.args])

    def _condition(self, when: Boolean) -> Box:
        return self.markup.words("otherwise") if when is sp.true else glued(self.markup.words("if "), self(when))

    def _prefixed(self, head: Box, body: Box) -> Box:
        """A sign that applies to all of the product after it."""
        space = self.markup.operator("" if self.markup.stacks_fractions else " ")._replace(breaks=False)
        return row([(GLUE, head), (space, self.markup.bracket(body, Level.OPEN))], Level.OPEN)._replace(first="word")

    def _Sum(self, expr: sp.Sum | sp.Product) -> Box:
        sign, box = self.markup.sign("∑" if isinstance(expr, sp.Sum) else "∏"), self(expr.args[0])
        for index, *bounds in expr.args[1:]:
            below = self.infix(self(index), "=", self.small(bounds[0])) if bounds else self(index)
            below = below._replace(markup=below.markup.replace(" = ", "="), width=below.width - 0.5 * bool(bounds))
            box = self._prefixed(self.markup.script(sign, below, self.small(bounds[1]) if bounds else None), box)
        return box

    _Product = _Sum

    def _Largest(self, extreme: Largest | Smallest) -> Box:
        name = "max" if isinstance(extreme, Largest) else "min"
        index, lo, hi = extreme.args[1]
        span = self.infix(self.infix(self.small(lo), "≤", self(index)), "≤", self.small(hi))
        below = span if self.markup.stacks_fractions else self(index)
        return self._prefixed(self.markup.script(self.markup.name(name), below), self(extreme.args[0]))

    _Smallest = _Largest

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
            box = self._prefixed(markup.fraction(top, bottom), box if is_one_thing else markup.enclose(box, "[]"))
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
        return self.markup.enclose(self.commas(self._items(items)))

    _Column = _Tuple

    def _FiniteSet(self, members: sp.FiniteSet) -> Box:
        return self.markup.enclose(self.commas(sorted(members, key=sp.default_sort_key)), "{}")

    def _Interval(self, span: sp.Interval) -> Box:
        brackets = ("(" if span.left_open else "[") + (")" if span.right_open else "]")
        return self.markup.enclose(self.commas(span.args[:2]), brackets)

    def _Union(self, union: sp.Union) -> Box:
        return separated(self.markup.operator("∪"), [*map(self, union.args)], Level.SUM)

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
        return self._connected(both)

    def _connected(self, event: sp.And | sp.Or) -> Box:
        parts = [self.markup.enclose(self(p)) if isinstance(p, sp.And | sp.Or) else self(p) for p in event.args]
        return separated(self.markup.operator("or" if isinstance(event, sp.Or) else ","), parts, Level.RELATION)

    _Or = _connected

    def _Not(self, opposite: sp.Not) -> Box:
        return glued(self.markup.sign("¬"), self.markup.bracket(self(opposite.args[0]), Level.ATOM), level=Level.POWER)

    def _given(self, shown: Box, given: sp.Tuple) -> Box:
        return self.infix(shown, "|", self.commas(given)) if given else shown

    def _Probability(self, term: terms.Probability) -> Box:
        parts = (part.args[0] if isinstance(part, Marked) else part for part in term.parts)
        of_events = all(isinstance(part, Boolean) and not isinstance(part, sp.Symbol) for part in parts)
        with self.script():
            return self.call("P" if of_events else "p", [self._given(self.commas(term.parts), term.given)])

    def _Term(self, term: terms.Term) -> Box:
        name = _TERMS.get(type(term), type(term).__name__.lower())
        inside = self._given(self.commas(term.args[:-1]), term.given)
        return self.call(self.markup.name(name), [inside], "[]" if isinstance(term, terms.Expectation) else "()")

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
        table = self.commas(self.infix(self(value), ":", self(chance)) for value, chance in distribution.table)
        return self.call(self.markup.name("Discrete"), [self.markup.enclose(table, "{}")])

    def _Density(self, density: families.Density) -> Box:
        return self.call(self.markup.name(type(density).__name__), (density.args[0], *density.args[2:]))

    def _Mixture(self, mixture: families.Mixture) -> Box:
        parts = [self.product([self(weight), self(part)]) for weight, part in mixture.parts]
        return separated(self.markup.operator("+"), parts, Level.SUM)

    def _Joint(self, joint: families.Joint) -> Box:
        if joint.family in ("NormalGamma", "NormalInverseGamma"):
            return self.call(self.markup.name(joint.name), joint.parameters.values())
        if parts := [self(terms.NamedDensity(variable, part)) for variable, part in joint.chain]:
            return separated(self.markup.operator("×"), parts, Level.PRODUCT)
        return self.markup.words("no named family")

    def _Affine(self, affine: families.Affine) -> Box:
        inner, shift, factor = affine.args
        scaled = inner if factor == 1 else sp.Mul._from_args((factor, inner), is_commutative=True)
        return self(scaled if shift == 0 else sp.Add._from_args((shift, scaled), is_commutative=True))

    def _Components(self, vector: sp.Basic) -> Box:
        index, lo, hi = vector.args[1]
        below = self.infix(self(index), "=", self.small(lo))
        return self.markup.script(self.markup.enclose(self(vector.args[0])), below, self.small(hi))
