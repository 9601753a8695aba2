#include "IO/Dicom/write.h"

#include "IO/Dicom/elements.h"

typedef struct series {
    tg__output *output;
    const char *folder;
    const tg_volume *volume;
    tg__hash seed;
} series;

static void put_identity(tg__elements *set, const char *seed, int64_t slice)
{
    static const tg__fixed_text FIXED[] = {{0x00080008, "CS", "DERIVED\\SECONDARY\\AXIAL"},
                                           {0x00080016, "UI", "1.2.840.10008.5.1.4.1.1.2"},
                                           {0x00080020, "DA", "20000101"},
                                           {0x00080030, "TM", "000000"},
                                           {0x00080050, "SH", ""},
                                           {0x00080060, "CS", "CT"},
                                           {0x00080070, "LO", "Tomogauge"},
                                           {0x00080090, "PN", ""},
                                           {0x0008103e, "LO", "Simulated scan"},
                                           {0x00100010, "PN", "Simulated^Phantom"},
                                           {0x00100020, "LO", "SIMULATED"},
                                           {0x00100030, "DA", ""},
                                           {0x00100040, "CS", ""},
                                           {0x00180015, "CS", "HEAD"},
                                           {0x00180060, "DS", ""},
                                           {0x00185100, "CS", "HFS"},
                                           {0x00200010, "SH", "1"},
                                           {0x00200011, "IS", "1"},
                                           {0x00200012, "IS", "1"},
                                           {0x00201040, "LO", ""},
                                           {0x00281052, "DS", "0"},
                                           {0x00281053, "DS", "1"},
                                           {0}};
    tg__put_fixed(set, FIXED);
    tg__put_uid(set, 0x0020000d, seed, 0); /* study, series, frame of reference and instance */
    tg__put_uid(set, 0x0020000e, seed, 0);
    tg__put_uid(set, 0x00200052, seed, 0);
    tg__put_uid(set, 0x00080018, seed, slice);
    tg__put_integer(set, 0x00200013, "IS", slice + 1);
}

static tg_status write_slice(size_t slice, void *payload)
{
    const series *job = payload;
    const tg_volume *volume = job->volume;
    int64_t count = volume->grid.size[0] * volume->grid.size[1], first = (int64_t)slice * count;
    g_autofree int16_t *rounded = NULL;
    if (volume->type != TG_INT16) {
        g_autofree float *values = NULL;
        TG_ALLOCATE(values, count);
        TG_ALLOCATE(rounded, count);
        tg__volume_load(values, volume, first, count);
        tg__volume_store(&(tg_volume){.type = TG_INT16, .voxels = rounded}, 0, count, values);
    }
    g_auto(tg__elements) set = tg__elements_new();
    put_identity(&set, job->seed.text, (int64_t)slice);
    tg__put_pixel_format(&set, &volume->grid, 16, true);
    tg__put_pixel_measures(&set, &volume->grid);
    tg__put_orientation(&set, &volume->grid);
    tg__put_position(&set, &volume->grid, (int64_t)slice);
    if (fabs(volume->padding_value) <= INT16_MAX)
        tg__put_integer(&set, 0x00280120, "SS", (int64_t)volume->padding_value);
    tg__put_bytes(&set, 0x7fe00010, "OW", rounded ? rounded : (int16_t *)volume->voxels + first,
                  count * sizeof *rounded);
    g_autofree char *name = g_strdup_printf("%s/slice_%04zu.dcm", job->folder, slice);
    return tg__elements_write(&set, tg__output_path(job->output, name));
}

tg_status tg__dicom_series_write(tg__output *output, const char *folder, const tg_volume *volume)
{
    const int64_t *size = volume->grid.size;
    if (MAX(size[0], size[1]) > UINT16_MAX || size[0] * size[1] >= INT32_MAX)
        return tg__fail(TG_ERROR_ARGUMENT, "the slices are too large for DICOM; use fewer voxels");
    series job = {output, folder, volume, tg__hash_volume(volume)};
    return tg__parallel("writing slices", size[2], write_slice, &job);
}
