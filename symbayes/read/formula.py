"""One LaTeX formula of a problem: an expression, or a statement with a `~`."""

import sympy as sp

from symbayes.algebra.notation import exact
from symbayes.errors import ReadError
from symbayes.families import Distribution
from symbayes.probability.facts import Law
from symbayes.read.latex.lexer import read_nodes
from symbayes.read.latex.nodes import Nodes
from symbayes.read.latex.reader import read_side
from symbayes.read.latex.statements import read_statements
from symbayes.read.latex.vocabulary import Vocabulary, survey
from symbayes.read.latex.worded import promote_words
from symbayes.read.tokens import tokenize


def read_latex(text: str) -> sp.Expr | Law:
    """A formula that can be read in two ways is refused. `p(θ) ∝ ...` is read as its right side."""
    statements = [statement for statement in read_statements(read_nodes(tokenize(text))) if not statement.trailing]
    if len(statements) != 1 or len(statements[0].signs) > 1:
        raise ReadError("one expression, or one statement such as x \\sim \\mathrm{Beta}(2, 3), was expected")
    (statement,) = statements
    promote_words(statements, every_word=True)
    vocabulary = survey(statements)
    vocabulary.squares.clear()
    if not statement.signs or statement.signs[0].is_sign("=", "∝"):
        return _only_reading(statement.sides[-1], vocabulary, "")
    if not statement.signs[0].is_sign("~"):
        raise ReadError(f"a prior or a likelihood cannot be a statement with {statement.signs[0].text}")
    subject = _only_reading(statement.sides[0], vocabulary, "subject").expr
    distribution = _only_reading(statement.sides[1], vocabulary, "law")
    if not isinstance(distribution, Distribution):
        raise ReadError("a distribution was expected after the ~")
    if isinstance(subject, sp.Pow) and subject.exp == 2 and subject.base.is_Symbol:
        subject = sp.Symbol(f"{subject.base}2")
    if isinstance(subject, sp.IndexedBase) and not distribution.is_vector:
        subject = subject[sp.Symbol("i")]
    if not isinstance(subject, sp.Symbol | sp.Indexed | sp.IndexedBase):
        raise ReadError("one variable was expected before the ~")
    return Law(subject, distribution, sp.Symbol("n") if isinstance(subject, sp.Indexed) else None)


def _only_reading(nodes: Nodes, vocabulary: Vocabulary, role: str) -> sp.Basic:
    first, *others = map(exact, read_side(nodes, vocabulary, {}, role).readings)
    if others:
        raise ReadError(f"it could mean {first} or {others[0]}; add brackets")
    return first.xreplace({symbol: sp.Symbol(symbol.name) for symbol in first.atoms(sp.Symbol)})
