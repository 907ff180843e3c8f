#include "icd/core/history.h"

#include "base/cache.h"
#include "base/key.h"
#include "icd/core/device.h"
#include "scheduler/store.h"

#include <utlist.h>

/* A kernel that has run for less is learnt again sooner than a file is written. */
#define SECONDS_WORTH_STORING 2e-3

struct sized_profile {
    uint64_t key;
    struct yk_profile profile;
    UT_hash_handle hh;
};

struct yk_history {
    struct yk_object object;
    struct yk_key key;
    bool stored;
    struct sized_profile *profiles, *latest;
    struct yk_history *prev, *next;
};

static pthread_mutex_t open_lock = PTHREAD_MUTEX_INITIALIZER;
static struct yk_history *open_histories;

static struct sized_profile *add_profile(struct yk_history *history, uint64_t key)
{
    struct sized_profile *sized = calloc(1, sizeof *sized);
    if (!sized)
        return NULL;
    sized->key = key;
    HASH_ADD(hh, history->profiles, key, sizeof key, sized);
    if (sized->hh.tbl)
        return sized;
    free(sized);
    return NULL;
}

struct yk_profile *yk_history_profile(struct yk_history *history, uint64_t key)
{
    struct sized_profile *sized = history->latest;
    if (!sized || sized->key != key)
        HASH_FIND(hh, history->profiles, &key, sizeof key, sized);
    if (!sized)
        sized = add_profile(history, key);
    history->latest = sized;
    return sized ? &sized->profile : NULL;
}

void yk_profile_refer(struct yk_profile_reference *reference, struct yk_profile_reference to)
{
    if (reference->history != to.history) {
        yk_retain(to.history);
        yk_release(reference->history);
    }
    *reference = to;
}

/* Times hold only for the very same members. The driver version stands for their names. */
static struct yk_key members_key(const struct yk_device *device)
{
    struct yk_key key = {0};
    const char *members = strchr(device->driver_version, '+');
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

static void store_history(const struct yk_history *history)
{
    double seconds = 0;
    for (const struct sized_profile *sized = history->profiles; sized; sized = sized->hh.next)
        seconds += sized->profile.seconds;
    if (history->stored && (seconds >= SECONDS_WORTH_STORING || yk_device()->curious))
        store(&history->key, describe_profiles, history->profiles);
}

static void clear_history(void *object)
{
    struct yk_history *history = object;
    pthread_mutex_lock(&open_lock);
    DL_DELETE(open_histories, history);
    pthread_mutex_unlock(&open_lock);
    store_history(history);
    struct sized_profile *sized = history->profiles;
    HASH_CLEAR(hh, history->profiles);
    while (sized) {
        struct sized_profile *next = sized->hh.next;
        free(sized);
        sized = next;
    }
}

static struct yk_profile *profile_to_restore(uint64_t key, void *history)
{
    return yk_history_profile(history, key);
}

struct yk_history *yk_history_open(const struct yk_analysis *analysis, const char *kernel)
{
    struct yk_history *history = yk_object_new(YK_OBJECT_INTERNAL, sizeof *history, clear_history);
    if (!history)
        return NULL;
    history->stored = analysis && yk_device()->member_count > 1;
    if (history->stored) {
        history->key = members_key(yk_device());
        yk_key_mix(&history->key, kernel, strlen(kernel));
        for (size_t i = 0; i < analysis->unit_count; i++) {
            yk_key_mix(&history->key, analysis->texts[i], strlen(analysis->texts[i]));
            yk_key_mix(&history->key, analysis->options[i], strlen(analysis->options[i]));
        }
        char *text = load(&history->key);
        if (text)
            yk_restore_profiles(text, profile_to_restore, history);
        free(text);
    }
    pthread_mutex_lock(&open_lock);
    DL_APPEND(open_histories, history);
    pthread_mutex_unlock(&open_lock);
    return history;
}

void yk_history_restore_machine(struct yk_device *device)
{
    struct yk_key key = members_key(device);
    char *text = load(&key);
    if (text)
        yk_restore_machine(text, device->links, device->priors);
    free(text);
}

static void describe_machine(FILE *stream, const void *subject)
{
    const struct yk_device *device = subject;
    for (size_t m = 0; m < device->member_count; m++)
        yk_store_member(stream, m, &device->links[m], &device->priors[m]);
}

void yk_history_store_all(void)
{
    struct yk_key key = members_key(yk_device());
    store(&key, describe_machine, yk_device());
    const struct yk_history *history;
    pthread_mutex_lock(&open_lock);
    DL_FOREACH(open_histories, history)
        store_history(history);
    pthread_mutex_unlock(&open_lock);
}
