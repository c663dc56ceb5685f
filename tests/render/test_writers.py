"""Hand-built derivations that strain the page: long rows, long reasons, huge numbers and awkward text."""

import pickle
import re
from functools import partial
from html import unescape

import pytest
import sympy as sp

from symbayes.derivation.blocks import Display, Paragraph, Section, Statement, Table
from symbayes.derivation.steps import Chain, Status, Step, Verdict
from symbayes.render.derivation import Derivation, document
from symbayes.render.markup import columns
from symbayes.terms.notation import Marked
from symbayes.terms.probability import Probability
from symbayes.terms.relations import Claim, Relation

theta, x, y = sp.symbols("theta x y")
AWKWARD = r"50% of R&D_costs <b> $x$ \input{a} #1 ~ ^ -- [é] Łódź"


def chain(start, *rows, relation=Relation.EQUAL):
    steps = (Step(relation, expr, tuple(reason), partial(Verdict, Status.CONFIRMED)) for expr, *reason in rows)
    return Display(Chain(start, tuple(steps)))


def crowded():
    total = sp.Add(*((x - k) ** 2 / sp.Symbol(f"sigma2_{k}") for k in range(1, 25)))
    factors = sp.Mul(*(sp.gamma(theta + 100 * k) for k in range(1, 30)))
    wide = sp.Add(*(sp.Symbol(f"W_{k}") * sp.Symbol("Omega") for k in range(40)))
    huge = sp.Rational(3**400 + 1, 7**300)
    reason = ("a reason that goes on ", *["and on "] * 30, "since ", Claim(x, Relation.GREATER, theta), ".")
    shapes = [total, sp.exp(-total), factors / wide, sp.sqrt(wide), theta**wide, sp.Integral(factors, (theta, 0, 1))]
    cells = tuple((Marked(sp.Rational(k, 1001), "prior"),) for k in range(30))
    blocks = (
        chain(Probability(theta, y), *((Marked(shape, "likelihood"), "a short reason") for shape in shapes)),
        chain(wide, (x, *reason), (huge,)),
        chain(
            x, (sp.Add(*sp.symbols("a:j")), "a reason that has to be wrapped but can still stand beside its row, just")
        ),
        *(chain(x, (sp.Add(*sp.symbols(f"a:{k}")), "multiply out, drop constants")) for k in range(8, 20)),
        Statement(Claim(x, Relation.EQUAL, total), boxed=True),
        Paragraph(
            (
                "The data are ",
                Marked(sp.Tuple(*range(1000, 1300)), "prior"),
                " and ",
                sp.Tuple(*range(5000)),
                ", so ",
                sp.exp(-total),
            )
        ),
        Paragraph(("long" * 60, " ", Claim(x, Relation.EQUAL, huge))),
        Table(cells, (cells,) * 2),
        Table((("name",), ("words",)), (((wide,), reason),)),
        Table((("k",), ("square",)), tuple(((sp.Integer(k),), (sp.Integer(k * k),)) for k in range(80))),
    )
    return Derivation("Crowded", (Section("Everything", blocks),))


def exercise(title="Coins"):
    rows = chain(Probability(theta, y), (Marked(theta, "prior") * x, "first reason"), (theta * x, "second reason"))
    model = Section("Model", question=(Paragraph(("the model",)),))
    answer = Section("(a) Mean", (rows, Paragraph(("a remark",), aside=True)), (Paragraph(("find it",)),))
    return Derivation(title, (model, Section("Posterior", (rows,)), answer))


def test_nothing_reaches_the_margin(pdflatex):
    assert "4999" in pdflatex(crowded().latex())


def test_a_fragment_fits_a_standard_article_with_the_packages_that_it_lists(pdflatex):
    fragment = crowded().latex(fragment=True)
    preamble = "\n".join(re.findall(r"^%   (.*)", fragment, re.MULTILINE))
    assert "Crowded" in pdflatex(
        f"\\documentclass[11pt]{{article}}{preamble}\\begin{{document}}\n{fragment}\\end{{document}}"
    )


