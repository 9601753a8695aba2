/* The volumes that a file or folder holds, and the loading of one. */
#ifndef TG_IO_CATALOGUE_H
#define TG_IO_CATALOGUE_H

#include "IO/Volumes/image_facts.h"
#include "IO/Volumes/voxels.h"
#include "IO/files.h"

typedef struct tg__request {
    tg_read_options options;
    bool any_spacing;        /* a missing voxel size is no failure */
    bool spacing_is_unknown; /* set when that happened */
    bool wants_labels;
} tg__request;

/* tg_volume_read, for a caller that says what it wants. */
tg_status tg__volume_read(tg_volume **out, const char *path, tg__request *request);

typedef struct tg__entry tg__entry;
typedef tg_status (*tg__loader)(tg_volume **out, const tg__entry *entry, tg__request *request);
struct tg__entry {
    char *title;        /* "series 3, CT": free of names */
    char *description;  /* the operator's words, or NULL; for the terminal only */
    const char *path;   /* of its first file */
    const char *reason; /* why it is no volume, or NULL */
    GPtrArray *members; /* DICOM frames, or the paths of slices */
    tg__loader load;
    const struct tg__catalogue *catalogue;
};

typedef struct tg__catalogue {
    char *path;
    GPtrArray *paths, *dicom_files;
    GPtrArray *volumes, *left_out; /* of tg__entry */
} tg__catalogue;

/* Messages from these three name the file. */
tg_status tg__catalogue_open(tg__catalogue **out, const char *path);
tg_status tg__catalogue_choose(const tg__entry **out, const tg__catalogue *catalogue, int series);
tg_status tg__entry_load(tg_volume **out, const tg__entry *entry, tg__request *request);
void tg__catalogue_free(tg__catalogue *catalogue);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(tg__catalogue, tg__catalogue_free)

/* What tg_volume_read would load, from the headers alone. */
typedef struct tg__survey {
    GPtrArray *paths; /* the caller's; gets a copy of each file's path */
    double voxels;
    int voxel_bytes;
} tg__survey;

tg_status tg__volume_survey(tg__survey *out, const char *path, int series);

tg__catalogue *tg__catalogue_new(const char *path);
tg_status tg__entry_note_inputs(const tg__entry *entry);

/* Takes over the entry's text and members. */
void tg__catalogue_add(tg__catalogue *catalogue, tg__entry entry);
tg_status tg__catalogue_add_dicom(tg__catalogue *catalogue, const char *only_with);
void tg__catalogue_add_stacks(tg__catalogue *catalogue);

/* Applies --spacing. Without it, a size that is not positive is a failure that gives `why`. */
tg_status tg__settle_spacing(tg_grid *grid, tg__request *request, const char *why);

/* Whether the extension names a format that ITK or libtiff has a part in. */
bool tg__image_format(tgw_image_format *out, const char *path);

/* Any of tg__volume_file_kind. Messages do not name the file. */
tg_status tg__volume_file_read(tg_volume **out, const char *path, tg__request *request);

tg_status tg__image_header(tg__image_facts *out, const char *path);

/* Reads whole files in the reader program, each file's slices following the last one's. `first` is
 * the first file's header, with the geometry that the volume is to have. */
tg_status tg__images_read(tg_volume **out, const char *const *paths, size_t count,
                          const tg__image_facts *first, const tg__request *request);

/* Applies each slice's palette, or WhiteIsZero, unless the volume holds labels. */
tg_status tg__greys_as_shown(tg_volume *volume, const tgw_palette *palettes, bool white_is_zero,
                             bool wants_labels);

/* A lone TIFF, PNG or BMP, or the slices in `entry`. */
tg_status tg__stack_load(tg_volume **out, const tg__entry *entry, tg__request *request);

/* Where slices truly lie: for each, its offset from the first along the volume's own axes. */
typedef struct tg__slice_places {
    double (*offsets_mm)[3];
    double thickness_mm; /* 0 if unknown */
    double rounding_mm;  /* to which the positions were written */
    bool is_mask;        /* no mixing of values; the slices are evenly spaced */
} tg__slice_places;

/* The grid that tg__slices_place would give. */
tg_status tg__slices_grid(tg_grid *grid, const tg__slice_places *places);

/* Sets the slice spacing. Tilted or uneven slices are replaced by a resampled volume. */
tg_status tg__slices_place(tg_volume **volume, const tg__slice_places *places);

#endif
