"""CSV files, and long columns of numbers."""

import pickle
import random
from fractions import Fraction

import pytest
import sympy as sp

from symbayes.errors import ReadError
from symbayes.read.data.table import read_column
from symbayes.terms.column import Column, polynomial_sum, tallied


@pytest.fixture
def read(tmp_path):
    def read(text, column="y", decimal=None, totals="skip"):
        (tmp_path / "a.csv").write_bytes(text.encode())
        return read_column(tmp_path / "a.csv", column, decimal, totals)[0]

    return read


@pytest.mark.parametrize(
    "text",
    [
        "y\n1.5\n-2\n1200\n",
        "\ufeffx, Y \r\na, 1.5\r\n\r\nb, -2\r\nc,1.2E+03\r\n,\r\n",
        "sep=;\nx;y\na;1,5\nb;-2\nc;1.200\n",
        "y\n1,5\n−2\n1\u00a0200\n",
        'Sales of y\n\nx\ty\t\n"a\nb"\t$1.50\t\nb\t(2)\t\nx\ty\t\nc\t1,200\t\nTotal\t1199.5\t\n',
        "y,z\n150%,1\n-2,2\n1200,3\n,4\n",
        "x,y\na,1.5\nb,-2\nc,1200\nMean,399.8\n",
    ],
)
def test_tables_as_spreadsheets_save_them(read, text):
    assert read(text) == [1.5, -2, 1200]


def test_one_column_needs_no_name_or_header(read):
    assert read("wins\nTRUE\nfalse\n", None) == read("1\n0\n", None) == [1, 0]


def test_the_decimal_mark_comes_from_the_rest_of_the_file_or_is_given(read):
    assert read('x,y\n0.5,"1,200"\n') == read('x,y\na,"1,200"\n', decimal=".") == read("x;y\n0,5;1.200\n") == [1200]
    assert read('x,y\na,"1,200"\n', decimal=",") == read("x,y\na,1.200\n") == [1.2]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('x,y\na,"1,200"\n', "2: .* could be 1200 or 1.2"),
        ("x;y\na;1.200\n", "could be 1.2 or 1200"),
        ("x,y\na,1\nb,\nc,3\n", "3: the value is missing"),
        ('y\n1\n""\n3\n', "3: the value is missing"),
        ("y\n1\nNaN\n", '3: "NaN" is not a number'),
        ("y\n#DIV/0!\n1\n", "2: .* is not a number"),
        ("y\n1e999\n", "is not a number"),
        pytest.param("y\n" + "1\n" * 60 + '"' + "3\n" * 100_000, "62: a quote is never closed", id="long open quote"),
        pytest.param("y\n" + "1\n" * 60 + "a" * 200_000, "62: field larger", id="long cell"),
        ("x,y\na,1,5\n", "2: the row has more cells"),
        ("y\n1.5\n2,5\n", "3: .* another decimal mark"),
        ("y,y\n1,2\n", "more than one column"),
        ("x,yy\n1,2\n", "did you mean yy"),
        ("y\n", "no numbers"),
    ],
)
def test_what_is_unclear_is_refused(read, text, message):
    with pytest.raises(ReadError, match=message):
        read(text)


@pytest.mark.parametrize("digits", [0, 2, 17])
def test_sums_over_a_column_are_exact(digits):
    rng = random.Random(digits)
    ys = [round(rng.gauss(1000, 1), digits or None) for _ in range(300)]
    ts = [rng.randrange(5) for _ in ys]
    ys[7] = 0.123456789 if digits else 3  # finer than any number in the sample that sets the scale
    y, t, mu = sp.symbols("y t mu")
    total = polynomial_sum((y - mu * t) ** 2, {y: Column(ys), t: Column(ts)})
    meant = [Fraction(a if digits > 15 else str(a)) for a in ys]
    assert Column(ys).total == sum(meant)
    assert total.subs(mu, 7) == sum((a - 7 * b) ** 2 for a, b in zip(meant, ts, strict=True))


