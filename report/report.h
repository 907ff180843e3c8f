/* Counters, and the JSON report made from them. Safe on any thread. */
#pragma once

#include "base/grid.h"
#include "report/reasons.h"

#include <stdbool.h>
#include <stddef.h>

struct yk_report;
struct yk_kernel_tally; /* lives as long as its report */

struct yk_report *yk_report_new(void);
void yk_report_free(struct yk_report *report);

/* Members are numbered in the order of these calls, which precede all counting. */
bool yk_report_add_member(struct yk_report *report, const char *name, const char *device,
                          bool shared);
void yk_report_count_step(struct yk_report *report, size_t member, uint64_t bytes_in,
                          uint64_t bytes_out, double busy_seconds);
void yk_report_count_memory(struct yk_report *report, size_t member, uint64_t peak_bytes,
                            uint64_t evicted_bytes); /* both so far */

/* The tally for all kernels of that name; NULL if memory ran out. */
struct yk_kernel_tally *yk_report_kernel(struct yk_report *report, const char *name);

struct yk_launch_count {
    uint64_t groups[YK_MAX_MEMBERS], group_size;
    const char *whole_because; /* NULL for a split launch */
};

/* Counts a launch; and takes that count back, for one that ran otherwise. A NULL tally counts
 * nothing. */
void yk_report_count_launch(struct yk_report *report, struct yk_kernel_tally *tally,
                            const struct yk_launch_count *count);
void yk_report_uncount_launch(struct yk_report *report, struct yk_kernel_tally *tally,
                              const struct yk_launch_count *count);

/* Summed over members. */
struct yk_computing {
    double seconds, operations;
};

struct yk_launch_cost {
    /* A driver may have compiled during a cold piece. So those count for no more than the kernel's
     * warm pace explains, if it has one. */
    struct yk_computing warm, cold;
    uint64_t bytes_in, bytes_out; /* copied to and from members for its sake */
};

/* Both take a NULL tally. Absences of one kind and limit are summed, with the most that was wanted.
 */
void yk_report_count_cost(struct yk_report *report, struct yk_kernel_tally *tally,
                          const struct yk_launch_cost *cost, bool split);
void yk_report_count_absence(struct yk_report *report, struct yk_kernel_tally *tally, size_t member,
                             const struct yk_absence *absence);

/* One line on why the most costly kernel ran whole, or that nothing was launched. */
void yk_report_main_reason(struct yk_report *report, char *text, size_t size);

/* For `yokecl profile`: the best weights for launches of one size, which have run for that long.
 * The size that has run longest counts. */
void yk_report_advise(struct yk_report *report, struct yk_kernel_tally *tally,
                      const double *weights, double seconds);

/* Writes the report to `pattern`, in which %p stands for the process id. Logs a failure. */
bool yk_report_write(struct yk_report *report, const char *pattern);
