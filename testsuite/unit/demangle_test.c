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

static const struct {
  const char *complete, *base;
  bool are_variants;
} structors[] = {
    {"_ZN1SC1Ev", "_ZN1SC2Ev", true},
    {"_ZN1SD1Ev", "_ZN1SD2Ev", true},
    {"_ZN1SC1IiEET_", "_ZN1SC2IiEET_", true},
    {"_ZN1SC1B3tagEv", "_ZN1SC2B3tagEv", true},
    {"_ZN3RC2IiEC1Ev", "_ZN3RC2IiEC2Ev", true},
    {"_ZN3RC1IiED1Ev", "_ZN3RC1IiED2Ev", true},
    {"_ZN1SC1E?", "_ZN1SC2E?", true},
    {"_ZN1S5getC1Ev", "_ZN1S5getC2Ev", false},
    {"_ZN4hash3MD1Ev", "_ZN4hash3MD2Ev", false},
    {"readC1E", "readC2E", false},
};

START_TEST(only_constructors_and_destructors_have_variants) {
  g_autoptr(GStringChunk) names = g_string_chunk_new(64);
  const char *complete = structors[_i].complete, *base = structors[_i].base;
  const bool are_variants = structors[_i].are_variants;
  ck_assert_pstr_eq(structor_name(complete, STRUCTOR_BASE, names), are_variants ? base : NULL);
  ck_assert_pstr_eq(structor_name(base, STRUCTOR_COMPLETE, names), are_variants ? complete : NULL);
  ck_assert_ptr_null(structor_name(base, STRUCTOR_BASE, names));
}
END_TEST

void add_tests(TCase *tests) {
  tcase_add_loop_test(tests, only_constructors_and_destructors_have_variants, 0,
                      G_N_ELEMENTS(structors));
  tcase_add_loop_test(tests, versions_are_left_out, 0, G_N_ELEMENTS(cases));
  tcase_add_test(tests, a_name_that_expands_exponentially_stays_mangled);
}
