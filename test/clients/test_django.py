import django
import pytest
from django.conf import settings
from django.db import connection, models
from django.db.models import Prefetch, Window
from django.db.models.functions import DenseRank, Rank, RowNumber

settings.configure(
    DATABASES={"default": {"ENGINE": "django.db.backends.postgresql", "NAME": "postgres"}}
)
django.setup()

BLOGS = 50  # those that have posts


class Blog(models.Model):
    id = models.IntegerField(primary_key=True)
    name = models.TextField()

    class Meta:
        app_label = "blogs"
        db_table = "blog"


class Post(models.Model):
    id = models.IntegerField(primary_key=True)
    blog = models.ForeignKey(Blog, models.CASCADE, related_name="posts")
    published = models.DateTimeField()
    stars = models.IntegerField()
    title = models.TextField()

    class Meta:
        app_label = "blogs"
        db_table = "post"


@pytest.fixture(params=[False, True], ids=["literals", "parameters"])
def driver(request):
    connection.settings_dict["OPTIONS"]["server_side_binding"] = request.param
    connection.connect()
    yield connection.connection
    connection.close()


def prefetched(blogs, posts):
    blogs = blogs.prefetch_related(Prefetch("posts", posts, to_attr="page"))
    return [(blog.id, post.id, post.published, post.title) for blog in blogs for post in blog.page]


def ranked(ranking, order):
    return Post.objects.annotate(place=Window(ranking(), partition_by="blog", order_by=order))


def test_sliced_prefetch(check):
    blogs, posts = Blog.objects.order_by("id"), Post.objects.order_by("-published")
    check(lambda: prefetched(blogs, posts[:3]), BLOGS * 3)


def test_sliced_prefetch_of_later_pages(check):
    blogs, posts = Blog.objects.order_by("id"), Post.objects.order_by("published")
    check(lambda: prefetched(blogs[20:30], posts[5:10]), 10 * 5)


def test_sliced_prefetch_with_a_filter(check):
    blogs, posts = Blog.objects.order_by("id"), Post.objects.order_by("-published")
    check(lambda: prefetched(blogs, posts.filter(stars__gte=100)[:3]), BLOGS * 3)


def test_filter_on_row_number(check):
    latest = ranked(RowNumber, "-published").filter(place=1).order_by("blog")
    check(lambda: list(latest.values_list()), BLOGS)


@pytest.mark.parametrize(("ranking", "kept"), [(Rank, 4), (DenseRank, 6)])
def test_filter_on_a_ranking_with_ties(check, ranking, kept):
    best = ranked(ranking, "-stars").filter(place__lte=3).order_by("id")
    check(lambda: list(best.values_list()), BLOGS * kept)


def test_distinct_on(check):
    latest = Post.objects.order_by("blog_id", "-published").distinct("blog_id")
    check(lambda: list(latest.values_list()), BLOGS)
