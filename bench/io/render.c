/* SPDX-License-Identifier: BSD-3-Clause */
#include "io/render.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/*
 * What a table shows of a flattened row, in this order. The rest of its case goes in the title.
 * A negative width aligns to the left.
 */
static const struct column {
    const char *key, *heading;
    int width;
} columns[] = {
    {"step", "step", -14},
    {"op", "op", -11},
    {"bytes", "bytes", 9},
    {"batch", "batch", 5},
    {"origins", "origins", 7},
    {"regions", "regions", 8},
    {"rank", "rank", 4},
    {"host", "host", -4},
    {"from", "from", 4},
    {"from_host", "host", -4},
    {"to", "to", 4},
    {"to_host", "host", -4},
    {"mb_per_s", "MB/s", 9},
    {"mb_per_s_interval", "95% interval", 17},
    {"million_per_s", "Mop/s", 9},
    {"time_us", "median us", 9},
    {"time_us_interval", "95% interval", 17},
    {"p99_us", "p99 us", 9},
    {"raw_time_us", "raw us", 9},
    {"added_us", "added us", 9},
    {"raw_mb_per_s", "raw MB/s", 9},
    {"attentive_us", "attentive us", 12},
    {"issue_us", "issue us", 9},
    {"hidden_percent", "hidden %", 8},
    {"once_us", "us", 10},
    {"cpu_us", "CPU us", 10},
    {"total_us", "attach and detach all, us", 12},
    {"private_kib", "private KiB", 11},
    {"resident_kib", "resident KiB", 12},
    {"cpu_percent", "% of a core", 11},
    {"fairness", "fairness", 8},
    {"path", "path", -7},
    {"allocated_path", "allocated", -7},
    {"small_path", "user 8 B", -7},
    {"large_path", "user 1 MiB", -7},
    {"transport", "transport", -9},
    {"atomics", "UCP atomics", -8},
    {"share_percent", "each origin's %", -1},
    {"stands_out", "stands out", -1},
    {"cores", "cores", -5},
    {"oriel", "Oriel", -5},
    {"ucx", "UCX", -5},
    {"pmix", "PMIx", -5},
    {"kernel", "kernel", -5},
    {"cpu", "CPU", -5},
    {"device", "device", -5},
    {"kind", "kind", -4},
    {"state", "state", -5},
    {"rate", "rate", -4},
    {"setting", "setting", -7},
    {"value", "value", -5},
    {"default", "default", -7},
    {"help", "meaning", -1},
};

enum { CELL_BYTES = 256 };

/* Returns a row with no nesting: its case is merged in, and an estimate becomes three numbers. */
static json_t *flatten(json_t *row)
{
    json_t *flat = PACK("{}"), *value;
    const char *key;
    json_object_foreach(row, key, value)
    {
        if (strcmp(key, "case") == 0) {
            (void)json_object_update(flat, value);
        } else if (json_is_object(value)) {
            set(flat, key, json_incref(json_object_get(value, "median")));
            for (size_t end = 0; end < 2; end++) {
                char name[CELL_BYTES];
                (void)snprintf(name, sizeof name, "%s_%s", key, end ? "high" : "low");
                set(flat, name, json_incref(json_object_get(value, end ? "high" : "low")));
            }
        } else {
            set(flat, key, json_incref(value));
        }
    }
    return flat;
}

/* Four digits, or three behind a leading zero. */
static int decimals_for(double size)
{
    return size == 0 ? 0 : (int)fmin(fmax((size < 1 ? 2 : 3) - floor(log10(size)), 0), 6);
}

/* `rounded` is for people. */
static void print_value(FILE *stream, const json_t *value, bool rounded)
{
    double number = json_number_value(value);
    if (json_is_string(value))
        fputs(json_string_value(value), stream);
    else if (json_is_integer(value))
        fprintf(stream, "%" JSON_INTEGER_FORMAT, json_integer_value(value));
    else if (json_is_real(value) && rounded)
        fprintf(stream, "%.*f", decimals_for(fabs(number)), number);
    else if (json_is_real(value))
        fprintf(stream, "%.6g", number);
    else if (json_is_boolean(value))
        fputs(json_is_true(value) ? "yes" : "no", stream);
    else if (json_is_null(value) && rounded)
        fputc('-', stream);
    for (size_t i = 0; i < json_array_size(value); i++) {
        fputs(i ? " " : "", stream);
        print_value(stream, json_array_get(value, i), rounded);
    }
}

typedef struct text {
    FILE *stream;
    char *bytes;
    size_t length;
} text_t;

static FILE *text_begin(text_t *text)
{
    return text->stream = allocated(open_memstream(&text->bytes, &text->length));
}

/* Release the result with free(). */
static char *text_end(text_t *text)
{
    return allocated(fclose(text->stream) == 0 ? text->bytes : NULL);
}

static const json_t *field(const json_t *row, const char *key)
{
    const json_t *value = json_object_get(row, key);
    return value ? value : json_object_get(json_object_get(row, "case"), key);
}

/* A row that has a bandwidth leads with that; what it says of times is then left to the files. */
static bool is_hidden(const json_t *row, const char *key)
{
    if (field(row, "mb_per_s") && strcmp(key, "time_us_interval") == 0)
        return true;
    return field(row, "raw_mb_per_s") &&
           (strcmp(key, "raw_time_us") == 0 || strcmp(key, "added_us") == 0);
}

