/* Small helpers for command-line programs. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Prints the program's name and the message, and exits with 1. */
_Noreturn __attribute__((format(printf, 1, 2))) void give_up(const char *format, ...);

/* Zeroed and never NULL, even for a count of 0. */
void *allocate(size_t count, size_t size);

/* Whether the machine has so much memory. A system that overcommits grants more, and then kills. */
bool fits_in_memory(size_t bytes);

/* With 0 and on standard output if it was asked for, else with 2. */
_Noreturn void exit_with_usage(const char *usage, bool asked_for);

/* These read the value of an option, and give up on one that is not allowed. */
size_t parse_choice(const char *option, const char *text, const char *const *names, size_t count);
size_t parse_power_of_2(const char *option, const char *text, size_t most);
size_t parse_count(const char *option, const char *text, size_t least, size_t most);

double seconds_now(void);

/* The same sequence on every run. Fractions are from 0 up to 1. */
uint32_t random_bits(void);
float random_fraction(void);

static inline size_t divide_up(size_t count, size_t divisor)
{
    // NOLINTNEXTLINE(clang-analyzer-core.DivideZero): it loses track of fields that are never 0
    return (count + divisor - 1) / divisor;
}
