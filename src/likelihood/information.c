#include "likelihood/information.h"

#include <math.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

#include "base/dense.h"
#include "base/rng.h"

static constexpr int SAMPLE_COUNT = 320;
static constexpr int SEED = 1;

typedef struct {
    pairs_t *pairs;
    const pair_hmm_t *chain;
    double sample_length;
    double mass[STATES];
    double jump[STATES][STATES]; /* cumulative rates from each state; the last is the total */
    sequences_t drawn[PARALLEL_MAX_THREADS];
    double length[SAMPLE_COUNT], score[SAMPLE_COUNT * MAX_PARAMETERS];
    atomic_bool failed;
} simulation_t;

typedef struct {
    const simulation_t *simulation;
    sequences_t *out;
    rng_t rng;
    size_t state;
    bool is_uncallable;
    bool failed;
} sampler_t;

static void append_step(sampler_t *sampler, double distance, track_kind_t kind)
{
    scan_step_t *step = sequences_extend(sampler->out, 1);
    if (step == nullptr)
        sampler->failed = true;
    else
        *step = (scan_step_t){(float)distance, kind};
}

/* Runs the chain along a called interval or an uncalled gap. */
static void simulate_interval(sampler_t *sampler, double length, bool called)
{
    const pair_hmm_t *chain = sampler->simulation->chain;
    double at = 0, emitted = 0, uncallable_fraction = chain->states.uncallable_fraction;
    for (;;) {
        const double *jump = sampler->simulation->jump[sampler->state];
        double layer_rate =
            chain->states.layer_rate *
            (sampler->is_uncallable ? 1 - uncallable_fraction : uncallable_fraction);
        double site_rate =
            called && !sampler->is_uncallable ? chain->states.rate[sampler->state] : 0;
        double total = jump[STATES - 1] + layer_rate + site_rate;
        at -= logf((float)rng_uniform(&sampler->rng)) / total;
        if (at >= length)
            break;
        double event = total * rng_uniform(&sampler->rng);
        if (event < jump[STATES - 1]) {
            size_t next = 0;
            for (size_t half = STATES / 2; half > 0; half /= 2)
                next += jump[next + half - 1] <= event ? half : 0;
            sampler->state = next;
        } else if (event < jump[STATES - 1] + layer_rate) {
            sampler->is_uncallable = !sampler->is_uncallable;
        } else if (at >= emitted) { /* otherwise it shares the last site's bin */
            double gap =
                chain->bin > 0 ? chain->bin * floor((at - emitted) / chain->bin) : at - emitted;
            append_step(sampler, gap, TRACK_HETEROZYGOUS);
            emitted += gap + chain->bin;
        }
    }
    append_step(sampler, fmax(length - emitted, 0), called ? TRACK_PLAIN : TRACK_UNCALLED_GAP);
}

/* Draws a sequence shaped like a real one, of at most `requested` called length, which it returns.
 */
static double simulate_sequence(sampler_t *sampler, const scan_step_t *step, const scan_step_t *end,
                                double requested)
{
    static constexpr double MAX_UNCALLED_LENGTH =
        1e3; /* a longer gap is simulated as if it were this long */
    double bin = sampler->simulation->chain->bin, done = 0;
    sampler->state = rng_choose(&sampler->rng, sampler->simulation->mass, STATES);
    double uncallable_fraction = sampler->simulation->chain->states.uncallable_fraction;
    sampler->is_uncallable =
        uncallable_fraction > 0 && rng_uniform(&sampler->rng) < uncallable_fraction;
    while (step < end && done < requested) {
        if (step->kind == TRACK_UNCALLED_GAP) {
            simulate_interval(sampler, fmin(step++->distance, MAX_UNCALLED_LENGTH), false);
            continue;
        }
        double interval = 0;
        for (; step < end && step->kind != TRACK_UNCALLED_GAP && done + interval < requested;
             step++)
            interval += step->distance + (step->kind == TRACK_HETEROZYGOUS ? bin : 0);
        interval = fmin(interval, requested - done);
        simulate_interval(sampler, interval, true);
        done += interval;
    }
    sampler->failed |= !sequences_close(sampler->out);
    return done;
}

static void draw_sample(void *context, size_t sample, size_t worker)
{
    simulation_t *self = context;
    sequences_t drawn = self->drawn[worker]; /* a copy, off the other workers' cache lines */
    drawn.count = drawn.step_count = 0;
    sampler_t sampler = {.simulation = self, .out = &drawn, .rng = rng_stream(SEED, sample)};
    const sequences_t *real =
        &self->pairs->block[sample * self->pairs->block_count / SAMPLE_COUNT].sequences;
    size_t first = rng_below(&sampler.rng, real->count);
    double length = 0;
    for (size_t i = 0; i < real->count && length < 0.8 * self->sample_length; i++) {
        size_t index = (first + i) % real->count;
        length += simulate_sequence(&sampler, real->step + sequences_first(real, index),
                                    real->step + real->end[index], self->sample_length - length);
    }
    score_t score = {};
    if (sampler.failed ||
        !sequences_score(&drawn, 0, 1, self->chain, &self->pairs->rows[worker], &score))
        self->failed = true;
    self->drawn[worker] = drawn;
    self->length[sample] = length;
    size_t count = self->chain->parameter_count;
    memcpy(self->score + sample * count, score.gradient, count * sizeof *score.gradient);
}

static void fill_rates(simulation_t *self)
{
    const pair_hmm_t *chain = self->chain;
    for (size_t a = 0; a < STATES; a++) {
        double total = 0;
        for (size_t b = 0; b < STATES; b++) {
            if (b < a)
                total += chain->states.flux[b];
            else if (b > a)
                total += chain->states.flux[a] * chain->root_ratio[a][b] * chain->root_ratio[a][b];
            self->jump[a][b] = total;
        }
        self->mass[a] = exp(chain->states.ln_mass[a]);
    }
}

status_t information_simulate(pairs_t *pairs, const pair_hmm_t *chain, double length,
                              parameter_matrix_t information, error_info_t *error)
{
    const size_t parameter_count = chain->parameter_count;
    simulation_t *self = calloc(1, sizeof *self);
    if (self == nullptr)
        return set_memory_error(error);
    self->pairs = pairs;
    self->chain = chain;
    self->sample_length = length / SAMPLE_COUNT;
    fill_rates(self);
    parallel_for(pairs->threads, SAMPLE_COUNT, draw_sample, self);

    double total = 0;
    for (size_t sample = 0; sample < SAMPLE_COUNT; sample++)
        total += self->length[sample];
    dense_product(DENSE_AT_B, parameter_count, parameter_count, SAMPLE_COUNT, self->score,
                  self->score, information);
    dense_scale(parameter_count * parameter_count, total > 0 ? 1 / total : 0, information);
    bool failed = self->failed;
    for (size_t worker = 0; worker < PARALLEL_MAX_THREADS; worker++)
        sequences_free(&self->drawn[worker]);
    free(self);
    return failed ? set_memory_error(error) : STATUS_OK;
}
