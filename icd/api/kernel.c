#include "base/array.h"
#include "icd/api/api.h"
#include "icd/queue/common_limits.h"

/* A driver may list it under another name than the source's. */
static bool is_called(const struct yk_entry *entry, const char *name)
{
    return strcmp(entry->name, name) == 0 ||
           (entry->facts && strcmp(entry->facts->name, name) == 0);
}

static cl_int create_named(struct yk_program *program, struct yk_executable *executable,
                           const char *name, struct yk_kernel **kernel)
{
    REQUIRE(executable, CL_INVALID_PROGRAM_EXECUTABLE, "the program has not been built");
    REQUIRE(name, CL_INVALID_VALUE, "no name");
    size_t i = 0;
    while (i < executable->entry_count && !is_called(&executable->entries[i], name))
        i++;
    REQUIRE(i < executable->entry_count, CL_INVALID_KERNEL_NAME, "no kernel has that name");
    TRY(yk_entry_open(executable, &executable->entries[i]));
    *kernel = yk_kernel_new(program, executable, &executable->entries[i]);
    REQUIRE_MEMORY(*kernel);
    return CL_SUCCESS;
}

static cl_int create_kernel(cl_program handle, const char *name, struct yk_kernel **kernel)
{
    REQUIRE_PROGRAM(program, handle);
    struct yk_executable *executable = yk_program_executable(program);
    cl_int status = create_named(program, executable, name, kernel);
    yk_release(executable);
    return status;
}

cl_kernel yk_api_create_kernel(cl_program program, const char *name, cl_int *status)
{
    CREATE(kernel, status, create_kernel, program, name);
}

static cl_int create_all(struct yk_program *program, struct yk_executable *executable, cl_uint room,
                         cl_kernel *kernels, cl_uint *count)
{
    REQUIRE(executable, CL_INVALID_PROGRAM_EXECUTABLE, "the program has not been built");
    REQUIRE(!kernels || room >= executable->entry_count, CL_INVALID_VALUE,
            "no room for all its kernels");
    for (size_t i = 0; kernels && i < executable->entry_count; i++)
        TRY(yk_entry_open(executable, &executable->entries[i]));
    for (size_t i = 0; kernels && i < executable->entry_count; i++) {
        struct yk_kernel *kernel = yk_kernel_new(program, executable, &executable->entries[i]);
        while (!kernel && i > 0)
            yk_take_back(kernels[--i]);
        REQUIRE_MEMORY(kernel);
        kernels[i] = yk_hand_out(kernel);
    }
    if (count)
        *count = (cl_uint)executable->entry_count;
    return CL_SUCCESS;
}

cl_int yk_api_create_kernels_in_program(cl_program handle, cl_uint room, cl_kernel *kernels,
                                        cl_uint *count)
{
    REQUIRE_PROGRAM(program, handle);
    struct yk_executable *executable = yk_program_executable(program);
    cl_int status = create_all(program, executable, room, kernels, count);
    yk_release(executable);
    return status;
}

static cl_int clone_kernel(cl_kernel handle, struct yk_kernel **clone)
{
    REQUIRE_KERNEL(kernel, handle);
    *clone = yk_kernel_clone(kernel);
    REQUIRE_MEMORY(*clone);
    return CL_SUCCESS;
}

cl_kernel yk_api_clone_kernel(cl_kernel kernel, cl_int *status)
{
    CREATE(kernel, status, clone_kernel, kernel);
}

static cl_int check_value(const struct yk_kernel *kernel, cl_uint index, size_t size,
                          const void *value)
{
    struct yk_formal *formal = &kernel->entry->formals[index];
    REQUIRE(value, CL_INVALID_ARG_VALUE, "no value");
    REQUIRE(size > 0, CL_INVALID_ARG_SIZE, "not the size of its type");
    if (size != formal->size && size != formal->accepted_size)
        TRY(yk_build_try_value(kernel->entry->described->build, kernel->entry->name, index, size,
                               value));
    if (size != formal->size)
        formal->accepted_size = size;
    return CL_SUCCESS;
}

