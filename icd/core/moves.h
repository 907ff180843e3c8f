/* Makes the tasks that bring bytes from one place to another. Under the graph's lock. All return
 * false if memory ran out. */
#pragma once

#include "icd/core/task.h"

/* Brings the bytes that anyone holds to the place. */
bool yk_fetch(struct yk_event *event, struct yk_memory *root, size_t place,
              const struct yk_region *need);

/* Sets bytes to a pattern; and those that nobody holds to zero. */
bool yk_fill(struct yk_event *event, struct yk_memory *root, const struct yk_region *region,
             const struct yk_fill_pattern *pattern);
bool yk_define(struct yk_event *event, struct yk_memory *root, const struct yk_region *region);

/* An upload to `place` or a download from it, which leaves the holders to the caller. The other end
 * is `window`: one of the root's places, or with YK_NO_PLACE the application's memory. */
#define YK_NO_PLACE SIZE_MAX
struct yk_transfer {
    enum yk_step_kind kind;
    size_t place;
    struct yk_window window;
    size_t window_place;
};

bool yk_transfer(struct yk_event *event, struct yk_memory *root, const struct yk_region *region,
                 struct yk_transfer transfer);

/* Tells the kernel that wrote the bytes what it costs to gather them in one place, since that is
 * a cost of where it ran. */
void yk_charge_producer(struct yk_memory *root, size_t place, const struct yk_region *need);

/* Whatever reads the bytes fails from now on, until they are written anew. */
void yk_spoil(struct yk_event *event, struct yk_memory *root, const struct yk_region *region);
