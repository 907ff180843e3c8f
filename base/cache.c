#include "base/cache.h"

#include "base/io.h"
#include "base/log.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

#define FORMAT "v1"

/* Each shard is bounded on its own, so that a store lists only a small folder. */
enum {
    SHARDS = 16,
    SHARD_BYTES = 16 << 20,
    LEAST_FILE_BYTES = 16 << 10,
    TOUCH_SECONDS = 3600,
};

struct entry {
    int folder;
    char name[96];
    uint64_t seed; /* ties the checksum to the key, so that a renamed file does not pass */
};

static bool root_path(char path[PATH_MAX])
{
    static const char *const places[][2] = {
        {"YOKECL_CACHE_DIR", ""}, {"XDG_CACHE_HOME", "/yokecl"}, {"HOME", "/.cache/yokecl"}};
    for (size_t i = 0; i < sizeof places / sizeof *places; i++) {
        const char *value = secure_getenv(places[i][0]);
        if (!value || !*value)
            continue;
        /* Under `sudo -E`, root would leave folders in a home whose owner cannot use them. */
        struct stat status;
        if (*places[i][1] && stat(value, &status) == 0 && status.st_uid != geteuid() &&
            status.st_uid != 0)
            return false;
        return snprintf(path, PATH_MAX, "%s%s", value, places[i][1]) < PATH_MAX;
    }
    return false;
}

static void make_folders(char *path)
{
    for (char *slash = strchr(path + 1, '/'); slash; slash = strchr(slash + 1, '/')) {
        *slash = '\0';
        mkdir(path, 0700);
        *slash = '/';
    }
    mkdir(path, 0700);
}

/* Entries become code that runs, so nobody else may have been able to write them. */
static bool is_private(int file, struct stat *status)
{
    return fstat(file, status) == 0 && status->st_uid == geteuid() &&
           !(status->st_mode & (S_IWGRP | S_IWOTH));
}

static bool open_entry(struct entry *entry, struct yk_cache_key key, bool create)
{
    XXH128_hash_t hash = XXH3_128bits(key.bytes, key.size);
    entry->seed = hash.low64;
    snprintf(entry->name, sizeof entry->name, "%.32s-%016" PRIx64 "%016" PRIx64, key.kind,
             hash.high64, hash.low64);

    char root[PATH_MAX], path[PATH_MAX + 32];
    if (!root_path(root))
        return false;
    snprintf(path, sizeof path, "%s/" FORMAT "/%x", root, (unsigned)(hash.high64 % SHARDS));
    if (create)
        make_folders(path);
    entry->folder = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (entry->folder < 0)
        return false;
    struct stat status;
    if (is_private(entry->folder, &status))
        return true;
    yk_debug("not using the cache folder %s: others can write to it", path);
    close(entry->folder);
    return false;
}

static bool read_all(int file, void *bytes, size_t size)
{
    for (size_t done = 0; done < size;) {
        ssize_t count = read(file, (char *)bytes + done, size - done);
        if (count > 0)
            done += (size_t)count;
        else if (count == 0 || errno != EINTR)
            return false;
    }
    return true;
}

static void *read_entry(int file, uint64_t seed, size_t *size)
{
    struct stat status;
    uint64_t checksum;
    if (!is_private(file, &status) || !S_ISREG(status.st_mode) || status.st_size > SHARD_BYTES ||
        status.st_size < (off_t)sizeof checksum || !read_all(file, &checksum, sizeof checksum))
        return NULL;
    size_t length = (size_t)status.st_size - sizeof checksum;
    char *bytes = calloc(length + 1, 1);
    if (!bytes || !read_all(file, bytes, length) ||
        XXH3_64bits_withSeed(bytes, length, seed) != checksum) {
        free(bytes);
        return NULL;
    }
    if (time(NULL) - status.st_mtime > TOUCH_SECONDS)
        futimens(file, NULL);
    *size = length;
    return bytes;
}

void *yk_cache_load(struct yk_cache_key key, size_t *size)
{
    struct entry entry;
    if (!open_entry(&entry, key, false))
        return NULL;
    int file = openat(entry.folder, entry.name, O_RDONLY | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK);
    close(entry.folder);
    if (file < 0)
        return NULL;
    void *bytes = read_entry(file, entry.seed, size);
    close(file);
    if (!bytes)
        yk_debug("ignoring the damaged cache entry %s", entry.name);
    return bytes;
}

/* Removes the oldest file if the shard has no room for `size` more bytes, and says if it did. */
static bool evict_one(DIR *listing, size_t size)
{
    char oldest[NAME_MAX + 1] = "";
    time_t oldest_time = 0;
    uint64_t total = size;
    rewinddir(listing);
    for (const struct dirent *file; (file = readdir(listing));) {
        struct stat status;
        if (fstatat(dirfd(listing), file->d_name, &status, AT_SYMLINK_NOFOLLOW) != 0 ||
            !S_ISREG(status.st_mode))
            continue;
        total += status.st_size > LEAST_FILE_BYTES ? (uint64_t)status.st_size : LEAST_FILE_BYTES;
        if (!*oldest || status.st_mtime < oldest_time) {
            snprintf(oldest, sizeof oldest, "%s", file->d_name);
            oldest_time = status.st_mtime;
        }
    }
    return total > SHARD_BYTES && *oldest && unlinkat(dirfd(listing), oldest, 0) == 0;
}

/* Writing past the process's file size limit would raise SIGXFSZ in the application. */
static bool may_write(size_t size)
{
    struct rlimit limit;
    return size <= SHARD_BYTES && getrlimit(RLIMIT_FSIZE, &limit) == 0 && size <= limit.rlim_cur;
}

static bool write_entry(const struct entry *entry, const void *bytes, size_t size)
{
    static atomic_uint serial;
    char draft[sizeof entry->name + 32];
    snprintf(draft, sizeof draft, "%s.%d.%u", entry->name, (int)getpid(),
             atomic_fetch_add(&serial, 1));
    int file = openat(entry->folder, draft, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    if (file < 0)
        return false;
    uint64_t checksum = XXH3_64bits_withSeed(bytes, size, entry->seed);
    bool written =
        yk_write_all(file, &checksum, sizeof checksum) && yk_write_all(file, bytes, size);
    if (close(file) == 0 && written &&
        renameat(entry->folder, draft, entry->folder, entry->name) == 0)
        return true;
    unlinkat(entry->folder, draft, 0);
    return false;
}

void yk_cache_store(struct yk_cache_key key, const void *bytes, size_t size)
{
    struct entry entry;
    if (!may_write(size + sizeof(uint64_t)) || !open_entry(&entry, key, true))
        return;
    DIR *listing = fdopendir(entry.folder);
    if (!listing) {
        close(entry.folder);
        return;
    }
    while (evict_one(listing, size))
        continue;
    if (!write_entry(&entry, bytes, size))
        yk_debug("could not store the cache entry %s", entry.name);
    closedir(listing);
}
