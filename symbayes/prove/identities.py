"""The identities that symbayes proves, each in general and then on a model."""

from collections.abc import Callable
from difflib import get_close_matches
from typing import NamedTuple

from symbayes.derivation.blocks import Section
from symbayes.errors import ModelError, ReadError
from symbayes.families.writing import beside
from symbayes.prove import general, losses
from symbayes.prove.average import weighted_average
from symbayes.prove.posteriors import posterior_blocks
from symbayes.prove.predictive import Prediction
from symbayes.prove.statements import the_model
from symbayes.prove.worksheet import Sections, Worksheet, problem_of
from symbayes.prove.writing import coloured, prior_times, say, varying
from symbayes.read.problem import make_problem
from symbayes.read.problem.model import Problem
from symbayes.render.derivation import Derivation
from symbayes.terms.probability import Conditional, Probability
from symbayes.terms.relations import Relation

_COIN = ("theta ~ Beta(2, 2)", "x ~ Binomial(3, theta)", {"x": 2})
_THREE_COINS = ("theta ~ Discrete({1/4: 1/4, 1/2: 1/2, 3/4: 1/4})", "x ~ Binomial(4, theta)", {"x": 4})


class Identity(NamedTuple):
    """`general` proves it for any random variables, and `on_model` for a model, which is `example` if one is needed."""

    title: str
    summary: str
    general: Callable[[], Sections] | None
    on_model: Callable[[Problem], Sections] | None
    example: tuple = _COIN


def _modelled(sections: Callable[[Worksheet], Sections], predicting: bool = False) -> Callable[[Problem], Sections]:
    """The model and its posterior, and then these sections."""

    def on_model(problem: Problem) -> Sections:
        sheet = Worksheet(problem, rounds=False)
        model = the_model(sheet, sheet.predictions[:1] if predicting else ())
        posterior = Section("Posterior", posterior_blocks(sheet))
        rest = sections(sheet)
        claim = [block for section in rest for block in section.question]
        opening = Section("Claim" if claim else "Example", question=(*model, *claim))
        return (opening, posterior, *(section for section in rest if not section.question))

    return on_model


def _predictive_mean(sheet: Worksheet) -> Sections:
    draft = Prediction(sheet).mean()
    draft.arrive(sheet.value(draft.start.args[0]))
    return (Section("Predictive mean", (say("Everything is now conditional on the data."), *draft.display())),)


def _predictive_variance(sheet: Worksheet) -> Sections:
    prediction = Prediction(sheet)
    draft = prediction.variance(in_full=True)
    draft.arrive(sheet.value(draft.start.args[0]))
    remark = say("Sampling noise would remain even if the parameter were known. More data reduce only the second term.")
    variance = Section("Predictive variance", (*draft.display(), remark, *prediction.variance_by_definition()))
    return (*_predictive_mean(sheet), variance)


def _predictive_distribution(sheet: Worksheet) -> Sections:
    return (Section("Posterior predictive", Prediction(sheet).distribution(in_full=True)),)


def _one_more(sheet: Worksheet) -> Sections:
    x, new = sheet.unknowns[0], Prediction(sheet).new
    if len(sheet.unknowns) > 1 or sheet.model.is_plate(x):
        raise ModelError("sequential updating is shown on a model with one unknown")
    given = (*sheet.data, new)
    before, after = sheet.distribution(x, sheet.data), sheet.distribution(x, given)
    draft = sheet.draft(Probability(x, given))
    draft.proportional(prior_times(Probability(x, sheet.data), Probability(new, x)), "as above")
    claim = sheet.draft(Conditional(x, given))
    if before is not None and after is not None and after.has_moments and not after.vectors:
        prior, likelihood = sheet.shown(before).written(x), sheet.laws[new].distribution.written(new)
        kernels = coloured(varying(prior, [x]), "prior"), coloured(varying(likelihood, [x]), "likelihood")
        draft.scale(beside(*kernels), "the two kernels")
        claim.offer(sheet.shown(after), relation=Relation.DISTRIBUTED)
    return (Section("Updating once more", (*draft.display(), *claim.display(boxed=True))),)


IDENTITIES = {
    "bayes": Identity("Bayes' theorem", "Bayes' theorem from the product rule", general.bayes, _modelled(lambda _: ())),
    "sequential-updating": Identity(
        "Sequential updating",
        "yesterday's posterior is today's prior",
        general.sequential_updating,
        _modelled(_one_more, True),
    ),
    "weighted-average": Identity(
        "The posterior mean as a weighted average",
        "the posterior mean lies between the prior mean and the MLE",
        None,
        weighted_average,
    ),
    "predictive": Identity(
        "The posterior predictive distribution",
        "the sampling model averaged over the posterior",
        general.predictive_integral,
        _modelled(_predictive_distribution, True),
    ),
    "iterated-expectations": Identity(
        "The law of iterated expectations",
        "E[E[X | Y]] = E[X], and the predictive mean",
        general.iterated_expectations,
        _modelled(_predictive_mean, True),
    ),
    "total-variance": Identity(
        "The law of total variance",
        "Var(X) = E[Var(X | Y)] + Var(E[X | Y]), and the predictive variance",
        general.total_variance,
        _modelled(_predictive_variance, True),
    ),
    "total-covariance": Identity(
        "The law of total covariance", "the same split for Cov(X, Y)", general.total_covariance, None
    ),
    "squared-loss": Identity(
        "Squared loss and the posterior mean",
        "the posterior mean minimises squared loss",
        general.squared_loss_split,
        _modelled(losses.squared_loss),
    ),
    "absolute-loss": Identity(
        "Absolute loss and the posterior median",
        "the posterior median minimises absolute loss",
        None,
        _modelled(losses.absolute_loss),
    ),
    "zero-one-loss": Identity(
        "0-1 loss and the posterior mode",
        "the mode of a discrete posterior minimises 0-1 loss",
        None,
        _modelled(losses.zero_one_loss),
        _THREE_COINS,
    ),
}


def prove(identity: str, model: object = None) -> Derivation:
    """The proof of an identity, carried on to a model if one is given: a problem file, a posterior or a solution.

    >>> import symbayes as sb
    >>> {str(step.verdict.status) for step in sb.prove("total-variance").steps}
    {'proved'}
    >>> post = sb.posterior("rate ~ Gamma(a, b)", "y[i] ~ Poisson(rate)")
    >>> sb.prove("weighted-average", post).title
    'The posterior mean as a weighted average'
    """
    name = "-".join(str(identity).lower().replace("_", " ").split())
    if name not in IDENTITIES:
        near = get_close_matches(name, IDENTITIES, n=1)
        hint = f"did you mean {near[0]}?" if near else f"the identities are {', '.join(IDENTITIES)}"
        raise ReadError(f"unknown identity {str(identity)[:60]!r}; {hint}")
    found = IDENTITIES[name]
    if model is not None and found.on_model is None:
        raise ModelError(f"{name} is proved for any random variables, and takes no model")
    sections = found.general() if found.general else ()
    if found.on_model and (model is not None or not sections):
        sections += found.on_model(make_problem(*found.example) if model is None else problem_of(model))
    return Derivation(found.title, sections)
