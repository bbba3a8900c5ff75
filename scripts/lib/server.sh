# shellcheck shell=bash
# Throw-away PostgreSQL servers with topn, for a bash script under "set -euo pipefail".
#
#   source scripts/lib/server.sh
#   stage_topn                          # for PG_CONFIG; its programs come first on PATH
#   init_server main
#   start_server main work_mem=8MB      # PGHOST, PGPORT, PGUSER and PGDATA now lead to it
#
# Sourcing this file makes the directory $scratch and takes the EXIT trap, which stops every
# server and removes it.  Server NAME has its socket in $scratch/NAME, beside data/ and server.log.

project_root=$(realpath "$(dirname "${BASH_SOURCE[0]}")/../..")
# shellcheck source=scripts/lib/packages.sh
source "$project_root/scripts/lib/packages.sh"

# These would lead a client past PGHOST to some other server.
unset PGHOSTADDR PGSERVICE

# PostgreSQL refuses to run as root.
as_server_user() {
    if ((EUID == 0)); then
        (cd "$scratch" && setpriv --reuid=nobody --regid="$(id -g nobody)" --clear-groups "$@")
    else
        (cd "$scratch" && "$@")
    fi
}

# move_conda_program FILE PREFIX: conda writes the prefix into each program, over a long
# placeholder, and that defeats PostgreSQL's own relocation.  Write the new one in the same way.
move_conda_program() {
    OLD=$2 ROOT=$staged_root perl -0777 -pi -e '
        $room = length $ENV{ROOT};
        s{(\Q$ENV{OLD}\E/(?:bin|lib|share)[\w/]*\0)\0{$room}}{$ENV{ROOT}$1}g' "$1"
}

# Mirrors the installation of PG_CONFIG, without any topn, and puts the mirror's programs first on
# PATH.  Sets $staged_root, under which its files have their usual paths, and $staged_bindir.
stage_postgres() {
    local option directory program prefix
    find_postgres
    prefix=$(dirname "$("$PG_CONFIG" --bindir)")
    staged_root=$(mktemp -d "$scratch/install.XXXXXX")
    staged_bindir=$staged_root$("$PG_CONFIG" --bindir)
    for option in --bindir --pkglibdir --sharedir --includedir-server; do
        directory=$("$PG_CONFIG" "$option")
        mkdir -p "$staged_root$directory"
        cp -Rsf "$directory/." "$staged_root$directory"
    done
    # These find the rest of the installation from their own real path, so a link will not do.
    for program in postgres initdb pg_ctl pg_config pg_upgrade; do
        cp --remove-destination "$("$PG_CONFIG" --bindir)/$program" "$staged_bindir"
        [[ ! -d $prefix/conda-meta ]] || move_conda_program "$staged_bindir/$program" "$prefix"
    done
    find "$staged_root" -type l \( -name 'topn.*' -o -name 'topn--*' \) -delete
    chmod -R a+rX "$staged_root"
    [[ $("$staged_bindir/pg_config" --sharedir) == "$staged_root"/* ]] ||
        die "the installation of $PG_CONFIG does not work from another directory"
    export PATH=$staged_bindir:$PATH
}

# Builds topn for PG_CONFIG and installs it in a new mirror.  Each installation and set of flags
# has its own directory under build/, so that switching between them is safe and quick.
stage_topn() {
    local build file
    stage_postgres
    build=$project_root/build/$(postgres_major "$PG_CONFIG")-$(
        { "$PG_CONFIG" && echo "${COPT-}"; } | cksum | cut -d' ' -f1)
    mkdir -p "$build"
    (
        flock 9
        cd "$project_root" || exit
        find "$build" -type l -delete
        for file in Makefile exports.txt topn.control topn--*.sql $(find src -name '*.[ch]'); do
            mkdir -p "$build/$(dirname "$file")"
            ln -s "$project_root/$file" "$build/$file"
        done
        PATH=$("$PG_CONFIG" --bindir):$PATH make -s -j"$(nproc)" -C "$build" install \
            PG_CONFIG="$PG_CONFIG" DESTDIR="$staged_root" >&2
    ) 9>"$build/lock"
}

# Makes the private directory of server NAME, for a data/ that initdb or pg_basebackup will fill.
make_server_directory() {
    mkdir -m 700 "$scratch/$1"
    ((EUID != 0)) || chown nobody "$scratch/$1"
}

# init_server NAME [INITDB_OPTION]...
init_server() {
    make_server_directory "$1"
    as_server_user initdb --pgdata="$scratch/$1/data" --username=postgres --auth=trust \
        --encoding=UTF8 --locale=C.UTF-8 --no-sync "${@:2}" >/dev/null
}

# Points clients at server NAME.
use_server() {
    export PGHOST=$scratch/$1 PGDATA=$scratch/$1/data PGUSER=postgres PGDATABASE=postgres
    PGPORT=$(sed -n 4p "$PGDATA/postmaster.pid")
    export PGPORT
}

# start_server NAME [SETTING=VALUE]...: the settings last until the server is stopped.
start_server() {
    local directory=$scratch/$1 setting options=
    for setting in listen_addresses= port=5432 "unix_socket_directories=$directory" fsync=off "${@:2}"; do
        options+=" -c '${setting//\'/\'\\\'\'}'" # pg_ctl hands its options to a shell
    done
    as_server_user pg_ctl start --silent --pgdata="$directory/data" \
        --log="$directory/server.log" --options="$options" </dev/null || {
        tail "$directory/server.log" >&2
        return 1
    }
    use_server "$1"
}

# stop_server NAME [MODE]
stop_server() {
    as_server_user pg_ctl stop --silent --pgdata="$scratch/$1/data" --mode="${2:-fast}"
}

remove_scratch() {
    local directory
    trap '' INT TERM HUP PIPE
    for directory in "$scratch"/*/; do
        # A client sees only a lost connection, and the log is about to go.
        grep -shE -A1 'TRAP:|PANIC:|terminated by signal' "$directory/server.log" >&2 || true
        if [[ -f $directory/data/postmaster.pid ]]; then
            stop_server "$(basename "$directory")" immediate || true
        fi
    done
    rm -rf "$scratch"
}

scratch=$(mktemp -d -t topn.XXXXXX)
trap remove_scratch EXIT
chmod 755 "$scratch"
