"""The working for whole distributions: Jeffreys' prior, a change of variables, a full conditional, pseudocounts."""

import sympy as sp

from symbayes.algebra.notation import Marked, plain
from symbayes.algebra.sums import normalise
from symbayes.errors import SymbayesError
from symbayes.families import Distribution
from symbayes.families.writing import beside, root
from symbayes.probability import inference
from symbayes.probability.steps import Relation
from symbayes.probability.terms import Expectation
from symbayes.probability.transforms import branches
from symbayes.prove.context import Context
from symbayes.prove.posteriors import full_conditional
from symbayes.prove.statements import described, distributed, extent
from symbayes.prove.writing import added, is_short, listed, say, varying, words
from symbayes.render.blocks import Block, Statement
from symbayes.solve.worked.working import Working


class Shape(Working):
    def _density(self) -> tuple[Block, ...]:
        return change_of_variables(self.context, self.args[0], self.given, self.result)

    def _conditional(self) -> tuple[Block, ...]:
        return full_conditional(self.context, self.args[0]) if self.ask.stage == "posterior" else ()

    def _pseudocounts(self) -> tuple[Block, ...]:
        counts = list(self.result)
        names = ["successes", "failures"] if len(counts) == 2 else [f"in category {k + 1}" for k in range(len(counts))]
        imagined = listed(
            words("{} {}", self.context.shown(count), name) for count, name in zip(counts, names, strict=True)
        )
        total = self.context.draft(
            added(*(Marked(added(self.context.shown(count + 1), -1), "prior") for count in counts))
        )
        total.offer(self.context.shown(sp.Add(*counts)))
        opening = "Each is one less than a parameter: a flat prior would become this one after {}. In all they come to"
        return (say(opening, imagined), *total.display())


def jeffreys_blocks(context: Context, x: sp.Symbol) -> tuple[Block, ...]:
    fisher = inference.jeffreys(x, context.facts)
    blocks: list[Block] = []
    for part in fisher.parts:
        curvature = context.draft(sp.Derivative(part.log_density, (x, 2)))
        curvature.offer(part.curvature)
        information = context.draft(Expectation(-part.curvature, context.parents(part.law.name)))
        information.offer(part.information)
        blocks += [
            say(
                "Up to a constant, the log density of {} is {}. Its second derivative is",
                part.law.variable,
                part.log_density,
            ),
            *curvature.display(),
            say("The Fisher information in {} is minus the mean of that:", part.law.variable),
            *information.display(),
        ]
    each = (
        p.information
        if p.law.count is None
        else sp.Sum(p.information, (*p.law.variable.indices, 1, context.count(p.law)))
        for p in fisher.parts
    )
    prior = context.draft(root(added(*(normalise(total, context.known) for total in each))))
    prior.offer(Marked(fisher.kernel, "prior"), relation=Relation.PROPORTIONAL, over=[x])
    return (*blocks, say("The prior is the square root of the information in all the data:"), *prior.display())


def change_of_variables(
    context: Context, function: sp.Expr, given: tuple[sp.Basic, ...], law: Distribution
) -> tuple[Block, ...]:
    """The density of a function of one unknown, by the Jacobian, and its name if it has one."""
    blocks: list[Block] = []
    new = law.args[1] if law.family is None else context.fresh("phi", "psi", "z")
    inside: list[sp.Basic] = [x for x in context.model.variables(function) if x not in given]
    before = context.distribution(inside[0], given) if len(inside) == 1 and function != inside[0] else None
    if before is not None and not before.discrete and inside[0].is_Symbol:
        blocks += _jacobian(context, function, inside[0], before, new, law)
    if law.family is None or not law.proper:
        kernel = varying(plain(law.shape(new)), [new])
        if is_short(kernel, 90):
            blocks += [
                say(
                    "So the density of {} at {}{} is proportional to",
                    function,
                    new,
                    extent(new, law.support, context.shown),
                ),
                Statement(kernel, boxed=True),
            ]
        return tuple(blocks)
    return (*blocks, say("It has {}:", described(law)), *distributed(context, function, given, law))


def _jacobian(
    context: Context, function: sp.Expr, old: sp.Symbol, before: Distribution, new: sp.Symbol, after: Distribution
) -> list[Block]:
    try:
        (branch,) = branches(function, old, new, before.support, context.known)
    except (SymbayesError, ValueError):
        return []
    ranges = after.support.conditions(new)
    slope = context.draft(sp.Derivative(branch.inverse, new), assume=ranges)
    slope.offer(sp.factor(branch.inverse.diff(new)))
    kernel = varying(plain(before.shape(old)), [old])
    density = context.draft(
        beside(kernel.xreplace({old: branch.inverse}), Marked(branch.jacobian, "likelihood")), assume=ranges
    )
    density.offer(varying(plain(after.shape(new)), [new]), relation=Relation.PROPORTIONAL, over=[new])
    return [
        say("Write {} for {}. Then {} is {}, with the derivative", new, function, old, branch.inverse),
        *slope.display(),
        say(
            "The size of that derivative, the Jacobian, multiplies the old kernel {}{}",
            kernel,
            ":" if density.steps else ".",
        ),
        *density.display(),
    ]
