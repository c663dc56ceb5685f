"""The cause of a wrong step, where one can be found, and a right side that has been verified in its place."""

import itertools
from collections.abc import Iterator
from dataclasses import replace
from typing import TYPE_CHECKING

import sympy as sp

from symbayes.algebra.floats import MP
from symbayes.algebra.series import normalise
from symbayes.budget import HINT
from symbayes.check import guesses
from symbayes.check.decimals import is_lone_decimal
from symbayes.check.passages import Entry
from symbayes.check.question import Question
from symbayes.context.context import Context
from symbayes.families import Distribution
from symbayes.infer import modelled
from symbayes.numerics.evaluate import evaluate
from symbayes.read.latex.laws import CONVENTIONS
from symbayes.read.latex.reader import ParsedSide as Side
from symbayes.render.findings import Finding
from symbayes.render.formula import text
from symbayes.terms.building import Held, rebuilt, substitute
from symbayes.terms.notation import Indicator, Rounded, exact
from symbayes.terms.probability import Conditional, Expectation, NamedDensity, Probability, Term, Variance
from symbayes.terms.relations import Relation
from symbayes.terms.symbols import unknowns
from symbayes.verify.resolve import resolver_for
from symbayes.verify.trials import Trials

if TYPE_CHECKING:
    from symbayes.check.walk import Walk

_SHORT = 9  # operations, beyond which a factor or a term explains nothing
_MOST_EDITS = 40
_LONGEST_STUDIED = 150
_WORDS = {"var": "variance", "sd": "standard deviation"}
Hint = tuple[str, sp.Basic | None]


def explained(finding: Finding, question: Question, walk: "Walk", entry: Entry, k: int) -> Finding:
    facts = walk.knowledge.facts()
    cause, fix = "", None
    with walk.readings.passage.guarded(entry, HINT):
        for words, candidate in _hints(question, facts, walk, entry, k):
            cause = cause or words
            if candidate is not None and _repairs(candidate, question, facts):
                fix = candidate
                break
    return replace(finding, message=cause or finding.message, fix=fix)


def _hints(question: Question, facts: Context, walk: "Walk", entry: Entry, k: int) -> Iterator[Hint]:
    left, relation, right = question.first
    if isinstance(right, Distribution):
        yield from _other_convention(question, facts, walk, entry, k)
        if isinstance(left, Conditional):
            yield from _other_parameters(left, right, facts)
        return
    if (
        not isinstance(left, sp.Expr)
        or sp.Tuple(left, right).has(Held)
        or sp.count_ops(left - right) > _LONGEST_STUDIED
    ):
        return
    resolver = resolver_for(facts, question.over[0] if relation is Relation.PROPORTIONAL else ())
    sides = [
        normalise(resolver.resolved(side, relation is Relation.PROPORTIONAL), resolver.conditions)
        for side in (left, right)
    ]
    if is_lone_decimal(right) and sides[0].is_number:
        yield from _rounding(sides[0], right)
    elif sp.Tuple(*sides).has(Term):
        yield from _abstract(question, facts)
        yield from _one_slip(question, facts)
    elif relation is Relation.PROPORTIONAL:
        yield from _first_words(_lost_factor(sides[0], sides[1], right, question.over[0]), _one_slip(question, facts))
    elif relation is Relation.EQUAL:
        if (
            isinstance(question.head, Probability)
            and replace(question, relation=Relation.PROPORTIONAL).ask(facts).holds
        ):
            yield (
                f"∝ holds here, = does not: the sides differ by a factor that is free of {_listed(question.over[0])}",
                None,
            )
        yield from _first_words(_difference(sides[0], sides[1], left, right), _one_slip(question, facts))


def _first_words(cause: Iterator[Hint], slips: Iterator[Hint]) -> Iterator[Hint]:
    """A factor explains a step best, and a single slip mends it best."""
    causes = list(cause)
    yield from ((words, None) for words, _ in causes if "factor" in words)
    yield from slips
    yield from causes


def _listed(items: tuple[sp.Basic, ...]) -> str:
    return " and ".join(map(text, items))


