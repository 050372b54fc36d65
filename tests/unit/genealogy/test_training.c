#include "genealogy/exact.h"
#include "genealogy/training.h"
#include "sample.h"

static training_request_t create_request(const sample_t *sample, size_t steps)
{
    return (training_request_t){.panel = &sample->panel,
                                .history = &sample->history,
                                .shape = {.width = 16, .heads = 2, .layers = 1, .window = 4},
                                .max_steps = steps,
                                .seed = 1,
                                .threads = 1};
}

/* The exact evidence less the trained network's ELBO. */
static double train_and_measure_gap(sample_t *sample, const training_request_t *request,
                                    trained_t *trained)
{
    const decoding_t decoding = sample_create_decoding(sample, request->threads);
    error_info_t error;
    double ln_evidence;
    elbo_t elbo;
    assert_ok(exact_threads_decode(&decoding, &ln_evidence, &error), &error);
    assert_ok(training_run(trained, request, &sample->arena, &error), &error);
    assert_ok(network_decode(&trained->network, &decoding, 256, &elbo, &error), &error);
    return ln_evidence - elbo_compute_mean(&elbo);
}

TEST(both_estimators_reduce_the_gap_below_the_evidence)
{
    sample_t sample;
    sample_init(&sample, 8, 300, 0.02);
    trained_t trained;
    training_request_t request = create_request(&sample, 0);
    const double untrained = train_and_measure_gap(&sample, &request, &trained);
    request.max_steps = 60;
    const double closed = train_and_measure_gap(&sample, &request, &trained);
    request.gumbel = true;
    const double gumbel = train_and_measure_gap(&sample, &request, &trained);
    assert_true(closed > 0 && closed < untrained / 2);
    assert_true(gumbel > 0 && gumbel < 0.7 * untrained);
    sample_free(&sample);
}

/* On so little data the network can all but memorise the posterior, so an entropy or a prior that
 * was too generous would carry the ELBO over the evidence. */
TEST(elbo_stays_below_the_evidence_at_convergence)
{
    sample_t sample;
    sample_init(&sample, 4, 3, 0);
    trained_t trained;
    const training_request_t request = create_request(&sample, 5000);
    const double gap = train_and_measure_gap(&sample, &request, &trained);
    assert_true(gap > 0 && gap < 0.04);
    assert_true(trained.converged && trained.steps < 5000);
    sample_free(&sample);
}

TEST(large_panel_is_pretrained_on_a_subset_then_fine_tuned)
{
    sample_t sample;
    sample_init(&sample, 30, 80, 0);
    trained_t trained;
    training_request_t request = create_request(&sample, 0);
    const double untrained = train_and_measure_gap(&sample, &request, &trained);
    request.max_steps = 50;
    const double gap = train_and_measure_gap(&sample, &request, &trained);
    assert_true(gap > 0 && gap < untrained / 2);
    assert_int_equal(trained.steps, 50);
    assert_int_equal(trained.haplotypes, 30);
    sample_free(&sample);
}

TEST(a_seed_gives_the_same_network_at_any_thread_count)
{
    sample_t sample;
    sample_init(&sample, 12, 300, 0);
    trained_t trained;
    training_request_t request = create_request(&sample, 6);
    request.gumbel = true;
    request.dropout = 0.1F;
    const double alone = train_and_measure_gap(&sample, &request, &trained);
    request.threads = 3;
    assert_close(train_and_measure_gap(&sample, &request, &trained), alone, 0);
    request.seed++;
    assert_true(train_and_measure_gap(&sample, &request, &trained) != alone);
    sample_free(&sample);
}

static void count_step(void *context, const trace_point_t *point)
{
    double sum = 0;
    for (size_t k = 0; k < point->term_count; k++)
        sum += point->term[k].value;
    assert_int_equal(point->term_count, TERMS);
    assert_close(sum, point->elbo, 1e-12);
    ++*(size_t *)context;
}

static bool is_cancelled_after_three_steps(void *context)
{
    return *(size_t *)context >= 3;
}

TEST(each_step_is_traced_and_cancellation_stops_training)
{
    sample_t sample;
    sample_init(&sample, 6, 150, 0);
    size_t steps = 0;
    training_request_t request = create_request(&sample, 100);
    request.monitor =
        &(monitor_t){&steps, .trace = count_step, .cancelled = is_cancelled_after_three_steps};
    trained_t trained;
    error_info_t error;
    assert_int_equal(training_run(&trained, &request, &sample.arena, &error), ERR_CANCELLED);
    assert_int_equal(steps, 3);
    sample_free(&sample);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(both_estimators_reduce_the_gap_below_the_evidence),
        cmocka_unit_test(elbo_stays_below_the_evidence_at_convergence),
        cmocka_unit_test(large_panel_is_pretrained_on_a_subset_then_fine_tuned),
        cmocka_unit_test(a_seed_gives_the_same_network_at_any_thread_count),
        cmocka_unit_test(each_step_is_traced_and_cancellation_stops_training),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
