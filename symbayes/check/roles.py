"""Which symbols of a passage are random variables, which are events, and which are two names for one thing."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

import sympy as sp
from sympy.concrete.expr_with_limits import ExprWithLimits
from sympy.core.function import AppliedUndef

from symbayes.read.latex.signs import GREEK
from symbayes.terms.probability import Conditional, Covariance, Probability, Summary, Term, parts_of
from symbayes.terms.symbols import is_variable, name_of, unknowns

_MODEL_LABELS = ("m", "M", "H", "I")
_USUALLY_RANDOM = re.compile(r"[A-Z](?![a-z]{2})|[xyz](?![a-z])|(var)?epsilon|.*hat")
_USUALLY_CONSTANT = ("a", "b", "c", "d", "k")

Sides = list[sp.Basic]


def _renamed(item: sp.Basic, name: str) -> sp.Basic:
    return sp.IndexedBase(name) if isinstance(item, sp.IndexedBase) else sp.Symbol(name)


def _capital(name: str) -> str:
    return name[0].upper() + name[1:]


def _bodies(expr: sp.Basic) -> Iterator[sp.Basic]:
    for term in expr.atoms(Summary, Covariance):
        yield from (body for body in term.args[:-1] if not isinstance(term, Conditional))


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
        apart = {value for value, variable in self.aliases.items() if _both_needed(value, variable, [expr, *chain])}
        names = {value: variable for value, variable in self.aliases.items() if value not in apart}
        return self._tidied(expr, names)

    def _tidied(self, expr: sp.Basic, names: dict[sp.Basic, sp.Basic]) -> sp.Basic:
        if expr in names or isinstance(expr, sp.IndexedBase) or not expr.args:
            return names.get(expr, expr)
        if isinstance(expr, Term):
            args = [
                self._parts(arg, names) if isinstance(arg, sp.Tuple) else self._tidied(arg, names) for arg in expr.args
            ]
            return expr.func(*(sp.Tuple(*arg) if isinstance(arg, list) else arg for arg in args))
        args = [self._tidied(arg, names) for arg in expr.args]
        if all(new is old for new, old in zip(args, expr.args, strict=True)):
            return expr
        return expr.func(*args, evaluate=False) if isinstance(expr, sp.Rel | sp.Piecewise) else expr.func(*args)

    def _parts(self, parts: sp.Tuple, names: dict[sp.Basic, sp.Basic]) -> list[sp.Basic]:
        tidied = (self._part(self._tidied(part, names)) for part in parts if part not in self.labels)
        return list(dict.fromkeys(tidied))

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


def _both_needed(value: sp.Basic, variable: sp.Basic, exprs: list[sp.Basic]) -> bool:
    """Whether the value must be told apart from its variable, as in P(X ≤ x) or E[(X - x)²]."""
    if not isinstance(value, sp.Symbol):
        return False
    for expr in exprs:
        for event in expr.atoms(sp.Rel):
            if {value, variable} <= unknowns(event) and (
                not isinstance(event, sp.Eq) or set(event.args) != {variable, value}
            ):
                return True
        for term in expr.atoms(Summary, Covariance):
            inside = unknowns(sp.Tuple(*term.args[:-1]))
            if (
                value in inside
                and not term.given.has(value)
                and (variable in inside or (str(variable)[0].isupper() and len(str(variable)) == 1))
            ):
                return True
    return False


def find_roles(chains: list[Sides], said_random: set[sp.Basic], said_constant: set[sp.Basic]) -> Roles:
    """`chains` are the sides of each statement, as first read."""
    everything = sp.Tuple(*(side for chain in chains for side in chain))
    roles = Roles(_aliases(chains, everything))
    chains = [[roles.applied(side, chain) for side in chain] for chain in chains]
    everything = sp.Tuple(*(side for chain in chains for side in chain))
    terms = everything.atoms(Term)
    parts = {part for term in terms for part in parts_of(term)}
    targets = {part for term in terms if isinstance(term, Probability) for part in term.parts}
    subjects = {name_of(item) for term in everything.atoms(Conditional) for item in _items(term.expr)}
    definitions = [chain for chain in chains if len(chain) > 1 and is_variable(chain[0]) and not chain[1].has(Term)]
    outside = set().union(
        *(outside_terms(side) for chain in chains if len(chain) > 1 and chain not in definitions for side in chain)
    )
    bodies = set(_bodies(everything))

    roles.labels = {part for part in parts - targets - subjects - outside if str(part) in _MODEL_LABELS}
    roles.labels -= set().union(*map(unknowns, bodies))
    lefts = {event.lhs for part in parts for event in part.atoms(sp.Rel)}
    alone = {body for body in bodies if str(body) not in _USUALLY_CONSTANT}
    roles.random = {name_of(item) for item in (parts - roles.labels) | lefts | alone if is_variable(item)} | subjects
    inside = set().union(*map(unknowns, bodies | lefts))
    roles.random |= {item for item in inside - outside if _USUALLY_RANDOM.match(item.name)}
    roles.random |= {roles.aliases.get(item, item) for item in said_random}
    roles.random -= {roles.aliases.get(item, item) for item in said_constant} - subjects - parts

    roles.conditioning = (
        roles.random
        - subjects
        - said_random
        - set().union(
            *map(unknowns, targets),
            *(
                found
                for body in bodies
                if len((found := unknowns(body)) & roles.random) == 1 and not body.has(AppliedUndef, Probability)
            ),
        )
    )

    quantities = subjects | inside - set(map(name_of, lefts)) | set().union(*map(unknowns, bodies)) | outside
    named = {part for part in parts if is_variable(part) and name_of(part) not in quantities}
    binary = {
        event.lhs
        for event in parts
        if isinstance(event, sp.Eq) and event.rhs == 1 and name_of(event.lhs) not in quantities
    }
    roles.cases = {part.base for part in named | binary if isinstance(part, sp.Indexed) and _is_case(part, terms)}
    ranged = {variable for node in everything.atoms(ExprWithLimits) for variable in node.variables}
    roles.events = {part for part in named - ranged if part.is_Symbol and _is_event_name(part.name)}
    has_numbers = any(isinstance(chain[0], Probability) and chain[-1].is_number for chain in chains if len(chain) > 1)
    if not (has_numbers or lefts & roles.events or everything.has(sp.Or)):
        roles.events = {part for part in roles.events if part.name[0] in "ABCDEFHm" and not everything.has(sp.Integral)}
    roles.random |= {sp.Symbol(base.name, finite=True) for base in roles.cases}
    roles.random -= roles.cases
    return roles


def _items(expr: sp.Basic) -> tuple[sp.Basic, ...]:
    return tuple(item for item in (expr if isinstance(expr, sp.Tuple) else (expr,)) if is_variable(item))


def _is_event_name(name: str) -> bool:
    head = name.partition("_")[0]
    return (len(head) == 1 and (head.isupper() or bool(re.fullmatch(r"m_\d", name)))) or (
        len(head) > 1 and head.lower() not in GREEK and not head.endswith(("bar", "hat", "2", "prime", "star"))
    )


def _is_case(component: sp.Indexed, terms: set[Term]) -> bool:
    """B_i names one of several cases if it is a capital or a model, and no two of them ever appear together."""
    name = component.base.name
    together = any(sum(name_of(part) == component.base for part in parts_of(term)) > 1 for term in terms)
    whole = any(component.base in parts_of(term) for term in terms)
    return not together and not whole and name in "ABCDEFHKMUm"


def _aliases(chains: list[Sides], everything: sp.Tuple) -> dict[sp.Basic, sp.Basic]:
    """Pair x with X where the passage uses one as the value of the other."""
    items = everything.atoms(sp.Symbol) | everything.atoms(sp.IndexedBase)
    vectors = {item.name for item in items if isinstance(item, sp.IndexedBase)}
    names = Counter({item.name for item in items})
    terms = everything.atoms(Term)
    parts = [part for term in terms for part in parts_of(term)]
    variables = {name_of(part).name for part in parts if is_variable(part)}
    variables |= {name_of(item).name for term in everything.atoms(Conditional) for item in _items(term.expr)}
    tied = {
        name_of(e.rhs).name
        for part in parts
        for e in part.atoms(sp.Eq)
        if is_variable(e.rhs) and is_variable(e.lhs) and _capital(name_of(e.rhs).name) == name_of(e.lhs).name
    }
    bound = {v.name for node in everything.atoms(ExprWithLimits) for v in node.variables}
    averaged = {item.name for body in _bodies(everything) for item in unknowns(body)}
    averaged |= {item.name for part in parts for event in part.atoms(sp.Rel) for item in unknowns(event.lhs)}
    laws = [chain for chain in chains if isinstance(chain[0], Conditional) and len(chain) > 1]
    subjects = {name_of(item).name for chain in laws for item in _items(chain[0].expr)}
    totals = {chain[0].name for chain in chains if chain[0].is_Symbol and sp.Tuple(*chain[1:2]).has(sp.Sum)}
    aliases: dict[sp.Basic, sp.Basic] = {}
    for name in names:
        capital = _capital(name)
        if capital in totals - vectors and name in vectors:  # T = ∑ t_i
            continue
        if capital == name or capital not in names or (capital not in variables | averaged and name not in subjects):
            continue
        greek, both_laws = name.partition("_")[0] in GREEK, {name, capital} <= subjects
        paired = name in tied or name in variables or name in bound - set("ijkn") or name in vectors
        observed = capital in subjects and name[0] in "xy"
        if not both_laws and capital in variables | averaged | vectors and (paired or greek or observed):
            kinds = (sp.IndexedBase, sp.Symbol) if {name, capital} & vectors else (sp.Symbol,)
            old, new = (capital, name) if greek else (name, capital)
            aliases |= {kind(old): kind(new) for kind in kinds}
    return aliases
