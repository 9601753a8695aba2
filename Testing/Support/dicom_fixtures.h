/* Small DICOM series whose voxels say where they lie. */
#ifndef TG_TESTING_DICOM_FIXTURES_H
#define TG_TESTING_DICOM_FIXTURES_H

#include "IO/Dicom/elements.h"
#include "testing.h"

enum {
    FIXTURE_COLUMNS = 24,
    FIXTURE_ROWS = 20
};

/* Zero means: 6 axial slices of 0.5 mm pixels, 2 mm apart, signed 16-bit, in series 1. */
typedef struct dicom_fixture {
    int count, series;
    tg__vec origin, across, down, step; /* from one pixel, row or slice to the next */
    const double *steps;                /* how many steps each slice is from the first */
    bool without_positions;
    void (*edit)(tg__elements *set, int slice); /* may put anything anew */
} dicom_fixture;

/* What the stored values are, to the nearest whole number: linear in space. */
double fixture_value(tg__vec position_mm);

/* Writes folder/0.dcm, folder/1.dcm and so on. */
void write_dicom_fixture(const char *folder, dicom_fixture fixture);

/* The largest difference from fixture_value, over the voxels that are not padding. */
double fixture_error(const tg_volume *volume);

/* Both fail the test unless they succeed. The options may be NULL. */
tg_volume *read_volume(const char *path, const tg_read_options *options);
void assert_same_volume(const tg_volume *a, const tg_volume *b);

void assert_volume_refused(const char *path, const char *part_of_message);
double voxel_at(const tg_volume *volume, int64_t x, int64_t y, int64_t z);
const char *notes_of(const tg_volume *volume);
tg_read_options options_with(double spacing_mm, int series);

#endif
