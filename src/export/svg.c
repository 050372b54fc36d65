/* A figure one and a half columns wide: sizes on log axes; below them the relative
 * cross-coalescence of two populations, or the tree of more; then a legend, and the rates that
 * scale the figure. */
#include <math.h>
#include <string.h>

#include "export/formats.h"
#include "export/svg_panel.h"

static constexpr int WIDTH = 480;
static constexpr int LEFT = 62;
static constexpr int RIGHT = 464;
static constexpr int SIZE_HEIGHT = 240;
static constexpr int RATE_HEIGHT = 110;
static constexpr int PANEL_GAP = 18;
static constexpr int AXIS_HEIGHT = 44;
static constexpr int ROW_HEIGHT = 14; /* of the legend and of the tree */
static constexpr int KEY_WIDTH = 24;  /* the sample of a line in the legend */
static constexpr double CHARACTER_WIDTH = 6.2;
static constexpr double MM_PER_UNIT = 0.25;

static constexpr double TIME_MARGIN = 2; /* factor by which the axis passes the informative range */
static constexpr double SIZE_MARGIN = 1.3;   /* likewise, the bands */
static constexpr double MIN_SIZE_RATIO = 10; /* of the axis, so that a flat history looks flat */
static constexpr size_t MAX_BANDS = 6;       /* more would hide each other */

/* Okabe and Ito's palette, then colors of Tol's; both are safe for color blindness. */
static const char *const COLORS[] = {"#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00",
                                     "#56b4e9", "#000000", "#882255", "#999933", "#888888"};
static const char *const DASHES[] = {"none", "6 2.5", "1.5 2", "7 2 1.5 2"};

typedef struct {
    const curve_set_t *set;
    shared_rates_t rates;
    bool is_in_years; /* every curve has a generation time */
    bool has_bands;
    bool has_shared_range; /* the curves are drawn whole, and faded outside the range that all
                              inform */
    FILE *out;
} figure_t;

static stroke_t get_stroke(const figure_t *self, size_t index)
{
    return (stroke_t){COLORS[index % COUNT_OF(COLORS)], self->has_bands ? 1.8 : 1.2,
                      DASHES[index / COUNT_OF(COLORS) % COUNT_OF(DASHES)]};
}

/* The length of a curve's generation on the time axis. */
static double get_time_unit(const figure_t *self, const curve_t *curve)
{
    return self->is_in_years ? curve->generation_years : 1;
}

/* Part of a curve in a panel. */
typedef struct {
    const panel_t *panel;
    const curve_t *curve;
    double unit, from_gen, to_gen;
} trace_t;

static void write_point(const trace_t *trace, double t_gen, double value, FILE *out)
{
    fprintf(out, "%.2f,%.2f ", axis_get_coordinate(&trace->panel->x, trace->unit * t_gen),
            axis_get_coordinate(&trace->panel->y, value));
}

static void write_points(const trace_t *trace, const double *value, bool is_reversed, FILE *out)
{
    const curve_t *curve = trace->curve;
    for (size_t i = 0; i < curve->count; i++) {
        size_t k = is_reversed ? curve->count - 1 - i : i;
        double t_gen = curve->generations[k];
        if (curve->is_external && k > 0)
            write_point(trace, t_gen, value[k - 1], out);
        if (t_gen >= trace->from_gen && t_gen <= trace->to_gen)
            write_point(trace, t_gen, value[k], out);
    }
}

static void write_band(const trace_t *trace, const char *color, FILE *out)
{
    fprintf(out, "<polygon clip-path=\"url(#%s)\" fill=\"%s\" fill-opacity=\"0.17\" points=\"",
            trace->panel->id, color);
    write_points(trace, trace->curve->upper, false, out);
    write_points(trace, trace->curve->lower, true, out);
    fputs("\"/>\n", out);
}

static void write_median(const trace_t *trace, stroke_t stroke, FILE *out)
{
    fprintf(out, "<polyline clip-path=\"url(#%s)\" stroke-linejoin=\"round\"", trace->panel->id);
    svg_write_stroke(stroke, out);
    fputs(" points=\"", out);
    write_points(trace, trace->curve->median, false, out);
    fputs("\"/>\n", out);
}

static trace_t make_trace(const figure_t *self, const panel_t *panel, const curve_t *curve)
{
    return (trace_t){panel, curve, get_time_unit(self, curve),
                     self->has_shared_range ? 0 : curve->informative_from_gen,
                     self->has_shared_range ? INFINITY : curve->informative_to_gen};
}

