/* Files that people give in place of a profile. */
#ifndef CSSPGO_FORMAT_BYTES_MISTAKEN_H
#define CSSPGO_FORMAT_BYTES_MISTAKEN_H

#include "profile/model/base.h"

/* What DATA is and what to do about it, to follow "not a profile but"; NULL if it is not known. */
const char *mistaken_kind(const void *data, size_t size);

#endif
