#!/usr/bin/env bats
# What the modules cover, and the plugin on the link line, where -flto makes the machine code.
load ../common
load builds

setup_file() {
  product_make install PREFIX="$BATS_FILE_TMPDIR/prefix"
  use_prefix "$BATS_FILE_TMPDIR/prefix"
  cd "$BATS_FILE_TMPDIR" || return
  with_plugin -O2 "$ARG-instrument" "$ROOT"/examples/src/*.c "$BUILD/libcsspgo-rt.a" -o trainer
  profgen-lite record -o app.prof -- ./trainer 1000
}

setup() {
  cd "$BATS_TEST_TMPDIR" || return
  cp -r "$ROOT/examples/src" "$BATS_FILE_TMPDIR/app.prof" .
}

# linked_with_plugin LOG FILE...: the link of each FILE names the profile, and has run the plugin.
linked_with_plugin() {
  local file
  for file in "${@:2}"; do
    contains "$(grep -E -- "-o ([^ ]*/)?${file##*/}( |$)" "$1" | tail -1)" "$ARG-profile=$PWD/app.prof"
    contains "$(readelf -SW "$file")" .csspgo_probes
  done
}

cmake_project() {
  printf '%s\n' 'cmake_minimum_required(VERSION 3.24)' 'project(app C)' \
    'find_package(csspgo REQUIRED)' "$(cat)" >CMakeLists.txt
}

@test "CMake covers a library however it is linked, and none that is only mentioned" {
  cmake_project <<'END'
foreach(name optimized debug config listed1 listed2 chosen either or whole group1 group2 objects
        interface_objects linked_objects direct imported aliased private exists file property option
        not_bool not_if not_installed not_condition not_linked)
  file(WRITE ${CMAKE_BINARY_DIR}/${name}.c "")
  set(kind STATIC)
  if(name MATCHES objects)
    set(kind OBJECT)
  endif()
  add_library(lib_${name} ${kind} ${CMAKE_BINARY_DIR}/${name}.c)
endforeach()
add_library(ns::alias ALIAS lib_aliased)
add_library(outside INTERFACE IMPORTED)
target_link_libraries(outside INTERFACE lib_imported)
add_library(headers INTERFACE)
target_sources(headers INTERFACE $<TARGET_OBJECTS:lib_interface_objects>)
set_property(TARGET headers PROPERTY INTERFACE_LINK_LIBRARIES_DIRECT lib_direct)
target_link_libraries(lib_config PRIVATE $<$<NOT:$<BOOL:OFF>>:lib_private>)
target_link_libraries(lib_not_linked INTERFACE lib_property)
add_executable(app src/main.c $<TARGET_OBJECTS:lib_objects>)
csspgo_optimize(app)
target_link_libraries(app PRIVATE optimized lib_optimized debug lib_debug
  $<$<CONFIG:Release>:lib_config> "$<$<PLATFORM_ID:Linux>:lib_listed1;lib_listed2>"
  $<IF:$<BOOL:ON>,lib_chosen,lib_not_if> $<IF:$<CONFIG:Debug>,lib_either,lib_or>
  $<LINK_LIBRARY:WHOLE_ARCHIVE,lib_whole> $<LINK_GROUP:RESCAN,lib_group1,lib_group2>
  $<TARGET_OBJECTS:lib_linked_objects> headers outside $<BUILD_INTERFACE:$<1:ns::alias>>
  $<TARGET_NAME_IF_EXISTS:lib_exists> $<TARGET_FILE:lib_file>
  $<TARGET_PROPERTY:lib_not_linked,INTERFACE_LINK_LIBRARIES>
  $<$<BOOL:OFF>:lib_not_bool> $<INSTALL_INTERFACE:lib_not_installed>
  $<$<TARGET_EXISTS:lib_not_condition>:m>)
target_link_options(app PRIVATE LINKER:--whole-archive,$<TARGET_FILE:lib_option>,--no-whole-archive)
END
  cmake -B build -DCMAKE_BUILD_TYPE=Release -DCMAKE_EXPORT_COMPILE_COMMANDS=ON
  equals "$(jq -r '.[] | select(.command | contains("csspgo-profile=") | not) | .file' \
    build/compile_commands.json | sed 's|.*/||' | sort | xargs)" \
    "not_bool.c not_condition.c not_if.c not_installed.c not_linked.c"
}

@test "CMake links programs, shared libraries and modules with the plugin, and exports none of it" {
  cmake_project <<'END'
set(CMAKE_INTERPROCEDURAL_OPTIMIZATION ON)
add_library(shared SHARED src/collatz.c)
add_library(module MODULE src/collatz.c)
add_library(static STATIC src/collatz.c)
add_executable(app src/main.c)
target_link_libraries(app PRIVATE shared)
add_executable(outsider src/main.c)
add_executable(rival src/main.c)
target_link_libraries(outsider PRIVATE static)
target_link_libraries(rival PRIVATE static)
csspgo_optimize(app module static OPTIONS probes)
csspgo_optimize(rival)
install(TARGETS static shared EXPORT all DESTINATION lib)
install(EXPORT all DESTINATION lib)
END
  cp app.prof rival.prof
  cmake -B build -G Ninja -DCMAKE_BUILD_TYPE=Release
  ninja -C build -v >log
  linked_with_plugin log build/{app,libshared.so,libmodule.so}
  contains "$(grep -e '-o outsider ' log)" "$ARG-profile=$PWD/app.prof"
  runs_right build/app
  equals "$(grep -e '-o rival ' log | grep -o '[a-z]*\.prof')" rival.prof
  contains "$(ninja -C build -t query libmodule.so)" "| $PWD/app.prof"
  cmake --install build --prefix installed
  run -1 grep -rI csspgo installed
}

