/* What each piece of a launch touches in each of its buffers. Pure. */
#pragma once

#include "base/cut.h"
#include "base/key.h"
#include "base/lists.h"
#include "datamove/buffer.h"
#include "datamove/tier.h"

#define YK_CACHED_LAYOUTS 16

/* An argument that is a buffer, a sub-buffer or an image. */
struct yk_view {
    struct yk_buffer *buffer;
    size_t index; /* of that among the launch's buffers */
    const struct yk_region *bytes;
    const char *name;
    bool written;
};

/* A launch, as far as planning goes. */
struct yk_shape {
    struct yk_grid grid;
    struct yk_view *views;
    struct yk_buffer **buffers; /* each once, however many arguments view it */
    size_t view_count, buffer_count;
    struct yk_key key;        /* of all that footprints depend on, */
    struct yk_key contents;   /* but for what buffers hold */
    struct yk_layout **cache; /* the kernel's YK_CACHED_LAYOUTS */
    /* Adds to a footprint per buffer. Returns false if memory ran out. */
    bool (*add_footprints)(const struct yk_shape *shape, const struct yk_box *box,
                           struct yk_footprint *sums);
    /* The same. It is asked only if slices may talk. */
    bool (*find_lists)(const struct yk_shape *shape, struct yk_lists *lists);
};

struct yk_piece {
    size_t member;
    struct yk_box box;
};

struct yk_touch {
    struct yk_region need;      /* to be current beforehand: read, or only perhaps written */
    struct yk_region changed;   /* and by no other place */
    struct yk_region contested; /* changed in a private copy and elsewhere too, so to be merged */
    bool is_input;              /* it only reads, and about as much as `need` */
};

struct yk_layout {
    struct yk_key key;
    unsigned references;
    bool is_known;                       /* it has been taken from the cache again */
    char unsafe_because[YK_REASON_SIZE]; /* empty if the members can run side by side */
    bool synchronises;                   /* so the order of its pieces might matter */
    bool awaits;                         /* and its groups may have to run at once */
    bool independent;                    /* nor does any member touch what another changes */
    uint64_t overruns;                   /* a bit for each buffer that it writes past the end of */
    struct yk_verdict *verdicts;         /* per buffer; NULL where nothing is to be merged */
    struct yk_stakes *stakes;            /* NULL unless the outcome has to be checked */
    size_t piece_count, buffer_count;
    struct yk_touch *touches;
    struct yk_piece pieces[]; /* each one box, in the order of the cut */
};

/* From the kernel's cache, where it stays until many others have been asked for. `pieces` has an
 * entry per slice, or is NULL to leave the slices whole. NULL if memory ran out. */
struct yk_layout *yk_layout_of(const struct yk_shape *shape, const struct yk_cut *cut,
                               const struct yk_pieces *pieces);
void yk_layout_release(struct yk_layout *layout);

/* A new one, of a single piece, which no cache has. Any thread. NULL if memory ran out. */
struct yk_layout *yk_layout_of_box(const struct yk_shape *shape, size_t member,
                                   const struct yk_box *box);

uint32_t yk_layout_members(const struct yk_layout *layout);

static inline struct yk_touch *yk_layout_touch(const struct yk_layout *layout, size_t piece,
                                               size_t buffer)
{
    return &layout->touches[piece * layout->buffer_count + buffer];
}
