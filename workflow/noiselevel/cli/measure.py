"""The options of the `noiselevel measure` command, and what it does with them."""

import argparse
import gc
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import fields
from pathlib import Path

from noiselevel.cli.table_options import add_table_options
from noiselevel.data.options import DECLARED, ROLES, Options
from noiselevel.data.reading.formats import table_name
from noiselevel.measurement.outputs import result_files
from noiselevel.parsing.option_names import dashed_options
from noiselevel.report.progress_line import ProgressLine
from noiselevel.result_folders.out_folder import replacing_results


def add_commands(add: Callable[..., argparse.ArgumentParser]) -> None:
    measure = add(
        "measure",
        help="say what a model learns from your table, or judge your predictions",
        usage="noiselevel measure FILE --outcome COL [options]",
        description="Fit a logistic regression to a table, and say whether it predicts held-out "
        "rows better than the event rate alone does.",
    )
    measure.set_defaults(act=_measure)
    option = measure.add_argument
    option(
        "file",
        type=Path,
        metavar="FILE",
        help="a table: CSV or other text, Excel, Stata, SPSS, SAS or Parquet",
    )
    option("--outcome", required=True, metavar="COL", help="the column with the events")
    design = (*ROLES, "prevalence", "independent")
    add_table_options(option, (name for name in DECLARED if name not in design))
    option(
        "--out",
        type=Path,
        metavar="DIR",
        help="the folder for the results; default: health-noiselevel for a FILE health.csv",
    )
    add_table_options(
        measure.add_argument_group("how the rows were collected").add_argument, design
    )


@dashed_options()
def _measure(given: argparse.Namespace) -> None:
    options = Options(**{field.name: getattr(given, field.name) for field in fields(Options)})
    out = given.out or Path(f"{table_name(given.file)}-noiselevel")
    names = result_files(options.predictions)
    with (
        replacing_results(out, "measure", names, given.file) as drafts,
        ProgressLine() as progress,
    ):
        with _lasting_objects():  # the import is slow, and --help needs none of it
            from noiselevel.measurement.files import measure_file

        summary = measure_file(given.file, options, drafts, progress)
    print(f"{summary}\nThe tables and the figure are in {out}")


@contextmanager
def _lasting_objects() -> Iterator[None]:
    """A context whose new objects the garbage collector never searches, which speeds up imports."""
    gc.disable()
    try:
        yield
    finally:
        gc.freeze()
        gc.enable()
