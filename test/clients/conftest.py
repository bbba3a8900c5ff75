"""Runs each ORM query with and without topn, and reads the plan that the server really used.

The server is a throw-away one that preloads topn and auto_explain.  The extension is never
created, and the planner's settings are the defaults.
"""

import sys
from pathlib import Path

import psycopg
import pytest

sys.path.insert(0, str(Path(__file__).resolve().parents[2] / "scripts" / "lib"))
from topn_tools import nodes_in


@pytest.fixture(scope="session")
def admin():
    with psycopg.connect(autocommit=True) as connection:
        connection.execute(Path(__file__).with_name("schema.sql").read_text())
        yield connection


@pytest.fixture(scope="session", params=["GroupLimit", "GroupSkip"])
def node(request, admin):
    """The node to expect: GroupSkip while fitting indexes exist, and GroupLimit otherwise."""
    admin.execute("DROP INDEX IF EXISTS by_published, by_stars")
    if request.param == "GroupSkip":
        admin.execute("CREATE INDEX by_published ON post (blog_id, published)")
        admin.execute("CREATE INDEX by_stars ON post (blog_id, stars)")
    return request.param


@pytest.fixture
def check(node, driver):
    """check(load, count): load() gives stock's rows, count of them, by way of the node.

    Where several nodes could do without the fitting indexes, any_node_without_index accepts each.
    Each test module supplies "driver", the psycopg connection under its ORM.
    """
    plans = []
    driver.add_notice_handler(lambda notice: plans.append(notice.message_primary))
    driver.execute("SET auto_explain.log_min_duration = 0")
    driver.execute("SET auto_explain.log_level = notice")

    def run(load):
        # A prepared statement keeps its plan when a setting changes.
        driver.execute("DISCARD PLANS")
        plans.clear()
        rows = load()
        # A query with parameters is logged only when the next statement closes its portal.
        driver.execute("SHOW topn.enable")
        plan = "\n".join(plans)
        return rows, nodes_in(plan), plan

    def compare(load, count, any_node_without_index=False):
        rows, nodes, plan = run(load)
        driver.execute("SET topn.enable = off")
        stock_rows, stock_nodes, stock_plan = run(load)

        assert not stock_nodes, stock_plan
        assert len(stock_rows) == count
        assert rows == stock_rows
        if any_node_without_index and node == "GroupLimit":
            assert nodes, plan
        else:
            assert node in nodes, plan

    return compare
