/* The nominal: the surface that a part should have, prepared once, and placed in a specimen's
 * frame.
 *
 * Its samples are stratified: one at random within each vertex's share of a finely split mesh. So a
 * sharp edge weighs as much as its area, however the triangles were drawn. */
#ifndef TG_INSPECTION_NOMINAL_H
#define TG_INSPECTION_NOMINAL_H

#include "Inspection/Dimensions/requirements.h"
#include "Metrics/deviation.h"
#include "Registration/rigid.h"

typedef struct tg__nominal {
    tg_mesh *mesh;   /* the surface to compare with */
    tg_mesh *solid;  /* closed: `mesh` itself, or it with the faces that cap it. NULL for a sheet */
    bool *on_border; /* for each vertex of an open `mesh`; else NULL */
    tg__search *search;
    tg__target *target;
    double area_mm2, volume_mm3; /* the volume is NaN unless `mesh` is closed */
    bool is_scanned;             /* and so has pores and cracks of its own */
    double uncertainty_mm;
    bool is_of_voxels;
    /* For dimensions; each may be NULL. */
    tg__faces *faces;
    tg__features *features;
    bool is_free_form; /* no features were found, and none are kept */
    tg__requirements *requirements;
    tg__datum_system datums; /* that set the pose in place of the best fit, if it has any */
} tg__nominal;

/* Takes over `mesh`, which has been through tg__mesh_repair. Triangles without is_surface[t] only
 * close the solid; NULL takes all as surface. */
tg_status tg__nominal_new(tg__nominal **out, tg_mesh *mesh, const bool *is_surface);
void tg__nominal_free(tg__nominal *nominal);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(tg__nominal, tg__nominal_free)

/* For a sheet, which does not say which side is its outside. */
tg_status tg__nominal_flip(tg__nominal *nominal);

typedef struct tg__placed {
    const tg__nominal *nominal;
    tg_transform to_specimen, to_nominal;
    tg__surface *surface; /* with the nominal's own triangles and tree */
    tg_mesh *solid;       /* as the nominal's */
    tg__cloud *samples;   /* one for each vertex of surface->samples */
} tg__placed;

/* Sampled finely enough for a specimen of this area and resolution. Borrows `nominal`. */
tg_status tg__nominal_place(tg__placed **out, const tg__nominal *nominal,
                            const tg_transform *to_specimen, double specimen_area_mm2,
                            double resolution_mm);
void tg__placed_free(tg__placed *placed);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(tg__placed, tg__placed_free)

#endif
