/* What OpenCL's built-in functions compute and touch. All other calls have been inlined. */
#include "analysis/frontend/call.h"
#include "analysis/frontend/indices.h"
#include "analysis/frontend/module.h"
#include "analysis/frontend/scalars.h"
#include "analysis/frontend/swaps.h"

#include <ctype.h>

enum {
    LOCAL_FENCE = 1, /* CLK_LOCAL_MEM_FENCE */
    RELAXED = 0,     /* memory_order_relaxed */
};

struct element first_element(const char *signature)
{
    for (;;) {
        char *end;
        if (*signature && strchr("PKV", *signature)) {
            signature++;
        } else if (*signature == 'U') {
            size_t length = strtoul(signature + 1, &end, 10);
            signature = end + strnlen(end, length);
        } else {
            break;
        }
    }
    struct element element = {.lanes = 1};
    if (starts_with(signature, "Dv")) {
        char *end;
        element.lanes = strtoul(signature + 2, &end, 10);
        signature = end + (*end == '_');
    }
    static const char codes[] = "cahstijlmfd", sizes[] = "11122448848";
    const char *code = *signature ? strchr(codes, *signature) : NULL;
    element.size = code ? sizes[code - codes] - '0' : starts_with(signature, "Dh") ? 2 : 0;
    element.is_signed = code && strchr("casil", *code);
    element.is_integer = code && !strchr("fd", *code);
    return element;
}

static struct node *integer_argument(const struct call *call, unsigned index)
{
    return integer_of(call->translation, argument(call, index));
}

static struct node *times(struct node *a, uint64_t factor)
{
    return binary(YK_MULTIPLY, 0, resize(a, 64, false), constant(64, (int64_t)factor));
}

static struct node *query(unsigned operation, unsigned dimension)
{
    return make(operation, 64, dimension, NULL, NULL);
}

static struct node *global_size(unsigned dimension)
{
    return binary(YK_MULTIPLY, 0, query(YK_GROUP_COUNT, dimension),
                  query(YK_LOCAL_SIZE, dimension));
}

static struct node *linear_id(bool global)
{
    struct node *id = constant(64, 0);
    for (unsigned d = 3; d-- > 0;) {
        struct node *along =
            global ? binary(YK_SUBTRACT, 0, query(YK_GLOBAL_ID, d), query(YK_GLOBAL_OFFSET, d))
                   : query(YK_LOCAL_ID, d);
        struct node *size = global ? global_size(d) : query(YK_LOCAL_SIZE, d);
        id = binary(YK_ADD, 0, binary(YK_MULTIPLY, 0, id, size), along);
    }
    return id;
}

static struct node *work_item_value(const struct call *call)
{
    static const struct {
        const char *name;
        unsigned operation;
    } queries[] = {
        {"get_global_id", YK_GLOBAL_ID},         {"get_local_id", YK_LOCAL_ID},
        {"get_group_id", YK_GROUP_ID},           {"get_local_size", YK_LOCAL_SIZE},
        {"get_num_groups", YK_GROUP_COUNT},      {"get_enqueued_local_size", YK_LOCAL_SIZE},
        {"get_global_offset", YK_GLOBAL_OFFSET}, {"get_global_size", YK_MULTIPLY},
    };
    if (is_named(call, "get_sub_group_id") || is_named(call, "get_sub_group_local_id")) {
        struct node *size =
            binary(YK_MULTIPLY, 0, query(YK_LOCAL_SIZE, 0),
                   binary(YK_MULTIPLY, 0, query(YK_LOCAL_SIZE, 1), query(YK_LOCAL_SIZE, 2)));
        return binary(YK_MINIMUM, 0, call->result->lanes[0],
                      resize(binary(YK_SUBTRACT, 0, size, constant(64, 1)), 32, false));
    }
    if (is_named(call, "get_work_dim"))
        return make(YK_DIMENSIONS, 32, 0, NULL, NULL);
    if (is_named(call, "get_global_linear_id") || is_named(call, "get_local_linear_id"))
        return linear_id(is_named(call, "get_global_linear_id"));
    for (size_t i = 0; call->argument_count == 1 && i < sizeof queries / sizeof *queries; i++) {
        if (!is_named(call, queries[i].name))
            continue;
        /* Drivers disagree about dimensions past the third. */
        struct node *value = call->result->lanes[0], *dimension = integer_argument(call, 0);
        for (unsigned d = 3; d-- > 0;)
            value = choose(equal(dimension, constant(dimension->width, d)),
                           queries[i].operation == YK_MULTIPLY ? global_size(d)
                                                               : query(queries[i].operation, d),
                           value);
        return value;
    }
    return NULL;
}

