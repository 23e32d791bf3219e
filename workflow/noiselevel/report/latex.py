"""Write plain text, tables and figures as LaTeX. Only a user's names may be beyond ASCII."""

import re
from collections.abc import Mapping, Sequence

_SYMBOLS = {
    "θ̂": r"\hat\theta",
    "θ": r"\theta",
    "κ": r"\kappa",
    "λ": r"\lambda",
    "σ": r"\sigma",
    "π": r"\pi",
    "±": r"\pm",
    "×": r"\times",
    "√": r"\surd",
    "²": "{}^2",
    "−": "-",
    "≥": r"\geq",
    "≤": r"\leq",
    "|": "|",
    "<": "<",
    ">": ">",
}
_SPECIAL = {character: f"\\{character}" for character in "#$%&_{}"} | {
    "\\": r"\textbackslash{}",
    "^": r"\textasciicircum{}",
    "~": r"\textasciitilde{}",
}
# Names hold letters, digits, _ and - alone, so nothing that follows one of those is mathematics.
_TOKEN = re.compile(
    r"(?<![\w.-])(?P<digits>[-−]?\d+(?:\.\d+)?)(?:e(?P<exponent>-?\d+))?(?![\w-])"
    rf"|(?P<symbol>{'|'.join(map(re.escape, _SYMBOLS))})(?:_(?P<index>[a-z]+))?"
    r"|(?<![\w-])(?P<letter>[nsPXY])(?![\w-])(?<!'s)"
    r"|\^\((?P<power>[-−\d./e]+)\)"
    r"|[#$%&_{}\\^~]|-(?=-)"
)
_ROWS_A_TABLE = 36  # what fits on a page under a caption
_FLOATS_HELD = 12  # before a page break; older LaTeX can hold back only 18
_NARROWED = r"\ifdim\wd0>\linewidth\sbox0{\resizebox{\linewidth}{!}{\usebox0}}\fi"
_PREAMBLE = r"""% The path from your document to the results. Define it earlier to change it.
\providecommand{\noiselevelresults}{results}
% A figure at its own size, so that its type keeps its size, unless the page is too small.
\providecommand{\noiselevelfigure}[2]{%
  \sbox0{\includegraphics[page=#1]{\noiselevelresults/#2}}%
  \ifdim\wd0>\linewidth\sbox0{\resizebox{\linewidth}{!}{\usebox0}}\fi
  \ifdim\ht0>0.62\textheight\sbox0{\resizebox{!}{0.62\textheight}{\usebox0}}\fi
  \usebox0}
"""


def text(plain: str) -> str:
    """Plain text as LaTeX, with Greek letters, subscripts and powers of ten as mathematics."""
    return re.sub(r"(?<!\\)\$\$", "", _TOKEN.sub(_token, plain))


def _token(found: re.Match[str]) -> str:
    if found["digits"]:
        digits = found["digits"].replace("−", "-")
        if found["exponent"]:
            factor = "" if digits == "1" else rf"{digits}{{\times}}"
            return f"${factor}10^{{{found['exponent']}}}$"
        return f"${digits}$" if digits.startswith("-") else digits
    if found["symbol"]:
        index = found["index"] or ""
        index = index and ("_n" if index == "n" else rf"_{{\mathrm{{{index}}}}}")
        return f"${{{_SYMBOLS[found['symbol']]}}}{index}$"
    if found["letter"]:
        return f"${found['letter']}$"
    if found["power"]:
        return f"${{}}^{{{found['power'].replace('−', '-')}}}$"
    return _SPECIAL.get(found[0], "-{}")  # two hyphens would join into a dash


# A row of plain cells, or a heading that spans the table.
TableRow = Sequence[str] | str


def table(
    label: str,
    caption: str,
    columns: str,
    header: Sequence[Sequence[str]],
    groups: Sequence[Sequence[TableRow]],
    stubs: int = 0,
) -> str:
    """A booktabs table with a rule between groups of rows. A long one goes on in further floats.

    A group's heading is repeated there. The first `stubs` cells are left blank while they repeat.
    """
    pages: list[list[Sequence[TableRow]]] = [[]]
    for group in groups:
        heading = [row for row in group[:1] if isinstance(row, str)]
        for start in range(len(heading), len(group), _ROWS_A_TABLE):
            part = [*heading, *group[start : start + _ROWS_A_TABLE]]
            if pages[-1] and sum(map(len, pages[-1])) + len(part) > _ROWS_A_TABLE:
                pages.append([])
            pages[-1].append(part)

    def line(row: TableRow, above: TableRow) -> str:
        if isinstance(row, str):
            return rf"    \multicolumn{{{len(header[0])}}}{{l}}{{\itshape {text(row)}}} \\"
        if row[:stubs] == above[:stubs]:
            row = [*[""] * stubs, *row[stubs:]]
        return f"    {' & '.join(map(text, row))} \\\\"

    floats = []
    for number, page in enumerate(pages):
        title = rf"\caption{{{text(caption)}}}\label{{tab:{label}}}"
        if number:
            title = rf"Table~\ref{{tab:{label}}}, continued.\par"
        parts = ("\n".join(map(line, rows, ["", *rows])) for rows in (header, *page))
        body = "\n    \\midrule\n".join(parts)
        floats.append(
            "\\begin{table}\n  \\centering\\footnotesize\\setlength{\\tabcolsep}{4pt}\n"
            f"  {title}\n  \\medskip\n  \\sbox0{{\\begin{{tabular}}{{{columns}}}\n"
            f"    \\toprule\n{body}\n    \\bottomrule\n  \\end{{tabular}}}}\n"
            f"  {_NARROWED}\n  \\usebox0\n\\end{{table}}\n"
        )
    return "\\clearpage\n".join(floats)  # LaTeX can hold back only so many floats


def figures(files: Mapping[str, str], captions: Mapping[str, str]) -> str:
    """LaTeX with a figure environment for each page of each figure.

    By figure, `files` has the PDF's path below results/, and `captions` has a paragraph for each
    page.
    """
    blocks = [_PREAMBLE]
    for name, file in files.items():
        for page, caption in enumerate(captions[name].strip().split("\n\n"), start=1):
            label = name if page == 1 else f"{name}:{page}"
            flush = "" if len(blocks) % _FLOATS_HELD else "\\clearpage\n"
            blocks.append(
                f"\\begin{{figure}}\n  \\centering\n  \\noiselevelfigure{{{page}}}{{{file}}}\n"
                f"  \\caption{{{text(caption)}}}\n  \\label{{fig:{label}}}\n"
                f"\\end{{figure}}\n{flush}"
            )
    return "\n".join(blocks)
