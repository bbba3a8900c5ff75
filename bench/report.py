"""Prints runs of a suite as Markdown tables, side by side if there are several."""

from statistics import geometric_mean
from typing import Any

from formats import duration, print_table, times

Result = dict[str, Any]  # one workload of a run
Run = dict[str, Any]  # a results file: its "setup", "engines" and "results"


def passed(run: Run) -> dict[str, Result]:
    return {result["name"]: result for result in run["results"] if "error" not in result}


def is_missed(target: Result) -> bool:
    return bool(target["ratio"] < target["target"] and not target["is_goal"])


def wanted(target: Result) -> str:
    return f"{target['target']:,g}x" + (" (goal)" if target["is_goal"] else "")


def ratio_cell(ratio: float, targets: list[Result]) -> str:
    return times(ratio) + (" (missed)" if any(map(is_missed, targets)) else "")


def targets_against(result: Result, rival: str) -> list[Result]:
    return [target for target in result["targets"] if target["against"] == rival]


def stock_row(results: tuple[Result, ...]) -> list[str]:
    row = [f"`{results[0]['name']}`", " ".join(map(wanted, targets_against(results[0], "stock")))]
    for result in results:
        row += [duration(result[side]["seconds"]) for side in ("stock", "topn")]
        row.append(ratio_cell(result["ratio"], targets_against(result, "stock")))
    return [*row, ", ".join(results[0]["nodes"])]


def rival_rows(results: tuple[Result, ...]) -> list[list[str]]:
    rows = []
    for target in results[0]["targets"]:
        if (rival := target["against"]) != "stock":
            name = rival if rival in results[0]["engines"] else f"`{rival}`"
            row = [f"`{results[0]['name']}`", name, wanted(target)]
            for found in (targets_against(result, rival) for result in results):
                row += (
                    [duration(found[0]["seconds"]), ratio_cell(found[0]["ratio"], found)]
                    if found
                    else ["", ""]
                )
            rows.append(row)
    return rows


def print_engines(run: Run) -> None:
    results = [result for result in passed(run).values() if result["engines"]]
    engines = [name for name in run["engines"] if any(name in r["engines"] for r in results)]
    if not engines:
        return
    header = ["Workload", f"topn {major(run)}"]
    rows = [[f"`{result['name']}`", duration(result["topn"]["seconds"])] for result in results]
    means = ["Geometric mean", ""]
    notes = []
    for name in engines:
        header += [f"{name} {run['engines'][name]['version']}", "Ratio"]
        ratios = []
        for row, result in zip(rows, results):
            if theirs := result["engines"].get(name):
                ratios.append(theirs["seconds"] / result["topn"]["seconds"])
                if theirs["careful"]:
                    notes.append(
                        f"{name} ran `{result['name']}` without `top_n_window_elimination`,"
                        " which gave a wrong answer."
                    )
            row += [duration(theirs["seconds"]), times(ratios[-1])] if theirs else ["", ""]
        means += ["", times(geometric_mean(ratios))]
        notes += [
            f"Exporting `{table}` as CSV takes {duration(load['export_seconds'])},"
            f" and loading it into {name} {duration(load['load_seconds'])}."
            for table, load in run["engines"][name]["loaded"].items()
        ]
    print_table(header, [*rows, means])
    print("", *notes, sep="\n")


def major(run: Run) -> str:
    return str(run["setup"]["postgres"].split(".")[0])


def heading(setup: dict[str, Any]) -> str:
    return "PostgreSQL {postgres}, {rows:,} rows, {cores} cores, {profile} profile".format(**setup)


def print_outcome(run: Run) -> None:
    good = passed(run).values()
    failed = [result for result in run["results"] if "error" in result]
    missed = sum(is_missed(target) for result in good for target in result["targets"])
    print(f"\n{heading(run['setup'])}:", end=" ")
    print(f"{len(good)} answers agree, {len(failed)} failed, {missed} targets missed.")
    for result in failed:
        print(f"FAILED {result['name']}: {result['error']}")


def print_report(runs: list[Run]) -> None:
    """A ratio above 1 says that topn is faster."""
    by_name = [passed(run) for run in runs]
    shared = [name for name in by_name[0] if all(name in results for results in by_name)]
    lines = [tuple(results[name] for results in by_name) for name in shared]
    if runs[0]["suite"] == "shapes":  # too long to read through, so the worst come first
        lines.sort(key=lambda line: min(r["ratio"] / r["targets"][0]["target"] for r in line))

    print(f"\n## {runs[0]['suite']}")
    columns = [c for run in runs for c in (f"Stock {major(run)}", f"topn {major(run)}", "Ratio")]
    print_table(["Workload", "Target", *columns, "Nodes"], [stock_row(line) for line in lines])
    columns = [c for run in runs for c in (f"Its time, {major(run)}", "Ratio")]
    rows = [row for line in lines for row in rival_rows(line)]
    print_table(["Workload", "Against", "Target", *columns], rows)
    for run in runs:
        print_engines(run)
    for run in runs:
        print_outcome(run)
