"""A random table t: its columns, data, storage history and indexes, and what stands around it.

extra      a few more rows for t, whose text has other collations
mixed      t and extra as one view
inlined()  t through a function that hides the collations of its body
fenced     t behind a security barrier
few        some rows like those of t, with repeats: parents to join
ownersN    a row for some of the groups of the Nth indexed job, under a unique index
"""

from dataclasses import replace

import datatypes
from syntax import Job, Key, key_list, key_outputs, literal, sort_list

COMPARISONS = (
    "=",
    "=",
    "<",
    "<=",
    ">",
    ">=",
    "<>",
    "IN",
    "IN",
    "ANY",
    "BETWEEN",
    "ROW",
    "IS NULL",
    "IS NOT NULL",
)
WIDER_TYPES = {
    "int2": "int4",
    "int4": "int8",
    "float4": "float8",
    "timestamp": "timestamptz",
    "name": "text",
}
EXTRA_ROWS = 12
SPARSE_COLUMNS = [f"z{i}" for i in range(150)]
# Those under which equal text is identical.
PLAIN_COLLATIONS = ('"C"', "english", "digits")


class Column:
    """A column whose values are a fixed function of the row number i."""

    def __init__(self, dice, name, datatype, rows, cardinality=None):
        self.name, self.type = name, datatype
        self.maker = dice.choice(datatype.makers)
        self.unique = cardinality is None and datatype.injective and dice.chance(0.25)
        self.cardinality = cardinality or dice.choice(
            (1, 2, 5, 20, 100, rows // 8 + 1, rows // 2 + 1, rows + 1)
        )
        self.null_percent = 0 if self.unique else dice.choice((0, 0, 0, 2, 10, 50, 95))
        self.edge_percent = (
            0 if self.unique or not datatype.edges else dice.choice((0, 0, 0, 5, 40, 100))
        )
        self.not_null = not self.null_percent and dice.chance(0.5)
        self.values = self._values(dice, rows)

    def _values(self, dice, rows):
        def noise():
            return f"(hashint4(i + {dice.randrange(10**9)}) & 2147483647)"

        count = self.cardinality
        if self.unique:
            n = dice.choice(("i", f"{rows + EXTRA_ROWS} - i", "i * 7919 % 200003"))
        else:
            uniform = f"{noise()} % {count}"
            skewed = f"{noise()} % (1 + {noise()} % (1 + {noise()} % {count}))"
            one_giant = f"CASE WHEN i % 4 > 0 THEN 0 ELSE {uniform} END"
            changes_halfway = f"CASE WHEN i < {rows // 2} THEN i ELSE {uniform} END"
            rising = f"i::int8 * {count} / {rows + 1}"
            patterns = (
                skewed,
                one_giant,
                changes_halfway,
                rising,
                f"abs({count} - {rising})",
                f"i % {count}",
            )
            n = dice.choice((uniform, uniform, *patterns))
        sql = self._make(f"({n})::int")
        if self.edge_percent:
            edges = self.type.edges
            edge = f"(ARRAY[{', '.join(map(literal, edges))}]::text[])[1 + {noise()} % {len(edges)}]::{self.type.name}"
            sql = f"CASE WHEN {noise()} % 100 < {self.edge_percent} THEN {edge} ELSE {sql} END"
        if self.null_percent:
            sql = f"CASE WHEN {noise()} % 100 >= {self.null_percent} THEN {sql} END"
        return sql

    def _make(self, n):
        return f"({self.maker.format(n=n)})::{self.type.name}"

    def constant(self, dice):
        """A value that the column is likely to hold."""
        if dice.chance(self.edge_percent / 100):
            return f"{literal(dice.choice(self.type.edges))}::{self.type.name}"
        return self._make(dice.randrange(self.cardinality))

    def comparison(self, dice, operators=COMPARISONS):
        operator = dice.choice(operators)
        # Indexes also take comparisons between related types.
        wider = WIDER_TYPES.get(self.type.name) if dice.chance(0.2) else None
        values = [self.constant(dice) + (f"::{wider}" if wider else "") for _ in range(4)]
        if dice.chance(0.1):
            values[1] = "NULL"
        if operator.startswith("IS"):
            return f"{self.name} {operator}"
        if operator == "IN":
            return f"{self.name} IN ({', '.join(values[: dice.randint(2, 4)])})"
        if operator == "BETWEEN":
            return f"{self.name} BETWEEN {values[0]} AND {values[1]}"
        if operator == "ANY" and not self.type.name.endswith("[]"):
            return f"{self.name} {dice.choice(('<', '>=', '='))} ANY (ARRAY[{', '.join(values)}])"
        if operator in ("ANY", "ROW"):
            return f"({self.name}, id) {dice.choice(('<', '>='))} ({values[0]}, 20)"
        return f"{self.name} {operator} {values[0]}"

    @property
    def definition(self):
        return (
            f"{self.name} {self.type.name}{self.type.collate}{' NOT NULL' if self.not_null else ''}"
        )

    @property
    def key(self):
        return Key(self.name, self.type, self.unique, not self.edge_percent)


class Schema:
    """Table t always has a unique integer id, and an integer g with few values."""

    def __init__(self, dice):
        self.dice = dice
        self.rows = dice.weighted(
            {0: 0.3, 3: 0.5, 40: 6, 150: 12, 400: 12, 1200: 8, 4000: 5, 20000: 1.5, 90000: 0.5}
        )
        identity = Column(dice, "id", datatypes.INTEGER, self.rows, self.rows + 1)
        identity.unique, identity.values, identity.maker = True, "i", "{n}"
        identity.null_percent = identity.edge_percent = 0
        self.columns = [
            identity,
            Column(dice, "g", datatypes.INTEGER, self.rows, dice.choice((3, 10, 40))),
        ]
        types = dice.choices(datatypes.ALL, [t.weight for t in datatypes.ALL], k=dice.randint(3, 9))
        self.columns += [
            Column(dice, f"c{i}", datatype, self.rows) for i, datatype in enumerate(types)
        ]
        if dice.chance(0.5):
            self.columns.append(Column(dice, "wide", datatypes.WIDE, self.rows))
        self.by_name = {column.name: column for column in self.columns}
        self.row_security = dice.chance(0.08)
        self.sparse = dice.chance(0.25 if self.rows >= 4000 else 0.02)
        self.indexed_jobs = []
        self.statements = [
            "DROP TABLE IF EXISTS t, extra, few, owners0, owners1, owners2 CASCADE",
            "DROP FUNCTION IF EXISTS inlined",
        ]
        self._build()

    @property
    def settings(self):
        """Those of every query, with and without topn."""
        settings = ["role=pg_monitor"] * self.row_security
        # Stock too trusts this type's hash, and so gives other groups when it hashes them.
        if any(column.type.name == "person" for column in self.columns):
            settings += [f"enable_{name}=off" for name in ("hashagg", "hashjoin", "memoize")]
        return settings

    def random_key(self, turn=0.4):
        dice = self.dice
        key = dice.choice(self.columns).key
        if key.type.expressions and dice.chance(0.15):
            # The expression may change the type and the collation.
            vague = replace(key.type, gaps=(), canonical=False, expressions=())
            key = Key(dice.choice(key.type.expressions).format(key.sql), vague)
        if dice.chance(turn):
            key = key.reversed()
        return replace(key, nulls_first=not key.nulls_first) if dice.chance(turn / 2) else key

    def random_job(self):
        dice = self.dice
        groups = [
            self.random_key(0) for _ in range(dice.weighted({0: 1, 1: 12, 2: 4, 3: 1, 5: 0.2}))
        ]
        order = [self.random_key() for _ in range(dice.weighted({0: 1, 1: 12, 2: 4, 3: 1, 5: 0.2}))]
        if groups and dice.chance(0.25):
            groups[0] = self.by_name["g"].key
        return Job(groups, order)

    def total_order(self, order):
        """The order, with a last key that leaves no ties."""
        if any(key.unique for key in order):
            return order
        breaker = self.dice.choice([column.key for column in self.columns if column.unique])
        return [*order, breaker.reversed() if self.dice.chance(0.4) else breaker]

    def _build(self):
        dice, run = self.dice, self.statements.append
        late = [column for column in self.columns[2:] if not column.unique and dice.chance(0.15)]
        early = [column for column in self.columns if column not in late]
        dropped = [
            f"old{i} {dice.choice(('text', 'int8', 'int2'))} DEFAULT '7'"
            for i in range(dice.choice((0, 0, 1, 2)))
        ]
        tables = self._create_tables([column.definition for column in early] + dropped)

        self._insert(tables, early, 1, self.rows // 2)
        for definition in dropped:
            run(f"ALTER TABLE t DROP {definition.split()[0]}")
        for column in late:
            default = (
                f" DEFAULT {column.constant(dice)}" if column.not_null or dice.chance(0.7) else ""
            )
            run(f"ALTER TABLE t ADD {column.definition}{default}")
        # Equal values come to be stored in different forms.
        stretchy = [
            column for column in self.columns if column.type.name in ("text", "bytea", "numeric")
        ]
        for column in stretchy:
            storage = dice.choice(
                ("EXTERNAL", "MAIN" if column.type is datatypes.TOASTED else "PLAIN")
            )
            run(f"ALTER TABLE t ALTER {column.name} SET STORAGE {storage}")
        self._insert(tables, self.columns, self.rows // 2 + 1, self.rows)
        for column in stretchy:
            run(f"ALTER TABLE t ALTER {column.name} SET STORAGE EXTENDED")

        if self.sparse:
            run("ALTER TABLE t " + ", ".join(f"ADD {name} float8" for name in SPARSE_COLUMNS))
            run("UPDATE t SET z1 = id, z77 = -id WHERE id % 3 = 0")

        run("SET differential.drift = 0")
        for _ in range(3):
            self._create_index(tables)
        run("SET differential.drift = 1")
        self._age(tables)
        self._create_neighbours()
        run("GRANT ALL ON t, fenced, mixed, few, owners0, owners1, owners2 TO PUBLIC")
        if self.row_security:
            run("ALTER TABLE t ENABLE ROW LEVEL SECURITY")
            run("CREATE POLICY some_rows ON t USING (id % 3 <> 1)")

    def _create_tables(self, definitions):
        """Create t, and return the tables that rows are inserted into."""
        dice, run = self.dice, self.statements.append

        def create(name, suffix=""):
            run(f"CREATE TABLE {name} ({', '.join(dice.shuffled(definitions))}) {suffix}")

        layout = dice.weighted({"plain": 6, "range": 1, "list": 1, "hash": 0.5, "inherited": 1})
        if layout == "plain":
            create("t", f"WITH (fillfactor = {dice.choice((100, 70, 50, 20))})")
            return ["t"]
        if layout == "inherited":
            create("t")
            run("CREATE TABLE t_a (extra text DEFAULT 'x') INHERITS (t)")
            create("t_b")
            run("ALTER TABLE t_b INHERIT t")
            return ["t", "t_a", "t_b"]
        third = self.rows // 3 + 1
        scheme, bounds = {
            "range": (
                "RANGE (id)",
                (f"FROM (0) TO ({third})", f"FROM ({third}) TO (999999)", "FROM (-9) TO (0)"),
            ),
            "list": ("LIST (g)", ("IN (0, 2, -49)", "IN (NULL, 1, 4099)", None)),
            "hash": ("HASH (g)", [f"WITH (MODULUS 3, REMAINDER {i})" for i in range(3)]),
        }[layout]
        create("t", f"PARTITION BY {scheme}")
        for i, bound in enumerate(bounds):
            create(f"t_{i}", f"WITH (fillfactor = {dice.choice((100, 50))})")
            run(
                f"ALTER TABLE t ATTACH PARTITION t_{i} {f'FOR VALUES {bound}' if bound else 'DEFAULT'}"
            )
        return ["t"]

    def _insert(self, tables, columns, first, last):
        names = ", ".join(column.name for column in columns)
        values = ",\n    ".join(column.values for column in columns)
        for i, table in enumerate(tables):
            series = f"generate_series({first + i}, {last}, {len(tables)})"
            self.statements.append(
                f"INSERT INTO {table} ({names}) SELECT\n    {values}\nFROM {series} i"
            )

    def _create_index(self, tables):
        """Create an index that serves a random job, or nearly does, and remember the job."""
        dice = self.dice
        job = self.random_job()
        job.groups = job.groups or [self.by_name["g"].key]
        if dice.chance(0.6):
            job.order = self.total_order(job.order)
        groups = [key.reversed() if dice.chance(0.2) else key for key in dice.shuffled(job.groups)]
        order = [key.reversed() for key in job.order] if dice.chance(0.4) else list(job.order)
        if order and dice.chance(0.25):
            i = dice.randrange(len(order))
            order[i] = replace(order[i], nulls_first=not order[i].nulls_first)
        keys = groups + order
        if dice.chance(0.25):
            extra = dice.choice(self.columns)
            keys.insert(dice.choice((0, 0, len(groups))), extra.key)
            if dice.chance(0.8):
                job.filters.append(extra.comparison(dice, ("=", "=", "IN", "IS NULL")))
        if dice.chance(0.15):
            keys.append(self.random_key())
        suffix = " INCLUDE (id)" if dice.chance(0.5) else ""
        if dice.chance(0.15):
            job.filters.append(
                dice.choice(("id % 3 <> 0", f"{dice.choice(self.columns).name} IS NOT NULL"))
            )
            suffix += f" WHERE {job.filters[-1]}"
        elements = sort_list(self._spoil(keys) if dice.chance(0.12) else keys)
        for table in tables[: dice.choice((2, 3, 3))]:
            self.statements.append(f"CREATE INDEX ON {table} ({elements}){suffix}")
        if dice.chance(0.1):
            self.statements.append(
                f"CREATE INDEX ON {tables[-1]} USING {dice.choice(('hash', 'brin'))} (g)"
            )
        self.indexed_jobs.append(job)

    def _spoil(self, keys):
        """The keys of an index that looks as if it fitted."""
        dice, keys = self.dice, list(keys)
        i = dice.randrange(len(keys))
        key = keys[i]
        is_column = key.sql in self.by_name
        if is_column and key.type.name == "int4" and dice.chance(0.7):
            keys[i] = replace(key, sql=f"{key.sql} few_ops")
        elif is_column and key.type.name == "text" and dice.chance(0.7):
            option = dice.choice(("text_pattern_ops", "COLLATE nocase", "COLLATE digits"))
            keys[i] = replace(key, sql=f"{key.sql} {option}")
        elif dice.chance(0.7):
            keys.insert(dice.choice((0, i)), Key("drifting(id)", datatypes.INTEGER))
        else:
            keys.insert(i, key.reversed())
        return keys

    def _create_neighbours(self):
        dice, run = self.dice, self.statements.append
        names = ", ".join(self.by_name)

        def recollated(column, sql):
            collate = f" COLLATE {dice.choice(PLAIN_COLLATIONS)}" if column.type.is_text else ""
            return f"({sql}){collate} AS {column.name}"

        def values(column):
            return f"({column.values})::{column.type.name}"

        # Implicit collations other than the default conflict, so only those columns can differ.
        extra = ", ".join(
            f"{values(c)}{c.type.collate} AS {c.name}"
            if c.type.collation
            else recollated(c, values(c))
            for c in self.columns
        )
        numbers = f"generate_series({self.rows + 1}, {self.rows + EXTRA_ROWS})"
        run(f"CREATE TABLE extra AS SELECT {extra} FROM {numbers} i")
        run(
            f"CREATE VIEW mixed AS SELECT 'a' AS branch, {names} FROM t UNION ALL SELECT 'b', {names} FROM extra"
        )
        declared = ", ".join(f"{c.name} {c.type.name}" for c in self.columns)
        body = ", ".join(recollated(column, column.name) for column in self.columns)
        run(
            f"CREATE FUNCTION inlined() RETURNS TABLE ({declared}) LANGUAGE sql STABLE PARALLEL SAFE"
            f" AS $$ SELECT {body} FROM t $$"
        )
        run("CREATE VIEW fenced WITH (security_barrier) AS SELECT * FROM t WHERE id % 11 <> 3")

        numbers = dice.choices(range(1, self.rows + EXTRA_ROWS), k=8)
        like_t = ", ".join(f"{values(c)}{c.type.collate} AS {c.name}" for c in self.columns)
        run(f"CREATE TABLE few AS SELECT {like_t} FROM unnest(ARRAY{numbers + numbers[:2]}) i")
        for i, job in enumerate(self.indexed_jobs):
            keys = key_outputs("j", job.groups)
            columns = ", ".join(keys)
            run(
                f"CREATE TABLE owners{i} AS SELECT DISTINCT ON ({columns}) id AS parent, {key_list(keys)}"
                f" FROM t WHERE id % 5 <> 2 ORDER BY {columns}, id LIMIT {dice.choice((3, 30, 300))}"
            )
            run(f"CREATE UNIQUE INDEX ON owners{i} ({columns})")
        run("ANALYZE extra, few, owners0, owners1, owners2")

    def _age(self, tables):
        """Leave dead rows, update chains, a partly set visibility map and doubtful statistics."""
        dice, run = self.dice, self.statements.append
        if dice.chance(0.2):
            run(
                f"ALTER TABLE t ALTER {dice.choice(self.columns).name} SET (n_distinct = {dice.choice((1, -1))})"
            )
        steps = [
            f"DELETE FROM t WHERE id % {dice.choice((2, 7, 50))} = 1",
            f"UPDATE t SET id = id WHERE id % {dice.choice((3, 90))} = 0",
            f"UPDATE t SET g = g / 2 WHERE id % {dice.choice((5, 70))} = 2",
        ]
        steps = [step for step in steps if dice.chance(0.35)]
        if dice.chance(0.7):
            steps.append(f"VACUUM {', '.join(tables)}")
        if dice.chance(0.85):
            steps.append(f"ANALYZE {', '.join(tables)}")
        self.statements += dice.shuffled(steps)
        if dice.chance(0.3):
            # An index keeps a HOT-updated row's old position, and an index-only scan sees no other.
            run(f"UPDATE t SET id = id WHERE id % {dice.choice((2, 3, 7))} = 0")
            run(f"VACUUM {', '.join(tables)}")
