/* What a second thread gains for each command, beside what the machine itself allows. */
#include "benchmark.h"
#include "cohorts.h"
#include "populations.h"

enum {
    PAGE_BYTES = 4096,
    FRESH_BYTES = 256 << 20
};

static tg_status compute(void *result)
{
    double sum = 0;
#pragma omp parallel for reduction(+ : sum)
    for (int i = 0; i < 20000000; i++)
        sum += sin(i * 1e-7);
    *(double *)result = sum;
    return TG_OK;
}

static tg_status touch_memory(void *payload G_GNUC_UNUSED)
{
    g_autofree char *fresh = NULL;
    TG_ALLOCATE(fresh, FRESH_BYTES);
#pragma omp parallel for
    for (size_t at = 0; at < FRESH_BYTES; at += PAGE_BYTES)
        ((volatile char *)fresh)[at] = 1;
    return TG_OK;
}

static void time_command(const char *line)
{
    time_threads(text_of("%.50s", line), text_of("tomogauge %s", line), NULL, NULL);
}

TEST(the_machine)
{
    time_threads("arithmetic alone", NULL, compute, &(double){0});
    time_threads("filling fresh memory", NULL, touch_memory, NULL);
}

static void time_scan_commands(int width)
{
    print_message("a scan %d voxels wide:\n", width);
    time_command(text_of("phantom aneurysm --width %d --seed 26 --out p", width));
    assert_exits(0, "tomogauge segment p/dicom --method otsu --out otsu.nrrd");
    time_command("evaluate p/dicom --reference p/reference.stl --out r");
    time_command("segment p/dicom --out refined.nrrd");
    time_command("mesh p/dicom --out scanned.stl");
    time_command("align p/dicom --reference p/reference.stl --out pose.tfm");
    time_command("align scanned.stl --reference p/reference.stl --out pose.tfm");
    time_command("metrics refined.nrrd otsu.nrrd");
    time_command("render p/dicom --out picture.png");
    time_command("info p/dicom");
    time_command("convert scanned.stl scanned.ply");
    time_command("convert p/dicom scan.nii.gz");
    time_command("convert p/dicom scan.nrrd");
    time_command("convert scan.nii.gz scan.nrrd");
}

TEST(usual_scans)
{
    time_scan_commands(512);
}

TEST(large_scans)
{
    time_scan_commands(1100);
}

TEST(cohorts)
{
    write_eggs("truth", 50, 0, 0);
    write_eggs("a", 50, 0.3, 1);
    write_eggs("b", 50, -0.3, 0.5);
    time_command("compare --reference truth --algorithm a=a --algorithm b=b --out c");
    write_pears("pears", 60, 4);
    time_command("shape build pears --out model");
    assert_exits(0, "tomogauge phantom thorax --subjects 30 --voxel 5 --out t");
    g_autoptr(GString) build = g_string_new("reconstruct build --organs 2,3,4 --out db");
    for (int subject = 1; subject <= 30; subject++)
        g_string_append_printf(build, " t/labels/simulated-%02d.nrrd", subject);
    time_command(build->str);
    time_command("reconstruct fit db t/points/simulated-01.csv --out fit");
    assert_exits(0, "tomogauge phantom implant --width 300 --out pair");
    time_command("classify train pair/week1.nrrd pair/week1-labels.nrrd --out classifier");
    time_command("classify apply classifier pair/week4.nrrd --out found.nrrd");
}

RUN_TESTS(cmocka_unit_test(the_machine), cmocka_unit_test(usual_scans),
          cmocka_unit_test(large_scans), cmocka_unit_test(cohorts))
