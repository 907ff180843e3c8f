/* Applies the settings to the devices found, and to a kernel's name. */
#include "base/log.h"
#include "settings/options.h"

#include <fnmatch.h>
#include <string.h>

struct election {
    const struct yk_settings *settings;
    const struct yk_device_facts *devices;
    size_t device_count;
    struct yk_roster *roster;
    const char **reasons;
    bool has_ordinary_device;
};

static bool glob_matches(const struct yk_node *pattern, const char *text)
{
    /* Brackets occur in devices' names, so a name pasted whole matches too. */
    return !pattern || fnmatch(pattern->text, text, FNM_CASEFOLD) == 0 ||
           strcasecmp(pattern->text, text) == 0;
}

static bool is_ordinary(const struct yk_device_facts *device)
{
    return !device->simulated && !device->quirks.superseded && device->type != YK_DEVICE_OTHER;
}

static bool needs_naming(const struct election *election, size_t device)
{
    return election->has_ordinary_device && !is_ordinary(&election->devices[device]);
}

static bool same_uuid(const struct yk_device_facts *a, const struct yk_device_facts *b)
{
    bool meaningful = a->uuid[strspn(a->uuid, "0-")] != 0;
    return meaningful && strcasecmp(a->uuid, b->uuid) == 0;
}

/* Devices of one driver are distinct even where they share an address, as partitions of a GPU do.
 * Two drivers may give one GPU different UUIDs, so either kind of identity is enough. */
static bool same_hardware(const struct yk_device_facts *a, const struct yk_device_facts *b)
{
    if (a->type == YK_DEVICE_CPU || b->type == YK_DEVICE_CPU ||
        (strcmp(a->driver, b->driver) == 0 && strcmp(a->platform, b->platform) == 0))
        return false;
    return same_uuid(a, b) ||
           (a->pci_address[0] && strcasecmp(a->pci_address, b->pci_address) == 0);
}

static bool is_member(const struct yk_roster *roster, size_t device)
{
    for (size_t i = 0; i < roster->count; i++) {
        if (roster->members[i].device == device)
            return true;
    }
    return false;
}

/* Why the device cannot join now, or NULL. */
static const char *obstacle(const struct election *election, size_t device)
{
    const struct yk_roster *roster = election->roster;
    const struct yk_device_facts *facts = &election->devices[device];
    if (facts->unusable)
        return facts->unusable;
    if (is_member(roster, device))
        return "an earlier entry took it";
    for (size_t i = 0; i < roster->count; i++) {
        if (same_hardware(facts, &election->devices[roster->members[i].device]))
            return "already a member through another driver";
    }
    return roster->count == YK_MAX_MEMBERS ? "there is no room for more members" : NULL;
}

static struct yk_member_choice *admit(struct election *election, size_t device, const char *reason)
{
    if (election->reasons)
        election->reasons[device] = reason;
    struct yk_member_choice *member = &election->roster->members[election->roster->count++];
    *member = (struct yk_member_choice){.device = device, .ratio = -1, .memory = YK_MEMORY_AUTO};
    return member;
}

static bool outranks(const struct yk_device_facts *a, const struct yk_device_facts *b)
{
    static const int rank[] = {[YK_DEVICE_GPU] = 3,
                               [YK_DEVICE_ACCELERATOR] = 2,
                               [YK_DEVICE_CPU] = 1,
                               [YK_DEVICE_OTHER] = 0};
    if (a->simulated != b->simulated)
        return b->simulated;
    if (a->quirks.superseded != b->quirks.superseded)
        return b->quirks.superseded;
    if (a->type != b->type)
        return rank[a->type] > rank[b->type];
    if (a->integrated != b->integrated)
        return b->integrated;
    uint64_t a_size = (uint64_t)yk_cores_of(a) * (a->megahertz ? a->megahertz : 1);
    uint64_t b_size = (uint64_t)yk_cores_of(b) * (b->megahertz ? b->megahertz : 1);
    return a_size != b_size ? a_size > b_size : a->memory_bytes > b->memory_bytes;
}

