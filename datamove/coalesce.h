/* Trades a few more bytes for far fewer copies. Pure. */
#pragma once

#include "base/region.h"

/* Closes the small gaps in `moving`, but only those that `source` holds too. */
bool yk_coalesce(struct yk_region *moving, const struct yk_region *source);
