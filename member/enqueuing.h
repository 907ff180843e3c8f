/* A step while its calls are made. Only the last one's event is kept: the queue is in order. */
#pragma once

#include "member/step.h"

struct yk_enqueuing {
    struct yk_step *step;
    struct yk_member *member;
    cl_command_queue queue;
    enum yk_step_kind kind; /* of its calls */
    cl_mem source, target;
    struct yk_window host;
    uint64_t packed; /* bytes of the landing buffer or the chunk that have been dealt with */
    cl_event event;
};

/* Takes the status of a call that has set `event`. */
bool yk_note_call(struct yk_enqueuing *work, cl_int status);

static inline unsigned char *yk_host_at(const struct yk_enqueuing *work, uint64_t offset)
{
    return work->host.address + (offset - work->host.start);
}

/* For a transfer either way, `from` counts in the root and `to` in the driver's object. */
bool yk_move_rows(struct yk_enqueuing *work, const struct yk_block *from,
                  const struct yk_block *to);

/* pixels.c: an upload or download of an image, and one slice of a copy from or to one. */
void yk_transfer_pixels(struct yk_enqueuing *work);
bool yk_copy_pixels(struct yk_enqueuing *work, const struct yk_block *from,
                    const struct yk_block *to);
