/* Cuts one member's slice into pieces, so that its copies travel while it computes. Pure. */
#pragma once

#include "base/cut.h"
#include "scheduler/machine.h"

struct yk_slice_cost {
    uint64_t groups;
    double computing, uploading, downloading; /* seconds */
    double gathering; /* seconds until what it uploads has come from other members */
    double missing;   /* the largest part of its need of a buffer that it lacks */
};

struct yk_pieces yk_choose_pieces(const struct yk_machine *machine, size_t member,
                                  const struct yk_slice_cost *cost);
