"""The things that writers leave unsaid, each tried on a step that fails as it stands."""

import itertools
import re
from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import TYPE_CHECKING

import sympy as sp
from sympy.core.function import AppliedUndef

from symbayes.check import cues
from symbayes.check.knowledge import is_new
from symbayes.check.passages import Entry
from symbayes.check.question import Question, unchecked
from symbayes.check.roles import outside_terms
from symbayes.context.context import Context, values_of
from symbayes.derivation.steps import Status, Verdict
from symbayes.read.latex.nodes import walk
from symbayes.read.latex.reader import ParsedSide as Side
from symbayes.read.latex.signs import GREEK
from symbayes.render.formula import text
from symbayes.terms.names import Name, Sort, letter
from symbayes.terms.probability import Expectation, Independent, MutuallyIndependent, Probability, Term, parts_of
from symbayes.terms.relations import Relation
from symbayes.terms.series import Largest, Smallest
from symbayes.terms.symbols import name_of, unknowns
from symbayes.verify.abstract import random_variables
from symbayes.verify.dependence import Mismatch
from symbayes.verify.resolve import resolver_for

if TYPE_CHECKING:
    from symbayes.check.judge import Judge

_CONSTANTS = ("c", "C", "const", "const.", "constant", "Const", "cst", "Z", "K", "k", "kappa")
_DENSITIES = ("f", "p", "q", "l", "L", "ell", "Q")  # with likelihoods and their logarithms
_MOST_GUESSES = 12


def other_readings(question: Question, entry: Entry, judge: "Judge", gap: Mismatch) -> Iterator[Verdict]:
    facts = judge.knowledge.facts()
    yield from _defined_later(question, judge, gap, facts)
    yield from _logarithmic(question, facts)
    if gap.undetermined is None:
        yield from _equal_to_head(question, facts)
        yield from _given_the_data(question, judge, facts)
        yield from _named_statistic(question, judge, gap, facts)
    if gap.is_abstract:
        yield from _independent_later(question, judge, facts)
        yield from _partition(question, judge, facts)
        yield from _unsaid_independence(question, entry, judge, facts)
        yield from _constants(question, facts)


def _noted(verdict: Verdict, note: str) -> Iterator[Verdict]:
    if verdict.holds:
        yield replace(verdict, message=note)


def _defined_later(question: Question, judge: "Judge", gap: Mismatch, facts: Context) -> Iterator[Verdict]:
    later = {key: value for key, value in judge.later.items() if key not in facts.values and key not in facts.variables}
    both = sp.Tuple(*question.first[::2])
    if any(both.has(key) and (key != question.first[0] or not question.is_first) for key in later):
        later.pop(question.head, None)
        verdict = question.ask(facts.supposing(*values_of(later)))
        yield from _noted(verdict, "it holds with the definitions that come later")


def _independent_later(question: Question, judge: "Judge", facts: Context) -> Iterator[Verdict]:
    later = tuple(statement for statement in judge.independences if statement not in facts.independences)
    if later:
        verdict = question.ask(facts.supposing(*later))
        yield from _noted(verdict, "it holds by an independence that is stated later")


def _is_constant(item: sp.Basic, judge: "Judge") -> bool:
    name = item.func.__name__ if isinstance(item, AppliedUndef) else item.name
    defined = (
        item in judge.knowledge.stated.values
        or item in judge.knowledge.modelled
        or item.func in judge.knowledge.stated.values
    )
    return name.partition("_")[0].removesuffix("prime") in _CONSTANTS and not defined


