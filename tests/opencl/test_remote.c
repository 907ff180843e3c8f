/* A PoCL-Remote member, and local drivers that are altered to have its faults.
 * YOKECL_TEST_REMOTE names an installation of PoCL 6.0 with pocld; see scripts/test-remote. */
#include "base/clock.h"
#include "tests/opencl/client.h"

#include <net/if.h>
#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#define PORT "21998"

enum {
    SIDE = 256,
    WORDS = SIDE * SIDE
};

static cl_uint *model;
static cl_mem grids[2];
static unsigned steps;

static void step_on_host(void)
{
    const cl_uint *from = model;
    cl_uint *to = model = random_words(WORDS);
    for (size_t y = 0; y < SIDE; y++) {
        for (size_t x = 0; x < SIDE; x++) {
            const cl_uint *here = from + y * SIDE + x;
            to[y * SIDE + x] = *here + 2 * here[x ? -1 : 0] + 3 * here[x + 1 < SIDE] +
                               5 * here[y ? -SIDE : 0] + 7 * here[y + 1 < SIDE ? SIDE : 0];
        }
    }
}

/* With groups as high as the grid, only a cut between columns is left, and that takes rects. */
static void take_steps(unsigned count, bool by_columns)
{
    if (!model) {
        model = random_words(WORDS);
        grids[0] = buffer_of(model, WORDS);
        grids[1] = random_buffer(WORDS);
    }
    cl_kernel stencil = kernel_from("common.cl", "stencil");
    for (unsigned i = 0; i < count; i++, steps++) {
        set_arguments(stencil, "bbuu", grids[steps % 2], grids[1 - steps % 2], SIDE, SIDE);
        launch(stencil, 2, NULL, SIZES(SIDE, SIDE), by_columns ? SIZES(4, SIDE) : SIZES(SIDE, 4));
    }
    for (unsigned i = 0; i < count; i++)
        step_on_host();
}

static void stencil_by_rows_and_by_columns(void)
{
    take_steps(10, false);
    take_steps(10, true);
    assert_holds(grids[steps % 2], model, WORDS);
}

static void launches_on_a_buffer_and_its_parts(void)
{
    cl_uint *values = random_words(4 * PAGE);
    cl_mem whole = buffer_of(values, 4 * PAGE);
    for (size_t page = 1; page < 4; page++) {
        advance_on_device(whole, 4 * PAGE);
        advance_on_host(values, 4 * PAGE);
        advance_on_device(sub_buffer(whole, page * PAGE, PAGE), PAGE);
        advance_on_host(values + page * PAGE, PAGE);
    }
    assert_holds(whole, values, 4 * PAGE);
}

/* The second time, the disk cache knows. */
static void assert_only_whole_buffers_split(const struct team *team)
{
    for (int run = 0; run < 2; run++) {
        const cJSON *advance =
            kernel_in(run_job(team, launches_on_a_buffer_and_its_parts), "advance");
        assert_int_equal(count_in(advance, "split"), 3);
        assert_true(share_of(advance, "work_groups", 0) && share_of(advance, "work_groups", 1));
    }
}

static void broken_rects_and_sub_buffers_are_found_and_avoided(void)
{
    const struct team team = {"a pair", .members = 2, .altered = true};
    static const char *const devices[] = {"basic*", "pthread*"};
    for (size_t m = 0; m < COUNT(devices); m++) {
        assert_int_equal(run_command(&team, "rm -rf cache").status, 0);
        setenv("BROKEN_RECTS", devices[m], true);
        setenv("BROKEN_VIEWS", devices[m], true);
        assert_split(run_job(&team, stencil_by_rows_and_by_columns), "stencil");
        assert_only_whole_buffers_split(&team);
    }
}

static const char *why_no_server;
static pid_t server;

/* pocld listens on every address, whatever it is told, so it must have no network but its own. */
static const char *enter_own_network(void)
{
    if (!getenv("YOKECL_TEST_REMOTE"))
        return "PoCL-Remote is not installed; scripts/test-remote does that";
    if (unshare(CLONE_NEWNET) != 0 && unshare(CLONE_NEWUSER | CLONE_NEWNET) != 0)
        return "no network namespace can be made";
    struct ifreq loopback = {.ifr_name = "lo", .ifr_flags = IFF_UP};
    int control = socket(AF_INET, SOCK_DGRAM, 0);
    bool up = control >= 0 && ioctl(control, SIOCSIFFLAGS, &loopback) == 0;
    if (control >= 0)
        close(control);
    return up ? NULL : "the namespace's loopback does not come up";
}

static void stop_server(void)
{
    if (server > 0 && kill(server, SIGKILL) == 0)
        waitpid(server, NULL, 0);
    server = 0;
}

