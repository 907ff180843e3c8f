#include "tests/analysis/driver.h"

#include <stdlib.h>
#include <string.h>

enum {
    MOST_PLATFORMS = 16,
    MOST_UNITS = 4,
};

bool open_driver(struct driver *driver, const char *word)
{
    /* Only the drivers that the tests use: others leak, and may be YokeCL itself. */
    write_file("vendors/pocl.icd", "libpocl.so.2\n");
    write_file("vendors/rusticl.icd", "libRusticlOpenCL.so.1\n");
    setenv("OCL_ICD_VENDORS", "./vendors", 1);
    setenv("RUSTICL_ENABLE", "llvmpipe", 1);
    setenv("POCL_DEVICES", "pthread", 1);
    /* One compilation serves every local size. */
    setenv("POCL_WORK_GROUP_SPECIALIZATION", "0", 1);

    cl_platform_id platforms[MOST_PLATFORMS];
    cl_uint count = 0;
    clGetPlatformIDs(MOST_PLATFORMS, platforms, &count);
    for (cl_uint i = 0; i < count && i < MOST_PLATFORMS; i++) {
        char name[256] = "";
        clGetPlatformInfo(platforms[i], CL_PLATFORM_NAME, sizeof name, name, NULL);
        if (!strstr(name, word) || clGetDeviceIDs(platforms[i], CL_DEVICE_TYPE_ALL, 1,
                                                  &driver->device, NULL) != CL_SUCCESS)
            continue;
        driver->context = clCreateContext(NULL, 1, &driver->device, NULL, NULL, NULL);
        driver->queue =
            clCreateCommandQueueWithProperties(driver->context, driver->device, NULL, NULL);
        assert_non_null(driver->queue);
        return true;
    }
    return false;
}

void close_driver(struct driver *driver)
{
    clReleaseCommandQueue(driver->queue);
    clReleaseContext(driver->context);
}

static void require_built(const struct driver *driver, cl_program program, cl_int status)
{
    static char log[1 << 16];
    if (status == CL_SUCCESS)
        return;
    clGetProgramBuildInfo(program, driver->device, CL_PROGRAM_BUILD_LOG, sizeof log, log, NULL);
    fail_msg("the driver refused the rewritten text with %d:\n%s", status, log);
}

cl_program build_on(const struct driver *driver, const struct yk_analysis *analysis)
{
    cl_program units[MOST_UNITS] = {0};
    size_t count = analysis->unit_count;
    assert_in_range(count, 1, MOST_UNITS);
    for (size_t i = 0; i < count && i < MOST_UNITS; i++) {
        const char *text = analysis->texts[i], *options = analysis->options[i];
        units[i] = clCreateProgramWithSource(driver->context, 1, &text, NULL, NULL);
        require_built(
            driver, units[i],
            count == 1 ? clBuildProgram(units[i], 0, NULL, options, NULL, NULL)
                       : clCompileProgram(units[i], 0, NULL, options, 0, NULL, NULL, NULL, NULL));
    }
    if (count == 1)
        return units[0];
    cl_int status;
    cl_program linked =
        clLinkProgram(driver->context, 1, &driver->device, "", count, units, NULL, NULL, &status);
    assert_int_equal(status, CL_SUCCESS);
    for (size_t i = 0; i < count && i < MOST_UNITS; i++)
        clReleaseProgram(units[i]);
    return linked;
}

cl_mem buffer_with(const struct driver *driver, void *bytes, size_t size)
{
    cl_mem buffer = clCreateBuffer(driver->context, CL_MEM_COPY_HOST_PTR, size, bytes, NULL);
    assert_non_null(buffer);
    return buffer;
}

void read_back(const struct driver *driver, cl_mem buffer, void *bytes, size_t size)
{
    assert_int_equal(
        clEnqueueReadBuffer(driver->queue, buffer, CL_TRUE, 0, size, bytes, 0, NULL, NULL),
        CL_SUCCESS);
}

void run_box(const struct driver *driver, cl_kernel kernel, cl_uint hidden_index,
             const struct yk_grid *grid, const struct yk_box *box)
{
    struct yk_hidden_argument hidden = {0};
    size_t offset[3], size[3], local[3];
    for (int d = 0; d < 3; d++) {
        hidden.groups_before[d] = box->first[d];
        hidden.groups_elsewhere[d] = grid->groups[d] - box->count[d];
        offset[d] = grid->offset[d];
        local[d] = grid->local[d];
        size[d] = box->count[d] * grid->local[d];
    }
    cl_event done;
    assert_int_equal(clSetKernelArg(kernel, hidden_index, sizeof hidden, &hidden), CL_SUCCESS);
    assert_int_equal(clEnqueueNDRangeKernel(driver->queue, kernel, grid->dimensions, offset, size,
                                            local, 0, NULL, &done),
                     CL_SUCCESS);
    assert_int_equal(clWaitForEvents(1, &done), CL_SUCCESS);
    clReleaseEvent(done);
}
