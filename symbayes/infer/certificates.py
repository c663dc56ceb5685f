"""Certificates for the kernel: an integrand as a sum of multiples of declared densities."""

import sympy as sp

from symbayes.algebra.assumptions import Assumptions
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
        return _parts(body, x, domain, known)
    match = domain.updated(body, x, known) if isinstance(domain, Dirichlet) else None
    return [Part(match[1], match[0])] if match else None


def _parts(body: sp.Expr, x: sp.Basic, support: Support, known: Assumptions, depth: int = 3) -> list[Part] | None:
    """A density by itself is tried before one of its moments, so that as few axioms as possible are used."""
    whole = Kernel(body, x, support, known)
    for order in (0, 1, 2):
        match = recognise(Kernel(body / x**order, x, support, known) if order else whole)
        if match and not match.frame and match.truncation in ((None,) if order else (None, support[:2])):
            return [Part(product(match.powers, known), match.member, order)]
    terms = summands(whole) if depth else None
    found: list[Part] = []
    for term in terms or ():
        parts = _parts(term, x, support, known, depth - 1)
        if parts is None or len(found) > _MOST_PARTS:
            return None
        found += (part._replace(constant=whole.constant() * part.constant) for part in parts)
    return found or None
