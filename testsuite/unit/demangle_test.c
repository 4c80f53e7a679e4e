#include "profile/model/demangle.h"
#include "testsuite/unit/unit.h"

static const struct {
  const char *name, *version_free;
} cases[] = {
    {"", ""},
    {"main", "main"},
    {"helper.part.0", "helper"},
    {"_ZL6helperi.__uniq.123", "helper(int)"},
    {"_Zbroken", "_Zbroken"},
    {"_ZN3fmt3v116detail5writeEi", "fmt::detail::write(int)"},
    {"_ZN8nlohmann16json_abi_v3_11_35parseEv", "nlohmann::parse()"},
    {"_ZN4absl12lts_202301253CatEv", "absl::Cat()"},
    {"_ZNSt3__14sortEv", "std::sort()"},
    {"_Z4nameB5cxx11RNSt7__cxx114listIiEE", "name(std::list<int>&)"},
    {"_ZN3geo4vec33dotEv", "geo::vec3::dot()"},
    {"_ZN3api2v2Ev", "api::v2()"},
};

START_TEST(versions_are_left_out) {
  g_autofree char *name = version_free_name(cases[_i].name);
  ck_assert_str_eq(name, cases[_i].version_free);
}
END_TEST

START_TEST(a_name_that_expands_exponentially_stays_mangled) {
  g_autoptr(GString) name = g_string_new("_Z1f1AIiiE");
  for (const char *id = "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZ"; *id; id++) {
    g_string_append_printf(name, "S_IS%c_S%c_E", *id, *id);
    g_autofree char *demangled = demangled_name(name->str);
    if (*id == '0')
      ck_assert_str_eq(demangled, "f(A<int, int>, A<A<int, int>, A<int, int> >)");
    if (*id == 'Z')
      ck_assert_str_eq(demangled, name->str);
  }
}
END_TEST

void add_tests(TCase *tests) {
  tcase_add_loop_test(tests, versions_are_left_out, 0, G_N_ELEMENTS(cases));
  tcase_add_test(tests, a_name_that_expands_exponentially_stays_mangled);
}
