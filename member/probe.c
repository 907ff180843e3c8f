#include "member/probe.h"

#include "base/array.h"
#include "base/cache.h"
#include "base/clock.h"
#include "base/log.h"
#include "member/build.h"
#include "member/staging.h"

#define PAGE 4096

/* Copies between two halves of a buffer on the host's bytes, without ever mapping it. A driver
 * that keeps a copy of its own misses the second value, or never shows either. */
static bool works_in_place(const cl_icd_dispatch *calls, cl_context context, cl_command_queue queue)
{
    unsigned char *bytes = aligned_alloc(PAGE, PAGE);
    if (!bytes)
        return false;
    memset(bytes, 0, PAGE);
    cl_mem buffer = calls->clCreateBuffer(context, CL_MEM_USE_HOST_PTR, PAGE, bytes, NULL);
    bool seen = buffer != NULL;
    for (unsigned char value = 1; seen && value <= 2; value++) {
        bytes[0] = value;
        cl_event done;
        seen = !calls->clEnqueueCopyBuffer(queue, buffer, buffer, 0, PAGE / 2, 64, 0, NULL, &done);
        if (seen) {
            seen = !calls->clWaitForEvents(1, &done) && bytes[PAGE / 2] == value;
            calls->clReleaseEvent(done);
        }
    }
    if (buffer)
        calls->clReleaseMemObject(buffer);
    free(bytes);
    return seen;
}

bool yk_device_shares_memory(const struct yk_vendor_device *device,
                             const struct yk_device_facts *facts, enum yk_memory_mode wanted)
{
    if (wanted == YK_MEMORY_PRIVATE || (wanted == YK_MEMORY_AUTO && facts->type != YK_DEVICE_CPU))
        return false;
    const cl_icd_dispatch *calls = device->calls;
    /* This spares a remote CPU the round trips of a context. */
    cl_bool unified = CL_TRUE;
    calls->clGetDeviceInfo(device->device, CL_DEVICE_HOST_UNIFIED_MEMORY, sizeof unified, &unified,
                           NULL);
    if (wanted == YK_MEMORY_AUTO && !unified)
        return false;
    cl_context context = calls->clCreateContext(NULL, 1, &device->device, NULL, NULL, NULL);
    if (!context)
        return false;
    cl_command_queue queue = calls->clCreateCommandQueue(context, device->device, 0, NULL);
    bool shares = queue && works_in_place(calls, context, queue);
    if (queue)
        calls->clReleaseCommandQueue(queue);
    calls->clReleaseContext(context);
    if (!shares && wanted == YK_MEMORY_SHARED)
        yk_warn("%s does not work on the host's memory, so it is private", facts->name);
    return shares;
}

static bool rects_are_right(const struct yk_member *member, cl_mem first, cl_mem second)
{
    enum {
        START = 130,
        SIZE = 24,
        ROWS = 5,
        PITCH = 56,
    };
    unsigned char source[PAGE], expected[PAGE] = {0}, by_rect[PAGE] = {0}, whole[PAGE] = {0};
    for (size_t i = 0; i < PAGE; i++)
        source[i] = (unsigned char)(i % 251 + 1);
    for (size_t row = 0; row < ROWS; row++)
        memcpy(expected + START + row * PITCH, source + START + row * PITCH, SIZE);

    const cl_icd_dispatch *calls = member->calls;
    cl_command_queue queue = member->queues[0];
    const size_t at[] = {START % PITCH, START / PITCH, 0}, extent[] = {SIZE, ROWS, 1};
    return !calls->clEnqueueWriteBuffer(queue, second, CL_TRUE, 0, PAGE, whole, 0, NULL, NULL) &&
           !calls->clEnqueueWriteBufferRect(queue, first, CL_TRUE, at, at, extent, PITCH, 0, PITCH,
                                            0, source, 0, NULL, NULL) &&
           !calls->clEnqueueCopyBufferRect(queue, first, second, at, at, extent, PITCH, 0, PITCH, 0,
                                           0, NULL, NULL) &&
           !calls->clEnqueueReadBufferRect(queue, second, CL_TRUE, at, at, extent, PITCH, 0, PITCH,
                                           0, by_rect, 0, NULL, NULL) &&
           !calls->clEnqueueReadBuffer(queue, second, CL_TRUE, 0, PAGE, whole, 0, NULL, NULL) &&
           memcmp(by_rect, expected, PAGE) == 0 && memcmp(whole, expected, PAGE) == 0;
}

