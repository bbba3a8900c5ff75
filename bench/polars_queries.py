"""The workloads on the table events, in the expressions of Polars."""

from datetime import timedelta
from typing import Any

import polars as pl

ts, price, score, row_id = map(pl.col, ("ts", "price", "score", "id"))
session_number = (ts.diff() > timedelta(minutes=30)).fill_null(True).cast(pl.Int64).cum_sum()


def by_user(expression: Any, *order: str) -> Any:
    return expression.over("user_id", order_by=order or "ts")


def polars_query(name: str, events: Any, tie_proof: bool) -> Any:
    """A lazy frame of one row: the same as the SQL of that workload gives."""

    def top(group: str, key: str, n: int, *columns: str) -> Any:
        return events.group_by(group).agg(pl.col(columns).top_k_by(key, n)).explode(columns)

    def best(group: str, position: Any, *columns: str) -> Any:
        return events.group_by(group).agg(pl.col(columns).get(position))

    milliseconds = ts.dt.second().cast(pl.Int64) * 1000 + ts.dt.millisecond()
    checksum = (milliseconds if tie_proof else row_id).sum()
    kept = "ts" if tie_proof else "id"
    sessions = events.with_columns(s=by_user(session_number))
    match name:
        case "first" | "distinct_on":
            return best("category_id", score.arg_max(), "id", "score").select(pl.len(), score.sum())
        case "top3_text":
            rows = top("category", "price", 3, "price", "product")
            return rows.select(pl.len(), price.sum(), pl.count("product"))
        case "latest":
            return best("user_id", ts.arg_max(), kept).select(pl.len(), checksum)
        case "latest5":
            return top("user_id", "ts", 5, kept).select(pl.len(), checksum)
        case "dedupe":
            return best("order_id", ts.arg_min(), kept).select(pl.len(), checksum)
        case "sessions_recipe":
            return sessions.select(pl.len(), pl.sum("s"))
        case "session_table_recipe":
            rows = sessions.group_by("user_id", "s").agg(
                length=ts.max() - ts.min(), n=pl.len(), price=price.sum()
            )
            return rows.select(pl.len(), pl.max("length"), pl.max("n"), price.sum())
        case "next_event":
            rows = events.select(ts, e=by_user(ts.shift(-1)))
            return rows.select(pl.count("e"), wait=(pl.col("e") - ts).max())
        case "running_sum":
            # SQL's default frame gives rows of equal time the sum up to the last of them.
            last_peer = pl.when(ts.ne_missing(ts.shift(-1))).then(price.cum_sum())
            return events.select(pl.len(), by_user(last_peer.backward_fill()).sum())
        case "first_and_last_touch":
            product = pl.col("product")
            rows = events.select(
                f=by_user(product.first(), "ts", "id"), l=by_user(product.last(), "ts", "id")
            )
            return rows.select(pl.all().str.len_chars().cast(pl.Int64).sum())
        case "copies_per_key":
            return events.filter(pl.len().over("order_id") > 1).select(pl.len(), row_id.sum())
        case "top_tenth":
            ahead = score.rank("min", descending=True) - 1
            rows = events.filter((ahead * 10 < pl.len()).over("category_id"))
            return rows.select(pl.len(), score.max())
        case "top3_with_total":
            rows = events.group_by("category_id").agg(score.top_k(3), n=pl.len()).explode("score")
            return rows.select(pl.count("score"), pl.sum("n"))
        case "first_and_last_row":
            ends = events.group_by("user_id").agg(
                a=row_id.filter(ts == ts.min()).min(), z=row_id.filter(ts == ts.max()).max()
            )
            rows = pl.concat(
                [ends.select(id="a"), ends.filter(pl.col("a") != pl.col("z")).select(id="z")]
            )
            return rows.select(pl.len(), row_id.sum())
        case "sessions_in_five_steps":
            began = ts.min().over("user_id", "s")
            return sessions.select(pl.len(), pl.sum("s"), (ts - began).max())
    raise ValueError(f"workload {name} has no Polars query")
