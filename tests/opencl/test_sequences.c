/* Seeded random commands over several queues, sub-buffers, images and maps, against plain arrays.
 * YOKECL_TEST_SEQUENCES sets how many sequences each team gets, and YOKECL_TEST_SEED the first. */
#include "tests/opencl/client.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum {
    ROOTS = 3,
    VIEWS = 3,
    QUEUES = 3,
    PAGES = 4,
    COMMANDS = 40,
    IMAGE_WIDTH = 32,
    SCATTERED = 400
};

struct view {
    cl_mem buffer;
    cl_uint *model;
    size_t words;
};

struct root {
    struct view views[VIEWS]; /* the whole, then sub-buffers */
    cl_event last_write, last_reads[QUEUES];
};

struct pending_read {
    cl_uint *seen, *expected;
    size_t words;
};

static struct sequence {
    unsigned seed;
    size_t page; /* words */
    struct root roots[ROOTS];
    cl_command_queue queues[QUEUES];
    cl_kernel advance, add_reversed, halve_if_even;
    cl_mem image; /* of a page of words */
    cl_event image_used;
    cl_uint *pixels;
    cl_event gate; /* a user event that holds commands back, or NULL */
    struct pending_read reads[COMMANDS];
    size_t read_count;
} run;

/* It waits only for the commands that it conflicts with, so that the others really overlap. */
struct command {
    size_t queue_number;
    cl_command_queue queue;
    cl_event waits[QUEUES + 4];
    cl_uint wait_count;
    cl_event *done;
};

#define ORDER(command)                                                                             \
    (command)->wait_count, (command)->wait_count ? (command)->waits : NULL, (command)->done

static size_t below(size_t limit)
{
    return (size_t)rand_r(&run.seed) % limit;
}

static void wait_for(struct command *command, cl_event event)
{
    if (event)
        command->waits[command->wait_count++] = event;
}

static void open_gate(void)
{
    if (run.gate)
        OK(clSetUserEventStatus(run.gate, CL_COMPLETE));
    run.gate = NULL;
}

struct span {
    size_t first, words;
};

static struct span span_within(size_t words)
{
    size_t first = below(words);
    return (struct span){first, 1 + below(words - first)};
}

static void write_some(struct command *command, const struct view *to, const struct view *from)
{
    struct span span = span_within(to->words);
    cl_uint *values = random_words(span.words);
    OK(clEnqueueWriteBuffer(command->queue, to->buffer, CL_FALSE, BYTES(span.first),
                            BYTES(span.words), values, ORDER(command)));
    memcpy(to->model + span.first, values, BYTES(span.words));
}

static void write_columns(struct command *command, const struct view *to, const struct view *from)
{
    size_t pitch = 2 + below(200);
    struct span columns = span_within(pitch), rows = span_within(to->words / pitch);
    cl_uint *values = random_words(rows.words * columns.words);
    OK(clEnqueueWriteBufferRect(command->queue, to->buffer, CL_FALSE,
                                SIZES(BYTES(columns.first), rows.first, 0), SIZES(0, 0, 0),
                                SIZES(BYTES(columns.words), rows.words, 1), BYTES(pitch), 0, 0, 0,
                                values, ORDER(command)));
    for (size_t row = 0; row < rows.words; row++)
        memcpy(to->model + (rows.first + row) * pitch + columns.first, values + row * columns.words,
               BYTES(columns.words));
}

static void fill_some(struct command *command, const struct view *to, const struct view *from)
{
    struct span span = span_within(to->words);
    cl_uint value = next_random();
    OK(clEnqueueFillBuffer(command->queue, to->buffer, &value, sizeof value, BYTES(span.first),
                           BYTES(span.words), ORDER(command)));
    for (size_t i = 0; i < span.words; i++)
        to->model[span.first + i] = value;
}

static void map_some(struct command *command, const struct view *to, const struct view *from)
{
    open_gate();
    struct span span = span_within(to->words);
    cl_map_flags flags = below(2) ? CL_MAP_READ : CL_MAP_READ | CL_MAP_WRITE;
    cl_int status;
    cl_uint *mapped =
        clEnqueueMapBuffer(command->queue, to->buffer, CL_TRUE, flags, BYTES(span.first),
                           BYTES(span.words), ORDER(command), &status);
    OK(status);
    assert_words_equal(mapped, to->model + span.first, span.words);
    for (size_t i = 0; (flags & CL_MAP_WRITE) && i < span.words; i += 3)
        mapped[i] = to->model[span.first + i] = next_random();
    command->done = event_slot();
    OK(clEnqueueUnmapMemObject(command->queue, to->buffer, mapped, 0, NULL, command->done));
}

