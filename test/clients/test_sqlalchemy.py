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
