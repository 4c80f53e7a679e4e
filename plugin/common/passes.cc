#include "plugin/common/passes.h"

namespace csspgo {
namespace {

const char *const plugin_name = "csspgo";

class timed_scope {
public:
  timed_scope() {
    if (g_timer)
      g_timer->push_client_item(plugin_name);
  }
  ~timed_scope() {
    if (g_timer)
      g_timer->pop_client_item();
  }
};

template <typename Base> class pass : public Base {
public:
  pass(opt_pass_type type, const char *name, std::function<unsigned(function *)> work)
      : Base({type, name, OPTGROUP_INLINE, TV_NONE, 0, 0, 0, 0, 0}, g), work(std::move(work)) {}

  bool gate(function *) final { return !seen_error(); }

  unsigned execute(function *fun) final {
    const timed_scope timed;
    return work(fun);
  }

private:
  const std::function<unsigned(function *)> work;
};

class link_pass : public ipa_opt_pass_d {
public:
  explicit link_pass(const char *name)
      : ipa_opt_pass_d({IPA_PASS, name, OPTGROUP_INLINE, TV_NONE, 0, 0, 0, 0, 0}, g, nullptr,
                       run<&link_hooks::write>, run<&link_hooks::read>, nullptr, nullptr, nullptr,
                       0, nullptr, nullptr) {}

  unsigned execute(function *) final {
    run<&link_hooks::work>();
    return 0;
  }

  static inline link_hooks hooks; /* GCC passes no data to them. */

private:
  template <auto hook> static void run() {
    const timed_scope timed;
    if (hooks.*hook && !seen_error())
      (hooks.*hook)();
  }
};

class watched_pass : public gimple_opt_pass {
public:
  watched_pass(opt_pass *inner, std::function<std::function<void()>(function *)> before)
      : gimple_opt_pass(*inner, g), inner(inner), before(std::move(before)) {}

  bool gate(function *fun) final { return inner->gate(fun); }

  unsigned execute(function *fun) final {
    const std::function<void()> after = (timed_scope(), before(fun));
    const unsigned todo = inner->execute(fun);
    const timed_scope timed;
    if (after)
      after();
    return todo;
  }

private:
  opt_pass *const inner;
  const std::function<std::function<void()>(function *)> before;
};

void place_pass(opt_pass *pass, pass_place place) {
  register_pass_info info = {pass, place.pass, 1, place.side};
  register_callback(plugin_name, PLUGIN_PASS_MANAGER_SETUP, nullptr, &info);
}

} // namespace

void add_unit_pass(const char *name, pass_place place, std::function<void()> work) {
  auto execute = [work = std::move(work)](function *) {
    work();
    return 0U;
  };
  place_pass(new pass<simple_ipa_opt_pass>(SIMPLE_IPA_PASS, name, execute), place);
}

void add_function_pass(opt_pass_type type, const char *name, pass_place place,
                       std::function<unsigned(function *)> work) {
  if (type == RTL_PASS)
    place_pass(new pass<rtl_opt_pass>(type, name, std::move(work)), place);
  else
    place_pass(new pass<gimple_opt_pass>(type, name, std::move(work)), place);
}

void add_link_pass(const char *name, pass_place place, link_hooks hooks) {
  link_pass::hooks = std::move(hooks);
  place_pass(new link_pass(name), place);
}

void watch_pass(opt_pass *pass, std::function<std::function<void()>(function *)> before) {
  place_pass(new watched_pass(pass, std::move(before)), {PASS_POS_REPLACE, pass->name});
}

void before_each_function_pass(std::function<void(const char *, function *)> work) {
  on_event(PLUGIN_PASS_EXECUTION, [work = std::move(work)](void *data) {
    const auto *pass = static_cast<const opt_pass *>(data);
    if (pass->type == GIMPLE_PASS && cfun && cfun->cfg && !(cfun->curr_properties & PROP_rtl))
      work(pass->name, cfun);
  });
}

void on_event(plugin_event event, std::function<void(void *)> work) {
  using handler = std::function<void(void *)>;
  register_callback(
      plugin_name, event, [](void *data, void *self) { (*static_cast<handler *>(self))(data); },
      new handler(std::move(work)));
}

} // namespace csspgo
