"""The exact algebra behind the verdict `proved`.

`equal` and `free_of` say True only when they have shown it, for all real values that meet the conditions and at which
the expressions are defined. False means "not shown".
"""

from collections.abc import Iterable
from fractions import Fraction

import sympy as sp
from sympy.concrete.expr_with_limits import ExprWithLimits
from sympy.logic.boolalg import Boolean

from symbayes.algebra.assumptions import Assumptions
from symbayes.algebra.monomials import ONE, ZERO, Form, GiveUp
from symbayes.algebra.powers import Powers
from symbayes.algebra.series import normalise
from symbayes.algebra.special import gamma_factors
from symbayes.terms.building import Held, build, substitute
from symbayes.terms.names import Name, Sort, is_running
from symbayes.terms.notation import Indicator, Marked, Rounded

_LONGEST_UNROLLED = 60
_TRANSPARENT = (sp.Add, sp.Mul, sp.Pow, sp.Function, sp.Indexed, sp.Tuple, Boolean, ExprWithLimits, Marked, Indicator)


def equal(a: sp.Basic, b: sp.Basic, conditions: Iterable[Boolean] = ()) -> bool:
    """Whether `a = b` can be shown exactly."""
    if a == b:
        return not a.has(sp.nan, sp.zoo)
    algebra = _Algebra(conditions)
    try:
        return algebra.subtract(algebra.form(a), algebra.form(b)) == ZERO
    except (GiveUp, RecursionError):
        return False


def free_of(expr: sp.Basic, variables: Iterable[sp.Basic], conditions: Iterable[Boolean] = ()) -> bool:
    """Whether `expr` can be shown to stay the same as the variables move over their ranges."""
    conditions = tuple(conditions)
    moving = {_moving_part(variable, expr) for variable in variables}
    algebra = _Algebra(conditions)
    try:
        if not moving & algebra.symbols(algebra.form(expr)):
            return True
    except (GiveUp, RecursionError):
        return False
    twins = {old: sp.Dummy(**(old.assumptions0 if old.is_Symbol else {})) for old in moving}
    return equal(expr, _moved(expr, twins), (*conditions, *(_moved(condition, twins) for condition in conditions)))


def _moving_part(variable: sp.Basic, expr: sp.Basic) -> sp.Basic:
    """A component stands for its whole vector unless it is told apart from the others by a number."""
    if isinstance(variable, sp.Indexed):
        others = {variable} | {part for part in expr.atoms(sp.Indexed) if part.base == variable.base}
        has_whole = expr.xreplace(dict.fromkeys(others, sp.Dummy())).has(variable.base)
        if not has_whole and all(index.is_Integer for part in others for index in part.indices):
            return variable
        variable = variable.base
    return variable.label if isinstance(variable, sp.IndexedBase) else variable


def _moved(expr: sp.Basic, twins: dict[sp.Basic, sp.Basic]) -> sp.Basic:
    if expr in twins or not twins.keys() & expr.free_symbols:
        return twins.get(expr, expr)
    return build(expr.func, *(_moved(arg, twins) for arg in expr.args))


def _is_name(variable: sp.Basic, expr: sp.Basic) -> bool:
    """Whether the variable's name carries meaning, as x does in p(x), so that nothing may be put in its place."""
    if not expr.args or not expr.has(variable):
        return False
    if isinstance(expr, _TRANSPARENT):
        return any(_is_name(variable, arg) for arg in expr.args)
    return expr.xreplace({part: sp.Dummy() for part in expr.atoms(sp.Indexed)}).has(variable)


