#!/usr/bin/python3
"""Explain each difference that pg_regress found, or fail.

usage: classify.py regression.diffs

A result may differ if it is a plan; if it has the same rows and the query does
not fix their order; or if open-ties.txt lists the query.
"""

import difflib
import re
import sys
from collections import Counter
from itertools import zip_longest
from pathlib import Path

# psql's aligned format: a header, a rule, rows and a count.  The indent of the header tells its
# rule from a comment of dashes.
TABLE = re.compile(r"^( .*)\n[-+]{3,}\n((?:.*\n)*?)\(\d+ rows?\)\n", re.MULTILINE)
OPEN_TIES = {
    line
    for line in (Path(__file__).parent / "open-ties.txt").read_text().splitlines()
    if line[:1] not in "#"
}


def cells(line):
    return tuple(cell.strip() for cell in line.split("|"))


def results(path):
    """Each table in an output file, with the text before it: (text, header, rows)."""
    parts = [*TABLE.split(Path(path).read_text(errors="replace")), "", ""]
    return [
        (parts[i], cells(parts[i + 1]), list(map(cells, parts[i + 2].splitlines())))
        for i in range(0, len(parts), 3)
    ]


def last_statement(text):
    statements = re.split(r";\s*\n", re.sub(r"--.*", "", text).strip())
    return " ".join(statements[-1].rstrip(";").lower().split())


def sort_columns(statement, header):
    """The positions of the outermost ORDER BY's keys in the result, or None if one is not shown."""
    while (flatter := re.sub(r"\([^()]*\)", "[]", statement)) != statement:
        statement = flatter
    order = re.search(r"\border by (.*?)(?: limit | offset | fetch | for |$)", statement)
    names = (
        [re.sub(r"( asc| desc)?( nulls \w+)?$", "", key.strip()) for key in order[1].split(",")]
        if order
        else []
    )
    positions = {name: i for i, name in enumerate(header) if header.count(name) == 1}
    positions.update({str(i + 1): i for i in range(len(header))})
    return [positions[name] for name in names] if set(names) <= set(positions) else None


def classify(expected, actual):
    (text, header, expected_rows), (actual_text, actual_header, rows) = expected, actual
    statement = last_statement(text)
    if (text, header) != (actual_text, actual_header):
        return None
    if header == ("QUERY PLAN",):
        return "plan text"
    columns = sort_columns(statement, header)
    if Counter(rows) == Counter(expected_rows) and columns is not None:
        keys = [[[row[i] for i in columns] for row in table] for table in (rows, expected_rows)]
        if keys[0] == keys[1]:
            return "open row order"
    if statement in OPEN_TIES and len(rows) == len(expected_rows):
        return "listed ties"
    return None


def lines(result):
    text, header, rows = result
    return [*text.splitlines(), *(" | ".join(row) for row in (header, *rows))]


def main():
    diffs = Path(sys.argv[1])
    pairs = (
        re.findall(r"^diff .* (\S+) (\S+)$", diffs.read_text(errors="replace"), re.MULTILINE)
        if diffs.exists()
        else []
    )
    counts = Counter()
    for expected_path, actual_path in pairs:
        for expected, actual in zip_longest(
            results(expected_path), results(actual_path), fillvalue=("", (), [])
        ):
            if expected == actual:
                continue
            kind = classify(expected, actual)
            counts[kind or "UNEXPLAINED"] += 1
            if not kind:
                print(f"\n{Path(actual_path).stem}: {last_statement(expected[0])}")
                print(
                    *list(difflib.unified_diff(lines(expected), lines(actual), lineterm=""))[2:40],
                    sep="\n",
                )
            if expected[0] != actual[0]:
                # The files are out of step, so the rest would be noise.
                break
    print(
        "differences:",
        ", ".join(f"{count} {kind}" for kind, count in sorted(counts.items())) or "none",
    )
    return 1 if counts["UNEXPLAINED"] else 0


if __name__ == "__main__":
    sys.exit(main())
