"""Queries on which a node could add an error, or show a row to a condition that must not see it."""

import joins
from calls import WHOLE
from schema import SPARSE_COLUMNS
from syntax import (
    Key,
    Query,
    clause,
    literal,
    plain_list,
    settled_list,
    sort_list,
    window_definition,
)


def poison(maker):
    """An integer expression that fails on one row of t, and the test that guards against it."""
    row = maker.dice.randint(1, maker.schema.rows + 1)
    forms = (
        f"1000 / (id - {row})",
        f"1000 % (id - {row})",
        f"(2147483647 - abs(id - {row}) + 1) % 1000",
        f"(32768 - least(abs(id - {row}), 9))::int2",
        f"(1000.0 / (id - {row}))::int",
    )
    return f"({maker.dice.choice(forms)})", f"id <> {row}"


def unread_errors(maker):
    """A LIMIT, a cursor or a bound stops stock before it computes the value that fails."""
    dice, job = maker.dice, maker.job(total=True)
    (bad, _), source = poison(maker), maker.source(job)
    call = dice.choice(
        (
            f"{dice.choice(('lag', 'lead', 'first_value', 'last_value', 'streak_id'))}({bad}) OVER w",
            f"{dice.choice(('forward_fill', 'backward_fill', 'sum', 'max', 'count'))}({bad}) OVER w",
            f"count(*) FILTER (WHERE {bad} > 0) OVER w",
            f"lag(id, {bad} % 3) OVER w",
            f"max_by({bad}, id) OVER w",
            f"is_top(abs({bad})) OVER w",
            f"{bad} + rank() OVER w",
            "1000 / (row_number() OVER w - 30)",
            "sum(CASE WHEN id % 9 = 0 THEN 1e308 ELSE 1 END::float8) OVER w",
        )
    )
    window = window_definition(job, dice.choice(("", "ROWS UNBOUNDED PRECEDING", f"ROWS {WHOLE}")))
    sql = f"SELECT id, {call} AS f0, row_number() OVER w AS r0 {source} WINDOW w AS ({window})"
    if dice.chance(0.3):
        sql = f"SELECT id, CASE WHEN r0 > 0 THEN {bad} END, f0, r0 FROM ({sql}) s"
    forms = (
        [f"{sql} LIMIT {dice.choice((0, 1, 3, 20))}"],
        [f"DECLARE c CURSOR FOR {sql}", "FETCH 1 FROM c", f"FETCH {dice.choice((2, 20))} FROM c"],
        [f"SELECT * FROM ({sql}) s WHERE r0 <= 2 LIMIT 50"],
        [f"SELECT EXISTS (SELECT FROM ({sql}) s WHERE f0::text <> '' OR r0 > 0)"],
    )
    return Query(dice.choice(forms), ordered=True)


def guarded_errors(maker):
    """Every row is read, but stock never computes the value that fails; or it always does."""
    dice, job = maker.dice, maker.job(total=True)
    (bad, guard), source = poison(maker), maker.source(job)
    safe = dice.choice(
        (
            f"CASE WHEN {guard} THEN {bad} END",
            f"CASE WHEN NOT {guard} THEN 0 WHEN {bad} > 0 THEN 1 END",
            f"coalesce(CASE WHEN NOT {guard} THEN 0 END, {bad})",
            f"({guard} AND {bad} > 0)::int",
            f"(NOT {guard} OR {bad} > 0)::int",
        )
    )
    totals = (f"sum({safe})", f"max({safe})", f"sum({bad}) FILTER (WHERE {guard})", f"sum({bad})")
    if dice.chance(0.4):
        call = dice.choice((*totals, "CASE WHEN count(*) <> 3 THEN 9 / (count(*) - 3) END"))
        groups = clause("GROUP BY", plain_list(job.groups))
        sql = f"SELECT max_by(id, id), {call}, 9 / (count(*) - 2) {source}{groups} HAVING count(*) <> 2"
    else:
        lazy = (
            f"lag(id, 1, {bad})",
            f"first_value({bad})",
            f"nth_value({bad}, 2)",
            f"lead({bad}, 9)",
        )
        call = dice.choice((*totals, *lazy, f"lag({safe})"))
        sql = f"SELECT id, {call} OVER ({window_definition(job)}) {source}"
    return Query([sql], keeps_errors=call == f"sum({bad})")


def hidden_rows(maker):
    """A leaky condition stands above a security barrier or row security."""
    dice, job = maker.dice, maker.grouped_job(total=True)
    table, leak = "fenced t", "unseen({}, 11, 3)"
    if maker.schema.row_security and dice.chance(0.7):
        table, leak = "t", "unseen({}, 3, 1)"
    job.filters.append(leak.format("id"))
    grouping = joins.with_bound(*joins.per_group(maker, job, maker.source(job, table)))
    shown = settled_list(grouping.outputs, "s")
    if "id" not in grouping.outputs:
        return Query([f"SELECT {shown} FROM ({grouping.sql}) s"])
    view = f"CREATE TEMP VIEW v WITH (security_barrier) AS SELECT * FROM ({grouping.sql}) s WHERE id % 4 <> 2"
    join = dice.choice(("", " JOIN quotas ON unseen(id + q - q, 4, 2) AND q = id % 7"))
    return Query([view, f"SELECT {shown} FROM v s{join} WHERE unseen(id, 4, 2)"])


