"""A connection that runs statements in a transaction that it rolls back."""

import time
from dataclasses import dataclass, field
from pathlib import Path

import psycopg2
from topn_tools import nodes_in

SETUP = (Path(__file__).parent / "setup.sql").read_text()
SESSION = """\
LOAD 'topn';
LOAD 'auto_explain';
SET search_path = differential, public;
SET auto_explain.log_level = notice;
SET auto_explain.log_timing = off;
SET client_min_messages = notice;
SET statement_timeout = '20s';
SET timezone = UTC;
SET jit = off;
SET work_mem = '64MB';
SET max_parallel_workers_per_gather = 0;
SET topn.enable = off;
SET differential.drift = 1;
SELECT set_config('differential.leader', pg_backend_pid()::text, false) IS NULL;
"""
END = "ROLLBACK; DEALLOCATE ALL"
# These return no rows, so they travel with the next statement.
SILENT = ("SET ", "PREPARE ", "CREATE ")

# Without type casters, every value arrives as the server printed it.
psycopg2.extensions.string_types.clear()


class ConnectionLost(Exception):
    """Some process of the server crashed.  The session has connected again."""


@dataclass
class Run:
    """Statements and their settings, and what came of them."""

    settings: list
    statements: list
    # The rows of each statement that returns any.
    results: list = field(default_factory=list)
    error: str = ""
    # Plans and warnings.
    notices: str = ""

    @property
    def nodes(self):
        return nodes_in(self.notices)

    @property
    def prologue(self):
        settings = [setting.replace("=", " = '", 1) + "'" for setting in self.settings]
        return "; SET LOCAL ".join(["BEGIN", *settings])


class Session:
    def __init__(self, database, turn=None):
        # The sessions of a run share the lock "turn".
        self.database, self.turn = database, turn
        self.connect()

    def connect(self):
        # After a crash the server refuses connections while it recovers.
        for attempts_left in reversed(range(600)):
            try:
                self.connection = psycopg2.connect(dbname=self.database, client_encoding="UTF8")
                self.connection.autocommit = True
                self.connection.notices = self.notices = []
                self.cursor = self.connection.cursor()
                self.cursor.execute(SESSION)
                self.in_transaction = False
                return
            except psycopg2.OperationalError:
                if not attempts_left:
                    raise
                time.sleep(0.1)

    def execute(self, sql):
        try:
            self.cursor.execute(sql)
        except psycopg2.Error as error:
            if not self.connection.closed:
                raise
            self.connect()
            raise ConnectionLost from error

    def administer(self, statements):
        """Run statements outside any transaction."""
        if self.in_transaction:
            self.execute(END)
            self.in_transaction = False
        for statement in statements:
            self.execute(statement)

    def perform(self, run):
        """Fill in the run's outcome.  It is rolled back in the first round trip of the next."""
        self.notices.clear()
        run.results, run.error = [], ""
        batch = [END] * self.in_transaction + [run.prologue]
        self.in_transaction = True
        try:
            for statement in run.statements:
                batch.append(statement)
                if statement.startswith(SILENT):
                    continue
                self.execute(";\n".join(batch))
                batch = []
                if self.cursor.description is not None:
                    run.results.append(self.cursor.fetchall())
        except psycopg2.Error as error:
            run.error = error.diag.message_primary or str(error)
            self.administer([])
        run.notices = "".join(self.notices)
        return run
