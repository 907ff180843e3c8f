/* The extension cl_yoke_members. */
#include "icd/api/api.h"

cl_int yk_api_get_member_info(cl_device_id handle, cl_uint index, cl_member_info_yoke name,
                              size_t size, void *value, size_t *size_out)
{
    REQUIRE_DEVICE(handle);
    const struct yk_device *device = yk_device();
    const struct yk_question question = {size, value, size_out};
    if (name == CL_MEMBER_COUNT_YOKE)
        return ANSWER(cl_uint, (cl_uint)device->member_count);
    REQUIRE(index < device->member_count, CL_INVALID_VALUE, "no such member");
    const struct yk_member *member = &device->members[index];
    switch (name) {
    case CL_MEMBER_NAME_YOKE:
        return yk_answer_text(question, member->name);
    case CL_MEMBER_DEVICE_NAME_YOKE:
        return yk_answer_text(question, member->facts.name);
    case CL_MEMBER_PLATFORM_NAME_YOKE:
        return yk_answer_text(question, member->facts.platform);
    case CL_MEMBER_TYPE_YOKE:
        return ANSWER(cl_device_type, yk_type_of(&member->facts));
    case CL_MEMBER_COMPUTE_UNITS_YOKE:
        return ANSWER(cl_uint, member->facts.compute_units);
    case CL_MEMBER_MEMORY_SIZE_YOKE:
        return ANSWER(cl_ulong, member->facts.memory_bytes);
    case CL_MEMBER_IS_LEAD_YOKE:
        return ANSWER(cl_bool, member == device->lead);
    case CL_MEMBER_IS_SHARED_YOKE:
        return ANSWER(cl_bool, member->shared);
    default:
        return UNKNOWN_QUERY;
    }
}
