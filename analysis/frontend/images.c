/* The image functions: which pixels they touch, as bytes of the image's storage. A sampler's value
 * holds its traits in place of an offset. */
#include "analysis/frontend/call.h"

#include <math.h>

enum {
    /* As Clang's header encodes a sampler. */
    CONSTANT_NORMALISED = 1,
    CONSTANT_ADDRESSING = 0xe,
    CONSTANT_FIRST_REPEATING = 6,
    CONSTANT_LINEAR = 0x20,

    /* A float holds any sum of this many terms of this size exactly, down to eighths. */
    MOST_TERMS = 8,
    LARGEST_TERM = 1 << 17,
    MOST_STEPS = 64,
};

#define EXACT_FRACTION 0.125

/* A coordinate lies from `whole + low` to `whole + high`, provided that `holds`. */
struct coordinate {
    struct node *whole, *holds;
    double low, high;
    int terms, steps;
};

struct image_type {
    unsigned coordinates;
    bool is_array; /* the last coordinate picks a layer */
};

static struct image_type type_of(const struct call *call)
{
    const char *name = strstr(call->signature, "ocl_image");
    const char *rank = name ? name + strlen("ocl_image") : "";
    if (*rank < '1' || *rank > '3' || strstr(rank, "msaa"))
        return (struct image_type){0};
    bool is_array = starts_with(rank + 1, "d_array");
    return (struct image_type){*rank - '0' + is_array, is_array};
}

static struct node *image_fact(unsigned operation, unsigned image, unsigned dimension)
{
    return make(operation, 64, image, constant(64, dimension), NULL);
}

static struct node *plus(struct node *a, int64_t b)
{
    return binary(YK_ADD, 0, a, constant(64, b));
}

static bool add_integer(struct translation *translation, LLVMValueRef key, unsigned lane,
                        bool is_signed, int sign, struct coordinate *sum)
{
    const struct value *value = value_of(translation, key);
    if (lane >= value->lane_count || !is_in_scope(translation, value))
        return false;
    struct node *term = resize(value->lanes[lane], 64, is_signed);
    /* Viewed as signed, a huge unsigned value would seem small. */
    struct node *least = constant(64, is_signed ? -LARGEST_TERM : 0);
    sum->holds = both(sum->holds, both(negate(less(term, least, true)),
                                       less(term, constant(64, LARGEST_TERM), true)));
    sum->whole = binary(sign > 0 ? YK_ADD : YK_SUBTRACT, 0, sum->whole, term);
    return ++sum->terms <= MOST_TERMS;
}

static bool add_fraction(LLVMValueRef value, unsigned lane, int sign, struct coordinate *sum)
{
    if (LLVMGetTypeKind(LLVMTypeOf(value)) == LLVMVectorTypeKind)
        value = LLVMGetAggregateElement(value, lane);
    LLVMBool inexact;
    double number =
        value && LLVMIsAConstantFP(value) ? sign * LLVMConstRealGetDouble(value, &inexact) : NAN;
    if (!(fabs(number) < LARGEST_TERM))
        return false;
    /* Rounding never passes a number that a float holds exactly. */
    sum->low += floor(number / EXACT_FRACTION) * EXACT_FRACTION;
    sum->high += ceil(number / EXACT_FRACTION) * EXACT_FRACTION;
    return ++sum->terms <= MOST_TERMS;
}

static bool add_converted(struct translation *translation, LLVMValueRef instruction, unsigned lane,
                          int sign, struct coordinate *sum)
{
    struct call call = read_call(translation, instruction, NULL);
    struct element element = first_element(call.signature);
    return starts_with(call.name, "convert_float") && call.argument_count == 1 &&
           element.is_integer &&
           add_integer(translation, argument(&call, 0), lane, element.is_signed, sign, sum);
}

