#include "tests/settings/fixture.h"

#include <glob.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static const char plain[] = "drivers: [/vendors]\n"
                            "split: always\n"
                            "devices:\n"
                            "  - {name: big, match: {type: gpu}, ratio: 70, memory: private}\n"
                            "  - {name: small, match: {index: 1}, ratio: 30, memory: private}\n"
                            "kernels:\n"
                            "  - {match: \"gemm*\", ratios: {big: 9, small: 1}}\n";

/* Frees the settings. */
static char *printed(struct yk_settings *settings)
{
    assert_non_null(settings);
    char *text = NULL;
    size_t size = 0;
    FILE *stream = open_memstream(&text, &size);
    yk_settings_print(settings, stream);
    fclose(stream);
    yk_settings_free(settings);
    return text;
}

static void assert_bytes_mean(const void *bytes, size_t size, const char *reference)
{
    char error[ERROR_SIZE];
    struct yk_settings *settings = load_bytes(bytes, size, error);
    assert_string_equal(error, "");
    char *actual = printed(settings), *expected = printed(load_text(reference));
    assert_string_equal(actual, expected);
    free(actual);
    free(expected);
}

static void assert_means(const char *text, const char *reference)
{
    assert_bytes_mean(text, strlen(text), reference);
}

static void assert_refused(const char *text, const char *position, const char *cause)
{
    char error[ERROR_SIZE];
    assert_null(load_bytes(text, strlen(text), error));
    if (strncmp(error, position, strlen(position)) != 0 || !strstr(error, cause))
        fail_msg("expected %s and \"%s\", but got %s", position, cause, error);
}

static void directives_may_be_a_text_a_list_a_block_or_a_map(void **state)
{
    static const char listed[] = "kernels: {access: ['read a[0 : n]', 'write : b[n]']}";
    assert_means("kernels:\n  access:\n    - read a[0 : n]\n    -\n    - write: b[n]", listed);
    assert_means("kernels:\n  access:\n    read a[0: n]\n    write:\n      - b[n]", listed);
    assert_means("kernels:\n  access: read a[0:n]", "kernels: {access: ['read a[0:n]']}");

    struct yk_settings *settings =
        load_text("kernels:\n- match: k*\n  access: |\n\n    read a[0]\n    write b[0]\n- {}");
    size_t count;
    const struct yk_directive_source *sources = yk_settings_access(settings, "K1", &count);
    assert_int_equal(count, 1);
    assert_string_equal(sources->text, "read a[0]\nwrite b[0]");
    assert_string_equal(sources->file, yk_settings_path(settings));
    assert_int_equal(sources->line, 5);
    yk_settings_access(settings, "other", &count);
    assert_int_equal(count, 0);
    char *text = printed(settings);
    assert_means(text, "kernels: [{match: k*, access: \"read a[0]\\nwrite b[0]\"}, {}]");
    free(text);
}

static void a_wrong_directive_is_refused_at_its_mistake(void **state)
{
    assert_refused("kernels:\n  access: read a[0:n)", ":2:21:", "expected \"]\", but found \")\"");
    assert_refused("kernels:\n  access: 'raed a[0]'", ":2:12:", "expected read, write");
    assert_refused("kernels:\n  access:\n  - read a[0 : 1.5]", ":3:16:", "whole numbers");
    assert_refused("kernels:\n  access: |\n    read a[0]\n    write b[+]", ":4:13:", "a number");
    assert_refused("kernels:\n  access: read a[0 : n]", ":2:20:", "quote text");
    assert_refused("kernels:\n  access: {read: {a: b}}", ":2:18:", "needs quotes");
}

static void every_key_is_read_and_printed(void **state)
{
    char *text = printed(load_text("drivers: [/a.icd, libb.so]\ntype: cpu\nidentity: own\n"
                                   "split: never\ncapacity: sum\nwindows: always\n"
                                   "devices: [{name: 'a\"b', ratio: 0.5, memory: shared,\n"
                                   "  memory_limit: 2 kB,\n"
                                   "  match: {type: gpu, platform: P*, device: D?, index: 2}}]\n"
                                   "kernels: [{match: k, split: auto, ratios: {'a\"b': 3}}, {}]"));
    assert_string_equal(text, "drivers:\n  - \"/a.icd\"\n  - \"libb.so\"\ntype: cpu\n"
                              "identity: own\nsplit: never\ncapacity: sum\nwindows: always\n"
                              "devices:\n  - name: \"a\\\"b\"\n    match:\n      type: gpu\n"
                              "      platform: \"P*\"\n      device: \"D?\"\n      index: 2\n"
                              "    ratio: 0.5\n    memory: shared\n    memory_limit: 2000\n"
                              "kernels:\n  - match: \"k\"\n    split: auto\n    ratios:\n"
                              "      \"a\\\"b\": 3\n  - {}\n");
    assert_means(text, text);
    free(text);
}

