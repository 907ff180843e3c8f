#include "member/abilities.h"

#include "base/array.h"
#include "base/extensions.h"
#include "base/key.h"

#include <stdio.h>

static bool ask(const struct yk_vendor_device *device, cl_device_info name, size_t size,
                void *value, size_t *size_out)
{
    return device->calls->clGetDeviceInfo(device->device, name, size, value, size_out) ==
           CL_SUCCESS;
}

/* For a number, a set of bits or a text. */
static bool has_any(const struct yk_vendor_device *device, cl_device_info name)
{
    char answer[4096] = {0};
    ask(device, name, sizeof answer, answer, NULL);
    return memcmp(answer, &(uint64_t){0}, sizeof(uint64_t)) != 0;
}

unsigned yk_device_language(const struct yk_vendor_device *device)
{
    char version[512] = "", language[512] = "";
    ask(device, CL_DEVICE_VERSION, sizeof version - 1, version, NULL);
    ask(device, CL_DEVICE_OPENCL_C_VERSION, sizeof language - 1, language, NULL);
    return strncmp(version, "OpenCL 3", strlen("OpenCL 3")) >= 0        ? 300
           : strncmp(language, "OpenCL C 2", strlen("OpenCL C 2")) == 0 ? 200
                                                                        : 120;
}

static void put_implied(FILE *text, const struct yk_vendor_device *device, const char *extensions)
{
    fputs(" __opencl_c_int64", text);
    if (has_any(device, CL_DEVICE_IMAGE_SUPPORT))
        fputs(" __opencl_c_images", text);
    if (yk_has_word(extensions, "cl_khr_fp64"))
        fputs(" __opencl_c_fp64", text);
    if (yk_has_word(extensions, "cl_khr_3d_image_writes"))
        fputs(" __opencl_c_3d_image_writes", text);
    if (yk_device_language(device) != 200)
        return;
    fputs(" __opencl_c_atomic_order_acq_rel __opencl_c_atomic_order_seq_cst"
          " __opencl_c_atomic_scope_device __opencl_c_generic_address_space"
          " __opencl_c_program_scope_global_variables __opencl_c_work_group_collective_functions"
          " __opencl_c_pipes __opencl_c_device_enqueue",
          text);
    if (has_any(device, CL_DEVICE_MAX_READ_WRITE_IMAGE_ARGS))
        fputs(" __opencl_c_read_write_images", text);
    if (yk_has_word(extensions, "cl_khr_subgroups"))
        fputs(" __opencl_c_subgroups", text);
}

static char *finish(FILE *stream, char **text)
{
    if (stream && fclose(stream) == 0)
        return *text;
    free(*text);
    return NULL;
}

char *yk_device_features(const struct yk_vendor_device *device)
{
    char extensions[16384] = "", *text = NULL;
    cl_name_version features[128];
    size_t size = 0, length;
    if (!ask(device, CL_DEVICE_EXTENSIONS, sizeof extensions - 1, extensions, NULL))
        return NULL;
    if (!ask(device, CL_DEVICE_OPENCL_C_FEATURES, sizeof features, features, &size))
        size = 0;
    FILE *stream = open_memstream(&text, &length);
    if (stream) {
        fputs(extensions, stream);
        for (size_t i = 0; i < size / sizeof *features; i++)
            fprintf(stream, " %.*s", (int)sizeof features[i].name, features[i].name);
        put_implied(stream, device, extensions);
    }
    return finish(stream, &text);
}

char *yk_device_hidden_features(const struct yk_vendor_device *device)
{
    static const struct {
        cl_device_info query;
        const char *name;
    } unnamed[] = {
        {CL_DEVICE_SVM_CAPABILITIES, "SVM"},
        {CL_DEVICE_IL_VERSION, "SPIR-V"},
        {CL_DEVICE_PARTITION_MAX_SUB_DEVICES, "sub-devices"},
        {CL_DEVICE_BUILT_IN_KERNELS, "built-in-kernels"},
    };
    char *all = yk_device_features(device), *rest = all, *text = NULL;
    size_t length;
    FILE *stream = all ? open_memstream(&text, &length) : NULL;
    for (size_t i = 0; stream && i < YK_COUNT(unnamed); i++)
        if (has_any(device, unnamed[i].query))
            fprintf(stream, "%s ", unnamed[i].name);
    /* The platform has the first, as every one does. */
    for (const char *name; stream && (name = strsep(&rest, " "));)
        if (*name && strcmp(name, "cl_khr_icd") != 0 && !yk_feature_is_passed_on(name))
            fprintf(stream, "%s ", name);
    free(all);
    return finish(stream, &text);
}

uint64_t yk_device_architecture(const struct yk_vendor_device *device,
                                const struct yk_device_facts *facts, const char *features)
{
    static const cl_device_info common[] = {CL_DRIVER_VERSION, CL_DEVICE_TYPE, CL_DEVICE_VENDOR_ID,
                                            CL_DEVICE_MAX_NUM_SUB_GROUPS,
                                            CL_DEVICE_PREFERRED_WORK_GROUP_SIZE_MULTIPLE};
    static const cl_device_info vendors[] = {CL_DEVICE_COMPUTE_CAPABILITY_MAJOR_NV,
                                             CL_DEVICE_COMPUTE_CAPABILITY_MINOR_NV,
                                             CL_DEVICE_WARP_SIZE_NV,
                                             CL_DEVICE_WAVEFRONT_WIDTH_AMD,
                                             CL_DEVICE_GFXIP_MAJOR_AMD,
                                             CL_DEVICE_GFXIP_MINOR_AMD,
                                             CL_DEVICE_SUB_GROUP_SIZES_INTEL,
                                             CL_DEVICE_IP_VERSION_INTEL};
    bool has_vendors = strstr(features, "_device_attribute_query") ||
                       yk_has_word(features, "cl_intel_required_subgroup_size");
    struct yk_key key = {0};
    yk_key_mix(&key, facts->driver, strlen(facts->driver));
    yk_key_mix(&key, features, strlen(features));
    for (size_t i = 0; i < YK_COUNT(common) + (has_vendors ? YK_COUNT(vendors) : 0); i++) {
        char answer[256] = {0};
        ask(device, i < YK_COUNT(common) ? common[i] : vendors[i - YK_COUNT(common)], sizeof answer,
            answer, NULL);
        yk_key_mix(&key, answer, sizeof answer);
    }
    return key.low;
}
