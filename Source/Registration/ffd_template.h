/* Correspondence over a cohort of any topology: one template, deformed onto every subject. */
#ifndef TG_REGISTRATION_FFD_TEMPLATE_H
#define TG_REGISTRATION_FFD_TEMPLATE_H

#include "Registration/ffd_surfaces.h"

enum {
    TG__TEMPLATE_SUBJECTS = 12 /* more add little to a template */
};

/* The grid of the one deformation that all parts share. */
static const int TG__SHARED_GRID[3] = {15, 15, 10};

typedef enum tg__detail {
    TG__ROUGH, /* enough to tell which region is which */
    TG__FINE   /* the shared deformation, then one for each part alone */
} tg__detail;

/* Some rounds of moving each vertex towards the middle of its neighbours, and back onto `surface`.
 * Borders stay. */
tg_status tg__relax_on_surface(tg_mesh *mesh, const tg_mesh *surface);

/* An evenly meshed average of some of the subjects, with the topology of a typical one. The first
 * part gets about `vertices`, and the others fewer. */
tg_status tg__template_new(tg__anatomy **out, tg__anatomy *const *subjects, size_t count,
                           size_t vertices, tg__detail detail);

/* Where the template's points lie on `subject`. `shared` (may be NULL) gets the deformation that
 * is left after rotation, shift and scale. */
tg_status tg__template_fit(float (*out)[3], tg_ffd **shared, const tg__anatomy *template,
                           const tg__anatomy *subject, tg__detail detail);

/* Shifts fitted points onto the template. Posture is kept: they are turned only if they are
 * clearly not in the template's axes. */
tg_status tg__template_centre(float (*points)[3], const tg__anatomy *template);

#endif
