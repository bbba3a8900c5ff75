"""Runs the chosen workloads of a suite, prints their tables, and keeps the results in a file."""

import argparse
import json
import sys

from connection import ConnectionLost
from engines import Engine
from formats import duration, progress, times
from measure import Bench
from report import Result, Run, major, print_report
from server import Server
from topn_tools import ClientError
from workloads import Suite, Workload


def measure(bench: Bench, workload: Workload, explain: bool) -> tuple[Result, str]:
    """Its result, and a line about it."""
    try:
        result = bench.run(workload)
        if explain:
            print(bench.explain(workload, "ANALYZE"))
        return result, f"{duration(result['topn']['seconds'])}, {times(result['ratio'])}"
    except ConnectionLost:
        raise  # a crash empties the unlogged tables
    except ClientError as error:
        return {"name": workload.name, "error": str(error)}, f"FAILED {error}"


def run_suite(
    suite: Suite, chosen: list[Workload], engines: dict[str, Engine], arguments: argparse.Namespace
) -> bool:
    """Whether every answer was right."""
    server = Server(arguments.rows or suite.rows, arguments.profile or suite.profile)
    bench = Bench(server, suite, engines)
    run: Run = {"suite": suite.name, "setup": server.describe(), "results": []}
    variant = "" if server.profile == suite.profile else f"-{server.profile}"
    file = f"{suite.name}-{major(run)}{variant}.json"
    if arguments.reuse_stock:
        earlier = json.loads((arguments.reuse_stock / file).read_text(encoding="utf-8"))
        if earlier["setup"] != run["setup"]:
            sys.exit(f"{file} was measured with {earlier['setup']}, not {run['setup']}")
        bench.reuse_stock(earlier["results"])

    for number, workload in enumerate(chosen, 1):
        result, outcome = measure(bench, workload, arguments.explain)
        progress(f"[{number}/{len(chosen)}] {workload.name}: {outcome}")
        run["results"].append(result)

    tables = {table for workload in chosen for table in workload.tables}
    run["engines"] = {
        name: {"version": e.version, "loaded": {t: e.loaded[t] for t in e.loaded if t in tables}}
        for name, e in engines.items()
    }
    print_report([run])
    sys.stdout.flush()
    arguments.output.mkdir(parents=True, exist_ok=True)
    (arguments.output / file).write_text(json.dumps(run, indent=1), encoding="utf-8")
    progress(f"results are in {arguments.output / file}")
    return not any("error" in result for result in run["results"])
