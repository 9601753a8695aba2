#include "command.h"

#include <errno.h>
#include <signal.h>
#include <sys/auxv.h>
#include <unistd.h>

#define COMMAND(name) extern const command name;
#include "command_list.inc"
#undef COMMAND

static const command *const commands[] = {
#define COMMAND(name) &(name),
#include "command_list.inc"
    NULL};

static void list_commands(FILE *stream, const char *prefix)
{
    fputs("Usage: tomogauge COMMAND [OPTION...]\n\n"
          "Measures how true a 3D model is to what was scanned.\n\nCommands:\n",
          stream);
    for (const command *const *each = commands; *each; each++)
        if (g_str_has_prefix((*each)->name, prefix))
            fprintf(stream, "  %-20s%s\n", (*each)->name, (*each)->summary);
    fputs("\n'tomogauge COMMAND --help' gives the options and an example.\n"
          "Exit status: 0 done or pass, 1 error, 2 usage, 3 fail, 4 inconclusive.\n",
          stream);
}

static const command *find_command(int *words, char **argv)
{
    g_autofree char *two_words = g_strjoin(" ", argv[1], argv[2], NULL);
    for (const command *const *each = commands; *each; each++) {
        *words = strchr((*each)->name, ' ') ? 2 : 1;
        if (strcmp((*each)->name, *words == 2 ? two_words : argv[1]) == 0 && argv[*words])
            return *each;
    }
    return NULL;
}

static int explain_commands(char **argv)
{
    g_autofree char *group = g_strconcat(argv[1], " ", NULL);
    bool is_group = false;
    for (const command *const *each = commands; *each; each++)
        is_group = is_group || g_str_has_prefix((*each)->name, group);
    const char *word = argv[is_group ? 2 : 1];
    bool wants_help = word && g_strv_contains((const char *[]){"--help", "-h", "help", NULL}, word);
    if (!wants_help && !is_group)
        return usage_error("there is no command '%s'", word);
    list_commands(wants_help ? stdout : stderr, is_group ? group : "");
    return wants_help ? EXIT_DONE : EXIT_USAGE;
}

/* Reports quote the command without its folders, which are often named after patients. */
static void record_command_line(char **argv)
{
    g_autoptr(GString) line = g_string_new("tomogauge");
    for (char **word = argv + 1; *word; word++) {
        size_t name_length = strcspn(*word, "=/");
        size_t kept = (*word)[name_length] == '=' ? name_length + 1 : 0;
        g_autofree char *base = (*word)[kept] ? g_path_get_basename(*word + kept) : g_strdup("");
        g_autofree char *shown = g_strdup_printf("%.*s%s", (int)kept, *word, base);
        bool plain =
            *shown && !shown[strspn(shown, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "-_.,=+")];
        g_autofree char *quoted = plain ? g_strdup(shown) : g_shell_quote(shown);
        g_string_append_printf(line, " %s", quoted);
    }
    tg_set_command_line(line->str);
}

static void *stop_on_signal(void *signals)
{
    int received;
    sigwait(signals, &received);
    tg_abandon_outputs();
    console_clear();
    signal(received, SIG_DFL);
    pthread_sigmask(SIG_UNBLOCK, signals, NULL);
    raise(received);
    return NULL;
}

/* Must come before any other thread starts, so that all inherit the mask. */
static void watch_signals(void)
{
    static sigset_t signals;
    sigemptyset(&signals);
    sigaddset(&signals, SIGINT);
    sigaddset(&signals, SIGTERM);
    struct sigaction hang_up;
    if (sigaction(SIGHUP, NULL, &hang_up) == 0 && hang_up.sa_handler != SIG_IGN)
        sigaddset(&signals, SIGHUP);
    pthread_sigmask(SIG_BLOCK, &signals, NULL);
    g_thread_unref(g_thread_new("signals", stop_on_signal, &signals));
    signal(SIGXFSZ, SIG_IGN); /* a file size limit is then an ordinary write error */
}

