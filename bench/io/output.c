/* SPDX-License-Identifier: BSD-3-Clause */
#include "io/output.h"

#include "io/render.h"
#include "io/system.h"

#include <errno.h>
#include <fcntl.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

/* It changes only when an old reader would misread a new file. Keys may be added at any time. */
enum { FORMAT_VERSION = 1 };

/* Saving a long run after each row would take longer than measuring it. */
enum { WORK_PER_SAVE = 20 };

static struct {
    json_t *document, *rows, *findings;
    size_t format;
    FILE *file; /* Gets the whole document; NULL if the table on stdout is all. */
    const char *path;
    bool rewritable, has_old_content, prints_table, on_terminal, shows_progress;
    int64_t next_save;
    table_t table;
} out;

const char *format_name(size_t index)
{
    static const char *const names[] = {"table", "csv", "json", NULL};
    return names[index];
}

static size_t choose_format(const options_t *options)
{
    const char *dot = out.path ? strrchr(out.path, '.') : NULL;
    list_t named;
    if (!options->typed[OPTION_FORMAT] && dot && read_choices(dot + 1, format_name, &named))
        return named.items[0];
    return option_value(options, OPTION_FORMAT);
}

/* Returns 0 or an errno. */
static int open_file(void)
{
    struct stat file, standard;
    int descriptor = open(out.path, O_WRONLY | O_CREAT | O_CLOEXEC, 0666);
    if (descriptor < 0 || fstat(descriptor, &file) != 0)
        return errno;
    if (fstat(STDOUT_FILENO, &standard) == 0 && file.st_dev == standard.st_dev &&
        file.st_ino == standard.st_ino)
        return close(descriptor) ? errno : 0;
    out.rewritable = S_ISREG(file.st_mode);
    out.has_old_content = out.rewritable && file.st_size > 0;
    out.file = allocated(fdopen(descriptor, "w"));
    return 0;
}

static json_t *new_document(const options_t *options, int argc, char **argv)
{
    char started[32];
    struct tm now;
    (void)strftime(started, sizeof started, "%FT%TZ", gmtime_r(&(time_t){time(NULL)}, &now));
    json_t *arguments = PACK("[]");
    for (int i = 1; i < argc; i++)
        append(arguments, text_json(argv[i]));
    const char *label = options->typed[OPTION_LABEL];
    return PACK("{ss si so ss so ss sO s[] s[]}", "format", "oriel-bench", "version",
                FORMAT_VERSION, "label", text_json(label ? label : ""), "started", started,
                "arguments", arguments, "outcome", "unfinished", "system", job_system.description,
                "findings", "results");
}

void output_open(const options_t *options, int argc, char **argv)
{
    out.path = options->typed[OPTION_OUTPUT];
    out.format = choose_format(options);
    bool to_file = job_rank() == 0 && out.path && strcmp(out.path, "-") != 0;
    int error = (int)job_largest(to_file ? (size_t)open_file() : 0, oriel_team_world());
    if (error)
        job_refuse("cannot write '%s': %s", out.path, strerror(error));
    if (job_rank() != 0)
        return;
    out.prints_table = out.file || out.format == FORMAT_TABLE;
    if (!out.prints_table)
        out.file = stdout;
    out.on_terminal = isatty(STDERR_FILENO);
    out.shows_progress = out.on_terminal || options->typed[OPTION_PROGRESS];
    out.document = new_document(options, argc, argv);
    out.rows = json_object_get(out.document, "results");
    out.findings = json_object_get(out.document, "findings");
}

static void erase_progress(void)
{
    if (out.on_terminal)
        fputs("\r\033[K", stderr);
}

void output_progress(const options_t *options, size_t done, size_t total)
{
    erase_progress();
    if (out.shows_progress)
        fprintf(stderr, "%s: %zu of %zu%c", options->command->name, done + 1, total,
                out.on_terminal ? '\r' : '\n');
}

/* The text is made first, so that a kill is unlikely to find the file half written. */
static void save(void)
{
    int64_t start = clock_now();
    char *text;
    size_t bytes;
    FILE *stream = allocated(open_memstream(&text, &bytes));
    if (out.format == FORMAT_JSON)
        render_json(stream, out.document);
    else if (out.format == FORMAT_CSV)
        render_csv(stream, out.document);
    else
        render_whole_table(stream, out.document);
    if (fclose(stream) != 0)
        job_fail("out of memory");
    if ((out.rewritable && fseek(out.file, 0, SEEK_SET) != 0) ||
        fwrite(text, 1, bytes, out.file) != bytes || fflush(out.file) != 0 ||
        (out.rewritable && ftruncate(fileno(out.file), (off_t)bytes) != 0))
        job_fail("cannot write '%s': %m", out.path ? out.path : "-");
    free(text);
    out.next_save = start + (clock_now() - start) * WORK_PER_SAVE;
}

json_t *output_new_row(const options_t *options, json_t *identity)
{
    json_t *keys = PACK("[]");
    for (const oriel_info_t *info = options->info; info->key; info++) {
        char *pair;
        if (asprintf(&pair, "%s=%s", info->key, info->value) < 0)
            job_fail("out of memory");
        append(keys, text_json(pair));
        free(pair);
    }
    if (json_array_size(keys))
        set(identity, "info", json_incref(keys));
    json_decref(keys);
    return PACK("{ss so}", "command", options->command->name, "case", identity);
}

void output_add(json_t *rows)
{
    if (!json_is_array(rows))
        rows = PACK("[o]", rows);
    if (out.document && json_array_size(rows)) {
        if (json_array_extend(out.rows, rows) != 0)
            job_fail("out of memory");
        erase_progress();
        if (out.prints_table)
            render_table(stdout, &out.table, rows);
        (void)fflush(stdout);
        if (out.rewritable && clock_now() >= out.next_save)
            save();
    }
    json_decref(rows);
}

void output_finding(json_t *about, const char *format, ...)
{
    char text[1024];
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    set(about, "text", text_json(text));
    if (out.document && !array_has(out.findings, about))
        append(out.findings, json_incref(about));
    json_decref(about);
}

static const char *outcome(int stop_reason)
{
    if (stop_reason == STOP_NONE)
        return "complete";
    if (stop_reason == STOP_TIME_LIMIT)
        return "time limit";
    return stop_reason == STOP_WRONG_DATA ? "wrong data" : "interrupted";
}

void output_close(int stop_reason)
{
    if (!out.document)
        return;
    erase_progress();
    set(out.document, "outcome", json_string(outcome(stop_reason)));
    if (out.file &&
        (json_array_size(out.rows) || !out.has_old_content || stop_reason == STOP_WRONG_DATA))
        save();
    render_findings(out.prints_table ? stdout : stderr, out.document);
    if (out.file && out.file != stdout && fclose(out.file) != 0)
        job_fail("cannot write '%s': %m", out.path);
    if (fflush(stdout) != 0 || ferror(stdout))
        job_fail("cannot write the results: %m");
    if (stop_reason != STOP_NONE)
        job_note("stopped early (%s), with %zu rows", outcome(stop_reason),
                 json_array_size(out.rows));
    json_decref(out.document);
    free(out.table.head);
}