static size_t launch_within(struct command *command, cl_kernel kernel, size_t words)
{
    size_t items = GROUP * (4 + below(words / GROUP - 3));
    OK(clEnqueueNDRangeKernel(command->queue, kernel, 1, NULL, &items, SIZES(GROUP),
                              ORDER(command)));
    return items;
}

static void advance_some(struct command *command, const struct view *to, const struct view *from)
{
    set_arguments(run.advance, "b", to->buffer);
    advance_on_host(to->model, launch_within(command, run.advance, to->words));
}

static void halve_some(struct command *command, const struct view *to, const struct view *from)
{
    set_arguments(run.halve_if_even, "b", to->buffer);
    size_t items = launch_within(command, run.halve_if_even, to->words);
    for (size_t i = 0; i < items; i++)
        to->model[i] /= to->model[i] % 2 ? 1 : 2;
}

static size_t lesser_size(const struct view *a, const struct view *b)
{
    return a->words < b->words ? a->words : b->words;
}

static void add_some(struct command *command, const struct view *to, const struct view *from)
{
    set_arguments(run.add_reversed, "bb", to->buffer, from->buffer);
    size_t items = launch_within(command, run.add_reversed, lesser_size(to, from));
    for (size_t i = 0; i < items; i++)
        to->model[i] += from->model[items - 1 - i];
}

static void copy_some(struct command *command, const struct view *to, const struct view *from)
{
    size_t words = 1 + below(lesser_size(to, from));
    size_t source = below(from->words - words + 1), target = below(to->words - words + 1);
    OK(clEnqueueCopyBuffer(command->queue, from->buffer, to->buffer, BYTES(source), BYTES(target),
                           BYTES(words), ORDER(command)));
    memcpy(to->model + target, from->model + source, BYTES(words));
}

static void read_some(struct command *command, const struct view *to, const struct view *from)
{
    struct span span = span_within(from->words);
    struct pending_read *read = &run.reads[run.read_count++];
    *read = (struct pending_read){random_words(span.words), random_words(span.words), span.words};
    memcpy(read->expected, from->model + span.first, BYTES(span.words));
    OK(clEnqueueReadBuffer(command->queue, from->buffer, CL_FALSE, BYTES(span.first),
                           BYTES(span.words), read->seen, ORDER(command)));
}

/* Some rows go into the image, and others come out. */
static void pass_through_image(struct command *command, const struct view *to,
                               const struct view *from)
{
    wait_for(command, run.image_used);
    size_t most = lesser_size(to, from) < PAGE ? lesser_size(to, from) : PAGE;
    struct span in = span_within(most / IMAGE_WIDTH), out = span_within(most / IMAGE_WIDTH);
    OK(clEnqueueCopyBufferToImage(command->queue, from->buffer, run.image, 0, SIZES(0, in.first, 0),
                                  SIZES(IMAGE_WIDTH, in.words, 1), command->wait_count,
                                  command->wait_count ? command->waits : NULL, NULL));
    OK(clEnqueueCopyImageToBuffer(command->queue, run.image, to->buffer, SIZES(0, out.first, 0),
                                  SIZES(IMAGE_WIDTH, out.words, 1), 0, ORDER(command)));
    memcpy(run.pixels + in.first * IMAGE_WIDTH, from->model, BYTES(in.words * IMAGE_WIDTH));
    memcpy(to->model, run.pixels + out.first * IMAGE_WIDTH, BYTES(out.words * IMAGE_WIDTH));
    run.image_used = *command->done;
}

