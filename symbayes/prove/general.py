"""The identities that hold for any random variables, each from the definitions."""

import sympy as sp
from sympy import Integral

from symbayes.derivation.blocks import Block, Display, Section, Statement
from symbayes.families.writing import beside, over, power
from symbayes.prove.proof import Proof
from symbayes.prove.writing import added, equation, less, listed, say
from symbayes.terms.notation import Labelled, Marked
from symbayes.terms.probability import Covariance as Cov
from symbayes.terms.probability import Expectation as E
from symbayes.terms.probability import Independent
from symbayes.terms.probability import Probability as p
from symbayes.terms.probability import Variance as Var
from symbayes.terms.relations import Claim, Relation

X, Y, Z, x, y, theta = sp.symbols("X Y Z x y theta")
later, new = sp.symbols("xprime x_new")
estimate, centre = sp.symbols("thetahat thetabar")


def claimed(proof: Proof, *assuming: Block) -> Section:
    """The claim of a proof, which is its two ends, after what it assumes."""
    relations = {step.relation for step in proof.steps}
    relation = Relation.PROPORTIONAL if Relation.PROPORTIONAL in relations else Relation.EQUAL
    return Section("Claim", question=(*assuming, Statement(Claim(proof.start, relation, proof.last))))


def _variables(*names: sp.Basic, needing: str) -> Block:
    return say("Let {} be random variables {}. Then", listed(names), needing)


def iterated_expectations() -> tuple[Section, ...]:
    proof = Proof(E(E(x, y)), random=[x, y])
    proof.equals(Integral(beside(E(x, y), p(y)), y), "definition of the outer mean")
    proof.equals(Integral(beside(Integral(x * p(x, y), x), p(y)), y), "definition of the inner mean")
    proof.equals(Integral(x * p([x, y]), x, y), "product rule")
    proof.equals(Integral(beside(x, Integral(p([x, y]), y)), x), "change the order")
    proof.equals(Integral(x * p(x), x), "sum rule")
    proof.equals(E(x), "definition of the mean")
    remark = say("For discrete variables, read each integral as a sum.", aside=True)
    return claimed(proof, _variables(x, y, needing="with finite means")), Section(
        "Proof", (Display(proof.chain), remark)
    )


def total_variance() -> tuple[Section, ...]:
    mean = E(X, Y)
    proof = Proof(Var(X), random=[X, Y])
    proof.equals(E((X - E(X)) ** 2), "definition of variance")
    proof.equals(added(E(X**2), less(E(X) ** 2)), "expand, linearity")
    proof.equals(added(E(E(X**2, Y)), less(E(mean) ** 2)), "iterated expectations, twice")
    proof.equals(added(E(added(Var(X, Y), mean**2)), less(E(mean) ** 2)), "definition of ", Var(X, Y))
    proof.equals(added(E(Var(X, Y)), E(mean**2), less(E(mean) ** 2)), "linearity")
    proof.equals(added(E(Var(X, Y)), Var(mean)), "definition of variance")
    remark = say(
        "The first term is the spread that is left once {} is known, and the second is the spread that {} explains.",
        Y,
        Y,
        aside=True,
    )
    return claimed(proof, _variables(X, Y, needing="with finite variances")), Section(
        "Proof", (Display(proof.chain), remark)
    )


def total_covariance() -> tuple[Section, ...]:
    a, b = E(X, Z), E(Y, Z)
    proof = Proof(Cov(X, Y), random=[X, Y, Z])
    proof.equals(E(beside(X - E(X), Y - E(Y))), "definition of covariance")
    proof.equals(added(E(X * Y), less(beside(E(X), E(Y)))), "expand, linearity")
    proof.equals(added(E(E(X * Y, Z)), less(beside(E(a), E(b)))), "iterated expectations")
    proof.equals(added(E(added(Cov(X, Y, Z), beside(a, b))), less(beside(E(a), E(b)))), "definition of ", Cov(X, Y, Z))
    proof.equals(added(E(Cov(X, Y, Z)), E(beside(a, b)), less(beside(E(a), E(b)))), "linearity")
    proof.equals(added(E(Cov(X, Y, Z)), Cov(a, b)), "definition of covariance")
    return claimed(proof, _variables(X, Y, Z, needing="with finite variances")), Section(
        "Proof", (Display(proof.chain),)
    )


