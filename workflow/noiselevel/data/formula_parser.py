"""Read the text of a Wilkinson formula, such as `bs(age, df=4) + sex * smoker`.

formulaic expands the operators, but sees none of the user's words. Each name and label is replaced
by a safe name before the text is split, and then so is each factor, as in `_factor0_ + _factor1_`.
"""

import ast
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from difflib import get_close_matches
from typing import Any, NamedTuple

from formulaic import Formula, SimpleFormula
from formulaic.parser import DefaultFormulaParser, DefaultOperatorResolver
from formulaic.parser.types import ASTNode, FormulaParser, Token

from noiselevel.data.formula_expressions import Lookup, columns_of, expression_of
from noiselevel.data.limits import TableError
from noiselevel.data.reading.header import places_of

_WORD = re.compile(
    r"""`[^`]*` | "(?:\\.|[^"\\])*" | '(?:\\.|[^'\\])*'
    | (?<![\w.]) (?!(?:True|False|None|and|or|not|in|is|if|else)(?![\w.]))
      [^\W\d][\w.]*+ (?!\s*(?:\(|=(?!=)))  # a bare name, unless it is a function's or a keyword
    """,
    re.VERBOSE,
)
_BACKTICKS = "Put an unusual column name in `backticks`"


class Factor(NamedTuple):
    label: str  # as it stands in a term's name
    expression: object


