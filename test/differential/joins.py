"""Joins on the group keys, above a job and below it, and pages of groups."""

from dataclasses import dataclass

import datatypes
import groupings
from groupings import Grouping
from syntax import (
    Key,
    Query,
    clause,
    key_list,
    key_outputs,
    plain_list,
    settled_list,
    sort_list,
    window_definition,
)

JOIN_TYPES = {"JOIN": 5, "LEFT JOIN": 5, "RIGHT JOIN": 1, "FULL JOIN": 0.7}


@dataclass
class Parents:
    """A relation o with an integer "parent", and a column for each of the keys."""

    sql: str
    # From the expression over t to the column that matches it.
    columns: dict
    unique: bool


def job_and_parents(maker):
    dice, schema = maker.dice, maker.schema
    if dice.chance(0.6):
        i = dice.randrange(len(schema.indexed_jobs))
        model = schema.indexed_jobs[i]
        job, keys, table, unique = maker.grouped_job(True, model), model.groups, f"owners{i}", True
        source = f"SELECT * FROM {table}"
    else:
        job = maker.grouped_job(total=True)
        keys, unique = job.groups, False
        source = f"SELECT id AS parent, {key_list(key_outputs('j', keys))} FROM few"
    tail = {"": 6, " WHERE parent % 3 = 1": 2, " ORDER BY parent DESC LIMIT 4": 1.5}
    sql = f"(SELECT * FROM ({source}) o{dice.weighted(tail)}) o"
    columns = {key.sql: f"o.{name}" for name, key in key_outputs("j", keys).items()}
    return job, Parents(sql, columns, unique)


def matches(maker, pairs, exact=False):
    """Equalities between the pairs of a key and a parent's column; or nearly."""
    dice, conditions = maker.dice, []
    if len(pairs) > 1 and not exact and dice.chance(0.2):
        pairs = pairs[1:]
    for key, column in pairs:
        forms = {"{} = {}": 10, "{1} = {0}": 10}
        if not exact and key.type.name in ("int2", "int4"):
            forms |= {"{} = {}::int8 + 1": 1, "{} = {}::numeric": 1, "{} = {} + 4294967296": 0.5}
        if not exact and key.type.name == "text" and key.type.canonical:
            forms["{} = {} COLLATE nocase"] = 3
        conditions.append(dice.weighted(forms).format(key.sql, column))
    return " AND ".join(conditions)


def per_group(maker, job, source=None):
    """A job's result, and the condition that it still needs, over an alias s."""
    dice, source = maker.dice, source or maker.source(job)
    kind = dice.weighted({"ranking": 5, "distinct": 2, "grouping": 3})
    if kind == "grouping":
        return groupings.ends(maker, job, source), ""
    outputs = key_outputs("k", job.groups)
    outputs |= {"id": maker.schema.by_name["id"].key, "p0": maker.calls.sortable()}
    if kind == "distinct":
        order = sort_list(job.groups + job.order)
        sql = f"SELECT DISTINCT ON ({plain_list(job.groups)}) {key_list(outputs)}"
        return Grouping(f"{sql}\n  {source} ORDER BY {order}", outputs), ""
    call, is_flag = maker.ranking(total=True)
    outputs["r0"] = Key(call, datatypes.OPAQUE)
    if dice.chance(0.15):
        outputs["f0"] = Key(maker.second_window(job, dice.chance(0.5)), datatypes.OPAQUE)
    sql = f"SELECT {key_list(outputs)}\n  {source} WINDOW w AS ({window_definition(job)})"
    return Grouping(sql, outputs), "s.r0" if is_flag else maker.rank_test("s.r0")


def with_bound(grouping, bound):
    sql = f"SELECT * FROM ({grouping.sql}) s WHERE {bound}" if bound else grouping.sql
    return Grouping(sql, grouping.outputs)


def as_view(maker, sql):
    """Statements, and what then names the query."""
    if maker.variables or maker.dice.chance(0.9):
        return [], f"({sql}) s"
    return [f"CREATE TEMP VIEW v WITH (security_barrier) AS {sql}"], "v s"


