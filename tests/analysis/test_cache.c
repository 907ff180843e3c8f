/* The disk cache, in good and bad repair. */
#include "base/cache.h"
#include "tests/analysis/fixture.h"

#include <fcntl.h>
#include <glob.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static const struct yk_cache_key key = {"test", "key", 3};

/* Starts a new cache with one entry, and returns that entry's path. */
static char *fresh_cache(const char *folder)
{
    setenv("YOKECL_CACHE_DIR", folder, 1);
    yk_cache_store(key, "value", 5);
    glob_t found;
    char *pattern = text_of("%s/*/*/*", folder);
    assert_int_equal(glob(pattern, 0, NULL, &found), 0);
    assert_int_equal(found.gl_pathc, 1);
    char *path = text_of("%s", found.gl_pathv[0]);
    globfree(&found);
    free(pattern);
    return path;
}

static void expect_entry(struct yk_cache_key wanted, const char *value)
{
    size_t size = 0;
    char *bytes = yk_cache_load(wanted, &size);
    assert_string_equal(bytes ? bytes : "(none)", value ? value : "(none)");
    assert_int_equal(size, value ? strlen(value) : 0);
    free(bytes);
}

static void an_entry_is_found_by_its_kind_and_key(void **state)
{
    (void)state;
    free(fresh_cache("deep/down/plain"));
    expect_entry(key, "value");
    expect_entry((struct yk_cache_key){"other", "key", 3}, NULL);
    expect_entry((struct yk_cache_key){"test", "kez", 3}, NULL);
    yk_cache_store(key, "newer", 5);
    expect_entry(key, "newer");
}

static void a_damaged_entry_is_ignored_and_replaced(void **state)
{
    (void)state;
    char *path = fresh_cache("damaged");
    assert_int_equal(truncate(path, 10), 0);
    expect_entry(key, NULL);
    write_file(path, "checksumvalue");
    expect_entry(key, NULL);
    write_file(path, "");
    expect_entry(key, NULL);
    yk_cache_store(key, "again", 5);
    expect_entry(key, "again");
    free(path);
}

static void what_others_could_have_written_is_ignored(void **state)
{
    (void)state;
    struct stat status;
    char *path = fresh_cache("private");
    assert_true(stat(path, &status) == 0 && (status.st_mode & 077) == 0);
    assert_int_equal(chmod(path, 0666), 0);
    expect_entry(key, NULL);
    assert_int_equal(chmod(path, 0600), 0);
    *strrchr(path, '/') = '\0';
    assert_int_equal(chmod(path, 0777), 0);
    expect_entry(key, NULL);
    free(path);
}

static void an_unusable_cache_only_costs_time(void **state)
{
    (void)state;
    write_file("a file", "");
    setenv("YOKECL_CACHE_DIR", "a file/cache", 1);
    yk_cache_store(key, "value", 5);
    expect_entry(key, NULL);
    yk_analysis_free(analysis_of("kernel void k(void) {}", ""));
}

static void old_entries_make_room_for_new_ones(void **state)
{
    (void)state;
    enum {
        MEGABYTE = 1 << 20
    };
    char *path = fresh_cache("bounded"), *large = calloc(MEGABYTE, 1);
    /* A sparse file fills the entry's shard without filling the disk. */
    char *filler = text_of("%s-filler", path);
    write_file(filler, "");
    assert_int_equal(truncate(filler, 16 * MEGABYTE - MEGABYTE / 2), 0);
    assert_int_equal(utimensat(AT_FDCWD, filler, (struct timespec[]){{1, 0}, {1, 0}}, 0), 0);
    yk_cache_store(key, "small", 5);
    assert_int_equal(access(filler, F_OK), 0);
    yk_cache_store(key, large, MEGABYTE);
    assert_int_not_equal(access(filler, F_OK), 0);
    free(filler);
    free(large);
    free(path);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(an_entry_is_found_by_its_kind_and_key),
        cmocka_unit_test(a_damaged_entry_is_ignored_and_replaced),
        cmocka_unit_test(what_others_could_have_written_is_ignored),
        cmocka_unit_test(an_unusable_cache_only_costs_time),
        cmocka_unit_test(old_entries_make_room_for_new_ones),
    };
    return cmocka_run_group_tests(tests, enter_scratch_folder, leave_scratch_folder);
}
