/* yokecl devices */
#include "base/log.h"
#include "cli/commands.h"
#include "member/abilities.h"
#include "report/json.h"

#include <stdlib.h>
#include <string.h>

struct listing {
    const struct yk_device_facts *facts;
    const char *reason;
    const struct yk_member_choice *member; /* NULL for a device that is left out */
    bool lead;
    const char *memory;
    const struct yk_vendor_device *vendor;
    double share; /* of the work, from 0 to 1; negative when it is measured */
};

static struct listing list_device(const struct yk_discovery *found, const struct yk_roster *roster,
                                  size_t device, const char *reason)
{
    struct listing listing = {
        .facts = &found->facts[device], .reason = reason, .vendor = &found->devices[device]};
    double all_ratios = 0;
    for (size_t i = 0; i < roster->count; i++) {
        all_ratios += roster->members[i].ratio;
        if (roster->members[i].device == device) {
            listing.member = &roster->members[i];
            listing.lead = i == roster->lead;
        }
    }
    if (listing.member) {
        bool shared =
            yk_device_shares_memory(&found->devices[device], listing.facts, listing.member->memory);
        listing.memory = shared ? "shared" : "private";
        listing.share = listing.member->ratio < 0 ? -1 : listing.member->ratio / all_ratios;
    }
    return listing;
}

static void print_hidden(const struct yk_vendor_device *lead)
{
    enum {
        INDENT = 13,
        WIDTH = 100
    };
    char *names = yk_device_hidden_features(lead), *rest = names;
    int column = printf("%-*s", INDENT, "    hidden");
    for (const char *name; (name = strsep(&rest, " ")) && *name;) {
        if (column + (int)strlen(name) >= WIDTH)
            column = printf("\n%*s", INDENT, "") - 1;
        column += printf(" %s", name);
    }
    puts(!names ? " unknown" : column == INDENT ? " nothing" : "");
    free(names);
}

static bool describe_hidden(cJSON *object, const struct yk_vendor_device *lead)
{
    char *names = yk_device_hidden_features(lead), *rest = names;
    cJSON *list = cJSON_AddArrayToObject(object, "hidden");
    bool whole = names && list;
    for (const char *name; whole && (name = strsep(&rest, " ")) && *name;)
        whole = cJSON_AddItemToArray(list, cJSON_CreateString(name));
    free(names);
    return whole;
}

static void print_listing(const struct listing *listing)
{
    const struct yk_device_facts *facts = listing->facts;
    printf("%s\n", facts->name);
    printf("    platform  %s (%s)\n", facts->platform, facts->driver);
    printf("    type      %s, %u compute unit%s, %.1f GiB\n", yk_device_type_name(facts->type),
           facts->compute_units, facts->compute_units == 1 ? "" : "s",
           (double)facts->memory_bytes / (1 << 30));
    if (!listing->member) {
        printf("    member    no: %s\n", listing->reason);
        return;
    }
    printf("    member    yes, as \"%s\"%s: %s\n", listing->member->name,
           listing->lead ? " (the lead)" : "", listing->reason);
    if (listing->share < 0)
        printf("    ratio     by measured throughput\n");
    else
        printf("    ratio     %g (%.1f%%)\n", listing->member->ratio, 100 * listing->share);
    printf("    memory    %s\n", listing->memory);
    if (listing->lead)
        print_hidden(listing->vendor);
}

static bool describe_member(cJSON *object, const struct listing *listing)
{
    const struct yk_member_choice *member = listing->member;
    return yk_json_add_text(object, "name", member->name) &&
           cJSON_AddBoolToObject(object, "lead", listing->lead) &&
           (member->ratio < 0 ? cJSON_AddNullToObject(object, "ratio")
                              : cJSON_AddNumberToObject(object, "ratio", member->ratio)) &&
           yk_json_add_text(object, "memory", listing->memory) &&
           (!listing->lead || describe_hidden(object, listing->vendor));
}

static bool describe_listing(cJSON *object, const struct listing *listing)
{
    const struct yk_device_facts *facts = listing->facts;
    return yk_json_add_text(object, "device", facts->name) &&
           yk_json_add_text(object, "platform", facts->platform) &&
           yk_json_add_text(object, "driver", facts->driver) &&
           yk_json_add_text(object, "type", yk_device_type_name(facts->type)) &&
           yk_json_add_count(object, "compute_units", facts->compute_units) &&
           yk_json_add_count(object, "memory_bytes", facts->memory_bytes) &&
           cJSON_AddBoolToObject(object, "member", listing->member != NULL) &&
           yk_json_add_text(object, "reason", listing->reason) &&
           (!listing->member || describe_member(object, listing));
}

static bool print_json(const struct yk_discovery *found, const struct yk_roster *roster,
                       const char **reasons)
{
    cJSON *root = cJSON_CreateObject();
    bool whole = yk_json_add_count(root, "format", 1);
    cJSON *devices = cJSON_AddArrayToObject(root, "devices");
    for (size_t i = 0; whole && i < found->count; i++) {
        struct listing listing = list_device(found, roster, i, reasons[i]);
        whole = describe_listing(yk_json_append_object(devices), &listing);
    }
    char *text = whole && devices ? cJSON_Print(root) : NULL;
    cJSON_Delete(root);
    if (!text)
        return false;
    puts(text);
    cJSON_free(text);
    return true;
}

static void print_text(const struct yk_discovery *found, const struct yk_roster *roster,
                       const char **reasons)
{
    for (size_t i = 0; i < found->count; i++) {
        struct listing listing = list_device(found, roster, i, reasons[i]);
        print_listing(&listing);
        putchar('\n');
    }
    printf("Members: %zu of %zu devices found.%s\n", roster->count, found->count,
           roster->count ? "" : " YokeCL offers no device.");
}

int yk_command_devices(int count, char **arguments)
{
    bool json = count == 2 && strcmp(arguments[1], "--json") == 0;
    if (count > 1 && !json)
        return yk_usage_error("the form is 'yokecl devices [--json]'");
    struct yk_settings *settings = yk_load_settings_or_explain(NULL);
    if (!settings)
        return EXIT_FAILURE;

    struct yk_discovery found = {0};
    yk_discover(yk_settings_drivers(settings), &found);
    const char **reasons = calloc(found.count + 1, sizeof *reasons);
    bool printed = reasons != NULL;
    if (reasons) {
        struct yk_roster roster;
        yk_settings_choose(settings, found.facts, found.count, &roster, reasons);
        if (json)
            printed = print_json(&found, &roster, reasons);
        else
            print_text(&found, &roster, reasons);
    }
    if (!printed)
        yk_error("out of memory");
    free(reasons);
    yk_discovery_clear(&found);
    yk_settings_free(settings);
    return printed ? EXIT_SUCCESS : EXIT_FAILURE;
}
