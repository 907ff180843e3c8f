#include "examples/primitives/trials.h"

#include "examples/common/support.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum {
    USUAL_SEGMENT = 300,
    HISTOGRAM_LOW = -48,
    HISTOGRAM_HIGH = 80
};

static const float epsilon = 1e-5F;

#define WORDS(array) (t->arrays[array].words)
#define ON_DEVICE(array) (t->arrays[array].buffer)

static union word *make(struct trial *t, size_t array, size_t count)
{
    free(WORDS(array));
    WORDS(array) = allocate(count, sizeof(union word));
    memset(WORDS(array), 0x5A, count * sizeof(union word));
    t->arrays[array].count = count;
    return WORDS(array);
}

static double number(const struct trial *t, size_t array, size_t index)
{
    union word word = WORDS(array)[index];
    return t->type == FLOATS ? (double)word.real : (double)word.whole;
}

static size_t rows_of(const struct trial *t)
{
    return t->kind->along_rows ? t->rows : 1;
}

/* Whole numbers or quarters, of up to `limit` either way. */
static void make_values(struct trial *t, size_t array, size_t count, int limit)
{
    union word *words = make(t, array, count);
    for (size_t i = 0; i < count; i++) {
        int quarters = (int)(random_bits() % (8 * (unsigned)limit + 1)) - 4 * limit;
        if (t->type == FLOATS)
            words[i].real = (float)quarters / 4;
        else
            words[i].whole = quarters / 4;
    }
}

/* Small values keep sums exact in any order, and large ones make each extreme rare. */
static void load_values(struct trial *t)
{
    size_t count = rows_of(t) * t->length;
    make_values(t, VALUES, count, t->kind->takes_operation && t->operation != SUM ? 1 << 21 : 8);
}

static struct array array_of(const struct trial *t)
{
    return (struct array){ON_DEVICE(VALUES), t->type, t->length};
}

static struct matrix matrix_of(const struct trial *t)
{
    return (struct matrix){ON_DEVICE(VALUES), t->type, t->rows, t->length};
}

static double identity(const struct trial *t, enum operation operation)
{
    if (operation == SUM)
        return 0;
    if (t->type == FLOATS)
        return operation == LEAST ? INFINITY : -INFINITY;
    return operation == LEAST ? CL_INT_MAX : CL_INT_MIN;
}

static double combine(enum operation operation, double a, double b)
{
    return operation == SUM ? a + b : (operation == LEAST) == (a < b) ? a : b;
}

static double reduced(const struct trial *t, enum operation operation, size_t begin, size_t end)
{
    double result = identity(t, operation);
    for (size_t i = begin; i < end; i++)
        result = combine(operation, result, number(t, VALUES, i));
    return result;
}

static void load_for_one_result_a_row(struct trial *t)
{
    load_values(t);
    make(t, RESULTS, rows_of(t));
}

static void load_for_a_result_a_value(struct trial *t)
{
    load_values(t);
    make(t, RESULTS, rows_of(t) * t->length);
}

static void enqueue_reduce(const struct trial *t)
{
    reduce(t->primitives, t->operation, array_of(t), ON_DEVICE(RESULTS));
}

static bool reduce_is_right(const struct trial *t)
{
    return number(t, RESULTS, 0) == reduced(t, t->operation, 0, t->length);
}

static int by_whole(const void *a, const void *b)
{
    return ((const union word *)a)->whole - ((const union word *)b)->whole;
}

/* Segments end at random, and one at least is empty. */
static void load_segments(struct trial *t)
{
    size_t segments = t->length / USUAL_SEGMENT + 3;
    load_values(t);
    union word *offsets = make(t, SECOND_INPUT, segments + 1);
    for (size_t i = 0; i < segments; i++)
        offsets[i].whole = i < 2 ? 0 : (cl_int)(random_bits() % (t->length + 1));
    offsets[segments].whole = (cl_int)t->length;
    qsort(offsets, segments, sizeof *offsets, by_whole);
    make(t, RESULTS, segments);
}

static void enqueue_segments(const struct trial *t)
{
    segmented_reduce(t->primitives, t->operation, array_of(t), ON_DEVICE(SECOND_INPUT),
                     t->arrays[RESULTS].count, ON_DEVICE(RESULTS));
}

static bool segments_are_right(const struct trial *t)
{
    const union word *offsets = WORDS(SECOND_INPUT);
    bool right = true;
    for (size_t i = 0; i < t->arrays[RESULTS].count; i++)
        right &= number(t, RESULTS, i) ==
                 reduced(t, t->operation, offsets[i].whole, offsets[i + 1].whole);
    return right;
}

static bool is_scanned(const struct trial *t, enum operation operation, bool inclusive)
{
    bool right = true;
    for (size_t row = 0; row < rows_of(t); row++) {
        double total = identity(t, operation);
        for (size_t i = row * t->length; i < (row + 1) * t->length; i++) {
            double next = combine(operation, total, number(t, VALUES, i));
            right &= number(t, RESULTS, i) == (inclusive ? next : total);
            total = next;
        }
    }
    return right;
}

