#include "profile/model/base.h"

bool fail(GError **error, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  const GQuark domain = g_quark_from_static_string("csspgo");
  g_propagate_error(error, g_error_new_valist(domain, 0, format, arguments));
  va_end(arguments);
  return false;
}

uint64_t count_scale(uint64_t count, uint64_t numerator, uint64_t denominator) {
  if (!denominator)
    return 0;
  const __uint128_t scaled = ((__uint128_t)count * numerator + denominator / 2) / denominator;
  return scaled > UINT64_MAX ? UINT64_MAX : (uint64_t)scaled;
}
