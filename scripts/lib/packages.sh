# shellcheck shell=bash
# Installs what the scripts need on Debian and Ubuntu, and names it elsewhere.

die() {
    echo "${0##*/}: $*" >&2
    exit 1
}

as_root() {
    if ((EUID == 0)); then "$@"; else sudo "$@"; fi
}

# install_packages PACKAGE...: installs those that are missing, and upgrades none of the others.
install_packages() {
    local package missing=()
    command -v apt-get >/dev/null || die "install the equivalent of these Debian packages: $*"
    for package; do
        [[ $(dpkg-query -Wf '${db:Status-Status}' "$package" 2>/dev/null) == installed ]] ||
            missing+=("$package")
    done
    ((${#missing[@]})) || return 0
    echo "Installing missing packages: ${missing[*]}" >&2
    as_root apt-get update -qq >&2
    as_root env DEBIAN_FRONTEND=noninteractive \
        apt-get install -qqy --no-install-recommends "${missing[@]}" >&2
}

# need PROGRAM [PACKAGE]: installs the package unless the program is on PATH.
need() {
    command -v "$1" >/dev/null || install_packages "${2:-$1}"
}

# The major version of the newest installed Debian server, or else of the distribution's own.
debian_postgres_major() {
    local major
    major=$(compgen -G '/usr/lib/postgresql/*/bin/postgres' | cut -d/ -f5 | sort -n | tail -n1) || true
    if [[ -z $major ]]; then
        as_root apt-get update -qq >&2
        major=$(apt-cache depends postgresql | sed -n 's/.* postgresql-\([0-9]*\)$/\1/p')
    fi
    echo "$major"
}

require_supported_major() {
    (($1 >= 15 && $1 <= 18)) ||
        die "topn needs PostgreSQL 15 to 18, not $1. Install one of those" \
            "(https://www.postgresql.org/download/), and set PG_CONFIG to its pg_config."
}

# postgres_major PG_CONFIG
postgres_major() {
    "$1" --version | sed 's/^PostgreSQL \([0-9]*\).*/\1/'
}

can_build_and_serve() {
    [[ -f $("$1" --includedir-server 2>/dev/null)/postgres.h && -x $("$1" --bindir)/postgres ]]
}

# Makes PG_CONFIG the path of a pg_config that has a server, headers and a compiler.
find_postgres() {
    local major compiler
    PG_CONFIG=${PG_CONFIG:-pg_config}
    if ! can_build_and_serve "$PG_CONFIG"; then
        if [[ $PG_CONFIG != pg_config ]] || ! command -v apt-get >/dev/null; then
            die "$PG_CONFIG leads to no PostgreSQL server with development files." \
                "Install both, for version 15 to 18, with a C compiler, and set PG_CONFIG."
        fi
        major=$(debian_postgres_major)
        require_supported_major "$major"
        install_packages gcc libc6-dev "postgresql-$major" "postgresql-server-dev-$major"
        PG_CONFIG=/usr/lib/postgresql/$major/bin/pg_config
    fi
    require_supported_major "$(postgres_major "$PG_CONFIG")"
    PG_CONFIG=$(realpath -s "$(command -v "$PG_CONFIG")")

    # conda-forge's compiler lives beside its server.
    read -r compiler _ < <("$PG_CONFIG" --cc)
    PATH=$("$PG_CONFIG" --bindir):$PATH command -v "$compiler" >/dev/null ||
        install_packages gcc libc6-dev
    need make
}

# conda_environment PREFIX PACKAGE...: installs conda-forge's packages there, unless that was done.
conda_environment() {
    [[ ! -d $1/bin ]] || return 0
    command -v micromamba >/dev/null || die "install micromamba, which fetches these: ${*:2}"
    echo "Installing from conda-forge into $1: ${*:2}" >&2
    micromamba create --quiet --yes --override-channels --channel conda-forge --prefix "$@" >&2
}
