#include "icd/queue/capacity.h"

#include "base/array.h"
#include "base/log.h"
#include "executor/opencl.h"

#include <inttypes.h>
#include <unistd.h>
#include <utlist.h>

/* Landing buffers are to have at most this part of the memory. */
#define LANDING_PART 16

/* Of all sizes up to the largest chunk, in both directions. */
static uint64_t landing_bytes(uint64_t chunk)
{
    return (2 * chunk - YK_SMALLEST_CHUNK) * YK_MOST_LANDINGS * 2;
}

static uint64_t memory_of(const struct yk_device *device, size_t member)
{
    uint64_t limit = device->roster.members[member].memory_limit;
    uint64_t stated = device->members[member].limits.memory_bytes;
    return limit ? YK_MIN(limit, stated) : stated;
}

static uint64_t host_memory(void)
{
    return (uint64_t)sysconf(_SC_PHYS_PAGES) * (uint64_t)sysconf(_SC_PAGESIZE);
}

struct yk_capacity yk_capacity_of(const struct yk_device *device)
{
    const struct yk_size size = yk_settings_capacity(device->settings);
    if (size.keyword == YK_CAPACITY_LEAD)
        return (struct yk_capacity){device->lead->limits.memory_bytes,
                                    device->lead->limits.allocation_bytes};
    uint64_t bytes = size.keyword == YK_CAPACITY_HOST ? host_memory() : size.bytes;
    for (size_t m = 0; size.keyword == YK_CAPACITY_SUM && m < device->member_count; m++)
        bytes += memory_of(device, m);
    return (struct yk_capacity){bytes, bytes};
}

bool yk_capacity_takes(const struct yk_device *device, uint64_t size)
{
    uint64_t largest = yk_capacity_of(device).buffer;
    if (size > largest && size <= host_memory())
        yk_warn("a buffer of %" PRIu64 " bytes is refused, as the device states %" PRIu64
                " at most; `capacity: host` in the configuration would allow it",
                size, largest);
    return size <= largest;
}

static struct yk_memory *root_of(const struct yk_buffer *buffer)
{
    return (struct yk_memory *)((char *)buffer->storage - offsetof(struct yk_memory, storage));
}

static void *hold(struct yk_buffer *buffer)
{
    return yk_retain_if_alive(root_of(buffer)) ? root_of(buffer) : NULL;
}

static void free_allocation(void *argument)
{
    struct yk_allocation *allocation = argument;
    struct yk_member *member = &yk_device()->members[allocation->member];
    if (allocation->is_whole)
        yk_storage_evict(allocation->buffer->storage, member);
    else
        yk_window_release(&allocation->window, member);
}

void yk_capacity_open_rooms(struct yk_device *device)
{
    struct yk_planner *planner = &device->dispatcher.planner;
    planner->hold = hold;
    planner->free_allocation = free_allocation;
    planner->alignment = YK_MAX(device->capabilities.alignment, YK_PACKED_ALIGNMENT);
    for (size_t m = 0; m < device->member_count; m++) {
        const struct yk_member *member = &device->members[m];
        struct yk_room *room = &planner->rooms[m];
        uint64_t memory = memory_of(device, m), chunk = YK_LARGEST_CHUNK;
        bool is_given = device->roster.members[m].memory_limit;
        while (chunk > YK_SMALLEST_CHUNK && landing_bytes(chunk) * LANDING_PART > memory)
            chunk /= 2;
        uint64_t landings = member->stages ? landing_bytes(chunk) : 0;
        bool stages = device->dispatcher.machine.members[m].stages &= 4 * landings <= memory;
        planner->with_engines |= (uint32_t)member->stages << m;
        planner->largest_chunk[m] = chunk;
        room->reserve = stages ? landings : 0;
        room->largest = member->limits.allocation_bytes;
        /* A CPU's driver gives more than it states. Otherwise landing buffers make way when a
         * driver refuses, but nobody refuses at a limit of ours. */
        room->limit = is_given                              ? memory - room->reserve
                      : member->facts.type == YK_DEVICE_CPU ? YK_REGION_LIMIT
                                                            : memory;
        room->ceiling = room->limit;
        room->reserve = is_given ? 0 : room->reserve;
    }
}

void yk_capacity_count(const struct yk_device *device, size_t member)
{
    const struct yk_room *room = &device->dispatcher.planner.rooms[member];
    yk_report_count_memory(device->report, member, room->peak, room->evicted);
}

void yk_capacity_withdraw(struct yk_buffer *buffer)
{
    if (!buffer->has_been_allocated)
        return;
    yk_lock();
    struct yk_allocation *all = yk_room_withdraw(buffer), *allocation, *next;
    yk_unlock();
    LL_FOREACH_SAFE2(all, allocation, next, sibling) {
        yk_window_release(&allocation->window, &yk_device()->members[allocation->member]);
        yk_allocation_free(allocation);
    }
}
