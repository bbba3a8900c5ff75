"""Generates a schema such as an application has: accounts, and a large table of their activity."""

import math
from dataclasses import dataclass
from random import Random

START = "timestamptz '2026-01-01 00:00+00'"
DAYS = 100  # that the activity spans
KINDS = 5
REGIONS = 20

# The account's key, as a function of its number.
KEY_TYPES = {
    "int": "({})::int",
    "bigint": "({})::bigint * 1000003",
    "uuid": "md5(({})::text)::uuid",
    "text": "'account-' || ({})",
}
# Which account a row belongs to, from 0 to 1.  "place" is the row's in the table, and "draw" is random.
SPREADS = {
    "uniform": "draw",
    "skewed": "draw ^ 4",
    "one hot": "CASE WHEN i % 2 = 0 THEN 0 ELSE draw END",
    "twenty hot": "CASE WHEN i % 3 = 0 THEN i % 20 / 20.0::float8 ELSE draw END",
    "clustered": "place",
    "growing": "place * draw",
}
# The rows whose status is 'failed'.
FAILURES = {
    "anywhere": "hashint4(-i) % 30 = 0",
    "in few accounts": "account % 30 = 1",
    "in old rows": "age < 0.03",
    "in new rows": "age > 0.97",
}
# The share of the rows that ANALYZE has seen.
STATISTICS = {"fresh": 1.0, "stale": 0.05, "missing": 0.0}
PARTITIONS = {
    "by time": (
        "RANGE (created)",
        [
            f"FROM ({START} + interval '{day} days') TO ({START} + interval '{day + 21} days')"
            for day in range(0, DAYS, 21)
        ],
    ),
    "by account": ("HASH (account_id)", [f"WITH (MODULUS 4, REMAINDER {i})" for i in range(4)]),
}
# Each index, and how often a schema has it.
INDEXES = {
    "account_id, created": 0.35,
    "account_id, created DESC": 0.15,
    "account_id": 0.25,
    "account_id, kind, created": 0.15,
    "kind, account_id, id": 0.1,
    "account_id, score DESC": 0.15,
    "created": 0.2,
    "status": 0.2,
    "id": 0.4,
}


@dataclass(frozen=True)
class Schema:
    rows: int
    accounts: int
    key_type: str
    spread: str
    failures: str
    in_time_order: bool
    note_length: int
    statistics: str
    vacuumed: bool
    partitions: str
    indexes: list[str]

    def key(self, number: object) -> str:
        return KEY_TYPES[self.key_type].format(number)

    def describe(self) -> str:
        return ", ".join(
            [
                f"{self.rows:,} rows",
                f"{self.accounts:,} {self.key_type} keys ({self.spread})",
                f"{self.statistics} statistics",
                *([f"partitioned {self.partitions}"] if self.partitions else []),
            ]
        )

    def insert(self, first: int, last: int) -> str:
        """Both id and created are unique.  score has ties and NULLs, and kind follows the account."""
        step = DAYS * 86400 // self.rows or 1
        tick = "i" if self.in_time_order else f"i::bigint * 15485863 % {self.rows}"  # a prime
        return f"""INSERT INTO activity
SELECT i, {self.key("account")}, (account + i % 2) % {KINDS},
       CASE WHEN {FAILURES[self.failures]} THEN 'failed' WHEN i % 4 = 0 THEN 'open' ELSE 'done' END,
       {START} + tick * interval '{step} s', nullif(abs(hashint4(i + 7) % 100), 0),
       abs(hashint4(i + 11) % 100000) * 0.01, rpad(i::text, {self.note_length} + i % 9, ' and so on')
FROM generate_series({first}, {last}) i,
     LATERAL (SELECT i / {self.rows}::float8 place, (hashint4(i) & 1048575) / 1048576::float8 draw, {tick} tick) a,
     LATERAL (SELECT floor({self.accounts} * ({SPREADS[self.spread]}))::int account, tick / {self.rows}::float8 age) b"""

    def create_activity(self) -> list[str]:
        columns = (
            f"(id int NOT NULL, account_id {self.key_type} NOT NULL, kind int, status text,"
            " created timestamptz NOT NULL, score int, amount numeric(10, 2), note text)"
        )
        untended = "WITH (autovacuum_enabled = off)"
        if not self.partitions:
            return [f"CREATE UNLOGGED TABLE activity {columns} {untended}"]
        method, bounds = PARTITIONS[self.partitions]
        return [f"CREATE TABLE activity {columns} PARTITION BY {method}"] + [
            f"CREATE UNLOGGED TABLE activity_{i} PARTITION OF activity FOR VALUES {bound} {untended}"
            for i, bound in enumerate(bounds)
        ]

    def script(self) -> str:
        analyzed = int(self.rows * STATISTICS[self.statistics])
        statements = [
            "DROP TABLE IF EXISTS activity, accounts",
            f"CREATE UNLOGGED TABLE accounts AS SELECT {self.key('i')} account_id, 'name ' || i AS name,"
            f" i % {REGIONS} region, i / 10 team, 1 + i % 4 quota"
            f" FROM generate_series(0, {self.accounts - 1}) i",
            "ALTER TABLE accounts ADD PRIMARY KEY (account_id)",
            "CREATE INDEX ON accounts (team)",
            "VACUUM ANALYZE accounts",
            *self.create_activity(),
            *([self.insert(0, analyzed - 1), "ANALYZE activity"] if analyzed else []),
            *([self.insert(analyzed, self.rows - 1)] if analyzed < self.rows else []),
            *(f"CREATE INDEX ON activity ({index})" for index in self.indexes),
            # The first scan of new rows sets their hint bits, which no timed query should pay for.
            "VACUUM activity" if self.vacuumed else "SELECT count(note) FROM activity",
        ]
        return "".join(f"{statement};\n" for statement in statements)


def log_uniform(random: Random, least: float, most: float) -> int:
    return round(math.exp(random.uniform(math.log(least), math.log(most))))


def generate_schema(random: Random, most_rows: int) -> Schema:
    rows = log_uniform(random, most_rows / 20, most_rows)
    statistics = random.choices(list(STATISTICS), [6, 3, 1])[0]
    return Schema(
        rows=rows,
        accounts=log_uniform(random, 10, rows),
        key_type=random.choice(list(KEY_TYPES)),
        spread=random.choice(list(SPREADS)),
        failures=random.choice(list(FAILURES)),
        in_time_order=random.random() < 0.7,
        note_length=random.choice([10, 10, 40, 200]),
        statistics=statistics,
        vacuumed=statistics == "fresh" and random.random() < 0.75,
        partitions=random.choices(["", *PARTITIONS], [6, 1, 1])[0],
        indexes=[index for index, share in INDEXES.items() if random.random() < share],
    )
