#include "analysis/frontend/cuda/translator.h"

#include <ctype.h>
#include <stdlib.h>

/* What C's and OpenCL's libraries both have, under one name. */
static const char shared_maths[] =
    " acos acosh asin asinh atan atan2 atanh cbrt ceil copysign cos cosh cospi erf erfc exp exp10"
    " exp2 expm1 fabs fdim floor fma fmax fmin fmod frexp hypot ilogb ldexp lgamma log log10 log1p"
    " log2 logb modf nextafter pow remainder remquo rint round rsqrt sin sinh sinpi sqrt tan tanh"
    " tanpi tgamma trunc ";

/* OpenCL C's other words and functions, where C++ leaves them free. */
static const char reserved_words[] =
    " abs abs_diff acospi add_sat all any asinpi atan2pi atanpi barrier bitselect clamp clz complex"
    " constant cross ctz defined degrees distance dot fast_distance fast_length fast_normalize "
    "fract"
    " generic global hadd imaginary isequal isfinite isgreater isgreaterequal isinf isless"
    " islessequal islessgreater isnan isnormal isnotequal isordered isunordered kernel kernel_exec"
    " length lgamma_r local mad mad24 mad_hi mad_sat main max maxmag mem_fence min minmag mix mul24"
    " mul_hi nan normalize pipe popcount pown powr prefetch printf radians read_mem_fence read_only"
    " read_write restrict rhadd rootn rotate select shuffle shuffle2 sign signbit sincos smoothstep"
    " step sub_sat typeof uniform upsample vec_step wait_group_events write_mem_fence write_only"
    " MAXFLOAT INFINITY NAN NULL ";

static const char type_words[] = " bool char uchar short ushort int uint long ulong half float"
                                 " double quad ";

static const char *const reserved_prefixes[] = {
    "_",           "yk_",          "as_",          "convert_",
    "vload",       "vstore",       "atom_",        "atomic_",
    "async_work",  "native_",      "half_",        "get_global_",
    "get_local_",  "get_group_",   "get_num_",     "get_work_dim",
    "get_image_",  "get_sub_",     "get_fence",    "read_image",
    "write_image", "work_group_",  "sub_group_",   "cl_",
    "CL_",         "CLK_",         "FLT_",         "DBL_",
    "HALF_",       "memory_order", "memory_scope", "to_global",
    "to_local",    "to_private",   "enqueue_",     NULL};

static bool is_among(const char *words, const char *name, size_t length)
{
    return strstr(words, format(" %.*s ", (int)length, name));
}

static bool is_reserved(const char *name)
{
    size_t length = strlen(name), letters = strcspn(name, "0123456789");
    bool is_vector = strspn(name + letters, "0123456789x") == length - letters;
    return starts_with_any(name, reserved_prefixes) || is_among(shared_maths, name, length) ||
           is_among(reserved_words, name, length) ||
           (is_vector && is_among(type_words, name, letters)) ||
           (length > 2 && strcmp(name + length - 2, "_t") == 0);
}

const char *free_name(struct list *taken, const char *wanted)
{
    char *stem = format("%s", *wanted ? wanted : "unnamed");
    for (char *letter = stem; *letter; letter++) {
        if (!isalnum((unsigned char)*letter))
            *letter = '_';
    }
    if (is_reserved(stem) || isdigit((unsigned char)*stem))
        stem = format("cuda_%s", stem);
    const char *name = stem;
    for (int number = 2; has_string(taken, name); number++)
        name = format("%s_%d", stem, number);
    append(taken, name);
    return name;
}

const char *plain_name(const char *symbol)
{
    const char *unit_end = strchr(symbol, ':');
    const char *name = unit_end ? unit_end + 1 : symbol;
    if (!starts_with(name, "_Z"))
        return name;
    const char *at = name + 2;
    bool is_nested = *at == 'N';
    for (at += strspn(at, "NKL"); isdigit((unsigned char)*at); at += strspn(at, "L")) {
        char *start;
        size_t length = strtoul(at, &start, 10);
        name = copy_text(start, strnlen(start, length));
        at = start + strlen(name);
        if (!is_nested)
            break;
    }
    return name;
}

const char *maths_name(const char *name)
{
    size_t length = strlen(name);
    if (is_among(shared_maths, name, length))
        return name;
    return length > 1 && name[length - 1] == 'f' && is_among(shared_maths, name, length - 1)
               ? copy_text(name, length - 1)
               : NULL;
}
