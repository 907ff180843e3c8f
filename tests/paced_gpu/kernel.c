/* Kernels and their launches. PoCL sees a launch only when its engine gets to it, so the launch is
 * checked here, and keeps its own copy of the arguments. */
#include "tests/paced_gpu/paced_gpu.h"

struct argument {
    bool is_memory, is_sampler, changes;
    size_t size; /* 0 until it is set */
    void *value; /* as PoCL wants it, or NULL */
    cl_mem memory;
    cl_sampler sampler;
};

struct _cl_kernel {
    struct object object;
    cl_program program;
    /* One checks the client's arguments and answers its queries, while the engine uses the other.
     */
    cl_kernel real, runner;
    cl_uint argument_count;
    struct argument *arguments;
};

struct launch {
    cl_kernel kernel;
    cl_uint dimensions;
    size_t offset[3], global[3], local[3];
    struct argument arguments[];
};

static void clear_kernel(void *object)
{
    cl_kernel kernel = object;
    pocl.calls->clReleaseKernel(kernel->real);
    pocl.calls->clReleaseKernel(kernel->runner);
    for (cl_uint i = 0; i < kernel->argument_count; i++)
        free(kernel->arguments[i].value);
    free(kernel->arguments);
    release(kernel->program);
}

static struct argument describe_argument(cl_kernel real, cl_uint index)
{
    cl_kernel_arg_address_qualifier space = 0;
    cl_kernel_arg_access_qualifier access = 0;
    cl_kernel_arg_type_qualifier qualifiers = 0;
    char type[sizeof "sampler_t"] = ""; /* a longer name leaves it empty */
#define ASK(name, result)                                                                          \
    pocl.calls->clGetKernelArgInfo(real, index, name, sizeof(result), &(result), NULL)
    if (ASK(CL_KERNEL_ARG_ADDRESS_QUALIFIER, space) != CL_SUCCESS)
        die("PoCL does not describe a kernel's arguments");
    ASK(CL_KERNEL_ARG_ACCESS_QUALIFIER, access);
    ASK(CL_KERNEL_ARG_TYPE_QUALIFIER, qualifiers);
    ASK(CL_KERNEL_ARG_TYPE_NAME, type);
#undef ASK
    return (struct argument){
        .is_memory =
            space == CL_KERNEL_ARG_ADDRESS_GLOBAL || space == CL_KERNEL_ARG_ADDRESS_CONSTANT,
        .is_sampler = strcmp(type, "sampler_t") == 0,
        .changes = space == CL_KERNEL_ARG_ADDRESS_GLOBAL &&
                   !(qualifiers & CL_KERNEL_ARG_TYPE_CONST) &&
                   access != CL_KERNEL_ARG_ACCESS_READ_ONLY,
    };
}

static cl_kernel create_kernel(cl_program program, const char *name, cl_int *status)
{
    cl_kernel real = pocl.calls->clCreateKernel(program->real, name, status);
    if (!real)
        return NULL;
    cl_kernel kernel = new_object(sizeof *kernel, program->object.context, clear_kernel);
    retain(kernel->program = program);
    kernel->real = real;
    kernel->runner = pocl.calls->clCreateKernel(program->real, name, NULL);
    pocl.calls->clGetKernelInfo(real, CL_KERNEL_NUM_ARGS, sizeof(cl_uint), &kernel->argument_count,
                                NULL);
    kernel->arguments = allocate(kernel->argument_count, sizeof *kernel->arguments);
    for (cl_uint i = 0; i < kernel->argument_count; i++)
        kernel->arguments[i] = describe_argument(real, i);
    return kernel;
}

static char *text_about(cl_program program, cl_program_info name, cl_int *status)
{
    size_t size = 0;
    *status = pocl.calls->clGetProgramInfo(program->real, name, 0, NULL, &size);
    char *text = allocate(size + 1, 1);
    pocl.calls->clGetProgramInfo(program->real, name, size, text, NULL);
    return text;
}

