dnl Nothing here knows of csspgo:
dnl   autoreconf -i && pgo="gcc $(pkg-config --cflags csspgo) -fplugin-arg-csspgo"
dnl   ./configure CC="$pgo-instrument" LDFLAGS="$(pkg-config --libs csspgo)" && make
dnl   profgen-lite record -o app.prof -- ./app 10000 && make distclean
dnl   ./configure CC="$pgo-profile=$PWD/app.prof" && make
AC_INIT([app], [1.0])
AM_INIT_AUTOMAKE([foreign subdir-objects])
AC_PROG_CC
AC_CHECK_FUNCS([strtoul])
AC_CHECK_SIZEOF([long])
AC_CONFIG_HEADERS([config.h])
AC_CONFIG_FILES([Makefile])
AC_OUTPUT
