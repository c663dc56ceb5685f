"""Where a command's output goes, and in what format. Files are written whole or not at all, and never over an input."""

import argparse
import os
import shutil
import sys
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import Any, TextIO

from symbayes.errors import SymbayesError, our_fault

DONE, MISTAKEN, UNUSABLE = 0, 1, 2
_EXTENSIONS = {
    **{".tex": "latex", ".md": "markdown", ".qmd": "markdown", ".html": "html", ".htm": "html", ".pdf": "pdf"},
    **{".json": "json", ".jsonl": "json", ".txt": "text"},
}


def complain(message: str, file: str = "") -> None:
    if not message.startswith(file):
        message = f"{file}: {message}"
    print("symbayes: " + "".join(c if c.isprintable() else " " for c in message), file=sys.stderr)


def explain(error: BaseException) -> str:
    """One line for any exception, a fault of our own included."""
    return str(error) if isinstance(error, SymbayesError) else our_fault(error)


def is_terminal(stream: TextIO) -> bool:
    return stream.isatty() and os.environ.get("TERM") != "dumb"


class Destination:
    """Standard output gets each part as it comes, and a file gets them all at the end."""

    def __init__(self, arguments: argparse.Namespace, inputs: Iterable[str | Path | None]) -> None:
        self.arguments = arguments
        self.path = Path(arguments.output) if arguments.output not in (None, "-") else None
        self.format: str = arguments.format or self._format_by_extension(arguments.formats)
        self.on_terminal = self.path is None and is_terminal(sys.stdout)
        shows_ansi = self.on_terminal and not os.environ.get("NO_COLOR")
        self.colour = arguments.colour and (self.format != "text" or shows_ansi)
        self._parts: list[str] = []
        if self.path is None and self.format == "pdf":
            raise SymbayesError("a PDF needs a file to go in: add -o FILE.pdf")
        if self.path and (self.path.is_dir() or not self.path.parent.is_dir()):
            cause = "it is a folder" if self.path.is_dir() else f"there is no folder {self.path.parent}"
            raise SymbayesError(f"cannot write {self.path}: {cause}")
        self.protect(inputs)

    def protect(self, inputs: Iterable[str | Path | None]) -> None:
        if self.path and self.path.is_file():
            for name in inputs:
                if name and os.path.exists(name) and self.path.samefile(name):
                    raise SymbayesError(f"{self.path} is an input, so it is not written over")

    def protect_named_in(self, file: str, text: str = "") -> None:
        """An input that could not be read may have been about to read the output, so any mention of that counts."""
        if not (self.path and self.path.is_file()):
            return
        with suppress(OSError):
            text += Path(file).read_text("utf-8", "replace") if os.path.isfile(file) else ""
        name = self.path.stem + "}" if self.path.suffix == ".tex" else self.path.name
        if name in text or self.path.name in text:
            raise SymbayesError(f"{self.path} may be an input, so it is not written over")

    def write(self, part: str) -> None:
        if self.path:
            self._parts.append(part)
        else:
            print(part, end="", flush=True)

    def write_derivations(self, derivations: Iterable[object]) -> None:
        """As one document, in the style that the flags ask for."""
        from symbayes.render.derivation import document  # help and JSON start sooner without the printers

        flags = vars(self.arguments)
        if flags.get("fragment") and self.format == "pdf":
            raise SymbayesError("a fragment is not a whole document, so it cannot be a PDF")
        style: dict[str, Any] = {flag: flags[flag] for flag in ("title", "plots", "fragment") if flag in flags}
        style.update(colour=self.colour, brief=flags.get("detail") == "brief", solutions=not flags.get("questions"))
        if self.on_terminal:
            style["width"] = min(max(shutil.get_terminal_size().columns, 40), 120)
        self.write(document(derivations, "latex" if self.format == "pdf" else self.format, **style))

    def close(self) -> None:
        if not (self.path and self._parts):
            return
        whole = "".join(self._parts)
        if self.format == "pdf":
            from symbayes.render.pdf import as_pdf

            _replace(self.path, as_pdf(whole))
        else:
            _replace(self.path, whole.encode("utf-8", "replace"))

    def _format_by_extension(self, formats: tuple[str, ...]) -> str:
        if self.path is None or not self.path.suffix:
            return "text"
        if (found := _EXTENSIONS.get(self.path.suffix.lower())) not in formats:
            known = ", ".join(extension for extension, name in _EXTENSIONS.items() if name in formats)
            raise SymbayesError(f"cannot tell the format of {self.path}: end it in one of {known}, or give --format")
        return str(found)


def _replace(path: Path, content: bytes) -> None:
    try:
        if path.exists() and not path.is_file():  # a device or a pipe
            path.write_bytes(content)
            return
        target = path.resolve()
        draft = target.with_name(f".symbayes-{os.urandom(6).hex()}")
        try:
            draft.write_bytes(content)
            if target.exists():
                draft.chmod(target.stat().st_mode)
            draft.replace(target)
        finally:
            draft.unlink(missing_ok=True)
    except OSError as error:
        raise SymbayesError(f"cannot write {path}: {error.strerror}") from None
