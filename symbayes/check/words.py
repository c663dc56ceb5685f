"""What a sentence adds to what is known, or throws into doubt."""

import itertools
import re

import sympy as sp

from symbayes.check import cues, laws_in_words
from symbayes.check.cues import LIST
from symbayes.check.knowledge import Knowledge
from symbayes.check.readings import Readings
from symbayes.check.roles import items_of, unknowns_in
from symbayes.read.latex.nodes import spelling
from symbayes.terms.names import is_capital
from symbayes.terms.notation import Rounded, exact
from symbayes.terms.probability import Covariance, Expectation, Independent, MutuallyIndependent, Variance
from symbayes.terms.relations import any_real
from symbayes.terms.symbols import unknowns

_GIVEN = re.compile(rf"(?:given|conditional(?:ly)? (?:up)?on|conditioned on)[^⟦,.]{{0,25}}({LIST})", re.IGNORECASE)
_KEYWORD = r"(?:independen|i\.?i\.?d\b|random sample)"
_BEFORE = re.compile(rf"({LIST})[^⟦;]{{0,50}}?{_KEYWORD}", re.IGNORECASE)
_OF = re.compile(rf"({LIST})[^⟦;]{{0,40}}?independent (?:of|from)[^⟦;]{{0,25}}({LIST})", re.IGNORECASE)
_AFTER = re.compile(rf"{_KEYWORD}[^⟦;]{{0,60}}({LIST})", re.IGNORECASE)
_MOMENT = re.compile(
    rf"\b(mean|expectation|expected value|variance|standard deviation)s?"
    rf"(?:,? denoted(?: as| by)?| of| is)? ({LIST}|zero\b|one\b|\d+(?:\.\d+)?)"
)
_NOT_DATA = re.compile(r"[\d.]+ ?(% (\w+ ){0,2}(interval|level|region|HPD|HDI|CI)|decimal|significant|digits|d\.p)")
_RANGES = (
    ("non-?negative", lambda x: sp.Ge(x, 0, evaluate=False)),
    ("(?<!non-)negative", lambda x: sp.Lt(x, 0, evaluate=False)),
    ("positive", lambda x: sp.Gt(x, 0, evaluate=False)),
    ("integer|whole number", lambda x: sp.Contains(x, sp.S.Integers, evaluate=False)),
    ("real", any_real),
    ("exceeds? (one|1)|(greater|larger) than (one|1)", lambda x: sp.Gt(x, 1, evaluate=False)),
)


def take_in(sentence: str, knowledge: Knowledge) -> None:
    if cues.DEPENDENT.search(sentence):
        knowledge.denies_independence = True
        sentence = cues.DEPENDENT.sub("", sentence)
        if not cues.INDEPENDENT.search(sentence):
            knowledge.independences = [statement for statement in knowledge.independences if statement.given]
    if re.search(r"\b(correlation|bivariate|jointly)\b|(?<!un)correlated", sentence):
        knowledge.speaks_of_correlation = True
    if cues.INDEPENDENT.search(sentence):
        _independence(sentence, knowledge)
    laws_in_words.take_in(sentence, knowledge)
    if "⟦" in sentence:
        _moments(sentence, knowledge)
        _ranges(sentence, knowledge)


def _ranges(sentence: str, knowledge: Knowledge) -> None:
    for pattern, condition in _RANGES:
        before = rf"(?<![\w-])(?:{pattern})s? (?:numbers? |constants? )?{LIST}"
        after = rf"{LIST}(?:(?:be|is|are) )?(?:an? |any )?(?:{pattern})\b"
        for found in re.finditer(f"{before}|{after}", sentence):
            for item in (v for v in knowledge.readings.variables(found[0]) if v.is_Symbol):
                if condition is any_real and re.search(r"\b(any|arbitrary)\b", found[0]):
                    knowledge.conditions = [old for old in knowledge.conditions if unknowns(old) != {item}]
                knowledge.restrict(condition(item))


