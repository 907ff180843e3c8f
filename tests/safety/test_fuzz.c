/* Seeded mutations of what YokeCL reads from disk. YOKECL_TEST_MUTATIONS sets how many each reader
 * gets. Sanitizers judge much of it. */
#include "base/array.h"
#include "base/cache.h"
#include "icd/program/program_binary.h"
#include "settings/settings.h"
#include "tests/analysis/fixture.h"

#include <endian.h>
#include <errno.h>
#include <glob.h>
#include <stdio.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

enum {
    ROOM = 1 << 17
};

struct bytes {
    size_t size;
    unsigned char at[ROOM];
};

static struct bytes original, mutant;
static unsigned seed;
static long mutations = 5000;

static size_t below(size_t limit)
{
    return limit ? (size_t)rand_r(&seed) % limit : 0;
}

static void splice(size_t at, size_t removed, const void *added, size_t size)
{
    if (mutant.size + size > ROOM)
        return;
    removed = YK_MIN(removed, mutant.size - at);
    memmove(mutant.at + at + size, mutant.at + at + removed, mutant.size - at - removed);
    memcpy(mutant.at + at, added, size);
    mutant.size += size - removed;
}

/* `words` are the format's own, or NULL for one of 64-bit numbers. */
static void mutate(const char *const *words, size_t word_count)
{
    static const uint64_t numbers[] = {0,   1,          2,         7,       64,
                                       255, UINT32_MAX, INT64_MAX, 1 << 20, UINT64_MAX};
    mutant.size = original.size;
    memcpy(mutant.at, original.at, original.size);
    for (size_t edits = 1 + below(3); edits; edits--) {
        size_t at = below(mutant.size), from = below(original.size), way = below(16);
        if (way == 0) {
            mutant.size = at;
        } else if (way < 3) {
            splice(at, 1 + below(16), "", 0);
        } else if (way < 5) {
            splice(at, 0, original.at + from, below(YK_MIN(original.size - from, 64)));
        } else if (way < 9) {
            mutant.at[at] ^= 1 << below(8);
        } else if (words) {
            const char *word = words[below(word_count)];
            splice(at, below(3), word, strlen(word));
        } else {
            splice(at, sizeof *numbers, &numbers[below(YK_COUNT(numbers))], sizeof *numbers);
        }
    }
}

static void start_from(const void *bytes, size_t size)
{
    assert_in_range(size, 1, ROOM);
    memcpy(original.at, bytes, original.size = size);
    seed = 1;
}

static void save(const char *path, const struct bytes *bytes)
{
    FILE *file = fopen(path, "wb");
    assert_non_null(file);
    assert_int_equal(fwrite(bytes->at, 1, bytes->size, file), bytes->size);
    assert_int_equal(fclose(file), 0);
}

/* Mutations that were all taken, or all refused, would have tested one side only. */
static void assert_both_occurred(long taken)
{
    print_message("%ld of %ld mutations were taken\n", taken, mutations);
    assert_in_range(taken, 1, mutations - 1);
}

static void print_to(const char *path, const struct yk_settings *settings)
{
    FILE *file = fopen(path, "w");
    assert_non_null(file);
    yk_settings_print(settings, file);
    assert_int_equal(fclose(file), 0);
}

static void a_configuration_is_refused_with_a_position_or_prints_as_a_valid_one(void **state)
{
    static const char text[] =
        "\xef\xbb\xbf---\r\nx-both: &both {memory: private, ratio: '35 %'}\n"
        "Drivers: [/vendors, ~/lib.so]\ntype: GPU\nsplit: always\ndevices:\n"
        "  - name: big\n    match: {type: gpu, platform: \"NV*\", index: 0}\n    <<: *both\n"
        "  - {name: small, match: {device: '*Xeon*'}, ratio: 0.65}\n"
        "kernels:\n  - match: gemm\n    ratios: {big: 9, small: 1e0}\n"
        "  - {match: scan, split: never}\n...\n";
    static const char *const words[] = {
        "{",  "}",   "[",     "]",      ": ",  ",",     "- ",  "\n",       "\n  ",     "\t",
        "&a", "*a",  "*both", "<<: ",   "%",   "!!int", "|\n", "\"",       "'",        "#",
        "~",  "---", ".nan",  "-1e999", "0,5", "\\0",   "? ",  "\xc2\xa0", "\xff\xfe", "ratio: "};
    start_from(text, sizeof text - 1);
    long taken = 0;
    for (long i = 0; i < mutations; i++) {
        char error[1024];
        mutate(words, YK_COUNT(words));
        save("c", &mutant);
        struct yk_settings *settings = yk_settings_load("c", error, sizeof error);
        if (!settings) {
            unsigned long line = strtoul(error + 2, NULL, 10);
            if (strncmp(error, "c:", 2) != 0 || line == 0)
                fail_msg("mutation %ld has no position: %s", i, error);
            continue;
        }
        taken++;
        print_to("d", settings);
        yk_settings_free(settings);
        settings = yk_settings_load("d", error, sizeof error);
        if (!settings)
            fail_msg("mutation %ld prints as a wrong file: %s", i, error);
        yk_settings_free(settings);
    }
    assert_both_occurred(taken);
}

