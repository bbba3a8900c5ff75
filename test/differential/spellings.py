"""The older spellings of first-per-group.  Half of the queries have one twist that changes the job."""

import groupings
from calls import FEW_ROWS, WHOLE
from syntax import COLUMN, Job, Key, Query, clause, plain_list, window_definition

SHARED_TWISTS = ("inner filter", "outer filter", "other table", "other key", "missing group")


def qualified(sql, alias):
    return COLUMN.sub(rf"{alias}.\1", sql)


def conjunction(conditions):
    return " AND ".join(filter(None, conditions))


class SelfJoin:
    """Rows e of a table, and the rows i of the same that they compete with."""

    def __init__(self, maker, *twists):
        dice, schema = maker.dice, maker.schema
        self.dice, self.maker = dice, maker
        self.twist = dice.choice((*SHARED_TWISTS, *twists)) if dice.chance(0.5) else ""
        job = maker.grouped_job(total=False)
        self.groups = job.groups
        self.key = next((key for key in job.order if key.type.has_max), schema.by_name["id"].key)
        self.greatest = dice.chance(0.6)
        self.outer_table = dice.weighted({"t": 20, "ONLY t": 1, "fenced": 1, "mixed": 1})
        self.inner_table, self.outer_key = self.outer_table, self.key
        self.inner_filters, self.outer_filters = list(job.filters), list(job.filters)
        if self.twist == "inner filter":
            self.inner_filters.append(maker.filter(job))
        elif self.twist == "outer filter":
            self.outer_filters.append(maker.filter(job))
        elif self.twist == "other table":
            self.inner_table = dice.choice(("t", "ONLY t", "fenced", "few"))
        elif self.twist == "other key":
            alike = [column.key for column in schema.columns if column.type is self.key.type]
            self.outer_key = dice.choice(alike or [self.key])
        self.matched = self.groups[1:] if self.twist == "missing group" else self.groups
        self.shown = ", ".join(
            f"e.{c.name}" for c in [schema.columns[0], *dice.some(schema.columns[1:], 0, 2)]
        )

    @property
    def extreme(self):
        sql = f"{'max' if self.greatest else 'min'}({qualified(self.key.sql, 'i')})"
        return sql + " FILTER (WHERE i.id % 3 > 0)" * (self.twist == "FILTER")

    @property
    def mine(self):
        return qualified(self.outer_key.sql, "e")

    def equal(self, left, right):
        operator = "IS NOT DISTINCT FROM" if self.twist == "NULLs match" else "="
        return f" {operator} ".join(self.dice.shuffled((left, right)))

    def inner_conditions(self):
        return [qualified(condition, "i") for condition in self.inner_filters]

    def same_group(self):
        pairs = [(qualified(key.sql, "i"), qualified(key.sql, "e")) for key in self.matched]
        extra = "i.id % 2 = e.id % 3" if self.twist == "extra correlation" else ""
        return conjunction(
            [*(self.equal(*pair) for pair in pairs), extra, *self.inner_conditions()]
        )

    def grouped(self, select):
        keys = qualified(plain_list(self.groups), "i")
        tails = {"HAVING": " HAVING count(*) > 2", "LIMIT": " ORDER BY min(i.id) LIMIT 3"}
        keys = f"ROLLUP ({keys})" if self.twist == "ROLLUP" else keys
        where = clause("WHERE", conjunction(self.inner_conditions()))
        return f"SELECT {select} FROM {self.inner_table} i{where} GROUP BY {keys}{tails.get(self.twist, '')}"

    def query(self, condition="", join="", more=""):
        outer = [qualified(sql, "e") for sql in self.outer_filters]
        where = clause("WHERE", conjunction([condition, *outer]))
        if self.maker.may_write and self.outer_table == "t" and not join:
            if self.dice.chance(0.6):
                return Query([f"DELETE FROM t e{where} RETURNING e.id"])
            locked = "SELECT id FROM t WHERE xmax = pg_current_xact_id()::xid"
            return Query([f"SELECT {self.shown} FROM t e{where} FOR UPDATE OF e", locked])
        return Query([f"SELECT {self.shown}{more} FROM {self.outer_table} e{join}{where}"])


def join_to_greatest(maker):
    slow = ("NULLs match",) if maker.schema.rows <= FEW_ROWS else ()
    twists = ("FILTER", "HAVING", "LIMIT", "ROLLUP", "outer join", "count", "inequality", *slow)
    job = SelfJoin(maker, *twists)
    keys = [f"{qualified(key.sql, 'i')} AS k{n}" for n, key in enumerate(job.matched)]
    select = ", ".join([*keys, f"{job.extreme} AS m", *["count(*) AS n"] * (job.twist == "count")])
    on = [job.equal(qualified(key.sql, "e"), f"x.k{n}") for n, key in enumerate(job.matched)]
    on.append(f"{job.mine} >= x.m" if job.twist == "inequality" else job.equal(job.mine, "x.m"))
    more = ", x.n" * (job.twist == "count")
    if job.twist == "outer join" or maker.dice.chance(0.3):
        more += f", {job.key.named('x.m').as_group().settled}"
    kind = maker.dice.choice(("LEFT JOIN", "RIGHT JOIN")) if job.twist == "outer join" else "JOIN"
    return job.query(join=f" {kind} ({job.grouped(select)}) x ON {conjunction(on)}", more=more)


