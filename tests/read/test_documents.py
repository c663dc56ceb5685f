"""Documents, up to the level of headings, prose and formulas."""

import json
import time

import pytest

from symbayes.errors import LimitError, ReadError
from symbayes.read.document import Heading, Maths, Prose
from symbayes.read.files import document_from_text, read_document


def maths(document):
    return [piece for piece in document.pieces if isinstance(piece, Maths)]


def spelt(formula):
    return "!" if formula.problem else "".join(token.text for token in formula.tokens if token.text != " ")


def formulas(text, suffix=".tex"):
    return [spelt(formula) for formula in maths(document_from_text(text, "a" + suffix))]


def prose(text, suffix):
    return "".join(p.text if isinstance(p, Prose) else "@" for p in document_from_text(text, "a" + suffix).pieces)


def signs(document):
    return [token.line for formula in maths(document) for token in formula.tokens if token.text == "="]


@pytest.mark.parametrize("suffix", [".tex", ".md", ".txt"])
@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (r"$a$ and \(b\), \[c\] $$d$$ $e$$f$", ["a", "b", "c", "d", "e", "f"]),
        (r"\begin{align*}a&=b\\[2mm]c\end{align*} \begin{alignat}{2}d\end{alignat}", [r"a&=b\\[2mm]c", "d"]),
        (r"$$\begin{align}a=b\end{align}$$", [r"\begin{align}a=b\end{align}"]),
        (r"\[ a \text{ if $x$} \] $b \text{ as $y$}$", [r"a\text{if$x$}", r"b\text{as$y$}"]),
        ("$ a = b $ and $n = $10 and $2 x$", ["a=b", "n=", "2x"]),
        (r"It is \$5, or $5 and $6, or $5-$10, so $x=1$.", ["x=1"]),
        ("It costs $40, and event $F$ costs $5.", ["F"]),
        ("\\begin{align}\na &= b\n\n\\\\ &= c\\end{align}", [r"a&=b\\&=c"]),
        ("$$\n\na = b\n\n$$\n\nNext we see\n\n$$c$$", ["a=b", "c"]),
        ("$$ a % = b\n = c $$", ["a=c"]),
        (r"\ensuremath{a=b} $\ensuremath{c^{2}}d$", ["a=b", "c^{2}d"]),
        ("Take df$col and df$row, so $x=1$.", ["x=1"]),
        # One missing delimiter costs one formula.
        ("Let $a = b and then $c = d$ holds, as $e$.", ["!", "c=d", "e"]),
        ("Let $a = b\n\nand $c = d$.", ["!", "c=d"]),
        ("$$a = b\n\nThen\n\n$$c = d$$ and $$e$$", ["!", "c=d", "e"]),
        ("$$a = b\nand so we have\n$$c = d$$", ["!", "c=d"]),
        ("$$a = b\n\n$$c = d$$\n\n$$e$$", ["!", "c=d", "e"]),
        ("$$a = b$ and $$c = d$$", ["!", "c=d"]),
        (r"\[ a = b and $c$ \[ d \]", ["!", "c", "d"]),
        (r"\begin{align} a \end{equation} $b$ \begin{align} c \end{align}", ["!", "b", "c"]),
        (r"$\frac{a}{b$ and $c$", [r"\frac{a}{b", "c"]),
    ],
)
def test_formulas_are_found(text, expected, suffix):
    assert formulas(text, suffix) == expected


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (r"\newcommand{\f}[2][n]{#1+#2} $\f{a} \f[m]b$", "n+am+b"),
        (r"\newcommand*\f{a}\renewcommand{\f}{b}\providecommand{\f}{c} $\f$", "b"),
        (r"\def\f#1#2{#2#1}\def\g(#1,#2){#1^#2} $\f ab\g(x,y)$", "bax^y"),
        (r"\let\old\log \renewcommand{\log}{\old_2} $\log x$", r"\log_2x"),
        (r"\DeclareMathOperator*{\V}{Var} $\V X$", r"\operatorname{Var}X"),
        (r"\DeclarePairedDelimiter\p{(}{)} $\p*{a}\p[\big]{b}$", r"\left(a\right)\left(b\right)"),
        (r"\NewDocumentCommand{\f}{O{k} m}{#1#2} $\f x$", "kx"),
        (r"$\newcommand{\f}{a} \f$", "a"),
        (r"\def\be{\begin{equation}}\def\ee{\end{equation}} \be a \ee", "a"),
        (r"\newenvironment{eq}{\begin{align*}}{\end{align*}} \begin{eq} a \end{eq}", "a"),
        (r"\newcommand{\eq}[1]{\[#1\]} \eq{a}", "a"),
        (r"\def\v{\sigma^2} $\frac\v n + \frac{1}\v \v$", r"\frac{\sigma^2}n+\frac{1}{\sigma^2}\sigma^2"),
        (r"\def\make#1{\def#1##1{##1+1}}\make\f $\f a$", "a+1"),
        (r"\def\f{\ifmmode a\else$a$\fi} $\f+1$", "a+1"),
        (r"\def\f@x{b}\def\g{a} $\f\g$", r"\fa"),
    ],
)
@pytest.mark.parametrize("suffix", [".tex", ".md"])
def test_macros(text, expected, suffix):
    assert formulas(text, suffix) == [expected]