def without_constants(question: Question, judge: "Judge") -> Question | None:
    """The step as a ∝, if an undefined c or "const" is there to absorb its factors or terms."""
    left, relation, right = question.first
    over = {item for reading in question.over for item in reading}
    if (
        question.head is None
        or not over
        or relation not in (Relation.EQUAL, Relation.PROPORTIONAL)
        or not isinstance(right, sp.Expr)
    ):
        return None
    both, head = sp.Tuple(left, right), question.head
    constants = [
        item
        for item in (*unknowns(both), *both.atoms(AppliedUndef))
        if _is_constant(item, judge) and not unknowns(item) & over
    ]
    if not head.has(Probability):  # a letter is then a letter, unless it is new and the chain is about a density
        is_density = head.has(sp.Integral) or any(call.name.startswith(_DENSITIES) for call in head.atoms(AppliedUndef))
        is_density = is_density and not resolver_for(judge.knowledge.facts()).defined(head).has(*constants)
        constants = [c for c in constants if "st" in c.name or (is_density and not (left.has(c) and right.has(c)))]
    constants = [c for c in constants if all(list(sp.preorder_traversal(side)).count(c) <= 1 for side in both)]
    proportional = replace(question, relation=Relation.PROPORTIONAL)
    if added := [c for c in constants if any({c, -c} & set(sp.Add.make_args(side)) for side in both)]:
        return proportional.mapped(lambda side: exponential(side.xreplace(dict.fromkeys(added, sp.S.Zero))))
    if factors := [c for c in constants if any(side.is_Mul and {c, 1 / c} & set(side.args) for side in both)]:
        return proportional.mapped(lambda side: side.xreplace(dict.fromkeys(factors, sp.S.One)))
    return None


def _logarithmic(question: Question, facts: Context) -> Iterator[Verdict]:
    """Between log densities, a ∝ often means equal up to an added constant."""
    head = question.head
    is_log = head is not None and (head.has(sp.log) or (isinstance(head, AppliedUndef) and head.name[0] in "le"))
    if is_log and question.relation is Relation.PROPORTIONAL:
        yield from _noted(question.mapped(exponential).ask(facts), "it holds up to an added constant")


def exponential(expr: sp.Basic) -> sp.Basic:
    return sp.exp(expr, evaluate=False) if not isinstance(expr, sp.log) else expr.args[0]


def _equal_to_head(question: Question, facts: Context) -> Iterator[Verdict]:
    """After a ∝, an = may go back to the density that the chain began with."""
    if question.relation is Relation.EQUAL and isinstance(question.head, Probability) and not question.is_first:
        verdict = replace(question, left=Side((question.head,))).ask(facts)
        yield from _noted(verdict, f"it equals {text(question.head)}, though not the row before")


def _given_the_data(question: Question, judge: "Judge", facts: Context) -> Iterator[Verdict]:
    """E[θ] is often written for E[θ | y] once the posterior is known."""
    knowledge = judge.knowledge
    data = knowledge.data or [item for conclusion in facts.conclusions for item in sorted(conclusion.given, key=str)]
    subjects = {*knowledge.parameters, *filter(is_new, knowledge.laws)}

    def conditioned(expr: sp.Basic) -> sp.Basic:
        terms = [term for term in expr.atoms(Term) if unknowns(term.args[0]) & subjects and not term.has(*data)]
        return expr.xreplace({term: term.func(*term.args[:-1], (*term.given, *data)) for term in terms})

    if data and knowledge.has_posterior and question.is_first and (changed := question.mapped(conditioned)) != question:
        yield from _noted(changed.ask(facts), "it holds given the data, which the notation leaves out")


def _named_statistic(question: Question, judge: "Judge", gap: Mismatch, facts: Context) -> Iterator[Verdict]:
    """A new symbol that words have defined as a count, a sum or a mean is recognised by making the step true."""
    knowledge = judge.knowledge
    left, _, right = question.first
    fresh = sorted((item for item in gap.appeared - knowledge.modelled if item.is_Symbol), key=str)
    if not 0 < len(fresh) <= 2 or right in fresh:
        return
    resolved = resolver_for(facts, question.over[0]).resolved(left)
    options = list(_statistics(resolved, gap))
    if len(fresh) == 1 and fresh[0].name[0] in "sS" and right.has(fresh[0] ** 2):  # a sample variance
        options = list(map(sp.sqrt, _statistics(resolved, replace(gap, vanished=unknowns(resolved)))))
    for values in itertools.islice(itertools.permutations(options, len(fresh)), _MOST_GUESSES):
        guess = dict(zip(fresh, values, strict=True))
        if question.ask(facts.supposing(*values_of(guess))).holds:
            knowledge.stated.values |= guess
            taken = " and ".join(f"{text(name)} = {text(value)}" for name, value in guess.items())
            yield Verdict(Status.ASSUMED, f"it holds with {taken}, which is taken as the definition")


