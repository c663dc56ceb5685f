"""The cause of a wrong step, where one can be found, and a right side that has been verified in its place."""

import itertools
from collections.abc import Iterator
from dataclasses import replace
from functools import partial

import sympy as sp

from symbayes.algebra.floats import MP
from symbayes.algebra.series import normalise
from symbayes.budget import HINT
from symbayes.check import guesses
from symbayes.check.decimals import is_lone_decimal
from symbayes.check.knowledge import Knowledge
from symbayes.check.passages import Entry
from symbayes.check.question import Question, listed
from symbayes.check.readings import Readings
from symbayes.context.context import Context
from symbayes.families import Distribution
from symbayes.infer import modelled
from symbayes.numerics.evaluate import evaluate
from symbayes.read.latex.laws import CONVENTIONS
from symbayes.read.latex.reader import ParsedSide
from symbayes.render.formula import text
from symbayes.terms.building import Held, rebuilt, substitute
from symbayes.terms.notation import Indicator, Rounded, exact
from symbayes.terms.probability import Conditional, Expectation, NamedDensity, Probability, Term, Variance
from symbayes.terms.relations import Relation
from symbayes.terms.symbols import unknowns
from symbayes.verify.resolve import resolver_for
from symbayes.verify.trials import Trials

_SHORT = 9  # operations, beyond which a factor or a term explains nothing
_MOST_EDITS = 40
_LONGEST_STUDIED = 150
_WORDS = {"var": "variance", "sd": "standard deviation"}
_EDITED = sp.Add | sp.Mul | sp.Pow | sp.Function | sp.Rel | Indicator | sp.Sum | sp.Product | Expectation | Variance
Hint = tuple[str, sp.Basic | None]


def explanation(question: Question, entry: Entry, k: int, knowledge: Knowledge) -> Hint:
    """The first cause that is found for step k, and the first right side that makes it true."""
    facts, cause = knowledge.facts(), ""
    with knowledge.readings.passage.guarded(entry, HINT):
        of_law = isinstance(question.rhs, Distribution)
        hints = _of_law(question, facts, knowledge.readings, entry, k) if of_law else _of_formula(question, facts)
        for words, fix in hints:
            cause = cause or words
            if fix is not None and _repairs(fix, question, facts):
                return cause, fix
    return cause, None


def _of_formula(question: Question, facts: Context) -> Iterator[Hint]:
    (left, relation, right), over = question.first, question.over[0]
    if not isinstance(left, sp.Expr) or question.both.has(Held) or sp.count_ops(left - right) > _LONGEST_STUDIED:
        return
    proportional = relation is Relation.PROPORTIONAL
    resolver = resolver_for(facts, over if proportional else ())
    sides = [normalise(resolver.resolved(side, proportional), resolver.conditions) for side in (left, right)]
    if is_lone_decimal(right) and sides[0].is_number:
        yield _rounding(sides[0], right)
    elif sp.Tuple(*sides).has(Term):
        yield from _abstract(question, facts)
        yield from _one_slip(question, facts)
    elif proportional:
        factor = list(_lost_factor(sides[0], sides[1], right, over))
        yield from ((words, None) for words, _ in factor)  # a factor explains a step best, and one slip mends it best
        yield from _one_slip(question, facts)
        yield from factor
    elif relation is Relation.EQUAL:
        if isinstance(question.head, Probability) and question.up_to_a_factor().ask(facts).holds:
            yield f"∝ holds here, = does not: the sides differ by a factor that is free of {listed(over)}", None
        yield from _difference(sides[0], sides[1], question, facts)


def _of_law(question: Question, facts: Context, readings: Readings, entry: Entry, k: int) -> Iterator[Hint]:
    """A parameter in another convention, and else the parameters that the model gives."""
    (subject, law), conventions = question.both, readings.conventions_at(entry)
    for family in question.right.relies_on & {"Gamma", "Exponential", "Normal"}:
        used = conventions.get(family, CONVENTIONS[family][0])
        for other in CONVENTIONS[family]:
            side = readings.in_roles(readings.read(entry, k + 1, {**conventions, family: other}), entry)
            if isinstance(side, ParsedSide) and other != used and replace(question, right=side).ask(facts).holds:
                yield f"that is the {_WORDS.get(other, other)}, not the {_WORDS.get(used, used)}", None
    if isinstance(subject, Conditional):
        actual = modelled.named(resolver_for(facts).defined(subject.expr), subject.given, resolver_for(facts).model)
        if actual is not None and actual.family:
            actual = type(law)(*actual.args) if type(actual) is type(law) else actual
            keywords = f" ({', '.join(actual.keywords)})" if len(actual.keywords) == 2 else ""
            yield f"the model gives {text(actual)}{keywords}", actual


def _rounding(value: sp.Expr, printed: sp.Expr) -> Hint:
    scale, decimal = printed.as_coeff_Mul()
    digits = int(MP.nint(evaluate(value / scale / decimal.unit)))
    fix = scale * Rounded(digits * decimal.unit, decimal.unit)
    return f"the value is {MP.nstr(evaluate(value), 6)}, which does not round to this", fix


def _abstract(question: Question, facts: Context) -> Iterator[Hint]:
    left, _, right = question.first
    for term in sorted((term for term in right.atoms(Probability) if term.given), key=str):
        turned = right.xreplace({term: Probability(term.given, term.parts)})
        if _repairs(turned, question, facts):
            yield f"{text(term)} has its condition the wrong way round", turned
    before, after = (set(sp.Add.make_args(side)) for side in question.both)
    if after < before:
        yield f"{text(sp.Add(*(before - after)))} has been dropped, and it is not zero", None
    elif needed := guesses.needed_independence(question, facts, left.atoms(Term) ^ right.atoms(Term)):
        yield f"it holds if {listed(needed)}, which has not been stated", None