static void empty_files_and_sections_mean_the_defaults(void **state)
{
    const char *defaults = "{drivers: [/etc/OpenCL/vendors], type: auto, split: auto}";
    assert_means("", defaults);
    assert_means("# nothing\n", defaults);
    assert_means("---\n...\n", defaults);
    assert_means("drivers:\ndevices:\nkernels: ~\nsplit:\n", defaults);
    assert_means("drivers: []\ndevices: {}\nkernels: []\n", defaults);
}

static void byte_order_marks_crlf_and_utf16_work(void **state)
{
    char windows[2 * sizeof plain] = "\xef\xbb\xbf";
    char little[2 * sizeof plain] = "\xff\xfe", big[2 * sizeof plain] = "\xfe\xff";
    size_t size = 3;
    for (size_t i = 0; plain[i]; i++) {
        if (plain[i] == '\n')
            windows[size++] = '\r';
        windows[size++] = little[2 + 2 * i] = big[3 + 2 * i] = plain[i];
    }
    assert_bytes_mean(windows, size, plain);
    assert_bytes_mean(little, sizeof little, plain);
    assert_bytes_mean(big, sizeof big, plain);
}

static void case_quotes_marks_and_single_values_work(void **state)
{
    assert_means("%YAML 1.1\n---\nDRIVERS: /vendors\nSplit: ALWAYS\nDevices:\n"
                 "- {Name: big, Match: {Type: GPU}, Ratio: '70', Memory: Private}\n"
                 "- {name: small, match: {index: \"1\"}, ratio: 3e1, memory: ' private '}\n"
                 "kernels: {match: gemm*, ratios: {big: +9, small: 1.0}}\n...\n---\n",
                 plain);
}

static void no_break_spaces_are_spaces(void **state)
{
    assert_means("devices:\n\u00a0\u00a0-\u00a0name:\u00a0a\n", "devices: [name: a]");
}

static void anchors_and_merge_keys_work(void **state)
{
    assert_means("x-common: &common {memory: private, ratio: 30}\n"
                 "drivers: /vendors\nsplit: always\ndevices:\n"
                 "- {<<: *common, name: &first big, match: {type: gpu}, ratio: 70}\n"
                 "- {name: small, match: {index: 1}, <<: [*common]}\n"
                 "kernels: [{match: gemm*, ratios: {*first : 9, <<: {big: 2, small: 1}}}]",
                 plain);
}

static void percentages_mix_with_weights_and_fractions(void **state)
{
    const char *weights = "devices: [{ratio: 70}, {ratio: 30}]";
    assert_means("devices: [{ratio: 70%}, {ratio: 30 %}]", weights);
    assert_means("devices: [{ratio: 70\u00a0%}, {ratio: 30}]", weights);
    assert_means("devices: [{ratio: 70%}, {ratio: 0.3}]", weights);
}

static void entries_without_a_ratio_share_the_remainder(void **state)
{
    assert_means("devices: [{ratio: 70%}, {}, {}]", "devices: [ratio: 70, ratio: 15, ratio: 15]");
    assert_means("devices: [{ratio: 0.75}, {}]", "devices: [ratio: 0.75, ratio: 0.25]");
    assert_means("devices: [{}, {ratio: 0}]", "devices: [ratio: 1, ratio: 0]");
    assert_refused("devices:\n- ratio: 3\n- name: b\n", ":3:3: ", "no ratio");
    assert_refused("devices:\n- ratio: 100%\n- name: b\n", ":3:3: ", "no ratio");
}

static void unknown_keys_get_the_nearest(void **state)
{
    assert_refused("split: auto\ndevcies: []\n", ":2:1: ", "did you mean \"devices\"");
    assert_refused("kernels:\n  - ratio: 3\n", ":2:5: ", "did you mean \"ratios\"");
    assert_refused("devices:\n  - match: {vendor: x}\n", ":2:13: ", "platform, device, index");
    assert_refused("devices: [{ratio:3}]\n", ":1:12: ", "space after the colon");
}

static void repeats_are_refused(void **state)
{
    assert_refused("split: auto\nSplit: never\n", ":2:1: ", "twice; the first is on line 1");
    assert_refused("devices:\n- name: a\n- name: A\n", ":3:9: ", "twice");
    assert_refused("kernels: [ratios: {gpu: 1, GPU: 2}]", ":1:28: ", "twice");
    assert_refused("split: auto\n---\nsplit: never\n", ":2:1: ", "second document");
}

