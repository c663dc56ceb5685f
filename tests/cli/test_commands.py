import io
import json
import os
import subprocess
import sys
from decimal import Decimal

import pytest

import symbayes
from symbayes.context.declaration import FAMILIES

COIN = """title = "Coin {x}"
prior = "theta ~ Beta(2, 2)"
likelihood = "x ~ Binomial(3, theta)"
ask = ["E(theta)"]
data.x = {x}
"""
FLAGS = ["--prior", "theta ~ Beta(2, 2)", "--likelihood", "x ~ Binomial(3, theta)", "--data", "x=2"]
RIGHT, WRONG = "\\[ (a + b)^2 = a^2 + 2ab + b^2 \\]\n", "Text.\n\\[ (a + b)^2 = a^2 + b^2 \\]\n"
UNREADABLE = "\\[ (3 - 9)(5 - 15 = -6 \\]\n"


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for x in (0, 2, 7):
        (tmp_path / f"coin{x}.toml").write_text(COIN.format(x=x))
    (tmp_path / "work" / ".hidden").mkdir(parents=True)
    for name, text in {"a.tex": RIGHT, "b.md": WRONG, ".hidden/c.tex": WRONG, "data.csv": WRONG}.items():
        (tmp_path / "work" / name).write_text(text)
    return tmp_path


def lines(output):
    return [json.loads(line) for line in output.splitlines()]


def test_help_and_version_import_no_sympy():
    command = [sys.executable, "-X", "importtime", "-m", "symbayes"]
    helped, version = (
        subprocess.run([*command, flag], capture_output=True, text=True) for flag in ("--help", "--version")
    )
    assert "examples:" in helped.stdout
    assert "sympy" not in helped.stderr
    assert version.stdout.split() == ["symbayes", symbayes.__version__]


def test_a_problem_in_flags(cli):
    status, output, _ = cli("solve", *FLAGS, "--ask", "E(theta)", "--format", "json", "--steps")
    (record,) = lines(output)
    assert (status, record["posterior"]["family"], record["answers"][0]["exact"]) == (0, "Beta", "4/7")
    assert {step["verdict"] for step in record["steps"]} <= {"proved", "confirmed"}


def test_each_unknown_of_a_bare_prior_has_its_flags(cli):
    prior = [
        "--prior",
        "1/sigma2",
        "--param",
        "mu",
        "--param",
        "sigma2",
        "--support",
        "(-oo,oo)",
        "--support",
        "(0,oo)",
    ]
    data = ["--likelihood", "y[i] ~ Normal(mu, var=sigma2)", "--data", "y=[1,2,4,5]"]
    (record,) = lines(cli("solve", *prior, *data, "--ask", "E(mu)", "--ask", "Var(mu)", "--format", "json")[1])
    assert [answer["exact"] for answer in record["answers"]] == ["3", "5/2"]  # a t with 3 df: 3 s²/n


def test_a_value_below_the_smallest_double_is_not_zero(cli):
    model = ["--prior", "p ~ Uniform(0, 1)", "--likelihood", "x ~ Binomial(1999, p)", "--data", "x=0"]
    record = json.loads(cli("solve", *model, "--ask", "P(p > 0.9)", "--format", "json")[1], parse_float=Decimal)
    assert record["answers"][0]["value"] == Decimal("1e-2000")


def test_a_bad_problem_does_not_stop_the_others(cli):
    status, output, errors = cli("solve", "coin0.toml", "coin7.toml", "--format", "json", "missing.toml", "coin2.toml")
    records = lines(output)
    assert [record["file"] for record in records] == ["coin0.toml", "coin7.toml", "missing.toml", "coin2.toml"]
    assert [[answer["exact"] for answer in record["answers"]] for record in records] == [["2/7"], [], [], ["4/7"]]
    assert (status, len(errors.splitlines())) == (2, 2)


def test_a_crash_is_that_files_error(cli, monkeypatch):
    monkeypatch.delenv("SYMBAYES_DEBUG", raising=False)
    monkeypatch.setattr(__import__("symbayes.cli.solve", fromlist=["_"]), "solve", lambda problem: 1 / 0)
    status, output, errors = cli("solve", "coin0.toml")
    assert (status, output, len(errors.splitlines())) == (2, "", 1)
    assert "coin0.toml" in errors


@pytest.mark.parametrize(
    ("name", "start"),
    [("a.tex", b"\\documentclass"), ("a.md", b"## 1. Coin 0"), ("a.HTML", b"<!DOCTYPE"), ("a.json", b"{")],
)
def test_the_format_follows_the_extension_and_the_bytes_repeat(cli, folder, name, start):
    written = []
    for _ in range(2):
        assert cli("solve", "coin0.toml", "coin2.toml", "-o", name) == (0, "", "")
        written.append((folder / name).read_bytes())
    assert written[0] == written[1]
    assert written[0].startswith(start)


def test_a_pdf(cli, folder, program):
    program("pdflatex")
    assert cli("solve", "coin2.toml", "-o", "a.pdf")[0] == 0
    assert (folder / "a.pdf").read_bytes().startswith(b"%PDF")


