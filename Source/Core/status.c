#include "Core/options.h"

static GPrivate last_error = G_PRIVATE_INIT(g_free);
static GPrivate command_line = G_PRIVATE_INIT(g_free);
static _Thread_local tg_notice_callback notice_callback;
static _Thread_local void *notice_payload;

const char *tg_version(void)
{
    return TG_VERSION_TEXT;
}

const char *tg_last_error(void)
{
    const char *message = g_private_get(&last_error);
    return message ? message : "";
}

void tg__set_error(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_private_replace(&last_error, g_strdup_vprintf(tg__worded(format), arguments));
    va_end(arguments);
}

tg_status tg__blame(tg_status status, const char *subject)
{
    if (status != TG_OK && status != TG_CANCELLED)
        tg__set_error("%s: %s", subject, tg_last_error());
    return status;
}

tg_status tg__check_version(unsigned version, unsigned newest, const char *type_name)
{
    if (version >= 1 && version <= newest)
        return TG_OK;
    return tg__fail(TG_ERROR_ARGUMENT, "%s has unknown version %u; start from %s_init()", type_name,
                    version, type_name);
}

void tg_set_notices(tg_notice_callback callback, void *payload)
{
    notice_callback = callback;
    notice_payload = payload;
}

void tg__notice(const char *format, ...)
{
    if (!notice_callback)
        return;
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *message = g_strdup_vprintf(tg__worded(format), arguments);
    va_end(arguments);
    notice_callback(message, notice_payload);
}

void tg_set_command_line(const char *text)
{
    g_private_replace(&command_line, g_strdup(text));
}

const char *tg__command_line(void)
{
    return g_private_get(&command_line);
}

void tg_text_free(char *text)
{
    g_free(text);
}
