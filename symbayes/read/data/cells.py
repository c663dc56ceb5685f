"""The number in a spreadsheet's cell, however it is spelt."""

import re
import unicodedata

MARKS = ".,"
_TRUTH = {"true": "1", "false": "0"}
_NUMBER = re.compile(r"([-+]?)[$€£¥]?([-+]?)(\d[\d.,]*|[.,]\d+)([eE][-+]?\d{1,2})?(%?)[$€£¥]?")
_NO_PLAIN_NUMBER = re.compile(r"[¹²³⁰-₉①-⓿]|^\s*[$€£¥'’]+000")  # a power, a footnote, or "in thousands"
_SPACED_THOUSANDS = re.compile(r"(?<=\d)[ '’](?=\d{3}(?!\d))")
# What a number may look like under each decimal mark.
_SPELLINGS = {
    ".": re.compile(r"(?:\d*|[1-9]\d{0,2}(?:,\d{2,3})*,\d{3})(?:\.\d*)?"),
    ",": re.compile(r"(?:\d*|[1-9]\d{0,2}(?:\.\d{3})+)(?:,\d*)?"),
}


def is_number(cell: str) -> bool:
    return any(cell_value(cell, mark) is not None for mark in MARKS)


def only_mark(cell: str) -> str | None:
    """The decimal mark, if the cell is a number under just one."""
    marks = [mark for mark in MARKS if cell_value(cell, mark) is not None]
    return marks[0] if len(marks) == 1 else None


def cell_value(cell: str, mark: str) -> float | None:
    if _NO_PLAIN_NUMBER.search(cell):
        return None
    text = unicodedata.normalize("NFKC", cell).replace("−", "-").replace("\u200b", "").strip().strip("'\"=")
    text = _SPACED_THOUSANDS.sub("", _TRUTH.get(text.lower(), text))
    text = re.sub(r"^\((.*)\)$|^(.*\d)-$", r"-\1\2", re.sub(r"(?<!\d) | (?!\d)", "", text))  # an accountant's minus
    parts = _NUMBER.fullmatch(text)
    if not parts or len(text) > 200 or not _SPELLINGS[mark].fullmatch(parts[3]) or (parts[1] and parts[2]):
        return None
    digits = parts[1] + parts[2] + parts[3].replace("," if mark == "." else ".", "").replace(",", ".")
    exponent = int((parts[4] or "e0")[1:]) - 2 * len(parts[5])
    return float(f"{digits}e{exponent}") if exponent or "." in digits else int(digits)