static void wrong_ratios_are_refused(void **state)
{
    assert_refused("devices:\n- ratio: -1\n", ":2:10: ", "negative");
    assert_refused("devices:\n- ratio: .nan\n", ":2:10: ", "not a number");
    assert_refused("devices:\n- ratio: NaN\n", ":2:10: ", "not a number");
    assert_refused("devices:\n- ratio: 1e999\n", ":2:10: ", "not a number");
    assert_refused("devices:\n- ratio: 70/30\n", ":2:10: ", "not a number");
    assert_refused("devices:\n- ratio: '%'\n", ":2:10: ", "not a number");
    assert_refused("devices:\n- ratio: 0\n- ratio: 0%\n", ":2:10: ", "all ratios are zero");
    assert_refused("kernels:\n- ratios: {gpu: 0}\n", ":2:17: ", "all ratios are zero");
    assert_refused("kernels:\n- ratios: {gpu, cpu: 1}\n", ":2:12: ", "no ratio");
}

static void sizes_take_units(void **state)
{
    assert_means("capacity: 1.5GiB", "capacity: 1610612736");
    assert_means("capacity: 6 gb", "capacity: 6000000000");
    assert_means("capacity: '2\u00a0KIB'", "capacity: 2048");
    assert_means("capacity: Host", "capacity: host");
    assert_refused("capacity: 6 G\n", ":1:11: ", "lead, sum, host, or a size");
    assert_refused("capacity: 1,5 GB\n", ":1:11: ", "comma");
    assert_refused("capacity: 2000 TB\n", ":1:11: ", "1024 TiB");
    assert_refused("devices:\n- memory_limit: 0\n", ":2:17: ", "from 1 byte");
    assert_refused("devices:\n- memory_limit: -1 MB\n", ":2:17: ", "from 1 byte");
    assert_refused("devices:\n- memory_limit: host\n", ":2:17: ", "use a size");
}

static void decimal_commas_are_refused_in_both_styles(void **state)
{
    assert_refused("devices:\n- ratio: 0,7\n", ":2:10: ", "decimal comma");
    assert_refused("kernels:\n- ratios: {gpu: 0,7, cpu: 0,3}\n", ":2:17: ", "decimal comma");
}

static void wrong_values_are_refused(void **state)
{
    assert_refused("split: sometimes\n", ":1:8: ", "auto, always, never");
    assert_refused("split: [auto]\n", ":1:8: ", "single value");
    assert_refused("devices: [match: {index: 1.5}]\n", ":1:26: ", "whole number");
    assert_refused("devices: [match: {index: -1}]\n", ":1:26: ", "whole number");
    assert_refused("devices: gpu\n", ":1:10: ", "keys with values");
    assert_refused("devices: [name: \"a\\nb\"]\n", ":1:17: ", "control character");
    assert_refused("devices: [{},{},{},{},{},{},{},{},{},{},{},{},{},{},{},{},\n {}]",
                   ":2:2: ", "more than 16");
}

static void unknown_members_are_refused(void **state)
{
    assert_refused("devices: [name: big]\nkernels: [ratios: {gpu: 1}]",
                   ":2:20: ", "unknown member \"gpu\"; the names are: big");
    assert_refused("kernels: [ratios: {gpus: 1}]", ":1:20: ", "unknown member");
    yk_settings_free(load_text("kernels: [ratios: {gpu: 1, GPU2: 1, cpu: 1}]"));
}

static void syntax_errors_name_the_cause(void **state)
{
    assert_refused("devices:\n\t- name: a\n", ":2:1: ", "a tab");
    assert_refused("devices:\n  - name: a\n\tratio: 1\n", ":3:1: ", "a tab");
    assert_refused("kernels:\n- match: *gemm*\n", ":2:10: ", "needs quotes");
    assert_refused("kernels:\n- match: *gemm\n", ":2:10: ", "needs quotes");
    assert_refused("drivers: [a,\n  b\nsplit: auto\n", ":3:6: ", "starts on line 1");
    assert_refused("```yaml\nsplit: auto\n```\n", ":1:1: ", "cannot start with `");
    assert_refused("split: auto\n# \xff\n", ":2:3: ", "UTF-8");
}

static void unbounded_files_are_refused(void **state)
{
    enum {
        SIZE = (1 << 20) + 1
    };
    static char text[SIZE + 1];
    memset(text, '#', SIZE);
    assert_refused(text, ":1:1: ", "larger than 1 MiB");
    assert_means(text + 1, "");
    memset(text, '[', SIZE);
    assert_refused(text + 1, ":1:17: ", "nested too deeply");
    assert_refused("&loop [*loop]", ":1:8: ", "no anchor");

    int used = sprintf(text, "x-0: &0 [a, a]\n");
    for (int i = 1; i < 60; i++)
        used += sprintf(text + used, "x-%d: &%d [*%d, *%d]\n", i, i, i - 1, i - 1);
    assert_refused(text, ":15:", "too many values");
}

