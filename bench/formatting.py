"""Numbers and names as the tables and the chart print them."""

import re
from collections.abc import Iterable, Sequence

MISSING = "-"


def operator_name(op: str) -> str:
    return op.removeprefix("ai.onnx.")


def number(value: float | None) -> str:
    """At least three significant digits from 1 up, and never an exponent."""
    if value is None:
        return MISSING
    return f"{value:,.{0 if value >= 100 else 1 if value >= 10 else 2}f}"


def times(value: float | None) -> str:
    return MISSING if value is None else number(value) + "x"


def percent(value: float | None) -> str:
    return MISSING if value is None else f"{value:.0%}"


def printable(text: str) -> str:
    """One line, without the control characters that XML forbids."""
    return "".join(character if character.isprintable() else " " for character in text)


def markdown_text(text: str) -> str:
    """Escapes what Markdown or HTML would interpret. An underscore inside a word is safe."""
    return re.sub(r"[\\`*\[\]<>|&~$]|(?<![^\W_])_|_(?![^\W_])", r"\\\g<0>", printable(text))


def markdown_table(labels: Sequence[str], figures: Sequence[str], rows: Iterable[list[str]]) -> str:
    """The columns named in `labels` come first and align left; the `figures` align right."""

    def line(cells: Iterable[str]) -> str:
        return "| " + " | ".join(map(markdown_text, cells)) + " |"

    rule = line(["---"] * len(labels) + ["---:"] * len(figures))
    return "\n".join([line([*labels, *figures]), rule, *map(line, rows)])
