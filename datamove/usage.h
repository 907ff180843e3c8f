/* How the application uses one buffer, so that its large reads and writes can skip the host's copy
 * once they have shown a pattern. Pure. */
#pragma once

#include "datamove/holders.h"

struct yk_usage {
    size_t first_place; /* where bytes are taken to be wanted while nothing is known */
    struct yk_region needed[YK_PLACES]; /* by launches, since the application last wrote it */
    struct yk_span last_read;
    uint64_t read_version;
    unsigned reads;
    bool rereads; /* bytes that were read have been wanted on the host again */
};

/* Both take NULL. A need that cannot be noted only costs time. */
void yk_usage_note_need(struct yk_usage *usage, size_t place, const struct yk_region *need);
void yk_usage_note_download(struct yk_usage *usage, const struct yk_holders *holders,
                            const struct yk_region *region);

/* Both fill `parts`, which start empty, with what each place is to send or get, and return false if
 * memory ran out. The host's part of a read still has to be fetched. */
bool yk_usage_route_read(struct yk_usage *usage, const struct yk_holders *holders,
                         struct yk_span range, struct yk_region parts[YK_PLACES]);
bool yk_usage_route_write(struct yk_usage *usage, struct yk_span range,
                          struct yk_region parts[YK_PLACES]);

/* Once the read's own moves are planned. */
void yk_usage_note_read(struct yk_usage *usage, struct yk_span range);

void yk_usage_clear(struct yk_usage *usage);
