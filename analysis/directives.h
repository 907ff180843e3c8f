/* Access directives once their names are a kernel's parameters. */
#pragma once

#include "analysis/footprint.h"

/* One range. Its program has one access, whose nodes only compute `begin` and `end`. */
struct yk_declaration {
    struct yk_footprint_program *program;
    uint32_t begin, end; /* nodes; in elements */
    bool uses_table;
};

static inline struct yk_access *yk_declared_access(const struct yk_declaration *declaration)
{
    return declaration->program->accesses;
}

/* declared.c: narrows or widens what the analysis found to what is declared. Pure. Returns false if
 * memory ran out. */
bool yk_declarations_apply(struct yk_question *question, struct yk_footprint *footprints);

void yk_declarations_free(struct yk_kernel_facts *kernel);
