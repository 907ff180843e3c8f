/* Tables: the buffers whose contents a launch's footprints depend on. A directive may name one; the
 * others hold indices, and are looked into once they seem to stay as they are. Under the lock. */
#pragma once

#include "icd/queue/launch.h"

/* Brings them to the host, and sets the launch's `tables` and its shape's `contents`. */
enum yk_progress yk_launch_fetch_tables(struct yk_launch *launch, struct yk_planner *planner);
