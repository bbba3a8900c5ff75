"""The jobs that generated queries do, with near misses of each.

A job is a query with two columns: g, which is the first key of its groups, and a number v.
Its rows must not depend on how ties are settled.
"""

from collections.abc import Callable

from regrets.clauses import Clauses

Job = Callable[[Clauses], str]


def windowed(c: Clauses, calls: str, result: str, condition: str = "") -> str:
    where = f" WHERE {condition}" if condition else ""
    inner = f"SELECT *, {c.first_key()} g, {calls} {c.source()}"
    return f"SELECT g, {result} v FROM ({inner}) w{where}"


def over(c: Clauses, order: str = "", frame: str = "") -> str:
    return f"OVER (PARTITION BY {c.keys()} ORDER BY {order or c.order()}{frame})"


def grouped(c: Clauses, result: str) -> str:
    return f"SELECT {c.first_key()} g, {result} v {c.source()} GROUP BY {c.keys()}"


def seconds(time: str) -> str:
    return f"extract(epoch FROM {time})"


def row_number(c: Clauses) -> str:
    others = "r = 1", "r = 1", "r > 1", "r BETWEEN 2 AND 4"
    condition = f"r <= {c.n()}" if c.chance(0.4) else c.one_of(*others)
    return windowed(c, f"row_number() {over(c)} r", c.value(), condition)


def tied_rank(c: Clauses) -> str:
    call = f"{c.one_of('rank', 'dense_rank')}() {over(c, c.one_of('score DESC', 'status', 'kind'))}"
    return windowed(c, f"{call} r", c.value(), f"r <= {c.n()}")


def overall_rank(c: Clauses) -> str:
    call = c.one_of(
        "rank() OVER (ORDER BY score DESC)", f"row_number() OVER (ORDER BY {c.order()})"
    )
    return windowed(c, f"{call} r", c.value(), f"r <= {c.n()}")


def is_top(c: Clauses) -> str:
    call = f"is_top({c.n()})" if c.chance(0.5) else c.one_of("is_first()", "is_last()")
    return windowed(c, f"{call} {over(c)} kept", c.value(), "kept")


def distinct_on(c: Clauses) -> str:
    rows = f"SELECT DISTINCT ON ({c.keys()}) *, {c.first_key()} g {c.source()}"
    return f"SELECT g, {c.value()} v FROM ({rows} ORDER BY {c.keys()}, {c.order()}) d"


def max_by(c: Clauses) -> str:
    return grouped(
        c,
        c.one_of(
            "max_by(amount, created)",
            "length(max_by(note, (score, id)))",
            "(max_by(id, created, 3))[2]",
            "max_by(id, created) - min_by(id, created)",
            "max_by(score, created) FILTER (WHERE status = 'failed')",
            "max_by(id, created) + count(*) + sum(amount)",
        ),
    )


def min_and_max(c: Clauses) -> str:
    ends = seconds("max(created) - min(created)")
    near_miss = "max(id) + count(DISTINCT kind)"
    return grouped(c, c.one_of(seconds("max(created)"), "max(score)", "min(id)", ends, near_miss))


def distinct(c: Clauses) -> str:
    rows = c.one_of(
        f"SELECT DISTINCT {c.first_key()} g, {c.keys()} {c.source()}",
        f"SELECT {c.first_key()} g {c.source()} GROUP BY {c.keys()}",
    )
    return f"SELECT g, 1 v FROM ({rows}) d"


def top_by_total(c: Clauses) -> str:
    totals = f"SELECT {c.first_key()} g, sum(amount) v"
    rest = f"{c.source()} GROUP BY {c.keys()}"
    if c.chance(0.4):
        return f"{totals} {rest} ORDER BY v DESC, g LIMIT {c.n()}"
    rank = "rank() OVER (PARTITION BY status ORDER BY sum(amount) DESC) r"
    return f"SELECT g, v FROM ({totals}, {rank} {rest}, status) t WHERE r <= {c.n()}"


def sorted_array(c: Clauses) -> str:
    array = f"(array_agg(id ORDER BY {c.order()}))"
    near_miss = f"{array}[count(*)]"
    results = f"{array}[1]", f"{array}[1] + count(*)", f"cardinality({array}[1:3])", near_miss
    return grouped(c, c.one_of(*results))


def distinct_first_value(c: Clauses) -> str:
    whole = " ROWS BETWEEN UNBOUNDED PRECEDING AND UNBOUNDED FOLLOWING"
    near_miss = f"last_value(id) {over(c)}"
    call = c.one_of(f"first_value(id) {over(c)}", f"last_value(id) {over(c, '', whole)}", near_miss)
    return (
        f"SELECT g, v FROM (SELECT DISTINCT {c.first_key()} g, {c.keys()}, {call} v {c.source()}) d"
    )


def window_function(c: Clauses) -> str:
    call = c.one_of(
        *("lag(id)", "lead(amount, 2)", "first_value(id)", "nth_value(id, 2)", "ntile(4)"),
        *("sum(amount)", "count(*) FILTER (WHERE status = 'failed')", "max(score)"),
        *("forward_fill(score)", "backward_fill(score)", "streak_id(status)"),
    )
    sliding = " ROWS 3 PRECEDING" if c.chance(0.15) else ""
    return windowed(c, f"{call} {over(c, '', sliding)} x", "x")


