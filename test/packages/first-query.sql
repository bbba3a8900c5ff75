CREATE EXTENSION topn;

CREATE TABLE sales (category text, name text, sold int);
INSERT INTO sales VALUES ('fruit', 'apple', 30), ('fruit', 'pear', 50), ('fruit', 'quince', NULL),
                         ('tools', 'saw', 7), ('tools', 'hammer', 2);

SELECT category, name FROM (
    SELECT *, is_first() OVER (PARTITION BY category ORDER BY sold DESC NULLS LAST) AS best FROM sales) s
WHERE best;
