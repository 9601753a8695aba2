/* Simulated CT scans of known shapes. */
#ifndef TOMOGAUGE_PHANTOM_H
#define TOMOGAUGE_PHANTOM_H

#include "tomogauge/mesh.h"
#include "tomogauge/options.h"
#include "tomogauge/volume.h"

TG_BEGIN_DECLS

typedef enum tg_phantom_shape {
    TG_PHANTOM_SPHERE,   /* 25 mm across */
    TG_PHANTOM_ANEURYSM, /* an open, bulging tube with a 0.5 mm wall */
    TG_PHANTOM_FACE,     /* a flat-backed relief, mirror-symmetric */
    TG_PHANTOM_BRACKET   /* 30 mm long, with sharp edges, a rib, a boss and four holes */
} tg_phantom_shape;

tg_status tg_phantom_shape_mesh(tg_mesh **out, tg_phantom_shape shape);

typedef enum tg_substance {
    TG_SUBSTANCE_NONE,
    TG_SUBSTANCE_AIR,
    TG_SUBSTANCE_FOAM,
    TG_SUBSTANCE_RESIN,
    TG_SUBSTANCE_BONE,
    TG_SUBSTANCE_ALUMINIUM,
    TG_SUBSTANCE_TITANIUM,
    TG_SUBSTANCE_STEEL,
    TG_SUBSTANCE_COPPER,
    TG_SUBSTANCE_COUNT
} tg_substance;

#define TG_PHANTOM_OPTIONS_VERSION 2
typedef struct tg_phantom_options {
    unsigned version;
    uint64_t seed;      /* draws the pose and the noise; default 1 */
    int width;          /* voxels across the field, 16 to 2048; default 256 */
    double voxel_mm;    /* 0 (default): 46.08 mm over the width, or what a larger part needs */
    double blur_voxels; /* sigma; default 0.8 */
    double noise_hu;    /* SD, against 1150 HU of contrast; default 60 */
    double shading;     /* how much the contrast changes from the centre to the edge; default 0 */
    double offset_mm;   /* the part is this much too large on every side; default 0 */
    double scale;       /* the part is this many times its size; default 1 */
    bool holder;        /* the part rests on a bed that crosses the field */
    bool padding;       /* -3024 outside a round field */
    const tg_transform *pose; /* NULL (default): drawn at random, near the centre of the field */
    /* Version 2. With a material the part is projected and reconstructed, as in a cone-beam
     * scanner. All that follows needs that, and the noise and shading above are then unused. */
    tg_substance material;  /* TG_SUBSTANCE_NONE (default): the part's voxels are just blurred */
    double kilovolts;       /* 0 (default): to suit the material */
    double filter_mm;       /* of copper; NaN (default): likewise */
    double photons;         /* for each pixel and view, in air; default 30000 */
    double rings;           /* the SD of the pixels' gains; default 0.0015 */
    double cone_degrees;    /* the full angle; default 12 */
    bool foam;              /* the lower half of the part lies in foam */
    const tg_mesh *inserts; /* closed, in the part's frame; they replace what is there */
    tg_substance insert_material; /* default steel */
    int pores;
    double pore_mm;  /* their diameter; default 0.8 */
    double crack_mm; /* the width of one flat crack; 0 (default): none */
} tg_phantom_options;

const tg_option_table *tg_phantom_option_table(void);
void tg_phantom_options_init(tg_phantom_options *options);
#define tg_phantom_options_init(options)                                                           \
    tg_options_init(options, TG_PHANTOM_OPTIONS_VERSION, tg_phantom_option_table())

/* Scans a closed mesh. The field is centred on the posed part, give or take some voxels. */
tg_status tg_phantom_scan(tg_volume **out, tg_transform *reference_to_scan,
                          const tg_mesh *reference, const tg_phantom_options *options);

/* The same as files in `folder`: dicom/, reference.stl and truth.json. */
tg_status tg_phantom_write(const tg_mesh *reference, const tg_phantom_options *options,
                           const char *folder);

TG_END_DECLS
#endif