static void start_from_a_binary(void)
{
    struct yk_unit unit = new_unit("#include \"a.h\"\nkernel void k(void) {}", "-DA=1");
    add_header(&unit, "a.h", "int a(void);");
    struct yk_binary binary = {CL_PROGRAM_BINARY_TYPE_LIBRARY, .link_options = strdup("-w")};
    assert_true(yk_binary_add(&binary, &unit) && yk_binary_add(&binary, &unit));
    start_from(mutant.at, yk_binary_encode(&binary, mutant.at));
    yk_binary_clear(&binary);
    yk_unit_clear(&unit);
}

/* From a block of the exact size, so that reading past its end shows. */
static cl_int decode_mutant(void)
{
    unsigned char *bytes = malloc(mutant.size + !mutant.size);
    assert_non_null(bytes);
    memcpy(bytes, mutant.at, mutant.size);
    struct yk_binary binary = {0};
    cl_int status = yk_binary_decode(&binary, bytes, mutant.size);
    if (status == CL_SUCCESS)
        assert_true(yk_binary_encode(&binary, NULL) <= mutant.size);
    yk_binary_clear(&binary);
    free(bytes);
    return status;
}

static bool is_changed(void)
{
    return mutant.size != original.size || memcmp(mutant.at, original.at, mutant.size) != 0;
}

static void a_damaged_binary_is_refused_and_a_forged_one_does_no_harm(void **state)
{
    start_from_a_binary();
    long taken = 0;
    for (long i = 0; i < mutations; i++) {
        mutate(NULL, 0);
        assert_int_equal(decode_mutant(), is_changed() ? CL_INVALID_BINARY : CL_SUCCESS);
        if (mutant.size < sizeof(uint64_t))
            continue;
        size_t end = mutant.size - sizeof(uint64_t);
        memcpy(mutant.at + end, &(uint64_t){htole64(XXH64(mutant.at, end, 0))}, sizeof(uint64_t));
        cl_int status = decode_mutant();
        assert_true(status == CL_SUCCESS || status == CL_INVALID_BINARY);
        taken += status == CL_SUCCESS;
    }
    assert_both_occurred(taken);
}

static void a_damaged_cache_file_is_never_believed(void **state)
{
    static const char value[] = "a value that is long enough to be damaged in several places";
    const struct yk_cache_key key = {"fuzz", "key", 3};
    setenv("YOKECL_CACHE_DIR", "one-entry", true);
    yk_cache_store(key, value, sizeof value);
    glob_t found;
    assert_int_equal(glob("one-entry/*/*/fuzz-*", 0, NULL, &found), 0);
    FILE *file = fopen(found.gl_pathv[0], "rb");
    assert_non_null(file);
    start_from(mutant.at, fread(mutant.at, 1, ROOM, file));
    fclose(file);
    for (long i = 0; i < mutations; i++) {
        mutate(NULL, 0);
        save(found.gl_pathv[0], &mutant);
        size_t size;
        char *loaded = yk_cache_load(key, &size);
        assert_int_equal(loaded == NULL, is_changed());
        free(loaded);
    }
    globfree(&found);
}

/* While this is set, each load from the cache is a mutation, and no frontend can put it right. */
static bool forging;

void *real_load(struct yk_cache_key key, size_t *size) __asm__("__real_yk_cache_load");
void *forged_load(struct yk_cache_key key, size_t *size) __asm__("__wrap_yk_cache_load");
void *forged_load(struct yk_cache_key key, size_t *size)
{
    void *bytes = real_load(key, size);
    if (!bytes || !forging || below(2))
        return bytes;
    assert_in_range(*size, 1, ROOM);
    memcpy(original.at, bytes, original.size = *size);
    free(bytes);
    mutate(NULL, 0);
    bytes = calloc(mutant.size + 1, 1);
    assert_non_null(bytes);
    return memcpy(bytes, mutant.at, *size = mutant.size);
}

int real_spawn(void *, void *, void *, void *, void *, void *) __asm__("__real_posix_spawn");
int gated_spawn(void *a, void *b, void *c, void *d, void *e, void *f) __asm__("__wrap_posix_spawn");
int gated_spawn(void *a, void *b, void *c, void *d, void *e, void *f)
{
    return forging ? EAGAIN : real_spawn(a, b, c, d, e, f);
}

static void a_cached_analysis_with_a_forged_checksum_is_read_safely(void **state)
{
    static const char source[] = "#include \"k.h\"\n"
                                 "kernel void k(global int *a, global int *bins, int n) {"
                                 "  for (int i = get_global_id(0); i < n; i += STEP)"
                                 "    atomic_inc(bins + a[min(i, 5)]++); }";
    setenv("YOKECL_CACHE_DIR", "analyses", true);
    write_file("k.h", "#define STEP get_global_size(0)");
    yk_analysis_free(analysis_of(source, "-I."));
    long taken = 0;
    seed = 1;
    forging = true;
    for (long i = 0; i < mutations; i++) {
        struct yk_analysis *analysis = try_analysis(source, "-I.");
        taken += analysis != NULL;
        yk_analysis_free(analysis);
    }
    forging = false;
    assert_both_occurred(taken);
}

int main(void)
{
    const char *asked = getenv("YOKECL_TEST_MUTATIONS");
    if (asked)
        mutations = strtol(asked, NULL, 10);
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_configuration_is_refused_with_a_position_or_prints_as_a_valid_one),
        cmocka_unit_test(a_damaged_binary_is_refused_and_a_forged_one_does_no_harm),
        cmocka_unit_test(a_damaged_cache_file_is_never_believed),
        cmocka_unit_test(a_cached_analysis_with_a_forged_checksum_is_read_safely),
    };
    return cmocka_run_group_tests(tests, enter_scratch_folder, leave_scratch_folder);
}
