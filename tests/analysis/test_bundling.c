/* Bundled units must build the same wherever and whenever they are built. */
#include "tests/analysis/fixture.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define USE "\nconstant int value = VALUE;"

static void expect_built_with(const struct yk_unit *bundled, const char *value)
{
    const char *why;
    struct yk_analysis *analysis = yk_analyse(bundled, 1, &test_target, &why);
    assert_non_null(analysis);
    char *wanted = text_of("value = %s", value);
    if (!strstr(analysis->texts[0], wanted))
        fail_msg("no '%s' in:\n%s", wanted, analysis->texts[0]);
    free(wanted);
    yk_analysis_free(analysis);
}

static struct yk_unit bundled_unit(const char *source, const char *options)
{
    struct yk_unit unit = new_unit(source, options);
    assert_true(yk_unit_bundle(&unit, &test_target) && unit.bundled);
    return unit;
}

static void expect_now(const char *source, const char *options, const char *value)
{
    struct yk_unit unit = bundled_unit(source, options);
    expect_built_with(&unit, value);
    yk_unit_clear(&unit);
}

/* Analyses a copy of the unit after `folder` is gone, in another working folder. */
static void expect_later(struct yk_unit *unit, const char *folder, const char *value)
{
    char *moved = text_of("%s.gone", folder);
    struct yk_unit copy;
    assert_true(yk_unit_copy(&copy, unit));
    yk_unit_clear(unit);
    assert_int_equal(rename(folder, moved), 0);
    assert_int_equal(chdir(moved), 0);
    expect_built_with(&copy, value);
    assert_int_equal(chdir(".."), 0);
    yk_unit_clear(&copy);
    free(moved);
}

static void a_bundled_unit_outlives_its_files(void **state)
{
    (void)state;
    write_file("my tree/include/sub/first.h", "#include \"second.h\"\n#include \"../../up.h\"\n");
    write_file("my tree/include/sub/second.h", "#define VALUE UP\n");
    write_file("my tree/up.h", "#define UP 41\n");
    struct yk_unit unit =
        bundled_unit("#define NAME <sub/first.h>\n#include NAME" USE, "-I \"my tree/include\"");
    assert_int_equal(unit.header_count, 3);
    assert_string_equal(unit.headers[0].name, "sub/first.h");
    assert_string_equal(unit.headers[1].name, "sub/second.h");
    expect_later(&unit, "my tree", "41");
}

static void an_absolute_include_is_bundled_too(void **state)
{
    (void)state;
    write_file("absolute/first.h", "#include \"second.h\"\n");
    write_file("absolute/second.h", "#define VALUE 42\n");
    char *here = getcwd(NULL, 0), *source = text_of("#include \"%s/absolute/first.h\"" USE, here);
    struct yk_unit unit = bundled_unit(source, "");
    expect_later(&unit, "absolute", "42");
    free(source);
    free(here);
}

static void two_files_of_one_name_stay_apart(void **state)
{
    (void)state;
    write_file("clash/a/a.h", "#include \"own.h\"\n");
    write_file("clash/a/own.h", "#define A 4\n");
    write_file("clash/b/b.h", "#include \"own.h\"\n");
    write_file("clash/b/own.h", "#define VALUE A - 3\n");
    struct yk_unit unit = bundled_unit("#include <a.h>\n#include <b.h>" USE, "-Iclash/a -Iclash/b");
    expect_later(&unit, "clash", "4 - 3");
}

static void one_file_under_two_names_is_still_included_once(void **state)
{
    (void)state;
    write_file("once/only.h", "#pragma once\nconstant int value = 44;\n");
    struct yk_unit unit = bundled_unit("#include <only.h>\n#include \"once/only.h\"", "-Ionce");
    expect_later(&unit, "once", "44");
}

static void embedded_headers_come_before_files(void **state)
{
    (void)state;
    write_file("embedded/given.h", "#error hidden\n");
    write_file("embedded/found.h", "#define VALUE 45\n");
    struct yk_unit unit = new_unit("#include \"given.h\"" USE, "-Iembedded");
    add_header(&unit, "given.h", "#include \"found.h\"\n");
    assert_true(yk_unit_bundle(&unit, &test_target));
    expect_later(&unit, "embedded", "45");
}

static void an_edited_or_newly_nearer_header_is_noticed(void **state)
{
    (void)state;
    static const char source[] = "#include <edited.h>" USE, options[] = "-Inear -Ifar";
    write_file("far/edited.h", "#define VALUE 1\n");
    expect_now(source, options, "1");
    write_file("far/edited.h", "#define VALUE 2\n");
    expect_now(source, options, "2");
    write_file("near/edited.h", "#define VALUE 3\n");
    expect_now(source, options, "3");
}

static void a_header_that_appears_later_is_noticed(void **state)
{
    (void)state;
    static const char source[] = "#if __has_include(<optional.h>)\n#include <optional.h>\n"
                                 "#else\n#define VALUE 0\n#endif" USE;
    expect_now(source, "-Ilater", "0");
    write_file("later/optional.h", "#define VALUE 5\n");
    expect_now(source, "-Ilater", "5");
}

static void a_missing_header_leaves_the_unit_as_it_was(void **state)
{
    (void)state;
    const char *why = NULL;
    struct yk_unit unit = new_unit("#include \"missing.h\"", "");
    assert_false(yk_unit_bundle(&unit, &test_target));
    assert_false(unit.bundled || unit.header_count);
    assert_null(yk_analyse(&unit, 1, &test_target, &why));
    assert_non_null(why);
    yk_unit_clear(&unit);
}

static void prose_and_names_start_no_frontend(void **state)
{
    (void)state;
    write_file("spaced.h", "#define VALUE 7\n");
    expect_now("  # /* a */ include\"spaced.h\"" USE, "-I .", "7");
    setenv("YOKECL_FRONTEND", "./no-such-file", 1);
    struct yk_unit unit = bundled_unit("/* We include all. */ void f(int x, int includeY);", "");
    unsetenv("YOKECL_FRONTEND");
    assert_int_equal(unit.header_count, 0);
    yk_unit_clear(&unit);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_bundled_unit_outlives_its_files),
        cmocka_unit_test(an_absolute_include_is_bundled_too),
        cmocka_unit_test(two_files_of_one_name_stay_apart),
        cmocka_unit_test(one_file_under_two_names_is_still_included_once),
        cmocka_unit_test(embedded_headers_come_before_files),
        cmocka_unit_test(an_edited_or_newly_nearer_header_is_noticed),
        cmocka_unit_test(a_header_that_appears_later_is_noticed),
        cmocka_unit_test(a_missing_header_leaves_the_unit_as_it_was),
        cmocka_unit_test(prose_and_names_start_no_frontend),
    };
    return cmocka_run_group_tests(tests, enter_scratch_folder, leave_scratch_folder);
}
