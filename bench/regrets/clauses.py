"""The choices that every kind of job shares: its rows, its groups, their order, and its constants."""

from random import Random

from regrets.schemas import DAYS, KINDS, REGIONS, START, Schema


class Clauses:
    """In a condition or a key, "@" stands for the alias of the table activity and its dot."""

    def __init__(self, random: Random, schema: Schema) -> None:
        self.random = random
        self.schema = schema
        self.is_prepared = random.random() < 0.2
        self.arguments: list[tuple[str, str]] = []  # a type and a value for each parameter
        self.filter = self.activity_filter() if self.chance(0.5) else ""
        self.groups = self.pick(
            *[["@account_id"]] * 8,
            ["@account_id", "@kind"],
            ["@kind", "@account_id"],
            ["@kind"],
            ["@id"],
            ["@note"],
            ["date_trunc('day', @created)"],
        )
        self.join = ""

    def chance(self, share: float) -> bool:
        return self.random.random() < share

    def pick(self, *choices: list[str]) -> list[str]:
        return self.random.choice(choices)

    def one_of(self, *choices: str) -> str:
        return self.random.choice(choices)

    def constant(self, type: str, value: object) -> str:
        if not self.is_prepared:
            return str(value)
        self.arguments.append((type, str(value)))
        return f"${len(self.arguments)}"

    def account(self) -> str:
        """The first accounts are the busy ones, where any are."""
        number = int(self.schema.accounts * self.random.random() ** 3)
        return self.schema.key(number)

    def activity_filter(self) -> str:
        random, constant, key_type = self.random, self.constant, self.schema.key_type
        day = f"{START} + interval '{random.choice([2, DAYS // 2, DAYS - 10, DAYS - 2])} days'"
        match random.randrange(9):
            case 0 | 1:
                return "@status = " + constant("text", self.one_of("'failed'", "'open'", "'done'"))
            case 2:
                return f"@created {self.one_of('>', '<')} {constant('timestamptz', day)}"
            case 3:
                return "@created::date = " + constant("date", f"({day})::date")
            case 4:
                return f"@kind = {constant('int', random.randrange(KINDS))}"
            case 5:
                keys = ", ".join(self.account() for _ in range(random.choice([3, 10, 40])))
                return f"@account_id = ANY ({constant(f'{key_type}[]', f'ARRAY[{keys}]')})"
            case 6:
                return (
                    f"@account_id {self.one_of('=', '>', '<')} {constant(key_type, self.account())}"
                )
            case 7:
                return f"@score > {constant('int', random.choice([5, 50, 98]))}"
        return self.one_of("@note LIKE '%77%'", "length(@note) > 5", "@score IS NULL")

    def accounts_filter(self) -> str:
        """From one account to all of them."""
        team = self.random.randrange(self.schema.accounts // 10)
        match self.random.randrange(5):
            case 0:
                return "name = " + self.constant("text", f"'name {team}'")
            case 1 | 2:
                return f"team = {self.constant('int', team)}"
            case 3:
                return f"region = {self.constant('int', self.random.randrange(REGIONS))}"
        return "quota > 0"

    def join_below(self) -> None:
        """Read activity through a join, which may also give the groups."""
        self.join = " JOIN accounts USING (account_id)"
        if self.chance(0.2):  # drops some rows of an account, and not others
            self.join += " JOIN (VALUES (0), (1), (3)) chosen (kind) USING (kind)"
        if self.chance(0.7):
            self.filter = " AND ".join(filter(None, [self.filter, self.accounts_filter()]))
        self.groups = self.pick(["@account_id"], ["@account_id"], ["region"], ["name"])

    def keys(self, alias: str = "") -> str:
        return qualify(", ".join(self.groups), alias)

    def first_key(self, alias: str = "") -> str:
        return qualify(self.groups[0], alias)

    def where(self, *conditions: str, alias: str = "") -> str:
        everything = " AND ".join(filter(None, [qualify(self.filter, alias), *conditions]))
        return f" WHERE {everything}" if everything else ""

    def source(self) -> str:
        return f"FROM activity{self.join}{self.where()}"

    def same_group(self, a: str, b: str) -> str:
        return " AND ".join(f"{qualify(key, a)} = {qualify(key, b)}" for key in self.groups)

    def order(self) -> str:
        """An order without ties, so that the query has one right answer."""
        return self.one_of(
            *["created DESC"] * 4,
            "created",
            "id DESC",
            "score DESC, id",
            "amount DESC, id DESC",
        )

    def value(self, alias: str = "") -> str:
        """A number that tells which row was chosen, from few of its columns or from many."""
        return qualify(self.one_of("@id", "@id + length(@note)", "@amount + @id"), alias)

    def n(self) -> str:
        n = self.random.choice([1, 1, 1, 3, 3, 10, 100, 5000])
        return f"(SELECT {n})" if self.chance(0.1) else self.constant("bigint", n)


def qualify(text: str, alias: str) -> str:
    return text.replace("@", f"{alias}." if alias else "")
