/* Local trees, parsimony and edge tables, against brute force. */
#include "arg/edges.h"
#include "arg/parsimony.h"
#include "random_arg.h"
#include "support/check.h"

static constexpr size_t HAPLOTYPES = 7;
static constexpr size_t NODES = 2 * HAPLOTYPES - 1;
static constexpr uint32_t LENGTH = 200;
static const float SAMPLE_AGE[HAPLOTYPES] = {0, 0, 50, 0, 10};

static uint32_t find_common_ancestor(const uint32_t *parent, uint32_t a, uint32_t b)
{
    while (a != b)
        if (a < b)
            a = parent[a];
        else
            b = parent[b];
    return a;
}

TEST(local_trees_have_the_tmrca_of_the_definition)
{
    rng_t rng = rng_stream(1, 0);
    arena_t arena = {};
    tree_cursor_t cursor = tree_cursor_create(&arena, HAPLOTYPES);
    local_tree_t tree = local_tree_create(&arena, HAPLOTYPES, SAMPLE_AGE);
    for (uint32_t trial = 0; trial < 40; trial++) {
        arg_t arg = make_random_arg(HAPLOTYPES, 20, LENGTH, trial % 2 == 0 ? 3 : 1000, &rng);
        assert_true(arg_is_valid(&arg, arg_count_segments(&arg), LENGTH));
        tree_cursor_reset(&cursor, &arg);
        local_tree_build(&tree, &cursor);
        for (uint32_t x = 0; x < LENGTH; x += 1 + trial * trial / 16) {
            local_tree_seek(&tree, &cursor, x);
            assert_true(cursor.start <= x && x < cursor.end);
            float expected[HAPLOTYPES][HAPLOTYPES];
            compute_reference_tmrca(&arg, x, expected[0]);
            for (uint32_t a = 0; a < HAPLOTYPES; a++)
                for (uint32_t b = 0; b < a; b++)
                    assert_close(tree.time[find_common_ancestor(tree.parent, a, b)], expected[a][b],
                                 0);
        }
        arg_free(&arg);
    }
    arena_free(&arena);
}

static void assert_edges_match_definition(const edge_table_t *table, const arg_t *arg, uint32_t x)
{
    uint32_t parent[256] = {};
    size_t edge_count = 0;
    for (const edge_t *edge = table->edge; edge < table->edge + table->edge_count; edge++)
        if (edge->left <= x && x < edge->right) {
            assert_true(table->node_time[edge->parent] > table->node_time[edge->child]);
            parent[edge->child] = edge->parent;
            edge_count++;
        }
    assert_int_equal(edge_count, NODES - 1);
    float expected[HAPLOTYPES][HAPLOTYPES];
    compute_reference_tmrca(arg, x, expected[0]);
    for (uint32_t a = 0; a < HAPLOTYPES; a++)
        for (uint32_t b = 0; b < a; b++)
            assert_close(table->node_time[find_common_ancestor(parent, a, b)], expected[a][b],
                         1e-6);
}

TEST(edges_are_sorted_and_reproduce_every_tree_despite_tied_times)
{
    rng_t rng = rng_stream(2, 0);
    arg_t arg = make_random_arg(HAPLOTYPES, 20, LENGTH, 4, &rng);
    edge_table_t table;
    error_info_t error;
    assert_ok(edge_table_init(&table, &arg, SAMPLE_AGE, LENGTH, &error), &error);
    for (uint32_t x = 0; x < LENGTH; x++)
        assert_edges_match_definition(&table, &arg, x);
    for (size_t i = 1; i < table.edge_count; i++) {
        const edge_t *a = &table.edge[i - 1], *b = a + 1;
        assert_true(a->parent != b->parent ? a->parent < b->parent
                    : a->child != b->child ? a->child < b->child
                                           : a->right < b->left);
        assert_true(table.edge[table.insertion_order[i - 1]].left <=
                    table.edge[table.insertion_order[i]].left);
        assert_true(table.edge[table.removal_order[i - 1]].right <=
                    table.edge[table.removal_order[i]].right);
    }
    edge_table_free(&table);
    arg_free(&arg);
}

