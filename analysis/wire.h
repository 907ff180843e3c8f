/* The messages between the library and the frontend process, which the disk cache also holds.
 * Failures are sticky, so that callers check once, at the end. */
#pragma once

#include "analysis/analysis.h"

/* Changes whenever a message or the meaning of a footprint program does. */
#define YK_WIRE_VERSION UINT64_C(0x796b636c00000006)

/* A request is the version, its kind, the target and the units. */
enum yk_request {
    YK_REQUEST_BUNDLE,
    YK_REQUEST_ANALYSE, /* and after it, one for each kind of window */
};

/* A reply is its size, its verdict, and then the result or a message. */
enum yk_reply {
    YK_REPLY_DONE,
    YK_REPLY_INVALID,     /* the source does not compile or link */
    YK_REPLY_UNSUPPORTED, /* valid, perhaps, but it cannot be rewritten faithfully */
    YK_REPLY_BROKEN,      /* the frontend's own failure */
};

/* All zeroes is an empty writer. Free `bytes` when done. */
struct yk_writer {
    char *bytes;
    size_t size, capacity;
    bool failed;
};

void yk_put_bytes(struct yk_writer *writer, const void *bytes, size_t size);
void yk_put_number(struct yk_writer *writer, uint64_t number);
void yk_put_string(struct yk_writer *writer, const char *string);
void yk_put_headers(struct yk_writer *writer, const struct yk_header *headers, size_t count);
void yk_put_request(struct yk_writer *writer, enum yk_request request,
                    const struct yk_target *target, const struct yk_unit *units, size_t count);

struct yk_reader {
    const char *bytes;
    size_t left;
    bool failed;
};

/* After a failure these give 0 or NULL. Strings and arrays come from malloc. */
uint64_t yk_get_number(struct yk_reader *reader);
uint64_t yk_get_below(struct yk_reader *reader, uint64_t limit);
char *yk_get_string(struct yk_reader *reader);

/* Reads a count, and returns that many zeroed elements for the caller to fill. */
void *yk_get_array(struct yk_reader *reader, size_t element_size, size_t *count);

/* Fills the headers of a unit that has none. The caller clears the unit either way. */
void yk_get_headers(struct yk_reader *reader, struct yk_unit *unit);

/* What a bundled unit remembers of a file that it included or looked for: a hash of its text, or 0
 * if `text` is NULL. */
uint64_t yk_text_hash(const char *text);

/* The text of a regular file, from malloc, or NULL. */
char *yk_read_text(const char *path);
