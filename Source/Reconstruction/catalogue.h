/* The methods by name. */
#ifndef TG_RECONSTRUCTION_CATALOGUE_H
#define TG_RECONSTRUCTION_CATALOGUE_H

#include "Reconstruction/methods.h"
#include "tomogauge/reconstruct.h"

typedef enum tg__method_kind {
    TG__POSTERIOR,
    TG__RANDOM_MODEL,
    TG__AVERAGE_MODEL,
    TG__SELECTED_MODEL,
    TG__DEFORMATION_MODEL
} tg__method_kind;

typedef struct tg__method {
    const char *summary;
    tg__method_kind kind;
    int parameters, grid;
    tg__organ_source organs;
    bool by_group;
} tg__method;

/* In the order of tg_reconstruct_methods. */
const tg__method *tg__method_at(size_t index);

/* One patient and one cohort, with what several methods share. */
typedef struct tg__fit_request {
    const tg__cohort *cohort;
    const tg__digitised *digitised;
    double alpha;
    size_t model;            /* the member that stands for a random one */
    tg__selection selection; /* found when first needed */
    float *sd_mm;            /* where the posterior writes; one a point */
    tg__suggestion *next;    /* likewise; may be NULL */
} tg__fit_request;

tg_status tg__method_run(float (*out)[3], const tg__method *method, tg__fit_request *request);

#endif
