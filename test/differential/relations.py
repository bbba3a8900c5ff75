"""Random subqueries over t that topn may plan: windows, DISTINCT ON and aggregates.

Each has one right answer: a function that depends on the order of tied rows is
only used under an order that has none.
"""

from dataclasses import replace

import datatypes
from calls import Calls
from schema import SPARSE_COLUMNS
from syntax import Job, Key, Relation, clause, plain_list, select_list, sort_list, window_definition

RANKINGS = ("row_number", "rank", "dense_rank")
# What can stand for t, by weight.  None has a row of t twice.
TABLES = {"t": 30, "ONLY t": 0.5}
JOINS = {"t JOIN quotas d ON d.q = id % 9": 1.5, "t LEFT JOIN quotas d ON d.q = g": 1}
SUBQUERIES = {
    "fenced t": 1,
    "mixed t": 1,
    "(SELECT * FROM mixed WHERE branch = 'a') t": 1,
    "inlined() t": 1,
    "t TABLESAMPLE BERNOULLI (70) REPEATABLE (1)": 0.5,
    "(SELECT * FROM t OFFSET 0) t": 1,
    "(SELECT * FROM t ORDER BY g, id) t": 0.5,
    "(SELECT * FROM t WHERE id % 2 = 0 UNION ALL SELECT * FROM t WHERE id % 4 = 1) t": 1,
    "(SELECT * FROM (TABLE t UNION ALL TABLE t) twice WHERE false UNION ALL TABLE t) t": 0.3,
}


