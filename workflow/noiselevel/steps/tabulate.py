"""Join the cells' parts of a table, a piece at a time."""

import shutil
from pathlib import Path

import pyarrow.parquet as pq


def run(inputs: list[Path], outputs: list[Path]) -> None:
    (_join_parquet if outputs[0].suffix == ".parquet" else _join_csv)(inputs, outputs[0])


def _join_csv(parts: list[Path], whole: Path) -> None:
    with whole.open("wb") as target:
        for part in parts:
            with part.open("rb") as source:
                if target.tell():
                    source.readline()  # the header
                shutil.copyfileobj(source, target)


def _join_parquet(parts: list[Path], whole: Path) -> None:
    with pq.ParquetWriter(whole, pq.read_schema(parts[0])) as writer:
        for part in parts:
            with pq.ParquetFile(part) as source:
                for group in range(source.num_row_groups):
                    writer.write_table(source.read_row_group(group, use_threads=False))
