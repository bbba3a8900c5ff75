CREATE EXTENSION timescaledb;
CREATE EXTENSION topn;

CREATE TABLE devices AS SELECT * FROM unnest('{2,5,10,77}'::int[]) dev;

-- Ten devices over six days, without the third day, which gapfill must supply.
CREATE TABLE ordinary (dev int NOT NULL, ts timestamptz NOT NULL, val int);
INSERT INTO ordinary
SELECT abs(hashint4(i)) % 10, timestamptz '2025-01-01 00:00+00' + i * interval '2 minutes', i * 997 % 5003
FROM generate_series(0, 4319) i WHERE i / 720 <> 2;
CREATE INDEX ON ordinary (dev, ts DESC);

-- Makes a hypertable of those rows, with the same index.  Compresses the chunks that end by a date.
CREATE PROCEDURE make_hypertable(name text, chunk interval, segment_by text, compress_until timestamptz)
LANGUAGE plpgsql AS $$
BEGIN
    EXECUTE format('CREATE TABLE %I (LIKE ordinary INCLUDING INDEXES)', name);
    PERFORM create_hypertable(name::regclass, by_range('ts', chunk));
    EXECUTE format('INSERT INTO %I TABLE ordinary', name);
    EXECUTE format('ALTER TABLE %I SET (timescaledb.compress, timescaledb.compress_segmentby = %L,
                                        timescaledb.compress_orderby = ''ts DESC'')', name, segment_by);
    PERFORM compress_chunk(c) FROM show_chunks(name::regclass, older_than => compress_until) c;
END $$;

CALL make_hypertable('hypertable', '1 day', 'dev', '2024-01-01');
CALL make_hypertable('compressed', '1 day', 'dev', '2030-01-01');
CALL make_hypertable('unsegmented', '1 day', '', '2030-01-01');

-- Plain and compressed chunks, and compressed ones with late rows, which alone are in their indexes.
CALL make_hypertable('partly_compressed', '1 day', 'dev', '2025-01-06 00:00+00');
INSERT INTO partly_compressed VALUES
    (2, '2025-01-01 05:00:01+00', -1), (10, '2025-01-02 05:00:02+00', 6000), (5, '2025-01-02 06:00:03+00', 6003);

-- With a single chunk, a plan has no node for the hypertable itself.
CALL make_hypertable('one_late_row', '1000 days', 'dev', '2030-01-01');
INSERT INTO one_late_row VALUES (2, '2025-01-02 05:00:01+00', 6000);
SELECT format('CREATE VIEW chunk_by_name AS TABLE %s', c) FROM show_chunks('one_late_row') c \gexec

VACUUM ANALYZE;
