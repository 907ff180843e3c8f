#include "member/build.h"

#include "base/array.h"
#include "base/clock.h"
#include "base/extensions.h"
#include "member/deferral.h"

#include <stdio.h>

static void append_log(struct yk_build *build, cl_program program)
{
    const struct yk_member *member = build->member;
    size_t size = 0, length = build->log ? strlen(build->log) : 0;
    if (member->calls->clGetProgramBuildInfo(program, member->device, CL_PROGRAM_BUILD_LOG, 0, NULL,
                                             &size) != CL_SUCCESS)
        return;
    char *log = realloc(build->log, length + size + 1);
    if (!log)
        return;
    build->log = log;
    memset(log + length, 0, size + 1);
    member->calls->clGetProgramBuildInfo(program, member->device, CL_PROGRAM_BUILD_LOG, size,
                                         log + length, NULL);
}

static void release_all(const struct yk_member *member, cl_program *programs, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (programs[i])
            member->calls->clReleaseProgram(programs[i]);
    free((void *)programs);
}

static cl_program create(struct yk_build *build, const char *text)
{
    /* Some drivers refuse empty text. */
    const char *source = *text ? text : "\n";
    return build->member->calls->clCreateProgramWithSource(build->member->context, 1, &source, NULL,
                                                           &build->status);
}

static void compile(struct yk_build *build, cl_program program, const struct yk_source *source,
                    const char *options)
{
    const struct yk_member *member = build->member;
    size_t count = source->header_count;
    cl_program *headers = (cl_program *)calloc(count + 1, sizeof(cl_program));
    if (!headers) {
        build->status = CL_OUT_OF_HOST_MEMORY;
        return;
    }
    for (size_t i = 0; i < count && !build->status; i++)
        headers[i] = create(build, source->header_texts[i]);
    if (!build->status)
        build->status = member->calls->clCompileProgram(
            program, 1, &member->device, options, (cl_uint)count, count ? headers : NULL,
            count ? source->header_names : NULL, NULL, NULL);
    release_all(member, headers, count);
}

static void adapt_options(const struct yk_member *member, char *options)
{
    /* The device states OpenCL 3.0, whose language adds nothing to the older ones. */
    char *standard = member->limits.language < 300 ? strstr(options, "-cl-std=CL3.0") : NULL;
    if (standard) {
        standard[strlen("-cl-std=CL")] = (char)('0' + member->limits.language / 100);
        standard[strlen("-cl-std=CL3.")] = (char)('0' + member->limits.language / 10 % 10);
    }
    /* These tune the lead's compiler, and another would refuse them. */
    static const char *const vendors[] = {" -cl-nv-", " -cl-intel-"};
    for (size_t i = 0; member->unlike_lead && i < YK_COUNT(vendors); i++)
        for (char *option; (option = strstr(options, vendors[i]));)
            memset(option + 1, ' ', strcspn(option + 1, " "));
}

static cl_program translate(struct yk_build *build, const struct yk_source *source, bool executable)
{
    const struct yk_member *member = build->member;
    char *options;
    if (asprintf(&options, "-cl-kernel-arg-info %s %s", member->compiler_options, source->options) <
        0) {
        build->status = CL_OUT_OF_HOST_MEMORY;
        return NULL;
    }
    adapt_options(member, options);
    cl_program program = create(build, source->text);
    if (program) {
        if (executable)
            build->status =
                member->calls->clBuildProgram(program, 1, &member->device, options, NULL, NULL);
        else
            compile(build, program, source, options);
        append_log(build, program);
    }
    free(options);
    return program;
}

static cl_program compile_and_link(struct yk_build *build, const struct yk_build_order *order)
{
    const struct yk_member *member = build->member;
    cl_program *objects = (cl_program *)calloc(order->source_count, sizeof(cl_program));
    if (!objects) {
        build->status = CL_OUT_OF_HOST_MEMORY;
        return NULL;
    }
    for (size_t i = 0; i < order->source_count && !build->status; i++)
        objects[i] = translate(build, &order->sources[i], false);
    /* PoCL describes the arguments of a program linked with NULL options, but not with "". */
    const char *options = order->link_options && *order->link_options ? order->link_options : NULL;
    cl_program linked = NULL;
    if (!build->status) {
        /* The application has had the units' logs already. */
        if (order->link_options && build->log)
            *build->log = '\0';
        linked = member->calls->clLinkProgram(member->context, 1, &member->device, options,
                                              (cl_uint)order->source_count, objects, NULL, NULL,
                                              &build->status);
    }
    if (linked)
        append_log(build, linked);
    release_all(member, objects, order->source_count);
    return linked;
}

/* NULL on failure. */
static char *kernel_names_of(const struct yk_build *build)
{
    const cl_icd_dispatch *calls = build->member->calls;
    size_t size = 0, count = 0;
    if (calls->clGetProgramInfo(build->program, CL_PROGRAM_NUM_KERNELS, sizeof count, &count, NULL))
        return NULL;
    if (count == 0)
        return strdup("");
    if (calls->clGetProgramInfo(build->program, CL_PROGRAM_KERNEL_NAMES, 0, NULL, &size))
        return NULL;
    char *names = calloc(size + 1, 1);
    if (names &&
        !calls->clGetProgramInfo(build->program, CL_PROGRAM_KERNEL_NAMES, size, names, NULL))
        return names;
    free(names);
    return NULL;
}

