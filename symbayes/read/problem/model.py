"""A problem once it has been read: the model, the data and the asks."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple

import sympy as sp

from symbayes.context.context import Context
from symbayes.context.facts import Law
from symbayes.terms.notation import Indicator

Moment = Literal["E", "Var", "SD", "Cov", "Corr"]
Location = Literal["mode", "median", "mle", "quantile", "interval", "hdi"]
AskKind = Literal[Moment, Location, "P", "density", "conditional", "evidence", "bayes_factor", "pseudocounts", ""]
Stage = Literal["posterior", "prior", "plugin"]


class Formula(NamedTuple):
    """A bare expression. `variables` are what its left side makes it a density of; `unbounded` ones may be any real."""

    expr: sp.Expr
    variables: tuple[sp.Expr, ...] = ()
    unbounded: frozenset[str] = frozenset()


@dataclass(frozen=True)
class Ask:
    """One question. `kind` is the name that it calls.

    | kind                                      | args                                        |
    |-------------------------------------------|---------------------------------------------|
    | E, Var, SD, mode, median, mle             | an expression                               |
    | Cov, Corr                                 | two expressions                             |
    | P                                         | an event                                    |
    | quantile, interval, hdi                   | an expression and a probability             |
    | evidence                                  | none                                        |
    | density                                   | an expression, whose distribution is wanted |
    | conditional, pseudocounts                 | an unknown                                  |
    | bayes_factor                              | the labels of two models, each a `Str`      |

    An ask that could not be read has only its text and an `error`.
    """

    text: str
    kind: AskKind = ""
    args: tuple[sp.Basic, ...] = ()
    stage: Stage = "posterior"
    error: str = ""


@dataclass(frozen=True)
class Problem:
    """A model with its data and asks.

    `facts.laws` holds the priors and then the likelihood's statements, with the values of constants put in.
    `unknowns` and `observed` are their `Law.name`s. `facts.values` holds the data: a scalar, a Tuple, a `Column`
    for a long vector, or the values of `Sum(y[i], (i, 1, count))` and its like for summaries.

    A bare prior is a `Density` law whose variable is in `bare`. A bare likelihood is in `factors`, as written.
    `censored` are the variables of which only a range is known, once `factors` hold the chance of that range.
    `predictions` are the laws of `y_new` and its like, which are not in `facts`. `summaries` keeps each table of
    summaries as it was given, and `notes` are sentences that state each reading that was inferred.
    `alternatives` are the other models that this one is compared with, each with its own `label`; `labels` lists all.
    `names` is what each name in an ask stands for, and `parts` are the arguments that the problem was made from.
    `sources` are the CSV files that were read.
    """

    facts: Context
    unknowns: tuple[sp.Basic, ...]
    observed: tuple[sp.Basic, ...] = ()
    factors: tuple[sp.Expr, ...] = ()
    censored: tuple[sp.Basic, ...] = ()
    bare: frozenset[sp.Basic] = frozenset()
    predictions: tuple[Law, ...] = ()
    asks: tuple[Ask, ...] = ()
    summaries: Mapping[sp.Basic, Mapping[str, sp.Expr]] = field(default_factory=dict)
    notes: tuple[str, ...] = ()
    title: str = ""
    question: str = ""
    file: str = ""
    sources: tuple[str, ...] = ()
    label: str = ""
    alternatives: tuple["Problem", ...] = ()
    labels: tuple[str, ...] = ()
    names: Mapping[str, sp.Basic] = field(default_factory=dict, repr=False)
    parts: Mapping[str, Any] = field(default_factory=dict, repr=False, compare=False)

    @property
    def unscaled(self) -> sp.Expr:
        """The part of the likelihood that was given only up to a constant."""
        return sp.S.One if self.censored else sp.Mul(*self.factors).replace(Indicator, lambda condition: sp.S.One)

    @property
    def priors(self) -> tuple[Law, ...]:
        return tuple(law for law in self.facts.laws if law.name in self.unknowns)

    @property
    def likelihoods(self) -> tuple[Law, ...]:
        return tuple(law for law in self.facts.laws if law.name in self.observed)
