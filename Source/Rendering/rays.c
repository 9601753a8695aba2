/* Parallel rays, a voxel a step, composited front to back. The transfer function is integrated
 * between each two samples beforehand, so a thin peak in it leaves no bands. */
#include "Rendering/renderer.h"

enum {
    TILE = 16,
    LONG_STEP = 3,
    TAPS = 8
};
static const float OPAQUE = 0.01F, WORTH_SHADING = 0.015F, FLAT_LIGHT = 0.8F;
/* A grey slope of this many codes a voxel is lit half as a surface and half as a haze. */
static const float WEAK_SLOPE = 1.5F;

/* Colour times opacity, and opacity. */
typedef float look[4];

typedef struct frame {
    const tg_renderer *renderer;
    uint8_t (*pixels)[3];
    tg__vec eye, right, up, lamp, gleam; /* unit directions in millimetres */
    tg_transform to_index, to_normal;
    tg__vec step; /* in voxels */
    double step_mm;
    tg_clip_plane planes[TG_MOST_CLIP_PLANES + 7];
    size_t plane_count;
    look (*looks)[TG__CODES][TG__CODES]; /* for a short and a long step, from one code to another */
} frame;

static void integrate(look *out, const tg_renderer *r, int from, double step_mm)
{
    for (int way = -1; way <= 1; way += 2) {
        float density = 0, colour[3] = {0};
        for (int to = from, count = 1; to >= 0 && to < TG__CODES; to += way, count++) {
            density += r->densities[to];
            out[to][3] = 1 - expf(-density / (float)count * (float)step_mm);
            for (int c = 0; c < 3; c++) {
                colour[c] += r->densities[to] * r->colours[to][c];
                out[to][c] = density > 0 ? out[to][3] * colour[c] / density : 0;
            }
        }
    }
}

static void add_plane(frame *f, tg__vec point, tg__vec normal)
{
    tg_clip_plane *plane = &f->planes[f->plane_count++];
    memcpy(plane->point_mm, point.at, sizeof point.at);
    memcpy(plane->normal, tg__unit(normal).at, sizeof normal.at);
}

static void set_planes(frame *f)
{
    const tg_renderer *r = f->renderer;
    tg_transform to_mm = tg__index_to_mm(&r->grid);
    for (int side = 0; side < 6; side++) {
        int axis = side / 2;
        tg__vec at = {0}, outwards = {0};
        at.at[axis] = side % 2 ? (double)r->grid.size[axis] - TG__RIM - 0.5 : TG__RIM - 0.5;
        outwards.at[axis] = side % 2 ? 1 : -1;
        add_plane(f, tg__apply(&to_mm, at), tg__apply_to_direction(&f->to_normal, outwards));
    }
    for (size_t i = 0; i < r->options.plane_count; i++)
        add_plane(f, tg__load_doubles(r->planes[i].point_mm),
                  tg__load_doubles(r->planes[i].normal));
    if (r->options.cut)
        add_plane(f, r->centre_mm, f->eye);
}

static void set_camera(frame *f, double turn_degrees)
{
    const tg_renderer *r = f->renderer;
    double azimuth = (r->options.azimuth_degrees + turn_degrees) * G_PI / 180;
    double elevation = r->options.elevation_degrees * G_PI / 180;
    f->eye =
        tg__vec_of(sin(azimuth) * cos(elevation), -cos(azimuth) * cos(elevation), sin(elevation));
    f->right = tg__vec_of(cos(azimuth), sin(azimuth), 0);
    f->up = tg__cross(f->eye, f->right);
    f->lamp = tg__unit(tg__step(tg__step(f->eye, f->up, 0.6), f->right, -0.45));
    f->gleam = tg__unit(tg__add(f->lamp, f->eye));
    f->to_index = tg__mm_to_index(&r->grid);
    for (int i = 0; i < 9; i++)
        f->to_normal.m[i / 3][i % 3] = f->to_index.m[i % 3][i / 3];
    f->step = tg__apply_to_direction(&f->to_index, tg__scale(f->eye, -1));
    f->step_mm = 1 / tg__length(f->step);
    f->step = tg__scale(f->step, f->step_mm);
    set_planes(f);
}

typedef struct light {
    float diffuse, specular;
} light;

TG_INLINE light light_on(const frame *f, tg__vec normal, float strength)
{
    normal = tg__scale(normal, copysign(1, tg__dot(normal, f->eye)));
    float gleam = (float)fmax(tg__dot(normal, f->gleam), 0);
    for (int i = 0; i < 5; i++)
        gleam *= gleam;
    float lit =
        (float)(0.25 + 0.55 * fmax(tg__dot(normal, f->lamp), 0) + 0.2 * tg__dot(normal, f->eye));
    return (light){FLAT_LIGHT + strength * (lit - FLAT_LIGHT), 0.18F * strength * gleam};
}

