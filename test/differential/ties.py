"""Queries that leave rows tied, and queries that can see the order of their rows."""

import re

from calls import WHOLE
from relations import JOINS, SUBQUERIES, TABLES
from syntax import (
    COLUMN,
    Job,
    Query,
    Relation,
    TieQuery,
    clause,
    key_list,
    key_outputs,
    literal,
    plain_list,
    sort_list,
    window_definition,
)

# No planner takes a whole table of this size for too small to be worth a node.
SURELY_LARGE = 4000
PINS = re.compile("=|IN |IS NULL|BETWEEN")


def tied(maker):
    """Any of several tied rows may be returned, but their places are those of stock."""
    dice = maker.dice
    kind = dice.weighted({"window": 3, "distinct": 1, "aggregate": 1})
    job = maker.distinct_job(total=False) if kind == "distinct" else maker.job(total=False)
    source = maker.source(job)
    columns = "".join(f", {sql} AS p{i}" for i, sql in enumerate(maker.payload(source)))
    ordered = kind == "window"
    if kind == "window":
        ranked = f"SELECT id{columns}, row_number() OVER w AS r0, rank() OVER w AS r1"
        ranked += f", {dice.choice(('is_first', 'is_first', 'is_last'))}() OVER w AS r2"
        if dice.chance(0.5):
            ranked += f", {maker.sibling(job, False, 'w')} AS f0"
        window = window_definition(job, maker.frame(job, False))
        relation = Relation(f"{ranked} {source} WINDOW w AS ({window})", [], ["r0"] * 3, ["r2"])
        sql = (
            f"SELECT * FROM ({relation.sql}) s WHERE {maker.condition(relation, 's', others=False)}"
        )
    elif kind == "distinct":
        sql = f"SELECT DISTINCT ON ({plain_list(job.groups)}) id{columns} {source}"
        ordered = dice.chance(0.7)
        if ordered:
            sql += f" ORDER BY {sort_list(job.groups + job.order)}"
        else:
            job.order = []
    else:
        best, key, columns = dice.choice(("max_by", "min_by")), maker.aggregate_key(job), ""
        rest = source + clause("GROUP BY", plain_list(job.groups))
        forms = (
            f"SELECT {best}(id, {key}), {best}(id, {key}) + {best}(-id, {key}) {rest}",
            f"SELECT {best}(id, {key}), count(*), {best}(id, {key}) + {best}(-id, {key}) {rest}",
            f"SELECT u.* FROM (SELECT {best}(id, {key}, {maker.count()}) a {rest}) s, unnest(a) WITH ORDINALITY u",
        )
        sql = dice.choice(forms)
    peers = clause("ORDER BY", sort_list(job.groups + job.order))
    return Query([sql], ordered, f"SELECT id, dense_rank() OVER ({peers}){columns} {source}")


