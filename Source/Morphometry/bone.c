#include "Morphometry/bone.h"

#include "Eigen/dense.h"
#include "Geometry/bodies.h"

enum {
    DIRECTIONS = 128,                 /* over half the sphere, for the mean intercept lengths */
    MOST_TRIANGLES_SAMPLED = 1 << 19, /* for the same: they then vary by under 0.1% */
    CHUNKS = 64
};

bool tg__is_cap(const tg_mesh *surface, size_t triangle, const tg_grid *grid,
                const tg_transform *to_index)
{
    /* Caps lie half a voxel past the outermost centres, and no other vertex lies past them. */
    const double beyond = 0.25;
    for (int corner = 0; corner < 3; corner++) {
        tg__vec at = tg__apply(to_index, tg__corner(surface, triangle, corner));
        bool is_beyond = false;
        for (int axis = 0; axis < 3; axis++)
            is_beyond |=
                at.at[axis] < -beyond || at.at[axis] > (double)grid->size[axis] - 1 + beyond;
        if (!is_beyond)
            return false;
    }
    return true;
}

/* Directions of equal share, on a Fibonacci spiral. */
static tg__vec direction_at(int n)
{
    double z = (n + 0.5) / DIRECTIONS, angle = n * G_PI * (3 - sqrt(5));
    return tg__vec_of(sqrt(1 - z * z) * cos(angle), sqrt(1 - z * z) * sin(angle), z);
}

typedef struct surface_sums {
    double area, crossings[DIRECTIONS];
} surface_sums;

/* Lines cross a piece of surface in proportion to its area as they see it (Cauchy), so none need
 * be traced. A triangle is in the region if the bone behind it is. */
static void sum_surface(surface_sums *out, const tg_mesh *surface, const tg_grid *grid,
                        const tg__mask *region, size_t chunk)
{
    tg_transform to_index = tg__mm_to_index(grid);
    tg__vec directions[DIRECTIONS];
    for (int n = 0; n < DIRECTIONS; n++)
        directions[n] = direction_at(n);
    tg__random random = tg__random_stream(0, chunk);
    double share = (double)MOST_TRIANGLES_SAMPLED / (double)surface->triangle_count,
           depth_mm = tg__finest_spacing_mm(grid) / 2;
    *out = (surface_sums){0};
    tg__stretch own = tg__share_of(surface->triangle_count, chunk, CHUNKS);
    for (size_t t = own.from; t < own.to; t++) {
        if (tg__is_cap(surface, t, grid, &to_index))
            continue;
        tg__vec normal = tg__area_normal(surface, t);
        if (region) {
            tg__vec at = tg__apply(
                &to_index, tg__step(tg__triangle_centre(surface, t), tg__unit(normal), -depth_mm));
            if (!tg__mask_get(region, lround(at.x), lround(at.y), lround(at.z)))
                continue;
        }
        out->area += tg__length(normal);
        if (tg__random_uniform(&random) < share)
            for (int n = 0; n < DIRECTIONS; n++)
                out->crossings[n] += fabs(tg__dot(normal, directions[n]));
    }
}

/* The fabric tensor M is the least-squares fit of n'Mn to 1 / MIL(n)^2. */
static tg_status fit_fabric(tg__bone *out, const double crossings[DIRECTIONS])
{
    double matrix[6][6] = {0}, m[6] = {0}, values[3], vectors[3][3];
    for (int n = 0; n < DIRECTIONS; n++) {
        tg__vec d = direction_at(n);
        double terms[] = {d.x * d.x,     d.y * d.y,     d.z * d.z,
                          2 * d.x * d.y, 2 * d.x * d.z, 2 * d.y * d.z};
        for (int i = 0; i < 6; i++) {
            m[i] += terms[i] * crossings[n] * crossings[n];
            for (int j = 0; j < 6; j++)
                matrix[i][j] += terms[i] * terms[j];
        }
    }
    TG_TRY(tgw_symmetric_solve(m, matrix[0], m, 6, 1));
    double tensor[] = {m[0], m[3], m[4], m[3], m[1], m[5], m[4], m[5], m[2]};
    TG_TRY(tgw_symmetric_eigen(values, vectors[0], tensor, 3));
    out->anisotropy = values[0] > 0 ? 1 - fmax(values[2], 0) / values[0] : NAN;
    out->main_direction = tg__scale(tg__load_doubles(vectors[2]), vectors[2][2] < 0 ? -1 : 1);
    return TG_OK;
}

static tg_status measure_surface(tg__bone *out, const tg_mesh *surface, const tg_grid *grid,
                                 const tg__mask *region)
{
    g_autofree surface_sums *sums = g_new(surface_sums, CHUNKS);
#pragma omp parallel for schedule(dynamic)
    for (size_t chunk = 0; chunk < CHUNKS; chunk++)
        sum_surface(&sums[chunk], surface, grid, region, chunk);
    for (size_t chunk = 1; chunk < CHUNKS; chunk++) {
        sums->area += sums[chunk].area;
        for (int n = 0; n < DIRECTIONS; n++)
            sums->crossings[n] += sums[chunk].crossings[n];
    }
    out->bone_surface_mm2 = sums->area;
    return fit_fabric(out, sums->crossings);
}

/* Eight times what a block of 2 x 2 x 2 voxels adds to the Euler characteristic. Bone is joined
 * across corners and the spaces across faces, so it is the spaces' voxels, pairs, squares and cube
 * that count, each shared among the blocks that hold it. */
