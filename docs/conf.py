"""Sphinx's settings. CONTRIBUTING.md has the command that builds the site.

The source folder is the repository's root, so that a link such as ../examples/README.md
means the same on the site as it does in the repository.
"""

import sys
from pathlib import Path

from pygments.lexers import PythonLexer, TextLexer
from sphinx.application import Sphinx

DOCS = Path(__file__).resolve().parent
sys.path[:0] = [str(DOCS / "_site"), str(DOCS.parent / "workflow")]

import noiselevel  # noqa: E402

project = "noiselevel"
release = noiselevel.__version__

root_doc = "docs/index"
include_patterns = [
    "docs/**.md",
    "CHANGELOG.md",
    "CONTRIBUTING.md",
    "README.md",
    "examples/README.md",
]
exclude_patterns = [".*", "build", "results/work"]  # these are large, and need not be searched

extensions = ["myst_parser", "sphinx.ext.autodoc", "numpydoc", "contents", "mathml"]
myst_enable_extensions = ["dollarmath"]
myst_heading_anchors = 4
smartquotes = False  # it would turn an option's -- into a dash
default_role = "literal"  # as in Markdown
autodoc_default_options = {"members": True, "member-order": "bysource"}
autodoc_typehints = "none"  # each docstring gives the types in words
toc_object_entries_show_parents = "hide"
numpydoc_show_class_members = False

html_theme = "furo"
html_title = f"noiselevel {release}"
html_math_renderer = "mathml"
html_static_path = ["_site/style.css"]
html_css_files = ["style.css"]
html_extra_path = ["_site/index.html"]
html_show_copyright = False
html_copy_source = False


def setup(app: Sphinx) -> None:
    app.add_lexer("snakemake", PythonLexer)
    app.add_lexer("mermaid", TextLexer)  # drawing it would need a script from the network
