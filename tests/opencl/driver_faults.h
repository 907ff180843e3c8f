/* Puts faults into every call of a driver, as the environment says:
 *   FAILING_CALL     the call that fails, counted from 1
 *   FAILING_NAMES    an extended glob for the functions that count and fail (default: all)
 *   FAILING_DEVICES  a glob for the devices whose calls do (default: all)
 *   FAILING_MODE     once (default); onward: so do the same device's later calls; late: the
 *                    enqueue succeeds, and its event fails, as do that device's later ones;
 *                    hang: its event never ends, and that device's later enqueues fail
 *   DELAY_SEED       if set, calls take up to a millisecond longer at random
 *   DRIVER_TALLY     a file that gets, at exit, the number of calls that counted, and that of the
 *                    memory objects, samplers, programs, kernels and events never released
 */
#pragma once

#include <CL/cl_icd.h>

/* Afterwards the table's functions go through the faults to those that it had before. */
void add_faults(cl_icd_dispatch *calls);