static void relative_drivers_start_at_the_file(void **state)
{
    setenv("HOME", "/home/someone", true);
    assert_means("drivers: [vendors/a.icd, ~/b.icd, libc.so]",
                 "drivers: [/tmp/vendors/a.icd, /home/someone/b.icd, libc.so]");
}

static void assert_shown_type(enum yk_shown_type type)
{
    char error[ERROR_SIZE];
    struct yk_settings *settings = yk_settings_load(NULL, error, sizeof error);
    assert_non_null(settings);
    assert_int_equal(yk_settings_shown_type(settings), type);
    yk_settings_free(settings);
}

static void the_environment_names_the_file(void **state)
{
    char home[] = "/tmp/yokecl-home-XXXXXX", folder[64], path[96], error[ERROR_SIZE];
    assert_non_null(mkdtemp(home));
    snprintf(folder, sizeof folder, "%s/yokecl", home);
    snprintf(path, sizeof path, "%s/config.yaml", folder);
    assert_int_equal(mkdir(folder, 0700), 0);
    FILE *file = fopen(path, "w");
    fputs("type: cpu\n", file);
    fclose(file);

    setenv("XDG_CONFIG_HOME", home, true);
    setenv("YOKECL_CONFIG", "", true);
    assert_shown_type(YK_SHOWN_CPU);
    setenv("YOKECL_CONFIG", "conf/fixed-ratios.yaml", true);
    assert_shown_type(YK_SHOWN_GPU);
    setenv("YOKECL_CONFIG", "conf/absent.yaml", true);
    assert_null(yk_settings_load(NULL, error, sizeof error));
    assert_string_equal(error, "conf/absent.yaml: cannot be read: No such file or directory");
    assert_null(yk_settings_load("conf", error, sizeof error));
    assert_string_equal(error, "conf: cannot be read: Is a directory");
    unlink(path);
    rmdir(folder);
    rmdir(home);
}

static void the_samples_are_valid(void **state)
{
    glob_t samples;
    assert_int_equal(glob("conf/*.yaml", 0, NULL, &samples), 0);
    for (size_t i = 0; i < samples.gl_pathc; i++) {
        char error[ERROR_SIZE];
        yk_settings_free(yk_settings_load(samples.gl_pathv[i], error, sizeof error));
        assert_string_equal(error, "");
    }
    globfree(&samples);
}

static void mutated_files_are_refused_with_a_position_or_read_back_the_same(void **state)
{
    static const char alphabet[] = "{}[]:,-&*<%!|>?#'\"\\~ \n\t0.e\xc3";
    unsigned seed = 1;
    for (int round = 0; round < 4000; round++) {
        char text[sizeof plain], error[ERROR_SIZE];
        memcpy(text, plain, sizeof plain);
        for (int edits = 1 + round % 4; edits; edits--)
            text[rand_r(&seed) % (sizeof plain - 1)] = alphabet[rand_r(&seed) % sizeof alphabet];
        struct yk_settings *settings = load_bytes(text, sizeof plain - 1, error);
        if (!settings) {
            assert_true(error[0] == ':' && error[1] >= '1' && error[1] <= '9');
            continue;
        }
        char *normal = printed(settings), *again = printed(load_text(normal));
        assert_string_equal(normal, again);
        free(normal);
        free(again);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_key_is_read_and_printed),
        cmocka_unit_test(empty_files_and_sections_mean_the_defaults),
        cmocka_unit_test(byte_order_marks_crlf_and_utf16_work),
        cmocka_unit_test(case_quotes_marks_and_single_values_work),
        cmocka_unit_test(no_break_spaces_are_spaces),
        cmocka_unit_test(anchors_and_merge_keys_work),
        cmocka_unit_test(percentages_mix_with_weights_and_fractions),
        cmocka_unit_test(entries_without_a_ratio_share_the_remainder),
        cmocka_unit_test(directives_may_be_a_text_a_list_a_block_or_a_map),
        cmocka_unit_test(a_wrong_directive_is_refused_at_its_mistake),
        cmocka_unit_test(unknown_keys_get_the_nearest),
        cmocka_unit_test(repeats_are_refused),
        cmocka_unit_test(wrong_ratios_are_refused),
        cmocka_unit_test(decimal_commas_are_refused_in_both_styles),
        cmocka_unit_test(sizes_take_units),
        cmocka_unit_test(wrong_values_are_refused),
        cmocka_unit_test(unknown_members_are_refused),
        cmocka_unit_test(syntax_errors_name_the_cause),
        cmocka_unit_test(unbounded_files_are_refused),
        cmocka_unit_test(relative_drivers_start_at_the_file),
        cmocka_unit_test(the_environment_names_the_file),
        cmocka_unit_test(the_samples_are_valid),
        cmocka_unit_test(mutated_files_are_refused_with_a_position_or_read_back_the_same),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