def _other_convention(question: Question, facts: Context, walk: "Walk", entry: Entry, k: int) -> Iterator[Hint]:
    conventions = walk.readings.conventions_at(entry)
    for family in question.right.relies_on & CONVENTIONS.keys():
        used = conventions.get(family, CONVENTIONS[family][0])
        for other in CONVENTIONS[family] if family in ("Gamma", "Exponential", "Normal") else ():
            side = walk.readings.in_roles(walk.readings.read(entry, k + 1, {**conventions, family: other}), entry)
            if isinstance(side, Side) and other != used and replace(question, right=side).ask(facts).holds:
                yield f"that is the {_WORDS.get(other, other)}, not the {_WORDS.get(used, used)}", None


def _other_parameters(subject: Conditional, law: Distribution, facts: Context) -> Iterator[Hint]:
    actual = modelled.named(resolver_for(facts).defined(subject.expr), subject.given, resolver_for(facts).model)
    if actual is not None and actual.family:
        actual = type(law)(*actual.args) if type(actual) is type(law) else actual
        yield (
            f"the model gives {text(actual)}"
            + (f" ({', '.join(actual.keywords)})" if len(actual.keywords) == 2 else ""),
            actual,
        )


def _rounding(value: sp.Expr, printed: sp.Expr) -> Iterator[Hint]:
    scale, decimal = printed.as_coeff_Mul()
    digits = int(MP.nint(evaluate(value / scale / decimal.unit)))
    yield (
        f"the value is {MP.nstr(evaluate(value), 6)}, which does not round to this",
        scale * Rounded(digits * decimal.unit, decimal.unit),
    )


def _abstract(question: Question, facts: Context) -> Iterator[Hint]:
    left, _, right = question.first
    for term in sorted((term for term in right.atoms(Probability) if term.given), key=str):
        turned = right.xreplace({term: Probability(term.given, term.parts)})
        if _repairs(turned, question, facts):
            yield f"{text(term)} has its condition the wrong way round", turned
    changed = left.atoms(Term) ^ right.atoms(Term)
    dropped = set(sp.Add.make_args(left)) - set(sp.Add.make_args(right))
    only_dropped = set(sp.Add.make_args(right)) < set(sp.Add.make_args(left))
    if only_dropped:
        yield f"{text(sp.Add(*dropped))} has been dropped, and it is not zero", None
    elif needed := guesses.needed_independence(question, facts, changed):
        yield f"it holds if {_listed(needed)}, which has not been stated", None


def _repairs(candidate: sp.Basic, question: Question, facts: Context) -> bool:
    return replace(question, right=Side((candidate,))).ask(facts).holds


def _one_slip(question: Question, facts: Context) -> Iterator[Hint]:
    """The right side with one sign, one number or one letter changed, where that makes the step true."""
    left, relation, right = question.first
    proportional = relation is Relation.PROPORTIONAL
    resolver = resolver_for(facts, question.over[0] if proportional else ())
    trials = Trials(
        resolver.resolved(left, proportional), relation, resolver.resolved(right, proportional), resolver, (left, right)
    )
    if trials.costly or right.has(sp.Integral, sp.Derivative, Rounded):
        return
    samples = next((outcome.samples for outcome in trials.outcomes(4) if not outcome.agrees), None)
    if samples is None:
        return
    letters = sorted((s for s in unknowns(left - right) if s.is_Symbol), key=str)
    for words, candidate in itertools.islice(itertools.chain(_edits(right, []), _edits(right, letters)), _MOST_EDITS):
        if candidate is None or (candidate.has(Term, NamedDensity) and not trials.abstract):
            continue
        if trials.agrees_at(samples, resolver.resolved(candidate, proportional)) and _repairs(
            candidate, question, facts
        ):
            yield words, candidate


