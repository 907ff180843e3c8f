/* The harness's questions to a report. */
#include "tests/opencl/harness.h"

#include <string.h>

const cJSON *kernel_in(const cJSON *report, const char *name)
{
    const cJSON *kernels = cJSON_GetObjectItem(report, "kernels");
    for (const cJSON *kernel = kernels ? kernels->child : NULL; kernel; kernel = kernel->next) {
        if (strcmp(cJSON_GetObjectItem(kernel, "name")->valuestring, name) == 0)
            return kernel;
    }
    fail_msg("the report has no kernel %s", name);
    return NULL;
}

static uint64_t as_count(const cJSON *number)
{
    assert_true(cJSON_IsNumber(number));
    return (uint64_t)cJSON_GetNumberValue(number);
}

uint64_t count_in(const cJSON *object, const char *key)
{
    return as_count(cJSON_GetObjectItem(object, key));
}

uint64_t share_of(const cJSON *kernel, const char *key, size_t member)
{
    return as_count(cJSON_GetArrayItem(cJSON_GetObjectItem(kernel, key), (int)member));
}

uint64_t bytes_moved(const cJSON *report, const char *key)
{
    const cJSON *members = cJSON_GetObjectItem(report, "members");
    uint64_t sum = 0;
    for (int i = 0; i < cJSON_GetArraySize(members); i++)
        sum += count_in(cJSON_GetArrayItem(members, i), key);
    return sum;
}

void assert_split(const cJSON *report, const char *name)
{
    const cJSON *kernel = kernel_in(report, name);
    size_t members = (size_t)cJSON_GetArraySize(cJSON_GetObjectItem(report, "members"));
    bool split = count_in(kernel, "split") == count_in(kernel, "launches");
    for (size_t i = 0; i < members; i++)
        split &= share_of(kernel, "work_groups", i) > 0;
    if (!split)
        fail_msg("not split across all members: %s", cJSON_PrintUnformatted(kernel));
}

void assert_whole(const cJSON *report, const char *name)
{
    const cJSON *kernel = kernel_in(report, name);
    const cJSON *reasons = cJSON_GetObjectItem(kernel, "whole_because");
    uint64_t explained = 0;
    for (const cJSON *reason = reasons->child; reason; reason = reason->next)
        explained += reason->string[0] ? as_count(reason) : 0;
    if (count_in(kernel, "split") || explained != count_in(kernel, "launches"))
        fail_msg("not whole with a reason: %s", cJSON_PrintUnformatted(kernel));
}
