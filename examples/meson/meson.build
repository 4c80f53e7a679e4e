#   mkdir subprojects && cp -r "$(pkg-config --variable=meson_subproject csspgo)" subprojects/csspgo
#   meson setup training -Dcsspgo:mode=instrument
#   meson compile -C training profile             # writes app.prof; commit it
#   meson setup build && meson compile -C build
#   meson compile -C build staleness
project('app', 'c', default_options: ['buildtype=release'])

pgo = subproject('csspgo', default_options: ['profile=app.prof'])
app = executable('app', 'src/main.c', 'src/collatz.c', dependencies: pgo.get_variable('csspgo_dep'))

run_target('profile', command: [pgo.get_variable('record'), app, '10000'])
run_target('staleness', command: [pgo.get_variable('staleness'), '--max-stale=20', app])
