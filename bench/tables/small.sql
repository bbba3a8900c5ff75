-- Tables on which planning and start-up are much of the time, whatever the size of the others.
-- needs: narrow
SELECT format('CREATE UNLOGGED TABLE small_%s AS SELECT i AS id, pick(i, 1, 8) AS few,'
              ' pick(i, 2, 1000) * 100000 + i AS score FROM generate_series(1, %1$s) i', size),
       format('VACUUM (FREEZE, ANALYZE) small_%s', size)
FROM unnest('{40,1500,20000}'::int[]) size \gexec
