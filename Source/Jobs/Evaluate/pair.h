/* Any pair of inputs, made ready and aligned: the one way into `evaluate` and `align`. */
#ifndef TG_JOBS_EVALUATE_PAIR_H
#define TG_JOBS_EVALUATE_PAIR_H

#include "Jobs/Evaluate/ct.h"
#include "tomogauge/evaluate.h"

/* One side as it was read or copied. A mesh has been repaired. */
typedef struct tg__input {
    const tg_volume *volume;
    tg_volume *owned_volume;
    tg_mesh *mesh;
    tg__faces *faces; /* of a reference from CAD */
} tg__input;

tg_status tg__input_read(tg__input *out, const char *path, const tg_read_options *options,
                         bool is_reference);
tg_status tg__input_copy(tg__input *out, const tg_input *given);
void tg__input_clear(tg__input *input);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(tg__input, tg__input_clear)

/* Takes the mesh out of `reference`. */
tg_status tg__nominal_of_input(tg__nominal **out, tg__input *reference,
                               const tg_evaluate_options *options);

/* The measured side with the nominal found in it. */
typedef struct tg__located {
    tg__ct *ct;             /* of a volume; otherwise: */
    tg_mesh *mesh;          /* wound as the nominal is */
    bool *border_of_points; /* if that mesh joins points */
    tg_alignment alignment;
    tg__pose pose;
    double fit;      /* the share of the nominal that lies on the measured surface */
    double area_mm2; /* of that surface */
} tg__located;

/* Takes the mesh out of `measured`, and borrows its volume and `options`. */
tg_status tg__locate(tg__located *out, tg__input *measured, tg__nominal *nominal,
                     const tg_evaluate_options *options);

/* The alignment alone, of a mesh that is wound outwards. */
tg_status tg__locate_mesh(tg__located *out, const tg_mesh *mesh, const tg__nominal *nominal,
                          const tg_align_options *options);
void tg__located_clear(tg__located *located);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(tg__located, tg__located_clear)

/* The nominal at `pose` in a scan, and the voxels that it covers there. */
tg_status tg__place_in_scan(tg__placed **placed, tg__footprint *footprint, const tg__ct *ct,
                            const tg__nominal *nominal, const tg__pose *pose);

#endif
