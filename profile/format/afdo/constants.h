/* The numbers that GCC's gcov-io.h and the AutoFDO tools agree on. */
#ifndef CSSPGO_FORMAT_AFDO_CONSTANTS_H
#define CSSPGO_FORMAT_AFDO_CONSTANTS_H

#define AFDO_MAGIC 0x67636461U
/* What create_gcov writes unless told otherwise.  The layout is that of version 1. */
#define AFDO_VERSION_OF_GCC_4_7 0x3430372aU

#define AFDO_TAG_SUMMARY 0xa8000000U
#define AFDO_TAG_NAMES 0xaa000000U
#define AFDO_TAG_FUNCTIONS 0xac000000U
#define AFDO_TAG_MODULES 0xae000000U
#define AFDO_TAG_WORKING_SETS 0xaf000000U

#define AFDO_NO_FILE 0xffffffffU

enum {
  AFDO_WORD = 4,
  AFDO_CALL_TARGET = 7, /* The one kind of value profile. */
  AFDO_WORKING_SETS = 128,
  AFDO_WORKING_SET_WORDS = 3,
  AFDO_DISCRIMINATOR_BITS = 16, /* A location's lower half; the line offset is the upper. */
  AFDO_LOCATION_MAX = 0xffff,   /* Of either half. */
};

#endif
