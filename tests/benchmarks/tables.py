"""Markdown tables, printed row by row as they are measured, and copied into docs/benchmarks.md on request."""

import io
import re
import sys
from contextlib import redirect_stdout

from support.shared import CHECKOUT

PAGE = CHECKOUT / "docs" / "benchmarks.md"


def heading(*columns):
    row(*columns)
    print("|" + "---|" * len(columns))


def row(*cells):
    print("| " + " | ".join(cell if isinstance(cell, str) else f"{cell:,g}" for cell in cells) + " |", flush=True)


class _Echo(io.StringIO):
    def write(self, text):
        print(text, end="", file=sys.__stdout__, flush=True)
        return super().write(text)


def record(name, measure, scratch):
    """Put what `measure` prints between the page's two comments of that name."""
    with redirect_stdout(_Echo()) as printed:
        measure(scratch)
    section = f"<!-- {name} -->\n{printed.getvalue()}<!-- /{name} -->"
    PAGE.write_text(re.sub(f"<!-- {name} -->.*<!-- /{name} -->", lambda _: section, PAGE.read_text(), flags=re.DOTALL))
