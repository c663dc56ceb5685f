"""Jeffreys' prior: the square root of the Fisher information, with any other unknown held fixed."""

from dataclasses import replace
from typing import NamedTuple

import sympy as sp

from symbayes.algebra.assumptions import Assumptions
from symbayes.algebra.series import normalise
from symbayes.algebra.statistics import Kernel
from symbayes.algebra.support import Support
from symbayes.calculus.recognition import recognise
from symbayes.context.context import Context
from symbayes.context.facts import DERIVED, Law
from symbayes.errors import ModelError, UndecidedError
from symbayes.families import Density, Distribution, Flat, Likelihood
from symbayes.families.formulas import Jeffreys
from symbayes.infer.naming import allowed, distribution_of
from symbayes.infer.network import Network
from symbayes.terms.building import substitute
from symbayes.terms.names import Name, Sort, is_prediction
from symbayes.terms.notation import plain


class Information(NamedTuple):
    """For one observation of a law: its log density, the second derivative, and the mean of minus that."""

    law: Law
    log_density: sp.Expr
    curvature: sp.Expr
    information: sp.Expr


class Fisher(NamedTuple):
    """`total` is the information in all the data, and `kernel` the part of its root that holds the unknown."""

    variable: sp.Symbol
    parts: tuple[Information, ...]
    total: sp.Expr
    kernel: sp.Expr
    prior: Distribution


def jeffreys(variable: sp.Symbol, facts: Context) -> Fisher:
    """How Jeffreys' prior for a variable follows from the laws that depend on it."""
    rest = facts.without(*(law for law in facts.laws if law.name == variable))
    network = Network(rest.adding(Name(variable, Sort.RANDOM)))
    users = network.children(variable)
    users = [law for law in users if not is_prediction(law.name)] or users
    if not users or not variable.is_Symbol or any(isinstance(law.distribution, Likelihood) for law in users):
        raise ModelError(f"Jeffreys' prior needs a likelihood stated as a distribution in one number {variable}")
    for law in users:
        if any(end.has(variable) for end in law.distribution.support[:2]):
            raise ModelError(
                f"Jeffreys' prior is not defined, because the support of {law.name} depends on {variable} and so there "
                f"is no Fisher information; state a prior, such as Density(1/{variable}, 0, oo)"
            )
    constraints = [constraint for law in users for constraint in law.distribution.constraints]
    ranges = allowed(network.requirements(variable), variable, Assumptions(network.facts.conditions))
    if not ranges or ranges[-1].discrete:
        raise ModelError(f"Jeffreys' prior is not defined, because {variable} does not range over an interval")
    mirrored = (substitute(law.distribution, {variable: -variable}) == law.distribution for law in users)
    if len(ranges) > 1 and not all(mirrored):
        raise ModelError(f"{variable} may lie in {' or '.join(map(str, ranges))}; state its prior with Density")
    support = ranges[-1]  # of the two signs of a scale, the positive one
    known = support.inside(variable, Assumptions((*network.facts.conditions, *constraints)))
    parts = tuple(_information(law, variable, support, known) for law in users)
    each = (_in_all_rows(part.information, part.law) for part in parts)
    total = sp.factor(network.values.put(normalise(sp.Add(*each), known)))
    root = Kernel(sp.S.One, variable, support, known)
    root.multiply(total, sp.S.Half)
    kernel = root.shape()
    if others := network.variables(kernel) - {variable}:
        raise UndecidedError(f"the Fisher information about {variable} cannot be separated from {min(others, key=str)}")
    return Fisher(variable, parts, total, kernel, _prior(root, support))


def _in_all_rows(information: sp.Expr, law: Law) -> sp.Expr:
    return information if law.count is None else sp.Sum(information, (*law.variable.indices, 1, law.count))


def _prior(root: Kernel, support: Support) -> Distribution:
    if not root.statistics:
        return Flat(support.lo, support.hi)
    match = recognise(root)
    return distribution_of(match) if match else Density(root.shape(), root.x, support.lo, support.hi)


def _information(law: Law, variable: sp.Symbol, support: Support, known: Assumptions) -> Information:
    distribution, y, real = law.distribution, sp.Dummy("y", real=True), sp.Dummy(real=True)
    draw = law.variable if distribution.is_vector else y
    inside = known if distribution.is_vector else distribution.support.inside(y, known)
    logarithm = Kernel(plain(distribution.written(draw)), variable, support, inside).logarithm()
    score = substitute(logarithm, {variable: real}).diff(real)
    curvature = substitute(score.diff(real), {real: variable})
    if distribution.is_vector:
        found = -substitute(curvature, {draw[k + 1]: part for k, part in enumerate(distribution.mean)})
    elif curvature.has(sp.DiracDelta, sp.Derivative):  # a kink: the mean square of the score is the definition
        found = distribution.expect(substitute(score, {real: variable}) ** 2, y, known).value
    else:
        found = distribution.expect(-curvature, y, known).value
    logarithm, curvature = (substitute(part, {y: law.variable}) for part in (logarithm, curvature))
    return Information(law, logarithm, curvature, known.refined(sp.factor(found)))


def with_jeffreys(facts: Context) -> Context:
    """The facts with each `Jeffreys()` worked out."""
    underived = [law for law in facts.laws if isinstance(law.distribution, Jeffreys)]
    priors = (replace(law, distribution=jeffreys(law.name, facts).prior) for law in underived)
    return facts.adding(*priors, source=DERIVED)
