"""The sections of a worked solution, in order."""

import itertools
import string
from collections.abc import Callable, Iterator
from functools import partial
from typing import TYPE_CHECKING

import sympy as sp

from symbayes.budget import ASK, budget
from symbayes.derivation.blocks import Block, Paragraph, Section, Table
from symbayes.errors import SymbayesError, our_fault
from symbayes.families import Support
from symbayes.prove.posteriors import posterior_blocks
from symbayes.prove.predictive import Prediction
from symbayes.prove.statements import convention, the_model
from symbayes.prove.worksheet import Worksheet, left_out
from symbayes.prove.writing import about, decimal, is_short, listed, say
from symbayes.render.derivation import Derivation
from symbayes.solve.answers import Answer, shortened
from symbayes.solve.worked.chances import Chance
from symbayes.solve.worked.distributions import Shape, jeffreys_blocks
from symbayes.solve.worked.locations import Location
from symbayes.solve.worked.moments import Moment
from symbayes.solve.worked.plots import predictive_plots, updating_plots
from symbayes.solve.worked.working import Working, plugged_in, shown_answer
from symbayes.terms.notation import Marked, exact

if TYPE_CHECKING:
    from symbayes.solve.solution import Solution

_WORKINGS: dict[str, type[Working]] = {
    **dict.fromkeys(("E", "Var", "SD", "Cov", "Corr"), Moment),
    **dict.fromkeys(("P", "evidence", "bayes_factor"), Chance),
    **dict.fromkeys(("mode", "median", "quantile", "interval", "hdi", "mle"), Location),
    **dict.fromkeys(("density", "conditional", "pseudocounts"), Shape),
}


def worked_solution(solution: "Solution") -> Derivation:
    problem = solution.problem
    title = problem.title or "Worked solution"
    solutions = (solution, *solution.alternatives)
    sheets = [Worksheet(each.problem) for each in solutions]
    sections = [section for pair in zip(solutions, sheets, strict=True) for section in _sections(*pair)]
    if solution.alternatives:
        sections.append(_comparison(solutions, sheets))
    return Derivation(title, tuple(sections), next((fault for each in sheets for fault in each.faults), None))


def _sections(solution: "Solution", sheet: Worksheet) -> Iterator[Section]:
    problem = solution.problem
    answers = [answer for answer in solution.answers if not _compares_models(answer)]
    asked = [new for new in sheet.predictions if any(arg.has(new) for answer in answers for arg in answer.ask.args)]
    story = (Paragraph((problem.question,)),) if problem.question and problem.label in ("", *problem.labels[:1]) else ()
    provisos = solution.posterior.provisos
    assumed = (say("For the posterior to be proper, assume {}.", listed(provisos)),) if provisos else ()
    yield Section(
        f"Model: {problem.label}" if problem.label else "Model", question=(*story, *the_model(sheet, asked), *assumed)
    )
    for unknown in filter(sheet.uses_jeffreys, sheet.unknowns):
        yield Section("Jeffreys' prior", _guarded(sheet, partial(jeffreys_blocks, sheet, unknown)))
    posterior = _guarded(sheet, lambda: posterior_blocks(sheet)) or (_posterior_in_words(solution),)
    workings = [_WORKINGS.get(answer.ask.kind, Working)(sheet, answer) for answer in answers]
    yield Section(
        "Posterior",
        (*posterior, *_guarded(sheet, lambda: updating_plots(sheet, _shade(workings, sheet.unknowns)))),
    )
    for new in asked:
        if any(a.ask.stage == "posterior" and a.ask.args[0].has(new) for a in answers if a.ask.args):
            yield Section("Posterior predictive", _guarded(sheet, partial(_predictive, sheet, new, workings)))
    labels = (
        "".join(letters) for size in (1, 2, 3) for letters in itertools.product(string.ascii_lowercase, repeat=size)
    )
    for label, working in zip(labels, workings, strict=False):
        yield Section(
            f"({label}) {working.heading}",
            _guarded(sheet, working.blocks) or working.bare_answer(),
            (working.question,),
        )