def bayes() -> tuple[Section, ...]:
    prior, likelihood, posterior = (
        Marked(p(theta), "prior"),
        Marked(p(x, theta), "likelihood"),
        Marked(p(theta, x), "posterior"),
    )
    proof = Proof(posterior)
    proof.equals(over(p([theta, x]), p(x)), "product rule")
    proof.equals(over(beside(prior, likelihood), p(x)), "product rule, the other way round")
    evidence = Proof(p(x))
    evidence.equals(Integral(p([theta, x]), theta), "sum rule")
    evidence.equals(Integral(beside(prior, likelihood), theta), "product rule")
    kernel = Proof(posterior).proportional(beside(prior, likelihood))
    blocks = (
        Display(proof.chain),
        say("The denominator comes from the numerator:"),
        Display(evidence.chain),
        say("It does not depend on {}, so", theta),
        Display(kernel.chain, boxed=True),
    )
    return claimed(proof, _variables(theta, x, needing="with a joint density, and let the data be possible")), Section(
        "Proof", blocks
    )


def sequential_updating() -> tuple[Section, ...]:
    screened = Independent(later, x, theta)
    start = Marked(p(theta, [x, later]), "posterior")
    prior, old, fresh = (
        Marked(p(theta), "prior"),
        Marked(p(x, theta), "likelihood"),
        Marked(p(later, theta), "likelihood"),
    )
    proof = Proof(start, assume=[screened])
    proof.proportional(beside(prior, Marked(p([x, later], theta), "likelihood")), "Bayes' rule on all the data")
    proof.equals(beside(prior, old, Marked(p(later, [theta, x]), "likelihood")), "product rule")
    proof.equals(beside(prior, old, fresh), screened)
    proof.proportional(beside(Marked(p(theta, x), "prior"), fresh), "Bayes' rule on the first batch")
    assuming = say("Let {} be the data so far and {} the new data, and assume {}. Then", x, later, screened)
    remark = say(
        "So the old posterior serves as the new prior, and the order and batching of the data do not matter.",
        aside=True,
    )
    return claimed(proof, assuming), Section("Proof", (Display(proof.chain), remark))


def predictive_integral() -> tuple[Section, ...]:
    screened, posterior = Independent(new, x, theta), Marked(p(theta, x), "posterior")
    proof = Proof(Marked(p(new, x), "predictive"), assume=[screened])
    proof.equals(Integral(p([new, theta], x), theta), "sum rule")
    proof.equals(Integral(beside(p(new, [theta, x]), posterior), theta), "product rule")
    proof.equals(Integral(beside(Marked(p(new, theta), "likelihood"), posterior), theta), screened)
    assuming = say("Let {} be the data and {} a new observation, and assume {}. Then", x, new, screened)
    return claimed(proof, assuming), Section("Proof", (Display(proof.chain),))


def squared_loss() -> tuple[Section, ...]:
    random, where = [theta, x], {centre: E(theta, x)}
    error, miss = added(theta, -centre), added(estimate, -centre)
    cross = Proof(E(error, x), random=random, where=where)
    cross.equals(added(E(theta, x), -centre), centre, " is known given ", x)
    cross.equals(0, "definition of ", centre)
    proof = Proof(E(power(added(estimate, -theta), 2), x), random=random, where=where)
    proof.equals(E(power(added(miss, less(error)), 2), x), "add and subtract ", centre)
    proof.equals(
        E(added(power(error, 2), less(beside(sp.Integer(2), miss, error)), power(miss, 2)), x), "expand the square"
    )
    middle = less(beside(sp.Integer(2), miss, Labelled(E(error, x), "zero")))
    proof.equals(added(E(power(error, 2), x), middle, power(miss, 2)), "linearity, take out what is known")
    proof.equals(added(E(power(error, 2), x), power(miss, 2)), "the cross term vanishes")
    proof.equals(added(Var(theta, x), power(miss, 2)), "definition of variance")
    assuming = say(
        "Let {} have a finite variance given the data {}. Write {}, and let {} be any constant. Then",
        theta,
        x,
        equation(centre, E(theta, x)),
        estimate,
    )
    blocks = (
        say("The error of the posterior mean averages to zero:"),
        Display(cross.chain),
        say("So"),
        Display(proof.chain),
        say(
            "The first term does not depend on the estimate. The second is a square, which is zero only at {}: "
            "the posterior mean minimises the expected squared loss.",
            centre,
        ),
    )
    return claimed(proof, assuming), Section("Proof", blocks)
