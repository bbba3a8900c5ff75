"""Starts DuckDB and Polars, each in a process of its own, and hands them tables and queries."""

import json
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path
from typing import Any

from connection import Timing
from formats import progress
from server import Server
from topn_tools import ClientError
from workloads import HERE, Workload

ENGINES = ("DuckDB", "Polars")


class Exports:
    """The CSV files of tables, which the engines share."""

    def __init__(self, directory: Path) -> None:
        self.directory = directory
        self.seconds: dict[Path, float] = {}

    def export(self, server: Server, table: str) -> Path:
        path = self.directory / f"{server.schema}.{table}.csv"
        if path not in self.seconds:
            started = time.perf_counter()
            server.psql(f"\\copy {table} TO '{path}' (FORMAT csv)")
            self.seconds[path] = time.perf_counter() - started
        return path


class Engine:
    """It loads a table once, and keeps it for all the suites of a run."""

    def __init__(self, name: str, python: Path, exports: Exports) -> None:
        self.name = name
        self.exports = exports
        self.process = subprocess.Popen(
            [python, HERE / "engine_process.py", name],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            encoding="utf-8",
        )
        self.version = self.ask("version")["result"]
        self.loaded: dict[str, dict[str, Any]] = {}

    def close(self) -> None:
        self.process.communicate()

    def ask(self, method: str, *arguments: object) -> dict[str, Any]:
        assert self.process.stdin and self.process.stdout
        print(json.dumps([method, *arguments]), file=self.process.stdin, flush=True)
        reply: dict[str, Any] = json.loads(self.process.stdout.readline() or '{"error": "ended"}')
        if "error" in reply:
            raise ClientError(f"{self.name}: {reply['error']}")
        return reply

    def load(self, server: Server, tables: list[str]) -> None:
        for table in tables:
            if self.loaded.get(table, {}).get("rows") == server.rows:
                continue
            progress(f"loading {table} into {self.name}")
            path = self.exports.export(server, table)
            columns = server.psql(
                "SELECT json_object_agg(attname, format_type(atttypid, atttypmod) ORDER BY attnum)"
                f" FROM pg_attribute WHERE attrelid = '{table}'::regclass AND attnum > 0"
            )
            self.loaded[table] = {
                "rows": server.rows,
                "export_seconds": self.exports.seconds[path],
                "load_seconds": self.ask("load", table, str(path), json.loads(columns))["seconds"],
            }

    def time(self, workload: Workload, careful: bool = False, tie_proof: bool = False) -> Timing:
        sql = workload.tie_proof_sql if tie_proof else workload.sql
        reply = self.ask("query", workload.name, sql, careful, tie_proof)
        return Timing(reply["seconds"], [reply["result"]])


def install() -> Path:
    prefix = HERE.parent / "build/engines"
    script = 'source scripts/lib/packages.sh && conda_environment "$1" python-duckdb polars'
    command = ["bash", "-c", script, "bench", str(prefix)]
    if subprocess.run(command, cwd=HERE.parent, check=False).returncode:
        sys.exit(1)
    return prefix / "bin/python"


@contextmanager
def start_engines() -> Iterator[dict[str, Engine]]:
    python = install()
    with tempfile.TemporaryDirectory() as directory, ExitStack() as stack:
        exports = Exports(Path(directory))
        yield {
            name: stack.enter_context(closing(Engine(name, python, exports))) for name in ENGINES
        }