/* Returns false unless that lane of a float is a sum of integers and constants. */
static bool add_float(struct translation *translation, LLVMValueRef value, unsigned lane, int sign,
                      struct coordinate *sum)
{
    if (LLVMIsConstant(value))
        return add_fraction(value, lane, sign, sum);
    if (!LLVMIsAInstruction(value) || LLVMGetNumOperands(value) == 0 || ++sum->steps > MOST_STEPS)
        return false;
    LLVMOpcode opcode = LLVMGetInstructionOpcode(value);
    LLVMValueRef a = LLVMGetOperand(value, 0),
                 last = LLVMGetOperand(value, LLVMGetNumOperands(value) - 1);
    switch (opcode) {
    case LLVMSIToFP:
    case LLVMUIToFP:
        return add_integer(translation, a, lane, opcode == LLVMSIToFP, sign, sum);
    case LLVMCall:
        return add_converted(translation, value, lane, sign, sum);
    case LLVMFPTrunc: /* from the doubles that a constant such as 0.5 brings in */
        return add_float(translation, a, lane, sign, sum);
    case LLVMFPExt:
        return lane_size(translation, LLVMTypeOf(a)) == sizeof(float) &&
               add_float(translation, a, lane, sign, sum);
    case LLVMFAdd:
    case LLVMFSub:
        return add_float(translation, a, lane, sign, sum) &&
               add_float(translation, last, lane, opcode == LLVMFAdd ? sign : -sign, sum);
    case LLVMExtractElement:
        return LLVMIsAConstantInt(last) &&
               LLVMConstIntGetZExtValue(last) < lanes_of(LLVMTypeOf(a)) &&
               add_float(translation, a, LLVMConstIntGetZExtValue(last), sign, sum);
    case LLVMInsertElement:
        if (!LLVMIsAConstantInt(last))
            return false;
        return LLVMConstIntGetZExtValue(last) == lane
                   ? add_float(translation, LLVMGetOperand(value, 1), 0, sign, sum)
                   : add_float(translation, a, lane, sign, sum);
    case LLVMShuffleVector: {
        int taken = LLVMGetMaskValue(value, lane), count = (int)lanes_of(LLVMTypeOf(a));
        return taken >= 0 &&
               add_float(translation, taken < count ? a : last, taken % count, sign, sum);
    }
    default:
        return false;
    }
}

static struct coordinate coordinate_of(struct translation *translation, LLVMValueRef given,
                                       unsigned lane)
{
    const struct value *value = value_of(translation, given);
    if (lane < value->lane_count)
        return (struct coordinate){.whole = resize(value->lanes[lane], 64, true),
                                   .holds = truth(true)};
    struct coordinate sum = {.whole = constant(64, 0), .holds = truth(true)};
    if (lane >= lanes_of(LLVMTypeOf(given)) || !add_float(translation, given, lane, 1, &sum))
        sum.holds = truth(false);
    return sum;
}

static struct node *some_pixel(struct translation *translation, struct node *whole, double first,
                               double last)
{
    if (first == last)
        return plus(whole, (int64_t)first);
    const struct node *fresh = unknown(64, translation->scope);
    return binary(YK_ADD, 0, whole,
                  make_scoped(YK_BETWEEN, 64, fresh->detail, constant(64, (int64_t)first),
                              constant(64, (int64_t)last), NULL, fresh->scope));
}

static struct node *lacks_traits(struct node *traits, unsigned which)
{
    if (traits->operation == YK_CONSTANT)
        return truth(!(traits->detail & which));
    return equal(binary(YK_AND, 0, traits, constant(64, which)), constant(64, 0));
}

/* Before clamping. A linear filter reads its second pixel even at a weight of 0. */
static struct node *sampled_pixel(struct translation *translation, struct coordinate at,
                                  struct node *traits, bool is_layer)
{
    struct node *anywhere = resize(unknown(32, translation->scope), 64, true);
    /* PoCL scales a normalised layer too, although the specification does not. */
    if (is_layer)
        return choose(both(at.holds, lacks_traits(traits, YK_SAMPLER_NORMALISED)),
                      some_pixel(translation, at.whole, floor(at.low), ceil(at.high)), anywhere);
    struct node *pixel =
        choose(lacks_traits(traits, YK_SAMPLER_LINEAR),
               some_pixel(translation, at.whole, floor(at.low), floor(at.high)),
               some_pixel(translation, at.whole, floor(at.low - 0.5), floor(at.high - 0.5) + 1));
    return choose(both(at.holds, lacks_traits(traits, YK_SAMPLER_NORMALISED | YK_SAMPLER_REPEATS)),
                  pixel, anywhere);
}

/* A read past the edge takes the edge's pixel or none. A write there is undefined, and GPUs drop
 * it. */
