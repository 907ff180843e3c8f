#include "member/step.h"

#include "base/array.h"
#include "base/clock.h"
#include "member/arguments.h"
#include "member/enqueuing.h"
#include "member/probe.h"
#include "member/staging.h"

#include <time.h>

#define RETRY_NANOSECONDS 1000000

bool yk_note_call(struct yk_enqueuing *work, cl_int status)
{
    struct yk_step *step = work->step;
    step->error = status;
    if (status != CL_SUCCESS)
        return false;
    step->compound = step->event;
    if (step->event)
        work->member->calls->clReleaseEvent(step->event);
    step->event = work->event;
    return true;
}

static bool move_range(struct yk_enqueuing *work, uint64_t from, uint64_t to, uint64_t size)
{
    const cl_icd_dispatch *calls = work->member->calls;
    cl_command_queue queue = work->queue;
    switch (work->kind) {
    case YK_STEP_UPLOAD:
        return yk_note_call(work, calls->clEnqueueWriteBuffer(queue, work->target, CL_FALSE, to,
                                                              size, yk_host_at(work, from), 0, NULL,
                                                              &work->event));
    case YK_STEP_DOWNLOAD:
        return yk_note_call(work, calls->clEnqueueReadBuffer(queue, work->target, CL_FALSE, to,
                                                             size, yk_host_at(work, from), 0, NULL,
                                                             &work->event));
    default:
        return yk_note_call(work,
                            calls->clEnqueueCopyBuffer(queue, work->source, work->target, from, to,
                                                       size, 0, NULL, &work->event));
    }
}

static bool move_rect(struct yk_enqueuing *work, const struct yk_block *from,
                      const struct yk_block *to)
{
    const cl_icd_dispatch *calls = work->member->calls;
    cl_command_queue queue = work->queue;
    const size_t source[] = {from->start % from->pitch, from->start / from->pitch, 0};
    const size_t at[] = {to->start % to->pitch, to->start / to->pitch, 0}, origin[] = {0, 0, 0};
    const size_t extent[] = {to->size, to->rows, 1};
    switch (work->kind) {
    case YK_STEP_UPLOAD:
        return yk_note_call(work, calls->clEnqueueWriteBufferRect(
                                      queue, work->target, CL_FALSE, at, origin, extent, to->pitch,
                                      0, from->pitch, 0, yk_host_at(work, from->start), 0, NULL,
                                      &work->event));
    case YK_STEP_DOWNLOAD:
        return yk_note_call(work, calls->clEnqueueReadBufferRect(
                                      queue, work->target, CL_FALSE, at, origin, extent, to->pitch,
                                      0, from->pitch, 0, yk_host_at(work, from->start), 0, NULL,
                                      &work->event));
    default:
        return yk_note_call(work, calls->clEnqueueCopyBufferRect(
                                      queue, work->source, work->target, source, at, extent,
                                      from->pitch, 0, to->pitch, 0, 0, NULL, &work->event));
    }
}

/* Not every driver lets a rect's rows reach past their pitch, so those are cut there. */
static bool move_rects(struct yk_enqueuing *work, struct yk_block from, struct yk_block to)
{
    for (uint64_t left = to.size; left > 0; left -= to.size) {
        from.size = to.size = YK_MIN(
            left, YK_MIN(from.pitch - from.start % from.pitch, to.pitch - to.start % to.pitch));
        if (!move_rect(work, &from, &to))
            return false;
        from.start += to.size;
        to.start += to.size;
    }
    return true;
}

/* Drivers differ in which rects they accept, so a refused one goes row by row. */
bool yk_move_rows(struct yk_enqueuing *work, const struct yk_block *from, const struct yk_block *to)
{
    if (to->rows > 1 && yk_probe_rects(work->member) && move_rects(work, *from, *to))
        return true;
    for (uint64_t row = 0; row < to->rows; row++)
        if (!move_range(work, from->start + row * from->pitch, to->start + row * to->pitch,
                        to->size))
            return false;
    return true;
}

