"""Put definitions and data into an expression, without capturing the variable of a sum, an integral or a term."""

import functools
from collections.abc import Iterator

import sympy as sp
from sympy.concrete.expr_with_limits import ExprWithLimits
from sympy.core.function import AppliedUndef
from sympy.logic.boolalg import Boolean

from symbayes.algebra.assumptions import Assumptions
from symbayes.algebra.isolation import isolated
from symbayes.algebra.series import normalise
from symbayes.context.context import Context
from symbayes.context.declaration import Declaration
from symbayes.context.facts import Conclusion, Content, Law, Value
from symbayes.context.ranges import conditions_of
from symbayes.errors import UndecidedError
from symbayes.terms.building import clear_of, rebuilt, renamed_apart, substitute
from symbayes.terms.column import Column
from symbayes.terms.names import Name
from symbayes.terms.notation import exact
from symbayes.terms.probability import Term, parts_of
from symbayes.terms.series import SERIES, Largest, Smallest, is_short, unrolled
from symbayes.terms.symbols import is_variable, name_of, unknowns

Names = frozenset[sp.Basic]


class Substitution:
    """The values in some facts, sorted into `definitions`, `data` and `stated` terms.

    The variables that a ∝ is `over` keep their names, whatever value they have been given.
    """

    def __init__(self, facts: Context, over: tuple[sp.Basic, ...] = ()) -> None:
        self.facts, self.over = facts, over
        self.parameters = frozenset().union(*(unknowns(law.distribution) for law in facts.laws))
        self.transformed: dict[sp.Basic, sp.Basic] = {}  # variables of the ∝ that are functions of others
        variables, values, modelled = facts.variables, dict(facts.values), {law.name for law in facts.laws}
        for vector in {name_of(part) for part in over if part.is_Indexed} & variables:
            values.pop(vector, None)
        for name in sorted(values.keys() & {*over, *modelled}, key=str):
            value = values.pop(name) if name in over else values[name]
            if name in over and unknowns(value) & modelled:
                self.transformed[name] = value
            elif len(inside := unknowns(value)) == 1 and inside <= self.parameters - modelled - values.keys():
                (other,) = inside
                if (inverse := self._inverse(name, value, other)) is not None:
                    values.pop(name, None)
                    values[other], variables = inverse, variables - {other}
        self.stated = {key: value for key, value in values.items() if isinstance(key, Term)}
        self.data = {k: v for k, v in values.items() if name_of(k) in variables or isinstance(k, SERIES)}
        self.definitions = {k: v for k, v in values.items() if k not in self.stated and k not in self.data}

    def _inverse(self, name: sp.Basic, value: sp.Basic, other: sp.Basic) -> sp.Expr | None:
        """From τ = 1/σ², σ² = 1/τ. An observed value such as x = n is no definition, and a root needs a sign."""
        facts = self.facts
        is_own_parameter = any(law.name == name and law.distribution.has(other) for law in facts.laws)
        is_observation = is_own_parameter or (value.is_Symbol and not facts.customary)
        has_sign = (
            facts.customary or Assumptions(facts.conditions).nonnegative(other) or value.subs(other, -other) != value
        )
        if is_observation or not has_sign or not other.is_Symbol or value.has(Term):
            return None
        return isolated(other, value, name)

    def defined(self, expr: sp.Basic, numbers: bool = True, bound: Names = frozenset()) -> sp.Basic:
        """The expression with each defined name replaced. Without `numbers`, those that stand for numbers stay."""
        if not self.definitions or (not expr.args and expr not in self.definitions):
            return expr
        for key in (expr, expr.base if isinstance(expr, sp.Indexed) else expr.func):
            applies = key in self.definitions and key not in bound and (numbers or self.definitions[key].free_symbols)
            if applies and (found := self._unfolded(expr, key, numbers, bound)) is not None:
                return found
        return self._inside(expr, numbers, bound)

    def _inside(self, expr: sp.Basic, numbers: bool, bound: Names) -> sp.Basic:
        match expr:
            case sp.IndexedBase() | sp.Atom():
                return expr
            case sp.Lambda():
                return sp.Lambda(expr.variables, self.defined(expr.expr, numbers, bound | set(expr.variables)))
            case sp.Derivative():
                return self._derivative(expr, numbers, bound)
            case ExprWithLimits():
                return self._with_limits(expr, numbers, bound)
            case sp.Subs() | sp.Limit():
                body = self.defined(expr.args[0], numbers, bound | _moving(expr))
                return expr.func(body, expr.args[1], self.defined(expr.args[2], numbers, bound), *expr.args[3:])
            case sp.Indexed():
                return expr.base[tuple(self.defined(index, numbers, bound) for index in expr.indices)]
            case Declaration():
                bound |= set(getattr(expr, "bound_symbols", ()))
            case Term():
                bound |= {part for part in parts_of(expr) if part in self.definitions and not self._is_derived(part)}
        return rebuilt(expr, (self.defined(arg, numbers, bound) for arg in expr.args))

    def _with_limits(self, expr: ExprWithLimits, numbers: bool, bound: Names) -> sp.Basic:
        if not expr.has(Term) and (clash := self._captured(expr)) is not None:
            return self.defined(expr.xreplace({clash: sp.Symbol(f"{clash}′")}), numbers, bound)
        if isinstance(expr, sp.Integral) and not expr.has(Term):
            for variable in expr.variables:
                self._require_free(variable, expr.function)
        limits = [(v, *(self.defined(end, numbers, bound) for end in ends)) for v, *ends in expr.limits]
        has_list = any(isinstance(self.definitions.get(name), sp.Tuple) for name in unknowns(expr))
        if has_list and isinstance(expr, SERIES) and is_short(limits):
            return self.defined(unrolled(expr.func, expr.function, limits), numbers, bound)
        return expr.func(self.defined(expr.function, numbers, bound | set(expr.variables)), *limits)

    def _require_free(self, variable: sp.Basic, body: sp.Basic) -> None:
        """With φ = log θ, a θ cannot be held fixed while φ moves."""
        behind = unknowns(self.definitions.get(variable, sp.S.Zero))
        if behind and behind <= unknowns(body):
            raise UndecidedError(f"{variable} is defined by the other symbols, which cannot stay fixed as it moves")

    def _captured(self, series: ExprWithLimits) -> sp.Basic | None:
        """A bound variable that the definition of a limit also uses, as in a sum over x up to Z, with Z = X + Y."""
        ends = [self.definitions.get(name, name) for _, *pair in series.limits for name in unknowns(sp.Tuple(*pair))]
        random = (variable for variable in series.variables if variable in self.facts.variables)
        return next(
            (variable for variable in random if any(end != variable and end.has(variable) for end in ends)), None
        )

    def _is_derived(self, name: sp.Basic) -> bool:
        """Whether a name stands for a function of random variables, or of the parameters of their laws."""
        return bool(unknowns(self.defined(name)) & (self.facts.variables | self.parameters))

    def _unfolded(self, expr: sp.Basic, key: sp.Basic, numbers: bool, bound: Names) -> sp.Basic | None:
        value = self.definitions[key]
        if key == expr:
            whole_vector = isinstance(value, sp.Lambda | Column) and isinstance(expr, sp.IndexedBase)
            return None if whole_vector else self.defined(value, numbers, bound | {key})
        written = expr.indices if isinstance(expr, sp.Indexed) else expr.args
        arguments = [self.defined(arg, numbers, bound) for arg in written]
        if isinstance(value, sp.Tuple | Column):
            is_listed = arguments[0].is_Integer and 0 < arguments[0] <= len(value)
            return self.defined(value[arguments[0] - 1], numbers, bound) if is_listed else None
        if not isinstance(value, sp.Lambda) or len(value.variables) != len(arguments):
            return None
        moves = {old: new for old, new in zip(value.variables, arguments, strict=True) if old != new}
        body = self.defined(value.expr, numbers, bound | {key} | set(value.variables))
        if moves and isinstance(expr, AppliedUndef) and body.has(Term, sp.Derivative):
            return sp.Subs(body, tuple(moves), tuple(moves.values()))
        if not body.has(Term):
            body = renamed_apart(body, sp.Tuple(*moves.values()).free_symbols)
        return substitute(body, moves) if not body.has(*SERIES) else body.subs(moves, simultaneous=True)

    def _derivative(self, expr: sp.Derivative, numbers: bool, bound: Names) -> sp.Basic:
        variables = set(expr.variables)
        body = self.defined(expr.expr, numbers, bound | variables)
        at = {v: self.defined(v, numbers, bound) for v in variables if v.is_Symbol}
        at = {v: value for v, value in at.items() if value != v}
        if body.is_Symbol and body not in variables:  # dτ/dv, where the text defines v by τ
            (variable, order), *_ = expr.variable_count
            if order != 1 or not at.get(variable, sp.S.Zero).has(body):
                raise UndecidedError(f"nothing says how {body} depends on {variable}")
            return 1 / sp.diff(at[variable], body)
        if not all(variable._diff_wrt for variable in variables):
            raise UndecidedError("a derivative is taken with respect to a number")
        for variable in at:
            self._require_free(variable, expr.expr)
            if variable in self.parameters and body.has(Term) and not body.has(variable):
                raise UndecidedError(f"the model is stated for only one value of {variable}")
        derivative = sp.Derivative(body, *expr.variable_count)
        return sp.Subs(derivative, tuple(at), tuple(at.values())) if at else derivative

    @functools.cached_property
    def model(self) -> Context:
        """The facts with the definitions put in, so that only data and stated terms are left as values."""

        def law(old: Law) -> Law:
            count = None if old.count is None else self.defined(old.count)
            # The n of a Multinomial may be defined as the sum of its own counts.
            circular = frozenset(name for name in unknowns(old.distribution) if self.defined(name).has(old.name))
            return Law(old.variable, self.defined(exact(old.distribution), bound=circular), count)

        def key(old: sp.Basic) -> sp.Basic:
            return old if is_variable(old) else self.defined(old)

        def put_in(content: Content) -> Content | None:
            match content:
                case Law():
                    return law(content)
                case Conclusion(concluded, given):
                    return Conclusion(law(concluded), given)
                case Value(subject, value) if subject in self.data or subject in self.stated:
                    return Value(key(subject), self.defined(value))
                case Value(subject):
                    is_list = isinstance(self.definitions.get(subject), sp.Tuple | Column)
                    return content if is_list or isinstance(subject, sp.Indexed) else None
                case Name(symbol):
                    return None if symbol in self.definitions else content
            return self.defined(content) if isinstance(content, Boolean) else content

        facts = (fact._replace(content=put_in(fact.content)) for fact in self.facts)
        return Context((fact for fact in facts if fact.content is not None), self.facts.customary)

    def observed(self, expr: sp.Basic, bound: Names = frozenset()) -> sp.Basic:
        """The expression with the data in place of each observed variable that stands free."""
        data = {key: value for key, value in self.model.values.items() if not isinstance(key, Term)}
        if not data or not expr.has(*(unknowns(sp.Tuple(*data)))):
            return expr
        statistics = {normalise(key, self._supports): value for key, value in data.items() if isinstance(key, SERIES)}
        if statistics or any(isinstance(value, Column) for value in data.values()):
            expr = normalise(expr, self._supports)
        return _with_data(expr, data | statistics, bound.union(self.over))

    @functools.cached_property
    def _supports(self) -> tuple[Boolean, ...]:
        laws = (*self.model.laws, *(conclusion.law for conclusion in self.model.conclusions))
        return (*self.model.conditions, *(condition for law in laws for condition in conditions_of(law)))

    @functools.cached_property
    def conditions(self) -> tuple[Boolean, ...]:
        """The stated ranges and those that the laws require, as they stand once the data are in."""
        counts = {law.name: law.count for law in self.model.laws if law.count is not None}
        found = []
        for condition in (part for whole in self._supports for part in sp.And.make_args(whole)):
            found += [condition, *_over_components(condition, counts)]
        observed = (self.observed(self.defined(condition)) for condition in found if not condition.has(Term))
        return tuple(dict.fromkeys(condition for condition in observed if condition.free_symbols))