static int threads;
static gboolean quiet;
static char *out, *memory, **arguments;
static tg_settings *settings;
static GPtrArray *given;

static gboolean set_option(const char *flag, const char *text, void *data, GError **error)
{
    (void)data, (void)error;
    const char *name = flag + strlen("--");
    g_ptr_array_add(given, g_strjoin("=", name, text, NULL));
    return tg_settings_set(settings, name, text) == TG_OK;
}

static bool has_option(const GOptionEntry *entries, const char *name)
{
    for (; entries && entries->long_name; entries++)
        if (strcmp(entries->long_name, name) == 0)
            return true;
    return false;
}

/* Those of the settings' options that the command takes. */
static GOptionEntry *library_entries(const command *chosen)
{
    g_autoptr(tg_settings) reading = tg_settings_new();
    tg_settings_add(reading, tg_read_option_table());
    GArray *entries = g_array_new(true, true, sizeof(GOptionEntry));
    const tg_option *option, *of_readers;
    for (size_t i = 0; (option = tg_settings_option(settings, i)); i++) {
        unsigned needs = 0;
        for (size_t r = 0; (of_readers = tg_settings_option(reading, r)); r++)
            if (of_readers->help == option->help)
                needs = strcmp(option->name, "reference-units") == 0 ? READS_MESHES : READS_VOLUMES;
        GOptionEntry entry = OPTION(option->name, G_OPTION_ARG_CALLBACK, (void *)set_option,
                                    option->value, option->help);
        entry.flags = option->value ? G_OPTION_FLAG_FILENAME : G_OPTION_FLAG_NO_ARG;
        /* Here --memory is the whole process's, and no single job's. */
        if ((chosen->traits & needs) == needs && !has_option(chosen->options, option->name) &&
            strcmp(option->name, "memory") != 0)
            g_array_append_val(entries, entry);
    }
    return (GOptionEntry *)g_array_free(entries, false);
}

