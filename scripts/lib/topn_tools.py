"""What the tests and the benchmark share: the plan nodes, running psql, and tagged SQL files.

A program imports it after putting this directory on sys.path.
"""

import os
import re
import subprocess
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

# Each plan node, and the setting that allows it.
NODES = {
    "GroupLimit": "topn.enable_group_limit",
    "GroupSkip": "topn.enable_group_skip",
    "GroupSort": "topn.enable_group_sort",
    "GroupAgg": "topn.enable_group_agg",
}
# Settings under which even a small table is read by workers.
FREE_PARALLELISM = (
    "parallel_setup_cost=0",
    "parallel_tuple_cost=0",
    "min_parallel_table_scan_size=0",
    "min_parallel_index_scan_size=0",
)


def forcing(*nodes: str) -> list[str]:
    """The settings that use these nodes wherever they are legal, and no others."""
    others = (f"{setting}=off" for node, setting in NODES.items() if node not in nodes)
    return ["topn.enable=force", *others]


def nodes_in(plan: str) -> list[str]:
    """The nodes that the output of EXPLAIN names, in any of its formats."""
    return [node for node in NODES if re.search(rf"\b{node}\b", plan)]


class ClientError(Exception):
    """A client program failed.  The argument is what it said."""


def run_client(
    command: Sequence[str],
    script: str = "",
    *,
    settings: Iterable[str] = (),
    database: str | None = None,
    environment: Mapping[str, str] | None = None,
    merge_output: bool = False,
    check: bool = True,
) -> subprocess.CompletedProcess[str]:
    """Feed a script to a client of the server that libpq's environment leads to.

    A setting is NAME=VALUE; those of PGOPTIONS come later, and so win.  With merge_output, messages
    appear in stdout, in their places.
    """
    options = [f"-c {setting}" for setting in settings]
    variables = {
        **os.environ,
        "PGOPTIONS": " ".join([*options, os.environ.get("PGOPTIONS", "")]),
        "PGCLIENTENCODING": "UTF8",
        "PGDATESTYLE": "ISO",
        "PGTZ": "UTC",
        "LC_ALL": "C",
        **({"PGDATABASE": database} if database else {}),
        **(environment or {}),
    }
    done = subprocess.run(
        command,
        input=script,
        env=variables,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT if merge_output else subprocess.PIPE,
        encoding="utf-8",
        check=False,
    )
    if check and done.returncode:
        raise ClientError((done.stdout if merge_output else done.stderr).strip())
    return done


def psql(
    script: str, *options: str, settings: Iterable[str] = (), database: str | None = None
) -> str:
    """The bare values that a script prints.  Its first error raises ClientError."""
    command = ["psql", "-XqAt", "-v", "ON_ERROR_STOP=1", *options]
    return run_client(command, script, settings=settings, database=database).stdout.strip()


def drop_database(name: str) -> None:
    psql(f"DROP DATABASE IF EXISTS {name} WITH (FORCE)", database="postgres")


def recreate_database(name: str) -> None:
    drop_database(name)
    psql(f"CREATE DATABASE {name} TEMPLATE template0 ENCODING 'UTF8'", database="postgres")


@dataclass(frozen=True)
class Block:
    """A piece of an SQL file, with comment lines of the form "-- TAG: VALUE"."""

    name: str
    text: str

    def tags(self, tag: str) -> list[str]:
        return re.findall(rf"^-- {tag}: (.*)$", self.text, re.MULTILINE)

    def tag(self, tag: str, default: str = "") -> str:
        return next(iter(self.tags(tag)), default)

    @property
    def sql(self) -> str:
        """The text without its comment lines and its last semicolon."""
        return re.sub(r"(?m)^--.*$", "", self.text).strip().removesuffix(";")


def read_blocks(path: Path, kind: str, other_kinds: Iterable[str] = ()) -> list[Block]:
    """The blocks that start at a line "-- KIND: NAME".  One ends where any kind starts."""
    start = rf"(?m)^-- ({'|'.join([kind, *other_kinds])}): (\w+)\n"
    parts = re.split(start, path.read_text(encoding="utf-8"))[1:]
    triples = zip(parts[::3], parts[1::3], parts[2::3])
    return [Block(name, text) for found, name, text in triples if found == kind]
