-- The meters that have readings, by one descent of the index for each, and then a NULL.
-- needs: readings
CREATE OR REPLACE RECURSIVE VIEW meters_by_hand(meter) AS
    SELECT min(meter) FROM readings
    UNION ALL SELECT (SELECT min(meter) FROM readings r WHERE r.meter > m.meter) FROM meters_by_hand m WHERE m.meter IS NOT NULL;
