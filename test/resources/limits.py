#!/usr/bin/python3
"""Memory, interrupts, temporary files and scaling.  Reads the server's processes in Linux's /proc.

Durations are the backend's CPU time, so that a busy machine does not fail a check.
"""

import os
import re
import select
import sys
import time
import unittest
from contextlib import closing, contextmanager, suppress
from pathlib import Path

import psycopg2
from psycopg2 import errors, extras

sys.path.insert(0, str(Path(__file__).resolve().parents[2] / "scripts" / "lib"))
from topn_tools import NODES, forcing, nodes_in

ROWS = int(os.environ.get("ROWS", 10_000_000))
# Fewer rows get less memory, so that they too overflow it.
WORK_MEM_MB = 8 if ROWS >= 10_000_000 else 1
MEMORY_LIMIT_MB = 16 + 4 * WORK_MEM_MB
CANCEL_LIMIT_SECONDS = 0.25
DATA = Path(os.environ["PGDATA"])
SERVER_LOG = DATA.parent / "server.log"
POSTMASTER = int((DATA / "postmaster.pid").read_text().split()[0])


def ranked(window, function="row_number", bound="<= 1"):
    return f"SELECT count(*), sum(id) FROM (SELECT id, {function}() OVER ({window}) n FROM {{}}) s WHERE n {bound}"


def sessions(group):
    return f"SELECT count(*), max(e) FROM (SELECT session_end(id, {ROWS}) OVER (PARTITION BY {group} ORDER BY id) e FROM {{}}) s"


def in_one_group(*calls, frame=""):
    """Window functions over a group that is larger than memory."""
    outputs = " || ".join(f"({call} OVER w IS NULL)::text" for call in calls)
    return f"SELECT count(*), max(v) FROM (SELECT {outputs} AS v FROM {{}} WINDOW w AS (PARTITION BY same ORDER BY scattered {frame})) s"


def grouped(keys, other, source="{}"):
    return f"SELECT count(*), sum(id) FROM (SELECT max_by(id, id) AS id, {other} AS n FROM {source} GROUP BY {keys}) s WHERE n IS NOT NULL"


def session_table(gap):
    numbered = (
        f"SELECT *, session_id(id, {gap}) OVER (PARTITION BY same ORDER BY id) AS visit FROM {{}}"
    )
    return grouped("same, visit", "count(DISTINCT scattered)", f"({numbered}) v")


# Each names its table {}.
HARD_CASES = {
    "unique keys": ranked("PARTITION BY scattered ORDER BY id"),
    "all rows tied": ranked("PARTITION BY stretch ORDER BY same", "rank"),
    "one huge group": ranked("PARTITION BY same ORDER BY scattered", bound=f"<= {ROWS // 2}"),
    "a winner replaced by every row": ranked("PARTITION BY few ORDER BY id DESC, label"),
}
CASES = {
    "GroupLimit": HARD_CASES,
    "GroupSort": {
        **HARD_CASES,
        "text keys with a common prefix": ranked(
            'PARTITION BY few ORDER BY label COLLATE "C" DESC', bound="> 1"
        ),
        "one session": sessions("same"),
        "far neighbours in one group": in_one_group(
            f"lead(label, {ROWS // 20})", f"lag(label, {ROWS // 20})"
        ),
        "the size of one group": in_one_group("percent_rank()", "ntile(7)", "is_last()"),
        "totals of one group": in_one_group(
            "last_value(label)",
            "sum(id * 0.5)",
            "max(label)",
            frame="ROWS BETWEEN UNBOUNDED PRECEDING AND UNBOUNDED FOLLOWING",
        ),
        "running totals of one group": in_one_group("sum(id * 0.5)", "max_by(label, scattered)"),
        "a long gap to fill": in_one_group("backward_fill(CASE id WHEN 1 THEN label END)"),
        "another order within one group": ranked(
            "PARTITION BY same ORDER BY m, label", bound="> 1"
        ).format("(SELECT *, lag(id) OVER (PARTITION BY same ORDER BY scattered) AS m FROM {}) l"),
    },
    "GroupSkip": {
        "unique keys": ranked("PARTITION BY id"),
        "all rows tied": ranked("PARTITION BY stretch ORDER BY same", "rank"),
        "both ends of tied groups": "SELECT count(*), sum(n) FROM (SELECT min(same) + max(same) AS n FROM {} GROUP BY stretch) s",
        "unique values": "SELECT count(*) FROM (SELECT DISTINCT id FROM {}) s",
    },
    "GroupAgg": {
        "unique keys": grouped("scattered", "count(*)"),
        "unique text": "SELECT count(*) FROM (SELECT DISTINCT label FROM {}) s",
        "a winner replaced by every row": grouped("few", "max_by(label, id) || max(label)"),
        "an aggregate without a kernel": grouped("id / 2", "var_pop(id::numeric)"),
        "states that grow": grouped("scattered % 4096", "length(string_agg(label, ''))"),
        "one session": session_table(ROWS),
        "a session for each row": session_table(0),
    },
}


