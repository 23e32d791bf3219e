"""Join the parts of a table, a piece at a time."""

import shutil
from pathlib import Path

from noiselevel.pipeline.steps import Files


def run(inputs: Files, outputs: Files) -> None:
    (table,) = outputs
    (_join_parquet if table.suffix == ".parquet" else _join_csv)(inputs, table)


def _join_csv(parts: list[Path], whole: Path) -> None:
    with whole.open("wb") as target:
        for part in parts:
            with part.open("rb") as source:
                if target.tell():
                    source.readline()  # the header
                shutil.copyfileobj(source, target)


def _join_parquet(parts: list[Path], whole: Path) -> None:
    """Join Parquet files into one, with nulls in any column that a part lacks."""
    import pyarrow as pa  # its import takes ten times as long as joining a CSV
    import pyarrow.parquet as pq

    schema = pa.unify_schemas([pq.read_schema(part) for part in parts])
    with pq.ParquetWriter(whole, schema) as writer:
        for part in parts:
            with pq.ParquetFile(part) as source:
                for group in range(source.num_row_groups):
                    rows = source.read_row_group(group, use_threads=False)
                    both = [schema.empty_table(), rows]
                    writer.write_table(pa.concat_tables(both, promote_options="default"))
