"""The derivation of a posterior, by the route that suits the model."""

import sympy as sp

from symbayes.algebra.notation import Marked, plain
from symbayes.errors import SymbayesError
from symbayes.families import Distribution
from symbayes.families.writing import beside
from symbayes.probability import inference
from symbayes.probability.steps import Relation
from symbayes.probability.terms import Probability
from symbayes.prove.context import Context, left_out
from symbayes.prove.factors import BayesRule, collected
from symbayes.prove.statements import described, distributed
from symbayes.prove.tables import cases, table_blocks
from symbayes.prove.updating import Update
from symbayes.prove.writing import is_short, say
from symbayes.render.blocks import Block


def posterior_blocks(context: Context) -> tuple[Block, ...]:
    if (found := cases(context)) is not None:
        return table_blocks(context, found)
    groups = groups_of(context)
    if len(groups) == 1:
        return _linked(context, *groups[0])
    split = context.draft(Marked(Probability(context.unknowns, context.data), "posterior"))
    split.offer(beside(*(Probability(unknowns, data) for unknowns, data in groups)))
    blocks: list[Block] = [
        say("No factor of the model holds unknowns of two groups, so the groups stay independent:"),
        *split.display(),
    ]
    for unknowns, data in groups:
        blocks += _linked(context, unknowns, data)
    return tuple(blocks)


def groups_of(context: Context) -> list[tuple[list[sp.Basic], list[sp.Basic]]]:
    """The unknowns and the data of each connected part of the model."""
    parts: list[set[sp.Basic]] = []
    for name in (*context.unknowns, *context.data):
        family = {name, *(getattr(parent, "base", parent) for parent in context.parents(name))}
        parts = [part for part in parts if not part & family] + [
            family.union(*(part for part in parts if part & family))
        ]
    groups = [([u for u in context.unknowns if u in part], [d for d in context.data if d in part]) for part in parts]
    return sorted((group for group in groups if group[0]), key=lambda group: context.unknowns.index(group[0][0]))


def _linked(context: Context, unknowns: list[sp.Basic], data: list[sp.Basic]) -> tuple[Block, ...]:
    if len(unknowns) == 1 and not context.model.is_plate(unknowns[0]):
        opening = say("Keep only the factors that contain {}.", unknowns[0], aside=len(context.unknowns) == 1)
        return (opening, *Update(context, unknowns, data).blocks())
    update, pair = BayesRule(context, unknowns, data), len(unknowns) == 2 and all(map(context.is_scalar, unknowns))
    blocks: list[Block] = [
        say("The joint posterior is"),
        *(update.kernel_steps() if pair else update.density_steps()).display(),
    ]
    if pair:
        for inner, outer in (unknowns[::-1], unknowns):
            held, marginal = context.distribution(inner, (outer, *data)), context.distribution(outer, data)
            if _is_named(held) and _is_named(marginal):
                blocks += [say("With {} held fixed,", outer), *Update(context, [inner], (outer, *data)).blocks()]
                return (*blocks, *_marginal(context, outer, inner, data), *_marginal(context, inner, outer, data))
    blocks.append(
        say(
            "It has no name. The full conditional of each unknown, which is what a Gibbs sampler needs, "
            "keeps only the factors that contain it."
        )
    )
    for unknown in unknowns:
        blocks += [say("For {},", context.laws[unknown].variable), *full_conditional(context, unknown)]
    return tuple(blocks)


def full_conditional(context: Context, variable: sp.Basic) -> tuple[Block, ...]:
    x = context.laws[variable].variable if variable in context.laws else variable
    given = (*(other for other in context.unknowns if other not in (x, getattr(x, "base", x))), *context.data)
    return Update(context, [x], given).blocks()


def _is_named(law: Distribution | None) -> bool:
    return law is not None and law.family is not None


def _marginal(context: Context, x: sp.Basic, other: sp.Basic, data: list[sp.Basic]) -> tuple[Block, ...]:
    law = context.distribution(x, data)
    if law is None or law.family is None:
        return ()
    draft = context.draft(Marked(Probability(x, data), "posterior"))
    draft.offer(context.over_all(Probability([x, other], data), [other]), "sum rule")
    try:
        kernel = collected(
            context, law.density(x) if law.has_moments else plain(inference.kernel(x, data, context.facts)), [x]
        )
        if is_short(kernel, 90):
            draft.offer(
                Marked(context.shown(kernel), "posterior"),
                "the integral of a known kernel",
                relation=Relation.PROPORTIONAL,
            )
    except SymbayesError as error:
        left_out(error)
    named = say("which is the kernel of {}:", described(law))
    return (say("Integrating out {} leaves", other), *draft.display(), named, *distributed(context, x, data, law))