static struct node *convert(const struct call *call, struct node *a, bool from_signed)
{
    unsigned width = call->result->lanes[0]->width;
    if (strstr(call->name, "_sat")) {
        bool to_signed = call->name[strlen("convert_")] != 'u';
        int64_t sign = from_signed ? YK_SIGNED : 0;
        if (from_signed && (!to_signed || width < a->width))
            a = binary(YK_MAXIMUM, sign, a,
                       constant(a->width, to_signed ? -(INT64_C(1) << (width - 1)) : 0));
        if (width - to_signed < a->width - from_signed)
            a = binary(YK_MINIMUM, sign, a,
                       constant(a->width, (int64_t)((UINT64_C(1) << (width - to_signed)) - 1)));
    }
    return resize(a, width, from_signed);
}

static struct node *integer_function(const struct call *call, struct node *const *x, bool is_signed)
{
    int64_t sign = is_signed ? YK_SIGNED : 0;
    struct node *zero = constant(x[0]->width, 0);
    if (call->argument_count == 1 && starts_with(call->name, "convert_"))
        return convert(call, x[0], is_signed);
    if (call->argument_count == 1 && is_named(call, "abs"))
        return is_signed ? choose(less(x[0], zero, true), binary(YK_SUBTRACT, 0, zero, x[0]), x[0])
                         : x[0];
    if (call->argument_count == 2 && (is_named(call, "min") || is_named(call, "max")))
        return binary(is_named(call, "min") ? YK_MINIMUM : YK_MAXIMUM, sign, x[0], x[1]);
    if (call->argument_count == 2 && is_named(call, "mul24"))
        return binary(YK_MULTIPLY_24, sign, x[0], x[1]);
    if (call->argument_count != 3)
        return NULL;
    if (is_named(call, "mad24"))
        return binary(YK_ADD, 0, binary(YK_MULTIPLY_24, sign, x[0], x[1]), x[2]);
    /* With its bounds the wrong way round, clamp is undefined. */
    if (is_named(call, "clamp"))
        return choose(less(x[2], x[1], is_signed), unknown(x[0]->width, call->translation->scope),
                      binary(YK_MINIMUM, sign, binary(YK_MAXIMUM, sign, x[0], x[1]), x[2]));
    if (is_named(call, "select"))
        return choose(call->result->lane_count > 1 ? less(x[2], zero, true)
                                                   : negate(equal(x[2], zero)),
                      x[1], x[0]);
    return NULL;
}

static struct node *any_or_all(const struct call *call)
{
    bool all = is_named(call, "all");
    if ((!all && !is_named(call, "any")) || call->argument_count != 1)
        return NULL;
    const struct value *vector = value_of(call->translation, argument(call, 0));
    struct node *holds = truth(all);
    for (unsigned i = 0; i < vector->lane_count; i++) {
        struct node *lane = vector->lanes[i];
        holds = (all ? both : either)(holds, less(lane, constant(lane->width, 0), true));
    }
    return vector->lane_count ? holds : NULL;
}

static void compute_integers(const struct call *call)
{
    struct value *result = call->result;
    struct node *value = result->lane_count == 1 ? work_item_value(call) : NULL;
    if (!value && result->lane_count == 1)
        value = any_or_all(call);
    if (value) {
        result->lanes[0] = resize(value, result->lanes[0]->width, false);
        return;
    }
    struct element element = first_element(call->signature);
    if (!element.is_integer || call->argument_count == 0 || call->argument_count > 3)
        return;
    for (unsigned lane = 0; lane < result->lane_count; lane++) {
        struct node *x[3];
        for (unsigned i = 0; i < 3; i++) {
            const struct value *given =
                value_of(call->translation, argument(call, i < call->argument_count ? i : 0));
            if (given->lane_count != 1 && given->lane_count != result->lane_count)
                return;
            x[i] = given->lanes[given->lane_count > 1 ? lane : 0];
            if (x[i]->width != x[0]->width)
                return;
        }
        value = integer_function(call, x, element.is_signed);
        if (value && value->width == result->lanes[lane]->width)
            result->lanes[lane] = value;
    }
}

