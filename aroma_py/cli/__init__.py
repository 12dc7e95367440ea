"""The `aroma-py` command. Each subcommand is a module with `add_arguments(parser)` and `run(options)`."""

import argparse
import importlib
import sys
from collections.abc import Sequence

from aroma_py.cli import process
from aroma_py.cli.wording import for_the_shell
from aroma_py.errors import AromaError

_COMMANDS = {
    "demo": "simulate a small cohort and analyse it",
    "crma": "copy numbers, segments and a report from Affymetrix CEL files",
    "pcc": "the same from two-colour arrays and self-self hybridizations",
    "segment": "segment a result in a store, or a table of log ratios",
    "export": "write a result for IGV, GISTIC2, ASCAT, PennCNV, CNVkit and others",
    "report": "write a result's HTML report",
    "status": "show what a crma run has done and has left, or list a store's results",
    "prune": "free a store's intermediates and stale fits",
}


def main(arguments: Sequence[str] | None = None) -> int:
    if arguments is None:  # from the shell, so the process is ours
        process.tune()
    arguments = sys.argv[1:] if arguments is None else list(arguments)
    parser = argparse.ArgumentParser(
        prog="aroma-py", description="DNA copy number from raw microarray files."
    )
    commands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")
    for name, purpose in _COMMANDS.items():
        command = commands.add_parser(name, help=purpose, description=f"{purpose[0].upper()}{purpose[1:]}.")
        if arguments[:1] == [name]:  # the others are not loaded, so that help is quick
            module = importlib.import_module(f"aroma_py.cli.{name}")
            module.add_arguments(command)
            command.set_defaults(run=module.run)
    options = parser.parse_args(arguments)

    from aroma_py.cli.common import running

    try:
        with running(options):
            options.run(options)
    except AromaError as error:
        print(f"aroma-py: {for_the_shell(error)}", file=sys.stderr)
        return 1
    except OSError as error:  # a path that the system refuses, such as one that is too long
        print(f"aroma-py: {error.filename}: {error.strerror or error}. Check the path.", file=sys.stderr)
        return 1
    except MemoryError:
        print("aroma-py: out of memory. Run it again with a smaller --memory or --workers.", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        print(
            "aroma-py: stopped. Finished work is kept: run the same command to continue.",
            file=sys.stderr,
            flush=True,
        )
        return 130
    return 0
