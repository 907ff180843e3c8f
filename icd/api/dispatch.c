/* The dispatch table, and the two symbols that the ICD loader looks for. */
#include "icd/api/api.h"

/* Stands in for any call that returns a status: it reads none of its arguments. */
static cl_int absent(void)
{
    return yk_refuse("dispatch", CL_INVALID_OPERATION, "the device does not offer this feature");
}

const cl_icd_dispatch yk_dispatch = {
#define ENTRY(slot, name) .slot = yk_api_##name,
#define ABSENT(slot) .slot = (void *)absent,
#include "icd/api/slots.def"
};

void *yk_api_get_extension_function_address(const char *name)
{
    if (!name)
        return NULL;
    if (strcmp(name, "clIcdGetPlatformIDsKHR") == 0 || strcmp(name, YK_IDENTITY_FUNCTION) == 0)
        return (void *)yk_api_get_platform_ids;
    if (strcmp(name, "clGetMemberInfoYOKE") == 0)
        return (void *)yk_api_get_member_info;
    if (strcmp(name, "clGetKernelSubGroupInfoKHR") == 0)
        return (void *)yk_api_get_kernel_sub_group_info;
    return strcmp(name, "clGetPlatformInfo") == 0 ? (void *)yk_api_get_platform_info : NULL;
}

void *yk_api_get_extension_function_address_for_platform(cl_platform_id platform, const char *name)
{
    return platform == yk_platform_handle() ? yk_api_get_extension_function_address(name) : NULL;
}

/* The table never names these: inside the process they would bind to the loader's own. */
__attribute__((visibility("default"))) void *clGetExtensionFunctionAddress(const char *name)
{
    return yk_api_get_extension_function_address(name);
}

__attribute__((visibility("default"))) cl_int
clIcdGetPlatformIDsKHR(cl_uint num_entries, cl_platform_id *platforms, cl_uint *num_platforms)
{
    return yk_api_get_platform_ids(num_entries, platforms, num_platforms);
}
