/** The parts of the API's responses that the page reads. schemas/ describes them in full. */

/**
 * @typedef {{name: string, admin: boolean}} User
 * @typedef {{id: string, name: string, owner: string, shared: boolean, created_at: string}} Owned
 * @typedef {{id: string, name: string, owner: string | null, shared: boolean}} JobInput
 * @typedef {{code: string, message: string}} Finding
 * @typedef {{name: string, extension: string, description: string}} Format
 * @typedef {{mutation_rate?: number, recombination_rate?: number,
 *   generation_time?: number, feedback?: number}} Spec
 * @typedef {{stage: string, step: number, elbo: number | null}
 *   & Record<string, string | number | null>} TraceRow
 * @typedef {import("./model/region.js").Region} Region
 */

/**
 * @typedef {object} Summary
 * @property {number} sites
 * @property {number} span_bp
 * @property {number} num_contigs
 * @property {(Region & {sites: number})[]} contigs
 * @property {{name: string, called_bp: number, heterozygous_sites: number,
 *   heterozygosity: number | null, phased: boolean, median_depth?: number,
 *   missed_heterozygotes?: number, deaminated?: true}[]} samples
 */

/**
 * @typedef {object} FileFacts
 * @property {"genotypes" | "mask" | "map" | "sheet"} kind
 * @property {string} format
 * @property {number} size_bytes
 * @property {number} num_samples
 * @property {number} [intervals]
 * @property {number} [listed_bp]
 * @property {number} [points]
 * @property {string[]} [columns] of a sample sheet
 * @property {{needs: string, num_samples: number, num_variants: number}} [part]
 * @property {Finding[]} findings
 * @typedef {Owned & FileFacts & Summary} Dataset
 */

/**
 * @typedef {object} JobFacts
 * @property {string} kind
 * @property {"queued" | "running" | "succeeded" | "failed" | "cancelled"} state
 * @property {string | null} started_at
 * @property {string | null} finished_at
 * @property {number | null} queue_position
 * @property {{stage: string, fraction: number, seconds_left: number | null}} progress
 * @property {{detail: string} | null} error
 * @property {JobInput[]} datasets
 * @property {boolean} has_custom_name
 * @property {Record<string, unknown>} spec
 * @typedef {Owned & JobFacts} Job
 */

/**
 * @typedef {{title: string, description: string, type?: string, default?: unknown, enum?: string[],
 *   anyOf?: {enum?: string[]}[], "x-group": string, "x-kinds"?: string[], "x-input"?: string,
 *   maxProperties?: number}} Option a property of the job schema
 */

/**
 * @typedef {{generations: number[], median: number[], lower: number[], upper: number[]}} Band
 * @typedef {{median: number, lower: number, upper: number}} Estimate
 * @typedef {{fold: number, fold_lower: number, fold_upper: number}} Fold
 * @typedef {Fold & {generations: number, from_generations: number, to_generations: number,
 *   probability: number}} Change
 * @typedef {Fold & {older_generations: number, recent_generations: number, fell: number,
 *   rose: number}} Comparison
 * @typedef {Band & {changes?: Change[], comparisons?: Comparison[]}} History
 * @typedef {Band & {split_generations: Estimate | null,
 *   split_probability: number, gene_flow_probability: number, fst: number}} CrossCoalescence
 * @typedef {{from: number[], to: (number | null)[], observed: number[], expected: number[],
 *   first_used?: number, standard_error?: number[]}} Check
 * @typedef {{steps: number, levelled_off: boolean, elbo: number, gap: number}} Network
 * @typedef {{converged: boolean, passes: number, pairs: number, pair_weight: number,
 *   recombination_rate: number, goodness_of_fit?: {verdict: string, message: string},
 *   linkage?: {clock: string, individuals: number}}} Fit
 * @typedef {Record<string, Estimate | undefined>} Observation
 * @typedef {{first: string, second: string, split_generations: Estimate | null,
 *   split_probability: number, gene_flow_probability?: number, fst: number | null,
 *   method: "cross_coalescence" | "divergence"}} Split
 * @typedef {{name?: string, split_generations?: Estimate | null, children?: PopulationNode[]}}
 *   PopulationNode
 * @typedef {{population?: string, generations: number[], median: number[], lower?: number[],
 *   upper?: number[]}} LiveCurve
 */

