"""Whole jobs: windows stacked through subqueries and CTEs, and the GROUP BY or DISTINCT on top."""

from dataclasses import replace

import datatypes
import groupings
from calls import Calls, is_session_time
from datatypes import BIGINT, BOOLEAN
from syntax import Job, Key, Relation, clause, key_list, key_outputs, window_definition

ID = Key("id", datatypes.INTEGER, unique=True, tame=True)


class Pipeline:
    """Each layer selects all of the one below, and adds columns to the scope."""

    def __init__(self, maker):
        self.maker, self.dice = maker, maker.dice
        dice, schema = self.dice, maker.schema
        job = maker.job(total=False)
        times = [c.key for c in schema.columns[2:] if is_session_time([c.key])]
        if times and dice.chance(0.5):
            job.order = [dice.choice(times)]
        groups, order = key_outputs("k", job.groups), key_outputs("o", job.order)
        values = key_outputs("v", [column.key for column in dice.some(schema.columns[1:], 1, 4)])
        outputs = {"id": ID, **groups, **order, **values}
        self.groups = [key.named(name) for name, key in groups.items()]
        self.order = [key.named(name) for name, key in order.items()]
        self.columns = list(outputs)
        # The type of a key that is an expression is not known.
        scope = [
            Key(name, key.type, tame=key.tame)
            for name, key in outputs.items()
            if key.sql in schema.by_name
        ]
        self.calls = Calls(dice, schema.rows, scope, maker.count)
        # Each has {} in place of the layer below.
        self.layers = [f"SELECT {key_list(outputs)} {maker.source(job)}"]
        # Row numbers within the groups, and values that split a group into runs, or seem to.
        self.numbers, self.runs = [], []
        self.witness = ""
        for _ in range(dice.weighted({1: 3, 2: 4, 3: 2, 5: 0.5})):
            self.add_layer()

    def add_column(self, key):
        key = Key(f"a{len(self.columns)}", key.type, tame=key.tame)
        self.columns.append(key.sql)
        self.calls.scope.append(key)
        return key

    def window(self):
        """The keys of a window, and whether they leave no ties."""
        dice, groups, order = self.dice, self.groups, self.order
        kind = dice.weighted(
            {
                "same": 8,
                "mirror": 2,
                "other order": 2,
                "no order": 2,
                "finer": 5 if self.runs else 1,
                "by number": 5 * bool(self.numbers),
                "coarser": 0.7,
                "unrelated": 0.4,
            }
        )
        if kind == "by number":
            number = dice.choice(self.numbers)
            return Job(groups, [number.reversed() if dice.chance(0.2) else number]), True
        if kind == "finer":
            groups = dice.shuffled([*groups, self.splitter()])
        elif kind == "coarser":
            groups = groups[:-1]
        elif kind == "unrelated":
            groups = [self.calls.sortable()]
        elif kind == "other order":
            order = self.calls.total_order()[:-1]
        elif kind == "no order":
            return Job(groups, []), False
        total = dice.chance(0.75)
        order = [*order, ID] if total and not any(key.unique for key in order) else order
        return Job(groups, [key.reversed() for key in order] if kind == "mirror" else order), total

    def splitter(self):
        use_run = self.runs and self.dice.chance(0.85)
        return self.dice.choice(self.runs) if use_run else self.calls.value()

    def run_number(self, job, total):
        """A call that never falls within its window, or one that only looks so."""
        dice, calls = self.dice, self.calls
        if is_session_time(job.order) and dice.chance(0.5):
            return calls.session(job.order[0], total, "session_id").sql
        opens = f"CASE WHEN {calls.test(1)} THEN {dice.choice((0, 0, 0, -1, 'NULL'))} ELSE 1 END"
        forms = [f"sum({opens})"] * 3 + [f"count({calls.column().sql})", "dense_rank()"]
        forms += [f"count(*) FILTER (WHERE {calls.test(1)})", f"max({calls.integer(1)} % 5)"]
        return dice.choice(forms + [f"streak_id({calls.value().sql})", "ntile(3)"] * total)

    def add_layer(self):
        dice, calls = self.dice, self.calls
        job, total = self.window()
        condition = calls.test() if len(self.layers) > 1 and dice.chance(0.15) else ""
        items = [calls.value() for _ in range(dice.weighted({0: 3, 1: 2, 2: 1}))]
        roles = [None] * len(items)
        for _ in range(dice.weighted({1: 5, 2: 2, 4: 0.5})):
            kind = dice.weighted({"any": 5, "run": 3, "number": 1.5 * total, "previous": 2 * total})
            role = None
            if kind == "run":
                call, role = Key(self.run_number(job, total), BIGINT), self.runs
            elif kind == "number":
                call = Key("row_number()", BIGINT)
                role = self.numbers if job.groups == self.groups else None
            elif kind == "previous":
                earlier = self.order[0].sql if self.order else ""
                value = calls.column(lambda key, name=earlier: key.sql == name)
                call = replace(value, sql=f"{dice.choice(('lag', 'lag', 'lead'))}({value.sql})")
            else:
                call = calls.window_call(job.order, total)
            items.append(replace(call, sql=f"{call.sql} OVER w"))
            roles.append(role)
        select = ["*"]
        for item, role in zip(items, roles):
            column = self.add_column(item)
            select.append(f"{item.sql} AS {column.sql}")
            if role is not None:
                role.append(column)
        window = window_definition(job, calls.frame(job.order, total))
        self.layers.append(
            f"SELECT {', '.join(select)} FROM {{}}{clause('WHERE', condition)} WINDOW w AS ({window})"
        )
        self.witness = self.columns[-1] if total else ""

    def sql(self):
        first, *rest = self.layers
        if self.dice.chance(0.6):
            for layer in rest:
                first = layer.replace("FROM {}", f"FROM ({first}) l\n ", 1)
            return first
        steps = [first] + [
            layer.replace("FROM {}", f"FROM l{i}", 1) for i, layer in enumerate(rest)
        ]
        ctes = [
            f"l{i} AS {'MATERIALIZED ' * self.dice.chance(0.1)}({sql})"
            for i, sql in enumerate(steps[:-1])
        ]
        return "WITH " + ",\n  ".join(ctes) + f"\n  {steps[-1]}"


