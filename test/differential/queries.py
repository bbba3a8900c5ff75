"""Random queries: the ways in which a subquery is filtered, joined, rescanned and fetched."""

from dataclasses import dataclass, replace

from relations import Relation, Relations, clause, window_definition
from schema import Key, plain_list, sort_list


@dataclass
class Query:
    # Run in one transaction; the answer is the rows of each.
    statements: list
    ordered: bool = False
    # For a query that may choose among tied rows: a query that gives each id's
    # class of interchangeable rows, and then the columns that go with the id.
    tie_classes: str = ""


class Queries(Relations):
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
            return Query([relation.sql], ordered=relation.sql.startswith("SELECT DISTINCT ON"))
        return Query([f"SELECT {self.columns(relation)} {self.filtered(relation)}"])

    def ordered(self):
        """Asks for an order that a node may wrongly claim to deliver."""
        dice = self.dice
        relation = self.any()
        keys = relation.order[: dice.choice((1, 9, 9))]
        if keys and dice.chance(0.2):
            keys = [key.reversed() for key in keys]
        keys.append(Key("id", None))
        if "ROLLUP" in relation.sql or "_by(" in relation.sql:
            # These may give several rows the same id.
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
        (sql,) = self.plain().statements
        values = ("0", "1", "1", "2", "3", "5", "NULL", "-1")
        runs = [f"EXECUTE p({dice.choice(values)}, {dice.choice(values)})" for _ in range(2)]
        mode = dice.choice(("generic", "generic", "custom"))
        return Query(
            [
                f"SET LOCAL plan_cache_mode = force_{mode}_plan",
                f"PREPARE p(int, int) AS {sql}",
                *runs,
            ]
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

    def tied(self):
        """The query leaves open which of several tied rows it returns."""
        dice = self.dice
        kind = dice.weighted({"window": 3, "distinct": 1, "aggregate": 1})
        job = self.distinct_job(total=False) if kind == "distinct" else self.job(total=False)
        source = self.source(job)
        columns = "".join(f", {sql} AS p{i}" for i, sql in enumerate(self.payload(source)))
        ordered = False
        if kind == "window":
            ranked = f"SELECT id{columns}, row_number() OVER w AS r0, rank() OVER w AS r1, is_first() OVER w AS r2"
            if dice.chance(0.5):
                ranked += f", {self.sibling(job, False, 'w')} AS f0"
            relation = Relation(
                f"{ranked} {source} WINDOW w AS ({window_definition(job, self.frame(job, False))})",
                [],
                ["r0"] * 3,
                ["r2"],
            )
            sql = f"SELECT * FROM ({relation.sql}) s WHERE {self.condition(relation, 's', others=False)}"
        elif kind == "distinct":
            sql = f"SELECT DISTINCT ON ({plain_list(job.groups)}) id{columns} {source}"
            ordered = dice.chance(0.7)
            if ordered:
                sql += f" ORDER BY {sort_list(job.groups + job.order)}"
            else:
                job.order = []
        else:
            best, key, columns = dice.choice(("max_by", "min_by")), self.aggregate_key(job), ""
            rest = source + clause("GROUP BY", plain_list(job.groups))
            sql = dice.choice(
                (
                    f"SELECT {best}(id, {key}), {best}(id, {key}) + {best}(-id, {key}) {rest}",
                    f"SELECT u.* FROM (SELECT {best}(id, {key}, {self.count()}) a {rest}) s, unnest(a) WITH ORDINALITY u",
                )
            )
        peers = clause("ORDER BY", sort_list(job.groups + job.order))
        return Query([sql], ordered, f"SELECT id, dense_rank() OVER ({peers}){columns} {source}")

    def query(self):
        shapes = {
            self.plain: 30,
            self.ordered: 12,
            self.tied: 12,
            self.summarized: 6,
            self.joined: 6,
            self.prepared: 4,
            self.rescanned: 4,
            self.nested: 3,
            self.common_table: 2,
            self.union: 2,
            self.two_subqueries: 2,
            self.merge_joined: 1,
            self.scrolled: 1.5,
            self.volatile: 1,
        }
        return self.dice.weighted(shapes)()
