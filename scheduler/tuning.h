/* Every tuning constant of the scheduler, with its reason. The second part only derives. */
#pragma once

/* The first launch after a change meets cold caches, and buffers that take turns each move once.
 * The third is the first to show what will recur. */
#define YK_SETTLED_LAUNCHES 3

/* A smaller part of a launch is lost in timing error, and is not worth a member or a change. */
#define YK_LEAST_GAIN 0.015

/* The part of a kernel's time that finding out something may cost. */
#define YK_LEARNING_BUDGET 0.02

/* How long a program is taken to go on, and how long a busy machine may keep a member slow. */
#define YK_HORIZON_SECONDS 0.5

/* A busy machine makes a member up to this much slower, so a closer rival may really be quicker. */
#define YK_DISTURBANCE 1.5

/* One thread wakes another. */
#define YK_HAND_OFF_SECONDS 50e-6

/* A driver compiles a kernel before it first runs it. */
#define YK_COMPILE_SECONDS 50e-3

/* A loop whose length depends on data may be this much longer than the analysis guesses. */
#define YK_GUESS_MARGIN 100

/* More pieces hide less than a sixteenth more of a pipeline, and each needs a footprint. */
#define YK_MOST_PIECES 16

/* Half of the 0.5 s that a piece may keep a display waiting, as work may be uneven. */
#define YK_WATCHDOG_SECONDS 0.25

/* A link, or a core that copies, until it has been timed: about PCIe 3. */
#define YK_NOMINAL_BYTES_PER_SECOND 8e9
#define YK_NOMINAL_LATENCY 10e-6
/* A row of a rect crosses a bus in whole packets. */
#define YK_NOMINAL_ROW_BYTES 512

/* A compute unit until it has been timed: a core runs real kernels at a tenth of its eight lanes,
 * and a GPU's unit runs several work-groups at once at that pace. */
#define YK_OPERATIONS_PER_CYCLE 0.8
#define YK_GROUPS_PER_GPU_UNIT 4

/* Where timings must have no say, as with fixed ratios, a launch of fewer takes about a hand-off.
 */
#define YK_FEW_OPERATIONS 1e5

/* A median of so many samples follows a change that outlasts the settling. */
#define YK_SAMPLE_WINDOW (2 * YK_SETTLED_LAUNCHES + 1)
/* A split until it has been timed: a member is woken and noticed, and so is a copy. */
#define YK_SPLIT_SECONDS (4 * YK_HAND_OFF_SECONDS)
/* A thread may be held up for as long as another compiles. */
#define YK_STALL_SECONDS YK_COMPILE_SECONDS
/* A member that adds this part repays its compiling within the horizon. */
#define YK_USEFUL_PART (YK_COMPILE_SECONDS / YK_HORIZON_SECONDS)
/* A hand-off is more than the budget of anything shorter. */
#define YK_BRIEF_SECONDS (YK_HAND_OFF_SECONDS / YK_LEARNING_BUDGET)
/* A launch long enough to time its members by its own first pieces. */
#define YK_LONG_SECONDS (YK_SETTLED_LAUNCHES * YK_BRIEF_SECONDS)
