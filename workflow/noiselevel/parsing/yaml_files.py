"""Read YAML as it was typed.

YAML would decide that 010 is 8 and that `no` is false. Here every value stays text until the
setting that it belongs to says what it is.
"""

from pathlib import Path
from typing import Any

from ruamel.yaml import YAML
from ruamel.yaml.constructor import SafeConstructor
from ruamel.yaml.error import YAMLError
from ruamel.yaml.nodes import MappingNode, ScalarNode

from noiselevel.errors import SettingsError


class _AsTyped(SafeConstructor):
    def flatten_mapping(self, node: MappingNode) -> None:
        """Refuse a repeated key here, as the library does not in a mapping that merges another."""
        seen = set()
        for key in (key for key, _ in node.value if isinstance(key, ScalarNode)):
            if key.value in seen and not getattr(node, "merge", None):
                raise SettingsError(
                    f"{key.start_mark.name}, line {key.start_mark.line + 1}: {key.value!r} is "
                    "given twice. If it starts a new entry of a list, put a `-` before it"
                )
            seen.add(key.value)
        super().flatten_mapping(node)


for _kind in ("bool", "int", "float", "timestamp", "value"):
    _AsTyped.add_constructor(f"tag:yaml.org,2002:{_kind}", SafeConstructor.construct_scalar)


def parse(source: Path | str, place: str) -> Any:
    reader = YAML(typ="safe", pure=True)
    reader.Constructor = _AsTyped
    try:
        return reader.load(source)
    except OSError as error:
        raise SettingsError(f"{place} cannot be read: {error.strerror}") from None
    except (YAMLError, TypeError) as error:  # a TypeError is a key that cannot be one
        raise SettingsError(f"{place} is not valid YAML in UTF-8: {error}") from None


def read_file(path: Path) -> dict[str, Any]:
    content = parse(path, str(path)) or {}
    if not isinstance(content, dict):
        raise SettingsError(f"{path} must hold lines of the form `key: value`")
    return content
