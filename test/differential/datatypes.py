"""The column types under test, with ordinary and awkward values of each."""

from dataclasses import dataclass


@dataclass(frozen=True)
class DataType:
    name: str
    # SQL templates that turn the non-negative integer {n} into a value.
    makers: tuple
    # Extremes, and values that are equal without being identical.
    edges: tuple = ()
    weight: float = 1
    collation: str = ""
    # Equal values print alike, so it does not matter which one stands for a group.
    canonical: bool = True
    # Every maker gives different values for different n.
    injective: bool = True
    # Immutable templates over a value {}, to use as keys.
    expressions: tuple = ()
    # Gaps for the session functions, if they accept the type.
    gaps: tuple = ()
    # A template over a value {} that gives the same result for equal values.
    normal_form: str = "hash_array(ARRAY[{}])"

    @property
    def is_text(self):
        return self.name in ("text", "varchar", "bpchar", "char(12)", "citext")

    @property
    def is_integer(self):
        return self.name in ("int2", "int4", "int8", "counter")

    @property
    def has_max(self):
        others = ("bool", '"char"', "bytea", "uuid", "jsonb", "tsvector")
        return self.name not in (*others, "pair", "priced", "person", "imaged")

    @property
    def collate(self):
        return f" COLLATE {self.collation}" if self.collation else ""


