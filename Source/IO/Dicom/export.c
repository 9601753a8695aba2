#include "IO/Dicom/dicom.h"
#include "IO/Dicom/elements.h"
#include "IO/Dicom/write.h"
#include "IO/Meshes/mesh_formats.h"
#include "IO/input.h"

struct tg_dicom_source {
    tg__catalogue *catalogue;
    const GPtrArray *frames;
    const tg__dicom_file *first;
    char *new_space; /* seeds a frame of reference, where the scan's own does not apply */
};

static tg_status find_series(tg_dicom_source *source, const char *path,
                             const tg_read_options *options)
{
    const tg__entry *entry;
    TG_TRY(tg__catalogue_open(&source->catalogue, path));
    TG_TRY(tg__catalogue_choose(&entry, source->catalogue, options->series));
    if (entry->load != tg__dicom_load)
        return tg__fail(
            TG_ERROR_INPUT,
            "%s: DICOM results need a DICOM scan to belong to; save masks or surfaces instead",
            path);
    const tg__dicom_frame *frame = entry->members->pdata[0];
    const char *const *fields = frame->file->fields;
    source->frames = entry->members;
    source->first = frame->file;
    if (!*fields[TG__STUDY_UID] || !*fields[TG__SERIES_UID] || !*fields[TG__SOP_INSTANCE] ||
        !*fields[TG__SOP_CLASS])
        return tg__fail(TG_ERROR_INPUT,
                        "%s: its UIDs are empty, so a PACS could not file results with it; export "
                        "the scan with its UIDs",
                        path);
    if (!*fields[TG__FRAME_OF_REFERENCE] || !tg__frame_is_placed(frame) ||
        options->spacing_mm[0] > 0 || memchr(options->flip, true, sizeof options->flip)) {
        source->new_space = g_uuid_string_random();
        tg__notice("the scan's own geometry is missing or replaced, so the DICOM results get a new "
                   "frame of reference");
    }
    return TG_OK;
}

tg_status tg_dicom_source_open(tg_dicom_source **out, const char *scan_path,
                               const tg_read_options *given)
{
    *out = NULL;
    tg_read_options options;
    g_autoptr(tg_dicom_source) source = g_new0(tg_dicom_source, 1);
    TG_TRY(tg__read_options(&options, given));
    TG_TRY(find_series(source, scan_path, &options));
    *out = g_steal_pointer(&source);
    return TG_OK;
}

void tg_dicom_source_free(tg_dicom_source *source)
{
    if (!source)
        return;
    tg__catalogue_free(source->catalogue);
    g_free(source->new_space);
    g_free(source);
}

static void put_code(tg__elements *set, uint32_t tag, const char *value, const char *scheme,
                     const char *meaning)
{
    tg__begin_item(set, tag);
    tg__put_text(set, 0x00080100, "SH", value);
    tg__put_text(set, 0x00080102, "SH", scheme);
    tg__put_text(set, 0x00080104, "LO", meaning);
    tg__end_item(set);
}

/* Leaves the item open. */
static void begin_reference(tg__elements *set, uint32_t tag, const tg__dicom_file *file)
{
    tg__begin_item(set, tag);
    tg__put_text(set, 0x00081150, "UI", file->fields[TG__SOP_CLASS]);
    tg__put_text(set, 0x00081155, "UI", file->fields[TG__SOP_INSTANCE]);
}

static void put_source_files(tg__elements *set, uint32_t tag, const tg_dicom_source *source)
{
    g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
    for (guint i = 0; i < source->frames->len; i++) {
        tg__dicom_file *file = ((const tg__dicom_frame *)source->frames->pdata[i])->file;
        if (!g_hash_table_add(seen, file))
            continue;
        begin_reference(set, tag, file);
        tg__end_item(set);
    }
}

