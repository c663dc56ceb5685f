"""The identities that hold for any random variables, each from the definitions."""

import sympy as sp
from sympy import Integral

from symbayes.derivation.blocks import Block, Display, Section, Statement
from symbayes.families.writing import beside, over, power
from symbayes.prove.proof import Proof
from symbayes.prove.worksheet import Blocks, Sections
from symbayes.prove.writing import added, and_list, equality, less, prior_times, say
from symbayes.terms.notation import Labelled, Marked
from symbayes.terms.probability import Covariance, Expectation, Independent, Probability, Variance
from symbayes.terms.relations import Claim, Relation

Cov, E, p, Var = Covariance, Expectation, Probability, Variance
X, Y, Z, x, y, theta = sp.symbols("X Y Z x y theta")
later, new = sp.symbols("xprime x_new")
estimate, centre = sp.symbols("thetahat thetabar")


def _stated(proof: Proof, assuming: Block, *after: Block, before: Blocks = ()) -> Sections:
    """The claim of a proof, which is its two ends, after what it assumes; and then the proof."""
    is_proportional = any(step.relation is Relation.PROPORTIONAL for step in proof.steps)
    claim = Claim(proof.start, Relation.PROPORTIONAL if is_proportional else Relation.EQUAL, proof.last)
    blocks = (*before, Display(proof.chain), *after)
    return Section("Claim", question=(assuming, Statement(claim))), Section("Proof", blocks)


def _variables(*names: sp.Basic, needing: str) -> Block:
    return say("Let {} be random variables {}. Then", and_list(names), needing)


def iterated_expectations() -> Sections:
    proof = Proof(E(E(x, y)), random=[x, y])
    proof.equals(Integral(beside(E(x, y), p(y)), y), "definition of the outer mean")
    proof.equals(Integral(beside(Integral(x * p(x, y), x), p(y)), y), "definition of the inner mean")
    proof.equals(Integral(x * p([x, y]), x, y), "product rule")
    proof.equals(Integral(beside(x, Integral(p([x, y]), y)), x), "change the order")
    proof.equals(Integral(x * p(x), x), "sum rule")
    proof.equals(E(x), "definition of the mean")
    remark = say("For discrete variables, read each integral as a sum.", aside=True)
    return _stated(proof, _variables(x, y, needing="with finite means"), remark)


def total_variance() -> Sections:
    mean = E(X, Y)
    proof = Proof(Var(X), random=[X, Y])
    proof.equals(E((X - E(X)) ** 2), "definition of variance")
    proof.equals(added(E(X**2), less(E(X) ** 2)), "expand, linearity")
    proof.equals(added(E(E(X**2, Y)), less(E(mean) ** 2)), "iterated expectations, twice")
    proof.equals(added(E(added(Var(X, Y), mean**2)), less(E(mean) ** 2)), "definition of ", Var(X, Y))
    proof.equals(added(E(Var(X, Y)), E(mean**2), less(E(mean) ** 2)), "linearity")
    proof.equals(added(E(Var(X, Y)), Var(mean)), "definition of variance")
    gist = "The first term is the spread that is left once {} is known, and the second is the spread that {} explains."
    return _stated(proof, _variables(X, Y, needing="with finite variances"), say(gist, Y, Y, aside=True))


def total_covariance() -> Sections:
    a, b = E(X, Z), E(Y, Z)
    proof = Proof(Cov(X, Y), random=[X, Y, Z])
    proof.equals(E(beside(X - E(X), Y - E(Y))), "definition of covariance")
    proof.equals(added(E(X * Y), less(beside(E(X), E(Y)))), "expand, linearity")
    proof.equals(added(E(E(X * Y, Z)), less(beside(E(a), E(b)))), "iterated expectations")
    proof.equals(added(E(added(Cov(X, Y, Z), beside(a, b))), less(beside(E(a), E(b)))), "definition of ", Cov(X, Y, Z))
    proof.equals(added(E(Cov(X, Y, Z)), E(beside(a, b)), less(beside(E(a), E(b)))), "linearity")
    proof.equals(added(E(Cov(X, Y, Z)), Cov(a, b)), "definition of covariance")
    return _stated(proof, _variables(X, Y, Z, needing="with finite variances"))


