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
from symbayes.read.data.observations import statistics
from symbayes.read.notation import COUNT, INDEX, next_observation
from symbayes.read.problem.entries import Entries, at
from symbayes.read.problem.model import Problem
from symbayes.read.problem.names import renamed
from symbayes.read.problem.namespace import Namespace
from symbayes.read.problem.priors import read_supports
from symbayes.terms.building import substitute
from symbayes.terms.names import is_prediction
from symbayes.terms.notation import Indicator


def assemble(
    namespace: Namespace, support: object, assume: Sequence[object], notes: Sequence[str], **fields: Any
) -> Problem:
    entries, names = namespace.entries, namespace.names
    for assumption in assume:
        with at("assume", assumption):
            namespace.assume(assumption)
    factors = []
    for entry in entries.all:
        if not entry.name:
            body, running = namespace.body(entry), namespace.running(entry)
            factors.append(sp.Product(body, (INDEX, 1, namespace.counts[min(running)])) if running else body)
    bodies = {name: namespace.body(entry) for name, entry in entries.laws.items()}
    with at("support"):
        bare = _bare_densities(namespace, support, bodies, factors)
    laws = {
        name: Law(names[name], bare.get(name, bodies[name]), namespace.counts[name] if entry.indexed else None)
        for name, entry in entries.laws.items()
    }
    stated_next = {name: laws.pop(new) for name in list(laws) if (new := next_observation(name)) in laws}
    hidden = [name for name in laws if _is_unknown(name, entries, namespace.data)]
    if not hidden:
        raise ReadError("every variable with a prior has a value in the data, so nothing is left to infer")
    repeated = {name: law for name, law in laws.items() if law.count is not None or name not in hidden}
    return Problem(
        Context.of(*laws.values(), *values_of(_values(namespace)), *namespace.conditions),
        unknowns=tuple(laws[name].name for name in hidden),
        observed=tuple(law.name for name, law in laws.items() if name not in hidden),
        factors=tuple(factors),
        bare=frozenset(names[name] for name in bare),
        predictions=tuple((_predictions(namespace, repeated) | stated_next).values()),
        summaries={entries.base(name): datum for name, datum in namespace.data.items() if isinstance(datum, dict)},
        notes=tuple(dict.fromkeys([*entries.notes, *notes])),
        names=names,
        **fields,
    )


def _is_unknown(name: str, entries: Entries, data: Mapping[str, object]) -> bool:
    """A variable of the likelihood is latent if it has no data and something that depends on it has."""
    if name in data or entries.laws[name].is_prior:
        return name not in data
    return any(name in entry.mentions and entry.name in data for entry in entries.all)


def _bare_densities(
    namespace: Namespace, support: object, bodies: Mapping[str, sp.Basic], factors: list[sp.Expr]
) -> dict[str, families.Distribution]:
    laws = namespace.entries.laws
    bare = [name for name, entry in laws.items() if entry.bare]
    if support is not None and not bare:
        ranges = read_supports(support, [name for name, entry in laws.items() if entry.is_prior])
        if any(ends != bodies[name].support[:2] for name, ends in ranges.items()):
            raise ReadError("it is for a bare prior; to narrow a distribution, write Truncated(distribution, lo, hi)")
        return {}
    ranges = dict.fromkeys(namespace.entries.unbounded, (-sp.oo, sp.oo)) | read_supports(support, bare)
    densities = {}
    for name in bare:
        variable = namespace.names[name]
        users = [bodies[other] for other, entry in laws.items() if name in entry.mentions and not entry.bare]
        conditions = (*namespace.conditions, *(condition for user in users for condition in user.constraints))
        if name in ranges:
            lo, hi = (renamed(end, namespace.names) for end in ranges[name])
        else:
            kernel = sp.Mul(bodies[name], *factors, evaluate=False)
            lo, hi = natural_support(kernel, variable, conditions)[:2]
            namespace.entries.notes.append(f"The range of {name} is read as ({_end(lo)}, {_end(hi)}).")
        counted = variable.is_integer or (conditions and sp.Contains(variable, sp.S.Integers) in conditions)
        indicators = (part for part in bodies[name].atoms(Indicator) if part.has(variable))
        if not counted and any(part.has(sp.Eq, sp.Contains) for part in indicators):
            raise ReadError(f"the prior lists values of {name}; write {name} ~ Discrete({{value: probability, ...}})")
        densities[name] = (families.Mass if counted else families.Density)(bodies[name], variable, lo, hi)
    return densities


def _end(end: sp.Expr) -> str:
    return str(end.p) if end.is_Integer else {sp.oo: "∞", -sp.oo: "-∞"}.get(end) or str(end)


def _predictions(namespace: Namespace, repeated: Mapping[str, Law]) -> dict[str, Law]:
    """The law of the next observation of each variable, in which whatever varies with it is new too."""
    entries, predictions = namespace.entries, {}
    stated = {name.removesuffix("_new"): value for name, value in namespace.data.items() if is_prediction(name)}
    for name, law in repeated.items():
        entry, next_name = entries.laws[name], next_observation(name)
        with_it = namespace.running(entry) if entry.indexed else entry.mentions & repeated.keys()
        changed = {other: entries.symbol(next_observation(other)) for other in with_it}
        changed |= {other: stated[other] for other in entry.mentions & stated.keys()}
        distribution = namespace.body(entry, changed) if changed else law.distribution
        if law.count is not None and INDEX in distribution.free_symbols:
            distribution = substitute(distribution, {INDEX: law.count + 1})
        variable = entries.base(next_name) if distribution.is_vector else entries.symbol(next_name)
        predictions[name] = Law(namespace.names.setdefault(next_name, variable), distribution)
    return predictions


def _values(namespace: Namespace) -> dict[sp.Basic, sp.Basic]:
    entries = namespace.entries
    values: dict[sp.Basic, sp.Basic] = {}
    for name, datum in namespace.data.items():
        if isinstance(datum, dict):
            values |= statistics(entries.base(name), namespace.counts.get(name, datum.get("n", COUNT)), datum)
        else:
            values[entries.base(name) if is_vector(datum) else entries.symbol(name)] = datum
    return values