def _edits(expr: sp.Basic, letters: list[sp.Symbol]) -> Iterator[Hint]:
    """Each change of one letter to another of these or, with none given, of one sign or number."""
    if expr.is_Add and not letters:
        for term in expr.args:
            yield (
                f"the sign of {text(term if not term.could_extract_minus_sign() else -term)} is wrong",
                expr - 2 * term,
            )
    if (expr.is_Add or (expr.is_Integer and expr != -1)) and not letters:
        yield from ((f"{text(expr)} should be {text(expr + k)}", expr + k) for k in (1, -1))
    if expr in letters:
        yield from ((f"one {text(expr)} should be {text(other)}", other) for other in letters if other != expr)
    if isinstance(expr, sp.Min | sp.Max):
        yield (
            "the minimum and the maximum have changed places",
            (sp.Max if isinstance(expr, sp.Min) else sp.Min)(*expr.args),
        )
    if isinstance(
        expr, sp.Add | sp.Mul | sp.Pow | sp.Function | sp.Rel | Indicator | sp.Sum | sp.Product | Expectation | Variance
    ):
        for k, arg in enumerate(expr.args):
            for words, edited in _edits(arg, letters):
                yield words, rebuilt(expr, (*expr.args[:k], edited, *expr.args[k + 1 :]))


def _ratio(left: sp.Expr, right: sp.Expr) -> sp.Expr:
    """Left over right, with like powers collected."""
    positive = {s: sp.Dummy(s.name, positive=True) for s in unknowns(left / right) if s.is_Symbol}
    ratio = sp.powsimp(sp.expand_power_base(substitute(left / right, positive)), combine="exp")
    ratio = ratio.replace(
        lambda node: isinstance(node, sp.exp), lambda node: sp.exp(sp.factor_terms(sp.expand(node.args[0])))
    )
    ratio = ratio.replace(lambda node: node.is_Pow, lambda node: node.base ** sp.expand_mul(node.exp))
    return ratio.xreplace({dummy: symbol for symbol, dummy in positive.items()})


def _lost_factor(left: sp.Expr, right: sp.Expr, written: sp.Expr, over: tuple[sp.Basic, ...]) -> Iterator[Hint]:
    factors = sp.Mul.make_args(_ratio(left, right))
    factors = [
        sp.exp(sp.factor_terms(sp.expand(f.args[0]).as_independent(*over, as_Add=True)[1]))
        if isinstance(f, sp.exp)
        else f
        for f in factors
    ]
    moving = sp.powsimp(
        sp.Mul(*(f for f in factors if f.has(*over) and (written.has(Indicator) or not f.has(Indicator)))),
        combine="exp",
    )
    if moving != 1 and sp.count_ops(moving) <= 2 * _SHORT:
        dropped = (
            not any(
                written.has(base)
                for base in (f.as_base_exp()[0] for f in sp.Mul.make_args(moving))
                if not base.is_Symbol
            )
            and moving.is_Pow
            and not moving.exp.is_Integer
        )
        words = "depends on {} and cannot be dropped" if dropped else "is missing on the right, and it depends on {}"
        yield (
            f"the factor {text(moving)} " + words.format(_listed(over)),
            sp.powsimp(exact(written) * moving, combine="exp"),
        )


def _difference(left: sp.Expr, right: sp.Expr, written_left: sp.Expr, written: sp.Expr) -> Iterator[Hint]:
    if left.is_number and right.is_number:
        yield "", left if left.is_Rational else None
        return
    if 0 in (left, right) or right.is_infinite or left.has(sp.Integral) or right.has(sp.Integral):
        return
    rational = (left - right).is_rational_function() and all(
        abs(p.exp) < 9 for p in (left - right).atoms(sp.Pow) if p.exp.is_number
    )
    ratio = sp.factor(left / right) if rational else _ratio(left, right)
    gap = sp.factor(left - right) if rational else sp.expand_mul(left - right)
    if sp.count_ops(ratio) <= min(_SHORT, sp.count_ops(gap)) and not ratio.has(Indicator):
        yield (
            f"the sides differ by a factor of {text(_upright(ratio))}",
            sp.powsimp(exact(written) * ratio, combine="exp"),
        )
    elif sp.count_ops(gap) <= _SHORT:
        yield f"the left side exceeds the right by {text(gap)}", None
    if isinstance(written_left, Term):
        yield "", left


def _upright(ratio: sp.Expr) -> sp.Expr:
    return 1 / ratio if sp.fraction(ratio)[0] == 1 else ratio
