/* A Gaussian process over the displacements of the cohort's average shape.
 *
 * Its covariance is the cohort's own, and that of the cohort's mirror image, faded with distance so
 * that a few subjects do not tie far parts together; plus smooth deformations that no subject
 * shows; plus shift, turn and stretch. */
#ifndef TG_RECONSTRUCTION_PRIOR_H
#define TG_RECONSTRUCTION_PRIOR_H

#include "Reconstruction/digitised.h"

/* Lengths are shares of the cohort's radius. */
enum tg__setting {
    TG__MIRRORED,     /* the mirror image's share of the cohort's covariance */
    TG__FADING,       /* the share of that covariance which fades */
    TG__FADING_REACH, /* and over what distance */
    TG__SMOOTH_SD,
    TG__SMOOTH_REACH,
    TG__STRETCH_SD,
    TG__SLACK_SD, /* detail at a point that says nothing about any other */
    TG__SETTINGS
};

typedef struct tg__kernel {
    double settings[TG__SETTINGS];
    double turn_sd;  /* radians */
    size_t left_out; /* a member that does not count, or SIZE_MAX */
} tg__kernel;

typedef struct tg__prior {
    const tg__cohort *cohort;
    size_t rows;  /* each member's deviation, each mirrored, then the nine affine modes */
    float *loads; /* [point][axis][row] */
} tg__prior;

tg_status tg__prior_new(tg__prior **out, const tg__cohort *cohort);
void tg__prior_free(tg__prior *prior);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(tg__prior, tg__prior_free)

/* A site's displacement along one direction. */
typedef struct tg__probe {
    float at[3], direction[3];
    const float *loads; /* one a row */
} tg__probe;

/* `loads` is where the probe keeps them. */
tg__probe tg__probe_make(float *loads, const tg__prior *prior, const tg__site *site,
                         tg__vec direction);

/* The process once some probes have been observed. */
typedef struct tg__process tg__process;

/* Borrows all but `kernel`. `noise_mm` is each observation's standard deviation. */
tg_status tg__process_new(tg__process **out, const tg__prior *prior, const tg__kernel *kernel,
                          const tg__probe *observed, const double *values, const double *noise_mm,
                          size_t count);
void tg__process_free(tg__process *process);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(tg__process, tg__process_free)

/* The logarithm of the observations' probability, less a constant. */
double tg__process_evidence(const tg__process *process);

/* How far an observation lies from what the others predict, and that prediction's standard
 * deviation (Rasmussen and Williams, Gaussian Processes for Machine Learning, 5.4.2). */
double tg__process_left_out(double *sd, const tg__process *process, size_t observation);

double tg__process_mean(const tg__process *process, const tg__probe *probe);
double tg__process_variance(const tg__process *process, const tg__probe *probe);

/* Adds the mean displacement to points `from` up to `to`. */
void tg__process_displace(float (*points)[3], const tg__process *process, size_t from, size_t to);

/* The `count` x `count` covariance between probes. */
tg_status tg__process_covariance(double *out, const tg__process *process, const tg__probe *probes,
                                 size_t count);

#endif