/* Tries every assignment of alleles to the nodes. */
static size_t count_min_mutations(const local_tree_t *tree, const int8_t *call, bool ancestral,
                                  bool is_fixed)
{
    size_t minimum = SIZE_MAX;
    for (unsigned alleles = 0; alleles < 1U << NODES; alleles++) {
        size_t count = is_fixed && (alleles >> (NODES - 1)) != ancestral;
        for (size_t node = 0; node < NODES; node++) {
            const bool allele = alleles >> node & 1;
            count += allele != (alleles >> tree->parent[node] & 1);
            count += node < HAPLOTYPES && call[node] == (allele ? -1 : 1) ? NODES : 0;
        }
        minimum = min_size(minimum, count);
    }
    return minimum;
}

static bool get_leaf_allele(const placement_t *placement, const local_tree_t *tree, uint32_t leaf)
{
    bool allele = placement->ancestral_allele;
    for (size_t i = 0; i < placement->count; i++) {
        const mutation_t *mutation = &placement->mutation[i];
        if (find_common_ancestor(tree->parent, leaf, mutation->node) == mutation->node)
            allele = mutation->allele;
    }
    return allele;
}

TEST(parsimony_reproduces_the_calls_with_the_fewest_mutations)
{
    rng_t rng = rng_stream(3, 0);
    arena_t arena = {};
    tree_cursor_t cursor = tree_cursor_create(&arena, HAPLOTYPES);
    local_tree_t tree = local_tree_create(&arena, HAPLOTYPES, SAMPLE_AGE);
    placement_t placement = placement_create(&arena, HAPLOTYPES);
    for (int trial = 0; trial < 100; trial++) {
        arg_t arg = make_random_arg(HAPLOTYPES, 1, LENGTH, 1000, &rng);
        tree_cursor_reset(&cursor, &arg);
        local_tree_build(&tree, &cursor);
        int8_t call[HAPLOTYPES];
        for (size_t leaf = 0; leaf < HAPLOTYPES; leaf++)
            call[leaf] = (int8_t)((int)rng_below(&rng, 3) - 1);
        const bool ancestral = trial % 2 == 1, is_fixed = trial % 4 < 2;
        placement_compute(&placement, &tree, call, ancestral, is_fixed);
        assert_int_equal(placement.count, count_min_mutations(&tree, call, ancestral, is_fixed));
        assert_true(!is_fixed || placement.ancestral_allele == ancestral);
        for (uint32_t leaf = 0; leaf < HAPLOTYPES; leaf++)
            assert_true(call[leaf] == 0 ||
                        get_leaf_allele(&placement, &tree, leaf) == (call[leaf] > 0));
        arg_free(&arg);
    }
    arena_free(&arena);
}

TEST(validation_rejects_each_broken_invariant)
{
    for (int fault = 0; fault < 7; fault++) {
        rng_t rng = rng_stream(4, 0);
        arg_t arg = make_random_arg(HAPLOTYPES, 3, LENGTH, 1000, &rng);
        const size_t count = arg_count_segments(&arg);
        arg.segment[0].parent += fault == 0;
        arg.segment[0].start += fault == 1;
        arg.segment[1].start *= fault != 2;
        arg.segment[1].node += fault == 3 ? (uint32_t)count : 0;
        arg.segment[1].time *= fault == 4 ? NAN : 1;
        arg.haplotype[0] = arg.haplotype[fault == 5];
        arg.first_segment[2] += fault == 6 ? (uint32_t)count : 0;
        assert_false(arg_is_valid(&arg, count, LENGTH));
        arg_free(&arg);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(local_trees_have_the_tmrca_of_the_definition),
        cmocka_unit_test(edges_are_sorted_and_reproduce_every_tree_despite_tied_times),
        cmocka_unit_test(parsimony_reproduces_the_calls_with_the_fewest_mutations),
        cmocka_unit_test(validation_rejects_each_broken_invariant),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