static void choose_by_default(struct election *election)
{
    const struct yk_device_facts *devices = election->devices;
    const struct yk_device_facts *cpu = NULL;
    for (size_t i = 0; i < election->device_count; i++) {
        if (devices[i].type == YK_DEVICE_CPU && !devices[i].unusable &&
            !needs_naming(election, i) && (!cpu || outranks(&devices[i], cpu)))
            cpu = &devices[i];
    }
    for (size_t i = 0; i < election->device_count; i++) {
        if (obstacle(election, i) || needs_naming(election, i) ||
            (devices[i].type == YK_DEVICE_CPU && &devices[i] != cpu))
            continue;
        if (!election->has_ordinary_device)
            admit(election, i, "there is nothing else");
        else if (&devices[i] == cpu)
            admit(election, i, "one CPU device joins by default");
        else
            admit(election, i, "every GPU and accelerator joins by default");
    }
}

static bool fits(const struct yk_match *match, const struct yk_device_facts *device)
{
    return (match->type == YK_UNSET || match->type == (int)device->type) &&
           glob_matches(match->platform, device->platform) &&
           glob_matches(match->device, device->name);
}

/* The entry's device; or the number of devices, and then perhaps why one that fits is out. */
static size_t find_device(const struct election *election, const struct yk_match *match,
                          const char **why_not)
{
    bool names_it = match->platform || match->device || match->index != YK_UNSET;
    int seen = 0;
    for (size_t i = 0; i < election->device_count; i++) {
        if (!fits(match, &election->devices[i]))
            continue;
        if (match->index != YK_UNSET && seen++ != match->index)
            continue;
        if (!names_it && needs_naming(election, i))
            continue;
        *why_not = obstacle(election, i);
        if (!*why_not)
            return i;
    }
    return election->device_count;
}

static void warn_unmatched(const struct election *election, const struct yk_device_entry *entry,
                           const char *why_not)
{
    char found[3072] = "";
    for (size_t i = 0; i < election->device_count; i++) {
        const struct yk_device_facts *device = &election->devices[i];
        size_t used = strlen(found);
        snprintf(found + used, sizeof found - used,
                 "\n  {type: %s, platform: \"%s\", device: \"%s\"}",
                 yk_device_type_name(device->type), device->platform, device->name);
    }
    yk_warn("%s:%zu:%zu: entry %s%smatches no device%s%s%s. Devices found:%s",
            election->settings->path, entry->at.line, entry->at.column,
            entry->name ? entry->name->text : "", entry->name ? " " : "",
            why_not ? " that can join (" : "", why_not ? why_not : "", why_not ? ")" : "",
            found[0] ? found : " none");
}

static void choose_by_entries(struct election *election)
{
    const struct yk_device_entry *entries = election->settings->devices.items;
    for (size_t i = 0; i < election->settings->devices.count; i++) {
        const char *why_not = NULL;
        size_t device = find_device(election, &entries[i].match, &why_not);
        if (device == election->device_count) {
            warn_unmatched(election, &entries[i], why_not);
            continue;
        }
        struct yk_member_choice *member = admit(election, device, "an entry of devices takes it");
        member->ratio = entries[i].ratio.weight;
        member->memory = (enum yk_memory_mode)entries[i].memory;
        member->memory_limit = entries[i].memory_limit.bytes;
        if (entries[i].name)
            snprintf(member->name, sizeof member->name, "%s", entries[i].name->text);
    }
}

static size_t find_member(const struct yk_roster *roster, const char *name)
{
    size_t i = 0;
    while (i < roster->count && strcasecmp(roster->members[i].name, name) != 0)
        i++;
    return i;
}

/* An entry keeps its name even when it matched nothing, so that its ratios go to no other. */
static bool name_is_taken(const struct election *election, const char *name)
{
    const struct yk_device_entry *entries = election->settings->devices.items;
    for (size_t i = 0; i < election->settings->devices.count; i++) {
        if (entries[i].name && strcasecmp(entries[i].name->text, name) == 0)
            return true;
    }
    return find_member(election->roster, name) < election->roster->count;
}

static void give_default_name(const struct election *election, struct yk_member_choice *member)
{
    const char *type = yk_device_type_name(election->devices[member->device].type);
    char name[sizeof member->name];
    snprintf(name, sizeof name, "%s", type);
    for (unsigned number = 2; name_is_taken(election, name); number++)
        snprintf(name, sizeof name, "%s%u", type, number);
    memcpy(member->name, name, sizeof name);
}

