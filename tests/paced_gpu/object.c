/* What all objects share: memory, reference counts and answers to queries. */
#include "tests/paced_gpu/paced_gpu.h"

#include <signal.h>
#include <stdarg.h>
#include <stdio.h>

void die(const char *format, ...)
{
    char message[1024];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    fprintf(stderr, "paced GPU: %s\n", message);
    abort();
}

void *allocate(size_t count, size_t size)
{
    void *bytes = calloc(count ? count : 1, size ? size : 1);
    if (!bytes)
        die("out of memory");
    return bytes;
}

void *duplicate(const void *bytes, size_t size)
{
    void *copy = allocate(1, size);
    return size ? memcpy(copy, bytes, size) : copy;
}

void *allocate_pages(size_t size)
{
    void *bytes;
    if (posix_memalign(&bytes, 4096, size) != 0)
        die("out of memory");
    return bytes;
}

void start_thread(void *(*function)(void *), void *argument)
{
    /* The client's signals are for its own threads, and would cut a sleep short. */
    sigset_t all, usual;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &usual);
    pthread_t thread;
    if (pthread_create(&thread, NULL, function, argument) != 0)
        die("cannot start a thread");
    pthread_detach(thread);
    pthread_sigmask(SIG_SETMASK, &usual, NULL);
}

void *new_object(size_t size, cl_context context, void (*clear)(void *object))
{
    struct object *object = allocate(1, size);
    *object = (struct object){&dispatch, 1, clear, context};
    if (context)
        retain(context);
    return object;
}

cl_int retain(void *object)
{
    ((struct object *)object)->references++;
    return CL_SUCCESS;
}

cl_int release(void *object)
{
    for (struct object *dying = object; dying && --dying->references == 0;) {
        struct object *context = (struct object *)dying->context;
        if (dying->clear)
            dying->clear(dying);
        free(dying);
        dying = context;
    }
    return CL_SUCCESS;
}

void *with_status(void *result, cl_int status, cl_int *status_out)
{
    if (status_out)
        *status_out = status;
    return result;
}

cl_int answer(struct question question, const void *value, size_t size)
{
    if (question.value && question.size < size)
        return CL_INVALID_VALUE;
    if (question.value && size)
        memcpy(question.value, value, size);
    if (question.size_out)
        *question.size_out = size;
    return CL_SUCCESS;
}
