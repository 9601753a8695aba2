/* All of Tomogauge. Start with core.h for the rules that every call follows. */
#ifndef TOMOGAUGE_H
#define TOMOGAUGE_H

#include "tomogauge/align.h"
#include "tomogauge/analyse.h"
#include "tomogauge/batch.h"
#include "tomogauge/classify.h"
#include "tomogauge/compare.h"
#include "tomogauge/core.h"
#include "tomogauge/dicom.h"
#include "tomogauge/evaluate.h"
#include "tomogauge/ffd.h"
#include "tomogauge/fit.h"
#include "tomogauge/implant.h"
#include "tomogauge/info.h"
#include "tomogauge/io.h"
#include "tomogauge/mesh.h"
#include "tomogauge/metrics.h"
#include "tomogauge/options.h"
#include "tomogauge/phantom.h"
#include "tomogauge/reconstruct.h"
#include "tomogauge/render.h"
#include "tomogauge/segment.h"
#include "tomogauge/shape.h"
#include "tomogauge/surface.h"
#include "tomogauge/thorax.h"
#include "tomogauge/volume.h"

#endif
