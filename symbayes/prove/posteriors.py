"""The derivation of a posterior, by the route that suits the model."""

import sympy as sp

from symbayes.derivation.blocks import Block
from symbayes.errors import SymbayesError
from symbayes.families import Distribution
from symbayes.families.writing import beside
from symbayes.infer import inference
from symbayes.prove.factors import BayesRule, collected
from symbayes.prove.statements import described, distributed
from symbayes.prove.tables import cases, table_blocks
from symbayes.prove.updating import Update
from symbayes.prove.worksheet import Worksheet, left_out
from symbayes.prove.writing import is_short, say
from symbayes.terms.notation import Marked, plain
from symbayes.terms.probability import Probability
from symbayes.terms.relations import Relation


def posterior_blocks(sheet: Worksheet) -> tuple[Block, ...]:
    if (found := cases(sheet)) is not None:
        return table_blocks(sheet, found)
    groups = groups_of(sheet)
    if len(groups) == 1:
        return _linked(sheet, *groups[0])
    split = sheet.draft(Marked(Probability(sheet.unknowns, sheet.data), "posterior"))
    split.offer(beside(*(Probability(unknowns, data) for unknowns, data in groups)))
    blocks: list[Block] = [
        say("No factor of the model holds unknowns of two groups, so the groups stay independent:"),
        *split.display(),
    ]
    for unknowns, data in groups:
        blocks += _linked(sheet, unknowns, data)
    return tuple(blocks)


def groups_of(sheet: Worksheet) -> list[tuple[list[sp.Basic], list[sp.Basic]]]:
    """The unknowns and the data of each connected part of the model."""
    parts: list[set[sp.Basic]] = []
    for name in (*sheet.unknowns, *sheet.data):
        family = {name, *(getattr(parent, "base", parent) for parent in sheet.parents(name))}
        parts = [part for part in parts if not part & family] + [
            family.union(*(part for part in parts if part & family))
        ]
    groups = [([u for u in sheet.unknowns if u in part], [d for d in sheet.data if d in part]) for part in parts]
    return sorted((group for group in groups if group[0]), key=lambda group: sheet.unknowns.index(group[0][0]))


def _linked(sheet: Worksheet, unknowns: list[sp.Basic], data: list[sp.Basic]) -> tuple[Block, ...]:
    if len(unknowns) == 1 and not sheet.model.is_plate(unknowns[0]):
        opening = say("Keep only the factors that contain {}.", unknowns[0], aside=len(sheet.unknowns) == 1)
        return (opening, *Update(sheet, unknowns, data).blocks())
    update, pair = BayesRule(sheet, unknowns, data), len(unknowns) == 2 and all(map(sheet.is_scalar, unknowns))
    blocks: list[Block] = [
        say("The joint posterior is"),
        *(update.kernel_steps() if pair else update.density_steps()).display(),
    ]
    if pair:
        for inner, outer in (unknowns[::-1], unknowns):
            held, marginal = sheet.distribution(inner, (outer, *data)), sheet.distribution(outer, data)
            if _is_named(held) and _is_named(marginal):
                blocks += [say("With {} held fixed,", outer), *Update(sheet, [inner], (outer, *data)).blocks()]
                return (*blocks, *_marginal(sheet, outer, inner, data), *_marginal(sheet, inner, outer, data))
    blocks.append(
        say(
            "It has no name. The full conditional of each unknown, which is what a Gibbs sampler needs, "
            "keeps only the factors that contain it."
        )
    )
    for unknown in unknowns:
        blocks += [say("For {},", sheet.laws[unknown].variable), *full_conditional(sheet, unknown)]
    return tuple(blocks)


def full_conditional(sheet: Worksheet, variable: sp.Basic) -> tuple[Block, ...]:
    x = sheet.laws[variable].variable if variable in sheet.laws else variable
    given = (*(other for other in sheet.unknowns if other not in (x, getattr(x, "base", x))), *sheet.data)
    return Update(sheet, [x], given).blocks()


def _is_named(law: Distribution | None) -> bool:
    return law is not None and law.family is not None


def _marginal(sheet: Worksheet, x: sp.Basic, other: sp.Basic, data: list[sp.Basic]) -> tuple[Block, ...]:
    law = sheet.distribution(x, data)
    if law is None or law.family is None:
        return ()
    draft = sheet.draft(Marked(Probability(x, data), "posterior"))
    draft.offer(sheet.over_all(Probability([x, other], data), [other]), "sum rule")
    try:
        kernel = collected(
            sheet, law.density(x) if law.has_moments else plain(inference.kernel(x, data, sheet.facts)), [x]
        )
        if is_short(kernel, 90):
            draft.offer(
                Marked(sheet.shown(kernel), "posterior"),
                "the integral of a known kernel",
                relation=Relation.PROPORTIONAL,
            )
    except SymbayesError as error:
        left_out(error)
    named = say("which is the kernel of {}:", described(law))
    return (say("Integrating out {} leaves", other), *draft.display(), named, *distributed(sheet, x, data, law))
