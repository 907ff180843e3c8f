#include "icd/queue/compare.h"

#include "base/array.h"

#include <float.h>
#include <math.h>
#include <stdint.h>

struct yk_numbers yk_numbers_of_type(const char *type)
{
    static const struct {
        const char *name;
        size_t size;
        bool floating;
    } scalars[] = {
        {"half", 2, true},   {"float", 4, true},  {"double", 8, true},  {"char", 1, false},
        {"uchar", 1, false}, {"short", 2, false}, {"ushort", 2, false}, {"int", 4, false},
        {"uint", 4, false},  {"long", 8, false},  {"ulong", 8, false},
    };
    size_t length = strcspn(type, " *");
    for (size_t i = 0; i < YK_COUNT(scalars); i++)
        if (strlen(scalars[i].name) == length && memcmp(type, scalars[i].name, length) == 0)
            return (struct yk_numbers){scalars[i].floating ? YK_NUMBER_FLOATING : YK_NUMBER_EXACT,
                                       scalars[i].size, strstr(type, "vector_type(3)") != NULL};
    return (struct yk_numbers){.size = 1};
}

struct yk_numbers yk_numbers_of_format(const cl_image_format *format)
{
    switch (format->image_channel_data_type) {
    case CL_HALF_FLOAT:
        return (struct yk_numbers){.kind = YK_NUMBER_FLOATING, .size = 2};
    case CL_FLOAT:
        return (struct yk_numbers){.kind = YK_NUMBER_FLOATING, .size = 4};
    case CL_UNORM_INT8:
        return (struct yk_numbers){.kind = YK_NUMBER_UNORM, .size = 1};
    case CL_UNORM_INT16:
        return (struct yk_numbers){.kind = YK_NUMBER_UNORM, .size = 2};
    case CL_SNORM_INT8:
        return (struct yk_numbers){.kind = YK_NUMBER_SNORM, .size = 1};
    case CL_SNORM_INT16:
        return (struct yk_numbers){.kind = YK_NUMBER_SNORM, .size = 2};
    default:
        return (struct yk_numbers){.size = 1};
    }
}

static double from_half(uint16_t bits)
{
    int exponent = bits >> 10 & 31, fraction = bits & 1023;
    double magnitude = exponent == 31  ? (fraction ? NAN : INFINITY)
                       : exponent == 0 ? ldexp(fraction, -24)
                                       : ldexp(1024 + fraction, exponent - 25);
    return bits >> 15 ? -magnitude : magnitude;
}

double yk_number_at(struct yk_numbers numbers, const unsigned char *bytes)
{
    union {
        int8_t int8;
        int16_t int16;
        uint16_t uint16;
        float float32;
        double float64;
    } number = {.float64 = 0};
    memcpy(&number, bytes, numbers.size);
    if (numbers.kind == YK_NUMBER_UNORM)
        return numbers.size == 1 ? bytes[0] / 255.0 : number.uint16 / 65535.0;
    if (numbers.kind == YK_NUMBER_SNORM)
        return fmax(numbers.size == 1 ? number.int8 / 127.0 : number.int16 / 32767.0, -1);
    return numbers.size == 2   ? from_half(number.uint16)
           : numbers.size == 4 ? number.float32
                               : number.float64;
}

static bool are_close(double a, double b, double tolerance)
{
    if (!isfinite(a) || !isfinite(b))
        return isnan(a) ? isnan(b) : a == b;
    return fabs(a - b) <= tolerance * fmax(1, fmax(fabs(a), fabs(b)));
}

size_t yk_first_difference(struct yk_numbers numbers, double tolerance, const unsigned char *a,
                           const unsigned char *b, size_t from, size_t size)
{
    if (memcmp(a + from, b + from, size - from) == 0)
        return size;
    for (size_t at = from; at < size; at++) {
        if (a[at] == b[at])
            continue;
        size_t index = at / numbers.size, start = index * numbers.size;
        bool padding = numbers.in_threes && index % 4 == 3;
        if (!padding && (numbers.kind == YK_NUMBER_EXACT || size - start < numbers.size ||
                         !are_close(yk_number_at(numbers, a + start),
                                    yk_number_at(numbers, b + start), tolerance)))
            return at;
        at = start + numbers.size - 1;
    }
    return size;
}

bool yk_are_alike_sums(const struct yk_combined *reduction, const unsigned char *a,
                       const unsigned char *b)
{
    bool is_pair = reduction->combination == YK_COMBINE_ADD_FLOAT_PAIR;
    if (!is_pair && reduction->combination != YK_COMBINE_ADD_FLOAT)
        return false;
    const struct yk_numbers numbers = {YK_NUMBER_FLOATING, reduction->width >> is_pair, false};
    double sums[2] = {0, 0};
    for (size_t at = 0; at < reduction->width; at += numbers.size) {
        sums[0] += yk_number_at(numbers, a + at);
        sums[1] += yk_number_at(numbers, b + at);
    }
    return are_close(sums[0], sums[1], sqrt(numbers.size == 8 ? DBL_EPSILON : FLT_EPSILON));
}