/* Three lanes that are aligned like four may be touched as four. */
static void add_padded_access(const struct call *call, unsigned pointer, struct node *distance,
                              uint64_t size, uint64_t lanes, unsigned effects)
{
    add_access(call->translation, argument(call, pointer), distance, size * lanes, effects);
    if (lanes == 3)
        add_access(call->translation, argument(call, pointer), distance, size * 4,
                   effects & ~YK_SURELY);
}

static bool vector_transfer(const struct call *call)
{
    bool stores = starts_with(call->name, "vstore");
    if ((!stores && !starts_with(call->name, "vload")) || !is_pointer_argument(call, 1 + stores))
        return false;
    LLVMTypeRef type = LLVMTypeOf(stores ? argument(call, 0) : call->instruction);
    uint64_t lanes = lanes_of(type),
             size = strstr(call->name, "_half") ? 2 : lane_size(call->translation, type);
    unsigned effects = stores ? yk_writes(size) | YK_SURELY : YK_READS;
    struct node *index = integer_argument(call, stores);
    if (lanes == 3 && strstr(call->name, "a_half"))
        add_padded_access(call, 1 + stores, times(index, size * 4), size, lanes, effects);
    else
        add_access(call->translation, argument(call, 1 + stores), times(index, size * lanes),
                   size * lanes, effects);
    if (!stores)
        load_from_buffer(call->translation, argument(call, 1), times(index, size * lanes),
                         call->result);
    return true;
}

static bool asynchronous_copy(const struct call *call)
{
    bool strided = is_named(call, "async_work_group_strided_copy");
    struct element element = first_element(call->signature);
    if ((!strided && !is_named(call, "async_work_group_copy")) || element.size == 0 ||
        call->argument_count != 4u + strided)
        return false;
    uint64_t size = element.size * (element.lanes == 3 ? 4 : element.lanes);
    /* The stride applies to the global side, and only that side is recorded. */
    struct node *stride = times(strided ? integer_argument(call, 3) : constant(64, 1), size);
    struct node *count = integer_argument(call, 2);
    add_accesses(call->translation, argument(call, 0), count, stride, size,
                 yk_writes(element.size) | (element.lanes == 3 ? 0 : YK_SURELY));
    add_accesses(call->translation, argument(call, 1), count, stride, size, YK_READS);
    return true;
}

static bool is_relaxed(const struct call *call)
{
    if (!strstr(call->signature, "_Atomic") || is_named(call, "atomic_init"))
        return true;
    unsigned order = strstr(call->name, "compare")                              ? 3
                     : strstr(call->name, "load") || strstr(call->name, "flag") ? 1
                                                                                : 2;
    return order < call->argument_count && is_constant(integer_argument(call, order), RELAXED);
}

static enum yk_combination combination_of(const struct call *call, struct element element)
{
    static const struct {
        const char *name;
        enum yk_combination if_signed, if_unsigned;
    } operations[] = {
        {"add", YK_COMBINE_ADD, YK_COMBINE_ADD},
        {"sub", YK_COMBINE_ADD, YK_COMBINE_ADD},
        {"inc", YK_COMBINE_ADD, YK_COMBINE_ADD},
        {"dec", YK_COMBINE_ADD, YK_COMBINE_ADD},
        {"min", YK_COMBINE_MIN_SIGNED, YK_COMBINE_MIN_UNSIGNED},
        {"max", YK_COMBINE_MAX_SIGNED, YK_COMBINE_MAX_UNSIGNED},
        {"and", YK_COMBINE_AND, YK_COMBINE_AND},
        {"or", YK_COMBINE_OR, YK_COMBINE_OR},
        {"xor", YK_COMBINE_XOR, YK_COMBINE_XOR},
    };
    static const char *const spellings[][2] = {
        {"atom_", ""}, {"atomic_", ""}, {"atomic_fetch_", ""}, {"atomic_fetch_", "_explicit"}};
    if (!element.is_integer || element.size < 4 || LLVMGetFirstUse(call->instruction))
        return YK_COMBINE_CHANGED;
    for (size_t i = 0; i < sizeof operations / sizeof *operations; i++) {
        for (size_t j = 0; j < sizeof spellings / sizeof *spellings; j++) {
            if (is_named(call,
                         format("%s%s%s", spellings[j][0], operations[i].name, spellings[j][1])))
                return element.is_signed ? operations[i].if_signed : operations[i].if_unsigned;
        }
    }
    return YK_COMBINE_CHANGED;
}

