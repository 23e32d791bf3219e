"""`noiselevel size`: its options, which are the arguments of `sample_size`."""

import argparse
from collections.abc import Callable
from pathlib import Path

from noiselevel.cli.table_options import add_table_options
from noiselevel.data.options import OF_POPULATIONS
from noiselevel.errors import Refusal
from noiselevel.parsing.option_names import dashed_options

_NOT_ARGUMENTS = ("command", "act", "extra")


def add_commands(add: Callable[..., argparse.ArgumentParser]) -> None:
    # An option that is left out is not passed on, so that the defaults are sample_size's own.
    size = add(
        "size",
        help="find how many rows and events you need",
        description="Find by simulation how many rows and events a logistic regression needs.",
        usage="noiselevel size [FILE] [options]",
        argument_default=argparse.SUPPRESS,
    )
    option = size.add_argument_group(
        "the population",
        "Without FILE, one predictor, X, carries the whole effect. Give --prevalence, and either "
        "--auc or --odds-ratio.",
    ).add_argument
    option(
        "population",
        nargs="?",
        metavar="FILE",
        help="stated predictors (.yaml), a generator (.py), or a table with --outcome or --risk",
    )
    option("--prevalence", type=float, metavar="P", help="the rate of events")
    option("--auc", type=float, help="the true model's AUC")
    option(
        "--test",
        metavar="TERM",
        help="the term of FILE that --power, --se and --odds-ratio refer to",
    )
    option(
        "--odds-ratio", type=float, metavar="OR", help="the effect of one unit of the tested term"
    )
    option(
        "--predictors",
        nargs="+",
        action="extend",
        metavar="K_OR_COL",
        help="without FILE, how many predictors are fitted, of which only X has an effect "
        "(default: 1); with a table, the columns to use (default: all)",
    )
    option(
        "--distribution",
        metavar="NAME",
        help="the distribution of X: normal (default), t5, binary:0.1, gamma:a=2 and so on",
    )

    option = size.add_argument_group("a generator").add_argument
    option("--function", metavar="NAME", help="the function in FILE; default: draw")
    option("--parameters", metavar="YAML", help="its further arguments, as in '{share: 0.02}'")

    option = size.add_argument_group("a table, which is read as by measure").add_argument
    option("--outcome", metavar="COL", help="a pilot's column of events")
    option("--risk", metavar="COL", help="a column of true risks")
    add_table_options(option, OF_POPULATIONS)
    option("--group", help=argparse.SUPPRESS)  # so that it is refused with the reason

    option = size.add_argument_group("the aims, of which the most demanding decides").add_argument
    option("--power", type=float, help="the power of a two-sided Wald test of the tested term")
    option("--alpha", type=float, help="that test's level; default: 0.05")
    option("--se", type=float, help="the median standard error of the tested term's log odds ratio")
    option(
        "--calibration-slope",
        type=float,
        metavar="SLOPE",
        help="the median calibration slope; 0.9 asks for one within 0.1 of 1",
    )
    option(
        "--assurance",
        type=float,
        metavar="CHANCE",
        help="the chance of a calibration slope from 0.85 to 1.15",
    )

    option = size.add_argument_group("a size that you have").add_argument
    option("--n", type=float, help="describe samples of N rows, in place of a search")
    option(
        "--thresholds",
        nargs="+",
        action="extend",
        type=float,
        metavar="T",
        help="risks at which to act, for the net benefit",
    )

    option = size.add_argument
    option(
        "--estimator",
        metavar="NAME",
        help="the fit: cross_entropy (maximum likelihood, the default), firth, "
        "ridge:penalty=10, a classifier such as sklearn.ensemble.RandomForestClassifier:"
        "min_samples_leaf=25, and so on",
    )
    option("--seed", type=int, help="the same seed gives the same answer")
    option("--out", type=Path, metavar="DIR", help="write the tables and the figure in this folder")
    size.set_defaults(act=_size)


def _count(words: list[str]) -> int:
    try:
        return int(given := " ".join(words))
    except ValueError:
        raise Refusal(
            f"--predictors is {given!r}. Without a FILE it is a whole number, and a FILE must "
            "come before it"
        ) from None


@dashed_options()
def _size(options: argparse.Namespace) -> None:
    from noiselevel.api.sample_size import sample_size

    arguments = {name: value for name, value in vars(options).items() if name not in _NOT_ARGUMENTS}
    if "predictors" in arguments and "population" not in arguments:
        arguments["predictors"] = _count(arguments["predictors"])
    if keys := {key: arguments.pop(key) for key in ("function", "parameters") if key in arguments}:
        from noiselevel.parsing.yaml_files import parse

        entry = {key: parse(text, f"--{key}") for key, text in keys.items()}
        arguments["population"] = entry | {"file": arguments.get("population")}
    print(sample_size(**arguments).summary, end="")
    if "out" in arguments:
        print(f"\nThe tables and the figure are in {options.out}")
