#include "Rendering/picture.h"

#include <png.h>

enum {
    MISSING_COLOUR = 0x9a9a9a,
    PLAIN_COLOUR = 0xd8d2c4
};

tg_status tg__picture_new(tg__picture **out, int width, int height)
{
    *out = NULL;
    tg__picture picture = {width, height, NULL};
    TG_ALLOCATE(picture.pixels, (size_t)width * height);
    memset(picture.pixels, 0xff, (size_t)width * height * sizeof *picture.pixels);
    *out = g_memdup2(&picture, sizeof picture);
    return TG_OK;
}

void tg__picture_free(tg__picture *picture)
{
    if (picture)
        g_free(picture->pixels);
    g_free(picture);
}

tg_status tg__picture_png(GBytes **out, const tg__picture *picture)
{
    *out = NULL;
    png_image image = {.version = PNG_IMAGE_VERSION,
                       .width = picture->width,
                       .height = picture->height,
                       .format = PNG_FORMAT_RGB,
                       .flags = PNG_IMAGE_FLAG_FAST};
    png_alloc_size_t size = PNG_IMAGE_PNG_SIZE_MAX(image);
    g_autofree uint8_t *bytes = NULL;
    TG_ALLOCATE(bytes, size);
    if (!png_image_write_to_memory(&image, bytes, &size, false, picture->pixels, 0, NULL))
        return tg__fail(TG_ERROR_OUTPUT, "a picture could not be encoded: %s", image.message);
    *out = g_bytes_new(bytes, size);
    return TG_OK;
}

/* ColorBrewer's RdYlBu, viridis, and Okabe and Ito's set followed by some of Paul Tol's. */
const uint32_t *tg__palette_colours(size_t *count, tg__palette palette)
{
    static const uint32_t diverging[] = {0x313695, 0x4575b4, 0x74add1, 0xabd9e9, 0xf3f3e2,
                                         0xfee090, 0xfdae61, 0xf46d43, 0xa50026};
    static const uint32_t sequential[] = {0x440154, 0x472d7b, 0x3b528b, 0x2c728e, 0x21918c,
                                          0x28ae80, 0x5ec962, 0xaddc30, 0xfde725};
    static const uint32_t categories[] = {0x0072b2, 0xe69f00, 0x009e73, 0xcc79a7,
                                          0x56b4e9, 0xd55e00, 0xf0e442, 0x332288,
                                          0x882255, 0x999933, 0x44aa99, 0x555555};
    *count = palette == TG__CATEGORIES ? G_N_ELEMENTS(categories) : G_N_ELEMENTS(diverging);
    return (const uint32_t *[]){diverging, sequential, categories}[palette];
}

static void blend_colours(uint8_t rgb[3], uint32_t from, uint32_t to, double share)
{
    for (int part = 0; part < 3; part++) {
        int shift = 16 - 8 * part;
        rgb[part] =
            (uint8_t)lrint((from >> shift & 0xff) * (1 - share) + (to >> shift & 0xff) * share);
    }
}

void tg__colour_of(uint8_t rgb[3], const tg__colour_scale *scale, double value)
{
    size_t count;
    const uint32_t *colours = tg__palette_colours(&count, scale->palette);
    if (!isfinite(value) || scale->palette == TG__CATEGORIES) {
        blend_colours(rgb, isfinite(value) ? colours[labs(lround(value)) % count] : MISSING_COLOUR,
                      0, 0);
        return;
    }
    double share = (value - scale->low) / (scale->high - scale->low);
    double at = (share > 0 ? MIN(share, 1) : 0) * (double)(count - 1);
    size_t below = MIN((size_t)at, count - 2);
    blend_colours(rgb, colours[below], colours[below + 1], at - (double)below);
}

tg_status tg__viewpoint(tg__vec *eye, tg__vec *up, const tg_mesh *mesh)
{
    tg_transform frame;
    double variances[3];
    TG_TRY(tg__principal_frame(&frame, variances, mesh->vertices, NULL, mesh->vertex_count));
    /* The side with more area is the one with more to see. */
    tg__vec thinnest = tg__apply_to_direction(&frame, tg__vec_of(0, 0, 1));
    double more_in_front = 0;
    for (size_t t = 0; t < mesh->triangle_count; t += mesh->triangle_count / 10000 + 1)
        more_in_front += copysign(tg__length(tg__area_normal(mesh, t)),
                                  tg__dot(tg__area_normal(mesh, t), thinnest));
    *eye = tg__apply_to_direction(&frame,
                                  tg__unit(tg__vec_of(0.25, 0.35, copysign(1, more_in_front))));
    *up = tg__unit(tg__cross(*eye, tg__apply_to_direction(&frame, tg__vec_of(1, 0, 0))));
    return TG_OK;
}

/* The two views face each other, so a triangle covers the same pixels in both, mirrored. */
typedef struct canvas {
    tg__picture *picture;
    float (*places)[3]; /* of the vertices: x, y in pixels, and z towards the first eye */
    float (*lights)[2], (*depths)[2]; /* for each view */
    const float *values;
    const tg__colour_scale *scale;
} canvas;

