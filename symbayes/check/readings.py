"""Each side of each statement of a passage, read in the light of the whole passage."""

import re
from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace

import sympy as sp

from symbayes.budget import STEP, budget
from symbayes.check import cues
from symbayes.check.conventions import stated_conventions
from symbayes.check.passages import Entry, Passage
from symbayes.check.roles import Roles, find_roles, items_of
from symbayes.errors import ReadError
from symbayes.families import Distribution
from symbayes.read.latex import series
from symbayes.read.latex.base import Omission, Role
from symbayes.read.latex.laws import CONVENTIONS
from symbayes.read.latex.matrices import NOT_CHECKED, is_vector_law, vectors_by_range
from symbayes.read.latex.nodes import Nodes, spelling, split_at
from symbayes.read.latex.reader import ParsedSide, Reader, read_side
from symbayes.read.latex.vocabulary import survey
from symbayes.terms.names import is_optional_label
from symbayes.terms.notation import exact
from symbayes.terms.probability import Conditional, Term
from symbayes.terms.symbols import is_variable, name_of

_LIST = r"((?:⟦\d+⟧(?:\W|and\b)*)+)"
_SAID_RANDOM = re.compile(
    rf"random (?:variable|quantit)\w*\W+{_LIST}|{_LIST}(?:be|is|are)\b[^⟦.]{{0,60}}random", re.IGNORECASE
)
_SAID_CONSTANT = re.compile(
    rf"(?:constants?|fixed(?: \w+)?)\W+{_LIST}|{_LIST}(?:(?:be|is|are) )?(?:an? |any )?(?:\w+ )?(?:constant|fixed)",
    re.IGNORECASE,
)
_SAID_MOMENT = re.compile(r"\b(mean|variance) (⟦\d+⟧|\d+(?:\.\d+)?)")


def _is_shape(nodes: Nodes) -> bool:
    """As in "A is n × p"."""
    return len(nodes) == 3 and nodes[1].is_sign("*") and all(node.text in "nmpkdqNK" for node in nodes[::2])


