/* To add an option, add its row, read it where it is used (spec/spec.h), and run `./run docs`. */
#include "spec/options.h"

#include "base/parallel.h"
#include "demography/priors/posterior.h"
#include "spec/rules.h"

#define CHOICES(...) .choices = ((const char *const[]){__VA_ARGS__, nullptr})
#define ROW(name_, type_, title_) .name = (name_), .type = &option_##type_, .title = (title_)

// clang-format off
static const option_t job[] = {
    {ROW("kind", choice, "Kind of job"), .choices = JOB_KIND_NAMES, .preset = "fit",
     .guesses = "type",
     .help = "Fit the population's history, decode coalescence times, infer local genealogies, "
             "build an ancestral recombination graph, or find runs of homozygosity."},
    {ROW("mutation_rate", number, "Mutation rate"), .min = 1e-12, .max = 1e-5,
     .guesses = "mu m u rate", .check = rule_rate_is_per_generation,
     .help = "Per base per generation, such as 1.25e-8 for humans. No default suits every species. "
             "Only a fit of marker data and runs of homozygosity need none."},
    {ROW("generation_time", number, "Generation time"), .min = 1e-5, .max = 1000,
     .guesses = "g gen years",
     .help = "Years in a generation. Tables and figures then show years too."},
    {ROW("recombination_rate", number, "Recombination rate"), .min = 1e-13, .max = 1e-4,
     .guesses = "r rho",
     .help = "Per base per generation (1 cM/Mb is 1e-8). It dates linkage disequilibrium, and "
             "decoding uses it. By default it is estimated, except from marker data."},
    {ROW("name", string, "Name"), .guesses = "label title",
     .help = "A label for the job, its figure and its exports."},
    {},
};

static const option_t data[] = {
    {ROW("datasets", names, "Genotypes"), .input = INPUT_GENOTYPES,
     .guesses = "data file files input vcf dataset_id dataset_ids",
     .help = "The genotypes: one file, or one for each chromosome or sample."},
    {ROW("samples", names, "Samples"), .input = INPUT_SAMPLES, .guesses = "individuals keep",
     .help = "The samples to use. By default, all."},
    {ROW("sample_sheet", string, "Sample sheet"), .input = INPUT_SHEET,
     .guesses = "sheet metadata popmap ages",
     .help = "A CSV or TSV file with a column sample, optionally age_generations or age_years and "
             "sex, and any others for group_by."},
    {ROW("region", region, "Region"), .guesses = "chr chrom chromosome contig contigs",
     .help = "Contigs or ranges, such as chr1,chr2:1-5000000. A fit uses only these. The other jobs "
             "fit the history to everything, and decode only these."},
    {ROW("include_mask", names, "Callable regions"), .input = INPUT_MASK,
     .guesses = "mask masks bed callable",
     .help = "BED files of the regions to keep, as MSMC2 takes them."},
    {ROW("exclude_mask", names, "Excluded regions"), .input = INPUT_MASK,
     .guesses = "blacklist negative_mask",
     .help = "BED files of the regions to drop, as SMC++ takes them."},
    {ROW("sample_include_mask", sample_names, "Callable regions by sample"), .input = INPUT_MASK,
     .guesses = "sample_masks",
     .help = "For each sample named, a BED file of the regions to keep in that sample."},
    {ROW("sample_exclude_mask", sample_names, "Excluded regions by sample"), .input = INPUT_MASK,
     .help = "For each sample named, a BED file of the regions to drop in that sample."},
    {ROW("missed_heterozygotes", sample_rates, "Missed heterozygotes"), .min = 0, .max = 0.9,
     .guesses = "fnr false_negative_rate",
     .help = "The share of heterozygous sites that low coverage hid: one rate for all samples, or "
             "one for each sample named."},
    {ROW("bin_size", integer, "Bin size"), .min = 1, .max = 10000, .guesses = "bin bin_width",
     .help = "Bases in one character of a psmcfa file, if not the usual 100."},
    {ROW("length", integer, "Sequence length"), .min = 1, .max = 4e9, .guesses = "sequence_length",
     .help = "Bases in each replicate of ms output whose command line does not give them."},
    {ROW("span", integer, "Bases per column"), .min = 1, .max = 1e7,
     .help = "Bases for each column of a 0/1 matrix that has no positions."},
    {},
};