def _condition(sentence: str) -> re.Match[str] | None:
    """The "given θ" of a sentence. In "Given θ, X and Y are ...", the list runs on into the subject."""
    found = _GIVEN.search(sentence)
    if found and re.match(r"\s*(are|is|be|ha(s|ve))\b", sentence[found.end() :]) and "," in found[1]:
        return _GIVEN.search(sentence[: found.start(1) + found[1].index(",")])
    return found


def _moments(sentence: str, knowledge: Knowledge) -> None:
    """Take in "X has mean μ and variance σ²", of a variable that has no stated distribution."""
    readings, condition = knowledge.readings, _condition(sentence)
    if readings.has_law(sentence) or cues.FAMILY.search(sentence):
        return
    given = readings.variables(condition[1]) if condition else []
    for found in _MOMENT.finditer(sentence):
        if re.search(r"(sample|conditional|posterior)\b", sentence[: found.end()]):
            continue
        values = [v for e in readings.mentioned(found[2]) if not e.signs for v in items_of(readings.head(e))]
        if "⟦" not in found[2]:
            values = [sp.Rational({"zero": 0, "one": 1}.get(found[2], found[2]))]
        candidates = knowledge.random - knowledge.laws.keys() - set(given)
        variables = [v for v in readings.variables(sentence[: found.start()]) if v in candidates]
        if len(values) == 1 and re.search(r"\b(each|both|common|same)\b", sentence):
            values *= len(variables)
        for variable, value in zip(variables[-len(values) :], values, strict=False):
            _state_moment(found, variable, value, given, knowledge)


def _state_moment(said: re.Match[str], variable: sp.Basic, value: sp.Basic, given: list, knowledge: Knowledge) -> None:
    is_mean = said[1] not in ("variance", "standard deviation")
    if isinstance(variable, sp.IndexedBase):
        knowledge.share(variable, "mean" if is_mean else "var")
        variable = variable[sp.Symbol("i")]
    if not isinstance(value, sp.Expr) or (not given and unknowns(value) & knowledge.random):
        return
    moment = Expectation(variable, given) if is_mean else Variance(variable, given)
    if said[1] == "standard deviation":
        moment = sp.sqrt(moment)
    is_subject = " of " in said[0] and not (value.is_number or value.has(Rounded))  # "the mean of X"
    if not is_subject and (given or not knowledge.name(moment, value)):
        knowledge.constrain(moment, exact(value))


def _independence(sentence: str, knowledge: Knowledge) -> None:
    readings, condition = knowledge.readings, _condition(sentence)
    conditions = readings.mentioned(condition[1]) if condition else []
    given = []
    if condition:
        given = readings.variables(condition[1]) or list(unknowns(readings.head(conditions[0]) or sp.S.One))
    statements, rest = _independent_of(sentence.replace(condition[0], " ") if condition else sentence, given, readings)
    statements += _independent_group(sentence, rest, given, knowledge)
    is_conditional, has_law = re.search(r"(?i)conditional|\bgiven\b|once\b", sentence), readings.has_law(sentence)
    if not (statements or is_conditional or has_law):
        others = sorted(knowledge.random - knowledge.laws.keys() - knowledge.stated.values.keys(), key=str)
        if len(others) == 2 and all(v.is_Symbol and is_capital(v) for v in others):
            statements = [Independent(*others)]  # there is nothing else that the words could mean
    at_a_value = any(isinstance(readings.values(entry)[-1], sp.Number) for entry in conditions)
    is_unclear = cues.HEDGED.search(sentence) or at_a_value or (is_conditional and not given)
    if "uncorrelated" in sentence and len(statements) == 1 and statements[0].args[0][0].is_Symbol and not given:
        knowledge.stated.values[Covariance(*(side[0] for side in statements[0].args[:2]))] = sp.S.Zero
    elif "uncorrelated" in sentence or is_unclear or not statements:
        knowledge.vague_independence |= not has_law
    else:
        knowledge.independences += statements
        knowledge.random |= unknowns_in(side for statement in statements for side in statement.args)


