-- The latest order of each customer.
-- needs: orders
CREATE OR REPLACE VIEW latest_order AS
    SELECT * FROM (SELECT *, row_number() OVER (PARTITION BY customer ORDER BY placed DESC) rn FROM orders) s WHERE rn = 1;
