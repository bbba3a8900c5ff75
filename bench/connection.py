"""A psql that stays connected, so that a timed statement finds its server process warm."""

import os
import subprocess
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass

from topn_tools import ClientError

END_MARK = "end-of-output"
NO_ERROR = "00000"
QUERY_CANCELED = "57014"


class TooSlow(ClientError):
    """A statement reached its time limit."""


class ConnectionLost(ClientError):
    pass


@dataclass
class Timing:
    seconds: float
    answer: list[str]  # the rows, sorted, with "|" between their values


class Connection:
    def __init__(self, database: str, settings: list[str], psql_options: list[str]) -> None:
        options = " ".join([*(f"-c {s}" for s in settings), os.environ.get("PGOPTIONS", "")])
        self.messages = tempfile.TemporaryFile("a+", encoding="utf-8")  # noqa: SIM115
        self.psql = subprocess.Popen(
            ["psql", "-XqAt", *psql_options, database],
            env={**os.environ, "PGOPTIONS": options, "LC_ALL": "C"},
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=self.messages,
            encoding="utf-8",
        )

    def close(self) -> None:
        self.psql.communicate()
        self.messages.close()

    def run(self, script: str) -> list[str]:
        """The lines that a psql script prints.  An error in it is raised once it has ended."""
        assert self.psql.stdin and self.psql.stdout
        self.messages.truncate(0)
        with suppress(BrokenPipeError):
            self.psql.stdin.write(f"\\set LAST_ERROR_SQLSTATE {NO_ERROR}\n{script}\n")
            self.psql.stdin.write(f"\\echo {END_MARK} :LAST_ERROR_SQLSTATE\n")
            self.psql.stdin.flush()
        lines: list[str] = []
        for line in self.psql.stdout:
            if line.startswith(END_MARK):
                state = line.split()[1]
                if state == NO_ERROR:
                    return lines
                raise (TooSlow if state == QUERY_CANCELED else ClientError)(self.last_messages())
            lines.append(line.removesuffix("\n"))
        raise ConnectionLost(self.last_messages())

    def last_messages(self) -> str:
        self.messages.seek(0)
        return " ".join(self.messages.read().split())

    @contextmanager
    def undone(self, start: str, undo: str) -> Iterator[None]:
        try:
            self.run(start)
            yield
        except ConnectionLost:
            undo = ""
            raise
        finally:
            if undo:
                self.run(undo)

    @contextmanager
    def transaction(self, before: str) -> Iterator[None]:
        """Start with a script, and leave nothing behind, not even a prepared statement."""
        with self.undone(f"BEGIN;\n{before}", "ROLLBACK; DEALLOCATE ALL;"):
            yield

    def time(self, sql: str, limit: float = 0, check: str = "") -> Timing:
        """Time a statement inside transaction(), for at most limit seconds, and undo it.

        The answer is the result of check, or else the statement's rows, or else their number.
        """
        start = f"SAVEPOINT timed; SET LOCAL statement_timeout = {limit * 1000:.0f};"
        # A timeout that comes just as the statement ends cancels the first ROLLBACK.
        with self.undone(start, "ROLLBACK TO timed; ROLLBACK TO timed; RELEASE timed;"):
            *rows, time, count = self.run(f"\\timing on\n{sql};\n\\timing off\n\\echo :ROW_COUNT")
            if check:
                rows = self.run(f"{check};")
        return Timing(float(time.split()[1]) / 1000, sorted(rows) or [f"{count} rows"])
