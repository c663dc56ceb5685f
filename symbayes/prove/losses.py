"""The estimate that each loss calls for, on a given model."""

from collections.abc import Callable

import sympy as sp

from symbayes.derivation.blocks import Block, Section
from symbayes.errors import ModelError, UndecidedError
from symbayes.families import Distribution
from symbayes.families.writing import beside, power
from symbayes.prove.worksheet import Worksheet
from symbayes.prove.writing import about, added, decimal, is_short, less, say
from symbayes.terms.notation import Indicator, Marked, exact
from symbayes.terms.probability import Expectation as E
from symbayes.terms.probability import Median, Mode, Term
from symbayes.terms.probability import Probability as P
from symbayes.terms.probability import Variance as Var

_MOST_VALUES = 12


def _unknown(sheet: Worksheet) -> tuple[sp.Basic, Distribution, sp.Symbol]:
    x = sheet.unknowns[0]
    posterior = None if isinstance(x, sp.IndexedBase) else sheet.distribution(x, sheet.data)
    if posterior is None:
        raise ModelError(f"a loss is about one unknown number, and {x} is not one with a known posterior")
    return x, posterior, sheet.fresh("c", "d", "e_1")


def _best(sheet: Worksheet, term: Term, name: str) -> Block:
    try:
        value = sheet.value(term)
    except UndecidedError:
        return say("So the best estimate is the posterior {}.", name)
    shown = sheet.shown(value) if is_short(value) or not value.is_number else decimal(value)
    return say("So the best estimate is the posterior " + name + ", which here is {}.", about(shown, value))


def squared_loss(sheet: Worksheet) -> tuple[Section, ...]:
    x, _, c = _unknown(sheet)
    mean, variance = (sheet.value(kind(x, sheet.data)) for kind in (E, Var))
    if variance.has(sp.oo, sp.nan):
        raise ModelError(f"the posterior variance of {x} is not finite, so every estimate has an infinite squared loss")
    proof = sheet.draft(E(power(added(c, -x), 2), sheet.data))
    proof.equals(added(Var(x, sheet.data), power(added(c, less(E(x, sheet.data))), 2)), "as above")
    if is_short(mean) and is_short(variance):
        proof.equals(added(variance, power(added(c, less(mean)), 2)), "posterior mean and variance")
    blocks = (
        say("The expected loss of an estimate {} is", c),
        *proof.display(),
        _best(sheet, E(x, sheet.data), "mean"),
    )
    return (Section("Squared loss in this model", blocks),)


def absolute_loss(sheet: Worksheet) -> tuple[Section, ...]:
    x, posterior, c = _unknown(sheet)
    data = sheet.data
    claim = Section(
        "Claim", question=(say("The posterior median minimises {} over the estimates {}.", E(sp.Abs(x - c), data), c),)
    )
    if posterior.discrete:
        losses = _at_each_value(sheet, posterior, lambda value: E(sp.Abs(x - value), data))
        linear = say(
            "The expected loss is linear between the values of {} and grows beyond them, so one of them is best:",
            x,
        )
        return claim, Section("Proof", (linear, *losses, _best(sheet, Median(x, data), "median")))
    below, above = x <= c, x > c
    proof = sheet.draft(sp.Derivative(E(sp.Abs(x - c), data), c))
    proof.equals(
        E(added(Indicator(below), less(Indicator(above))), data), "the slope of ", sp.Abs(x - c), " is 1 or −1"
    )
    proof.equals(added(P(below, data), less(P(above, data))), "linearity, the mean of an indicator")
    proof.equals(
        added(beside(sp.Integer(2), Marked(P(below, data), "posterior")), -1), "the two probabilities sum to 1"
    )
    signs = say(
        "This slope is negative while under half of the posterior lies below {}, and positive once over half does.",
        c,
    )
    return claim, Section("Proof", (*proof.display(), signs, _best(sheet, Median(x, data), "median")))


def zero_one_loss(sheet: Worksheet) -> tuple[Section, ...]:
    x, posterior, c = _unknown(sheet)
    data = sheet.data
    if not posterior.discrete:
        raise ModelError(
            f"{x} is continuous, so every estimate is wrong with probability 1; 0-1 loss needs a discrete unknown"
        )
    miss = sp.Ne(x, c, evaluate=False)
    claim = Section(
        "Claim", question=(say("The posterior mode minimises {} over the estimates {}.", E(Indicator(miss), data), c),)
    )
    proof = sheet.draft(E(Indicator(miss), data))
    proof.equals(P(miss, data), "the mean of an indicator")
    proof.equals(added(1, less(Marked(P(sp.Eq(x, c, evaluate=False), data), "posterior"))), "complement")
    blocks: list[Block] = [*proof.display(), say("This is least where the posterior probability is greatest.")]
    if posterior.support.values(_MOST_VALUES):
        blocks += _at_each_value(sheet, posterior, lambda value: P(sp.Ne(x, sheet.shown(value), evaluate=False), data))
    return claim, Section("Proof", (*blocks, _best(sheet, Mode(x, data), "mode")))


def _at_each_value(sheet: Worksheet, posterior: Distribution, loss: Callable[[sp.Expr], sp.Expr]) -> list[Block]:
    values = posterior.support.values(_MOST_VALUES)
    if values is None:
        raise ModelError(f"for a discrete unknown this proof lists the values, and there are more than {_MOST_VALUES}")
    blocks: list[Block] = []
    for value in values:
        blocks += sheet.draft(loss(value)).equals(sheet.value(exact(loss(value)))).display()
    return blocks
