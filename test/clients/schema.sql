-- 200 blogs of 1,000 posts each: groups large enough for a node to win on cost.
-- Within a blog "published" is unique and each value of "stars" occurs twice.
CREATE TABLE blog (id int PRIMARY KEY, name text NOT NULL);
INSERT INTO blog SELECT i, 'Blog ' || i FROM generate_series(1, 200) i;

CREATE TABLE post (
    id        int PRIMARY KEY,
    blog_id   int NOT NULL,
    published timestamptz NOT NULL,
    stars     int NOT NULL,
    title     text NOT NULL
);
INSERT INTO post
SELECT i, 1 + i % 200,
       timestamptz '2025-01-01 00:00+00' + (i * 7919 % 200003) * interval '1 minute',
       i / 200 * 31 % 500, md5(i::text)
FROM generate_series(0, 199999) i;

-- The index that Django gives every foreign key.  It does not order a blog's posts.
CREATE INDEX ON post (blog_id);

-- The parent without children that every outer join must keep.
INSERT INTO blog VALUES (0, 'Empty');

ANALYZE blog, post;
