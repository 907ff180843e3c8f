/* Turns steps into driver calls. */
#include "member/step.h"

#include "base/array.h"
#include "member/probe.h"

#include <time.h>

#define POLL_NANOSECONDS 1000000

/* A step being enqueued. Only its last call's event is kept: the queue is in order. */
struct enqueuing {
    struct yk_step *step;
    struct yk_member *member;
    cl_command_queue queue;
    cl_mem source, target;
    cl_event event;
};

static bool enqueued(struct enqueuing *work, cl_int status)
{
    struct yk_step *step = work->step;
    step->status = status;
    if (status != CL_SUCCESS)
        return false;
    if (step->last_event)
        work->member->calls->clReleaseEvent(step->last_event);
    step->last_event = work->event;
    return true;
}

static unsigned char *host_at(const struct enqueuing *work, uint64_t offset)
{
    return work->step->window.address + (offset - work->step->window.start);
}

static bool move_range(struct enqueuing *work, uint64_t from, uint64_t to, uint64_t size)
{
    const cl_icd_dispatch *calls = work->member->calls;
    cl_command_queue queue = work->queue;
    switch (work->step->kind) {
    case YK_STEP_UPLOAD:
        return enqueued(work,
                        calls->clEnqueueWriteBuffer(queue, work->target, CL_FALSE, to, size,
                                                    host_at(work, to), 0, NULL, &work->event));
    case YK_STEP_DOWNLOAD:
        return enqueued(work, calls->clEnqueueReadBuffer(queue, work->target, CL_FALSE, to, size,
                                                         host_at(work, to), 0, NULL, &work->event));
    default:
        return enqueued(work, calls->clEnqueueCopyBuffer(queue, work->source, work->target, from,
                                                         to, size, 0, NULL, &work->event));
    }
}

static bool move_rect(struct enqueuing *work, const struct yk_block *from,
                      const struct yk_block *to)
{
    const cl_icd_dispatch *calls = work->member->calls;
    cl_command_queue queue = work->queue;
    const size_t source[] = {from->start, 0, 0}, at[] = {to->start, 0, 0}, origin[] = {0, 0, 0};
    const size_t extent[] = {to->size, to->rows, 1};
    switch (work->step->kind) {
    case YK_STEP_UPLOAD:
        return enqueued(work, calls->clEnqueueWriteBufferRect(
                                  queue, work->target, CL_FALSE, at, origin, extent, to->pitch, 0,
                                  to->pitch, 0, host_at(work, to->start), 0, NULL, &work->event));
    case YK_STEP_DOWNLOAD:
        return enqueued(work, calls->clEnqueueReadBufferRect(
                                  queue, work->target, CL_FALSE, at, origin, extent, to->pitch, 0,
                                  to->pitch, 0, host_at(work, to->start), 0, NULL, &work->event));
    default:
        return enqueued(work, calls->clEnqueueCopyBufferRect(queue, work->source, work->target,
                                                             source, at, extent, from->pitch, 0,
                                                             to->pitch, 0, 0, NULL, &work->event));
    }
}

/* Drivers differ in which rects they accept, so a refused one goes row by row. */
static bool move_rows(struct enqueuing *work, const struct yk_block *from,
                      const struct yk_block *to)
{
    if (to->rows > 1 && yk_probe_rects(work->member) && move_rect(work, from, to))
        return true;
    for (uint64_t row = 0; row < to->rows; row++)
        if (!move_range(work, from->start + row * from->pitch, to->start + row * to->pitch,
                        to->size))
            return false;
    return true;
}

static bool move_pixels(struct enqueuing *work, size_t x, size_t y, size_t z, size_t width,
                        size_t rows)
{
    const struct yk_image_layout *image = &work->step->target->image;
    const cl_icd_dispatch *calls = work->member->calls;
    bool layer_is_y = image->type == CL_MEM_OBJECT_IMAGE1D_ARRAY;
    const size_t origin[] = {x, layer_is_y ? z : y, layer_is_y ? 0 : z};
    const size_t extent[] = {width, rows, 1};
    size_t pitch = rows > 1 ? image->row_pitch : 0;
    unsigned char *host =
        host_at(work, z * image->slice_pitch + y * image->row_pitch + x * image->pixel_size);
    if (work->step->kind == YK_STEP_UPLOAD)
        return enqueued(work,
                        calls->clEnqueueWriteImage(work->queue, work->target, CL_FALSE, origin,
                                                   extent, pitch, 0, host, 0, NULL, &work->event));
    return enqueued(work, calls->clEnqueueReadImage(work->queue, work->target, CL_FALSE, origin,
                                                    extent, pitch, 0, host, 0, NULL, &work->event));
}

