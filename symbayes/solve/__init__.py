"""From a model to its posterior, the answers and the worked solution."""

from symbayes.solve.answers import Answer
from symbayes.solve.session import Posterior, posterior
from symbayes.solve.solution import Solution, solve

__all__ = ["Answer", "Posterior", "Solution", "posterior", "solve"]
