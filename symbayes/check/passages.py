"""Cut a document into passages that share their symbols, and give each statement the words around it."""

import bisect
import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from itertools import pairwise

from symbayes.budget import Allowance, budget
from symbayes.errors import SymbayesError, our_fault
from symbayes.read.document import Document, Heading, Maths, Piece, Prose
from symbayes.read.latex.lexer import read_nodes
from symbayes.read.latex.signs import RELATIONS, SIGNS
from symbayes.read.latex.statements import WrittenStatement, read_statements
from symbayes.read.latex.worded import promote_words

_NEW_TASK = re.compile(
    r"\W*((exercise|problem|question|example|task|theorem|lemma|proposition|corollary|claim|ex\.?|q)(?![a-z])"
    r"|\d+\s*[.):]\s*(?!\d))",
    re.IGNORECASE,
)
_SAME_TASK = re.compile(
    r"posterior|solution|answer|proof|part\b|step|prior|likelihood|predict|deriv|summar|result|conclu|estimat|data|"
    r"interval|check|updat|conditional|evidence|marginal|^\W*\w\W*$|^\W*\(?[a-z]\)",
    re.IGNORECASE,
)
_SAME_TOPIC = re.compile(
    rf"{_SAME_TASK.pattern}|mean|mode|varia|moment|numer|number|normali[sz]|kernel|weight|averag|distrib|densit|"
    r"complet|square|comput|calcul|find|credib|exampl|simplif|param|constant|working|with|limit|expect",
    re.IGNORECASE,
)
_SENTENCE_END = re.compile(r"(?<!\bi\.e)(?<!\be\.g)(?<!\bi\.i\.d)(?<!\bw\.r\.t)(?<!\bcf)[.?!](?=\s|$)|¶")
_FORMULA = re.compile(r"⟦(\d+)⟧")
_THEOREM = re.compile(r"\b(theorem|claim|proposition|lemma|corollary|(show|prove|verify) that)\b", re.IGNORECASE)
_PROOF = re.compile(r"\b(proof|solution|answer)\b", re.IGNORECASE)


@dataclass(eq=False)
class Entry:
    """A statement in its place. In the passage's text it stands as ⟦number⟧.

    `lead` is its sentence up to it, `tail` the rest of that sentence, and `gap` all since the last relation.
    """

    number: int
    statement: WrittenStatement
    maths: Maths
    sentence: int = 0
    lead: str = ""
    tail: str = ""
    gap: str = ""
    in_theorem: bool = False

    @property
    def signs(self) -> list[str]:
        return [sign.text for sign in self.statement.signs]

    @property
    def words(self) -> str:
        """All the words that bear on it directly."""
        return " ".join([self.gap[-300:], self.lead, self.tail, *self.statement.remarks.values()])


@dataclass
class Passage:
    """One exercise, theorem or topic. `unread` holds the formulas that could not be cut into statements."""

    entries: list[Entry] = field(default_factory=list)
    sentences: list[str] = field(default_factory=list)
    unread: list[tuple[Maths, str]] = field(default_factory=list)
    text: str = ""
    faults: list[str] = field(default_factory=list)

    def failed(self, entry: Entry, error: Exception) -> str:
        """Record a failure of our own, and return its message."""
        message = our_fault(error)
        self.faults.append(f"line {entry.maths.line}: {message}")
        return message

    def reason(self, entry: Entry, error: Exception) -> str:
        """Why work on a statement stopped. An error that is not a refusal is a failure of our own."""
        return str(error) if isinstance(error, SymbayesError) else self.failed(entry, error)

    @contextmanager
    def guarded(self, entry: Entry, allowance: Allowance) -> Iterator[None]:
        """Work on one statement, whose failure must not cost the others their verdicts."""
        try:
            with budget(allowance):
                yield
        except Exception as error:
            self.reason(entry, error)

    def mentioned(self, words: str) -> list[Entry]:
        return [self.entries[int(number)] for number in _FORMULA.findall(words)]


def read_passages(document: Document) -> Iterator[Passage]:
    parts: list[tuple[Heading | None, list[Piece]]] = [(None, [])]
    for piece in document.pieces:
        if isinstance(piece, Heading):
            parts.append((piece, []))
        parts[-1][1].append(piece)
    pieces: list[Piece] = []
    task_level, has_model = None, False
    for heading, part in parts:
        states_model = any(SIGNS.get(t.text) == "~" for p in part if isinstance(p, Maths) for t in p.tokens)
        if heading:
            inside = task_level is not None and heading.level > task_level
            is_task = _begins_task(heading)
            continues = heading.kind != "section" or _SAME_TASK.search(heading.text)
            if not inside and (is_task or (states_model and has_model and not continues)):
                yield _passage(pieces)
                pieces, has_model, task_level = [], False, heading.level if is_task else None
        pieces += part
        has_model = has_model or states_model
    yield _passage(pieces)


