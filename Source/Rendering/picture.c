#include "Rendering/picture.h"

#include "Geometry/search.h"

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

typedef struct shading {
    const tg_mesh *mesh;
    const float *values;
    const tg__colour_scale *scale;
    float (*normals)[3];
} shading;

static void shade(uint8_t rgb[3], const shading *s, tg__hit hit, tg__vec origin, tg__vec ray,
                  tg__vec lamp)
{
    double weights[3], value = 0;
    tg__vec normal = {0};
    tg__closest_on_triangle(weights, s->mesh, hit.triangle,
                            tg__step(origin, ray, fabsf(hit.distance)));
    for (int corner = 0; corner < 3; corner++) {
        uint32_t vertex = s->mesh->triangles[hit.triangle][corner];
        normal = tg__step(normal, tg__load(s->normals[vertex]), weights[corner]);
        value += s->values ? s->values[vertex] * weights[corner] : 0;
    }
    if (s->values)
        tg__colour_of(rgb, s->scale, value);
    else
        blend_colours(rgb, PLAIN_COLOUR, 0, 0);
    double light = 0.45 + 0.55 * fabs(tg__dot(tg__unit(normal), lamp));
    for (int part = 0; part < 3; part++)
        rgb[part] = (uint8_t)(rgb[part] * light);
}

tg_status tg__viewpoint(tg__vec *eye, tg__vec *up, const tg_mesh *mesh)
{
    tg_transform frame;
    double variances[3];
    TG_TRY(tg__principal_frame(&frame, variances, mesh->vertices, NULL, mesh->vertex_count));
    *eye = tg__apply_to_direction(&frame, tg__unit(tg__vec_of(0.25, 0.35, 1)));
    *up = tg__unit(tg__cross(*eye, tg__apply_to_direction(&frame, tg__vec_of(1, 0, 0))));
    return TG_OK;
}

/* Parallel rays through the left half of the picture from the eye, and the right half from behind.
 */
static tg_status aim_rays(float (*origins)[3], float (*rays)[3], tg__vec lamps[2],
                          const tg_mesh *mesh, int side)
{
    tg__vec eye, up, low = {{INFINITY, INFINITY, INFINITY}}, high = tg__scale(low, -1);
    TG_TRY(tg__viewpoint(&eye, &up, mesh));
    tg_transform to_world = tg__frame((tg__vec[]){tg__cross(up, eye), up, eye}, (tg__vec){0});
    tg_transform to_view = tg__inverse(to_world);
    tg__points_enclose(&low, &high, mesh->vertices, mesh->vertex_count, &to_view);
    tg__vec centre = tg__scale(tg__add(low, high), 0.5), extent = tg__sub(high, low);
    double pixel = 1.08 * MAX(extent.x, extent.y) / side;
    for (int half = 0; half < 2; half++) {
        double sign = half ? -1 : 1;
        lamps[half] = tg__apply(&to_world, tg__unit(tg__vec_of(0.35 * sign, 0.5, sign)));
        for (int y = 0; y < side; y++)
            for (int x = 0; x < side; x++) {
                size_t i = x + (size_t)side * (half + 2 * y);
                tg__vec offset = {{sign * (x - side / 2.0) * pixel, (side / 2.0 - y) * pixel,
                                   sign * (extent.z + pixel)}};
                tg__store(origins[i], tg__apply(&to_world, tg__add(centre, offset)));
                tg__store(rays[i], tg__scale(eye, -sign));
            }
    }
    return TG_OK;
}

tg_status tg__picture_of_mesh(tg__picture **out, const tg_mesh *mesh, const float *values,
                              const tg__colour_scale *scale, int side)
{
    *out = NULL;
    if (!mesh->triangle_count)
        return tg__picture_new(out, 2 * side, side);
    size_t count = 2 * (size_t)side * side;
    g_autofree float(*origins)[3] = NULL, (*rays)[3] = NULL, (*normals)[3] = NULL;
    g_autofree tg__hit *hits = NULL;
    g_autoptr(tg__search) search = NULL;
    tg__vec lamps[2];
    TG_ALLOCATE(origins, count);
    TG_ALLOCATE(rays, count);
    TG_ALLOCATE(hits, count);
    TG_ALLOCATE(normals, mesh->vertex_count);
    tg__vertex_measures(NULL, normals, mesh);
    TG_TRY(aim_rays(origins, rays, lamps, mesh, side));
    TG_TRY(tg__search_new(&search, mesh));
    TG_TRY(tg__search_rays(hits, search, origins, rays, count));
    TG_TRY(tg__picture_new(out, 2 * side, side));
    shading s = {mesh, values, scale, normals};
#pragma omp parallel for schedule(static, 4096)
    for (size_t i = 0; i < count; i++)
        if (hits[i].triangle != TG__NO_TRIANGLE)
            shade((*out)->pixels[i], &s, hits[i], tg__load(origins[i]), tg__load(rays[i]),
                  lamps[i / side % 2]);
    return TG_OK;
}
