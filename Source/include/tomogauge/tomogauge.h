/* All of Tomogauge. Start with core.h for the rules that every call follows. */
#ifndef TOMOGAUGE_H
#define TOMOGAUGE_H

#include "tomogauge/core.h"
#include "tomogauge/ffd.h"
#include "tomogauge/info.h"
#include "tomogauge/io.h"
#include "tomogauge/mesh.h"
#include "tomogauge/metrics.h"
#include "tomogauge/reconstruct.h"
#include "tomogauge/thorax.h"
#include "tomogauge/volume.h"

#endif
