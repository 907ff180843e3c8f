/* Contexts, queues and samplers. */
#include "tests/paced_gpu/paced_gpu.h"

typedef void context_notice(const char *, const void *, size_t, void *);

static cl_context create_context(const cl_context_properties *properties, cl_uint count,
                                 const cl_device_id *chosen, context_notice *notify, void *data,
                                 cl_int *status)
{
    if (count != 1 || !chosen)
        return with_status(NULL, CL_INVALID_VALUE, status);
    cl_context context = new_object(sizeof *context, NULL, NULL);
    context->device = chosen[0];
    pthread_mutex_lock(&lock);
    context->device->tally.contexts++;
    pthread_mutex_unlock(&lock);
    return with_status(context, CL_SUCCESS, status);
}

static cl_context create_context_from_type(const cl_context_properties *properties,
                                           cl_device_type type, context_notice *notify, void *data,
                                           cl_int *status)
{
    cl_device_id first;
    if (dispatch.clGetDeviceIDs(&platform, type, 1, &first, NULL) != CL_SUCCESS)
        return with_status(NULL, CL_DEVICE_NOT_FOUND, status);
    return create_context(properties, 1, &first, notify, data, status);
}

static cl_int get_context_info(cl_context context, cl_context_info name, size_t size, void *value,
                               size_t *size_out)
{
    const cl_context_properties properties[] = {CL_CONTEXT_PLATFORM,
                                                (cl_context_properties)&platform, 0};
    switch (name) {
    case CL_CONTEXT_REFERENCE_COUNT:
        return ANSWER(cl_uint, context->object.references);
    case CL_CONTEXT_NUM_DEVICES:
        return ANSWER(cl_uint, 1);
    case CL_CONTEXT_DEVICES:
        return ANSWER(cl_device_id, context->device);
    case CL_CONTEXT_PROPERTIES:
        return ANSWER_BYTES(properties, sizeof properties);
    default:
        return CL_INVALID_VALUE;
    }
}

static cl_command_queue create_queue(cl_context context, cl_device_id device,
                                     cl_command_queue_properties properties, cl_int *status)
{
    if (device != context->device)
        return with_status(NULL, CL_INVALID_DEVICE, status);
    if (properties & ~CL_QUEUE_PROFILING_ENABLE)
        return with_status(NULL, CL_INVALID_QUEUE_PROPERTIES, status);
    cl_command_queue queue = new_object(sizeof *queue, context, NULL);
    queue->properties = properties;
    return with_status(queue, CL_SUCCESS, status);
}

static cl_command_queue create_queue_with_properties(cl_context context, cl_device_id device,
                                                     const cl_queue_properties *list,
                                                     cl_int *status)
{
    if (list && list[0] && (list[0] != CL_QUEUE_PROPERTIES || list[2]))
        return with_status(NULL, CL_INVALID_VALUE, status);
    return create_queue(context, device, list && list[0] ? list[1] : 0, status);
}

static cl_int get_queue_info(cl_command_queue queue, cl_command_queue_info name, size_t size,
                             void *value, size_t *size_out)
{
    switch (name) {
    case CL_QUEUE_REFERENCE_COUNT:
        return ANSWER(cl_uint, queue->object.references);
    case CL_QUEUE_CONTEXT:
        return ANSWER(cl_context, queue->object.context);
    case CL_QUEUE_DEVICE:
        return ANSWER(cl_device_id, queue->object.context->device);
    case CL_QUEUE_PROPERTIES:
        return ANSWER(cl_command_queue_properties, queue->properties);
    default:
        return CL_INVALID_VALUE;
    }
}

static void clear_sampler(void *object)
{
    pocl.calls->clReleaseSampler(((cl_sampler)object)->real);
}

static cl_sampler wrap_sampler(cl_context context, cl_sampler real)
{
    if (!real)
        return NULL;
    cl_sampler sampler = new_object(sizeof *sampler, context, clear_sampler);
    sampler->real = real;
    return sampler;
}

static cl_sampler create_sampler(cl_context context, cl_bool normalised,
                                 cl_addressing_mode addressing, cl_filter_mode filter,
                                 cl_int *status)
{
    return wrap_sampler(
        context, pocl.calls->clCreateSampler(pocl.context, normalised, addressing, filter, status));
}

static cl_sampler create_sampler_with_properties(cl_context context,
                                                 const cl_sampler_properties *list, cl_int *status)
{
    return wrap_sampler(context,
                        pocl.calls->clCreateSamplerWithProperties(pocl.context, list, status));
}

static cl_int get_sampler_info(cl_sampler sampler, cl_sampler_info name, size_t size, void *value,
                               size_t *size_out)
{
    if (name == CL_SAMPLER_REFERENCE_COUNT)
        return ANSWER(cl_uint, sampler->object.references);
    if (name == CL_SAMPLER_CONTEXT)
        return ANSWER(cl_context, sampler->object.context);
    return pocl.calls->clGetSamplerInfo(sampler->real, name, size, value, size_out);
}

void add_context_calls(void)
{
    dispatch.clCreateContext = create_context;
    dispatch.clCreateContextFromType = create_context_from_type;
    dispatch.clGetContextInfo = get_context_info;
    dispatch.clRetainContext = (void *)retain;
    dispatch.clReleaseContext = (void *)release;
    dispatch.clCreateCommandQueue = create_queue;
    dispatch.clCreateCommandQueueWithProperties = create_queue_with_properties;
    dispatch.clGetCommandQueueInfo = get_queue_info;
    dispatch.clRetainCommandQueue = (void *)retain;
    dispatch.clReleaseCommandQueue = (void *)release;
    dispatch.clCreateSampler = create_sampler;
    dispatch.clCreateSamplerWithProperties = create_sampler_with_properties;
    dispatch.clGetSamplerInfo = get_sampler_info;
    dispatch.clRetainSampler = (void *)retain;
    dispatch.clReleaseSampler = (void *)release;
}
