/* Corresponding landmarks on shapes of any topology. A mean template is deformed onto each subject
 * by B-splines (Rueckert and others, 1999). Its landmarks then slide over the surfaces to lower the
 * description length, in smooth steps that add up to zero over the population. It is assumed that
 * the poses bring like parts nearer to each other than to unlike ones. */
#ifndef TG_SHAPE_TEMPLATE_H
#define TG_SHAPE_TEMPLATE_H

#include "Shape/correspond.h"

/* The mean of some of the subjects, with the topology of subjects[source] and about `vertices`.
 * `poses` lay the subjects on each other, and the result lies there. */
tg_status tg__mean_template(tg_mesh **out, const tg__shape *subjects, const tg_transform *poses,
                            size_t count, size_t source, size_t vertices);

/* `out` starts as zeros, and is to be cleared also on failure. */
tg_status tg__correspond_by_template(tg__correspondence *out, const tg__shape *subjects,
                                     const tg_transform *poses, size_t count,
                                     const tg__correspondence_options *options);

/* The second half of that: from out->before, which lie on the `surfaces`, to all the rest. */
tg_status tg__slide_landmarks(tg__correspondence *out, tg__search *const *surfaces, size_t count,
                              const tg__correspondence_options *options);

/* Moves each of the mesh's vertices to the nearest place that faces its way. */
tg_status tg__lay_on_surface(tg_mesh *mesh, const tg__search *surface);

#endif
