"""The benchmark's database, on the server that the environment leads to."""

import os
import re
from contextlib import closing

from connection import Connection
from topn_tools import psql, run_client

DATABASE = "topn_bench"
PROFILES = {
    "reference": ["work_mem=64MB", "jit=off"],
    "serial": ["work_mem=64MB", "jit=off", "max_parallel_workers_per_gather=0"],
    "cached": [],
    "defaults": [],  # the only one whose shared_buffers are not made to hold the data
}
# Stock runs without the library, unless the query itself loads it.
STOCK = ["topn.enable=off"]
TOPN = ["session_preload_libraries=topn"]


class Server:
    """Each size has a schema of its own.  Scripts read the size from the variable :rows."""

    def __init__(self, rows: int, profile: str) -> None:
        self.rows = rows
        self.profile = profile
        self.schema = f"rows_{rows}"
        self.settings = [*PROFILES[profile], f"search_path={self.schema},public", "timezone=UTC"]
        self.psql_options = ["-v", f"rows={rows}"]
        psql(
            f"SELECT 'CREATE DATABASE {DATABASE}' WHERE NOT EXISTS"
            f" (SELECT FROM pg_database WHERE datname = '{DATABASE}') \\gexec",
            database="postgres",
        )
        self.psql(f"""
            CREATE SCHEMA IF NOT EXISTS {self.schema};
            CREATE EXTENSION IF NOT EXISTS pg_prewarm SCHEMA public;
            DROP EXTENSION IF EXISTS topn CASCADE;
            CREATE EXTENSION topn SCHEMA public;""")

    def psql(self, script: str, *settings: str) -> str:
        everything = [*self.settings, *settings]
        return psql(script, *self.psql_options, settings=everything, database=DATABASE)

    def connect(self, settings: list[str]) -> closing[Connection]:
        return closing(Connection(DATABASE, [*self.settings, *settings], self.psql_options))

    def pgbench(self, options: list[str], script: str, settings: list[str]) -> float:
        """Seconds for each transaction."""
        everything = [*self.settings, *settings]
        done = run_client(
            ["pgbench", "-n", *options], script, settings=everything, database=DATABASE
        )
        return 1 / float(re.findall(r"tps = ([\d.]+)", done.stdout)[0])

    def describe(self) -> dict[str, object]:
        """All that a time depends on, besides the machine and topn itself."""
        return {
            "postgres": self.psql("SHOW server_version").split()[0],
            "rows": self.rows,
            "cores": os.cpu_count(),
            "profile": self.profile,
        }
