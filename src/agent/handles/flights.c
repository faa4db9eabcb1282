#include "agent/handles/flights.h"

/* Waiting for a signal older than these is taken for waiting for the oldest of them. */
enum { SIGNALS_KEPT = 8 };

static struct rec_flight *flight_at(const struct process *process, rec_ref ref)
{
    return record_at(process, ref);
}

static bool is_finished(const struct process *process, const struct rec_flight *flight)
{
    const struct queue *queue = &process->queues[flight->queue];
    return flight->serial <= queue->finished || process->hidden_work >> queue->api % API_SLOTS & 1;
}

static void finish_all(struct process *process, uint16_t api, const struct queue *except)
{
    for (struct queue *queue = process->queues; queue < process->queues + QUEUES_MAX; queue++)
        if (queue->api == api && queue != except)
            queue->finished = queue->latest;
}

/* A queue's work ends in order. What it waited for may have been submitted after it. */
static void finish_up_to(struct process *process, struct queue *queue, uint64_t serial)
{
    if (serial <= queue->finished)
        return;
    queue->finished = serial;
    if (queue->follows)
        finish_all(process, queue->api, queue);
}

/* A queue that is not listed takes the place of the one that has been idle for longest. */
static struct queue *find_queue(struct process *process, uint16_t api, uint64_t key)
{
    struct queue *oldest = process->queues;
    for (struct queue *queue = process->queues; queue < process->queues + QUEUES_MAX; queue++) {
        if (queue->key == key && queue->api == api)
            return queue;
        oldest = queue->latest < oldest->latest ? queue : oldest;
    }
    /* Its signals will no longer be recognised, so what they would have told is taken as told. */
    finish_up_to(process, oldest, oldest->latest);
    *oldest = (struct queue){key, oldest->latest, oldest->latest, api, false};
    return oldest;
}

static void drop(struct process *process, rec_ref *link)
{
    rec_ref ref = *link;
    *link = flight_at(process, ref)->next;
    flight_at(process, ref)->next = process->free_flights;
    process->free_flights = ref;
}

/* A later flight on one queue stands for the earlier ones. */
static void prune(struct process *process, struct rec_flight *latest)
{
    unsigned signals = latest->is_signal;
    for (rec_ref *link = &latest->next; *link;) {
        struct rec_flight *flight = flight_at(process, *link);
        if (flight->is_signal ? ++signals > SIGNALS_KEPT
                              : flight->queue == latest->queue || is_finished(process, flight))
            drop(process, link);
        else
            link = &flight->next;
    }
}

static void attach(struct process *process, rec_ref handle, struct rec_flight flight)
{
    rec_ref ref = process->free_flights;
    if (ref)
        process->free_flights = flight_at(process, ref)->next;
    else
        ref = writer_add(&process->writer, REC_FLIGHT, sizeof flight);
    flight.next = map_get(&process->flights, handle, 0);
    if (!process_remember(process, &process->flights, handle, 0, ref))
        return;
    *flight_at(process, ref) = flight;
    prune(process, flight_at(process, ref));
}

APART void flights_add(struct site *site, struct submission *submission, struct peer peer,
                       enum flight_kind kind, uint64_t value)
{
    struct process *process = site->thread->process;
    site_locate(site);
    lock_take(&process->edges_lock);
    if (!submission->serial) {
        struct queue *queue = find_queue(process, site_rule(site)->api, submission->key);
        submission->serial = queue->latest = ++process->submissions;
        submission->queue = (uint32_t)(queue - process->queues);
    }
    process->queues[submission->queue].follows |= kind == FLIGHT_AWAIT;
    if (peer_lives(process, peer))
        attach(process, peer.ref,
               (struct rec_flight){.serial = submission->serial,
                                   .value = value,
                                   .stack = site->stack,
                                   .queue = submission->queue,
                                   .is_signal = kind == FLIGHT_SIGNAL});
    lock_drop(&process->edges_lock);
}

APART void flights_reach(const struct site *site, struct peer peer, uint64_t value, bool is_asked)
{
    struct process *process = site->thread->process;
    const struct rec_flight *nearest = NULL;
    unsigned signals = 0;
    lock_take(&process->edges_lock);
    rec_ref ref = peer_lives(process, peer) ? map_get(&process->flights, peer.ref, 0) : 0;
    for (const struct rec_flight *flight; ref; ref = flight->next) {
        flight = flight_at(process, ref);
        signals += flight->is_signal;
        if (flight->is_signal && flight->value <= value)
            finish_up_to(process, &process->queues[flight->queue], flight->serial);
        if (flight->is_signal && flight->value >= value && (!nearest || flight->value < nearest->value))
            nearest = flight;
    }
    /* Without such a signal, the value has come from somewhere unseen. */
    if (!nearest)
        finish_all(process, site_rule(site)->api, NULL);
    else if (!is_asked || signals == SIGNALS_KEPT)
        finish_up_to(process, &process->queues[nearest->queue], nearest->serial);
    lock_drop(&process->edges_lock);
}

APART void flights_finish(struct process *process, uint16_t api, uint64_t key)
{
    if (!load_relaxed(&process->submissions))
        return;
    lock_take(&process->edges_lock);
    if (key) {
        struct queue *queue = find_queue(process, api, key);
        finish_up_to(process, queue, queue->latest);
    } else {
        finish_all(process, api, NULL);
    }
    lock_drop(&process->edges_lock);
}

void flights_hide(struct process *process, uint16_t api)
{
    if (!(load_relaxed(&process->hidden_work) >> api % API_SLOTS & 1))
        __atomic_fetch_or(&process->hidden_work, 1ULL << api % API_SLOTS, __ATOMIC_RELAXED);
}

rec_ref flights_unfinished(struct process *process, rec_ref handle)
{
    for (rec_ref ref = map_get(&process->flights, handle, 0); ref; ref = flight_at(process, ref)->next)
        if (!is_finished(process, flight_at(process, ref)))
            return flight_at(process, ref)->stack;
    return 0;
}

void flights_forget(struct process *process, rec_ref handle)
{
    struct map_entry *entry = map_find(&process->flights, handle, 0);
    rec_ref first = entry->value;
    if (first)
        map_remove(&process->flights, entry);
    while (first)
        drop(process, &first);
}
