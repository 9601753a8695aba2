#include "Jobs/Batch/characteristics.h"

#include "Statistics/capability.h"

static double number_of(const json_t *object, const char *key)
{
    const json_t *value = json_object_get(object, key);
    return json_is_number(value) ? json_number_value(value) : NAN;
}

static const char *unit_of(const json_t *characteristic)
{
    return json_object_get(characteristic, "value_degrees") ? "degrees" : "mm";
}

static json_t *quantity(const json_t *characteristic, const char *name)
{
    g_autofree char *key = g_strconcat(name, "_", unit_of(characteristic), NULL);
    return tg__json_number(number_of(characteristic, key));
}

/* `known` maps what identifies a characteristic to its entry, and `columns` holds their columns. */
static json_t *entry_for(json_t *known, json_t *columns, const json_t *c, size_t jobs)
{
    json_t *name = json_object_get(c, "name");
    g_autoptr(json_t) entry = json_pack("{sO sO ss so so so}", "name", name, "characteristic",
                                        json_object_get(c, "characteristic"), "unit", unit_of(c),
                                        "nominal", quantity(c, "nominal"), "lower",
                                        quantity(c, "lower"), "upper", quantity(c, "upper"));
    if (!json_is_string(name) || !entry)
        return NULL;
    g_autofree char *identity = tg__json_dump(entry), *column = NULL;
    if (json_object_get(known, identity))
        return json_object_get(known, identity);
    column = g_strdup_printf("%s (%s)", json_string_value(name), unit_of(c));
    for (int n = 2; json_object_get(columns, column); n++) {
        g_free(column);
        column = g_strdup_printf("%s, plan %d (%s)", json_string_value(name), n, unit_of(c));
    }
    json_object_set_new(columns, column, json_true());
    json_t *values = json_array();
    while (json_array_size(values) < jobs)
        json_array_append_new(values, json_null());
    json_object_update_new(entry, json_pack("{ss so si si si}", "column", column, "values", values,
                                            "pass", 0, "fail", 0, "inconclusive", 0));
    json_object_set(known, identity, entry);
    return entry;
}

static void add_statistics(json_t *entry, json_t *rows)
{
    size_t count = json_array_size(rows);
    g_autofree double *values = g_new(double, count);
    for (size_t job = 0; job < count; job++) {
        json_t *value = json_array_get(json_object_get(entry, "values"), job);
        values[job] = json_is_number(value) ? json_number_value(value) : NAN;
        json_object_set(json_array_get(rows, job),
                        json_string_value(json_object_get(entry, "column")), value);
    }
    tg__capability c =
        tg__capability_of(values, count, number_of(entry, "lower"), number_of(entry, "upper"));
    json_object_update_new(entry, json_pack("{sI sI}", "count", (json_int_t)c.count,
                                            "out_of_control", (json_int_t)c.out_of_control));
    TG_SET_FIELD(entry, &c, mean);
    TG_SET_FIELD(entry, &c, sd);
    TG_SET_FIELD(entry, &c, cpk);
    TG_SET_FIELD(entry, &c, control_lower);
    TG_SET_FIELD(entry, &c, control_upper);
}

json_t *tg__batch_characteristics(json_t *rows, const json_t *of_jobs)
{
    g_autoptr(json_t) known = json_object(), columns = json_object();
    size_t jobs = json_array_size(rows), index;
    json_t *c, *entry, *list = json_array();
    for (size_t job = 0; job < jobs; job++)
        json_array_foreach(json_array_get(of_jobs, job), index, c)
        {
            if (!(entry = entry_for(known, columns, c, jobs)))
                continue;
            json_array_set_new(json_object_get(entry, "values"), job, quantity(c, "value"));
            const char *verdict = json_string_value(json_object_get(c, "verdict"));
            json_t *count = verdict ? json_object_get(entry, verdict) : NULL;
            json_integer_set(count, json_integer_value(count) + 1);
        }
    const char *identity;
    json_object_foreach(known, identity, entry)
    {
        add_statistics(entry, rows);
        json_array_append(list, entry);
    }
    return list;
}
