/* What was measured on the patient, and where it touches a model. */
#ifndef TG_RECONSTRUCTION_DIGITISED_H
#define TG_RECONSTRUCTION_DIGITISED_H

#include "Reconstruction/atlas.h"

enum {
    TG__MOST_POINTS = 256,
    TG__MOST_LANDMARKS = 32,
    TG__MOST_CONTACTS = TG__MOST_POINTS + TG__MOST_LANDMARKS + 1,
    TG__MOST_OBSERVATIONS = TG__MOST_CONTACTS + 2 * TG__MOST_LANDMARKS /* three for a landmark */
};

/* The landmarks' weight against the points', as in the paper. */
#define TG__USUAL_ALPHA 0.5

typedef struct tg__digitised {
    size_t count, landmark_count;
    float points[TG__MOST_POINTS][3]; /* anywhere on the outer surface */
    float landmarks[TG__MOST_LANDMARKS][3];
    size_t landmark_numbers[TG__MOST_LANDMARKS]; /* among an anatomy's landmarks */
    /* The body rests on the plane through `bed_point`; `bed_normal` points into the bed, and is
     * zero without one. */
    tg__vec bed_point, bed_normal;
    double noise_mm;
    bool turned; /* whether landmarks, not the digitiser, gave the axes */
} tg__digitised;

void tg__digitised_move(tg__digitised *digitised, const tg_transform *rigid);

/* Asks that `site`, now `at`, reach `target`: along `normal` only, unless it is a landmark. */
typedef struct tg__contact {
    tg__site site; /* among an anatomy's points */
    tg__vec at, target, normal;
    bool is_landmark;
} tg__contact;

typedef struct tg__contacts {
    size_t count;
    tg__contact list[TG__MOST_CONTACTS]; /* the points in their order, the bed, the landmarks */
} tg__contacts;

/* With `anatomy` at `points` and then moved by `pose` (may be NULL). `outer` searches its first
 * part at `points`, or is NULL. */
tg_status tg__contacts_find(tg__contacts *out, const tg__digitised *digitised,
                            const tg__anatomy *anatomy, float (*points)[3], const tg__search *outer,
                            const tg_transform *pose);

/* Each contact's share of the energy: mean distance of the points + alpha * that of the
 * landmarks. */
double tg__contact_share(const tg__contact *contact, const tg__digitised *digitised, double alpha);
double tg__contacts_energy(const tg__contacts *contacts, const tg__digitised *digitised,
                           double alpha);

/* Lowers that energy from `pose`, over 3 (shift), 6 (rigid), 7 (uniform scale) or 9 (a scale for
 * each axis) parameters. `energy` may be NULL. */
tg_status tg__affine_fit(tg_transform *pose, double *energy, const tg__member *model,
                         const tg__digitised *digitised, int parameters, double alpha);

/* Moves the measurements onto the cohort's average, and gives the rigid way back. */
tg_status tg__digitised_place(tg_transform *back, tg__digitised *digitised,
                              const tg__cohort *cohort);

/* Refuse what cannot come from such a body: the first before placing, the second after. */
tg_status tg__digitised_check_spread(const tg__digitised *digitised, const tg__cohort *cohort);
tg_status tg__digitised_check_fit(const tg__digitised *digitised, const tg__cohort *cohort);

#endif