def private_megabytes(pid):
    with suppress(OSError, TypeError):
        return (
            int(re.search(r"RssAnon:\s*(\d+)", Path(f"/proc/{pid}/status").read_text())[1]) / 1024
        )
    return 0


def server_processes():
    return Path(f"/proc/{POSTMASTER}/task/{POSTMASTER}/children").read_text().split()


def temporary_files():
    return [name for _, _, names in os.walk(DATA / "base" / "pgsql_tmp") for name in names]


class Backend:
    """A connection whose query can be watched while it runs."""

    def __init__(self, node=None, workers=0, work_mem=f"{WORK_MEM_MB}MB"):
        self.node = node
        self.connection = psycopg2.connect("", async_=True)
        extras.wait_select(self.connection)
        self.cursor = self.connection.cursor()
        self.pid = self.connection.get_backend_pid()
        self.run(f"SET work_mem = '{work_mem}'; SET max_parallel_workers_per_gather = {workers}")
        if node:
            self.run("SET parallel_setup_cost = 0; SET parallel_tuple_cost = 0")
            self.run(f"SET enable_indexscan = {node == 'GroupSkip'}")
            # The server's own hash table heeds no cancel while it grows, which is not the node's doing.
            self.run(f"SET enable_hashagg = {node != 'GroupSkip'}")
            self.run("; ".join(f"SET {setting}" for setting in forcing(node)))

    def close(self):
        self.connection.close()

    def start(self, query):
        if self.node and query.startswith("SELECT count"):
            if self.node == "GroupAgg":
                # Above a window, GroupAgg takes its groups from GroupSort.
                self.run(f"SET {NODES['GroupSort']} = {' OVER ' in query}")
            first_statement = query.partition("; ")[0]
            plan = "\n".join(line for (line,) in self.run(f"EXPLAIN {first_statement}"))
            assert self.node in nodes_in(plan), plan
        self.cursor.execute(query)

    def running(self, wait=0.002):
        """Whether the query still runs after a short wait.  Raises its error."""
        select.select([self.connection], [], [], wait)
        return self.connection.poll() != psycopg2.extensions.POLL_OK

    def finish(self):
        while self.running(1):
            pass
        return self.cursor.fetchall() if self.cursor.description else None

    def run(self, query):
        self.start(query)
        return self.finish()

    def cpu_seconds(self):
        return int(Path(f"/proc/{self.pid}/schedstat").read_text().split()[0]) / 1e9

    def cost(self, query):
        before = self.cpu_seconds()
        self.run(query)
        return self.cpu_seconds() - before

    def peak_megabytes(self, query):
        """The most private memory that the backend, or one of its workers, has during the query."""
        others = set(server_processes()) - {str(self.pid)}
        self.start(query)
        peak = 0
        while self.running():
            peak = max(peak, *map(private_megabytes, set(server_processes()) - others))
        return peak


