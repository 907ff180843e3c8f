#include "tests/analysis/generator.h"

#include "base/array.h"

#include <inttypes.h>

enum {
    MOST_VARIABLES = 64,
};

struct generator {
    FILE *out;
    const struct grammar *grammar;
    uint64_t seed, state;
    int variable_count, name_count, loop_depth;
    struct {
        int name;
        const char *type;
    } variables[MOST_VARIABLES];
    const char *type; /* what $T stands for */
    int name;         /* and $N */
    int depth;        /* left for expressions */
    int nesting;      /* left for statements */
};

uint64_t random_below(uint64_t *state, uint64_t limit)
{
    *state = *state * 6364136223846793005u + 1442695040888963407u;
    uint64_t mixed = (*state ^ *state >> 29) * 0xbf58476d1ce4e5b9u;
    return (mixed >> 24) % limit;
}

#define PICK(generator, choices) (choices)[random_below(&(generator)->state, YK_COUNT(choices))]

/* A grammar. In its rules $e is an expression, $l a leaf, $i an index, $k a small positive number,
 * $c a condition, $s statements, $r and $w a pointer to read and to write, and $E an element type.
 * $T and $N are a type and a name that stay the same within one rule, and $+ puts that variable in
 * scope. Repeated rules are likelier. */
// clang-format off
static const char *const types[] = {
    "int", "int", "int", "int", "int", "uint", "uint", "long", "ulong", "short", "ushort", "char",
    "uchar"};
static const char *const elements[] = {"uchar", "short", "int", "float", "float", "ulong"};
static const char *const steps[] = {"1", "1", "2", "2", "3", "4", "5", "7", "8", "16"};
static const char *const leaves[] = {
    "get_global_id(0)", "get_global_id(0)", "get_global_id(0)", "get_global_id(1)", "$v", "$v",
    "$v", "$v", "$v", "$v", "get_local_id(0)", "get_group_id(0)", "get_local_id(1)",
    "get_group_id(1)", "get_global_id(2)", "$u", "$u", "$k"};
static const char *const uniforms[] = {
    "w", "w", "n", "n", "m", "v.x", "v.y", "$k", "$k", "0", "37", "100", "(-3)",
    "get_local_size(0)", "get_global_size(0)", "get_num_groups(0)", "get_global_offset(0)",
    "get_work_dim()"};
static const char *const expressions[] = {
    "ADD($T, $e, $e)", "ADD($T, $e, $e)", "ADD($T, $e, $u)", "ADD($T, $e, $k)", "SUB($T, $e, $k)",
    "SUB($T, $e, $e)", "SUB($T, $u, $e)", "MUL($T, $e, $k)", "MUL($T, $e, $k)", "MUL($T, $e, $u)",
    "MUL($T, $l, $l)", "linear($e, $l, w)", "linear($l, $e, $u)", "($T)$e", "(($T)$e / $k)",
    "(($T)$e % $k)", "(($T)$e / ((w & 31) + 1))", "(($T)$e % ((w & 31) + 1))", "((int)$e / -3)",
    "(($T)$e % ($T)(($l & 7) + 1))", "(($T)$e / ($T)(($l & 7) + 1))", "(($T)$e >> ($u & 3))",
    "(($T)$e >> ($l & 3))", "($T)((uint)$e << ($l & 3))", "($T)((ulong)$e << 2)", "(($T)$e & 15)",
    "(($T)$e & ~3)", "(($T)$e & $u)", "(($T)$e & ($T)$l)", "(($T)$e | ($T)$l)", "(($T)$e ^ $k)",
    "(($T)$e ^ ($T)$l)", "(MUL($T, $e, 8) | ($l & 7))", "(~($T)$e)", "min(($T)$e, ($T)$e)",
    "max(($T)$e, ($T)$u)", "clamp(($T)$e, ($T)0, ($T)$u)", "($c ? ($T)$e : ($T)$e)",
    "select(($T)$e, ($T)$e, ($T)$c)", "MUL($T, $e, $c)", "mad24((uint)$e, (uint)$k, (uint)$l)",
    "mul24((int)(short)$e, (int)(char)$u)", "abs((short)$e)", "convert_$T_sat($e)",
    "table[$e & 63]", "(table[$l & 63] & 7)", "($T)(int)((uchar)$e * 0.5f)",
    "max((int2)((int)$e, (int)$l), v).yx.y", "get_global_id((uint)$l % 3)",
    "ADD($T, $e, 0x7ffffff0)", "ADD($T, $e, 250)"};
static const char *const indices[] = {
    "$e", "$e", "$e", "$l", "$v", "ADD(int, $v, $l)", "linear($l, $v, w)", "linear($v, $l, w)"};
static const char *const conditions[] = {
    "(($T)$e < ($T)$u)", "(($T)$e < ($T)$e)", "(($T)$e >= ($T)$e)", "(($T)$l > 0)",
    "(($T)$l <= ($T)$u)", "(($T)$e == ($T)$l)", "(($T)$l != ($T)$u)", "($l % $k == 0)",
    "($c && $c)", "($c && $c)", "($c || $c)", "(!$c)", "(table[$l & 63] > 20)",
    "($c & $c)", "($c | $c)", "any((int2)((int)$e, (int)$l) >= v)", "all((int2)((int)$l, 1) < v)"};
