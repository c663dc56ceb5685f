"""What each name of a problem stands for once the data are known, and how long each vector is."""

import re
from collections.abc import Mapping

import sympy as sp
from sympy.logic.boolalg import Boolean

from symbayes.errors import ModelError, ReadError
from symbayes.read.data import Datum, exact_floats, is_vector
from symbayes.read.data.observations import length
from symbayes.read.expression import Syntax, suggestion
from symbayes.read.notation import COUNT, INDEX, next_observation
from symbayes.read.problem.entries import Entries, ModelEntry, at, in_order
from symbayes.read.problem.names import leaves, name_text, names_of, renamed, replaced, running_parts
from symbayes.terms.names import is_prediction


class Namespace:
    """`names` maps a constant to its value, a vector of observations to `y[i]`, and any other name to itself."""

    def __init__(self, entries: Entries, data: Mapping[str, Datum]) -> None:
        self.entries, self.data = entries, dict(data)
        self.names: dict[str, sp.Basic] = {}
        self.conditions: list[Boolean] = []
        inside = {name: leaves(sp.Tuple(*d.values()) if isinstance(d, dict) else d) for name, d in data.items()}
        for leaf in set().union(*inside.values()):
            entries.own.setdefault(leaf.name, leaf)
        needs = {name: names_of(found) for name, found in inside.items()}
        known = entries.mentioned.union(entries.laws, *needs.values()) - {INDEX.name}
        for name, entry in entries.laws.items():
            self._name_variable(name, entry)
        vectors = set().union(*(entry.vectors for entry in entries.all))
        for name in known - self.names.keys():
            self.names[name] = entries.base(name) if name in vectors else entries.symbol(name)
        if "pi" not in entries.laws and "pi" not in entries.own:
            self.names["pi"] = sp.pi
        for name in in_order(needs, "are defined by each other in the data"):
            with at(f"data {name}"):
                self._check_use(name, known)
                self._name_value(name, needs[name])
        self.names |= {name: renamed(meaning, self.names) for name, meaning in entries.aliases.items()}
        self.counts = self._counts()
        if data:
            self._limit_products()

    def _name_variable(self, name: str, entry: ModelEntry) -> None:
        """A statement without an index, whose data are a vector, is about each observation."""
        datum = self.data.get(name)
        whole = not entry.bare and entry.body.is_vector
        nested = isinstance(datum, sp.Tuple) and any(isinstance(row, sp.Tuple) for row in datum)
        if nested and not whole:
            raise ReadError(f"data {name}: each observation is one number, not a list")
        if whole and datum is not None and not is_vector(datum):
            raise ReadError(f"data {name}: it has to be a list, with a number for each category")
        if isinstance(datum, dict) or nested or (is_vector(datum) and not whole):
            entry.indexed = True
        elif entry.indexed and datum is not None:
            self.data[name] = sp.Tuple(datum)
        if entry.indexed:
            self.names[name] = self.entries.base(name)[INDEX]
        else:
            self.names[name] = self.entries.base(name) if whole else self.entries.symbol(name)

    def _check_use(self, name: str, known: set[str]) -> None:
        root, entries = name.removesuffix("_new"), self.entries
        if root != name and root in entries.laws:
            raise ReadError("that is the observation to be predicted, so it cannot have a value")
        if root in known or name in known or (name == COUNT.name and any(entry.indexed for entry in entries.all)):
            return
        # A vector that a family takes whole is in the text, though it is no longer in the expression.
        texts = (entry.source for entry in entries.all if isinstance(entry.source, str) and "$" not in entry.source)
        if not any(root in re.findall(r"\w+", text) for text in texts):
            hint = suggestion(name, known) or f"; its names are {', '.join(sorted(known))}"
            if is_prediction(name):
                hint += f"; to change a number for the next observation, give it a name such as {root} in the model"
            raise ReadError(f"the name is not in the model{hint}")

    def _name_value(self, name: str, needs: set[str]) -> None:
        datum = self.data[name]
        if isinstance(datum, sp.Symbol) and datum.name == name:
            del self.data[name]
            return
        if clash := needs & {name, *self.entries.laws}:
            raise ReadError(f"a value cannot depend on {min(clash)}")
        changing = sorted(need for need in needs if next_observation(need) in self.data)
        if changing and not is_prediction(name) and next_observation(name) not in self.data:
            raise ReadError(f"it depends on {changing[0]}, which changes for the next observation; give {name}_new too")
        if isinstance(datum, dict):
            datum = {key: renamed(value, self.names) for key, value in datum.items()}
        elif needs:
            datum = renamed(datum, self.names)
        self.data[name] = datum
        if name not in self.entries.laws:
            self.names[name] = self.entries.base(name)[INDEX] if isinstance(datum, dict) or is_vector(datum) else datum

    def running(self, entry: ModelEntry) -> set[str]:
        """The vectors that an entry takes one item of for each observation."""
        plain = {leaf.name for leaf in entry.leaves if leaf.is_Symbol} & entry.mentions
        found = {name for name in plain if self.names.get(name, INDEX).is_Indexed}
        if entry.vectors:
            indexed = (name_text(part) for part in running_parts(entry.body) if part.indices == (INDEX,))
            found |= {name for name in indexed if isinstance(self.names.get(name), sp.Indexed | sp.IndexedBase)}
        return found

    def _counts(self) -> dict[str, sp.Expr]:
        """The length of each vector. Those that share an index in one entry have the same length."""
        groups: list[set[str]] = []
        for entry in (*self.entries.laws.values(), *(entry for entry in self.entries.all if not entry.name)):
            group = self.running(entry)
            if group and entry.name and not entry.indexed:
                if entry.is_prior or entry.name in self.data:
                    with entry.in_place():
                        raise ReadError(f"{min(group)} has many values, and {entry.name} has only one")
                entry.indexed, self.names[entry.name] = True, self.entries.base(entry.name)[INDEX]
            if entry.indexed:
                group.add(entry.name)
            if group:
                groups = [*(g for g in groups if not g & group), group.union(*(g for g in groups if g & group))]
        counts: dict[str, sp.Expr] = {}
        for group in groups:
            counts |= dict.fromkeys(group, self._count(sorted(group), len(groups) == 1))
        return counts

    def _count(self, group: list[str], alone: bool) -> sp.Expr:
        sizes = {name: size for name in group if (size := length(self.data.get(name))) is not None}
        n_is_free = COUNT.name not in self.entries.mentioned | self.entries.laws.keys()
        if n_is_free and isinstance(self.data.get(COUNT.name), sp.Expr) and (alone or not sizes):
            sizes["n"] = self.data[COUNT.name]
        stated = (self.entries.laws[name].count for name in group if name in self.entries.laws)
        for last in (renamed(last, self.names) for last in stated if last not in (None, COUNT)):
            if last.is_number or not sizes:
                sizes["the last i"] = last
        if len(set(sizes.values())) > 1:
            lengths = (f"{name} {'has' if name in group else 'is'} {size}" for name, size in sizes.items())
            raise ReadError(f"data: the lengths differ, as {' and '.join(lengths)}")
        count = next(iter(sizes.values()), self.entries.symbol("n" if n_is_free and alone else f"n_{group[-1]}"))
        if count.is_number and not (count.is_Integer and count >= 0):
            raise ModelError(f"data: the number of observations must be a whole number, and cannot be {count}")
        if not count.is_number:
            self.conditions += [count >= 1, sp.Contains(count, sp.S.Integers)]
            self.names |= {symbol.name: symbol for symbol in count.free_symbols}
        return count

    def _limit_products(self) -> None:
        """The upper limit of a Sum or Product over data is their number."""
        for run in (run for entry in self.entries.all if entry.vectors for run in entry.body.atoms(sp.Sum, sp.Product)):
            index, low, high = run.limits[0]
            for name in (name_text(part) for part in run.atoms(sp.Indexed) if part.indices == (index,)):
                if (size := length(self.data.get(name))) is None:
                    self.counts.setdefault(name, renamed(high, self.names))
                    continue
                self.counts[name] = size
                if high.is_Symbol and high.name not in self.data and high.name != getattr(size, "name", ""):
                    self.data[high.name] = self.names[high.name] = size
                if low == 1 and (last := renamed(high, self.names)) != size:
                    raise ReadError(f"data {name}: it has {size} values, and the model runs over {last}")

    def assume(self, assumption: object) -> None:
        if isinstance(assumption, str):
            syntax = Syntax(assumption)
            assumption = syntax.event(syntax.root)
        if not isinstance(assumption, Boolean) or assumption.is_Symbol:
            raise ReadError("it is not a comparison, such as alpha > 1")
        for name in sorted(names_of(leaves(assumption))):
            if name in self.entries.laws and self.entries.laws[name].is_prior:
                raise ReadError(f"{name} is an unknown; narrow its prior with Truncated(...) or support")
            if name not in self.names and name != INDEX.name:
                raise ReadError(f"{name} is not in the model{suggestion(name, self.names)}")
        condition = renamed(exact_floats(assumption), self.names)
        if condition is sp.false:
            raise ModelError("it is false, or the data contradict it")
        if condition is not sp.true:
            self.conditions += sp.And.make_args(condition)

    def body(self, entry: ModelEntry, changed: Mapping[str, sp.Basic] | None = None) -> sp.Basic:
        """The entry's distribution or expression, with each name's meaning put in."""
        names = {**self.names, **(changed or {})}
        if entry.name:
            names[entry.name] = self.entries.symbol(entry.name)  # the variable that a Density binds
        with entry.in_place():
            body = renamed(entry.body, names, entry.leaves)
            items = self._items(body) if entry.vectors else {}
            return replaced(body, items) if items else body

    def _items(self, body: sp.Basic) -> dict[sp.Basic, sp.Basic]:
        """Each `w[2]` and its value, where `w` is a vector of constants."""
        items = {}
        for part in body.atoms(sp.Indexed):
            datum: sp.Basic = self.data.get(name_text(part))
            if (index := part.indices[0]).is_number and name_text(part) not in self.entries.laws and is_vector(datum):
                if not index.is_Integer or not 1 <= index <= len(datum):
                    raise ReadError(f"there is no {part}, as components count from 1 to {len(datum)}")
                items[part] = datum[int(index) - 1]
        return items
