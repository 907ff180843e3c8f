/* The calls that move an image's pixels. */
#include "base/patch.h"
#include "member/enqueuing.h"

struct pixels {
    size_t origin[3], extent[3];
};

static struct yk_frame frame_of(const struct yk_image_layout *image)
{
    return (struct yk_frame){0, image->width * image->pixel_size, image->row_pitch, image->height,
                             image->slice_pitch};
}

static struct pixels pixels_in(const struct yk_image_layout *image, const struct yk_patch *patch)
{
    bool layer_is_y = image->type == CL_MEM_OBJECT_IMAGE1D_ARRAY;
    return (struct pixels){
        {patch->x / image->pixel_size, layer_is_y ? patch->z : patch->y, layer_is_y ? 0 : patch->z},
        {patch->size / image->pixel_size, patch->rows, 1}};
}

static bool transfer_patch(const struct yk_patch *patch, void *context)
{
    struct yk_enqueuing *work = context;
    const struct yk_image_layout *image = &work->step->target->image;
    const cl_icd_dispatch *calls = work->member->calls;
    const struct yk_frame frame = frame_of(image);
    const struct pixels pixels = pixels_in(image, patch);
    size_t pitch = patch->rows > 1 ? image->row_pitch : 0;
    unsigned char *host = yk_host_at(work, yk_patch_start(&frame, patch));
    return yk_note_call(work, work->kind == YK_STEP_UPLOAD
                                  ? calls->clEnqueueWriteImage(work->queue, work->target, CL_FALSE,
                                                               pixels.origin, pixels.extent, pitch,
                                                               0, host, 0, NULL, &work->event)
                                  : calls->clEnqueueReadImage(work->queue, work->target, CL_FALSE,
                                                              pixels.origin, pixels.extent, pitch,
                                                              0, host, 0, NULL, &work->event));
}

void yk_transfer_pixels(struct yk_enqueuing *work)
{
    const struct yk_frame frame = frame_of(&work->step->target->image);
    yk_each_patch(&frame, &work->step->region, transfer_patch, work);
}

static struct pixels pixels_at(const struct yk_image_layout *image, const struct yk_block *block)
{
    const struct yk_frame frame = frame_of(image);
    struct yk_patch patch = yk_patch_at(&frame, block->start, block->size);
    patch.rows = block->rows;
    return pixels_in(image, &patch);
}

/* A buffer's rows have no gaps between them. */
static bool copy_tightly(struct yk_enqueuing *work, const struct yk_block *from,
                         const struct yk_block *to)
{
    const struct yk_image_layout *source = &work->step->source->image;
    const struct yk_image_layout *target = &work->step->target->image;
    const cl_icd_dispatch *calls = work->member->calls;
    const struct pixels own = source->type ? pixels_at(source, from) : pixels_at(target, to);
    if (!source->type)
        return yk_note_call(work, calls->clEnqueueCopyBufferToImage(
                                      work->queue, work->source, work->target, from->start,
                                      own.origin, own.extent, 0, NULL, &work->event));
    if (!target->type)
        return yk_note_call(work, calls->clEnqueueCopyImageToBuffer(
                                      work->queue, work->source, work->target, own.origin,
                                      own.extent, to->start, 0, NULL, &work->event));
    const struct pixels other = pixels_at(target, to);
    return yk_note_call(work, calls->clEnqueueCopyImage(work->queue, work->source, work->target,
                                                        own.origin, other.origin, own.extent, 0,
                                                        NULL, &work->event));
}

/* No call takes both an image and a buffer's pitch, so some columns pass through a buffer between.
 */
static bool copy_through(struct yk_enqueuing *work, const struct yk_block *from,
                         const struct yk_block *to, cl_mem between)
{
    const struct yk_block tight = {0, from->size, from->rows, from->size};
    bool from_image = work->step->source->image.type;
    struct yk_enqueuing first = *work, second = *work;
    first.target = second.source = between;
    return (from_image ? copy_tightly : yk_move_rows)(&first, from, &tight) &&
           (from_image ? yk_move_rows : copy_tightly)(&second, &tight, to);
}

bool yk_copy_pixels(struct yk_enqueuing *work, const struct yk_block *from,
                    const struct yk_block *to)
{
    const struct yk_step *step = work->step;
    const struct yk_block *bytes = step->source->image.type ? to : from;
    if ((step->source->image.type && step->target->image.type) || bytes->rows == 1 ||
        bytes->pitch == bytes->size)
        return copy_tightly(work, from, to);
    const struct yk_member *member = work->member;
    cl_mem between = member->calls->clCreateBuffer(member->context, CL_MEM_READ_WRITE,
                                                   bytes->size * bytes->rows, NULL, NULL);
    bool good = between && copy_through(work, from, to, between);
    if (between)
        member->calls->clReleaseMemObject(between);
    if (good)
        return true;
    for (uint64_t row = 0; row < bytes->rows; row++)
        if (!copy_tightly(work,
                          &(struct yk_block){from->start + row * from->pitch, from->size, 1, 0},
                          &(struct yk_block){to->start + row * to->pitch, to->size, 1, 0}))
            return false;
    return true;
}
