/* The specimen: a measured surface, with each vertex's uncertainty and whether it was measured. It
 * comes from a CT scan's segmentation, from a mesh or from points. */
#ifndef TG_INSPECTION_SPECIMEN_H
#define TG_INSPECTION_SPECIMEN_H

#include "Metrics/deviation.h"

/* What a CT scan shows: its grid, less the voxels that padding or a holder disturbs. */
typedef struct tg__view {
    const tg_grid *grid;       /* NULL for no scan */
    const tg__mask *hidden[2]; /* either may be NULL */
    tg_transform to_index;
} tg__view;

tg__view tg__view_of(const tg_grid *grid, const tg__mask *hidden, const tg__mask *also_hidden);
bool tg__view_shows(const tg__view *view, tg__vec place);

/* A quick test that they all lie within the voxel centres, and nothing is hidden. */
bool tg__view_shows_all(const tg__view *view, float (*points)[3], size_t count);

/* How far `place` lies past the outermost voxel centres, in voxels; negative within them. */
double tg__view_overhang(const tg__view *view, tg__vec place);

/* Uncertainties are 95% bounds, in millimetres. */
typedef struct tg__specimen {
    tg__surface *surface; /* its samples are its own vertices */
    tg__view view;
    bool *on_border;        /* for each vertex of an open surface; else NULL */
    bool is_points;         /* its triangles only join measured points */
    double resolution_mm;   /* the voxel size, or the spacing of the vertices */
    double least_patch_mm2; /* a smaller flaw cannot be told from noise */
    double blur_mm;         /* sigma, at the surface; 0 for none */
    bool is_deblurred;
    double noise_mm; /* NaN: to be found from the roughness of the deviations */
    double level_mm; /* the error that neighbours share: of the grey level, or of the scanner */
    float *uncertainty_mm; /* each vertex's, NaN where it is not to be trusted; NULL: those two */
} tg__specimen;

/* Takes over `mesh`, whose vertices lie about `resolution_mm` apart. */
tg_status tg__specimen_new(tg__specimen **out, tg_mesh *mesh, double resolution_mm);

/* From a mesh that has been through tg__mesh_repair; or, with its `border_of_points`, from the one
 * that tg__surface_of_points made. */
tg_status tg__specimen_of_scan(tg__specimen **out, const tg_mesh *scanned,
                               const bool *border_of_points, double accuracy_mm);

/* The triangles of `whole` whose vertices are chosen. Shares the view. */
tg_status tg__specimen_subset(tg__specimen **out, const tg__specimen *whole, const bool *chosen);
void tg__specimen_free(tg__specimen *specimen);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(tg__specimen, tg__specimen_free)

#endif
