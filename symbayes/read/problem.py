"""Problems, from a file or from their parts."""

from symbayes.read.model import Ask, Problem

__all__ = ["Ask", "Problem"]
