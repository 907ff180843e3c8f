#include "cli/exercise.h"

#include "base/clock.h"
#include "base/grid.h"
#include "base/log.h"

#include <CL/cl_icd.h>
#include <dlfcn.h>
#include <stdbool.h>
#include <stdlib.h>

#define CARRIED_FLOATS ((size_t)8 << 20)
#define CARRIES 6
#define LEAST_ITEMS ((size_t)1 << 14)
#define LEAST_ROUNDS 256
#define LAUNCH_SECONDS 0.05
#define TIMED_LAUNCHES 16

static const char source[] =
    "kernel void carry(global float *values, uint rounds)"
    "{ size_t i = get_global_id(0); values[i] = sqrt(values[i] + rounds); }"
    "kernel void " YK_EXERCISE_KERNEL "(global float *values, uint rounds) {"
    "  float4 x = (float4)(0, 1, 2, 3) + (float)get_global_id(0);"
    "  for (uint i = 0; i < rounds; i++) x = x.yzwx * 0.999f + 0.5f;"
    "  values[get_global_id(0)] = x.x + x.y + x.z + x.w; }";

/* The command is not linked with the loader, so that it works where there is none. */
struct client {
    const cl_icd_dispatch *calls;
    cl_command_queue queue;
    cl_program program;
    cl_mem buffer;
    cl_int status;
};

static bool open_client(struct client *client)
{
    void *loader = dlopen("libOpenCL.so.1", RTLD_NOW);
    __typeof__(clGetPlatformIDs) *get_platforms = loader ? dlsym(loader, "clGetPlatformIDs") : NULL;
    cl_platform_id platform;
    if (!get_platforms)
        yk_error("cannot load the OpenCL loader: %s", dlerror());
    client->status = get_platforms ? get_platforms(1, &platform, NULL) : CL_INVALID_PLATFORM;
    if (client->status)
        return false;
    const cl_icd_dispatch *calls = client->calls = *(const cl_icd_dispatch *const *)platform;
    cl_device_id device;
    cl_int *status = &client->status;
    *status = calls->clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &device, NULL);
    cl_context context =
        *status ? NULL : calls->clCreateContext(NULL, 1, &device, NULL, NULL, status);
    if (!*status)
        client->queue = calls->clCreateCommandQueue(context, device, 0, status);
    if (!*status)
        client->buffer =
            calls->clCreateBuffer(context, 0, CARRIED_FLOATS * sizeof(float), NULL, status);
    if (!*status)
        client->program =
            calls->clCreateProgramWithSource(context, 1, (const char *[]){source}, NULL, status);
    if (!*status)
        *status = calls->clBuildProgram(client->program, 0, NULL, NULL, NULL, NULL);
    return !*status;
}

/* Returns its seconds. */
static double launch(struct client *client, const char *name, size_t items, cl_uint rounds)
{
    const cl_icd_dispatch *calls = client->calls;
    uint64_t start = yk_nanoseconds();
    cl_kernel kernel =
        client->status ? NULL : calls->clCreateKernel(client->program, name, &client->status);
    if (!kernel)
        return 0;
    calls->clSetKernelArg(kernel, 0, sizeof(cl_mem), (const void *)&client->buffer);
    calls->clSetKernelArg(kernel, 1, sizeof rounds, &rounds);
    client->status =
        calls->clEnqueueNDRangeKernel(client->queue, kernel, 1, NULL, &items, NULL, 0, NULL, NULL);
    calls->clFinish(client->queue);
    calls->clReleaseKernel(kernel);
    return (double)(yk_nanoseconds() - start) * 1e-9;
}

static void use_links(struct client *client)
{
    size_t size = CARRIED_FLOATS * sizeof(float);
    void *bytes = calloc(1, size);
    client->status = bytes ? CL_SUCCESS : CL_OUT_OF_HOST_MEMORY;
    for (int i = 0; i < CARRIES && !client->status; i++) {
        client->status = client->calls->clEnqueueWriteBuffer(client->queue, client->buffer, CL_TRUE,
                                                             0, size, bytes, 0, NULL, NULL);
        launch(client, "carry", CARRIED_FLOATS, 1);
        if (!client->status)
            client->status = client->calls->clEnqueueReadBuffer(
                client->queue, client->buffer, CL_TRUE, 0, size, bytes, 0, NULL, NULL);
    }
    free(bytes);
}

/* The launch grows until it is long enough. Two in a row must be, since one may have compiled; and
 * the rest as long as a split could make them, since both may have. */
static void use_members(struct client *client)
{
    size_t items = LEAST_ITEMS;
    cl_uint rounds = LEAST_ROUNDS;
    for (int timed = 0; timed < TIMED_LAUNCHES && !client->status;) {
        double enough = timed < 2 ? LAUNCH_SECONDS : LAUNCH_SECONDS / YK_MAX_MEMBERS;
        if (launch(client, YK_EXERCISE_KERNEL, items, rounds) >= enough) {
            timed++;
            continue;
        }
        timed = 0;
        if (items < CARRIED_FLOATS)
            items *= 2;
        else
            rounds *= 2;
    }
}

int yk_exercise(void)
{
    /* Static, since it lasts until the process ends. */
    static struct client client;
    if (open_client(&client)) {
        use_links(&client);
        use_members(&client);
    }
    if (client.status)
        yk_error("cannot measure the members: an OpenCL call failed with error %d", client.status);
    return client.status ? EXIT_FAILURE : EXIT_SUCCESS;
}
