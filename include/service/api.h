/* The handlers that the table of routes names. Access has been checked before each is called. */
#pragma once

#include "service/request.h"
#include "store/catalogue.h"

typedef status_t handler_t(request_t *request);

/* api/site.c */
handler_t api_get_asset, api_get_health, api_get_metrics;

/* api/session.c */
handler_t api_get_session, api_log_in, api_log_out, api_add_link;

/* api/users.c */
handler_t api_list_users, api_get_user, api_add_user, api_remove_user, api_list_tokens,
    api_add_token, api_revoke_tokens;

/* api/items.c: what datasets and jobs have in common */
handler_t api_list_items, api_update_item, api_delete_item;

/* Makes `item` the present row of the dataset or job with this id. */
status_t api_load_item(request_t *request, const catalogue_t *catalogue, const char *id);

/* Replies with `item`. A 201 or 202 also gives its Location. */
status_t api_reply_item(request_t *request, unsigned code, const catalogue_t *catalogue);

/* api/datasets.c */
handler_t api_upload_dataset, api_add_example, api_get_dataset;

/* api/submit.c */
handler_t api_submit_job;

/* api/jobs.c */
handler_t api_get_job, api_cancel_job, api_delete_job, api_get_trace;

/* Waits for the job to end, for as long as ?wait= asks, and brings `item` up to date. */
status_t api_wait_for_job(request_t *request);

/* api/events.c */
handler_t api_stream_events;

/* api/results.c */
handler_t api_get_result, api_compare_sizes, api_get_table, api_list_formats;
handler_t api_get_tree_sequence, api_get_local_tree;
