"""Prints results as Markdown tables."""

from measure import Result


def duration(seconds: float) -> str:
    return f"{seconds:.2f} s" if seconds >= 1 else f"{seconds * 1000:.3g} ms"


def times(ratio: float) -> str:
    return f"{ratio:,.0f}x" if ratio >= 100 else f"{ratio:.3g}x"


def print_table(header: list[str], rows: list[list[str]]) -> None:
    widths = [max(map(len, column)) for column in zip(header, *rows)]
    print()
    for row in [header, ["-" * width for width in widths], *rows]:
        print("| " + " | ".join(cell.ljust(width) for cell, width in zip(row, widths)) + " |")


def is_missed(target: Result) -> bool:
    return bool(target["ratio"] < target["target"] and not target["is_goal"])


def verdict(target: Result) -> str:
    wanted = f"{target['target']:g}x"
    if target["is_goal"]:
        return f"goal {wanted}" + (" not reached" if target["ratio"] < target["target"] else "")
    return wanted + (" MISSED" if is_missed(target) else "")


def comparison_rows(result: Result) -> list[list[str]]:
    """One row against stock, and one against each other workload that a target names."""
    own_target = " ".join(verdict(t) for t in result["targets"] if t["against"] == "stock")
    first = [result["name"], duration(result["topn"]["seconds"]), "stock"]
    first += [duration(result["stock"]["seconds"]), times(result["ratio"]), own_target]
    return [[*first, ", ".join(result["nodes"])]] + [
        ["", "", t["against"], duration(t["seconds"]), times(t["ratio"]), verdict(t), ""]
        for t in result["targets"]
        if t["against"] != "stock"
    ]


def engine_rows(result: Result) -> list[list[str]]:
    ours = result["topn"]["seconds"]
    return [
        [
            result["name"],
            duration(ours),
            f"{name} {engine['version']}",
            duration(engine["seconds"]),
            f"{name if engine['seconds'] < ours else 'topn'} by "
            + times(max(ours / engine["seconds"], engine["seconds"] / ours)),
            duration(engine["export_seconds"]),
            duration(engine["load_seconds"]),
        ]
        for name, engine in result.get("engines", {}).items()
    ]


def print_report(results: list[Result], worst_first: bool) -> None:
    good = [result for result in results if "error" not in result]
    if worst_first:
        good.sort(key=lambda result: result["ratio"] / result["targets"][0]["target"])
    header = ["workload", "topn", "against", "its time", "ratio", "target", "nodes"]
    print_table(header, [row for result in good for row in comparison_rows(result)])
    if rows := [row for result in good for row in engine_rows(result)]:
        header = ["workload", "topn", "engine", "its query", "faster", "export", "load"]
        print_table(header, rows)

    print()
    for result in results:
        if "error" in result:
            print(f"FAILED {result['name']}: {result['error']}")
    missed = sum(is_missed(target) for result in good for target in result["targets"])
    print(f"{len(good)} answers agree, {len(results) - len(good)} failed, {missed} targets missed")
