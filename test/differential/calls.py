"""Random calls of aggregates and window functions, and frames.  Each call is a key.

"total" says that the rows come in an order without ties.  Only then may a result depend on it.
"""

from dataclasses import replace

import datatypes
from datatypes import BIGINT, BOOLEAN, FLOAT, NUMERIC, OPAQUE
from expressions import Expressions
from syntax import Key, plain_list, sort_list

WHOLE = "BETWEEN UNBOUNDED PRECEDING AND UNBOUNDED FOLLOWING"
# Up to so many rows, work that is quadratic in a group's size does not slow the test.
FEW_ROWS = 400


class Calls(Expressions):
    def __init__(self, dice, rows, scope, count):
        super().__init__(dice, scope)
        self.rows, self.count = rows, count

    def total_order(self):
        order = [self.sortable() for _ in range(self.dice.weighted({0: 1, 1: 4, 2: 1}))]
        order.append(Key("id", datatypes.INTEGER, unique=True))
        return [key.reversed() if self.dice.chance(0.4) else key for key in order]

    def filter(self, probability=0.15):
        return f" FILTER (WHERE {self.test(1)})" if self.dice.chance(probability) else ""

    def extreme(self, key=None, function=None):
        key = key or self.value()
        key = key if key.type.has_max else self.column(lambda k: k.type.is_integer)
        function = function or self.dice.choice(("min", "max"))
        # min() and max() turn these into other types.
        datatype = (
            OPAQUE if key.type.name in ("name", "varchar") and key.type.canonical else key.type
        )
        return Key(f"{function}({key.sql})", datatype, tame=key.tame, any_equal=True)

    def best(self, order=None, function=None):
        """max_by or min_by, by keys that leave no ties."""
        dice, order = self.dice, order or self.total_order()
        key = order[0].sql if len(order) == 1 else f"ROW({plain_list(order)})"
        value = self.value()
        # ROW() keeps the value's collation away from the key, and lets it be an array.
        if value.type.is_text or value.type.name in ("name", "numeric[]"):
            value = Key(f"ROW({value.sql})", OPAQUE)
        function = function or dice.choice(("max_by", "min_by"))
        if dice.chance(0.2):
            return Key(f"{function}({value.sql}, {key}, {self.count()} % 20)", OPAQUE)
        return Key(f"{function}({value.sql}, {key})", value.type, tame=value.tame)

    def total(self, total):
        """A sum or an average."""
        dice = self.dice
        function = dice.choice(("sum", "sum", "avg"))
        kind = dice.weighted({"column": 5, "integer": 2, "decimal": 2, "duration": 0.5, "float": 1})
        if kind == "float":
            inexact = "(id / 7::float8)" if dice.chance(0.7) else "(id / 7.0)::float4"
            return Key(f"{function}({inexact if total else self.exact_float()})", OPAQUE)
        if kind != "column":
            return Key(f"{function}({self.computed(kind).sql})", OPAQUE)

        def adds_up(key):
            if key.type.name in ("float4", "float8"):
                return total and (key.tame or function == "sum")
            if key.type.name in ("money", "interval"):
                return key.tame and function == "sum"
            return key.type.is_integer or key.type is NUMERIC

        key = self.column(adds_up)
        is_numeric = key.type is NUMERIC or key.type.name == "int8"
        return Key(f"{function}({key.sql})", NUMERIC if is_numeric else OPAQUE)

    def aggregate(self, total=False):
        """A call that is allowed over a window too."""
        dice = self.dice
        kind = dice.weighted(
            {"count": 4, "total": 6, "extreme": 4, "best": 2, "logic": 1, "rare": 1}
        )
        if kind == "count":
            call = Key(f"count({'*' if dice.chance(0.6) else self.value().sql})", BIGINT)
        elif kind == "total":
            call = self.total(total)
        elif kind == "extreme":
            call = self.extreme()
        elif kind == "best":
            call = self.best()
        elif kind == "logic":
            call = Key(f"{dice.choice(('bool_and', 'bool_or', 'every'))}({self.test(1)})", BOOLEAN)
        else:
            names = ("bit_or", "bit_xor", "var_pop", "stddev_samp", "serial_sum", "split_sum")
            call = Key(f"{dice.choice(names)}({self.integer(1)} % 1000)", OPAQUE)
        return replace(call, sql=call.sql + self.filter(), any_equal=call.any_equal and not total)

    def array_element(self, order=None):
        """The older spelling of max_by, and its near misses."""
        dice, value = self.dice, self.value()
        if value.type.name.endswith("[]") or dice.chance(0.03):
            value = Key("ARRAY[id, -id]", OPAQUE)
        subscript = dice.weighted(
            {
                "[1]": 12,
                f"[1:{self.count()}]": 4,
                dice.choice(("[2]", "[:2]", "[2:3]", "[3:]", "[0]", "[0:1]", "[5:4]", "[NULL]")): 3,
                dice.choice(("[1][1]", "[1:1][1:1]", "[stable(1)]", "[count(*) % 3]")): 1,
            }
        )
        order = sort_list(order or self.total_order())
        return Key(f"(array_agg({value.sql} ORDER BY {order}){self.filter()}){subscript}", OPAQUE)

    def group_aggregate(self):
        """Any aggregate, with DISTINCT, ORDER BY and WITHIN GROUP."""
        dice = self.dice
        if dice.chance(0.7):
            return self.aggregate()
        if dice.chance(0.25):
            return self.array_element()
        plain = self.column(lambda key: key.type.canonical and key.type is not OPAQUE).sql
        order, tail = sort_list(self.total_order()), self.filter()
        distinct = f"count(DISTINCT {self.value().sql}){tail}"
        sql = dice.choice(
            (
                *[distinct] * 5,
                f"count(DISTINCT ({plain}, id % 3)){tail}",
                f"{dice.choice(('sum', 'avg', 'max'))}(DISTINCT {self.integer(1)}){tail}",
                f"md5((array_agg(DISTINCT {plain}){tail})::text)",
                f"array_agg(id ORDER BY {order}){tail}",
                f"md5(string_agg({self.sortable().sql}::text, ',' ORDER BY {order}){tail})",
                f"jsonb_agg(id ORDER BY {order}){tail}",
                f"jsonb_object_agg(id, id % 3){tail}",
                f"sum(id / 7::float8 ORDER BY {order}){tail}",
                f"max_by(id, id % 3 ORDER BY {order}){tail} % 3",
                f"sorted(array_agg(id){tail})",
                f"length(string_agg(id::text, ','){tail})",
                f"percentile_disc(0.5) WITHIN GROUP (ORDER BY {plain}){tail}",
                f"mode() WITHIN GROUP (ORDER BY {plain}){tail}",
                f"rank(20) WITHIN GROUP (ORDER BY id){tail}",
                f"regr_count(id, {self.integer(1)}){tail}",
            )
        )
        return Key(sql, OPAQUE)

    def session(self, time, total, function=None):
        dice = self.dice
        gap = dice.choice(time.type.gaps)
        arguments = f"{time.sql}, {gap}"
        if total and dice.chance(0.15):
            arguments += " * (id % 3)"
        if dice.chance(0.2):
            arguments += f", max_duration => {gap} * 3"
        if total and dice.chance(0.25):
            arguments += f", split_on => {self.sortable().sql}"
        if total and dice.chance(0.15):
            arguments += ", restart => nullif(id % 7, 1) = 0"
        names = ["session_id"] + ["session_row_number"] * total
        if total or time.type.canonical:
            names += ["session_start", "session_end"]
        function = function or dice.choice(names)
        is_time = function in ("session_start", "session_end")
        return Key(f"{function}({arguments})", OPAQUE if is_time else BIGINT)

    def neighbour(self):
        """A call that returns the value of another row."""
        dice, value = self.dice, self.value()
        offset = dice.choice(("0", "1", "2", "40", "1500", "-1", "NULL", "id % 3", self.count()))
        step = dice.choice(("lag", "lead"))
        default = self.column(lambda key: key.type is value.type)
        default = default.sql if default.type is value.type else "NULL"
        sometimes = f"CASE WHEN id % {dice.choice((2, 9, 200))} = 0 THEN {value.sql} END"
        fill = dice.choice(("forward_fill", "backward_fill"))
        forms = {
            f"{step}({value.sql})": 5,
            f"{step}({value.sql}, {offset})": 2,
            f"{step}({value.sql}, {offset}, {default})": 2,
            f"first_value({value.sql})": 2,
            f"last_value({value.sql})": 2,
            f"nth_value({value.sql}, {dice.choice(('1', '2', '2', '40', 'NULL', '1 + id % 3'))})": 2,
            f"{fill}({value.sql})": 2,
            f"{fill}({sometimes})": 2,
        }
        return Key(dice.weighted(forms), value.type, tame=value.tame and "NULL" in default)

    def window_call(self, order, total):
        """Any call, without its OVER."""
        dice = self.dice
        if is_session_time(order) and dice.chance(0.3):
            return self.session(order[0], total)
        kind = dice.weighted({"aggregate": 5, "peers": 2, "neighbour": 5 * total, "row": 2 * total})
        if kind == "aggregate":
            call = self.aggregate(total)
            unsettled = call.any_equal and not call.type.canonical
            return Key("count(*)", BIGINT) if unsettled else call
        if kind == "neighbour":
            return self.neighbour()
        if kind == "peers":
            calls = {
                "rank()": BIGINT,
                "dense_rank()": BIGINT,
                "percent_rank()": FLOAT,
                "cume_dist()": FLOAT,
                f"is_top({self.count()}, 'rank')": BOOLEAN,
            }
        else:
            tiles = dice.choice(("1", "3", "4", "100", "2147483647", "NULL", "1 + id % 5"))
            calls = {
                "row_number()": BIGINT,
                "is_first()": BOOLEAN,
                "is_last()": BOOLEAN,
                f"streak_id({self.value().sql})": BIGINT,
                f"ntile({tiles})": BIGINT,
            }
        return Key(*dice.choice(list(calls.items())))

    def frame(self, order, total):
        dice = self.dice
        if dice.chance(0.5):
            return ""
        if dice.chance(0.5):
            usual = [f"ROWS {WHOLE}", f"RANGE {WHOLE}", "RANGE UNBOUNDED PRECEDING"]
            return dice.choice(usual + ["ROWS UNBOUNDED PRECEDING"] * 3 * total)
        small = self.rows <= FEW_ROWS
        offsets = ("0", "1", "1", "2", "5")
        unit = dice.weighted({"ROWS": 3 * total, "GROUPS": bool(order), "RANGE": 1})
        if unit == "RANGE":
            measurable = len(order) == 1 and small and order[0].type.name != "date"
            offsets = order[0].type.gaps if measurable else ()
        edges = ["UNBOUNDED PRECEDING", "CURRENT ROW", "UNBOUNDED FOLLOWING"]
        if offsets:
            edges[1:2] = ["{} PRECEDING", "CURRENT ROW", "{} FOLLOWING"]
        start = dice.randrange(len(edges) - 1)
        # A frame that shrinks towards the end of its group is aggregated anew for each row.
        end = dice.randrange(max(start, 1), len(edges) - (start > 0 and not small))
        start, end = (edges[i].format(dice.choice(offsets or ("",))) for i in (start, end))
        exclusions = ["GROUP"] + ["CURRENT ROW", "TIES"] * total
        exclusion = f" EXCLUDE {dice.choice(exclusions)}" if small and dice.chance(0.15) else ""
        return f"{unit} BETWEEN {start} AND {end}{exclusion}"


def is_session_time(order):
    return bool(order and order[0].type.gaps and order[0].tame and not order[0].descending)