def setUpModule():
    with closing(Backend(work_mem="64MB")) as backend:
        backend.run("CREATE EXTENSION topn; SET maintenance_work_mem = '512MB'")
        backend.run("""
            CREATE FUNCTION stall() RETURNS bool LANGUAGE plpgsql STABLE PARALLEL SAFE
            AS 'BEGIN PERFORM pg_sleep(60); RETURN true; END'""")
        for table, rows in ("big", ROWS), ("tenth", ROWS // 10), ("small", 3000):
            backend.run(f"""
                CREATE UNLOGGED TABLE {table} AS
                SELECT id, hashint4(id) AS scattered, id % 100 AS few, id / {rows // 100} AS stretch, 0 AS same,
                       'a-common-prefix-' || id AS label
                FROM (SELECT generate_series(1, {rows}) AS id) ids;
                CREATE INDEX ON {table} (id);
                CREATE INDEX ON {table} (stretch, same)""")
            backend.run(f"VACUUM (FREEZE, ANALYZE) {table}")


class NodeChecks:
    """The checks that every node must pass."""

    @property
    def node(self):
        return type(self).__name__

    @property
    def unique_keys(self):
        return CASES[self.node]["unique keys"]

    def cases(self):
        return CASES[self.node].items()

    @contextmanager
    def backend(self, label, **settings):
        with self.subTest(label, **settings), closing(Backend(self.node, **settings)) as backend:
            yield backend

    def report(self, label, value, limit, unit):
        print(f"{self.node}, {label}: {value:.3g} {unit}", flush=True)
        self.assertLess(value, limit)

    def check_memory(self, workers):
        for name, query in self.cases():
            if workers and "string_agg" in query:
                continue  # It sees the order of its rows, so it keeps the stock parallel plan.
            with self.backend(name, workers=workers) as backend:
                self.report(
                    f"{name}, {workers} workers",
                    backend.peak_megabytes(query.format("big")),
                    MEMORY_LIMIT_MB,
                    "MB",
                )

    def test_memory_serial(self):
        self.check_memory(workers=0)

    def check_interrupts(self, work_mem):
        """A request to log memory contexts is served where a cancel would be, but lets the query go on.

        So one run shows the longest stretch, in any phase, in which a cancel would wait.
        """
        for name, query in self.cases():
            with self.backend(name, work_mem=work_mem) as backend, closing(Backend()) as watcher:
                longest = 0
                backend.start(query.format("big"))
                while backend.running(0.02):
                    logged, asked_at = SERVER_LOG.stat().st_size, backend.cpu_seconds()
                    watcher.run(f"SELECT pg_log_backend_memory_contexts({backend.pid})")
                    while SERVER_LOG.stat().st_size == logged:
                        time.sleep(0.001)
                    longest = max(longest, backend.cpu_seconds() - asked_at)
                self.report(
                    f"{name}, work_mem {work_mem}",
                    longest,
                    CANCEL_LIMIT_SECONDS,
                    "s without an interrupt check",
                )

    def test_interrupts_spilling(self):
        self.check_interrupts(f"{WORK_MEM_MB}MB")

    def test_interrupts_in_memory(self):
        self.check_interrupts("2GB")

    def assert_clean(self, backend):
        self.assertEqual(temporary_files(), [])
        self.assertEqual(backend.run(self.unique_keys.format("small")), [(3000, 3000 * 3001 // 2)])

    def test_cancel_and_timeout(self):
        query = self.unique_keys.format("big")
        for workers in 0, 2:
            with self.backend("cancel", workers=workers) as backend:
                # No plan is three times as quick as its serial CPU time on three processes.
                duration = backend.cost(query) / 3
                # A query that ends too soon must not leave the request with nothing to cancel.
                endless = f"{query}; SELECT pg_sleep(10)"
                for share in 0.1, 0.5, 0.9:
                    backend.start(endless)
                    time.sleep(duration * share)
                    asked_at = backend.cpu_seconds()
                    backend.connection.cancel()
                    self.assertRaises(errors.QueryCanceled, backend.finish)
                    self.report(
                        f"{workers} workers",
                        backend.cpu_seconds() - asked_at,
                        CANCEL_LIMIT_SECONDS,
                        "s to cancel",
                    )
                    self.assert_clean(backend)
                timeout = f"SET LOCAL statement_timeout = {int(duration * 500) + 1}"
                self.assertRaises(errors.QueryCanceled, backend.run, f"{timeout}; {endless}")
                self.assert_clean(backend)

    def test_rescans(self):
        for name, query in self.cases():
            for work_mem in "64kB", "8MB":
                with self.backend(name, work_mem=work_mem) as backend:
                    rescans = f"SELECT count(s) FROM generate_series(1, {{}}) o, LATERAL ({query.format('small WHERE id <> o')}) s"
                    few, many = (
                        backend.peak_megabytes(rescans.format(n))
                        for n in (50, max(300, ROWS // 5000))
                    )
                    self.assertLess(many - few, 1, "MB of growth")

    @unittest.skipIf(ROWS < 10_000_000, "needs runs long enough to time")
    def test_scaling(self):
        for name, query in self.cases():
            with self.backend(name) as backend:
                tenth = min(backend.cost(query.format("tenth")) for _ in range(2))
                # n log n alone gives 11.7, and the tenth fits in the shared buffers.
                self.report(
                    name,
                    backend.cost(query.format("big")) / tenth,
                    20,
                    "times as long for ten times the rows",
                )


class ParallelNodeChecks(NodeChecks):
    """More checks for the nodes that run in workers, and under which rows are spilled."""

    def test_memory_parallel(self):
        self.check_memory(workers=2)

    def test_temp_file_limit(self):
        for workers in 0, 2:
            with self.backend("temp_file_limit", workers=workers) as backend:
                for limit in "0", f"{ROWS // 5000}kB":
                    backend.run(f"SET temp_file_limit = '{limit}'")
                    self.assertRaises(
                        errors.ConfigurationLimitExceeded,
                        backend.run,
                        self.unique_keys.format("big"),
                    )
                    self.assert_clean(backend)

    def test_terminated_worker(self):
        """The worker that reads the last row stalls there, while the other waits for it or goes on."""
        stalled = "FROM pg_stat_activity WHERE wait_event = 'PgSleep' AND leader_pid IS NOT NULL"
        with self.backend("terminate", workers=2) as backend, closing(Backend()) as watcher:
            backend.run("SET parallel_leader_participation = off")
            backend.start(self.unique_keys.format(f"big WHERE id < {ROWS} OR stall()"))
            while backend.running() and not watcher.run(f"SELECT pid {stalled}"):
                pass
            self.assertNotEqual(temporary_files(), [])
            watcher.run(f"SELECT pg_terminate_backend(pid) {stalled}")
            self.assertRaises(errors.AdminShutdown, backend.finish)
            self.assert_clean(backend)

    def test_full_disk(self):
        """A limit on the size of files makes writes come up short, as a full disk does."""
        with self.backend("full disk") as backend:
            # The server's user, not ours, owns the process.
            limit_files = (
                f"COPY (SELECT WHERE false) TO PROGRAM 'prlimit --pid={backend.pid} --fsize={{}}:'"
            )
            backend.run(limit_files.format(100_000))
            with self.assertRaisesRegex(psycopg2.Error, "could not write"):
                backend.run(self.unique_keys.format("big"))
            backend.run(limit_files.format("unlimited"))
            self.assert_clean(backend)


class GroupLimit(ParallelNodeChecks, unittest.TestCase):
    pass


class GroupSort(ParallelNodeChecks, unittest.TestCase):
    pass


class GroupAgg(ParallelNodeChecks, unittest.TestCase):
    pass


class GroupSkip(NodeChecks, unittest.TestCase):
    pass


if __name__ == "__main__":
    unittest.main()