def numbered_rows(maker, job, source, columns, first, last):
    """One of many ways to ask for the ids of the rows numbered from first to last.

    The columns are selected too, and tested so that the planner keeps them.
    """
    dice, window = maker.dice, window_definition(job)
    select = "id" + "".join(f", {sql} AS p{i}" for i, sql in enumerate(columns))
    used = f"ROW({', '.join(f'p{i}' for i in range(len(columns)))})::text <> ''"

    def ids(calls, condition, frame=""):
        inner = f"SELECT {select}, {calls} {source} WINDOW w AS ({window} {frame})"
        return f"SELECT * FROM ({inner}) s WHERE {condition}"

    number, wanted = "row_number() OVER w AS n", f"n BETWEEN {first} AND {last}"
    size = f"count(*) OVER ({window_definition(Job(job.groups, []))}) AS size"
    if first < 0:
        forms = {
            ids("is_last() OVER w AS keep", "keep"): 3,
            ids(f"{number}, {size}", "n = size"): 2,
            ids("lead(id) OVER w AS next", "next IS NULL"): 1,
            ids("last_value(id) OVER w AS winner", "id = winner", f"ROWS {WHOLE}"): 1,
        }
    else:
        beyond = last + dice.choice((1, 4, 50))
        forms = {
            ids(number, wanted): 5,
            ids(number, f"n >= {first} AND n <= stable({last})"): 1,
            f"SELECT * FROM ({ids(number, f'n <= {beyond}')} OFFSET 0) s WHERE {wanted}": 2,
            f"SELECT * FROM ({ids(number, f'n > {first - 1}')} OFFSET 0) s WHERE {wanted}": 2,
            ids(f"{number}, {size}", f"{wanted} AND size > 0"): 1,
            ids(
                f"{number}, rank() OVER w AS r",
                f"r <= {last} AND n + 0.5 BETWEEN {first} AND {last + 1}",
            ): 1,
            ids("count(*) OVER w AS n", wanted, "ROWS UNBOUNDED PRECEDING"): 1,
            ids(
                f"{number}, bit_or(id) OVER w AS bits", f"{wanted} AND bits > 0", "ROWS 1 PRECEDING"
            ): 1,
            ids(
                f"is_top({last}) OVER w AS keep, lag(id, {first - 1}) OVER w AS earlier",
                "keep AND earlier > 0",
            ): 1,
        }
    if first == last > 0:
        forms[ids(f"nth_value(id, {first}) OVER w AS winner", "id = winner", f"ROWS {WHOLE}")] = 1
    if first == last == 1:
        forms[ids("is_first() OVER w AS keep", "keep")] = 4
        if job.groups:
            keys, order = plain_list(job.groups), sort_list(job.groups + job.order)
            forms[f"SELECT DISTINCT ON ({keys}) {select} {source} ORDER BY {order}"] = 8
        if job.groups and not columns:
            forms[f"SELECT DISTINCT {keys}, first_value(id) OVER ({window}) AS winner {source}"] = 2
    sql = dice.weighted(forms)
    result = "winner" if sql.startswith("SELECT DISTINCT ") and " ON (" not in sql[:20] else "id"
    sql = f"SELECT {result} AS id FROM ({sql}) s{clause('WHERE', used * bool(columns))}"
    # Rows that go on to a sort need not come in stock's order.
    return sql + " ORDER BY 1" * dice.chance(0.5)


def same_winners(maker):
    dice, schema = maker.dice, maker.schema
    job = maker.grouped_job(total=False)
    job.order = [key for key in job.order if not key.unique]
    if job.order and dice.chance(0.1):
        job.groups = []
    kind = dice.weighted({"one table": 8, "a join": 1, "a subquery": 1})
    tables = {"one table": TABLES, "a join": JOINS, "a subquery": SUBQUERIES}[kind]
    # A subquery's ORDER BY settles ties itself, where the plan keeps that order.
    table = dice.weighted({sql: w for sql, w in tables.items() if "ORDER BY" not in sql})
    source = maker.source(job, table)
    if kind == "one table" and "IN (SELECT" in source:
        kind = "a join"  # to the planner
    first, last = dice.weighted({(1, 1): 6, (1, 3): 3, (2, 2): 1, (4, 9): 1, (-1, -1): 1.5})
    # Over a join or a subquery, ties go by the values of the columns, so these must be the same.
    columns, spellings = [sql for sql in maker.payload(source) if sql in schema.by_name], []
    for _ in range(4):
        if kind == "one table":
            columns = maker.payload(source) * dice.chance(0.5)
        spellings.append([numbered_rows(maker, job, source, columns, first, last)])
    if kind == "one table" and not schema.row_security and schema.rows <= 1200 and dice.chance(0.2):
        order = [key.reversed() if dice.chance(0.5) else key for key in job.order]
        if all(key.sql in schema.by_name for key in job.groups + order):
            keys = sort_list(job.groups + order + [schema.random_key()] * dice.chance(0.3))
            spellings[-1].insert(0, f"CREATE INDEX ON t ({keys}) INCLUDE (id)")
    maybe_small = schema.rows < SURELY_LARGE or source != "FROM t" or schema.row_security
    return TieQuery(spellings, maybe_small, f"same_winners over {kind}")


def sorted_source(maker):
    """A job's keys as the columns of a query, which nothing pins to one value."""
    job = maker.grouped_job(total=True)
    job.filters = [condition for condition in job.filters if not PINS.search(condition)]
    job.groups, job.order = (
        [key for key in keys if COLUMN.search(key.sql)] for keys in (job.groups, job.order)
    )
    job.groups = job.groups or [maker.schema.by_name["g"].key.named("(g % 5)")]
    groups, order = key_outputs("k", job.groups), key_outputs("o", job.order)
    select = f"id, {key_list(groups | order)}"
    renamed = Job(*([key.named(name) for name, key in keys.items()] for keys in (groups, order)))
    return job, renamed, select, maker.source(job, maker.dice.weighted(TABLES | JOINS))