def _independent_of(words: str, given: list[sp.Basic], readings: Readings) -> tuple[list[Independent], str]:
    """What each "X is independent of Y" states, and the words that are left to read."""
    statements = []
    for found in _OF.finditer(words):
        left, right = map(readings.variables, found.groups())
        if left and right:
            groups = [[item] for item in left] if re.search(r"\beach\b", found[0]) else [left]
            statements += [Independent(group, right, given) for group in groups]
    if statements:
        words = _OF.sub(lambda found: found[1] if re.search(rf"{_KEYWORD}.*independent", found[0]) else "", words)
    return statements, words


def _independent_group(sentence: str, words: str, given: list[sp.Basic], knowledge: Knowledge) -> list[Independent]:
    """What "X, Y and Z are independent" states. Any vector among them may also be said to have like components."""
    lists = (knowledge.readings.variables(found[1]) for found in (*_BEFORE.finditer(words), *_AFTER.finditer(words)))
    group = next((g for g in lists if len(g) > 1 or (g and isinstance(g[0], sp.IndexedBase))), [])
    vectors = [item for item in group if isinstance(item, sp.IndexedBase)]
    if cues.IDENTICAL.search(cues.NOT_IDENTICAL.sub("", sentence)):
        knowledge.identical.update(vectors)
        knowledge.alike = {vector: shared for vector, shared in knowledge.alike.items() if vector not in vectors}
    for vector, found in itertools.product(vectors, cues.SAME_MOMENT.finditer(sentence)):
        knowledge.share(vector, *filter(None, found.groups()))
    components = [(v[sp.Symbol("i")], v[sp.Symbol("j")]) for v in vectors]
    if cues.PAIRWISE.search(sentence):
        return [Independent(a, b, given) for a, b in (*itertools.combinations(group, 2), *components)]
    between = [Independent(item, group[:k], given) for k, item in enumerate(group) if k]
    return between + [MutuallyIndependent(a, b, given) for a, b in components]


def raise_doubts(gap: str, knowledge: Knowledge) -> None:
    """Words between two formulas may bring new numbers or another model, which no formula will state."""
    words, shows_law = cues.LABEL.sub("§", gap), False
    for entry in knowledge.readings.mentioned(gap):
        if not entry.signs and (value := knowledge.readings.head(entry)) is not None and not value.free_symbols:
            words = words.replace(f"⟦{entry.number}⟧", spelling(entry.statement.sides[0]))
            shows_law |= not isinstance(value, sp.Expr | sp.Tuple)
    words, facts = _NOT_DATA.sub("", words), knowledge.facts()
    numbers = sp.Tuple(*facts.values.values(), *(law.distribution for law in facts.laws)).atoms(sp.Rational)
    known = {str(form) for number in numbers for form in (number, number * 100, number.q)}
    new_topic = re.search("§§", gap)
    changing = cues.CHANGING.search(words) or new_topic
    start = min((found.start() for found in (changing, cues.ITEM.search(words)) if found), default=len(words))
    if new_topic or {found[0] for found in cues.NUMBER.finditer(words, start)} - known:
        knowledge.doubt_numbers()
    if new_topic:
        knowledge.doubt_what_rests_on_numbers()
    stated = " ".join(law.distribution.name for law in [*facts.laws, *(c.law for c in facts.conclusions)]).lower()
    other_model = shows_law or any(family not in stated for family in cues.families(words))
    is_adopted = changing or re.search(r"\b(under|with|using|use|take) \w+ (\w+ |⟦\d+⟧ ){1,2}prior", words)
    if (other_model and is_adopted) or cues.JOINT.search(words):
        knowledge.doubt_laws()
