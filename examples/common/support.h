/* Small helpers for command-line programs. */
#pragma once

#include <stddef.h>
#include <stdint.h>

/* Prints the program's name and the message, and exits with 1. */
_Noreturn __attribute__((format(printf, 1, 2))) void give_up(const char *format, ...);

/* Zeroed and never NULL, even for a count of 0. */
void *allocate(size_t count, size_t size);

/* The value of an option. It gives up on anything but a whole number in the range. */
size_t parse_count(const char *option, const char *text, size_t least, size_t most);

double seconds_now(void);

/* The same sequence on every run. Fractions are from 0 up to 1. */
uint32_t random_bits(void);
float random_fraction(void);

static inline size_t divide_up(size_t count, size_t divisor)
{
    return (count + divisor - 1) / divisor;
}