class Relations:
    """Makes the subqueries of one query."""

    def __init__(self, dice, schema, nodes, parallel):
        self.dice, self.schema, self.nodes, self.parallel = dice, schema, nodes, parallel
        self.calls = Calls(dice, schema.rows, [column.key for column in schema.columns], self.count)
        # Aim at the nodes that may run: GroupSkip needs an index, and only GroupSort needs no bound.
        self.needs_bound = "GroupSort" not in nodes
        self.needs_index = nodes == ("GroupSkip",)
        # Integer expressions that are fixed during one scan: parameters and outer columns.
        self.variables = []
        # The chance of an unusual limit, and of a compound condition.
        self.oddity = dice.choice((0.15, 0.15, 0.15, 0.6))

    def count(self):
        """A small integer that is neither NULL nor negative."""
        if self.variables and self.dice.chance(0.6):
            return f"greatest({self.dice.choice(self.variables)}, 0)"
        return str(self.dice.weighted({0: 1, 1: 8, 2: 6, 3: 6, 5: 3, 17: 2, 300: 1}))

    def number(self):
        """Anything that a ranking may be compared with."""
        dice = self.dice
        if self.variables and dice.chance(0.6):
            return dice.choice(self.variables)
        if not dice.chance(self.oddity):
            return self.count()
        n = self.count()
        odd = (
            "NULL::int",
            "stable(NULL)",
            "(SELECT NULL::int)",
            "-1",
            "2147483647",
            "9223372036854775807",
            "-9223372036854775808",
            "2.5",
            "'NaN'::float8",
        )
        typed = (f"{n}::int2", f"{n}::int8", f"{n}::numeric", f"{n}::float8")
        return dice.choice(
            (*odd, *typed, f"(SELECT {n})", f"stable({n})", f"stable({n})", f"leader_only({n})")
        )

    def job(self, total, model=None):
        """Groups, order and filters: those of the model, or often those of some index."""
        dice, schema = self.dice, self.schema
        model = model or (
            dice.choice(schema.indexed_jobs)
            if self.needs_index or dice.chance(0.4)
            else schema.random_job()
        )
        job = Job(dice.shuffled(model.groups), list(model.order), list(model.filters))
        if dice.chance(0.15):
            job.order = [key.reversed() for key in job.order]
        if dice.chance(0.1):
            job.order = job.order[:-1]
        if dice.chance(0.02):
            constant = Key(
                dice.choice(("stable(1)", "(SELECT 1)", *self.variables)), schema.by_name["g"].type
            )
            dice.choice((job.groups, job.order)).append(constant)
        if total:
            job.order = schema.total_order(job.order)
        if total and dice.chance(0.01):
            # Megabytes of rows, some wider than any buffer, make an external sort take several passes.
            rows = schema.rows + 1
            width = f"CASE WHEN id % {rows // 3 + 1} = 0 THEN 70000 ELSE {min(5000, 3000000 // rows)} END"
            job.order.append(Key(f"repeat('w', {width})", datatypes.TOASTED))
        job.filters += [self.filter(job) for _ in range(dice.weighted({0: 6, 1: 3, 2: 1}))]
        if self.parallel and dice.chance(0.4):
            job.filters.append(f"(id % {schema.rows // 6 + 1} <> 0 OR dawdle())")
        return job

    def grouped_job(self, total, model=None):
        """A job with at least one group, and no key twice, for a query that may scan t often."""
        job = self.job(total=False, model=model)
        job.filters = [condition for condition in job.filters if "dawdle" not in condition]
        keys = {}
        for key in job.groups or [self.schema.by_name["g"].key]:
            keys.setdefault(key.sql, key)
        job.groups = list(keys.values())
        for key in self.schema.total_order(job.order) if total else job.order:
            keys.setdefault(key.sql, key)
        job.order = list(keys.values())[len(job.groups) :]
        return job

    def filter(self, job):
        dice, schema = self.dice, self.schema
        keyed = [
            schema.by_name[key.sql] for key in job.groups + job.order if key.sql in schema.by_name
        ]
        column = dice.choice(keyed if keyed and dice.chance(0.7) else schema.columns)
        if self.variables and dice.chance(0.5):
            variable = dice.choice(self.variables)
            return dice.choice(
                (
                    f"id % 5 <> {variable}",
                    f"g >= {variable}",
                    f"g = {variable}",
                    f"g IN ({variable}, 2)",
                )
            )
        if dice.chance(0.75):
            return column.comparison(dice)
        return dice.choice(
            (
                f"({column.comparison(dice)} OR {dice.choice(schema.columns).comparison(dice)})",
                f"id % {dice.randint(2, 9)} <> 1",
                "stable(id) % 4 > 0",
                "leader_only(id) % 4 > 0",
                "id % 7 IN (SELECT quota FROM quotas)",
                "id % 7 NOT IN (SELECT q FROM quotas WHERE q > 4)",
                "id > (SELECT max(q) FROM quotas)",
                f"stable({dice.randint(0, 5)}) > 0",
            )
        )

    def table(self):
        return self.dice.weighted(
            {**TABLES, **JOINS, **SUBQUERIES, "t": 200 if self.needs_index else 35}
        )

    def source(self, job, table=None):
        """The FROM and WHERE clauses."""
        return f"FROM {table or self.table()}" + clause("WHERE", " AND ".join(job.filters))

    def payload(self, source):
        dice = self.dice
        items = [column.name for column in dice.some(self.schema.columns, 0, 3)]
        if dice.chance(0.1):
            items = list(self.schema.by_name)
        if "wide" in self.schema.by_name and dice.chance(0.5):
            items.append("wide")
        if self.schema.sparse and source.startswith("FROM t") and dice.chance(0.3):
            items += SPARSE_COLUMNS
        if dice.chance(0.12):
            system = (
                ("t.ctid", "t.tableoid", "t.xmin")
                if source.startswith(("FROM t", "FROM ONLY"))
                else ()
            )
            subplan = "(SELECT quota FROM quotas WHERE q = id % 8)"
            items.append(
                dice.choice((*system, "t", "id * 2", "g::text || 'x'", "NULL::int", subplan))
            )
        return items

    def outputs(self, job, source):
        """A select list of id, often the keys, and other columns; with the keys' order over those outputs."""
        outputs, order = {"id": "id"}, []
        if self.dice.chance(0.5):
            for i, key in enumerate(job.groups + job.order):
                outputs[f"k{i}"] = key.sql
                order.append(replace(key, sql=f"k{i}"))
        outputs.update({f"p{i}": sql for i, sql in enumerate(self.payload(source))})
        return outputs, order

    def ranking(self, total):
        """A ranking call, perhaps in an expression, and whether it is a flag rather than a number."""
        dice = self.dice
        name = dice.choice(("row_number", *RANKINGS) if total else RANKINGS[1:])
        call = f"{name}() OVER w"
        if dice.chance(0.7):
            forms = {
                "{}": 12,
                "{} - 1": 1,
                "2 + {}": 0.5,
                "({})::int": 1,
                "({})::numeric": 0.3,
                "4 - {}": 0.3,
            }
            return dice.weighted(forms).format(call), False
        quota = dice.weighted({self.count(): 10, "id % 4": 1, "NULL": 0.3})
        flags = [f"is_top({quota}, '{name}') OVER w"] * 2 + [
            f"{call} <= {self.number()}",
            f"{call} = 1",
        ]
        if total:
            flags += ["is_first() OVER w", "is_first() OVER w", f"is_top({quota}) OVER w"]
            flags += ["is_last() OVER w"] * 2
        return dice.choice(flags), True

    def sibling(self, job, total, window):
        """Any window function call."""
        return f"{self.calls.window_call(job.order, total).sql} OVER {window}"

    def frame(self, job, total):
        return self.calls.frame(job.order, total)

    def second_window(self, job, total):
        """A call over a window that shares all, some or none of the job's keys."""
        dice = self.dice
        groups, order = dice.choice(
            (
                (job.groups, job.order),
                (job.groups, job.order[:-1]),
                (job.groups, []),
                (job.groups, []),
                (job.groups, [key.reversed() for key in job.order]),
                (job.groups, [self.schema.random_key()]),
                (job.groups + job.order[:1], job.order[1:]),
                (job.groups[:-1], job.groups[-1:] + job.order),
                ([self.schema.random_key(0)], job.order),
            )
        )
        other = Job(groups, self.schema.total_order(order) if total else order)
        return self.sibling(other, total, f"({window_definition(other, self.frame(other, total))})")

    def windows(self, ranked=True):
        dice = self.dice
        total = dice.chance(0.7)
        job = self.job(total)
        source = self.source(job)
        outputs, order = self.outputs(job, source)
        relation = Relation("", [], order=order)
        for i in range(dice.weighted({1: 6, 2: 1}) if ranked else 0):
            outputs[f"r{i}"], is_flag = self.ranking(total)
            (relation.flags if is_flag else relation.ranks).append(f"r{i}")
        all_total = total
        for i in range(
            dice.weighted({0: 20 if self.needs_bound else 6, 1: 2, 2: 1})
            if ranked
            else dice.randint(1, 3)
        ):
            if dice.chance(0.25):
                other_total = dice.chance(0.4)
                outputs[f"f{i}"] = self.second_window(job, other_total)
                all_total = all_total and other_total
            else:
                outputs[f"f{i}"] = self.sibling(job, total, "w")
        if all_total:
            relation.witness = list(outputs)[-1]
        if dice.chance(0.01):
            outputs["copy"] = "generate_series(1, 2) * 0"
        # A bound must not be pushed through a LIMIT.
        tail = dice.weighted(
            {"": 30, " ORDER BY 1": 1, " ORDER BY 1 LIMIT 50": 1, " ORDER BY 1 DESC OFFSET 3": 0.5}
        )
        window = window_definition(job, self.frame(job, total))
        relation.sql = f"SELECT {select_list(outputs)}\n  {source}\n  WINDOW w AS ({window}){tail}"
        relation.columns = list(outputs)
        return relation

    def distinct_job(self, total):
        job = self.job(total)
        job.groups = [
            key.reversed() if self.dice.chance(0.2) else key
            for key in job.groups or [self.schema.random_key()]
        ]
        return job

    def distinct_on(self):
        job = self.distinct_job(total=True)
        source = self.source(job)
        outputs, order = self.outputs(job, source)
        if self.dice.chance(0.08):
            outputs["f0"] = self.second_window(job, self.dice.chance(0.5))
        keys = plain_list(self.dice.shuffled(job.groups))
        sql = f"SELECT DISTINCT ON ({keys}) {select_list(outputs)}\n  {source}\n  ORDER BY {sort_list(job.groups + job.order)}"
        return Relation(sql, list(outputs), order=order, witness="id")

    def aggregate_key(self, job):
        keys = job.order or [self.schema.random_key()]
        job.order = keys
        return (
            keys[0].sql if len(keys) == 1 and self.dice.chance(0.9) else f"ROW({plain_list(keys)})"
        )

    def aggregates(self):
        dice = self.dice
        job = self.job(total=True)
        source, key = self.source(job), self.aggregate_key(job)
        best, worst = dice.shuffled(("max_by", "min_by"))
        outputs = {"id": f"{best}(id, {key})"}
        # ROW() keeps the value's collation away from the key, and lets it be an array.
        values = [f"ROW({sql})" for sql in self.payload(source)]
        for i, value in enumerate(values):
            outputs[f"p{i}"] = (
                f"{best}({value}, {key}{f', {self.count()}' if dice.chance(0.5) else ''})"
            )
        if dice.chance(0.2):
            spoilers = (
                "count(*)",
                f"{worst}(id, {key})",
                f"{best}(id, id)",
                f"{best}(id, {key}) FILTER (WHERE id % 3 = 0)",
            )
            outputs["f0"] = dice.choice(spoilers)
        order = []
        for i, group in enumerate(job.groups):
            if group.type.canonical and dice.chance(0.7):
                outputs[f"k{i}"] = group.sql
                order.append(replace(group, sql=f"k{i}"))
        groups = plain_list(job.groups)
        if groups and dice.chance(0.05):
            groups = f"ROLLUP ({groups})"
        having = dice.weighted({"": 20, "count(*) > 1": 1, f"{best}(g, {key}) > 1": 1})
        sql = f"SELECT {select_list(outputs)}\n  {source}{clause('GROUP BY', groups)}{clause('HAVING', having)}"
        return Relation(sql, list(outputs), order=order, unique_id=False)

    def rank_test(self, rank):
        dice, n = self.dice, self.number
        tests = {
            f"{rank} <= {n()}": 10,
            f"{rank} < {n()}": 4,
            f"{rank} = {n()}": 4,
            f"{rank} = 1": 4,
            # Stock never divides here, so neither may we.
            f"CASE WHEN {rank} > 0 THEN {rank} <= 2 ELSE {rank} < (SELECT 1 / (q - q) FROM quotas LIMIT 1) END": 0.5,
            f"{n()} {dice.choice(('>', '>=', '=', '<'))} {rank}": 2,
            f"{rank} {dice.choice(('>', '>=', '<>'))} {n()}": 1.5,
            f"{rank} {dice.choice(('', '', 'NOT '))}BETWEEN {n()} AND {n()}": 1.5,
            f"{rank} {dice.choice(('', '', 'NOT '))}IN ({n()}, {n()})": 1.5,
            f"{rank} {dice.choice(('=', '<', '<=', '>'))} {dice.choice(('ANY', 'ALL'))} ({self.array()})": 2,
            f"{rank} {dice.choice('+-')} {self.count()} <= {n()}": 1.5,
            f"{self.count()} - {rank} {dice.choice(('>=', '<='))} {n()}": 0.5,
            f"{rank}::{dice.choice(('int', 'numeric', 'float8'))} <= {n()}": 1,
            f"{rank} IS {dice.choice(('', 'NOT '))}DISTINCT FROM {n()}": 0.5,
            dice.choice(
                (
                    f"{rank} % 3 = 1",
                    f"{rank} IS NULL",
                    f"{rank} IS NOT NULL",
                    f"coalesce({rank}, 0) < 2",
                )
            ): 0.7,
        }
        return dice.weighted(tests)

    def array(self):
        elements = [
            self.dice.choice((self.count(), self.count(), "NULL"))
            for _ in range(self.dice.randint(0, 3))
        ]
        return self.dice.weighted({f"ARRAY[{', '.join(elements)}]::int[]": 9, "NULL::int[]": 1})

    def condition(self, relation, alias, others=True, depth=0):
        """A condition on the rankings of a subquery and, if allowed, on its other columns."""
        dice = self.dice

        def part():
            return self.condition(relation, alias, others, depth + 1)

        if depth < 2 and dice.chance(self.oddity):
            form = dice.weighted(
                {
                    "({} AND {})": 5,
                    "({} OR {})": 4,
                    "NOT ({})": 2,
                    "({}) IS NOT TRUE": 0.5,
                    "({}) IS NOT FALSE": 0.5,
                    "CASE WHEN {} THEN {} ELSE {} END": 1,
                    "CASE WHEN {} THEN {} END": 0.5,
                    "({}) IS NULL": 0.3,
                    "({}) = ({})": 0.3,
                    "coalesce({}, {})": 0.3,
                    "CASE WHEN {} THEN 1 ELSE 0 END = 1": 0.5,
                }
            )
            return form.format(part(), part(), part())
        candidates = relation.ranks + relation.flags
        if not candidates or (others and depth and dice.chance(0.25)):
            column = dice.choice(relation.columns)
            return dice.choice(
                (f"{alias}.id % 3 <> 1", f"{alias}.id > 9", f"{alias}.{column} IS NOT NULL")
            )
        name = dice.choice(candidates)
        if name in relation.ranks:
            return self.rank_test(f"{alias}.{name}")
        forms = {
            "{}": 12,
            "{} IS TRUE": 1,
            "{} = true": 1,
            "{} IS NOT FALSE": 1,
            "NOT {}": 1,
            "{} IS NULL": 0.3,
        }
        return dice.weighted(forms).format(f"{alias}.{name}")
