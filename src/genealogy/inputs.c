#include "genealogy/inputs.h"

#include <math.h>
#include <string.h>

#include "thread_kernels.h"

static constexpr int SINGLETONS_AHEAD = 4;
static constexpr int CROSSINGS_AHEAD = 24;

/* The exposure between a thread's singletons that reads as neither short nor long. */
static constexpr float TYPICAL_EXPOSURE = 0.4F;

network_inputs_t network_inputs_init(arena_t *arena, const haplotype_panel_t *panel,
                                     size_t capacity)
{
    const size_t n = panel->haplotype_count;
    network_inputs_t self = {.panel = panel,
                             .padded = divide_up(n, ISA_MAX_LANES) * ISA_MAX_LANES,
                             .pair_count = n * (n - 1) / 2};
    self.pair = arena_array(arena, pair_t, self.pair_count);
    self.pair_of = arena_array(arena, uint32_t, (n * self.padded));
    self.token = arena_array(arena, float, (capacity * n * TOKEN_FEATURES));
    float **moments[] = {&self.flow.backward_mean, &self.flow.backward_sd, &self.flow.mean,
                         &self.flow.sd};
    for (size_t k = 0; k < COUNT_OF(moments); k++)
        *moments[k] = arena_array(arena, float, (capacity * self.pair_count));
    for (uint32_t j = 0, pair = 0; !arena->failed && j < n; j++) {
        for (uint32_t i = 0; i < j; i++, pair++) {
            self.pair[pair] = (pair_t){panel->haplotype[i], panel->haplotype[j]};
            self.pair_of[j * self.padded + i] = self.pair_of[i * self.padded + j] = pair;
        }
    }
    return self;
}

static status_t run_filter(const network_inputs_t *self, const weighted_sites_t *context,
                           error_info_t *error)
{
    const haplotype_panel_t *panel = self->panel;
    const site_range_t span = self->sites.span;
    const flow_model_t model = flow_model_make(
        observation_correct_heterozygosity(&panel->observation, panel->heterozygosity),
        panel->mutation_rate, weighted_sites_get_recombination_rate(context, panel),
        &panel->observation);
    const flow_window_t window = {
        .contig = span.contig,
        .rows = {.count = span.count, .listed = panel->position + span.first},
        .start = panel->position[context->span.first] - 1,
        .end = panel->position[context->span.first + context->span.count - 1],
        .pair_count = self->pair_count,
        .pair = self->pair,
        .threads = 1};
    return flow_moments(&model, panel->cohort, &window, &self->flow, error);
}

static float get_mean_exposure(const haplotype_panel_t *panel)
{
    return (float)(panel->mutation_rate * panel->mean_gap_bp * panel->unit_gen);
}

/* The mean over the next few sites, which shows a hotspot that the flow filter knows nothing of. */
static float compute_ln_crossing_ahead(const site_weights_t *site, const site_weights_t *last)
{
    const size_t count = min_size(CROSSINGS_AHEAD, (size_t)(last - site));
    float sum = 0;
    for (size_t k = 1; k <= count; k++)
        sum += site[k].crossing;
    return count > 0 ? logf(sum / (float)count) : site->ln_crossing;
}

static void describe_calls(const network_inputs_t *self, const weighted_sites_t *context)
{
    const size_t n = context->haplotype_count;
    const site_weights_t *last = context->site + context->span.count - 1;
    const haplotype_panel_t *panel = self->panel;
    const float mean_value = get_mean_exposure(panel);
    const float ln_mean_crossing =
        logf(mean_value * (float)(panel->recombination_rate / panel->mutation_rate));
    for (size_t l = 0; l < self->sites.span.count; l++) {
        const site_weights_t *site = &self->sites.site[l];
        const float shared[TOKEN_FEATURES] = {
            [TOKEN_FREQUENCY] = site->frequency,
            [TOKEN_LN_CARRIERS] = logf(site->carriers) - 1,
            [TOKEN_GAP] = fminf(site->exposure / mean_value, 8) / 2,
            [TOKEN_LN_CROSSING] = site->ln_crossing - ln_mean_crossing,
            [TOKEN_LN_CROSSING_AHEAD] = compute_ln_crossing_ahead(site, last) - ln_mean_crossing};
        for (size_t i = 0; i < n; i++) {
            const uint8_t call = self->sites.call[l * n + i];
            float *token = self->token + (l * n + i) * TOKEN_FEATURES;
            memcpy(token, shared, sizeof shared);
            token[TOKEN_DERIVED] = call == CALL_DERIVED;
            token[TOKEN_MISSING] = call == CALL_MISSING;
            token[TOKEN_PRIVATE] = 2.0F * (float)site_is_private(site, call);
            token[TOKEN_RARITY] = 2 * token[TOKEN_DERIVED] / site->carriers;
        }
    }
}

/* Singletons fall on a thread at a rate that is its age. Past the context they are supposed to
 * come at the usual spacing. */
static void describe_singletons(const network_inputs_t *self, const weighted_sites_t *context,
                                size_t haplotype)
{
    const size_t n = context->haplotype_count,
                 before = self->sites.span.first - context->span.first;
    const float minimum = get_mean_exposure(self->panel);
    float distance[SINGLETONS_AHEAD];
    for (int c = 0; c < SINGLETONS_AHEAD; c++)
        distance[c] = (float)(c + 1) * TYPICAL_EXPOSURE;
    for (size_t l = context->span.count; l-- > before;) {
        const site_weights_t *site = &context->site[l];
        if (site_is_private(site, context->call[l * n + haplotype])) {
            memmove(distance + 1, distance, (SINGLETONS_AHEAD - 1) * sizeof *distance);
            distance[0] = 0;
        }
        for (int k = 0; k < 3 && l - before < self->sites.span.count; k++) {
            const int c = 1 << k;
            self->token[((l - before) * n + haplotype) * TOKEN_FEATURES + TOKEN_FIRST_SINGLETON +
                        k] = logf((distance[c - 1] + minimum) / ((float)c * TYPICAL_EXPOSURE)) / 2;
        }
        for (int c = 0; c < SINGLETONS_AHEAD; c++)
            distance[c] += site->exposure;
    }
}

status_t network_inputs_fill(network_inputs_t *self, const weighted_sites_t *context,
                             site_range_t window, isa_t isa, error_info_t *error)
{
    self->sites = weighted_sites_slice(context, window);
    TRY(run_filter(self, context, error));
    describe_calls(self, context);
    for (size_t haplotype = 0; haplotype < context->haplotype_count; haplotype++)
        describe_singletons(self, context, haplotype);
    ISA_SELECT(thread_kernels, isa)->describe_neighbours(self);
    return STATUS_OK;
}