def share_of_the_group(c: Clauses) -> str:
    total = f"count(*) OVER (PARTITION BY {c.keys()}) total"
    match c.random.randrange(3):
        case 0:
            return windowed(c, total, c.value(), "total > 1")
        case 1:
            return windowed(c, f"percent_rank() {over(c)} p", c.value(), "p <= 0.1")
    return windowed(c, f"{total}, row_number() {over(c)} r", "id + total", f"r <= {c.n()}")


def both_ends(c: Clauses) -> str:
    calls = f"row_number() {over(c, 'created')} a, row_number() {over(c, 'created DESC')} z"
    return windowed(c, calls, c.value(), "a = 1 OR z = 1")


def numbered_sessions(c: Clauses) -> str:
    gap = c.one_of("interval '30 minutes'", "interval '1 day'")
    if c.chance(0.5):
        return f"SELECT *, session_id(created, {gap}) {over(c, 'created')} s {c.source()}"
    opens = f"CASE WHEN created - lag(created) {over(c, 'created')} <= {gap} THEN 0 ELSE 1 END"
    flagged = f"SELECT *, {opens} opens {c.source()}"
    return f"SELECT *, sum(opens) {over(c, 'created')} s FROM ({flagged}) f"


def sessions(c: Clauses) -> str:
    return f"SELECT {c.first_key()} g, s v FROM ({numbered_sessions(c)}) n"


def session_table(c: Clauses) -> str:
    result = c.one_of("count(*) + sum(amount)", "count(DISTINCT kind)", "max(id) - min(id)")
    keys = f"{c.keys()}, {c.one_of('s', 's', 's % 3')}"
    return f"SELECT {c.first_key()} g, {result} v FROM ({numbered_sessions(c)}) n GROUP BY {keys}"


def rows_of_activity(c: Clauses, condition: str, join: str = "") -> str:
    """The near miss applies the filter only to the other side."""
    where = c.where(condition, alias="a") if c.chance(0.8) else f" WHERE {condition}"
    return f"SELECT {c.first_key('a')} g, {c.value('a')} v FROM activity a{join}{where}"


def join_to_max(c: Clauses) -> str:
    key = c.one_of("created", "created", "id", "score")
    names = [f"k{i}" for i in range(len(c.groups))]
    greatest = f"(SELECT {c.keys()}, max({key}) {c.source()} GROUP BY {c.keys()})"
    join = f" JOIN {greatest} m ({', '.join(names)}, top) ON ({c.keys('a')}) = ({', '.join(names)})"
    return rows_of_activity(c, f"a.{key} {c.one_of('=', '=', '=', '<')} top", join)


def in_max(c: Clauses) -> str:
    rest = f"{c.source()} GROUP BY {c.keys()}"
    return rows_of_activity(
        c,
        c.one_of(
            f"({c.keys('a')}, a.created) IN (SELECT {c.keys()}, max(created) {rest})",
            f"a.id IN (SELECT max(id) {rest})",
            f"a.id NOT IN (SELECT min(id) {rest})",
            f"a.id IN (SELECT max(id) {rest} HAVING count(*) > 1)",
        ),
    )


def correlated_max(c: Clauses) -> str:
    """Without an index stock is quadratic, so it is given only a few rows to test."""
    has_index = any(index.startswith("account_id, created") for index in c.schema.indexes)
    c.groups = ["@account_id"]
    where = c.where(c.same_group("b", "a"), alias="b")
    condition = f"a.created = (SELECT max(b.created) FROM activity b{where})"
    return rows_of_activity(c, condition if has_index else f"a.id < 8 AND {condition}")


def no_later_row(c: Clauses) -> str:
    key = c.one_of("created", "id")
    later = f"{c.same_group('b', 'a')} AND b.{key} > a.{key}"
    if c.chance(0.6):
        rows = f"SELECT FROM activity b{c.where(later, alias='b')}"
        return rows_of_activity(c, f"NOT EXISTS ({rows})")
    join = f" LEFT JOIN activity b{c.where(later, alias='b').replace('WHERE', 'ON', 1)}"
    return rows_of_activity(c, f"b.{c.one_of('id', 'account_id', 'created')} IS NULL", join)


def plain_aggregate(c: Clauses) -> str:
    """None of topn's business."""
    return grouped(c, c.one_of("count(*)", "sum(amount)"))


# Each job and its weight.  These read the rows once, and so can read them through a join.
SINGLE_PASS_JOBS: dict[Job, int] = {
    row_number: 14,
    tied_rank: 4,
    overall_rank: 2,
    is_top: 4,
    distinct_on: 10,
    max_by: 7,
    min_and_max: 7,
    distinct: 4,
    top_by_total: 4,
    sorted_array: 4,
    distinct_first_value: 3,
    window_function: 6,
    share_of_the_group: 3,
    both_ends: 2,
    sessions: 2,
    session_table: 4,
    plain_aggregate: 1,
}
SELF_JOINS: dict[Job, int] = {join_to_max: 4, in_max: 4, correlated_max: 3, no_later_row: 3}