class _Algebra(Powers):
    """Turns SymPy expressions into Forms."""

    def __init__(self, conditions: Iterable[Boolean]) -> None:
        super().__init__()
        self._conditions = [part for condition in conditions for part in sp.And.make_args(condition)]
        self._unread = list(reversed(self._conditions))
        self._forms: dict[sp.Basic, Form] = {}
        self._bound: dict[tuple, sp.Dummy] = {}

    def sign(self, form: Form, search: bool = True) -> int:
        while search and self._unread:  # most questions need no sign, so conditions are read late
            condition = self._unread.pop()
            if isinstance(condition, sp.Le | sp.Lt | sp.Ge | sp.Gt) and not any(
                side.has(sp.oo, -sp.oo) for side in condition.args
            ):
                self.assume(self.subtract(self.form(condition.gts), self.form(condition.lts)))
        return super().sign(form, search)

    def form(self, expr: sp.Basic) -> Form:
        if expr not in self._forms:
            self._forms[expr] = self._convert(expr)
        return self._forms[expr]

    def _convert(self, expr: sp.Basic) -> Form:
        if not isinstance(expr, sp.Expr) or Name.undeclared(expr).sort is Sort.MATRIX:
            raise GiveUp
        match expr:
            case sp.Rational() | sp.Float():
                number = sp.Rational(expr)
                return Form(Fraction(number.p, number.q))
            case Marked() | Rounded() | sp.UnevaluatedExpr():
                return self.form(expr.args[0])
            case Held() if not expr.args[0].is_Pow:
                return self.form(expr.args[0])
            case sp.Add():
                return self.add([self.form(term) for term in expr.args])
            case sp.Mul():
                return self.multiply(*map(self.form, expr.args))
            case sp.exp() | sp.Pow(base=sp.E):
                return self.exp(self.form(expr.args[-1]))
            case sp.Pow():
                return self.power(self.form(expr.base), self.form(expr.exp))
            case sp.Function() if not any(not isinstance(a, sp.Expr) or a.has(sp.oo, -sp.oo) for a in expr.args):
                return self._function(expr)
        return self._operator(expr) or self._opaque(expr)

    def _function(self, expr: sp.Function) -> Form:
        if factors := gamma_factors(expr):
            return self.product([(self._gamma(argument), power) for argument, power in factors])
        match expr:
            case sp.log():
                logs = [self.log(self.form(argument)) for argument in expr.args]
                return self.divide(*logs) if len(logs) == 2 else logs[0]
            case sp.Abs():
                return self.power(self.product([(self.form(expr.args[0]), 2)]), Form(Fraction(1, 2)))
            case sp.RisingFactorial(args=(a, k)):
                return self.divide(self._gamma(a + k), self._gamma(a))
            case sp.FallingFactorial(args=(a, k)):
                return self.divide(self._gamma(a + 1), self._gamma(a - k + 1))
            case sp.loggamma():
                return self.log(self._gamma(expr.args[0]))
        return self.function(expr.func, *map(self.form, expr.args))

    def _operator(self, expr: sp.Expr) -> Form | None:
        match expr:
            case Indicator():
                return self.multiply(*map(self._indicator, sp.And.make_args(expr.args[0])))
            case sp.Sum() | sp.Integral() | sp.Product() if all(len(limit) != 2 for limit in expr.limits):
                return self._with_limits(expr)
            case sp.Derivative() if all(isinstance(variable, sp.Symbol) for variable in expr.variables):
                derivative = expr.expr.diff(*expr.variable_count)
                return None if derivative.has(sp.Derivative) else self.form(derivative)
            case sp.Limit() if (limit := self._at_infinity(*expr.args[:3])) is not None:
                return self.form(limit)
        return None

    def _opaque(self, expr: sp.Expr) -> Form:
        """A quantity of which only the sign may be known."""
        if expr in (sp.oo, -sp.oo, sp.zoo, sp.nan, sp.I):
            raise GiveUp
        if isinstance(expr, sp.Indexed):
            self._unread += self._instances(expr)
        atom = self.atom(expr, expr.free_symbols)
        if expr.is_nonpositive:
            self.assume(atom.times(-1))
        return self.unsigned(atom) if expr.is_nonnegative else atom

    def _instances(self, component: sp.Indexed) -> list[Boolean]:
        """A condition on `y[i]` holds for every component."""
        return [
            condition.xreplace({generic.indices[0]: component.indices[0]})
            for condition in self._conditions
            if not condition.has(ExprWithLimits)
            for generic in condition.atoms(sp.Indexed)
            if generic.base == component.base and generic != component and is_running(generic.indices[0])
        ]

    def _at_infinity(self, body: sp.Expr, variable: sp.Symbol, goal: sp.Expr) -> sp.Expr | None:
        """The finite limit of a ratio of polynomials."""
        if (
            goal != sp.oo
            or not body.is_rational_function(variable)
            or any(abs(p.exp) > 8 for p in body.atoms(sp.Pow) if p.exp.is_Integer)
        ):
            return None
        top, bottom = (sp.Poly(side, variable) for side in body.as_numer_denom())
        if top.degree() > bottom.degree() or not Assumptions(self._conditions).positive(bottom.LC()):
            return None
        return top.coeff_monomial(variable ** bottom.degree()) / bottom.LC()

    def _gamma(self, argument: sp.Expr) -> Form:
        form = self.form(argument)
        number = self.constant(form)
        if number is not None and number.denominator <= 2:
            value = build(sp.gamma, sp.Rational(number.numerator, number.denominator))
            if not isinstance(value, Held):
                return self.form(value)
        return self.gamma(form)

    def _indicator(self, condition: Boolean) -> Form:
        if not isinstance(condition, sp.Le | sp.Lt | sp.Ge | sp.Gt) or condition.has(sp.oo, -sp.oo):
            return self.unsigned(self.atom(condition, condition.free_symbols))
        gap, strict = self.subtract(self.form(condition.gts), self.form(condition.lts)), "=" not in condition.rel_op
        stated = condition.canonical in [known.canonical for known in self._conditions if known.is_Relational]
        if stated or (not strict and self.sign(gap) > 0):
            return ONE
        return self.unsigned(self.function(("indicator", strict), gap))

    def _with_limits(self, expr: ExprWithLimits) -> Form:
        *inner, (variable, *ends) = expr.limits
        body = expr.func(expr.function, *inner) if inner else expr.function
        if not variable.is_Symbol or (not ends and not _is_name(variable, body)):
            return self.atom(expr, expr.free_symbols)  # an antiderivative, or a range that is not known
        if not _is_name(variable, body):
            if not isinstance(expr, sp.Integral) and all(end.is_Integer for end in ends):
                values = range(ends[0], ends[1] + 1)
                if 0 < ends[1] - ends[0] + 1 <= _LONGEST_UNROLLED:
                    parts = [self.form(substitute(body, {variable: sp.Integer(k)})) for k in values]
                    return self.add(parts) if isinstance(expr, sp.Sum) else self.multiply(*parts)
            if isinstance(expr, sp.Product) and (multiplied := normalise(expr, self._conditions)).func != sp.Product:
                return self.form(multiplied)
            if isinstance(expr, sp.Product) and body.is_Indexed and self.sign(self.form(body)) > 0:
                return self.exp(self.form(sp.Sum(sp.log(body), expr.limits[-1])))
            renamed = self._bound_variable(expr, *ends)
            body, variable = _moved(body, {variable: renamed}), renamed
        finite = [self.form(end) for end in ends if not end.is_infinite]
        kind = next(kind for kind in (sp.Integral, sp.Sum, sp.Product) if isinstance(expr, kind))
        key = (kind, variable, *(end if end.is_infinite else self.function("end", self.form(end)) for end in ends))

        def whole(part: Form) -> Form:
            if part == ONE and len(finite) == 2 and not isinstance(expr, sp.Product):
                return self.add([finite[1], finite[0].times(-1), ONE if isinstance(expr, sp.Sum) else ZERO])
            symbols = self.symbols(part) - {variable} | self.symbols(*finite)
            atom = self.atom((*key, part), symbols)
            return self.unsigned(atom) if not isinstance(expr, sp.Integral) and self.sign(part) > 0 else atom

        if isinstance(expr, sp.Product):
            return whole(self.form(body))
        outside, inside = self._separated(self.form(body), variable)
        terms = [self._separated(term, variable) for term in self.expand(inside)]
        return self.multiply(outside, self.add([self.multiply(constant, whole(part)) for constant, part in terms]))

    def _bound_variable(self, expr: ExprWithLimits, low: sp.Expr, high: sp.Expr) -> sp.Dummy:
        """One name for the variable of all sums or integrals with these limits, short of a clash."""
        depth = 0
        while self._bound.get(key := (isinstance(expr, sp.Integral), low, high, depth)) in expr.free_symbols:
            depth += 1
        if key not in self._bound:
            self._bound[key] = variable = sp.Dummy()
            if low == -sp.oo or high == sp.oo or self._in_order(low, high):
                self._unread += [variable >= low, variable <= high]
        return self._bound[key]

    def _in_order(self, low: sp.Expr, high: sp.Expr) -> bool:
        return not (low.is_infinite or high.is_infinite) and self.sign(self.form(high - low)) > 0

    def _separated(self, form: Form, variable: sp.Symbol) -> tuple[Form, Form]:
        """The factor without the variable, and the factor with it."""
        inside = self.multiply(*(piece for piece in self.pieces(form) if variable in self.symbols(piece)))
        outside = (piece for piece in self.pieces(form) if variable not in self.symbols(piece))
        return self.multiply(Form(form.coefficient), *outside), inside