/* Moves the pixels in a range of the host's copy, and skips the padding between them. */
static bool move_image_range(struct enqueuing *work, uint64_t at, uint64_t end)
{
    const struct yk_image_layout *image = &work->step->target->image;
    size_t row_size = image->width * image->pixel_size;
    while (at < end) {
        size_t z = at / image->slice_pitch, in_slice = at % image->slice_pitch;
        size_t y = in_slice / image->row_pitch, in_row = in_slice % image->row_pitch;
        if (y >= image->height) {
            at += image->slice_pitch - in_slice;
            continue;
        }
        size_t rows = 1;
        if (in_row == 0 && end - at >= row_size)
            rows = YK_MIN((end - at - row_size) / image->row_pitch + 1, image->height - y);
        if (in_row < row_size &&
            !move_pixels(work, in_row / image->pixel_size, y, z,
                         YK_MIN(row_size - in_row, end - at) / image->pixel_size, rows))
            return false;
        at += rows * image->row_pitch - in_row;
    }
    return true;
}

static bool transfer_block(const struct yk_block *block, void *context)
{
    struct enqueuing *work = context;
    const struct yk_image_layout *image = &work->step->target->image;
    if (!image->type)
        return move_rows(work, block, block);
    /* The same pixels of several rows are one box. */
    size_t in_slice = block->start % image->slice_pitch, in_row = in_slice % image->row_pitch;
    size_t y = in_slice / image->row_pitch;
    if (block->pitch == image->row_pitch && y + block->rows <= image->height &&
        in_row + block->size <= image->width * image->pixel_size)
        return move_pixels(work, in_row / image->pixel_size, y, block->start / image->slice_pitch,
                           block->size / image->pixel_size, block->rows);
    for (uint64_t row = 0; row < block->rows; row++) {
        uint64_t start = block->start + row * block->pitch;
        if (!move_image_range(work, start, start + block->size))
            return false;
    }
    return true;
}

static void copy_slices(struct enqueuing *work)
{
    const struct yk_copy *copy = &work->step->copy;
    struct yk_block from = {copy->from.start, copy->extent[0], copy->extent[1],
                            copy->from.row_pitch};
    struct yk_block to = {copy->to.start, copy->extent[0], copy->extent[1], copy->to.row_pitch};
    for (uint64_t slice = 0; slice < copy->extent[2] && move_rows(work, &from, &to); slice++) {
        from.start += copy->from.slice_pitch;
        to.start += copy->to.slice_pitch;
    }
}

static void fill(struct enqueuing *work)
{
    const struct yk_step *step = work->step;
    struct yk_span range = yk_region_hull(&step->region);
    enqueued(work, work->member->calls->clEnqueueFillBuffer(
                       work->queue, work->target, step->pattern.bytes, step->pattern.size,
                       range.begin, range.end - range.begin, 0, NULL, &work->event));
}

/* Most arguments are as they were in the last launch. */
static cl_int set_argument(struct yk_native_kernel *kernel, cl_uint index, size_t size,
                           const void *value)
{
    const struct yk_member *member = kernel->member;
    struct yk_bound *bound = kernel->bound ? &kernel->bound[index] : NULL;
    uint64_t releases = member->releases;
    bool keeps = bound && value && size <= sizeof bound->bytes;
    if (keeps && bound->size == size && bound->releases == releases &&
        memcmp(bound->bytes, value, size) == 0)
        return CL_SUCCESS;
    cl_int status = member->calls->clSetKernelArg(kernel->kernel, index, size, value);
    if (bound)
        *bound = (struct yk_bound){.size = keeps && !status ? size : 0, .releases = releases};
    if (keeps)
        memcpy(bound->bytes, value, size);
    return status;
}

