/* The median histories as a demes model, and the tree of populations in Newick. */
#include <ctype.h>
#include <math.h>
#include <string.h>

#include "export/formats.h"

static const char ANCESTOR[] = "ancestral";
static constexpr double MIN_EPOCH_RATIO =
    1 + 1e-5; /* of its ends; a briefer one would round away */

/* Populations that show no split separate this recently, so that each remains a deme. */
static constexpr double UNRESOLVED_SPLIT_GEN = 1;

/* Without an exponent, which older YAML readers take for a string. */
static void write_number(const char *before, double value, FILE *out)
{
    int decimals = value > 0 ? (int)fmax(0, 6 - floor(log10(value))) : 0;
    fprintf(out, "%s%.*f", before, decimals, value);
}

/* The steps that lie between two times, oldest first. */
static void write_epochs(const curve_t *curve, double recent_gen, double old_gen, FILE *out)
{
    fputs("    epochs:\n", out);
    for (size_t k = curve->count; k-- > 0;) {
        double end_gen = curve_get_step_start(curve, k);
        if (end_gen * MIN_EPOCH_RATIO >= old_gen)
            continue;
        bool is_last = end_gen <= recent_gen * MIN_EPOCH_RATIO;
        write_number("      - {end_time: ", is_last ? recent_gen : end_gen, out);
        write_number(", start_size: ", curve->median[k], out);
        fputs("}\n", out);
        if (is_last)
            break;
    }
}

typedef struct {
    char text[sizeof(curve_t){}.name + 32];
} deme_name_t;

static deme_name_t make_identifier(const char *name)
{
    deme_name_t identifier;
    snprintf(identifier.text, sizeof identifier.text, "%s%s",
             isalpha((unsigned char)name[0]) ? "" : "pop_", name);
    for (char *c = identifier.text; *c != '\0'; c++)
        if (!isalnum((unsigned char)*c))
            *c = '_';
    return identifier;
}

/* A deme's name must be an identifier, and unlike the others'. */
static deme_name_t make_leaf_name(const curve_set_t *set, size_t leaf)
{
    deme_name_t name = make_identifier(set->curve[leaf].name);
    bool is_taken = strncmp(name.text, ANCESTOR, strlen(ANCESTOR)) == 0;
    for (size_t i = 0; i < leaf && !is_taken; i++)
        is_taken = strcmp(name.text, make_identifier(set->curve[i].name).text) == 0;
    size_t length = strlen(name.text);
    if (is_taken)
        snprintf(name.text + length, sizeof name.text - length, "__%zu", leaf + 1);
    return name;
}

/* Adds the coalescence rates of the leaves under `index` to `sum`, at its times. Returns their
 * count. */
static size_t add_leaf_rates(curve_t *sum, const curve_set_t *set, size_t index)
{
    const population_tree_t *tree = &set->tree->tree;
    if (index >= tree->leaf_count)
        return add_leaf_rates(sum, set, tree->node[index].child[0]) +
               add_leaf_rates(sum, set, tree->node[index].child[1]);
    const curve_t *leaf = &set->curve[index];
    for (size_t k = 0; k < sum->count; k++)
        sum->median[k] += 1 / curve_interpolate(leaf, leaf->median, sum->generations[k]);
    return 1;
}

/* The size that has the mean of its descendants' coalescence rates. The cross rate would not do:
 * after a gradual separation it is only half the ancestor's at the time of the split. */
static void write_ancestor_epochs(const curve_set_t *set, size_t index, double recent_gen,
                                  double old_gen, FILE *out)
{
    const population_tree_t *tree = &set->tree->tree;
    size_t first_leaf = index;
    while (first_leaf >= tree->leaf_count)
        first_leaf = tree->node[first_leaf].child[0];
    curve_t pooled = set->curve[first_leaf];
    memset(pooled.median, 0, sizeof pooled.median);
    size_t leaf_count = add_leaf_rates(&pooled, set, index);
    for (size_t k = 0; k < pooled.count; k++)
        pooled.median[k] = (double)leaf_count / pooled.median[k];
    write_epochs(&pooled, recent_gen, old_gen, out);
}

/* `parent` is nullptr for the root. An ancestor that would have no duration is left out. */
static void write_demes(const curve_set_t *set, size_t index, const char *parent, double start_gen,
                        FILE *out)
{
    const population_tree_t *tree = &set->tree->tree;
    const population_node_t *node = &tree->node[index];
    bool is_leaf = index < tree->leaf_count;
    double end_gen = fmax(node->time_gen.median, UNRESOLVED_SPLIT_GEN);
    deme_name_t name;
    if (is_leaf)
        name = make_leaf_name(set, index);
    else
        snprintf(name.text, sizeof name.text, "%s%.0zu", ANCESTOR, tree->node_count - 1 - index);
    if (is_leaf || end_gen * MIN_EPOCH_RATIO * MIN_EPOCH_RATIO < start_gen) {
        fprintf(out, "  - name: \"%s\"\n", name.text);
        if (parent != nullptr)
            fprintf(out, "    ancestors: [%s]\n", parent);
        if (is_leaf)
            write_epochs(&set->curve[index], 0, start_gen, out);
        else
            write_ancestor_epochs(set, index, end_gen, start_gen, out);
        parent = name.text;
        start_gen = end_gen;
    }
    for (size_t side = 0; !is_leaf && side < 2; side++)
        write_demes(set, node->child[side], parent, start_gen, out);
}

void export_demes(const curve_set_t *set, FILE *out)
{
    const population_tree_t *tree = set->tree_count > 0 ? &set->tree->tree : nullptr;
    bool is_one_deme = tree != nullptr && set->count == 2 && tree->node[2].time_gen.median == 0;
    fputs("description: The median history that Escapement fitted", out);
    export_write_rate_clause(set->curve->mutation_rate, out);
    fprintf(out, ".%s\ntime_units: generations\ndemes:\n",
            is_one_deme ? " The two populations showed no split, so they are one deme."
            : tree != nullptr && !tree->is_consistent
                ? " The split times agree with no tree, and this is the nearest."
                : "");
    if (is_one_deme) {
        fprintf(out, "  - name: %s\n", ANCESTOR);
        write_ancestor_epochs(set, 2, 0, INFINITY, out);
    } else if (tree != nullptr) {
        write_demes(set, tree->node_count - 1, nullptr, INFINITY, out);
    }
    for (size_t i = 0; tree == nullptr && i < set->count; i++) {
        fprintf(out, "  - name: \"%s\"\n", make_leaf_name(set, i).text);
        write_epochs(&set->curve[i], 0, INFINITY, out);
    }
}

static void write_clade(const curve_set_t *set, size_t index, FILE *out)
{
    const population_tree_t *tree = &set->tree->tree;
    const population_node_t *node = &tree->node[index];
    if (index < tree->leaf_count) {
        fputs(make_leaf_name(set, index).text, out);
        return;
    }
    for (size_t side = 0; side < 2; side++) {
        fputc("(,"[side], out);
        write_clade(set, node->child[side], out);
        write_number(":", node->time_gen.median - tree->node[node->child[side]].time_gen.median,
                     out);
    }
    fputc(')', out);
}

void export_newick(const curve_set_t *set, FILE *out)
{
    write_clade(set, set->tree->tree.node_count - 1, out);
    fputs(";\n", out);
}
