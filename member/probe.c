#include "member/probe.h"

#include "base/array.h"
#include "base/log.h"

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
        START = 100,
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
    cl_command_queue queue = member->lane.queue;
    const size_t at[] = {START, 0, 0}, extent[] = {SIZE, ROWS, 1};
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
    if (member->rects == YK_RECTS_UNTRIED) {
        cl_mem buffers[2];
        for (size_t i = 0; i < YK_COUNT(buffers); i++)
            buffers[i] =
                member->calls->clCreateBuffer(member->context, CL_MEM_READ_WRITE, PAGE, NULL, NULL);
        bool right = buffers[0] && buffers[1] && rects_are_right(member, buffers[0], buffers[1]);
        for (size_t i = 0; i < YK_COUNT(buffers); i++)
            if (buffers[i])
                member->calls->clReleaseMemObject(buffers[i]);
        member->rects = right ? YK_RECTS_WORK : YK_RECTS_BROKEN;
        if (!right)
            yk_info("%s gets rect transfers wrong, so it gets them row by row", member->name);
    }
    return member->rects == YK_RECTS_WORK;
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
