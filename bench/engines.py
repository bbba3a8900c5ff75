"""Times one reference workload in DuckDB or Polars, on its own in-memory copy of the columns.

It runs in the environment that has them, reads its job from standard input, and answers in JSON.
Times are loaded without their zone, which is much faster in DuckDB.
"""

import json
import sys
import time
from collections.abc import Callable
from datetime import timedelta
from typing import Any

import duckdb
import polars as pl

Query = Callable[[bool], tuple[Any, ...]]  # the argument asks for the tie-proof answer

TYPES = {
    "id": ("BIGINT", pl.Int64),
    "user_id": ("INTEGER", pl.Int32),
    "category_id": ("INTEGER", pl.Int32),
    "order_id": ("BIGINT", pl.Int64),
    "ts": ("TIMESTAMP", pl.String),
    "score": ("DOUBLE", pl.Float64),
    "price": ("DECIMAL(10, 2)", pl.Decimal(10, 2)),
    "category": ("VARCHAR", pl.String),
    "product": ("VARCHAR", pl.String),
}


def load_duckdb(job: dict[str, Any]) -> Query:
    connection = duckdb.connect()
    connection.execute("SET enable_progress_bar = false")
    connection.execute(
        "CREATE TABLE events AS FROM read_csv(?, header = false, columns = ?)",
        [job["csv"], {column: TYPES[column][0] for column in job["columns"]}],
    )
    return lambda tie_proof: tuple(
        connection.execute(job["tie_proof_sql" if tie_proof else "sql"]).fetchall()[0]
    )


def polars_summary(name: str, events: Any, tie_proof: bool) -> Any:
    def top(group: str, key: str, n: int, *columns: str) -> Any:
        return events.group_by(group).agg(pl.col(columns).top_k_by(key, n)).explode(columns)

    def best(group: str, position: Any, *columns: str) -> Any:
        return events.group_by(group).agg(pl.col(columns).get(position))

    ts = pl.col("ts")
    milliseconds = ts.dt.second().cast(pl.Int64) * 1000 + ts.dt.millisecond()
    checksum = (milliseconds if tie_proof else pl.col("id")).sum()
    kept = ("ts",) if tie_proof else ("id",)
    match name:
        case "first" | "distinct_on":
            rows = best("category_id", pl.col("score").arg_max(), "id", "score")
            return rows.select(pl.len(), pl.sum("score"))
        case "top3_text":
            rows = top("category", "price", 3, "price", "product")
            return rows.select(pl.len(), pl.sum("price"), pl.count("product"))
        case "latest":
            return best("user_id", ts.arg_max(), *kept).select(pl.len(), checksum)
        case "latest5":
            return top("user_id", "ts", 5, *kept).select(pl.len(), checksum)
        case "dedupe":
            return best("order_id", ts.arg_min(), *kept).select(pl.len(), checksum)
        case "sessions_recipe":
            opens = (ts.diff() > timedelta(minutes=30)).fill_null(True).cast(pl.Int64)
            return events.select(pl.len(), opens.cum_sum().over("user_id", order_by="ts").sum())
    raise ValueError(f"workload {name} has no Polars query")


def load_polars(job: dict[str, Any]) -> Query:
    schema = {column: TYPES[column][1] for column in job["columns"]}
    events = pl.scan_csv(job["csv"], has_header=False, schema=schema)
    if "ts" in schema:
        events = events.with_columns(pl.col("ts").str.to_datetime("%F %T%.f+00", cache=False))
    loaded = events.collect().rechunk().lazy()
    return lambda tie_proof: tuple(polars_summary(job["name"], loaded, tie_proof).collect().row(0))


def timed(action: Callable[[], Any]) -> tuple[float, Any]:
    started = time.perf_counter()
    result = action()
    return time.perf_counter() - started, result


def main() -> None:
    job = json.load(sys.stdin)
    load, module = {"DuckDB": (load_duckdb, duckdb), "Polars": (load_polars, pl)}[job["engine"]]
    load_seconds, query = timed(lambda: load(job))
    seconds, answer = min(timed(lambda: query(False)) for _ in range(3))
    result = {
        "version": module.__version__,
        "load_seconds": load_seconds,
        "seconds": seconds,
        "answer": [str(value) for value in answer],
        "tie_proof_answer": [str(value) for value in query(True)] if job["has_ties"] else None,
    }
    json.dump(result, sys.stdout)


if __name__ == "__main__":
    main()
