/* Formats a kernel's printf on the host, one conversion at a time. */
#include "cuda/runtime/runtime.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    MOST_FLAG_BYTES = 32
};

struct values {
    struct yk_blob all;
    size_t taken;
};

/* Zeroes, once the values have run out. */
static uint64_t take(struct values *values, size_t size)
{
    uint64_t value = 0;
    size_t at = (values->taken + size - 1) / size * size;
    if (at + size <= values->all.size)
        memcpy(&value, values->all.bytes + at, size);
    values->taken = at + size;
    return value;
}

static void print_value(const char *specification, char conversion, bool is_long,
                        struct values *values, char *(*text_at)(uint64_t address))
{
    bool is_integer = strchr("diouxXc", conversion);
    uint64_t bits = take(values, is_integer && !is_long ? sizeof(int) : sizeof bits);
    if (is_integer && is_long) {
        printf(specification, (long long)bits);
    } else if (is_integer) {
        printf(specification, (int)bits);
    } else if (conversion == 'p') {
        printf(specification, (void *)(uintptr_t)bits);
    } else if (conversion == 's') {
        char *text = text_at(bits);
        printf(specification, text ? text : "(null)");
        free(text);
    } else {
        double number;
        memcpy(&number, &bits, sizeof number);
        printf(specification, number);
    }
}

/* Returns what follows the conversion that starts at the percent sign. */
static const char *print_conversion(const char *start, struct values *values,
                                    char *(*text_at)(uint64_t address))
{
    size_t flag_bytes = strspn(start + 1, "-+ #0123456789.*");
    const char *size = start + 1 + flag_bytes, *conversion = size + strspn(size, "hlLzjt");
    if (!*conversion || !strchr("diouxXcpsfFeEgGaA", *conversion) || flag_bytes > MOST_FLAG_BYTES) {
        putchar('%');
        return start + 1 + (start[1] == '%');
    }
    char specification[12 * MOST_FLAG_BYTES + 8], *end = specification;
    for (const char *flag = start; flag < size; flag++) {
        int given = *flag == '*' ? (int)take(values, sizeof given) : 0;
        if (given < 0 && flag[-1] == '.')
            end--; /* a negative precision counts as none */
        else
            end += *flag == '*' ? sprintf(end, "%d", given) : sprintf(end, "%c", *flag);
    }
    bool has_size = size < conversion && strchr("diouxX", *conversion);
    bool is_long = has_size && *size != 'h';
    sprintf(end, "%s%c",
            is_long          ? "ll"
            : !has_size      ? ""
            : size[1] == 'h' ? "hh"
                             : "h",
            *conversion);
    print_value(specification, *conversion, is_long, values, text_at);
    return conversion + 1;
}

void yk_print_record(const char *format, struct yk_blob values, char *(*text_at)(uint64_t address))
{
    struct values left = {values, 0};
    while (*format) {
        size_t plain = strcspn(format, "%");
        fwrite(format, 1, plain, stdout);
        format = format[plain] ? print_conversion(format + plain, &left, text_at) : format + plain;
    }
}
