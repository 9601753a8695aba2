#include "Jobs/Evaluate/room.h"

#include "Core/spill.h"
#include "IO/input.h"

/* In bytes, as measured on a smooth part and on a lattice. A voxel's are for some eight masks. */
static const double PER_VOXEL = 1, PER_COPIED_VOXEL = 4, PER_REFERENCE_TRIANGLE = 45,
                    PER_MEASURED_TRIANGLE = 75;
/* To spare: for the libraries; for a corrected scan; for two maps of thickness and the surface of a
 * trabecular bone. */
static const double BASE_BYTES = 150e6, SPARE_PER_VOXEL = 2, ANALYSIS_PER_VOXEL = 24;
/* A slanted surface has three triangles for each voxel's area. Where the area is unknown, it is
 * taken to have this many for each of the reference's. */
static const double TRIANGLES_PER_VOXEL_AREA = 3, TRIANGLES_PER_REFERENCE_TRIANGLE = 4;

static double work_bytes(tg__job_size size, double measured_triangles)
{
    return size.voxels * (PER_VOXEL + (size.copies_scan ? PER_COPIED_VOXEL : 0)) +
           PER_REFERENCE_TRIANGLE * size.reference_triangles +
           PER_MEASURED_TRIANGLE * measured_triangles;
}

double tg__usual_need_bytes(tg__job_size size)
{
    return BASE_BYTES + size.scan_bytes +
           work_bytes(size, TRIANGLES_PER_REFERENCE_TRIANGLE * size.reference_triangles) +
           size.voxels * (SPARE_PER_VOXEL + (size.analyses ? ANALYSIS_PER_VOXEL : 0));
}

tg_status tg__check_room(tg__job_size size, double surface_voxels)
{
    double work = work_bytes(size, TRIANGLES_PER_VOXEL_AREA * surface_voxels);
    if (work < BASE_BYTES)
        return TG_OK;
    double memory = tg__memory_bytes(), scratch = tg__scratch_bytes();
    if (work < memory + scratch)
        return TG_OK;
    return tg__fail(
        TG_ERROR_MEMORY,
        "beside its voxels the job needs %.1f GB or more, and there are %.1f GB of memory "
        "and %.1f GB of scratch disk; allow more memory, or name a folder with room in TMPDIR",
        work / 1e9, memory / 1e9, scratch / 1e9);
}
