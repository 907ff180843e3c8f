/* What all OpenCL objects share: a handle that can be checked, and a lifetime. Any thread. */
#pragma once

#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>
#include <uthash.h>

enum yk_object_type {
    YK_OBJECT_INTERNAL, /* never has a handle */
    YK_OBJECT_CONTEXT,
    YK_OBJECT_QUEUE,
    YK_OBJECT_MEMORY,
    YK_OBJECT_SAMPLER,
    YK_OBJECT_PROGRAM,
    YK_OBJECT_KERNEL,
    YK_OBJECT_EVENT,
};

typedef void yk_destructor_function(void *handle, void *user_data);

/* The first field of every object; its address is the handle. */
struct yk_object {
    const void *dispatch; /* where the ICD loader looks */
    enum yk_object_type type;
    atomic_uint application_references;
    atomic_uint references; /* the application's and our own */
    uint64_t serial;        /* tells it from a later object at the same address */
    size_t size;
    void (*clear)(void *object);
    struct yk_destructor *destructors;
    struct yk_object *self;
    UT_hash_handle hh;
};

/* Before any object is made. */
void yk_objects_use_dispatch(const void *dispatch);

/* A zeroed object with one reference, which is ours. NULL if memory ran out. */
void *yk_object_new(enum yk_object_type type, size_t size, void (*clear)(void *object));

/* The live object of that type behind a handle, or NULL. Never reads through a bad handle. */
void *yk_object_from(const void *handle, enum yk_object_type type);

/* Both take NULL. Retain returns its argument. */
void *yk_retain(void *object);
void yk_release(void *object);

/* For an object on a list that its `clear` takes it off. False if that has begun. */
bool yk_retain_if_alive(void *object);

/* Turns one of our references into the application's, and returns the handle. */
void *yk_hand_out(void *object);

/* Returns false if the application has no reference to give up. */
bool yk_take_back(void *object);

/* Destructors run latest first, after the object has let go of all that it holds. */
bool yk_object_add_destructor(void *object, yk_destructor_function *function, void *user_data);
