"""Random subqueries over t that topn may plan: windows, DISTINCT ON and aggregates.

Each has one right answer: a function that depends on the order of tied rows is
only used under an order that has none.
"""

from dataclasses import dataclass, field, replace

import datatypes
from schema import Job, Key, plain_list, sort_list

RANKINGS = ("row_number", "rank", "dense_rank")
PEER_FRAMES = (
    "",
    "",
    "RANGE BETWEEN UNBOUNDED PRECEDING AND UNBOUNDED FOLLOWING",
    "GROUPS BETWEEN 2 PRECEDING AND CURRENT ROW",
    "GROUPS BETWEEN UNBOUNDED PRECEDING AND 1 PRECEDING",
    "GROUPS BETWEEN CURRENT ROW AND 1 FOLLOWING",
)
ROW_FRAMES = (
    "ROWS UNBOUNDED PRECEDING",
    "ROWS 2 PRECEDING",
    "ROWS BETWEEN 3 PRECEDING AND 1 PRECEDING",
    "ROWS BETWEEN 1 PRECEDING AND 1 FOLLOWING",
    "ROWS BETWEEN 2 PRECEDING AND CURRENT ROW EXCLUDE CURRENT ROW",
)


@dataclass
class Relation:
    sql: str
    # Output names.  The first is id, which is unique or NULL.
    columns: list
    # Outputs that hold a ranking, and outputs that say whether a ranking is small.
    ranks: list = field(default_factory=list)
    flags: list = field(default_factory=list)
    # The order that the plan is likely to deliver, as keys over the outputs.
    order: list = field(default_factory=list)


def clause(keyword, text):
    return f" {keyword} {text}" if text else ""


def window_definition(job, frame=""):
    return (
        clause("PARTITION BY", plain_list(job.groups))
        + clause("ORDER BY", sort_list(job.order))
        + " "
        + frame
    ).strip()