static cl_int bind(struct yk_member *member, struct yk_native_kernel *kernel, cl_uint index,
                   const struct yk_binding *binding)
{
    if (binding->storage) {
        if (yk_storage_is_on_view(binding->storage) && !yk_probe_views(member))
            return CL_MEM_OBJECT_ALLOCATION_FAILURE;
        cl_mem memory;
        cl_int status = yk_storage_native(binding->storage, member, &memory);
        return status ? status : set_argument(kernel, index, sizeof(cl_mem), &memory);
    }
    if (binding->sampling) {
        cl_sampler sampler;
        cl_int status = yk_sampling_native(binding->sampling, member, &sampler);
        return status ? status : set_argument(kernel, index, sizeof(cl_sampler), &sampler);
    }
    return set_argument(kernel, index, binding->size, binding->value);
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

static bool run_box(struct enqueuing *work, const struct yk_box *box)
{
    const cl_icd_dispatch *calls = work->member->calls;
    const struct yk_run *run = &work->step->run;
    const struct yk_grid *grid = run->grid;
    struct yk_hidden_argument hidden = {0};
    size_t offset[3], global[3], local[3];
    for (size_t d = 0; d < 3; d++) {
        offset[d] = grid->offset[d];
        local[d] = grid->local[d];
        global[d] = box->count[d] * grid->local[d];
        hidden.groups_before[d] = (uint32_t)box->first[d];
        hidden.groups_elsewhere[d] = (uint32_t)(grid->groups[d] - box->count[d]);
    }
    struct yk_native_kernel *native = &run->kernels[work->member->index];
    work->step->cold |= !run->is_bound && warm_up(native, offset, global, local);

    cl_kernel kernel = native->kernel;
    cl_int status = CL_SUCCESS;
    if (run->rewritten && !run->is_bound)
        status = set_argument(native, (cl_uint)run->binding_count, sizeof hidden, &hidden);
    if (!status)
        status = calls->clEnqueueNDRangeKernel(work->queue, kernel, (cl_uint)grid->dimensions,
                                               offset, global, local, 0, NULL, &work->event);
    return enqueued(work, status);
}

static void run(struct enqueuing *work)
{
    struct yk_step *step = work->step;
    struct yk_run *run = &step->run;
    struct yk_native_kernel *native = &run->kernels[work->member->index];
    step->status = yk_native_kernel_catch_up(native);
    if (!native->bound)
        native->bound = calloc(run->binding_count + 1, sizeof *native->bound);
    for (cl_uint i = 0; !run->is_bound && i < run->binding_count && !step->status; i++)
        step->status = bind(work->member, native, i, &run->bindings[i]);
    while (!step->status && run->boxes_taken < run->box_count)
        run->boxes_taken += run_box(work, &run->boxes[run->boxes_taken]);
}

static void move(struct enqueuing *work)
{
    struct yk_step *step = work->step;
    if (step->source)
        step->status = yk_storage_native(step->source, work->member, &work->source);
    if (!step->status)
        step->status = yk_storage_native(step->target, work->member, &work->target);
    if (step->status)
        return;
    if (step->kind == YK_STEP_FILL)
        fill(work);
    else if (step->kind == YK_STEP_COPY)
        copy_slices(work);
    else
        yk_region_each_block(&step->region, transfer_block, work);
}

void yk_step_enqueue(struct yk_step *step, struct yk_lane *lane)
{
    struct enqueuing work = {.step = step, .member = lane->member, .queue = lane->queue};
    pthread_mutex_lock(&lane->lock);
    if (step->kind == YK_STEP_RUN)
        run(&work);
    else
        move(&work);
    if (!step->awaited_at_once)
        lane->member->calls->clFlush(lane->queue);
    pthread_mutex_unlock(&lane->lock);

    uint32_t bit = 1U << lane->member->index;
    for (const struct yk_use *use = step->uses; use && step->last_event; use = use->next)
        if (use->writes && !(use->root->written_on & bit))
            use->root->written_on |= bit;
}

bool yk_step_await(cl_event event, const struct yk_member *member)
{
    const cl_icd_dispatch *calls = member->calls;
    cl_int verdict = calls->clWaitForEvents(1, &event);
    /* The wait itself may have failed, while the command goes on to use its memory. */
    for (cl_int status = CL_RUNNING; verdict != CL_SUCCESS && status > CL_COMPLETE;) {
        if (calls->clGetEventInfo(event, CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof status, &status,
                                  NULL) != CL_SUCCESS)
            break;
        if (status == CL_COMPLETE)
            verdict = CL_SUCCESS;
        else if (status > CL_COMPLETE)
            nanosleep(&(struct timespec){.tv_nsec = POLL_NANOSECONDS}, NULL);
    }
    calls->clReleaseEvent(event);
    return verdict == CL_SUCCESS;
}

bool yk_step_confirm(cl_event event, const struct yk_member *member)
{
    cl_int status = CL_RUNNING;
    member->calls->clGetEventInfo(event, CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof status, &status,
                                  NULL);
    if (status != CL_COMPLETE)
        return yk_step_await(event, member);
    member->calls->clReleaseEvent(event);
    return true;
}
