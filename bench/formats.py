"""How figures, tables and progress are written."""

import sys


def duration(seconds: float) -> str:
    return f"{seconds:.2f} s" if seconds >= 0.9995 else f"{seconds * 1000:.3g} ms"


def times(ratio: float) -> str:
    return f"{ratio:,.0f}x" if ratio >= 100 else f"{ratio:.3g}x"


def print_table(header: list[str], rows: list[list[str]]) -> None:
    """As Markdown, whose columns also line up in a terminal.  An empty table is left out."""
    if not rows:
        return
    widths = [max(3, *map(len, column)) for column in zip(header, *rows)]
    print()
    for row in [header, ["-" * width for width in widths], *rows]:
        print("| " + " | ".join(cell.ljust(width) for cell, width in zip(row, widths)) + " |")


def progress(message: str) -> None:
    print(message, file=sys.stderr, flush=True)