/* So many single words that the holders are defragmented. */
static void scatter_words(struct command *command, const struct view *to, const struct view *from)
{
    cl_uint *values = random_words(SCATTERED);
    OK(clEnqueueBarrierWithWaitList(command->queue, command->wait_count,
                                    command->wait_count ? command->waits : NULL, NULL));
    for (size_t i = 0, count = below(4) ? 4 : SCATTERED; i < count; i++) {
        size_t at = below(to->words), source = below(from->words), way = below(4);
        if (way == 0)
            OK(clEnqueueCopyBuffer(command->queue, from->buffer, to->buffer, BYTES(source),
                                   BYTES(at), BYTES(1), NO_EVENTS));
        else if (way == 1)
            OK(clEnqueueFillBuffer(command->queue, to->buffer, values, BYTES(1), BYTES(at),
                                   BYTES(1), NO_EVENTS));
        else
            OK(clEnqueueWriteBuffer(command->queue, to->buffer, CL_FALSE, BYTES(at), BYTES(1),
                                    &values[i], NO_EVENTS));
        to->model[at] = way == 0 ? from->model[source] : values[way == 1 ? 0 : i];
    }
    OK(clEnqueueMarkerWithWaitList(command->queue, 0, NULL, command->done));
}

static const struct action {
    void (*enqueue)(struct command *command, const struct view *to, const struct view *from);
    bool writes, reads;
} actions[] = {
    {write_some, true, false}, {write_columns, true, false},     {fill_some, true, false},
    {map_some, true, false},   {advance_some, true, false},      {halve_some, true, false},
    {add_some, true, true},    {add_some, true, true},           {copy_some, true, true},
    {read_some, false, true},  {pass_through_image, true, true}, {scatter_words, true, true},
};

static void enqueue_random_command(void)
{
    const struct action *action = &actions[below(COUNT(actions))];
    size_t target = below(ROOTS), source = (target + 1 + below(ROOTS - 1)) % ROOTS;
    struct root *written = &run.roots[target], *read = &run.roots[source];
    struct command command = {.queue_number = below(QUEUES), .done = event_slot()};
    command.queue = run.queues[command.queue_number];
    if (below(8) == 0) {
        open_gate();
        run.gate = new_user_event();
        wait_for(&command, run.gate);
    }
    if (action->reads)
        wait_for(&command, read->last_write);
    if (action->writes) {
        wait_for(&command, written->last_write);
        for (size_t i = 0; i < QUEUES; i++)
            wait_for(&command, written->last_reads[i]);
    }
    const struct view *to = &written->views[below(VIEWS)], *from = &read->views[below(VIEWS)];
    action->enqueue(&command, to, from);
    if (action->reads)
        read->last_reads[command.queue_number] = *command.done;
    if (action->writes)
        written->last_write = *command.done;
}

static void make_root(struct root *root)
{
    static const cl_mem_flags kinds[] = {CL_MEM_USE_HOST_PTR, CL_MEM_COPY_HOST_PTR,
                                         CL_MEM_COPY_HOST_PTR | CL_MEM_ALLOC_HOST_PTR};
    size_t size = PAGES * run.page;
    /* Memory from malloc is aligned too badly to be shared. */
    cl_uint *host = random_words(size + 4) + 4 * below(2),
            *model = memcpy(random_words(size), host, BYTES(size));
    cl_mem whole = buffer_with(kinds[below(COUNT(kinds))], size, host);
    *root = (struct root){.views = {{whole, model, size}}};
    for (size_t i = 1; i < VIEWS; i++) {
        struct span pages = span_within(PAGES);
        size_t first = pages.first * run.page, words = pages.words * run.page - below(100);
        root->views[i] = (struct view){sub_buffer(whole, first, words), model + first, words};
    }
}

static void run_sequence(unsigned seed)
{
    run.seed = seed;
    run.read_count = 0;
    for (size_t i = 0; i < ROOTS; i++)
        make_root(&run.roots[i]);
    cl_uint *pixels = random_words(PAGE);
    run.pixels = memcpy(random_words(PAGE), pixels, BYTES(PAGE));
    run.image_used = NULL;
    run.image = clCreateImage(
        cl.context, below(2) ? CL_MEM_USE_HOST_PTR : CL_MEM_COPY_HOST_PTR,
        &(cl_image_format){CL_RGBA, CL_UNSIGNED_INT8},
        &(cl_image_desc){CL_MEM_OBJECT_IMAGE2D, IMAGE_WIDTH, .image_height = PAGE / IMAGE_WIDTH},
        pixels, NULL);
    for (size_t i = 0; i < COMMANDS; i++)
        enqueue_random_command();
    open_gate();
    for (size_t i = 0; i < QUEUES; i++)
        OK(clFinish(run.queues[i]));
    for (size_t i = 0; i < run.read_count; i++)
        assert_words_equal(run.reads[i].seen, run.reads[i].expected, run.reads[i].words);
    for (size_t i = 0; i < ROOTS; i++)
        assert_holds(run.roots[i].views[0].buffer, run.roots[i].views[0].model, PAGES * run.page);
    OK(clReleaseMemObject(run.image));
}

