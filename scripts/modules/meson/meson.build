# Copy this folder to subprojects/csspgo; see "Build systems" in csspgo(7).  It gives csspgo_dep,
# and the commands `record` and `staleness` for run_target.
project('csspgo', 'c', meson_version: '>=0.58')

mode = get_option('mode')
profile = meson.global_source_root() / get_option('profile')

if mode == 'off'
  csspgo_dep = declare_dependency()
else
  compiler = meson.get_compiler('c').cmd_array()
  machine = run_command(compiler, '-dumpmachine', check: true).stdout().strip()
  version = run_command(compiler, '-dumpversion', check: true).stdout().strip()
  installed = dependency(f'csspgo-@machine@-@version@', method: 'pkg-config',
    not_found_message: 'csspgo is not installed for this compiler: run "make install GCC=' +
                       compiler[-1] + '" in its sources, or set PKG_CONFIG_PATH')
  folder = installed.get_variable('libdir').replace('\\ ', ' ')
  profgen = installed.get_variable('profgen').replace('\\ ', ' ')

  flags = [f'-fplugin=@folder@/csspgo.so', f'-idirafter@folder@/../../../include']
  # Without counters, the linker takes it only for a program that calls csspgo_reset or csspgo_dump.
  libraries = [folder / 'libcsspgo-rt.a']
  if mode == 'instrument'
    options = ['instrument']
    libraries = ['-Wl,-u,__csspgo_load'] + libraries
    record = [profgen, 'record', '-o', profile, '--']
  else
    options = [f'profile=@profile@', 'persist-staleness'] + get_option('options')
    staleness = [profgen, 'staleness', '--profile', profile]
  endif
  foreach option : options
    flags += f'-fplugin-arg-csspgo-@option@'
  endforeach
  csspgo_dep = declare_dependency(compile_args: flags, link_args: libraries)
endif

refuse = [find_program('sh'), '-c', 'echo "This target needs -Dcsspgo:mode=$0" >&2; exit 1']
record = get_variable('record', refuse + 'instrument')
staleness = get_variable('staleness', refuse + 'use')
