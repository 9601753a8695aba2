#include "Inspection/verdict.h"

const char *tg_verdict_name(tg_verdict_kind kind)
{
    return (const char *[]){NULL, "pass", "fail", "inconclusive"}[kind];
}

void tg__reason(tg__reasons *reasons, tg_verdict_kind kind, const char *format, ...)
{
    if (!reasons->of_kind[kind])
        reasons->of_kind[kind] = g_ptr_array_new_with_free_func(g_free);
    va_list arguments;
    va_start(arguments, format);
    g_ptr_array_add(reasons->of_kind[kind], g_strdup_vprintf(format, arguments));
    va_end(arguments);
}

tg_verdict_kind tg__gravest(const tg__reasons *reasons)
{
    return reasons->of_kind[TG_VERDICT_FAIL]           ? TG_VERDICT_FAIL
           : reasons->of_kind[TG_VERDICT_INCONCLUSIVE] ? TG_VERDICT_INCONCLUSIVE
           : reasons->of_kind[TG_VERDICT_PASS]         ? TG_VERDICT_PASS
                                                       : TG_VERDICT_NONE;
}

void tg__reasons_clear(tg__reasons *reasons)
{
    for (size_t kind = 0; kind < G_N_ELEMENTS(reasons->of_kind); kind++)
        g_clear_pointer(&reasons->of_kind[kind], g_ptr_array_unref);
}

void tg__conclude(tg_verdict *verdict, const tg__reasons *reasons, const char *cause)
{
    g_autoptr(GStrvBuilder) all = g_strv_builder_new();
    verdict->kind = tg__gravest(reasons);
    if (verdict->kind && cause)
        g_strv_builder_add(all, cause);
    for (int general = 0; verdict->kind && general < 2; general++) {
        const GPtrArray *some = reasons->of_kind[general ? TG_VERDICT_NONE : verdict->kind];
        for (guint i = 0; some && i < some->len; i++)
            g_strv_builder_add(all, some->pdata[i]);
    }
    g_strfreev(verdict->reasons);
    verdict->reasons = g_strv_builder_end(all);
}
