"""The sections of a worked solution, in order."""

import itertools
import string
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import partial
from typing import NamedTuple

import sympy as sp

from symbayes.budget import ASK, budget
from symbayes.derivation.blocks import Block, Paragraph, Section, Table
from symbayes.errors import SymbayesError, our_fault
from symbayes.families import Support
from symbayes.prove.posteriors import posterior_blocks
from symbayes.prove.predictive import Prediction
from symbayes.prove.statements import convention, the_model
from symbayes.prove.worksheet import Blocks, Worksheet, left_out
from symbayes.prove.writing import about, and_list, decimal, is_concise, say
from symbayes.read.problem.asks import read_ask
from symbayes.render.derivation import Derivation
from symbayes.solve.answers import Answer, answered, shortened
from symbayes.solve.setting import Setting
from symbayes.solve.worked.chances import ProbabilityWorking
from symbayes.solve.worked.distributions import DistributionWorking, jeffreys_blocks
from symbayes.solve.worked.locations import LocationWorking
from symbayes.solve.worked.moments import MomentWorking
from symbayes.solve.worked.plots import predictive_plots, updating_plots
from symbayes.solve.worked.working import Working, shown_answer
from symbayes.terms.notation import Marked, exact

_WORKINGS: dict[str, type[Working]] = {
    **dict.fromkeys(("E", "Var", "SD", "Cov", "Corr"), MomentWorking),
    **dict.fromkeys(("P", "evidence", "bayes_factor"), ProbabilityWorking),
    **dict.fromkeys(("mode", "median", "quantile", "interval", "hdi", "mle"), LocationWorking),
    **dict.fromkeys(("density", "conditional", "pseudocounts"), DistributionWorking),
}


class _Solved(NamedTuple):
    setting: Setting
    answers: Sequence[Answer]
    sheet: Worksheet


def worked_solution(models: Sequence[tuple[Setting, Sequence[Answer]]]) -> Derivation:
    """The page for a model with its answers, and then for those that it is compared with."""
    solved = [_Solved(setting, answers, Worksheet(setting.problem)) for setting, answers in models]
    sections = [section for each in solved for section in _sections(*each)]
    if len(solved) > 1:
        sections.append(_comparison(solved))
    fault = next((fault for each in solved for fault in each.sheet.faults), None)
    return Derivation(solved[0].sheet.problem.title or "Worked solution", tuple(sections), fault)


def _sections(setting: Setting, answers: Sequence[Answer], sheet: Worksheet) -> Iterator[Section]:
    problem, answers = sheet.problem, [answer for answer in answers if not _compares_models(answer)]
    asked = [new for new in sheet.predictions if any(arg.has(new) for answer in answers for arg in answer.ask.args)]
    model = the_model(sheet, asked)
    if problem.question and problem.label in ("", *problem.labels[:1]):
        model = (Paragraph((problem.question,)), *model)
    if setting.provisos:
        model += (say("For the posterior to be proper, assume {}.", and_list(setting.provisos)),)
    yield Section(f"Model: {problem.label}" if problem.label else "Model", question=model)
    for unknown in filter(sheet.uses_jeffreys, sheet.unknowns):
        yield Section("Jeffreys' prior", _guarded(sheet, partial(jeffreys_blocks, sheet, unknown)))
    if not (posterior := _guarded(sheet, partial(posterior_blocks, sheet))):
        law = shortened(setting.posterior) if setting.posterior.family else "of no named family"
        posterior = (say("The posterior is {}. No steps could be written for it.", law),)
    workings = [_WORKINGS.get(answer.ask.kind, Working)(sheet, answer) for answer in answers]
    plots = _guarded(sheet, lambda: updating_plots(sheet, _shade(workings, sheet.unknowns)))
    yield Section("Posterior", (*posterior, *plots))
    for new in asked:
        if any(a.ask.stage == "posterior" and a.ask.args[0].has(new) for a in answers if a.ask.args):
            yield Section("Posterior predictive", _guarded(sheet, partial(_predictive, sheet, new, workings)))
    labels = (letters for size in (1, 2, 3) for letters in itertools.product(string.ascii_lowercase, repeat=size))
    for letters, working in zip(labels, workings, strict=False):
        blocks = _guarded(sheet, working.blocks) or working.bare_answer()
        yield Section(f"({''.join(letters)}) {working.heading}", blocks, (working.question,))


