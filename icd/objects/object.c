#include <stdint.h>

/* The keys are addresses. */
#define HASH_FUNCTION(key, length, hash) ((hash) = spread(*(void *const *)(key)))

static inline unsigned spread(const void *address)
{
    return (unsigned)((uintptr_t)address * UINT64_C(0x9e3779b97f4a7c15) >> 32);
}

#include "icd/objects/object.h"

#include "base/array.h"
#include "base/recycle.h"

#include <pthread.h>

/* Clang has this header only where its sanitizers are installed. */
#if __has_include(<sanitizer/asan_interface.h>)
#include <sanitizer/asan_interface.h>
#else
#define ASAN_POISON_MEMORY_REGION(start, size) ((void)0)
#define ASAN_UNPOISON_MEMORY_REGION(start, size) ((void)0)
#endif

/* The loader reads through a handle before we can check it. Keeping the last few dead objects
 * turns a use after release into an error code instead of a crash. */
#define REMAINS 256
#define RECENT 256

struct yk_destructor {
    yk_destructor_function *function;
    void *user_data;
    struct yk_destructor *next;
};

static const void *dispatch_table;
static pthread_mutex_t registry_lock = PTHREAD_MUTEX_INITIALIZER;
static struct yk_object *registry;
/* The spare is the last to have left the others. An event for each launch needs no allocator. */
static struct remains {
    struct yk_object *object;
    size_t size;
} remains[REMAINS], spare;
/* Some of the registry, to be looked up without its lock. */
static _Atomic(struct yk_object *) recent[RECENT];
static uint64_t births, deaths;

void yk_objects_use_dispatch(const void *dispatch)
{
    dispatch_table = dispatch;
}

static _Atomic(struct yk_object *) *slot_of(const void *handle)
{
    return &recent[spread(handle) % RECENT];
}

static void remember(struct yk_object *object)
{
    atomic_store_explicit(slot_of(object), object, memory_order_release);
}

/* It needs no entry in the registry. */
static void *new_internal(size_t size, void (*clear)(void *object))
{
    struct yk_object *object = yk_take_memory(size);
    if (!object)
        return NULL;
    memset(object, 0, size);
    object->size = size;
    atomic_init(&object->references, 1);
    object->clear = clear;
    return object;
}

void *yk_object_new(enum yk_object_type type, size_t size, void (*clear)(void *object))
{
    if (type == YK_OBJECT_INTERNAL)
        return new_internal(size, clear);
    pthread_mutex_lock(&registry_lock);
    struct yk_object *object = spare.object;
    if (spare.size == size) {
        spare = (struct remains){0};
        ASAN_UNPOISON_MEMORY_REGION(object, size);
        memset(object, 0, size);
    } else {
        pthread_mutex_unlock(&registry_lock);
        object = calloc(1, size);
        if (!object)
            return NULL;
        pthread_mutex_lock(&registry_lock);
    }
    object->dispatch = dispatch_table;
    object->type = type;
    atomic_init(&object->references, 1);
    object->size = size;
    object->clear = clear;
    object->self = object;
    object->serial = ++births;
    HASH_ADD_PTR(registry, self, object);
    bool added = object->hh.tbl != NULL;
    if (added)
        remember(object);
    pthread_mutex_unlock(&registry_lock);
    if (added)
        return object;
    free(object);
    return NULL;
}

static bool is_live(const struct yk_object *object, enum yk_object_type type)
{
    return object->type == type && object->references > 0;
}

void *yk_object_from(const void *handle, enum yk_object_type type)
{
    struct yk_object *object = atomic_load_explicit(slot_of(handle), memory_order_acquire);
    if (object && object == handle)
        return is_live(object, type) ? object : NULL;
    pthread_mutex_lock(&registry_lock);
    HASH_FIND_PTR(registry, &handle, object);
    if (object && !is_live(object, type))
        object = NULL;
    if (object)
        remember(object);
    pthread_mutex_unlock(&registry_lock);
    return object;
}

static void destroy(struct yk_object *object)
{
    object->clear(object);
    for (struct yk_destructor *destructor; (destructor = object->destructors);) {
        object->destructors = destructor->next;
        destructor->function(object, destructor->user_data);
        free(destructor);
    }
    if (object->type == YK_OBJECT_INTERNAL) {
        yk_recycle(object, object->size);
        return;
    }
    pthread_mutex_lock(&registry_lock);
    HASH_DELETE(hh, registry, object);
    if (*slot_of(object) == object)
        atomic_store_explicit(slot_of(object), NULL, memory_order_release);
    struct yk_object *unwanted = spare.object;
    spare = remains[deaths % REMAINS];
    remains[deaths++ % REMAINS] = (struct remains){object, object->size};
    ASAN_POISON_MEMORY_REGION(&object->type, sizeof *object - sizeof object->dispatch);
    pthread_mutex_unlock(&registry_lock);
    free(unwanted);
}

void *yk_retain(void *object)
{
    if (object)
        ((struct yk_object *)object)->references++;
    return object;
}

bool yk_retain_if_alive(void *object)
{
    atomic_uint *count = &((struct yk_object *)object)->references;
    unsigned seen = *count;
    while (seen && !atomic_compare_exchange_weak(count, &seen, seen + 1))
        ;
    return seen;
}

void yk_release(void *object)
{
    struct yk_object *header = object;
    if (header && --header->references == 0)
        destroy(header);
}

void *yk_hand_out(void *object)
{
    ((struct yk_object *)object)->application_references++;
    return object;
}

bool yk_take_back(void *object)
{
    atomic_uint *count = &((struct yk_object *)object)->application_references;
    unsigned seen = *count;
    while (seen && !atomic_compare_exchange_weak(count, &seen, seen - 1))
        ;
    if (seen)
        yk_release(object);
    return seen;
}

bool yk_object_add_destructor(void *object, yk_destructor_function *function, void *user_data)
{
    struct yk_object *header = object;
    struct yk_destructor *destructor = malloc(sizeof *destructor);
    if (!destructor)
        return false;
    pthread_mutex_lock(&registry_lock);
    *destructor = (struct yk_destructor){function, user_data, header->destructors};
    header->destructors = destructor;
    pthread_mutex_unlock(&registry_lock);
    return true;
}
