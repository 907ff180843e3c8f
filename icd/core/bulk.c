#include "icd/core/bulk.h"

#include "icd/core/device.h"
#include "icd/core/moves.h"

bool yk_is_bulk(const struct yk_memory *root, const struct yk_region *region,
                const unsigned char *address)
{
    uint64_t size = yk_region_bytes(region);
    uintptr_t host = (uintptr_t)root->storage.host, theirs = (uintptr_t)address;
    /* With CL_MEM_USE_HOST_PTR, the application's memory may be the host's copy. */
    return size > YK_SMALL_BYTES && !root->storage.image.type &&
           (theirs >= host + root->storage.size || theirs + size <= host);
}

static struct yk_habits *habits_of(struct yk_contents *contents)
{
    if (!contents->habits)
        contents->habits = calloc(1, sizeof *contents->habits);
    return contents->habits;
}

/* The members come first, so that their links work while the host copies its own part. */
static bool transfer_parts(struct yk_event *event, struct yk_memory *root, enum yk_step_kind kind,
                           struct yk_window window, const struct yk_region parts[YK_PLACES])
{
    bool good = true;
    for (size_t place = YK_PLACES; good && place-- > 0;)
        good = yk_transfer(event, root, &parts[place],
                           (struct yk_transfer){kind, place, window, YK_NO_PLACE});
    return good;
}

static void clear_parts(struct yk_region parts[YK_PLACES])
{
    for (size_t place = 0; place < YK_PLACES; place++)
        yk_region_clear(&parts[place]);
}

bool yk_bulk_read(struct yk_event *event, struct yk_memory *root, const struct yk_region *range,
                  unsigned char *address)
{
    struct yk_habits *habits = habits_of(root->contents);
    struct yk_span span = yk_region_hull(range);
    struct yk_region parts[YK_PLACES] = {0};
    bool good = habits && yk_habits_route_read(habits, &root->contents->holders, span, parts) &&
                yk_fetch(event, root, YK_HOST, &parts[YK_HOST]) &&
                transfer_parts(event, root, YK_STEP_DOWNLOAD,
                               (struct yk_window){address, span.begin}, parts);
    if (good)
        yk_habits_note_read(habits, span);
    clear_parts(parts);
    return good;
}

/* The kernel that reads the bytes no longer sees their upload, but its cut is what causes it. */
static void charge_consumer(struct yk_profile *consumer, const struct yk_region parts[YK_PLACES])
{
    const struct yk_device *device = yk_device();
    for (size_t m = 0; consumer && m < device->member_count; m++) {
        struct yk_load load = {0};
        yk_load_add(&load, &parts[yk_place_of(m)]);
        consumer->owed[m] += yk_link_seconds(&device->links[m], &load);
    }
}

bool yk_bulk_write(struct yk_event *event, struct yk_memory *root, const struct yk_region *range,
                   unsigned char *address)
{
    struct yk_habits *habits = habits_of(root->contents);
    struct yk_span span = yk_region_hull(range);
    struct yk_region parts[YK_PLACES] = {0};
    bool good = habits && yk_habits_route_write(habits, span, parts) &&
                transfer_parts(event, root, YK_STEP_UPLOAD, (struct yk_window){address, span.begin},
                               parts) &&
                yk_holders_replace(&root->contents->holders, range, parts);
    charge_consumer(root->contents->consumer.profile, parts);
    clear_parts(parts);
    return good;
}
