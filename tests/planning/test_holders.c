#include "datamove/holders.h"
#include "model.h"

#define PLACES 4
#define UNDEFINED (-1)

/* Really carries out every move, on one array per place. */
struct machine {
    struct yk_holders holders;
    int copies[PLACES][MODEL_BYTES];
    int truth[MODEL_BYTES];
    bool current[PLACES][MODEL_BYTES];
    uint64_t bytes[PLACES], blocks;
};

static bool count_block(const struct yk_block *block, void *context)
{
    (void)block;
    ++*(uint64_t *)context;
    return true;
}

static bool only_count(const struct yk_move *move, void *context)
{
    struct machine *machine = context;
    if (move->kind != YK_MOVE_FILL)
        machine->bytes[move->place] += yk_region_bytes(move->region);
    return yk_region_each_block(move->region, count_block, &machine->blocks);
}

static bool carry_out(const struct yk_move *move, void *context)
{
    struct machine *machine = context;
    size_t from = move->kind == YK_MOVE_UPLOAD ? YK_HOST : move->place;
    size_t to = move->kind == YK_MOVE_DOWNLOAD ? YK_HOST : move->place;
    struct yk_span hull = yk_region_hull(move->region);
    if (move->kind == YK_MOVE_FILL && to != YK_HOST) {
        assert_int_equal(yk_region_bytes(move->region), hull.end - hull.begin);
        assert_int_equal((hull.begin | hull.end) % move->pattern->size, 0);
    }
    for (uint64_t i = hull.begin; i < hull.end; i++) {
        if (!yk_region_has(move->region, i))
            continue;
        assert_int_not_equal(machine->truth[i], UNDEFINED);
        machine->copies[to][i] = move->kind == YK_MOVE_FILL
                                     ? move->pattern->bytes[i % move->pattern->size]
                                     : machine->copies[from][i];
        machine->current[to][i] = true;
    }
    return true;
}

static void set_truth(struct machine *machine, size_t byte, int value)
{
    machine->truth[byte] = value;
    for (size_t place = 0; place < PLACES; place++)
        machine->current[place][byte] = false;
}

static void random_command(uint64_t *seed, struct machine *machine, int value)
{
    const struct yk_mover mover = {carry_out, machine};
    struct modelled set;
    random_region(seed, &set);
    size_t place = below(seed, PLACES);
    uint64_t choice = below(seed, 8);
    if (choice < 4) {
        assert_true(yk_holders_fetch(&machine->holders, place, &set.region, &mover));
        for (size_t i = 0; i < MODEL_BYTES; i++)
            assert_true(!set.bytes[i] || machine->truth[i] == UNDEFINED ||
                        machine->current[place][i]);
    } else if (choice < 7) {
        assert_true(yk_holders_write(&machine->holders, place, &set.region));
        for (size_t i = 0; i < MODEL_BYTES; i++) {
            if (set.bytes[i]) {
                set_truth(machine, i, machine->copies[place][i] = value);
                machine->current[place][i] = true;
            }
        }
    } else {
        const struct yk_fill_pattern pattern = {{(unsigned char)below(seed, 2), 7, 8, 9},
                                                (size_t)1 << below(seed, 3)};
        assert_true(yk_holders_fill(&machine->holders, &set.region, &pattern, &mover));
        for (size_t i = 0; i < MODEL_BYTES; i++)
            if (set.bytes[i])
                set_truth(machine, i, pattern.bytes[i % pattern.size]);
    }
    yk_region_clear(&set.region);
}

static void random_commands_match_a_model_of_bytes(void **state)
{
    (void)state;
    static struct machine machine;
    for (uint64_t round = 0; round < 150; round++) {
        uint64_t seed = round;
        memset(&machine, 0, sizeof machine);
        for (size_t i = 0; i < MODEL_BYTES; i++)
            machine.truth[i] = UNDEFINED;
        for (int step = 0; step < 40; step++) {
            random_command(&seed, &machine, 1000 + step);
            for (size_t place = 0; place < PLACES; place++) {
                for (size_t i = 0; i < MODEL_BYTES; i++) {
                    bool held = yk_region_has(&machine.holders.held[place], i);
                    if (held != machine.current[place][i] ||
                        (held && machine.copies[place][i] != machine.truth[i]))
                        fail_msg("seed %zu: place %zu, byte %zu", (size_t)round, place, i);
                }
            }
        }
        yk_holders_clear(&machine.holders);
    }
}