static bool atomic(const struct call *call)
{
    struct element element = first_element(call->signature);
    uint64_t size = element.size;
    if (!starts_with(call->name, "atom") || !is_pointer_argument(call, 0) || size == 0)
        return false;
    const struct swap_loop *loop = look_up(&call->translation->swap_loops, call->instruction);
    enum yk_combination combination = loop ? loop->combination : combination_of(call, element);
    uint64_t width = loop ? loop->width : size;
    unsigned changes = starts_with(call->name, "atomic_load") ? 0 : yk_writes(width);
    size_t before = call->translation->accesses.count;
    for (uint64_t at = 0; at < size && (!loop || loop->swap == call->instruction); at += width)
        add_access(call->translation, argument(call, 0), constant(64, (int64_t)at), width,
                   YK_ATOMIC | changes |
                       (combination ? yk_combines(combination) : YK_READS | YK_SYNCHRONISES));
    if (call->translation->accesses.count > before && !is_relaxed(call))
        call->translation->fenced = true;
    if (is_pointer_argument(call, 1))
        add_access(call->translation, argument(call, 1), NULL, size, YK_READS | yk_writes(size));
    return true;
}

static bool second_result(const struct call *call)
{
    bool is_integer =
        is_named(call, "frexp") || is_named(call, "lgamma_r") || is_named(call, "remquo");
    if ((!is_integer && !is_named(call, "fract") && !is_named(call, "modf") &&
         !is_named(call, "sincos")) ||
        !is_pointer_argument(call, call->argument_count - 1))
        return false;
    LLVMTypeRef type = LLVMTypeOf(call->instruction);
    uint64_t size = is_integer ? 4 : lane_size(call->translation, type);
    /* Not surely: some libraries return early for special values. */
    add_padded_access(call, call->argument_count - 1, NULL, size, lanes_of(type), yk_writes(size));
    return true;
}

static bool fence(const struct call *call)
{
    if ((!strstr(call->name, "mem_fence") && !is_named(call, "atomic_work_item_fence")) ||
        call->argument_count == 0)
        return false;
    if (!is_constant(integer_argument(call, 0), LOCAL_FENCE))
        call->translation->fenced = true;
    return true;
}

static bool block_transfer(const struct call *call)
{
    if (!LLVMIsAMemIntrinsic(call->instruction))
        return false;
    unsigned shared = is_constant(integer_argument(call, 3), 0) ? 0 : YK_SYNCHRONISES;
    struct node *size = integer_argument(call, 2);
    /* Drivers may skip what they know to be undefined in the source, such as its padding. */
    unsigned source = is_pointer_argument(call, 1)
                          ? LLVMGetPointerAddressSpace(LLVMTypeOf(argument(call, 1)))
                          : SPACE_PRIVATE;
    bool has_size =
        size->operation == YK_CONSTANT && size->detail >= 0 && size->detail <= INT32_MAX;
    unsigned writes = yk_writes(scalars_written_by(call->translation->layout, call->instruction,
                                                   has_size ? size->detail : 0)) |
                      (source == SPACE_GLOBAL ? YK_SURELY : 0);
    for (unsigned side = 0; side < 2 && is_pointer_argument(call, side); side++) {
        unsigned effects = shared | (side ? YK_READS : writes);
        if (has_size)
            add_access(call->translation, argument(call, side), NULL, size->detail, effects);
        else
            add_accesses(call->translation, argument(call, side), size, constant(64, 1), 1,
                         effects);
    }
    return true;
}

static bool is_harmless(const struct call *call)
{
    static const char *const prefixes[] = {
        "prefetch",    "wait_group_events", "get_fence",    "llvm.prefetch",
        "__to_global", "__to_local",        "__to_private", NULL};
    return starts_with_any(call->name, prefixes);
}

/* Assembly that turns values into a value. Any language's way to name memory, or a register that
 * may hold a work-group's id, rules that out. */
