"""What someone meets in a SymPy session or a notebook."""

import pytest
import sympy as sp

import symbayes as sb

X, Y = sp.symbols("X Y")
SLIP = r"(a + b)^2 = a^2 + b^2"


def test_subpackages_do_not_hide_the_functions_of_the_same_names():
    import symbayes.check
    import symbayes.prove
    import symbayes.solve

    assert all(map(callable, (symbayes.check, symbayes.prove, symbayes.solve)))


def test_sympys_printers_keep_what_is_given():
    assert sp.latex(sb.Expectation(X, given=Y)) == r"\mathrm{E}[X \mid Y]"
    assert sp.pretty(sb.Variance(X, given=Y)) == "Var(X | Y)"


def test_sympy_prints_a_derivation_as_one_formula():
    printed = sp.latex(sb.Proof((X + 1) ** 2).equals(X**2 + 2 * X + 1).derivation)
    assert printed.split("\n") == [r"\begin{aligned}", "&(X + 1)^2 = X^2 + 2 X + 1", r"\end{aligned}"]


def test_check_takes_text_a_bare_formula_or_a_path(tmp_path):
    path = tmp_path / "work.md"
    path.write_text(f"So ${SLIP}$.")
    assert [sb.check(source).counts["wrong"] for source in (f"${SLIP}$", SLIP, path, str(path))] == [1] * 4
    assert sb.check(SLIP).steps[0].source == SLIP


@pytest.mark.parametrize("source", ["missing.tex", 0, None])
def test_check_refuses_what_is_not_a_document(source):
    with pytest.raises(sb.ReadError):
        sb.check(source)


def test_a_document_takes_posteriors():
    posteriors = [sb.posterior("p ~ Beta(1, 1)", "x ~ Binomial(3, p)", {"x": x}) for x in (0, 3)]
    written = sb.document(posteriors, "text")
    assert 0 < written.index("Beta(1, 4)") < written.index("Beta(4, 1)")