#define ROW UINT64_C(4096)
#define ROWS UINT64_C(1000)

static int with_machine(void **state)
{
    static struct machine machine;
    memset(&machine, 0, sizeof machine);
    *state = &machine;
    return 0;
}

static int without_machine(void **state)
{
    yk_holders_clear(&((struct machine *)*state)->holders);
    return 0;
}

static void write_range(struct machine *machine, size_t place, uint64_t begin, uint64_t end)
{
    struct yk_band storage;
    struct yk_region range = yk_region_view(&storage, begin, end);
    assert_true(yk_holders_write(&machine->holders, place, &range));
}

static void fetch(struct machine *machine, size_t place, struct yk_block block)
{
    struct yk_region need = {0};
    assert_true(yk_region_add_range(&need, block.start, block.start + block.size));
    assert_true(yk_region_repeat(&need, block.pitch, block.rows));
    assert_true(
        yk_holders_fetch(&machine->holders, place, &need, &(struct yk_mover){only_count, machine}));
    yk_region_clear(&need);
}

static void stencil_step_moves_one_row_each_way(void **state)
{
    struct machine *machine = *state;
    write_range(machine, 1, 0, ROWS / 2 * ROW);
    write_range(machine, 2, ROWS / 2 * ROW, ROWS * ROW);
    for (int twice = 0; twice < 2; twice++) {
        fetch(machine, 1, (struct yk_block){0, (ROWS / 2 + 1) * ROW, 1, 0});
        fetch(machine, 2, (struct yk_block){(ROWS / 2 - 1) * ROW, (ROWS / 2 + 1) * ROW, 1, 0});
    }
    assert_int_equal(machine->bytes[1], 2 * ROW);
    assert_int_equal(machine->bytes[2], 2 * ROW);
}

static void a_column_is_one_rect_copy(void **state)
{
    struct machine *machine = *state;
    write_range(machine, YK_HOST, 0, ROWS * ROW);
    fetch(machine, 1, (struct yk_block){40, 4, ROWS, ROW});
    assert_int_equal(machine->bytes[1], 4 * ROWS);
    assert_int_equal(machine->blocks, 1);
}

static void narrow_gaps_are_copied_along(void **state)
{
    struct machine *machine = *state;
    write_range(machine, YK_HOST, 0, ROW);
    fetch(machine, 1, (struct yk_block){0, 4, 100, 8});
    assert_int_equal(machine->bytes[1], 796);
}

static void unwritten_and_filled_bytes_never_cross_a_link(void **state)
{
    struct machine *machine = *state;
    struct yk_band storage;
    struct yk_region half = yk_region_view(&storage, 0, ROW / 2);
    assert_true(yk_holders_fill(&machine->holders, &half, &(struct yk_fill_pattern){{1}, 4},
                                &(struct yk_mover){only_count, machine}));
    fetch(machine, 1, (struct yk_block){0, ROW, 1, 0});
    fetch(machine, 2, (struct yk_block){0, ROW, 1, 0});
    assert_int_equal(machine->bytes[1] + machine->bytes[2], 0);
    assert_int_equal(machine->blocks, 2);
}

static void a_quote_charges_both_links_between_members(void **state)
{
    struct machine *machine = *state;
    write_range(machine, YK_HOST, 0, ROW);
    write_range(machine, 1, ROW, 3 * ROW);
    struct yk_band storage;
    struct yk_region all = yk_region_view(&storage, 0, 9 * ROW);
    struct yk_traffic traffic = {0};
    assert_true(yk_holders_quote(&machine->holders, 2, &all, &traffic));
    assert_int_equal(traffic.out[0].bytes, 2 * ROW);
    assert_int_equal(traffic.in[1].bytes, 3 * ROW);
}

#define ON_A_MACHINE(test) cmocka_unit_test_setup_teardown(test, with_machine, without_machine)

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(random_commands_match_a_model_of_bytes),
        ON_A_MACHINE(stencil_step_moves_one_row_each_way),
        ON_A_MACHINE(a_column_is_one_rect_copy),
        ON_A_MACHINE(narrow_gaps_are_copied_along),
        ON_A_MACHINE(unwritten_and_filled_bytes_never_cross_a_link),
        ON_A_MACHINE(a_quote_charges_both_links_between_members),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
