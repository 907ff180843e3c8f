/* All that is needed to build a program again, on any members. This is what a binary holds. */
#pragma once

#include "analysis/analysis.h"

#include <CL/cl.h>

struct yk_recipe {
    cl_program_binary_type type;
    struct yk_unit *units;
    size_t unit_count;
    char *link_options; /* NULL unless it was linked */
};

/* Appends a copy. Returns false if memory ran out. */
bool yk_recipe_add(struct yk_recipe *recipe, const struct yk_unit *unit);
void yk_recipe_clear(struct yk_recipe *recipe);

/* Returns the binary's size, and writes it unless `binary` is NULL. */
size_t yk_recipe_encode(const struct yk_recipe *recipe, unsigned char *binary);

/* CL_INVALID_BINARY for one that is cut, damaged, foreign or from a later release. */
cl_int yk_recipe_decode(struct yk_recipe *recipe, const unsigned char *binary, size_t size);