def _begins_task(heading: Heading) -> bool:
    if heading.kind == "item" or _SAME_TASK.match(heading.text.lstrip("0123456789.) ")):
        return False
    return bool(_NEW_TASK.match(heading.text) or _NEW_TASK.match(heading.kind))


def _passage(pieces: list[Piece]) -> Passage:
    passage, chunks = Passage(), []
    for k, piece in enumerate(pieces):
        if isinstance(piece, Heading):
            chunks.append(_marks(piece))
        elif isinstance(piece, Prose):
            words = re.sub("[⟦⟧¶§]", " ", piece.text)
            # Blank lines set a display apart without ending its sentence.
            beside = [p for p in pieces[max(k - 1, 0) : k + 2] if isinstance(p, Maths) and p.display]
            if k and pieces[k - 1] in beside and words.strip()[:1].isupper():
                words = ". " + words
            chunks.append(re.sub(r"\n\s*\n", "¶", f" {words.strip()} " if beside else words))
        else:
            chunks.append(_formula(piece, passage))
    passage.text = " ".join("".join(chunks).split())
    promote_words([entry.statement for entry in passage.entries])
    _place(passage)
    return passage


def _marks(heading: Heading) -> str:
    """What stands for a heading in the text: § for a new part, and §§ for what may be a new topic."""
    is_proof = _PROOF.match(heading.text) or _PROOF.match(heading.kind)
    is_topic = heading.kind == "section" and not all(map(_SAME_TOPIC.search, re.findall(r"\w{4,}", heading.text)))
    kind = heading.kind + "¶" if heading.kind not in ("section", "item") else ""
    return ("¶" if is_proof else "¶§§" if is_topic else "¶§") + kind


def _formula(maths: Maths, passage: Passage) -> str:
    """Add a formula's statements to the passage, and return what stands for them in its text."""
    try:
        nodes = () if maths.problem else read_nodes(maths.tokens)
        statements = read_statements(nodes, maths.environment == "multline")
    except (SymbayesError, RecursionError) as error:
        if any(SIGNS.get(token.text) in RELATIONS for token in maths.tokens):
            passage.unread.append((maths, str(error)))
        return " "
    if maths.problem:
        passage.unread.append((maths, maths.problem))
    text = ""
    for statement in statements:
        recent = [e.statement for e in passage.entries[-30:] if e.signs and e.maths.display == maths.display]
        before = next((earlier for earlier in reversed(recent) if not earlier.aside and not earlier.trailing), None)
        if before and statement is statements[0] and _carries_on(before, statement, maths):
            before.extend(statement.sides, statement.signs)
            continue
        text += f" {statement.intro} ⟦{len(passage.entries)}⟧ " if statement.intro else f"⟦{len(passage.entries)}⟧"
        passage.entries.append(Entry(len(passage.entries), statement, maths))
    closing = [node for node in nodes[-6:] if not node.is_sign("row", "&", "quad")][-1:]
    remark = closing[0].text if closing and closing[0].kind == "text" else ""
    return text + remark + (". " if closing and closing[0].is_sign(".") else "")


def _carries_on(before: WrittenStatement, statement: WrittenStatement, maths: Maths) -> bool:
    """Whether a formula takes up the chain of the one before it."""
    if not maths.checked or (not before.sides[-1] and maths.display):
        return maths.checked
    first = statement.sides[0]
    return maths.display and (first[0].is_sign("+", "*") if first else bool(statement.signs))


def _place(passage: Passage) -> None:
    text = passage.text
    ends = [0, *(end.end() for end in _SENTENCE_END.finditer(text)), len(text) + 1]
    passage.sentences = [text[start:end] for start, end in pairwise(ends)]
    marks = sorted((m.start(), kind is _THEOREM) for kind in (_THEOREM, _PROOF) for m in kind.finditer(text))
    last = 0
    for found in _FORMULA.finditer(text):
        entry = passage.entries[int(found[1])]
        entry.sentence = bisect.bisect_right(ends, found.start()) - 1
        entry.lead = text[max(ends[entry.sentence], found.start() - 600) : found.start()]
        entry.tail = text[found.end() : min(ends[entry.sentence + 1], found.end() + 600)]
        entry.gap = text[max(last, found.start() - 2000) : found.start()]
        mark = bisect.bisect_right(marks, (found.start(), True)) - 1
        entry.in_theorem = mark >= 0 and marks[mark][1]
        if entry.signs and not entry.statement.aside:
            last = found.end()
