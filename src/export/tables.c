/* Delimited tables: our own, and SMC++'s. */
#include <string.h>

#include "base/text.h"
#include "export/formats.h"
#include "spec/document.h"

void export_write_label(const char *label, char separator, FILE *out)
{
    bool quoted = strchr(label, separator) != nullptr || strchr(label, '"') != nullptr;
    if (quoted)
        fputc('"', out);
    if (text_looks_like_formula(label))
        fputc('\'', out);
    for (; *label != '\0'; label++)
        fprintf(out, *label == '"' ? "%c\"" : "%c", *label);
    fprintf(out, quoted ? "\"%c" : "%c", separator);
}

/* After a separator; the cell is empty if the value is 0, which stands for unknown. */
static void write_positive(double value, char separator, FILE *out)
{
    fputc(separator, out);
    if (value > 0)
        fprintf(out, "%.7g", value);
}

static void write_band(const curve_t *curve, size_t k, char separator, FILE *out)
{
    fprintf(out, "%c%.7g", separator, curve->median[k]);
    if (curve->is_external)
        fprintf(out, "%c%c", separator, separator);
    else
        fprintf(out, "%c%.7g%c%.7g", separator, curve->lower[k], separator, curve->upper[k]);
}

/* The optional columns. */
typedef struct {
    char separator;
    bool has_population, has_years, has_cross_rate, has_rates;
} curve_table_t;

static void write_header(const curve_table_t *table, FILE *out)
{
    char header[256];
    snprintf(header, sizeof header,
             "%sgenerations_ago%s ne_median_diploids ne_lower95_diploids ne_upper95_diploids%s "
             "informative%s\n",
             table->has_population ? "population " : "", table->has_years ? " years_ago" : "",
             table->has_cross_rate
                 ? " relative_rate_median relative_rate_lower95 relative_rate_upper95"
                 : "",
             table->has_rates ? " mutation_rate generation_time" : "");
    for (const char *c = header; *c != '\0'; c++)
        fputc(*c == ' ' ? table->separator : *c, out);
}

static void write_row(const curve_table_t *table, const curve_set_t *set, const curve_t *curve,
                      size_t k, FILE *out)
{
    char separator = table->separator;
    double t_gen = curve->generations[k];
    if (table->has_population)
        export_write_label(curve->name, separator, out);
    fprintf(out, "%.7g", t_gen);
    if (table->has_years)
        write_positive(t_gen * curve->generation_years, separator, out);
    write_band(curve, k, separator, out);
    if (table->has_cross_rate)
        write_band(&set->relative_rate, k, separator, out);
    fprintf(out, "%c%d", separator, curve_is_informative(curve, t_gen));
    if (table->has_rates) {
        write_positive(curve->mutation_rate, separator, out);
        write_positive(curve->generation_years, separator, out);
    }
    fputc('\n', out);
}

static void write_table(const curve_set_t *set, char separator, FILE *out)
{
    curve_table_t table = {separator, set->count > 1, .has_cross_rate = set->has_cross_rate,
                           .has_rates = set->count > 1 && !set->has_cross_rate};
    for (size_t i = 0; i < set->count; i++)
        table.has_years |= set->curve[i].generation_years > 0;
    write_header(&table, out);
    for (const curve_t *curve = set->curve; curve < set->curve + set->count; curve++)
        for (size_t k = 0; k < curve->count; k++)
            write_row(&table, set, curve, k, out);
}

void export_tsv(const curve_set_t *set, FILE *out)
{
    write_table(set, '\t', out);
}

void export_csv(const curve_set_t *set, FILE *out)
{
    write_table(set, ',', out);
}

void export_smcpp(const curve_set_t *set, FILE *out)
{
    fputs("label,x,y,plot_type,plot_num\n", out);
    for (size_t p = 0; p < set->count; p++) {
        const curve_t *curve = &set->curve[p];
        for (size_t row = 0; row <= curve->count; row++) {
            size_t k = row == 0 ? 0 : row - 1; /* the first size is repeated at time 0 */
            export_write_label(curve->name, ',', out);
            fprintf(out, "%.7g,%.7g,path,%zu\n", row == 0 ? 0 : curve->generations[k],
                    curve->median[k], p);
        }
    }
}

static void write_split(const json_t *split, double generation_years, FILE *out)
{
    static const char *const bounds[] = {"median", "lower", "upper"};
    const json_t *time = json_object_get(split, "split_generations");
    const json_t *fst = json_object_get(split, "fst");
    if (json_is_number(fst))
        fprintf(out, "%.7g", json_number_value(fst));
    for (size_t i = 0; i < 2 * COUNT_OF(bounds); i++)
        write_positive(document_get_number(time, bounds[i % COUNT_OF(bounds)]) *
                           (i < COUNT_OF(bounds) ? 1 : generation_years),
                       '\t', out);
    fprintf(out, "\t%.4g\t%.4g\n", document_get_number(split, "split_probability"),
            document_get_number(split, "gene_flow_probability"));
}

void export_splits(const curve_set_t *set, FILE *out)
{
    fputs("first\tsecond\tfst\tgenerations_median\tgenerations_lower95\tgenerations_upper95\t"
          "years_median\tyears_lower95\tyears_upper95\tsplit_probability\tgene_flow_probability\n",
          out);
    const json_t *splits = json_object_get(set->result, "splits");
    for (size_t a = 0; a < set->count; a++)
        for (size_t b = a + 1; b < set->count; b++) {
            export_write_label(set->curve[a].name, '\t', out);
            export_write_label(set->curve[b].name, '\t', out);
            write_split(set->has_cross_rate
                            ? json_object_get(set->result, "cross_coalescence")
                            : json_array_get(splits, get_pair_index(set->count, a, b)),
                        set->curve->generation_years, out);
        }
}