/* The patient, the study and the frame of reference are the scan's; the series is new. */
static void put_context(tg__elements *set, const tg_dicom_source *source, const char *seed)
{
    static const tg__dicom_field ALWAYS[] = {
        TG__PATIENT_NAME,        TG__PATIENT_ID,         TG__BIRTH_DATE,
        TG__PATIENT_SEX,         TG__STUDY_UID,          TG__STUDY_DATE,
        TG__STUDY_TIME,          TG__STUDY_ID,           TG__ACCESSION_NUMBER,
        TG__REFERRING_PHYSICIAN, TG__FRAME_OF_REFERENCE, TG__POSITION_REFERENCE};
    static const tg__dicom_field IF_PRESENT[] = {TG__CHARACTER_SET, TG__ID_ISSUER,
                                                 TG__STUDY_DESCRIPTION};
    const char *const *fields = source->first->fields;
    for (size_t i = 0; i < G_N_ELEMENTS(ALWAYS) + G_N_ELEMENTS(IF_PRESENT); i++) {
        bool always = i < G_N_ELEMENTS(ALWAYS);
        tg__dicom_field field = always ? ALWAYS[i] : IF_PRESENT[i - G_N_ELEMENTS(ALWAYS)];
        if (always || *fields[field])
            tg__put_text(set, tg__dicom_tags[field].tag, tg__dicom_tags[field].vr, fields[field]);
    }
    if (source->new_space)
        tg__put_uid(set, tg__dicom_tags[TG__FRAME_OF_REFERENCE].tag, source->new_space, 0);
    tg__put_uid(set, tg__dicom_tags[TG__SERIES_UID].tag, seed, 0);
    tg__put_uid(set, tg__dicom_tags[TG__SOP_INSTANCE].tag, seed, 0);
    tg__put_integer(set, 0x00200013, "IS", 1); /* instance number */

    g_autoptr(GDateTime) now = g_date_time_new_now_local();
    g_autofree char *date = g_date_time_format(now, "%Y%m%d"),
                    *time = g_date_time_format(now, "%H%M%S");
    tg__put_text(set, 0x00080023, "DA", date);
    tg__put_text(set, 0x00080033, "TM", time);
    tg__put_text(set, 0x00080070, "LO", "Tomogauge"); /* maker, model, serial number and version */
    tg__put_text(set, 0x00081090, "LO", "Tomogauge");
    tg__put_text(set, 0x00181000, "LO", "0");
    tg__put_text(set, 0x00181020, "LO", tg_version());

    tg__begin_item(set, 0x00081115); /* referenced series */
    tg__put_text(set, tg__dicom_tags[TG__SERIES_UID].tag, "UI", fields[TG__SERIES_UID]);
    put_source_files(set, 0x0008114a, source);
    tg__end_item(set);
}

/* What was made from lossy pixels says so. A JPEG of the lossy processes is, whatever its tag says.
 */
static void put_lossiness(tg__elements *set, const tg_dicom_source *source)
{
    static const char *const LOSSY_SYNTAXES[] = {"1.2.840.10008.1.2.4.50", "1.2.840.10008.1.2.4.51",
                                                 NULL};
    tg__put_text(set, tg__dicom_tags[TG__LOSSY].tag, "CS", "00");
    for (guint i = 0; i < source->frames->len; i++) {
        const tg__dicom_file *file = ((const tg__dicom_frame *)source->frames->pdata[i])->file;
        if (strcmp(file->fields[TG__LOSSY], "01") != 0 &&
            !g_strv_contains(LOSSY_SYNTAXES, file->image.format.syntax))
            continue;
        tg__put_text(set, tg__dicom_tags[TG__LOSSY].tag, "CS", "01");
        for (int field = TG__LOSSY_RATIO; field <= TG__LOSSY_METHOD; field++)
            if (*file->fields[field])
                tg__put_text(set, tg__dicom_tags[field].tag, tg__dicom_tags[field].vr,
                             file->fields[field]);
        return;
    }
}