/* Returns the text of a cell, or NULL if the row has no such column. Release it with free(). */
static char *cell(const json_t *row, const struct column *column)
{
    char key[CELL_BYTES];
    const char *interval = strstr(column->key, "_interval");
    (void)snprintf(key, sizeof key, "%.*s",
                   interval ? (int)(interval - column->key) : CELL_BYTES - 1, column->key);
    const json_t *value = field(row, key);
    if (!value || is_hidden(row, column->key))
        return NULL;
    text_t text;
    FILE *stream = text_begin(&text);
    if (interval) {
        print_value(stream, json_object_get(value, "low"), true);
        fputs(" - ", stream);
        print_value(stream, json_object_get(value, "high"), true);
    } else {
        print_value(stream, json_is_object(value) ? json_object_get(value, "median") : value, true);
    }
    return text_end(&text);
}

static bool is_column(const char *key)
{
    for (size_t i = 0; i < LENGTH(columns); i++)
        if (strcmp(columns[i].key, key) == 0)
            return true;
    return false;
}

static void print_title(FILE *stream, json_t *row)
{
    const char *key, *separator = ":";
    json_t *value;
    fputs(json_string_value(json_object_get(row, "command")), stream);
    json_object_foreach(json_object_get(row, "case"), key, value)
    {
        if (is_column(key))
            continue;
        fprintf(stream, "%s %s ", separator, key);
        print_value(stream, value, true);
        separator = ",";
    }
    fputc('\n', stream);
}

static void print_line(FILE *stream, const json_t *row, const int *widths, bool headings)
{
    int owed = 0; /* Spaces are printed only when something follows them. */
    for (size_t i = 0; i < LENGTH(columns); i++) {
        char *text = cell(row, &columns[i]);
        if (!text)
            continue;
        const char *shown = headings ? columns[i].heading : text;
        int padding = widths[i] - (int)strlen(shown);
        fprintf(stream, "%*s%s", owed + (columns[i].width > 0 ? padding : 0), "", shown);
        owed = 2 + (columns[i].width > 0 ? 0 : padding);
        free(text);
    }
    fputc('\n', stream);
}

void render_table(FILE *stream, table_t *table, json_t *rows)
{
    int widths[LENGTH(columns)];
    size_t index;
    json_t *row;
    for (size_t i = 0; i < LENGTH(columns); i++) {
        widths[i] = MAX(abs(columns[i].width), (int)strlen(columns[i].heading));
        json_array_foreach(rows, index, row)
        {
            char *text = cell(row, &columns[i]);
            widths[i] = MAX(widths[i], text ? (int)strlen(text) : 0);
            free(text);
        }
    }
    json_array_foreach(rows, index, row)
    {
        text_t text;
        print_title(text_begin(&text), row);
        print_line(text.stream, row, widths, true);
        char *head = text_end(&text);
        if (!table->head || strcmp(head, table->head) != 0)
            fprintf(stream, "%s%s", table->head ? "\n" : "", head);
        free(table->head);
        table->head = head;
        print_line(stream, row, widths, false);
    }
}

void render_findings(FILE *stream, json_t *document)
{
    size_t index;
    json_t *finding;
    json_array_foreach(json_object_get(document, "findings"), index, finding)
    {
        fprintf(stream, "%swarning: %s\n", index ? "" : "\n",
                json_string_value(json_object_get(finding, "text")));
    }
}

void render_whole_table(FILE *stream, json_t *document)
{
    table_t table = {0};
    render_table(stream, &table, json_object_get(document, "results"));
    render_findings(stream, document);
    free(table.head);
}

/* An apostrophe keeps a spreadsheet from running text that begins like a formula. */
static void print_csv_field(FILE *stream, const json_t *value)
{
    text_t text;
    print_value(text_begin(&text), value, false);
    char *content = text_end(&text);
    bool formula =
        !json_is_number(value) && *content && strchr("=+-@\t\r", content[strspn(content, " ")]);
    bool quoted = formula || strpbrk(content, ",;\"\t\r\n");
    fputs(quoted ? formula ? "\"'" : "\"" : "", stream);
    for (const char *byte = content; *byte; byte++)
        fprintf(stream, *byte == '"' ? "\"%c" : "%c", *byte);
    fputs(quoted ? "\"" : "", stream);
    free(content);
}

void render_csv(FILE *stream, json_t *document)
{
    json_t *keys = PACK("{}"), *flat_rows = PACK("[]"), *row, *unused;
    const char *key;
    size_t index;
    json_array_foreach(json_object_get(document, "results"), index, row)
    {
        json_t *flat = flatten(row);
        (void)json_object_update_missing(keys, flat);
        append(flat_rows, flat);
    }
    fputs("label", stream);
    json_object_foreach(keys, key, unused) fprintf(stream, ",%s", key);
    fputc('\n', stream);
    json_array_foreach(flat_rows, index, row)
    {
        print_csv_field(stream, json_object_get(document, "label"));
        json_object_foreach(keys, key, unused)
        {
            fputc(',', stream);
            print_csv_field(stream, json_object_get(row, key));
        }
        fputc('\n', stream);
    }
    json_decref(keys);
    json_decref(flat_rows);
}

void render_json(FILE *stream, json_t *document)
{
    if (json_dumpf(document, stream, JSON_INDENT(1) | JSON_REAL_PRECISION(6)) != 0)
        job_fail("out of memory");
    fputc('\n', stream);
}
