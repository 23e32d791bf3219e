"""The names of a measurement's files. The Snakefile imports them, so nothing here is slow."""

from collections.abc import Sequence

_ALWAYS = ("calibration", "thresholds")
_TABLES = ("losses", "coefficients", "precision", "predictions", "comparisons", *_ALWAYS)
# Every file that some choice of options would write.
ALL_FILES = ("summary.txt", *(f"{name}.csv" for name in _TABLES), "figure.pdf", "figure.png")


def result_files(predictions: Sequence[str] | None) -> list[str]:
    """The files for these columns of predictions, or for a fitted model if that is None."""
    if predictions is None:
        tables = ["losses", "coefficients", "precision"]
    else:
        tables = ["predictions", "comparisons"] if len(predictions) > 1 else ["predictions"]
    csvs = [f"{name}.csv" for name in (*tables, *_ALWAYS)]
    return ["summary.txt", *csvs, "figure.pdf", "figure.png"]
