"""Runs the generated queries of a seed in turn, or replays some of them.

A query depends only on the seed, its number and the size.  Its plans may differ a little between
runs, because ANALYZE draws a new sample.
"""

import sys
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import suppress
from random import Random

from connection import ConnectionLost, TooSlow
from formats import duration, print_table, progress
from report import heading
from server import TOPN, Server
from topn_tools import ClientError
from workloads import Suite

from regrets.queries import generate_query
from regrets.schemas import Schema, generate_schema
from regrets.summary import Finding, print_summary
from regrets.trial import LEAST_SECONDS, MOST_SECONDS, Trial, mode_scripts

REGRETS = Suite("regrets", rows=200_000, bytes_per_row=600, profile="defaults", workloads=[])
QUERIES_PER_SCHEMA = 25
MOST_TRIES = 3  # for each query wanted; on small tables few take long enough to count
REPLAY_SECONDS = 10


def trials(
    server: Server, seed: int, numbers: Iterable[int]
) -> Iterator[tuple[int, Schema, Trial]]:
    """Each comes once its schema exists."""
    existing = None
    with server.connect(TOPN) as connection:
        modes = mode_scripts(connection)
        for number in numbers:
            random = Random(f"schema {seed} {number // QUERIES_PER_SCHEMA}")
            schema = generate_schema(random, server.rows)
            if schema != existing:
                server.psql(schema.script())
                # This fills the process's caches, and maps the pages.
                connection.run("SELECT count(note) FROM activity JOIN accounts USING (account_id);")
                existing = schema
            query = generate_query(Random(f"query {seed} {number}"), schema)
            yield number, schema, Trial(connection, modes, query)


def search(server: Server, seed: int, wanted: int) -> bool:
    """Whether every answer was right."""
    findings: list[Finding] = []
    failures = []
    counts: Counter[str] = Counter()
    for number, schema, trial in trials(server, seed, range(wanted * MOST_TRIES)):
        if number % QUERIES_PER_SCHEMA == 0:
            progress(f"[{len(findings)}/{wanted}] {schema.describe()}")
        try:
            outcome = trial.run()
        except ClientError as error:
            failures.append(f"FAILED query {number} ({trial.query.shape}): {error}")
            progress(failures[-1])
            if isinstance(error, ConnectionLost):  # a crash empties the unlogged tables
                break
            continue
        if not outcome:
            counts["slow"] += 1
        elif outcome.seconds["stock"] <= LEAST_SECONDS:
            counts["fast"] += 1
        else:
            counts["again"] += outcome.timed_again
            findings.append(Finding(number, trial.query.shape, schema.describe(), outcome))
            if len(findings) == wanted:
                break

    print("\n## regrets")
    if findings:
        print_summary(findings)
    print(
        f"\nSeed {seed}, {heading(server.describe())}: {len(failures)} queries failed, and"
        f" {counts['again']} suspects were timed again.  Left out: {counts['fast']} that stock runs"
        f" within {duration(LEAST_SECONDS)}, and {counts['slow']} that take it over"
        f" {duration(MOST_SECONDS)}.",
        *failures,
        sep="\n",
    )
    sys.stdout.flush()
    options = f"--seed {seed} --rows {server.rows} --profile {server.profile}"
    progress(
        f"to see a query and its plans: make bench ARGS='--suite regrets {options} --replay N'"
    )
    return not failures


def print_plans(trial: Trial) -> None:
    for mode in ["stock", *trial.distinct_plans()]:
        plan = trial.plan(mode, "COSTS ON")
        with suppress(TooSlow):
            plan = trial.plan(mode, "ANALYZE, TIMING OFF", REPLAY_SECONDS)
        print(f"\n### {mode}\n\n```\n{plan}\n```")


def replay(server: Server, seed: int, numbers: list[int]) -> bool:
    for number, schema, trial in trials(server, seed, numbers):
        query = trial.query
        print(f"\n## Query {number}: {query.shape}\n\n{schema.describe()}")
        print(f"\n```sql\n{schema.script()}\n{query.before}{query.sql};\n```")
        print_plans(trial)
        if outcome := trial.run():
            trial.time_again(outcome, list(outcome.seconds))
            rows = [
                [mode, ("over " if seconds == trial.limits[mode] else "") + duration(seconds)]
                for mode, seconds in outcome.seconds.items()
            ]
            print_table(["Plan", "Time"], rows)
    return True
