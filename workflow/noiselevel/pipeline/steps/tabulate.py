"""Join the parts of a table, a piece at a time, and add the columns of a study's design.

Those columns are added last, so that no earlier job depends on which factors vary.
"""

import csv
import shutil
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from noiselevel.errors import Refusal
from noiselevel.pipeline.steps import Files, as_field
from noiselevel.study.outputs import POPULATION_KEY

Factors = dict[str, list[Any]]  # each column's value in each part
Events = dict[str, list[dict[str, float]]]  # each column's value in each part, at each n


def run(
    inputs: Files, outputs: Files, factors: Factors | None = None, events: Events | None = None
) -> None:
    (table,) = outputs
    if table.suffix == ".parquet":
        _join_parquet(inputs, table, factors or {}, events or {})
    elif factors or events:
        with table.open("w", newline="", encoding="utf-8") as target:
            rows = _labelled_rows(inputs, factors or {}, events or {})
            csv.writer(target, lineterminator="\n").writerows(rows)
    else:
        _join_csv(inputs, table)


def _join_csv(parts: list[Path], whole: Path) -> None:
    with whole.open("wb") as target:
        for part in parts:
            with part.open("rb") as source:
                if target.tell():
                    source.readline()  # the header
                shutil.copyfileobj(source, target)


def _labelled_rows(parts: list[Path], factors: Factors, events: Events) -> Iterator[list[Any]]:
    for number, part in enumerate(parts):
        with part.open(newline="", encoding="utf-8") as source:
            reader = csv.DictReader(source)
            header = _with_design(reader.fieldnames or (), factors, events)
            if number == 0:
                yield list(map(as_field, header))
            for row in reader:
                row |= {name: as_field(own[number]) for name, own in factors.items()}
                row |= {name: own[number].get(row.get("n", "")) for name, own in events.items()}
                yield [row[name] for name in header]


def _with_design(columns: Iterable[str], factors: Factors, events: Events) -> list[str]:
    """A table's columns, with the factors after the population's key and the events after n."""
    header = list(columns)
    for name in factors.keys() & header:
        raise Refusal(f"The parameter {name!r} has the name of a column of the tables; rename it.")
    if "n" in header:
        after = header.index("n") + 1
        header = [*header[:after], *events, *header[after:]]
    return [*header[: len(POPULATION_KEY)], *factors, *header[len(POPULATION_KEY) :]]


def _join_parquet(parts: list[Path], whole: Path, factors: Factors, events: Events) -> None:
    """Join Parquet files into one, with nulls in any column that a part lacks."""
    import pyarrow as pa  # its import takes ten times as long as joining a CSV
    import pyarrow.parquet as pq

    schema = pa.unify_schemas([pq.read_schema(part) for part in parts])
    levels = {name: pa.array(own) for name, own in factors.items()}
    types = {field.name: field.type for field in schema} | dict.fromkeys(events, pa.float64())
    types |= {name: own.type for name, own in levels.items()}
    schema = pa.schema({name: types[name] for name in _with_design(schema.names, factors, events)})
    with pq.ParquetWriter(whole, schema) as writer:
        for number, part in enumerate(parts):
            with pq.ParquetFile(part) as source:
                for group in range(source.num_row_groups):
                    rows = source.read_row_group(group, use_threads=False)
                    added = {name: own[number] for name, own in levels.items()}
                    for name, own in events.items():  # the rows of a group share their n
                        added[name] = pa.scalar(own[number].get(str(rows["n"][0])), pa.float64())
                    for name, value in added.items():
                        rows = rows.append_column(name, pa.repeat(value, len(rows)))
                    both = [schema.empty_table(), rows]
                    writer.write_table(pa.concat_tables(both, promote_options="default"))
