"""What a sentence adds to what is known, or throws into doubt."""

import itertools
import re

import sympy as sp

from symbayes.check import cues, worded
from symbayes.check.knowledge import Knowledge
from symbayes.check.readings import Readings
from symbayes.read.latex.nodes import spelling
from symbayes.terms.notation import Rounded, exact
from symbayes.terms.probability import Conditional, Covariance, Expectation, Independent, MutuallyIndependent, Variance
from symbayes.terms.relations import any_real
from symbayes.terms.symbols import unknowns

_LIST = r"(?:⟦\d+⟧(?:[\s,]|and\b)*)+"
_GIVEN = re.compile(rf"(?:given|conditional(?:ly)? (?:up)?on|conditioned on)[^⟦,.]{{0,25}}({_LIST})", re.IGNORECASE)
_KEYWORD = r"(?:independen|i\.?i\.?d\b|random sample)"
_BEFORE = re.compile(rf"({_LIST})[^⟦;]{{0,50}}?{_KEYWORD}", re.IGNORECASE)
_OF = re.compile(rf"({_LIST})[^⟦;]{{0,40}}?independent (?:of|from)[^⟦;]{{0,25}}({_LIST})", re.IGNORECASE)
_AFTER = re.compile(rf"{_KEYWORD}[^⟦;]{{0,60}}({_LIST})", re.IGNORECASE)
_MOMENT = re.compile(
    rf"\b(mean|expectation|expected value|variance|standard deviation)s?"
    rf"(?:,? denoted(?: as| by)?| of| is)? ({_LIST}|zero\b|one\b|\d+(?:\.\d+)?)"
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


def take_in(sentence: str, readings: Readings, knowledge: Knowledge) -> None:
    if cues.DEPENDENT.search(sentence):
        knowledge.denies_independence = True
        if not cues.INDEPENDENT.search(cues.DEPENDENT.sub("", sentence)):
            knowledge.independences = [statement for statement in knowledge.independences if statement.given]
        sentence = cues.DEPENDENT.sub("", sentence)
    if re.search(r"\b(correlation|bivariate|jointly)\b|(?<!un)correlated", sentence):
        knowledge.speaks_of_correlation = True
    if cues.INDEPENDENT.search(sentence):
        _independence(sentence, readings, knowledge)
    worded.take_in(sentence, readings, knowledge)
    if _MOMENT.search(sentence):
        _moments(sentence, readings, knowledge)
    for pattern, condition in _RANGES if "⟦" in sentence else ():
        before = rf"(?<![\w-])(?:{pattern})s? (?:numbers? |constants? )?{_LIST}"
        after = rf"{_LIST}(?:(?:be|is|are) )?(?:an? |any )?(?:{pattern})\b"
        for found in re.finditer(f"{before}|{after}", sentence):
            for item in _variables(found[0], readings):
                if item.is_Symbol and condition is any_real and re.search(r"\b(any|arbitrary)\b", found[0]):
                    knowledge.conditions = [old for old in knowledge.conditions if unknowns(old) != {item}]
                if item.is_Symbol:
                    knowledge.restrict(condition(item))


def _variables(words: str, readings: Readings) -> list[sp.Basic]:
    return [item for entry in readings.passage.mentioned(words) for item in readings.named(entry)]


def _condition(sentence: str) -> re.Match[str] | None:
    """The "given θ" of a sentence. In "Given θ, X and Y are ...", the list runs on into the subject."""
    found = _GIVEN.search(sentence)
    if found and re.match(r"\s*(are|is|be|ha(s|ve))\b", sentence[found.end() :]) and "," in found[1]:
        return _GIVEN.search(sentence[: found.start(1) + found[1].index(",")])
    return found


def _moments(sentence: str, readings: Readings, knowledge: Knowledge) -> None:
    """ "X has mean μ and variance σ²", of a variable that has no stated distribution."""
    entries = readings.passage.mentioned(sentence)
    if any(isinstance(readings.values(entry)[0], Conditional) for entry in entries) or cues.FAMILY.search(sentence):
        return
    condition = _condition(sentence)
    given = _variables(condition[1], readings) if condition else []
    for found in _MOMENT.finditer(sentence):
        if re.search(r"(sample|conditional|posterior)\b", sentence[: found.end()]):
            continue
        values = [
            readings.values(entry)[0] for entry in readings.passage.mentioned(found[2]) if not entry.statement.signs
        ]
        values = (
            values or [sp.Rational({"zero": 0, "one": 1}.get(found[2], found[2]))] if "⟦" not in found[2] else values
        )
        values = [item for value in values for item in (value if isinstance(value, sp.Tuple) else [value])]
        variables = [
            v
            for v in _variables(sentence[: found.start()], readings)
            if v in knowledge.random - knowledge.laws.keys() and v not in given
        ]
        values *= len(variables) if len(values) == 1 and re.search(r"\b(each|both|common|same)\b", sentence) else 1
        for variable, value in zip(variables[-len(values) :], values, strict=False):
            if isinstance(variable, sp.IndexedBase):
                knowledge.share(variable, "mean" if found[1][0] in "me" else "var")
                variable = variable[sp.Symbol("i")]
            kind = found[1].lower()
            moment = (
                Expectation(variable, given)
                if kind[0] in "me"
                else Variance(variable, given) ** (sp.S.Half if kind[0] == "s" else 1)
            )
            if not isinstance(value, sp.Expr) or (not given and unknowns(value) & knowledge.random):
                continue
            is_subject = " of " in found[0] and not (value.is_number or value.has(Rounded))  # "the mean of X"
            if not is_subject and (given or not knowledge.name(moment, value)):
                knowledge.constrain(moment, exact(value))


def _independence(sentence: str, readings: Readings, knowledge: Knowledge) -> None:
    condition = _condition(sentence)
    given = _variables(condition[1], readings) if condition else []
    if condition and not given:
        given = [
            item
            for entry in readings.passage.mentioned(condition[1])[:1]
            for item in unknowns(readings.values(entry)[0] or sp.S.One)
        ]
    rest = sentence.replace(condition[0], " ") if condition else sentence
    conditional = re.search(r"conditional|\bgiven\b|once\b", sentence, re.IGNORECASE)
    statements = []
    for found in _OF.finditer(rest):
        left, right = (_variables(group, readings) for group in found.groups())
        if left and right:
            groups = [[item] for item in left] if re.search(r"\beach\b", found[0]) else [left]
            statements += [Independent(group, right, given) for group in groups]
    rest = (
        _OF.sub(lambda found: found[1] if re.search(rf"{_KEYWORD}.*independent", found[0]) else "", rest)
        if statements
        else rest
    )
    lists = (_variables(found[1], readings) for pattern in (_BEFORE, _AFTER) for found in pattern.finditer(rest))
    group = next((g for g in lists if len(g) > 1 or (g and isinstance(g[0], sp.IndexedBase))), [])
    is_pairwise = cues.PAIRWISE.search(sentence)
    if is_pairwise:
        statements += [Independent(a, b, given) for a, b in itertools.combinations(group, 2)]
    else:
        statements += [Independent(item, group[:k], given) for k, item in enumerate(group) if k]
    vectors = [item for item in group if isinstance(item, sp.IndexedBase)]
    among_components = Independent if is_pairwise else MutuallyIndependent
    statements += [among_components(v[sp.Symbol("i")], v[sp.Symbol("j")], given) for v in vectors]
    if cues.IDENTICAL.search(cues.NOT_IDENTICAL.sub("", sentence)):
        knowledge.identical.update(vectors)
        knowledge.alike = {vector: shared for vector, shared in knowledge.alike.items() if vector not in vectors}
    for vector, found in itertools.product(vectors, cues.SAME_MOMENT.finditer(sentence)):
        knowledge.share(vector, *filter(None, found.groups()))
    values = [readings.values(entry)[-1] for entry in readings.passage.mentioned(condition[1] if condition else "")]
    is_hedged = cues.HEDGED.search(sentence) or any(value is not None and value.is_Number for value in values)
    has_law = any(isinstance(readings.values(entry)[0], Conditional) for entry in readings.passage.mentioned(sentence))
    lawless = sorted(knowledge.random - knowledge.laws.keys() - knowledge.stated.values.keys(), key=str)
    if (
        not statements
        and not conditional
        and not has_law
        and len(lawless) == 2
        and all(v.is_Symbol and v.name[0].isupper() for v in lawless)
    ):
        statements = [Independent(*lawless)]  # there is nothing else that the words could mean
    if "uncorrelated" in sentence and len(statements) == 1 and statements[0].args[0][0].is_Symbol and not given:
        knowledge.stated.values[Covariance(*(side[0] for side in statements[0].args[:2]))] = sp.S.Zero
    elif "uncorrelated" in sentence or is_hedged or (conditional and not given) or not statements:
        knowledge.vague_independence = knowledge.vague_independence or not has_law
    else:
        knowledge.independences += statements
        knowledge.random.update(item for statement in statements for side in statement.args for item in unknowns(side))


def raise_doubts(gap: str, readings: Readings, knowledge: Knowledge) -> None:
    """Words between two formulas may bring new numbers or another model, which no formula will state."""
    mentioned = {
        entry: readings.values(entry)[0] for entry in readings.passage.mentioned(gap) if not entry.statement.signs
    }
    shown = [value for value in mentioned.values() if value is not None and not value.free_symbols]
    words = cues.LABEL.sub("§", gap)
    for entry, value in mentioned.items():
        words = words.replace(f"⟦{entry.number}⟧", spelling(entry.statement.sides[0])) if value in shown else words
    words = _NOT_DATA.sub("", words)
    facts = knowledge.facts()
    numbers = (
        n
        for item in (*facts.values.values(), *(law.distribution for law in facts.laws))
        for n in item.atoms(sp.Rational)
    )
    known = {str(form) for number in numbers for form in (number, number * 100, number.q)}
    new_topic = re.search("§§", gap)
    changing = cues.CHANGING.search(words) or new_topic
    start = min((found.start() for found in (changing, cues.ITEM.search(words)) if found), default=len(words))
    if new_topic or {found[0] for found in cues.NUMBER.finditer(words, start)} - known:
        knowledge.doubt_numbers()
    if new_topic:
        knowledge.doubt_what_rests_on_numbers()
    stated = " ".join(law.distribution.name for law in [*facts.laws, *(c.law for c in facts.conclusions)]).lower()
    other_model = any(family not in stated for family in cues.families(words)) or any(
        not isinstance(value, sp.Expr | sp.Tuple) for value in shown
    )
    if (
        other_model and (changing or re.search(r"\b(under|with|using|use|take) \w+ (\w+ |⟦\d+⟧ ){1,2}prior", words))
    ) or cues.JOINT.search(words):
        knowledge.doubt_laws()
