"""Lay out paragraphs and tables as plain text, for a command to print."""

import re
import textwrap

_WIDTH = 96  # characters, chosen to fit a terminal 100 wide


def prose(*sentences: str) -> str:
    """Wrap the sentences that are not empty into a paragraph, keeping "p = 0.01" on one line.

    A quoted name is not broken either, so that it can be copied.
    """
    text = " ".join(sentence.strip() for sentence in sentences if sentence)
    unbroken = re.sub(r"\bp [=<] |\B'[^']*'\B", lambda kept: kept[0].replace(" ", "\0"), text)
    lines = textwrap.fill(unbroken, _WIDTH, break_on_hyphens=False, break_long_words=False)
    return lines.replace("\0", " ")


def aligned(rows: list[list[str]]) -> str:
    """Lay out rows of cells as an indented table with left-aligned columns."""
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return "\n".join(("  " + "  ".join(map(str.ljust, row, widths))).rstrip() for row in rows)


def sections(*parts: list[str]) -> str:
    """Join sections with blank lines. Each is a list of blocks, and empty blocks are left out."""
    blocks = ("\n".join(filter(None, part)) for part in parts)
    return "\n\n".join(filter(None, blocks)) + "\n"
