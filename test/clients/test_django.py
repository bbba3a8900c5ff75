import django
import pytest
from django.apps import AppConfig
from django.conf import settings
from django.db import connection, models
from django.db.models import Count, Max, Min, Prefetch, Q, Window
from django.db.models.functions import DenseRank, Rank, RowNumber


class Blogs(AppConfig):
    """Only the models of an installed app can be queried through a reverse relation."""

    name = __name__
    label = "blogs"


settings.configure(
    INSTALLED_APPS=[f"{__name__}.Blogs"],
    DATABASES={"default": {"ENGINE": "django.db.backends.postgresql", "NAME": "postgres"}},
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


def check_rows(check, rows, count):
    check(lambda: list(rows.all()), count, any_node_without_index=True)


@pytest.mark.parametrize(
    "aggregates",
    [
        [Max("published")],
        [Min("published"), Max("published")],
        [Max("published", filter=Q(stars__gte=100))],
    ],
    ids=["max", "both ends", "filtered"],
)
def test_extremes_per_group(check, aggregates):
    named = {f"extreme{i}": aggregate for i, aggregate in enumerate(aggregates)}
    check_rows(check, Post.objects.values("blog").annotate(**named).order_by("blog"), BLOGS)


def test_distinct_values(check):
    check_rows(check, Post.objects.values_list("blog").distinct().order_by("blog"), BLOGS)


def test_count_of_distinct_values(check):
    blogs = Count("blog", distinct=True)
    check(lambda: [Post.objects.aggregate(n=blogs)], 1, any_node_without_index=True)


def test_parents_annotated_with_a_maximum(check):
    blogs = Blog.objects.filter(name__in=["Blog 7", "Blog 30", "Empty"]).order_by("id")
    check_rows(check, blogs.annotate(latest=Max("posts__published")).values_list(), 3)


def test_ranking_over_a_join(check):
    posts = ranked(RowNumber, "-published").filter(blog__name__startswith="Blog 1", place__lte=2)
    check_rows(check, posts.order_by("id").values_list("id", "blog__name"), 11 * 2)


def test_groups_from_a_subquery(check):
    posts = Post.objects.filter(blog__in=Blog.objects.filter(name__startswith="Blog 1"))
    check_rows(check, posts.order_by("blog_id", "-published").distinct("blog_id").values_list(), 11)


@pytest.mark.parametrize(
    ("after", "order"), [(Q(blog__gt=20), "blog_id"), (Q(blog__lt=40), "-blog_id")]
)
def test_page_of_latest_rows(check, after, order):
    latest = Post.objects.filter(after).order_by(order, "-published").distinct("blog_id")
    check_rows(check, latest.values_list()[:10], 10)
