"""Makes the tables on the server that the environment leads to, and times queries on it."""

import os
import re
import subprocess
import sys
import time
import zlib
from dataclasses import dataclass
from pathlib import Path

from workloads import Block, Workload, table_file

DATABASE = "topn_bench"
MOST_RUNS = 400
PGBENCH_SECONDS = 0.1


class QueryError(Exception):
    pass


@dataclass
class Timing:
    seconds: float  # of the fastest run
    answer: list[str]


def progress(message: str) -> None:
    print(message, file=sys.stderr, flush=True)


def checksum(text: str) -> str:
    return f"{zlib.crc32(text.encode()):08x}"


def run_client(command: list[str], script: str, settings: list[str], database: str) -> str:
    options = " ".join([*(f"-c {s}" for s in settings), os.environ.get("PGOPTIONS", "")])
    environment = {**os.environ, "PGOPTIONS": options, "PGDATABASE": database, "LC_ALL": "C"}
    done = subprocess.run(
        command, input=script, env=environment, capture_output=True, encoding="utf-8", check=False
    )
    if done.returncode:
        raise QueryError(done.stderr.strip())
    return done.stdout


class Server:
    """Each size has a schema of its own, and a table stays until its file changes."""

    def __init__(self, rows: int, settings: list[str], prewarm: bool) -> None:
        self.rows = rows
        self.schema = f"rows_{rows}"
        self.settings = [*settings, f"search_path={self.schema},public", "timezone=UTC"]
        self.prewarm = prewarm
        self.ready: set[str] = set()
        self.psql(
            f"SELECT 'CREATE DATABASE {DATABASE}' WHERE NOT EXISTS"
            f" (SELECT FROM pg_database WHERE datname = '{DATABASE}') \\gexec",
            database="postgres",
        )
        self.psql(f"""
            CREATE SCHEMA IF NOT EXISTS {self.schema};
            CREATE TABLE IF NOT EXISTS built (name text PRIMARY KEY, checksum text);
            CREATE EXTENSION IF NOT EXISTS pg_prewarm SCHEMA public;
            DROP EXTENSION IF EXISTS topn;
            CREATE EXTENSION topn SCHEMA public;""")

    def psql(self, script: str, *settings: str, database: str = DATABASE) -> str:
        command = ["psql", "-XqAt", "-v", "ON_ERROR_STOP=1", "-v", f"rows={self.rows}"]
        return run_client(command, script, [*self.settings, *settings], database).strip()

    def for_relations(self, statement: str, pattern: str, kinds: str) -> str:
        """A psql script that runs the statement for each relation whose name matches."""
        return (
            f"SELECT format($${statement}$$, relname) FROM pg_class"
            f" WHERE relnamespace = '{self.schema}'::regnamespace AND relname ~ '{pattern}'"
            f" AND relkind = ANY ('{{{kinds}}}') \\gexec\n"
        )

    def warm(self, pattern: str) -> None:
        if self.prewarm:
            self.psql(self.for_relations("SELECT pg_prewarm(%L)", pattern, "r,i"))

    def make_table(self, name: str) -> None:
        if name in self.ready:
            return
        source = Block(name, table_file(name).read_text(encoding="utf-8"))
        family, version = f"^{name}(_[0-9]+)?$", checksum(source.text)
        if self.psql(f"SELECT checksum FROM built WHERE name = '{name}'") != version:
            for needed in source.tags("needs"):
                self.make_table(needed)
            progress(f"making table {name}")
            self.psql(
                f"DELETE FROM built WHERE name = '{name}';"
                + self.for_relations("DROP TABLE IF EXISTS %I", family, "r,p")
                + f"{source.text}INSERT INTO built VALUES ('{name}', '{version}');"
            )
        self.warm(family)
        self.ready.add(name)

    def prepare(self, workload: Workload) -> str:
        """Make its tables and index.  Return the start of a script that runs its query."""
        for name in workload.tables:
            self.make_table(name)
        index = "none"
        if workload.index:
            definition = f"{workload.tables[0]} ({workload.index})"
            index = checksum(definition)
            if index not in self.ready:
                progress(f"making index on {definition}")
                create = f"CREATE INDEX IF NOT EXISTS optional_{index} ON {definition}"
                self.psql(create, "maintenance_work_mem=1GB")
                self.warm(f"^optional_{index}")
                self.ready.add(index)
        # The transaction never commits, so the other indexes are only hidden.
        hide = self.for_relations("DROP INDEX %I", f"^optional_(?!{index})", "i")
        return f"BEGIN;\n{hide}" + "".join(f"{sql};\n" for sql in workload.before)

    def query(self, workload: Workload, script: str, enable: bool) -> str:
        return self.psql(self.prepare(workload) + script, *topn_settings(enable))

    def time(self, workload: Workload, enable: bool, budget: float) -> Timing:
        """Run the query once, and again for as long as the budget of seconds allows."""

        def run(times: int) -> Timing:
            output = self.query(workload, "\\timing on\n" + f"{workload.sql};\n" * times, enable)
            milliseconds = min(map(float, re.findall(r"(?m)^Time: ([\d.]+)", output)))
            return Timing(milliseconds / 1000, output.splitlines()[-2].split("|"))

        best = run(1)
        more = min(MOST_RUNS - 1, int(budget / best.seconds))
        if more and not workload.protocol:
            best.seconds = min(best.seconds, run(more).seconds)
        return best

    def time_in_pgbench(self, workload: Workload) -> tuple[float, float]:
        """Seconds per query without topn and with it, from turns that share any disturbance."""

        def run(enable: bool, transactions: int) -> float:
            script = f"--builtin={workload.builtin}" if workload.builtin else "--file=-"
            command = ["pgbench", "-n", script, "-M", workload.protocol, "-t", str(transactions)]
            settings = self.settings + topn_settings(enable)
            output = run_client(command, workload.sql, settings, DATABASE)
            return 1 / float(re.findall(r"tps = ([\d.]+)", output)[0])

        transactions = max(10, int(PGBENCH_SECONDS / run(False, 20)))
        stock, topn = zip(*[(run(False, transactions), run(True, transactions)) for _ in range(4)])
        return min(stock), min(topn)

    def nodes(self, workload: Workload) -> list[str]:
        plan = self.query(workload, f"EXPLAIN {workload.sql};", enable=True)
        found = re.findall(r"(Parallel )?Custom Scan \((Group\w+)\)", plan)
        return list(dict.fromkeys(parallel.lower() + node for parallel, node in found))

    def export(self, workload: Workload, path: Path) -> float:
        """Write the workload's columns as CSV, and return the seconds that took."""
        copy = f"COPY (SELECT {workload.export} FROM {workload.tables[0]}) TO STDOUT (FORMAT csv)"
        started = time.perf_counter()
        command = ["psql", "-Xq", "-o", str(path), "-c", copy]
        run_client(command, "", [*self.settings, "datestyle=ISO"], DATABASE)
        return time.perf_counter() - started


def topn_settings(enable: bool) -> list[str]:
    """Stock runs without the library, unless the query itself loads it."""
    return ["session_preload_libraries=topn"] if enable else ["topn.enable=off"]
