-- 50 blogs of 1,000 posts each: groups large enough for a node to win on cost.
-- Within a blog "published" is unique and each value of "stars" occurs twice.
CREATE TABLE blog (id int PRIMARY KEY, name text NOT NULL);
INSERT INTO blog SELECT i, 'Blog ' || i FROM generate_series(1, 50) i;

CREATE TABLE post (
    id        int PRIMARY KEY,
    blog_id   int NOT NULL,
    published timestamptz NOT NULL,
    stars     int NOT NULL,
    title     text NOT NULL
);
INSERT INTO post
SELECT i, 1 + i % 50,
       timestamptz '2025-01-01 00:00+00' + (i * 7919 % 250007) * interval '1 minute',
       i / 50 * 31 % 500, md5(i::text)
FROM generate_series(0, 49999) i;

-- The index that Django gives every foreign key.  It does not order a blog's posts.
CREATE INDEX ON post (blog_id);

-- The parent without children that every outer join must keep.
INSERT INTO blog VALUES (0, 'Empty');

ANALYZE blog, post;