@pytest.mark.parametrize("scale", [1e-300, 1e-20, 0.1, 1e20, 1e300])
def test_columns_of_any_magnitude(scale):
    y, column = sp.Symbol("y"), Column([k * scale for k in range(-9, 1000)])
    squares = sum(k * k for k in range(-9, 1000)) * Fraction(scale) ** 2
    assert float(polynomial_sum(y**2, {y: column}) / squares) == pytest.approx(1, rel=1e-14)
    assert float(column.total) / scale == pytest.approx(sum(range(-9, 1000)), rel=1e-14)


def test_a_column_is_tallied_and_pickled():
    y, column = sp.Symbol("y"), Column([2.0, 3.0, 2.0])
    assert polynomial_sum(sp.log(y), {y: column}) is None
    assert tallied(sp.log(y), {y: column}, 2) == [(sp.log(2), 2), (sp.log(3), 1)]
    assert (column.whole, column.smallest, column.largest, Column([2, 0.5]).whole) == (True, 2, 3, False)
    assert pickle.loads(pickle.dumps(column)) == column


@pytest.mark.parametrize(
    ("text", "line"),
    [
        ("x,y\na,1\nb,2\nTotal,3\n", 4),
        ("x,y\na,1\nb,2\nSumme,3\nc,4\n", 4),
        ("x,y\na,1\nb,4\nAverage,2.5\n", 4),
        ("y\n1\n2\n\n3\n", 5),
        ("x,y\na,1\nb,2\n,3\n", 4),
    ],
)
def test_a_row_that_may_be_a_summary_is_settled_by_the_user(read, text, line):
    with pytest.raises(ReadError, match=rf"a.csv:{line}: .*totals = "):
        read(text, totals=None)
    assert len(read(text, totals="keep")) == len(read(text, totals="skip")) + 1


def test_a_label_alone_drops_no_row(read):
    assert read("firm,y\nShell,4\nBP,5\nTotal,7\n") == [4, 5, 7]
    assert read("rating,y\nAverage,1\nGood,1\nAverage,5\nAverage,7\n", totals=None) == [1, 1, 5, 7]


def test_a_line_of_spaces_is_blank_and_an_open_quote_is_refused(read):
    assert read("x,y\na,1\n   \nb,5\n") == [1, 5]
    with pytest.raises(ReadError, match="quote"):
        read('x,y\na,1\n"b,5\nc,6\n')


def test_what_was_passed_over_is_said(tmp_path):
    (tmp_path / "a.csv").write_bytes("Zählung\nx,y\nMärz,1\nMai,2\nTotal,3\n".encode("cp1252"))
    values, (note,) = read_column(tmp_path / "a.csv", "y", totals="skip")
    assert values == [1, 2]
    assert "line 1 (above the header)" in note
    assert "line 5 (a summary of other rows)" in note


@pytest.mark.parametrize(
    "text",
    [
        "day,y\nTotal,17\nMean,5.67\nMon,3\nTue,5\nWed,9\n",
        "day,y\nMon,3\nTue,5\nWed,9\nMean,5.67\nSE,1.76\n",
        "id,y,ok\n1,3,Y\n2,5,N\n3,9,N\nTOT,17,\n",
        '"id","y","z"\n"1","3","7",\n"2","5","8",\n"3","9","8",\n',
    ],
)
def test_summaries_wherever_they_stand(read, text):
    assert read(text) == [3, 5, 9]


@pytest.mark.parametrize(
    "text", ["y\n10³\n", "x,y\n,$000\na,3\n", "x\ty\tz\na\t1.200\t2,5\n", "x,y\na,3\nb,6\nMean,4.5\nIQR,1.5\n"]
)
def test_a_cell_that_may_be_no_observation_is_refused(read, text):
    with pytest.raises(ReadError, match=r"a.csv:\d"):
        read(text)