static void fade_uninformed_times(const figure_t *self, const panel_t *panel)
{
    if (!self->has_shared_range)
        return;
    const curve_t *first = self->set->curve, *last = first + self->set->count - 1;
    const char *veil = "fill=\"#ffffff\" fill-opacity=\"0.65\"";
    double unit = get_time_unit(self, first);
    svg_write_span(panel, 0, unit * fmax(first->informative_from_gen, last->informative_from_gen),
                   veil, self->out);
    svg_write_span(panel, unit * fmin(first->informative_to_gen, last->informative_to_gen),
                   INFINITY, veil, self->out);
}

/* Covers every informative range and every split. */
static axis_t make_time_axis(const figure_t *self)
{
    const curve_set_t *set = self->set;
    double minimum = INFINITY, maximum = 0;
    for (const curve_t *curve = set->curve; curve < set->curve + set->count; curve++) {
        double unit = get_time_unit(self, curve), last_gen = curve->generations[curve->count - 1];
        minimum = fmin(
            minimum, unit * fmax(curve->generations[0], curve->informative_from_gen / TIME_MARGIN));
        maximum = fmax(maximum, unit * fmin(last_gen, curve->informative_to_gen * TIME_MARGIN));
    }
    for (const curve_tree_t *each = set->tree; each < set->tree + set->tree_count; each++)
        for (size_t i = each->tree.leaf_count; i < each->tree.node_count; i++) {
            double time = get_time_unit(self, &set->curve[each->first_curve]) *
                          each->tree.node[i].time_gen.median;
            minimum = time > 0 ? fmin(minimum, time / TIME_MARGIN) : minimum;
            maximum = fmax(maximum, time * TIME_MARGIN);
        }
    return (axis_t){minimum, fmax(maximum, TIME_MARGIN * minimum), LEFT, RIGHT, false};
}

/* Covers what is drawn of every curve where the data inform it. */
static axis_t make_size_axis(const figure_t *self, double top)
{
    const curve_set_t *set = self->set;
    double minimum = INFINITY, maximum = 0;
    for (const curve_t *curve = set->curve; curve < set->curve + set->count; curve++)
        for (size_t k = 0; k < curve->count; k++) {
            double t_gen = fmin(fmax(curve->generations[k], curve->informative_from_gen),
                                curve->informative_to_gen);
            minimum = fmin(
                minimum,
                curve_interpolate(curve, self->has_bands ? curve->lower : curve->median, t_gen));
            maximum = fmax(
                maximum,
                curve_interpolate(curve, self->has_bands ? curve->upper : curve->median, t_gen));
        }
    double margin = fmax(SIZE_MARGIN, sqrt(MIN_SIZE_RATIO * minimum / maximum));
    return (axis_t){minimum / margin, maximum * margin, top + SIZE_HEIGHT, top, false};
}

static void write_sizes(const figure_t *self, const panel_t *panel)
{
    const curve_set_t *set = self->set;
    svg_open_panel(panel, self->out);
    for (size_t i = 0; self->has_bands && i < set->count; i++) {
        trace_t trace = make_trace(self, panel, &set->curve[i]);
        if (!set->curve[i].is_external)
            write_band(&trace, get_stroke(self, i).color, self->out);
    }
    for (size_t i = 0; i < set->count; i++) {
        trace_t trace = make_trace(self, panel, &set->curve[i]);
        write_median(&trace, get_stroke(self, i), self->out);
    }
    fade_uninformed_times(self, panel);
    svg_close_panel(panel, "Effective population size (diploid individuals)", self->out);
    svg_write_log_ticks(&panel->y, 1, &(axis_edge_t){true, LEFT, -1, true}, self->out);
}

static void write_cross_rate(const figure_t *self, const panel_t *panel)
{
    FILE *out = self->out;
    double unit = get_time_unit(self, self->set->curve), half = axis_get_coordinate(&panel->y, 0.5);
    svg_open_panel(panel, out);
    svg_write_line(LEFT, half, RIGHT, half, (stroke_t){"#bbbbbb", 0.5, "none"}, out);
    trace_t trace = {panel, &self->set->relative_rate, unit, 0, INFINITY};
    write_band(&trace, SVG_INK, out);
    write_median(&trace, (stroke_t){SVG_INK, 1.8, "none"}, out);
    fade_uninformed_times(self, panel);
    svg_close_panel(panel, "Cross-coalescence", out);
    for (int halves = 0; halves <= 2; halves++)
        if (svg_write_tick(&(axis_edge_t){true, LEFT, -1, true},
                           axis_get_coordinate(&panel->y, halves / 2.0), true, out))
            fprintf(out, "%g</text>\n", halves / 2.0);
    interval_t time_gen = self->set->tree->tree.node[2].time_gen;
    if (time_gen.median == 0)
        return;
    double x = axis_get_coordinate(&panel->x, unit * time_gen.median);
    svg_write_span(panel, unit * time_gen.lower, unit * time_gen.upper,
                   "fill=\"#009e73\" fill-opacity=\"0.2\"", out);
    svg_write_line(x, panel->y.from, x, panel->y.to, (stroke_t){"#009e73", 1, "none"}, out);
    svg_open_text(RIGHT - 10, panel->y.from - 10, "end", out);
    fprintf(out, "Split: %.0f (%.0f&#8211;%.0f)</text>\n", unit * time_gen.median,
            unit * time_gen.lower, unit * time_gen.upper);
}

