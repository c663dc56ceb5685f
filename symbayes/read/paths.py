"""The text of a file, and the files that it may name."""

from os import PathLike
from pathlib import Path

from symbayes.errors import LimitError, ReadError
from symbayes.limits import FILE_BYTES

PathName = str | PathLike[str]


def read_text(path: PathName) -> str:
    try:
        with open(path, encoding="utf-8-sig", errors="replace") as file:
            text = file.read(FILE_BYTES + 1)
    except (OSError, ValueError) as error:
        raise ReadError(f"{path}: cannot read the file: {getattr(error, 'strerror', error)}") from None
    if len(text) > FILE_BYTES:
        raise LimitError(f"{path}: the file is past the limit of {FILE_BYTES // 10**6} MB")
    if "\0" in text:
        raise ReadError(f"{path}: the file is not UTF-8 text; save it with the encoding UTF-8")
    return text


def encoding_hint(text: str) -> str:
    """The end of a message about text that could not be used, if some of its bytes were not UTF-8."""
    return "; it has a character that is not UTF-8, so save the file with that encoding" if "\ufffd" in text else ""


def file_inside(folder: Path, name: str) -> Path:
    """The file that another file names, which has to be in that one's folder or below it."""
    try:
        path = (folder / name).resolve()
        if not path.is_relative_to(folder.resolve()):
            raise ReadError(f"{name} is outside the folder of the file that names it, so it is not read")
        if path.is_file():
            return path
    except (OSError, ValueError, RuntimeError):
        pass
    raise ReadError(f"there is no file {name}")
