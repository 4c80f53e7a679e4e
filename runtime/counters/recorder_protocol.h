/* How a process that has lost its environment, or cannot reach the folder named there, gets a raw
   file from the `profgen-lite record` above it.  SPDX-License-Identifier: MIT

   The process connects to an abstract socket, which is named after the recorder's process id.  It
   receives a struct recorder_reply with the descriptor of an empty file, and answers with an int:
   0 if it uses the file, or else an errno. */
#ifndef CSSPGO_RUNTIME_COUNTERS_RECORDER_PROTOCOL_H
#define CSSPGO_RUNTIME_COUNTERS_RECORDER_PROTOCOL_H

#define RECORDER_SOCKET_PREFIX "csspgo-record-"
/* As /proc has it.  No other ancestor is asked. */
#define RECORDER_NAME "profgen-lite"
/* In a folder with this file, raw files are temporary, so their length does not matter. */
#define RECORDER_MARKER ".temporary"

struct recorder_reply {
  char megabytes[16]; /* Its RAW_MEMORY_VARIABLE, or empty. */
};

#endif
