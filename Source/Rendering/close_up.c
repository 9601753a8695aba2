#include "Rendering/close_up.h"

enum {
    PIXELS = TG__CLOSE_UP_PIXELS
};
static const int RIGHT[] = {1, 0, 0}, UP[] = {2, 2, 1};

/* What lies outside the scan is black. */
static void sample_greys(uint8_t *greys, const tg__close_up_source *source, int axis,
                         const tg_transform *from_square)
{
    const tg_grid *grid = &source->scan->grid;
    tg_transform to_index = tg__then(*from_square, tg__mm_to_index(grid));
    float places[PIXELS][3], values[PIXELS];
    for (int row = 0; row < PIXELS; row++) {
        for (int column = 0; column < PIXELS; column++) {
            tg__vec at = {0};
            at.at[RIGHT[axis]] = (2.0 * column + 1) / PIXELS - 1;
            at.at[UP[axis]] = 1 - (2.0 * row + 1) / PIXELS;
            tg__store(places[column], tg__apply(&to_index, at));
        }
        tg__volume_sample(values, source->scan, places, PIXELS);
        for (int column = 0; column < PIXELS; column++) {
            int64_t voxel[3];
            double share = (values[column] - source->black) / (source->white - source->black);
            bool is_inside = tg__nearest_voxel(voxel, grid, tg__load(places[column]).at);
            greys[row * PIXELS + column] = is_inside ? (uint8_t)(255 * fmin(fmax(share, 0), 1)) : 0;
        }
    }
}

static void add_clipped(GArray *lines, const tg__vec ends[2], int axis)
{
    tg__vec along = tg__sub(ends[1], ends[0]);
    double from = 0, to = 1;
    for (int k = 0; k < 3; k++) {
        if (k == axis || (along.at[k] == 0 && fabs(ends[0].at[k]) <= 1))
            continue;
        if (along.at[k] == 0)
            return;
        double low = (-1 - ends[0].at[k]) / along.at[k], high = (1 - ends[0].at[k]) / along.at[k];
        from = MAX(from, MIN(low, high));
        to = MIN(to, MAX(low, high));
    }
    tg__vec a = tg__step(ends[0], along, from), b = tg__step(ends[0], along, to);
    if (from < to)
        g_array_append_vals(
            lines, (float[]){a.at[RIGHT[axis]], a.at[UP[axis]], b.at[RIGHT[axis]], b.at[UP[axis]]},
            4);
}

static tg_status trace(tg__close_up *out, int outline, const tg_mesh *mesh,
                       const tg_transform *to_square)
{
    /* For each axis: above the slice, above the square, below the square. */
    g_autofree uint16_t *sides = NULL;
    TG_ALLOCATE(sides, mesh->vertex_count);
    for (size_t v = 0; v < mesh->vertex_count; v++) {
        tg__vec at = tg__apply(to_square, tg__load(mesh->vertices[v]));
        sides[v] = 0;
        for (int k = 0; k < 3; k++)
            sides[v] |= ((at.at[k] > 0) | (at.at[k] > 1) << 3 | (at.at[k] < -1) << 6) << k;
    }
    for (size_t t = 0; t < mesh->triangle_count; t++) {
        const uint32_t *v = mesh->triangles[t];
        unsigned all = sides[v[0]] & sides[v[1]] & sides[v[2]];
        unsigned some = sides[v[0]] | sides[v[1]] | sides[v[2]];
        for (int axis = 0; axis < 3 && all < 8; axis++) {
            if (!((some ^ all) >> axis & 1))
                continue;
            tg__vec ends[2] = {0};
            for (int k = 0; k < 3; k++) {
                tg__vec a = tg__apply(to_square, tg__corner(mesh, t, k));
                tg__vec b = tg__apply(to_square, tg__corner(mesh, t, (k + 1) % 3));
                if ((a.at[axis] > 0) != (b.at[axis] > 0))
                    ends[a.at[axis] > 0] =
                        tg__step(a, tg__sub(b, a), a.at[axis] / (a.at[axis] - b.at[axis]));
            }
            add_clipped(out->outlines[axis][outline], ends, axis);
        }
    }
    return TG_OK;
}

tg_status tg__close_up_make(tg__close_up **out, const tg__close_up_source *source, tg__vec centre,
                            double reach_mm)
{
    TG_ALLOCATE_ZEROS(*out, 1);
    tg__close_up *made = *out;
    made->centre = centre;
    made->reach_mm = reach_mm;
    made->has_greys = source->scan != NULL;
    tg_transform from_square = tg__then(
        tg__then(tg__scaling(tg__vec_of(reach_mm, reach_mm, reach_mm)), tg__translation(centre)),
        source->to_scan);
    tg_transform to_square = tg__inverse(from_square);
    for (int axis = 0; axis < 3; axis++) {
        if (source->scan)
            sample_greys(made->greys[axis], source, axis, &from_square);
        for (int k = 0; k < TG__CLOSE_UP_OUTLINES; k++)
            made->outlines[axis][k] = g_array_new(false, false, sizeof(float));
    }
    for (int k = 0; k < TG__CLOSE_UP_OUTLINES; k++)
        if (source->meshes[k])
            TG_TRY(trace(made, k, source->meshes[k], &to_square));
    return TG_OK;
}

void tg__close_up_free(tg__close_up *close_up)
{
    for (int k = 0; close_up && k < 3 * TG__CLOSE_UP_OUTLINES; k++)
        g_array_unref(close_up->outlines[k % 3][k / 3]);
    g_free(close_up);
}