@test "CMake's training build reads what lies in the build folder, and writes only to its own" {
  cmake_project <<'END'
option(PROFILE "The project's own" OFF)
add_executable(app src/main.c src/collatz.c)
csspgo_optimize(app TRAIN app 1000)
END
  mkdir build
  printf '#!/bin/sh\necho emulated\nexec "$@"\n' >emulator
  printf '%s\n' 'set(CMAKE_SYSTEM_NAME Linux)' \
    "set(CMAKE_CROSSCOMPILING_EMULATOR sh $PWD/emulator)" >build/toolchain.cmake
  cmake -B build -G Ninja --toolchain "$PWD/build/toolchain.cmake" \
    -DCMAKE_RUNTIME_OUTPUT_DIRECTORY="$PWD/build"
  run -0 ninja -C build app-profile
  contains "$output" emulated
  [ ! -e build/app ]
  has_counters build/csspgo-training/app
}

@test "Meson links programs, shared libraries and modules with the plugin" {
  mkdir subprojects
  cp -r "$(pkg-config --variable=meson_subproject csspgo)" subprojects/csspgo
  cat >meson.build <<'END'
project('app', 'c', default_options: ['buildtype=release', 'b_lto=true'])
csspgo = subproject('csspgo', default_options: ['profile=app.prof'])
pgo = csspgo.get_variable('csspgo_dep')
shared = library('shared', 'src/collatz.c', dependencies: pgo.partial_dependency(compile_args: true),
                 link_args: csspgo.get_variable('link_args'))
import('pkgconfig').generate(shared)
shared_module('module', 'src/collatz.c', dependencies: pgo)
executable('app', 'src/main.c', link_with: shared, dependencies: pgo)
END
  meson setup build -Dcsspgo:options=probes --fatal-meson-warnings
  ninja -C build -v >log
  linked_with_plugin log build/{app,libshared.so,libmodule.so}
  runs_right build/app
  run -1 grep csspgo build/meson-private/shared.pc
  touch app.prof
  ninja -C build -v >log
  linked_with_plugin log build/{app,libshared.so,libmodule.so}
}

@test "Make links with the plugin, with GNU ld, gold and mold, and again for a new profile" {
  cp "$ROOT/examples/make/Makefile" .
  for linker in bfd gold mold; do
    touch app.prof
    make CFLAGS='-O2 -flto' LDFLAGS="-fuse-ld=$linker -Wl,--gc-sections" CSSPGO_OPTIONS=probes \
      csspgo-staleness >log
    linked_with_plugin log app
    contains "$(<log)" "100.00% apply exactly"
    runs_right ./app
  done
  LDFLAGS=-flto make csspgo-profile
  has_counters app
}

@test "pkg-config's csspgo-use has the flags of the compile and of the link" {
  use=(pkg-config --define-variable=profile="$PWD/app.prof" csspgo-use)
  read -ra compile < <("${use[@]}" --cflags)
  read -ra link < <("${use[@]}" --libs)
  edit_example
  "$GCC" -O2 -flto "${compile[@]}" "$ARG-probes" -c src/*.c
  echo "$GCC" ./*.o "${link[@]}" -o app >log
  bash log
  linked_with_plugin log app
  runs_right ./app
}

@test "libtool links programs, shared libraries and modules with a plugin that is part of CC" {
  cat >configure.ac <<'END'
AC_INIT([app], [1.0])
AM_INIT_AUTOMAKE([foreign subdir-objects])
LT_INIT
AC_CONFIG_FILES([Makefile])
AC_OUTPUT
END
  cat >Makefile.am <<'END'
bin_PROGRAMS = app
app_SOURCES = src/main.c
app_LDADD = libcollatz.la
lib_LTLIBRARIES = libcollatz.la module.la
libcollatz_la_SOURCES = src/collatz.c
module_la_SOURCES = src/collatz.c
module_la_LDFLAGS = -module -avoid-version
END
  autoreconf -i
  ./configure --disable-static CFLAGS='-O2 -flto' \
    CC="$GCC $(pkg-config --cflags csspgo) $ARG-profile=$PWD/app.prof $ARG-probes"
  make >log
  linked_with_plugin log .libs/{app,libcollatz.so.0.0.0,module.so}
  runs_right ./app
  touch app.prof
  make >log
  linked_with_plugin log .libs/{app,libcollatz.so.0.0.0,module.so}
}