def key_pairs(grouping, parents):
    return [
        (key.named(f"s.{name}"), parents.columns[key.sql])
        for name, key in grouping.groups.items()
        if key.sql in parents.columns
    ]


def join_above(maker):
    dice, (job, parents) = maker.dice, job_and_parents(maker)
    grouping, bound = per_group(maker, job)
    kind = dice.weighted({**JOIN_TYPES, "IN": 3, "EXISTS": 2, "NOT IN": 0.5, "parents": 1.5})
    if dice.chance(0.4):
        grouping, bound = with_bound(grouping, bound), ""
    elif bound.startswith("s.r0 <") and kind in JOIN_TYPES and dice.chance(0.2):
        bound = "s.r0 <= o.parent % 4"
    # A join clause must not be pushed through a LIMIT.
    if dice.chance(0.04) and "id" in grouping.outputs:
        grouping.sql = f"SELECT * FROM ({grouping.sql}) s ORDER BY id LIMIT 9"
    before, view = as_view(maker, grouping.sql)
    pairs, shown = key_pairs(grouping, parents), settled_list(grouping.outputs, "s")
    on = matches(maker, pairs)
    if kind in ("IN", "NOT IN"):
        keys, columns = plain_list(key for key, _ in pairs), ", ".join(c for _, c in pairs)
        test = f"({keys}) {kind} (SELECT {columns} FROM {parents.sql})"
        sql = f"SELECT {shown} FROM {view} WHERE {test}{clause('AND', bound)}"
    elif kind == "EXISTS":
        test = f"{dice.choice(('', '', 'NOT '))}EXISTS (SELECT FROM {parents.sql} WHERE {on}{clause('AND', bound)})"
        sql = f"SELECT {shown} FROM {view} WHERE {test}"
    elif kind == "parents":
        test = f"{dice.choice(('', 'NOT '))}EXISTS (SELECT FROM {view} WHERE {on}{clause('AND', bound)})"
        sql = f"SELECT parent FROM {parents.sql} WHERE {test}"
    else:
        if kind == "FULL JOIN":
            on = matches(maker, pairs, exact=True)
        elif dice.chance(0.05):
            on = f"({on} OR o.parent % 7 = 1)"
        place = dice.choice(("AND", "AND", "WHERE"))
        third = " LEFT JOIN quotas ON q = o.parent % 9" * dice.chance(0.1)
        sql = f"SELECT parent, {shown} FROM {parents.sql}{third} {kind} {view}\nON {on}{clause(place, bound)}"
    return Query([*before, sql])


def join_below(maker):
    """The join may repeat rows of t, drop them, or gather several parents in a group."""
    dice, (job, parents) = maker.dice, job_and_parents(maker)
    pairs = [(key, parents.columns[key.sql]) for key in job.groups if key.sql in parents.columns]
    kind = dice.weighted({**JOIN_TYPES, "JOIN": 12, "EXISTS": 2, "NOT EXISTS": 0.7})
    on = matches(maker, pairs, exact=kind == "FULL JOIN")
    extras = {"": 10, "id % 5 < parent % 4": 2, "id % 3 <> 1": 1, "parent % 2 = 0": 1}
    on += clause("AND", dice.weighted(extras))
    if "EXISTS" in kind:
        job.filters.append(f"{kind} (SELECT FROM {parents.sql} WHERE {on})")
        table = "t"
    else:
        left, right = dice.shuffled(("t", parents.sql))
        table = f"{left} {kind} {right} ON {on}"
        site = Key("(parent % 3)", datatypes.INTEGER)
        job.groups = dice.choice(
            (
                *[job.groups] * 2,
                *[[key.named(column) for key, column in pairs]] * 2,
                [Key("parent", datatypes.INTEGER)],
                [site],
                [site, *job.groups],
                [maker.schema.random_key(0)],
            )
        )
        if dice.chance(0.1):
            job.filters.append(dice.choice(("id % 4 <> parent % 4", "coalesce(id, 0) % 2 = 0")))
    # A group key that the order relied on may be gone.
    job.order = maker.schema.total_order(job.order)
    source = maker.source(job, table)
    if table == "t":
        grouping, bound = per_group(maker, job, source)
    elif dice.chance(0.7):
        grouping, bound = ordered_by_t(maker, job, source)
    else:
        grouping, bound = ordered_by_both(maker, job, source)
    shown = settled_list(grouping.outputs, "s")
    return Query([f"SELECT {shown} FROM ({grouping.sql}) s{clause('WHERE', bound)}"])


