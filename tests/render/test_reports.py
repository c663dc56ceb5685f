"""How findings are shown. The findings are built by hand, so that these tests do not depend on the checker."""

import json
import os
import re
import subprocess

import pytest
import sympy as sp

from symbayes.derivation.steps import Counterexample, Status
from symbayes.render import diagnostics
from symbayes.render.findings import Finding
from symbayes.render.report import Report
from symbayes.terms.relations import Relation

a, b = sp.symbols("a b")
HOSTILE = "<script>document.title = 'ran'</script>%0A\n::error::x"


def finding(line, verdict, message="", left="a", right="b", chain=0, **more):
    return Finding(line, Status(verdict), message, Relation.EQUAL, left, right, f"{left} = {right}", chain, **more)


@pytest.fixture
def report():
    square = finding(
        12,
        "wrong",
        "the sides differ by 2ab",
        "(a + b)^2",
        "a^2 + b^2",
        reading=((a + b) ** 2, a**2 + b**2),
        counterexample=Counterexample({"a": "1", "b": "2"}, "9", "5"),
        fix=a**2 + 2 * a * b + b**2,
    )
    space = Counterexample({}, "1/2", "1/4", (("X", "probability"), ("0", "1/2"), ("1", "1/2")))
    steps = (
        square,
        finding(13, "proved", left="a^2 + b^2", right="b^2 + a^2"),
        finding(20, "wrong", "", "E[X^2]", "E[X]^2", 1, counterexample=space, file="part/two.tex"),
        finding(30, "unchecked", HOSTILE, r"\unknown{<b>}", rf"\text{{{HOSTILE}}}", 2),
    )
    return Report(os.path.join("week", "hw.tex"), steps)


def test_text_reads_like_a_compilers(report):
    wrong, on_a_space, _, summary = report.text().replace(os.sep, "/").split("\n\n")
    assert wrong.splitlines() == [
        "week/hw.tex:12: wrong: the sides differ by 2ab",
        "  12 | (a + b)^2 = a^2 + b^2",
        "     = read as: (a + b)² = a² + b²",
        "     = counterexample: at a = 1, b = 2, the left side is 9 and the right side is 5",
        "     = this right side holds: a^2 + 2 a b + b^2",
    ]
    assert on_a_space.startswith("week/part/two.tex:20: wrong")
    assert on_a_space.split()[-4:] == ["0", "1/2", "1", "1/2"]
    assert summary == "week/hw.tex: 4 steps (2 wrong, 1 proved, 0 confirmed, 0 assumed, 1 unchecked)\n"


@pytest.mark.parametrize("verdicts", [[], ["assumed"], ["unchecked", "assumed"]])
def test_a_file_with_nothing_checked_does_not_look_like_a_pass(verdicts):
    empty = Report("a.tex", tuple(finding(1, verdict) for verdict in verdicts))
    assert "nothing was checked" in empty.text()
    assert "nothing was checked" in empty.html()


def test_json_has_the_counterexample_and_both_values(report):
    first = json.loads(json.dumps(report.json()))["steps"][0]
    assert (first["line"], first["verdict"]) == (12, "wrong")
    assert (first["counterexample"], first["values"]) == ({"a": "1", "b": "2"}, ["9", "5"])


def test_annotations_keep_text_as_text(report):
    lines = diagnostics.annotations(
        report.tally._replace(file="a,b:c\n::error::.tex"), report.steps, strict=False
    ).splitlines()
    assert [line.split()[0] for line in lines] == ["::error", "::error", "::notice", "checked"]
    assert lines[0].startswith("::error file=a%2Cb%3Ac%0A%3A%3Aerror%3A%3A.tex,line=12,")
    assert "%250A%0A::error::x" in lines[2]


def test_a_browser_typesets_the_rows_beside_their_verdicts(report, program, tmp_path):
    # The page forbids scripts, so the probe is added to a fragment of the same content.
    probe = """<script>
    const row = document.querySelector("tr.is-wrong"), box = (s) => row.querySelector(s).getBoundingClientRect();
    document.body.textContent = "RESULT" + JSON.stringify({
        beside: box(".badge").left >= box(".right").right && Math.abs(box(".badge").top - box(".right math").top) < 20,
        raised: box("msup > :last-child").top < box("msup > :first-child").top + 2,
        overflows: document.documentElement.scrollWidth > innerWidth,
        scripts: document.scripts.length,
        title: document.title,
    })</script>"""
    page = tmp_path / "page.html"
    page.write_text(f'<!DOCTYPE html><meta charset="utf-8">{report.html(fragment=True)}{probe}', "utf-8")
    flags = "--headless --disable-gpu --no-first-run --disable-background-networking --disable-component-update"
    flags += " --disable-sync --disable-quic --window-size=1000,800 --dump-dom"
    flags += " --no-sandbox" * (hasattr(os, "geteuid") and os.geteuid() == 0)
    command = [program("chromium"), *flags.split(), f"--user-data-dir={tmp_path / 'profile'}", page.as_uri()]
    shown = subprocess.run(command, capture_output=True, text=True, timeout=120).stdout
    found = json.loads(re.search(r"RESULT(\{.*\})", shown)[1])
    assert found == {"beside": True, "raised": True, "overflows": False, "scripts": 1, "title": ""}


def test_deep_nesting_is_quoted_and_not_typeset():
    deep = finding(1, "unchecked", right="{" * 10_000 + "x" + "}" * 10_000)
    assert "<code>{{{" in Report("a.tex", (deep,)).html()
