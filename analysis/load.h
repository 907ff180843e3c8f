/* What a kernel may load from a buffer whose contents are known. */
#pragma once

#include "analysis/arithmetic.h"
#include "analysis/cases.h"

/* Shared by the loads of one evaluation. Free `cases` afterwards. */
struct yk_loader {
    struct yk_cases *cases;
    int64_t fuel;
    bool has_gaps; /* set by a load whose addresses lie in several runs */
};

/* Some value that the argument's table holds at that address, where the condition is met. */
struct yk_form yk_load(struct yk_loader *loader, struct yk_type type,
                       const struct yk_argument *argument, const struct yk_form *address,
                       yk_condition condition);
