"""The pieces that queries are made of."""

import re
from dataclasses import dataclass, field, replace

import datatypes

# The columns of t.
COLUMN = re.compile(r"\b(id|g|c\d|wide)\b")


@dataclass(frozen=True)
class Key:
    """An expression, and the way that it is sorted."""

    sql: str
    type: datatypes.DataType
    unique: bool = False
    # Free of NaN and of values at which arithmetic overflows.
    tame: bool = False
    descending: bool = False
    nulls_first: bool = False
    # Any one of several equal values, such as 1.0 and 1.00, as a group's key or a maximum is.
    any_equal: bool = False

    @property
    def direction(self):
        nulls = " NULLS FIRST" if self.nulls_first else " NULLS LAST"
        return " DESC" * self.descending + nulls * (self.nulls_first != self.descending)

    @property
    def settled(self):
        """An expression of it that prints alike under every plan."""
        if self.any_equal and not self.type.canonical:
            return self.type.normal_form.format(self.sql)
        return self.sql

    def reversed(self):
        return replace(self, descending=not self.descending, nulls_first=not self.nulls_first)

    def named(self, name):
        return replace(self, sql=name)

    def as_group(self):
        return replace(self, any_equal=True)


@dataclass
class Job:
    """How a query groups and orders rows, and the conditions that it puts on them."""

    groups: list
    order: list
    filters: list = field(default_factory=list)


@dataclass
class Relation:
    """A subquery whose rows print alike under every plan."""

    sql: str
    # Output names.  The first is id, an integer.
    columns: list
    # Outputs that hold a ranking, and outputs that say whether a ranking is small.
    ranks: list = field(default_factory=list)
    flags: list = field(default_factory=list)
    # The order that the plan is likely to deliver, as keys over the outputs.
    order: list = field(default_factory=list)
    # A query that uses this output gets the rows from stock in one order, without ties.
    witness: str = ""
    unique_id: bool = True


@dataclass
class Query:
    # Run in one transaction; the answer is the rows of each.
    statements: list
    ordered: bool = False
    # For a query that may choose among tied rows: a query that gives each id's
    # class of interchangeable rows, and then the columns that go with the id.
    tie_classes: str = ""
    # If stock raises an error, so must every plan.
    keeps_errors: bool = False
    # Failures are grouped by this.
    shape: str = ""


@dataclass
class TieQuery:
    """Queries that must choose the same of several tied rows, though stock may choose others."""

    # Each is a list of statements.
    spellings: list
    # The planner may take the input for so small that it keeps the stock plan.
    maybe_small: bool
    shape: str = ""


def literal(text):
    return "'" + text.replace("'", "''") + "'"


def clause(keyword, text):
    return f" {keyword} {text}" if text else ""


def sort_list(keys):
    return ", ".join(key.sql + key.direction for key in keys)


def plain_list(keys):
    return ", ".join(key.sql for key in keys)


def select_list(outputs):
    return ", ".join(sql if sql == name else f"{sql} AS {name}" for name, sql in outputs.items())


def key_outputs(prefix, keys):
    """Output names for the keys."""
    return {f"{prefix}{i}": key for i, key in enumerate(keys)}


def key_list(outputs):
    """The select list of outputs that are keys."""
    return select_list({name: key.sql for name, key in outputs.items()})


def settled_list(outputs, alias):
    """The select list of a query around one that has these outputs."""
    return ", ".join(
        f"{key.named(f'{alias}.{name}').settled} AS {name}" for name, key in outputs.items()
    )


def window_definition(job, frame=""):
    keys = clause("PARTITION BY", plain_list(job.groups)) + clause("ORDER BY", sort_list(job.order))
    return f"{keys} {frame}".strip()