static const option_t history[] = {
    {ROW("history", choice, "Form of history"), .choices = FORM_NAMES,
     .preset = "auto", .guesses = "prior model",
     .help = "gp is smooth, piecewise has abrupt changes, and auto weighs the two by their evidence."},
    {ROW("kernel", choice, "Kernel"), CHOICES("matern", "rbf"), .preset = "matern",
     .help = "The covariance of the Gaussian-process prior."},
    {ROW("epoch_edges", times, "Epoch edges"), .min = 1, .max = 1e9, .max_items = 63,
     .guesses = "epochs edges pattern", .check = rule_edges_are_piecewise,
     .help = "Generations at which a piecewise history may change. By default the data choose."},
    {ROW("compare_times", times, "Times to compare"), .min = 1, .max = 1e9, .max_items = 16,
     .check = rule_times_are_several,
     .help = "Two or more times, in generations. Gives the probability that the size fell or rose "
             "between each and the next."},
    {ROW("draws", integer, "Posterior draws"), .min = 0, .max = 200, .preset = "200",
     .guesses = "bootstrap bootstraps",
     .help = "Whole curves to draw from the posterior."},
    {ROW("spectrum", flag, "Use the spectrum"), .preset = "true", .guesses = "sfs",
     .help = "Fit the frequency spectrum as well as the pairs, where the data have one."},
    {ROW("linkage", flag, "Use linkage disequilibrium"), .preset = "true", .guesses = "ld",
     .help = "Fit linkage disequilibrium along with the spectrum, where the samples and contigs "
             "support it. Marker data always use it."},
    {ROW("screen", flag, "Screen the samples"), .preset = "true",
     .help = "Set aside duplicates, close relatives, outliers and runs of homozygosity."},
    {},
};

static const option_t sampler[] = {
    {ROW("diagnostics", choice, "Sampler diagnostics"), CHOICES("basic", "full"), .preset = "basic",
     .help = "basic computes what the sampler needs to stop correctly, and full all the rest."},
    {ROW("sampler_move", choice, "Sampler move"),
     CHOICES("metropolized_gibbs", "gibbs", "metropolis"), .preset = "metropolized_gibbs",
     .help = "How the sampler of abrupt changes updates one position."},
    {ROW("sampler_chains", integer, "Sampler chains"), .min = 2, .max = 1000,
     .help = "Chains on each rung of the ladder."},
    {ROW("sampler_sweeps", integer, "Sampler sweeps"), .min = 1, .max = 1000,
     .help = "Local sweeps between swaps; raise it if the sampler's verdict says so."},
    {ROW("sampler_step", number, "Sampler step"), .min = 0.01, .max = 0.9,
     .help = "The share of the effective sample that one step of the likelihood's weight may cost; "
             "lower it if the verdict says so."},
    {ROW("sampler_max_rounds", integer, "Sampler rounds"), .min = 1, .max = 1e5,
     .help = "Rounds after which a phase that has not renewed fails."},
    {ROW("sampler_check", choice, "Mixing check"), CHOICES("renewal", "autocorrelation"),
     .preset = "renewal", .help = "How a doubtful ladder is checked."},
    {},
};

static const option_t populations[] = {
    {ROW("group_by", string, "Group by"), .input = INPUT_SHEET_COLUMN, .check = rule_group_by_has_sheet,
     .guesses = "group by_population per_sample",
     .help = "A column of the sample sheet, for one history a population and the split of every pair; "
             "or sample, for one history each."},
    {ROW("populations", sample_groups, "Populations"), .input = INPUT_SAMPLES, .guesses = "pops",
     .check = rule_populations_choose_samples,
     .help = "Named lists of samples, instead of a sample sheet. Gives each one's history, and the "
             "split of every pair."},
    {},
};

static const option_t reuse[] = {
    {ROW("fit", string, "Earlier fit"), .input = INPUT_JOB, .guesses = "job fit_job fit_id",
     .help = "A finished fit whose history is used instead of a new one. Its mutation rate is then "
             "the default."},
    {},
};

static const option_t tmrca[] = {
    {ROW("method", choice, "Method"), CHOICES("exact", "flow"), .preset = "exact",
     .help = "exact decodes under the fitted history. flow is quicker over very many pairs, and its "
             "intervals are too narrow."},
    {ROW("pairs", pairs, "Pairs"), CHOICES("within", "all", "between"), .preset = "within",
     .check = rule_between_has_groups,
     .help = "The two haplotypes within each individual, all pairs, those between the two groups, or "
             "a list such as s0.0:s1.0,s0.1:s2.1. All but the first need phase."},
    {ROW("groups", two_groups, "Groups"), .input = INPUT_SAMPLES, .check = rule_groups_are_paired,
     .help = "Two named lists of samples. Each haplotype of one is paired with each of the other."},
    {ROW("stride", integer, "Stride"), .min = 0, .max = 1e9, .preset = "1000", .guesses = "step",
     .help = "Bases between rows of the table; 0 for a row at each variant site."},
    {ROW("window", integer, "Summary window"), .min = 100, .max = 1e9,
     .help = "Bases in each window of the summary over pairs. By default 10,000, or the stride if "
             "that is larger."},
    {ROW("young_threshold", number, "Young threshold"), .min = 1, .max = 1e9,
     .guesses = "threshold",
     .help = "The summary counts pairs younger than this many generations. By default, the age "
             "below which the history puts 5% of pairs."},
    {ROW("summary_only", flag, "Summary only"), .preset = "false",
     .help = "Keep the summary and not each pair's rows, for scans over very many pairs."},
    {ROW("heterozygosity", number, "Heterozygosity"), .min = 1e-7, .max = 0.5, .guesses = "theta pi",
     .help = "Theta per base, for the method flow. By default it is measured from the data."},
    {},
};

