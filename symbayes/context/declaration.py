"""What a distribution declares of itself. These are the kernel's axioms, and the tests hold each to quadrature."""

from typing import Any

import sympy as sp

FAMILIES: list[Any] = []


class Declaration(sp.Basic):
    """The part of a `Distribution` that needs no solver."""