static void put_segment(tg__elements *set, const char *seed)
{
    static const tg__fixed_text FIXED[] = {{0x00080008, "CS", "DERIVED\\PRIMARY"},
                                           {0x00080016, "UI", "1.2.840.10008.5.1.4.1.1.66.4"},
                                           {0x00080060, "CS", "SEG"},
                                           {0x0008103e, "LO", "Tomogauge segmentation"},
                                           {0x00200011, "IS", "901"},
                                           {0x00620001, "CS", "BINARY"},
                                           {0x00620013, "CS", "NO"},
                                           {0x00700080, "CS", "PART"},
                                           {0x00700081, "LO", "The measured part"},
                                           {0x00700084, "PN", ""},
                                           {0}};
    tg__put_fixed(set, FIXED);
    tg__begin_item(set, 0x00620002);
    put_code(set, 0x00620003, "260787004", "SCT", "Physical object"); /* category and type */
    put_code(set, 0x0062000f, "260787004", "SCT", "Physical object");
    tg__put_integer(set, 0x00620004, "US", 1);
    tg__put_text(set, 0x00620005, "LO", "Part");
    tg__put_text(set, 0x00620008, "CS", "AUTOMATIC");
    tg__put_text(set, 0x00620009, "LO", "Tomogauge");
    tg__end_item(set);

    /* Frames are indexed by segment number, then by position. */
    static const uint16_t POINTERS[2][2][2] = {{{0x0062, 0x000b}, {0x0062, 0x000a}},
                                               {{0x0020, 0x0032}, {0x0020, 0x9113}}};
    tg__begin_item(set, 0x00209221);
    tg__put_uid(set, 0x00209164, seed, 0);
    tg__end_item(set);
    for (int i = 0; i < 2; i++) {
        tg__begin_item(set, 0x00209222);
        tg__put_uid(set, 0x00209164, seed, 0);
        tg__put_bytes(set, 0x00209165, "AT", POINTERS[i][0], sizeof POINTERS[i][0]);
        tg__put_bytes(set, 0x00209167, "AT", POINTERS[i][1], sizeof POINTERS[i][1]);
        tg__end_item(set);
    }
}

/* The source frame nearest to a slice, and whether their pixels coincide. */
static void put_derivation(tg__elements *set, const tg_dicom_source *source, const tg_grid *grid,
                           int64_t slice)
{
    tg_transform to_index = tg__mm_to_index(grid);
    const tg__dicom_frame *nearest = source->frames->pdata[0];
    tg__vec least = tg__vec_of(0, 0, INFINITY);
    for (guint i = 0; i < source->frames->len; i++) {
        const tg__dicom_frame *frame = source->frames->pdata[i];
        tg__vec offset = source->new_space
                             ? tg__vec_of(1, 1, i)
                             : tg__apply(&to_index, tg__load_doubles(frame->position));
        offset.z -= (double)slice;
        if (fabs(offset.z) < fabs(least.z)) {
            least = offset;
            nearest = frame;
        }
    }
    const tgw_frame_format *format = &nearest->file->image.format;
    bool coincide = tg__length(least) < 0.5 && format->columns == grid->size[0] &&
                    format->rows == grid->size[1];
    tg__begin_item(set, 0x00089124);
    put_code(set, 0x00089215, "113076", "DCM", "Segmentation");
    begin_reference(set, 0x00082112, nearest->file);
    if (nearest->file->frame_count > 1)
        tg__put_integer(set, 0x00081160, "IS", (int64_t)nearest->index + 1);
    tg__put_text(set, 0x0028135a, "CS", coincide ? "YES" : "NO");
    put_code(set, 0x0040a170, "121322", "DCM", "Source image for image processing operation");
    tg__end_item(set);
    tg__end_item(set);
}

static void put_frames(tg__elements *set, const tg_dicom_source *source, const tg_grid *grid,
                       uint32_t (*indices)[2])
{
    tg__put_integer(set, 0x00280008, "IS", grid->size[2]);
    tg__begin_item(set, 0x52009229); /* shared by all frames */
    tg__begin_item(set, 0x00289110);
    tg__put_pixel_measures(set, grid);
    tg__put_decimals(set, 0x00180088, &grid->spacing_mm[2], 1);
    tg__end_item(set);
    tg__begin_item(set, 0x00209116);
    tg__put_orientation(set, grid);
    tg__end_item(set);
    tg__end_item(set);
    for (int64_t slice = 0; slice < grid->size[2]; slice++) {
        indices[slice][0] = 1;
        indices[slice][1] = slice + 1;
        tg__begin_item(set, 0x52009230);
        put_derivation(set, source, grid, slice);
        tg__begin_item(set, 0x00209111);
        tg__put_bytes(set, 0x00209157, "UL", indices[slice], sizeof *indices);
        tg__end_item(set);
        tg__begin_item(set, 0x00209113);
        tg__put_position(set, grid, slice);
        tg__end_item(set);
        tg__begin_item(set, 0x0062000a);
        tg__put_integer(set, 0x0062000b, "US", 1);
        tg__end_item(set);
        tg__end_item(set);
    }
}

enum {
    CHUNK = 4096
};

