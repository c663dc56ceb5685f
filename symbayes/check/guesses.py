"""The things that writers leave unsaid, each tried on a step that fails as it stands."""

import itertools
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import sympy as sp
from sympy.core.function import AppliedUndef

from symbayes.check import cues
from symbayes.check.knowledge import Knowledge
from symbayes.check.passages import Entry
from symbayes.check.question import Question, assumed, listed
from symbayes.context.context import Context, values_of
from symbayes.context.facts import Content
from symbayes.derivation.steps import Verdict, unchecked
from symbayes.read.latex.nodes import walk
from symbayes.render.formula import text
from symbayes.terms import names
from symbayes.terms.probability import Independent, MutuallyIndependent, Probability, Term, parts_of
from symbayes.terms.relations import Relation
from symbayes.terms.series import Largest, Smallest
from symbayes.terms.symbols import name_of, unknowns
from symbayes.verify.abstract import random_variables
from symbayes.verify.dependence import Mismatch
from symbayes.verify.resolve import resolver_for

_MOST_GUESSES = 12


@dataclass(frozen=True)
class FailedStep:
    """A step that does not hold under some facts."""

    question: Question
    entry: Entry
    knowledge: Knowledge
    facts: Context

    @cached_property
    def gap(self) -> Mismatch:
        return self.question.mismatch(self.facts)

    @property
    def prose(self) -> str:
        return self.knowledge.readings.passage.text

    def supposing(self, *contents: Content) -> Verdict:
        return self.question.ask(self.facts.supposing(*contents))


def other_reading(step: FailedStep) -> Verdict | None:
    guesses = [_defined_later, _logarithmic]
    if step.gap.undetermined is None:
        guesses += [_equal_to_head, _named_statistic]
    if step.gap.is_abstract:
        guesses += [_independent_later, _partition, _unsaid_independence]
    return next((verdict for guess in guesses for verdict in guess(step)), None)


def _noted(verdict: Verdict, note: str) -> Iterator[Verdict]:
    if verdict.holds:
        yield replace(verdict, message=note)


def _defined_later(step: FailedStep) -> Iterator[Verdict]:
    question, facts = step.question, step.facts
    later = {k: v for k, v in step.knowledge.later.items() if k not in facts.values and k not in facts.variables}
    if any(question.both.has(key) and (key != question.lhs or not question.is_first) for key in later):
        later.pop(question.head, None)
        yield from _noted(step.supposing(*values_of(later)), "it holds with the definitions that come later")


def _independent_later(step: FailedStep) -> Iterator[Verdict]:
    if later := [s for s in step.knowledge.later_independences if s not in step.facts.independences]:
        yield from _noted(step.supposing(*later), "it holds by an independence that is stated later")


def without_constants(question: Question, knowledge: Knowledge) -> Question | None:
    """The step as a ∝, if an undefined c or "const" is there to absorb its factors or terms."""
    (left, relation, right), both, head = question.first, question.both, question.head
    over = {item for reading in question.over for item in reading}
    if head is None or not over or relation not in "=∝" or not isinstance(right, sp.Expr):
        return None
    values = knowledge.stated.values
    named = filter(names.is_normaliser, (*unknowns(both), *both.atoms(AppliedUndef)))
    constants = [c for c in named if c not in values and c.func not in values and c not in knowledge.modelled]
    constants = [c for c in constants if not unknowns(c) & over]
    if not head.has(Probability):  # a letter is then a letter, unless it is new and the chain is about a density
        is_density = head.has(sp.Integral) or any(map(names.is_density_name, head.atoms(AppliedUndef)))
        is_density = is_density and not knowledge.defined(head).has(*constants)
        new = [c for c in constants if is_density and not (left.has(c) and right.has(c))]
        constants = [c for c in constants if c in new or names.abbreviates_constant(c)]
    constants = [c for c in constants if all(list(sp.preorder_traversal(side)).count(c) <= 1 for side in both)]
    proportional = question.up_to_a_factor()
    if added := [c for c in constants if any({c, -c} & set(sp.Add.make_args(side)) for side in both)]:
        return proportional.replaced(dict.fromkeys(added, sp.S.Zero)).mapped(exponential)
    if factors := [c for c in constants if any(side.is_Mul and {c, 1 / c} & set(side.args) for side in both)]:
        return proportional.replaced(dict.fromkeys(factors, sp.S.One))
    return None


def _logarithmic(step: FailedStep) -> Iterator[Verdict]:
    """Between log densities, a ∝ often means equal up to an added constant."""
    head = step.question.head
    is_named_log = isinstance(head, AppliedUndef) and names.is_log_density_name(head)
    if step.question.relation is Relation.PROPORTIONAL and head is not None and (head.has(sp.log) or is_named_log):
        yield from _noted(step.question.mapped(exponential).ask(step.facts), "it holds up to an added constant")


