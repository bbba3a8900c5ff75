-- Reads the server's CSV log, whose path is in :log, and fails if topn raised an internal error.
SET auto_explain.log_min_duration = -1;
SET topn.enable = off;
SET statement_timeout = '5min';
SELECT format('CREATE TEMP TABLE log (%s)', string_agg(format('c%s text', i), ', ')) FROM generate_series(1, 26) i \gexec
COPY log FROM :'log' (FORMAT csv);
-- sqlsmith reads the catalog in one session, and sends its queries, after a stray ROLLBACK, in another.
CREATE TEMP VIEW entries AS
    SELECT c12 AS severity, c13 AS state, c14 AS message, c20 AS query
    FROM log WHERE c6 IN (SELECT c6 FROM log WHERE c13 = '25P01');

SELECT format('%s queries finished, %s of them with a node; %s were refused, %s with an internal error',
              count(*) FILTER (WHERE message LIKE 'duration:%'), count(*) FILTER (WHERE message LIKE '%Custom Scan (Group%'),
              count(*) FILTER (WHERE severity = 'ERROR'), count(*) FILTER (WHERE state LIKE 'XX%'))
FROM entries;

DO $$
DECLARE
    suspect record;
BEGIN
    ASSERT EXISTS (SELECT FROM entries WHERE message LIKE '%Custom Scan (Group%'), 'no query used a node';
    FOR suspect IN SELECT * FROM entries WHERE state LIKE 'XX%' LOOP
        BEGIN
            SET LOCAL ROLE smith;
            EXECUTE suspect.query;
            RAISE 'no error';
        EXCEPTION WHEN OTHERS THEN
            ASSERT SQLSTATE LIKE 'XX%', format(E'only topn raises "%s" in\n%s', suspect.message, suspect.query);
        END;
    END LOOP;
END $$;
