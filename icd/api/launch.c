#include "icd/queue/launch.h"
#include "icd/api/memory.h"
#include "icd/queue/burst.h"
#include "icd/queue/eligibility.h"
#include "icd/queue/verify.h"

/* Keeps the number of work-groups, and sums of a few such numbers, well inside 64 bits. */
#define MOST_WORK_ITEMS (UINT64_C(1) << 60)

static cl_int check_global(cl_uint dimensions, const size_t *offset, const size_t *global,
                           bool *empty)
{
    uint64_t limit = yk_device()->lead->limits.address_bits == 32 ? UINT32_MAX : SIZE_MAX;
    uint64_t items = 1;
    bool too_many = false;
    *empty = !global;
    for (cl_uint d = 0; global && d < dimensions; d++) {
        *empty |= global[d] == 0;
        too_many |= global[d] > limit || __builtin_mul_overflow(items, global[d], &items);
        REQUIRE(!offset || too_many || yk_range_fits(offset[d], global[d], limit),
                CL_INVALID_GLOBAL_OFFSET, "the range does not fit in a size_t");
    }
    REQUIRE(*empty || (!too_many && items <= MOST_WORK_ITEMS), CL_INVALID_GLOBAL_WORK_SIZE,
            "too many work-items");
    return CL_SUCCESS;
}

static cl_int check_local(const struct yk_kernel *kernel, cl_uint dimensions, const size_t *global,
                          const size_t *local)
{
    const struct yk_member *lead = yk_device()->lead;
    const struct yk_entry *entry = kernel->entry;
    bool may_be_uneven =
        kernel->executable->allows_uneven_groups && yk_device()->capabilities.uneven_groups;
    uint64_t size = 1;
    for (cl_uint d = 0; d < 3; d++) {
        size_t own = d < dimensions ? local[d] : 1;
        REQUIRE(own <= lead->limits.item_sizes[d], CL_INVALID_WORK_ITEM_SIZE,
                "a local size is above the device's limit");
        REQUIRE(!entry->required_local[0] || own == entry->required_local[d],
                CL_INVALID_WORK_GROUP_SIZE, "not the kernel's reqd_work_group_size");
        REQUIRE(own > 0 && (d >= dimensions || may_be_uneven || global[d] % own == 0),
                CL_INVALID_WORK_GROUP_SIZE, "the local size does not divide the global size");
        size *= own;
    }
    REQUIRE(size <= yk_group_limit(entry, lead), CL_INVALID_WORK_GROUP_SIZE,
            "the work-group is above the device's limit");
    return CL_SUCCESS;
}

static cl_int launch(cl_command_queue queue_handle, cl_command_type type, cl_kernel kernel_handle,
                     cl_uint dimensions, const size_t *offset, const size_t *global,
                     const size_t *local, struct yk_waits waits)
{
    REQUIRE_QUEUE(queue, queue_handle);
    REQUIRE_KERNEL(kernel, kernel_handle);
    REQUIRE(kernel->program->context == queue->context, CL_INVALID_CONTEXT,
            "the kernel is of another context");
    REQUIRE(dimensions >= 1 && dimensions <= 3, CL_INVALID_WORK_DIMENSION, "not 1, 2 or 3");
    /* Drivers forgive a list of no events, and take a local size of 0 for none. */
    waits.events = waits.count ? waits.events : NULL;
    local = local && local[0] ? local : NULL;
    bool empty;
    TRY(check_global(dimensions, offset, global, &empty));
    if (empty)
        return yk_submit_marker(queue, type, waits);
    if (!local && kernel->entry->required_local[0])
        local = kernel->entry->required_local;
    if (local)
        TRY(check_local(kernel, dimensions, global, local));
    TRY(yk_check_waits(queue, waits));

    const struct yk_range range = {dimensions, offset, global, local};
    struct yk_event *event = NULL, **wanted = waits.event_out ? &event : NULL;
    bool may_burst = !waits.count && type == CL_COMMAND_NDRANGE_KERNEL;
    if (may_burst && yk_burst_repeat(queue, kernel, &range, wanted))
        return event ? yk_enqueued(event, waits, false) : CL_SUCCESS;
    struct yk_launch *made;
    cl_int status = yk_launch_new(kernel, &range, &made);
    REQUIRE(status != CL_INVALID_KERNEL_ARGS, status, "an argument is not set, or was released");
    REQUIRE(status != CL_OUT_OF_HOST_MEMORY, status, "memory ran out");
    REQUIRE(status != CL_MEM_OBJECT_ALLOCATION_FAILURE, status, "no member has room for it");
    REQUIRE(status == CL_SUCCESS, status, "no member can run a work-group of it");
    if (may_burst && yk_burst_take(queue, made, wanted))
        return event ? yk_enqueued(event, waits, false) : CL_SUCCESS;
    if (yk_verify_wants(made))
        return yk_enqueued(yk_verify_enqueue(queue, type, made, kernel,
                                             (struct yk_event *const *)waits.events, waits.count),
                           waits, false);
    return yk_submit(queue, type, &made->command, waits, false);
}

cl_int yk_api_enqueue_ndrange_kernel(cl_command_queue queue, cl_kernel kernel, cl_uint dimensions,
                                     const size_t *offset, const size_t *global,
                                     const size_t *local, cl_uint count, const cl_event *events,
                                     cl_event *event)
{
    return launch(queue, CL_COMMAND_NDRANGE_KERNEL, kernel, dimensions, offset, global, local,
                  (struct yk_waits){count, events, event});
}

cl_int yk_api_enqueue_task(cl_command_queue queue, cl_kernel kernel, cl_uint count,
                           const cl_event *events, cl_event *event)
{
    const size_t one = 1;
    return launch(queue, CL_COMMAND_TASK, kernel, 1, NULL, &one, &one,
                  (struct yk_waits){count, events, event});
}

cl_int yk_api_enqueue_native_kernel(cl_command_queue handle, void(CL_CALLBACK *function)(void *),
                                    void *arguments, size_t size, cl_uint buffer_count,
                                    const cl_mem *buffers, const void **slots, cl_uint count,
                                    const cl_event *events, cl_event *event)
{
    REQUIRE_QUEUE(queue, handle);
    REQUIRE(function, CL_INVALID_VALUE, "no function");
    REQUIRE(!arguments == !size, CL_INVALID_VALUE, "the arguments and their size disagree");
    REQUIRE(!buffer_count == !buffers && !buffer_count == !slots, CL_INVALID_VALUE,
            "the buffers and their count disagree");
    for (cl_uint i = 0; i < buffer_count; i++) {
        struct yk_memory *buffer;
        TRY(yk_find_buffer(queue, buffers[i], &buffer));
        REQUIRE(yk_range_fits((uintptr_t)slots[i] - (uintptr_t)arguments, sizeof(void *), size),
                CL_INVALID_VALUE, "a buffer's slot is outside the arguments");
    }
    const struct yk_waits waits = {count, events, event};
    TRY(yk_check_waits(queue, waits));
    return yk_submit(queue, CL_COMMAND_NATIVE_KERNEL,
                     yk_call_command(function, arguments, size, (struct yk_memory *const *)buffers,
                                     slots, buffer_count),
                     waits, false);
}
