from datetime import datetime

import pytest
from sqlalchemy import ForeignKey, NullPool, and_, create_engine, func, select
from sqlalchemy.orm import (
    DeclarativeBase,
    Mapped,
    Session,
    aliased,
    joinedload,
    mapped_column,
    relationship,
    selectinload,
    subqueryload,
)


class Base(DeclarativeBase):
    pass


class Blog(Base):
    __tablename__ = "blog"
    id: Mapped[int] = mapped_column(primary_key=True)
    name: Mapped[str]


class Post(Base):
    __tablename__ = "post"
    id: Mapped[int] = mapped_column(primary_key=True)
    blog_id: Mapped[int] = mapped_column(ForeignKey("blog.id"))
    published: Mapped[datetime]
    title: Mapped[str]


# A row-limited relationship: the bound stands in the join condition, as a parameter.
place = func.row_number().over(partition_by=Post.blog_id, order_by=Post.published.desc())
numbered = select(Post, place.label("place")).subquery()
NumberedPost = aliased(Post, numbered)
Blog.latest_posts = relationship(
    NumberedPost,
    primaryjoin=and_(NumberedPost.blog_id == Blog.id, numbered.c.place <= 3),
    order_by=numbered.c.place,
    viewonly=True,
)


@pytest.fixture
def connection():
    engine = create_engine("postgresql+psycopg://", poolclass=NullPool)
    with engine.connect() as connection:
        yield connection


@pytest.fixture(params=["custom", "generic"])
def driver(request, connection):
    """psycopg prepares a query that it sees often, and its plan may then lose sight of N."""
    driver = connection.connection.driver_connection
    if request.param == "generic":
        driver.prepare_threshold = 0
        driver.execute("SET plan_cache_mode = force_generic_plan")
    return driver


@pytest.mark.parametrize("loader", [selectinload, joinedload, subqueryload])
def test_row_limited_relationship(check, connection, loader):
    query = select(Blog).options(loader(Blog.latest_posts)).order_by(Blog.id)

    def load():
        with Session(connection) as session:
            return [
                (blog.id, [(post.id, post.published, post.title) for post in blog.latest_posts])
                for blog in session.scalars(query).unique()
            ]

    check(load, 51)


FEW_BLOGS = Blog.name.in_(["Blog 7", "Blog 30", "Empty"])
newest = select(Post.blog_id, func.max(Post.published).label("published"))
newest = newest.group_by(Post.blog_id).subquery()
latest = (
    select(Post).distinct(Post.blog_id).order_by(Post.blog_id, Post.published.desc()).subquery()
)
numbered_join = (
    select(Blog.name, Post.id, place.label("place")).join(Post).where(FEW_BLOGS).subquery()
)

# Each query, and its number of rows.
QUERIES = {
    "distinct values": (select(Post.blog_id).distinct().order_by(Post.blog_id), 50),
    "count of distinct values": (select(func.count(Post.blog_id.distinct())), 1),
    "both ends": (
        select(Post.blog_id, func.min(Post.published), func.max(Post.published))
        .group_by(Post.blog_id)
        .order_by(Post.blog_id),
        50,
    ),
    "join to the maximum": (
        select(Post.id)
        .join(newest, and_(Post.blog_id == newest.c.blog_id, Post.published == newest.c.published))
        .order_by(Post.id),
        50,
    ),
    "parents pick groups of max": (
        select(Blog.id, newest.c.published)
        .outerjoin(newest, newest.c.blog_id == Blog.id)
        .where(FEW_BLOGS)
        .order_by(Blog.id),
        3,
    ),
    "parents pick groups of DISTINCT ON": (
        select(Blog.id, latest.c.title)
        .outerjoin(latest, latest.c.blog_id == Blog.id)
        .where(FEW_BLOGS)
        .order_by(Blog.id),
        3,
    ),
    "parents pick groups of a ranking": (
        select(Blog.id, NumberedPost.id)
        .outerjoin(Blog.latest_posts)
        .where(FEW_BLOGS)
        .order_by(Blog.id, NumberedPost.id),
        2 * 3 + 1,
    ),
    "groups from a subquery": (
        select(latest.c.id)
        .where(latest.c.blog_id.in_(select(Blog.id).where(FEW_BLOGS)))
        .order_by(latest.c.id),
        2,
    ),
    "ranking over a join": (
        select(numbered_join).where(numbered_join.c.place <= 4).order_by(numbered_join.c.id),
        2 * 4,
    ),
    "page": (
        select(numbered.c.id)
        .where(numbered.c.place == 1, numbered.c.blog_id > 20)
        .order_by(numbered.c.blog_id)
        .limit(10),
        10,
    ),
    "page through a join": (
        select(Blog.name, latest.c.id)
        .join(latest, latest.c.blog_id == Blog.id)
        .where(Blog.id < 40)
        .order_by(Blog.id.desc())
        .limit(10),
        10,
    ),
}


@pytest.mark.parametrize("name", QUERIES)
def test_query(check, connection, name):
    query, count = QUERIES[name]
    check(lambda: connection.execute(query).all(), count, any_node_without_index=True)