static cl_int create_all_kernels(cl_program program, cl_uint room, cl_kernel *kernels,
                                 cl_uint *count_out)
{
    size_t count = 0;
    cl_int status = pocl.calls->clGetProgramInfo(program->real, CL_PROGRAM_NUM_KERNELS,
                                                 sizeof count, &count, NULL);
    if (status != CL_SUCCESS || (kernels && room < count))
        return status ? status : CL_INVALID_VALUE;
    if (count_out)
        *count_out = (cl_uint)count;
    if (!kernels || !count)
        return CL_SUCCESS;
    char *names = text_about(program, CL_PROGRAM_KERNEL_NAMES, &status), *rest = names;
    for (size_t i = 0; i < count && status == CL_SUCCESS; i++)
        kernels[i] = create_kernel(program, strsep(&rest, ";"), &status);
    free(names);
    return status;
}

static cl_int set_argument(cl_kernel kernel, cl_uint index, size_t size, const void *value)
{
    if (index >= kernel->argument_count)
        return CL_INVALID_ARG_INDEX;
    struct argument argument = kernel->arguments[index];
    argument.memory = NULL;
    if ((argument.is_memory || argument.is_sampler) && size != sizeof(cl_mem))
        return CL_INVALID_ARG_SIZE;
    if (value && argument.is_memory) {
        memcpy((void *)&argument.memory, value, size);
        value = argument.memory ? (const void *)&argument.memory->real : value;
    } else if (value && argument.is_sampler) {
        memcpy((void *)&argument.sampler, value, size);
        if (!argument.sampler)
            return CL_INVALID_SAMPLER;
        value = (const void *)&argument.sampler->real;
    }
    cl_int status = pocl.calls->clSetKernelArg(kernel->real, index, size, value);
    if (status != CL_SUCCESS)
        return status;
    free(argument.value);
    argument.size = size;
    argument.value = value ? duplicate(value, size) : NULL;
    kernel->arguments[index] = argument;
    return CL_SUCCESS;
}

static cl_int get_kernel_info(cl_kernel kernel, cl_kernel_info name, size_t size, void *value,
                              size_t *size_out)
{
    switch (name) {
    case CL_KERNEL_REFERENCE_COUNT:
        return ANSWER(cl_uint, kernel->object.references);
    case CL_KERNEL_CONTEXT:
        return ANSWER(cl_context, kernel->object.context);
    case CL_KERNEL_PROGRAM:
        return ANSWER(cl_program, kernel->program);
    default:
        return pocl.calls->clGetKernelInfo(kernel->real, name, size, value, size_out);
    }
}

static cl_int get_argument_info(cl_kernel kernel, cl_uint index, cl_kernel_arg_info name,
                                size_t size, void *value, size_t *size_out)
{
    return pocl.calls->clGetKernelArgInfo(kernel->real, index, name, size, value, size_out);
}

static cl_int get_group_info(cl_kernel kernel, cl_device_id device, cl_kernel_work_group_info name,
                             size_t size, void *value, size_t *size_out)
{
    const struct vendor *vendor = kernel->object.context->device->vendor;
    if (name == CL_KERNEL_WORK_GROUP_SIZE && vendor && vendor->group_limit) {
        size_t required[3] = {0};
        get_group_info(kernel, device, CL_KERNEL_COMPILE_WORK_GROUP_SIZE, sizeof required, required,
                       NULL);
        return ANSWER(size_t,
                      required[0] ? required[0] * required[1] * required[2] : vendor->group_limit);
    }
    return pocl.calls->clGetKernelWorkGroupInfo(kernel->real, pocl.device, name, size, value,
                                                size_out);
}

static cl_int check_launch(cl_kernel kernel, cl_uint dimensions, const size_t *global,
                           const size_t *local)
{
    if (dimensions < 1 || dimensions > 3)
        return CL_INVALID_WORK_DIMENSION;
    if (!global)
        return CL_INVALID_GLOBAL_WORK_SIZE;
    for (cl_uint i = 0; i < kernel->argument_count; i++)
        if (!kernel->arguments[i].size)
            return CL_INVALID_KERNEL_ARGS;
    size_t room = 0, required[3] = {0};
    get_group_info(kernel, NULL, CL_KERNEL_WORK_GROUP_SIZE, sizeof room, &room, NULL);
    get_group_info(kernel, NULL, CL_KERNEL_COMPILE_WORK_GROUP_SIZE, sizeof required, required,
                   NULL);
    for (cl_uint d = 0; local && d < dimensions; d++) {
        if (!local[d] || local[d] > room || global[d] % local[d] ||
            (required[d] && local[d] != required[d]))
            return CL_INVALID_WORK_GROUP_SIZE;
        room /= local[d];
    }
    return !local && required[0] ? CL_INVALID_WORK_GROUP_SIZE : CL_SUCCESS;
}