/* The lead takes a struct or a vector without its padding, or with more, but another might not. */
static cl_int set_resized(struct yk_kernel *kernel, cl_uint index, struct yk_actual actual)
{
    size_t size = kernel->entry->formals[index].size;
    void *value = calloc(size, 1);
    REQUIRE_MEMORY(value);
    actual.value = memcpy(value, actual.value, YK_MIN(size, actual.size));
    actual.size = size;
    bool set = yk_kernel_set(kernel, index, &actual);
    free(value);
    REQUIRE_MEMORY(set);
    return CL_SUCCESS;
}

static cl_int check_memory(const struct yk_kernel *kernel, const struct yk_formal *formal,
                           struct yk_actual *actual)
{
    bool wants_image = formal->kind == YK_PARAMETER_IMAGE;
    if (!actual->handle && !wants_image)
        return CL_SUCCESS;
    REQUIRE_MEMORY_OBJECT(memory, actual->handle);
    REQUIRE(memory->context == kernel->program->context, CL_INVALID_MEM_OBJECT,
            "it is of another context");
    REQUIRE(wants_image == (memory->storage.image.type != 0), CL_INVALID_MEM_OBJECT,
            "an image in place of a buffer, or a buffer in place of an image");
    REQUIRE(!wants_image || !(memory->flags & formal->refused_flags), CL_INVALID_ARG_VALUE,
            "the image's flags do not allow the kernel's access");
    actual->serial = memory->object.serial;
    return CL_SUCCESS;
}

static cl_int check_sampler(struct yk_actual *actual)
{
    REQUIRE_OBJECT(sampler, sampler, actual->handle, YK_OBJECT_SAMPLER, CL_INVALID_SAMPLER);
    actual->serial = sampler->object.serial;
    return CL_SUCCESS;
}

cl_int yk_api_set_kernel_arg(cl_kernel handle, cl_uint index, size_t size, const void *value)
{
    REQUIRE_KERNEL(kernel, handle);
    REQUIRE(index < kernel->entry->formal_count, CL_INVALID_ARG_INDEX, "no such argument");
    const struct yk_formal *formal = &kernel->entry->formals[index];
    struct yk_actual actual = {.size = size};
    if (formal->kind == YK_PARAMETER_VALUE) {
        TRY(check_value(kernel, index, size, value));
        actual.value = (void *)value;
        if (formal->size && size != formal->size)
            return set_resized(kernel, index, actual);
    } else if (formal->kind == YK_PARAMETER_LOCAL) {
        REQUIRE(!value, CL_INVALID_ARG_VALUE, "local memory takes no value");
        REQUIRE(size > 0, CL_INVALID_ARG_SIZE, "local memory needs a size");
    } else {
        REQUIRE(value || formal->kind == YK_PARAMETER_BUFFER, CL_INVALID_ARG_VALUE, "no value");
        REQUIRE(size == sizeof actual.handle, CL_INVALID_ARG_SIZE, "not the size of a handle");
        if (value)
            memcpy((void *)&actual.handle, value, size);
        TRY(formal->kind == YK_PARAMETER_SAMPLER ? check_sampler(&actual)
                                                 : check_memory(kernel, formal, &actual));
    }
    REQUIRE_MEMORY(yk_kernel_set(kernel, index, &actual));
    return CL_SUCCESS;
}