/* From the slope of the codes, or of being in `class_code`, under a smooth bump six voxels wide. */
TG_INLINE light light_at(const frame *f, const float at[3], int class_code)
{
    const int64_t *size = f->renderer->grid.size;
    float bump[3][TAPS], slope[3][TAPS], sums[3][TAPS] = {0};
    for (int axis = 0; axis < 3; axis++)
        for (int i = 0; i < TAPS; i++) {
            float away = ((float)(i - 2 + (int)at[axis]) - at[axis]) * (1.0F / 3),
                  rest = MAX(1 - away * away, 0);
            bump[axis][i] = rest * rest * rest;
            slope[axis][i] = away * rest * rest;
        }
    /* Without its middle value, a kernel that does not quite sum to zero still finds no slope. */
    const uint8_t *middle = f->renderer->codes +
                            tg__voxel_index(&f->renderer->grid, (int)at[0], (int)at[1], (int)at[2]);
    float base = class_code ? 0.5F : *middle;
    for (int z = 0; z < 6; z++)
        for (int y = 0; y < 6; y++) {
            const uint8_t *row = middle - 2 + size[0] * (y - 2 + size[1] * (z - 2));
            float weights[] = {bump[1][y] * bump[2][z], slope[1][y] * bump[2][z],
                               bump[1][y] * slope[2][z]};
#pragma omp simd
            for (int x = 0; x < TAPS; x++) {
                int code = row[x];
                float value = (float)(class_code ? code == class_code : code) - base;
                sums[0][x] += weights[0] * value;
                sums[1][x] += weights[1] * value;
                sums[2][x] += weights[2] * value;
            }
        }
    tg__vec uphill = {0};
    for (int x = 0; x < 6; x++)
        uphill = tg__add(uphill, tg__vec_of(slope[0][x] * sums[0][x], bump[0][x] * sums[1][x],
                                            bump[0][x] * sums[2][x]));
    float steepness = (float)tg__length(uphill) / 10, square = steepness * steepness;
    return light_on(f, tg__unit(tg__apply_to_direction(&f->to_normal, uphill)),
                    class_code ? 1 : square / (square + WEAK_SLOPE * WEAK_SLOPE));
}

TG_INLINE float blend(const float corners[8], const float at[3])
{
    float x = at[0] - (float)(int)at[0], y = at[1] - (float)(int)at[1],
          z = at[2] - (float)(int)at[2], rows[4];
    for (int i = 0; i < 4; i++)
        rows[i] = corners[2 * i] + (corners[2 * i + 1] - corners[2 * i]) * x;
    float near = rows[0] + (rows[1] - rows[0]) * y, far = rows[2] + (rows[3] - rows[2]) * y;
    return near + (far - near) * z;
}

/* The interpolated code; of classes, the one with the largest share. */
TG_INLINE int code_at(const tg_renderer *r, const float at[3], bool classes)
{
    int64_t row = r->grid.size[0], slice = row * r->grid.size[1];
    const uint8_t *p = r->codes + (int)at[0] + row * (int)at[1] + slice * (int)at[2];
    uint8_t codes[] = {p[0],     p[1],         p[row],         p[row + 1],
                       p[slice], p[slice + 1], p[slice + row], p[slice + row + 1]};
    float corners[8], most = 0, seen = 0;
    if (!classes) {
        for (int i = 0; i < 8; i++)
            corners[i] = codes[i];
        return (int)(blend(corners, at) + 0.5F);
    }
    int differences = 0;
    for (int i = 1; i < 8; i++)
        differences |= codes[i] ^ codes[0];
    if (!differences)
        return codes[0];
    int best = 0;
    for (int i = 0; i < 8 && most < 1 - seen; i++) {
        if (memchr(codes, codes[i], i))
            continue;
        for (int k = 0; k < 8; k++)
            corners[k] = codes[k] == codes[i];
        float share = blend(corners, at);
        best = share > most ? codes[i] : best;
        most = MAX(most, share);
        seen += share;
    }
    return best;
}

typedef struct ray {
    float start[3], step[3], per_step[3], length; /* in voxels, and in steps */
    tg__vec face;                                 /* the normal of the plane that it enters by */
} ray;

static bool clip_ray(ray *out, const frame *f, tg__vec through)
{
    double enter = -INFINITY, leave = INFINITY;
    for (const tg_clip_plane *p = f->planes; p < f->planes + f->plane_count; p++) {
        tg__vec normal = tg__load_doubles(p->normal);
        double above = tg__dot(tg__sub(through, tg__load_doubles(p->point_mm)), normal),
               falls = tg__dot(f->eye, normal);
        if (fabs(falls) < 1e-9 && above > 0)
            return false;
        if (falls >= 1e-9 && above / falls > enter) {
            enter = above / falls;
            out->face = normal;
        }
        if (falls <= -1e-9)
            leave = fmin(leave, above / falls);
    }
    if (!(enter < leave))
        return false;
    tg__store(out->start, tg__apply(&f->to_index, tg__step(through, f->eye, -enter)));
    tg__store(out->step, f->step);
    for (int axis = 0; axis < 3; axis++)
        out->per_step[axis] = 1 / MAX(fabsf(out->step[axis]), 1e-9F);
    out->length = (float)((leave - enter) / f->step_mm);
    return true;
}

