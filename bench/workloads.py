"""Reads the workloads of a suite from its SQL files, whose headers explain the tags."""

import re
from dataclasses import dataclass, field, replace
from pathlib import Path

HERE = Path(__file__).resolve().parent
NEVER_SLOWER = 0.91  # 1.1 times stock's time


@dataclass(frozen=True)
class Block:
    """A tagged piece of an SQL file."""

    name: str
    text: str

    def tags(self, tag: str) -> list[str]:
        return re.findall(rf"^-- {tag}: (.*)$", self.text, re.MULTILINE)

    def tag(self, tag: str, default: str = "") -> str:
        return next(iter(self.tags(tag)), default)

    @property
    def sql(self) -> str:
        return re.sub(r"(?m)^--.*$", "", self.text).strip().removesuffix(";")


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
    export: str = ""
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


def table_file(name: str) -> Path:
    return HERE / "tables" / f"{name}.sql"


def read_blocks(file: str, kind: str) -> list[Block]:
    text = (HERE / file).read_text(encoding="utf-8")
    parts = re.split(r"(?m)^-- (workload|shape|way): (\w+)\n", text)[1:]
    triples = zip(parts[::3], parts[1::3], parts[2::3])
    return [Block(name, body) for found, name, body in triples if found == kind]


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
        export=block.tag("export"),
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


def read_reference() -> list[Workload]:
    return [plain_workload(block) for block in read_blocks("reference.sql", "workload")]


def read_shapes(every_way: bool) -> list[Workload]:
    workloads = []
    ways = read_blocks("ways.sql", "way")
    for shape in read_blocks("shapes.sql", "shape"):
        listed = shape.tag("ways", "row_number").split()
        for way in ways:
            if way.name in listed or (every_way and fits(way, shape)):
                workloads += per_protocol(shaped_workload(shape, way), shape)
    for block in read_blocks("shapes.sql", "workload"):
        workload = replace(plain_workload(block), targets=[Target(NEVER_SLOWER)])
        workloads += per_protocol(workload, block)
    return workloads
