"""The commands' arguments and their help."""

import argparse
from collections.abc import Sequence
from typing import NoReturn

from symbayes import __version__
from symbayes.cli.output import UNUSABLE, complain

_DOCUMENT_FORMATS = ("text", "latex", "markdown", "html", "pdf", "json")
_EXAMPLES = {
    "solve": """\
  symbayes solve --prior "theta ~ Beta(2, 2)" --likelihood "x ~ Binomial(3, theta)" --data x=2 --ask "E(theta)"
  symbayes solve fire.toml -o fire.pdf
  symbayes solve week3/*.toml --title "Week 3" --questions -o sheet.tex
""",
    "prove": """\
  symbayes prove
  symbayes prove total-variance --model fire.toml -o proof.tex
""",
    "check": """\
  symbayes check homework.tex
  symbayes check submissions/ --model fire.toml -o report.html
""",
    "families": """\
  symbayes families Gamma
""",
}
_STATUSES = "exit status:\n  0 done, 1 check found a wrong step, 2 some input could not be used"


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        complain(f"{message} (see {self.prog} --help)")
        self.exit(UNUSABLE)


def parse(argv: Sequence[str]) -> argparse.Namespace:
    layout = argparse.RawDescriptionHelpFormatter
    parser = _Parser(
        prog="symbayes",
        description="Symbolic derivations for Bayesian statistics: solve, prove and check, step by step.",
        epilog=f"examples:\n{''.join(_EXAMPLES.values())}\n{_STATUSES}",
        formatter_class=layout,
    )
    parser.add_argument("--version", action="version", version=f"symbayes {__version__}")
    commands = parser.add_subparsers(dest="command", metavar="COMMAND")
    for name, purpose, add_arguments in (
        ("solve", "derive a posterior and answer questions about it", _solve),
        ("prove", "prove an identity, or list the identities", _prove),
        ("check", "find the wrong steps in documents", _check),
        ("families", "list the distributions and their parameterisations", _families),
    ):
        epilog = f"examples:\n{_EXAMPLES[name]}\n{_STATUSES}"
        command = commands.add_parser(name, help=purpose, epilog=epilog, formatter_class=layout)
        command.description = purpose.capitalize() + "."
        add_arguments(command)
    if argv and argv[0] in commands.choices:
        # Only a command's own parser can take files and flags in any order.
        return commands.choices[argv[0]].parse_intermixed_args(argv[1:], argparse.Namespace(command=argv[0]))
    parser.parse_args(argv or ["--help"])
    parser.error("the command comes first")


def _solve(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("files", nargs="*", metavar="PROBLEM.toml", help="several problems make one document")
    problem = parser.add_argument_group("a problem in flags, in place of a file (each may be repeated)")
    for flag, metavar, words in (
        ("--prior", "ENTRY", "a statement, an expression up to a constant, or $LaTeX$"),
        ("--likelihood", "ENTRY", "likewise"),
        ("--data", "NAME=VALUE", "x=2, y=[2,0,3], y={n=10,sum=20} or y={file=calls.csv,column=calls}"),
        ("--ask", "ASK", "E(theta), P(y_new > 5), interval(theta, 0.95), evidence() ..."),
        ("--assume", "RANGE", "alpha > 1"),
        ("--param", "NAME", "the unknown of a prior that is a bare expression"),
        ("--support", "RANGE", "its range, such as (0, 1)"),
    ):
        problem.add_argument(flag, action="append", default=[], metavar=metavar, help=words)
    output = _document(parser)
    output.add_argument(
        "--questions", "--no-solutions", action="store_true", help="a question sheet, without the solutions"
    )
    output.add_argument("--steps", action="store_true", help="add the worked solution's steps to JSON")


def _prove(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("identities", nargs="*", metavar="IDENTITY", help="leave it out for the list")
    parser.add_argument("--model", metavar="PROBLEM.toml", help="prove it for this model")
    _document(parser)


def _check(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "files", nargs="*", metavar="DOCUMENT", help="LaTeX, Markdown, a notebook, a folder, or - for standard input"
    )
    parser.add_argument("--model", metavar="PROBLEM.toml", help="the model that the documents are about")
    parser.add_argument(
        "--macros", metavar="FILE.tex", action="append", default=[], help="definitions that they rely on"
    )
    parser.add_argument("--strict", action="store_true", help="fail on unchecked steps too")
    parser.add_argument("-j", "--jobs", type=int, metavar="N", help="files to check at once (default: one per core)")
    output = _output(parser, ("text", "html", "json", "github"))
    output.add_argument("-v", "--all", action="store_true", help="show every step, not just the wrong and unchecked")


def _families(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("names", nargs="*", metavar="NAME", help="show these in full: density, support and moments")
    _output(parser, _DOCUMENT_FORMATS[:-1])


def _output(parser: argparse.ArgumentParser, formats: tuple[str, ...]) -> "argparse._ArgumentGroup":
    group = parser.add_argument_group("output")
    group.add_argument("--format", choices=formats, help="default: by the extension of -o, or else text")
    group.add_argument("-o", "--output", metavar="PATH", help="write to this file")
    group.add_argument("--no-colour", "--no-color", dest="colour", action="store_false", help="black and white")
    parser.set_defaults(formats=formats)
    return group


def _document(parser: argparse.ArgumentParser) -> "argparse._ArgumentGroup":
    group = _output(parser, _DOCUMENT_FORMATS)
    group.add_argument("--title", default="", help="the document's title")
    group.add_argument("--detail", choices=("brief", "full"), default="full", help="brief shows only each chain's ends")
    group.add_argument("--no-plots", dest="plots", action="store_false", help="leave out the plots")
    group.add_argument("--fragment", action="store_true", help="LaTeX to \\input, or HTML to embed")
    return group