static void shade(uint8_t rgb[3], const canvas *c, int view, const uint32_t corners[3],
                  const float weights[3])
{
    float value = 0, light = 0;
    for (int corner = 0; corner < 3; corner++) {
        value += c->values ? weights[corner] * c->values[corners[corner]] : 0;
        light += weights[corner] * c->lights[corners[corner]][view];
    }
    if (c->values)
        tg__colour_of(rgb, c->scale, value);
    else
        blend_colours(rgb, PLAIN_COLOUR, 0, 0);
    for (int part = 0; part < 3; part++)
        rgb[part] = (uint8_t)((float)rgb[part] * MIN(light, 1));
}

static void draw_triangle(const canvas *c, const uint32_t corners[3])
{
    const float *p = c->places[corners[0]], *q = c->places[corners[1]], *r = c->places[corners[2]];
    int side = c->picture->height;
    float per_area = 1 / ((q[0] - p[0]) * (r[1] - p[1]) - (q[1] - p[1]) * (r[0] - p[0]));
    for (int y = (int)MIN(p[1], MIN(q[1], r[1])) + 1; y <= (int)MAX(p[1], MAX(q[1], r[1])); y++)
        for (int x = (int)MIN(p[0], MIN(q[0], r[0])) + 1; x <= (int)MAX(p[0], MAX(q[0], r[0]));
             x++) {
            float right = (float)x - p[0], down = (float)y - p[1];
            float weights[] = {0, (right * (r[1] - p[1]) - down * (r[0] - p[0])) * per_area,
                               (down * (q[0] - p[0]) - right * (q[1] - p[1])) * per_area};
            weights[0] = 1 - weights[1] - weights[2];
            float depth = weights[0] * p[2] + weights[1] * q[2] + weights[2] * r[2];
            if (!(MIN(weights[0], MIN(weights[1], weights[2])) > -1e-3F))
                continue;
            for (int view = 0; view < 2; view++, depth = -depth)
                if (depth > c->depths[x + y * side][view]) {
                    c->depths[x + y * side][view] = depth;
                    shade(c->picture->pixels[(view ? 2 * side - 1 - x : x) + y * c->picture->width],
                          c, view, corners, weights);
                }
        }
}

tg_status tg__picture_of_mesh(tg__picture **out, const tg_mesh *mesh, const float *values,
                              const tg__colour_scale *scale, int side)
{
    *out = NULL;
    if (!mesh->triangle_count)
        return tg__picture_new(out, 2 * side, side);
    tg__vec eye, up, low = {{INFINITY, INFINITY, INFINITY}}, high = tg__scale(low, -1);
    TG_TRY(tg__viewpoint(&eye, &up, mesh));
    tg_transform to_view =
        tg__inverse(tg__frame((tg__vec[]){tg__cross(up, eye), up, eye}, (tg__vec){0}));
    tg__points_enclose(&low, &high, mesh->vertices, mesh->vertex_count, &to_view);
    tg__vec centre = tg__scale(tg__add(low, high), 0.5), extent = tg__sub(high, low);
    double zoom = (side - 1) / (1.08 * MAX(MAX(extent.x, extent.y), 1e-30));

    g_autofree float(*places)[3] = NULL, (*normals)[3] = NULL, (*lights)[2] = NULL,
               (*depths)[2] = NULL;
    TG_ALLOCATE(places, mesh->vertex_count);
    TG_ALLOCATE(normals, mesh->vertex_count);
    TG_ALLOCATE(lights, mesh->vertex_count);
    TG_ALLOCATE(depths, (size_t)side * side);
    TG_TRY(tg__picture_new(out, 2 * side, side));
    tg__vertex_measures(NULL, normals, mesh);
    const tg__vec lamps[] = {tg__unit(tg__vec_of(0.35, 0.5, 1)),
                             tg__unit(tg__vec_of(-0.35, 0.5, -1))};
    for (size_t v = 0; v < mesh->vertex_count; v++) {
        tg__vec at =
            tg__scale(tg__sub(tg__apply(&to_view, tg__load(mesh->vertices[v])), centre), zoom);
        tg__vec normal = tg__apply_to_direction(&to_view, tg__load(normals[v]));
        tg__store(places[v], tg__vec_of((side - 1) / 2.0 + at.x, (side - 1) / 2.0 - at.y, at.z));
        for (int view = 0; view < 2; view++)
            lights[v][view] = (float)(0.45 + 0.55 * fabs(tg__dot(normal, lamps[view])));
    }
    for (int i = 0; i < side * side; i++)
        depths[i][0] = depths[i][1] = -INFINITY;
    canvas c = {*out, places, lights, depths, values, scale};
    for (size_t t = 0; t < mesh->triangle_count; t++)
        draw_triangle(&c, mesh->triangles[t]);
    return TG_OK;
}
