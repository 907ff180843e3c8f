#include "tests/opencl/race_free.h"

#include "base/array.h"

/* Besides the generator's own symbols: $I numbers the work-items from 0, $O gives each its cells
 * and runs $B for each, and $C is the start of $B. $S is the scalar that is stored and $A the
 * reduction, which both stay the same within a kernel. */
// clang-format off
static const char *const numberings[] = {
    "FLAT(POSITION, get_global_size)", "FLAT(POSITION, get_global_size)",
    "FLAT(get_group_id, get_num_groups) * GROUP_SIZE + FLAT(get_local_id, get_local_size)",
    "mad24(mad24((int)POSITION(2), (int)get_global_size(1), (int)POSITION(1)), "
        "(int)get_global_size(0), (int)POSITION(0))",
    "mul24((uint)POSITION(0), (uint)(get_global_size(1) * get_global_size(2))) + "
        "POSITION(1) * get_global_size(2) + POSITION(2)"};
static const char *const owners[] = {
    "{ int i = id; $C }", "if (id < n) { int i = id; $C }", "{ int i = ITEMS - 1 - id; $C }",
    "for (int i = id; i < n; i += ITEMS) { $C }",
    "for (size_t i = id; i < n; i += ITEMS) { $C }",
    "for (int i = id * w, end = min(i + w, (int)n); i < end; i++) { $C }",
    ("for (POINTER cell = to + id * 3 * CELL_SIZE, *end = cell + 3 * CELL_SIZE; cell != end; "
        "cell += CELL_SIZE) { int i = id; $B }"),
    "if (id < 40) for (int j = 0; j <= id; j++) { int i = id * (id + 1) / 2 + j; $C }",
    "for (int j = id % w; j < w; j++) { int i = id * w + j; $C }",
    "for (int s = w; s > 0; s >>= 1) { int i = id * w + s - 1; $C }",
    "for (uint s = 1; s < w; s *= 2) { int i = s * ITEMS + id; $C }",
    "{ int i = id % w * ((ITEMS + w - 1) / w) + id / w; $C }",
    "{ int i = (id >> 2 << 3) | (id & 3); $C }", "{ int i = id ^ w; $C }",
    "if ((id ^ w) > id) { { int i = id; $C } { int i = id ^ w; $C } }",
    "{ int i = (uchar)(id + m); $C }", "{ int i = (char)(id * 3 + w) + 128; $C }",
    "{ uint i = (uint)id - (uint)w; if (i < n) { $C } }",
    "{ int i = clamp(id, w, w + (int)n); if (i == id) { $C } }",
    "{ int i = select(id, 2 * ITEMS - 1 - id, id & 1); $C }",
    "{ int i = shape.start + id * shape.step + (v.y & 63); $C }",
    "{ int i = order[id]; $C }", "{ int i = order[id]; $C }", "{ int i = order[id]; $C }",
    "for (int j = id; j < n; j += ITEMS) { int i = order[j]; $C }",
    "{ int i = (int)(id * 2.0f); $C }"};
static const char *const cells[] = {
    "POINTER cell = to + i * CELL_SIZE; $B", "POINTER cell = (POINTER)((global int4 *)to + i); $B",
    "POINTER cell = ($c ? to : spare) + mad24((int)i, CELL_SIZE, 0); $B"};
static const char *const bodies[] = {"int $N = i;$+ $s STORE($S, $e)"};
static const char *const scalars[] = {"uchar", "short", "short", "int", "int", "uint", "long"};
static const char *const reductions[] = {
    "int, atomic_add", "uint, atomic_add", "int, atomic_sub", "int, atomic_min", "uint, atomic_min",
    "int, atomic_max", "uint, atomic_max", "uint, atomic_and", "int, atomic_or", "uint, atomic_xor",
    "long, atom_add", "long, atom_min", "ulong, atom_max", "uint, add_by_swapping"};
static const char *const transfers[] = {
    "", "", "*copy = (transfer){$u & 63, $u & 7, 1 + ($u & 3)};"};
static const char *const oddities[] = {
    "STORE_HALVES()", "STORE_EXPONENT($l)", "STORE_THREE(short)", "STORE_THREE(int)", "STORE(uchar, $l)"};
static const char *const simple_statements[] = {
    "LOAD(int, $r, $i)", "LOAD(uchar, $r, $i)", "LOAD_THREE($r, $i)", "STORE($S, $e)",
    "STORE($S, $k)", "REDUCE($A, $e)", "LOAD(ulong, $r, $v)",
    "LOAD_HALVES($r, $i)", "LOAD_OWN($S, $l)", "STORE_VECTOR($S)", "STORE_LANE($S)", "COPY($S, $r, $i)", "$X",
    "$T $N = $e;$+", "$T $N = $e;$+", "$=", "if ($c) LEAVE()", "$b", "if ($c) from = b;"};
static const char *const compound_statements[] = {
    "if ($c) {$s}", "if ($c) {$s}", "if ($c) {$s} else {$s}",
    "switch ((int)$e) { case 0: {$s} case 2: {$s} break; default: {$s} }",
    "$T $N = 0;$+ for (; $N < ($T)$u; $N = ADD($T, $N, 1)) {$L}",
    "$T $N = $l;$+ for (; $N <= ($T)$e; $N = ADD($T, $N, $k)) {$L}",
    "$T $N = $u;$+ for (; $N > 0; $N >>= 1) {$L}"};
// clang-format on

#define RULES(array)                                                                               \
    {                                                                                              \
        array, YK_COUNT(array)                                                                     \
    }

void generate_race_free_kernel(FILE *out, uint64_t seed)
{
    static const struct symbol symbols[] = {
        {RULES(numberings), 'I', false}, {RULES(owners), 'O', false},
        {RULES(cells), 'C', false},      {RULES(bodies), 'B', false},
        {RULES(scalars), 'S', true},     {RULES(reductions), 'A', true},
        {RULES(transfers), 'G', false},  {RULES(oddities), 'X', false},
    };
    static const struct grammar grammar = {
        .body = "$G uint sum = n; int ticks = 200, id = $I; $O",
        .simple = RULES(simple_statements),
        .compound = RULES(compound_statements),
        .least_nesting = 1,
        .symbols = symbols,
        .symbol_count = YK_COUNT(symbols),
    };
    generate_from(out, seed, &grammar);
}
