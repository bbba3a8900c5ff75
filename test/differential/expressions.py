"""Random scalar expressions over the columns in scope.  Few of them can raise an error."""

import datatypes
from syntax import Key

TIME_UNITS = ("second", "minute", "hour", "hour", "day", "day", "week", "month", "quarter", "year")
INTERVALS = ("'30 minutes'", "'1 day'", "'24 hours'", "'1 mon'", "'0'", "'-1 day 2 hours'")
COMPARISONS = ("<", "<=", "=", "<>", ">=", ">")


class Expressions:
    """The scope is a list of keys, and always has the unique integer id."""

    def __init__(self, dice, scope):
        self.dice, self.scope = dice, scope

    def column(self, suits=None):
        """A column in scope, or id if none suits.  The newest are the likeliest."""
        found = [key for key in self.scope if suits is None or suits(key)]
        if not found:
            return Key("id", datatypes.INTEGER, unique=True, tame=True)
        return self.dice.choice(found[-3:] if self.dice.chance(0.4) else found)

    def sortable(self):
        return self.column(lambda key: key.type is not datatypes.OPAQUE)

    def integer(self, depth=0):
        dice = self.dice
        if depth >= 2 or dice.chance(0.4):
            key = self.column(lambda key: key.type.is_integer)
            small = key.tame and key.type.name == "int4"
            return key.sql if small or dice.chance(0.03) else f"({key.sql} % 1000)"
        form = dice.choice(
            (
                "({a} + {b})",
                "({a} - {b})",
                "({a}::int8 * ({b} % 100))",
                "({a} / {n})",
                "({a} % {n})",
                "({a} / nullif({b}, 0))",
                "(- {a})",
                "abs({a})",
                "({a} & {n})",
                "coalesce({a}, {b}, 0)",
                "nullif({a} % 3, 1)",
                "greatest({a}, {b})",
                "least({a}, {n})",
                "({a} % 100)::int2",
                "({test})::int",
                "(CASE WHEN {test} THEN 0 ELSE 1 END)",
                "(CASE WHEN {test} THEN {a} END)",
                "(CASE WHEN {test} THEN {a} WHEN {b} > {n} THEN {b} ELSE -1 END)",
                "(CASE {a} % 3 WHEN 0 THEN {b} WHEN 1 THEN NULL ELSE {n} END)",
                "(CASE WHEN {b} <> 0 THEN {a} / {b} END)",
            )
        )
        return self._fill(form, depth, a=self.integer, b=self.integer, test=self.test)

    def _fill(self, form, depth, **makers):
        parts = {name: make(depth + 1) for name, make in makers.items() if f"{{{name}}}" in form}
        return form.format(n=self.dice.choice((2, 3, 7, 50, -4)), **parts)

    def test(self, depth=0):
        dice = self.dice
        operator = dice.choice(COMPARISONS)
        kind = dice.weighted(
            {"integer": 4, "null": 2, "alike": 2, "gap": 2, "logic": 2 * (depth < 2)}
        )
        if kind == "null":
            flag = self.column(lambda key: key.type is datatypes.BOOLEAN)
            if flag.type is datatypes.BOOLEAN and dice.chance(0.5):
                return flag.sql
            return f"{self.column().sql} IS {dice.choice(('', 'NOT '))}NULL"
        if kind == "alike":
            left = self.sortable()
            right = self.column(lambda key: key.type is left.type)
            if right.type is left.type:
                return f"{left.sql} {dice.choice((operator, 'IS DISTINCT FROM'))} {right.sql}"
        if kind == "gap":
            return f"{self.duration()} {operator} interval {dice.choice(INTERVALS)}"
        forms = (
            f"{{a}} {operator} {{b}}",
            f"{{a}} % 9 {operator} {{n}}",
            "{a} % 7 IN (1, 2, NULL)",
        )
        if kind == "logic":
            forms = ("({p} AND {q})", "({p} OR {q})", "NOT ({p})", "({p}) IS NOT TRUE")
        form = f"({dice.choice(forms)})"
        return self._fill(form, depth, a=self.integer, b=self.integer, p=self.test, q=self.test)

    def _instant(self):
        risky = self.dice.chance(0.1)
        key = self.column(
            lambda key: key.type.name in ("timestamp", "timestamptz") and (key.tame or risky)
        )
        if key.sql == "id":
            return Key("to_timestamp(954000000 + id * 4000)", datatypes.TIMESTAMPTZ, tame=True)
        return key

    def time(self):
        dice, instant = self.dice, self._instant()
        sql = dice.choice(
            (
                f"date_trunc('{dice.choice(TIME_UNITS)}', {instant.sql})",
                f"date_trunc('{dice.choice(TIME_UNITS)}', {instant.sql})",
                f"({instant.sql} {dice.choice('+-')} interval {dice.choice(INTERVALS)})",
                f"date_bin('15 minutes', {instant.sql}, '2001-01-01')",
                f"{instant.sql}::date::{instant.type.name}",
            )
        )
        return Key(sql, instant.type, tame=instant.tame)

    def duration(self):
        left = self._instant()
        right = self.column(lambda key: key.type is left.type and key.tame and key.sql != left.sql)
        if right.type is not left.type:
            return f"({left.sql} - {left.type.name} '2000-01-01 03:00')"
        return f"({left.sql} - {right.sql})"

    def decimal(self):
        """Scales differ from row to row, and a few values are special or fit no machine word."""
        dice = self.dice
        column = self.column(lambda key: key.type is datatypes.NUMERIC)
        special = dice.choice(("'NaN'", "'Infinity'", "'-Infinity'", "1e38", "1e-30", "NULL"))
        return dice.choice(
            (
                f"{column.sql}::numeric",
                f"({column.sql} * 1.10)",
                f"({column.sql} - {self.integer(1)}::numeric)",
                f"round({self.integer(1)} / 8.0, id % 4)",
                f"({self.integer(1)} * 0.01)",
                f"(CASE WHEN id % {dice.choice((7, 90))} = 3 THEN {special} ELSE id * 0.5 END)",
                "(CASE id % 40 WHEN 3 THEN 'Infinity' WHEN 9 THEN '-Infinity' ELSE id * 0.25 END)",
                f"extract(epoch FROM {self.duration()})",
            )
        )

    def exact_float(self):
        """Its sum is the same in any order."""
        special = self.dice.choice(("'NaN'", "'Infinity'", "'-Infinity'", "NULL", "2"))
        return f"(CASE WHEN id % 31 = 3 THEN {special} ELSE id % 64 / 4::float8 END)"

    def value(self):
        """A column or a computed value, of any type."""
        kind = self.dice.weighted(
            {"column": 10, "integer": 3, "test": 1, "time": 1, "duration": 1, "decimal": 1}
        )
        if kind == "column":
            return self.sortable()
        return self.time() if kind == "time" else self.computed(kind)

    def computed(self, kind):
        if kind == "integer":
            return Key(self.integer(), datatypes.BIGINT)
        if kind == "test":
            return Key(f"({self.test()})", datatypes.BOOLEAN)
        if kind == "duration":
            return Key(self.duration(), datatypes.INTERVAL, tame=True)
        return Key(self.decimal(), datatypes.NUMERIC)
