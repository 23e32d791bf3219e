"""SHA-256 hashes of files and of settings, by which results are named and checked."""

import hashlib
import json
from pathlib import Path


def file_hash(file: str | Path) -> str:
    with open(file, "rb") as stream:
        return hashlib.file_digest(stream, "sha256").hexdigest()


def short_hash(values: object) -> str:
    """16 hexadecimal digits for anything that JSON can hold."""
    return hashlib.sha256(json.dumps(values).encode()).hexdigest()[:16]