def _guarded(sheet: Worksheet, passage: Callable[[], Iterable[Block]]) -> Blocks:
    """The blocks of a passage, or none. The answers are already known, so no failure in the working may lose them."""
    try:
        with budget(ASK):
            return tuple(passage())
    except SymbayesError as error:
        left_out(error)
    except Exception as error:
        sheet.faults.append(our_fault(error))
    return ()


def _shade(workings: list[Working], variables: tuple[sp.Basic, ...]) -> Support | None:
    """The first range that is asked about."""
    return next(filter(None, (working.shade for working in workings if tuple(working.variables) == variables)), None)


def _compares_models(answer: Answer) -> bool:
    return answer.ask.kind == "bayes_factor" and len(answer.ask.args) == 2


def _predictive(sheet: Worksheet, new: sp.Basic, workings: list[Working]) -> Blocks:
    """The predictive distribution, and the plug-in beside it."""
    blocks = Prediction(sheet, new).distribution()
    fixed = sheet.plugged_in(sheet.parents(new))
    plugin = sheet.distribution(new, map(exact, fixed)) if fixed else None
    if plugin is None or not plugin.has_moments or not is_concise(plugin):
        return blocks
    predictive = sheet.distribution(new, sheet.data)
    if plugin == predictive:
        return (*blocks, say("Plugging in the posterior mean gives the same distribution here.", aside=True))
    if any(exact(event) != event for event in fixed):
        plugin = plugin.func(*(decimal(arg) if arg.is_Rational and not arg.is_Integer else arg for arg in plugin.args))
    remark = "Plugging in the posterior mean would give {}{} and ignore what is still unknown."
    plots = predictive_plots(new, predictive, exact(plugin), _shade(workings, (new,)))
    return (*blocks, say(remark, Marked(sheet.shown(plugin), "plugin"), convention(plugin), aside=True), *plots)


def _comparison(solved: list[_Solved]) -> Section:
    """The models side by side, and the Bayes factors between them."""
    first = solved[0]
    columns = [k for k, answer in enumerate(first.answers) if not _compares_models(answer)]
    header = (("model",), ("posterior",), *(Working(first.sheet, first.answers[k]).subject for k in columns))
    rows = []
    for setting, answers, sheet in solved:
        law = sheet.shown(setting.posterior) if setting.posterior.has_moments else setting.posterior.family or "no name"
        rows.append(((sheet.problem.label,), (law,), *((shown_answer(sheet, answers[k]),) for k in columns)))
    settings = {each.sheet.problem.label: each.setting for each in solved}
    factors = list(filter(_compares_models, first.answers))
    questions = (say("Find the Bayes factor for {} against {}.", *map(str, answer.ask.args)) for answer in factors)
    blocks = (Table(header, tuple(rows)), *(_bayes_factor(first.sheet, answer, settings) for answer in factors))
    return Section("Comparison", blocks, (say("Compare the models."), *questions))


def _bayes_factor(sheet: Worksheet, answer: Answer, settings: Mapping[str, Setting]) -> Block:
    top, bottom = map(str, answer.ask.args)
    models = (settings[top], settings[bottom])
    try:
        evidences = [answered(read_ask("evidence()", model.problem), model, {}).expression for model in models]
    except SymbayesError as error:
        return say("The Bayes factor for {} against {} cannot be found: {}.", top, bottom, answer.error or str(error))
    sentence = "The probability of the data is {} under {} and {} under {}. Their ratio, the Bayes factor, is {}."
    above, below = (about(sheet.brief(evidence), evidence) for evidence in evidences)
    return say(sentence, above, top, below, bottom, about(shown_answer(sheet, answer), answer.expression))
