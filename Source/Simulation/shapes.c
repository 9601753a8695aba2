/* The three geometries of the phantom study: a primitive, a thin wall and a relief. And a bracket.
 */
#include "Geometry/field.h"
#include "Simulation/solids.h"
#include "tomogauge/phantom.h"

enum {
    GRID_VOXELS = 200
};
static const double STEP_MM = 0.18, WALL_MM = 0.5;

typedef double (*depth_function)(tg__vec at); /* about the distance inside the surface */

static double bell(double offset, double width)
{
    return exp(-offset * offset / (width * width));
}

/* How far `at` lies outside the middle of the vessel's wall, measured across the slice. */
static double past_vessel(tg__vec at)
{
    double sac = bell(at.z + 2, 6);
    double centre_x = 2.5 * sac - 1, centre_y = at.z * (at.z * at.z - 150) / 1100;
    return hypot(at.x - centre_x, at.y - centre_y) - (4.9 - 0.04 * at.z + 5 * sac);
}

static double aneurysm(tg__vec at)
{
    double past = past_vessel(at);
    if (fabs(past) > 2)
        return -1;
    double slope = (past_vessel(tg__vec_of(at.x, at.y, at.z + 0.01)) - past) / 0.01;
    return fmin(WALL_MM / 2 - fabs(past) / hypot(1, slope), 15.5 - fabs(at.z));
}

static double face(tg__vec at)
{
    double rough = tg__length(tg__vec_of(at.x / 13.5, at.y / 16.5, (at.z + 6) / 15));
    if (fabs(rough - 1) < 0.35) {
        double nose = 3.2 * bell(at.x, 2.2) * bell(at.y + 1, 3.8);
        double eyes = 1.5 * bell(fabs(at.x) - 5, 2.5) * bell(at.y - 4.5, 1.8);
        double lips = 0.9 * bell(at.x, 3.8) * bell(at.y + 8, 1.2);
        rough =
            tg__length(tg__vec_of(at.x / 13.5, at.y / 16.5, (at.z + 6 - nose + eyes - lips) / 15));
    }
    return fmin(15 * (1 - rough), at.z + 6.5);
}

static double coordinate(int64_t index)
{
    return ((double)index - (GRID_VOXELS - 1) / 2.0) * STEP_MM;
}

static tg_status fill_depth(float *values, const tg__box *box, const void *payload)
{
    depth_function depth = *(const depth_function *)payload;
    for (int64_t z = box->low[2]; z < box->high[2]; z++)
        for (int64_t y = box->low[1]; y < box->high[1]; y++)
            for (int64_t x = box->low[0]; x < box->high[0]; x++)
                *values++ = (float)(depth(tg__vec_of(coordinate(x), coordinate(y), coordinate(z))) /
                                    STEP_MM);
    return TG_OK;
}

static tg_status make_bracket(tg_mesh **out)
{
    g_autoptr(tg_mesh) solid = NULL, holes = NULL;
    TG_TRY(tg__add_box(&solid, tg__vec_of(0, 0, 0), tg__vec_of(30, 18, 4)));
    TG_TRY(tg__add_box(&solid, tg__vec_of(0, 0, 0), tg__vec_of(4, 18, 16)));
    TG_TRY(tg__add_box(&solid, tg__vec_of(2, 1, 2), tg__vec_of(12, 3.5, 10)));
    TG_TRY(tg__add_rod(&solid, tg__vec_of(15, 11, 2), tg__vec_of(15, 11, 9), 9));
    TG_TRY(tg__add_rod(&holes, tg__vec_of(15, 11, -1), tg__vec_of(15, 11, 10), 5));
    TG_TRY(tg__add_rod(&holes, tg__vec_of(25, 4.5, -1), tg__vec_of(25, 4.5, 5), 3));
    TG_TRY(tg__add_rod(&holes, tg__vec_of(25, 13, -1), tg__vec_of(25, 13, 5), 4));
    TG_TRY(tg__add_rod(&holes, tg__vec_of(-1, 11, 11), tg__vec_of(5, 11, 11), 6));
    TG_TRY(tg__cut_away(&solid, holes));
    *out = g_steal_pointer(&solid);
    return TG_OK;
}

tg_status tg_phantom_shape_mesh(tg_mesh **out, tg_phantom_shape shape)
{
    *out = NULL;
    if (shape == TG_PHANTOM_BRACKET)
        return make_bracket(out);
    if (shape == TG_PHANTOM_SPHERE) {
        tg_transform enlarge = tg__scaling(tg__vec_of(12.5, 12.5, 12.5));
        TG_TRY(tg__icosphere(out, 6));
        tg_mesh_transform(*out, &enlarge);
        return TG_OK;
    }
    depth_function depth = shape == TG_PHANTOM_ANEURYSM ? aneurysm : face;
    tg_grid grid = tg_grid_make(GRID_VOXELS, GRID_VOXELS, GRID_VOXELS, STEP_MM);
    grid.origin_mm[0] = grid.origin_mm[1] = grid.origin_mm[2] = coordinate(0);
    g_autoptr(tg_volume) depths = NULL;
    g_autoptr(tg__mask) mask = NULL;
    TG_TRY(tg__smooth_volume(&depths, &(tg__field){fill_depth, &depth}, &grid, (double[3]){0},
                             TG_FLOAT32));
    tg__field field = tg__volume_field(depths);
    TG_TRY(tg__field_mask(&mask, &field, &grid));
    return tg__isosurface(out, mask, &field);
}