/**
 * @typedef {object} Sampling
 * @property {string} verdict
 * @property {boolean} renewed
 * @property {number} replicas
 * @property {number} chains
 * @property {number} rounds
 * @property {number} recoveries
 * @property {number} acceptance_min
 * @property {number} renewal_threshold
 * @property {{name: "warmup" | "stationary", rounds: number[], ladder_old: number[],
 *   predicted_renewal_rounds: number | null, decay_rounds: number | null}[]} phases
 * @property {Record<string, number>[]} rungs
 * @property {Record<string, number>[]} links
 * @property {{message: string}} [diagnosis]
 */

/**
 * @typedef {object} Population
 * @property {string} name
 * @property {History} history
 * @property {{from: number, to: number}} [informative_generations]
 * @property {Fit} [fit]
 * @property {Observation} [observation]
 * @property {{spectrum?: Check, distances?: Check, linkage?: Check}} [checks]
 * @property {Sampling} [sampling]
 */

/**
 * @typedef {object} Table
 * @property {string[]} haplotypes
 * @property {Region[]} contigs
 * @property {number} series
 * @property {number} window_bp
 * @property {number} young_generations
 * @property {boolean} summary_only
 */

/**
 * @typedef {object} ResultParts
 * @property {Spec} spec
 * @property {string} version
 * @property {Summary} data
 * @property {Finding[]} findings
 * @property {TraceRow[]} trace
 * @property {Population[]} [populations]
 * @property {{name: string, error: string}[]} [failed_populations]
 * @property {Split[]} [splits]
 * @property {PopulationNode | null} [tree]
 * @property {Roh} [roh]
 * @property {Arg} [arg]
 * @property {CrossCoalescence} [cross_coalescence]
 * @property {{table: Table}} [tmrca]
 * @property {{table: Table, network?: Network}} [genealogy]
 * @typedef {Omit<Population, "name"> & ResultParts} Result
 */

/**
 * @typedef {(number | null)[]} Bins
 * @typedef {{first?: string, second?: string, haplotype?: string, median: Bins, lower: Bins,
 *   upper: Bins, parent?: Bins, probability?: Bins, breakpoint?: Bins}} TrackSeries
 */

/**
 * @typedef {object} Track a region of a table, thinned
 * @property {string} contig
 * @property {number} from
 * @property {number} to
 * @property {number[]} edges
 * @property {number} total_series
 * @property {string[]} haplotypes
 * @property {TrackSeries[]} series
 * @property {{mean: Bins, young: Bins} | null} summary
 */

/**
 * @typedef {Record<"contig" | "from" | "to" | "median" | "lower" | "upper", number[]>} Runs
 * @typedef {{from: number[], to: (number | null)[]}} Classes
 */

/**
 * @typedef {object} Roh
 * @property {number} min_length_bp
 * @property {number} genome_bp
 * @property {Classes} length_classes
 * @property {Classes} age_classes
 * @property {Region[]} contigs
 * @property {{name: string, f_roh: number, f_roh_by_length: number[], f_roh_by_age: number[],
 *   runs: Runs}[]} samples
 */

/**
 * @typedef {{draws: number, contigs: Region[]}} Arg
 * @typedef {{contig: string, from: number, to: number, position: number[], root: Bins,
 *   pairwise: Bins}} ArgTrack
 */

/**
 * @typedef {object} LocalTree
 * @property {string} contig
 * @property {number} position
 * @property {number} from
 * @property {number} to
 * @property {number | null} draw
 * @property {boolean} truncated
 * @property {string[]} haplotypes
 * @property {number[]} parent
 * @property {number[]} generations
 * @property {{position: number, node: number, allele: number, derived_count: number,
 *   median: number | null, lower: number, upper: number}[]} mutations
 */

export {};