static double get_split_x(const panel_t *panel, double time)
{
    return axis_get_coordinate(&panel->x, fmin(fmax(time, panel->x.minimum), panel->x.maximum));
}

/* Draws a node's subtree and its branch up to `parent_x`, with the leaves on the rows from
 * `next_y` on. Returns the node's y. */
static double write_subtree(const figure_t *self, const panel_t *panel, const curve_tree_t *tree,
                            size_t index, double parent_x, double *next_y)
{
    const population_node_t *node = &tree->tree.node[index];
    double unit = get_time_unit(self, &self->set->curve[tree->first_curve]);
    if (index < tree->tree.leaf_count) {
        double y = *next_y += ROW_HEIGHT;
        svg_write_line(LEFT, y, parent_x, y, get_stroke(self, tree->first_curve + index),
                       self->out);
        fputs("<g font-size=\"8.5\">", self->out);
        svg_write_text(LEFT + 3, y - 2.5, "start", self->set->curve[tree->first_curve + index].name,
                       self->out);
        fputs("</g>\n", self->out);
        return y;
    }
    const stroke_t branch = {SVG_INK, 1, "none"};
    double x = fmin(fmax(get_split_x(panel, unit * node->time_gen.median), LEFT + KEY_WIDTH / 2.0),
                    parent_x);
    double top = write_subtree(self, panel, tree, node->child[0], x, next_y);
    double bottom = write_subtree(self, panel, tree, node->child[1], x, next_y),
           y = (top + bottom) / 2;
    if (node->time_gen.median > 0)
        svg_write_line(get_split_x(panel, unit * node->time_gen.lower), y,
                       get_split_x(panel, unit * node->time_gen.upper), y,
                       (stroke_t){"#bbbbbb", 5, "none"}, self->out);
    svg_write_line(x, top, x, bottom,
                   node->time_gen.median > 0 ? branch : (stroke_t){SVG_INK, 1, DASHES[2]},
                   self->out);
    svg_write_line(x, y, parent_x, y, branch, self->out);
    return y;
}

static void write_trees(const figure_t *self, const panel_t *panel)
{
    double y = panel->y.to;
    bool is_consistent = true;
    for (const curve_tree_t *each = self->set->tree; each < self->set->tree + self->set->tree_count;
         each++) {
        write_subtree(self, panel, each, each->tree.node_count - 1, RIGHT, &y);
        is_consistent &= each->tree.is_consistent;
    }
    svg_close_panel(panel, "Splits", self->out);
    if (!is_consistent)
        svg_write_text(RIGHT - 4, panel->y.from - 4, "end", "nearest tree", self->out);
}

static double compute_lower_height(const curve_set_t *set)
{
    if (set->has_cross_rate)
        return RATE_HEIGHT;
    size_t row_count = 0;
    for (size_t t = 0; t < set->tree_count; t++)
        row_count += set->tree[t].tree.leaf_count;
    return row_count == 0 ? 0 : ROW_HEIGHT * (double)(row_count + 1);
}

typedef struct {
    char text[sizeof(curve_t){}.name + 64];
} legend_label_t;

/* With its own rates, if the curves' differ. */
static legend_label_t make_label(const figure_t *self, const curve_t *curve)
{
    legend_label_t label;
    size_t length = (size_t)snprintf(label.text, sizeof label.text, "%s", curve->name);
    if (self->rates.mutation_rate == 0 && curve->mutation_rate > 0)
        length += (size_t)snprintf(label.text + length, sizeof label.text - length, ", μ = %g",
                                   curve->mutation_rate);
    if (self->rates.generation_years == 0 && curve->generation_years > 0)
        snprintf(label.text + length, sizeof label.text - length, ", %g years",
                 curve->generation_years);
    return label;
}