class Relations:
    """Makes the subqueries of one query."""

    def __init__(self, dice, schema, settings):
        self.dice, self.schema = dice, schema
        self.parallel = "max_parallel_workers" in settings
        # Aim at the nodes that may run: GroupSkip needs an index, and only GroupSort needs no bound.
        self.needs_bound = "topn.enable_group_sort" in settings
        self.needs_index = self.needs_bound and "topn.enable_group_limit" in settings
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

    def job(self, total):
        """Groups, order and filters, often those for which there is an index."""
        dice, schema = self.dice, self.schema
        model = (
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
        if total and dice.chance(0.03):
            # Megabytes of rows, some wider than any buffer, make an external sort take several passes.
            rows = schema.rows + 1
            width = f"CASE WHEN id % {rows // 3 + 1} = 0 THEN 70000 ELSE {min(5000, 3000000 // rows)} END"
            job.order.append(Key(f"repeat('w', {width})", datatypes.TOASTED))
        job.filters += [self.filter(job) for _ in range(dice.weighted({0: 6, 1: 3, 2: 1}))]
        if self.parallel and dice.chance(0.4):
            job.filters.append(f"(id % {schema.rows // 6 + 1} <> 0 OR dawdle())")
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

    def source(self, job):
        """The FROM and WHERE clauses.  No row of t appears twice."""
        table = self.dice.weighted(
            {
                "t": 200 if self.needs_index else 30,
                "ONLY t": 0.5,
                "fenced t": 1,
                "t TABLESAMPLE BERNOULLI (70) REPEATABLE (1)": 0.5,
                "t JOIN quotas d ON d.q = id % 9": 1.5,
                "t LEFT JOIN quotas d ON d.q = g": 1,
                "(SELECT * FROM t OFFSET 0) t": 1,
                "(SELECT * FROM t ORDER BY g, id) t": 0.5,
                "(SELECT * FROM t WHERE id % 2 = 0 UNION ALL SELECT * FROM t WHERE id % 4 = 1) t": 1,
                "(SELECT * FROM (TABLE t UNION ALL TABLE t) twice WHERE false UNION ALL TABLE t) t": 0.3,
            }
        )
        return f"FROM {table}" + clause("WHERE", " AND ".join(job.filters))

    def payload(self, source):
        dice = self.dice
        items = [column.name for column in dice.some(self.schema.columns, 0, 3)]
        if dice.chance(0.1):
            items = list(self.schema.by_name)
        if "wide" in self.schema.by_name and dice.chance(0.5):
            items.append("wide")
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
        return dice.choice(flags), True

    def session_call(self, job, total):
        dice, time = self.dice, job.order[0]
        gap = dice.choice(time.type.gaps)
        arguments = f"{time.sql}, {gap}"
        if total and dice.chance(0.15):
            arguments += " * (id % 3)"
        if dice.chance(0.2):
            arguments += f", max_duration => {gap} * 3"
        if total and dice.chance(0.25):
            arguments += f", split_on => {dice.choice(self.schema.columns).name}"
        if total and dice.chance(0.15):
            arguments += ", restart => nullif(id % 7, 1) = 0"
        names = ["session_id"] + ["session_row_number"] * total
        if total or time.type.canonical:
            names += ["session_start", "session_end"]
        return f"{dice.choice(names)}({arguments})"

    def sibling(self, job, total, window):
        """Any window function call."""
        dice = self.dice
        time = job.order[0] if job.order else None
        if time and time.type.gaps and time.tame and not time.descending and dice.chance(0.6):
            return f"{self.session_call(job, total)} OVER {window}"
        column = dice.choice(self.schema.columns).name
        calls = [
            "rank()",
            "dense_rank()",
            "count(*)",
            f"count({column})",
            "sum(id)",
            "sum(g) FILTER (WHERE id % 2 = 0)",
        ]
        calls.append(
            dice.choice(("percent_rank()", "cume_dist()", f"is_top({self.count()}, 'rank')"))
        )
        if total:
            offset = dice.choice(("0", "1", "2", "40", "-1", "NULL", "id % 3", self.count()))
            calls += [
                "row_number()",
                "is_first()",
                f"streak_id({column})",
                f"lag({column})",
                f"lag({column})",
            ]
            calls += [
                f"lag({column}, {offset})",
                f"lag(id, {offset}, -id)",
                f"lag(g::text || id, {offset}, 'none')",
            ]
            calls.append(
                dice.choice(
                    (
                        f"lead({column})",
                        f"first_value({column})",
                        f"last_value({column})",
                        "ntile(3)",
                    )
                )
            )
        return f"{dice.choice(calls)} OVER {window}"

    def frame(self, job, total):
        if not job.order or self.dice.chance(0.6):
            return ""
        return self.dice.choice(PEER_FRAMES + ROW_FRAMES * total)

    def second_window(self, job):
        """A call over a window that shares all, some or none of the job's keys."""
        dice = self.dice
        groups, order = dice.choice(
            (
                (job.groups, job.order),
                (job.groups, job.order[:-1]),
                (job.groups, []),
                (job.groups, [self.schema.random_key()]),
                (job.groups + job.order[:1], job.order[1:]),
                (job.groups[:-1], job.groups[-1:] + job.order),
                ([self.schema.random_key(0)], job.order),
            )
        )
        total = dice.chance(0.5)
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
        for i in range(
            dice.weighted({0: 20 if self.needs_bound else 6, 1: 2, 2: 1})
            if ranked
            else dice.randint(1, 3)
        ):
            outputs[f"f{i}"] = (
                self.second_window(job) if dice.chance(0.25) else self.sibling(job, total, "w")
            )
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

    def stacked_windows(self):
        """A window over the results of another on the same keys, as in the lag, flag and sum recipe."""
        job = self.job(total=True)
        window = window_definition(job)
        names = ", ".join(self.schema.by_name)
        inner = f"SELECT {names}, (lag(g) OVER ({window}) = g)::int AS same {self.source(job)}"
        rank, is_flag = self.ranking(total=True)
        sql = f"SELECT id, sum(same) OVER w AS f0, {rank} AS r0\n  FROM ({inner}) t\n  WINDOW w AS ({window})"
        return Relation(sql, ["id", "f0", "r0"], ["r0"] * (not is_flag), ["r0"] * is_flag)

    def ranked_groups(self):
        """A ranking of the results of GROUP BY."""
        job = self.job(total=False)
        keys = plain_list([self.schema.by_name["g"].key, *job.groups, self.schema.random_key(0)])
        rank, is_flag = self.ranking(total=False)
        window = "PARTITION BY g ORDER BY count(*) DESC"
        sql = f"SELECT min(id) AS id, {rank} AS r0\n  {self.source(job)} GROUP BY {keys}\n  WINDOW w AS ({window})"
        return Relation(
            sql.replace("is_top(id % 4", "is_top(min(id) % 4"),
            ["id", "r0"],
            ["r0"] * (not is_flag),
            ["r0"] * is_flag,
        )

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
            outputs["f0"] = self.second_window(job)
        keys = plain_list(self.dice.shuffled(job.groups))
        sql = f"SELECT DISTINCT ON ({keys}) {select_list(outputs)}\n  {source}\n  ORDER BY {sort_list(job.groups + job.order)}"
        return Relation(sql, list(outputs), order=order)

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
        return Relation(sql, list(outputs), order=order)

    def any(self):
        makers = {
            self.windows: 10,
            lambda: self.windows(ranked=False): 0 if self.needs_bound else 5,
            self.stacked_windows: 0.7,
            self.ranked_groups: 0.4,
            self.distinct_on: 3,
            self.aggregates: 2.5,
        }
        return self.dice.weighted(makers)()

    def rank_test(self, rank):
        dice, n = self.dice, self.number
        tests = {
            f"{rank} <= {n()}": 10,
            f"{rank} < {n()}": 4,
            f"{rank} = {n()}": 4,
            f"{rank} = 1": 4,
            # Stock never divides here, so neither may we.  But any Gather runs InitPlans at once.
            f"CASE WHEN {rank} > 0 THEN {rank} <= 2 ELSE {rank} < (SELECT 1 / (q - q) FROM quotas LIMIT 1) END": 0.5
            * (not self.parallel),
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


def select_list(outputs):
    return ", ".join(sql if sql == name else f"{sql} AS {name}" for name, sql in outputs.items())
