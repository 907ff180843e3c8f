#include "base/extensions.h"

#include "base/array.h"

#include <fnmatch.h>

static const struct feature {
    const char *names; /* a glob */
    unsigned first_query, last_query;
} passed_on[] = {
    {.names = "__opencl_c_!(device_enqueue|pipes|atomic_scope_all_devices)"},
    {.names = "cl_khr_@(fp16|fp64|byte_addressable_store|*int32_*_atomics|int64_*_atomics)"},
    {.names = "cl_khr_@(3d_image_writes|depth_images|srgb_image_writes|image2d_from_buffer)"},
    {.names = "cl_khr_@(extended_bit_ops|expect_assume|work_group_uniform_arithmetic)"},
    {.names = "cl_khr_@(extended_async_copies|async_work_group_copy_fence|subgroup*)"},
    {"cl_khr_subgroup_named_barrier", 0x2035, 0x2035},
    {"cl_khr_integer_dot_product", 0x1073, 0x1075},
    {"cl_khr_kernel_clock", 0x1076, 0x1076},
    {"cl_ext_float_atomics", 0x4231, 0x4233},
    {.names = "cl_nv_@(compiler_options|pragma_unroll)"},
    {"cl_nv_device_attribute_query", 0x4000, 0x400A},
    {.names = "cl_amd_@(fp64|media_ops|media_ops2|popcnt|printf|vec3)"},
    {"cl_amd_device_attribute_query", 0x4030, 0x404C},
    {.names = "cl_intel_@(subgroup*|bfloat16*|sigmoid|vec_len_hint|split_work_group_barrier)"},
    {"cl_intel_required_subgroup_size", 0x4108, 0x4109},
    {"cl_intel_device_attribute_query", 0x4250, 0x4256},
    {.names = "cl_arm_integer_dot_product_*"},
};

bool yk_feature_is_passed_on(const char *name)
{
    for (size_t i = 0; i < YK_COUNT(passed_on); i++)
        if (fnmatch(passed_on[i].names, name, FNM_EXTMATCH) == 0)
            return true;
    return false;
}

bool yk_extension_has_query(const char *extension, unsigned query)
{
    for (const struct feature *row = passed_on; row < passed_on + YK_COUNT(passed_on); row++)
        if (row->first_query <= query && query <= row->last_query &&
            strcmp(row->names, extension) == 0)
            return true;
    return false;
}

bool yk_has_word(const char *text, const char *word)
{
    size_t length = strlen(word);
    for (const char *at = text; at && length && (at = strstr(at, word)); at++)
        if ((at == text || strchr(" ;", at[-1])) && strchr(" ;", at[length]))
            return true;
    return false;
}