static void access_pixel(const struct call *call, unsigned image, struct node *condition,
                         bool writes)
{
    struct translation *translation = call->translation;
    struct image_type type = type_of(call);
    bool is_sampled = is_pointer_argument(call, 1);
    struct node *traits =
        is_sampled ? value_of(translation, argument(call, 1))->lanes[OFFSET] : constant(64, 0);
    struct access access = {.parameter = image,
                            .effects = writes ? YK_WRITES | YK_SURELY : YK_READS,
                            .size = 1,
                            .offset = constant(64, 0),
                            .condition = condition};
    /* Further arguments choose a level of detail or a sample. */
    if (type.coordinates == 0 || call->argument_count != 2u + (writes || is_sampled)) {
        access.offset = unknown(64, translation->scope);
        type.coordinates = 0;
    }
    for (unsigned d = 0; d < type.coordinates; d++) {
        struct coordinate at = coordinate_of(translation, argument(call, 1 + is_sampled), d);
        struct node *pixel = at.whole, *zero = constant(64, 0);
        struct node *last = plus(image_fact(YK_IMAGE_EXTENT, image, d), -1);
        if (writes) {
            access.condition = both(access.condition, both(negate(less(pixel, zero, true)),
                                                           negate(less(last, pixel, true))));
        } else {
            pixel =
                sampled_pixel(translation, at, traits, type.is_array && d + 1 == type.coordinates);
            pixel = binary(YK_MINIMUM, YK_SIGNED, binary(YK_MAXIMUM, YK_SIGNED, pixel, zero), last);
        }
        access.offset = binary(YK_ADD, 0, access.offset,
                               binary(YK_MULTIPLY, 0, pixel, image_fact(YK_IMAGE_PITCH, image, d)));
    }
    note_access(translation, access);
}

static void answer_query(const struct call *call, unsigned image, struct node *condition)
{
    static const char *const extents[] = {"get_image_width", "get_image_height", "get_image_depth"};
    struct image_type type = type_of(call);
    for (unsigned d = 0; d < type.coordinates; d++) {
        bool is_layer = type.is_array && d + 1 == type.coordinates;
        bool in_lane = !is_layer && is_named(call, "get_image_dim");
        unsigned lane = in_lane ? d : 0;
        if (lane < call->result->lane_count &&
            (in_lane || is_named(call, is_layer ? "get_image_array_size" : extents[d]))) {
            struct node **answer = &call->result->lanes[lane];
            *answer = choose(condition,
                             resize(image_fact(YK_IMAGE_EXTENT, image, d), (*answer)->width, false),
                             *answer);
        }
    }
}

static void make_sampler(const struct call *call)
{
    const struct node *bits = integer_of(call->translation, argument(call, 0));
    if (bits->operation != YK_CONSTANT || call->result->lane_count <= OFFSET)
        return;
    bool repeats = (bits->detail & CONSTANT_ADDRESSING) >= CONSTANT_FIRST_REPEATING;
    call->result->lanes[OFFSET] =
        constant(64, (bits->detail & CONSTANT_NORMALISED ? YK_SAMPLER_NORMALISED : 0) |
                         (bits->detail & CONSTANT_LINEAR ? YK_SAMPLER_LINEAR : 0) |
                         (repeats ? YK_SAMPLER_REPEATS : 0));
}

bool translate_image_call(const struct call *call)
{
    if (is_named(call, "__translate_sampler_initializer")) {
        make_sampler(call);
        return true;
    }
    bool writes = starts_with(call->name, "write_image"), asks = starts_with(call->name, "get_");
    if (!strstr(call->signature, "ocl_image") || !is_pointer_argument(call, 0))
        return false;
    for (unsigned i = 0; i < call->translation->facts.parameter_count; i++) {
        const struct yk_parameter *parameter = &call->translation->facts.parameters[i];
        struct node *condition = parameter->kind == YK_PARAMETER_IMAGE
                                     ? points_into(call->translation, argument(call, 0), i)
                                     : NULL;
        if (!condition)
            continue;
        if (asks) {
            answer_query(call, i, condition);
        } else if (starts_with(call->name, "read_image") || (writes && parameter->written)) {
            access_pixel(call, i, condition, writes);
        } else {
            note_access(call->translation,
                        (struct access){i, YK_READS | (parameter->written ? YK_WRITES : 0), 1,
                                        unknown(64, NULL), condition, NULL});
        }
    }
    return true;
}