class Parser:
    """One formula, whose names are matched with a table's `header`, in any letter case."""

    def __init__(self, text: str, header: Sequence[str]) -> None:
        self.header = header
        self.factors: dict[str, Factor] = {}  # by their safe names
        self._safe_names: dict[str, str] = {}  # by the factors' expressions
        self._typed: dict[str, str] = {}  # the text that each safe name stands for
        self._spellings: dict[str, str] = {}  # of the columns that the formula names
        with self._refusing():
            plain = FormulaParser(DefaultOperatorResolver())
            tokens = list(plain.get_tokens(_WORD.sub(self._safe_word, text)))
        tilde = next((i for i, token in enumerate(tokens) if token.token[0] == "~"), -1)
        if tilde > 1:
            raise TableError("the formula must have one outcome on the left of its ~")
        self.outcome = self._restored(tokens[0].token).strip("`") if tilde == 1 else None
        self._tokens = tokens[max(tilde, 0) :]

    def terms(self, outcome: str, dot: Sequence[str], check: bool = False) -> SimpleFormula:
        """The terms, in safe names. `check` refuses any part of the formula that does nothing."""
        with self._refusing():
            words = [*map(self._safe_token, self._tokens)]
            if "." in words:
                every = " + ".join(self._safe_column(name) for name in dot)
                words = [f"({every})" if word == "." else word for word in words]
            formula = Formula(text := " ".join(words))
            is_other = self.outcome is not None and not places_of(self.outcome, [outcome])
            if is_other or not isinstance(formula, SimpleFormula):
                raise TableError(
                    f"the formula must be one list of terms, with or without '{outcome} ~'"
                )
            if all(term.degree for term in formula):
                raise TableError("the formula must keep its intercept, so leave out its 0 or -1")
            nodes = [DefaultFormulaParser().get_ast(text)] if check else []
            while nodes:
                if isinstance(node := nodes.pop(), ASTNode):
                    self._refuse_idle(node)
                    nodes += node.args
        return formula

    def used(self, formula: SimpleFormula) -> dict[str, Factor]:
        """The factors of some terms, by their safe names."""
        names = (factor.expr for term in formula for factor in term.factors)
        return {name: self.factors[name] for name in names if name in self.factors}

    def _refuse_idle(self, node: Any) -> None:
        """Refuse to remove an absent term, or a product that only gives back one of its sides."""
        if (symbol := node.operator.symbol) in ("+", "~"):
            return
        sides = [[*side.to_terms()] for side in node.args]
        if symbol == "-":
            present = sides[0] if sides[1:] else []
            for term in (self._restored(str(term)) for term in sides[-1] if term not in present):
                alike = get_close_matches(term, [self._restored(str(t)) for t in present], 1)
                advice = f"Did you mean '- {alike[0]}'?" if alike else "Leave it out"
                cause = "does nothing, since no such term comes before it"
                raise TableError(f"the formula's '- {term}' {cause}. {advice}")
        elif {*node.to_terms()} in map(set, sides):
            sums = [" + ".join(map(str, side)) for side in sides]
            part = f" {symbol} ".join(f"({text})" if " + " in text else text for text in sums)
            base, power = sums if symbol in ("**", "^") else (min(sums, key=len), 2)
            advice = f"For a power of a number, write I({base}**{power})"
            raise TableError(
                f"the formula's '{part}' does nothing, since a term crossed with itself is that "
                f"term. {advice if base in self.factors else 'Leave out what is repeated'}"
            )

    def _safe_word(self, match: re.Match[str]) -> str:
        word, name = match[0], f"_word{len(self._typed)}_"
        self._typed[name] = repr(ast.literal_eval(word)) if word[0] in "'\"" else word
        return f" {name} "

    def _meaning(self, word: str) -> object:
        """The label or the column that a word stands for. An unknown name is left as it is."""
        if (typed := self._restored(word))[0] in "'\"":
            return ast.literal_eval(typed)
        places = places_of(typed := typed.strip("`"), self.header)
        name = self.header[places[0]] if len(places) == 1 else typed
        self._spellings.setdefault(name, typed)
        return Lookup(name, typed)

    def _safe_token(self, token: Token) -> str:
        if token.kind not in (Token.Kind.NAME, Token.Kind.PYTHON):
            # Any text between two % is an operator's token, and formulaic would run it if alone.
            if not re.fullmatch(r"in|[\d.]+|[-+*/:^~|()[\]]+", token.token):
                raise TableError(f"the formula cannot use {token.token}. {_BACKTICKS}")
            return token.token.replace("in", "%in%")
        is_name, typed = token.kind is Token.Kind.NAME, self._restored(token.token)
        if is_name:
            expression = self._meaning(token.token)
        else:
            tree = ast.parse(token.token, mode="eval").body
            expression = expression_of(tree, self._meaning, is_setting=False)
        if not columns_of(expression):
            raise TableError(f"the formula's {typed} uses no column. {_BACKTICKS}")
        return self._safe_factor(typed, Factor(typed.strip("`") if is_name else typed, expression))

    def _safe_column(self, name: str) -> str:
        label = self._spellings.get(name, name)
        typed = label if label.isidentifier() else f"`{label}`"
        return self._safe_factor(typed, Factor(label, Lookup(name, label)))

    def _safe_factor(self, typed: str, factor: Factor) -> str:
        name = self._safe_names.setdefault(repr(factor.expression), f"_factor{len(self.factors)}_")
        self.factors.setdefault(name, factor)
        self._typed.setdefault(name, typed)
        return name

    def _restored(self, text: str) -> str:
        return re.sub(r"_(word|factor)\d+_", lambda name: self._typed.get(name[0], name[0]), text)

    @contextmanager
    def _refusing(self) -> Iterator[None]:
        """Give any error in the user's own words."""
        try:
            yield
        except TableError as error:
            raise TableError(self._restored(str(error))) from None
        except Exception as error:  # formulaic meets an unpaired bracket with an AttributeError
            raise TableError(self._restored(str(refusal(error)))) from None


def refusal(error: Exception, place: str = "") -> TableError:
    cause = str(error).partition("\n")[0].rstrip(".")
    return TableError(f"cannot use the formula: {place}{cause}")


def columns_in(text: str, outcome: str, header: Sequence[str]) -> tuple[list[str], list[str]]:
    """Check a formula, and list the columns that it names and those that only its dot stands for.

    The dot may stand for any column of the `header` here, so `. - id` is no error even though an
    identifier is never a default predictor.
    """
    parser = Parser(text, header)

    def columns(formula: SimpleFormula) -> list[str]:
        factors = parser.used(formula).values()
        return [*dict.fromkeys(name for f in factors for name in columns_of(f.expression))]

    every = parser.terms(outcome, header, check=True)
    named = [name for name in columns(parser.terms(outcome, [""])) if name]
    return named, [name for name in columns(every) if name not in named]