def hidden_keys(maker):
    """An equality that is not leakproof must not move into the scan of a guarded table."""
    dice = maker.dice
    table = dice.choice(("secrets", "open_secrets"))
    ranked = f"SELECT *, row_number() OVER (PARTITION BY k ORDER BY id DESC) AS n FROM {table}"
    view = dice.choice(
        (
            f"SELECT * FROM ({ranked}) r WHERE n <= 2",
            f"SELECT DISTINCT ON (k) * FROM {table} ORDER BY k, id",
            f"SELECT k, max(id) AS id FROM {table} GROUP BY k",
        )
    )
    forms = (
        f"SELECT id FROM codes {dice.choice(('', 'LEFT'))} JOIN ({view}) s USING (k)",
        f"SELECT id FROM ({view}) s WHERE k IN (TABLE codes)",
        f"SELECT id FROM ({view}) s WHERE k = ROW(4)::code",
        f"SELECT DISTINCT ON (k) id FROM codes JOIN {table} USING (k) ORDER BY k, id",
        f"SELECT id FROM {table} JOIN (SELECT k, max(id) AS id FROM {table} GROUP BY k) m USING (k, id)",
    )
    return Query(["SET LOCAL ROLE pg_monitor", dice.choice(forms)])


def privileges(maker):
    """Privileges are checked when the executor starts, whether or not a row is ever read."""
    dice, job = maker.dice, maker.grouped_job(total=True)
    private = Key("private(id % 3)", maker.schema.by_name["id"].type)
    place = dice.choice(("groups", "order", "filters", "argument", "bound"))
    if place == "filters":
        job.filters.append(f"{private.sql} < 9")
    elif place in ("groups", "order"):
        getattr(job, place).insert(0, private)
    value = private.sql if place == "argument" else "id"
    bound = "private(2)" if place == "bound" else "2"
    source, window, groups = maker.source(job), window_definition(job), plain_list(job.groups)
    forms = (
        f"SELECT * FROM (SELECT {value} AS v, row_number() OVER ({window}) AS n {source}) s WHERE n <= {bound}",
        f"SELECT id, {dice.choice(('lag', 'sum', 'streak_id'))}({value}) OVER ({window}) {source}",
        f"SELECT DISTINCT ON ({groups}) {value} {source} ORDER BY {sort_list(job.groups + job.order)}",
        f"SELECT max_by({value}, id), sum({value}) {source} GROUP BY {groups}",
    )
    sql, role = dice.choice(forms), "SET LOCAL ROLE pg_monitor"
    if dice.chance(0.2):
        return Query([role, sql], keeps_errors=not job.filters)
    return Query([role, f"SELECT open_as_owner('c', {literal(sql)})", "FETCH ALL FROM c"])


def backward_without_scroll(maker):
    """Allowed wherever the stock plan can run backward."""
    dice, job = maker.dice, maker.grouped_job(total=True)
    job.order += [key for key in job.groups if key.unique]  # The order must stay total.
    group = maker.schema.by_name["g"]
    job.groups, job.filters = [group.key], [f"g = {group.constant(dice)}"] * dice.chance(0.7)
    source = maker.source(job)
    forms = (
        f"SELECT DISTINCT ON (g) id {source} ORDER BY {sort_list(job.groups + job.order)}",
        f"SELECT id, row_number() OVER ({window_definition(job)}) {source} ORDER BY 2, 1",
        f"SELECT g, max_by(id, id) {source} GROUP BY g ORDER BY 2",
        f"SELECT DISTINCT g {source} ORDER BY g",
    )
    fetches = ["FETCH 3 FROM c", "FETCH BACKWARD 2 FROM c", "FETCH FIRST FROM c"]
    return Query([f"DECLARE c CURSOR FOR {dice.choice(forms)}", *fetches], ordered=True)


def sparse_rows(maker):
    """Rows on disk are not much larger than stock's, which has a bit for each NULL."""
    dice, columns = maker.dice, ", ".join(SPARSE_COLUMNS)
    sql = dice.choice(
        (
            f"SELECT {columns}, row_number() OVER (PARTITION BY g ORDER BY id) FROM t",
            f"SELECT {columns}, count(*) OVER (PARTITION BY id % 1000) FROM t",
            f"SELECT DISTINCT ON (id / 2) {columns} FROM t ORDER BY id / 2, id",
            f"SELECT DISTINCT id / 2, {columns} FROM t",
        )
    )
    limit = f"SET LOCAL temp_file_limit = '{1500 + maker.schema.rows // 4}kB'"
    return Query([limit, f"SELECT sum(hashtext(s::text)) FROM ({sql}) s"])
