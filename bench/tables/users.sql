-- The other side of joins.
-- needs: narrow
CREATE UNLOGGED TABLE users AS
SELECT i AS user_id, pick(i, 8, 200)::int AS country FROM generate_series(0, :rows / 50) i;
ALTER TABLE users ADD PRIMARY KEY (user_id);
VACUUM (FREEZE, ANALYZE) users;