static void start_server(const struct team *team)
{
    stop_server();
    server = fork();
    assert_true(server >= 0);
    if (!server) {
        prctl(PR_SET_PDEATHSIG, SIGKILL);
        setenv("POCL_CACHE_DIR", build_path("pocl-remote-cache"), true);
        execlp(
            "sh", "sh", "-c",
            "export POCL_DEVICES=pthread OCL_ICD_VENDORS=\"$YOKECL_TEST_REMOTE/lib/libpocl.so.2\";"
            "exec \"$YOKECL_TEST_REMOTE/bin/pocld\" -a 127.0.0.1 -p " PORT " >server.log 2>&1",
            NULL);
        _exit(EXIT_FAILURE);
    }
    expect_exit(team, 0,
                "until grep -q \":$(printf %X " PORT ") 00000000:0000 0A\" /proc/net/tcp; do "
                "sleep 0.05; done");
}

static const struct team *local_and_remote(void)
{
    static const struct team team = {"a local and a remote member", .members = 2,
                                     .from_user = true};
    if (why_no_server) {
        print_message("skipped: %s\n", why_no_server);
        skip();
    }
    char text[8192];
    snprintf(text, sizeof text,
             "drivers: '%s/lib/libpocl.so.2'\n"
             "devices: [{name: here, match: {index: 0}, ratio: 1},"
             "          {name: there, match: {index: 1}, ratio: 1}]",
             getenv("YOKECL_TEST_REMOTE"));
    write_text("remote.yaml", text);
    setenv("YOKECL_TEST_CONFIG", "remote.yaml", true);
    setenv("POCL_DISCOVERY", "0", true);
    setenv("POCL_CPU_MAX_CU_COUNT", "1", true);
    setenv("POCL_DEVICES", "pthread remote", true);
    setenv("POCL_REMOTE0_PARAMETERS", "127.0.0.1:" PORT "/0", true);
    setenv("POCL_CACHE_DIR", build_path("pocl-remote-cache"), true);
    start_server(&team);
    return &team;
}

static void a_stencil_is_exact_with_a_remote_member(void)
{
    assert_split(run_job(local_and_remote(), stencil_by_rows_and_by_columns), "stencil");
}

static void a_remote_member_sits_out_launches_on_sub_buffers(void)
{
    assert_only_whole_buffers_split(local_and_remote());
}

static void clblast_multiplies_with_a_remote_member(void)
{
    struct result result = expect_exit(local_and_remote(), 0, "\"$BUILD/bench/sgemm\" --size 256");
    assert_has(result.output, "right");
    assert_split(result.report, "XgemmDirectTN");
}

/* Afterwards, what is written anew can be worked on again. */
static void end_the_server_and_read(void)
{
    assert_int_equal(kill(server, SIGKILL), 0);
    uint64_t ended = yk_nanoseconds();
    take_steps(10, false);
    cl_uint *seen = random_words(WORDS);
    cl_int status =
        clEnqueueReadBuffer(cl.queue, grids[steps % 2], CL_TRUE, 0, BYTES(WORDS), seen, NO_EVENTS);
    print_message("the read gave %d, %.1f s after the server ended\n", status,
                  (double)(yk_nanoseconds() - ended) * 1e-9);
    if (status == CL_SUCCESS)
        assert_words_equal(seen, model, WORDS);
    else
        assert_int_equal(status, CL_OUT_OF_RESOURCES);
    model = NULL;
    steps = 0;
    take_steps(2, false);
    assert_holds(grids[0], model, WORDS);
}

static void end_the_server_between_launches(void)
{
    take_steps(4, false);
    assert_holds(grids[0], model, WORDS);
    end_the_server_and_read();
}

static void end_the_server_amid_launches(void)
{
    take_steps(2, false);
    OK(clFinish(cl.queue));
    take_steps(200, false);
    end_the_server_and_read();
}

static void ending_the_server_gives_an_error_or_the_right_result(void)
{
    run_job(local_and_remote(), end_the_server_between_launches);
    run_job(local_and_remote(), end_the_server_amid_launches);
}

int main(int count, char **arguments)
{
    why_no_server = enter_own_network();
    ADD_TEST(broken_rects_and_sub_buffers_are_found_and_avoided);
    ADD_TEST(a_stencil_is_exact_with_a_remote_member);
    ADD_TEST(a_remote_member_sits_out_launches_on_sub_buffers);
    ADD_TEST(clblast_multiplies_with_a_remote_member);
    ADD_TEST(ending_the_server_gives_an_error_or_the_right_result);
    int status = run_added_tests(count, arguments);
    stop_server();
    return status;
}
