"""The `noiselevel` command. Its modules put off slow imports, so that --help is quick."""

import argparse
import os
import sys

from noiselevel import __version__
from noiselevel.cli import measure, size, study
from noiselevel.errors import Refusal


def main() -> None:
    parser = argparse.ArgumentParser(
        prog="noiselevel",
        description="Logistic regression when positives are very rare.",
        epilog="`noiselevel COMMAND --help` lists the options of a command.",
    )
    parser.add_argument("--version", action="version", version=f"noiselevel {__version__}")
    commands = parser.add_subparsers(dest="command", required=True, title="commands")
    for module in (study, measure, size):
        module.add_commands(commands.add_parser)

    options, extra = parser.parse_known_args()
    options.extra = extra
    if options.extra and options.command != "run":
        parser.error(f"unrecognized arguments: {' '.join(options.extra)}")
    sys.stdout.reconfigure(errors="backslashreplace")  # type: ignore[union-attr]
    # The matrices are small, so further threads gain little, while each takes memory and CPU time.
    # This must come before NumPy is imported. Snakemake sets these afresh for each step.
    os.environ.update(OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1", MKL_NUM_THREADS="1")
    try:
        options.act(options)
    except (Refusal, OSError) as error:
        sys.exit(f"noiselevel: {error}")
