"""The verdict on one step. The solver and the trials decide it, and only the kernel can make it `proved`."""

import functools
import re
import threading
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from fractions import Fraction

import sympy as sp
from sympy.logic.boolalg import Boolean

from symbayes.algebra.assumptions import Assumptions, contradiction
from symbayes.algebra.derivatives import without_antiderivatives
from symbayes.budget import STEP, budget, remembered
from symbayes.context.context import Context
from symbayes.context.ranges import implied_conditions
from symbayes.context.relevance import bearing_on
from symbayes.derivation.steps import Reason, Status, Verdict, unchecked, worst
from symbayes.errors import LimitError, ModelError, SymbayesError
from symbayes.families import Distribution
from symbayes.families.formulas import Density
from symbayes.families.vectors import Proportions
from symbayes.infer import modelled
from symbayes.infer.certificates import propose
from symbayes.infer.supports import claimed_support, overreach
from symbayes.infer.totals import law_of_total
from symbayes.kernel.diagonals import with_diagonals
from symbayes.kernel.premises import require_well_posed, variables_of_proportion
from symbayes.kernel.prove import holds_exactly, prove, rules_that_show
from symbayes.render.formula import text
from symbayes.terms.derived import Derived
from symbayes.terms.names import Name, Sort
from symbayes.terms.notation import Rounded, exact, plain
from symbayes.terms.probability import (
    Conditional,
    Expectation,
    NamedDensity,
    Probability,
    Term,
    Variance,
    without_terms,
)
from symbayes.terms.relations import Claim, Relation
from symbayes.terms.symbols import is_variable, unknowns
from symbayes.verify.resolve import Resolver, resolver_for
from symbayes.verify.trials import Pair, Trials

_ONE_AT_A_TIME = threading.RLock()  # mpmath's precision belongs to a context, not to a thread
_NOT_SCALAR = re.compile(r"sympy\.(matrices|vector|physics|algebras|tensor\.(array|tensor))")
_EXACT = Verdict(Status.CONFIRMED, "the solver finds the two sides equal", reason=Reason.NO_CERTIFICATE)
_X = sp.Symbol("x", real=True)
Variables = tuple[sp.Basic, ...]


def verify(
    left: sp.Basic, relation: Relation, right: sp.Basic, facts: Context | None = None, over: Iterable[sp.Basic] = ()
) -> Verdict:
    """Whether `left RELATION right` holds under the facts. `over` are the variables that a ∝ is about."""
    return _remembered(Claim(left, Relation(relation), right), facts or Context(), tuple(over))


@remembered(1024)
def _remembered(claim: Claim, facts: Context, over: Variables) -> Verdict:
    return certified(screened(claim, facts, over), claim, facts, over)


@remembered(1024)
def screened(claim: Claim, facts: Context, over: Variables) -> Verdict:
    """The verdict of the solver and the trials, which is at best `confirmed`."""
    sides = sp.Tuple(claim.left, claim.right)
    if reason := _not_numbers(sp.Tuple(sides, *facts.values.values())):
        return unchecked(reason)
    try:
        with _ONE_AT_A_TIME, budget(STEP):
            verdict = _verdict(plain(claim.left), claim.relation, plain(claim.right), facts, over)
            clash = _contradiction((*facts.conditions, *implied_conditions(sides))) if verdict.holds else None
    except LimitError as error:
        return Verdict(Status.UNCHECKED, str(error), reason=Reason.OVER_BUDGET)
    except SymbayesError as error:
        return unchecked(str(error))
    if clash is not None and (clash is sp.false or clash.has(*unknowns(sides))):
        return unchecked(f"the stated ranges contradict {text(clash)}, so they would prove anything")
    return verdict


def certified(verdict: Verdict, claim: Claim, facts: Context, over: Variables) -> Verdict:
    """That verdict with the facts that it rests on, and `proved` if the kernel makes the theorem."""
    if verdict.reason is Reason.NO_CERTIFICATE:
        with _ONE_AT_A_TIME, suppress(SymbayesError), budget(STEP):
            if theorem := prove(claim, facts, over, propose):
                message = "by " + (", ".join(theorem.rules) or "algebra") + _provided(theorem.conditions)
                return Verdict(Status.PROVED, message, theorem=theorem, facts=theorem.facts)
    return replace(verdict, facts=bearing_on(sp.Tuple(claim.left, claim.right), facts))


def _not_numbers(expr: sp.Basic) -> str:
    """Why something in an expression cannot be worked with as a real number, if so."""
    for node in sp.preorder_traversal(expr):
        home = str(type(node).__module__)
        if Name.undeclared(node).sort is Sort.MATRIX or _NOT_SCALAR.match(home):
            return "matrices, vectors and symbols that do not commute are not checked"
        if home.startswith("sympy.stats"):
            return "write a random variable as a plain symbol, and name it in random"
        if isinstance(node, sp.Symbol) and (node.is_real is False or node._assumptions_orig.get("complex")):
            return f"{node} is not real, and only real numbers are checked"
    return ""


def _provided(conditions: Sequence[Boolean]) -> str:
    return f", provided {' and '.join(map(text, conditions))}" if conditions else ""