static const char *const readable[] = {"a", "b", "from", "from"};
static const char *const writable[] = {"c", "d", "to", "to"};
static const char *const simple_statements[] = {
    "LOAD(int, AT(int, $r, $i));", "LOAD(uchar, AT($E, $r, $i));", "LOAD_THREE($r, $i);",
    "STORE(int, AT(int, $w, $i));", "STORE(int, AT(int, $w, $i));",
    "STORE(uchar, AT($E, $w, $i));", "STORE(short, AT($E, AT($E, $w, $l), $i));",
    "STORE_THREE($w, $i);", "STORE_HALVES($w, $i);", "INCREMENT(AT(int, $w, $i));",
    "COPY(AT(record, $w, $i), AT(record, $r, $l));", "STORE_FIELD(AT(record, $w, $i), $l & 3);",
    "$T $N = $e;$+", "$T $N = $e;$+", "$T $N = $e;$+", "$=", "$=", "if ($c) return;", "$b", "$b",
    "to = AT($E, to, (int)$u);", "from = AT($E, from, (short)$l);", "if ($c) to = d;",
    "{ POINTER $N = to; to = spare; spare = $N; }"};
static const char *const compound_statements[] = {
    "if ($c) {$s}", "if ($c) {$s}", "if ($c) {$s} else {$s}",
    "switch ((int)$e) { case 0: {$s} case 2: {$s} break; case 5: break; default: {$s} }",
    "$T $N = 0;$+ for (; $N < ($T)$u; $N = ADD($T, $N, 1)) {$L}",
    "$T $N = $e;$+ for (; $N < ($T)$u; $N = ADD($T, $N, $k)) {$L}",
    "$T $N = $l;$+ for (; $N <= ($T)$e; $N = ADD($T, $N, $u)) {$L}",
    "$T $N = $l;$+ for (; $N < (ulong)$u; $N = ADD($T, $N, $k)) {$L}",
    "$T $N = $e;$+ for (; $N > ($T)$l; $N = SUB($T, $N, $k)) {$L}",
    "$T $N = $l;$+ for (; $N != ($T)$u; $N = ADD($T, $N, $k)) {$L}",
    "$T $N = $l;$+ for (; $N < ($T)$u && $c; $N = ADD($T, $N, 1)) {$L}",
    "$T $N = $l;$+ for (; ($T)$e < ($T)$u; $N = ADD($T, $N, 1)) {$L}",
    "$T $N = get_global_id(0);$+ for (; $N < n; $N = ADD($T, $N, get_global_size(0))) {$L}",
    "int $N = 0;$+ for (; $N < (table[$N & 63] & 3) * 4; $N = ADD(int, $N, 1)) {$L}",
    "int $N = 0;$+ for (; $N != (table[$N & 63] & 3); $N = ADD(int, $N, 1)) {$L}",
    "$T $N = $u;$+ for (; $N > 0; $N >>= 1) {$L}",
    "$T $N = $l;$+ for (; $N != 0; $N /= 3) {$L}",
    "int $N = $k; for (; $N < (short)$u; $N *= 2) { TICK STORE(int, AT(int, $w, $N)); }",
    "$T $N = $l;$+ do {$L} while (($N = ADD($T, $N, $k)) < ($T)$u);",
    "$T $N = $u & 7;$+ while (($N = SUB($T, $N, 1)) != ($T)-1) {$L}",
    "for (POINTER $N = AT(int, to, (char)$e); to < $N; to = AT(int, to, $k)) {$L}",
    "for (POINTER $N = AT(int, from, $u & 7); from != $N; from = AT(int, from, 1)) {$L}"};
static const char two_entries[] =
    "int $N = $l & 3; if ($c) goto inside$N; again$N: TICK {$s} inside$N: "
    "STORE(int, AT(int, $w, $N)); if (++$N < 6) goto again$N;";
// clang-format on

static void expand(struct generator *generator, const char *rule);

static const char *pick(uint64_t *state, struct rules rules)
{
    return rules.items[random_below(state, rules.count)];
}

static void write_variable(struct generator *generator)
{
    if (generator->variable_count == 0) {
        fputs("get_global_id(0)", generator->out);
        return;
    }
    /* The latest ones, which count the loops, are the most interesting. */
    int back = (int)random_below(&generator->state, YK_MIN(generator->variable_count, 3));
    fprintf(generator->out, "x%d", generator->variables[generator->variable_count - 1 - back].name);
}

static void write_assignment(struct generator *generator)
{
    static const char *const rules[] = {"$N = ADD($T, $N, $u);", "$N = ADD($T, $N, $l);",
                                        "if ($c) $N = SUB($T, $N, $k);", "if ($c) $N = $e;"};
    if (generator->variable_count == 0)
        return;
    uint64_t index = random_below(&generator->state, generator->variable_count);
    generator->name = generator->variables[index].name;
    generator->type = generator->variables[index].type;
    expand(generator, PICK(generator, rules));
}