static cl_int perform_launch(cl_event command)
{
    const struct launch *launch = command->work;
    cl_kernel runner = launch->kernel->runner;
    cl_int status = CL_SUCCESS;
    pthread_mutex_lock(&pocl.turn);
    for (cl_uint i = 0; i < launch->kernel->argument_count && status == CL_SUCCESS; i++)
        status = pocl.calls->clSetKernelArg(runner, i, launch->arguments[i].size,
                                            launch->arguments[i].value);
    if (status == CL_SUCCESS)
        status = pocl.calls->clEnqueueNDRangeKernel(
            pocl.queue, runner, launch->dimensions, launch->offset, launch->global,
            launch->local[0] ? launch->local : NULL, 0, NULL, NULL);
    pocl.calls->clFinish(pocl.queue);
    pthread_mutex_unlock(&pocl.turn);
    return status;
}

static void clear_launch(void *work)
{
    struct launch *launch = work;
    for (cl_uint i = 0; i < launch->kernel->argument_count; i++) {
        free(launch->arguments[i].value);
        release(launch->arguments[i].sampler);
    }
    release(launch->kernel);
    free(launch);
}

static struct launch *capture_arguments(cl_event command, cl_kernel kernel)
{
    struct launch *launch =
        allocate(1, sizeof *launch + kernel->argument_count * sizeof(struct argument));
    retain(launch->kernel = kernel);
    for (cl_uint i = 0; i < kernel->argument_count; i++) {
        struct argument argument = kernel->arguments[i];
        argument.value = argument.value ? duplicate(argument.value, argument.size) : NULL;
        if (argument.memory)
            add_use(command, argument.memory, argument.changes);
        if (argument.sampler)
            retain(argument.sampler);
        launch->arguments[i] = argument;
    }
    return launch;
}

static cl_int enqueue_launch(cl_command_queue queue, cl_kernel kernel, cl_uint dimensions,
                             const size_t *offset, const size_t *global, const size_t *local,
                             ORDER_PARAMETERS)
{
    cl_context context = queue->object.context;
    cl_int status = kernel->object.context == context
                        ? check_launch(kernel, dimensions, global, local)
                        : CL_INVALID_CONTEXT;
    if (status != CL_SUCCESS)
        return status;
    cl_event command = new_command(queue, CL_COMMAND_NDRANGE_KERNEL);
    struct launch *launch = command->work = capture_arguments(command, kernel);
    command->clear_work = clear_launch;
    launch->dimensions = dimensions;
    command->work_items = 1;
    for (cl_uint d = 0; d < dimensions; d++) {
        launch->offset[d] = offset ? offset[d] : 0;
        launch->local[d] = local ? local[d] : 0;
        command->work_items *= launch->global[d] = global[d];
    }
    if (command->work_items) {
        command->engine = KERNELS;
        command->perform = perform_launch;
        command->seconds = settings.launch_seconds + (double)command->work_items *
                                                         settings.item_seconds /
                                                         context->device->speed;
    }
    return submit(command, false, ORDER);
}

static cl_int enqueue_task(cl_command_queue queue, cl_kernel kernel, ORDER_PARAMETERS)
{
    const size_t one = 1;
    return enqueue_launch(queue, kernel, 1, NULL, &one, &one, wait_count, waits, event);
}

void add_kernel_calls(void)
{
    dispatch.clCreateKernel = create_kernel;
    dispatch.clCreateKernelsInProgram = create_all_kernels;
    dispatch.clSetKernelArg = set_argument;
    dispatch.clGetKernelInfo = get_kernel_info;
    dispatch.clGetKernelArgInfo = get_argument_info;
    dispatch.clGetKernelWorkGroupInfo = get_group_info;
    dispatch.clEnqueueNDRangeKernel = enqueue_launch;
    dispatch.clEnqueueTask = enqueue_task;
    dispatch.clRetainKernel = (void *)retain;
    dispatch.clReleaseKernel = (void *)release;
}
