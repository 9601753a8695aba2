#include "command.h"

tg_labelled_scan *labelled_scans(const invocation *call)
{
    if (call->argument_count % 2) {
        usage_error("give each scan followed by its labels");
        return NULL;
    }
    tg_labelled_scan *examples = g_new(tg_labelled_scan, call->argument_count / 2);
    for (int i = 0; i < call->argument_count / 2; i++)
        examples[i] = (tg_labelled_scan){.scan_path = call->arguments[2 * i],
                                         .labels_path = call->arguments[2 * i + 1]};
    return examples;
}
