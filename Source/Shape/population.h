/* What a population has in common before any landmark is placed: its side, and its topology.
 *
 * A piece, cavity, hole or handle is anatomy if most subjects have one of its kind, of about its
 * size, in about its place. Any other is a slip of segmentation. */
#ifndef TG_SHAPE_POPULATION_H
#define TG_SHAPE_POPULATION_H

#include "Shape/subject.h"

/* For a tg__repair_policy that keeps all but specks. `size_mm` points to the root of the area. */
bool tg__is_sizeable(const tg__trait *trait, void *size_mm);

/* A subject's first description. */
typedef struct tg__outline {
    tg_mesh *mesh;  /* even, of a few thousand vertices, and without specks */
    GArray *traits; /* of tg__trait */
    int64_t genus;  /* with its holes capped */
} tg__outline;

/* `out` starts as zeros, and is to be cleared also on failure. */
tg_status tg__outline_of(tg__outline *out, const tg__shape_source *source);
void tg__outline_mirror(tg__outline *outline);
void tg__outline_clear(tg__outline *outline);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(tg__outline, tg__outline_clear)

/* Marks those of the rarer side; with as many of each, those unlike the first. None, if the shapes
 * are too nearly symmetric to have a side. */
tg_status tg__find_mirror_images(bool *is_mirrored, const tg__outline *outlines, size_t count);

/* Whether `outline` is clearly the mirror image of `mean`. */
tg_status tg__is_mirror_image(bool *out, const tg__outline *outline, const tg_mesh *mean);

typedef struct tg__topology {
    const tg__outline *outlines; /* borrowed */
    size_t count;
    tg_transform *poses; /* onto the typical subject; NULL if few enough subjects have any trait */
    double size_mm;      /* the root of that subject's area */
    bool is_spherical;
    size_t template_subject; /* has the shared traits, and the fewest others */
    size_t *missing;         /* for each subject, how many of the template's it lacks */
} tg__topology;

tg_status tg__find_topology(tg__topology *out, const tg__outline *outlines, size_t count);
void tg__topology_clear(tg__topology *topology);

/* Whether a trait of `subject` is anatomy. */
bool tg__is_shared(const tg__topology *topology, size_t subject, const tg__trait *trait);

#endif