static int euler_eighths(unsigned bone)
{
    unsigned space = ~bone & 255;
    unsigned along_x = space & space >> 1 & 0x55, along_y = space & space >> 2 & 0x33,
             along_z = space & space >> 4 & 0x0f;
    int pairs =
        __builtin_popcount(along_x) + __builtin_popcount(along_y) + __builtin_popcount(along_z);
    int squares = __builtin_popcount(along_x & along_x >> 2 & 0x11) +
                  __builtin_popcount(along_x & along_x >> 4) +
                  __builtin_popcount(along_y & along_y >> 4);
    return __builtin_popcount(space) - 2 * pairs + 4 * squares - 8 * (space == 255);
}

/* For each corner of the blocks that start in a word, its bits. */
static void load_corners(uint64_t corners[8], const tg__mask *mask, int64_t word, int64_t y,
                         int64_t z)
{
    for (int n = 0; n < 4; n++) {
        const uint64_t *row = tg__mask_row(mask, y + n % 2, z + n / 2);
        corners[2 * n] = row[word];
        corners[2 * n + 1] =
            row[word] >> 1 | (word + 1 < mask->row_words ? row[word + 1] << 63 : 0);
    }
}

static unsigned block_at(const uint64_t corners[8], int bit)
{
    unsigned block = 0;
    for (int n = 0; n < 8; n++)
        block |= (unsigned)(corners[n] >> bit & 1) << n;
    return block;
}

/* Over the blocks within the grid, each weighted by the share of its bone in the region. */
static double euler_characteristic(const tg__mask *bone, const tg__mask *region)
{
    const int shares = 840; /* divisible by 1 to 8 */
    const int64_t *size = bone->grid.size;
    int eighths[256];
    for (unsigned block = 0; block < 256; block++)
        eighths[block] = euler_eighths(block);
    int64_t total = 0;
#pragma omp parallel for reduction(+ : total)
    for (int64_t z = 0; z < size[2] - 1; z++)
        for (int64_t y = 0; y < size[1] - 1; y++)
            for (int64_t word = 0; 64 * word < size[0] - 1; word++) {
                uint64_t corners[8], within[8], mixed = 0;
                load_corners(corners, bone, word, y, z);
                load_corners(within, region ? region : bone, word, y, z);
                for (int n = 1; n < 8; n++)
                    mixed |= corners[n] ^ corners[0];
                mixed &= UINT64_MAX >> MAX(64 * (word + 1) - (size[0] - 1), 0);
                for (; mixed; mixed &= mixed - 1) {
                    unsigned block = block_at(corners, __builtin_ctzll(mixed));
                    if (eighths[block])
                        total +=
                            eighths[block] * shares / __builtin_popcount(block) *
                            __builtin_popcount(block & block_at(within, __builtin_ctzll(mixed)));
                }
            }
    return (double)total / (8 * shares);
}

static tg_status measure_connectivity(double *out, const tg__mask *bone, const tg__mask *region)
{
    g_autoptr(tg__mask) body = NULL;
    g_autoptr(tg__bodies) bodies = NULL;
    TG_TRY(tg__mask_copy(&body, region ? region : bone));
    if (region) {
        TG_TRY(tg__mask_dilate(body, 1, true));
        tg__mask_combine(body, TG__AND, bone);
    }
    TG_TRY(tg__bodies_find_diagonally(&bodies, body));
    tg__bodies_choose_largest(bodies);
    tg__bodies_paint(body, bodies);
    TG_TRY(tg__mask_fill_holes(body));
    *out = 1 - euler_characteristic(body, region);
    return TG_OK;
}

tg_status tg__measure_bone(tg__bone *out, tg_volume **separation, const tg__mask *bone,
                           const tg__mask *region, const tg_volume *thickness,
                           const tg__search *surface)
{
    double voxel_mm3 = tg__voxel_volume_mm3(&bone->grid);
    out->total_volume_mm3 =
        voxel_mm3 * (double)(region ? tg__mask_count(region) : tg__grid_voxels(&bone->grid));
    out->bone_volume_mm3 = voxel_mm3 * (double)tg__mask_count_both(bone, region ? region : bone);
    if (out->bone_volume_mm3 == 0)
        return tg__fail(TG_ERROR_INPUT, "there is no bone in the region; check that --bone-region "
                                        "is given in the scan's LPS millimetres");
    out->volume_fraction = out->bone_volume_mm3 / out->total_volume_mm3;
    TG_TRY(measure_surface(out, tg__search_mesh(surface), &bone->grid, region));
    out->surface_density_per_mm = out->bone_surface_mm2 / out->bone_volume_mm3;
    TG_TRY(measure_connectivity(&out->connectivity, bone, region));
    out->connectivity_density_per_mm3 = out->connectivity / out->total_volume_mm3;

    /* Spheres centred beyond the region may lie in the open air, where they have no bound. */
    g_autoptr(tg__mask) spaces = NULL;
    g_autoptr(tg_volume) widths = NULL;
    TG_TRY(tg__mask_copy(&spaces, bone));
    tg__mask_invert(spaces);
    TG_TRY(tg__local_thickness(&widths, spaces, region, surface));
    TG_TRY(tg__summarise_thickness(&out->separation, widths, region));
    TG_TRY(tg__summarise_thickness(&out->thickness, thickness, region));
    out->number_per_mm = 1 / (out->thickness.mean_mm + out->separation.mean_mm);
    if (separation)
        *separation = g_steal_pointer(&widths);
    return TG_OK;
}
