#include "sample.h"

#include <cblas.h>

#include "support/matrix_cohort.h"

static constexpr int SITES_ON_A_TREE = 40;
static constexpr int MAX_HAPLOTYPES = 64;

grid_t sample_create_grid(void)
{
    grid_t grid;
    grid_init(&grid, 5e-4, SAMPLE_MUTATION_RATE, 1e-3, BASE_EPOCHS);
    return grid;
}

history_t sample_create_history(double dip)
{
    const grid_t grid = sample_create_grid();
    history_t history = grid_make_history(&grid, (double[BASE_EPOCHS]){});
    for (size_t k = 0; k < BASE_EPOCHS; k++)
        if (history.start_gen[k] > 1000 && history.start_gen[k] < 4000)
            history.size[k] = dip;
    return history;
}

/* Gives each branch's leaves and its length in generations, and returns the total length. */
static double simulate_tree(size_t n, rng_t *rng, uint64_t *leaves, double *length)
{
    size_t open[MAX_HAPLOTYPES] = {}, nodes = n;
    double total = 0;
    for (size_t i = 0; i < n; i++) {
        open[i] = i;
        leaves[i] = (uint64_t)1 << i;
        length[i] = 0;
    }
    for (size_t k = n; k > 1; k--, nodes++) {
        double wait = 4e4 * rng_exponential(rng) / (double)(k * (k - 1));
        for (size_t i = 0; i < k; i++)
            length[open[i]] += wait;
        total += wait * (double)k;
        size_t a = rng_below(rng, k), first = open[a];
        open[a] = open[k - 1];
        size_t b = rng_below(rng, k - 1);
        leaves[nodes] = leaves[first] | leaves[open[b]];
        length[nodes] = 0;
        open[b] = nodes;
    }
    return total;
}

static void simulate_calls(sample_t *self, double missing)
{
    rng_t rng = rng_stream(5, self->n);
    uint64_t leaves[2 * MAX_HAPLOTYPES] = {};
    double length[2 * MAX_HAPLOTYPES] = {}, total = 0;
    uint32_t position = 0;
    for (size_t s = 0; s < self->sites; s++) {
        if (s % SITES_ON_A_TREE == 0)
            total = simulate_tree(self->n, &rng, leaves, length);
        position += 1 + (uint32_t)(rng_exponential(&rng) / (SAMPLE_MUTATION_RATE * total));
        self->position[s] = position;
        uint64_t carriers = leaves[rng_choose(&rng, length, 2 * self->n - 2)];
        bool seen[2] = {}; /* the first of each allele stays called, so the site segregates */
        for (size_t i = 0; i < self->n; i++) {
            uint8_t allele = carriers >> i & 1;
            bool remove_calls = seen[allele] && rng_uniform(&rng) < missing;
            self->matrix[i * self->sites + s] = remove_calls ? 2 : allele;
            seen[allele] = true;
        }
    }
}

void sample_rebuild(sample_t *self)
{
    error_info_t error;
    panel_free(&self->panel);
    cohort_free(&self->cohort);
    assert_ok(cohort_from_matrix(&self->cohort, self->n, self->sites, self->matrix, self->position,
                                 self->position[self->sites - 1] + 100, &error),
              &error);
    assert_ok(panel_init(&self->panel, &self->cohort, PANEL_MAX_HAPLOTYPES, &error), &error);
    assert_int_equal(self->panel.haplotype_count, self->n);
    panel_set_rates(&self->panel, &self->history, SAMPLE_MUTATION_RATE, 1e-8);
    self->all = panel_find_sites(&self->panel, 0, 0, UINT32_MAX);
    weighted_sites_load(&self->weighted_sites, &self->panel, self->all);
}

void sample_init(sample_t *self, size_t n, size_t sites, double missing)
{
    openblas_set_num_threads(1);
    *self = (sample_t){.n = n, .sites = sites, .history = sample_create_history(6000)};
    self->matrix = arena_array(&self->arena, uint8_t, (n * sites));
    self->position = arena_array(&self->arena, uint32_t, sites);
    self->value = arena_array(&self->arena, float, (sites * COLUMNS * n));
    self->weighted_sites = weighted_sites_init(&self->arena, n, sites);
    simulate_calls(self, missing);
    sample_rebuild(self);
}

void sample_free(sample_t *self)
{
    panel_free(&self->panel);
    cohort_free(&self->cohort);
    arena_free(&self->arena);
}

static status_t store_rows(void *context, size_t span, size_t first_row, size_t rows,
                           const float *value, error_info_t *error)
{
    (void)span;
    (void)error;
    sample_t *self = context;
    const size_t row = COLUMNS * self->n;
    memcpy(self->value + (self->all.first + first_row) * row, value, rows * row * sizeof *value);
    return STATUS_OK;
}

decoding_t sample_create_decoding(sample_t *self, size_t threads)
{
    return (decoding_t){.panel = &self->panel,
                        .history = &self->history,
                        .span_count = 1,
                        .span = &self->all,
                        .deliver = store_rows,
                        .context = self,
                        .threads = threads};
}

float sample_get_value(const sample_t *self, size_t site, column_t column, size_t haplotype)
{
    return self->value[(site * COLUMNS + column) * self->n + haplotype];
}

const segment_t *find_segment(const thread_draw_t *draw, size_t site)
{
    const segment_t *segment = draw->segment + draw->segment_count - 1;
    while (segment->site > site)
        segment--;
    return segment;
}
