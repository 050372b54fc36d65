/* A thread's transition is a diagonal plus a term of rank one, so a step costs one pass over the
 * states. Lanes are bins of time. */
#include "exact_kernels.h"

#include <math.h>

#include "base/simd.h"

static constexpr int VECTORS = BRANCH_BINS / SIMD_LANES;

typedef union {
    vf vector[VECTORS];
    float bin[BRANCH_BINS];
} age_bins_t;

/* One site's weights. */
typedef struct {
    age_bins_t retain, leave; /* before the site: the weights of staying and of being redrawn */
    age_bins_t enter;         /* the probability that a redraw takes this bin and any one parent */
    age_bins_t emit;          /* at the site: the part that depends on age */
    float copy[CALLS];        /* and the part that depends on the parent's call */
    const uint8_t *call;
} step_t;

SIMD_INLINE void weigh_step(const exact_run_t *run, size_t l, step_t *step)
{
    const site_weights_t *site = &run->sites.site[l];
    const size_t n = run->sites.haplotype_count;
    step->call = run->sites.call + l * n;
    const uint8_t child_call = step->call[run->haplotype];
    const float exposure = child_call == CALL_MISSING ? 0 : site->exposure;
    const float *enter = run->starts_chain && l == 0 ? run->bins->mass : run->bins->redraw;
    for (size_t v = 0; v < VECTORS; v++) {
        vf time = vf_load(run->bins->time + v * SIMD_LANES);
        vf root = vf_exp(-0.5F * site->crossing * time), emit = vf_exp(-exposure * time);
        step->retain.vector[v] = root * root;
        step->leave.vector[v] = site->crossing * time * root;
        step->enter.vector[v] = vf_load(enter + v * SIMD_LANES) * (1 / (float)(n - 1));
        step->emit.vector[v] =
            site_is_private(site, child_call) ? emit * (time + site->false_time) : emit;
    }
    const float *ln_copy = site->ln_copy[child_call];
    vf copy = vf_exp((vf){ln_copy[0], ln_copy[1], ln_copy[2]});
    for (int call = 0; call < CALLS; call++)
        step->copy[call] = copy[call];
}

SIMD_INLINE float get_copy_weight(const exact_run_t *run, const step_t *step, size_t parent)
{
    return parent == run->haplotype ? 0 : step->copy[step->call[parent]];
}

SIMD_INLINE float compute_dot_product(const age_bins_t *a, const age_bins_t *b)
{
    vf sum = {};
    for (size_t v = 0; v < VECTORS; v++)
        sum += a->vector[v] * b->vector[v];
    return vf_sum(sum);
}

/* The weight of the site and all after it, given a redraw just before it. */
SIMD_INLINE float compute_redraw_weight(const exact_run_t *run, const step_t *step,
                                        const age_bins_t *ahead)
{
    age_bins_t sum = {};
    for (size_t j = 0; j < run->sites.haplotype_count; j++) {
        float copy = get_copy_weight(run, step, j);
        for (size_t v = 0; v < VECTORS; v++)
            sum.vector[v] += copy * ahead[j].vector[v];
    }
    for (size_t v = 0; v < VECTORS; v++)
        sum.vector[v] *= step->emit.vector[v];
    return compute_dot_product(&sum, &step->enter);
}

/* Messages are scaled so that a redraw has weight 1. */
static void backward(const exact_run_t *run, float *message, float *retained)
{
    const size_t n = run->sites.haplotype_count;
    age_bins_t *ahead = (age_bins_t *)message;
    for (size_t l = run->sites.span.count; l-- > 0;) {
        if (retained != nullptr)
            memcpy(retained + l * n * BRANCH_BINS, ahead, n * sizeof *ahead);
        step_t step;
        weigh_step(run, l, &step);
        float scale = 1 / compute_redraw_weight(run, &step, ahead);
        age_bins_t stay;
        for (size_t v = 0; v < VECTORS; v++)
            stay.vector[v] = step.retain.vector[v] * step.emit.vector[v] * scale;
        for (size_t j = 0; j < n; j++) {
            float copy = get_copy_weight(run, &step, j);
            for (size_t v = 0; v < VECTORS; v++)
                ahead[j].vector[v] =
                    ahead[j].vector[v] * copy * stay.vector[v] + step.leave.vector[v];
        }
    }
}

/* Ages are taken to be even in ln t within a bin. */
static float get_ln_age_gen(const exact_run_t *run, float bins)
{
    return (float)log(run->decoding->panel->unit_gen) + run->bins->ln_lowest +
           bins * run->bins->ln_width;
}

static void describe_ages(const exact_run_t *run, const age_bins_t *mass, float total, float *value)
{
    static const struct {
        column_t column;
        float probability;
    } quantile[] = {{COLUMN_LOWER, 0.025F}, {COLUMN_MEDIAN, 0.5F}, {COLUMN_UPPER, 0.975F}};
    const float origin = get_ln_age_gen(run, 0);
    float below = 0;
    size_t b = 0;
    for (size_t q = 0; q < COUNT_OF(quantile); q++) {
        float requested = quantile[q].probability * total;
        while (b + 1 < BRANCH_BINS && below + mass->bin[b] < requested)
            below += mass->bin[b++];
        value[quantile[q].column * run->sites.haplotype_count] =
            origin + ((float)b + (requested - below) / mass->bin[b]) * run->bins->ln_width;
    }
}

