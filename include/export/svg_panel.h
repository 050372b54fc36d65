/* Axes, panels and text of an SVG figure. Only attributes are used, since drawing programs
 * mishandle style sheets. */
#pragma once

#include <stdio.h>

static const char SVG_INK[] = "#222222";

typedef struct {
    double minimum, maximum; /* values */
    double from, to;         /* their coordinates */
    bool is_linear;
} axis_t;

typedef struct {
    axis_t x, y;
    const char *id;
} panel_t;

/* Where an axis's ticks go: along which line, and in which direction they point from it. */
typedef struct {
    bool is_vertical;
    double coordinate, outward;
    bool has_labels;
} axis_edge_t;

double axis_get_coordinate(const axis_t *axis, double value);

/* `dashes` is a stroke-dasharray, or "none". */
typedef struct {
    const char *color;
    double width;
    const char *dashes;
} stroke_t;

void svg_write_stroke(stroke_t stroke, FILE *out);
void svg_write_line(double x1, double y1, double x2, double y2, stroke_t stroke, FILE *out);

/* The caller writes the content, and closes the element. */
void svg_open_text(double x, double y, const char *anchor, FILE *out);

/* Escapes `text`. */
void svg_write_text(double x, double y, const char *anchor, const char *text, FILE *out);

/* Draws a tick. If it is major and the edge has labels, opens its text and returns true. */
bool svg_write_tick(const axis_edge_t *edge, double coordinate, bool is_major, FILE *out);

/* Ticks at round values of the axis times `unit`. */
void svg_write_log_ticks(const axis_t *axis, double unit, const axis_edge_t *edge, FILE *out);

/* A rectangle over the panel's height, between two values of x. */
void svg_write_span(const panel_t *panel, double from, double to, const char *attributes,
                    FILE *out);

/* Defines the clip path that has the panel's id. */
void svg_open_panel(const panel_t *panel, FILE *out);

/* Draws the frame and the title of the y axis. */
void svg_close_panel(const panel_t *panel, const char *title, FILE *out);
