#include "profile/model/guid.h"

#include <inttypes.h>
#include <md5.h>
#include <string.h>

static bool parse_guid(const char *name, uint64_t *guid) {
  return g_ascii_isdigit(*name) && g_ascii_string_to_unsigned(name, 10, 0, UINT64_MAX, guid, NULL);
}

bool name_is_guid(const char *name) {
  uint64_t guid;
  return parse_guid(name, &guid);
}

static gboolean has_guid_name(void *function, void *value G_GNUC_UNUSED, void *data G_GNUC_UNUSED) {
  return name_is_guid(((const struct function *)function)->name);
}

bool profile_has_guids(const struct profile *profile) {
  return profile->source == SOURCE_FOREIGN &&
         g_hash_table_find(profile->functions, has_guid_name, NULL);
}

uint64_t name_guid(const char *name) {
  uint64_t guid;
  if (parse_guid(name, &guid))
    return guid;
  MD5_CTX md5;
  uint8_t digest[MD5_DIGEST_LENGTH];
  MD5Init(&md5);
  MD5Update(&md5, (const uint8_t *)name, strlen(name));
  MD5Final(digest, &md5);
  memcpy(&guid, digest, sizeof guid);
  return GUINT64_FROM_LE(guid);
}

const char *guid_name(const struct profile *profile, uint64_t guid) {
  char digits[24];
  g_snprintf(digits, sizeof digits, "%" PRIu64, guid);
  return profile_intern(profile, digits);
}
