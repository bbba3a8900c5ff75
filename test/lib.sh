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
    sql -f "$project_root/test/workload.sql" -f "$project_root/test/workload-1.1.sql"
}

# Prints the extension's window functions and aggregates that no view calls.
uncalled_functions() {
    sql <<'END'
SELECT p.oid::regprocedure FROM pg_proc p JOIN pg_depend member ON member.objid = p.oid AND member.deptype = 'e'
WHERE p.prokind IN ('a', 'w') AND NOT EXISTS (SELECT FROM pg_depend WHERE refobjid = p.oid AND classid = 'pg_rewrite'::regclass)
END
}

# Checks the workload under each node, and prints a digest of its answers.
answers() {
    sql -c 'SELECT checked_answers()'
}

# require_extension NAME: stops unless the installation of PG_CONFIG has it.
require_extension() {
    has_extension "$1" ||
        die "$1 is not installed for $PG_CONFIG. Install it, or set PG_CONFIG to an installation that has it."
}

has_extension() {
    find_postgres
    [[ -f $("$PG_CONFIG" --sharedir)/extension/$1.control ]]
}

passed=0 failed=0

# tally DESCRIPTION COMMAND...: shows what the command prints, and goes on if it fails.
tally() {
    local output
    if output=$("${@:2}" 2>&1); then
        printf 'ok    %-60s %s\n' "$1" "$output"
        passed=$((passed + 1))
    else
        printf 'FAIL  %s\n%s\n' "$1" "$output"
        failed=$((failed + 1))
    fi
}

# Fails if a command of tally did.
report_tally() {
    echo "$passed passed, $failed failed"
    ((failed == 0))
}

# same_answers_for TABLE [FILE]...: runs test/same-answers on readings.sql and the files.
same_answers_for() {
    "$project_root/test/same-answers" "$1" "$project_root/test/readings.sql" "${@:2}"
}

# plans_node NAME TABLE [FILE]...: the same, and that node must be among those planned.
plans_node() {
    local nodes
    nodes=$(same_answers_for "${@:2}" --nodes) && echo "$nodes" && [[ $nodes == *$1* ]]
}