/* Larger buffers get fewer sequences. */
static void run_sequences(size_t page, unsigned fewer)
{
    run.page = page;
    const char *asked = getenv("YOKECL_TEST_SEQUENCES");
    unsigned long sequences = asked ? strtoul(asked, NULL, 10) : 100;
    sequences = (sequences + fewer - 1) / fewer;
    asked = getenv("YOKECL_TEST_SEED");
    unsigned first = asked ? strtoul(asked, NULL, 10) : 0;
    for (unsigned seed = first; seed - first < sequences; seed++) {
        /* A fresh context, so that a long run does not fill memory. */
        if ((seed - first) % (100 / fewer) == 0) {
            alarm(JOB_SECONDS);
            close_client();
            open_client();
            for (size_t i = 0; i < QUEUES; i++)
                run.queues[i] = new_queue(0);
            run.advance = kernel_from("common.cl", "advance");
            run.add_reversed = kernel_from("common.cl", "add_reversed");
            run.halve_if_even = kernel_from("common.cl", "halve_if_even");
        }
        run_sequence(seed);
    }
}

static void random_commands_equal_the_host_model(void)
{
    run_sequences(PAGE, 1);
}

static void so_they_do_where_copies_are_staged(void)
{
    run_sequences((size_t)64 * PAGE, 10);
}

int main(int count, char **arguments)
{
    static const struct team three = {"three members", .members = 3, .shared = 2,
                                      .ratios = {"1", "2"}, .settings = "type: gpu"};
    static const struct team slow_pair = {"two private members with random delays", .members = 2,
                                          .altered = true};
    static const struct team slow_three = {"a shared and two private members with random delays",
                                           .members = 3, .shared = 1, .altered = true};
    setenv("DELAY_SEED", "1", false);
    static const struct team cramped = {"two members with little memory", .members = 2,
                                        .altered = true, .memory_limit = "12 KiB"};
    static const struct team cramped_gpus = {"two GPUs with little memory", .members = 2,
                                             .gpus = "1,1", .memory_limit = "12 KiB"};
    static const struct team windowed = {"three members with windows", .members = 3, .shared = 2,
                                         .memory_limit = "40 KiB", .settings = "windows: always"};
    static const struct team *const teams[] = {
        &private_pair, &shared_pair, &mixed_pair, &three,   &slow_pair,
        &slow_three,   &two_vendors, &gpu_pair,   &cramped, &cramped_gpus,
        &windowed,     &users_team,  NULL};
    static const struct scenario scenario = {SCENARIO(random_commands_equal_the_host_model),
                                             .split = {"advance", "add_reversed", "halve_if_even"}};
    add_scenarios(&scenario, 1, teams);
    static const struct team one_gpu = {
        "one slow GPU", .members = 1, .gpus = "1", .split = "auto",
        .pacing = {"PACED_LINK_RATE=3e8", "PACED_ITEM_SECONDS=1e-8"}};
    static const struct team two_gpus = {
        "two slow GPUs", .members = 2, .gpus = "1,0.5",
        .pacing = {"PACED_LINK_RATE=3e8", "PACED_ITEM_SECONDS=1e-8"}};
    static const struct team small_gpus = {
        "two slow and small GPUs", .members = 2, .gpus = "1,0.5", .settings = "capacity: host",
        .pacing = {"PACED_LINK_RATE=3e8", "PACED_ITEM_SECONDS=1e-8", "PACED_MEMORY_BYTES=700000"}};
    static const struct team *const one[] = {&one_gpu, NULL};
    static const struct team *const two[] = {&two_gpus, &small_gpus, NULL};
    static const struct scenario staged[] = {
        {SCENARIO(so_they_do_where_copies_are_staged)},
        {SCENARIO(so_they_do_where_copies_are_staged), .split = {"advance", "add_reversed"}}};
    add_scenarios(&staged[0], 1, one);
    add_scenarios(&staged[1], 1, two);
    return run_added_tests(count, arguments);
}
