#include "profile/report/printing.h"

#include "profile/model/demangle.h"

#include <stdio.h>

char *printable_name(const char *name, bool demangle) {
  g_autofree char *demangled = demangle ? demangled_name(name) : NULL;
  g_autofree char *valid = g_utf8_make_valid(demangled ? demangled : name, -1);
  GString *printable = g_string_new(NULL);
  for (const char *at = valid; *at; at = g_utf8_next_char(at)) {
    const gunichar character = g_utf8_get_char(at);
    if (g_unichar_iscntrl(character))
      g_string_append_printf(printable, "\\x%02x", character);
    else
      g_string_append_unichar(printable, character);
  }
  return g_string_free(printable, false);
}

void json_add_count(json_object *object, const char *key, uint64_t count) {
  json_object_object_add(object, key, json_object_new_uint64(count));
}

void json_add_percent(json_object *object, const char *key, double percent) {
  char digits[G_ASCII_DTOSTR_BUF_SIZE];
  g_ascii_formatd(digits, sizeof digits, "%.4f", percent);
  json_object_object_add(object, key, json_object_new_double_s(percent, digits));
}

void json_add_flag(json_object *object, const char *key, bool flag) {
  json_object_object_add(object, key, json_object_new_boolean(flag));
}

void json_add_text(json_object *object, const char *key, const char *text) {
  g_autofree char *valid = g_utf8_make_valid(text, -1);
  json_object_object_add(object, key, json_object_new_string(valid));
}

json_object *json_add_array(json_object *object, const char *key) {
  json_object *array = json_object_new_array();
  json_object_object_add(object, key, array);
  return array;
}

json_object *json_append_function(json_object *array, const char *name) {
  json_object *object = json_object_new_object();
  g_autofree char *demangled = demangled_name(name);
  json_add_text(object, "name", name);
  json_add_text(object, "demangled", demangled);
  json_object_array_add(array, object);
  return object;
}

void json_print(json_object *object) {
  puts(json_object_to_json_string_ext(object, JSON_C_TO_STRING_PRETTY | JSON_C_TO_STRING_SPACED |
                                                  JSON_C_TO_STRING_NOSLASHESCAPE));
  json_object_put(object);
}