def ordered_by_both(maker, job, source):
    parent = Key("parent", datatypes.INTEGER)
    job.order.insert(0 if maker.dice.chance(0.2) else len(job.order), parent)
    outputs = key_outputs("k", job.groups) | {
        "id": maker.schema.by_name["id"].key,
        "parent": parent,
    }
    outputs["r0"] = Key(f"row_number() OVER ({window_definition(job)})", datatypes.BIGINT)
    return Grouping(f"SELECT {key_list(outputs)}\n  {source}", outputs), maker.rank_test("s.r0")


def ordered_by_t(maker, job, source):
    """Copies of a row of t tie, and so do parents without one.  Only what they share is selected."""
    dice = maker.dice
    groups = [key.as_group() for key in job.groups]
    outputs = key_outputs("k", groups) | {"id": maker.schema.by_name["id"].key}
    kind, bound = dice.weighted({"ranking": 5, "distinct": 2, "grouping": 3}), ""
    if kind == "grouping":
        key = f"ROW({plain_list(job.order)})" if len(job.order) > 1 else job.order[0].sql
        best = f"{dice.choice(('max_by', 'min_by'))}(id, {key}{dice.choice(('', '', ', 3'))})"
        aggregates = [Key(best, datatypes.OPAQUE), maker.calls.extreme(job.order[0])]
        aggregates = dice.some(aggregates, 1, 2) + [
            Key("count(*)", datatypes.BIGINT)
        ] * dice.chance(0.1)
        grouping = groupings.group_by(job.groups, aggregates, source)
    elif kind == "distinct":
        sql = f"SELECT DISTINCT ON ({plain_list(groups)}) {key_list(outputs)}\n  {source}"
        grouping = Grouping(f"{sql} ORDER BY {sort_list(groups + job.order)}", outputs)
    else:
        function = dice.choice(("row_number", "row_number", "rank", "dense_rank"))
        outputs["r0"] = Key(f"{function}() OVER ({window_definition(job)})", datatypes.BIGINT)
        grouping = Grouping(f"SELECT {key_list(outputs)}\n  {source}", outputs)
        bound = maker.rank_test("s.r0")
    return grouping, bound


def page(maker):
    """The next groups after a given one, directly or through a join, in either direction."""
    dice, (job, parents) = maker.dice, job_and_parents(maker)
    grouping = with_bound(*per_group(maker, job))
    before, view = as_view(maker, grouping.sql)
    pairs = key_pairs(grouping, parents)
    keys = [key.named(f"s.{name}") for name, key in grouping.groups.items()]
    if parents.unique and len(pairs) == len(keys) and dice.chance(0.4):
        kind = dice.choice(("JOIN", "LEFT JOIN"))
        view = f"{parents.sql} {kind} {view} ON {matches(maker, pairs, exact=True)}"
        keys = [key.named(column) for key, column in pairs]
    first = maker.schema.by_name.get(job.groups[0].sql)
    backward = dice.chance(0.4)
    condition = ""
    if first and dice.chance(0.8):
        operator = ("<" if backward else ">") + dice.choice(("", "="))
        condition = f"{keys[0].sql} {operator} {first.constant(dice)}"
    keys = [key.reversed() for key in keys] if backward else keys
    # A ranking may keep several rows of a group.
    if "r0" in grouping.outputs:
        keys.append(Key(dice.choice(("s.id", "s.r0, s.id")), None))
    limit = f"LIMIT {dice.choice((1, 3, 50))}{' OFFSET 2' * dice.chance(0.2)}"
    shown = settled_list(grouping.outputs, "s")
    sql = f"SELECT {shown} FROM {view}{clause('WHERE', condition)}\nORDER BY {sort_list(keys)} {limit}"
    return Query([*before, sql], ordered=True)