bool yk_probe_rects(struct yk_member *member)
{
    if (member->rects == YK_UNTRIED) {
        cl_mem buffers[2];
        for (size_t i = 0; i < YK_COUNT(buffers); i++)
            buffers[i] =
                member->calls->clCreateBuffer(member->context, CL_MEM_READ_WRITE, PAGE, NULL, NULL);
        bool right = buffers[0] && buffers[1] && rects_are_right(member, buffers[0], buffers[1]);
        for (size_t i = 0; i < YK_COUNT(buffers); i++)
            if (buffers[i])
                member->calls->clReleaseMemObject(buffers[i]);
        member->rects = right ? YK_WORKS : YK_BROKEN;
        if (!right)
            yk_info("%s gets rect transfers wrong, so it gets them row by row", member->name);
    }
    return member->rects == YK_WORKS;
}

/* Only a kernel shows the fault: drivers turn a copy of a sub-buffer into one of its parent. */
static enum yk_support try_view(const struct yk_member *member, cl_command_queue queue,
                                cl_kernel kernel)
{
    const cl_icd_dispatch *calls = member->calls;
    const cl_buffer_region part = {member->limits.alignment, 1};
    size_t size = 2 * part.origin;
    unsigned char *bytes = calloc(size, 1);
    if (!bytes)
        return YK_UNTRIED;
    bytes[part.origin] = 1;
    cl_mem whole = calls->clCreateBuffer(member->context, CL_MEM_READ_WRITE, size, NULL, NULL);
    cl_mem view = whole ? calls->clCreateSubBuffer(whole, CL_MEM_READ_WRITE,
                                                   CL_BUFFER_CREATE_TYPE_REGION, &part, NULL)
                        : NULL;
    const size_t one = 1;
    bool ran = view &&
               !calls->clEnqueueWriteBuffer(queue, whole, CL_TRUE, 0, size, bytes, 0, NULL, NULL) &&
               !calls->clSetKernelArg(kernel, 0, sizeof(cl_mem), &view);
    cl_event done;
    ran = ran && !calls->clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &one, &one, 0, NULL, &done);
    if (ran) {
        ran = !calls->clWaitForEvents(1, &done) &&
              !calls->clEnqueueReadBuffer(queue, whole, CL_TRUE, 0, size, bytes, 0, NULL, NULL);
        calls->clReleaseEvent(done);
    }
    bool right = bytes[0] == 0 && bytes[part.origin] == 3;
    if (view)
        calls->clReleaseMemObject(view);
    if (whole)
        calls->clReleaseMemObject(whole);
    free(bytes);
    return !ran ? YK_UNTRIED : right ? YK_WORKS : YK_BROKEN;
}

/* A window's kernel starts from a pointer far outside its buffer. */
static enum yk_support try_window(const struct yk_member *member, cl_command_queue queue,
                                  cl_kernel kernel)
{
    const cl_icd_dispatch *calls = member->calls;
    const cl_long far = (INT64_C(1) << 40) + (INT64_C(3) << 30), back = -far;
    unsigned char bytes[2] = {0, 1};
    cl_mem buffer = calls->clCreateBuffer(member->context, CL_MEM_READ_WRITE | CL_MEM_COPY_HOST_PTR,
                                          sizeof bytes, bytes, NULL);
    const size_t one = 1;
    bool ran =
        buffer && !calls->clSetKernelArg(kernel, 0, sizeof(cl_mem), &buffer) &&
        !calls->clSetKernelArg(kernel, 1, sizeof back, &back) &&
        !calls->clSetKernelArg(kernel, 2, sizeof far, &far) &&
        !calls->clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &one, &one, 0, NULL, NULL) &&
        !calls->clEnqueueReadBuffer(queue, buffer, CL_TRUE, 0, sizeof bytes, bytes, 0, NULL, NULL);
    if (buffer)
        calls->clReleaseMemObject(buffer);
    return !ran ? YK_UNTRIED : bytes[0] == 5 && bytes[1] == 3 ? YK_WORKS : YK_BROKEN;
}

static enum yk_support try_kernel(const struct yk_member *member, const char *text,
                                  enum yk_support (*experiment)(const struct yk_member *,
                                                                cl_command_queue, cl_kernel))
{
    const cl_icd_dispatch *calls = member->calls;
    const struct yk_source source = {.text = text, .options = ""};
    struct yk_build build = {.member = member};
    yk_build_now(&build, &(struct yk_build_order){YK_BUILD_EXECUTABLE, &source, 1, NULL});
    cl_kernel kernel = build.program ? calls->clCreateKernel(build.program, "probe", NULL) : NULL;
    cl_command_queue queue =
        kernel ? calls->clCreateCommandQueue(member->context, member->device, 0, NULL) : NULL;
    enum yk_support found = queue ? experiment(member, queue, kernel) : YK_UNTRIED;
    if (queue)
        calls->clReleaseCommandQueue(queue);
    if (kernel)
        calls->clReleaseKernel(kernel);
    yk_build_clear(&build);
    return found;
}