def _statistics(expr: sp.Basic, gap: Mismatch) -> Iterator[sp.Expr]:
    series = sorted((n for n in expr.atoms(sp.Sum, sp.Product) if unknowns(n) & gap.vanished), key=str)
    for vector in sorted((item for item in gap.vanished if isinstance(item, sp.IndexedBase)), key=str):
        limits = next((node.limits[0] for node in series if node.has(vector)), None)
        if limits is not None and len(limits) == 3:
            component, count = vector[limits[0]], limits[2]
            total = sp.Sum(component, limits)
            squares = sp.Sum(component**2, limits) - total**2 / count
            yield from (total, count - total, total / count, squares, squares / (count - 1), squares / count)
            yield from (sp.Sum(component**2, limits), Largest(component, limits), Smallest(component, limits))
    yield from (node for node in series if isinstance(node, sp.Sum))
    for lost, kept in itertools.product(sorted(gap.vanished, key=str), sorted(unknowns(expr), key=str)):
        if lost.is_Symbol and kept.is_Symbol and lost != kept and "n" in lost.name.lower() + kept.name.lower():
            yield lost - kept if lost.name in "nN" else kept - lost
    if len(scalars := [item for item in gap.vanished if item.is_Symbol]) == 2:
        yield sp.Add(*scalars)


def is_stray(question: Question, gap: Mismatch, judge: "Judge", facts: Context) -> bool:
    """Whether the one new letter is a slip for another that the same side still uses, and words never mention it."""
    if len(gap.appeared) != 1 or gap.vanished:
        return False
    (stray,) = gap.appeared
    inline = (entry for entry in judge.passage.entries if not entry.maths.display)
    if any(
        node.text == stray.name
        for entry in inline
        for side in entry.statement.sides
        for node in walk(side)
        if isinstance(stray, sp.Symbol) or node.sub
    ):
        return False
    resolved = resolver_for(facts, question.over[0]).resolved(question.first[2])
    peers = [item for item in unknowns(resolved) & judge.knowledge.laws.keys() if type(item) is type(stray)]
    return any(question.replaced({stray: peer}).ask(facts).holds for peer in peers)


def _partition(question: Question, judge: "Judge", facts: Context) -> Iterator[Verdict]:
    """Events that never appear together may be the only cases, and exclude each other."""
    sides = map(resolver_for(facts).defined, question.first[::2])
    terms = sp.Tuple(*sides, *(key for key in facts.values if isinstance(key, Term))).atoms(Term)
    groups = [set().union(*(part.atoms(sp.Eq) for part in parts_of(term))) for term in terms]
    events = sorted({event for group in groups for event in group if event.rhs.is_number}, key=str)
    cases = [
        chosen
        for size in range(min(len(events), 6), 1, -1)
        for chosen in itertools.combinations(events, size)
        if all(len(group.intersection(chosen)) < 2 for group in groups) and is_one_family(chosen)
    ]
    exclusive = cues.EXCLUSIVE.search(judge.passage.text)
    if exclusive and re.search(r"\bnot (\w+ ){0,2}$", judge.passage.text[: exclusive.start()]):
        return
    for chosen, whole in itertools.product(cases[:_MOST_GUESSES], (False, True) if exclusive else (True,)):
        guess = partition(chosen, whole)
        if (verdict := question.ask(facts.supposing(*values_of(guess)))).holds:
            names = ", ".join(text(event.lhs if event.rhs == 1 else event) for event in chosen)
            if (
                whole
                and not cues.WHOLE.search(judge.passage.text)
                and len({str(event.lhs)[0] for event in chosen}) > 1
                and len(chosen) == 2
                and not facts.values
            ):
                yield unchecked(f"it holds if exactly one of {names} happens, which the text does not say")
            judge.knowledge.stated.values |= guess
            yield replace(verdict, message=f"it holds, reading {names} as separate cases")