def bayes() -> Sections:
    posterior, joint = Marked(p(theta, x), "posterior"), prior_times(p(theta), p(x, theta))
    proof = Proof(posterior)
    proof.equals(over(p([theta, x]), p(x)), "product rule")
    proof.equals(over(joint, p(x)), "product rule, the other way round")
    evidence = Proof(p(x))
    evidence.equals(Integral(p([theta, x]), theta), "sum rule")
    evidence.equals(Integral(joint, theta), "product rule")
    return _stated(
        proof,
        _variables(theta, x, needing="with a joint density, and let the data be possible"),
        say("The denominator comes from the numerator:"),
        Display(evidence.chain),
        say("It does not depend on {}, so", theta),
        Display(Proof(posterior).proportional(joint).chain, boxed=True),
    )


def sequential_updating() -> Sections:
    independence = Independent(later, x, theta)
    start = Marked(p(theta, [x, later]), "posterior")
    old = prior_times(p(theta), p(x, theta)).args
    proof = Proof(start, assume=[independence])
    proof.proportional(prior_times(p(theta), p([x, later], theta)), "Bayes' rule on all the data")
    proof.equals(beside(*old, Marked(p(later, [theta, x]), "likelihood")), "product rule")
    proof.equals(beside(*old, Marked(p(later, theta), "likelihood")), independence)
    proof.proportional(prior_times(p(theta, x), p(later, theta)), "Bayes' rule on the first batch")
    assuming = say("Let {} be the data so far and {} the new data, and assume {}. Then", x, later, independence)
    remark = "So the old posterior serves as the new prior, and the order and batching of the data do not matter."
    return _stated(proof, assuming, say(remark, aside=True))


def predictive_integral() -> Sections:
    independence, posterior = Independent(new, x, theta), Marked(p(theta, x), "posterior")
    proof = Proof(Marked(p(new, x), "predictive"), assume=[independence])
    proof.equals(Integral(p([new, theta], x), theta), "sum rule")
    proof.equals(Integral(beside(p(new, [theta, x]), posterior), theta), "product rule")
    proof.equals(Integral(beside(Marked(p(new, theta), "likelihood"), posterior), theta), independence)
    assuming = say("Let {} be the data and {} a new observation, and assume {}. Then", x, new, independence)
    return _stated(proof, assuming)


def squared_loss_split() -> Sections:
    random, where = [theta, x], {centre: E(theta, x)}
    error, miss = added(theta, -centre), added(estimate, -centre)
    cross = Proof(E(error, x), random=random, where=where)
    cross.equals(added(E(theta, x), -centre), centre, " is known given ", x)
    cross.equals(0, "definition of ", centre)
    proof = Proof(E(power(added(estimate, -theta), 2), x), random=random, where=where)
    proof.equals(E(power(added(miss, less(error)), 2), x), "add and subtract ", centre)
    square, gap, two = power(error, 2), power(miss, 2), sp.Integer(2)
    proof.equals(E(added(square, less(beside(two, miss, error)), gap), x), "expand the square")
    middle = less(beside(two, miss, Labelled(E(error, x), "zero")))
    proof.equals(added(E(square, x), middle, gap), "linearity, take out what is known")
    proof.equals(added(E(square, x), gap), "the cross term vanishes")
    proof.equals(added(Var(theta, x), gap), "definition of variance")
    setting = "Let {} have a finite variance given the data {}. Write {}, and let {} be any constant. Then"
    assuming = say(setting, theta, x, equality(centre, E(theta, x)), estimate)
    lemma = (say("The error of the posterior mean averages to zero:"), Display(cross.chain), say("So"))
    ending = (
        "The first term does not depend on the estimate. The second is a square, which is zero only at {}: "
        "the posterior mean minimises the expected squared loss."
    )
    return _stated(proof, assuming, say(ending, centre), before=lemma)
