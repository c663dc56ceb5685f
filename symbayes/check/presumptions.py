"""What the checker presumes where a text is silent. A step that holds only by such a presumption is left unchecked."""

import sympy as sp

from symbayes.check.knowledge import Knowledge
from symbayes.check.question import Question
from symbayes.check.roles import outside_terms
from symbayes.context.context import Context, declared_random
from symbayes.context.facts import Identical
from symbayes.render.formula import text
from symbayes.terms.names import is_capital, is_estimate, is_greek, may_be_noise
from symbayes.terms.probability import Conditional, Covariance, Expectation, Summary, Term, Variance
from symbayes.terms.symbols import name_of, unknowns


def in_the_notation(question: Question, knowledge: Knowledge) -> str:
    """Why the model cannot be trusted to give the step's terms the values that its writer means, if it cannot."""
    for variable in question.left.points | question.right.points:
        law = knowledge.laws.get(name_of(variable))
        if law and not law.distribution.discrete and not law.distribution.support.points:
            return f"{text(variable)} is continuous, so this may mean a density or a probability of zero"
    if knowledge.denies_independence or knowledge.speaks_of_correlation:
        both = knowledge.defined(question.both)
        if any(unrelated_laws(term, knowledge) for term in both.atoms(Term, Conditional)):
            return "the text gives each variable's own distribution, but not how they depend on each other"
    return ""


def unrelated_laws(term: sp.Basic, knowledge: Knowledge) -> bool:
    """Whether a term is about several variables that are independent only in that no law links them."""
    roots = {name for name in knowledge.laws if not knowledge.parents(name) & knowledge.facts().variables}
    roots -= {name for name in roots if knowledge.laws[name].distribution.is_vector}
    roots -= {name_of(part) for stated in knowledge.independences for side in stated.args[:2] for part in side}
    present = {item for item in term.atoms(sp.Symbol, sp.Indexed) if name_of(item) in roots}
    return len(present) > 1 or any(total.has(*present) for total in term.atoms(sp.Sum))


def relied_on(question: Question, knowledge: Knowledge) -> str:
    """The presumption without which a step that holds would not, in words, or nothing."""
    facts, both = knowledge.facts(), knowledge.defined(question.both)
    moments = [term for term in both.atoms(Summary, Covariance) if not isinstance(term, Conditional)]
    if not moments or not question.ask(facts).holds:
        return ""
    silent = _perhaps_random(moments, both, facts) - knowledge.readings.constants - knowledge.modelled
    if silent and not question.ask(facts.supposing(*declared_random(silent))).holds:
        return f"it holds if {text(min(silent, key=str))} is a constant, which the text does not say"
    for vector, shared in knowledge.alike.items():
        needed = set().union(*(_moments_in(term, vector) for term in moments))
        if not needed <= shared and not question.ask(facts.without(Identical(vector))).holds:
            return f"it holds if the components of {text(vector)} have one distribution, which the text does not say"
    return ""


def _perhaps_random(moments: list[Term], both: sp.Tuple, facts: Context) -> set[sp.Basic]:
    """What is taken for a constant, though nothing else in its moment is random, or it is only ever inside one."""
    found: set[sp.Basic] = set()
    for term in moments:
        inside = unknowns(sp.Tuple(*term.args[:-1]))
        random = inside & facts.variables
        if not random:
            found |= {item for item in inside if is_greek(item) or is_capital(item) or is_estimate(item)}
        elif any(is_greek(item) for item in random) or not inside - random - {sp.Symbol("e")}:
            found |= {item for item in inside - outside_terms(both) if may_be_noise(item)}
    return found - facts.variables - facts.values.keys()


def _moments_in(term: Term, vector: sp.Basic) -> set[str]:
    """Which of `mean`, `var` and `more` a term needs of a vector's components."""
    body = sp.Mul(*term.args[:-1]) ** (2 if isinstance(term, Variance) else 1)
    if not body.has(vector):
        return set()
    x = sp.Dummy()
    body = body.replace(lambda node: isinstance(node, sp.Sum), lambda total: total.function)
    body = body.xreplace({item: x for item in body.atoms(sp.Indexed) if item.base == vector})
    if not isinstance(term, Expectation | Variance | Covariance) or not body.is_polynomial(x) or sp.degree(body, x) > 2:
        return {"more"}
    if isinstance(term, Expectation):
        return {"mean"} if sp.degree(body, x) == 1 else {"mean", "var"}
    return {"var"}
