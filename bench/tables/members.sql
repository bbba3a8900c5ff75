-- One row for each user of events.sql.
CREATE UNLOGGED TABLE members AS
SELECT i AS user_id, 'user-' || i AS name, 'country-' || abs(hashint8extended(i, 8)) % 50 AS country
FROM generate_series(0, :rows / 50 - 1) i;
ALTER TABLE members ADD PRIMARY KEY (user_id);
VACUUM ANALYZE members;
