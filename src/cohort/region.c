/* Which contigs, or parts of them, a job uses. */
#include <string.h>

#include "cohort/sex_chromosomes.h"
#include "dataset/region_syntax.h"

static uint32_t find_contig(const void *builder, const char *name)
{
    return sources_find_contig(builder, name);
}

static status_t read_regions(const cohort_builder_t *self, spans_t *selected, error_info_t *error)
{
    contig_finder_t contigs = {find_contig, self, self->contig_count > 0 ? self->contig->name : ""};
    for (const char *text = self->request->region; *(text += strspn(text, ", ")) != '\0';) {
        span_t span;
        TRY(region_parse(&text, &contigs, &span, error));
        spans_add(selected, span);
    }
    spans_normalise(selected);
    return STATUS_OK;
}

static void select_autosomes(cohort_builder_t *self, spans_t *selected)
{
    size_t autosomal_count = 0, other_count = 0;
    const char *example = nullptr;
    for (size_t c = 0; c < self->contig_count; c++) {
        const builder_contig_t *contig = &self->contig[c];
        if (contig->is_hemizygous == nullptr && classify_contig_name(self, contig->name) == 0) {
            spans_add(selected, (span_t){c, 0, POSITION_MAX, 1});
            autosomal_count += contig->sources != nullptr;
        } else if (contig->sources != nullptr && other_count++ == 0) {
            example = contig->name;
        }
    }
    if (other_count > 0 && autosomal_count == 0) {
        spans_free(selected);
        *selected = spans_everything(self->contig_count);
        findings_add(self->findings, "not_autosomal",
                     "By its name or its haploid calls %s is not an autosome, and there is no "
                     "other, so sizes are those of that chromosome.",
                     example);
    } else if (other_count > 0) {
        findings_add(self->findings, "non_autosomal_left_out",
                     "Sex chromosomes and organelles have a different effective size, so %zu "
                     "contig(s), such as %s, recognized by name, by haploid calls or by samples "
                     "without heterozygous sites, were left out. "
                     "Name one in `region` to use it.",
                     other_count, example);
    }
}

status_t region_select(cohort_builder_t *self, spans_t *selected, error_info_t *error)
{
    if (self->request->region != nullptr && self->request->region[0] != '\0')
        return read_regions(self, selected, error);
    select_autosomes(self, selected);
    return STATUS_OK;
}
