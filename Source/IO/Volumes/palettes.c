/* Palettes and WhiteIsZero say how stored numbers are shown. A scan is what is shown, with dense
 * material bright. Labels are the numbers themselves: ImageJ, for one, shows a mask's 255 as black.
 */
#include "IO/Volumes/catalogue.h"

enum {
    MOST_LABELS = 64, /* blur and noise give even an 8-bit scan more values than this */
    CHUNK = 1024
};

/* Labels have few values, which come in runs. Even a scan with no noise has a lone grey voxel at
 * each edge: half of its runs. */
static bool looks_like_labels(const tg_volume *volume)
{
    const double most_lone_share = 0.4;
    float seen[MOST_LABELS + 1] = {0}, values[CHUNK], last = NAN, before = NAN;
    double runs = 0, lone = 0;
    int count = 0;
    for (int64_t first = 0, total = tg__grid_voxels(&volume->grid); first < total; first += CHUNK) {
        tg__volume_load(values, volume, first, MIN(CHUNK, total - first));
        for (int64_t i = 0; i < MIN(CHUNK, total - first); before = last, last = values[i++]) {
            if (values[i] == last)
                continue;
            runs++;
            lone += last != before;
            int at = 0;
            for (seen[count] = values[i]; seen[at] != values[i];)
                at++;
            if ((count += at == count) > MOST_LABELS)
                return false;
        }
    }
    return count <= 2 || lone < most_lone_share * runs;
}

static bool is_grey(const uint8_t colour[3])
{
    return colour[0] == colour[1] && colour[0] == colour[2];
}

typedef struct palette_facts {
    bool is_shared; /* an index has one colour in all the slices that use it */
    bool is_grey;
} palette_facts;

static palette_facts compare_palettes(const tg_volume *volume, const tgw_palette *palettes)
{
    palette_facts facts = {true, true};
    const uint8_t *first_use[256] = {0}, *index = volume->voxels;
    for (int64_t k = 0; k < volume->grid.size[2]; k++) {
        bool is_used[256] = {0};
        for (int64_t i = 0; i < volume->grid.size[0] * volume->grid.size[1]; i++)
            is_used[*index++] = true;
        facts.is_shared &= palettes[k].is_present;
        for (int i = 0; palettes[k].is_present && i < 256; i++) {
            const uint8_t *colour = palettes[k].colours[i];
            first_use[i] = is_used[i] && !first_use[i] ? colour : first_use[i];
            facts.is_shared &= !is_used[i] || memcmp(first_use[i], colour, 3) == 0;
            facts.is_grey &= !is_used[i] || is_grey(colour);
        }
    }
    return facts;
}

static bool changes_values(const tgw_palette *palette)
{
    for (int i = 0; palette->is_present && i < 3 * 256; i++)
        if (palette->colours[i / 3][i % 3] != i / 3)
            return true;
    return false;
}

static tg_status apply_palettes(tg_volume *volume, const tgw_palette *palettes, bool wants_labels)
{
    int64_t slices = volume->grid.size[2], area = volume->grid.size[0] * volume->grid.size[1];
    bool changes = false;
    for (int64_t k = 0; k < slices && !changes; k++)
        changes = changes_values(&palettes[k]);
    if (!changes || volume->type != TG_UINT8)
        return TG_OK;
    /* Programs that shrink a PNG file give each slice a palette of its own. */
    palette_facts facts = compare_palettes(volume, palettes);
    if (facts.is_shared && (!facts.is_grey || wants_labels || looks_like_labels(volume)))
        return TG_OK;
    if (!facts.is_grey)
        return tg__fail(TG_ERROR_INPUT, "it is in colour, with a palette for each slice; save it "
                                        "with one value a voxel");
#pragma omp parallel for
    for (int64_t k = 0; k < slices; k++) {
        uint8_t *pixels = (uint8_t *)volume->voxels + k * area;
        for (int64_t i = 0; palettes[k].is_present && i < area; i++)
            pixels[i] = palettes[k].colours[pixels[i]][0];
    }
    return TG_OK;
}

tg_status tg__greys_as_shown(tg_volume *volume, const tgw_palette *palettes, bool white_is_zero,
                             bool wants_labels)
{
    if (!white_is_zero)
        return apply_palettes(volume, palettes, wants_labels);
    if (wants_labels || looks_like_labels(volume))
        return TG_OK;
    int64_t count = tg__grid_voxels(&volume->grid);
    if (volume->type == TG_FLOAT32)
        for (int64_t i = 0; i < count; i++)
            ((float *)volume->voxels)[i] *= -1;
    else
        for (size_t i = 0, bytes = count * tg__voxel_bytes(volume->type); i < bytes; i++)
            ((uint8_t *)volume->voxels)[i] ^= UINT8_MAX;
    tg__volume_note(volume, "its zero is white, so the values were inverted");
    return TG_OK;
}
