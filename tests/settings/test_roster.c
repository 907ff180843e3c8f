#include "tests/settings/fixture.h"

#include <string.h>
#include <unistd.h>

#define DEVICE(kind, its_platform, its_name, units, ...)                                           \
    {                                                                                              \
        .type = YK_DEVICE_##kind, .driver = its_platform ".so", .platform = {its_platform},        \
        .name = {its_name}, .compute_units = (units), __VA_ARGS__                                  \
    }

static const struct yk_device_facts workstation[] = {
    DEVICE(CPU, "rusticl", "llvmpipe", 64, .simulated = true),
    DEVICE(CPU, "PoCL", "basic Xeon", 1, ),
    DEVICE(CPU, "PoCL", "pthread Xeon", 16, ),
    DEVICE(GPU, "Intel", "Iris [0x9a49]", 24, .pci_address = "0000:00:02.0"),
    DEVICE(GPU, "NVIDIA CUDA", "H100", 132, .uuid = "a1", .pci_address = "0000:01:00.0"),
    DEVICE(GPU, "NVIDIA CUDA", "H100", 132, .uuid = "a2", .pci_address = "0000:02:00.0"),
    DEVICE(GPU, "PoCL", "H100", 132, .uuid = "a1"),
    DEVICE(GPU, "rusticl", "Mesa Iris", 24, .uuid = "b1", .pci_address = "0000:00:02.0"),
    DEVICE(GPU, "Clover", "old", 8, .unusable = "it has no compiler"),
};

enum {
    WORKSTATION = sizeof workstation / sizeof *workstation
};

static const char *reasons[32];
static char warnings[8192];

/* As "name=device", with a star before the lead. */
static void assert_members(const char *text, const struct yk_device_facts *devices, size_t count,
                           const char *expected)
{
    struct yk_settings *settings = load_text(text);
    struct yk_roster roster;
    FILE *captured = tmpfile();
    int original = dup(STDERR_FILENO);
    dup2(fileno(captured), STDERR_FILENO);
    yk_settings_choose(settings, devices, count, &roster, reasons);
    dup2(original, STDERR_FILENO);
    close(original);
    rewind(captured);
    warnings[fread(warnings, 1, sizeof warnings - 1, captured)] = 0;
    fclose(captured);
    yk_settings_free(settings);

    char actual[2048] = "";
    for (size_t i = 0; i < roster.count; i++)
        sprintf(actual + strlen(actual), "%s%s%s=%zu", i ? " " : "", i == roster.lead ? "*" : "",
                roster.members[i].name, roster.members[i].device);
    assert_string_equal(actual, expected);
}

static void assert_on_workstation(const char *text, const char *expected)
{
    assert_members(text, workstation, WORKSTATION, expected);
}

static void defaults_take_every_gpu_once_and_the_largest_cpu(void **state)
{
    assert_on_workstation("", "cpu=2 gpu=3 *gpu2=4 gpu3=5");
    assert_non_null(strstr(reasons[0], "only by name"));
    assert_non_null(strstr(reasons[1], "only one CPU"));
    assert_non_null(strstr(reasons[6], "through another driver"));
    assert_non_null(strstr(reasons[7], "through another driver"));
    assert_string_equal(reasons[8], "it has no compiler");
    assert_string_equal(warnings, "");
}

static void devices_without_a_common_identity_are_distinct(void **state)
{
    const struct yk_device_facts devices[] = {
        DEVICE(GPU, "a", "partition", 1, .uuid = "01", .pci_address = "0000:01:00.0"),
        DEVICE(GPU, "a", "partition", 1, .uuid = "02", .pci_address = "0000:01:00.0"),
        DEVICE(GPU, "b", "same", 1, .uuid = "0000"),
        DEVICE(GPU, "c", "same", 1, .uuid = "0000"),
        DEVICE(ACCELERATOR, "d", "card", 99, ),
    };
    assert_members("", devices, 5, "*gpu=0 gpu2=1 gpu3=2 gpu4=3 accelerator=4");
}

static void a_simulator_joins_by_name_or_when_alone(void **state)
{
    assert_members("", workstation, 1, "*cpu=0");
    assert_members("devices: [match: {type: cpu}]", workstation, 1, "*cpu=0");
    assert_on_workstation("devices: [match: {type: cpu}]", "*cpu=1");
    assert_on_workstation("devices: [match: {device: LLVM*}, {}]", "cpu=0 *cpu2=1");
}

static void entries_take_the_first_match_that_is_left(void **state)
{
    assert_on_workstation("devices: [match: {device: h100}, match: {device: h100}]",
                          "*gpu=4 gpu2=5");
    assert_on_workstation("devices: [match: {device: 'Iris [0x9a49]'}]", "*gpu=3");
}

static void an_index_counts_what_the_other_keys_match(void **state)
{
    assert_on_workstation("devices: [match: {device: '*xeon', index: 1}, match: {index: 0}]",
                          "*cpu=2 cpu2=0");
}

