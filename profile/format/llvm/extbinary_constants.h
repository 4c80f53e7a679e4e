/* The numbers that extbinary's reader and writer agree on. */
#ifndef CSSPGO_FORMAT_LLVM_EXTBINARY_CONSTANTS_H
#define CSSPGO_FORMAT_LLVM_EXTBINARY_CONSTANTS_H

#include <stdint.h>

/* "SPROF42" and a byte for the format. */
#define EXTBINARY_MAGIC UINT64_C(0x5350524f46343204)
#define RAW_BINARY_MAGIC UINT64_C(0x5350524f463432ff)
enum { EXTBINARY_VERSION = 103, TABLE_ENTRY_SIZE = 32 };

enum section_type {
  SECTION_SUMMARY = 1,
  SECTION_NAMES = 2,
  SECTION_SYMBOL_LIST = 3,
  SECTION_OFFSETS = 4,
  SECTION_METADATA = 5,
  SECTION_CONTEXTS = 6,
  SECTION_RECORDS = 32,
  SECTION_NOTES = 0x43535047, /* Ours: "CSPG". */
};

/* The low half of a section's flags; the high half depends on its type. */
enum { SECTION_COMPRESSED = 1 };

enum {
  SUMMARY_PARTIAL = 1,
  SUMMARY_CS = 2,
  SUMMARY_FLOW_SENSITIVE = 4,
  SUMMARY_PREINLINED = 16,
  SUMMARY_HAS_VTABLES = 32,
};
enum { NAMES_MD5 = 1, NAMES_FIXED_LENGTH = 2, NAMES_HAVE_UNIQ = 4 };
enum { OFFSETS_BY_CONTEXT = 1 };
enum { METADATA_CHECKSUMS = 1, METADATA_ATTRIBUTES = 2 };

/* Against compression bombs: what a file may hold for each of its bytes, and what any file may.
   The writer pads a file that compresses better. */
enum {
  EXPANDED_PER_BYTE = 200,
  ALWAYS_EXPANDED = 16 << 20,
  CONTEXTS_PER_BYTE = 4,
  ALWAYS_CONTEXTS = 1 << 18,
};

/* In SECTION_NOTES, this and a number say which record the next notes are about.  Records and
   their inlinees count from 0 in the order of the file. */
#define RECORD_NOTE "#| record "

#endif
