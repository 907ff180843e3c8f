/* Programs, which PoCL builds. */
#include "tests/paced_gpu/paced_gpu.h"

#include <stdio.h>

typedef void program_notice(cl_program program, void *data);

static void clear_program(void *object)
{
    cl_program program = object;
    pocl.calls->clReleaseProgram(program->real);
    free(program->options);
}

static cl_program wrap_program(cl_context context, cl_program real)
{
    if (!real)
        return NULL;
    cl_program program = new_object(sizeof *program, context, clear_program);
    program->real = real;
    return program;
}

static cl_program create_from_source(cl_context context, cl_uint count, const char **texts,
                                     const size_t *lengths, cl_int *status)
{
    const struct vendor *vendor = context->device->vendor;
    const char *without_double[] = {"#undef cl_khr_fp64\n#define double no_such_type\n", texts[0]};
    if (vendor && !strstr(vendor->extensions, "fp64") && count == 1 && !lengths) {
        texts = without_double;
        count = 2;
    }
    return wrap_program(context, pocl.calls->clCreateProgramWithSource(pocl.context, count, texts,
                                                                       lengths, status));
}

static cl_program create_from_binary(cl_context context, cl_uint count, const cl_device_id *chosen,
                                     const size_t *sizes, const unsigned char **binaries,
                                     cl_int *verdicts, cl_int *status)
{
    if (count != 1 || !chosen || chosen[0] != context->device)
        return with_status(NULL, CL_INVALID_DEVICE, status);
    return wrap_program(context,
                        pocl.calls->clCreateProgramWithBinary(pocl.context, 1, &pocl.device, sizes,
                                                              binaries, verdicts, status));
}

static void keep_options(cl_program program, const char *options)
{
    free(program->options);
    program->options = options ? duplicate(options, strlen(options) + 1) : NULL;
}

/* A launch must know which arguments are buffers, and PoCL tells only when it was asked to. */
static char *with_argument_info(cl_context context, const char *options)
{
    const struct vendor *vendor = context->device->vendor;
    if (vendor && vendor->is_opencl_2 && options && strstr(options, "-cl-std=CL3"))
        options = "-cl-no-such-language";
    char *all;
    if (asprintf(&all, "-cl-kernel-arg-info %s %s", vendor ? vendor->options : "",
                 options ? options : "") < 0)
        die("out of memory");
    return all;
}

static cl_program *real_programs(cl_uint count, const cl_program *programs)
{
    cl_program *real = count && programs ? allocate(count, sizeof(cl_program)) : NULL;
    for (cl_uint i = 0; real && i < count; i++)
        real[i] = programs[i]->real;
    return real;
}

static cl_int build_program(cl_program program, cl_uint count, const cl_device_id *chosen,
                            const char *options, program_notice *notify, void *data)
{
    char *all = with_argument_info(program->object.context, options);
    cl_int status = pocl.calls->clBuildProgram(program->real, 1, &pocl.device, all, NULL, NULL);
    free(all);
    keep_options(program, options);
    if (notify)
        notify(program, data);
    return status;
}

static cl_int compile_program(cl_program program, cl_uint count, const cl_device_id *chosen,
                              const char *options, cl_uint header_count, const cl_program *headers,
                              const char **header_names, program_notice *notify, void *data)
{
    char *all = with_argument_info(program->object.context, options);
    cl_program *real = real_programs(header_count, headers);
    cl_int status = pocl.calls->clCompileProgram(program->real, 1, &pocl.device, all, header_count,
                                                 real, header_names, NULL, NULL);
    free((void *)real);
    free(all);
    keep_options(program, options);
    if (notify)
        notify(program, data);
    return status;
}

static cl_program link_program(cl_context context, cl_uint count, const cl_device_id *chosen,
                               const char *options, cl_uint input_count, const cl_program *inputs,
                               program_notice *notify, void *data, cl_int *status)
{
    char *all = with_argument_info(context, options);
    cl_program *real = real_programs(input_count, inputs);
    cl_program program =
        wrap_program(context, pocl.calls->clLinkProgram(pocl.context, 1, &pocl.device, all,
                                                        input_count, real, NULL, NULL, status));
    free((void *)real);
    free(all);
    if (program)
        keep_options(program, options);
    if (program && notify)
        notify(program, data);
    return program;
}

static cl_int get_program_info(cl_program program, cl_program_info name, size_t size, void *value,
                               size_t *size_out)
{
    switch (name) {
    case CL_PROGRAM_REFERENCE_COUNT:
        return ANSWER(cl_uint, program->object.references);
    case CL_PROGRAM_CONTEXT:
        return ANSWER(cl_context, program->object.context);
    case CL_PROGRAM_DEVICES:
        return ANSWER(cl_device_id, program->object.context->device);
    default:
        return pocl.calls->clGetProgramInfo(program->real, name, size, value, size_out);
    }
}

static cl_int get_build_info(cl_program program, cl_device_id device, cl_program_build_info name,
                             size_t size, void *value, size_t *size_out)
{
    if (name == CL_PROGRAM_BUILD_OPTIONS)
        return ANSWER_TEXT(program->options ? program->options : "");
    return pocl.calls->clGetProgramBuildInfo(program->real, pocl.device, name, size, value,
                                             size_out);
}

static cl_int keep_compiler(cl_platform_id own)
{
    return CL_SUCCESS;
}

void add_program_calls(void)
{
    dispatch.clCreateProgramWithSource = create_from_source;
    dispatch.clCreateProgramWithBinary = create_from_binary;
    dispatch.clBuildProgram = build_program;
    dispatch.clCompileProgram = compile_program;
    dispatch.clLinkProgram = link_program;
    dispatch.clGetProgramInfo = get_program_info;
    dispatch.clGetProgramBuildInfo = get_build_info;
    dispatch.clUnloadPlatformCompiler = keep_compiler;
    dispatch.clRetainProgram = (void *)retain;
    dispatch.clReleaseProgram = (void *)release;
}
