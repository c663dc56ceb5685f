"""The parts that a derivation is made of. They hold no markup: every output format prints the same values."""

from dataclasses import dataclass

import sympy as sp

from symbayes.derivation.steps import Chain, Words
from symbayes.families import Distribution
from symbayes.terms.relations import Claim


@dataclass(frozen=True)
class Paragraph:
    """Prose, whose strings carry their own spaces. An `aside` is left out when the detail is brief."""

    words: Words
    aside: bool = False


@dataclass(frozen=True)
class Display:
    """A verified chain, a row a step, or on one line if it is short and has no reasons."""

    chain: Chain
    boxed: bool = False
    aside: bool = False


@dataclass(frozen=True)
class Statement:
    """A displayed formula that is not derived: a model's density, a definition, a claim to be proved."""

    formula: sp.Basic | Claim
    boxed: bool = False
    aside: bool = False


@dataclass(frozen=True)
class Table:
    header: tuple[Words, ...]
    rows: tuple[tuple[Words, ...], ...]
    aside: bool = False


@dataclass(frozen=True)
class Curve:
    """One line of a plot, in the colour of its role: prior, likelihood, posterior, predictive or plugin.

    `source` is a distribution with numeric parameters, or an expression in the plot's variable alone that is known
    only up to a constant (a likelihood, an improper prior), which is scaled to fit.
    """

    label: str
    role: str
    source: Distribution | sp.Expr


@dataclass(frozen=True)
class Plot:
    """Curves over one variable. The last curve that is a distribution leads: `shade` is a range under it to fill."""

    variable: sp.Basic
    curves: tuple[Curve, ...]
    shade: tuple[sp.Expr, sp.Expr] | None = None
    aside: bool = False


Block = Paragraph | Display | Statement | Table | Plot


@dataclass(frozen=True)
class Section:
    """A run-in heading, such as "(a) Posterior mean", and what follows it.

    `question` comes first, and is all that a question sheet shows: the model, or "Find ...". `blocks` answer it.
    """

    heading: str
    blocks: tuple[Block, ...] = ()
    question: tuple[Block, ...] = ()
