"""Put a problem's entries and data together as one model."""

from collections.abc import Mapping, Sequence
from typing import Any

import sympy as sp

from symbayes import families
from symbayes.context.context import Context, values_of
from symbayes.context.facts import Law
from symbayes.errors import ReadError
from symbayes.infer.naming import natural_support
from symbayes.read.data import is_vector
from symbayes.read.entries import Entries, at
from symbayes.read.model import Problem
from symbayes.read.names import COUNT, INDEX, renamed
from symbayes.read.observations import statistics
from symbayes.read.priors import read_supports
from symbayes.read.scope import Scope
from symbayes.terms.building import substitute
from symbayes.terms.notation import Indicator


def assemble(scope: Scope, support: object, assume: Sequence[object], notes: Sequence[str], **fields: Any) -> Problem:
    entries, names = scope.entries, scope.names
    for assumption in assume:
        with at("assume", assumption):
            scope.assume(assumption)
    factors = []
    for entry in entries.all:
        if not entry.name:
            body, running = scope.body(entry), scope.running(entry)
            factors.append(sp.Product(body, (INDEX, 1, scope.counts[min(running)])) if running else body)
    bodies = {name: scope.body(entry) for name, entry in entries.laws.items()}
    with at("support"):
        bare = _bare_densities(scope, support, bodies, factors)
    laws = {
        name: Law(names[name], bare.get(name, bodies[name]), scope.counts[name] if entry.indexed else None)
        for name, entry in entries.laws.items()
    }
    stated_next = {name: laws.pop(f"{name}_new") for name in list(laws) if f"{name}_new" in laws}
    hidden = [name for name in laws if _is_unknown(name, entries, scope.data)]
    if not hidden:
        raise ReadError("every variable with a prior has a value in the data, so nothing is left to infer")
    repeated = {name: law for name, law in laws.items() if law.count is not None or name not in hidden}
    return Problem(
        Context.of(*laws.values(), *values_of(_values(scope)), *scope.conditions),
        unknowns=tuple(laws[name].name for name in hidden),
        observed=tuple(law.name for name, law in laws.items() if name not in hidden),
        factors=tuple(factors),
        bare=frozenset(names[name] for name in bare),
        predictions=tuple((_predictions(scope, repeated) | stated_next).values()),
        summaries={entries.base(name): datum for name, datum in scope.data.items() if isinstance(datum, dict)},
        notes=tuple(dict.fromkeys([*entries.notes, *notes])),
        names=names,
        **fields,
    )


def _is_unknown(name: str, entries: Entries, data: Mapping[str, object]) -> bool:
    """A variable of the likelihood is latent if it has no data and something that depends on it has."""
    if name in data or entries.laws[name].role == "prior":
        return name not in data
    return any(name in entry.mentions and entry.name in data for entry in entries.all)


def _bare_densities(
    scope: Scope, support: object, bodies: Mapping[str, sp.Basic], factors: list[sp.Expr]
) -> dict[str, families.Distribution]:
    laws = scope.entries.laws
    bare = [name for name, entry in laws.items() if entry.bare]
    if support is not None and not bare:
        ranges = read_supports(support, [name for name, entry in laws.items() if entry.role == "prior"])
        if any(ends != bodies[name].support[:2] for name, ends in ranges.items()):
            raise ReadError("it is for a bare prior; to narrow a distribution, write Truncated(distribution, lo, hi)")
        return {}
    ranges, densities = read_supports(support, bare), {}
    ranges = dict.fromkeys(scope.entries.unbounded, (-sp.oo, sp.oo)) | ranges
    for name in bare:
        variable = scope.names[name]
        users = [bodies[other] for other, entry in laws.items() if name in entry.mentions and not entry.bare]
        conditions = (*scope.conditions, *(condition for user in users for condition in user.constraints))
        if name in ranges:
            lo, hi = (renamed(end, scope.names) for end in ranges[name])
        else:
            kernel = sp.Mul(bodies[name], *factors, evaluate=False)
            lo, hi = natural_support(kernel, variable, conditions)[:2]
            scope.entries.notes.append(f"The range of {name} is read as ({_end(lo)}, {_end(hi)}).")
        counted = variable.is_integer or (conditions and sp.Contains(variable, sp.S.Integers) in conditions)
        if not counted and any(
            gate.has(sp.Eq, sp.Contains) and gate.has(variable) for gate in bodies[name].atoms(Indicator)
        ):
            raise ReadError(f"the prior lists values of {name}; write {name} ~ Discrete({{value: probability, ...}})")
        densities[name] = (families.Mass if counted else families.Density)(bodies[name], variable, lo, hi)
    return densities


def _end(end: sp.Expr) -> str:
    return str(end.p) if end.is_Integer else {sp.oo: "∞", -sp.oo: "-∞"}.get(end) or str(end)


def _predictions(scope: Scope, repeated: Mapping[str, Law]) -> dict[str, Law]:
    """The law of the next observation of each variable, in which whatever varies with it is new too."""
    entries, predictions = scope.entries, {}
    stated = {name.removesuffix("_new"): value for name, value in scope.data.items() if name.endswith("_new")}
    for name, law in repeated.items():
        entry, next_name = entries.laws[name], f"{name}_new"
        with_it = scope.running(entry) if entry.indexed else entry.mentions & repeated.keys()
        changed = {other: entries.symbol(f"{other}_new") for other in with_it}
        changed |= {other: stated[other] for other in entry.mentions & stated.keys()}
        distribution = scope.body(entry, changed) if changed else law.distribution
        if law.count is not None and INDEX in distribution.free_symbols:
            distribution = substitute(distribution, {INDEX: law.count + 1})
        variable = entries.base(next_name) if distribution.is_vector else entries.symbol(next_name)
        predictions[name] = Law(scope.names.setdefault(next_name, variable), distribution)
    return predictions


def _values(scope: Scope) -> dict[sp.Basic, sp.Basic]:
    entries = scope.entries
    values: dict[sp.Basic, sp.Basic] = {}
    for name, datum in scope.data.items():
        if isinstance(datum, dict):
            values |= statistics(entries.base(name), scope.counts.get(name, datum.get("n", COUNT)), datum)
        else:
            values[entries.base(name) if is_vector(datum) else entries.symbol(name)] = datum
    return values
