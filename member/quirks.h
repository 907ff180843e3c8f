/* What no query or probe tells of a driver. */
#pragma once

#include "base/device_facts.h"

/* Sets the quirks of a device whose vendor, names and type are known. */
void yk_find_quirks(struct yk_device_facts *facts);
