"""The worked solution of a problem. It is written with the same verified steps as a proof."""

from symbayes.solve.worked.pages import worked_solution
from symbayes.solve.worked.plots import posterior_plot

__all__ = ["posterior_plot", "worked_solution"]
