/* Nothing of GCC but `error` may be used here: it could be missing, or have another layout. */
#include "plugin/version.h"

#include "plugin-version.h"

#include <dlfcn.h>

/* How GCC was configured, but for paths: conda rewrites those in the headers and not in GCC. */
static std::string settings_of(const plugin_gcc_version &version) {
  g_auto(GStrv) words = g_strsplit(version.configuration_arguments, " ", -1);
  std::string settings;
  for (char **word = words; *word; word++)
    if (!strchr(*word, '/'))
      settings += *word;
  return settings;
}

bool csspgo_is_built_for(const plugin_gcc_version *running) {
  return csspgo::is_our_gcc(*running);
}

namespace csspgo {

bool is_our_gcc(const plugin_gcc_version &running) {
  return strcmp(running.basever, gcc_version.basever) == 0 &&
         strcmp(running.datestamp, gcc_version.datestamp) == 0 &&
         strcmp(running.revision, gcc_version.revision) == 0 &&
         settings_of(running) == settings_of(gcc_version);
}

const char *own_file() {
  Dl_info found = {};
  dladdr(&gcc_version, &found);
  return found.dli_fname;
}

/* Each is lib/csspgo/TARGET-VERSION/csspgo.so.  A plugin that lies elsewhere has no others. */
static std::vector<std::string> installed_plugins() {
  g_autofree char *file = realpath(own_file(), nullptr);
  g_autofree char *own_folder = g_path_get_dirname(file ? file : "");
  g_autofree char *parent = g_path_get_dirname(own_folder);
  g_autoptr(GDir) folders =
      g_str_has_suffix(parent, "/lib/csspgo") ? g_dir_open(parent, 0, nullptr) : nullptr;
  std::vector<std::string> plugins;
  while (const char *folder = folders ? g_dir_read_name(folders) : nullptr)
    plugins.push_back(std::string(parent) + "/" + folder + "/csspgo.so");
  std::sort(plugins.begin(), plugins.end());
  return plugins;
}

int start_plugin_for(plugin_gcc_version *running, plugin_name_args *plugin) {
  for (const std::string &path : installed_plugins()) {
    void *other = dlopen(path.c_str(), RTLD_NOW | RTLD_LOCAL);
    void *fits = other ? dlsym(other, "csspgo_is_built_for") : nullptr;
    if (fits && reinterpret_cast<decltype(&csspgo_is_built_for)>(fits)(running))
      return reinterpret_cast<plugin_init_func>(dlsym(other, "plugin_init"))(plugin, running);
  }
  const char *driver = getenv("COLLECT_GCC");
  error("%qs was built for another GCC (%s), not for this build of %s; rebuild it with %<make "
        "GCC=%s%>",
        plugin->full_name, gcc_version.basever, running->basever, driver ? driver : "COMPILER");
  /* A failure returned from here would add a second, vaguer error to ours. */
  return 0;
}

} // namespace csspgo
