/* SPDX-License-Identifier: BSD-3-Clause */
#include "io/options.h"

#include "commands/commands.h"
#include "engine/raw.h"
#include "io/output.h"

#include <getopt.h>
#include <stdarg.h>
#include <string.h>

enum { FIRST_KEY = 256, HELP_INDENT = 22, HELP_WIDTH = 80 };

typedef struct numbers {
    quantity_t quantity;
    size_t least, most;
    const char *expected;
} numbers_t;

static const numbers_t sizes = {QUANTITY_BYTES, 1, 1ULL << 40,
                                "sizes of 1 byte or more, such as 8, 4k or 4KiB"};
static const numbers_t counts = {QUANTITY_COUNT, 1, 1 << 24, "numbers from 1 to 16777216"};
static const numbers_t threads = {QUANTITY_COUNT, 1, 1024, "numbers from 1 to 1024"};
static const numbers_t rounds = {QUANTITY_COUNT, MIN_ROUNDS, MAX_ROUNDS, "a number from 6 to 1000"};
static const numbers_t duration = {QUANTITY_DURATION, 1000, 3600000000000,
                                   "a time from 1us to 60min, such as 50ms or 2s"};
static const numbers_t factor = {QUANTITY_HUNDREDTHS, 101, 100000000,
                                 "a factor above 1, such as 1.5"};

static const struct spec {
    const char *name, *argument, *help;
    names_t names;
    const numbers_t *numbers;
    char letter;
} specs[OPTIONS] = {
    [OPTION_PATTERN] = {"pattern", "LIST", "who sends to whom", .names = pattern_name},
    [OPTION_FLAVOR] = {"flavor", "LIST", "kinds of window", .names = flavor_name},
    [OPTION_SYNC] = {"sync", "LIST", "what completes a step", .names = sync_name},
    [OPTION_TYPE] = {"type", "LIST", "elements", .names = type_name},
    [OPTION_THREADS] = {"threads", "LIST", "threads of each origin", .numbers = &threads},
    [OPTION_BATCH] = {"batch", "LIST",
                      "operations in a step; with no default, 64, and fewer for sizes above 64K",
                      .numbers = &counts},
    [OPTION_BLOCK] = {"block", "LIST", "stride the target in blocks of this size",
                      .numbers = &sizes},
    [OPTION_OP] = {"op", "LIST", "operations", .names = op_name},
    [OPTION_SIZES] = {"sizes", "LIST", "bytes of one operation", .numbers = &sizes, .letter = 's'},
    [OPTION_STRIDE] = {"stride", "SIZE", "from one block to the next; twice the block if not given",
                       .numbers = &sizes},
    [OPTION_RAW] = {"raw", "NAME", "the baseline on raw UCP", .names = raw_name},
    [OPTION_ORIGINS] = {"origins", "LIST", "how many ranks contend; 1:RANKS if not given",
                        .numbers = &counts},
    [OPTION_TARGET] = {"target", "NAME", "what the busy target does", .names = target_name},
    [OPTION_DELAY] = {"delay", "TIME", "requests come up to this long after the target gets busy",
                      .numbers = &duration},
    [OPTION_PER_HOST] = {"per-host", NULL, .help = "measure one rank of each host"},
    [OPTION_THRESHOLD] = {"threshold", "FACTOR", "a link stands out if it is this many times worse",
                          .numbers = &factor},
    [OPTION_REGIONS] = {"regions", "LIST", "regions attached to a dynamic window",
                        .numbers = &counts},
    [OPTION_INFO] = {"info", "KEY=VALUE", .help = "an info key of the windows; may be repeated"},
    [OPTION_ROUNDS] = {"rounds", "N", "rounds behind each figure", .numbers = &rounds},
    [OPTION_TIME] = {"time", "TIME", "time spent on each figure", .numbers = &duration},
    [OPTION_FORMAT] = {"format", "NAME", "by default a table, or what --output's name ends in",
                       .names = format_name},
    [OPTION_OUTPUT] = {"output", "FILE", "write the results there, and print the table too",
                       .letter = 'o'},
    [OPTION_LABEL] = {"label", "TEXT", .help = "a name for this run in JSON, CSV and reports"},
    [OPTION_PROGRESS] = {"progress", NULL, .help = "show progress even if stderr is no terminal"},
    [OPTION_HELP] = {"help", NULL, "print this help; after a command, with its defaults",
                     .letter = 'h'},
    [OPTION_VERSION] = {"version", NULL, "print the version", .letter = 'V'},
};

PRINTF_LIKE(1) static const char *problem(const char *format, ...)
{
    static char text[1024];
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    return text;
}

static const char *joined(names_t names)
{
    static char text[512];
    for (size_t i = 0, length = 0; names(i) && length < sizeof text; i++)
        length +=
            (size_t)snprintf(text + length, sizeof text - length, "%s%s", i ? ", " : "", names(i));
    return text;
}

static names_t names_of(const command_t *command, option_t option)
{
    return option == OPTION_OP && command->op_names ? command->op_names : specs[option].names;
}

static const char *default_of(const command_t *command, option_t option)
{
    return option < COMMAND_OPTIONS ? command->defaults[option] : "";
}

static bool read_value(const char *text, names_t names, const numbers_t *numbers, list_t *list)
{
    if (names)
        return read_choices(text, names, list);
    bool valid = read_numbers(text, numbers->quantity, list);
    for (size_t i = 0; i < list->count; i++)
        valid &= list->items[i] >= numbers->least && list->items[i] <= numbers->most;
    return valid;
}

