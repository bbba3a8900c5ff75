"""Reads the workloads of a suite from its SQL file.  README.md explains the tags."""

import re
from dataclasses import dataclass, field, replace
from pathlib import Path

from topn_tools import Block, read_blocks

HERE = Path(__file__).resolve().parent
NEVER_SLOWER = 0.91  # 1.1 times stock's time
KINDS = ("workload", "baseline", "shape")


@dataclass(frozen=True)
class Target:
    ratio: float
    against: str = "stock"
    is_goal: bool = False


@dataclass(frozen=True)
class Workload:
    name: str
    sql: str
    stock: str  # the workload that stock PostgreSQL runs in its place
    targets: list[Target] = field(default_factory=list)
    must_prune: bool = False  # has a higher target if it keeps few of many rows
    before: list[str] = field(default_factory=list)
    index: str = ""
    tie_proof: str = ""
    protocol: str = ""  # pgbench's, if pgbench times it
    builtin: str = ""
    check: str = ""
    engines: list[str] = field(default_factory=list)
    engines_run: str = ""  # the workload that they run in its place
    is_baseline: bool = False  # is only ever run by stock PostgreSQL, for another workload
    title: str = ""

    @property
    def tables(self) -> list[str]:
        """The files of tables/ that it reads; small.sql makes small_40 and its like."""
        text = " ".join([self.sql, *self.before])
        names = re.findall(r"(?:FROM|JOIN) ([a-z_]*[a-z])", text)
        return [name for name in names if table_file(name).exists()]

    @property
    def tie_proof_sql(self) -> str:
        return re.sub(r"^SELECT .*? FROM \(", f"SELECT {self.tie_proof} FROM (", self.sql, count=1)


@dataclass(frozen=True)
class Suite:
    name: str
    rows: int
    bytes_per_row: int  # in all its tables and indexes
    profile: str
    workloads: list[Workload]


def explainable(sql: str) -> str:
    """EXPLAIN takes no COPY, but it takes the query inside."""
    return sql.removeprefix("COPY").removesuffix("TO '/dev/null'")


def table_file(name: str) -> Path:
    return HERE / "tables" / f"{name}.sql"


def table_source(name: str) -> Block:
    return Block(name, table_file(name).read_text(encoding="utf-8"))


def read_target(text: str, is_goal: bool) -> Target:
    ratio, _, against = text.partition(" against ")
    return Target(float(ratio), against or "stock", is_goal)


def plain_workload(block: Block) -> Workload:
    targets = [
        read_target(text, tag == "goal") for tag in ("target", "goal") for text in block.tags(tag)
    ]
    return Workload(
        block.name,
        block.sql,
        stock=block.tag("stock", block.name),
        targets=targets,
        index=block.tag("index"),
        tie_proof=block.tag("tie-proof"),
        builtin=block.tag("builtin"),
        before=block.tags("before"),
        check=block.tag("check"),
        engines=block.tag("engines").split(),
        engines_run=block.tag("engines-run", block.name),
        title=block.tag("title"),
    )


def shaped_workload(shape: Block, way: Block) -> Workload:
    def fill(template: str) -> str:
        return template.format(
            shape=shape.sql,
            group=shape.tag("group", "g"),
            n=shape.tag("n", "3"),
            summary=shape.tag("summary", "sum(id)"),
        )

    sorts = bool(way.tag("sorts")) and not shape.tag("pgbench")
    own_target = shape.tag("target") if sorts else ""
    return Workload(
        f"{shape.name}/{way.name}",
        fill(way.sql),
        stock=f"{shape.name}/{way.tag('stock', way.name)}",
        targets=[Target(float(own_target or NEVER_SLOWER))],
        must_prune=sorts and not own_target,
        before=shape.tags("before") + [fill(sql) for sql in way.tags("before")],
        index=shape.tag("index"),
    )


def per_protocol(workload: Workload, block: Block) -> list[Workload]:
    return [
        replace(workload, name=f"{workload.name}/{p}", stock=f"{workload.stock}/{p}", protocol=p)
        for p in block.tag("pgbench").split()
    ] or [workload]


def fits(way: Block, shape: Block) -> bool:
    if shape.tag("k") == "tied" or (way.tags("before") and shape.tag("pgbench")):
        return False
    return shape.tag("k") == "time" or not way.name.startswith("session")


def read_suite(name: str, every_way: bool) -> Suite:
    path = HERE / "suites" / f"{name}.sql"
    workloads = []
    for shape in read_blocks(path, "shape", KINDS):
        listed = shape.tag("ways", "row_number").split()
        for way in read_blocks(HERE / "ways.sql", "way"):
            if way.name in listed or (every_way and fits(way, shape)):
                workloads += per_protocol(shaped_workload(shape, way), shape)
    for block in read_blocks(path, "workload", KINDS):
        workloads += per_protocol(plain_workload(block), block)
    for block in read_blocks(path, "baseline", KINDS):
        workloads.append(replace(plain_workload(block), is_baseline=True))
    tag = Block(name, path.read_text(encoding="utf-8")).tag
    return Suite(name, int(tag("rows")), int(tag("bytes-per-row")), tag("profile"), workloads)
