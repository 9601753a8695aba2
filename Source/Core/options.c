/* Versioned structs of options: their defaults, and the copy of a caller's. */
#include "Core/options.h"

static unsigned newest_version(const tg_option_table *table)
{
    unsigned version = 1;
    while (version < TG__MOST_OPTION_VERSIONS && table->sizes[version])
        version++;
    return version;
}

void tg_options_init(void *options, unsigned version, const tg_option_table *table)
{
    /* A version from a later release is kept as it is, for the call that takes it to refuse. */
    memcpy(options, table->defaults, table->sizes[CLAMP(version, 1, newest_version(table)) - 1]);
    *(unsigned *)options = version;
}

static double number_in(const void *options, const tg__option_row *row)
{
    const void *field = (const char *)options + row->offset;
    return row->field_type == TG__FIELD_DOUBLE ? *(const double *)field
           : row->field_type == TG__FIELD_INT  ? *(const int *)field
                                               : (double)*(const int64_t *)field;
}

static tg_status check_range(const void *options, const void *defaults, const tg__option_row *row)
{
    double value = number_in(options, row), usual = number_in(defaults, row);
    double most = row->choices ? g_strv_length((char **)row->choices) - 1 : row->most;
    bool within = isfinite(value) && value <= most &&
                  (row->above_least ? value > row->least : value >= row->least);
    if (within || value == usual || (isnan(value) && isnan(usual)))
        return TG_OK;
    const char *name = tg__option_name(row->name);
    if (isinf(most))
        return tg__fail(TG_ERROR_ARGUMENT, "%s takes a number %s %g, not %g", name,
                        row->above_least ? "above" : "of at least", row->least, value);
    return tg__fail(TG_ERROR_ARGUMENT, "%s takes %s%g to %g, not %g", name,
                    row->above_least ? "above " : "", row->least, most, value);
}

tg_status tg__options_copy(void *out, const void *given, const tg_option_table *table)
{
    unsigned newest = newest_version(table);
    tg_options_init(out, newest, table);
    if (!given)
        return TG_OK;
    unsigned version = *(const unsigned *)given;
    TG_TRY(tg__check_version(version, newest, table->type_name));
    memcpy(out, given, table->sizes[version - 1]);
    *(unsigned *)out = newest;
    for (const tg__option_row *row = table->rows; row && (row->name || row->nested); row++)
        if (row->most != 0 || row->choices)
            TG_TRY(check_range(out, table->defaults, row));
    return TG_OK;
}