static void expand_afresh(struct generator *generator, const char *rule)
{
    const char *type = generator->type;
    int name = generator->name;
    generator->type = PICK(generator, types);
    generator->name = generator->name_count++;
    expand(generator, rule);
    generator->type = type;
    generator->name = name;
}

static void write_statements(struct generator *generator)
{
    const struct grammar *grammar = generator->grammar;
    int in_scope = generator->variable_count;
    generator->nesting--;
    for (uint64_t left = 1 + random_below(&generator->state, 3); left > 0; left--) {
        uint64_t kind = random_below(&generator->state, 100);
        fputs("\n", generator->out);
        expand_afresh(generator, generator->nesting < 0 || kind >= 45
                                     ? pick(&generator->state, grammar->simple)
                                 : kind == 0 && grammar->rarity
                                     ? grammar->rarity
                                     : pick(&generator->state, grammar->compound));
    }
    if (random_below(&generator->state, 2))
        expand_afresh(generator, grammar->simple.items[random_below(&generator->state, 7)]);
    generator->nesting++;
    generator->variable_count = in_scope;
}

static void write_nested(struct generator *generator, const char *rule, const char *at_the_end)
{
    bool ends =
        generator->depth <= 0 || (*at_the_end == '$' && !random_below(&generator->state, 3));
    generator->depth--;
    expand_afresh(generator, ends ? at_the_end : rule);
    generator->depth++;
}

static void expand_symbol(struct generator *generator, char symbol)
{
    static const char *const jumps[] = {"if ($c) break;", "if ($c) continue;"};
    switch (symbol) {
    case 'T':
        fputs(generator->type, generator->out);
        break;
    case 'N':
        fprintf(generator->out, "x%d", generator->name);
        break;
    case '+':
        if (generator->variable_count < MOST_VARIABLES) {
            generator->variables[generator->variable_count].name = generator->name;
            generator->variables[generator->variable_count++].type = generator->type;
        }
        break;
    case 'v':
        write_variable(generator);
        break;
    case '=':
        write_assignment(generator);
        break;
    case 'e':
        write_nested(generator, PICK(generator, expressions), "$l");
        break;
    case 'c':
        write_nested(generator, PICK(generator, conditions), "((int)$l < (int)$u)");
        break;
    case 's':
        write_statements(generator);
        break;
    case 'L':
        generator->loop_depth++;
        expand(generator, " TICK $s");
        generator->loop_depth--;
        break;
    case 'b':
        expand(generator, generator->loop_depth ? PICK(generator, jumps) : "");
        break;
    default:
        expand(generator, symbol == 'l'   ? PICK(generator, leaves)
                          : symbol == 'u' ? PICK(generator, uniforms)
                          : symbol == 'k' ? PICK(generator, steps)
                          : symbol == 'i' ? PICK(generator, indices)
                          : symbol == 'E' ? PICK(generator, elements)
                          : symbol == 'r' ? PICK(generator, readable)
                                          : PICK(generator, writable));
    }
}

static bool expand_grammars_symbol(struct generator *generator, char letter)
{
    for (size_t i = 0; i < generator->grammar->symbol_count; i++) {
        const struct symbol *symbol = &generator->grammar->symbols[i];
        uint64_t kept = generator->seed << 8 | i;
        if (symbol->letter == letter) {
            int in_scope = generator->variable_count;
            expand_afresh(generator,
                          pick(symbol->is_kept ? &kept : &generator->state, symbol->rules));
            generator->variable_count = in_scope;
            return true;
        }
    }
    return false;
}

static void expand(struct generator *generator, const char *rule)
{
    for (; *rule; rule++) {
        if (*rule != '$')
            fputc(*rule, generator->out);
        else if (!expand_grammars_symbol(generator, *++rule))
            expand_symbol(generator, *rule);
    }
}

void generate_from(FILE *out, uint64_t seed, const struct grammar *grammar)
{
    struct generator generator = {
        .out = out, .grammar = grammar, .seed = seed, .state = seed, .type = "int"};
    generator.depth = 1 + (int)random_below(&generator.state, 3);
    generator.nesting = grammar->least_nesting + (int)random_below(&generator.state, 2);
    fprintf(out, "KERNEL(k%" PRIu64 ")\n{\nPOINTER from = a; POINTER to = c; POINTER spare = d;\n",
            seed);
    expand_afresh(&generator, grammar->body);
    fputs("\n}\n", out);
}

void generate_kernel(FILE *out, uint64_t seed)
{
    static const struct grammar grammar = {
        .body = "$T $N = $e;$+ $s STORE(short, AT(int, to, $i));",
        .simple = {simple_statements, YK_COUNT(simple_statements)},
        .compound = {compound_statements, YK_COUNT(compound_statements)},
        .rarity = two_entries,
        .least_nesting = 2,
    };
    generate_from(out, seed, &grammar);
}