/* The whole steps that stay among the empty bricks around `at`. */
TG_INLINE float steps_to_skip(const ray *ray, const float at[3], int clearance)
{
    float steps = INFINITY;
    for (int axis = 0; axis < 3; axis++) {
        float within = at[axis] - (float)((int)at[axis] & -TG__BRICK);
        float room = (float)((clearance - 1) * TG__BRICK) +
                     (ray->step[axis] < 0 ? within : TG__BRICK - within);
        steps = MIN(steps, room * ray->per_step[axis]);
    }
    return (float)(int)steps;
}

TG_INLINE void point_on(float at[3], const ray *ray, float steps)
{
    for (int axis = 0; axis < 3; axis++)
        at[axis] = ray->start[axis] + ray->step[axis] * steps;
}

/* Adds the light along a ray to `colour`, and returns how much of the background still shows. */
TG_INLINE float march(float colour[3], const frame *f, const ray *ray, bool classes)
{
    const tg_renderer *r = f->renderer;
    bool shading = r->options.shading;
    float at[3], clear = 1;
    point_on(at, ray, 0);
    int before = code_at(r, at, classes);
    /* A cut face is lit as a plane until the ray first comes out of the material. */
    bool on_face = r->densities[before] * f->step_mm > 0.2 || classes;
    light flat = {shading ? FLAT_LIGHT : 1, 0},
          lit = shading && on_face ? light_on(f, ray->face, 1) : flat;
    for (float done = 0; done < ray->length && clear > OPAQUE;) {
        int64_t brick =
            (int)at[0] / TG__BRICK +
            r->bricks[0] * ((int)at[1] / TG__BRICK + r->bricks[1] * ((int)at[2] / TG__BRICK));
        float skip = r->clearance[brick] ? steps_to_skip(ray, at, r->clearance[brick]) : 0;
        bool is_long = r->faint[brick] && !r->clearance[brick] && done + LONG_STEP < ray->length;
        float from = done;
        done += skip > 0 ? skip : is_long ? LONG_STEP : 1;
        if (skip > 0 && done >= ray->length)
            break;
        point_on(at, ray, MIN(done, ray->length));
        int code = code_at(r, at, classes), previous = before;
        before = code;
        const float *add = f->looks[is_long][classes ? code : previous][code];
        on_face = on_face && add[3] > 0 && skip == 0;
        if (add[3] == 0 || skip > 0)
            continue;
        if (shading && (classes ? code != previous : !on_face)) {
            float middle[3];
            point_on(middle, ray, (from + MIN(done, ray->length)) / 2);
            if (classes || clear * add[3] > WORTH_SHADING * (done - from))
                lit = light_at(f, middle, classes ? code : 0);
            else if (is_long)
                lit = flat;
        }
        float share = clear * MIN(ray->length - from, 1);
        for (int c = 0; c < 3; c++)
            colour[c] += share * (add[c] * lit.diffuse + add[3] * lit.specular);
        clear -= share * add[3];
    }
    return clear;
}

TG_VECTORISED static tg_status draw_tile(size_t index, void *payload)
{
    const frame *f = payload;
    const tg_renderer *r = f->renderer;
    int size = r->options.size, across = (size + TILE - 1) / TILE;
    int left = (int)index % across * TILE, top = (int)index / across * TILE;
    double pixel_mm = 2 * r->radius_mm / size;
    for (int y = top; y < MIN(top + TILE, size); y++)
        for (int x = left; x < MIN(left + TILE, size); x++) {
            tg__vec through =
                tg__step(tg__step(r->centre_mm, f->right, (x + 0.5 - size / 2.0) * pixel_mm), f->up,
                         (size / 2.0 - y - 0.5) * pixel_mm);
            float colour[3] = {0}, clear = 1;
            ray ray = {0};
            if (clip_ray(&ray, f, through))
                clear = r->options.classes ? march(colour, f, &ray, true)
                                           : march(colour, f, &ray, false);
            for (int c = 0; c < 3; c++) {
                float behind = (float)(r->options.background >> (16 - 8 * c) & 255);
                float value = clear > OPAQUE ? 255 * colour[c] + clear * behind
                                             : 255 * colour[c] / (1 - clear);
                f->pixels[y * size + x][c] = (uint8_t)MIN(value + 0.5F, 255);
            }
        }
    return TG_OK;
}

tg_status tg_renderer_draw(uint8_t *rgb, const tg_renderer *renderer, double turn_degrees)
{
    if (!isfinite(turn_degrees))
        return tg__fail(TG_ERROR_ARGUMENT, "a turn takes degrees");
    g_autofree look(*looks)[TG__CODES][TG__CODES] = NULL;
    TG_ALLOCATE(looks, 2);
    frame f = {.renderer = renderer, .pixels = (uint8_t(*)[3])rgb, .looks = looks};
    set_camera(&f, turn_degrees);
#pragma omp parallel for
    for (int i = 0; i < 2 * TG__CODES; i++)
        integrate(looks[i / TG__CODES][i % TG__CODES], renderer, i % TG__CODES,
                  f.step_mm * (i < TG__CODES ? 1 : LONG_STEP));
    size_t across = (renderer->options.size + TILE - 1) / TILE;
    return tg__parallel("rendering", across * across, draw_tile, &f);
}
