/* The frontend process as a guest of any application. Scripts stand in for a failing one. */
#include "analysis/frontend/clang_server.h"
#include "analysis/wire.h"
#include "tests/analysis/fixture.h"

#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

static const char *real_frontend;
static const char valid[] = "kernel void k(global int *a) { a[get_global_id(0)] = 1; }";

static void use_script(const char *body)
{
    static int serial;
    char *path = text_of("./frontend%d", serial++), *text = text_of("#!/bin/sh\n%s\n", body);
    write_file(path, text);
    assert_int_equal(chmod(path, 0700), 0);
    setenv("YOKECL_FRONTEND", path, 1);
    free(text);
    free(path);
}

static void use_real_frontend_after(const char *commands)
{
    char *body = text_of("%s\nexec '%s'", commands, real_frontend);
    use_script(body);
    free(body);
}

static int count_in_file(const char *path, const char *word)
{
    char *text = yk_read_text(path);
    int count = 0;
    for (const char *at = text; at && (at = strstr(at, word)); at++)
        count++;
    free(text);
    return count;
}

/* Builds twice in a process of its own, since the warning comes once per process. */
static void expect_builds(const char *source, void (*prepare)(void), bool succeed, int warnings)
{
    fflush(NULL);
    pid_t child = fork();
    if (child == 0) {
        unsetenv("YOKECL_LOG");
        dup2(open("output", O_WRONLY | O_CREAT | O_TRUNC, 0600), STDOUT_FILENO);
        dup2(open("errors", O_WRONLY | O_CREAT | O_TRUNC, 0600), STDERR_FILENO);
        if (prepare)
            prepare();
        bool first = try_analysis(source, ""), second = try_analysis(source, "-DAGAIN");
        _exit(first == succeed && second == succeed ? EXIT_SUCCESS : EXIT_FAILURE);
    }
    int status;
    assert_int_equal(waitpid(child, &status, 0), child);
    assert_int_equal(status, 0);
    assert_int_equal(count_in_file("output", "\n"), 0);
    assert_int_equal(count_in_file("errors", "\n"), warnings);
    assert_int_equal(count_in_file("errors", "yokecl: warn"), warnings);
}

static void a_missing_frontend_gives_one_warning(void **state)
{
    (void)state;
    setenv("YOKECL_FRONTEND", "./no-such-file", 1);
    expect_builds(valid, NULL, false, 1);
}

static void a_crashing_frontend_gives_one_warning(void **state)
{
    (void)state;
    use_script("echo dying >&2; kill -SEGV $$");
    expect_builds(valid, NULL, false, 1);
}

static void a_frontend_that_reads_nothing_raises_no_sigpipe(void **state)
{
    (void)state;
    char *large = text_of("%s%4000000s", valid, "");
    use_script("exit 0");
    expect_builds(large, NULL, false, 1);
    free(large);
}

static void a_hanging_frontend_is_ended_with_its_children(void **state)
{
    (void)state;
    use_script("(sleep 3; touch survived) & sleep 60");
    setenv("YOKECL_FRONTEND_SECONDS", "1", 1);
    expect_builds(valid, NULL, false, 1);
    unsetenv("YOKECL_FRONTEND_SECONDS");
    sleep(2);
    assert_int_not_equal(access("survived", F_OK), 0);
}

static void a_frontend_short_of_memory_gives_one_warning(void **state)
{
    (void)state;
    use_real_frontend_after("ulimit -v 20000");
    expect_builds(valid, NULL, false, 1);
}

static void a_malformed_reply_gives_one_warning(void **state)
{
    (void)state;
    use_script("printf '\\20\\0\\0\\0\\0\\0\\0\\0\\0\\0\\0\\0\\0\\0\\0\\0nonsense'");
    expect_builds(valid, NULL, false, 1);
}

static void a_mistake_in_the_source_gives_no_warning(void **state)
{
    (void)state;
    unsetenv("YOKECL_FRONTEND");
    expect_builds("kernel void k(void) { undeclared++; }", NULL, false, 0);
}

static void be_an_awkward_application(void)
{
    sigset_t all;
    sigfillset(&all);
    sigprocmask(SIG_BLOCK, &all, NULL);
    signal(SIGCHLD, SIG_IGN);
    setenv("LD_PRELOAD", "no-such-library.so", 1);
    dup2(STDERR_FILENO, 7);
    close(STDIN_FILENO);
    close(STDOUT_FILENO);
}

static void the_frontend_inherits_nothing_from_the_application(void **state)
{
    (void)state;
    use_real_frontend_after("[ -z \"$LD_PRELOAD\" ] && [ ! -e /proc/$$/fd/7 ] || exit 1");
    expect_builds(valid, be_an_awkward_application, true, 0);
}

static void a_copy_of_the_frontend_works_with_its_module_or_without(void **state)
{
    (void)state;
    for (int with_module = 0; with_module < 2; with_module++) {
        char *body = text_of("mkdir -p 'a copy' && cp '%s' 'a copy' || exit\n"
                             "%s \"$(dirname '%s')\"/" YK_CLANG_SERVER " 'a copy' || exit\n"
                             "exec 'a copy/yokecl-frontend'",
                             real_frontend, with_module ? "cp" : ":", real_frontend);
        use_script(body);
        free(body);
        write_file("copied.h", valid);
        expect_builds("#include \"copied.h\"", NULL, true, 0);
    }
}

static void a_warm_build_starts_no_process(void **state)
{
    (void)state;
    use_real_frontend_after("echo run >> runs");
    write_file("warm.h", valid);
    for (int i = 0; i < 2; i++) {
        yk_analysis_free(analysis_of("#include \"warm.h\"", ""));
        assert_int_equal(count_in_file("runs", "run"), 2);
    }
    yk_analysis_free(analysis_of("#include \"warm.h\"", "-DOTHER"));
    assert_int_equal(count_in_file("runs", "run"), 4);
}

int main(int count, char **arguments)
{
    real_frontend = count > 1 ? realpath(arguments[1], NULL) : NULL;
    if (!real_frontend) {
        fputs("usage: test_frontend PATH_OF_YOKECL_FRONTEND\n", stderr);
        return EXIT_FAILURE;
    }
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_missing_frontend_gives_one_warning),
        cmocka_unit_test(a_crashing_frontend_gives_one_warning),
        cmocka_unit_test(a_frontend_that_reads_nothing_raises_no_sigpipe),
        cmocka_unit_test(a_hanging_frontend_is_ended_with_its_children),
        cmocka_unit_test(a_frontend_short_of_memory_gives_one_warning),
        cmocka_unit_test(a_malformed_reply_gives_one_warning),
        cmocka_unit_test(a_mistake_in_the_source_gives_no_warning),
        cmocka_unit_test(the_frontend_inherits_nothing_from_the_application),
        cmocka_unit_test(a_copy_of_the_frontend_works_with_its_module_or_without),
        cmocka_unit_test(a_warm_build_starts_no_process),
    };
    return cmocka_run_group_tests(tests, enter_scratch_folder, leave_scratch_folder);
}
