#!/usr/bin/python3
"""Compare topn's plans with stock PostgreSQL's on random schemas and queries.

Connects as libpq's environment says, as a superuser, to a scratch server.
"""

import argparse
import itertools
import sys
import time
from collections import Counter
from pathlib import Path

import psycopg2
from dice import Dice
from queries import Queries
from schema import Schema

NODES = ("GroupLimit", "GroupSkip", "GroupSort")
# A run fails if a smaller share of its queries did these things.
COVERAGE_FLOORS = {
    **{
        f"{node}, serial, {memory} work_mem": 0.01 for node in NODES for memory in ("large", "tiny")
    },
    **{
        f"{node}, parallel, {memory} work_mem": 0.001
        for node in ("GroupLimit", "GroupSort")
        for memory in ("large", "tiny")
    },
    "compared": 0.95,
}
COVERAGE_MIN_QUERIES = 3000
PLANNER_SWITCHES = (
    *(
        "seqscan",
        "seqscan",
        "indexscan",
        "indexonlyscan",
        "bitmapscan",
        "sort",
        "incremental_sort",
        "hashagg",
    ),
    *("hashjoin", "material", "memoize", "parallel_append", "gathermerge"),
)
SETUP = (Path(__file__).parent / "setup.sql").read_text()
SESSION = """\
LOAD 'topn';
LOAD 'auto_explain';
SET search_path = differential, public;
SET auto_explain.log_level = notice;
SET client_min_messages = notice;
SET statement_timeout = '60s';
SET jit = off;
SET work_mem = '64MB';
SET max_parallel_workers_per_gather = 0;
SET topn.enable = off;
SELECT set_config('differential.leader', pg_backend_pid()::text, false) IS NULL;
"""


def random_settings(dice):
    """The settings under which topn plans one query."""
    settings = {
        "topn.enable": dice.weighted({"force": 6, "on": 1}),
        "auto_explain.log_min_duration": 0,
    }
    allowed = dice.weighted(
        {"Limit Skip Sort": 6, "Limit": 4, "Skip": 5, "Sort": 3, "Limit Sort": 2}
    )
    for node in NODES:
        if node.removeprefix("Group") not in allowed:
            settings[f"topn.enable_group_{node.removeprefix('Group').lower()}"] = "off"
    if dice.chance(0.5):
        settings["work_mem"] = dice.choice(("64kB", "64kB", "100kB", "256kB"))
        settings["hash_mem_multiplier"] = dice.choice((1, 2))
    if dice.chance(0.15):
        settings["max_parallel_workers_per_gather"] = dice.choice((1, 2, 2, 3))
        settings["max_parallel_workers"] = dice.choice((0, 1, 8, 8, 8, 8))
        settings["parallel_leader_participation"] = dice.choice(("on", "on", "off"))
        for name in (
            "parallel_setup_cost",
            "parallel_tuple_cost",
            "min_parallel_table_scan_size",
            "min_parallel_index_scan_size",
        ):
            settings[name] = 0
    while dice.chance(0.25):
        settings[f"enable_{dice.choice(PLANNER_SWITCHES)}"] = "off"
    if dice.chance(0.1):
        settings["enable_partitionwise_aggregate"] = "on"
    if dice.chance(0.002):
        settings.update(jit="on", jit_above_cost=0)
    if dice.chance(0.3):
        settings["auto_explain.log_analyze"] = "on"
        settings["auto_explain.log_timing"] = "off"
        settings["auto_explain.log_verbose"] = dice.choice(("on", "off"))
        settings["auto_explain.log_format"] = dice.choice(
            ("text", "text", "text", "json", "xml", "yaml")
        )
    return settings


def transaction(schema, settings):
    """The commands that come before a query."""
    role = ["SET LOCAL ROLE pg_monitor"] if schema.row_security else []
    return "; ".join(
        ["BEGIN", *(f"SET LOCAL {name} = '{value}'" for name, value in settings.items()), *role]
    )


class Server:
    def __init__(self):
        # After a crash the server refuses connections while it recovers.
        for attempts_left in reversed(range(300)):
            try:
                self.connection = psycopg2.connect("", client_encoding="UTF8")
                break
            except psycopg2.OperationalError:
                if not attempts_left:
                    raise
                time.sleep(0.1)
        self.connection.autocommit = True
        self.connection.notices = self.notices = []
        self.cursor = self.connection.cursor()
        self.execute = self.cursor.execute
        self.execute(SESSION)

    def answer(self, prologue, statements):
        """The rows of each statement."""
        self.notices.clear()
        results = []
        try:
            self.execute(prologue)
            for statement in statements:
                self.execute(statement)
                if self.cursor.description is not None:
                    results.append(self.cursor.fetchall())
        finally:
            if not self.connection.closed:
                self.execute("ROLLBACK; DEALLOCATE ALL")
        return results


def forget_tie_choices(rows, classes):
    """Replace each row's id, and the columns that go with it, by its class of tied rows."""
    by_id = {row[0]: row for row in classes}
    ids = Counter(row[0] for row in rows)
    result = []
    for row in rows:
        if row[0] is None:
            result.append(row)
            continue
        _, tie_class, *columns = by_id.get(row[0], (None, None))
        genuine = tie_class and ids[row[0]] == 1 and list(row[1 : 1 + len(columns)]) == columns
        result.append(
            (f"tie class {tie_class}", *row[1 + len(columns) :])
            if genuine
            else ("false or repeated", *row)
        )
    return result


