#include "arg/allele_age.h"

#include <math.h>

/* The weight of a placement, for each call that it fails to explain. */
static constexpr float MISMATCH_WEIGHT = 0.002F;
static constexpr float MIN_COMPONENT_WEIGHT = 1e-4F;
static constexpr float MIN_AGE_GEN = 1e-3F;
static constexpr int BISECTION_STEPS = 16;

age_mixture_t age_mixture_create(arena_t *arena, size_t haplotype_count, size_t draw_count)
{
    return (age_mixture_t){.interval = arena_array(arena, struct age_interval, 2 * draw_count),
                           .excess = arena_array(arena, int32_t, 2 * haplotype_count)};
}

/* The time spanned by the branches that have the given excess; missing calls make several tie. */
static struct age_interval find_branches(const local_tree_t *tree, const int32_t *excess,
                                         int32_t target)
{
    struct age_interval span = {.lower = INFINITY};
    for (size_t node = 0; node + 1 < tree->node_count; node++) {
        if (excess[node] != target)
            continue;
        span.lower = fminf(span.lower, tree->time[node]);
        span.upper = fmaxf(span.upper, tree->time[tree->parent[node]]);
    }
    span.upper = fmaxf(span.upper, nextafterf(span.lower, INFINITY));
    return span;
}

/* A mutation to ALT explains most calls on the branch with the greatest excess of ALT over REF
 * calls below it, and one to REF on the branch with the least. */
void age_mixture_add_tree(age_mixture_t *self, const local_tree_t *tree, const int8_t *call,
                          float alt_derived_probability)
{
    int32_t *excess = self->excess, min_excess = -1, max_excess = 1, total = 0;
    for (size_t leaf = 0; leaf < tree->leaf_count; leaf++)
        excess[leaf] = (int32_t)call[leaf];
    for (size_t node = tree->leaf_count; node < tree->node_count; node++) {
        total = excess[node] = excess[tree->child[node][0]] + excess[tree->child[node][1]];
        if (node + 1 < tree->node_count) {
            min_excess = total < min_excess ? total : min_excess;
            max_excess = total > max_excess ? total : max_excess;
        }
    }
    /* How many more calls are unexplained if REF is derived than if ALT is. */
    const int32_t mismatches = min_excess + max_excess - total;
    struct age_interval span[2] = {find_branches(tree, excess, min_excess),
                                   find_branches(tree, excess, max_excess)};
    const float odds = powf(MISMATCH_WEIGHT, (float)mismatches) * (1 - alt_derived_probability) /
                       alt_derived_probability * (span[0].upper - span[0].lower) /
                       (span[1].upper - span[1].lower);
    span[1].weight = 1 / (1 + odds);
    span[0].weight = 1 - span[1].weight;
    for (int allele = 0; allele < 2; allele++) {
        self->derived_weight[allele] += span[allele].weight;
        if (span[allele].weight > MIN_COMPONENT_WEIGHT)
            self->interval[self->count++] = span[allele];
    }
}

static float compute_mass_below(const age_mixture_t *self, float age)
{
    float mass = 0;
    for (size_t i = 0; i < self->count; i++) {
        const struct age_interval *span = &self->interval[i];
        const float fraction = (age - span->lower) / (span->upper - span->lower);
        mass += span->weight * (fraction < 0 ? 0 : fraction < 1 ? fraction : 1);
    }
    return mass;
}

static float find_quantile(const age_mixture_t *self, float probability)
{
    float lower = MIN_AGE_GEN, upper = MIN_AGE_GEN, total = 0;
    for (size_t i = 0; i < self->count; i++) {
        upper = self->interval[i].upper > upper ? self->interval[i].upper : upper;
        total += self->interval[i].weight;
    }
    for (int step = 0; step < BISECTION_STEPS; step++) {
        const float middle = sqrtf(lower * upper);
        if (compute_mass_below(self, middle) < probability * total)
            lower = middle;
        else
            upper = middle;
    }
    return sqrtf(lower * upper);
}

allele_age_t age_mixture_finish(age_mixture_t *self)
{
    const allele_age_t age = {.median = find_quantile(self, 0.5F),
                              .lower = find_quantile(self, 0.025F),
                              .upper = find_quantile(self, 0.975F),
                              .alt_is_derived = self->derived_weight[1] >= self->derived_weight[0]};
    self->count = 0;
    self->derived_weight[0] = self->derived_weight[1] = 0;
    return age;
}