static int run_command(const command *chosen, int argc, char **argv)
{
    invocation call = {0};
    call.given = given = g_ptr_array_new();
    settings = tg_settings_new();
    for (size_t i = 0; i < MOST_TABLES && chosen->tables[i]; i++)
        call.options[i] = tg_settings_add(settings, chosen->tables[i]());
    const tg_read_options *read = tg_settings_add(settings, tg_read_option_table());
    g_autofree GOptionEntry *of_library = library_entries(chosen);
    bool takes_memory =
        chosen->traits & (READS_VOLUMES | READS_MESHES) && !has_option(chosen->options, "memory");
    const GOptionEntry *tables[] = {
        chosen->traits & NEEDS_OUT
            ? (GOptionEntry[]){OPTION_TEXT("out", &out, "PATH", "Where the result goes"),
                               OPTIONS_END}
            : NULL,
        chosen->options, of_library,
        takes_memory
            ? (GOptionEntry[]){OPTION_TEXT("memory", &memory, "SIZE",
                                           "Stay within it, such as 8G (default: what is free)"),
                               OPTIONS_END}
            : NULL,
        (GOptionEntry[]){
            OPTION_INT("threads", &threads, "N", "Threads to use (default: every core)"),
            OPTION_FLAG("quiet", &quiet, "No progress and no notes"),
            OPTION_TEXTS(G_OPTION_REMAINING, &arguments, NULL, NULL), OPTIONS_END}};

    g_autoptr(GOptionContext) context = g_option_context_new(chosen->usage);
    g_autofree char *example = g_strconcat("Example:\n  ", chosen->example, "\n", NULL);
    g_option_context_set_summary(context, chosen->summary);
    g_option_context_set_description(context, example);
    for (size_t i = 0; i < G_N_ELEMENTS(tables); i++)
        if (tables[i])
            g_option_context_add_main_entries(context, tables[i], NULL);
    if (chosen->set_defaults)
        chosen->set_defaults();
    /* NaN stands for an option that was not given, so it must not be accepted as a value. */
    for (char **word = argv + 1; *word; word++)
        if (g_regex_match_simple("(^|=)[-+]?nan$", *word, G_REGEX_CASELESS, 0) &&
            (**word == '-' || *word[-1] == '-'))
            return usage_error("%s takes a number", **word == '-' ? *word : word[-1]);
    g_autoptr(GError) error = NULL;
    if (!g_option_context_parse(context, &argc, &argv, &error))
        return usage_error("%s", error->message);

    call.arguments = arguments ? arguments : (char *[]){NULL};
    call.argument_count = (int)g_strv_length(call.arguments);
    call.out = out;
    call.quiet = quiet;
    if (call.argument_count < chosen->least_arguments ||
        call.argument_count > chosen->most_arguments)
        return usage_error("expected: %s %s", g_get_prgname(), chosen->usage);
    if (chosen->traits & NEEDS_OUT && !out)
        return usage_error("say where the result goes with --out");
    if (threads < 0 || threads > 1024)
        return usage_error("--threads takes 1 to 1024, not %d", threads);
    if (threads)
        tg_set_threads(threads);
    double megabytes;
    if (memory &&
        (parse_memory(&megabytes, memory) != EXIT_DONE || limit_memory(megabytes) != EXIT_DONE))
        return EXIT_USAGE;
    console_begin(quiet);
    call.guard = tg_input_guard_new();
    tg_status status = out ? tg_input_guard_expect(call.guard, out) : TG_OK;
    if (status == TG_OK)
        status = tg_settings_apply(settings);
    call.read = *read;
    int outcome = status == TG_OK               ? chosen->run(&call)
                  : status == TG_ERROR_ARGUMENT ? usage_error("%s", tg_last_error())
                                                : exit_for(status);
    tg_input_guard_free(call.guard);
    return outcome;
}

static int run_program(int argc, char **argv)
{
    g_set_prgname("tomogauge");
    tg_set_option_style(TG_OPTIONS_AS_FLAGS);
    console_begin(true);
    if (argc < 2) {
        list_commands(stderr, "");
        return EXIT_USAGE;
    }
    if (strcmp(argv[1], "--version") == 0)
        return printf("tomogauge %s\n", tg_version()) < 0;
    int words;
    const command *chosen = find_command(&words, argv);
    if (!chosen)
        return explain_commands(argv);
    g_autofree char *name = g_strconcat("tomogauge ", chosen->name, NULL);
    g_set_prgname(name);
    watch_signals();
    prepare_heap();
    record_command_line(argv);
    int status = run_command(chosen, argc - words, argv + words);
    console_clear();
    if (fflush(stdout) == 0 && !ferror(stdout))
        return status;
    fprintf(stderr, "tomogauge: standard output cannot be written (%s)\n", g_strerror(errno));
    return EXIT_ERROR;
}

/* An idle OpenMP thread spins for milliseconds, which on a busy host doubles a job's time. The
 * runtime reads its settings before main(), so the program starts anew with a spin of some tens of
 * microseconds. If that fails, it goes on as it is. */
static void restart_with_short_spins(char **argv)
{
    if (getenv("GOMP_SPINCOUNT") || getenv("OMP_WAIT_POLICY"))
        return;
    g_setenv("GOMP_SPINCOUNT", "2000", true);
    execv((const char *)getauxval(AT_EXECFN), argv); /* NOLINT(performance-no-int-to-ptr) */
}

int main(int argc, char **argv)
{
    restart_with_short_spins(argv);
    int status = run_program(argc, argv);
#ifndef __SANITIZE_ADDRESS__
    /* Every file is closed, and the libraries' exit handlers only spend time freeing memory. */
    fflush(NULL);
    quick_exit(status);
#endif
    return status;
}
