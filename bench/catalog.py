"""Makes the tables, views and indexes that workloads need, and keeps them for later ones."""

import zlib

from formats import progress
from server import Server
from workloads import Workload, table_source


def checksum(text: str) -> str:
    return f"{zlib.crc32(text.encode()):08x}"


class Catalog:
    """A table stays until its file changes."""

    def __init__(self, server: Server) -> None:
        self.server = server
        self.ready: set[str] = set()
        server.psql("CREATE TABLE IF NOT EXISTS built (name text PRIMARY KEY, checksum text)")

    def for_relations(self, statement: str, pattern: str, kinds: str) -> str:
        """A psql script that runs the statement for each relation whose name matches."""
        return (
            f"SELECT format($${statement}$$, relname) FROM pg_class"
            f" WHERE relnamespace = '{self.server.schema}'::regnamespace AND relname ~ '{pattern}'"
            f" AND relkind = ANY ('{{{kinds}}}') \\gexec\n"
        )

    def warm(self, pattern: str) -> None:
        if self.server.profile != "defaults":
            self.server.psql(self.for_relations("SELECT pg_prewarm(%L)", pattern, "r,i"))

    def make_table(self, name: str) -> None:
        if name in self.ready:
            return
        source = table_source(name)
        for needed in source.tags("needs"):
            self.make_table(needed)
        family, version = f"^{name}(_[0-9]+)?$", checksum(source.text)
        # A view may have gone with its table, or with the extension.
        built = f"SELECT checksum FROM built WHERE name = '{name}'"
        built += f" AND EXISTS (SELECT FROM pg_tables WHERE tablename ~ '{family}')"
        if self.server.psql(built) != version:
            progress(f"making {name}")
            self.server.psql(
                f"DELETE FROM built WHERE name = '{name}';"
                + self.for_relations("DROP TABLE IF EXISTS %I CASCADE", family, "r,p")
                + self.for_relations("DROP VIEW %I", family, "v")
                + f"{source.text}INSERT INTO built VALUES ('{name}', '{version}');"
            )
        self.warm(family)
        self.ready.add(name)

    def make_index(self, definition: str) -> str:
        name = f"optional_{checksum(definition)}"
        if name not in self.ready:
            progress(f"making an index on {definition}")
            create = f"CREATE INDEX IF NOT EXISTS {name} ON {definition}"
            self.server.psql(create, "maintenance_work_mem=1GB")
            self.warm(f"^{name}")
            self.ready.add(name)
        return name

    def prepare(self, workload: Workload) -> str:
        """Make what it needs.  Return the script that starts a transaction of its own."""
        for name in workload.tables:
            self.make_table(name)
        index = workload.index and self.make_index(f"{workload.tables[0]} ({workload.index})")
        # The transaction never commits, so the other indexes are only hidden.
        hide = self.for_relations("DROP INDEX %I", f"^(?!{index}$)optional_", "i")
        return hide + "".join(f"{sql};\n" for sql in workload.before)