def exponential(expr: sp.Basic) -> sp.Basic:
    return expr.args[0] if isinstance(expr, sp.log) else sp.exp(expr, evaluate=False)


def _equal_to_head(step: FailedStep) -> Iterator[Verdict]:
    """After a ∝, an = may go back to the density that the chain began with."""
    question, head = step.question, step.question.head
    if question.relation is Relation.EQUAL and isinstance(head, Probability) and not question.is_first:
        verdict = question.with_left(head).ask(step.facts)
        yield from _noted(verdict, f"it equals {text(head)}, though not the row before")


def _named_statistic(step: FailedStep) -> Iterator[Verdict]:
    """A new symbol that words have defined as a count, a sum or a mean is recognised by making the step true."""
    left, right = step.question.both
    fresh = sorted((item for item in step.gap.appeared - step.knowledge.modelled if item.is_Symbol), key=str)
    if not 0 < len(fresh) <= 2 or right in fresh:
        return
    resolved = resolver_for(step.facts, step.question.over[0]).resolved(left)
    options = list(_statistics(resolved, step.gap.vanished))
    if len(fresh) == 1 and names.is_sample_sd(fresh[0]) and right.has(fresh[0] ** 2):
        options = list(map(sp.sqrt, _statistics(resolved, unknowns(resolved))))
    for values in itertools.islice(itertools.permutations(options, len(fresh)), _MOST_GUESSES):
        guess = dict(zip(fresh, values, strict=True))
        if step.supposing(*values_of(guess)).holds:
            step.knowledge.stated.values |= guess
            taken = " and ".join(f"{text(name)} = {text(value)}" for name, value in guess.items())
            yield assumed(f"it holds with {taken}, which is taken as the definition")


def _statistics(expr: sp.Basic, vanished: frozenset[sp.Basic]) -> Iterator[sp.Expr]:
    series = sorted((n for n in expr.atoms(sp.Sum, sp.Product) if unknowns(n) & vanished), key=str)
    for vector in sorted((item for item in vanished if isinstance(item, sp.IndexedBase)), key=str):
        limits = next((node.limits[0] for node in series if node.has(vector)), None)
        if limits is not None and len(limits) == 3:
            component, count = vector[limits[0]], limits[2]
            total = sp.Sum(component, limits)
            squares = sp.Sum(component**2, limits) - total**2 / count
            yield from (total, count - total, total / count, squares, squares / (count - 1), squares / count)
            yield from (sp.Sum(component**2, limits), Largest(component, limits), Smallest(component, limits))
    yield from (node for node in series if isinstance(node, sp.Sum))
    for lost, kept in itertools.product(sorted(vanished, key=str), sorted(unknowns(expr), key=str)):
        has_count = names.may_be_count(lost) or names.may_be_count(kept)
        if lost.is_Symbol and kept.is_Symbol and lost != kept and has_count:
            yield lost - kept if names.is_sample_size(lost) else kept - lost
    if len(scalars := [item for item in vanished if item.is_Symbol]) == 2:
        yield sp.Add(*scalars)


def is_mistyped(step: FailedStep) -> bool:
    """Whether the one new letter is a slip for another that the same side still uses, and words never mention it."""
    if len(step.gap.appeared) != 1 or step.gap.vanished:
        return False
    (typed,), question = step.gap.appeared, step.question
    inline = (entry for entry in step.knowledge.readings.passage.entries if not entry.maths.display)
    nodes = (node for entry in inline for side in entry.statement.sides for node in walk(side))
    if any(node.text == typed.name for node in nodes if isinstance(typed, sp.Symbol) or node.sub):
        return False
    resolved = resolver_for(step.facts, question.over[0]).resolved(question.rhs)
    peers = [item for item in unknowns(resolved) & step.knowledge.laws.keys() if type(item) is type(typed)]
    return any(question.replaced({typed: peer}).ask(step.facts).holds for peer in peers)