static void enqueue_inclusive(const struct trial *t)
{
    scan(t->primitives, t->operation, true, array_of(t), ON_DEVICE(RESULTS));
}

static bool inclusive_is_right(const struct trial *t)
{
    return is_scanned(t, t->operation, true);
}

static void enqueue_exclusive(const struct trial *t)
{
    scan(t->primitives, t->operation, false, array_of(t), ON_DEVICE(RESULTS));
}

static bool exclusive_is_right(const struct trial *t)
{
    return is_scanned(t, t->operation, false);
}

static void load_flags(struct trial *t)
{
    load_for_a_result_a_value(t);
    union word *flags = make(t, SECOND_INPUT, t->length);
    for (size_t i = 0; i < t->length; i++)
        flags[i].whole = (cl_int)(random_bits() % 3) - 1;
    make(t, SECOND_RESULTS, 1);
}

static void enqueue_select(const struct trial *t)
{
    select_flagged(t->primitives, array_of(t), ON_DEVICE(SECOND_INPUT), ON_DEVICE(RESULTS),
                   ON_DEVICE(SECOND_RESULTS));
}

static bool select_is_right(const struct trial *t)
{
    bool right = true;
    cl_int kept = 0;
    for (size_t i = 0; i < t->length; i++) {
        if (WORDS(SECOND_INPUT)[i].whole)
            right &= WORDS(RESULTS)[kept++].whole == WORDS(VALUES)[i].whole;
    }
    return right && WORDS(SECOND_RESULTS)->whole == kept;
}

/* Some values lie outside the bins. These span a power of 2, so that no float rounds. */
static void load_histogram(struct trial *t)
{
    make_values(t, VALUES, t->length, 100);
    make(t, RESULTS, t->bins);
}

static void enqueue_histogram(const struct trial *t)
{
    histogram(t->primitives, array_of(t), HISTOGRAM_LOW, HISTOGRAM_HIGH, t->bins,
              ON_DEVICE(RESULTS));
}

static bool histogram_is_right(const struct trial *t)
{
    union word *counts = allocate(t->bins, sizeof *counts);
    for (size_t i = 0; i < t->length; i++) {
        double part = (number(t, VALUES, i) - HISTOGRAM_LOW) / (HISTOGRAM_HIGH - HISTOGRAM_LOW);
        if (part >= 0 && part < 1)
            counts[(size_t)(part * (double)t->bins)].whole++;
    }
    bool right = true;
    for (size_t bin = 0; bin < t->bins; bin++)
        right &= counts[bin].whole == WORDS(RESULTS)[bin].whole;
    free(counts);
    return right;
}

/* Keys use all 32 bits and a quarter are repeats. A key's value is its first place. */
static void load_pairs(struct trial *t)
{
    union word *keys = make(t, VALUES, t->length), *places = make(t, SECOND_INPUT, t->length);
    for (size_t i = 0; i < t->length; i++) {
        do
            keys[i].whole = i % 4 == 3 ? keys[random_bits() % i].whole : (cl_int)random_bits();
        while (t->type == FLOATS && (isnan(keys[i].real) || keys[i].real == 0));
        places[i].whole = (cl_int)i;
    }
    make(t, RESULTS, t->length);
    make(t, SECOND_RESULTS, t->length);
}

static void enqueue_sort(const struct trial *t)
{
    sort_by_key(t->primitives, array_of(t), ON_DEVICE(SECOND_INPUT), ON_DEVICE(RESULTS),
                ON_DEVICE(SECOND_RESULTS));
}

/* Pairs of the input that strictly ascend are all of them, each once, in a stable order. */
static bool sort_is_right(const struct trial *t)
{
    const union word *places = WORDS(SECOND_RESULTS);
    for (size_t i = 0; i < t->length; i++) {
        size_t place = (cl_uint)places[i].whole;
        if (place >= t->length || WORDS(RESULTS)[i].whole != WORDS(VALUES)[place].whole)
            return false;
        double key = number(t, RESULTS, i), last = i ? number(t, RESULTS, i - 1) : 0;
        if (i && (key < last || (key == last && places[i].whole <= places[i - 1].whole)))
            return false;
    }
    return true;
}

/* Far from 0, where a plain exp overflows and a one-pass variance cancels. */
static void load_activations(struct trial *t)
{
    load_for_a_result_a_value(t);
    for (size_t i = 0; i < t->rows * t->length; i++)
        WORDS(VALUES)[i].real += 200;
}

static void enqueue_softmax(const struct trial *t)
{
    softmax(t->primitives, matrix_of(t), ON_DEVICE(RESULTS));
}

static bool softmax_is_right(const struct trial *t)
{
    bool right = true;
    for (size_t row = 0; row < t->rows; row++) {
        size_t begin = row * t->length, end = begin + t->length;
        double sum = 0;
        for (size_t i = begin; i < end; i++)
            sum += exp(number(t, VALUES, i));
        for (size_t i = begin; i < end; i++)
            right &= fabs(number(t, RESULTS, i) * sum / exp(number(t, VALUES, i)) - 1) < 1e-3;
    }
    return right;
}

