/* Finds the first difference between two results. Pure. */
#pragma once

#include "base/footprint.h"

#include <CL/cl.h>
#include <stdbool.h>

enum yk_number_kind {
    YK_NUMBER_EXACT, /* integers, structs, and all that is not known */
    YK_NUMBER_FLOATING,
    YK_NUMBER_UNORM,
    YK_NUMBER_SNORM,
};

/* What a buffer or an image is an array of. */
struct yk_numbers {
    enum yk_number_kind kind;
    size_t size;
    bool in_threes; /* every fourth is a vector's padding */
};

/* `type` is a pointer's, as in struct yk_parameter. */
struct yk_numbers yk_numbers_of_type(const char *type);
struct yk_numbers yk_numbers_of_format(const cl_image_format *format);

/* The value of a number that is not of the exact kind. */
double yk_number_at(struct yk_numbers numbers, const unsigned char *bytes);

/* The first byte from `from` on that differs and matters, or `size`. Inexact numbers are equal if
 * both are NaN, or if they are within `tolerance` times the largest of 1 and their magnitudes. */
size_t yk_first_difference(struct yk_numbers numbers, double tolerance, const unsigned char *a,
                           const unsigned char *b, size_t from, size_t size);

/* Whether two scalars of a reduction are sums of floats that differ no more than the order of their
 * terms explains: they agree in half their digits. */
bool yk_are_alike_sums(const struct yk_combined *reduction, const unsigned char *a,
                       const unsigned char *b);
