/* Linked into a copy of the ICD, whose allocations and new threads the linker's --wrap sends here:
 *   FAILING_ALLOCATION  the one that fails, counted from 1
 *   FAILING_MODE        once (default); onward: so do all later ones
 *   ALLOCATION_TALLY    a file that gets their number at exit
 */
#include <errno.h>
#include <pthread.h>
#include <stdarg.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static atomic_long counted;
static long failing;
static bool onward;

__attribute__((constructor)) static void read_environment(void)
{
    const char *number = getenv("FAILING_ALLOCATION"), *mode = getenv("FAILING_MODE");
    failing = number ? strtol(number, NULL, 10) : 0;
    onward = failing && mode && strcmp(mode, "onward") == 0;
}

__attribute__((destructor)) static void write_tally(void)
{
    const char *path = getenv("ALLOCATION_TALLY");
    FILE *file = path ? fopen(path, "w") : NULL;
    if (file) {
        fprintf(file, "%ld\n", counted + 0);
        fclose(file);
    }
}

static bool fails(void)
{
    long number = ++counted;
    if (number != failing && !(onward && number > failing))
        return false;
    errno = ENOMEM;
    return true;
}

#define WRAP(type, name, failure, parameters, arguments)                                           \
    type real_##name parameters __asm__("__real_" #name);                                          \
    type wrapped_##name parameters __asm__("__wrap_" #name);                                       \
    type wrapped_##name parameters                                                                 \
    {                                                                                              \
        return fails() ? (failure) : real_##name arguments;                                        \
    }

WRAP(void *, malloc, NULL, (size_t size), (size))
WRAP(void *, calloc, NULL, (size_t count, size_t size), (count, size))
WRAP(void *, realloc, NULL, (void *old, size_t size), (old, size))
WRAP(void *, reallocarray, NULL, (void *old, size_t count, size_t size), (old, count, size))
WRAP(void *, aligned_alloc, NULL, (size_t alignment, size_t size), (alignment, size))
WRAP(int, posix_memalign, ENOMEM, (void **out, size_t alignment, size_t size),
     (out, alignment, size))
WRAP(char *, strdup, NULL, (const char *text), (text))
WRAP(char *, strndup, NULL, (const char *text, size_t size), (text, size))
WRAP(int, pthread_create, EAGAIN,
     (pthread_t * thread, const pthread_attr_t *attributes, void *(*run)(void *), void *context),
     (thread, attributes, run, context))

int wrapped_asprintf(char **text, const char *format, ...) __asm__("__wrap_asprintf");
int wrapped_asprintf(char **text, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    int length = fails() ? -1 : vasprintf(text, format, arguments);
    va_end(arguments);
    return length;
}
