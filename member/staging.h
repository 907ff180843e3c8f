/* Pinned host memory, and landing buffers on the device. Any thread. */
#pragma once

#include "base/step.h"
#include "member/member.h"

/* These make the chunk's memory unless it has some, and return the driver's code. */
cl_int yk_pin_chunk(struct yk_chunk *chunk, const struct yk_member *member);
cl_int yk_make_landing(struct yk_chunk *chunk, const struct yk_member *member);

void yk_unpin_chunk(struct yk_chunk *chunk, const struct yk_member *member);
void yk_free_landing(void *memory, const struct yk_member *member);
