"""Generates a whole query: a job, and what the application does with its rows."""

from collections.abc import Callable
from dataclasses import dataclass
from random import Random

from regrets.clauses import Clauses
from regrets.jobs import SELF_JOINS, SINGLE_PASS_JOBS
from regrets.schemas import Schema

Use = Callable[[Clauses, str], str]  # a statement around a job

TOTALS = "SELECT count(*), sum(v)"
CUSTOM_PLANS = 5  # that the server makes before it considers a generic plan


@dataclass(frozen=True)
class Query:
    shape: str
    before: str  # a script to run first, untimed
    sql: str


def totals(c: Clauses, job: str) -> str:
    return f"{TOTALS} FROM ({job}) j"


def all_rows(c: Clauses, job: str) -> str:
    """Their order can be seen.  COPY keeps the client out of the timing, but takes no parameters."""
    if c.is_prepared:
        return f"SELECT cardinality(array_agg(v)), sum(v) FROM ({job}) j"
    return f"COPY ({job}) TO '/dev/null'"


def new_table(c: Clauses, job: str) -> str:
    return totals(c, job) if c.is_prepared else f"CREATE UNLOGGED TABLE stored AS {job}"


def cte(c: Clauses, job: str) -> str:
    twice = c.one_of("", " WHERE v >= (SELECT avg(v) FROM j)")
    return f"WITH j AS {c.one_of('', 'MATERIALIZED ')}({job}) {TOTALS} FROM j{twice}"


def any_few_rows(c: Clauses, job: str) -> str:
    """Any rows will do, so only their number is compared."""
    page = f"SELECT * FROM j{c.one_of('', ' WHERE v > 0', ' WHERE v % 50 = 1')} LIMIT 10"
    count = f"SELECT count(coalesce(v, 0)) FROM ({page}) page"
    return f"WITH j AS {c.one_of('', '', 'MATERIALIZED ')}({job}) {count}"


def limit_above_a_sort(c: Clauses, job: str) -> str:
    return f"SELECT * FROM ({job}) j ORDER BY v DESC, g LIMIT 50"


def limit_above_an_aggregate(c: Clauses, job: str) -> str:
    return f"SELECT v % 3, count(*) FROM ({job}) j GROUP BY 1 LIMIT 1000"


def page_of_groups(c: Clauses, job: str) -> str:
    """The page may end inside a group, so it is compared by its keys."""
    after, direction = c.pick([">", ""], ["<", " DESC"])
    start = ""
    if is_by_account(c) and c.chance(0.7):
        start = f" WHERE g {after} {c.constant(c.schema.key_type, c.account())}"
    join = " JOIN accounts p ON p.account_id = g" if is_by_account(c) and c.chance(0.3) else ""
    page = f"SELECT g, v FROM ({job}) j{join}{start} ORDER BY g{direction} LIMIT 50"
    return f"SELECT g, count(coalesce(v, 0)) FROM ({page}) page GROUP BY g"


def count_of_groups(c: Clauses, job: str) -> str:
    return f"SELECT count(DISTINCT g), max(v) FROM ({job}) j"


def joined_to_rows(c: Clauses, job: str) -> str:
    """A join on no group key, whose plan depends on the job's estimate of its rows."""
    test = f"{c.one_of('EXISTS', 'NOT EXISTS')} (SELECT FROM activity o WHERE o.id = v::bigint)"
    return f"{TOTALS} FROM ({job}) j WHERE {test}"


def joined_to_accounts(c: Clauses, job: str) -> str:
    join = f"{c.one_of('JOIN', 'LEFT JOIN')} ({job}) j ON g = account_id"
    return f"{TOTALS}, count(name) FROM accounts {join} WHERE {c.accounts_filter()}"


def joined_to_a_page(c: Clauses, job: str) -> str:
    page = "SELECT * FROM accounts ORDER BY account_id DESC LIMIT 20"
    return f"{TOTALS}, count(name) FROM ({page}) p LEFT JOIN ({job}) j ON g = account_id"


def in_accounts(c: Clauses, job: str) -> str:
    accounts = f"SELECT account_id FROM accounts WHERE {c.accounts_filter()}"
    return f"{TOTALS} FROM ({job}) j WHERE g IN ({accounts})"


def for_each_account(c: Clauses, job: str) -> str:
    """The job is run again for each of a few accounts."""
    few = "SELECT * FROM accounts ORDER BY account_id LIMIT 4"
    return f"SELECT name, (SELECT sum(v) FROM ({job}) j WHERE g = p.account_id) FROM ({few}) p"


def is_by_account(c: Clauses) -> bool:
    return c.first_key() == "account_id"


# Each use and its weight.
USES: dict[Use, int] = {
    totals: 8,
    all_rows: 3,
    new_table: 1,
    cte: 2,
    any_few_rows: 3,
    limit_above_a_sort: 3,
    limit_above_an_aggregate: 1,
    page_of_groups: 3,
    count_of_groups: 1,
    joined_to_rows: 2,
}
USES_OF_ACCOUNTS: dict[Use, int] = {
    joined_to_accounts: 5,
    joined_to_a_page: 2,
    in_accounts: 2,
    for_each_account: 1,
}


def generate_query(random: Random, schema: Schema) -> Query:
    c = Clauses(random, schema)
    jobs = SINGLE_PASS_JOBS | SELF_JOINS
    job = random.choices(list(jobs), list(jobs.values()))[0]
    if job in SINGLE_PASS_JOBS and c.chance(0.2):
        c.join_below()
    job_sql = job(c)
    uses = USES | USES_OF_ACCOUNTS if is_by_account(c) else USES
    use = random.choices(list(uses), list(uses.values()))[0]
    sql = use(c, job_sql)

    shape = f"{job.__name__}{' over a join' if c.join else ''}, {use.__name__}".replace("_", " ")
    if not c.arguments:
        return Query(shape, "", sql)
    types, values = (", ".join(column) for column in zip(*c.arguments))
    execute = f"EXECUTE q({values})"
    # To the plan cache, EXPLAIN counts as a run.
    before = f"PREPARE q({types}) AS {sql};\n" + f"EXPLAIN {execute};\n" * CUSTOM_PLANS
    return Query(f"{shape}, prepared", before, execute)