static bool only_computes(const struct call *call)
{
    static const char *const signs[] = {"[",     "(",    "{memory}", "*",    "%",   "load",
                                        "store", "atom", "getreg",   "ttmp", "call"};
    const char *text = strchr(LLVMPrintValueToString(LLVMGetCalledValue(call->instruction)), '"');
    bool computes = text && LLVMGetTypeKind(LLVMTypeOf(call->instruction)) != LLVMVoidTypeKind &&
                    call->argument_count > 0 && !is_pointer(call->instruction);
    for (unsigned i = 0; i < call->argument_count; i++)
        computes &= !is_pointer_argument(call, i);
    for (size_t i = 0; computes && i < sizeof signs / sizeof *signs; i++)
        computes = !strstr(text, signs[i]);
    return computes;
}

/* A sub-group moves a block from the same pointer, which may lie anywhere. */
static bool sub_group_transfer(const struct call *call)
{
    bool writes = starts_with(call->name, "intel_sub_group_block_write");
    if ((!writes && !starts_with(call->name, "intel_sub_group_block_read")) ||
        !is_pointer_argument(call, 0))
        return false;
    unsigned size = first_element(call->signature).size;
    add_access(call->translation, argument(call, 0), unknown(64, call->translation->scope), 1,
               writes ? yk_writes(size ? size : YK_ANY_SCALARS) : YK_READS);
    return true;
}

/* Says whether nothing more needs to be known about the call. */
static bool restricts_launch(const struct call *call, bool is_built_in)
{
    static const char *const enqueues[] = {"__enqueue_kernel", "__get_kernel_", "enqueue_marker",
                                           "get_default_queue", NULL};
    struct translation *translation = call->translation;
    if (is_named(call, "printf")) {
        translation->facts.prints = true;
        keep_whole(translation, "it calls printf", false);
        return true;
    }
    bool is_assembly = LLVMIsAInlineAsm(LLVMGetCalledValue(call->instruction));
    static const char *const vendors[] = {"intel_", "amd_", NULL};
    if (is_assembly ? only_computes(call)
                    : is_built_in && (strstr(call->name, "sub_group") ||
                                      starts_with_any(call->name, vendors))) {
        translation->facts.needs_architecture = true;
        return is_assembly;
    }
    if (starts_with_any(call->name, enqueues))
        keep_whole(translation, "it enqueues kernels", true);
    else if (is_assembly)
        keep_whole(translation, "it has inline assembly", true);
    else if (!is_built_in)
        keep_whole(translation, "it calls a function that is recursive or has no body", true);
    else
        return false;
    access_every_buffer(translation);
    return true;
}

struct call read_call(struct translation *translation, LLVMValueRef instruction,
                      struct value *result)
{
    LLVMValueRef callee = LLVMGetCalledValue(instruction);
    bool is_declared = LLVMIsAFunction(callee) && LLVMIsDeclaration(callee);
    struct call call = {translation,
                        instruction,
                        LLVMGetNumArgOperands(instruction),
                        is_declared ? name_of(callee) : "",
                        "",
                        result};
    if (starts_with(call.name, "_Z") && isdigit((unsigned char)call.name[2])) {
        char *name;
        size_t length = strtoul(call.name + 2, &name, 10);
        call.name = copy_text(name, strnlen(name, length));
        call.signature = name + strlen(call.name);
    }
    return call;
}

void translate_call(struct translation *translation, LLVMValueRef instruction, struct value *result)
{
    struct call call = read_call(translation, instruction, result);
    bool is_built_in = *call.signature || starts_with(call.name, "llvm.") ||
                       is_named(&call, "__translate_sampler_initializer");
    if (is_harmless(&call) || restricts_launch(&call, is_built_in) || translate_image_call(&call) ||
        block_transfer(&call) || sub_group_transfer(&call) || vector_transfer(&call) ||
        asynchronous_copy(&call) || fence(&call) || atomic(&call) || second_result(&call))
        return;

    bool has_pointer = false;
    for (unsigned i = 0; i < call.argument_count; i++) {
        if (is_pointer_argument(&call, i)) {
            add_access(translation, argument(&call, i), unknown(64, translation->scope), 1,
                       YK_READS | yk_writes(YK_ANY_SCALARS) | YK_SYNCHRONISES | YK_AWAITS);
            has_pointer = true;
        }
    }
    if (has_pointer || is_pointer(instruction))
        return;
    if (starts_with(call.name, "llvm.expect.") && result->lane_count == 1)
        result->lanes[0] = integer_argument(&call, 0);
    else
        compute_integers(&call);
}
