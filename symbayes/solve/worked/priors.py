"""Jeffreys' prior, and the change of variables."""

import sympy as sp

from symbayes.algebra.notation import Marked, plain
from symbayes.errors import SymbayesError
from symbayes.families import Distribution
from symbayes.families.writing import beside, root
from symbayes.probability import inference
from symbayes.probability.steps import Relation
from symbayes.probability.terms import Conditional, Expectation
from symbayes.probability.transforms import branches
from symbayes.prove.context import Context
from symbayes.prove.statements import convention, extent
from symbayes.prove.writing import is_short, less, say, varying
from symbayes.render.blocks import Block, Statement


def jeffreys_blocks(context: Context, x: sp.Symbol) -> tuple[Block, ...]:
    fisher = inference.jeffreys(x, context.facts)
    blocks: list[Block] = []
    for part in fisher.parts:
        curvature = context.draft(sp.Derivative(part.log_density, (x, 2)))
        curvature.offer(part.curvature)
        information = context.draft(Expectation(less(part.curvature), context.parents(part.law.name)))
        information.offer(part.information)
        blocks += [
            say("Up to a constant, the log density of {} is {}. Its second derivative is", part.law.variable, part.log_density),
            *curvature.display(),
            say("The Fisher information in {} is minus the mean of that:", part.law.variable),
            *information.display(),
        ]
    prior = context.draft(root(fisher.total))
    prior.offer(Marked(fisher.kernel, "prior"), relation=Relation.PROPORTIONAL, over=[x])
    return (*blocks, say("The information in all the data is the sum over the observations, and the prior is its square root:"), *prior.display())


def change_of_variables(context: Context, function: sp.Expr, given: tuple[sp.Basic, ...], law: Distribution) -> tuple[Block, ...]:
    """The density of a function of one unknown, by the Jacobian, and its name if it has one."""
    blocks: list[Block] = []
    new = law.args[1] if law.family is None else context.fresh("phi", "psi", "z")
    inside = [x for x in context.model.variables(function) if x not in given]
    before = context.distribution(inside[0], given) if len(inside) == 1 and function != inside[0] else None
    if before is not None and not before.discrete and inside[0].is_Symbol:
        blocks += _jacobian(context, function, inside[0], before, new, law)
    if law.family is None or not law.proper:
        kernel = varying(plain(law.shape(new)), [new])
        if is_short(kernel, 90):
            blocks += [say("So, with {} for the value of {}, its density{} is proportional to", new, function, extent(new, law.support)), Statement(kernel, boxed=True)]
        return tuple(blocks)
    claim = context.draft(Conditional(function, given))
    claim.offer(context.shown(law), relation=Relation.DISTRIBUTED)
    return (*blocks, say("The distribution has a name{}:", convention(law)), *claim.display(boxed=True))


def _jacobian(context: Context, function: sp.Expr, old: sp.Symbol, before: Distribution, new: sp.Symbol, after: Distribution) -> list[Block]:
    try:
        (branch,) = branches(function, old, new, before.support, context.known)
    except (SymbayesError, ValueError):
        return []
    ranges = after.support.conditions(new)
    slope = context.draft(sp.Derivative(branch.inverse, new), assume=ranges)
    slope.offer(sp.factor(branch.inverse.diff(new)))
    kernel = varying(plain(before.shape(old)), [old])
    density = context.draft(beside(kernel.xreplace({old: branch.inverse}), Marked(branch.jacobian, "likelihood")), assume=ranges)
    density.offer(varying(plain(after.shape(new)), [new]), relation=Relation.PROPORTIONAL, over=[new])
    return [
        say("Call its value {}{}. Then {} is {}, whose slope is", new, extent(new, after.support), old, branch.inverse),
        *slope.display(),
        say("The new density is the old kernel, {}, times the size of that slope, which is the Jacobian{}", kernel, ":" if density.steps else "."),
        *density.display(),
    ]