/* Has a block of the root moved as the driver's object has it: in one go, or row by row. */
static bool in_window(struct yk_enqueuing *work, const struct yk_block *block,
                      bool (*move)(struct yk_enqueuing *, const struct yk_block *block,
                                   const struct yk_block *on_device))
{
    const struct yk_device_window *window = work->step->device_window;
    if (!window)
        return move(work, block, block);
    bool is_regular = window->rows == 1 || block->pitch % window->period == 0;
    for (uint64_t row = 0; row < (is_regular ? 1 : block->rows); row++) {
        const struct yk_block part = {block->start + row * block->pitch, block->size,
                                      is_regular ? block->rows : 1, block->pitch};
        const struct yk_block on_device = {
            yk_window_offset(window, part.start), part.size, part.rows,
            window->rows > 1 ? part.pitch / window->period * window->pitch : part.pitch};
        if (!move(work, &part, &on_device))
            return false;
    }
    return true;
}

static bool transfer_block(const struct yk_block *block, void *context)
{
    return in_window(context, block, yk_move_rows);
}

/* A chunk and a landing buffer have the step's rows without the gaps between them. */
static bool move_packed_rows(struct yk_enqueuing *work, const struct yk_block *block,
                             const struct yk_block *on_device)
{
    const struct yk_block packed = {work->packed, block->size, block->rows, block->size};
    work->packed += block->size * block->rows;
    return work->step->kind == YK_STEP_UPLOAD || work->step->direct
               ? yk_move_rows(work, &packed, on_device)
               : yk_move_rows(work, on_device, &packed);
}

static bool move_packed_block(const struct yk_block *block, void *context)
{
    return in_window(context, block, move_packed_rows);
}

static void land(struct yk_enqueuing *work)
{
    struct yk_step *step = work->step;
    step->error = yk_make_landing(step->landing, work->member);
    work->kind = YK_STEP_COPY;
    work->source = step->kind == YK_STEP_UPLOAD ? step->landing->memory : work->target;
    work->target = step->kind == YK_STEP_UPLOAD ? work->target : step->landing->memory;
    if (!step->error)
        yk_region_each_block(&step->region, move_packed_block, work);
}

static void cross_into_place(struct yk_enqueuing *work)
{
    struct yk_step *step = work->step;
    step->error = yk_pin_chunk(step->staging, work->member);
    work->host = (struct yk_window){step->staging->address, 0};
    if (!step->error)
        yk_region_each_block(&step->region, move_packed_block, work);
}

static void cross_link(struct yk_enqueuing *work)
{
    struct yk_step *step = work->step;
    step->error = yk_make_landing(step->landing, work->member);
    if (!step->error && !step->pinned)
        step->error = yk_pin_chunk(step->staging, work->member);
    if (step->error)
        return;
    const cl_icd_dispatch *calls = work->member->calls;
    cl_mem landing = step->landing->memory;
    size_t size = yk_step_bytes(step);
    void *host = step->pinned ? yk_host_at(work, yk_region_hull(&step->region).begin)
                              : step->staging->address;
    yk_note_call(work, step->kind == YK_STEP_UPLOAD
                           ? calls->clEnqueueWriteBuffer(work->queue, landing, CL_FALSE, 0, size,
                                                         host, 0, NULL, &work->event)
                           : calls->clEnqueueReadBuffer(work->queue, landing, CL_FALSE, 0, size,
                                                        host, 0, NULL, &work->event));
}

static void copy_slices(struct yk_enqueuing *work)
{
    const struct yk_copy *copy = &work->step->copy;
    struct yk_block from = {copy->from.start, copy->extent[0], copy->extent[1],
                            copy->from.row_pitch};
    struct yk_block to = {copy->to.start, copy->extent[0], copy->extent[1], copy->to.row_pitch};
    bool has_pixels = work->step->source->image.type || work->step->target->image.type;
    for (uint64_t slice = 0; slice < copy->extent[2]; slice++) {
        if (!(has_pixels ? yk_copy_pixels : yk_move_rows)(work, &from, &to))
            return;
        from.start += copy->from.slice_pitch;
        to.start += copy->to.slice_pitch;
    }
}

