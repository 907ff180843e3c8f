/* All that is needed to build a program again, on any members. This is what a binary holds. */
#pragma once

#include "analysis/analysis.h"

#include <CL/cl.h>

struct yk_binary {
    cl_program_binary_type type;
    struct yk_unit *units;
    size_t unit_count;
    char *link_options; /* NULL unless it was linked */
};

/* Appends a copy. Returns false if memory ran out. */
bool yk_binary_add(struct yk_binary *binary, const struct yk_unit *unit);
void yk_binary_clear(struct yk_binary *binary);

/* Returns the binary's size, and writes it unless `bytes` is NULL. */
size_t yk_binary_encode(const struct yk_binary *binary, unsigned char *bytes);

/* CL_INVALID_BINARY for one that is cut, damaged, foreign or from a later release. */
cl_int yk_binary_decode(struct yk_binary *binary, const unsigned char *bytes, size_t size);
