#include "stage_options.h"

void print_diagnosis(const tg_alignment *found)
{
    char *diagnosis = tg_alignment_diagnosis(found);
    console_clear();
    if (diagnosis)
        fprintf(stderr, "tomogauge: %s\n", diagnosis);
    tg_text_free(diagnosis);
}