def is_one_family(events: tuple[sp.Eq, ...]) -> bool:
    """Whether the events are values of one variable, or each is an event of its own."""
    variables = {event.lhs for event in events}
    return len(variables) == 1 or (len(variables) == len(events) and all(event.rhs == 1 for event in events))


def partition(events: tuple[sp.Eq, ...], whole: bool = True) -> dict[sp.Basic, sp.Basic]:
    pairs = itertools.combinations(events, 2)
    apart = {Probability([a, b]): sp.S.Zero for a, b in pairs if a.lhs != b.lhs}
    return apart | ({Probability(sp.Or(*events)): sp.S.One} if whole else {})


def independences_tried(about: Iterable[sp.Basic], facts: Context) -> Iterator[tuple[Independent, ...]]:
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
    tried = itertools.islice(independences_tried(about or question.first[::2], facts), 2 * _MOST_GUESSES)
    holds = (guess for guess in tried if question.ask(facts.supposing(*guess)).holds)
    return next(holds, ())


def _unsaid_independence(question: Question, entry: Entry, judge: "Judge", facts: Context) -> Iterator[Verdict]:
    knowledge, both = judge.knowledge, sp.Tuple(*question.first[::2])
    variables = random_variables([both], facts)
    customary = any(is_new(v) for v in variables) or any(
        both.has(v) and v.name.islower() for v in both.atoms(sp.IndexedBase)
    )
    invoked = cues.INDEPENDENT.search(" ".join(entry.statement.remarks.values())) and not knowledge.independences
    vague = knowledge.vague_independence or cues.STRUCTURED.search(judge.passage.text)
    unspoken = not knowledge.independences and not knowledge.denies_independence
    expected = vague or (unspoken and (customary or invoked))
    if not (expected or (unspoken and any(letter(v) in GREEK for v in variables))):
        return
    needed = needed_independence(question, facts)
    # No custom makes a new observation independent of the old ones outright.
    outright = any(not s.given and any(map(is_new, unknowns(s))) for s in needed) and not (vague or invoked)
    if needed and not outright and (expected or all(map(_is_between_data, needed))):
        yield unchecked(
            f"it holds if {' and '.join(map(text, needed))}, which the text does not state in so many words"
        )
    elif vague and len(variables) > 2 and (knowledge.vague_independence or not knowledge.independences):
        yield unchecked("it relies on independences that the text does not state precisely")


def _is_between_data(statement: Independent) -> bool:
    """Whether it says that observations are independent given the parameter, which Bayesian writing presumes."""
    left, right, given = ([letter(name_of(v)) in GREEK for v in side] for side in statement.args)
    return bool(given) and all(given) and not any(left + right)


def holds_if_centred(question: Question, facts: Context) -> bool:
    """Whether the step holds once a variable has mean zero, or an estimator has its target for a mean."""
    variables = sorted((v for v in random_variables(question.first[::2], facts) if v.is_Symbol), key=str)
    means = [
        (Expectation(v), sp.Symbol(v.name.replace("hat", "")) if "hat" in v.name else sp.S.Zero) for v in variables
    ]
    options = [*([mean] for mean in means), means]
    return any(question.ask(facts.supposing(*values_of(dict(option)))).holds for option in options)


def _constants(question: Question, facts: Context) -> Iterator[Verdict]:
    """A symbol that stands outside every expectation may be a constant, though it was taken to be random."""
    both = sp.Tuple(*question.first[::2])
    given = {name_of(part) for term in both.atoms(Term) for part in parts_of(term)}
    for item in sorted((outside_terms(both) & facts.random) - given, key=str):
        if not item.name[0].isupper() and question.ask(facts.without(Name(item, Sort.RANDOM))).holds:
            yield unchecked(f"it holds if {text(item)} is a constant, and not if it is random")
