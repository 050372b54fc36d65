#include "random_arg.h"

#include "support/check.h"

arg_t make_random_arg(size_t haplotype_count, size_t segments_per_rank, uint32_t end,
                      size_t time_count, rng_t *rng)
{
    arg_t arg;
    error_info_t error;
    assert_ok(arg_init(&arg, haplotype_count, haplotype_count * segments_per_rank, &error), &error);
    const size_t spacing = end / segments_per_rank;
    uint32_t count = 0;
    for (uint32_t rank = 0; rank < haplotype_count; rank++) {
        const size_t other = rng_below(rng, rank + 1);
        arg.haplotype[rank] = arg.haplotype[other];
        arg.haplotype[other] = rank;
        for (size_t i = 0; rank > 0 && i < segments_per_rank; i++, count++) {
            const double fraction = (double)rng_below(rng, time_count) / (double)time_count;
            arg.segment[count] = (arg_segment_t){
                .start = (uint32_t)(i == 0 ? 0 : i * spacing + rng_below(rng, spacing)),
                .parent = (uint32_t)rng_below(rng, rank),
                .time = (float)(100 * pow(500, fraction)),
                .node = count};
        }
        arg.first_segment[rank + 1] = count;
    }
    return arg;
}

void compute_reference_tmrca(const arg_t *arg, uint32_t coordinate, float *tmrca)
{
    const size_t n = arg->haplotype_count;
    memset(tmrca, 0, n * n * sizeof *tmrca);
    for (size_t rank = 1; rank < n; rank++) {
        const arg_segment_t *segment = &arg->segment[arg->first_segment[rank + 1] - 1];
        while (segment->start > coordinate)
            segment--;
        const size_t a = arg->haplotype[rank], parent = arg->haplotype[segment->parent];
        for (size_t earlier = 0; earlier < rank; earlier++) {
            const size_t b = arg->haplotype[earlier];
            tmrca[a * n + b] = tmrca[b * n + a] = fmaxf(segment->time, tmrca[parent * n + b]);
        }
    }
}

arg_sites_t make_uniform_sites(size_t haplotype_count, size_t count, uint32_t gap_bp,
                               double mutation_rate, double recombination_rate)
{
    const size_t words = divide_up(count, 64);
    arg_sites_t self = {.haplotype_count = haplotype_count, .count = count, .word_count = words};
    self.coordinate = arena_array(&self.arena, uint32_t, count);
    self.morgans = arena_array(&self.arena, double, count);
    self.exposure = arena_array(&self.arena, double, count + 1);
    self.alt_derived_probability = arena_array(&self.arena, float, count);
    self.allele_count = arena_alloc(&self.arena, count, sizeof *self.allele_count);
    self.allele = arena_alloc(&self.arena, haplotype_count, words * sizeof(uint64_t));
    self.singleton = arena_array(&self.arena, uint64_t, words);
    self.ignored = arena_array(&self.arena, uint64_t, words);
    assert_false(self.arena.failed);
    for (uint32_t site = 0; site < count; site++) {
        self.coordinate[site] = site * gap_bp;
        self.morgans[site] = recombination_rate * site * gap_bp;
        self.exposure[site + 1] = mutation_rate * (site + 1) * gap_bp;
        self.alt_derived_probability[site] = 0.99F;
    }
    return self;
}
