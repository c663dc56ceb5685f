"""The working for whole distributions: Jeffreys' prior, a change of variables, a full conditional, pseudocounts."""

import sympy as sp

from symbayes.algebra.series import normalise
from symbayes.derivation.blocks import Block, Statement
from symbayes.errors import SymbayesError
from symbayes.families import Distribution
from symbayes.families.writing import beside, root
from symbayes.infer import inference
from symbayes.infer.transforms import branches
from symbayes.prove.posteriors import full_conditional
from symbayes.prove.statements import described, distributed, extent
from symbayes.prove.worksheet import Worksheet
from symbayes.prove.writing import added, is_short, listed, say, varying, words
from symbayes.solve.worked.working import Working
from symbayes.terms.notation import Marked, plain
from symbayes.terms.probability import Expectation
from symbayes.terms.relations import Relation


class Shape(Working):
    def _density(self) -> tuple[Block, ...]:
        return change_of_variables(self.sheet, self.args[0], self.given, self.result)

    def _conditional(self) -> tuple[Block, ...]:
        return full_conditional(self.sheet, self.args[0]) if self.ask.stage == "posterior" else ()

    def _pseudocounts(self) -> tuple[Block, ...]:
        counts = list(self.result)
        names = ["successes", "failures"] if len(counts) == 2 else [f"in category {k + 1}" for k in range(len(counts))]
        imagined = listed(
            words("{} {}", self.sheet.shown(count), name) for count, name in zip(counts, names, strict=True)
        )
        total = self.sheet.draft(added(*(Marked(added(self.sheet.shown(count + 1), -1), "prior") for count in counts)))
        total.offer(self.sheet.shown(sp.Add(*counts)))
        opening = "Each is one less than a parameter: a flat prior would become this one after {}. In all they come to"
        return (say(opening, imagined), *total.display())


def jeffreys_blocks(sheet: Worksheet, x: sp.Symbol) -> tuple[Block, ...]:
    fisher = inference.jeffreys(x, sheet.facts)
    blocks: list[Block] = []
    for part in fisher.parts:
        curvature = sheet.draft(sp.Derivative(part.log_density, (x, 2)))
        curvature.offer(part.curvature)
        information = sheet.draft(Expectation(-part.curvature, sheet.parents(part.law.name)))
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
        else sp.Sum(p.information, (*p.law.variable.indices, 1, sheet.count(p.law)))
        for p in fisher.parts
    )
    prior = sheet.draft(root(added(*(normalise(total, sheet.known) for total in each))))
    prior.offer(Marked(fisher.kernel, "prior"), relation=Relation.PROPORTIONAL, over=[x])
    return (*blocks, say("The prior is the square root of the information in all the data:"), *prior.display())


def change_of_variables(
    sheet: Worksheet, function: sp.Expr, given: tuple[sp.Basic, ...], law: Distribution
) -> tuple[Block, ...]:
    """The density of a function of one unknown, by the Jacobian, and its name if it has one."""
    blocks: list[Block] = []
    new = law.args[1] if law.family is None else sheet.fresh("phi", "psi", "z")
    inside: list[sp.Basic] = [x for x in sheet.model.variables(function) if x not in given]
    before = sheet.distribution(inside[0], given) if len(inside) == 1 and function != inside[0] else None
    if before is not None and not before.discrete and inside[0].is_Symbol:
        blocks += _jacobian(sheet, function, inside[0], before, new, law)
    if law.family is None or not law.proper:
        kernel = varying(plain(law.shape(new)), [new])
        if is_short(kernel, 90):
            blocks += [
                say(
                    "So the density of {} at {}{} is proportional to",
                    function,
                    new,
                    extent(new, law.support, sheet.shown),
                ),
                Statement(kernel, boxed=True),
            ]
        return tuple(blocks)
    return (*blocks, say("It has {}:", described(law)), *distributed(sheet, function, given, law))


def _jacobian(
    sheet: Worksheet, function: sp.Expr, old: sp.Symbol, before: Distribution, new: sp.Symbol, after: Distribution
) -> list[Block]:
    try:
        (branch,) = branches(function, old, new, before.support, sheet.known)
    except (SymbayesError, ValueError):
        return []
    ranges = after.support.conditions(new)
    slope = sheet.draft(sp.Derivative(branch.inverse, new), assume=ranges)
    slope.offer(sp.factor(branch.inverse.diff(new)))
    kernel = varying(plain(before.shape(old)), [old])
    density = sheet.draft(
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
