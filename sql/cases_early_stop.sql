-- Runs each case under every plan, and compares its rows with the right ones.
\! "$PG_ABS_SRCDIR/test/cases/check" "$PG_ABS_SRCDIR/test/cases/early_stop.sql"
