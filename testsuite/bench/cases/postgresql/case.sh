# shellcheck shell=bash disable=SC2034
ABOUT="PostgreSQL 15's backend, in single-user mode"
FRESH_ONLY=1
LAUNCHER=single-user
TRAINING=(training.sql 2)
TIMING=(timing.sql 4)
SHORT=(timing.sql 1)
LONG=(timing.sql 20)

# Debian keeps only its latest minor release.
postgresql_sources() {
  debian_upstream postgresql-15 '15.*' 'config*' GNUmakefile.in Makefile contrib src
}

configure_postgresql() {
  "$1/configure" --without-readline --without-zlib --disable-thread-safety "${@:2}"
}

# The times of the files tell Make that the generated ones are up to date.
prepare() {
  local tree
  tree=$(postgresql_sources)
  cp -a "$tree"/* new
  rm -r new/{contrib,src/{bin,pl,test,backend/po}}
}

build() {
  configure_postgresql "$SRC"
  make -C src/backend generated-headers
  make -j"$BUILD_JOBS" -C src/port libpgport_srv.a
  make -j"$BUILD_JOBS" -C src/common libpgcommon_srv.a
  # That target would add the clients' copies of both libraries.
  make -j"$BUILD_JOBS" -C src/backend --assume-old=submake-libpgport postgres
  ln -s src/backend/postgres app
}

# All that stands round a backend: initdb, psql, the modules, the shared files and the test suite.
install_postgresql() {
  local suite=src/test/regress
  configure_postgresql "$1" --prefix="$PWD/pgsql" --disable-rpath CFLAGS=-O0
  make -j"$(nproc)" -C src install
  mkdir regress
  cp -r "$1/$suite"/{data,expected,parallel_schedule,resultmap,sql} $suite/{pg_regress,*.so} regress
}

# Each run copies the cluster, so it keeps one database and a short log.
create_cluster() (
  # shellcheck source=inputs/scratch.sh
  source "$HERE/inputs/scratch.sh"
  LD_LIBRARY_PATH=$1/lib unprivileged "$1/bin/initdb" --no-locale --encoding=UTF8 --no-sync \
    --username=bench --wal-segsize=1 "$SCRATCH/cluster"
  echo 'DROP DATABASE postgres' |
    unprivileged "$1/bin/postgres" --single -F -D "$SCRATCH/cluster" template1
  cp -r "$SCRATCH/cluster" .
  chmod -R a+rX cluster
)

prepare_inputs() {
  local tree installed cluster
  tree=$(postgresql_sources)
  installed=$(cached tools/postgresql install_postgresql "$tree")
  cluster=$(cached tools/postgresql-cluster create_cluster "$installed/pgsql")
  cp -a "$installed"/{pgsql,regress} "$cluster/cluster" "$HERE"/inputs/* inputs
  awk -v seed=12345 -v customers=1500 -f "$HERE/shop.awk" >inputs/training.sql
  awk -v seed=987654 -v customers=2000 -f "$HERE/shop.awk" >inputs/timing.sql
}