def test_a_macro_does_not_run_into_the_next_letter():
    (formula,) = maths(document_from_text(r"\def\f#1{\alpha#1} $\f{x}$"))
    assert [token.text for token in formula.tokens if token.text != " "] == ["\\alpha", "x"]


@pytest.mark.parametrize(
    "definition",
    [
        r"\def\a{\a}",
        r"\def\a{x\b}\def\b{\a\a}",
        r"\def\b#1{\b{#1#1}}\def\a{\b x}",
        r"\def\a#1#2#3{}",
        "".join(rf"\def\{a}{{" + rf"\{b}" * 10 + "}" for a, b in zip("abcdefghi", "bcdefghij", strict=True)),
    ],
)
def test_a_bad_macro_costs_one_formula(definition):
    assert formulas(definition + r" $\a$ and $1=1$") == ["!", "1=1"]


def test_comments_and_code_are_skipped():
    latex = r"""\documentclass{article} \title{$t$} \begin{document} % $a$
        \verb|$b$| \begin{verbatim} $c$ \end{verbatim} \begin{tikzpicture} $d$ \end{tikzpicture}
        \iffalse $e$ \ifx a \fi $f$ \fi 5\% \url{a%20b} >{$}c<{$} $yes$ \end{document} $g$"""
    assert formulas(latex) == ["yes"]
    markdown = (
        "---\ntitle: $a$\nheader-includes:\n  - \\newcommand{\\y}{yes}\n---\n`d$b$c` <!-- $c$\n\n-->\n"
        "````{r}\n```\n$d$\n````\n\n    $e=1$\n\n- item\n\n    $\\y$\n\n"
        "5% $`g`$ $50% = h\\_1$ $x = `r 1`$\n```math\ni\n```"
    )
    assert formulas(markdown, ".Rmd") == ["yes", "g", r"50\%=h_1", "!", "i"]


def test_quotes_and_tables_in_markdown():
    assert formulas("> $$\n> a\n> = b\n> $$\n\n| $p(a\\|b)$ | $5 | $6 |\n\\\\(c\\\\)", ".md") == ["a=b", "p(a|b)", "c"]


@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"])
def test_lines_survive_expansion(newline):
    lines = [r"\newcommand{\eq}[2]{", "#2 =", "#1}", r"\[ \eq{a", "=b}{c}", "% =", r"= d \]"]
    assert signs(document_from_text(newline.join(lines), "a.tex")) == [4, 5, 7]


def test_lines_of_a_notebook_are_those_of_its_file():
    cells = [
        {"cell_type": "markdown", "source": ["$$a\n", "\n", "= b\n", "= c$$ $$d"]},
        {"cell_type": "code", "source": ["$x = 1$"], "outputs": [{"text": "$y = 1$"}]},
        {"cell_type": "markdown", "source": "$$e\n= f$$"},
    ]
    text = json.dumps({"cells": cells}, indent=1)
    document = document_from_text(text)
    lines = [k for k, line in enumerate(text.split("\n"), 1) if any(s in line for s in ("= b", "= c", "= f"))]
    assert signs(document) == lines
    assert [spelt(formula) for formula in maths(document)] == ["a=b=c", "!", "e=f"]
    assert document.sources[""][lines[0] - 1] == "= b"


@pytest.mark.parametrize("text", ["{", "[]", '{"cells": [{"cell_type": "markdown", "source": [1]}]}', "[" * 10**5])
def test_a_broken_notebook_is_refused(text):
    with pytest.raises(ReadError, match="notebook"):
        document_from_text(text, "a.ipynb")