static void a_device_is_never_a_member_twice(void **state)
{
    assert_on_workstation("devices: [match: {index: 6}, match: {platform: nvidia*}]",
                          "*gpu=6 gpu2=5");
    assert_on_workstation("devices: [match: {index: 4}, match: {index: 6}]", "*gpu=4");
    assert_non_null(strstr(warnings, "through another driver"));
    assert_on_workstation("devices: [match: {index: 4}, match: {index: 4}]", "*gpu=4");
    assert_non_null(strstr(warnings, "an earlier entry took it"));
}

static void an_entry_that_matches_nothing_warns_and_the_rest_carry_on(void **state)
{
    assert_on_workstation("devices:\n- {name: gpu, match: {platform: AMD*}}\n- match: {type: gpu}",
                          "*gpu2=3");
    assert_non_null(strstr(warnings, ":2:3: entry gpu matches no device"));
    assert_non_null(strstr(warnings, "pthread Xeon"));
    assert_members("", NULL, 0, "");
}

static void stated_units_do_not_decide_between_unlike_gpus(void **state)
{
    const struct yk_device_facts laptop[] = {
        DEVICE(GPU, "Clover", "Radeon", 60, .quirks.superseded = true),
        DEVICE(GPU, "Intel", "Arc", 128, .quirks.units_per_core = 8),
        DEVICE(GPU, "AMD", "gfx1151", 40, .integrated = true),
        DEVICE(GPU, "NVIDIA CUDA", "RTX", 20, ),
    };
    assert_members("{}", laptop, 4, "gpu=1 gpu2=2 *gpu3=3");
    assert_non_null(strstr(reasons[0], "superseded"));
}

static void a_member_with_ratio_zero_stays_but_does_not_lead(void **state)
{
    const char *text = "devices: [{match: {type: gpu}, ratio: 0}, {match: {type: cpu}, ratio: 1}]";
    assert_on_workstation(text, "gpu=3 *cpu=1");
    assert_members(text, workstation + 3, 1, "*gpu=0");
    assert_non_null(strstr(warnings, "ratios are ignored"));
}

static void devices_beyond_the_limit_are_left_out(void **state)
{
    struct yk_device_facts many[YK_MAX_MEMBERS + 1];
    for (size_t i = 0; i <= YK_MAX_MEMBERS; i++)
        many[i] = workstation[3];
    struct yk_settings *settings = load_text("");
    struct yk_roster roster;
    yk_settings_choose(settings, many, YK_MAX_MEMBERS + 1, &roster, reasons);
    assert_int_equal(roster.count, YK_MAX_MEMBERS);
    assert_non_null(strstr(reasons[YK_MAX_MEMBERS], "no room"));
    yk_settings_free(settings);
}

static void assert_policy(const char *text, const char *kernel, enum yk_split_mode split,
                          double first, double second)
{
    struct yk_settings *settings = load_text(text);
    struct yk_roster roster;
    yk_settings_choose(settings, workstation + 2, 2, &roster, NULL);
    struct yk_kernel_policy policy = yk_settings_policy(settings, &roster, kernel);
    yk_settings_free(settings);
    assert_int_equal(policy.split, split);
    assert_int_equal(policy.has_ratios, first + second > 0);
    assert_true(policy.ratios[0] == first && policy.ratios[1] == second);
}

static void the_first_matching_kernel_entry_applies(void **state)
{
    const char *text = "split: always\ndevices: [{name: a, ratio: 70}, {name: b, ratio: 30}]\n"
                       "kernels:\n- {match: 'gemm*', ratios: {B: 9, a: 1}}\n"
                       "- {match: '*m*', split: never}\n- {match: solo, ratios: {b: 2}}";
    assert_policy(text, "GemmTiled", YK_SPLIT_ALWAYS, 1, 9);
    assert_policy(text, "sum", YK_SPLIT_NEVER, 70, 30);
    assert_policy(text, "solo", YK_SPLIT_ALWAYS, 0, 2);
    assert_policy(text, "other", YK_SPLIT_ALWAYS, 70, 30);
}

static void kernel_ratios_use_default_names_and_ignore_absent_members(void **state)
{
    assert_policy("", "any", YK_SPLIT_AUTO, 0, 0);
    assert_policy("kernels: [ratios: {gpu: 3, cpu: 1, gpu2: 5}]", "any", YK_SPLIT_AUTO, 1, 3);
    assert_policy("kernels: [ratios: {gpu2: 5, cpu: 0}]", "any", YK_SPLIT_AUTO, 0, 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(defaults_take_every_gpu_once_and_the_largest_cpu),
        cmocka_unit_test(devices_without_a_common_identity_are_distinct),
        cmocka_unit_test(a_simulator_joins_by_name_or_when_alone),
        cmocka_unit_test(entries_take_the_first_match_that_is_left),
        cmocka_unit_test(an_index_counts_what_the_other_keys_match),
        cmocka_unit_test(a_device_is_never_a_member_twice),
        cmocka_unit_test(an_entry_that_matches_nothing_warns_and_the_rest_carry_on),
        cmocka_unit_test(stated_units_do_not_decide_between_unlike_gpus),
        cmocka_unit_test(a_member_with_ratio_zero_stays_but_does_not_lead),
        cmocka_unit_test(devices_beyond_the_limit_are_left_out),
        cmocka_unit_test(the_first_matching_kernel_entry_applies),
        cmocka_unit_test(kernel_ratios_use_default_names_and_ignore_absent_members),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
