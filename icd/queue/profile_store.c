#include "icd/queue/profile_store.h"

#include "analysis/analysis.h"
#include "base/cache.h"
#include "base/key.h"
#include "icd/queue/device.h"
#include "scheduler/store.h"

#include <uthash.h>
#include <utlist.h>

/* A kernel that has run for less is learnt again sooner than a file is written. */
#define SECONDS_WORTH_STORING 2e-3

struct sized_profile {
    struct yk_profile profile; /* first, so that its last reference frees all of this */
    uint64_t key;
    UT_hash_handle hh;
};

struct yk_profiles {
    struct yk_key key;
    bool stored;
    struct sized_profile *table, *latest;
    struct yk_outlook outlook; /* in place of those, for a program */
    bool had_outlook;
    struct yk_profiles *prev, *next;
};

static pthread_mutex_t open_lock = PTHREAD_MUTEX_INITIALIZER;
static struct yk_profiles *all_open;

static struct sized_profile *add_profile(struct yk_profiles *profiles, uint64_t key)
{
    struct sized_profile *sized = calloc(1, sizeof *sized);
    if (!sized)
        return NULL;
    sized->key = key;
    sized->profile.references = 1;
    HASH_ADD(hh, profiles->table, key, sizeof key, sized);
    if (sized->hh.tbl)
        return sized;
    free(sized);
    return NULL;
}

struct yk_profile *yk_profiles_find(struct yk_profiles *profiles, uint64_t key)
{
    struct sized_profile *sized = profiles->latest;
    if (!sized || sized->key != key)
        HASH_FIND(hh, profiles->table, &key, sizeof key, sized);
    if (!sized)
        sized = add_profile(profiles, key);
    profiles->latest = sized;
    return sized ? &sized->profile : NULL;
}

struct yk_outlook *yk_profiles_outlook(struct yk_profiles *profiles)
{
    return &profiles->outlook;
}

/* Times hold only for the very same members. The driver version stands for their names. */
static struct yk_key members_key(const struct yk_device *device)
{
    struct yk_key key = {0};
    const char *members = strchr(device->capabilities.driver_version, '+');
    yk_key_mix(&key, members, strlen(members));
    for (size_t m = 0; m < device->member_count; m++) {
        const uint64_t traits[] = {device->members[m].facts.compute_units,
                                   device->members[m].shared};
        yk_key_mix(&key, traits, sizeof traits);
    }
    return key;
}

static char *load(const struct yk_key *key)
{
    size_t size;
    return yk_cache_load((struct yk_cache_key){"profile", key, sizeof *key}, &size);
}

static void store(const struct yk_key *key, void (*describe)(FILE *, const void *),
                  const void *subject)
{
    char *text = NULL;
    size_t size = 0;
    FILE *stream = open_memstream(&text, &size);
    if (!stream)
        return;
    fputs(YK_STORE_HEADING, stream);
    describe(stream, subject);
    bool whole = !ferror(stream);
    if (fclose(stream) == 0 && whole && text && size > strlen(YK_STORE_HEADING))
        yk_cache_store((struct yk_cache_key){"profile", key, sizeof *key}, text, size);
    free(text);
}

static void describe_profiles(FILE *stream, const void *subject)
{
    for (const struct sized_profile *sized = subject; sized; sized = sized->hh.next)
        yk_store_profile(stream, sized->key, &sized->profile);
}

static void describe_outlook(FILE *stream, const void *subject)
{
    yk_store_outlook(stream, subject);
}

static bool concerns_others(const struct yk_outlook *outlook)
{
    return (outlook->used | outlook->wanted) & ~(1U << yk_device()->lead->index);
}

static void store_profiles(const struct yk_profiles *profiles)
{
    if (profiles->stored && (profiles->had_outlook || concerns_others(&profiles->outlook)))
        store(&profiles->key, describe_outlook, &profiles->outlook);
    double seconds = 0;
    for (const struct sized_profile *sized = profiles->table; sized; sized = sized->hh.next)
        seconds += sized->profile.seconds;
    if (profiles->stored && profiles->table &&
        (seconds >= SECONDS_WORTH_STORING || yk_device()->curious))
        store(&profiles->key, describe_profiles, profiles->table);
}

void yk_profiles_close(struct yk_profiles *profiles)
{
    if (!profiles)
        return;
    pthread_mutex_lock(&open_lock);
    DL_DELETE(all_open, profiles);
    pthread_mutex_unlock(&open_lock);
    store_profiles(profiles);
    struct sized_profile *sized = profiles->table;
    HASH_CLEAR(hh, profiles->table);
    while (sized) {
        struct sized_profile *next = sized->hh.next;
        yk_profile_release(&sized->profile);
        sized = next;
    }
    free(profiles);
}

static struct yk_profile *profile_to_restore(uint64_t key, void *profiles)
{
    return yk_profiles_find(profiles, key);
}

struct yk_profiles *yk_profiles_open(const struct yk_analysis *analysis, const char *kernel)
{
    struct yk_profiles *profiles = calloc(1, sizeof *profiles);
    if (!profiles)
        return NULL;
    profiles->stored = analysis && yk_device()->member_count > 1;
    if (profiles->stored) {
        profiles->key = members_key(yk_device());
        yk_key_mix(&profiles->key, kernel, strlen(kernel));
        for (size_t i = 0; i < analysis->unit_count; i++) {
            yk_key_mix(&profiles->key, analysis->texts[i], strlen(analysis->texts[i]));
            yk_key_mix(&profiles->key, analysis->options[i], strlen(analysis->options[i]));
        }
        char *text = load(&profiles->key);
        if (text) {
            yk_restore_profiles(text, profile_to_restore, profiles);
            yk_restore_outlook(text, &profiles->outlook);
        }
        profiles->had_outlook = concerns_others(&profiles->outlook);
        free(text);
    }
    pthread_mutex_lock(&open_lock);
    DL_APPEND(all_open, profiles);
    pthread_mutex_unlock(&open_lock);
    return profiles;
}

void yk_profiles_restore_machine(struct yk_device *device)
{
    struct yk_key key = members_key(device);
    char *text = load(&key);
    if (text)
        yk_restore_machine(text, &device->dispatcher.machine);
    free(text);
}

static void describe_machine(FILE *stream, const void *subject)
{
    const struct yk_device *device = subject;
    for (size_t m = 0; m < device->member_count; m++)
        yk_store_member(stream, m, &device->dispatcher.machine.members[m]);
}

void yk_profiles_store_all(void)
{
    struct yk_key key = members_key(yk_device());
    store(&key, describe_machine, yk_device());
    const struct yk_profiles *profiles;
    pthread_mutex_lock(&open_lock);
    DL_FOREACH(all_open, profiles)
        store_profiles(profiles);
    pthread_mutex_unlock(&open_lock);
}
