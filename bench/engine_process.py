"""DuckDB or Polars, with its own in-memory copy of the tables.

It runs in the environment that has them.  Each line of its input is a JSON list of a method and
its arguments, and each line of its output has the result and the seconds that the call took.
Times are loaded without their zone, which is much faster in DuckDB.
"""

import json
import sys
import time
from collections.abc import Iterable
from datetime import datetime, timedelta
from typing import Any

import duckdb
import polars as pl
from polars_queries import polars_query

TIMESTAMP = "timestamp with time zone"
POLARS_TYPES = {
    "bigint": pl.Int64,
    "integer": pl.Int32,
    "double precision": pl.Float64,
    "numeric(10,2)": pl.Decimal(38, 2),  # a sum keeps the precision of its terms
    "text": pl.String,
    TIMESTAMP: pl.String,
}


def as_psql_prints(row: Iterable[object]) -> str:
    def fraction(microseconds: int) -> str:
        return f".{microseconds:06}".rstrip("0").rstrip(".")

    def text(value: object) -> str:
        if isinstance(value, datetime):
            return f"{value:%F %T}{fraction(value.microsecond)}+00"
        if isinstance(value, timedelta):  # of less than a day
            return f"{datetime.min + value:%T}{fraction(value.microseconds)}"
        return "" if value is None else str(value)

    return "|".join(map(text, row))


class DuckDB:
    def __init__(self) -> None:
        self.connection = duckdb.connect()
        self.connection.execute("SET enable_progress_bar = false; SET integer_division = true")
        self.careful = False

    def version(self) -> str:
        return str(duckdb.__version__)

    def load(self, table: str, csv: str, columns: dict[str, str]) -> None:
        types = {name: type.replace(TIMESTAMP, "timestamp") for name, type in columns.items()}
        self.connection.execute(
            f"CREATE OR REPLACE TABLE {table} AS FROM read_csv(?, header = false, columns = ?)",
            [csv, types],
        )

    def query(self, name: str, sql: str, careful: bool, tie_proof: bool) -> str:
        """Care means doing without a rewrite of rankings that can give wrong rows."""
        if careful != self.careful:
            disabled = "top_n_window_elimination" if careful else ""
            self.connection.execute(f"SET disabled_optimizers = '{disabled}'")
            self.careful = careful
        return as_psql_prints(self.connection.execute(sql).fetchall()[0])


class Polars:
    def __init__(self) -> None:
        self.tables: dict[str, Any] = {}

    def version(self) -> str:
        return str(pl.__version__)

    def load(self, table: str, csv: str, columns: dict[str, str]) -> None:
        schema = {name: POLARS_TYPES[type] for name, type in columns.items()}
        times = pl.col([name for name, type in columns.items() if type == TIMESTAMP])
        rows = pl.scan_csv(csv, has_header=False, schema=schema)
        rows = rows.with_columns(times.str.to_datetime("%F %T%.f+00", cache=False))
        self.tables[table] = rows.collect().rechunk().lazy()

    def query(self, name: str, sql: str, careful: bool, tie_proof: bool) -> str:
        return as_psql_prints(polars_query(name, self.tables["events"], tie_proof).collect().row(0))


def main() -> None:
    engine = {"DuckDB": DuckDB, "Polars": Polars}[sys.argv[1]]()
    for line in sys.stdin:
        method, *arguments = json.loads(line)
        started = time.perf_counter()
        try:
            reply = {"result": getattr(engine, method)(*arguments)}
        except (duckdb.Error, pl.exceptions.PolarsError, ValueError) as error:
            reply = {"error": str(error)}
        print(json.dumps({**reply, "seconds": time.perf_counter() - started}), flush=True)


if __name__ == "__main__":
    main()
