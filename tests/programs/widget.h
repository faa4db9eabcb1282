/*
 * A made-up API, for what no installed driver can be made to do on demand: two versions at once, calls
 * between its own functions, equal handles, odd signatures. Like real ones, it reuses addresses at once.
 */
#pragma once

#include <stddef.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct widget *widget_t;
typedef struct ticket *ticket_t;

struct widget_style {
    long words[12];
};

int widget_create(size_t size, int flags, widget_t *made); /* Flags other than 0 make it fail with junk. */
widget_t widget_open(const char *name);                    /* Sets errno to EDOM. */
widget_t widget_try(int outcome,
                    int *error); /* Outcomes other than 0 fail with junk, and only they are written. */
int widget_retain(widget_t widget);
int widget_draw(widget_t widget, int times);
void widget_destroy(widget_t widget);
int widget_version(void);

int widget_create_forwarded(widget_t *made); /* These three call the ones above, as a loader would. */
int widget_retain_forwarded(widget_t widget);
void widget_destroy_forwarded(widget_t widget);
void widget_warm_up(widget_t kept);                       /* Keeps a widget of its own, and a reference. */
void widget_notify(void (*callback)(void *), void *data); /* Calls back at once. */
void widget_discard(widget_t widget);                     /* Has no row. */
widget_t widget_open_default(void);                       /* Has none either, and calls widget_open. */
void *widget_function(const char *name);

double widget_mix(double a, long b, double c, long d, long e, long f, long g, long h, double i, double j,
                  double k, double l, double m, double n, double o, widget_t *made, size_t size);
long widget_styled(struct widget_style style, widget_t *made);
long widget_styled_loosely(widget_t *made, struct widget_style style);

ticket_t ticket_take(void); /* Always the same one. */
void ticket_return(ticket_t ticket);

#ifdef __cplusplus
}
#endif
