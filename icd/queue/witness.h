/* What each member may have written in a launch that is verified, to name the one that differs. */
#pragma once

#include "icd/queue/launch.h"

struct yk_witness;

/* An object to release; NULL if memory ran out. */
struct yk_witness *yk_witness_new(const struct yk_launch *launch);

/* Under the lock: a piece of a split launch has run. */
void yk_witness_note(struct yk_witness *witness, const struct yk_shape *shape,
                     const struct yk_step *run);

/* Once the launch is over: the reduction that has made that byte of the root, or NULL. */
const struct yk_combined *yk_witness_reduction(const struct yk_witness *witness,
                                               const struct yk_buffer *buffer, uint64_t byte);

/* Once the launch is over: says which members that byte of the root came from. */
void yk_witness_describe(const struct yk_witness *witness, const struct yk_buffer *buffer,
                         uint64_t byte, char *text, size_t size);