const char *options_read_values(options_t *options)
{
    const command_t *command = options->command;
    for (option_t option = 0; option < OPTIONS; option++) {
        const struct spec *spec = &specs[option];
        const char *typed = options->typed[option], *text = default_of(command, option);
        names_t names = names_of(command, option);
        list_t *list = &options->values[option];
        if (typed && !text)
            return problem("%s does not take --%s; see 'oriel-bench %s --help'", command->name,
                           spec->name, command->name);
        if (!text || !(typed || *text) || !(names || spec->numbers))
            continue;
        text = typed ? typed : text;
        if (!read_value(text, names, spec->numbers, list))
            return problem("--%s takes %s; not '%.80s'", spec->name,
                           names ? joined(names) : spec->numbers->expected, text);
        if (list->count > 1 && strcmp(spec->argument, "LIST") != 0)
            return problem("--%s takes one value, not '%.80s'", spec->name, text);
    }
    if (options->typed[OPTION_STRIDE] && !options->typed[OPTION_BLOCK])
        return "--stride needs --block";
    return NULL;
}

static const char *add_info(options_t *options, const char *text)
{
    const char *equals = strchr(text, '=');
    size_t keys = 0;
    while (options->info[keys].key)
        keys++;
    if (!equals || equals == text)
        return problem("--info takes KEY=VALUE, such as oriel_atomics=ucp; not '%.80s'", text);
    if (keys == INFO_KEYS_MAX)
        return problem("--info may be given %d times at most", INFO_KEYS_MAX);
    options->info[keys] =
        (oriel_info_t){allocated(strndup(text, (size_t)(equals - text))), equals + 1};
    return NULL;
}

static const char *take_option(options_t *options, int key, const char *word)
{
    if (key == ':')
        return problem("%s needs a value", word);
    option_t option = 0;
    while (option < OPTIONS && key != FIRST_KEY + (int)option && key != specs[option].letter)
        option++;
    if (option == OPTIONS && optopt > 0 && optopt < FIRST_KEY)
        return problem("there is no option -%c; see --help", optopt);
    if (option == OPTIONS)
        return problem("cannot read the option '%.80s'; see --help", word);
    if (options->typed[option] && option != OPTION_INFO)
        return problem("--%s is given twice; a list has commas, as in put,get", specs[option].name);
    options->typed[option] = specs[option].argument ? optarg : "";
    return option == OPTION_INFO ? add_info(options, optarg) : NULL;
}

const char *options_parse(int argc, char **argv, options_t *options)
{
    struct option table[OPTIONS + 1] = {{0}};
    for (option_t option = 0; option < OPTIONS; option++)
        table[option] = (struct option){specs[option].name, specs[option].argument != NULL, NULL,
                                        FIRST_KEY + (int)option};
    *options = (options_t){.command = commands[0]};
    optind = 0;
    for (int key; (key = getopt_long(argc, argv, ":s:o:hV", table, NULL)) != -1;) {
        const char *wrong = take_option(options, key, argv[optind - 1]);
        if (wrong)
            return wrong;
    }
    list_t named;
    if (optind < argc) {
        if (!read_choices(argv[optind], command_name, &named) || named.count > 1)
            return problem("the commands are %s; not '%.80s'", joined(command_name), argv[optind]);
        options->command = commands[named.items[0]];
    }
    if (optind + 1 < argc)
        return problem("'%.80s' belongs to no option; write a list with commas and no spaces",
                       argv[optind + 1]);
    return options_read_values(options);
}

static void print_wrapped(const char *text)
{
    while (strlen(text) > HELP_WIDTH - HELP_INDENT) {
        const char *space = memrchr(text, ' ', HELP_WIDTH - HELP_INDENT + 1);
        printf("%.*s\n%*s", (int)(space - text), text, HELP_INDENT, "");
        text = space + 1;
    }
    puts(text);
}

static void print_option(const command_t *command, option_t option, const char *fallback)
{
    const struct spec *spec = &specs[option];
    names_t names = names_of(command, option);
    int width = spec->letter ? printf("  -%c, --%s", spec->letter, spec->name)
                             : printf("  --%s", spec->name);
    printf(" %-*s", HELP_INDENT - 1 - width, spec->argument ? spec->argument : "");
    print_wrapped(problem("%s%s%s%s%s%s", spec->help, names ? ": " : "", names ? joined(names) : "",
                          *fallback ? " [" : "", fallback, *fallback ? "]" : ""));
}

void options_print_help(const options_t *options)
{
    const command_t *command = options->command;
    bool general = command == commands[0];
    printf("Usage: LAUNCHER oriel-bench %s [OPTION...]\n"
           "Measures one-sided communication, and checks the data that it moves.\n\n",
           general ? "[COMMAND]" : command->name);
    for (size_t i = 0; commands[i]; i++)
        if (general || commands[i] == command)
            printf("  %-12s%s\n", commands[i]->name, commands[i]->summary);
    puts(general ? "\nOptions, of which each command takes some:" : "\nOptions [and defaults]:");
    for (option_t option = 0; option < OPTIONS; option++)
        if (general || default_of(command, option))
            print_option(command, option, general ? "" : default_of(command, option));
    puts("\nA LIST has commas: put,get or 8,4k. A list of names may be 'all', and one of\n"
         "numbers may hold doubling ranges such as 8:1M. K, M and G are powers of "
         "1024.\n\nExamples:");
    for (size_t i = 0; commands[i]; i++)
        if (general || commands[i] == command)
            printf("  %s\n", commands[i]->example);
}
