"""One declaration per distribution, and recognition. Families are tried in the order in which they are declared."""

# ruff: noqa: F401
# isort: off
from symbayes.families.distribution import Distribution, lookup
from symbayes.families.continuous import Beta, Exponential, Gamma, InverseGamma, Uniform
from symbayes.families.location import Cauchy, Laplace, LogNormal, Normal, StudentT, VonMises
from symbayes.families.lifetimes import Pareto
from symbayes.families.discrete import Bernoulli, Binomial, Geometric, NegativeBinomial, Poisson

# isort: on
from symbayes.algebra.support import Support
from symbayes.families.built import Affine, Discrete, Mixture, Truncated
from symbayes.families.formulas import Density, Flat, Jeffreys, Likelihood, Mass
from symbayes.families.joint import Joint
from symbayes.families.vectors import Categorical, Components, Dirichlet, Multinomial
