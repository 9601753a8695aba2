#include "Rendering/section.h"

static const uint8_t MAGENTA[] = {0xd8, 0x1b, 0x9a}, YELLOW[] = {0xff, 0xe4, 0x2a},
                     GREEN[] = {0x00, 0x9e, 0x73};

/* From voxel indices to pixels, with the distance from the slice as z. The third axis runs upwards.
 */
static tg_transform index_to_pixels(int size[2], const tg__section *s, int side)
{
    int axes[] = {s->axis == 0, s->axis == 2 ? 1 : 2};
    const double *spacing = s->scan->grid.spacing_mm;
    double extents[2];
    for (int n = 0; n < 2; n++)
        extents[n] = (double)tg__box_width(&s->box, axes[n]) * spacing[axes[n]];
    tg_transform t = {.m[3][3] = 1};
    for (int n = 0; n < 2; n++) {
        size[n] = MAX((int)(side * extents[n] / MAX(extents[0], extents[1])), 1);
        double per_voxel = size[n] / (double)tg__box_width(&s->box, axes[n]);
        t.m[n][axes[n]] = axes[n] == 2 ? -per_voxel : per_voxel;
        t.m[n][3] = -0.5 - t.m[n][axes[n]] *
                               ((double)(axes[n] == 2 ? s->box.high : s->box.low)[axes[n]] - 0.5);
    }
    t.m[2][s->axis] = 1;
    t.m[2][3] = -(double)s->index;
    return t;
}

static void mix_in(uint8_t pixel[3], const uint8_t colour[3], double share)
{
    for (int part = 0; part < 3; part++)
        pixel[part] = (uint8_t)(pixel[part] + (colour[part] - pixel[part]) * share);
}

static void draw_grey(tg__picture *picture, const tg__section *s, const tg_transform *to_index)
{
    g_autofree float(*places)[3] = g_malloc_n(picture->width, sizeof *places);
    g_autofree float *values = g_new(float, picture->width);
    for (int y = 0; y < picture->height; y++) {
        for (int x = 0; x < picture->width; x++)
            tg__store(places[x], tg__apply(to_index, tg__vec_of(x, y, 0)));
        tg__volume_sample(values, s->scan, places, picture->width);
        for (int x = 0; x < picture->width; x++) {
            uint8_t *pixel = picture->pixels[x + y * picture->width];
            double share = (values[x] - s->black) / (s->white - s->black);
            /* Fewer greys than the eye tells apart would show; more would only swell the file. */
            memset(pixel, 5 * (int)(51 * CLAMP(share, 0, 1)), 3);
            if (s->tinted && tg__mask_get(s->tinted, lrintf(places[x][0]), lrintf(places[x][1]),
                                          lrintf(places[x][2])))
                mix_in(pixel, GREEN, 0.6);
        }
    }
}

static void cover_line(float *coverage, const tg__picture *picture, const tg__vec ends[2],
                       double radius)
{
    tg__vec line = tg__sub(ends[1], ends[0]);
    double left = fmax(fmin(ends[0].x, ends[1].x) - radius, 0),
           right = fmin(fmax(ends[0].x, ends[1].x) + radius + 1, picture->width);
    double top = fmax(fmin(ends[0].y, ends[1].y) - radius, 0),
           bottom = fmin(fmax(ends[0].y, ends[1].y) + radius + 1, picture->height);
    for (int y = (int)fmin(top, picture->height); y < bottom; y++)
        for (int x = (int)fmin(left, picture->width); x < right; x++) {
            tg__vec from_start = tg__sub(tg__vec_of(x, y, 0), ends[0]);
            double along = tg__dot(from_start, line) / (tg__dot(line, line) + 1e-12);
            double covered =
                radius + 0.5 - tg__length(tg__step(from_start, line, -CLAMP(along, 0, 1)));
            coverage[x + y * picture->width] =
                (float)CLAMP(covered, coverage[x + y * picture->width], 1);
        }
}

static tg_status draw_outline(tg__picture *picture, const tg_mesh *mesh,
                              const tg_transform *to_pixels, const uint8_t colour[3], double radius)
{
    g_autofree float *coverage = NULL;
    g_autofree bool *above = NULL;
    TG_ALLOCATE_ZEROS(coverage, (size_t)picture->width * picture->height);
    TG_ALLOCATE(above, mesh->vertex_count);
    for (size_t v = 0; v < mesh->vertex_count; v++)
        above[v] = tg__apply(to_pixels, tg__load(mesh->vertices[v])).z > 0;
    for (size_t t = 0; t < mesh->triangle_count; t++) {
        const uint32_t *corners = mesh->triangles[t];
        if (above[corners[0]] == above[corners[1]] && above[corners[1]] == above[corners[2]])
            continue;
        tg__vec ends[2] = {0};
        for (int side = 0; side < 3; side++) {
            tg__vec a = tg__apply(to_pixels, tg__corner(mesh, t, side)),
                    b = tg__apply(to_pixels, tg__corner(mesh, t, (side + 1) % 3));
            if (above[corners[side]] != above[corners[(side + 1) % 3]])
                ends[above[corners[side]]] = tg__step(a, tg__sub(b, a), a.z / (a.z - b.z));
        }
        cover_line(coverage, picture, ends, radius);
    }
    for (int i = 0; i < picture->width * picture->height; i++)
        if (coverage[i] > 0)
            mix_in(picture->pixels[i], colour, coverage[i]);
    return TG_OK;
}

tg_status tg__picture_of_section(tg__picture **out, const tg__section *section, int side)
{
    *out = NULL;
    int size[2];
    tg_transform to_pixels = index_to_pixels(size, section, side),
                 to_index = tg__inverse(to_pixels);
    tg_transform from_mm = tg__then(tg__mm_to_index(&section->scan->grid), to_pixels);
    g_autoptr(tg__picture) picture = NULL;
    TG_TRY(tg__picture_new(&picture, size[0], size[1]));
    draw_grey(picture, section, &to_index);
    if (section->wide_outline)
        TG_TRY(draw_outline(picture, section->wide_outline, &from_mm, MAGENTA, 1.7));
    if (section->fine_outline)
        TG_TRY(draw_outline(picture, section->fine_outline, &from_mm, YELLOW, 0.6));
    *out = g_steal_pointer(&picture);
    return TG_OK;
}