static void load_layer(struct trial *t)
{
    load_activations(t);
    make_values(t, SECOND_INPUT, t->length, 2);
    make_values(t, THIRD_INPUT, t->length, 2);
}

static void enqueue_layer_norm(const struct trial *t)
{
    layer_norm(t->primitives, matrix_of(t), ON_DEVICE(SECOND_INPUT), ON_DEVICE(THIRD_INPUT),
               epsilon, ON_DEVICE(RESULTS));
}

static bool layer_norm_is_right(const struct trial *t)
{
    bool right = true;
    for (size_t row = 0; row < t->rows && t->length; row++) {
        size_t begin = row * t->length;
        double mean = reduced(t, SUM, begin, begin + t->length) / (double)t->length, squares = 0;
        for (size_t i = 0; i < t->length; i++)
            squares += pow(number(t, VALUES, begin + i) - mean, 2);
        double deviation = sqrt(squares / (double)t->length + epsilon);
        for (size_t i = 0; i < t->length; i++) {
            double normal = (number(t, VALUES, begin + i) - mean) / deviation;
            double expected = normal * number(t, SECOND_INPUT, i) + number(t, THIRD_INPUT, i);
            right &= fabs(number(t, RESULTS, begin + i) - expected) < 5e-3;
        }
    }
    return right;
}

/* The greatest value may be anywhere in a row, and is often there twice. */
static void load_scores(struct trial *t)
{
    make_values(t, VALUES, t->rows * t->length, (int)(t->length / 8 % (1 << 21)) + 1);
    make(t, RESULTS, t->rows);
}

static void enqueue_argmax(const struct trial *t)
{
    argmax(t->primitives, matrix_of(t), ON_DEVICE(RESULTS));
}

static bool argmax_is_right(const struct trial *t)
{
    bool right = true;
    for (size_t row = 0; row < t->rows; row++) {
        size_t begin = row * t->length, best = 0;
        for (size_t i = 1; i < t->length; i++)
            best = number(t, VALUES, begin + i) > number(t, VALUES, begin + best) ? i : best;
        right &= WORDS(RESULTS)[row].whole == (t->length ? (cl_int)best : -1);
    }
    return right;
}

static void enqueue_cumulative_sum(const struct trial *t)
{
    cumulative_sum(t->primitives, matrix_of(t), ON_DEVICE(RESULTS));
}

static bool cumulative_sum_is_right(const struct trial *t)
{
    return is_scanned(t, SUM, true);
}

const struct trial_kind trial_kinds[] = {
    {"reduce", false, false, true, load_for_one_result_a_row, enqueue_reduce, reduce_is_right},
    {"segmented-reduce", false, false, true, load_segments, enqueue_segments, segments_are_right},
    {"scan", false, false, true, load_for_a_result_a_value, enqueue_inclusive, inclusive_is_right},
    {"exclusive-scan", false, false, true, load_for_a_result_a_value, enqueue_exclusive,
     exclusive_is_right},
    {"select", false, false, false, load_flags, enqueue_select, select_is_right},
    {"histogram", false, false, false, load_histogram, enqueue_histogram, histogram_is_right},
    {"sort", false, false, false, load_pairs, enqueue_sort, sort_is_right},
    {"softmax", true, true, false, load_activations, enqueue_softmax, softmax_is_right},
    {"layer-norm", true, true, false, load_layer, enqueue_layer_norm, layer_norm_is_right},
    {"argmax", true, false, false, load_scores, enqueue_argmax, argmax_is_right},
    {"cumulative-sum", true, false, false, load_for_a_result_a_value, enqueue_cumulative_sum,
     cumulative_sum_is_right},
};
const size_t trial_kind_count = COUNT(trial_kinds);

const struct trial_kind *trial_kind_named(const char *name)
{
    for (size_t i = 0; i < trial_kind_count; i++) {
        if (strcmp(trial_kinds[i].name, name) == 0)
            return &trial_kinds[i];
    }
    return NULL;
}

void trial_load(struct trial *t)
{
    t->kind->load(t);
    for (struct trial_array *array = t->arrays; array < t->arrays + TRIAL_ARRAYS; array++) {
        if (array->words && !array->buffer)
            array->buffer = host_buffer(t->host, 4 * array->count, NULL);
        host_write(t->host, array->buffer, array->words, 4 * array->count);
    }
}

bool trial_judge(struct trial *t)
{
    for (size_t i = RESULTS; i < TRIAL_ARRAYS; i++)
        host_read(t->host, ON_DEVICE(i), WORDS(i), 4 * t->arrays[i].count);
    bool right = t->kind->is_right(t);
    for (size_t i = 0; i < TRIAL_ARRAYS; i++) {
        free(WORDS(i));
        WORDS(i) = NULL;
    }
    return right;
}
