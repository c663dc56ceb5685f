"""One LaTeX formula of a problem: an expression, or a statement with a `~`. Every token is used, or it is refused."""

import re

import sympy as sp
from sympy.logic.boolalg import Boolean

from symbayes.algebra.assumptions import Assumptions
from symbayes.algebra.roots import where
from symbayes.context.facts import Law
from symbayes.errors import ReadError
from symbayes.families import Distribution, Truncated
from symbayes.read.document import tokenize
from symbayes.read.latex.base import Role
from symbayes.read.latex.conditions import Counting, related
from symbayes.read.latex.lexer import read_nodes
from symbayes.read.latex.nodes import EDGE, Kind, Nodes, spelling, split_at, walk
from symbayes.read.latex.reader import read_side
from symbayes.read.latex.signs import names_in
from symbayes.read.latex.statements import WrittenStatement, read_statements
from symbayes.read.latex.vocabulary import Vocabulary, survey
from symbayes.read.latex.worded import promote_words
from symbayes.read.notation import COUNT, INDEX
from symbayes.read.problem.model import Formula
from symbayes.read.problem.names import make_law
from symbayes.terms.notation import Indicator, exact
from symbayes.terms.symbols import is_variable

# Words that say no more than a statement does by itself.
_FILLERS = names_in("iid ind indep independent independently for all each where with and")
_STRUCK_OUT = (r"\cancel", r"\bcancel", r"\xcancel", r"\cancelto")
_DENSITY_NAMES = ("p", "P", "Pr", "pi", "f", "g", "h", "q", "L", "prior", "likelihood", "lik")


def read_latex(text: str) -> Formula | Law:
    """A formula that can be read in two ways is refused."""
    tokens = tokenize(text)
    if struck := next((token.text for token in tokens if token.text in _STRUCK_OUT), None):
        raise ReadError(f"{struck} may or may not remove what it holds; delete one or the other")
    nodes = read_nodes(tokens)
    statements = read_statements(nodes)
    main = next((statement for statement in statements if not statement.aside), None)
    ranges = [statement for statement in statements if statement is not main]
    if main is None or len(main.signs) > 1 or not all(other.trailing or other.aside for other in ranges):
        raise ReadError("one expression, or one statement such as x \\sim \\mathrm{Beta}(2, 3), was expected")
    _require_all_read(nodes, statements)
    promote_words([main], every_word=True)
    vocabulary = survey(statements)
    vocabulary.squares.clear()
    conditions = [part for other in ranges for part in sp.And.make_args(_range(other, vocabulary))]
    if main.relation == "~":
        return _law(main, vocabulary, conditions)
    if main.relation not in ("", "=", "∝"):
        raise ReadError(f"a prior or a likelihood cannot be a statement with {main.relation}")
    variables = _density_variables(main.sides[0]) if main.signs else []
    finite = [condition for condition in conditions if not condition.has(sp.oo, -sp.oo)]
    expr = _only_reading(main.sides[-1], vocabulary)
    if not isinstance(expr, sp.Expr):
        raise ReadError("it is no formula; state a distribution as in \\theta \\sim \\mathrm{Beta}(2, 3)")
    if sp.Tuple(*finite).has(sp.Contains, sp.Or) or any(INDEX in condition.args for condition in finite):
        fix = "give a range with support, and values in the data"
        raise ReadError(f"a list of values beside a formula is not read; {fix}")
    unbounded = sp.Tuple(*conditions).free_symbols - sp.Tuple(*finite).free_symbols
    named = tuple(_only_reading(nodes, vocabulary) for nodes in variables)
    return Formula(sp.Mul(expr, *map(Indicator, finite)), named, frozenset(map(str, unbounded)))


def _require_all_read(nodes: Nodes, statements: list[WrittenStatement]) -> None:
    """The words, labels and reasons that a document may leave to its reader have no place in a problem."""
    if any(statement.label for statement in statements):
        raise ReadError("the label before the colon has no meaning here; delete it")
    lines = [text for s in statements for text in (s.intro, *s.remarks.values(), *(sign.style for sign in s.signs))]
    for words in lines:
        if unread := [word for word in re.findall(r"\w+", words.replace(".", "").lower()) if word not in _FILLERS]:
            raise ReadError(f'the remark "{" ".join(unread)}" is not read; say it in the formula, as in rate=2')
    inside = {id(node) for s in statements for side in s.sides for node in walk(side)}
    for node in walk(nodes):
        if node.kind in (Kind.LETTER, Kind.NUMBER) and id(node) not in inside:
            raise ReadError(f"{spelling((node,))} stands beside the formula, and is not read")


