#include "profile/format/bytes/buffer.h"
#include "profile/format/bytes/cursor.h"
#include "testsuite/unit/unit.h"

START_TEST(numbers_of_every_width_come_back) {
  g_autoptr(GString) out = buffer_new();
  for (int pass = 0; pass < 2; pass++) {
    struct cursor in = cursor_over(out->str, out->len);
    for (int i = 0; i < 64 * 4; i++) {
      const uint64_t magnitude = (UINT64_C(1) << i / 4) - i % 2;
      const uint64_t value = i & 2 ? ~magnitude : magnitude;
      if (pass == 0) {
        buffer_uleb(out, value);
        buffer_sleb(out, (int64_t)value);
        buffer_u64(out, value);
      } else {
        ck_assert_uint_eq(cursor_uleb(&in), value);
        ck_assert_int_eq(cursor_sleb(&in), (int64_t)value);
        ck_assert_uint_eq(cursor_u64(&in), value);
      }
    }
    ck_assert(cursor_ok(&in) && !cursor_remaining(&in));
  }
}
END_TEST

START_TEST(known_bytes) {
  struct cursor in = cursor_over("\xe5\x8e\x26\xc0\xbb\x78\x34\x12hi", 11);
  ck_assert_uint_eq(cursor_uleb(&in), 624485);
  ck_assert_int_eq(cursor_sleb(&in), -123456);
  ck_assert_uint_eq(cursor_u16(&in), 0x1234);
  ck_assert_str_eq(cursor_string(&in), "hi");
}
END_TEST

START_TEST(the_first_problem_is_kept_with_its_offset) {
  struct cursor in = cursor_over("abcdefg", 7);
  cursor_u16(&in);
  struct cursor part = cursor_take(&in, 3);
  ck_assert_uint_eq(cursor_u32(&part), 0);
  ck_assert(!cursor_join(&in, &part));
  ck_assert_str_eq(cursor_string(&in), "");
  g_autoptr(GError) error = NULL;
  ck_assert(!cursor_check(&in, "f", "names", &error));
  ck_assert_str_eq(error->message, "f: offset 2 of names: the data is truncated");
}
END_TEST

START_TEST(oversized_numbers_and_counts_fail) {
  struct cursor wide = cursor_over("\xff\xff\xff\xff\xff\xff\xff\xff\xff\x02", 10);
  ck_assert(!cursor_uleb(&wide) && !cursor_ok(&wide));
  struct cursor many = cursor_over("\x02xyz", 4);
  ck_assert(!cursor_count(&many, 2) && !cursor_ok(&many));
}
END_TEST

void add_tests(TCase *tests) {
  tcase_add_test(tests, numbers_of_every_width_come_back);
  tcase_add_test(tests, known_bytes);
  tcase_add_test(tests, the_first_problem_is_kept_with_its_offset);
  tcase_add_test(tests, oversized_numbers_and_counts_fail);
}
