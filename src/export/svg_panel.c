#include "export/svg_panel.h"

#include <math.h>

static const stroke_t AXIS_STROKE = {SVG_INK, 0.7, "none"};
static constexpr double MAJOR_TICK = 5;
static constexpr double MAX_SHORT_AXIS_RATIO = 60; /* a shorter axis labels 2 and 5 as well as 1 */

double axis_get_coordinate(const axis_t *axis, double value)
{
    double fraction = axis->is_linear
                          ? (value - axis->minimum) / (axis->maximum - axis->minimum)
                          : log(value / axis->minimum) / log(axis->maximum / axis->minimum);
    return axis->from + fraction * (axis->to - axis->from);
}

void svg_write_stroke(stroke_t stroke, FILE *out)
{
    fprintf(out, " fill=\"none\" stroke=\"%s\" stroke-width=\"%g\" stroke-dasharray=\"%s\"",
            stroke.color, stroke.width, stroke.dashes);
}

void svg_write_line(double x1, double y1, double x2, double y2, stroke_t stroke, FILE *out)
{
    fprintf(out, "<path d=\"M%.2f %.2fL%.2f %.2f\"", x1, y1, x2, y2);
    svg_write_stroke(stroke, out);
    fputs("/>\n", out);
}

void svg_open_text(double x, double y, const char *anchor, FILE *out)
{
    fprintf(out, "<text x=\"%.2f\" y=\"%.2f\" text-anchor=\"%s\">", x, y, anchor);
}

void svg_write_text(double x, double y, const char *anchor, const char *text, FILE *out)
{
    svg_open_text(x, y, anchor, out);
    for (; *text != '\0'; text++)
        fprintf(out, *text == '<' || *text == '>' || *text == '&' ? "&#%d;" : "%c", *text);
    fputs("</text>\n", out);
}

bool svg_write_tick(const axis_edge_t *edge, double coordinate, bool is_major, FILE *out)
{
    double tip = edge->coordinate + edge->outward * (is_major ? MAJOR_TICK : MAJOR_TICK / 2);
    if (edge->is_vertical)
        svg_write_line(edge->coordinate, coordinate, tip, coordinate, AXIS_STROKE, out);
    else
        svg_write_line(coordinate, edge->coordinate, coordinate, tip, AXIS_STROKE, out);
    if (!is_major || !edge->has_labels)
        return false;
    if (edge->is_vertical)
        svg_open_text(tip - 3, coordinate + 4, "end", out);
    else
        svg_open_text(coordinate, edge->outward > 0 ? tip + 13 : tip - 4, "middle", out);
    return true;
}

void svg_write_log_ticks(const axis_t *axis, double unit, const axis_edge_t *edge, FILE *out)
{
    bool is_short = axis->maximum / axis->minimum < MAX_SHORT_AXIS_RATIO;
    for (int power = (int)floor(log10(axis->minimum * unit));
         pow(10, power) <= axis->maximum * unit; power++)
        for (int digit = 1; digit <= 9; digit++) {
            double value = digit * pow(10, power) / unit;
            bool is_major = digit == 1 || (is_short && (digit == 2 || digit == 5));
            if (value < axis->minimum || value > axis->maximum ||
                !svg_write_tick(edge, axis_get_coordinate(axis, value), is_major, out))
                continue;
            if (digit > 1)
                fprintf(out, "%d&#215;", digit);
            fprintf(out, "10<tspan dy=\"-4.5\" font-size=\"8\">%d</tspan></text>\n", power);
        }
}

void svg_write_span(const panel_t *panel, double from, double to, const char *attributes, FILE *out)
{
    double left = axis_get_coordinate(&panel->x, fmax(from, panel->x.minimum));
    double right = axis_get_coordinate(&panel->x, fmin(to, panel->x.maximum));
    if (right > left)
        fprintf(out, "<rect x=\"%.2f\" y=\"%g\" width=\"%.2f\" height=\"%g\" %s/>\n", left,
                panel->y.to, right - left, panel->y.from - panel->y.to, attributes);
}

void svg_open_panel(const panel_t *panel, FILE *out)
{
    fprintf(out, "<clipPath id=\"%s\">", panel->id);
    svg_write_span(panel, 0, INFINITY, "", out);
    fputs("</clipPath>\n", out);
}

void svg_close_panel(const panel_t *panel, const char *title, FILE *out)
{
    svg_write_span(panel, 0, INFINITY, "fill=\"none\" stroke=\"#222222\" stroke-width=\"0.7\"",
                   out);
    fprintf(out,
            "<text transform=\"translate(14 %g) rotate(-90)\" text-anchor=\"middle\">%s</text>\n",
            (panel->y.from + panel->y.to) / 2, title);
}