def _guarded(sheet: Worksheet, passage: Callable[[], tuple[Block, ...]]) -> tuple[Block, ...]:
    """The blocks of a passage, or none. The answers are already known, so no failure in the working may lose them."""
    try:
        with budget(ASK):
            return passage()
    except SymbayesError as error:
        left_out(error)
    except Exception as error:
        sheet.faults.append(our_fault(error))
    return ()


def _posterior_in_words(solution: "Solution") -> Block:
    law = solution.posterior.distribution
    return say(
        "The posterior is {}. No steps could be written for it.", shortened(law) if law.family else "of no named family"
    )


def _shade(workings: list[Working], variables: tuple[sp.Basic, ...]) -> Support | None:
    """The first range that is asked about."""
    return next(filter(None, (working.shade for working in workings if tuple(working.variables) == variables)), None)


def _compares_models(answer: Answer) -> bool:
    return answer.ask.kind == "bayes_factor" and len(answer.ask.args) == 2


def _predictive(sheet: Worksheet, new: sp.Basic, workings: list[Working]) -> tuple[Block, ...]:
    """The predictive distribution, and the plug-in beside it."""
    blocks = Prediction(sheet, new).distribution()
    fixed = plugged_in(sheet, sheet.parents(new))
    plugin = sheet.distribution(new, map(exact, fixed)) if fixed else None
    if plugin is None or not plugin.has_moments or not is_short(plugin):
        return blocks
    predictive = sheet.distribution(new, sheet.data)
    if plugin == predictive:
        return (*blocks, say("Plugging in the posterior mean gives the same distribution here.", aside=True))
    if any(exact(event) != event for event in fixed):
        plugin = plugin.func(*(decimal(arg) if arg.is_Rational and not arg.is_Integer else arg for arg in plugin.args))
    remark = "Plugging in the posterior mean would give {}{} and ignore what is still unknown."
    plots = predictive_plots(new, predictive, exact(plugin), _shade(workings, (new,)))
    return (*blocks, say(remark, Marked(sheet.shown(plugin), "plugin"), convention(plugin), aside=True), *plots)


def _comparison(solutions: tuple["Solution", ...], sheets: list[Worksheet]) -> Section:
    """The models side by side, and the Bayes factors between them."""
    first = solutions[0]
    columns = [k for k, answer in enumerate(first.answers) if not _compares_models(answer)]
    header = (("model",), ("posterior",), *(Working(sheets[0], first.answers[k]).subject for k in columns))
    rows = []
    for solution, sheet in zip(solutions, sheets, strict=True):
        posterior = solution.posterior.distribution
        named = sheet.shown(posterior) if posterior.has_moments else posterior.family or "no name"
        rows.append(
            ((solution.problem.label,), (named,), *((shown_answer(sheet, solution.answers[k]),) for k in columns))
        )
    blocks: list[Block] = [Table(header, tuple(rows))]
    questions = [say("Compare the models.")]
    by_label = {solution.problem.label: solution for solution in solutions}
    for answer in filter(_compares_models, first.answers):
        top, bottom = map(str, answer.ask.args)
        questions.append(say("Find the Bayes factor for {} against {}.", top, bottom))
        try:
            evidences = [by_label[label].posterior.answer("evidence()").expression for label in (top, bottom)]
        except SymbayesError as error:
            blocks.append(
                say("The Bayes factor for {} against {} cannot be found: {}.", top, bottom, answer.error or str(error))
            )
            continue
        sentence = "The probability of the data is {} under {} and {} under {}. Their ratio, the Bayes factor, is {}."
        above, below = (about(sheets[0].brief(evidence), evidence) for evidence in evidences)
        factor = about(shown_answer(sheets[0], answer), answer.expression)
        blocks.append(say(sentence, above, top, below, bottom, factor))
    return Section("Comparison", tuple(blocks), tuple(questions))