static const option_t genealogy[] = {
    {ROW("posterior", choice, "Posterior"), CHOICES("network", "exact"), .preset = "network",
     .help = "Train the network, or solve the same model exactly, which suits whole chromosomes."},
    {ROW("thread_draws", integer, "Thread draws"), .min = 0, .max = 100, .preset = "0",
     .help = "Whole threads to draw from the posterior for each haplotype."},
    {ROW("estimator", choice, "Estimator"), CHOICES("closed", "gumbel"), .preset = "closed",
     .help = "How training evaluates the ELBO: in closed form, or by Gumbel-softmax draws."},
    {ROW("feedback", number, "Feedback"), .min = 0, .max = 1, .preset = "0",
     .help = "The weight of the genealogies in the history's objective; 0 keeps the fitted history."},
    {ROW("steps", integer, "Training steps"), .min = 0, .max = 1e5, .preset = "240",
     .guesses = "iterations",
     .help = "The most steps to train; it stops sooner once the ELBO levels off. 0 gives the warm "
             "start."},
    {ROW("width", integer, "Encoder width"), .min = 16, .max = 256, .preset = "16",
     .guesses = "d_model", .help = "Features for each haplotype and site; a multiple of 16 and of heads."},
    {ROW("heads", integer, "Attention heads"), .min = 1, .max = 16, .preset = "2",
     .guesses = "n_heads", .help = "Heads in each attention layer."},
    {ROW("layers", integer, "Encoder layers"), .min = 0, .max = 8, .preset = "1",
     .guesses = "n_layers", .help = "Blocks in the encoder."},
    {ROW("attention_window", integer, "Attention window"), .min = 1, .max = 256, .preset = "16",
     .help = "Sites on each side that attention along the genome sees."},
    {ROW("dropout", number, "Dropout"), .min = 0, .max = 0.5, .preset = "0",
     .help = "The dropout rate in training."},
    {},
};

static const option_t arg[] = {
    {ROW("arg_draws", integer, "ARG draws"), .min = 0, .max = 10000, .preset = "48",
     .help = "Posterior draws of the ancestral recombination graph to keep. The consensus and the "
             "allele ages pool at least 48 and at most 256."},
    {},
};

static const option_t map[] = {
    {ROW("genetic_map", names, "Genetic map"), .input = INPUT_MAP, .guesses = "map gmap",
     .help = "A genetic map, in one file or several, which sets the recombination between sites."},
    {},
};

static const option_t roh[] = {
    {ROW("min_run_length", integer, "Shortest run"), .min = 1e5, .max = 1e8, .preset = "1000000",
     .guesses = "min_length homozyg_kb",
     .help = "The length in bases from which a run of homozygosity is reported and counted in F_ROH."},
    {},
};

static const option_t running[] = {
    {ROW("seed", integer, "Seed"), .min = 0, .max = 0x1p53 - 1, .preset = "1",
     .help = "Fixes the random numbers. A seed gives the same result at any number of threads."},
    {ROW("threads", integer, "Threads"), .min = 1, .max = PARALLEL_MAX_THREADS,
     .guesses = "t cores cpus",
     .help = "The most threads to use. By default, the cores that are available."},
    {},
};
// clang-format on

const option_group_t option_groups[] = {
    {"Job", FOR_JOBS, job},
    {"Data", FOR_JOBS | FOR_INSPECT, data},
    {"Populations", FOR_FIT, populations},
    {"Coalescence times", FOR_TMRCA, tmrca},
    {"Genealogies", FOR_GENEALOGY, genealogy},
    {"Ancestral recombination graph", FOR_ARG, arg},
    {"Runs of homozygosity", FOR_ROH, roh},
    {"Recombination", FOR_FIT | FOR_TMRCA | FOR_GENEALOGY | FOR_ARG | FOR_ROH, map},
    {"Reuse", FOR_TMRCA | FOR_GENEALOGY | FOR_ARG, reuse},
    {"History", FOR_JOBS & ~FOR_ROH, history},
    {"Sampler", FOR_JOBS & ~FOR_ROH, sampler},
    {"Running", FOR_JOBS | FOR_INSPECT, running},
    {},
};
