#include "Metrics/deviation.h"

tg_voxel_metrics tg__no_voxel_metrics(const char *reason)
{
    return (tg_voxel_metrics){-1, -1, -1, -1, NAN, NAN, NAN, NAN, NAN, NAN, NAN, reason};
}

static double ratio(int64_t part, int64_t whole, double if_none)
{
    return whole > 0 ? (double)part / (double)whole : if_none;
}

tg_voxel_metrics tg__voxel_metrics(const tg__mask *reference, const tg__mask *test,
                                   int64_t counted_voxels)
{
    int64_t both = tg__mask_count_both(reference, test);
    int64_t in_reference = tg__mask_count(reference), in_test = tg__mask_count(test);
    int64_t either = in_reference + in_test - both;
    return (tg_voxel_metrics){
        .true_positives = both,
        .false_positives = in_test - both,
        .false_negatives = in_reference - both,
        .true_negatives = counted_voxels - either,
        .dice = ratio(2 * both, in_reference + in_test, 1),
        .jaccard = ratio(both, either, 1),
        .sensitivity = ratio(both, in_reference, NAN),
        .specificity = ratio(counted_voxels - either, counted_voxels - in_reference, NAN),
        .precision = ratio(both, in_test, NAN),
        .volume_similarity = ratio(2 * MIN(in_reference, in_test), in_reference + in_test, 1),
        .foreground_share = ratio(in_reference, counted_voxels, NAN),
        .undefined = !in_reference                    ? "the reference holds no voxel"
                     : !in_test                       ? "the test object holds no voxel"
                     : in_reference == counted_voxels ? "the reference fills the grid"
                                                      : NULL};
}
