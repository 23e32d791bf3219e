"""Record what made the results, and remove those of scalings and data sets that are gone."""

import json
from datetime import UTC, datetime
from pathlib import Path
from typing import Any


def run(inputs: list[Path], outputs: list[Path], dataset_files: list[str], **record: Any) -> None:
    results = outputs[0].parent
    # Every job leaves a log, so the logs list what the workflow made, and nothing of the user's.
    for key, logs, patterns in (
        ("scalings", "draw_scaling", ["figures/{}.pdf", "figures/{}.png"]),
        ("datasets", "measure", [f"datasets/{{}}/{file}" for file in dataset_files]),
    ):
        current = {entry["name"] for entry in record["settings"][key]}
        for log in (results / "logs" / logs).glob("*.log"):
            if log.stem not in current:
                for pattern in patterns:
                    (results / pattern.format(log.stem)).unlink(missing_ok=True)
                log.unlink()
    finished = datetime.now(UTC).isoformat(timespec="seconds")
    outputs[0].write_text(json.dumps({"finished": finished} | record, indent=2) + "\n")
