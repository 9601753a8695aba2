/* Direct volume rendering on the CPU, with no display. */
#ifndef TOMOGAUGE_RENDER_H
#define TOMOGAUGE_RENDER_H

#include "tomogauge/io.h"

TG_BEGIN_DECLS

/* How a grey value or a label looks. */
typedef struct tg_material {
    double value;
    uint32_t colour; /* 0xRRGGBB */
    double opacity;  /* of a layer 1/200 of the volume's diagonal thick, from 0 to 1 */
} tg_material;

/* What lies on the side that the normal points to is cut away. */
typedef struct tg_clip_plane {
    double point_mm[3], normal[3];
} tg_clip_plane;

#define TG_MOST_CLIP_PLANES 8

#define TG_RENDER_OPTIONS_VERSION 1
typedef struct tg_render_options {
    unsigned version;
    int size;     /* pixels along each side, 16 to 8192; default 1024 */
    bool classes; /* the volume holds labels; default false */
    /* For grey values, the points of a transfer function; with none, all above Otsu's level is
     * solid. For classes, the labels that are drawn; with none, all but 0, solid. */
    const tg_material *materials;
    size_t material_count;
    const tg_clip_plane *planes;
    size_t plane_count;
    bool cut;                 /* cut away the half nearer the eye; default false */
    bool shading;             /* default true */
    uint32_t background;      /* default white */
    double azimuth_degrees;   /* about the S axis, from the front towards the left; default 30 */
    double elevation_degrees; /* default 20 */
} tg_render_options;

void tg_render_options_init(tg_render_options *options);

/* "VALUE,#RRGGBB,OPACITY"; the opacity may be left out, for 1. */
tg_status tg_material_parse(tg_material *out, const char *text);

/* A CSV file with the columns value, colour and opacity. Free the result with tg_materials_free. */
tg_status tg_materials_read(tg_material **out, size_t *count, const char *path);
void tg_materials_free(tg_material *materials);

typedef struct tg_renderer tg_renderer;

/* Keeps nothing of the volume or the options. */
tg_status tg_renderer_new(tg_renderer **out, const tg_volume *volume,
                          const tg_render_options *options);
void tg_renderer_free(tg_renderer *renderer);

/* Fills size x size RGB pixels from the top left, turned so much further than the options say. */
tg_status tg_renderer_draw(uint8_t *rgb, const tg_renderer *renderer, double turn_degrees);

tg_status tg_renderer_write_png(const tg_renderer *renderer, const char *path);

/* One turn in `frames` pictures, frame-001.png on, and a report.html that plays them. */
tg_status tg_renderer_write_turntable(const tg_renderer *renderer, int frames, const char *folder);

TG_END_DECLS
#endif
