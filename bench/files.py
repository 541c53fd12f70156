"""Reading and writing the scripts' files, and reporting what is wrong with them."""

import json
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any


class BadInput(Exception):
    """The user's mistake. The text names the file and the cause."""


def read_json(path: Path) -> dict[str, Any]:
    try:
        document = json.loads(path.read_bytes())
    except ValueError as error:
        raise BadInput(f"{path}: not JSON: {error}") from error
    if not isinstance(document, dict):
        raise BadInput(f"{path}: expected a JSON object")
    return document


def write_text(path: Path, text: str) -> None:
    """Replaces the file whole, so that an interrupted run leaves the previous text."""
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(path.name + ".partial")
    partial.write_text(text, encoding="utf-8")
    partial.replace(path)


def write_json(path: Path, document: object) -> None:
    write_text(path, json.dumps(document, indent=1) + "\n")


def run_script(main: Callable[[], int]) -> None:
    try:
        sys.exit(main())
    except (BadInput, OSError) as error:
        print(f"error: {error}", file=sys.stderr)
        sys.exit(2)
