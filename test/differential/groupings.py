"""GROUP BY and DISTINCT: min and max per group, any aggregates beside max_by, rankings of totals."""

from dataclasses import dataclass, replace

from datatypes import BIGINT
from syntax import Key, Relation, clause, key_list, key_outputs, plain_list, settled_list


@dataclass
class Grouping:
    """A query as a user writes it, whose outputs may be any one of several equal values."""

    sql: str
    # From name to key.  Those of the groups are k0, k1 and so on.
    outputs: dict

    @property
    def groups(self):
        return {name: key for name, key in self.outputs.items() if name.startswith("k")}

    @property
    def is_settled(self):
        return all(key.settled == key.sql for key in self.outputs.values())

    def relation(self):
        names = [key.named(f"d.{name}").settled for name, key in self.groups.items()]
        number = f"hashtext(ROW({', '.join(names)})::text) & 1048575"
        sql = f"SELECT {number} AS id, {settled_list(self.outputs, 'd')} FROM ({self.sql}) d"
        order = [key.named(name) for name, key in self.groups.items() if key.type.canonical]
        ranks = [name for name in self.outputs if name.startswith("r")]
        return Relation(sql, ["id", *self.outputs], ranks, order=order, unique_id=False)


def group_by(groups, aggregates, source, having=""):
    outputs = key_outputs("k", [key.as_group() for key in groups]) | key_outputs("a", aggregates)
    rest = clause("GROUP BY", plain_list(groups)) + clause("HAVING", having)
    return Grouping(f"SELECT {key_list(outputs)}\n  {source}{rest}", outputs)


def distinct(keys, source):
    outputs = key_outputs("k", [key.as_group() for key in keys])
    return Grouping(f"SELECT DISTINCT {key_list(outputs)}\n  {source}", outputs)


def having(calls):
    if calls.dice.chance(0.85):
        return ""
    forms = ("count(*) > 1", "max(id) % 3 <> 0", "sum(id) > 200", "min_by(id, id) < 30", "false")
    return calls.dice.choice((*forms, f"bool_or({calls.test(1)})", f"count(*) > {calls.count()}"))


def ends(maker, job, source=None):
    """What the ends of each group in an index can answer, and sometimes a little more."""
    dice, calls, source = maker.dice, maker.calls, source or maker.source(job)
    if dice.chance(0.2):
        return (
            distinct(job.groups, source) if dice.chance(0.7) else group_by(job.groups, [], source)
        )
    total = maker.schema.total_order(job.order)
    aggregates = []
    shared_filter = calls.filter(0.2)
    for _ in range(dice.weighted({1: 5, 2: 3, 4: 1})):
        kind = dice.weighted({"extreme": 5, "best": 3, "element": 2, "other": 0.5})
        if kind == "element":
            mirrored = [key.reversed() for key in total]
            aggregates.append(calls.array_element(dice.choice((total, mirrored))))
        elif kind == "other":
            aggregates.append(calls.aggregate())
        else:
            call = calls.extreme(total[0]) if kind == "extreme" else calls.best(total)
            own_filter = shared_filter if dice.chance(0.9) else calls.filter(0.5)
            aggregates.append(replace(call, sql=call.sql + own_filter))
    return group_by(job.groups, aggregates, source, having(calls))


def group_ends(maker):
    return ends(maker, maker.grouped_job(total=False))


def distinct_count(maker):
    dice, job = maker.dice, maker.grouped_job(total=False)
    *groups, counted = job.groups
    aggregates = [Key(f"count(DISTINCT {counted.sql}){maker.calls.filter(0.1)}", BIGINT)]
    if dice.chance(0.2):
        aggregates.append(dice.choice((maker.calls.extreme(counted), Key("count(*)", BIGINT))))
    return group_by(groups if dice.chance(0.6) else [], aggregates, maker.source(job))


def any_groups(maker):
    """A job whose groups may be computed, or none, and whose input may be empty."""
    dice, job = maker.dice, maker.job(total=False)
    if dice.chance(0.25):
        job.groups.append(maker.calls.value())
    if dice.chance(0.05):
        job.filters.append(dice.choice(("id < 0", "stable(0) = 1", "false")))
    return job


def distinct_rows(maker):
    job = any_groups(maker)
    return distinct(job.groups + job.order or [maker.calls.value()], maker.source(job))


def profile(maker):
    """Any aggregates, with one that makes them a job of topn's."""
    dice, calls, job = maker.dice, maker.calls, any_groups(maker)
    if dice.chance(0.2):
        aggregates = [calls.extreme() for _ in range(dice.randint(1, 4))]
    else:
        aggregates = [
            calls.group_aggregate() for _ in range(dice.weighted({1: 4, 2: 3, 4: 2, 12: 0.3}))
        ]
        aggregates.append(calls.best() if dice.chance(0.7) else calls.array_element())
    return group_by(job.groups, dice.shuffled(aggregates), maker.source(job), having(calls))


def ranked_totals(maker):
    """Any aggregates under a ranking, a DISTINCT ON or a LIMIT."""
    dice, calls, job = maker.dice, maker.calls, any_groups(maker)
    groups = [*job.groups, maker.schema.random_key(0)]
    aggregates = [calls.group_aggregate() for _ in range(dice.randint(1, 3))]
    grouping = group_by(groups, aggregates, maker.source(job), having(calls))
    score = dice.choice(
        ("count(*)", "sum(id)", f"sum({calls.decimal()})", f"max({calls.integer()})")
    )
    order = f"{score}{dice.choice(('', ' DESC', ' DESC NULLS LAST'))}"
    total, outer = f"{order}, min(id)", plain_list(groups[:-1])
    body = grouping.sql.removeprefix("SELECT ")
    kind = dice.weighted({"ranking": 3, "distinct": bool(outer), "limit": 1})
    if kind == "limit":
        grouping.sql += f" ORDER BY {total} LIMIT {maker.count()}"
    elif kind == "distinct":
        grouping.sql = f"SELECT DISTINCT ON ({outer}) {body} ORDER BY {outer}, {total}"
    else:
        function, keys = dice.choice(
            (("row_number", total), ("rank", order), ("dense_rank", order))
        )
        call = f"{function}() OVER ({clause('PARTITION BY', outer)} ORDER BY {keys})"
        grouping.sql = f"SELECT {call} AS r0, {body}"
        grouping.outputs["r0"] = Key(call, BIGINT)
    return grouping


def any_grouping(maker):
    hashed = 0.1 if maker.needs_index else 1
    makers = {
        group_ends: 2 if maker.nodes == ("GroupAgg",) else 8,
        distinct_count: 1,
        distinct_rows: hashed,
        profile: 6 * hashed,
        ranked_totals: 3 * hashed,
    }
    return maker.dice.weighted(makers)(maker)
