"""Scripts that reproduce faults, and the summary of a run."""

from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path

from session import END, SESSION, SETUP
from topn_tools import NODES

# A run of some length fails if a smaller share of its queries did these things.
COVERAGE_FLOORS = {
    **{
        f"{node}, serial, {memory} work_mem": 0.01 for node in NODES for memory in ("large", "tiny")
    },
    **{
        f"{node}, parallel, {memory} work_mem": 0.001
        for node in ("GroupLimit", "GroupSort", "GroupAgg")
        for memory in ("large", "tiny")
    },
    "compared": 0.95,
    "compared with each other, ties included": 0.01,
}
COVERAGE_MIN_QUERIES = 3000


@dataclass
class Failure:
    kind: str
    shape: str
    nodes: str
    # Of the table and the query, to tell which failure of a group is the easiest to read.
    size: tuple
    script: Path


def write_script(path, command, schema, fault):
    """A psql script that builds the tables, runs both plans and shows how their rows differ."""
    header = [f"{fault.kind}: make test-differential ARGS='{command}'", fault.details]
    header += ["", fault.right.notices, fault.wrong.notices or ";\n".join(fault.wrong.statements)]
    lines = [f"-- {line}".rstrip() for line in "\n".join(header).splitlines()]
    lines += ["", r"\set QUIET on", r"\pset format unaligned", r"\pset tuples_only on"]
    lines += [r"\o /dev/null", SETUP, SESSION, "SET client_min_messages = warning;"]
    lines += [f"{statement};" for statement in [*schema.statements, "RESET client_min_messages"]]
    outputs = [path.resolve().with_suffix(suffix) for suffix in (".right", ".wrong")]
    for run, output in zip((fault.right, fault.wrong), outputs):
        lines += ["", rf"\o | {'cat' if fault.ordered else 'sort'} > '{output}'"]
        lines += [f"{statement};" for statement in (run.prologue, *run.statements, END)]
    lines += [r"\o", rf"\! diff '{outputs[0]}' '{outputs[1]}' | cut -c -200 | head -n 20"]
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("\n".join(lines) + "\n")


def print_counts(counts, verbose):
    """Reasons that follow a colon are summed up, unless they are asked for."""
    totals = defaultdict(int)
    for name, count in counts.items():
        totals[name if verbose else name.partition(": ")[0]] += count
    for name, count in sorted(totals.items()):
        print(f"{count:8} {name}")


def print_failures(failures):
    """For each kind of fault and set of nodes: its shapes, and its smallest example."""
    groups = defaultdict(list)
    for failure in failures:
        groups[failure.kind, failure.nodes].append(failure)
    for (kind, nodes), group in sorted(groups.items(), key=lambda item: -len(item[1])):
        print(f"FAILED {len(group)} times, {kind} ({nodes or 'no node seen'})")
        shapes = defaultdict(list)
        for failure in group:
            shapes[failure.shape].append(failure)
        by_count = sorted(shapes.items(), key=lambda item: -len(item[1]))
        for shape, alike in by_count[:4]:
            print(f"{len(alike):8} {shape}: {min(alike, key=lambda failure: failure.size).script}")
        if rest := by_count[4:]:
            print(f"{sum(len(alike) for _, alike in rest):8} of {len(rest)} other shapes")


def too_rare(counts):
    if counts["queries"] < COVERAGE_MIN_QUERIES:
        return []
    return [
        name for name, floor in COVERAGE_FLOORS.items() if counts[name] < floor * counts["queries"]
    ]
