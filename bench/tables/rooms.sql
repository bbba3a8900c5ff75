-- The parents of notes.sql.
CREATE UNLOGGED TABLE rooms AS SELECT i AS room, i % 500 AS owner, 'room ' || i AS title FROM generate_series(1, :rows / 20) i;
ALTER TABLE rooms ADD PRIMARY KEY (room);
CREATE INDEX ON rooms (owner);
CREATE INDEX ON rooms (title);
VACUUM ANALYZE rooms;