TG_VECTORISED static void pack_chunk(uint8_t *bits, const tg_volume *mask, int64_t first,
                                     int64_t count)
{
    float values[CHUNK + 8];
    tg__volume_load(values, mask, first, count);
    memset(values + count, 0, 8 * sizeof *values);
    for (int64_t byte = 0; byte < (count + 7) / 8; byte++) {
        unsigned packed = 0;
        for (int bit = 0; bit < 8; bit++)
            packed |= (unsigned)(values[8 * byte + bit] != 0) << bit;
        bits[byte] = packed;
    }
}

tg_status tg__dicom_write_segmentation(const tg_volume *mask, const tg_dicom_source *source,
                                       const char *staged)
{
    const tg_grid *grid = &mask->grid;
    int64_t count = tg__grid_voxels(grid), size = (count + 15) / 16 * 2;
    if (size >= UINT32_MAX || MAX(grid->size[0], grid->size[1]) > UINT16_MAX)
        return tg__fail(TG_ERROR_INPUT, "the mask is too large for a DICOM file; save it as NRRD");
    g_autofree uint8_t *bits = NULL;
    g_autofree uint32_t(*indices)[2] = NULL;
    TG_ALLOCATE_ZEROS(bits, size);
    TG_ALLOCATE(indices, grid->size[2]);
#pragma omp parallel for
    for (int64_t first = 0; first < count; first += CHUNK)
        pack_chunk(bits + first / 8, mask, first, MIN(CHUNK, count - first));

    g_auto(tg__elements) set = tg__elements_new();
    g_autofree char *seed = g_uuid_string_random();
    put_context(&set, source, seed);
    put_segment(&set, seed);
    put_lossiness(&set, source);
    put_frames(&set, source, grid, indices);
    tg__put_pixel_format(&set, grid, 1, false);
    tg__put_bytes(&set, 0x7fe00010, "OB", bits, size);
    return tg__elements_write(&set, staged);
}

tg_status tg__dicom_write_surface(const tg_mesh *mesh, const tg_dicom_source *source,
                                  const char *staged)
{
    static const tg__fixed_text FIXED[] = {{0x00080016, "UI", "1.2.840.10008.5.1.4.1.1.104.3"},
                                           {0x0008002a, "DT", ""},
                                           {0x00080060, "CS", "M3D"},
                                           {0x0008103e, "LO", "Tomogauge surface"},
                                           {0x00200011, "IS", "902"},
                                           {0x00280301, "CS", "NO"},
                                           {0x00420010, "ST", "CT 3D CAM model"},
                                           {0x00420012, "LO", "model/stl"},
                                           {0}};
    g_autoptr(GBytes) stl = NULL;
    TG_TRY(tg__stl_bytes(&stl, mesh));
    size_t size = g_bytes_get_size(stl);
    if (size >= UINT32_MAX)
        return tg__fail(TG_ERROR_INPUT, "the surface is too large for a DICOM file; decimate it");
    g_auto(tg__elements) set = tg__elements_new();
    g_autofree char *seed = g_uuid_string_random();
    put_context(&set, source, seed);
    tg__put_fixed(&set, FIXED);
    put_code(&set, 0x0040a043, "85040-4", "LN", "CT 3D CAM model");
    put_code(&set, 0x004008ea, "mm", "UCUM", "mm");
    put_source_files(&set, 0x00420013, source);
    tg__put_bytes(&set, 0x00420011, "OB", g_bytes_get_data(stl, NULL), size);
    tg__put_integer(&set, 0x00420015, "UL", (int64_t)size);
    return tg__elements_write(&set, staged);
}

static tg_status write_whole(const tg_volume *mask, const tg_mesh *mesh,
                             const tg_dicom_source *source, const char *path)
{
    g_autoptr(tg__output) output = NULL;
    const char *staged;
    TG_TRY(tg__output_file(&output, &staged, path));
    TG_TRY(tg__blame(mask ? tg__dicom_write_segmentation(mask, source, staged)
                          : tg__dicom_write_surface(mesh, source, staged),
                     path));
    return tg__output_commit(output);
}

tg_status tg_dicom_write_segmentation(const tg_volume *mask, const tg_dicom_source *source,
                                      const char *path)
{
    return write_whole(mask, NULL, source, path);
}

tg_status tg_dicom_write_surface(const tg_mesh *mesh, const tg_dicom_source *source,
                                 const char *path)
{
    return write_whole(NULL, mesh, source, path);
}
