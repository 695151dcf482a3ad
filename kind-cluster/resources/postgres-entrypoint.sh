#!/bin/sh
# Starts PostgreSQL with the settings that the official image takes.
set -eu
: "${PGDATA:?}" "${POSTGRES_USER:=postgres}" "${POSTGRES_DB:=$POSTGRES_USER}" "${POSTGRES_PASSWORD:=}"
: "${POSTGRES_HOST_AUTH_METHOD:=scram-sha-256}"
export POSTGRES_USER POSTGRES_DB

sql() { psql --no-psqlrc --quiet --set ON_ERROR_STOP=1 --username "$POSTGRES_USER" "$@"; }

create_cluster() {
    if [ -z "$POSTGRES_PASSWORD" ] && [ "$POSTGRES_HOST_AUTH_METHOD" != trust ]; then
        echo "Set POSTGRES_PASSWORD, or POSTGRES_HOST_AUTH_METHOD=trust." >&2
        exit 1
    fi
    # shellcheck disable=SC2086 # The variable holds several arguments.
    printf '%s\n' "${POSTGRES_PASSWORD:-unused}" | initdb --username "$POSTGRES_USER" --pwfile /dev/stdin --auth trust \
        --encoding UTF8 --no-locale --no-sync --no-instructions --set 'listen_addresses=*' ${POSTGRES_INITDB_ARGS-}
    echo "host all all all $POSTGRES_HOST_AUTH_METHOD" >>"$PGDATA/pg_hba.conf"
}

# No TCP meanwhile, so that no client sees a half-made database.
fill_cluster() {
    pg_ctl --silent --options "-c listen_addresses='' -c fsync=off" start
    [ "$POSTGRES_DB" = postgres ] || createdb --username "$POSTGRES_USER" -- "$POSTGRES_DB"
    for file in /docker-entrypoint-initdb.d/*; do
        case $file in
        *.sql) sql --dbname "$POSTGRES_DB" --file "$file" ;;
        *.sql.gz) gunzip -c "$file" | sql --dbname "$POSTGRES_DB" ;;
        *.sh) sh -e "$file" ;;
        esac
    done
    pg_ctl --silent --mode fast stop
}

case ${1-} in -*) set -- postgres "$@" ;; esac
[ "${1-}" = postgres ] || exec "$@"

mkdir -p "$PGDATA"
if [ "$(id -u)" = 0 ]; then
    chown -R postgres:postgres "$PGDATA"
    exec su -p -s /bin/sh -- postgres "$0" "$@"
fi
chmod 700 "$PGDATA"
if [ ! -s "$PGDATA/PG_VERSION" ]; then
    create_cluster
    fill_cluster
fi
exec "$@"
