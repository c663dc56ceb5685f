"""The entries of a prior and a likelihood, each with its variable, parents first."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from graphlib import CycleError, TopologicalSorter

import sympy as sp

from symbayes.context.facts import Law
from symbayes.errors import ReadError, SymbayesError
from symbayes.families import Distribution
from symbayes.read.data import Datum, exact_floats, is_vector
from symbayes.read.expression import quoted, suggestion
from symbayes.read.model import Formula
from symbayes.read.names import INDEX, is_random, leaves, name_text, renamed, replaced, running_parts
from symbayes.read.priors import induced_law, infer_unknown, share_out
from symbayes.read.statement import read_entry

_SCALES = ("sigma", "tau")


@contextmanager
def at(place: object, source: object = None) -> Iterator[None]:
    """Put the place, and the text that is there, in front of any message."""
    try:
        yield
    except SymbayesError as error:
        text = "" if source is None else " " + quoted(name_text(source) if is_random(source) else source)
        raise type(error)(f"{place}{text}: {error}") from None


@dataclass
class Entry:
    """`body` is a statement's distribution, or a bare expression. A bare likelihood has no `variable`."""

    role: str
    source: object
    body: sp.Basic
    variable: sp.Basic | None = None
    indexed: bool = False
    bare: bool = False
    count: sp.Expr | None = None  # the number of observations, as the entry itself gives it

    def __post_init__(self) -> None:
        self.name = "" if self.variable is None else name_text(self.variable)
        self.rewrite(self.body)

    def rewrite(self, body: sp.Basic) -> None:
        self.body, self.leaves = body, leaves(body)
        self.mentions = {leaf.name for leaf in self.leaves if not leaf.is_Float} - {self.name}
        self.vectors = {leaf.name for leaf in self.leaves if isinstance(leaf, sp.IndexedBase)}