class Readings:
    """`defaults` are the conventions to use where the text states none."""

    def __init__(self, passage: Passage, defaults: Mapping[str, str]) -> None:
        self.passage, self.defaults = passage, defaults
        self.mentioned = passage.mentioned
        has_matrices = bool(cues.MATRICES.search(passage.text))
        self.vocabulary = survey([entry.statement for entry in passage.entries], has_matrices)
        self._said_vectors = self._vectors_in_scope()
        self.conventions = list(stated_conventions(passage))
        self.relied_on: set[str] = set()
        self._raw = {entry: list(self._read(entry)) for entry in passage.entries}
        if shown := list(self._conventions_shown()):
            self.conventions = sorted(self.conventions + shown, key=lambda stated: stated[0])
            self._raw = {entry: list(self._read(entry)) for entry in passage.entries}
        chains = [chain for entry in passage.entries if (chain := self._first_readings(entry))]
        self.constants = self._said(_SAID_CONSTANT)
        self.roles: Roles = find_roles(chains, self._said(_SAID_RANDOM), self.constants)
        self.evident = {"Normal"} if "variance" in self.relied_on else set()  # conventions that the formulas show
        self.relied_on.discard("variance")
        self._sides: dict[Entry, list[ParsedSide | str]] = {}

    def _vectors_in_scope(self) -> list[set[str]]:
        """For each sentence, what has been called a vector or a matrix. A new topic frees the small letters."""
        scopes: list[set[str]] = []
        for sentence in self.passage.sentences:
            names = {name for name in (scopes[-1] if scopes else ()) if name[0].isupper() or "§§" not in sentence}
            for entry in self.mentioned(sentence):
                names.update(vectors_by_range(entry.statement))
                if _is_shape(entry.statement.sides[0]):
                    sentence = sentence.replace(f"⟦{entry.number}⟧", "matrix")
            for found in cues.SAID_VECTOR.finditer(sentence):
                for entry in self.mentioned("".join(filter(None, found.groups()))):
                    items = split_at(entry.statement.sides[0], ",")
                    names.update(item[0].text for item in items if len(item) == 1 and not item[0].sub)
            scopes.append(names)
        return scopes

    def _conventions_shown(self) -> Iterator[tuple[int, str, str]]:
        """The one convention under which a law has the mean or the variance that its sentence gives it."""
        for entry, sides in self._raw.items():
            law = sides[1] if len(sides) == 2 else None
            if not isinstance(law, ParsedSide) or not isinstance(law.readings[0], Distribution):
                continue
            said: dict[str, sp.Basic] = {}
            for moment, value in _SAID_MOMENT.findall(entry.tail):
                if not (formulas := self.mentioned(value)):
                    said[moment] = sp.Rational(value)
                elif read := self._first_readings(formulas[0]):
                    said[moment] = exact(read[-1])
            if not said:
                continue
            for family in law.relies_on & CONVENTIONS.keys():
                laws = {c: exact(self.read(entry, 1, {family: c}).readings[0]) for c in CONVENTIONS[family]}
                fitting = [c for c, each in laws.items() if all(getattr(each, m) == v for m, v in said.items())]
                if len(fitting) == 1:
                    yield entry.sentence, family, fitting[0]

    def conventions_at(self, entry: Entry) -> dict[str, str]:
        """The last that was stated up to the end of its sentence, or else the first that is stated later."""
        later = {family: convention for _, family, convention in reversed(self.conventions)}
        earlier = {family: convention for number, family, convention in self.conventions if number <= entry.sentence}
        return {**self.defaults, **later, **earlier}

    def read(self, entry: Entry, k: int, conventions: Mapping[str, str]) -> ParsedSide:
        signs, sides = entry.signs, entry.statement.sides
        before, after = signs[k - 1] if k else "", signs[k] if k < len(signs) else ""
        names = [spelling(side[:1]) for side in sides]
        is_law = before == "~" or (k > 1 and signs[0] == "~" and names[k] == names[1])  # x ~ Ga(1 + 2, 3) = Ga(3, 3)
        role = Role.LAW if is_law else Role.SET if before == "∈" else Role.VALUE
        if "⊥" in (before, after) or (after == "~" and not k):
            role = Role.SUBJECT
        vocabulary = replace(self.vocabulary, said_vectors=self._said_vectors[entry.sentence])
        if before == "~" and is_vector_law(sides[0], sides[k], vocabulary.matrices, vocabulary.said_vectors):
            raise ReadError(NOT_CHECKED)
        return read_side(sides[k], vocabulary, conventions, role)

    def _read(self, entry: Entry) -> Iterator[ParsedSide | str]:
        conventions = self.conventions_at(entry)
        for k, nodes in enumerate(entry.statement.sides):
            try:
                with budget(STEP):
                    side = self.read(entry, k, conventions) if nodes else "one side of the relation is missing"
            except Exception as error:
                side = self.passage.reason(entry, error)
            self.relied_on |= getattr(side, "relies_on", set())
            yield side

    def _first_readings(self, entry: Entry) -> list[sp.Basic]:
        return [side.readings[0] for side in self._raw[entry] if isinstance(side, ParsedSide)]

    def _said(self, pattern: re.Pattern[str]) -> set[sp.Basic]:
        entries = (entry for found in pattern.finditer(self.passage.text) for entry in self.mentioned(found[0]))
        return {item for entry in entries for item in self._named(entry)}

    def _named(self, entry: Entry) -> list[sp.Basic]:
        sides, vectors = self._first_readings(entry), self.vocabulary.vectors
        items = items_of(sides[0]) if sides else []
        if entry.signs or not all(map(is_variable, items)):
            return []
        return [sp.IndexedBase(v.name) if v.is_Symbol and v.name in vectors else name_of(v) for v in items]

    def variables(self, words: str) -> list[sp.Basic]:
        """What the formulas among some words only name, as `$X, Y$` does."""
        return [self.roles.aliases.get(item, item) for entry in self.mentioned(words) for item in self._named(entry)]

    def sides(self, entry: Entry) -> list[ParsedSide | str]:
        """Each side, or why it cannot be read."""
        if entry not in self._sides:
            self._sides[entry] = [self.in_roles(side, entry) for side in self._raw[entry]]
        return self._sides[entry]

    def in_roles(self, side: ParsedSide | str, entry: Entry) -> ParsedSide | str:
        if isinstance(side, str):
            return side
        chain = self._first_readings(entry)
        labels = (label for label in self.roles.labels if not is_optional_label(label))
        given = {
            Omission(f"|{label}", f"a probability {'given' if label in term.given else 'not given'} {label}")
            for label in labels
            for term in side.readings[0].atoms(Term)
        }
        side = replace(side, omissions=side.omissions | given)
        try:
            return replace(side, readings=tuple(self.roles.applied(reading, chain) for reading in side.readings))
        except (TypeError, ValueError):  # SymPy's refusal of a vector where a number must be
            return "it uses one name for a vector and for a number"

    def values(self, entry: Entry) -> list[sp.Basic | None]:
        """The likeliest reading of each side."""
        return [None if isinstance(side, str) else side.readings[0] for side in self.sides(entry)]

    def head(self, entry: Entry) -> sp.Basic | None:
        return self.values(entry)[0]

    def expressions(self, *entries: Entry) -> sp.Tuple:
        """The sides that could be read, of these statements or else of all."""
        sides = (side for entry in entries or self.passage.entries for side in self.values(entry))
        return sp.Tuple(*(side for side in sides if side is not None))

    def has_law(self, words: str) -> bool:
        return any(isinstance(self.head(entry), Conditional) for entry in self.mentioned(words))

    def length(self, *names: str) -> sp.Expr:
        """The upper limit that the passage uses for the first of these vectors or indices that has one."""
        return series.count(Reader(self.vocabulary, {}, {}), *names)

    def length_of(self, vector: sp.IndexedBase) -> sp.Expr:
        return self.length(vector.name, vector.name.lower(), vector.name.upper(), "i")

    def change_terms(self, entry: Entry, change: Callable[[Term], Term]) -> None:
        self.change_sides(entry, lambda side: side.replace(lambda node: isinstance(node, Term), change))

    def change_sides(self, entry: Entry, change: Callable[[sp.Basic], sp.Basic]) -> None:
        for k, side in enumerate(self.sides(entry)):
            if isinstance(side, ParsedSide):
                self._sides[entry][k] = replace(side, readings=tuple(map(change, side.readings)))
