"""A PDF through the TeX on the PATH."""

import re
import shutil
import subprocess
import tempfile
from pathlib import Path

from symbayes.errors import SymbayesError

_SECONDS = 600


def as_pdf(latex: str) -> bytes:
    program = shutil.which("pdflatex")
    if program is None:
        raise SymbayesError("a PDF needs pdflatex, which is not on the PATH; -o FILE.html is typeset without TeX")
    command = [program, "-no-shell-escape", "-interaction=nonstopmode", "-halt-on-error", "page.tex"]
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "page.tex").write_text(latex, "utf-8")
        for _ in range(1 + ("{longtable}" in latex)):  # a long table learns its widths on the first run
            try:
                done = subprocess.run(command, cwd=folder, input=b"", capture_output=True, timeout=_SECONDS)
            except subprocess.TimeoutExpired:
                raise SymbayesError(f"pdflatex took more than {_SECONDS} seconds") from None
            if done.returncode:
                found = re.search(r"^! (.*)", done.stdout.decode("latin-1"), re.MULTILINE)
                cause = found[1] if found else "no message"
                raise SymbayesError(f"pdflatex failed ({cause}); -o FILE.html needs no TeX")
        return Path(folder, "page.pdf").read_bytes()