class Entries:
    """`laws` are the entries that have a variable, by its name. `own` holds the caller's symbols, by name.

    `aliases` are the names that stand for a function of an unknown, and `notes` state what was inferred.
    """

    def __init__(self, priors: Sequence, likelihoods: Sequence, params: Sequence, data: Mapping[str, Datum]) -> None:
        self.all: list[Entry] = []
        self.own = {p.name: p.symbol if is_random(p) else p for p in params if isinstance(p, sp.Basic)}
        self.aliases: dict[str, sp.Basic] = {}
        self.notes: list[str] = []
        self._data, self._params = data, [name_text(param) for param in params]
        self._roots = set(_SCALES) | {param.removesuffix("**2") for param in self._params if param.endswith("**2")}
        self._params = [param.replace("**2", "2") for param in self._params]
        self._one_prior, self._has_params = len(priors) == 1, bool(params)
        self.unbounded: set[str] = set()
        for role, sources in (("prior", priors), ("likelihood", likelihoods)):
            for source in sources:
                with at(role, source):
                    self.all.append(self._read(role, source))
        self._require_laws_of_random_variables()
        self._join_squares()
        self.mentioned: set[str] = set().union(*(entry.mentions for entry in self.all))
        self._name_bare_priors()
        self.laws = self._parents_first()
        self._require_an_unknown()

    def symbol(self, name: str) -> sp.Symbol:
        own = self.own.get(name)
        return own if isinstance(own, sp.Symbol) else sp.Symbol(name)

    def base(self, name: str) -> sp.IndexedBase:
        own = self.own.get(name)
        return own if isinstance(own, sp.IndexedBase) else sp.IndexedBase(name)

    def _read(self, role: str, source: object) -> Entry:
        read: Law | Formula | sp.Expr
        if isinstance(source, Distribution):
            if len(self._params) != 1 or role != "prior":
                raise ReadError("a distribution on its own can only be the prior of one unknown, named with param")
            read = Law(self.symbol(self._params[0]), source)
        else:
            read = read_entry(source, {name: datum for name, datum in self._data.items() if is_vector(datum)})
        if isinstance(read, Formula):
            self.unbounded |= read.unbounded
            for variable in read.variables if role == "prior" else ():
                self._take_as_unknown(variable)
            read = read.expr
        if isinstance(read, Law) and is_random(source) and self._is_renamed(source, role):
            read = Law(self.symbol(self._params[0]), read.distribution)
        if isinstance(read, Law):
            law = self._of_one_variable(read, role)
            entry = Entry(role, source, law.distribution, law.variable, indexed=law.count is not None, count=law.count)
        else:
            entry = Entry(role, source, read, bare=True)
        if not isinstance(source, str):
            self._adopt(entry)
        elif "\\pi" in source and entry.body.has(sp.pi):  # the scope tells whether it is the constant
            entry.rewrite(replaced(entry.body, {sp.pi: sp.Symbol("pi")}))
        elif "e" not in self._data and any(map(_is_power_of_e, entry.body.atoms(sp.Pow))):
            entry.rewrite(replaced(entry.body, {sp.Symbol("e"): sp.E}))
            self.notes.append("The letter e under a power is read as Euler's number.")
        return entry

    def _take_as_unknown(self, variable: sp.Expr) -> None:
        """A prior p(σ²) is a density in σ², which differs from one in σ by a Jacobian."""
        root, power = variable.as_base_exp()
        if variable.is_Indexed:
            return
        if power not in (1, 2):
            raise ReadError(f"it is a density in {variable}; write {variable} ~ Density(...), or name that quantity")
        name = f"{root}2" if power == 2 else str(root)
        if power == 2:
            self._roots.add(str(root))
        if self._has_params and name not in self._params:
            raise ReadError(f"its left side makes it a density in {name}, but param is {', '.join(self._params)}")
        if name not in self._params:
            self._params.append(name)

    def _is_renamed(self, variable: object, role: str) -> bool:
        """Whether the one `sympy.stats` prior is that of a `param` with another name."""
        return role == "prior" and self._one_prior and len(self._params) == 1 and self._params[0] != name_text(variable)

    def _of_one_variable(self, law: Law, role: str) -> Law:
        variable = law.variable
        if variable is sp.pi:
            return Law(sp.Symbol("pi"), law.distribution)
        if variable.is_Symbol or isinstance(variable, sp.Indexed | sp.IndexedBase):
            return law
        if role != "prior" or len(leaves(variable)) != 1:
            raise ReadError("the left of ~ is one variable, such as theta or y[i]")
        (root,) = leaves(variable)
        square = sp.Symbol(f"{root}2")
        of_square = variable.xreplace({root**2: square, root**-2: 1 / square})
        if not of_square.has(root):
            self._roots.add(str(root))
            law = Law(of_square, law.distribution)
        if law.variable.is_Symbol:
            return law
        law, note = induced_law(law)
        self.notes.append(note)
        return law

    def _adopt(self, entry: Entry) -> None:
        """Keep the caller's symbols, and turn floats, `sympy.stats` variables and `Idx` into what the model uses."""
        if not all(leaf.is_Symbol for leaf in entry.leaves):
            body = entry.body.xreplace({leaf: leaf.symbol for leaf in entry.leaves if is_random(leaf)})
            entry.rewrite(_from_one(exact_floats(body)))
        for leaf in entry.leaves if entry.variable is None else (entry.variable, *entry.leaves):
            self.own.setdefault(name_text(leaf), leaf.base if leaf.is_Indexed else leaf)

    def _require_laws_of_random_variables(self) -> None:
        """In an expression, a `sympy.stats` variable stands for its value, and its distribution would be lost."""
        stated = {entry.name for entry in self.all}
        for entry in self.all:
            variables = (
                filter(is_random, leaves(entry.source)) if entry.bare and isinstance(entry.source, sp.Basic) else ()
            )
            if lawless := sorted({name_text(variable) for variable in variables} - stated):
                with at(entry.role, entry.source):
                    raise ReadError(
                        f"it is a function of the random variable {lawless[0]}, and no density; "
                        f"give {lawless[0]} itself as a prior, and write the function where it is used"
                    )

    def _join_squares(self) -> None:
        """`sigma2` is the square of `sigma`. Whichever has a law or a value stands for both."""
        settled = {*self._params, *self._data, *(entry.name for entry in self.all)}
        for root in self._roots:
            if (root in settled) != (f"{root}2" in settled):
                alias = f"{root}2" if root in settled else root
                self.aliases[alias] = self.symbol(root) ** 2 if root in settled else sp.sqrt(self.symbol(f"{root}2"))
        for entry in self.all:
            if entry.mentions & self.aliases.keys():
                entry.rewrite(renamed(entry.body, self.aliases, entry.leaves))

    def _require_an_unknown(self) -> None:
        """A likelihood that has only names from nowhere has most likely misspelt the unknown."""
        names = set().union(*(entry.mentions for entry in self.all if entry.role == "likelihood"))
        priors = [name for name, entry in self.laws.items() if entry.role == "prior"]
        if names.isdisjoint(priors) and (strangers := names - {*self.laws, *self._data, INDEX.name, "pi"}):
            raise ReadError(f"the likelihood has {', '.join(sorted(strangers))}, and not the unknown {priors[0]}")

    def _name_bare_priors(self) -> None:
        bare = [entry for entry in self.all if entry.bare and entry.role == "prior"]
        others = [entry for entry in self.all if not entry.bare or entry.role != "prior"]
        stated = {entry.name for entry in others}
        params = [param for param in dict.fromkeys(self._params) if param not in stated]
        for param in params:
            if param not in self.mentioned:
                hint = suggestion(param, self.mentioned | stated)
                raise ReadError(f"param: {param} is in neither the prior nor the likelihood{hint}")
            if not bare:
                raise ReadError(f"param: {param} has no prior")
        if not bare:
            return
        if not params:
            taken = stated | self._data.keys() | {INDEX.name, "pi"}
            free = set().union(*(entry.mentions for entry in others if entry.role == "likelihood")) - taken
            params = list(dict.fromkeys(infer_unknown(entry.mentions - taken, free) for entry in bare))
            for param in set(params) & set(_SCALES):
                squares = {self.symbol(param) ** power: sp.S.One for power in (2, -2)}
                if not any(entry.body.xreplace(squares).has(self.symbol(param)) for entry in bare):
                    raise ReadError(f'the unknown is ambiguous; write param = "{param}" or param = "{param}2"')
            self.notes.append(f"The prior is read as a function of {' and '.join(params)}.")
        symbols = {param: self.symbol(param) for param in params}
        source = bare[0].source if len(bare) == 1 else "; ".join(str(entry.source) for entry in bare)
        shares = share_out([renamed(entry.body, symbols, entry.leaves) for entry in bare], list(symbols.values()))
        self.all = [*(Entry("prior", source, body, symbol, bare=True) for symbol, body in shares.items()), *others]

    def _parents_first(self) -> dict[str, Entry]:
        laws: dict[str, Entry] = {}
        for entry in self.all:
            if entry.name and laws.setdefault(entry.name, entry) is not entry:
                raise ReadError(f"{entry.name} is given two distributions")
            if entry.name and not entry.bare and entry.name in map(name_text, entry.body.free_symbols):
                with at(entry.role, entry.source):
                    raise ReadError(f"{entry.name} depends on itself")
        needs = {name: entry.mentions for name, entry in laws.items()}
        return {name: laws[name] for name in in_order(needs, "depend on each other")}


