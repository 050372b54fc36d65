/* Summaries of a sample. Each needs at least one value, and no NaN. */
#pragma once

#include <math.h>
#include <stdlib.h>

typedef struct {
    double mean, variance; /* the variance divides by the count */
} moments_t;

static inline moments_t stats_moments(const double *value, size_t count)
{
    moments_t moments = {};
    for (size_t i = 0; i < count; i++)
        moments.mean += value[i] / (double)count;
    for (size_t i = 0; i < count; i++)
        moments.variance += (value[i] - moments.mean) * (value[i] - moments.mean) / (double)count;
    return moments;
}

static inline int stats_order(const void *a, const void *b)
{
    double x = *(const double *)a, y = *(const double *)b;
    return (x > y) - (x < y);
}

static inline void stats_sort(double *value, size_t count)
{
    qsort(value, count, sizeof *value, stats_order);
}

/* Interpolates between the order statistics. */
static inline double stats_quantile(const double *sorted, size_t count, double probability)
{
    double position = probability * (double)(count - 1);
    size_t below = (size_t)position;
    if (below + 1 >= count)
        return sorted[count - 1];
    return sorted[below] + (position - (double)below) * (sorted[below + 1] - sorted[below]);
}

/* A median with its 95% interval. */
typedef struct {
    double median, lower, upper;
} interval_t;

/* Sorts `value`. */
static inline interval_t stats_interval(double *value, size_t count)
{
    stats_sort(value, count);
    return (interval_t){stats_quantile(value, count, 0.5), stats_quantile(value, count, 0.025),
                        stats_quantile(value, count, 0.975)};
}

/* The least-squares line through at least two distinct x. */
typedef struct {
    double intercept, slope;
} line_t;

static inline line_t stats_line(const double *x, const double *y, size_t count)
{
    moments_t of_x = stats_moments(x, count), of_y = stats_moments(y, count);
    double covariance = 0;
    for (size_t i = 0; i < count; i++)
        covariance += (x[i] - of_x.mean) * (y[i] - of_y.mean) / (double)count;
    double slope = covariance / of_x.variance;
    return (line_t){of_y.mean - slope * of_x.mean, slope};
}

static inline double stats_normal_cdf(double z)
{
    return erfc(-z * M_SQRT1_2) / 2;
}
