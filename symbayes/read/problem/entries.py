"""The entries of a prior and a likelihood, each with its variable, parents first."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass
from graphlib import CycleError, TopologicalSorter

import sympy as sp

from symbayes.context.facts import Law
from symbayes.errors import ReadError, SymbayesError
from symbayes.families import Distribution
from symbayes.read.data import Datum, exact_floats, is_vector
from symbayes.read.expression import quoted, suggestion
from symbayes.read.notation import INDEX
from symbayes.read.problem.model import Formula
from symbayes.read.problem.names import is_random, leaves, name_text, names_of, renamed, replaced, running_parts
from symbayes.read.problem.priors import induced_law, share_out
from symbayes.read.problem.statement import read_entry
from symbayes.terms.symbols import is_variable

_SCALES = ("sigma", "tau")
_E = sp.Symbol("e")


@contextmanager
def at(place: object, source: object = None) -> Iterator[None]:
    """Put the place, and the text that is there, in front of any message."""
    try:
        yield
    except SymbayesError as error:
        text = "" if source is None else " " + quoted(name_text(source) if is_random(source) else source)
        raise type(error)(f"{place}{text}: {error}") from None


@dataclass
class ModelEntry:
    """`body` is a statement's distribution, or a bare expression. A bare likelihood has no `variable`."""

    is_prior: bool
    source: object
    body: sp.Basic
    variable: sp.Basic | None = None
    indexed: bool = False
    bare: bool = False
    count: sp.Expr | None = None  # the number of observations, as the entry itself gives it

    def __post_init__(self) -> None:
        self.name = "" if self.variable is None else name_text(self.variable)
        self.rewrite(self.body)

    def in_place(self) -> AbstractContextManager[None]:
        return at("prior" if self.is_prior else "likelihood", self.source)

    def rewrite(self, body: sp.Basic) -> None:
        self.body, self.leaves = body, leaves(body)
        self.mentions = names_of(self.leaves) - {self.name}
        self.vectors = {leaf.name for leaf in self.leaves if isinstance(leaf, sp.IndexedBase)}


