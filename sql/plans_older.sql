-- Which older spellings are rewritten, and why the others are not.  A case with no line under it
-- does not look like one at all.
\! "$PG_ABS_SRCDIR/test/cases/rewrites" "$PG_ABS_SRCDIR/test/cases/older.sql"
