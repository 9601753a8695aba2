#include "Segmentation/columns.h"

#include "Core/order.h"

/* Of a task: enough that a smoothed field wastes little on its rim. */
enum {
    TASK_ROWS = 32,
    TASK_SLICES = 16
};

tg__columns tg__columns_over(const tg_grid *grid, int64_t cell, int64_t step)
{
    tg__columns columns = {*grid, cell, .step = step};
    for (int axis = 0; axis < 3; axis++)
        columns.size[axis] = (int)((grid->size[axis] - 1) / (axis < 2 ? cell : step) + 1);
    return columns;
}

typedef struct averaging {
    float *means;
    const tg__columns *columns;
    const tg__field *field;
    int64_t rows, slices, tasks_across;
} averaging;

/* One step of one row of columns, from the `values` of `box`. */
TG_VECTORISED static void average_row(const averaging *job, float *restrict sums,
                                      const float *restrict values, const tg__box *box,
                                      int64_t first_y, int64_t first_z)
{
    const tg__columns *c = job->columns;
    int64_t width = c->grid.size[0], rows = 0;
    memset(sums, 0, width * sizeof *sums);
    for (int64_t z = first_z; z < MIN(first_z + c->step, box->high[2]); z++)
        for (int64_t y = first_y; y < MIN(first_y + c->cell, box->high[1]); y++, rows++) {
            const float *row =
                values + width * (y - box->low[1] + tg__box_width(box, 1) * (z - box->low[2]));
            for (int64_t x = 0; x < width; x++)
                sums[x] += row[x];
        }
    for (int64_t x = 0; x < c->size[0]; x++) {
        int64_t count = MIN(c->cell, width - x * c->cell);
        job->means[tg__column_place(c, x, first_y / c->cell, first_z / c->step)] =
            (float)(tg__sum(sums + x * c->cell, count) / (double)(count * rows));
    }
}

static tg_status average_some(size_t task, void *payload)
{
    const averaging *job = payload;
    const tg__columns *c = job->columns;
    int64_t width = c->grid.size[0], low_y = (int64_t)task % job->tasks_across * job->rows,
            low_z = (int64_t)task / job->tasks_across * job->slices;
    tg__box box = tg__box_grown(
        (tg__box){{0, low_y, low_z}, {width, low_y + job->rows, low_z + job->slices}}, 0, &c->grid);
    g_autofree float *sums = NULL;
    TG_ALLOCATE(sums, width + tg__box_voxels(&box));
    TG_TRY(job->field->fill(sums + width, &box, job->field->payload));
    for (int64_t z = low_z; z < box.high[2]; z += c->step)
        for (int64_t y = low_y; y < box.high[1]; y += c->cell)
            average_row(job, sums, sums + width, &box, y, z);
    return TG_OK;
}

tg_status tg__average_columns(float *means, const tg__columns *columns, const tg__field *field)
{
    const int64_t *size = columns->grid.size;
    averaging job = {.columns = columns,
                     .field = field,
                     .rows = MAX(TASK_ROWS / columns->cell, 1) * columns->cell,
                     .slices = MAX(TASK_SLICES / columns->step, 1) * columns->step};
    job.means = means;
    job.tasks_across = (size[1] - 1) / job.rows + 1;
    return tg__parallel("correcting", job.tasks_across * ((size[2] - 1) / job.slices + 1),
                        average_some, &job);
}

static void subtract_row(float *restrict values, const tg__columns *c, const float *restrict means,
                         float factor, int64_t y, int64_t z)
{
    tg__between rows = tg__bins_around(y, c->cell, c->size[1]),
                steps = tg__bins_around(z, c->step, c->size[2]);
    float v = rows.share, w = steps.share, before = 0;
    for (int64_t column = 0, x = 0; column <= c->size[0]; column++) {
        const float *near = means + tg__column_place(c, MIN(column, c->size[0] - 1), rows.below, 0),
                    *far = near + tg__column_place(c, 0, rows.above - rows.below, 0);
        float own = factor * ((1 - v) * ((1 - w) * near[steps.below] + w * near[steps.above]) +
                              v * ((1 - w) * far[steps.below] + w * far[steps.above]));
        float rise = column ? (own - before) / (float)c->cell : 0,
              centre = ((float)column + 0.5F) * (float)c->cell - 0.5F;
        for (; x < MIN(column * c->cell + c->cell / 2, c->grid.size[0]); x++)
            values[x] -= own + rise * ((float)x - centre);
        before = own;
    }
}

void tg__subtract_columns(float *values, const tg__box *box, const tg__columns *columns,
                          const float *means, float factor)
{
    for (int64_t z = box->low[2]; z < box->high[2]; z++)
        for (int64_t y = box->low[1]; y < box->high[1]; y++, values += columns->grid.size[0])
            subtract_row(values, columns, means, factor, y, z);
}