def settled_by_subquery(maker):
    """The ORDER BY of a subquery goes on where the keys of the window end."""
    dice, (job, renamed, select, source) = maker.dice, sorted_source(maker)
    inner = f"(SELECT {select} {source} ORDER BY {sort_list(job.groups + job.order)}) t"
    renamed.order = renamed.order[: dice.randrange(len(renamed.order) or 1)]
    call = dice.choice(("row_number()", "row_number()", "lag(id)"))
    numbered = f"SELECT id, {call} OVER ({window_definition(renamed)}) AS r0 FROM {inner}"
    order = sort_list(renamed.groups + renamed.order)
    forms = (
        numbered,
        f"SELECT * FROM ({numbered}) s WHERE r0 <= {maker.count()}",
        f"SELECT DISTINCT ON ({plain_list(renamed.groups)}) id FROM {inner} ORDER BY {order}",
    )
    return Query([dice.choice(forms)], ordered=True)


def order_within_groups(maker):
    """An outer ORDER BY or GROUP BY on the partition keys leaves each group in the window's order."""
    dice, (job, renamed, select, source) = maker.dice, sorted_source(maker)
    ranked = f"SELECT {select}, row_number() OVER ({window_definition(job)}) AS r0 {source}"
    body = f"FROM ({ranked}) s{clause('WHERE', f'r0 <= {maker.count()}' * dice.chance(0.7))}"
    keys = plain_list(renamed.groups[: dice.randint(1, len(renamed.groups))])
    if dice.chance(0.5):
        return Query([f"SELECT array_agg(id), max(r0) {body} GROUP BY {keys}"])
    return Query([f"SELECT id, r0 {body} ORDER BY {keys}{dice.choice(('', ' LIMIT 25'))}"], True)


def visible_order(maker):
    """Each consumer sees the order in which the subquery delivers its rows."""
    dice, relation = maker.dice, maker.in_one_order()
    body, columns = maker.filtered(relation), f"s.id, s.{relation.witness} AS witness"
    rows, text = f"SELECT {columns} {body}", f"ROW(s.id, s.{relation.witness})::text"
    limit = f"LIMIT {dice.choice((1, 5, 40))} OFFSET {dice.choice((0, 0, 3, 70))}"
    forms = (
        [f"{rows} {limit}"],
        [f"{rows} {limit}"],
        [f"SELECT count(*), sum(id), count(witness) FROM ({rows} {limit}) l"],
        [f"SELECT * FROM ({rows} OFFSET 7) l ORDER BY id"],
        [f"WITH c AS MATERIALIZED ({rows}) SELECT * FROM c {limit}"],
        [f"DECLARE c NO SCROLL CURSOR FOR {rows}", "FETCH 7 FROM c", "FETCH 90 FROM c"],
        [f"SELECT looped({literal(rows)})"],
        [f"SELECT ARRAY(SELECT {text} {body})"],
        [f"SELECT (SELECT {text} {body} LIMIT 1)"],
        [f"SELECT array_agg({text}), count(*) {body}"],
        [f"SELECT string_agg({text}, ',') {body}"],
        [f"SELECT {dice.choice(('json_agg', 'jsonb_agg'))}({text}) {body}"],
        [f"SELECT jsonb_object_agg(s.id % 5, {text}) {body}"],
        [
            "SELECT setval('ticks', 1)",
            f"SELECT * FROM (SELECT nextval('ticks'), {columns} {body}) n ORDER BY id, 1",
        ],
        [
            "CREATE TEMP TABLE loaded (n int GENERATED ALWAYS AS IDENTITY, line text)",
            f"INSERT INTO loaded (line) SELECT {text} {body}",
            "TABLE loaded ORDER BY n",
        ],
        [
            "CREATE TEMP TABLE loaded (line text)",
            f"INSERT INTO loaded SELECT {text} {body} RETURNING line",
        ],
    )
    return Query(dice.choice(forms), ordered=True)
