-- The Makefile protects the unrelated extension that is also named topn.
\! "$PG_ABS_SRCDIR/test/install-guard"