def _moving(expr: sp.Derivative | sp.Subs | sp.Limit) -> set[sp.Basic]:
    return {expr.args[1]} if isinstance(expr, sp.Limit) else set(expr.variables)


def _with_data(expr: sp.Basic, data: dict[sp.Basic, sp.Basic], bound: Names) -> sp.Basic:
    if isinstance(expr, Term | sp.IndexedBase) or (not expr.args and expr not in data):
        return expr
    if expr in bound:
        return expr
    if expr in data and not unknowns(expr) & bound:
        return data[expr]
    vector = data.get(expr.base) if isinstance(expr, sp.Indexed) and expr.base not in bound else None
    if isinstance(vector, sp.Tuple | Column):
        position = _with_data(expr.indices[0], data, bound)
        return vector[position - 1] if position.is_Integer and 0 < position <= len(vector) else expr
    if isinstance(expr, Declaration):
        bound |= set(getattr(expr, "bound_symbols", ()))
    if isinstance(expr, ExprWithLimits):
        expr = clear_of(expr, data)
        limits = [(v, *(_with_data(end, data, bound) for end in ends)) for v, *ends in expr.limits]
        vectors = {v: data[v] for v in unknowns(expr) - bound if isinstance(data.get(v), sp.Tuple | Column)}
        if vectors and is_short(limits) and isinstance(expr, SERIES):
            return _with_data(unrolled(expr.func, expr.function, limits), data, bound)
        return expr.func(_with_data(expr.function, data, bound | set(expr.variables)), *limits)
    if isinstance(expr, sp.Derivative | sp.Subs | sp.Limit):
        return expr.func(_with_data(expr.args[0], data, bound | _moving(expr)), *expr.args[1:])
    return rebuilt(expr, (_with_data(arg, data, bound) for arg in expr.args))


def _over_components(condition: Boolean, counts: dict[sp.Basic, sp.Expr]) -> Iterator[Boolean]:
    """`y[i] < theta` also says that the largest of the y is below theta."""
    if isinstance(condition, sp.Le | sp.Lt | sp.Ge | sp.Gt):
        for side, other, extreme in ((condition.lts, condition.gts, Largest), (condition.gts, condition.lts, Smallest)):
            is_shared = other.free_symbols and not other.has(sp.Indexed)
            if isinstance(side, sp.Indexed) and side.base in counts and is_shared:
                yield condition.xreplace({side: extreme(side, (side.indices[0], 1, counts[side.base]))})
