"""The named rules of probability, as a normal form: quantities that the rules make equal come out alike.

| Rule                                      | Rewriting                                                  |
|-------------------------------------------|------------------------------------------------------------|
| the definition of variance, of covariance | Cov(X, Y | G) = E[XY | G] - E[X | G] E[Y | G]              |
| linearity                                 | sums, finite Sums and constants come out of E              |
| taking out what is known                  | E[f(G) X | G] = f(G) E[X | G]                              |
| iterated expectations                     | E[E[X | G, H] | G] = E[X | G]                              |
| the product rule (and so Bayes' rule)     | p(a | b) = p(a, b) / p(b)                                  |
| the sum rule                              | a joint summed over one variable; complements and unions   |
| the definition of expectation             | the sum of f(x) p(x | G) is E[f(X) | G]                    |
| independence, conditional independence    | stated, or read off the graph of the laws by d-separation  |
| the moments of the stated distribution    | E[X | parents] and E[X² | parents] from the law of X       |
"""

import sympy as sp

from symbayes.budget import remembered
from symbayes.context.context import Context
from symbayes.errors import LimitError
from symbayes.kernel.rules.moments import Rewriter


@remembered(512)
def normal_form(expr: sp.Basic, facts: Context) -> tuple[sp.Basic, tuple[str, ...]]:
    """An expression equal to `expr` wherever its moments exist, and the names of the rules that were used."""
    rewriter = Rewriter(facts, expr)
    try:
        return rewriter.normal(expr), tuple(rewriter.used)
    except (LimitError, RecursionError):
        return expr, ()
