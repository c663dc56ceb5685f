"""Certificates for the kernel: an integrand as a sum of multiples of declared densities."""

import sympy as sp

from symbayes.algebra.series import assumptions_of
from symbayes.algebra.simplify import product
from symbayes.algebra.statistics import Kernel
from symbayes.algebra.support import Support
from symbayes.calculus.recognition import recognise
from symbayes.calculus.splitting import summands
from symbayes.families import Dirichlet
from symbayes.kernel.integrals import Conditions, Domain, Part

_MOST_PARTS = 30


def propose(body: sp.Expr, x: sp.Basic, domain: Domain, conditions: Conditions) -> list[Part] | None:
    known = assumptions_of(conditions)
    if isinstance(domain, Support):
        return _parts(Kernel(body, x, domain, known))
    match = domain.updated(body, x, known) if isinstance(domain, Dirichlet) else None
    return [Part(match[1], match[0])] if match else None


def _parts(kernel: Kernel, depth: int = 3) -> list[Part] | None:
    """A density by itself is tried before one of its moments, so that as few axioms as possible are used."""
    x, shape = kernel.x, kernel.shape()
    for order in (0, 1, 2):
        rest = Kernel(shape / x**order, x, kernel.support, kernel.outer) if order else kernel
        match = recognise(rest)
        if match and not match.frame and not (order and match.truncation):
            return [
                Part(product([*(kernel.constants if order else ()), *match.powers], kernel.outer), match.member, order)
            ]
    terms = summands(kernel) if depth else None
    found: list[Part] = []
    for term in terms or ():
        parts = _parts(Kernel(term, x, kernel.support, kernel.outer), depth - 1)
        if parts is None or len(found) > _MOST_PARTS:
            return None
        found += (part._replace(constant=kernel.constant() * part.constant) for part in parts)
    return found or None
