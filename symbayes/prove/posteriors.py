"""The derivation of a posterior, by the route that suits the model."""

import sympy as sp

from symbayes.errors import SymbayesError
from symbayes.families.writing import beside
from symbayes.infer import inference
from symbayes.prove.factors import BayesRule, collected
from symbayes.prove.statements import described, distributed
from symbayes.prove.tables import few_cases, table_blocks
from symbayes.prove.updating import Update
from symbayes.prove.worksheet import Blocks, Worksheet, left_out
from symbayes.prove.writing import is_concise, say
from symbayes.terms.notation import Marked, plain
from symbayes.terms.probability import Probability
from symbayes.terms.symbols import name_of


def posterior_blocks(sheet: Worksheet) -> Blocks:
    if (cases := few_cases(sheet)) is not None:
        return table_blocks(sheet, cases)
    groups, blocks = groups_of(sheet), []
    if len(groups) != 1:
        whole = Marked(Probability(sheet.unknowns, sheet.data), "posterior")
        split = sheet.one_step(whole, beside(*(Probability(*group) for group in groups)))
        blocks = [say("No factor of the model holds unknowns of two groups, so the groups stay independent:"), *split]
    return (*blocks, *(block for group in groups for block in _group(sheet, *group)))


def groups_of(sheet: Worksheet) -> list[tuple[list[sp.Basic], list[sp.Basic]]]:
    """The unknowns and the data of each connected part of the model."""
    parts: list[set[sp.Basic]] = []
    for name in (*sheet.unknowns, *sheet.data):
        linked = {name, *map(name_of, sheet.parents(name))}
        joined = linked.union(*(part for part in parts if part & linked))
        parts = [*(part for part in parts if not part & linked), joined]
    groups = [([u for u in sheet.unknowns if u in part], [d for d in sheet.data if d in part]) for part in parts]
    return sorted((group for group in groups if group[0]), key=lambda group: sheet.unknowns.index(group[0][0]))


def _group(sheet: Worksheet, unknowns: list[sp.Basic], data: list[sp.Basic]) -> Blocks:
    if len(unknowns) == 1 and not sheet.model.is_plate(unknowns[0]):
        opening = say("Keep only the factors that contain {}.", unknowns[0], aside=len(sheet.unknowns) == 1)
        return (opening, *Update(sheet, unknowns, data).blocks())
    is_pair = len(unknowns) == 2 and all(map(sheet.is_scalar, unknowns))
    blocks = [say("The joint posterior is"), *BayesRule(sheet, unknowns, data).steps(to_kernel=is_pair).display()]
    if is_pair:
        for inner, outer in (unknowns[::-1], unknowns):
            laws = sheet.distribution(inner, (outer, *data)), sheet.distribution(outer, data)
            if all(law is not None and law.family for law in laws):
                blocks += [say("With {} held fixed,", outer), *Update(sheet, [inner], (outer, *data)).blocks()]
                return (*blocks, *_marginal(sheet, outer, inner, data), *_marginal(sheet, inner, outer, data))
    gibbs = "The full conditional of each unknown, which is what a Gibbs sampler needs"
    blocks.append(say(f"It has no name. {gibbs}, keeps only the factors that contain it."))
    for unknown in unknowns:
        blocks += [say("For {},", sheet.laws[unknown].variable), *full_conditional(sheet, unknown)]
    return tuple(blocks)


def full_conditional(sheet: Worksheet, variable: sp.Basic) -> Blocks:
    x = sheet.laws[variable].variable if variable in sheet.laws else variable
    given = (*(other for other in sheet.unknowns if other not in (x, name_of(x))), *sheet.data)
    return Update(sheet, [x], given).blocks()


def _marginal(sheet: Worksheet, x: sp.Basic, other: sp.Basic, data: list[sp.Basic]) -> Blocks:
    law = sheet.distribution(x, data)
    if law is None or law.family is None:
        return ()
    draft = sheet.draft(Marked(Probability(x, data), "posterior"))
    draft.offer(sheet.over_all(Probability([x, other], data), [other]), "sum rule")
    try:
        density = law.density(x) if law.has_moments else plain(inference.kernel(x, data, sheet.facts))
        if is_concise(kernel := collected(sheet, density, [x]), 90):
            draft.scale(Marked(sheet.shown(kernel), "posterior"), "the integral of a known kernel")
    except SymbayesError as error:
        left_out(error)
    named = say("which is the kernel of {}:", described(law))
    return (say("Integrating out {} leaves", other), *draft.display(), named, *distributed(sheet, x, data, law))