def _partition(step: FailedStep) -> Iterator[Verdict]:
    """Events that never appear together may be the only cases, and exclude each other."""
    sides = map(step.knowledge.defined, step.question.both)
    terms = sp.Tuple(*sides, *(key for key in step.facts.values if isinstance(key, Term))).atoms(Term)
    groups = [sp.Tuple(*parts_of(term)).atoms(sp.Eq) for term in terms]
    events = sorted({event for group in groups for event in group if event.rhs.is_number}, key=str)
    subsets = (chosen for size in range(6, 1, -1) for chosen in itertools.combinations(events, size))
    cases = (c for c in subsets if all(len(group.intersection(c)) < 2 for group in groups) and _are_cases(c))
    exclusive = cues.EXCLUSIVE.search(step.prose)
    if exclusive and re.search(r"\bnot (\w+ ){0,2}$", step.prose[: exclusive.start()]):
        return
    wholes = (False, True) if exclusive else (True,)
    for chosen, whole in itertools.product(itertools.islice(cases, _MOST_GUESSES), wholes):
        guess = partition(chosen, whole)
        if (verdict := step.supposing(*values_of(guess))).holds:
            said = ", ".join(text(event.lhs if event.rhs == 1 else event) for event in chosen)
            are_unrelated = len(chosen) == 2 and not names.share_initial(event.lhs for event in chosen)
            if whole and are_unrelated and not cues.WHOLE.search(step.prose) and not step.facts.values:
                yield unchecked(f"it holds if exactly one of {said} happens, which the text does not say")
            step.knowledge.stated.values |= guess
            yield replace(verdict, message=f"it holds, reading {said} as separate cases")


def _are_cases(events: tuple[sp.Eq, ...]) -> bool:
    """Whether the events are values of one variable, or each is an event of its own."""
    variables = {event.lhs for event in events}
    return len(variables) == 1 or (len(variables) == len(events) and all(event.rhs == 1 for event in events))


def partition(events: Sequence[sp.Eq], whole: bool = True) -> dict[sp.Basic, sp.Basic]:
    pairs = itertools.combinations(events, 2)
    apart = {Probability([a, b]): sp.S.Zero for a, b in pairs if a.lhs != b.lhs}
    return apart | ({Probability(sp.Or(*events)): sp.S.One} if whole else {})


def _independences_tried(about: Iterable[sp.Basic], facts: Context) -> Iterator[tuple[Independent, ...]]:
    """The independences that a step may be leaning on, the simplest first."""
    variables = sorted(random_variables([resolver_for(facts).defined(side) for side in about], facts), key=str)
    i, j = sp.symbols("i j")
    together: list[tuple[Independent, ...]] = []
    for size in (0, 1, 2):
        for given in itertools.combinations(variables, size):
            rest = [variable for variable in variables if variable not in given]
            within = [MutuallyIndependent(v[i], v[j], given) for v in rest if isinstance(v, sp.IndexedBase)]
            pairs = [Independent(a, b, given) for a, b in itertools.combinations(rest, 2)]
            yield from ((statement,) for statement in within + pairs)
            if len(within + pairs) > 1:
                together.append((*within, *(Independent(v, rest[:k], given) for k, v in enumerate(rest) if k)))
        while size and together:
            yield together.pop(0)


def needed_independence(question: Question, facts: Context, about: Iterable[sp.Basic] = ()) -> tuple[Independent, ...]:
    tried = itertools.islice(_independences_tried(about or question.both, facts), 2 * _MOST_GUESSES)
    return next((guess for guess in tried if question.ask(facts.supposing(*guess)).holds), ())


def _unsaid_independence(step: FailedStep) -> Iterator[Verdict]:
    knowledge, both = step.knowledge, step.question.both
    variables = random_variables([both], step.facts)
    vectors = both.atoms(sp.IndexedBase)
    customary = any(map(names.is_new_observation, variables)) or any(map(names.is_lower_case, vectors))
    invoked = cues.INDEPENDENT.search(" ".join(step.entry.statement.remarks.values())) and not knowledge.independences
    vague = knowledge.vague_independence or cues.STRUCTURED.search(step.prose)
    unspoken = not knowledge.independences and not knowledge.denies_independence
    expected = vague or (unspoken and (customary or invoked))
    if not (expected or (unspoken and any(map(names.is_greek, variables)))):
        return
    needed = needed_independence(step.question, step.facts)
    # No custom makes a new observation independent of the old ones outright.
    outright = any(not s.given and any(map(names.is_new_observation, unknowns(s))) for s in needed)
    is_allowed = vague or invoked or not outright
    if needed and is_allowed and (expected or all(map(_is_between_data, needed))):
        yield unchecked(f"it holds if {listed(needed)}, which the text does not state in so many words")
    elif vague and len(variables) > 2 and (knowledge.vague_independence or not knowledge.independences):
        yield unchecked("it relies on independences that the text does not state precisely")


def _is_between_data(statement: Independent) -> bool:
    """Whether it says that observations are independent given the parameter, which Bayesian writing presumes."""
    left, right, given = ([names.is_greek(name_of(v)) for v in side] for side in statement.args)
    return bool(given) and all(given) and not any(left + right)