static void pick_lead(const struct election *election)
{
    struct yk_roster *roster = election->roster;
    bool any_works = false;
    for (size_t i = 0; i < roster->count; i++)
        any_works |= roster->members[i].ratio != 0;
    if (roster->count && !any_works) {
        yk_warn("%s: every member found has a ratio of 0, so the ratios are ignored",
                election->settings->path);
        for (size_t i = 0; i < roster->count; i++)
            roster->members[i].ratio = -1;
    }
    for (size_t i = 0; i < roster->count; i++) {
        const struct yk_member_choice *member = &roster->members[i];
        const struct yk_member_choice *lead = &roster->members[roster->lead];
        if (member->ratio != 0 && (lead->ratio == 0 || outranks(&election->devices[member->device],
                                                                &election->devices[lead->device])))
            roster->lead = i;
    }
}

static const char *why_left_out(const struct election *election, size_t device)
{
    const char *reason = obstacle(election, device);
    if (reason)
        return reason;
    if (needs_naming(election, device) && election->devices[device].quirks.superseded)
        return "its driver is superseded, so it joins only by name";
    if (needs_naming(election, device))
        return "simulators, software GPUs and custom devices join only by name";
    return election->settings->devices.count ? "no entry of devices takes it"
                                             : "only one CPU device joins by default";
}

void yk_settings_choose(const struct yk_settings *settings, const struct yk_device_facts *devices,
                        size_t device_count, struct yk_roster *roster, const char **reasons)
{
    locale_t previous = uselocale(settings->plain_locale);
    struct election election = {settings, devices, device_count, roster, reasons, false};
    *roster = (struct yk_roster){0};
    for (size_t i = 0; i < device_count; i++)
        election.has_ordinary_device |= !devices[i].unusable && is_ordinary(&devices[i]);

    if (settings->devices.count)
        choose_by_entries(&election);
    else
        choose_by_default(&election);
    for (size_t i = 0; i < roster->count; i++) {
        if (!roster->members[i].name[0])
            give_default_name(&election, &roster->members[i]);
    }
    pick_lead(&election);
    for (size_t i = 0; reasons && i < device_count; i++) {
        if (!is_member(roster, i))
            reasons[i] = why_left_out(&election, i);
    }
    uselocale(previous);
}

/* Ratios that give work only to absent members leave the policy as it is. */
static void apply_ratios(const struct yk_list *list, const struct yk_roster *roster,
                         struct yk_kernel_policy *policy)
{
    struct yk_kernel_policy own = {.split = policy->split};
    const struct yk_ratio *ratios = list->items;
    for (size_t i = 0; i < list->count; i++) {
        size_t member = find_member(roster, ratios[i].member->text);
        if (member < roster->count) {
            own.ratios[member] = ratios[i].weight;
            own.has_ratios |= ratios[i].weight > 0;
        }
    }
    if (own.has_ratios)
        *policy = own;
}

static const struct yk_kernel_entry *entry_for(const struct yk_settings *settings,
                                               const char *kernel)
{
    locale_t previous = uselocale(settings->plain_locale);
    const struct yk_kernel_entry *entries = settings->kernels.items;
    size_t i = 0;
    while (i < settings->kernels.count && !glob_matches(entries[i].match, kernel))
        i++;
    uselocale(previous);
    return i < settings->kernels.count ? &entries[i] : NULL;
}

struct yk_kernel_policy yk_settings_policy(const struct yk_settings *settings,
                                           const struct yk_roster *roster, const char *kernel)
{
    struct yk_kernel_policy policy = {.split = (enum yk_split_mode)settings->split};
    for (size_t i = 0; i < roster->count; i++) {
        if (roster->members[i].ratio > 0) {
            policy.ratios[i] = roster->members[i].ratio;
            policy.has_ratios = true;
        }
    }
    const struct yk_kernel_entry *entry = entry_for(settings, kernel);
    if (entry && entry->split != YK_UNSET)
        policy.split = (enum yk_split_mode)entry->split;
    if (entry) {
        locale_t previous = uselocale(settings->plain_locale);
        apply_ratios(&entry->ratios, roster, &policy);
        uselocale(previous);
    }
    return policy;
}

const struct yk_directive_source *yk_settings_access(const struct yk_settings *settings,
                                                     const char *kernel, size_t *count)
{
    const struct yk_kernel_entry *entry = entry_for(settings, kernel);
    *count = entry ? entry->access.count : 0;
    return entry ? entry->access.items : NULL;
}
