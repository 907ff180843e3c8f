#include "report/report.h"
#include "tests/settings/fixture.h"

#include <cJSON.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static struct yk_report *two_members(void)
{
    struct yk_report *report = yk_report_new();
    assert_true(yk_report_add_member(report, "gpu", "Big", false));
    assert_true(yk_report_add_member(report, "cpu", "Small", true));
    return report;
}

/* The text that the report writes, without white space. Frees the report. */
static const char *written(struct yk_report *report)
{
    static char text[4096];
    char folder[] = "/tmp/yokecl-report-XXXXXX", pattern[64], path[64];
    assert_non_null(mkdtemp(folder));
    snprintf(pattern, sizeof pattern, "%s/%%p-%%s.json", folder);
    snprintf(path, sizeof path, "%s/%d-%%s.json", folder, getpid());
    assert_true(yk_report_write(report, pattern));
    yk_report_free(report);
    FILE *file = fopen(path, "r");
    assert_non_null(file);
    text[fread(text, 1, sizeof text - 1, file)] = 0;
    fclose(file);
    unlink(path);
    rmdir(folder);
    cJSON_Minify(text);
    return text;
}

static void the_report_has_the_documented_shape(void **state)
{
    struct yk_report *report = two_members();
    yk_report_count_step(report, 0, (UINT64_C(1) << 60) + 1, 7, 1.25);
    yk_report_count_memory(report, 0, 9, 8);
    yk_report_kernel(report, "never_launched");
    struct yk_kernel_tally *blur = yk_report_kernel(report, "blur");
    assert_ptr_equal(blur, yk_report_kernel(report, "blur"));
    yk_report_count_launch(report, blur, &(struct yk_launch_count){{7, 3}, 64, NULL});
    yk_report_count_launch(report, blur, &(struct yk_launch_count){{1, 0}, 2, "too small to gain"});
    yk_report_count_launch(report, blur, &(struct yk_launch_count){{1, 0}, 2, "too small to gain"});
    const struct yk_launch_count as_planned = {{0, 5}, 2, "it ran otherwise"};
    yk_report_count_launch(report, blur, &as_planned);
    yk_report_uncount_launch(report, blur, &as_planned);
    yk_report_count_launch(report, NULL, &(struct yk_launch_count){{1, 1}, 1, NULL});
    yk_report_count_cost(report, blur, &(struct yk_launch_cost){{0.25, 100}, {9, 100}, 30, 20},
                         true);
    yk_report_count_cost(report, blur, &(struct yk_launch_cost){.warm = {0.25, 100}, .bytes_in = 3},
                         false);
    for (uint64_t wanted = 1024; wanted > 256; wanted /= 2)
        yk_report_count_absence(report, blur, 1,
                                &(struct yk_absence){YK_ABSENT_GROUP_SIZE, 256, wanted});
    assert_string_equal(
        written(report),
        "{\"format\":1,\"members\":[{\"name\":\"gpu\",\"device\":\"Big\",\"memory\":\"private\","
        "\"bytes_in\":1152921504606846977,\"bytes_out\":7,"
        "\"peak_bytes\":9,\"evicted_bytes\":8,\"busy_seconds\":1.250000000,"
        "\"copy_seconds\":1.250000000},"
        "{\"name\":\"cpu\",\"device\":\"Small\",\"memory\":\"shared\",\"bytes_in\":0,"
        "\"bytes_out\":0,\"peak_bytes\":0,\"evicted_bytes\":0,"
        "\"busy_seconds\":0.000000000,\"copy_seconds\":0.000000000}],"
        "\"kernels\":[{\"name\":\"blur\",\"seconds\":0.750000000,\"split_seconds\":0.500000000,"
        "\"bytes_in\":33,\"bytes_out\":20,"
        "\"launches\":3,\"split\":1,\"split_work_items\":640,"
        "\"work_groups\":{\"gpu\":9,\"cpu\":3},\"work_items\":"
        "{\"gpu\":452,\"cpu\":192},\"whole_because\":{\"too small to gain\":2},"
        "\"advice\":{\"too small to gain\":\"launch more work at once\"},"
        "\"sat_out\":{\"cpu\":{\"it takes at most 256 work-items in a work-group, not 1024; "
        "use a smaller local size\":2}}}],"
        "\"kernel_seconds\":0.750000000,\"split_seconds\":0.500000000}");
}

static void the_most_costly_kernel_comes_first(void **state)
{
    struct yk_report *report = two_members();
    static const char *const names[] = {"cheap", "dear"};
    for (size_t i = 0; i < 2; i++) {
        struct yk_kernel_tally *tally = yk_report_kernel(report, names[i]);
        yk_report_count_launch(report, tally, &(struct yk_launch_count){{1}, 1, "it calls printf"});
        yk_report_count_cost(report, tally, &(struct yk_launch_cost){.cold = {(double)i, 1}},
                             false);
    }
    char why[128];
    yk_report_main_reason(report, why, sizeof why);
    assert_string_equal(why, "the most costly kernel, dear, ran whole: it calls printf");
    assert_non_null(strstr(written(report), "\"kernels\":[{\"name\":\"dear\""));
}

static void names_stay_text_and_become_valid_utf8(void **state)
{
    struct yk_report *report = yk_report_new();
    yk_report_add_member(report, "\xff\"", "\xc3\xa9 \xc0\xaf \xed\xa0\x80 \xf0\x9f\x90\x82\n\xe2",
                         false);
    yk_report_count_launch(report, yk_report_kernel(report, "k\x80"),
                           &(struct yk_launch_count){{1}, 1, "\xfe"});
    const char *text = written(report);
    assert_non_null(strstr(text, "\"device\":\"\xc3\xa9 ?? ??? \xf0\x9f\x90\x82\\n?\""));
    assert_non_null(strstr(text, "\"name\":\"k?\""));
    assert_non_null(strstr(text, "\"work_groups\":{\"?\\\"\":1}"));
    assert_non_null(strstr(text, "\"whole_because\":{\"?\":1}"));
}

static void *count_many(void *report)
{
    for (int i = 0; i < 10000; i++) {
        yk_report_count_launch(report, yk_report_kernel(report, "k"),
                               &(struct yk_launch_count){{1, 2}, 1, NULL});
        yk_report_count_step(report, 1, 3, 0, 0);
    }
    return NULL;
}

static void threads_lose_no_counts(void **state)
{
    struct yk_report *report = two_members();
    pthread_t threads[4];
    for (size_t i = 0; i < 4; i++)
        pthread_create(&threads[i], NULL, count_many, report);
    for (size_t i = 0; i < 4; i++)
        pthread_join(threads[i], NULL);
    const char *text = written(report);
    assert_non_null(strstr(text, "\"bytes_in\":120000,"));
    assert_non_null(strstr(text, "\"split\":40000,\"split_work_items\":120000,"
                                 "\"work_groups\":{\"gpu\":40000,\"cpu\":80000}"));
}

static void a_report_that_cannot_be_written_says_so(void **state)
{
    struct yk_report *report = two_members();
    assert_false(yk_report_write(report, "/nonexistent/report.json"));
    assert_false(yk_report_write(report, "/dev/full"));
    yk_report_free(report);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_report_has_the_documented_shape),
        cmocka_unit_test(the_most_costly_kernel_comes_first),
        cmocka_unit_test(names_stay_text_and_become_valid_utf8),
        cmocka_unit_test(threads_lose_no_counts),
        cmocka_unit_test(a_report_that_cannot_be_written_says_so),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
