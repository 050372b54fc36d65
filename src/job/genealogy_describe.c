#include "job/genealogy_describe.h"

#include "spec/document.h"

static json_t *describe_terms(const elbo_t *elbo)
{
    json_t *terms = json_object();
    for (term_t term = 0; term < TERMS; term++) {
        json_t *mean = document_from_number(elbo->term[term] / elbo->tokens);
        if (json_object_set_new(terms, elbo_get_term_name(term), mean) != 0) {
            json_decref(terms);
            return nullptr;
        }
    }
    return terms;
}

json_t *describe_network(const trained_t *trained, const elbo_t *elbo, double ln_evidence)
{
    return json_pack(
        "{sI sI sI sI sb so so so}", "parameters", (json_int_t)trained->network.parameter_count,
        "training_haplotypes", (json_int_t)trained->haplotypes, "window_sites",
        (json_int_t)trained->window_sites, "steps", (json_int_t)trained->steps, "levelled_off",
        trained->converged, "elbo", document_from_number(elbo_compute_mean(elbo)), "terms",
        describe_terms(elbo), "gap", document_from_number(ln_evidence - elbo_compute_mean(elbo)));
}

/* One draw's segments within a span; `next` is the first of them, and moves past the last. */
static json_t *describe_thread(const decoding_t *decoding, size_t k, site_range_t span,
                               size_t *next)
{
    const haplotype_panel_t *panel = decoding->panel;
    const char *const *name = panel->cohort->haplotype_name;
    const thread_draw_t *draw = &decoding->draw[k];
    json_t *position = json_array(), *parent = json_array(), *generations = json_array();
    for (; *next < draw->segment_count; ++*next) {
        const segment_t *segment = &draw->segment[*next];
        if (segment->site < span.first || segment->site >= span.first + span.count)
            break;
        document_append(&position, json_integer(panel->position[segment->site]));
        document_append(&parent, document_from_text(name[segment->parent]));
        document_append(&generations, document_from_number(segment->generations));
    }
    return json_pack("{so sI so so so so}", "haplotype",
                     document_from_text(name[k / decoding->draw_count]), "draw",
                     (json_int_t)(k % decoding->draw_count), "contig",
                     document_from_text(panel->cohort->contig[span.contig].name), "position",
                     position, "parent", parent, "generations", generations);
}

json_t *describe_draws(const decoding_t *decoding)
{
    json_t *threads = json_array();
    for (size_t k = 0; k < decoding->panel->haplotype_count * decoding->draw_count; k++) {
        size_t next = 0;
        for (size_t s = 0; s < decoding->span_count; s++)
            document_append(&threads, decoding->draw[k].failed
                                          ? nullptr
                                          : describe_thread(decoding, k, decoding->span[s], &next));
    }
    return threads;
}
