"""The working for whole distributions: Jeffreys' prior, a change of variables, a full conditional, pseudocounts."""

from collections.abc import Iterator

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
from symbayes.prove.worksheet import Blocks, Worksheet
from symbayes.prove.writing import added, and_list, is_concise, say, varying
from symbayes.solve.worked.working import Working
from symbayes.terms.notation import Marked, plain
from symbayes.terms.probability import Expectation


class DistributionWorking(Working):
    def _density(self) -> Blocks:
        """The density of a function of one unknown, by the Jacobian, and its name if it has one."""
        sheet, function, law, blocks = self.sheet, self.args[0], self.result, []
        new = law.args[1] if law.family is None else sheet.fresh("phi", "psi", "z")
        inside: list[sp.Basic] = [x for x in sheet.model.variables(function) if x not in self.given]
        before = sheet.distribution(inside[0], self.given) if len(inside) == 1 and function != inside[0] else None
        if before is not None and not before.discrete and inside[0].is_Symbol:
            blocks = _jacobian(sheet, function, inside[0], before, new, law)
        if law.family is not None and law.proper:
            return (*blocks, say("It has {}:", described(law)), *distributed(sheet, function, self.given, law))
        if is_concise(kernel := varying(plain(law.shape(new)), [new]), 90):
            opening = "So the density of {} at {}{} is proportional to"
            blocks += [say(opening, function, new, extent(sheet, new, law.support)), Statement(kernel, boxed=True)]
        return tuple(blocks)

    def _conditional(self) -> Blocks:
        return full_conditional(self.sheet, self.args[0]) if self.ask.stage == "posterior" else ()

    def _pseudocounts(self) -> Blocks:
        counts, shown = list(self.result), self.sheet.shown
        names = ["successes", "failures"] if len(counts) == 2 else [f"in category {k + 1}" for k in range(len(counts))]
        imagined = and_list((shown(count), " ", name) for count, name in zip(counts, names, strict=True))
        total = added(*(Marked(added(shown(count + 1), -1), "prior") for count in counts))
        opening = "Each is one less than a parameter: a flat prior would become this one after {}. In all they come to"
        return (say(opening, imagined), *self.sheet.one_step(total, shown(sp.Add(*counts))))


def jeffreys_blocks(sheet: Worksheet, x: sp.Symbol) -> Iterator[Block]:
    fisher, totals = inference.jeffreys(x, sheet.facts), []
    for part in fisher.parts:
        law, each = part.law, part.information
        opening = "Up to a constant, the log density of {} is {}. Its second derivative is"
        yield say(opening, law.variable, part.log_density)
        yield from sheet.one_step(sp.Derivative(part.log_density, (x, 2)), part.curvature)
        yield say("The Fisher information in {} is minus the mean of that:", law.variable)
        yield from sheet.one_step(Expectation(-part.curvature, sheet.parents(law.name)), each)
        totals.append(each if law.count is None else sp.Sum(each, (*law.variable.indices, 1, sheet.count(law))))
    prior = sheet.draft(root(added(*(normalise(total, sheet.known) for total in totals))))
    prior.scale(Marked(fisher.kernel, "prior"), over=[x])
    yield say("The prior is the square root of the information in all the data:")
    yield from prior.display()


def _jacobian(
    sheet: Worksheet, function: sp.Expr, old: sp.Symbol, before: Distribution, new: sp.Symbol, after: Distribution
) -> list[Block]:
    try:
        (branch,) = branches(function, old, new, before.support, sheet.known)
    except (SymbayesError, ValueError):
        return []
    ranges = after.support.conditions(new)
    slope = sheet.one_step(sp.Derivative(branch.inverse, new), sp.factor(branch.inverse.diff(new)), *ranges)
    kernel = varying(plain(before.shape(old)), [old])
    product = beside(kernel.xreplace({old: branch.inverse}), Marked(branch.jacobian, "likelihood"))
    density = sheet.draft(product, *ranges)
    density.scale(varying(plain(after.shape(new)), [new]), over=[new])
    opening = say("Write {} for {}. Then {} is {}, with the derivative", new, function, old, branch.inverse)
    jacobian = "The size of that derivative, the Jacobian, multiplies the old kernel {}{}"
    return [opening, *slope, say(jacobian, kernel, ":" if density.steps else "."), *density.display()]