@remembered(64)
def _contradiction(conditions: tuple[Boolean, ...]) -> Boolean | None:
    return contradiction(condition for condition in conditions if not condition.has(Term))


def _verdict(left: sp.Basic, relation: Relation, right: sp.Basic, facts: Context, over: Variables) -> Verdict:
    if isinstance(right, Distribution):
        return _distributed(left, right, facts, over)
    if not isinstance(left, sp.Expr) or not isinstance(right, sp.Expr) or isinstance(left, Conditional):
        return unchecked("the two sides are not things of one kind")
    if relation is Relation.UNEQUAL:
        return unchecked("a ≠ may only say that the sides can differ")
    proportional = relation is Relation.PROPORTIONAL
    if proportional and not (over := variables_of_proportion(left, over)):
        return unchecked("nothing says which variable the ∝ is about")
    resolver = resolver_for(facts, over if proportional else ())
    if relation in (Relation.EQUAL, Relation.APPROXIMATE) and without_antiderivatives(left, right) != (left, right):
        left, right = without_antiderivatives(resolver.defined(left), resolver.defined(right))
    left, right = (with_diagonals(side, facts) for side in (left, right))
    defined = (resolver.defined(exact(left)), resolver.defined(exact(right)))
    require_well_posed(sp.Tuple(*defined), resolver)
    if all(side.has(Term) for side in defined) and rules_that_show(defined, relation, resolver) is not None:
        return _EXACT
    worked = [resolver.worked_out(side, proportional) for side in (left, right)]
    nudged = functools.cache(lambda: list(_nudged(left, right, resolver, proportional)))
    trials = Trials(worked[0].value, relation, worked[1].value, resolver, (left, right), nudged)
    verdict = _tried(trials, defined)
    if verdict.holds and (doubt := _beyond_the_support(defined, resolver) or _at_a_corner(verdict, defined, trials)):
        return doubt
    provisos = _open_provisos(worked, trials)
    if not verdict.holds or not provisos:
        return verdict
    if reason := trials.unmet(provisos):
        return unchecked(reason)
    return replace(verdict, message=verdict.message + _provided(provisos))


def _beyond_the_support(sides: Pair, resolver: Resolver) -> Verdict | None:
    """Trials stay inside a variable's range, so a claimed range that reaches past it is looked for here."""
    for law in resolver.model.laws:
        if law.distribution.is_vector or (claimed := claimed_support(sides, law.variable, resolver.conditions)) is None:
            continue
        if ends := overreach(claimed, law.distribution.support, Assumptions(resolver.conditions)):
            end, edge = ends
            message = f"the range of {text(law.variable)} ends at {text(end)}, not {text(edge)}"
            if not edge.is_finite:
                return unchecked(message)
            return replace(_verdict(end, Relation.EQUAL, edge, Context(), ()), reason=None, message=message)
    return None


def _at_a_corner(verdict: Verdict, defined: Pair, trials: Trials) -> Verdict | None:
    """Random points miss the single values at which a strict inequality or a limit may give way."""
    is_strict = trials.relation in (Relation.LESS, Relation.GREATER) and verdict.reason is not Reason.NO_CERTIFICATE
    if trials.abstract or sp.Tuple(*defined).has(Term) or not (is_strict or sp.Tuple(*defined).has(sp.Limit)):
        return None
    written = Trials(defined[0], trials.relation, defined[1], trials.resolver, trials.written)
    written.ranges.landmarks = [*written.ranges.landmarks, Fraction(1)] if is_strict else []
    where = written.failing_corner()
    return unchecked(f"it holds at most points, but not at {where}") if where else None


def _open_provisos(worked: list[Derived[sp.Basic]], trials: Trials) -> list[Boolean]:
    """What the integrals need of the step's own symbols. Both sides of a step that keeps an integral need the same."""
    first, second = (set(side.conditions) for side in worked)
    own = unknowns(sp.Tuple(trials.both, *trials.written))
    needed = [p for p in sp.ordered(first ^ second) if unknowns(p) <= own and not isinstance(p, sp.Ne)]
    known = Assumptions(trials.ranges.conditions) if needed else Assumptions()
    return [proviso for proviso in needed if not known.holds(proviso)]


def _tried(trials: Trials, defined: Pair) -> Verdict:
    sides, relation, resolver = (trials.left, trials.right), trials.relation, trials.resolver
    if sides == (sp.nan, sp.nan):
        return Verdict(Status.CONFIRMED, "neither side exists")
    if not trials.refutes_at_once() and holds_exactly(sides, relation, resolver.over, tuple(trials.ranges.conditions)):
        return _EXACT
    if not trials.abstract:
        return trials.verdict()
    if any(rules_that_show(pair, relation, resolver) is not None for pair in (defined, sides)):
        return _EXACT
    return _on_spaces(trials, defined)


