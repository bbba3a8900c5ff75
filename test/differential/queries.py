"""Random queries: the ways in which a subquery is filtered, joined, rescanned and fetched."""

from dataclasses import replace

import groupings
import hazards
import joins
import pipelines
import spellings
import ties
from relations import Relations
from syntax import (
    Key,
    Query,
    Relation,
    clause,
    plain_list,
    settled_list,
    sort_list,
    window_definition,
)

TIME_ZONES = ("America/New_York", "Australia/Lord_Howe", "Asia/Kathmandu", "America/Sao_Paulo")


class Queries(Relations):
    def __init__(self, dice, schema, nodes, parallel, may_write):
        super().__init__(dice, schema, nodes, parallel)
        # A write is rolled back, but it leaves marks on the table's pages.
        self.may_write = may_write
        # What the last subquery was, to tell failures apart.
        self.subject = ""

    def pick(self, makers):
        self.subject = self.dice.weighted({name: weight for name, (weight, _) in makers.items()})
        return makers[self.subject][1]()

    def window_makers(self):
        unbounded = 0 if self.needs_bound else 1
        return {
            "rankings": (10, self.windows),
            "windows": (5 * unbounded, lambda: self.windows(ranked=False)),
            "stacked windows": (0.3 + 5 * unbounded, lambda: pipelines.stacked_windows(self)),
            "DISTINCT ON": (3, self.distinct_on),
        }

    def any(self):
        groupings_weight = 100 if self.nodes == ("GroupAgg",) else 7
        return self.pick(
            {
                **self.window_makers(),
                "totals": (1.5, lambda: pipelines.beside_totals(self)),
                "max_by": (2, self.aggregates),
                "groups": (groupings_weight, lambda: groupings.any_grouping(self).relation()),
                "grouped windows": (
                    0 if self.needs_bound else 2,
                    lambda: pipelines.grouped_windows(self).relation(),
                ),
            }
        )

    def in_one_order(self):
        """A subquery whose rows stock delivers in an order without ties."""
        while not (relation := self.pick(self.window_makers())).witness:
            pass
        return relation

    def shown(self, grouping):
        if grouping.is_settled:
            return Query([grouping.sql])
        return Query([f"SELECT {settled_list(grouping.outputs, 's')} FROM ({grouping.sql}) s"])

    def grouped(self):
        return self.shown(groupings.any_grouping(self))

    def grouped_windows(self):
        return self.shown(pipelines.grouped_windows(self))

    def filtered(self, relation, alias="s"):
        """A FROM and WHERE clause."""
        wanted = self.dice.chance(0.93 if relation.ranks or relation.flags else 0.15)
        return f"FROM ({relation.sql}) {alias}" + clause(
            "\nWHERE", self.condition(relation, alias) if wanted else ""
        )

    def columns(self, relation, alias="s"):
        """Often not all of them, since the planner removes what is unused."""
        names = relation.columns
        if self.dice.chance(0.35):
            names = ["id", *self.dice.some(names[1:], 0, 3)]
        return ", ".join(f"{alias}.{name}" for name in names)

    def plain(self):
        relation = self.any()
        if not relation.ranks and not relation.flags and self.dice.chance(0.6):
            return Query([relation.sql], ordered=bool(relation.witness))
        columns = self.columns(relation)
        ordered = f"s.{relation.witness}" in columns.split(", ")
        return Query([f"SELECT {columns} {self.filtered(relation)}"], ordered)

    def ordered(self):
        """Asks for an order that a node may wrongly claim to deliver."""
        dice = self.dice
        relation = self.any()
        keys = relation.order[: dice.choice((1, 9, 9))]
        if keys and dice.chance(0.2):
            keys = [key.reversed() for key in keys]
        keys.append(Key("id", None))
        if not relation.unique_id:
            keys.append(Key("s::text", None))
        limit = dice.choice(("", "", " LIMIT 1", " LIMIT 10", " OFFSET 2 LIMIT 30"))
        return Query(
            [
                f"SELECT {self.columns(relation)} {self.filtered(relation)}\nORDER BY {sort_list(keys)}{limit}"
            ],
            True,
        )

    def nested(self):
        relation = self.any()
        middle = replace(
            relation,
            sql=f"SELECT * {self.filtered(relation, 'm')}{self.dice.choice(('', ' ORDER BY id'))}",
        )
        return Query([f"SELECT {self.columns(middle)} {self.filtered(middle)}"])

    def common_table(self):
        relation = self.any()
        uses = [
            f"SELECT * FROM c s WHERE {self.condition(relation, 's')}"
            for _ in range(self.dice.randint(1, 2))
        ]
        option = self.dice.choice(("", "MATERIALIZED ", "NOT MATERIALIZED "))
        return Query([f"WITH c AS {option}({relation.sql})\n" + "\nUNION ALL ".join(uses)])

    def union(self):
        """One condition over the rankings of two branches."""
        branches = []
        while len(branches) < 2:
            relation = self.windows()
            if relation.ranks:
                branches.append(f"(SELECT id, {relation.ranks[0]} AS r0 FROM ({relation.sql}) b)")
        if self.dice.chance(0.5):
            job = self.job(total=True)
            branches[0] = (
                f"(SELECT id, row_number() OVER ({window_definition(job)}) AS r0 {self.source(job)})"
            )
        both = Relation("\nUNION ALL ".join(self.dice.shuffled(branches)), ["id", "r0"], ["r0"])
        return Query([f"SELECT * {self.filtered(both)}"])

    def joined(self):
        dice = self.dice
        relation = self.any()
        if dice.chance(0.3):
            self.variables.append("o.quota")
        on, where = (self.condition(relation, "s") if dice.chance(p) else "" for p in (0.7, 0.4))
        match = "s.id % 4 = o.residue" + clause("AND", on)
        kind = dice.choice(
            ("JOIN", "LEFT JOIN", "LEFT JOIN", "RIGHT JOIN", "FULL JOIN", "EXISTS", "NOT EXISTS")
        )
        if "EXISTS" in kind:
            return Query(
                [
                    f"SELECT q FROM quotas o WHERE {kind} (SELECT FROM ({relation.sql}) s WHERE {match})"
                ]
            )
        select = f"SELECT q, {self.columns(relation)}"
        return Query(
            [
                f"{select} FROM quotas o {kind} ({relation.sql}) s\nON {match}{clause('WHERE', where)}"
            ]
        )

    def two_subqueries(self):
        left, right = self.windows(), self.any()
        kind = self.dice.choice(("JOIN", "LEFT JOIN", "FULL JOIN"))
        where = f"{self.condition(left, 'a')} {self.dice.choice(('AND', 'AND', 'OR'))} {self.condition(right, 'b')}"
        select = f"SELECT {self.columns(left, 'a')}, {self.columns(right, 'b')}"
        join = f"({left.sql}) a\n{kind} ({right.sql}) b ON a.id = b.id"
        return Query(["SET LOCAL enable_nestloop = off", f"{select} FROM {join}\nWHERE {where}"])

    def merge_joined(self):
        """A merge join trusts the order of its inputs, and marks and restores the inner one."""
        job = self.job(total=True)
        job.groups = [self.schema.by_name["g"].key]
        ranked = (
            f"SELECT id, g, row_number() OVER ({window_definition(job)}) AS r0 {self.source(job)}"
        )
        sql = f"SELECT q, s.* FROM quotas o JOIN ({ranked}) s ON s.g = o.residue WHERE {self.rank_test('r0')}"
        return Query(["SET LOCAL enable_nestloop = off", "SET LOCAL enable_hashjoin = off", sql])

    def rescanned(self):
        """The subquery runs for each outer row, with a new bound or filter, and may be left half read."""
        dice = self.dice
        self.variables += ["o.quota", "o.residue"]
        relation = self.any()
        body = self.filtered(relation)
        order = sort_list([*relation.order[:1], Key("s::text", None)])
        form = dice.choice(
            (
                f"SELECT q, l.* FROM quotas o LEFT JOIN LATERAL (SELECT {self.columns(relation)} {body} OFFSET 0) l ON true",
                f"SELECT q, (SELECT sum(hashtext(s::text)) {body}) FROM quotas o",
                f"SELECT q, ARRAY(SELECT id {body} ORDER BY {order}) FROM quotas o",
                f"SELECT q, (SELECT sum(n) FROM (SELECT rank() OVER (PARTITION BY id % 3 ORDER BY id) n {body}) l) FROM quotas o",
                f"SELECT q, (SELECT count(*) FROM (SELECT {body} LIMIT 3) l) FROM quotas o",
            )
        )
        return Query([f"{form} WHERE q <= {dice.choice((3, 3, 7))}"])

    def summarized(self):
        relation = self.any()
        keys = [key.sql for key in relation.order[: self.dice.randint(0, 2)]] + self.dice.some(
            relation.ranks, 0, 1
        )
        digest = f"count(*), sum(hashtext(ROW({self.columns(relation)})::text))"
        return Query(
            [f"SELECT {digest} {self.filtered(relation)}{clause('GROUP BY', ', '.join(keys))}"]
        )

    def prepared(self):
        dice = self.dice
        self.variables += ["$1", "$2"]
        shape = dice.weighted({Queries.plain: 6, joins.join_above: 1, joins.page: 1})
        (sql,) = (query := shape(self)).statements
        values = ("0", "1", "1", "2", "3", "5", "NULL", "-1")
        runs = [f"EXECUTE p({dice.choice(values)}, {dice.choice(values)})" for _ in range(2)]
        mode = dice.choice(("generic", "generic", "custom"))
        return Query(
            [
                f"SET LOCAL plan_cache_mode = force_{mode}_plan",
                f"PREPARE p(int, int) AS {sql}",
                *runs,
            ],
            query.ordered,
        )

    def scrolled(self):
        (sql,) = self.ordered().statements
        moves = ("3", "20", "BACKWARD 2", "BACKWARD ALL", "LAST", "FIRST", "ABSOLUTE 5")
        fetches = [f"FETCH {self.dice.choice(moves)} FROM c" for _ in range(4)]
        return Query([f"DECLARE c SCROLL CURSOR FOR {sql}", *fetches], ordered=True)

    def volatile(self):
        """A volatile key or condition is evaluated for every row."""
        dice = self.dice
        job = self.distinct_job(total=True)
        job.filters = []
        place = dice.choice((job.groups, job.order, job.filters))
        place.append("tick() = 0" if place is job.filters else Key("tick()", None))
        source = "FROM t" + clause("WHERE", "".join(job.filters))
        ranked = f"SELECT id, row_number() OVER ({window_definition(job)}) AS r0 {source}"
        sql = dice.choice(
            (
                f"SELECT * FROM ({ranked}) s WHERE r0 <= {self.count()}",
                f"SELECT DISTINCT ON ({plain_list(job.groups)}) id {source} ORDER BY {sort_list(job.groups + job.order)}",
                f"SELECT max_by(id, ROW({plain_list(job.order)})) {source} GROUP BY {plain_list(job.groups)}",
                f"SELECT max_by(id, id), sum(tick()) {source} GROUP BY {plain_list(job.groups)}",
                f"SELECT max(id) FILTER (WHERE tick() = 0) {source} GROUP BY {plain_list(job.groups)}",
                f"SELECT (array_agg(id + tick() ORDER BY id))[1] {source} GROUP BY {plain_list(job.groups)}",
                f"SELECT id, lead(id + tick()) OVER ({window_definition(job)}) {source}",
            )
        )
        # A hash aggregate that spills evaluates its arguments twice.
        return Query(
            [
                "SET LOCAL enable_hashagg = off",
                "SELECT setval('ticks', 1)",
                sql,
                "SELECT currval('ticks')",
            ]
        )

    def shapes(self):
        """Each function that makes a query, by weight."""
        all_nodes, sorts = len(self.nodes) == 4, not self.needs_bound
        # No window or DISTINCT ON can get GroupAgg.
        windows = 0.05 if self.nodes == ("GroupAgg",) else 1
        return {
            Queries.plain: 24,
            Queries.ordered: 8,
            Queries.summarized: 7,
            Queries.grouped: 8,
            Queries.grouped_windows: 5 * sorts,
            Queries.joined: 4,
            Queries.prepared: 4,
            Queries.rescanned: 3,
            Queries.nested: 2,
            Queries.common_table: 1.5,
            Queries.union: 1.5 * windows,
            Queries.two_subqueries: 1.5,
            Queries.merge_joined: windows,
            Queries.scrolled: 1.5,
            Queries.volatile: 1,
            joins.join_above: 8,
            joins.join_below: 6,
            joins.page: 4,
            spellings.any_spelling: 40 if self.may_write else 8,
            ties.tied: 7 * windows,
            ties.same_winners: 10 * all_nodes,
            ties.settled_by_subquery: windows,
            ties.order_within_groups: 2 * windows,
            ties.visible_order: 6 * windows,
            hazards.unread_errors: 2 * windows,
            hazards.guarded_errors: 1.5,
            hazards.hidden_rows: 1.5,
            hazards.hidden_keys: 0.3,
            hazards.privileges: 1,
            hazards.backward_without_scroll: 0.4,
            hazards.sparse_rows: 4 * (self.schema.sparse and not self.schema.row_security),
        }

    def query(self, wanted=""):
        """A query of any shape whose name contains the wanted text."""
        shapes = {f: weight for f, weight in self.shapes().items() if wanted in f.__name__}
        if not any(shapes.values()):
            return None
        shape = self.dice.weighted(shapes)
        query = shape(self)
        query.shape = query.shape or shape.__name__ + clause("over", self.subject)
        if isinstance(query, Query) and self.dice.chance(0.15):
            query.statements.insert(0, f"SET LOCAL timezone = '{self.dice.choice(TIME_ZONES)}'")
        return query