class Entries:
    """`laws` are the entries that have a variable, by its name. `own` holds the caller's symbols, by name.

    `aliases` are the names that stand for a function of an unknown, and `notes` state what was inferred.
    """

    def __init__(self, priors: Sequence, likelihoods: Sequence, params: Sequence, data: Mapping[str, Datum]) -> None:
        self.all: list[ModelEntry] = []
        self.own = {p.name: p.symbol if is_random(p) else p for p in params if isinstance(p, sp.Basic)}
        self.aliases: dict[str, sp.Basic] = {}
        self.notes: list[str] = []
        self._data, self._params = data, [name_text(param).replace("**2", "2") for param in params]
        self._roots = {*_SCALES, *(text.removesuffix("**2") for text in map(name_text, params) if text.endswith("**2"))}
        self._one_prior, self._has_params = len(priors) == 1, bool(params)
        self.unbounded: set[str] = set()
        for key, sources in (("prior", priors), ("likelihood", likelihoods)):
            for source in sources:
                with at(key, source):
                    self.all.append(self._read(source, is_prior=key == "prior"))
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

    def _read(self, source: object, is_prior: bool) -> ModelEntry:
        is_prior_of_param = is_prior and len(self._params) == 1
        if not isinstance(source, Distribution):
            read = read_entry(source, {name: datum for name, datum in self._data.items() if is_vector(datum)})
        elif is_prior_of_param:
            read = Law(self.symbol(self._params[0]), source)
        else:
            raise ReadError("a distribution on its own can only be the prior of one unknown, named with param")
        if isinstance(read, Formula):
            self.unbounded |= read.unbounded
            for variable in read.variables:
                if is_prior and not variable.is_Indexed:
                    self._take_as_unknown(variable)
            entry = ModelEntry(is_prior, source, read.expr, bare=True)
        else:
            # The one `sympy.stats` prior is that of the `param`, though it may have another name.
            if is_random(source) and self._one_prior and is_prior_of_param and self._params[0] != name_text(source):
                read = Law(self.symbol(self._params[0]), read.distribution)
            law = self._of_one_variable(read, is_prior)
            entry = ModelEntry(is_prior, source, law.distribution, law.variable, law.count is not None, count=law.count)
        if not isinstance(source, str):
            self._adopt(entry)
        elif "\\pi" in source and entry.body.has(sp.pi):  # the namespace tells whether it is the constant
            entry.rewrite(replaced(entry.body, {sp.pi: sp.Symbol("pi")}))
        elif "e" not in self._data and any(p.base == _E and not p.exp.is_Integer for p in entry.body.atoms(sp.Pow)):
            # A whole power, as in e² and 1/e, may be that of an error or an exposure.
            entry.rewrite(replaced(entry.body, {_E: sp.E}))
            self.notes.append("The letter e under a power is read as Euler's number.")
        return entry

    def _take_as_unknown(self, variable: sp.Expr) -> None:
        """A prior p(σ²) is a density in σ², which differs from one in σ by a Jacobian."""
        root, power = variable.as_base_exp()
        if power not in (1, 2):
            raise ReadError(f"it is a density in {variable}; write {variable} ~ Density(...), or name that quantity")
        name = f"{root}2" if power == 2 else str(root)
        if power == 2:
            self._roots.add(str(root))
        if self._has_params and name not in self._params:
            raise ReadError(f"its left side makes it a density in {name}, but param is {', '.join(self._params)}")
        if name not in self._params:
            self._params.append(name)

    def _of_one_variable(self, law: Law, is_prior: bool) -> Law:
        variable = law.variable
        if variable is sp.pi:
            return Law(sp.Symbol("pi"), law.distribution)
        if is_variable(variable):
            return law
        if not is_prior or len(leaves(variable)) != 1:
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

    def _adopt(self, entry: ModelEntry) -> None:
        """Keep the caller's symbols, and turn floats, `sympy.stats` variables and `Idx` into what the model uses."""
        if not all(leaf.is_Symbol for leaf in entry.leaves):
            body = entry.body.xreplace({leaf: leaf.symbol for leaf in entry.leaves if is_random(leaf)})
            entry.rewrite(_from_one(exact_floats(body)))
        variables = [entry.variable] if entry.variable is not None else []
        for leaf in (*variables, *entry.leaves):
            self.own.setdefault(name_text(leaf), leaf.base if leaf.is_Indexed else leaf)

    def _require_laws_of_random_variables(self) -> None:
        """In an expression, a `sympy.stats` variable stands for its value, and its distribution would be lost."""
        stated = {entry.name for entry in self.all}
        for entry in self.all:
            if not entry.bare or not isinstance(entry.source, sp.Basic):
                continue
            if name := min(names_of(filter(is_random, leaves(entry.source))) - stated, default=""):
                fix = f"give {name} itself as a prior, and write the function where it is used"
                with entry.in_place():
                    raise ReadError(f"it is a function of the random variable {name}, and no density; {fix}")

    def _join_squares(self) -> None:
        """`sigma2` is the square of `sigma`. Whichever has a law or a value stands for both."""
        settled = {*self._params, *self._data, *(entry.name for entry in self.all)}
        for root in self._roots:
            if root in settled and f"{root}2" not in settled:
                self.aliases[f"{root}2"] = self.symbol(root) ** 2
            elif root not in settled and f"{root}2" in settled:
                self.aliases[root] = sp.sqrt(self.symbol(f"{root}2"))
        for entry in self.all:
            if entry.mentions & self.aliases.keys():
                entry.rewrite(renamed(entry.body, self.aliases, entry.leaves))

    def _require_an_unknown(self) -> None:
        """A likelihood that has an undeclared name and no unknown has most likely misspelt the unknown."""
        names = set().union(*(entry.mentions for entry in self.all if not entry.is_prior))
        priors = [name for name, entry in self.laws.items() if entry.is_prior]
        if names.isdisjoint(priors) and (undeclared := names - {*self.laws, *self._data, INDEX.name, "pi"}):
            raise ReadError(f"the likelihood has {', '.join(sorted(undeclared))}, and not the unknown {priors[0]}")

    def _name_bare_priors(self) -> None:
        bare = [entry for entry in self.all if entry.bare and entry.is_prior]
        others = [entry for entry in self.all if not entry.bare or not entry.is_prior]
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
        params = params or self._inferred_unknowns(bare, others)
        symbols = {param: self.symbol(param) for param in params}
        source = bare[0].source if len(bare) == 1 else "; ".join(str(entry.source) for entry in bare)
        shares = share_out([renamed(entry.body, symbols, entry.leaves) for entry in bare], list(symbols.values()))
        self.all = [*(ModelEntry(True, source, body, symbol, bare=True) for symbol, body in shares.items()), *others]

    def _inferred_unknowns(self, bare: list[ModelEntry], others: list[ModelEntry]) -> list[str]:
        """The one name that each bare prior can be about, of those that have neither a value nor a law."""
        taken = {*(entry.name for entry in others), *self._data, INDEX.name, "pi"}
        in_likelihood = set().union(*(entry.mentions for entry in others if not entry.is_prior)) - taken
        params: list[str] = []
        for in_prior in (entry.mentions - taken for entry in bare):
            candidates = sorted(in_prior & in_likelihood or in_prior or in_likelihood)
            if len(candidates) != 1:
                which = f"it could be {' or '.join(candidates)}" if candidates else "no name is left for it"
                raise ReadError(f'the unknown is ambiguous, as {which}; name it with param = "..."')
            if candidates[0] not in params:
                params += candidates
        for param in set(params) & set(_SCALES):
            squares = {self.symbol(param) ** power: sp.S.One for power in (2, -2)}
            if not any(entry.body.xreplace(squares).has(self.symbol(param)) for entry in bare):
                raise ReadError(f'the unknown is ambiguous; write param = "{param}" or param = "{param}2"')
        self.notes.append(f"The prior is read as a function of {' and '.join(params)}.")
        return params

    def _parents_first(self) -> dict[str, ModelEntry]:
        laws: dict[str, ModelEntry] = {}
        for entry in self.all:
            if entry.name and laws.setdefault(entry.name, entry) is not entry:
                raise ReadError(f"{entry.name} is given two distributions")
            if entry.name and not entry.bare and entry.name in map(name_text, entry.body.free_symbols):
                with entry.in_place():
                    raise ReadError(f"{entry.name} depends on itself")
        needs = {name: entry.mentions for name, entry in laws.items()}
        return {name: laws[name] for name in in_order(needs, "depend on each other")}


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
