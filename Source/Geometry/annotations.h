/* What a file says of a volume that its voxels cannot: the names of its segments, where they
 * overlap, and whether it has a handedness. tg_volume is public and cannot grow, so these are kept
 * beside it, until it is freed. A copy of the volume has none. */
#ifndef TG_GEOMETRY_ANNOTATIONS_H
#define TG_GEOMETRY_ANNOTATIONS_H

#include "Geometry/volume.h"

/* Voxels `from` up to but not including `to` of one row. */
typedef struct tg__voxel_run {
    int64_t row;
    int32_t from, to;
} tg__voxel_run;

typedef struct tg__named_label {
    int64_t value;   /* in the voxels */
    int64_t number;  /* by which it is asked for: the value, unless tg__segments_match changed it */
    char *name;      /* UTF-8; may be NULL */
    GArray *covered; /* runs of its voxels that hold a higher value */
} tg__named_label;

typedef struct tg__annotations {
    GPtrArray *segments;   /* by value */
    bool lacks_handedness; /* an image stack or raw voxels, which may be a mirror image */
    bool is_cropped;       /* a Segmentation whose source's grid is not known */
} tg__annotations;

/* NULL if the volume has none. */
const tg__annotations *tg__annotations_of(const tg_volume *volume);

/* Makes them if need be. */
tg__annotations *tg__annotate(const tg_volume *volume);
void tg__annotations_drop(const tg_volume *volume);

bool tg__volume_lacks_handedness(const tg_volume *volume);

/* Adds the segment if it is new. `name` (may be NULL) is UTF-8 or else Latin-1. */
tg__named_label *tg__segment_add(tg__annotations *annotations, int64_t value, const char *name);

/* Sets a run of a TG_UINT8 or TG_UINT16 volume to a segment's value. Where segments overlap the
 * highest value shows, and the others are noted as covered. For one thread at a time. */
void tg__segment_paint(tg_volume *volume, tg__annotations *annotations, tg__voxel_run run,
                       int value);

/* Adds a note to the volume if its segments overlap. */
void tg__segments_note_overlap(tg_volume *volume);

/* Labels that were drawn on a stack's images have no log to give them its handedness. If one of the
 * two is the other's grid with its rows reversed, and states none, it takes the other's grid. */
void tg__share_handedness(tg_volume *one, tg_volume *other);

/* Reverses the order of the voxels along an axis, with all that goes with them. */
void tg__volume_flip(tg_volume *volume, int axis);

#endif
