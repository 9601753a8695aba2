/* Needs 2.2 GB of memory. */
#include "IO/input.h"
#include "dicom_fixtures.h"

TEST(more_voxels_than_32_bits_count_are_read)
{
    if (tg__memory_bytes() < 6e9)
        skip();
    write_text("large.nhdr",
               "NRRD0004\ntype: uchar\ndimension: 3\nsizes: 1300 1300 1300\nspacings: 1 1 1\n"
               "encoding: raw\ndata file: large.raw\n");
    FILE *sparse = fopen("large.raw", "wb");
    require(sparse && fseeko(sparse, 1300L * 1300 * 1300 - 1, SEEK_SET) == 0 &&
                fputc(7, sparse) == 7,
            "no room");
    fclose(sparse);
    g_autoptr(tg_volume) volume = read_volume("large.nhdr", NULL);
    assert_near(voxel_at(volume, 1299, 1299, 1299), 7, 0);
    assert_near(voxel_at(volume, 1298, 1299, 1299), 0, 0);
}

RUN_TESTS(cmocka_unit_test(more_voxels_than_32_bits_count_are_read))
