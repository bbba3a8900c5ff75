# shellcheck shell=bash
# Assertions for the checks that drive servers through psql.

# shellcheck source=scripts/lib/server.sh
source "$(dirname "${BASH_SOURCE[0]}")/../scripts/lib/server.sh"

# shellcheck disable=SC2034
parallel_options='-c parallel_setup_cost=0 -c parallel_tuple_cost=0 -c min_parallel_table_scan_size=0'

# sql [PSQL_OPTION]...: prints bare values, and stops at the first error.
sql() {
    psql -XqAt -v ON_ERROR_STOP=1 "$@"
}

# expect DESCRIPTION EXPECTED COMMAND...: the command must succeed and print what is expected.
expect() {
    local actual
    actual=$("${@:3}") || actual="exit status $?"
    "$project_root/test/watch-log" true || die "$1: the server logged a fault"
    [[ $actual == "$2" ]] || die "$1: expected \"$2\", got \"$actual\""
    echo "ok  $1"
}

load_workload() {
    sql -f "$project_root/test/workload.sql"
}

# Checks the workload under each node, and prints a digest of its answers.
answers() {
    sql -c 'SELECT checked_answers()'
}