def test_without_tex_html_is_offered(cli, folder, monkeypatch):
    monkeypatch.setenv("PATH", "")
    status, _, errors = cli("solve", "coin2.toml", "-o", "a.pdf")
    assert (status, ".html" in errors, (folder / "a.pdf").exists()) == (2, True, False)


def test_a_question_sheet_keeps_the_answer_back(cli):
    sheet, key = (cli("solve", "coin0.toml", "coin2.toml", *flags)[1] for flags in (["--questions"], []))
    assert ["2. Coin 2" in sheet, "Beta(2, 2)" in sheet, "4/7" in sheet, "Beta(4, 3)" in sheet] == [
        True,
        True,
        False,
        False,
    ]
    assert "4/7" in key


def test_a_failure_leaves_the_old_output_whole(cli, folder):
    (folder / "a.tex").write_text("before")
    assert cli("solve", "coin7.toml", "-o", "a.tex")[0] == 2
    assert (folder / "a.tex").read_text() == "before"


@pytest.mark.parametrize(
    "command",
    [
        "solve coin2.toml -o work/../coin2.toml",
        "solve counts.toml -o counts.csv",
        "prove total-variance --model coin2.toml -o coin2.toml",
        "check work -o work/a.tex",
        "check main.tex -o work/a.tex",
        "check work/b.md --macros work/a.tex -o work/a.tex",
    ],
)
def test_no_input_is_written_over(cli, folder, command):
    (folder / "main.tex").write_text("\\input{work/a}")
    (folder / "counts.csv").write_text("y\n1\n2\n")
    (folder / "counts.toml").write_text(
        'prior = "r ~ Gamma(1, 1)"\nlikelihood = "y[i] ~ Poisson(r)"\n[data]\ny = {file = "counts.csv", column = "y"}'
    )
    target = folder / command.split()[-1]
    before = target.read_bytes()
    status, _, errors = cli(*command.split(), "--format", "text")
    assert (status, "is an input" in errors, target.read_bytes()) == (2, True, before)


@pytest.mark.parametrize(
    ("command", "cause"),
    [
        ("solve", "--prior"),
        ("solve coin2.toml --ask E(theta)", "--ask"),
        ("solve coin2.toml -o a.docx", "--format"),
        ("solve coin2.toml -o nowhere/a.tex", "no folder"),
        ("solve coin2.toml --format pdf", "-o"),
        ("check work --format latex", "invalid choice"),
        ("prove total-varience", "total-variance"),
        ("families gama", "Gamma"),
    ],
)
def test_misuse_gets_one_line(cli, command, cause):
    status, output, errors = cli(*command.split())
    assert (status, output, len(errors.splitlines())) == (2, "", 1)
    assert cause in errors


def test_the_lists(cli):
    assert "total-variance" in cli("prove")[1]
    assert "Gamma(shape, rate/scale)" in cli("families")[1]
    assert "E[x] = shape/rate" in cli("families", *(family.__name__ for family in FAMILIES))[1]


def test_a_proof_as_json(cli):
    (record,) = lines(cli("prove", "total-variance", "--format", "json")[1])
    assert {step["verdict"] for step in record["steps"]} == {"proved"}


@pytest.mark.parametrize(
    ("text", "flags", "status"), [(RIGHT, [], 0), (WRONG, [], 1), (UNREADABLE, [], 0), (UNREADABLE, ["--strict"], 1)]
)
def test_the_exit_status_of_checking_standard_input(cli, monkeypatch, text, flags, status):
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(text.encode())))
    assert cli("check", "-", *flags)[0] == status


def test_a_folder_ends_with_a_row_for_each_file(cli, folder):
    (folder / "work" / "c.tex").write_bytes(b"\xff\xfe\x00")
    status, output, _ = cli("check", "work")
    rows = [row.replace(os.sep, "/").split() for row in output.splitlines()[-4:-1]]
    assert [row[:2] for row in rows] == [["work/a.tex", "0"], ["work/b.md", "1"], ["work/c.tex", "not"]]
    assert status == 2


def test_a_model_and_macros(cli, folder):
    (folder / "macros.tex").write_text("\\newcommand{\\B}{\\mathrm{Beta}}")
    (folder / "hw.tex").write_text("\\[ \\theta \\mid x \\sim \\B(4, 3) \\]\n\\[ E[\\theta \\mid x] = 3/7 \\]")
    _, output, _ = cli("check", "hw.tex", "--model", "coin2.toml", "--macros", "macros.tex", "--format", "json")
    assert [step["verdict"] for step in lines(output)[0]["steps"]] == ["proved", "wrong"]


@pytest.mark.parametrize(
    ("terminal", "no_colour", "coloured"), [(True, "", True), (True, "1", False), (False, "", False)]
)
def test_colour_is_for_terminals(cli, monkeypatch, terminal, no_colour, coloured):
    monkeypatch.setattr(sys.stdout, "isatty", lambda: terminal)
    monkeypatch.setenv("TERM", "xterm")
    monkeypatch.setenv("NO_COLOR", no_colour)
    assert ("\x1b[" in cli("check", "work/b.md")[1]) == coloured
