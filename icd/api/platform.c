#include "icd/api/api.h"

struct _cl_platform_id {
    const cl_icd_dispatch *dispatch;
};

static struct _cl_platform_id the_platform = {&yk_dispatch};

cl_platform_id yk_platform_handle(void)
{
    return &the_platform;
}

__attribute__((constructor)) static void give_objects_their_table(void)
{
    yk_objects_use_dispatch(&yk_dispatch);
}

cl_int yk_api_get_platform_ids(cl_uint room, cl_platform_id *platforms, cl_uint *count)
{
    REQUIRE(platforms ? room > 0 : count != NULL, CL_INVALID_VALUE, "no room for an answer");
    if (platforms)
        platforms[0] = &the_platform;
    if (count)
        *count = 1;
    return CL_SUCCESS;
}

cl_int yk_api_get_platform_info(cl_platform_id platform, cl_platform_info name, size_t size,
                                void *value, size_t *size_out)
{
    static const cl_name_version extensions[] = {
        {CL_MAKE_VERSION(1, 0, 0), "cl_khr_icd"},
        {CL_MAKE_VERSION(1, 0, 0), CL_YOKE_MEMBERS_EXTENSION_NAME}};
    REQUIRE(!platform || platform == &the_platform, CL_INVALID_PLATFORM, "not YokeCL's platform");
    const struct yk_question question = {size, value, size_out};
    switch (name) {
    case CL_PLATFORM_PROFILE:
        return yk_answer_text(question, "FULL_PROFILE");
    case CL_PLATFORM_VERSION:
        return yk_answer_text(question, "OpenCL 3.0 YokeCL " YK_VERSION);
    case CL_PLATFORM_NUMERIC_VERSION:
        return ANSWER(cl_version, CL_MAKE_VERSION(3, 0, 0));
    case CL_PLATFORM_NAME:
    case CL_PLATFORM_VENDOR:
        return yk_answer_text(question, "YokeCL");
    case CL_PLATFORM_EXTENSIONS:
        return yk_answer_text(question, "cl_khr_icd " CL_YOKE_MEMBERS_EXTENSION_NAME);
    case CL_PLATFORM_EXTENSIONS_WITH_VERSION:
        return yk_answer(question, extensions, sizeof extensions);
    case CL_PLATFORM_HOST_TIMER_RESOLUTION:
        return ANSWER(cl_ulong, 1);
    case CL_PLATFORM_ICD_SUFFIX_KHR:
        return yk_answer_text(question, "YOKE");
    default:
        return UNKNOWN_QUERY;
    }
}

cl_int yk_api_unload_compiler(void)
{
    return CL_SUCCESS;
}

cl_int yk_api_unload_platform_compiler(cl_platform_id platform)
{
    REQUIRE(platform == &the_platform, CL_INVALID_PLATFORM, "not YokeCL's platform");
    return CL_SUCCESS;
}