/* `redrawn` is the weight of a breakpoint, on the scale of Σ behind·ahead. */
static void describe(const exact_run_t *run, const age_bins_t *behind, const age_bins_t *ahead,
                     float redrawn, float *value)
{
    const size_t n = run->sites.haplotype_count;
    age_bins_t mass = {};
    float total = 0, best = 0;
    size_t parent = 0;
    for (size_t j = 0; j < n; j++) {
        for (size_t v = 0; v < VECTORS; v++)
            mass.vector[v] += behind[j].vector[v] * ahead[j].vector[v];
        float fraction = compute_dot_product(&behind[j], &ahead[j]);
        total += fraction;
        parent = fraction > best ? j : parent;
        best = fraction > best ? fraction : best;
    }
    value[COLUMN_PARENT * n] = (float)parent;
    value[COLUMN_PROBABILITY * n] = best / total;
    value[COLUMN_BREAKPOINT * n] = redrawn < total ? redrawn / total : 1;
    describe_ages(run, &mass, total, value);
}

/* The message is left unscaled; each step divides by the sum of the one before. */
static double forward(const exact_run_t *run, float *message, const float *retained, float *value)
{
    const size_t n = run->sites.haplotype_count;
    age_bins_t *behind = (age_bins_t *)message, mass = {}, ones;
    for (size_t v = 0; v < VECTORS; v++) {
        ones.vector[v] = vf_splat(1);
        for (size_t j = 0; j < n; j++)
            mass.vector[v] += behind[j].vector[v];
    }
    float total = compute_dot_product(&mass, &ones);
    double ln_evidence = 0;
    for (size_t l = 0; l < run->sites.span.count; l++) {
        step_t step;
        weigh_step(run, l, &step);
        const bool first = run->starts_chain && l == 0;
        const float scale = first ? 0 : 1 / total;
        const float redraw = first ? 1 : compute_dot_product(&mass, &step.leave) * scale;
        age_bins_t stay, arrive;
        for (size_t v = 0; v < VECTORS; v++) {
            stay.vector[v] = step.retain.vector[v] * step.emit.vector[v] * scale;
            arrive.vector[v] = step.enter.vector[v] * step.emit.vector[v] * redraw;
            mass.vector[v] = (vf){};
        }
        for (size_t j = 0; j < n; j++) {
            float copy = get_copy_weight(run, &step, j);
            for (size_t v = 0; v < VECTORS; v++) {
                vf next = (behind[j].vector[v] * stay.vector[v] + arrive.vector[v]) * copy;
                behind[j].vector[v] = next;
                mass.vector[v] += next;
            }
        }
        total = compute_dot_product(&mass, &ones);
        ln_evidence += logf(total);
        if (retained != nullptr) {
            const age_bins_t *ahead = (const age_bins_t *)retained + l * n;
            describe(run, behind, ahead,
                     first ? 0 : redraw * compute_redraw_weight(run, &step, ahead),
                     value + l * COLUMNS * n + run->haplotype);
        }
    }
    return ln_evidence;
}

static exact_state_t redraw_state(const exact_run_t *run, const step_t *step,
                                  const age_bins_t *ahead, rng_t *rng)
{
    age_bins_t arrive;
    for (size_t v = 0; v < VECTORS; v++)
        arrive.vector[v] = step->enter.vector[v] * step->emit.vector[v];
    double of_parent[PANEL_MAX_HAPLOTYPES], of_bin[BRANCH_BINS];
    for (size_t j = 0; j < run->sites.haplotype_count; j++)
        of_parent[j] = get_copy_weight(run, step, j) * compute_dot_product(&arrive, &ahead[j]);
    size_t parent = rng_choose(rng, of_parent, run->sites.haplotype_count);
    for (size_t b = 0; b < BRANCH_BINS; b++)
        of_bin[b] = (double)arrive.bin[b] * ahead[parent].bin[b];
    return (exact_state_t){parent, rng_choose(rng, of_bin, BRANCH_BINS)};
}

static void draw_thread(const exact_run_t *run, const float *retained, exact_state_t *state,
                        thread_draw_t *draw)
{
    for (size_t l = 0; l < run->sites.span.count; l++) {
        step_t step;
        weigh_step(run, l, &step);
        const age_bins_t *ahead = (const age_bins_t *)retained + l * run->sites.haplotype_count;
        const size_t j = state->parent, b = state->bin;
        double leave = (double)step.leave.bin[b] * compute_redraw_weight(run, &step, ahead);
        double stay = (double)step.retain.bin[b] * step.emit.bin[b] *
                      get_copy_weight(run, &step, j) * ahead[j].bin[b];
        if (!(run->starts_chain && l == 0) && rng_uniform(&draw->rng) * (stay + leave) < stay)
            continue;
        *state = redraw_state(run, &step, ahead, &draw->rng);
        float bins = (float)((double)state->bin + rng_uniform(&draw->rng));
        draw_add(
            draw, run->reported,
            (segment_t){run->sites.span.first + l, state->parent, expf(get_ln_age_gen(run, bins))});
    }
}

const exact_thread_kernels_t ISA_NAME(exact_thread_kernels) = {backward, forward, draw_thread};
