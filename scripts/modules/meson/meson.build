# Copy this folder to subprojects/csspgo; see "Build systems" in csspgo(7).  It gives csspgo_dep,
# its link_args, and the commands `record` and `staleness` for run_target.
project('csspgo', meson_version: '>=0.58')

mode = get_option('mode')
profile = meson.global_source_root() / get_option('profile')

if mode == 'off'
  link_args = []
  csspgo_dep = declare_dependency()
else
  # A subproject cannot ask for the project's languages.  Either compiler's plugin finds the other's.
  installed = dependency('', required: false)
  compilers = []
  foreach language : ['c', 'cpp']
    if not installed.found() and add_languages(language, required: false, native: false)
      compiler = meson.get_compiler(language).cmd_array()
      compilers += ' '.join(compiler)
      if meson.get_compiler(language).get_id() == 'gcc'
        machine = run_command(compiler, '-dumpmachine', check: true).stdout().strip()
        version = run_command(compiler, '-dumpversion', check: true).stdout().strip()
        installed = dependency(f'csspgo-@machine@-@version@', method: 'pkg-config', required: false)
      endif
    endif
  endforeach
  if not installed.found()
    error('csspgo is not installed for ' + ' or '.join(compilers) + ': run "make install GCC=COMPILER" ' +
          'in its sources, or set PKG_CONFIG_PATH; -Dcsspgo:mode=off builds without it')
  endif
  folder = installed.get_variable('libdir').replace('\\ ', ' ')
  profgen = installed.get_variable('profgen').replace('\\ ', ' ')

  flags = [f'-fplugin=@folder@/csspgo.so']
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
  # With -flto the link compiles too.
  link_args = flags + libraries
  csspgo_dep = declare_dependency(compile_args: flags + [f'-idirafter@folder@/../../../include'],
                                  link_args: link_args)
endif

refuse = [find_program('sh'), '-c', 'echo "This target needs -Dcsspgo:mode=$0" >&2; exit 1']
record = get_variable('record', refuse + ['instrument'])
staleness = get_variable('staleness', refuse + ['use'])
