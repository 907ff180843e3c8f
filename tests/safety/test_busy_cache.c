/* The disk cache when it is shared, full, read-only, or in somebody else's home. */
#include "base/cache.h"
#include "tests/analysis/fixture.h"

#include <errno.h>
#include <glob.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    PROCESSES = 8,
    ROUNDS = 200,
    KEYS = 4,
    NOBODY = 65534,
};

static const struct yk_cache_key key = {"test", "key", 3};

/* What the disk still takes, or -1 for no limit. */
static ssize_t room = -1;

ssize_t real_write(int file, const void *bytes, size_t size) __asm__("__real_write");
ssize_t limited_write(int file, const void *bytes, size_t size) __asm__("__wrap_write");
ssize_t limited_write(int file, const void *bytes, size_t size)
{
    if (room == 0) {
        errno = ENOSPC;
        return -1;
    }
    ssize_t count = real_write(file, bytes, room > 0 && (size_t)room < size ? (size_t)room : size);
    room -= room > 0 && count > 0 ? count : 0;
    return count;
}

static size_t count_matches(const char *pattern)
{
    glob_t found;
    size_t count = glob(pattern, 0, NULL, &found) == 0 ? found.gl_pathc : 0;
    globfree(&found);
    return count;
}

static bool holds(const char *value)
{
    size_t size;
    char *bytes = yk_cache_load(key, &size);
    bool same = bytes && strcmp(bytes, value) == 0;
    free(bytes);
    return same;
}

static pid_t start(bool (*function)(unsigned), unsigned argument)
{
    pid_t child = fork();
    assert_true(child >= 0);
    if (!child)
        _exit(!function(argument));
    return child;
}

static void assert_succeeds(pid_t child)
{
    int status = -1;
    assert_int_equal(waitpid(child, &status, 0), child);
    assert_int_equal(status, 0);
}

/* A value is n thousand bytes of n, so a torn one shows. Once stored, a key is never missing. */
static bool store_and_load(unsigned seed)
{
    static unsigned char value[64000];
    for (int round = 0; round < ROUNDS; round++) {
        int number = rand_r(&seed) % KEYS, mark = 1 + rand_r(&seed) % 64;
        const struct yk_cache_key shared = {"shared", &number, sizeof number};
        yk_cache_store(shared, memset(value, mark, sizeof value), mark * 1000);
        size_t size = 0;
        unsigned char *seen = yk_cache_load(shared, &size);
        bool whole = seen && size == seen[0] * 1000U && memcmp(seen, seen + 1, size - 1) == 0;
        free(seen);
        if (!whole)
            return false;
    }
    return true;
}

static void processes_that_share_a_cache_see_whole_entries(void **state)
{
    setenv("YOKECL_CACHE_DIR", "made/by/all", true);
    pid_t children[PROCESSES];
    for (unsigned i = 0; i < PROCESSES; i++)
        children[i] = start(store_and_load, i);
    for (unsigned i = 0; i < PROCESSES; i++)
        assert_succeeds(children[i]);
    assert_int_equal(count_matches("made/by/all/*/*/*"), KEYS);
}

static bool store_beyond_the_size_limit(unsigned limit)
{
    if (setrlimit(RLIMIT_FSIZE, &(struct rlimit){limit, limit}) != 0)
        return false;
    yk_cache_store(key, "a newer value", 13);
    return holds("old");
}

static void a_full_disk_leaves_the_old_entry_and_no_litter(void **state)
{
    setenv("YOKECL_CACHE_DIR", "full", true);
    yk_cache_store(key, "old", 3);
    for (ssize_t bytes = 0; bytes < 21; bytes++) {
        room = bytes;
        yk_cache_store(key, "a newer value", 13);
        room = -1;
        assert_true(holds("old"));
    }
    assert_succeeds(start(store_beyond_the_size_limit, 10));
    assert_int_equal(count_matches("full/*/*/*"), 1);
}

/* Permissions do not bind root, so it becomes somebody else. */
static bool use_a_read_only_cache(unsigned unused)
{
    if (mkdir("own", 0700) != 0 || (geteuid() == 0 && chown("own", NOBODY, NOBODY) != 0) ||
        chdir("own") != 0 || (geteuid() == 0 && setuid(NOBODY) != 0))
        return false;
    setenv("YOKECL_CACHE_DIR", "cache", true);
    yk_cache_store(key, "old", 3);
    glob_t shard;
    if (glob("cache/*/*", 0, NULL, &shard) != 0 || chmod(shard.gl_pathv[0], 0500) != 0)
        return false;
    yk_cache_store(key, "new", 3);
    return holds("old") && chmod(shard.gl_pathv[0], 0700) == 0;
}

static void a_read_only_cache_is_still_read(void **state)
{
    assert_succeeds(start(use_a_read_only_cache, 0));
}

/* As under `sudo -E`: the user could not delete what root made there. */
static void nothing_is_made_in_the_home_of_another(void **state)
{
    if (mkdir("home", 0755) != 0 || chown("home", NOBODY, NOBODY) != 0) {
        print_message("skipped: only root can give a folder away\n");
        skip();
    }
    unsetenv("YOKECL_CACHE_DIR");
    unsetenv("XDG_CACHE_HOME");
    setenv("HOME", "home", true);
    yk_cache_store(key, "value", 5);
    assert_int_equal(count_matches("home/.cache"), 0);
    assert_int_equal(chown("home", geteuid(), getegid()), 0);
    yk_cache_store(key, "value", 5);
    assert_true(holds("value"));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(processes_that_share_a_cache_see_whole_entries),
        cmocka_unit_test(a_full_disk_leaves_the_old_entry_and_no_litter),
        cmocka_unit_test(a_read_only_cache_is_still_read),
        cmocka_unit_test(nothing_is_made_in_the_home_of_another),
    };
    return cmocka_run_group_tests(tests, enter_scratch_folder, leave_scratch_folder);
}
