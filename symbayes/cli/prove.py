"""`symbayes prove`."""

import argparse
import json

from symbayes.cli.output import DONE, UNUSABLE, Destination, complain, explain
from symbayes.derivation.blocks import Paragraph, Section, Table
from symbayes.prove import IDENTITIES, prove
from symbayes.read.problem import load_problem
from symbayes.render.derivation import Derivation


def run(arguments: argparse.Namespace) -> int:
    model = load_problem(arguments.model) if arguments.model else None
    destination = Destination(arguments, [arguments.model, *(model.sources if model else ())])
    status, derivations = DONE, []
    records: list[dict[str, object]] = []
    for name in arguments.identities:
        try:
            derivations.append(prove(name, model))
            records.append({"identity": name, "error": None} | derivations[-1].json())
        except Exception as error:
            complain(explain(error))
            records.append({"identity": name, "error": explain(error), "steps": []})
            status = UNUSABLE
    if not arguments.identities:
        records = [{"identity": name, "summary": identity.summary} for name, identity in IDENTITIES.items()]
        rows = tuple(((name,), (identity.summary,)) for name, identity in IDENTITIES.items())
        usage = Paragraph(("Prove one with: symbayes prove IDENTITY [--model PROBLEM.toml]",))
        derivations = [Derivation("", (Section("", (Table((("identity",), ("what it says",)), rows), usage)),))]
    if destination.format == "json":
        destination.write("".join(json.dumps(record) + "\n" for record in records))
    elif derivations:
        destination.write_derivations(derivations)
    destination.close()
    return status