static void fill(struct yk_enqueuing *work)
{
    const struct yk_step *step = work->step;
    struct yk_span range = yk_region_hull(&step->region);
    yk_note_call(work, work->member->calls->clEnqueueFillBuffer(
                           work->queue, work->target, step->pattern.bytes, step->pattern.size,
                           range.begin, range.end - range.begin, 0, NULL, &work->event));
}

/* Drivers compile again for what they specialise on: PoCL, for the local size, for whether there is
 * an offset, and for whether the range is small. */
static bool warm_up(struct yk_native_kernel *kernel, const size_t *offset, const size_t *global,
                    const size_t *local)
{
    uint64_t shape = 0;
    bool offset_used = false, large = false;
    for (size_t d = 0; d < 3; d++) {
        shape = shape << 20 | local[d];
        offset_used |= offset[d] != 0;
        large |= global[d] >= UINT16_MAX;
    }
    shape = shape << 2 | (uint64_t)offset_used << 1 | large;
    for (size_t i = 0; i < YK_MIN(kernel->warm_count, YK_WARM_SHAPES); i++)
        if (kernel->warm_shapes[i] == shape)
            return false;
    kernel->warm_shapes[kernel->warm_count++ % YK_WARM_SHAPES] = shape;
    return true;
}

static void run(struct yk_enqueuing *work)
{
    struct yk_step *step = work->step;
    const struct yk_run *run = step->plan->run;
    const struct yk_grid *grid = run->grid;
    struct yk_native_kernel *native = yk_step_kernel(step);
    cl_int status = CL_SUCCESS;
    if (!native->kernel) {
        status = yk_native_kernel_catch_up(native);
        step->started = step->timed ? yk_nanoseconds() : 0; /* a build is not the kernel's time */
    }

    struct yk_hidden_argument hidden = {0};
    size_t offset[3], global[3], local[3];
    for (size_t d = 0; d < 3; d++) {
        offset[d] = grid->offset[d];
        local[d] = grid->local[d];
        global[d] = step->box.count[d] * grid->local[d] - run->missing[d];
        hidden.groups_before[d] = (uint32_t)step->box.first[d];
        hidden.groups_elsewhere[d] = (uint32_t)(grid->groups[d] - step->box.count[d]);
    }
    step->cold |= warm_up(native, offset, global, local);
    if (!status)
        status = yk_step_set_arguments(step, work->member, &hidden);
    if (!status)
        status = work->member->calls->clEnqueueNDRangeKernel(
            work->queue, native->kernel, (cl_uint)grid->dimensions, offset, global, local, 0, NULL,
            step->fenced ? NULL : &work->event);
    yk_note_call(work, status);
}

/* The runs before it cannot be taken back, so it must see them end by one means or another. */
static void fence(struct yk_enqueuing *work)
{
    const cl_icd_dispatch *calls = work->member->calls;
    if (!yk_note_call(work, calls->clEnqueueMarkerWithWaitList(work->queue, 0, NULL, &work->event)))
        work->step->error = calls->clFinish(work->queue);
}

static void move(struct yk_enqueuing *work)
{
    struct yk_step *step = work->step;
    if (step->source)
        step->error = yk_storage_native(step->source, work->member, &work->source);
    if (!step->error)
        step->error = step->device_window
                          ? yk_window_native(step->device_window, work->member, &work->target)
                          : yk_storage_native(step->target, work->member, &work->target);
    if (step->error)
        return;
    if (step->phase == YK_PHASE_LAND)
        land(work);
    else if (step->direct && !step->pinned)
        cross_into_place(work);
    else if (step->kind == YK_STEP_FILL)
        fill(work);
    else if (step->kind == YK_STEP_COPY)
        copy_slices(work);
    else if (step->target->image.type)
        yk_transfer_pixels(work);
    else
        yk_region_each_block(&step->region, transfer_block, work);
}

