#include "command.h"

#include <unistd.h>

static bool progress_is_showing;

void console_clear(void)
{
    if (progress_is_showing)
        fputs("\r\033[K", stderr);
    progress_is_showing = false;
}

static bool show_progress(const char *stage, double fraction, void *payload)
{
    (void)payload;
    static gint64 last_shown;
    static const char *last_stage;
    gint64 now = g_get_monotonic_time();
    if (stage == last_stage && now - last_shown < G_USEC_PER_SEC / 10)
        return true;
    last_shown = now;
    last_stage = stage;
    fprintf(stderr, "\r\033[K%s %3.0f%%", stage, 100 * fraction);
    progress_is_showing = true;
    return true;
}

/* File names may hold control characters, which a terminal would obey. */
static void print_message(const char *prefix, const char *message)
{
    g_autofree char *plain = g_strdup(message);
    for (char *c = plain; *c; c++)
        if (g_ascii_iscntrl(*c) && *c != '\n')
            *c = '?';
    console_clear();
    fprintf(stderr, "tomogauge: %s%s\n", prefix, plain);
}

static void show_notice(const char *message, void *payload)
{
    (void)payload;
    print_message("note: ", message);
}

static void print_result(const char *text)
{
    console_clear();
    fputs(text, stdout);
}

void console_begin(bool quiet)
{
    g_set_print_handler(print_result);
    if (quiet)
        return;
    tg_set_notices(show_notice, NULL);
    if (isatty(STDERR_FILENO))
        tg_set_progress(show_progress, NULL);
}

void print_diagnosis(const tg_alignment *alignment)
{
    char *diagnosis = tg_alignment_diagnosis(alignment);
    if (diagnosis)
        print_message("", diagnosis);
    tg_text_free(diagnosis);
}

int exit_for(tg_status status)
{
    return exit_for_input(NULL, status);
}

int exit_for_input(const char *path, tg_status status)
{
    if (status == TG_OK)
        return EXIT_DONE;
    g_autofree char *message = g_strjoin(": ", path, tg_last_error(), NULL);
    print_message("", path && status == TG_ERROR_INPUT ? message : tg_last_error());
    return status == TG_ERROR_ARGUMENT ? EXIT_USAGE : EXIT_ERROR;
}

int usage_error(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *message = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    print_message("", message);
    fprintf(stderr, "Try '%s --help'.\n", g_get_prgname());
    return EXIT_USAGE;
}