def _density_variables(head: Nodes) -> list[Nodes]:
    """What stands before the bar on the left side, which must be no logarithm, power or distribution function."""
    name, *rest = head or (EDGE,)
    arguments = rest[0].inner if len(rest) == 1 and rest[0].is_bracket() and not rest[0].sup else ()
    variables = split_at(split_at(arguments, "∣", ";")[0], ",")
    is_plain = all(len(item) == 1 or "=" in spelling(item) for item in variables)
    if name.text.strip() not in _DENSITY_NAMES or name.sup or name.primes or (rest and not is_plain):
        raise ReadError("the left side must be a density or a likelihood, as in p(\\theta) or L(\\theta)")
    return [item for item in variables if len(item) == 1 and item[0].kind is Kind.LETTER]


def _range(statement: WrittenStatement, vocabulary: Vocabulary) -> Boolean:
    signs = [sign.text for sign in statement.signs]
    if not signs or not set(signs) <= set("<>≤≥∈="):
        raise ReadError("only a range may follow the formula; give each statement as an entry of its own")
    roles = [Role.VALUE, *(Role.SET if sign == "∈" else Role.VALUE for sign in signs)]
    sides = [_only_reading(side, vocabulary, role) for side, role in zip(statement.sides, roles, strict=True)]
    if "=" in signs and not isinstance(sides[-1], Counting | sp.Tuple):
        raise ReadError(f"give the value of {sides[0]} in the data")
    found = sp.And(*map(related, sides, signs, sides[1:]))
    return found.xreplace({sp.Symbol("j"): INDEX}) if sides[0] == sp.Symbol("j") else found


def _law(statement: WrittenStatement, vocabulary: Vocabulary, conditions: list[Boolean]) -> Law:
    subject, given = _only_reading(statement.sides[0], vocabulary, Role.SUBJECT).args
    distribution = _only_reading(statement.sides[1], vocabulary, Role.LAW)
    if not isinstance(distribution, Distribution):
        raise ReadError("a distribution was expected after the ~")
    for part in given:
        if isinstance(part, Boolean) and not part.is_Symbol and not (isinstance(part, sp.Eq) and part.rhs.is_Symbol):
            raise ReadError(f"the condition {part} after the bar is not read; use Piecewise or Truncated")
    if isinstance(subject, sp.Pow) and subject.exp == 2 and subject.base.is_Symbol:
        subject = sp.Symbol(f"{subject.base}2")
    if isinstance(subject, sp.IndexedBase) and not distribution.is_vector:
        subject = subject[INDEX]
    if not is_variable(subject):
        raise ReadError("one variable was expected before the ~")
    count = _count(subject, conditions) if subject.is_Indexed else None
    for condition in conditions:
        if INDEX not in condition.args:
            distribution = _narrowed(distribution, subject, condition)
    return make_law(subject, distribution, count)


def _count(subject: sp.Indexed, conditions: list[Boolean]) -> sp.Expr:
    """The n of `i = 1, ..., n`."""
    bounds = [condition for condition in conditions if isinstance(condition, sp.Rel) and INDEX in condition.args]
    if not subject.indices[0].is_Symbol or any(c.gts == INDEX and c.lts != 1 for c in bounds):
        raise ReadError("a statement is about every observation, from i = 1")
    return next((c.gts for c in bounds if c.lts == INDEX), COUNT)


def _narrowed(distribution: Distribution, subject: sp.Basic, condition: Boolean) -> Distribution:
    """A range of the variable truncates its distribution, unless it only repeats what is known."""
    support, known = distribution.support, Assumptions(distribution.constraints)
    inside = support.inside(subject, known)
    if isinstance(condition, sp.Rel):
        if condition.has(sp.oo, -sp.oo) or (not support.discrete and inside.holds(condition.weak)):
            return distribution
        # 0 < p < 1 beside a Bernoulli leaves out only its ends.
        strict = (bound.strict for bound in distribution.constraints if isinstance(bound, sp.Ge | sp.Le))
        if not condition.has(subject) and known.given(*strict).holds(condition):
            return distribution
    if inside.holds(condition):
        return distribution
    pieces = where(condition, subject, support, known) if condition.has(subject) else None
    if not pieces or len(pieces) > 1:
        raise ReadError(f"the range {condition} is not read; state it with assume, or with Truncated in a prior")
    whole = distribution.args[0] if isinstance(distribution, Truncated) else distribution
    return Truncated(whole, *pieces[0][:2])


def _only_reading(nodes: Nodes, vocabulary: Vocabulary, role: Role = Role.VALUE) -> sp.Basic:
    first, *others = map(exact, read_side(nodes, vocabulary, {}, role).readings)
    if others:
        raise ReadError(f"it could mean {first} or {others[0]}; add brackets")
    return first.xreplace({symbol: sp.Symbol(symbol.name) for symbol in first.atoms(sp.Symbol)})
