/* A kernel function, from the time that the application first makes a kernel of it. */
#include "icd/program/executable.h"

/* The lead's word on an argument: all there is to go by where the frontend failed. */
static cl_int ask_lead(const struct yk_native_kernel *lead, cl_uint index, struct yk_formal *formal)
{
    cl_kernel_arg_address_qualifier space = 0;
    cl_kernel_arg_access_qualifier access = CL_KERNEL_ARG_ACCESS_NONE;
    char type[16] = "";
    cl_int status = yk_native_kernel_query_argument(lead, index, CL_KERNEL_ARG_ADDRESS_QUALIFIER,
                                                    sizeof space, &space, NULL);
    yk_native_kernel_query_argument(lead, index, CL_KERNEL_ARG_ACCESS_QUALIFIER, sizeof access,
                                    &access, NULL);
    yk_native_kernel_query_argument(lead, index, CL_KERNEL_ARG_TYPE_NAME, sizeof type - 1, type,
                                    NULL);
    if (access != CL_KERNEL_ARG_ACCESS_NONE && !strchr(type, '*'))
        formal->kind = YK_PARAMETER_IMAGE;
    else if (strcmp(type, "sampler_t") == 0)
        formal->kind = YK_PARAMETER_SAMPLER;
    else if (space == CL_KERNEL_ARG_ADDRESS_LOCAL)
        formal->kind = YK_PARAMETER_LOCAL;
    else if (space != CL_KERNEL_ARG_ADDRESS_PRIVATE)
        formal->kind = YK_PARAMETER_BUFFER;
    formal->refused_flags = access == CL_KERNEL_ARG_ACCESS_READ_ONLY    ? CL_MEM_WRITE_ONLY
                            : access == CL_KERNEL_ARG_ACCESS_WRITE_ONLY ? CL_MEM_READ_ONLY
                                                                        : 0;
    formal->constant = space == CL_KERNEL_ARG_ADDRESS_CONSTANT;
    formal->written = formal->kind == YK_PARAMETER_IMAGE
                          ? access != CL_KERNEL_ARG_ACCESS_READ_ONLY
                          : formal->kind == YK_PARAMETER_BUFFER && !formal->constant;
    return status;
}

static cl_int describe_entry(struct yk_entry *entry, const struct yk_native_kernel *lead)
{
    cl_uint count = 0;
    cl_int status = yk_native_kernel_query(lead, CL_KERNEL_NUM_ARGS, sizeof count, &count, NULL);
    if (!status)
        status =
            yk_native_kernel_query_group(lead, CL_KERNEL_COMPILE_WORK_GROUP_SIZE,
                                         sizeof entry->required_local, entry->required_local, NULL);
    if (!status)
        status = yk_native_kernel_query_group(lead, CL_KERNEL_LOCAL_MEM_SIZE,
                                              sizeof entry->local_bytes, &entry->local_bytes, NULL);
    free(entry->formals);
    entry->formal_count = entry->facts ? entry->facts->parameter_count : count;
    entry->formals = calloc(entry->formal_count + 1, sizeof *entry->formals);
    if (!entry->formals)
        return CL_OUT_OF_HOST_MEMORY;
    for (cl_uint i = 0; i < entry->formal_count && !status; i++) {
        struct yk_formal *formal = &entry->formals[i];
        cl_int answer = ask_lead(lead, i, formal);
        if (entry->facts) {
            formal->kind = entry->facts->parameters[i].kind;
            formal->size = entry->facts->parameters[i].size;
            formal->written = entry->facts->parameters[i].written;
        } else {
            status = answer;
        }
    }
    return status;
}

/* By the lead, unless it cannot make the kernel. */
static cl_int find_describer(struct yk_entry *entry)
{
    for (size_t turn = 0; turn < yk_toolchain.member_count; turn++) {
        struct yk_native_kernel *native =
            &entry->natives[(yk_toolchain.lead->index + turn) % yk_toolchain.member_count];
        if (!native->build)
            continue;
        cl_int status = yk_native_kernel_catch_up(native);
        status = status ? status : describe_entry(entry, native);
        if (status == CL_SUCCESS)
            entry->described = native;
        if (status == CL_SUCCESS || status == CL_OUT_OF_HOST_MEMORY)
            return status;
    }
    return CL_OUT_OF_RESOURCES;
}

cl_int yk_entry_open(struct yk_executable *executable, struct yk_entry *entry)
{
    pthread_mutex_lock(&executable->opening);
    cl_int status = entry->described ? CL_SUCCESS : find_describer(entry);
    pthread_mutex_unlock(&executable->opening);
    return status;
}
