-- The examples of README.md and docs/ print what those pages say.
\! "$PG_ABS_SRCDIR/test/doc-examples"
-- The check does notice an example that is wrong.
\! cd "$PG_ABS_SRCDIR" && test/doc-examples test/doc-examples-faults.md
