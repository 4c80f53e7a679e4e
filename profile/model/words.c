#include "profile/model/words.h"

#include "profile/model/profile.h"

const char *const layout_words[] = {
    [LAYOUT_FLAT] = "flat", [LAYOUT_NESTED] = "nested", [LAYOUT_CS] = "cs", NULL};
const char *const source_words[] = {[SOURCE_FOREIGN] = "foreign",
                                    [SOURCE_SAMPLES] = "samples",
                                    [SOURCE_COUNTERS] = "counters",
                                    NULL};
