"""Which random variables a quantity depends on, and which independences follow from what is stated."""

from collections.abc import Iterable
from functools import cache, cached_property
from itertools import combinations

import sympy as sp
from sympy.concrete.expr_with_limits import ExprWithLimits

from symbayes.algebra.assumptions import Assumptions
from symbayes.context.context import Context
from symbayes.context.facts import Law
from symbayes.terms.names import is_generic, is_running
from symbayes.terms.probability import MutuallyIndependent, Probability, Term
from symbayes.terms.symbols import is_variable, name_of

Variables = frozenset[sp.Basic]
Node = tuple[object, ...]
_BEYOND = sp.Dummy("beyond")  # in the index of components that may or may not be among the observations
_OTHERS = sp.Dummy("others")  # the index of the components that a question does not name


class Dependence:
    """The random variables of some facts, and what is known of how they bear on each other."""

    def __init__(self, facts: Context, expr: sp.Basic) -> None:
        self.facts = facts
        self.laws: dict[sp.Basic, Law] = {law.name: law for law in facts.laws}
        parts = [part for term in expr.atoms(Term) for part in term.given]
        parts += [part for term in expr.atoms(Probability) for part in term.parts]
        parts += [part for stated in facts.independences for side in stated.args for part in side]
        self.random = {name_of(part) for part in (*facts.variables, *parts) if is_variable(part)}
        self._variables_of, self.parents = cache(self._find_variables), cache(self._find_parents)
        self._answers: dict[tuple[Variables, Variables, Variables], bool] = {}

    def variables(self, *exprs: sp.Basic) -> Variables:
        """The random variables of which these are functions. E[X | Y] is a function of Y alone."""
        return frozenset().union(*map(self._variables_of, exprs))

    def _find_variables(self, expr: sp.Basic) -> Variables:
        if isinstance(expr, Term):
            parts = (*expr.given, *(expr.parts if isinstance(expr, Probability) else ()))
            functions = (part for part in parts if isinstance(part, sp.Expr) and not is_variable(part))
            return self.variables(*functions).union(filter(is_variable, parts))
        if is_variable(expr):
            indices = self.variables(*getattr(expr, "indices", ()))
            if name_of(expr) in self.random:
                return indices | {expr}
            values = self.facts.values.items()
            definitions = (value for key, value in values if name_of(key) == name_of(expr) and not value.has(key))
            return indices | self.variables(*(value for value in definitions if not value.has(name_of(expr))))
        if isinstance(expr, ExprWithLimits):
            last = {limit[0]: limit[-1] for limit in expr.limits}
            found = set(self.variables(*(end for limit in expr.limits for end in limit[1:])))
            for variable in self.variables(expr.function) - last.keys():
                is_running = not variable.free_symbols.isdisjoint(last)
                found.add(name_of(variable) if is_running else variable)
                if is_running and not self._is_within(final := variable.xreplace(last)):
                    found.add(final.base[final.indices[0] + _BEYOND])
            return frozenset(found)
        return self.variables(*expr.args)

    def pinned(self, part: sp.Basic) -> tuple[sp.Basic, sp.Basic] | None:
        """The variable and the constant of an event such as Y = 2."""
        if isinstance(part, sp.Eq):
            for variable, value in (part.args, part.args[::-1]):
                if is_variable(variable) and name_of(variable) in self.random and not self.variables(value):
                    return variable, value
        return None

    def covers(self, known: Iterable[sp.Basic], variables: Iterable[sp.Basic]) -> bool:
        """Whether each variable is one of the known ones, or a component of one."""
        known = set(known)
        return all(v in known or (name_of(v) in known and self._is_within(v)) for v in variables)

    def is_beyond(self, component: sp.Basic) -> bool:
        """y[n + 1] is not among the n observations y."""
        return self._in_plate(component) and self._ranges.positive(self._excess(component))

    def may_be_beyond(self, component: sp.Basic) -> bool:
        return not (self._is_within(component) or self.is_beyond(component))

    def _is_within(self, component: sp.Basic) -> bool:
        """y[2], y[i] and y[n - 1] are taken to be among them, and y[2n] and y[m] are not."""
        if not self._in_plate(component):
            return True
        excess, index = self._excess(component), component.indices[0].as_coeff_Add()[1]
        is_any = index.is_Number or index.is_Dummy or is_generic(index)
        return self._ranges.nonnegative(-excess) or (is_any and not self.is_beyond(component))

    @cached_property
    def _ranges(self) -> Assumptions:
        return Assumptions(self.facts.conditions)

    def _excess(self, component: sp.Indexed) -> sp.Expr:
        return (component.indices[0] - self.laws[component.base].count).xreplace(dict(self.facts.values))

    def independent(self, left: Iterable[sp.Basic], right: Iterable[sp.Basic], given: Iterable[sp.Basic]) -> bool:
        """Whether two groups of quantities or events are independent given some parts."""
        known, vague = set(), []
        for part in given:
            if is_variable(part):
                known.add(part)
            elif pair := self.pinned(part):
                known.add(pair[0])
            else:
                vague.append(part)
        a, b = self.variables(*left), self.variables(*right)
        # An event such as Z > 0 does not screen anything off, so it must be independent of one side as well.
        loose = self.variables(*vague)
        return self.separated(a, b | loose, known) or (bool(loose) and self.separated(a | loose, b, known))

    def separated(self, left: Iterable[sp.Basic], right: Iterable[sp.Basic], known: Iterable[sp.Basic]) -> bool:
        known = frozenset(known)
        a, b = (frozenset(v for v in side if not self.covers(known, [v])) for side in (left, right))
        if (key := (a, b, known)) not in self._answers:
            self._answers[key] = not (a and b) or self._stated(*key) or self.implied(*key)
        return self._answers[key]

    def _stated(self, left: Variables, right: Variables, known: Variables) -> bool:
        """By symmetry, decomposition and weak union from one statement."""
        return any(
            self.covers(a, left)
            and self.covers(b, right)
            and self.covers(known, stated.given)
            and self.covers([*a, *b, *stated.given], known)
            for stated in self.facts.independences
            for a, b in (stated.args[:2], stated.args[1::-1])
        )

    def _find_parents(self, variable: sp.Basic) -> Variables:
        """The variables in the parameters of the variable's law."""
        law = self.laws[name_of(variable)]
        bound = getattr(law.distribution, "bound_symbols", ())
        found = self.variables(*law.distribution.args, law.count or sp.S.One) - {law.variable, law.name, *bound}
        if law.count is None:
            return found
        if isinstance(variable, sp.Indexed):
            return frozenset(parent.xreplace({law.variable.indices[0]: variable.indices[0]}) for parent in found)
        return frozenset(name_of(p) if p.has(law.variable.indices[0]) else p for p in found)

    @cached_property
    def _graph(self) -> dict[sp.Basic, Variables]:
        return {name: self.parents(law.variable) for name, law in self.laws.items()}

    def implied(self, left: Variables, right: Variables, known: Variables, distinct: Iterable[sp.Basic] = ()) -> bool:
        """By the laws, or by independent components. The `distinct` indices are taken to differ."""
        named = left | right | known
        if any(name_of(v) in named and self.may_be_beyond(v) for v in named):
            return False
        indices = {v.indices[0] for v in named if self._in_plate(v) or (v not in known and self._apart({v}, known))}
        pairs = (pair for pair in combinations(indices, 2) if set(pair) != set(distinct))
        if not all((i - j).is_nonzero and (i - j).is_number for i, j in pairs):
            return False
        if self._apart(left | right, known, mutually=len({v.indices for v in left | right if v.is_Indexed}) > 2):
            return not {v.indices for v in left} & {v.indices for v in right}
        return self._d_separated(left, right, known, indices)

    def _apart(self, components: Iterable[sp.Basic], known: Variables, mutually: bool = False) -> bool:
        """Whether `Independent(X[i], X[j], known)` is stated of the vectors that these belong to."""
        if not all(isinstance(v, sp.Indexed) and len(v.indices) == 1 for v in components):
            return False
        return any(
            set(stated.given) == known
            and (isinstance(stated, MutuallyIndependent) or not mutually)
            and all(isinstance(v, sp.Indexed) and is_running(v.indices[0]) for v in (*a, *b))
            and {name_of(v) for v in components} <= {v.base for v in a} & {v.base for v in b}
            for stated in self.facts.independences
            for a, b in [stated.args[:2]]
        )

    def _d_separated(self, left: Variables, right: Variables, known: Variables, indices: set[sp.Expr]) -> bool:
        named = left | right | known
        mentioned = {parent for parents in self._graph.values() for parent in parents}
        if not {name_of(v) for v in named} <= {name_of(v) for v in (*self._graph, *mentioned)}:
            return False
        if any(name_of(parent) == name for name, parents in self._graph.items() for parent in parents):
            return False

        def nodes(variable: sp.Basic) -> set[Node]:
            law = self.laws.get(variable)
            if law is None or law.count is None:
                return {(variable,)}
            return {(variable[i],) for i in (*indices, _OTHERS) if not self.is_beyond(variable[i])}

        def above(node: Node) -> set[Node]:
            variable = node[0]
            if variable == "hidden":
                return set()
            if isinstance(variable, sp.Indexed) and not self._in_plate(variable):
                return {(variable.base,)}
            if name_of(variable) not in self.laws:
                return {("hidden",)}  # variables without laws may depend on each other in any way
            wide = (p.base if self._in_plate(p) and p.indices[0] not in (*indices, _OTHERS) else p
                    for p in self.parents(variable))  # fmt: skip
            return {node for parent in wide for node in nodes(parent)}

        start, goal, blocked = ({node for v in side for node in nodes(v)} for side in (left, right, known))
        families: dict[Node, set[Node]] = {}
        waiting = list(start | goal | blocked)
        while waiting:
            if (node := waiting.pop()) not in families:
                families[node] = above(node) | {node}
                waiting += families[node]
        reached, size = start - blocked, -1
        while len(reached) != size:  # spread through the moral graph of the ancestors
            size = len(reached)
            reached = reached.union(*(family - blocked for family in families.values() if family & reached))
        return not reached & goal

    def _in_plate(self, variable: sp.Basic) -> bool:
        law = self.laws.get(name_of(variable))
        return isinstance(variable, sp.Indexed) and law is not None and law.count is not None
