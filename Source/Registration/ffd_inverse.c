/* The inverse of a deformation is no B-spline, so a finer one is fitted to pairs of points. */
#include "Registration/ffd.h"

enum {
    REFINEMENT = 2, /* of the inverse's cells, over the deformation's */
    MOST_CELLS = 64,
    SOLVER_STEPS = 40,
    MOST_FOCUS_POINTS = 20000
};

/* Of the box's diagonal: room for what lies just outside it. */
static const double MARGIN = 0.1;
/* Only enough to steer the control points that no pair reaches. */
static const double STIFFNESS = 1e-10;
/* The lattice of pairs weighs this much, against 1 for the surface. */
static const double LATTICE_WEIGHT = 0.3;

static void add_pair(GArray *pulls, const tg_ffd *ffd, tg__vec point, double weight)
{
    tg__pull pull = {.weight = (float)weight, .grip = 1};
    tg__store(pull.target, point);
    tg__ffd_move(&pull.rest, ffd, &pull.target, 1);
    g_array_append_val(pulls, pull);
}

tg_status tg__ffd_invert(tg_ffd **out, double *greatest_miss_mm, const tg_ffd *ffd,
                         const tg_mesh *focus)
{
    *out = NULL;
    g_autoptr(GArray) pulls = g_array_new(false, false, sizeof(tg__pull));
    size_t stride = focus->vertex_count / MOST_FOCUS_POINTS + 1;
    for (size_t v = 0; v < focus->vertex_count; v += stride)
        add_pair(pulls, ffd, tg__load(focus->vertices[v]),
                 (double)stride / (double)focus->vertex_count);
    guint on_focus = pulls->len;
    int cells[3];
    for (int axis = 0; axis < 3; axis++)
        cells[axis] = CLAMP(REFINEMENT * (ffd->size[axis] - 3), 8, MOST_CELLS);
    int nodes = (cells[0] + 1) * (cells[1] + 1) * (cells[2] + 1);
    for (int n = 0; n < nodes; n++) {
        tg__vec point = ffd->low;
        for (int axis = 0, rest = n; axis < 3; rest /= cells[axis++] + 1)
            point.at[axis] += ffd->extent_mm.at[axis] * (rest % (cells[axis] + 1)) / cells[axis];
        add_pair(pulls, ffd, point, LATTICE_WEIGHT / nodes);
    }

    const tg__pull *pairs = (tg__pull *)pulls->data;
    float corners[2][3] = {{INFINITY, INFINITY, INFINITY}, {-INFINITY, -INFINITY, -INFINITY}},
          margin = (float)(MARGIN * tg__length(ffd->extent_mm));
    for (guint i = 0; i < pulls->len; i++)
        for (int axis = 0; axis < 3; axis++) {
            corners[0][axis] = MIN(corners[0][axis], pairs[i].rest[axis] - margin);
            corners[1][axis] = MAX(corners[1][axis], pairs[i].rest[axis] + margin);
        }
    g_autoptr(tg_ffd) inverse = NULL;
    TG_TRY(tg__ffd_new(&inverse, corners, 2, (int[]){2, 2, 2}));
    for (int halvings = 2; halvings >= 0; halvings--) {
        int grid[3];
        for (int axis = 0; axis < 3; axis++)
            grid[axis] =
                (MIN((int)(cells[axis] * inverse->extent_mm.at[axis] / ffd->extent_mm.at[axis]),
                     MOST_CELLS) >>
                 halvings) +
                2;
        TG_TRY(tg__progress("inverting", 1 - (halvings + 1) / 3.0));
        TG_TRY(tg__ffd_regrid(inverse, grid));
        TG_TRY(tg__ffd_solve(inverse, pairs, pulls->len, STIFFNESS, SOLVER_STEPS));
    }
    *greatest_miss_mm = 0;
    for (guint i = 0; i < on_focus; i++) {
        tg__pull pair = pairs[i];
        tg__ffd_move(&pair.rest, inverse, &pair.rest, 1);
        *greatest_miss_mm =
            fmax(*greatest_miss_mm, tg__distance(tg__load(pair.rest), tg__load(pair.target)));
    }
    *out = g_steal_pointer(&inverse);
    return TG_OK;
}
