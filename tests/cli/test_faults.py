"""A failure of ours is reported as ours, and no input is ever written over."""

import json

import pytest

from symbayes.read.latex import arithmetic
from symbayes.verify import step


def test_a_fault_in_one_step_costs_no_other(cli, tmp_path, monkeypatch):
    def faulty(left, *rest, real=step._verdict):
        return 1 / 0 if str(left).count("zeta") else real(left, *rest)

    monkeypatch.setattr(step, "_verdict", faulty)
    monkeypatch.delenv("SYMBAYES_DEBUG")
    (tmp_path / "a.md").write_text("$$(\\zeta + 7)^2 = \\zeta^2 + 14\\zeta + 49$$\n\n$$2 + 2 = 5$$\n")
    status, out, err = cli("check", tmp_path / "a.md", "--format", "json")
    assert (status, [step["verdict"] for step in json.loads(out)["steps"]]) == (2, ["unchecked", "wrong"])
    assert "symbayes failed" in err


def test_a_broken_parser_is_not_the_writers_fault(cli, tmp_path, monkeypatch):
    def broken(*_):
        raise TypeError("ord() expected string of length 1, but int found")

    monkeypatch.setattr("latex2sympy2.LatexParser", broken)
    arithmetic._parsed.cache_clear()
    monkeypatch.delenv("SYMBAYES_DEBUG")
    (tmp_path / "a.md").write_text("$$a - b - a + b - 1 - 2 + a/b/a = 5$$\n")
    status, _, err = cli("check", tmp_path / "a.md")
    assert status == 2
    assert "symbayes failed" in err


@pytest.mark.parametrize(
    ("files", "arguments"),
    [
        ({"p.toml": 'prior = "r ~ Gama(1, 1)"\ndata.y = { file = "out.txt" }'}, ["solve", "p.toml"]),
        ({"p.toml": 'prior = "r ~ Gamma(1, 1)\ndata.y = { file = "out.txt" }'}, ["solve", "p.toml"]),
        ({}, ["solve", "--prior", "r ~", "--likelihood", "y[i] ~ Poisson(r)", "--data", "y={file=out.txt}"]),
        ({"m.tex": r"\input{out.txt}", "a.tex": "$1 = 1$"}, ["check", "a.tex", "--macros", "m.tex"]),
    ],
)
def test_an_input_is_never_written_over(cli, tmp_path, monkeypatch, files, arguments):
    monkeypatch.chdir(tmp_path)
    for name, text in {**files, "out.txt": "1\n"}.items():
        (tmp_path / name).write_text(text)
    assert cli(*arguments, "--format", "json", "-o", "out.txt")[0] == 2
    assert (tmp_path / "out.txt").read_text() == "1\n"


def test_a_document_in_windows_1252_is_checked(cli, tmp_path):
    (tmp_path / "a.tex").write_bytes("Für “alle” gilt\n$$2 + 2 = 5$$\n".encode("cp1252"))
    status, out, _ = cli("check", tmp_path / "a.tex", "--format", "json")
    assert (status, json.loads(out)["steps"][0]["line"]) == (1, 2)
