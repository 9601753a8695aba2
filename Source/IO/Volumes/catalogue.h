/* The volumes that a file or folder holds, and the loading of one. */
#ifndef TG_IO_CATALOGUE_H
#define TG_IO_CATALOGUE_H

#include "IO/Volumes/voxels.h"
#include "IO/files.h"
#include "ITK/image_files.h"

typedef struct tg__request {
    tg_read_options options;
    bool any_spacing;        /* a missing voxel size is no failure */
    bool spacing_is_unknown; /* set when that happened */
} tg__request;

typedef struct tg__entry tg__entry;
struct tg__entry {
    char *title;        /* "series 3, CT": free of names */
    char *description;  /* the operator's words, or NULL; for the terminal only */
    const char *path;   /* of its first file */
    const char *reason; /* why it is no volume, or NULL */
    GPtrArray *members; /* DICOM frames, or the paths of slices */
    tg_status (*load)(tg_volume **out, const tg__entry *entry, tg__request *request);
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

/* Takes over the entry's text and members. */
void tg__catalogue_add(tg__catalogue *catalogue, tg__entry entry);
tg_status tg__catalogue_add_dicom(tg__catalogue *catalogue, const char *only_with);
void tg__catalogue_add_stacks(tg__catalogue *catalogue);

/* Applies --spacing. Without it, a size that is not positive is a failure that gives `why`. */
tg_status tg__settle_spacing(tg_grid *grid, tg__request *request, const char *why);

/* Whether the extension names a volume or image format other than DICOM. */
bool tg__image_format(tgw_image_format *out, const char *path);

/* NRRD, NIfTI and MetaImage. Messages do not name the file. */
tg_status tg__volume_file_read(tg_volume **out, const char *path, tg__request *request);

/* Reads whole files in child processes, each file's slices following the last one's.
 * `grid` gives the geometry; the size comes from the files. */
tg_status tg__images_read(tg_volume **out, const char *const *paths, size_t count,
                          const tg_grid *grid);

tg_status tg__image_header(tgw_image *out, const char *path);

/* A lone TIFF, PNG or BMP, or the slices in `entry`. */
tg_status tg__stack_load(tg_volume **out, const tg__entry *entry, tg__request *request);

/* Where slices truly lie: for each, its offset from the first along the volume's own axes. */
typedef struct tg__slice_places {
    double (*offsets_mm)[3];
    double thickness_mm; /* 0 if unknown */
    double rounding_mm;  /* to which the positions were written */
    bool is_mask;        /* no mixing of values; what lies between slices is empty */
    double step_mm;      /* between a mask's slices; 0 if unknown */
} tg__slice_places;

/* Sets the slice spacing. Tilted or uneven slices are replaced by a resampled volume. */
tg_status tg__slices_place(tg_volume **volume, const tg__slice_places *places);

#endif