def _is_power_of_e(power: sp.Pow) -> bool:
    """e² and 1/e may be those of an error or an exposure."""
    return bool(power.base == sp.Symbol("e") and not power.exp.is_Integer)


def in_order(needs: Mapping[str, set[str]], fault: str) -> list[str]:
    """The names as they were written, unless one comes before another that it needs."""
    place = {name: k for k, name in enumerate(needs)}
    if all(place.get(other, 0) <= place[name] for name in needs for other in needs[name]):
        return list(needs)
    try:
        graph = {name: sorted((others & needs.keys()) - {name}) for name, others in needs.items()}
        return list(TopologicalSorter(graph).static_order())
    except CycleError as cycle:
        raise ReadError(f"{' and '.join(cycle.args[1][1:])} {fault}") from None


def _from_one(expr: sp.Basic) -> sp.Basic:
    """Observations count from 1 with the index `i`, though a caller's sums may start at 0 or use an `Idx`."""
    expr = expr.xreplace({index: index.label for index in expr.atoms(sp.Idx)})

    def shifted(run: sp.Basic) -> sp.Basic:
        index, low, high = run.limits[0]
        kept = {part: part for part in run.atoms(sp.Indexed) if part.indices == (index,)}
        if len(run.limits) > 1 or low != 0 or not kept:
            return run
        return run.func(run.function.xreplace(kept | {index: index - 1}), (index, 1, high + 1))

    expr = expr.replace(lambda node: isinstance(node, sp.Sum | sp.Product), shifted)
    free = {part.indices[0] for part in running_parts(expr)}
    return expr.xreplace({free.pop(): INDEX}) if len(free) == 1 else expr
