"""Which symbols of a passage are random variables, which are events, and which are two names for one thing."""

from collections.abc import Iterable
from dataclasses import dataclass, field

import sympy as sp
from sympy.concrete.expr_with_limits import ExprWithLimits
from sympy.core.function import AppliedUndef

from symbayes.terms import names
from symbayes.terms.probability import Conditional, Covariance, Probability, Summary, Term, parts_of
from symbayes.terms.symbols import is_variable, name_of, unknowns

Sides = list[sp.Basic]


def items_of(expr: sp.Basic) -> list[sp.Basic]:
    return list(expr) if isinstance(expr, sp.Tuple) else [expr]


def unknowns_in(exprs: Iterable[sp.Basic]) -> set[sp.Basic]:
    return set().union(*map(unknowns, exprs))


def outside_terms(expr: sp.Basic) -> frozenset[sp.Basic]:
    return unknowns(expr.xreplace({term: sp.Dummy() for term in expr.atoms(Term, AppliedUndef)}))


@dataclass
class Roles:
    aliases: dict[sp.Basic, sp.Basic] = field(default_factory=dict)  # a value's name to its variable's
    random: set[sp.Basic] = field(default_factory=set)
    conditioning: set[sp.Basic] = field(default_factory=set)  # random variables that only ever follow a bar
    events: set[sp.Basic] = field(default_factory=set)
    labels: set[sp.Basic] = field(default_factory=set)  # the m of p(y | m), which conditions everything
    cases: set[sp.Basic] = field(default_factory=set)  # vectors such as B, where B_i is the event that B is i

    def applied(self, expr: sp.Basic, chain: Iterable[sp.Basic] = ()) -> sp.Basic:
        """The expression with one name for each variable. `chain` holds the other sides of its statement."""
        sides = sp.Tuple(expr, *chain)
        aliases = {old: new for old, new in self.aliases.items() if not _both_needed(old, new, sides)}
        return self._tidied(expr, aliases)

    def _tidied(self, expr: sp.Basic, aliases: dict[sp.Basic, sp.Basic]) -> sp.Basic:
        if expr in aliases or isinstance(expr, sp.IndexedBase) or not expr.args:
            return aliases.get(expr, expr)
        if isinstance(expr, Term):
            return expr.func(*(self._argument(arg, aliases) for arg in expr.args))
        args = [self._tidied(arg, aliases) for arg in expr.args]
        if all(new is old for new, old in zip(args, expr.args, strict=True)):
            return expr
        return expr.func(*args, evaluate=False) if isinstance(expr, sp.Rel | sp.Piecewise) else expr.func(*args)

    def _argument(self, arg: sp.Basic, aliases: dict[sp.Basic, sp.Basic]) -> sp.Basic:
        if not isinstance(arg, sp.Tuple):
            return self._tidied(arg, aliases)
        parts = (self._part(self._tidied(part, aliases)) for part in arg if part not in self.labels)
        return sp.Tuple(*dict.fromkeys(parts))

    def _part(self, part: sp.Basic) -> sp.Basic:
        if isinstance(part, sp.Eq) and part.lhs == part.rhs:
            return part.lhs
        if isinstance(part, sp.And | sp.Or):
            return part.func(*map(self._part, part.args))
        subject = part.lhs if isinstance(part, sp.Eq) and part.rhs in (0, 1) else part
        if isinstance(subject, sp.Indexed) and subject.base in self.cases:
            kind = sp.Ne if subject != part and part.rhs == 0 else sp.Eq
            return kind(sp.Symbol(subject.base.name, finite=True), subject.indices[0], evaluate=False)
        return sp.Eq(part, 1, evaluate=False) if part in self.events else part


def _both_needed(value: sp.Basic, variable: sp.Basic, sides: sp.Tuple) -> bool:
    """Whether the value must be told apart from its variable, as in P(X ≤ x) or E[(X - x)²]."""
    if not isinstance(value, sp.Symbol):
        return False
    pair = {value, variable}
    events = (event for event in sides.atoms(sp.Rel) if {value} < unknowns(event))
    if any(not isinstance(event, sp.Eq) or set(event.args) != pair for event in events):
        return True
    needed = {value} if names.is_capital(variable) and names.is_one_letter(variable) else pair
    moments = (term for term in sides.atoms(Summary, Covariance) if not term.given.has(value))
    return any(needed <= unknowns_in(term.args[:-1]) for term in moments)


class _Usage:
    """Where the symbols of a passage stand. `chains` are the sides of each statement."""

    def __init__(self, chains: list[Sides]) -> None:
        self.chains = [chain for chain in chains if len(chain) > 1]
        self.everything = sp.Tuple(*(side for chain in chains for side in chain))
        self.terms = self.everything.atoms(Term)
        self.parts = {part for term in self.terms for part in parts_of(term)}
        self.subjects = _subjects(self.terms)
        moments = (term for term in self.terms if not isinstance(term, Probability | Conditional))
        self.averaged = {body for term in moments for body in term.args[:-1]}
        self.compared = {event.lhs for part in self.parts for event in part.atoms(sp.Rel)}
        self.inside = unknowns_in(self.averaged | self.compared)
        self.bound = {variable for node in self.everything.atoms(ExprWithLimits) for variable in node.variables}