static size_t count_legend_columns(const figure_t *self)
{
    size_t max_length = 0;
    for (size_t i = 0; i < self->set->count; i++)
        max_length = max_size(max_length, strlen(make_label(self, &self->set->curve[i]).text));
    return (size_t)fmax((RIGHT - LEFT) / (KEY_WIDTH + CHARACTER_WIDTH * (double)(max_length + 2)),
                        1);
}

static void write_legend(const figure_t *self, size_t column_count, size_t row_count, double top)
{
    for (size_t i = 0; row_count > 0 && i < self->set->count; i++) {
        size_t column = i / row_count, row = i % row_count;
        double x = LEFT + (double)(RIGHT - LEFT) * (double)column / (double)column_count;
        double y = top + ROW_HEIGHT * ((double)row + 0.5);
        svg_write_line(x, y, x + KEY_WIDTH - 4, y, get_stroke(self, i), self->out);
        svg_write_text(x + KEY_WIDTH, y + 4, "start", make_label(self, &self->set->curve[i]).text,
                       self->out);
    }
}

static void write_caption(const figure_t *self)
{
    fputs(self->has_bands ? "Median and 95% band" : "Median", self->out);
    export_write_rate_clause(self->rates.mutation_rate, self->out);
    if (self->rates.generation_years > 0)
        fprintf(self->out, "; generation time %g years", self->rates.generation_years);
    fputc('.', self->out);
}

static void open_figure(const figure_t *self, double height)
{
    fprintf(self->out,
            "<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"%gmm\" height=\"%gmm\" "
            "viewBox=\"0 0 %d %g\" font-family=\"Helvetica, Arial, sans-serif\" font-size=\"11\" "
            "fill=\"%s\">\n<desc>",
            WIDTH * MM_PER_UNIT, height * MM_PER_UNIT, WIDTH, height, SVG_INK);
    write_caption(self);
    fprintf(self->out,
            " %s where the data say little.</desc>\n<rect width=\"%d\" height=\"%g\" "
            "fill=\"#ffffff\"/>\n",
            self->has_shared_range ? "Faded" : "Not drawn", WIDTH, height);
    fprintf(self->out, "<text x=\"%d\" y=\"%g\" text-anchor=\"end\" font-size=\"8\">", RIGHT,
            height - 5);
    write_caption(self);
    fputs("</text>\n", self->out);
}

void export_svg(const curve_set_t *set, FILE *out)
{
    figure_t self = {set, curve_set_get_rates(set), .is_in_years = true,
                     .has_shared_range = set->count == 1 || set->has_cross_rate, .out = out};
    size_t band_count = 0;
    for (size_t i = 0; i < set->count; i++) {
        self.is_in_years &= set->curve[i].generation_years > 0;
        band_count += !set->curve[i].is_external;
    }
    self.has_bands = band_count > 0 && band_count <= MAX_BANDS;
    bool has_top_axis = self.rates.generation_years > 0;
    panel_t sizes = {make_time_axis(&self),
                     make_size_axis(&self, has_top_axis ? AXIS_HEIGHT - 2 : 12), "sizes"};
    double lower_top = sizes.y.from + PANEL_GAP, lower_height = compute_lower_height(set);
    panel_t lower = {sizes.x, {-0.05, 1.2, lower_top + lower_height, lower_top, true}, "rate"};
    double bottom = lower_height > 0 ? lower.y.from : sizes.y.from, center = (LEFT + RIGHT) / 2.0;
    size_t column_count = count_legend_columns(&self);
    size_t row_count = set->count > 1 ? divide_up(set->count, column_count) : 0;

    open_figure(&self, bottom + AXIS_HEIGHT + ROW_HEIGHT * (double)(row_count + 1) + 4);
    write_sizes(&self, &sizes);
    if (lower_height > 0) {
        svg_write_log_ticks(&sizes.x, 1, &(axis_edge_t){false, sizes.y.from, 1, false}, out);
        (set->has_cross_rate ? write_cross_rate : write_trees)(&self, &lower);
    }
    svg_write_log_ticks(&sizes.x, 1, &(axis_edge_t){false, bottom, 1, true}, out);
    svg_write_text(center, bottom + AXIS_HEIGHT - 8, "middle",
                   self.is_in_years ? "Years ago" : "Generations ago", out);
    if (has_top_axis) {
        svg_write_log_ticks(&sizes.x, 1 / self.rates.generation_years,
                            &(axis_edge_t){false, sizes.y.to, -1, true}, out);
        svg_write_text(center, 14, "middle", "Generations ago", out);
    }
    write_legend(&self, column_count, row_count, bottom + AXIS_HEIGHT);
    fputs("</svg>\n", out);
}
