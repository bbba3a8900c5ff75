-- The tables of "pgbench -S".
\! pgbench --initialize --quiet --unlogged-tables 2>/dev/null