def _subjects(exprs: Iterable[sp.Basic]) -> set[sp.Basic]:
    """The variables that stand before a `~`."""
    items = (item for expr in exprs if isinstance(expr, Conditional) for item in items_of(expr.expr))
    return {name_of(item) for item in items if is_variable(item)}


def find_roles(chains: list[Sides], said_random: set[sp.Basic], said_constant: set[sp.Basic]) -> Roles:
    """`chains` are the sides of each statement, as first read."""
    roles = Roles(_aliases(_Usage(chains)))
    usage = _Usage([[roles.applied(side, chain) for side in chain] for chain in chains])
    parts, subjects, averaged = usage.parts, usage.subjects, usage.averaged
    targets = {part for term in usage.terms if isinstance(term, Probability) for part in term.parts}
    claims = (chain for chain in usage.chains if not is_variable(chain[0]) or chain[1].has(Term))
    outside = {item for chain in claims for side in chain for item in outside_terms(side)}
    quantities = subjects | outside | unknowns_in(averaged)
    roles.labels = {part for part in parts - targets - quantities if is_variable(part) and names.is_model_label(part)}

    alone = {body for body in averaged if not names.is_usually_constant(body)}
    roles.random = {name_of(item) for item in (parts - roles.labels) | usage.compared | alone if is_variable(item)}
    roles.random |= subjects | set(filter(names.is_usually_random, usage.inside - outside))
    roles.random |= {roles.aliases.get(item, item) for item in said_random}
    roles.random -= {roles.aliases.get(item, item) for item in said_constant} - subjects - parts

    plain = (body for body in averaged if not body.has(AppliedUndef, Probability))
    of_one_variable = [body for body in plain if len(unknowns(body) & roles.random) == 1]
    roles.conditioning = roles.random - subjects - said_random - unknowns_in([*targets, *of_one_variable])
    _find_events(roles, usage, quantities | (usage.inside - set(map(name_of, usage.compared))))
    return roles


def _find_events(roles: Roles, usage: _Usage, quantities: set[sp.Basic]) -> None:
    """What is never used as a number may be an event, or one of several cases."""
    named = {part for part in usage.parts if is_variable(part) and name_of(part) not in quantities}
    ones = (event.lhs for event in usage.parts if isinstance(event, sp.Eq) and event.rhs == 1)
    vectors = {part.base for part in (*named, *ones) if isinstance(part, sp.Indexed)} - quantities
    roles.cases = {v for v in vectors if names.is_list_of_cases(v) and _is_one_at_a_time(v, usage.terms)}
    roles.events = {part for part in named - usage.bound if part.is_Symbol and names.may_be_event(part)}
    has_numbers = any(isinstance(chain[0], Probability) and chain[-1].is_number for chain in usage.chains)
    if not (has_numbers or usage.compared & roles.events or usage.everything.has(sp.Or)):
        usual = set(filter(names.is_usually_an_event, roles.events))
        roles.events = set() if usage.everything.has(sp.Integral) else usual
    roles.random |= {sp.Symbol(base.name, finite=True) for base in roles.cases}
    roles.random -= roles.cases


def _is_one_at_a_time(vector: sp.IndexedBase, terms: set[Term]) -> bool:
    """Whether no term has the whole vector, or two of its components."""
    return not any(vector in parts or list(map(name_of, parts)).count(vector) > 1 for parts in map(parts_of, terms))


def _names(items: Iterable[sp.Basic]) -> set[str]:
    return {name_of(item).name for item in items if is_variable(item)}


def _aliases(usage: _Usage) -> dict[sp.Basic, sp.Basic]:
    """Pair x with X where the passage uses one as the value of the other."""
    vectors = _names(usage.everything.atoms(sp.IndexedBase))
    variables = _names(usage.parts | usage.subjects)
    random = variables | _names(usage.inside)
    with_laws = _names(_subjects(chain[0] for chain in usage.chains))
    totals = _names(chain[0] for chain in usage.chains if chain[0].is_Symbol and chain[1].has(sp.Sum)) - vectors
    values = variables | vectors | (_names(usage.bound) - set("ijkn"))
    for event in sp.Tuple(*usage.parts).atoms(sp.Eq):
        values |= {name for name in _names([event.rhs]) if names.capitalised(name) in _names([event.lhs])}
    aliases: dict[sp.Basic, sp.Basic] = {}
    for name in vectors | _names(usage.everything.atoms(sp.Symbol)):
        capital, greek = names.capitalised(name), names.is_plain_greek(sp.Symbol(name))
        if capital == name or {name, capital} <= with_laws or (capital in totals and name in vectors):  # T = ∑ t_i
            continue
        is_random = capital in random or (capital in vectors and name in with_laws)
        is_observed = capital in with_laws and names.is_usually_observed(sp.Symbol(name))
        if is_random and (name in values or greek or is_observed):
            kinds = (sp.IndexedBase, sp.Symbol) if {name, capital} & vectors else (sp.Symbol,)
            old, new = (capital, name) if greek else (name, capital)
            aliases |= {kind(old): kind(new) for kind in kinds}
    return aliases