def in_greatest(maker):
    dice, job = maker.dice, SelfJoin(maker, "FILTER", "HAVING", "LIMIT", "ROLLUP")
    keys, operator = job.matched, dice.weighted({"IN": 4, "NOT IN": 1})
    if dice.chance(0.5):
        keys, operator = [], dice.choice(("IN", "NOT IN"))
        if dice.chance(0.7):
            job.key = job.outer_key = dice.choice(
                [c.key for c in maker.schema.columns if c.unique and c.type.has_max]
            )
    # NOT IN reads its whole list for each row unless it can hash it.
    if maker.schema.rows > 1200:
        operator = "IN"
    mine = ", ".join([*(qualified(key.sql, "e") for key in keys), job.mine])
    theirs = ", ".join([*(qualified(key.sql, "i") for key in keys), job.extreme])
    return job.query(f"({mine}) {operator} ({job.grouped(theirs)})")


def equal_to_greatest(maker):
    twists = ("FILTER", "HAVING", "NULLs match", "extra correlation", "inequality", "OR", "cutoff")
    job = SelfJoin(maker, *twists)
    cutoff = "i.id <= e.id" if job.twist == "cutoff" else ""
    where = clause("WHERE", conjunction([job.same_group(), cutoff]))
    having = " HAVING count(*) > 2" * (job.twist == "HAVING")
    greatest = f"(SELECT {job.extreme} FROM {job.inner_table} i{where}{having})"
    test = job.equal(job.mine, greatest)
    if job.twist == "inequality":
        test = f"{job.mine} {maker.dice.choice(('<', '>=', '<>'))} {greatest}"
    return job.query(f"({test} OR e.id % 9 = 0)" if job.twist == "OR" else test)


def no_later_row(maker):
    twists = ("NULLs match", "extra correlation", "or equal", "EXISTS", "nullable", "crossed")
    dice, job = maker.dice, SelfJoin(maker, *twists)
    theirs, mine = qualified(job.key.sql, "i"), job.mine
    after, before = (">", "<") if job.greatest else ("<", ">")
    breaker = before if job.twist == "crossed" else after
    if job.twist == "or equal":
        after, before = f"{after}=", f"{before}="
    later = dice.weighted(
        {
            f"{theirs} {after} {mine}": 4,
            f"{mine} {before} {theirs}": 2,
            f"({theirs}, i.id) {after} ({mine}, e.id)": 1,
            f"({theirs} {after} {mine} OR {theirs} = {mine} AND i.id {breaker} e.id)": 1.5,
        }
    )
    match = conjunction([job.same_group(), later])
    if job.twist == "EXISTS" or (job.twist != "nullable" and dice.chance(0.6)):
        negation = "NOT " * (job.twist != "EXISTS")
        return job.query(f"{negation}EXISTS (SELECT FROM {job.inner_table} i WHERE {match})")
    tested = dice.choice(("i.id", theirs, qualified(job.groups[-1].sql, "i")))
    if job.twist == "nullable":
        tested = f"i.{dice.choice(maker.schema.columns).name}"
    return job.query(f"{tested} IS NULL", f" LEFT JOIN {job.inner_table} i ON {match}")


def distinct_first_value(maker):
    dice, calls, job = maker.dice, maker.calls, maker.grouped_job(total=True)
    twist = dice.choice(("frame", "missing group", "column", "other call", "other window"))
    twist = twist if dice.chance(0.5) else ""
    keys = job.groups[1:] if twist == "missing group" else list(job.groups)
    for _ in range(dice.weighted({1: 5, 2: 2})):
        value, function = calls.value(), dice.choice(("first_value", "last_value"))
        frame = f"ROWS {WHOLE}" if function == "last_value" or dice.chance(0.3) else ""
        frame = calls.frame(job.order, True) if twist == "frame" else frame
        window = job
        if twist == "other window":
            window = Job(dice.choice((job.groups, job.groups[1:])), calls.total_order())
        keys.append(
            Key(f"{function}({value.sql}) OVER ({window_definition(window, frame)})", value.type)
        )
    if twist == "column":
        keys.append(calls.sortable())
    elif twist == "other call":
        call = dice.choice(("count(*)", "nth_value(id, 2)", "max(id)", "rank()", "lag(id)"))
        frame = dice.choice(("", f"ROWS {WHOLE}"))
        keys.append(
            maker.schema.by_name["id"].key.named(f"{call} OVER ({window_definition(job, frame)})")
        )
    return maker.shown(groupings.distinct(keys, maker.source(job)))


def any_spelling(maker):
    # Stock runs these in time that is quadratic in the number of rows.
    quadratic = maker.schema.rows <= FEW_ROWS
    makers = {
        join_to_greatest: 3,
        in_greatest: 3,
        equal_to_greatest: quadratic * (2 if maker.schema.rows < FEW_ROWS else 0.7),
        no_later_row: quadratic * 3,
        distinct_first_value: 2,
    }
    spelling = maker.dice.weighted(makers)
    query = spelling(maker)
    query.shape = spelling.__name__
    return query