static void carry_out(struct yk_build *build, const struct yk_build_order *order)
{
    if (build->member->hung) {
        build->status = CL_OUT_OF_RESOURCES;
        return;
    }
    bool in_one_go = !order->link_options && order->sources[0].header_count == 0;
    if (order->goal == YK_BUILD_OBJECT || in_one_go)
        build->program = translate(build, order->sources, order->goal == YK_BUILD_EXECUTABLE);
    else
        build->program = compile_and_link(build, order);
    if (!build->status && order->goal == YK_BUILD_EXECUTABLE) {
        build->kernel_names = kernel_names_of(build);
        build->status = build->kernel_names ? CL_SUCCESS : CL_OUT_OF_HOST_MEMORY;
    }
    if (build->status != CL_SUCCESS && build->program) {
        build->member->calls->clReleaseProgram(build->program);
        build->program = NULL;
    }
}

void yk_build_now(struct yk_build *build, const struct yk_build_order *order)
{
    uint64_t start = yk_nanoseconds();
    carry_out(build, order);
    build->seconds = (double)(yk_nanoseconds() - start) * 1e-9;
}

void yk_build_later(struct yk_build *build, const struct yk_build_order *order)
{
    build->deferral = yk_deferral_new(build->member, order);
    if (!build->deferral)
        yk_build_now(build, order);
}

bool yk_build_is_put_off(const struct yk_build *build)
{
    return build->deferral && !yk_deferral_is_over(build->deferral);
}

void yk_build_in_background(const struct yk_build *build)
{
    if (yk_build_is_put_off(build))
        yk_deferral_begin(build->deferral);
}

bool yk_build_catch_up(struct yk_build *build)
{
    if (build->deferral)
        yk_deferral_collect(build->deferral, build);
    return build->program != NULL;
}

void yk_build_clear(struct yk_build *build)
{
    if (build->program && !build->member->hung)
        build->member->calls->clReleaseProgram(build->program);
    yk_deferral_release(build->deferral);
    free(build->log);
    free(build->kernel_names);
    *build = (struct yk_build){.member = build->member};
}

/* A lane's thread and an application's may both want a kernel. */
static pthread_mutex_t catching_up[YK_MAX_MEMBERS] = {[0 ... YK_MAX_MEMBERS - 1] =
                                                          PTHREAD_MUTEX_INITIALIZER};

cl_int yk_native_kernel_catch_up(struct yk_native_kernel *kernel)
{
    const struct yk_member *member = kernel->member;
    if (!yk_build_catch_up(kernel->build))
        return CL_OUT_OF_RESOURCES;
    pthread_mutex_lock(&catching_up[member->index]);
    cl_int status = CL_SUCCESS;
    cl_kernel made = NULL;
    if (!kernel->kernel)
        made = member->calls->clCreateKernel(kernel->build->program, kernel->name, &status);
    size_t group_size = 0;
    if (made)
        status = member->calls->clGetKernelWorkGroupInfo(
            made, member->device, CL_KERNEL_WORK_GROUP_SIZE, sizeof group_size, &group_size, NULL);
    if (made && status) {
        member->calls->clReleaseKernel(made);
    } else if (made) {
        kernel->group_size = group_size;
        kernel->kernel = made;
    }
    pthread_mutex_unlock(&catching_up[member->index]);
    return status;
}

void yk_native_kernel_open(struct yk_native_kernel *kernel, struct yk_build *build,
                           const char *name)
{
    bool may_have_it = build->deferral && !build->program ? !build->is_refused
                                                          : yk_has_word(build->kernel_names, name);
    *kernel = (struct yk_native_kernel){
        .member = build->member, .build = may_have_it ? build : NULL, .name = name};
}

void yk_native_kernel_close(struct yk_native_kernel *kernel)
{
    free(kernel->bound);
    if (kernel->kernel && !kernel->member->hung)
        kernel->member->calls->clReleaseKernel(kernel->kernel);
}

cl_int yk_build_query(const struct yk_build *build, cl_program_build_info name, size_t size,
                      void *value, size_t *size_out)
{
    return build->member->calls->clGetProgramBuildInfo(build->program, build->member->device, name,
                                                       size, value, size_out);
}

cl_int yk_native_kernel_query_sub_group(const struct yk_native_kernel *kernel,
                                        cl_kernel_sub_group_info name, size_t input_size,
                                        const void *input, size_t size, void *value,
                                        size_t *size_out)
{
    const struct yk_member *member = kernel->member;
    /* A driver of OpenCL 2.0 has only the extension's entry. */
    return (member->limits.language < 300 ? member->calls->clGetKernelSubGroupInfoKHR
                                          : member->calls->clGetKernelSubGroupInfo)(
        kernel->kernel, member->device, name, input_size, input, size, value, size_out);
}

cl_int yk_native_kernel_query(const struct yk_native_kernel *kernel, cl_kernel_info name,
                              size_t size, void *value, size_t *size_out)
{
    return kernel->member->calls->clGetKernelInfo(kernel->kernel, name, size, value, size_out);
}

cl_int yk_native_kernel_query_group(const struct yk_native_kernel *kernel,
                                    cl_kernel_work_group_info name, size_t size, void *value,
                                    size_t *size_out)
{
    return kernel->member->calls->clGetKernelWorkGroupInfo(kernel->kernel, kernel->member->device,
                                                           name, size, value, size_out);
}

cl_int yk_native_kernel_query_argument(const struct yk_native_kernel *kernel, cl_uint index,
                                       cl_kernel_arg_info name, size_t size, void *value,
                                       size_t *size_out)
{
    return kernel->member->calls->clGetKernelArgInfo(kernel->kernel, index, name, size, value,
                                                     size_out);
}

cl_int yk_build_try_value(const struct yk_build *build, const char *name, cl_uint index,
                          size_t size, const void *value)
{
    const cl_icd_dispatch *calls = build->member->calls;
    cl_int status;
    cl_kernel kernel = calls->clCreateKernel(build->program, name, &status);
    if (kernel) {
        status = calls->clSetKernelArg(kernel, index, size, value);
        calls->clReleaseKernel(kernel);
    }
    return status;
}
