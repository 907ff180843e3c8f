#include "examples/common/support.h"

#include <ctype.h>
#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <time.h>
#include <unistd.h>

void give_up(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    fprintf(stderr, "%s: ", program_invocation_short_name);
    vfprintf(stderr, format, arguments);
    fputc('\n', stderr);
    va_end(arguments);
    exit(EXIT_FAILURE);
}

void *allocate(size_t count, size_t size)
{
    void *memory = calloc(count ? count : 1, size);
    if (!memory)
        give_up("out of memory for %zu values of %zu bytes", count, size);
    return memory;
}

bool fits_in_memory(size_t bytes)
{
    return bytes / (size_t)sysconf(_SC_PAGESIZE) < (size_t)sysconf(_SC_PHYS_PAGES);
}

void exit_with_usage(const char *usage, bool asked_for)
{
    fputs(usage, asked_for ? stdout : stderr);
    exit(asked_for ? EXIT_SUCCESS : 2);
}

size_t parse_choice(const char *option, const char *text, const char *const *names, size_t count)
{
    char known[512] = "";
    for (size_t i = 0; i < count; i++) {
        if (strcasecmp(text, names[i]) == 0)
            return i;
        size_t used = strlen(known);
        snprintf(known + used, sizeof known - used, "%s%s", i ? ", " : "", names[i]);
    }
    give_up("%s is one of %s; not \"%s\"", option, known, text);
}

size_t parse_power_of_2(const char *option, const char *text, size_t most)
{
    size_t count = parse_count(option, text, 1, most);
    if (count & (count - 1))
        give_up("%s takes a power of 2, not %zu", option, count);
    return count;
}

size_t parse_count(const char *option, const char *text, size_t least, size_t most)
{
    char *end = NULL;
    unsigned long long count = strtoull(text, &end, 10);
    if (!isdigit((unsigned char)*text) || *end || count < least || count > most)
        give_up("%s takes a whole number from %zu to %zu, not \"%s\"", option, least, most, text);
    return count;
}

double seconds_now(void)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec + 1e-9 * (double)time.tv_nsec;
}

uint32_t random_bits(void)
{
    static uint64_t state = 1;
    state = state * 6364136223846793005U + 1442695040888963407U;
    return state >> 32;
}

float random_fraction(void)
{
    return (float)(random_bits() >> 8) / (1 << 24);
}
