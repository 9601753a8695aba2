/* Grey values across an edge, and the model that is fitted to them: a blurred step down, perhaps
 * with the wall's far side behind it and the next wall ahead. */
#ifndef TG_SEGMENTATION_PROFILES_H
#define TG_SEGMENTATION_PROFILES_H

#include "Core/core.h"

#define TG__PROFILE_SAMPLES 24
#define TG__PROFILE_LANES 16

/* Positions are in voxels along the profile, from its middle. */
typedef enum tg__parameter {
    TG__EDGE,
    TG__FAR_SIDE,
    TG__NEXT_WALL,
    TG__LOW,  /* the grey value ahead of the edge */
    TG__HIGH, /* and behind it */
    TG__BLUR, /* sigma */
    TG__PARAMETERS
} tg__parameter;

/* Where a far side or next wall is put if there is none. */
#define TG__FAR_AWAY 1000.0F

/* Sixteen profiles, one to a vector lane. */
typedef struct tg__profiles {
    float values[TG__PROFILE_SAMPLES][TG__PROFILE_LANES];
    float model[TG__PARAMETERS][TG__PROFILE_LANES];
    /* From the last step: */
    float estimate[TG__PARAMETERS][TG__PROFILE_LANES];
    float weight[TG__PARAMETERS][TG__PROFILE_LANES]; /* how well each is determined */
    float misfit[TG__PROFILE_LANES];                 /* the mean square residual before it */
} tg__profiles;

static inline float tg__profile_position(int sample, float spacing)
{
    return ((float)sample - (TG__PROFILE_SAMPLES - 1) / 2.0F) * spacing;
}

/* Starts one lane's model from where its values cross `level`. False if they do not. */
bool tg__profile_start(tg__profiles *profiles, int lane, float spacing, float level, float low,
                       float high);

/* One Gauss-Newton step for the first `free` parameters, of which the first `moved` are applied. */
void tg__profiles_step(tg__profiles *profiles, float spacing, int free, int moved);

#endif
