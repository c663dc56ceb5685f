"""What a term means in a model: the variables that it is about, and the laws whose product is their density."""

from collections.abc import Iterable
from itertools import combinations

import sympy as sp

from symbayes.algebra.monomials import GiveUp
from symbayes.context.context import Context
from symbayes.context.facts import Law
from symbayes.context.graph import reachable
from symbayes.kernel.rules.independence import Dependence
from symbayes.terms.building import substitute
from symbayes.terms.names import Scope
from symbayes.terms.notation import ONE
from symbayes.terms.probability import Probability, Term, parts_of
from symbayes.terms.symbols import is_variable, name_of, unknowns

Variables = frozenset[sp.Basic]


class JointDensity:
    """The part of a model that bears on one term. Each method gives up on a term that it does not fully cover.

    A variable is a symbol, a vector, a whole plate, or one component of a plate that is not there as a whole.
    `pinned` holds the values of the variables in parts such as X = 2.
    """

    def __init__(self, term: Term, facts: Context) -> None:
        self.pinned: dict[sp.Basic, sp.Basic] = {}
        self._dependence = Dependence(facts, term)
        self._wholes = [part for part in parts_of(term) if isinstance(part, sp.IndexedBase)]
        self.asked, self.asked_events = self._sorted(term.parts if isinstance(term, Probability) else ())
        self.given, self.given_events = self._sorted(term.given)
        if self.asked & self.given:
            raise GiveUp
        self._bodies = () if isinstance(term, Probability) else term.args[:-1]
        self._dependence, self.given = self._after_conclusion(facts, term) or (self._dependence, self.given)
        named = self.asked | self.variables(*self._bodies, *self.asked_events)
        self.evidence = self._with_ancestors(self.given | self.variables(*self.given_events))
        everything = self._with_ancestors(named) | self.evidence
        self._require_covered(everything)
        self.hidden = everything - self.asked - self.given
        self.owners = self._linked(everything, named - self.given)

    def variables(self, *exprs: sp.Basic) -> Variables:
        return frozenset(map(self._node, self._dependence.variables(*exprs)))

    def law(self, variable: sp.Basic) -> Law:
        """A variable's law. That of one component of a plate has its index put in."""
        law = self._dependence.laws.get(name_of(variable))
        if law is None or (law.count is not None and law.distribution.is_vector):
            raise GiveUp
        if not isinstance(variable, sp.Indexed):
            return law
        return Law(variable, substitute(law.distribution, {law.variable.indices[0]: variable.indices[0]}))

    def _node(self, variable: sp.Basic) -> sp.Basic:
        if not isinstance(variable, sp.Indexed):
            return variable
        law = self._dependence.laws.get(variable.base)
        if law is None or variable.rank > 1 or self._dependence.variables(*variable.indices):
            raise GiveUp
        is_in_whole = law.count is None or self._dependence.covers(self._wholes, [variable])
        return variable.base if is_in_whole else variable

    def _sorted(self, parts: Iterable[sp.Basic]) -> tuple[Variables, list[sp.Basic]]:
        """The variables and the events among some parts."""
        variables, events = set(), []
        for part in parts:
            variable, value = self._dependence.pinned(part) or (part, None)
            if not is_variable(variable) and not isinstance(part, sp.Expr) and not part.has(sp.Eq):
                events.append(part)
                continue
            if not is_variable(variable) or self._node(variable) != variable or variable in variables:
                raise GiveUp
            variables.add(variable)
            if value is not None:
                self.pinned[variable] = value
        return frozenset(variables), events

    def _parents(self, variable: sp.Basic) -> Variables:
        if name_of(variable) not in self._dependence.laws:
            return frozenset()
        law = self.law(variable)
        if name_of(variable) in unknowns(law.distribution):
            raise GiveUp
        return frozenset(map(self._node, self._dependence.parents(variable))) | self.variables(law.count or ONE)

    def _with_ancestors(self, variables: Iterable[sp.Basic]) -> Variables:
        variables = frozenset(variables)
        return variables | reachable(variables, self._parents)

    def _after_conclusion(self, facts: Context, term: Term) -> tuple[Dependence, Variables] | None:
        """The model and the givens if a stated posterior can be the prior for all that the term is about."""
        mentioned = self.asked | self.given | self.variables(*self._bodies, *self.asked_events, *self.given_events)
        for conclusion in facts.conclusions:
            name, data = conclusion.law.name, conclusion.given
            if not data <= self.given - self.pinned.keys() or name in self.given or any(v.is_Indexed for v in data):
                continue
            # What is left once the data and all that led to them are taken out must stand by itself.
            earlier = self._with_ancestors({name, *data}) - {name}
            later = facts.without(*(law for law in facts.laws if law.name in earlier))
            after = Dependence(later.adding(conclusion.law, scope=Scope.STEP), term)
            needed = mentioned - data
            while fresh := {p for v in needed - {name} if name_of(v) in after.laws for p in after.parents(v)} - needed:
                needed |= fresh
            parameters = frozenset(map(name_of, after.parents(name)))
            if name in needed and parameters <= data and all(name_of(v) in after.laws for v in needed):
                return after, (self.given - data) | parameters
        return None

    def _require_covered(self, variables: Variables) -> None:
        """A variable with no law must be a given parent, and two components must be known to differ."""
        parents = frozenset().union(*map(self._parents, variables))
        for variable in variables:
            if name_of(variable) not in self._dependence.laws and variable not in self.given & parents:
                raise GiveUp
            if variable in self._with_ancestors(self._parents(variable)):
                raise GiveUp
        for a, b in combinations((v for v in variables if isinstance(v, sp.Indexed | sp.IndexedBase)), 2):
            if name_of(a) != name_of(b):
                continue
            if a.is_Indexed and b.is_Indexed:
                gap = a.indices[0] - b.indices[0]
                are_apart = gap.is_number and gap != 0
            else:
                are_apart = self._dependence.is_beyond(a if a.is_Indexed else b)
            if not are_apart:
                raise GiveUp

    def _linked(self, variables: Variables, reached: Variables) -> list[sp.Basic]:
        """The variables whose densities do not cancel, parents first."""
        scopes = {v: self._parents(v) | {v} for v in variables if name_of(v) in self._dependence.laws}
        reached |= self.variables(*self.given_events) - self.given
        while fresh := {v for scope in scopes.values() if scope & reached for v in scope - self.given} - reached:
            reached |= fresh
        linked = (v for v, scope in scopes.items() if scope & reached)
        return sorted(linked, key=lambda v: (len(self._with_ancestors([v])), str(v)))
