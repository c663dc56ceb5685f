"""Powers, logarithms and Gamma functions of Forms. A base is taken apart only where the signs are known."""

from fractions import Fraction

import sympy as sp
from sympy.polys.rings import ring

from symbayes.algebra.monomials import ONE, ZERO, Arithmetic, Form, GiveUp, merged

_SIGN_DEPTH = 3
_LONGEST_RECURRENCE = 120


class Powers(Arithmetic):
    """Arithmetic that knows some quantities not to be negative."""

    def __init__(self) -> None:
        super().__init__()
        self._signs: dict[int, int] = {}
        self._facts: list[list[Form]] = []
        self._logarithms: dict[int, Form] = {}
        self._arguments: list[Form] = []
        self._gammas: list[Form] = []
        self._irreducibles: dict[int, Form] = {}
        self._e = self.unsigned(self.atom(sp.E))

    def unsigned(self, atom: Form) -> Form:
        """Record that an atom is never negative."""
        self._signs[atom.factors[0][0]] = 1
        return atom

    def assume(self, form: Form) -> None:
        """Record that `form >= 0`."""
        if len(form.factors) == 1 and form.factors[0][1] % 2 and not form.radicals:
            self._signs.setdefault(form.factors[0][0], 1 if form.coefficient > 0 else -1)
        if len(terms := self.expand(form)) > 1:
            self._facts.append(terms)

    def sign(self, form: Form, search: bool = True) -> int:
        """1 if `form >= 0` is certain, -1 if `form <= 0` is, and otherwise 0."""
        sign = -1 if form.coefficient < 0 else 1
        for number, power in form.factors:
            if power % 2:
                if search and number not in self._signs:
                    self._find_sign(number)
                sign *= self._signs.get(number, 0)
        return sign if all(self.sign(self.bases[base], search) > 0 for base, _, _ in form.radicals) else 0

    def _find_sign(self, number: int) -> None:
        terms = self.sums.get(number, (Form(Fraction(1), ((number, 1),)),))
        if number in self.sums:
            for piece in {piece for term in terms for piece in self.pieces(term)}:
                self.sign(piece)
        for sign in (1, -1):
            if self._is_sum_of_facts([term.times(sign) for term in terms], _SIGN_DEPTH):
                self._signs[number] = sign
                return

    def _is_sum_of_facts(self, terms: list[Form], depth: int) -> bool:
        """Whether taking away multiples of the facts leaves only terms that are plainly not negative."""
        doubtful = next((term for term in terms if self.sign(term, search=False) <= 0), None)
        if doubtful is None or not depth:
            return doubtful is None
        own = dict(doubtful.factors)
        for fact in self._facts:
            for part in fact:
                if part.radicals or any(not 0 < power <= own.get(number, 0) for number, power in part.factors):
                    continue
                multiple = self.divide(doubtful, part)
                if self.sign(multiple, search=False) > 0 and self._is_sum_of_facts(
                    merged([*terms, *(self.multiply(multiple, other).times(-1) for other in fact)]), depth - 1
                ):
                    return True
        return False

    def power(self, base: Form, exponent: Form) -> Form:
        whole = self.constant(exponent)
        if whole is not None and whole.denominator == 1:
            return self.product([(base, int(whole))])
        if base == ZERO:
            return ZERO if whole is not None and whole > 0 else self.function("zero to the", exponent)
        parts, rest = self._positive_parts(base)
        raised = [self.radical(part, self.multiply(power, exponent)) for part, power in parts]
        return self.multiply(*raised, self.radical(rest, exponent))

    def exp(self, exponent: Form) -> Form:
        powers, rest = [], []
        for term in self.expand(exponent):
            logs = [number for number, power in term.factors if power == 1 and number in self._logarithms]
            if len(logs) == 1:
                multiple = term._replace(factors=tuple(f for f in term.factors if f[0] != logs[0]))
                powers.append(self.power(self._logarithms[logs[0]], multiple))
            else:
                rest.append(term)
        return self.multiply(*powers, self.radical(self._e, self.add(rest) if powers else exponent))

    def log(self, form: Form) -> Form:
        if form == ZERO:
            raise GiveUp
        parts, rest = self._positive_parts(form)
        return self.add(self.multiply(power, self._log_atom(part)) for part, power in [*parts, (rest, ONE)])

    def _log_atom(self, form: Form) -> Form:
        if form in (ONE, self._e):
            return ZERO if form == ONE else ONE
        atom = self.function("log", form)
        self._logarithms[atom.factors[0][0]] = form
        return self.unsigned(atom) if form == Form(form.coefficient) and form.coefficient > 1 else atom

    def gamma(self, argument: Form) -> Form:
        """Γ as a rational multiple of one met before, where their arguments differ by a small whole number."""
        for known in self._gammas:
            shift = self.constant(self.subtract(argument, known))
            if shift is not None and shift.denominator == 1 and abs(shift) <= _LONGEST_RECURRENCE:
                steps = range(min(int(shift), 0), max(int(shift), 0))
                rising = [(self.add([known, Form(Fraction(k))]), 1 if shift > 0 else -1) for k in steps]
                return self.product([(self.function("gamma", known), 1), *rising])
        self._gammas.append(argument)
        atom = self.function("gamma", argument)
        return self.unsigned(atom) if self.sign(argument) > 0 else atom

    def function(self, name: object, *arguments: Form) -> Form:
        """A function of which nothing is known but that equal arguments give equal values."""
        return self.atom((name, *(self.index(self._arguments, a) for a in arguments)), self.symbols(*arguments))

    def _positive_parts(self, form: Form) -> tuple[list[tuple[Form, Form]], Form]:
        """Bases that are not negative, each with its exponent, and the factor of doubtful sign that is left."""
        form = self.product(
            [(form._replace(factors=()), 1), *((self._factored(number), power) for number, power in form.factors)]
        )
        size, rest = abs(form.coefficient), [ONE if form.coefficient > 0 else ONE.times(-1)]
        parts = [
            (ONE.times(int(prime)), ONE.times(int(power) * side))
            for whole, side in ((size.numerator, 1), (size.denominator, -1))
            for prime, power in _prime_powers(whole).items()
        ]
        for number, power in form.factors:
            factor = Form(Fraction(1), ((number, 1),))
            if sign := self.sign(factor):
                parts.append((factor.times(sign), ONE.times(power)))
                rest.append(ONE.times(sign if power % 2 else 1))
            elif power % 2:
                rest.append(self.product([(factor, power)]))
            else:
                parts.append((self.multiply(factor, factor), ONE.times(power // 2)))
        for radical in form.radicals:
            if self.sign(self.bases[radical[0]]) > 0:
                parts.append((self.bases[radical[0]], self.exponent(radical)))
            else:
                rest.append(Form(Fraction(1), (), (radical,)))
        return parts, self.multiply(*rest)

    def _factored(self, number: int) -> Form:
        """An atom or a sum as a product of irreducible ones."""
        whole = Form(Fraction(1), ((number, 1),))
        if number in self.sums and number not in self._irreducibles:
            terms = self.sums[number]
            radical = any(term.radicals for term in terms)
            self._irreducibles[number] = (self._associate(whole) if radical else self._polynomial(terms)) or whole
        return self._irreducibles.get(number, whole)

    def _associate(self, whole: Form) -> Form | None:
        """A sum as a multiple of one met before, as 1 + exp(-x) is of 1 + exp(x)."""
        terms = self.sums[whole.factors[0][0]]
        for number in [n for n in self._irreducibles if len(self.sums[n]) == len(terms)]:
            for term in terms:
                candidate = self.multiply(self.divide(term, self.sums[number][0]), self._irreducibles[number])
                if self.subtract(candidate, whole) == ZERO:
                    return candidate
        return None

    def _polynomial(self, terms: tuple[Form, ...]) -> Form | None:
        numbers = sorted({number for term in terms for number, _ in term.factors})
        degree = max(sum(power for _, power in term.factors) for term in terms)
        if not 1 < degree <= 16 or len(terms) > 40 or len(numbers) > 8:
            return None
        if max(abs(int(term.coefficient)) for term in terms).bit_length() > 200:  # factoring would search for primes
            return None
        polynomials = ring([f"x{k}" for k in numbers], sp.ZZ)[0]
        monomials = {tuple(dict(t.factors).get(k, 0) for k in numbers): int(t.coefficient) for t in terms}
        content, factors = polynomials(monomials).factor_list()

        def form(powers: tuple[int, ...], coefficient: int) -> Form:
            return Form(Fraction(int(coefficient)), tuple(p for p in zip(numbers, powers, strict=True) if p[1]))

        parts = [(self.add(form(*term) for term in factor.items()), power) for factor, power in factors]
        return self.product(parts).times(int(content))


def _prime_powers(whole: int) -> dict[int, int]:
    """Small primes by trial division; what is left over stands as if it were one."""
    found = {}
    for prime in sp.primerange(2, min(whole + 1, 1000)):
        if power := sp.multiplicity(prime, whole):
            found[prime], whole = power, whole // prime**power
    root, exact = sp.integer_nthroot(whole, 2)
    return found if whole == 1 else found | ({root: 2} if exact else {whole: 1})