def test_a_broken_power_keeps_its_exponent_on_its_bracket():
    power = Marked(sp.Add(*sp.symbols("a:z")) ** theta, "prior")
    assert r"\bigr)^{\theta}" in Derivation("", (Section("", (Statement(power),)),)).latex()


def test_text_fits_its_width():
    lines = [line for line in crowded().text(width=80).splitlines() if "longlong" not in line]
    assert max(map(columns, lines)) <= 80


def test_all_of_the_html_is_typeset():
    assert "<code>" not in crowded().html()


def test_a_huge_number_is_rounded_and_the_sign_says_so():
    shown = Derivation("", (Section("", (chain(x, (sp.Rational(10**50 + 1, 3),)),)),)).text()
    assert shown.strip() == "x ≈ 3.33333333333 × 10⁴⁹"


def test_a_long_decimal_is_not_shown_as_a_fraction():
    values = sp.Tuple(sp.Rational("0.13436424411240122"), sp.Rational(3, 8))
    assert Derivation("", (Section("", (Statement(values),)),)).text().strip() == "(0.13436424411240122, 3/8)"


def test_users_text_prints_as_typed(pdflatex):
    derivation = exercise(AWKWARD + " θ ≤ 中")
    assert AWKWARD + " θ ≤ [U+4E2D]" in " ".join(pdflatex(derivation.latex()).split())
    assert unescape(re.search("<h2>([^<]*)</h2>", derivation.html())[1]) == derivation.title
    heading = derivation.markdown().splitlines()[0]
    assert "<" not in heading
    assert re.sub(r"\\(.)", r"\1", unescape(heading)) == f"## {derivation.title}"


def test_no_character_stops_pdflatex(pdflatex):
    codes = [*range(0x420), *range(0x1E00, 0x2300), *range(0xFB00, 0xFB07), *range(0xFF00, 0xFF60), 0x1F600]
    paragraphs = tuple(Paragraph((" ".join(map(chr, codes[k : k + 200])),)) for k in range(0, len(codes), 200))
    assert "[U+1F600]" in pdflatex(Derivation("", (Section("All", paragraphs),)).latex())


def test_text_cannot_command_a_terminal():
    assert "\x1b" not in exercise("a\x1b[2Jb").text()


@pytest.mark.parametrize("format", ["latex", "markdown", "html", "text"])
def test_a_question_sheet_has_no_solutions(format):
    sheet = document([exercise(), exercise("Dice")], format, solutions=False)
    assert [sheet.count(words) for words in ("the model", "find it", "Posterior", "reason<", "first")] == [
        2,
        2,
        0,
        0,
        0,
    ]


def test_brief_keeps_the_ends_of_a_chain_and_the_weaker_relation():
    steps = (*chain(x, (2 * y, "why"), relation=Relation.PROPORTIONAL).chain.steps, *chain(x, (y + theta,)).chain.steps)
    section = Section("", (Display(Chain(x, steps)), Paragraph(("a remark",), aside=True)))
    assert Derivation("", (section,)).text(brief=True).strip() == "x ∝ θ + y"


def test_pickling_keeps_what_is_written_unevaluated():
    written = sp.Mul(3, sp.Pow(2, 10**12, evaluate=False), sp.gamma(4, evaluate=False), evaluate=False)
    derivation = Derivation("", (Section("", (Statement(sp.Add(2, 2, written, evaluate=False)),)),))
    assert pickle.loads(pickle.dumps(derivation)).text().strip() == "2 + 2 + 3 · 2^(10¹²) Γ(4)"


def test_colour_can_be_switched_off():
    assert r"\textcolor{prior}{\theta}" in exercise().latex()
    assert "color" not in exercise().latex(colour=False) + exercise().markdown(colour=False)


def test_markdown_maths_suits_quarto_and_github():
    displays = re.findall(r"\$\$\n(.*?)\n\$\$", crowded().markdown(), re.DOTALL)
    assert len(displays) == 16
    assert set(re.findall(r"\\begin\{(.*?)\}", "".join(displays))) == {"aligned"}
    assert not re.search(r"\\[,{}]|\n\n|\n[-+=] ", "".join(displays))