def stacked_windows(maker):
    pipeline = Pipeline(maker)
    filtered = maker.dice.chance(0.3)
    ranks = [key.sql for key in pipeline.numbers] * filtered
    flags = [key.sql for key in pipeline.calls.scope if key.type is BOOLEAN] * filtered
    order = pipeline.groups + pipeline.order
    return Relation(pipeline.sql(), pipeline.columns, ranks, flags, order, pipeline.witness)


def grouped_windows(maker):
    """One row for each group, or for each session of a group."""
    dice, pipeline = maker.dice, Pipeline(maker)
    calls = pipeline.calls
    groups = pipeline.groups[:-1] if dice.chance(0.1) else pipeline.groups
    groups = groups + [pipeline.splitter() for _ in range(dice.weighted({0: 1, 1: 5, 2: 1}))]
    groups = dice.shuffled(groups)
    source = f"FROM ({pipeline.sql()}) p" + clause("WHERE", calls.test() * dice.chance(0.15))
    if groups and dice.chance(0.2):
        return groupings.distinct([*groups, calls.sortable()], source)
    aggregates = [calls.group_aggregate() for _ in range(dice.weighted({1: 2, 3: 3, 12: 0.3}))]
    # Without this the planner would drop most of the windows.
    aggregates.append(Key(f'sum(hashtext({pipeline.columns[-1]}::text COLLATE "C"))', BIGINT))
    return groupings.group_by(groups, aggregates, source, groupings.having(calls))


def beside_totals(maker):
    """A bound beside totals of the whole group, and both ends of a group by opposite windows."""
    dice, calls, job = maker.dice, maker.calls, maker.job(total=True)
    source = maker.source(job)
    window, partition = window_definition(job), window_definition(Job(job.groups, []))
    columns = {"id": "id", "r0": f"row_number() OVER ({window})"}
    columns |= {f"p{i}": sql for i, sql in enumerate(maker.payload(source))}
    both_ends = dice.chance(0.4)
    if both_ends:
        mirror = [key.reversed() for key in job.order]
        if dice.chance(0.15):
            mirror[0] = replace(mirror[0], nulls_first=not mirror[0].nulls_first)
        function = dice.choice(("row_number", "row_number", "rank"))
        columns["r1"] = f"{function}() OVER ({window_definition(Job(job.groups, mirror))})"
    for i in range(dice.randint(not both_ends, 2)):
        columns[f"f{i}"] = f"{calls.window_call([], total=False).sql} OVER ({partition})"
    select = ", ".join(f"{sql} AS {name}" for name, sql in columns.items())
    sql = f"SELECT {select}\n  {source}"
    if not both_ends:
        return Relation(sql, list(columns), ["r0"])
    condition = f"r0 <= {maker.count()} {dice.choice(('OR', 'OR', 'OR', 'AND'))} r1 = 1"
    hidden = ("r0", "r1") if dice.chance(0.6) else ()  # Only then can the middle rows be dropped.
    shown = [name for name in columns if name not in hidden]
    return Relation(f"SELECT {', '.join(shown)} FROM ({sql}) e WHERE {condition}", shown)
