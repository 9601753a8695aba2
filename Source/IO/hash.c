#include "Core/spill.h"
#include "IO/files.h"
#include "IO/input.h"

#include <inttypes.h>
#include <xxhash.h>

enum {
    PARTS = 64
};

tg__hash tg__hash_bytes(const void *bytes, size_t count)
{
    XXH128_hash_t value = XXH3_128bits(bytes, count);
    tg__hash hash;
    g_snprintf(hash.text, sizeof hash.text, "%016" PRIx64 "%016" PRIx64, value.high64, value.low64);
    return hash;
}

tg_status tg__hash_file(tg__hash *out, const char *path)
{
    g_autoptr(GBytes) bytes = NULL;
    TG_TRY(tg__blame(tg__file_map(&bytes, path), path));
    *out = tg__hash_bytes(g_bytes_get_data(bytes, NULL), g_bytes_get_size(bytes));
    return TG_OK;
}

tg__hash tg__hash_mask(const tg__mask *mask)
{
    return tg__hash_bytes(mask->words, (tg__mask_row(mask, 0, mask->grid.size[2]) - mask->words) *
                                           sizeof *mask->words);
}

tg__hash tg__hash_volume(const tg_volume *volume)
{
    struct {
        tg_grid grid;
        int64_t type;
        XXH128_hash_t parts[PARTS];
    } whole = {.grid = volume->grid, .type = volume->type};
    size_t bytes = tg__grid_voxels(&volume->grid) * tg__voxel_bytes(volume->type);
#pragma omp parallel for
    for (size_t part = 0; part < PARTS; part++) {
        tg__stretch own = tg__share_of(bytes, part, PARTS);
        tg__spill_tend();
        whole.parts[part] =
            XXH3_128bits((const char *)volume->voxels + own.from, own.to - own.from);
    }
    return tg__hash_bytes(&whole, sizeof whole);
}