@pytest.mark.parametrize(("comment", "suffix"), [("% symbayes: {}\n", ".tex"), ("<!-- symbayes: {} -->", ".md")])
def test_checking_can_be_switched_off(comment, suffix):
    text = f"$a$ {comment.format('off')} $b$ $c$ {comment.format('on')} $d$"
    assert [formula.checked for formula in maths(document_from_text(text, "a" + suffix))] == [True, False, False, True]


def test_prose_loses_its_markup_and_keeps_its_shape():
    latex = "The \\emph{rate}~is \\textbf{not {5\\%}}\\label{x}\n% gone\n$b$.\n\n"
    latex += "\\begin{tabular}{lc}a & b\\\\ c\\end{tabular}"
    assert prose(latex, ".tex") == "The rate is not 5%\n@.\n\na | b\nc\n"
    markdown = "A **[rate](http://x/a_(b)) of $b$**, _independent_ 2 * 3 a_b &amp; <b>c</b>\n\n|a|b|"
    assert prose(markdown, ".md") == "A rate of @, independent 2 * 3 a_b & c\n\n| a | b |\n"


def headings(text, suffix):
    found = [piece for piece in document_from_text(text, "a" + suffix).pieces if isinstance(piece, Heading)]
    ranks = sorted({heading.level for heading in found})
    assert ranks[0] == 1
    return [(heading.text, heading.kind, ranks.index(heading.level)) for heading in found]


def test_headings():
    latex = r"""\newtheorem{tm}{Theorem} \section*{The \emph{rate} $b$} \paragraph{Small}
        \begin{tm}[Bayes] \end{tm} \begin{proof} \begin{enumerate} \item[(a)] \end{enumerate} \end{proof}"""
    assert headings(latex, ".tex") == [
        ("The rate b", "section", 0),
        ("Small", "section", 1),
        ("Bayes", "theorem", 2),
        ("Proof", "proof", 3),
        ("(a)", "item", 4),
    ]
    markdown = "Top\n===\n## Find $a=1$ {#x}\n**Problem 2.** Go.\n\n1. one\n   - two\n$$\na\n===\n+ b\n$$"
    assert headings(markdown, ".md") == [
        ("Top", "section", 0),
        ("Find a=1", "section", 1),
        ("Problem 2", "problem", 2),
        ("1.", "item", 3),
        ("", "item", 4),
    ]
    assert formulas(markdown, ".md") == ["a=1", "a===+b"]


def test_included_files(tmp_path):
    folder = tmp_path / "paper"
    folder.mkdir()
    (tmp_path / "outside.tex").write_text("$secret$")
    (tmp_path / "macros.tex").write_text(r"\def\m{m}")
    (folder / "link.tex").symlink_to(tmp_path / "outside.tex")
    (folder / "mine.sty").write_text(r"\def\s{s}")
    (folder / "part.tex").write_text("\\def\\p{p}\n$\\m=1$ \\input{part}")
    main = r"\usepackage{amsmath,mine} \input{part} $\p\s$ \input{../outside} \include{link} \input{none} $z$"
    (folder / "main.tex").write_text(main, "utf-8-sig")
    document = read_document(folder / "main.tex", [tmp_path / "macros.tex"])
    found = maths(document)
    assert [spelt(formula) for formula in found] == ["m=1", "!", "ps", "!", "!", "!", "z"]
    assert (found[0].file, found[0].line, found[2].file) == ("part.tex", 2, "")
    assert "includes itself" in found[1].problem
    assert "outside" in found[3].problem and "outside" in found[4].problem
    assert document.sources["part.tex"][1].startswith("$\\m")


def test_files_that_are_not_text(tmp_path):
    (tmp_path / "wide.tex").write_text("$a$", "utf-16")
    with pytest.raises(ReadError, match="UTF-8"):
        read_document(tmp_path / "wide.tex")
    with pytest.raises(ReadError, match=r"none\.tex"):
        read_document(tmp_path / "none.tex")


def test_macros_have_a_budget_for_the_whole_document(monkeypatch):
    monkeypatch.setattr("symbayes.read.markup.expansion.MACRO_TOKENS", 1000)
    with pytest.raises(LimitError, match="macros"):
        document_from_text(r"\def\a{\a}" + r"$\a$ " * 100)


def test_long_notes_are_read_quickly():
    page = "\\section{A} Let $\\t > 0$ be the rate of it all.\n\\begin{align} a &= \\t^2 \\\\ &= b \\end{align}\n\n"
    started = time.process_time()
    assert len(formulas("\\def\\t{\\theta}\n" + page * 3000)) == 6000
    assert time.process_time() - started < 10