def signed_edges(bits):
    top = 2 ** (bits - 1)
    return tuple(str(n) for n in (-top, -top + 1, -1, 0, 1, 255, 256, top // 2, top - 2, top - 1))


def text(name="text", collation="", canonical=True, weight=1, makers=None):
    return DataType(
        name,
        makers or TEXT_MAKERS,
        TEXT_EDGES,
        weight,
        collation,
        canonical,
        expressions=(
            "lower({})",
            "left({}, 2)",
            '({} COLLATE "C")',
            "({} COLLATE digits)",
            "({} || 'x')",
        ),
    )


TEXT_MAKERS = (
    "{n}::text",
    "'k' || {n}",
    "md5({n}::text)",
    "'a-long-common-prefix/' || {n}",
    "repeat('x', {n} % 19) || {n}",
    "repeat('y', 120 + {n} % 12) || {n}",
    "(ARRAY['a', 'B', 'é', 'Z', '_'])[1 + {n} % 5] || {n}",
)
TEXT_EDGES = (
    *(
        "",
        " ",
        "a",
        "a ",
        "a  ",
        "a\t",
        "a\x01",
        "A",
        "b",
        "B",
        "ab",
        "a b",
        "n9",
        "n10",
        "ÿ",
        "\U0001f600",
    ),
    *(
        "abcdefg",
        "abcdefgh",
        "abcdefgh\x01",
        "abcdefghi",
        "ABCDEFGH",
        "caf\u00e9",
        "cafe\u0301",
        "CAF\u00c9",
    ),
)
FLOAT_EDGES = ("0", "-0", "NaN", "-NaN", "Infinity", "-Infinity", "1", "-1")
TIMESTAMP_EDGES = (
    "-infinity",
    "infinity",
    "2000-01-01",
    "1999-12-31 23:59:59.999999",
    "4713-01-01 BC",
    "294276-12-30",
)
INTERVAL_GAPS = ("interval '0'", "interval '30 min'", "interval '1 day'", "interval '1 mon'")
NUMERIC_EDGES = (
    *(
        "0",
        "0.000",
        "1",
        "1.0",
        "1.00",
        "-1.5",
        "-1.50",
        "NaN",
        "Infinity",
        "-Infinity",
        "1e-40",
        "-1e-40",
        "1e40",
    ),
    *(
        "1e300",
        "1e301",
        "-1e300",
        "1e-300",
        "2e-300",
        "9999",
        "10000",
        "9999.99999",
        "0.1",
        "0.0001",
        "0.00009",
    ),
    *(
        "9007199254740992",
        "9007199254740993",
        "0.1000000000000000000000001",
        "-0.1000000000000000000000001",
    ),
)
INTEGER_EXPRESSIONS = ("({} % 7)", "({} / 3)", "coalesce({}, 0)", "nullif({}, 1)")

INTEGER = DataType(
    "int4",
    ("{n}", "{n} - 50", "{n} * 4099"),
    signed_edges(32),
    8,
    expressions=INTEGER_EXPRESSIONS,
    gaps=("0", "2", "40"),
)
# Long enough to be compressed or moved out of line, and alike but for the end.
TOASTED = text(
    weight=2, makers=("repeat('ab', CASE WHEN {n} % 5 = 0 THEN 1100 ELSE 2 END) || {n}",)
)
# Wide enough that GroupLimit keeps a row's position, and fetches the row again.
WIDE = text(makers=("repeat('z', 150) || {n}",))

ALL = (
    INTEGER,
    TOASTED,
    DataType(
        "int2",
        ("{n} % 30000 - 9",),
        signed_edges(16),
        2,
        injective=False,
        expressions=INTEGER_EXPRESSIONS,
    ),
    DataType(
        "int8",
        (
            "{n}",
            "({n} - 5) * 4294967296",
            "9223372036854775807 - {n}",
            "-9223372036854775808 + {n}",
        ),
        signed_edges(64),
        5,
        expressions=INTEGER_EXPRESSIONS,
        gaps=("1::int8", "9000000000"),
    ),
    DataType("counter", ("{n} - 3",), signed_edges(64)),
    DataType("oid", ("2147483640 + {n}::int8",), ("0", "1", "4294967295"), 0.5),
    DataType("bool", ("{n} % 2 = 0",), weight=2, injective=False, expressions=("(NOT {})",)),
    DataType('"char"', ("{n} % 256 - 128",), weight=0.5, injective=False),
    DataType(
        "float4", ("({n} - 9) / 4.0",), (*FLOAT_EDGES, "1e-45", "3.4028235e38"), canonical=False
    ),
    DataType(
        "float8",
        ("({n} - 9) / 7.0", "1 + {n} * 2.3e-16"),
        (*FLOAT_EDGES, "5e-324", "1.7976931348623157e308"),
        2,
        canonical=False,
        expressions=("(- {})", "abs({})"),
        gaps=("0.5::float8",),
    ),
    DataType(
        "numeric",
        (
            "{n} - 9",
            "({n} - 99) * 0.01",
            "{n} / 7.0",
            "round({n} * 1.0, {n} % 4)",
            "1e36 * 17 - {n}",
            "1e18 + {n}",
            "-1 - {n} * 1e-22",
            "{n} * 10.0 ^ ({n} % 9 * 8)",
        ),
        NUMERIC_EDGES,
        4,
        canonical=False,
        expressions=("(- {})", "round({})"),
        gaps=("0.05", "3.0"),
    ),
    DataType("money", ("{n} - 9",), ("-92233720368547758.08", "92233720368547758.07", "0")),
    DataType(
        "date",
        ("date '1999-12-25' + {n}",),
        ("-infinity", "infinity", "4713-01-01 BC", "5874897-12-31"),
        2,
        gaps=INTERVAL_GAPS,
    ),
    DataType(
        "timestamp",
        ("timestamp '1999-12-31 20:00' + {n} * interval '7 min'",),
        TIMESTAMP_EDGES,
        2,
        expressions=("({}::date)", "date_trunc('hour', {})"),
        gaps=INTERVAL_GAPS,
    ),
    DataType(
        "timestamptz",
        ("to_timestamp(946680000 + {n} * 601.5)", "to_timestamp(954000000 + {n} * 25200.0)"),
        TIMESTAMP_EDGES,
        3,
        gaps=INTERVAL_GAPS,
    ),
    DataType("time", ("time '00:00' + {n} * interval '1 ms'",), ("00:00", "24:00")),
    DataType(
        "timetz",
        ("timetz '12:00+00' + {n} * interval '1 ms'",),
        ("12:00+00", "13:00+01", "11:00-01"),
        0.3,
    ),
    DataType(
        "interval",
        ("({n} - 9) * interval '5 hours'",),
        (
            "1 day",
            "24 hours",
            "1 mon",
            "30 days",
            "0",
            "1 day -24 hours",
            "170000000 years",
            "-170000000 years",
        ),
        canonical=False,
    ),
    text(weight=4),
    text(collation='"C"', weight=3),
    text(collation="english", weight=2),
    text(collation="digits"),
    text(collation="nocase", canonical=False),
    text("varchar"),
    text("varchar", '"POSIX"'),
    text("bpchar", canonical=False),
    text("bpchar", '"C"', canonical=False),
    text("bpchar", "english", canonical=False, weight=0.5),
    text("char(12)", '"C"', makers=("{n}::text",)),
    text("citext", canonical=False, weight=0.5),
    text("name", weight=0.5, makers=TEXT_MAKERS[:5]),
    DataType(
        "bytea",
        ("int4send({n})", "decode(md5({n}::text), 'hex')", "int8send(0) || int4send({n})"),
        tuple(
            "\\x" + digits
            for digits in ("", "00", "0000", "7f", "80", "00" * 8, "00" * 9, "ff" * 8, "ff" * 9)
        ),
        2,
    ),
    DataType(
        "uuid",
        ("md5({n}::text)", "lpad(to_hex({n}), 32, '0')"),
        ("0" * 32, "f" * 32, "8" + "0" * 31, "7" + "f" * 31, "0" * 16 + "8" + "0" * 15),
        2,
    ),
    DataType("grade", ("(ARRAY['none', 'low', 'mid', 'high'])[1 + {n} % 4]",), injective=False),
    DataType(
        "inet", ("inet '10.0.0.0' + {n}",), ("10.0.0.1/8", "10.0.0.0/8", "0.0.0.0/0", "::1"), 0.5
    ),
    DataType(
        "numeric[]",
        ("ARRAY[{n} % 3, {n}]",),
        ("{}", "{1}", "{1.0}", "[0:0]={1}", "{NULL}"),
        0.5,
        canonical=False,
    ),
    DataType(
        "pair",
        ("ROW({n} % 3, {n}::text)",),
        ("(,)", "(1,)", "(1.0,)", "(,a)"),
        0.5,
        canonical=False,
    ),
    DataType(
        "jsonb",
        ("to_jsonb({n})",),
        ("null", "1", "1.0", '"1"', "[1]", "[1.00]", "{}"),
        0.5,
        canonical=False,
    ),
    # Sorts, but does not hash.
    DataType("tsvector", ("'w' || {n}",), ("", "a b", "a:1"), 0.5),
    DataType("priced", ("ROW({n} % 3, {n})",), ("(,)", "(1,)", "(,1)"), 0.5),
    DataType(
        "person",
        ("ROW('u' || {n})",),
        ("()", "(a)", "(A)", "(u1)", "(U1)"),
        0.5,
        canonical=False,
        normal_form="lower(({})::text)",
    ),
    DataType("imaged", ("ROW({n} - 9)",), ("()", "(1)", "(1.0)", "(256)", "(-1)"), 0.5),
)


def named(name):
    return next(datatype for datatype in ALL if datatype.name == name)


BIGINT, BOOLEAN, FLOAT, NUMERIC = map(named, ("int8", "bool", "float8", "numeric"))
INTERVAL, TIMESTAMP, TIMESTAMPTZ = map(named, ("interval", "timestamp", "timestamptz"))
# A result that is only ever printed, such as an array or a row.
OPAQUE = DataType("opaque", ())
