"""Documents, from a file or from text."""

import os
import re
import textwrap
from collections.abc import Iterable
from os import PathLike
from pathlib import Path

from symbayes.errors import LimitError, ReadError
from symbayes.limits import FILE_BYTES, INCLUDED_FILES, NESTING
from symbayes.read.document import Document
from symbayes.read.markup.expansion import Expanded, Expander
from symbayes.read.markup.pieces import Cutter
from symbayes.read.markup.source import Chunk, Dialect, dialect_of, source_lines
from symbayes.read.paths import PathName, file_inside, read_text


def read_document(path: PathName, macros: Iterable[PathName] = ()) -> Document:
    """The pieces of a document. `macros` are LaTeX files whose definitions apply from its start."""
    return _read(read_text(path), str(path), Path(path), macros)


def document_from_text(text: str, name: str = "<text>", macros: Iterable[PathName] = ()) -> Document:
    """Like `read_document`. The suffix of `name`, or else the text, tells the format. No file can be included."""
    if len(text) > FILE_BYTES:
        raise LimitError(f"{name}: the text is past the limit of {FILE_BYTES // 10**6} MB")
    return _read(textwrap.dedent(re.sub(r"\r\n?", "\n", text.removeprefix("\ufeff"))), name, None, macros)


def _read(text: str, name: str, path: Path | None, macros: Iterable[PathName]) -> Document:
    dialect = dialect_of(Path(name).suffix, text)
    lines, quoted = source_lines(text, dialect, name)
    includes = _Includes()
    expander, expanded = Expander(includes.load), Expanded()
    try:
        for file in [macros] if isinstance(macros, str | PathLike) else macros:
            includes.root = Path(file)
            expander.expand(source_lines(read_text(file), Dialect.LATEX, str(file))[0], Expanded())
        includes.root, includes.sources = path, {"": quoted}
        expander.expand(lines, expanded)
        pieces = Cutter(expanded, dialect, expander.definitions.theorems).pieces()
        return Document(name, pieces, includes.sources, tuple(includes.paths))
    except LimitError as error:
        raise LimitError(f"{name}: {error}") from None


class _Includes:
    """Loads the files that the document at `root` includes, and keeps their lines for quoting."""

    def __init__(self) -> None:
        self.root: Path | None = None
        self.sources: dict[str, list[str]] = {}
        self.paths: list[Path] = []
        self._size = 0

    def load(self, name: str, reading: tuple[str, ...]) -> list[Chunk]:
        if self.root is None:
            raise ReadError(f"{name} is not read, as only a document in a file can include another")
        folder = self.root.parent.resolve()
        path = file_inside(folder, name + ".tex" if os.path.lexists(folder / f"{name}.tex") else name)
        file = path.relative_to(folder).as_posix()
        if file in reading or path == self.root.resolve():
            raise ReadError(f"{file} includes itself, so it is read only once")
        self.paths.append(path)
        self._size += path.stat().st_size
        if len(self.paths) > INCLUDED_FILES or self._size > FILE_BYTES or len(reading) >= NESTING:
            raise LimitError(f"{file} is not read, as the included files are past the limit on number, size or depth")
        text = read_text(path)
        lines, self.sources[file] = source_lines(text.removesuffix("\n"), dialect_of(path.suffix, text), file, file)
        return lines or [Chunk("\n", 1, file)]
