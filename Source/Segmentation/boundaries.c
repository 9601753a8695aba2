/* Where to look for edges: at which grey levels, and at which places. */
#include "Segmentation/edges.h"

enum {
    MOST_FOUND_CLASSES = 4
};

/* Otsu cuts plain noise into classes 1.6 SD apart. */
static const double LEAST_CONTRAST_TO_NOISE = 4;
/* Of the room for probes: a random choice of this share seldom overflows it. */
static const double FILLED_SHARE = 0.97;

static tg__boundary boundary_at(const tg__histogram *histogram, double level)
{
    double sums[2][2] = {0};
    for (size_t bin = 0; bin < histogram->bins; bin++) {
        double value = tg__bin_centre(histogram, bin), count = (double)histogram->counts[bin];
        sums[value > level][0] += count;
        sums[value > level][1] += count * fabs(value - level);
    }
    double gap = fmax(fmin(sums[0][1] / sums[0][0], sums[1][1] / sums[1][0]), histogram->width / 2);
    return (tg__boundary){level, level - gap, level + gap};
}

tg_status tg__list_boundaries(GArray **out, const tg__scan *scan, const tg_segment_options *options)
{
    *out = NULL;
    g_autoptr(GArray) found = g_array_new(false, false, sizeof(tg__boundary));
    bool is_given = !isnan(options->threshold);
    if (is_given)
        g_array_append_vals(found,
                            (tg__boundary[]){boundary_at(&scan->overview_histogram,
                                                         tg__threshold_level(scan, options))},
                            1);
    int least = options->classes ? options->classes : MAX(options->material + 1, 2);
    int most = options->classes || options->material ? least : MOST_FOUND_CLASSES;
    for (int count = least; !is_given && count <= most; count++) {
        tg__classes classes;
        TG_TRY(tg__otsu(&classes, &scan->overview_histogram, count));
        for (int c = count - 1; c > 0; c--) {
            tg__boundary boundary = {classes.levels[c - 1], classes.means[c - 1], classes.means[c]};
            bool is_real =
                boundary.high - boundary.low > LEAST_CONTRAST_TO_NOISE * scan->overview_noise_sd &&
                classes.shares[c] > 0 && classes.shares[c - 1] > 0;
            if (options->material ? c == options->material : is_real)
                g_array_append_val(found, boundary);
        }
    }
    *out = g_steal_pointer(&found);
    return TG_OK;
}

typedef struct above {
    tg__field values;
    float level;
} above;

TG_VECTORISED static tg_status fill_above(float *values, const tg__box *box, const void *payload)
{
    const above *field = payload;
    TG_TRY(field->values.fill(values, box, field->values.payload));
    float level = field->level;
    for (int64_t i = 0, count = tg__box_voxels(box); i < count; i++)
        values[i] -= level;
    return TG_OK;
}

/* Keeps `share` of the faces between set and unset voxels. The normal holds the face's axis. */
static void pick_faces(tg__cloud *probes, const tg__mask *mask, double share, size_t most)
{
    const int64_t *size = mask->grid.size;
    tg__random random = tg__random_stream(0, 0);
    double owed = 0; /* keeps the picks even */
    for (int64_t z = 0; z < size[2]; z++)
        for (int64_t y = 0; y < size[1]; y++) {
            const uint64_t *row = tg__mask_row(mask, y, z);
            for (int64_t word = 0; word < mask->row_words; word++) {
                uint64_t before[] = {row[word] << 1 | (word ? row[word - 1] >> 63 : row[0] & 1),
                                     tg__mask_row(mask, MAX(y - 1, 0), z)[word],
                                     tg__mask_row(mask, y, MAX(z - 1, 0))[word]};
                for (int axis = 0; axis < 3; axis++)
                    for (uint64_t bits = row[word] ^ before[axis]; bits; bits &= bits - 1) {
                        tg__vec at = tg__vec_of(word * 64 + __builtin_ctzll(bits), y, z);
                        tg__vec along = tg__vec_of(axis == 0, axis == 1, axis == 2);
                        if (at.x >= size[0] || probes->count == most ||
                            (owed += share) < tg__random_uniform(&random))
                            continue;
                        owed -= 1;
                        tg__cloud_add(probes, tg__step(at, along, -0.5), along, 1 / share);
                    }
            }
        }
}

/* Turns a face of the overview into a probe in the scan, along the overview's slope. */
static void aim_probe(tg__cloud *probes, size_t i, const tg__scan *scan)
{
    const tg_grid *grid = &scan->overview->grid;
    float around[6][3], values[6];
    for (int n = 0; n < 6; n++) {
        memcpy(around[n], probes->points[i], sizeof *around);
        around[n][n / 2] += n % 2 ? 1 : -1;
    }
    tg__volume_sample(values, scan->overview, around, 6);
    tg__vec down, down_mm;
    double face_mm2 = 0;
    for (int axis = 0; axis < 3; axis++) {
        down.at[axis] = (values[2 * axis] - values[2 * axis + 1]) / (double)scan->binning[axis];
        down_mm.at[axis] = fabs(down.at[axis]) / scan->grid->spacing_mm[axis];
        face_mm2 += probes->normals[i][axis] * grid->spacing_mm[(axis + 1) % 3] *
                    grid->spacing_mm[(axis + 2) % 3];
        probes->points[i][axis] =
            (probes->points[i][axis] + 0.5F) * (float)scan->binning[axis] - 0.5F;
    }
    down_mm = tg__unit(down_mm);
    tg__store(probes->normals[i], tg__unit(down));
    /* A slanted surface has more voxel faces than area. */
    probes->areas[i] *= (float)(face_mm2 / MAX(down_mm.x + down_mm.y + down_mm.z, 1));
}

tg_status tg__place_probes(tg__cloud **out, const tg__scan *scan, double level, size_t most)
{
    *out = NULL;
    g_autoptr(tg__mask) mask = NULL;
    above field = {tg__volume_field(scan->overview), (float)level};
    TG_TRY(tg__field_mask(&mask, &(tg__field){fill_above, &field}, &scan->overview->grid));
    TG_TRY(tg__cloud_new(out, most));
    double share = FILLED_SHARE * (double)most / (double)tg__mask_count_faces(mask);
    pick_faces(*out, mask, MIN(share, 1), most);
#pragma omp parallel for
    for (size_t i = 0; i < (*out)->count; i++)
        aim_probe(*out, i, scan);
    return TG_OK;
}