def difference(expected, actual, ordered):
    """What is wrong with the actual rows, if anything."""
    if expected == actual:
        return None
    missing, extra = Counter(expected) - Counter(actual), Counter(actual) - Counter(expected)
    if missing or extra:
        samples = [
            f"{label}: {str(row)[:200]}"
            for label, rows in (("missing", missing), ("extra", extra))
            for row in list(rows)[:3]
        ]
        return "\n".join(
            [f"{missing.total()} of {len(expected)} rows missing, {extra.total()} extra", *samples]
        )
    return "the rows are in the wrong order" if ordered else None


def check(server, schema, query, settings, counts):
    """Run the query both ways, and say what is wrong, if anything."""
    try:
        oracle = query.statements + [query.tie_classes] * bool(query.tie_classes)
        expected = server.answer(transaction(schema, {}), oracle)
    except psycopg2.Error as error:
        if server.connection.closed:
            return "the server crashed with topn.enable = off"
        counts[f"refused by stock: {error.diag.message_primary[:60]}"] += 1
        return None
    counts["compared"] += 1
    try:
        actual = server.answer(transaction(schema, settings), query.statements)
    except psycopg2.Error as error:
        return "the server crashed" if server.connection.closed else str(error).strip()

    plan = "".join(server.notices)
    if "WARNING:" in plan:
        return plan[plan.index("WARNING:") :].splitlines()[0]
    for node in NODES:
        if node in plan:
            mode = "parallel" if "Gather" in plan[: plan.rindex(node)] else "serial"
            counts[f"{node}, {mode}, {'tiny' if 'work_mem' in settings else 'large'} work_mem"] += 1
    if query.tie_classes:
        counts["compared up to ties"] += 1
        classes = expected.pop()
        expected, actual = (
            [forget_tie_choices(answer[0], classes)] for answer in (expected, actual)
        )
    return next(
        filter(None, (difference(*pair, query.ordered) for pair in zip(expected, actual))), None
    )


def reproduction(schema, query, settings, fault, plans):
    """A psql script that shows stock's answer and then topn's."""
    comments = "".join(f"-- {line}\n" for line in "\n".join([fault, *plans]).splitlines())
    statements = list(schema.statements)
    for variant in ({}, settings):
        statements += [
            "\n" + transaction(schema, variant),
            *query.statements,
            "ROLLBACK; DEALLOCATE ALL",
        ]
    return f"{comments}\n{SETUP}\n{SESSION}\n" + "".join(
        f"{statement};\n" for statement in statements
    )


def run_seed(seed, only_query, failures_directory, counts):
    """Build one schema and check queries on it, fewer if it is large."""
    server = Server()
    schema = Schema(Dice(seed))
    for statement in schema.statements:
        server.execute(statement)
    for number in (
        range(max(8, min(250, 120000 // (schema.rows + 1)))) if only_query is None else [only_query]
    ):
        schema.dice = dice = Dice(f"{seed}/{number}")
        settings = random_settings(dice)
        query = Queries(dice, schema, settings).query()
        counts["queries"] += 1
        fault = check(server, schema, query, settings, counts)
        if fault:
            counts["failures"] += 1
            failures_directory.mkdir(parents=True, exist_ok=True)
            script = failures_directory / f"seed-{seed}-query-{number}.sql"
            script.write_text(reproduction(schema, query, settings, fault, server.notices))
            print(
                f"FAILED --seed {seed} --query {number}: {fault.splitlines()[0]}\n    psql -Xf {script}",
                flush=True,
            )
        if server.connection.closed:
            return
    server.connection.close()


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--seed", type=int, default=1, help="the first schema's seed; each next one adds 1"
    )
    parser.add_argument(
        "--queries", type=int, default=12000, help="start no new schema after this many queries"
    )
    parser.add_argument("--query", type=int, help="run only this query of the first schema")
    parser.add_argument(
        "--max-failures", type=int, default=10, help="start no new schema after this many failures"
    )
    parser.add_argument(
        "--failures", type=Path, default=Path("results/differential"), help="where to write scripts"
    )
    options = parser.parse_args()

    # Without type casters, every value arrives as the server printed it.
    psycopg2.extensions.string_types.clear()
    Server().execute(SETUP)
    counts = Counter()
    for seed in itertools.count(options.seed):
        run_seed(seed, options.query, options.failures, counts)
        if (
            options.query is not None
            or counts["queries"] >= options.queries
            or counts["failures"] >= options.max_failures
        ):
            break

    print(f"seeds {options.seed} to {seed}")
    for name, count in sorted(counts.items()):
        print(f"{count:8} {name}")
    rare = [
        name for name, floor in COVERAGE_FLOORS.items() if counts[name] < floor * counts["queries"]
    ]
    too_rare = rare and counts["queries"] >= COVERAGE_MIN_QUERIES
    if too_rare:
        print("FAILED, too rare: " + "; ".join(rare))
    return 1 if counts["failures"] or too_rare else 0


if __name__ == "__main__":
    sys.exit(main())
