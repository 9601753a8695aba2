/* Measures a scanned part against its reference: measure SCAN MESH FOLDER */
#include <tomogauge/tomogauge.h>

#include <stdio.h>

int main(int argc, char **argv)
{
    if (argc != 4) {
        fputs("usage: measure SCAN MESH FOLDER\n", stderr);
        return 2;
    }
    tg_evaluate_options options;
    tg_evaluate_options_init(&options);
    options.method_count = 1;

    tg_evaluation *evaluation;
    if (tg_evaluate_files(&evaluation, argv[1], argv[2], argv[3], &options) != TG_OK) {
        fprintf(stderr, "%s\n", tg_last_error());
        return 1;
    }
    const tg_metrics *metrics = &tg_evaluation_method(evaluation, 0)->metrics;
    printf("%+.4f mm, Dice %.4f\n", metrics->surface.signed_mean_mm, metrics->voxel.dice);
    tg_evaluation_free(evaluation);
    return 0;
}