static enum yk_support try_views(const struct yk_member *member)
{
    return try_kernel(member, "kernel void probe(global uchar *a) { *a += 2; }", try_view);
}

static enum yk_support try_windows(const struct yk_member *member)
{
    return try_kernel(member,
                      "kernel void probe(global uchar *a, long back, long far) {"
                      "    a += back; a[far + 1] += 2; *(global uchar *)((ulong)a + far) = 5; }",
                      try_window);
}

/* The result of an experiment that takes time, which the disk cache keeps. */
static enum yk_support remembered(const char *name, const struct yk_member *member,
                                  enum yk_support (*experiment)(const struct yk_member *))
{
    const struct yk_cache_key key = {name, &member->identity, sizeof member->identity};
    size_t size;
    char *known = yk_cache_load(key, &size);
    enum yk_support found = !known ? experiment(member) : *known == 'y' ? YK_WORKS : YK_BROKEN;
    if (!known && found != YK_UNTRIED)
        yk_cache_store(key, found == YK_WORKS ? "y" : "n", 1);
    free(known);
    return found;
}

bool yk_probe_views(struct yk_member *member)
{
    if (member->views != YK_UNTRIED)
        return member->views == YK_WORKS;
    member->views = remembered("views", member, try_views);
    if (member->views == YK_BROKEN)
        yk_info("%s gets sub-buffers wrong, so it sits out launches on them", member->name);
    return member->views == YK_WORKS;
}

bool yk_probe_windows(struct yk_member *member)
{
    if (member->windows == YK_UNTRIED) {
        member->windows = remembered("windows", member, try_windows);
        if (member->windows == YK_BROKEN)
            yk_info("%s gets far pointers wrong, so it gets only whole buffers", member->name);
    }
    return member->windows == YK_WORKS;
}

/* The least of a few tries, or 0 on failure. */
static uint64_t time_upload(const struct yk_member *member, const struct yk_chunk *to,
                            const void *from)
{
    uint64_t least = UINT64_MAX;
    for (int tries = 0; tries < 3; tries++) {
        uint64_t start = yk_nanoseconds();
        if (member->calls->clEnqueueWriteBuffer(member->map_queue, to->memory, CL_TRUE, 0, to->size,
                                                from, 0, NULL, NULL))
            return 0;
        uint64_t took = yk_nanoseconds() - start;
        least = YK_MIN(least, took);
    }
    return least;
}

static enum yk_support try_pinning(const struct yk_member *member)
{
    struct yk_chunk pinned = {.size = 4 << 20}, landing = pinned;
    unsigned char *ordinary = malloc(pinned.size);
    uint64_t quick = 0, slow = 0;
    if (ordinary && !yk_pin_chunk(&pinned, member) && !yk_make_landing(&landing, member)) {
        quick = time_upload(member, &landing, memset(pinned.address, 1, pinned.size));
        slow = time_upload(member, &landing, memset(ordinary, 1, pinned.size));
    }
    if (landing.memory)
        yk_free_landing(landing.memory, member);
    yk_unpin_chunk(&pinned, member);
    free(ordinary);
    return !quick || !slow ? YK_UNTRIED : 3 * quick < 2 * slow ? YK_WORKS : YK_BROKEN;
}

bool yk_probe_pinning(const struct yk_member *member)
{
    return remembered("pinning", member, try_pinning) == YK_WORKS;
}

bool yk_probe_withholds_argument_info(const struct yk_member *member)
{
    const cl_icd_dispatch *calls = member->calls;
    const char *source = "kernel void probe(int value) {}";
    cl_program program = calls->clCreateProgramWithSource(member->context, 1, &source, NULL, NULL);
    if (!program)
        return false;
    calls->clBuildProgram(program, 1, &member->device, "", NULL, NULL);
    cl_kernel kernel = calls->clCreateKernel(program, "probe", NULL);
    bool withholds = kernel && calls->clGetKernelArgInfo(kernel, 0, CL_KERNEL_ARG_NAME, 0, NULL,
                                                         &(size_t){0}) != CL_SUCCESS;
    if (kernel)
        calls->clReleaseKernel(kernel);
    calls->clReleaseProgram(program);
    return withholds;
}