cl_int yk_api_get_kernel_info(cl_kernel handle, cl_kernel_info name, size_t size, void *value,
                              size_t *size_out)
{
    REQUIRE_KERNEL(kernel, handle);
    const struct yk_question question = {size, value, size_out};
    switch (name) {
    case CL_KERNEL_FUNCTION_NAME:
        return yk_answer_text(question, kernel->entry->name);
    case CL_KERNEL_NUM_ARGS:
        return ANSWER(cl_uint, (cl_uint)kernel->entry->formal_count);
    case CL_KERNEL_REFERENCE_COUNT:
        return yk_answer_references(question, &kernel->object);
    case CL_KERNEL_CONTEXT:
        return ANSWER(cl_context, (cl_context)kernel->program->context);
    case CL_KERNEL_PROGRAM:
        return ANSWER(cl_program, (cl_program)kernel->program);
    case CL_KERNEL_ATTRIBUTES:
        return yk_native_kernel_query(kernel->entry->described, name, size, value, size_out);
    default:
        return UNKNOWN_QUERY;
    }
}

cl_int yk_api_get_kernel_arg_info(cl_kernel handle, cl_uint index, cl_kernel_arg_info name,
                                  size_t size, void *value, size_t *size_out)
{
    REQUIRE_KERNEL(kernel, handle);
    REQUIRE(index < kernel->entry->formal_count, CL_INVALID_ARG_INDEX, "no such argument");
    REQUIRE(name >= CL_KERNEL_ARG_ADDRESS_QUALIFIER && name <= CL_KERNEL_ARG_NAME, CL_INVALID_VALUE,
            "not a known query");
    REQUIRE(yk_program_describes_arguments(kernel->program), CL_KERNEL_ARG_INFO_NOT_AVAILABLE,
            "the program was built without -cl-kernel-arg-info");
    return yk_native_kernel_query_argument(kernel->entry->described, index, name, size, value,
                                           size_out);
}

/* A kernel that requires a size cannot be steered to a smaller one. */
static size_t stated_group_size(const struct yk_entry *entry)
{
    const size_t *required = entry->required_local, own = entry->described->group_size;
    size_t common = yk_common_limits_of(yk_device()).kernel_group_size;
    return YK_MIN(own, YK_MAX(common, required[0] * required[1] * required[2]));
}

cl_int yk_api_get_kernel_work_group_info(cl_kernel handle, cl_device_id device,
                                         cl_kernel_work_group_info name, size_t size, void *value,
                                         size_t *size_out)
{
    REQUIRE_KERNEL(kernel, handle);
    if (device)
        REQUIRE_DEVICE(device);
    const struct yk_question question = {size, value, size_out};
    switch (name) {
    case CL_KERNEL_LOCAL_MEM_SIZE:
        return ANSWER(cl_ulong, yk_kernel_local_bytes(kernel));
    case CL_KERNEL_WORK_GROUP_SIZE:
        return ANSWER(size_t, stated_group_size(kernel->entry));
    case CL_KERNEL_COMPILE_WORK_GROUP_SIZE:
    case CL_KERNEL_PREFERRED_WORK_GROUP_SIZE_MULTIPLE:
    case CL_KERNEL_PRIVATE_MEM_SIZE:
        return yk_native_kernel_query_group(kernel->entry->described, name, size, value, size_out);
    default:
        REQUIRE(yk_capabilities_have_query(&yk_device()->capabilities, name), CL_INVALID_VALUE,
                "not a known query");
        return yk_native_kernel_query_group(kernel->entry->described, name, size, value, size_out);
    }
}

cl_int yk_api_get_kernel_sub_group_info(cl_kernel handle, cl_device_id device,
                                        cl_kernel_sub_group_info name, size_t input_size,
                                        const void *input, size_t size, void *value,
                                        size_t *size_out)
{
    REQUIRE_KERNEL(kernel, handle);
    if (device)
        REQUIRE_DEVICE(device);
    REQUIRE((yk_device_offers("__opencl_c_subgroups") || yk_device_offers("cl_khr_subgroups") ||
             yk_device_offers("cl_intel_subgroups")) &&
                !kernel->entry->described->member->unlike_lead,
            CL_INVALID_OPERATION, "the device has no sub-groups");
    return yk_native_kernel_query_sub_group(kernel->entry->described, name, input_size, input, size,
                                            value, size_out);
}