def _on_spaces(trials: Trials, defined: Pair) -> Verdict:
    """Try a step whose terms the model leaves open on finite spaces, first with none of the model's values put in."""
    general = Trials(defined[0], trials.relation, defined[1], trials.resolver, trials.written)
    is_decisive = _only_densities(general.both) and not trials.resolver.stated
    if general.both != trials.both and not general.both.has(NamedDensity):
        with suppress(SymbayesError):
            verdict = general.verdict()
            has_formulas = unknowns(without_terms(general.both)) & trials.resolver.model.variables
            is_refuted = verdict.status is Status.WRONG and is_decisive and not has_formulas
            if verdict.holds or (is_refuted and general.abstract and not general.abstract.faithful):
                return verdict
    verdict = trials.verdict()
    is_faithful = not trials.abstract or trials.abstract.faithful or (is_decisive and trials.both == general.both)
    if verdict.status is not Status.WRONG or is_faithful:
        return verdict
    term = min(trials.both.atoms(Term), key=str, default=None)
    if term is None:
        return unchecked("it rests on a density that is not stated")
    return unchecked(
        f"the model does not give the value of each term: {modelled.why_open(term, trials.resolver.model)}"
    )


def _only_densities(both: sp.Tuple) -> bool:
    """Whether each side is built from densities alone, which the particular model cannot make equal by chance."""
    terms = both.atoms(Term)
    return all(side.has(Term) for side in both) and all(isinstance(t, Probability) and not t.has(sp.Rel) for t in terms)


def _nudged(left: sp.Basic, right: sp.Basic, resolver: Resolver, proportional: bool) -> Iterator[Pair]:
    for decimal in sorted(sp.Tuple(left, right).atoms(Rounded), key=str):
        edge = {decimal: decimal.value + decimal.unit / 2}
        first, second = (resolver.resolved(side.xreplace(edge), proportional) for side in (left, right))
        yield first, second


def _distributed(left: sp.Basic, law: Distribution, facts: Context, over: Variables) -> Verdict:
    """A variable has a distribution if its density is proportional to that one's. So has a kernel."""
    if isinstance(left, Distribution):
        return _same_distribution(left, law, facts)
    if isinstance(left, Probability) and all(map(is_variable, left.parts)):
        left = Conditional(left.parts[0] if len(left.parts) == 1 else left.parts, left.given)
    if not isinstance(left, Conditional):
        variable = over[0] if len(over) == 1 else sp.Tuple(*over)
        return _verdict(left, Relation.PROPORTIONAL, NamedDensity(variable, law), facts, over)
    resolver = resolver_for(facts)
    subject = left.expr if Probability(left.expr, left.given) in facts.values else resolver.defined(left.expr)
    if isinstance(subject, sp.Symbol | sp.Indexed | sp.IndexedBase | sp.Tuple):
        over = tuple(subject) if isinstance(subject, sp.Tuple) else (subject,)
        density = Probability(over, left.given)
        verdict = _verdict(density, Relation.PROPORTIONAL, NamedDensity(subject, law), facts, over)
        if verdict.holds and (actual := modelled.named(subject, left.given, resolver.model)) is not None:
            return _same_support(actual, law, facts) or verdict
        return verdict
    for derive in (law_of_total, modelled.named):
        if (actual := derive(subject, left.given, resolver.model)) is not None:
            return _same_distribution(actual, law, facts)
    for kind, value, name in ((Expectation, law.mean, "means"), (Variance, law.variance, "variances")):
        verdict = _verdict(kind(subject, left.given), Relation.EQUAL, value, facts, ())
        if verdict.status is Status.WRONG and not resolver.resolved(kind(subject, left.given)).has(Term):
            return replace(verdict, message=f"the {name} differ: {verdict.message}")
    return unchecked("the distribution of this quantity could not be derived")


def _same_distribution(first: Distribution, second: Distribution, facts: Context) -> Verdict:
    ours, theirs = (sp.flatten(law.args) for law in (first, second))
    is_alike = type(first) is type(second) and len(ours) == len(theirs) and not isinstance(first, Density)
    if is_alike and all(isinstance(arg, sp.Expr) for arg in ours + theirs):
        return worst(_verdict(a, Relation.EQUAL, b, facts, ()) for a, b in zip(ours, theirs, strict=True))
    if first == second:
        return _EXACT
    x = sp.IndexedBase(_X) if first.is_vector else _X
    verdict = _verdict(NamedDensity(x, first), Relation.PROPORTIONAL, NamedDensity(x, second), facts, (x,))
    return (verdict.holds and _same_support(first, second, facts)) or verdict


def _same_support(first: Distribution, second: Distribution, facts: Context) -> Verdict | None:
    """Why two distributions with one kernel are not the same after all, if so."""
    if first.discrete != second.discrete:
        return unchecked("one of the two distributions is discrete, and the other is not")
    try:
        ends = [(a, b) for a, b in zip(first.support[:2], second.support[:2], strict=True) if a != b]
    except (ModelError, AttributeError):
        return None
    if first.is_vector and all(isinstance(law, Proportions) and law.size.is_number for law in (first, second)):
        ends.append((first.size, second.size))
    for a, b in ends:
        if not (verdict := _verdict(a, Relation.EQUAL, b, facts, ())).holds:
            return replace(verdict, message=f"the kernel is right, but the range ends elsewhere: {verdict.message}")
    return None