void yk_step_enqueue(struct yk_step *step, struct yk_member *member, cl_command_queue queue)
{
    struct yk_enqueuing work = {.step = step, .member = member, .queue = queue, .kind = step->kind};
    if (yk_step_is_transfer(step))
        work.host = step->window;
    if (member->hung)
        step->error = CL_OUT_OF_RESOURCES;
    else if (step->kind == YK_STEP_RUN)
        run(&work);
    else if (step->kind == YK_STEP_FENCE)
        fence(&work);
    else if (step->phase == YK_PHASE_LINK && !step->direct)
        cross_link(&work);
    else
        move(&work);
}

bool yk_step_may_block(const struct yk_step *step, const struct yk_member *member)
{
    if (step->kind == YK_STEP_RUN) {
        const struct yk_run *run = step->plan->run;
        return !yk_step_kernel(step)->kernel || (run->has_views && member->views == YK_UNTRIED);
    }
    if (step->phase == YK_PHASE_LINK &&
        (step->retried || (!step->pinned && !step->staging->memory)))
        return true;
    if (step->phase == YK_PHASE_LINK && !step->direct)
        return false;
    if (member->rects == YK_UNTRIED && (step->region.span_count || step->kind == YK_STEP_COPY) &&
        (step->kind != YK_STEP_COPY || step->copy.extent[1] > 1))
        return true;
    /* NVIDIA's driver copies ordinary memory within the call, once the queue has reached it. */
    return yk_step_is_transfer(step) && !step->staged && member->facts.type != YK_DEVICE_CPU;
}

void yk_steps_flush(const struct yk_member *member, cl_command_queue queue)
{
    member->calls->clFlush(queue);
}

void yk_step_await(const struct yk_member *member, void *event)
{
    if (member->calls->clWaitForEvents(1, &(cl_event){event}) != CL_SUCCESS)
        nanosleep(&(struct timespec){.tv_nsec = RETRY_NANOSECONDS}, NULL);
}

bool yk_steps_are_taken(const struct yk_member *member, cl_command_queue queue)
{
    return !member->hung && !member->calls->clEnqueueMarkerWithWaitList(queue, 0, NULL, NULL);
}

static void read_times(cl_event event, const struct yk_member *member,
                       struct yk_driver_times *times)
{
    static const cl_profiling_info names[] = {CL_PROFILING_COMMAND_QUEUED,
                                              CL_PROFILING_COMMAND_START, CL_PROFILING_COMMAND_END};
    cl_ulong at[YK_COUNT(names)];
    for (size_t i = 0; i < YK_COUNT(names); i++) {
        cl_int status =
            member->calls->clGetEventProfilingInfo(event, names[i], sizeof *at, &at[i], NULL);
        if (status != CL_SUCCESS) {
            times->clock = status == CL_PROFILING_INFO_NOT_AVAILABLE ? YK_BROKEN : YK_UNTRIED;
            return;
        }
    }
    /* Rusticl 22.3 counts 0, 1, 2, 3. */
    bool possible = at[0] > 0 && at[0] <= at[1] && at[1] <= at[2];
    *times =
        (struct yk_driver_times){possible ? YK_WORKS : YK_BROKEN, at[1] - at[0], at[2] - at[0]};
}

enum yk_outcome yk_step_outcome(struct yk_step *step, const struct yk_member *member, bool may_wait,
                                struct yk_driver_times *times)
{
    const cl_icd_dispatch *calls = member->calls;
    cl_event event = step->event;
    cl_int status = CL_RUNNING;
    if (calls->clGetEventInfo(event, CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof status, &status,
                              NULL))
        status = !may_wait                           ? CL_RUNNING
                 : calls->clWaitForEvents(1, &event) ? CL_OUT_OF_RESOURCES
                                                     : CL_COMPLETE;
    if (status > CL_COMPLETE)
        return YK_PENDING;
    if (times && status == CL_COMPLETE)
        read_times(event, member, times);
    calls->clReleaseEvent(event);
    step->event = NULL;
    return status < CL_COMPLETE ? YK_FAILED : step->error ? YK_REFUSED : YK_DONE;
}
