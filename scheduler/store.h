/* Profiles and members as text, to be kept between processes. Pure. See docs/scheduling.md.
 */
#pragma once

#include "scheduler/outlook.h"

#include <stdio.h>

/* A text is this line, and then any number of profiles or members, or an outlook. */
#define YK_STORE_HEADING "yokecl-profile 1\n"

void yk_store_profile(FILE *stream, uint64_t key, const struct yk_profile *profile);
void yk_store_member(FILE *stream, size_t member, const struct yk_member_model *model);
void yk_store_outlook(FILE *stream, const struct yk_outlook *outlook);

/* Fills the zeroed profile that `profile_for` gives for each key; it may give NULL. Lines that are
 * not understood are skipped, and so is a text of another version. */
typedef struct yk_profile *yk_profile_source(uint64_t key, void *context);
void yk_restore_profiles(const char *text, yk_profile_source *profile_for, void *context);
void yk_restore_machine(const char *text, struct yk_machine *machine);
void yk_restore_outlook(const char *text, struct yk_outlook *outlook);