def _repairs(candidate: sp.Basic, question: Question, facts: Context) -> bool:
    return replace(question, right=ParsedSide((candidate,))).ask(facts).holds


def _one_slip(question: Question, facts: Context) -> Iterator[Hint]:
    """The right side with one sign, one number or one letter changed, where that makes the step true."""
    left, relation, right = question.first
    proportional = relation is Relation.PROPORTIONAL
    resolver = resolver_for(facts, question.over[0] if proportional else ())
    resolved = partial(resolver.resolved, proportional=proportional)
    trials = Trials(resolved(left), relation, resolved(right), resolver, (left, right))
    if trials.costly or right.has(sp.Integral, sp.Derivative, Rounded):
        return
    samples = next((outcome.samples for outcome in trials.outcomes(4) if not outcome.agrees), None)
    if samples is None:
        return
    letters = sorted((s for s in unknowns(left - right) if s.is_Symbol), key=str)
    for words, candidate in itertools.islice(itertools.chain(_edits(right, []), _edits(right, letters)), _MOST_EDITS):
        if candidate is None or (candidate.has(Term, NamedDensity) and not trials.abstract):
            continue
        if trials.agrees_at(samples, resolved(candidate)) and _repairs(candidate, question, facts):
            yield words, candidate


def _edits(expr: sp.Basic, letters: list[sp.Symbol]) -> Iterator[Hint]:
    """Each change of one letter to another of these or, with none given, of one sign or number."""
    if expr.is_Add and not letters:
        for term in expr.args:
            yield f"the sign of {text(-term if term.could_extract_minus_sign() else term)} is wrong", expr - 2 * term
    if (expr.is_Add or (expr.is_Integer and expr != -1)) and not letters:
        yield from ((f"{text(expr)} should be {text(expr + k)}", expr + k) for k in (1, -1))
    if expr in letters:
        yield from ((f"one {text(expr)} should be {text(other)}", other) for other in letters if other != expr)
    if isinstance(expr, sp.Min | sp.Max):
        opposite = sp.Max if isinstance(expr, sp.Min) else sp.Min
        yield "the minimum and the maximum have changed places", opposite(*expr.args)
    if isinstance(expr, _EDITED):
        for k, arg in enumerate(expr.args):
            for words, edited in _edits(arg, letters):
                yield words, rebuilt(expr, (*expr.args[:k], edited, *expr.args[k + 1 :]))


def _ratio(left: sp.Expr, right: sp.Expr) -> sp.Expr:
    """Left over right, with like powers collected."""
    positive = {s: sp.Dummy(s.name, positive=True) for s in unknowns(left / right) if s.is_Symbol}
    ratio = sp.powsimp(sp.expand_power_base(substitute(left / right, positive)), combine="exp")
    ratio = ratio.replace(sp.exp, lambda exponent: sp.exp(sp.factor_terms(sp.expand(exponent))))
    ratio = ratio.replace(lambda node: node.is_Pow, lambda node: node.base ** sp.expand_mul(node.exp))
    return ratio.xreplace({dummy: symbol for symbol, dummy in positive.items()})


def _lost_factor(left: sp.Expr, right: sp.Expr, written: sp.Expr, over: tuple[sp.Basic, ...]) -> Iterator[Hint]:
    factors = []
    for factor in sp.Mul.make_args(_ratio(left, right)):
        if isinstance(factor, sp.exp):
            factor = sp.exp(sp.factor_terms(sp.expand(factor.args[0]).as_independent(*over, as_Add=True)[1]))
        if factor.has(*over) and (written.has(Indicator) or not factor.has(Indicator)):
            factors.append(factor)
    lost = sp.powsimp(sp.Mul(*factors), combine="exp")
    if lost != 1 and sp.count_ops(lost) <= 2 * _SHORT:
        dropped = lost.is_Pow and not lost.exp.is_Integer and (lost.base.is_Symbol or not written.has(lost.base))
        words = "depends on {} and cannot be dropped" if dropped else "is missing on the right, and it depends on {}"
        yield f"the factor {text(lost)} {words.format(listed(over))}", sp.powsimp(exact(written) * lost, combine="exp")


def _difference(left: sp.Expr, right: sp.Expr, question: Question, facts: Context) -> Iterator[Hint]:
    """`left` and `right` are the sides as they work out."""
    slips = _one_slip(question, facts)
    if left.is_number and right.is_number:
        yield from (*itertools.islice(slips, 1), ("", left if left.is_Rational else None))
        return
    if 0 in (left, right) or right.is_infinite or left.has(sp.Integral) or right.has(sp.Integral):
        yield from slips
        return
    powers = (power.exp for power in (left - right).atoms(sp.Pow) if power.exp.is_number)
    rational = (left - right).is_rational_function() and all(abs(power) < 9 for power in powers)
    ratio = sp.factor(left / right) if rational else _ratio(left, right)
    gap = sp.factor(left - right) if rational else sp.expand_mul(left - right)
    is_factor = sp.count_ops(ratio) <= min(_SHORT, sp.count_ops(gap)) and not ratio.has(Indicator)
    if is_factor:
        yield f"the sides differ by a factor of {text(1 / ratio if sp.fraction(ratio)[0] == 1 else ratio)}", None
    yield from slips
    if is_factor:
        yield "", sp.powsimp(exact(question.rhs) * ratio, combine="exp")
    elif sp.count_ops(gap) <= _SHORT:
        yield f"the left side exceeds the right by {text(gap)}", None
    if isinstance(question.lhs, Term):
        yield "", left
