"""Markdown tables, printed row by row as they are measured, in the form that docs/benchmarks.md has them."""


def heading(title, *columns):
    print(f"\n## {title}\n")
    row(*columns)
    print("|" + "---|" * len(columns))


def row(*cells):
    print("| " + " | ".join(cell if isinstance(cell, str) else f"{cell:,g}" for cell in cells) + " |", flush=True)
