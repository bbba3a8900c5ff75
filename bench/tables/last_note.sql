-- The latest note of each room.
-- needs: notes
CREATE OR REPLACE VIEW last_note AS
    SELECT * FROM (SELECT *, row_number() OVER (PARTITION BY room ORDER BY sent DESC) rn FROM notes) s WHERE rn = 1;
