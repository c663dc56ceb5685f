"""The estimate that each loss calls for, on a given model."""

from collections.abc import Callable

import sympy as sp

from symbayes.derivation.blocks import Block, Section
from symbayes.errors import ModelError, UndecidedError
from symbayes.families import Distribution
from symbayes.families.writing import beside, power
from symbayes.prove.worksheet import Sections, Worksheet
from symbayes.prove.writing import about, added, decimal, is_concise, less, say
from symbayes.terms.notation import Indicator, Marked, exact
from symbayes.terms.probability import Expectation, Median, Mode, Probability, Term, Variance

E, P, Var = Expectation, Probability, Variance
_MOST_VALUES = 12


def _unknown(sheet: Worksheet) -> tuple[sp.Basic, Distribution, sp.Symbol]:
    x = sheet.unknowns[0]
    posterior = None if isinstance(x, sp.IndexedBase) else sheet.distribution(x, sheet.data)
    if posterior is None:
        raise ModelError(f"a loss is about one unknown number, and {x} is not one with a known posterior")
    return x, posterior, sheet.fresh("c", "d", "e_1")


def _best(sheet: Worksheet, kind: type[Term], name: str) -> Block:
    try:
        value = sheet.value(kind(sheet.unknowns[0], sheet.data))
    except UndecidedError:
        return say("So the best estimate is the posterior {}.", name)
    shown = sheet.shown(value) if is_concise(value) or not value.is_number else decimal(value)
    return say("So the best estimate is the posterior {}, which here is {}.", name, about(shown, value))


def squared_loss(sheet: Worksheet) -> Sections:
    x, _, c = _unknown(sheet)
    mean, variance = (sheet.value(kind(x, sheet.data)) for kind in (E, Var))
    if variance.has(sp.oo, sp.nan):
        raise ModelError(f"the posterior variance of {x} is not finite, so every estimate has an infinite squared loss")
    proof = sheet.draft(E(power(added(c, -x), 2), sheet.data))
    proof.equals(added(Var(x, sheet.data), power(added(c, less(E(x, sheet.data))), 2)), "as above")
    if is_concise(mean) and is_concise(variance):
        proof.equals(added(variance, power(added(c, less(mean)), 2)), "posterior mean and variance")
    blocks = (say("The expected loss of an estimate {} is", c), *proof.display(), _best(sheet, E, "mean"))
    return (Section("Squared loss in this model", blocks),)


def absolute_loss(sheet: Worksheet) -> Sections:
    x, posterior, c = _unknown(sheet)
    data, distance = sheet.data, sp.Abs(x - c)
    claim = _claim("median", E(distance, data), c)
    if posterior.discrete:
        losses = _at_each_value(sheet, posterior, lambda value: E(sp.Abs(x - value), data))
        linear = "The expected loss is linear between the values of {} and grows beyond them, so one of them is best:"
        return claim, Section("Proof", (say(linear, x), *losses, _best(sheet, Median, "median")))
    below, above = x <= c, x > c
    proof = sheet.draft(sp.Derivative(E(distance, data), c))
    proof.equals(E(added(Indicator(below), less(Indicator(above))), data), "the slope of ", distance, " is 1 or −1")
    proof.equals(added(P(below, data), less(P(above, data))), "linearity, the mean of an indicator")
    twice = beside(sp.Integer(2), Marked(P(below, data), "posterior"))
    proof.equals(added(twice, -1), "the two probabilities sum to 1")
    signs = "This slope is negative while under half of the posterior lies below {}, and positive once over half does."
    return claim, Section("Proof", (*proof.display(), say(signs, c), _best(sheet, Median, "median")))


def zero_one_loss(sheet: Worksheet) -> Sections:
    x, posterior, c = _unknown(sheet)
    if not posterior.discrete:
        cause = f"{x} is continuous, so every estimate is wrong with probability 1"
        raise ModelError(f"{cause}; 0-1 loss needs a discrete unknown")
    data, miss = sheet.data, sp.Ne(x, c, evaluate=False)
    proof = sheet.draft(E(Indicator(miss), data))
    proof.equals(P(miss, data), "the mean of an indicator")
    proof.equals(added(1, less(Marked(P(sp.Eq(x, c, evaluate=False), data), "posterior"))), "complement")
    blocks = [*proof.display(), say("This is least where the posterior probability is greatest.")]
    if posterior.support.values(_MOST_VALUES):
        blocks += _at_each_value(sheet, posterior, lambda value: P(sp.Ne(x, sheet.shown(value), evaluate=False), data))
    return _claim("mode", proof.start, c), Section("Proof", (*blocks, _best(sheet, Mode, "mode")))


def _claim(name: str, loss: sp.Expr, estimate: sp.Symbol) -> Section:
    claim = say("The posterior {} minimises {} over the estimates {}.", name, loss, estimate)
    return Section("Claim", question=(claim,))


def _at_each_value(sheet: Worksheet, posterior: Distribution, loss: Callable[[sp.Expr], sp.Expr]) -> list[Block]:
    values = posterior.support.values(_MOST_VALUES)
    if values is None:
        raise ModelError(f"for a discrete unknown this proof lists the values, and there are more than {_MOST_VALUES}")
    proofs = (sheet.draft(term).equals(sheet.value(exact(term))) for term in map(loss, values))
    return [block for proof in proofs for block in proof.display()]
