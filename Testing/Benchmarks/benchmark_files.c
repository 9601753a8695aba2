/* Reading and converting simulated scans and meshes: small, usual and ten times that. */
#include "IO/Dicom/write.h"
#include "benchmark.h"

static tg_status read_one(void *path)
{
    g_autoptr(tg_volume) volume = NULL;
    g_autoptr(tg_mesh) mesh = NULL;
    return tg_path_is_mesh(path) ? tg_mesh_read(&mesh, path, NULL)
                                 : tg_volume_read(&volume, path, NULL);
}

static run time_conversion(const char *what, const char *from, const char *to)
{
    time_call(text_of("%s: read", what), read_one, (void *)from);
    run ours =
        time_line(text_of("%s: convert to %s", what, to), "tomogauge convert %s %s", from, to);
    time_peer(text_of("%s: peer", what), ours, "convert.py %s peer-%s", from, to);
    return ours;
}

static void write_scan(int width, int slices)
{
    tg_grid grid = tg_grid_make(width, width, slices, 0.1);
    g_autoptr(tg_volume) scan = NULL;
    g_autoptr(tg__output) output = NULL;
    assert_ok(tg_volume_new(&scan, &grid, TG_INT16));
    tg__random random = {1};
    for (int64_t i = 0; i < tg__grid_voxels(&grid); i++)
        ((int16_t *)scan->voxels)[i] =
            (int16_t)(tg__random_bits(&random) % 64 + (i % width > width / 2 ? 100 : -1000));
    assert_ok(tg__output_folder(&output, "scan", "test"));
    assert_ok(tg__dicom_series_write(output, "dicom", scan));
    assert_ok(tg__output_commit(output));
}

TEST(small_and_usual_scans)
{
    write_scan(128, 100);
    time_conversion("DICOM 128x128x100", "scan/dicom", "out.nrrd");
    write_scan(512, 400);
    run ours = time_conversion("DICOM 512x512x400", "scan/dicom", "out.nrrd");
    time_other_program("DICOM 512x512x400: plastimatch", ours,
                       "plastimatch convert --input scan/dicom --output-img other.nrrd");
}

TEST(compressed_scans)
{
    write_scan(512, 100);
    time_conversion("DICOM 512x512x100", "scan/dicom", "out.nii.gz");
    time_conversion("NIfTI gzip 512x512x100", "out.nii.gz", "out.nrrd");
    assert_exits(
        0, "sh -c 'mkdir jpeg && cd scan/dicom && for f in *; do dcmcjpeg $f ../../jpeg/$f; done'");
    time_conversion("JPEG lossless 512x512x100", "jpeg", "out.nrrd");
}

TEST(large_scan)
{
    write_scan(1024, 1000);
    time_conversion("DICOM 1024x1024x1000", "scan/dicom", "out.nrrd");
}

TEST(meshes)
{
    for (int levels = 4; levels <= 9; levels += levels == 4 ? 3 : 2) {
        g_autoptr(tg_mesh) sphere = sphere_mesh(tg__vec_of(1, 2, 3), 20, levels);
        assert_ok(tg_mesh_write(sphere, "in.stl"));
        assert_ok(tg_mesh_write(sphere, "in.ply"));
        time_conversion(text_of("STL, %zu triangles", sphere->triangle_count), "in.stl", "out.ply");
        if (levels == 7)
            time_conversion(text_of("PLY, %zu triangles", sphere->triangle_count), "in.ply",
                            "out.ply");
    }
}

RUN_TESTS(cmocka_unit_test(small_and_usual_scans), cmocka_unit_test(compressed_scans),
          cmocka_unit_test(large_scan), cmocka_unit_test(meshes))
