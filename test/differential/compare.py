#!/usr/bin/python3
"""Compare topn's plans with stock PostgreSQL's, and with each other, on random schemas and queries.

Connects as libpq's environment says, as a superuser, to a scratch server.
"""

import argparse
import itertools
import os
import sys
import time
from collections import Counter, deque
from concurrent.futures import ProcessPoolExecutor
from contextlib import suppress
from multiprocessing import Lock, Queue
from pathlib import Path

import psycopg2

sys.path.insert(0, str(Path(__file__).resolve().parents[2] / "scripts" / "lib"))
import report
from dice import Dice
from judge import Judge
from queries import Queries
from schema import Schema
from session import SETUP, ConnectionLost, Session
from settings import NODE_CHOICES, has, random_settings, tie_settings
from syntax import TieQuery
from topn_tools import recreate_database

# Dropped tables and rolled-back views would slow down a long run.
VACUUM_CATALOGS = (
    "VACUUM pg_class, pg_attribute, pg_type, pg_depend, pg_index, pg_statistic, pg_rewrite"
)
SEEDS_PER_PROGRESS_LINE = 200
# The connection of this process, to a database of its own.
session = None


def start_process(databases, turn):
    global session
    session = Session(databases.get(), turn)


def build(schema, seed):
    for _ in range(5):
        with suppress(ConnectionLost):
            session.administer([VACUUM_CATALOGS] * (seed % 16 == 0) + schema.statements)
            return
    sys.exit(f"the server keeps crashing while the tables of seed {seed} are built")


def check(judge, schema, dice, may_write, wanted):
    """Make a query and judge it.  Returns it and its fault, if any."""
    schema.dice = dice
    nodes = dice.weighted(NODE_CHOICES)
    settings = random_settings(dice, nodes)
    parallel = has(settings, "max_parallel_workers")
    query = Queries(dice, schema, nodes, parallel, may_write).query(wanted)
    if query is None:
        return None, None
    if isinstance(query, TieQuery):
        all_settings = [tie_settings(dice) for _ in query.spellings]
        return query, judge.surviving(judge.against_each_other, query, all_settings)
    return query, judge.surviving(judge.against_stock, query, settings)


def run_seed(seed, options):
    """Build one schema and check queries on it, fewer if it is large."""
    schema = Schema(Dice(seed))
    counts, failures = Counter(), []
    if schema.rows > options.max_rows:
        return counts, failures
    try:
        build(schema, seed)
    except psycopg2.Error as error:
        counts[f"tables refused by stock: seed {seed}, {error.diag.message_primary}"] += 1
        return counts, failures
    judge = Judge(session, schema, counts, options.stock_only)
    count = max(8, min(400, 120000 // (schema.rows + 1)))
    for number in range(count) if options.query is None else [options.query]:
        may_write = number >= 0.97 * count
        query, fault = check(judge, schema, Dice(f"{seed}/{number}"), may_write, options.shape)
        counts["queries"] += query is not None
        if fault:
            script = options.failures / f"seed-{seed}-query-{number}.sql"
            command = f"--seed {seed} --query {number}" + f" --shape {options.shape}" * bool(
                options.shape
            )
            report.write_script(script, command, schema, fault)
            size = (schema.rows, sum(map(len, fault.wrong.statements)))
            nodes = ", ".join(fault.wrong.nodes)
            failures.append(report.Failure(fault.kind, query.shape, nodes, size, script))
            if fault.kind == "crash" or "timeout" in fault.kind:
                break
    return counts, failures


def parse_options():
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("--seed", type=int, default=1, help="the first schema's seed; each next one adds 1")
    add("--queries", type=int, default=12000, help="start no new schema after this many queries")
    add("--query", type=int, help="run only this query of the first schema")
    add("--max-rows", type=int, default=sys.maxsize, help="pass over the seeds of larger tables")
    add("--shape", default="", help="run only the shapes whose function has this in its name")
    # One more than there are cores, because a parallel query mostly waits for its workers.
    add("--jobs", type=int, default=min(4, os.cpu_count() + 1), help="connections that run at once")
    add("--max-failures", type=int, default=100, help="start no new schema after this many")
    add("--failures", type=Path, default=Path("results/differential"), help="where scripts go")
    add("--stock-only", action="store_true", help="keep topn off, to find false alarms")
    add("--verbose", action="store_true", help="list why queries could not be compared")
    options = parser.parse_args()
    if options.query is not None:
        options.jobs, options.queries = 1, 0
    return options


def main():
    options = parse_options()
    databases = Queue()
    for job in range(options.jobs):
        recreate_database(f"differential_{job}")
        Session(f"differential_{job}").administer([SETUP])
        databases.put(f"differential_{job}")

    counts, failures, started = Counter(), [], time.monotonic()
    seeds, pending = itertools.count(options.seed), deque()
    with ProcessPoolExecutor(options.jobs, None, start_process, (databases, Lock())) as pool:
        # A few seeds wait their turn, so that a slow one leaves no process idle.
        for seed in seeds:
            pending.append(pool.submit(run_seed, seed, options))
            if len(pending) < 4 * options.jobs - 3:
                continue
            seed_counts, seed_failures = pending.popleft().result()
            counts.update(seed_counts)
            failures += seed_failures
            if seed % SEEDS_PER_PROGRESS_LINE == 0:
                print(f"{counts['queries']} queries, {len(failures)} failures", flush=True)
            if counts["queries"] >= options.queries or len(failures) >= options.max_failures:
                break
            if seed > options.seed + 50 and not counts["queries"]:
                sys.exit("no query could be made: check --shape")
        pool.shutdown(cancel_futures=True)

    seconds = time.monotonic() - started
    print(
        f"seeds {options.seed} to {seed - len(pending)}, {counts['queries'] / seconds:.0f} queries a second"
    )
    report.print_counts(counts, options.verbose)
    report.print_failures(failures)
    rare = [] if options.stock_only or options.shape else report.too_rare(counts)
    if rare:
        print("FAILED, too rare: " + "; ".join(rare))
    return 1 if failures or rare else 0


if __name__ == "__main__":
    sys.exit(main())
