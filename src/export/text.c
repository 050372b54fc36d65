/* The curve at round times, with its band drawn on a log scale. */
#include <math.h>

#include "export/formats.h"

static constexpr int CHART_COLUMNS = 40;
static constexpr int MAX_ROWS = 40;

/* The times 1, 2, 5, 10, 20, ... that lie in the informative range. */
static size_t list_round_times(const curve_t *curve, double t_gen[MAX_ROWS])
{
    static const double leading[] = {1, 2, 5};
    size_t count = 0;
    for (size_t step = 0; step < MAX_ROWS; step++) {
        size_t decade = step / 3;
        t_gen[count] = leading[step % 3] * pow(10, (double)decade);
        count += curve_is_informative(curve, t_gen[count]);
    }
    return count;
}

static size_t get_column(double size, double minimum, double maximum)
{
    double fraction = log(size / minimum) / fmax(log(maximum / minimum), 1e-9);
    return (size_t)lround(fmin(fmax(fraction, 0), 1) * (CHART_COLUMNS - 1));
}

static void write_chart(const curve_t *curve, FILE *out)
{
    double t_gen[MAX_ROWS], minimum = INFINITY, maximum = 0;
    size_t rows = list_round_times(curve, t_gen);
    for (size_t i = 0; i < rows; i++) {
        minimum = fmin(minimum, curve_interpolate(curve, curve->lower, t_gen[i]));
        maximum = fmax(maximum, curve_interpolate(curve, curve->upper, t_gen[i]));
    }
    fprintf(out, "%15s %9s %22s\n", "generations ago", "N_e", "95% band");
    for (size_t i = 0; i < rows; i++) {
        double median = curve_interpolate(curve, curve->median, t_gen[i]);
        double lower = curve_interpolate(curve, curve->lower, t_gen[i]);
        double upper = curve_interpolate(curve, curve->upper, t_gen[i]);
        char bar[CHART_COLUMNS + 1] = "";
        size_t first = get_column(lower, minimum, maximum),
               last = get_column(upper, minimum, maximum);
        for (size_t c = 0; c <= last; c++)
            bar[c] = c < first ? ' ' : '-';
        bar[get_column(median, minimum, maximum)] = 'o';
        fprintf(out, "%15.0f %9.0f %9.0f to %9.0f  %s\n", t_gen[i], median, lower, upper, bar);
    }
    fputs(curve->fit_summary, out);
}

/* Names the clade by its first leaf. */
static void write_clade_name(const curve_set_t *set, const curve_tree_t *tree, size_t index,
                             FILE *out)
{
    bool is_leaf = index < tree->tree.leaf_count;
    while (index >= tree->tree.leaf_count)
        index = tree->tree.node[index].child[0];
    fprintf(out, is_leaf ? "%s" : "the clade of %s", set->curve[tree->first_curve + index].name);
}

static void write_splits(const curve_set_t *set, const curve_tree_t *tree, FILE *out)
{
    for (size_t i = tree->tree.leaf_count; i < tree->tree.node_count; i++) {
        const population_node_t *node = &tree->tree.node[i];
        fputs("Split between ", out);
        write_clade_name(set, tree, node->child[0], out);
        fputs(" and ", out);
        write_clade_name(set, tree, node->child[1], out);
        if (node->time_gen.median > 0)
            fprintf(out, ": %.0f generations ago (95%% interval %.0f to %.0f).\n",
                    node->time_gen.median, node->time_gen.lower, node->time_gen.upper);
        else
            fputs(": none found.\n", out);
    }
}

void export_text(const curve_set_t *set, FILE *out)
{
    for (size_t i = 0; i < set->count; i++) {
        if (set->count > 1)
            fprintf(out, "%s\n", set->curve[i].name);
        write_chart(&set->curve[i], out);
    }
    for (size_t t = 0; t < set->tree_count; t++)
        write_splits(set, &set->tree[t], out);
}
