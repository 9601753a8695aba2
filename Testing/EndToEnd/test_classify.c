#include "textures.h"

#include "Classification/apply.h"
#include "Geometry/bodies.h"

#define WEEK1 "pair/week1.nrrd pair/week1-labels.nrrd"

static json_t *implant_model(void)
{
    static json_t *facts;
    if (!facts) {
        assert_exits(0, "tomogauge phantom implant --width 72 --out pair");
        facts = parse_json(assert_exits(0, "tomogauge classify train " WEEK1
                                           " --sample 0.04 --trees 24 --json --out implant")
                               .out);
    }
    return facts;
}

static double overlap_of_files(const char *first, const char *second, int64_t label)
{
    g_autoptr(tg_volume) a = volume_at(first), b = volume_at(second);
    return jaccard_of(a, b, label);
}

TEST(a_model_carries_over_to_the_next_scan)
{
    json_t *facts = implant_model();
    assert_between(number_at(facts, "classes.2.held_out_jaccard"), 0.65, 0.97);
    assert_between(number_at(facts, "held_out_accuracy"), 0.95, 1);
    assert_exits(0, "tomogauge classify apply implant pair/week4.nrrd --probabilities "
                    "--uncertainty --connected 2 --out next.nii.gz");
    assert_between(overlap_of_files("next.nii.gz", "pair/week4-labels.nrrd", 1), 0.93, 1);
    assert_between(overlap_of_files("next.nii.gz", "pair/week4-labels.nrrd", 2), 0.68, 1);

    g_autoptr(tg_volume) labels = volume_at("next.nii.gz"),
                         doubt = volume_at("next-uncertainty.nii.gz");
    g_autoptr(tg_volume) a = volume_at("next-probability-0.nii.gz"),
                         b = volume_at("next-probability-1.nii.gz"),
                         c = volume_at("next-probability-2.nii.gz");
    for (int64_t i = 0; i < tg__grid_voxels(&labels->grid); i += 7) {
        double x = ((float *)a->voxels)[i], y = ((float *)b->voxels)[i],
               z = ((float *)c->voxels)[i];
        double most = fmax(x, fmax(y, z)), next = 1 - most - fmin(x, fmin(y, z));
        assert_near(x + y + z, 1, 1e-5);
        assert_near(((float *)doubt->voxels)[i], 1 - most + next, 1e-5);
    }
    g_autoptr(tg__mask) implant = NULL;
    g_autoptr(tg__bodies) bodies = NULL;
    assert_ok(tg__mask_of_value(&implant, labels, 2));
    assert_ok(tg__bodies_find(&bodies, implant));
    assert_int_equal(bodies->count, 1);
}

TEST(neither_memory_nor_threads_change_a_bit)
{
    implant_model();
    assert_exits(0, "tomogauge classify train " WEEK1
                    " --sample 0.04 --trees 24 --threads 1 --out serial");
    assert_exits(0, "cmp serial implant");
    g_autoptr(tg_classifier) classifier = NULL;
    g_autoptr(tg_volume) scan = volume_at("pair/week4.nrrd");
    g_auto(tg_classification) whole = {0}, tiled = {0};
    assert_ok(tg_classifier_read(&classifier, "implant"));
    classifier->facts.smoothing_mm = 0.04;
    tg_classify_options options = {.version = TG_CLASSIFY_OPTIONS_VERSION, .probabilities = true};
    assert_ok(tg_classify(&whole, classifier, scan, &options));
    /* The least memory that is allowed makes the thinnest slabs. */
    for (options.memory_mb = 50; tg_classify(&tiled, classifier, scan, &options) != TG_OK;
         options.memory_mb += 0.02)
        assert_contains(tg_last_error(), "raise `memory`");
    size_t count = tg__grid_voxels(&scan->grid);
    assert_memory_equal(whole.labels->voxels, tiled.labels->voxels, count);
    assert_memory_equal(whole.probabilities[2]->voxels, tiled.probabilities[2]->voxels,
                        count * sizeof(float));
}

TEST(the_direction_of_fibres_tells_them_apart)
{
    tg_volume *scans[5], *labels[5];
    tg_labelled_scan examples[5];
    for (int i = 0; i < 5; i++) {
        woven_scan(&scans[i], &labels[i], 48, i + 1);
        examples[i] = (tg_labelled_scan){.scan = scans[i], .labels = labels[i]};
    }
    tg_train_options options;
    tg_train_options_init(&options);
    options.sample_share = 0.02;
    options.trees = 12;
    for (int direction = 0; direction < 2; direction++) {
        g_autoptr(tg_classifier) classifier = NULL;
        g_auto(tg_classification) result = {0};
        options.direction = direction;
        assert_ok(tg_classifier_train(&classifier, examples, 4, &options));
        assert_ok(tg_classify(&result, classifier, scans[4], NULL));
        double found = jaccard_of(result.labels, labels[4], 2);
        assert_between(found, direction ? 0.85 : 0, direction ? 1 : 0.6);
        assert_near(tg_classifier_describe(classifier)->held_out_jaccard[1], found,
                    direction ? 0.05 : 0.25);
    }
    for (int i = 0; i < 5; i++) {
        tg_volume_free(scans[i]);
        tg_volume_free(labels[i]);
    }
}

/* Strokes well inside each class, on a few slices. With `joined`, the implant has only one. */
static tg_volume *scribbles_of(const tg_volume *truth, bool joined)
{
    tg_volume *marks;
    assert_ok(tg_volume_new(&marks, &truth->grid, TG_UINT8));
    const int64_t *size = truth->grid.size;
    memset(marks->voxels, 9, tg__grid_voxels(&truth->grid));
    for (int k = 0; k < 3; k++) {
        g_autoptr(tg__mask) inner = NULL;
        assert_ok(tg__mask_of_value(&inner, truth, k));
        assert_ok(tg__mask_erode(inner, k == 2 ? 1 : 2, false));
        for (int64_t i = 0; i < tg__grid_voxels(&truth->grid); i++) {
            int64_t x = i % size[0], y = i / size[0] % size[1], z = i / size[0] / size[1];
            bool on_stroke =
                k == 2 && joined ? z == size[2] / 2 && y == size[1] / 2 : z % 8 == 4 && y % 12 < 3;
            if (on_stroke &&
                (tg__mask_get(inner, x, y, z) || (k == 2 && joined && llabs(x - size[0] / 2) < 8)))
                ((uint8_t *)marks->voxels)[i] = (uint8_t)k;
        }
    }
    return marks;
}

TEST(scribbles_do_not_flatter_the_held_out_accuracy)
{
    implant_model();
    g_autoptr(tg_volume) scan = volume_at("pair/week1.nrrd"),
                         truth = volume_at("pair/week1-labels.nrrd");
    tg_train_options options;
    tg_train_options_init(&options);
    options.has_unlabelled = true;
    options.unlabelled = 9;
    options.trees = 16;
    for (int joined = 0; joined < 2; joined++) {
        g_autoptr(tg_volume) marks = scribbles_of(truth, joined);
        g_autoptr(tg_classifier) classifier = NULL;
        g_auto(tg_classification) result = {0};
        assert_ok(tg_classifier_train(
            &classifier, &(tg_labelled_scan){.scan = scan, .labels = marks}, 1, &options));
        const double *held_out = tg_classifier_describe(classifier)->held_out_jaccard;
        if (joined) {
            assert_true(isnan(held_out[2])); /* one stroke cannot be both learned and tested */
            continue;
        }
        assert_ok(tg_classify(&result, classifier, scan, NULL));
        for (int k = 0; k < 3; k++)
            assert_between(held_out[k] - jaccard_of(result.labels, truth, k), -0.25, 0.05);
    }
}

/* As an editor saves them: 0 where nothing is painted, and cropped to what is. */
TEST(scribbles_on_a_cropped_grid_are_enough)
{
    implant_model();
    g_autoptr(tg_volume) truth = volume_at("pair/week1-labels.nrrd"), strokes = NULL;
    tg__box box = {{2, 4, 8}, {70, 69, 53}};
    tg_grid grid = tg__grid_cropped(&truth->grid, &box);
    assert_ok(tg_volume_new(&strokes, &grid, TG_INT16));
    for (int64_t z = box.low[2]; z < box.high[2]; z += 7)
        for (int64_t y = box.low[1]; y < box.high[1]; y += 8)
            for (int64_t x = box.low[0]; x < box.high[0]; x++)
                ((int16_t *)strokes->voxels)[tg__box_index(&box, x, y, z)] =
                    (int16_t)(300 +
                              ((uint8_t *)truth->voxels)[tg__voxel_index(&truth->grid, x, y, z)]);
    assert_ok(tg_volume_write(strokes, "strokes.nrrd"));
    assert_contains(assert_exits(0, "tomogauge classify train pair/week1.nrrd strokes.nrrd "
                                    "--unlabelled 0 --trees 12 --out few")
                        .out,
                    "  302 ");
    assert_exits(0, "tomogauge classify apply few pair/week1.nrrd pair/week4.nrrd --out both");
    assert_true(exists("both/week4.nrrd"));
    g_autoptr(tg_volume) found = volume_at("both/week1.nrrd");
    for (int64_t i = 0; i < tg__grid_voxels(&found->grid); i++) {
        float value;
        tg__volume_load(&value, found, i, 1);
        value -= 300;
        tg__volume_store(found, i, 1, &value);
    }
    assert_between(jaccard_of(found, truth, 2), 0.7, 1);

    strokes->grid.origin_mm[0] += 1.5;
    assert_ok(tg_volume_write(strokes, "astray.nrrd"));
    assert_contains(
        assert_exits(1, "tomogauge classify train pair/week1.nrrd astray.nrrd --out no").err,
        "do not lie on the scan");
}

TEST(a_model_is_a_method)
{
    implant_model();
    assert_exits(0, "tomogauge classify apply implant pair/week1.nrrd --out all.nrrd");
    assert_contains(
        assert_exits(
            0, "tomogauge segment pair/week1.nrrd --model implant --model-label 2 --out plug.nrrd")
            .out,
        "classifier: volume");
    json_t *scores = parse_json(assert_exits(0, "tomogauge metrics all.nrrd plug.nrrd --json").out);
    g_autoptr(tg_volume) all = volume_at("all.nrrd");
    g_autoptr(tg__mask) plug = NULL;
    assert_ok(tg__mask_of_value(&plug, all, 2));
    assert_near(number_at(scores, "voxel.true_positives"), (double)tg__mask_count(plug), 2);
    assert_contains(
        assert_exits(
            2, "tomogauge segment pair/week1.nrrd --model implant --model-label 9 --out x.nrrd")
            .err,
        "labels are 0 1 2");

    assert_exits(0, "tomogauge phantom face --width 64 --out face");
    assert_exits(0, "tomogauge segment face/dicom --out face.nrrd");
    assert_exits(
        0, "tomogauge classify train face/dicom face.nrrd --sample 0.05 --trees 8 --out part");
    assert_exits(0, "tomogauge evaluate face/dicom --reference face/reference.stl --model part "
                    "--methods classifier,otsu --out judged");
    json_t *results = read_json("judged/results.json");
    assert_between(number_at(results, "methods.classifier.voxel.dice"), 0.98, 1);
    assert_between(number_at(results, "methods.classifier.surface.mean_distance_mm"), 0, 0.2);
}

TEST(format_1_opens_and_damage_is_refused)
{
    const char *sample = TEST_SOURCE_DIR "/Data/classifier-format-1.model";
    assert_exits(0, "tomogauge phantom implant --width 48 --out small");
    assert_exits(0, "tomogauge classify apply '%s' small/week1.nrrd --out old.nrrd", sample);
    assert_near(overlap_of_files("old.nrrd", "small/week1-labels.nrrd", 2), 0.786, 0.003);

    g_autofree char *bytes = NULL;
    gsize size;
    tg_classifier *classifier;
    assert_true(g_file_get_contents(sample, &bytes, &size, NULL));
    for (gsize at = 0; at < size; at += at < 60 ? 1 : 97) {
        bytes[at] ^= 4;
        assert_ok(tg__write_bytes("flipped", bytes, size));
        bytes[at] ^= 4;
        assert_fails(tg_classifier_read(&classifier, "flipped"), TG_ERROR_INPUT,
                     at == 21 ? "format 5" : "classifier");
        assert_ok(tg__write_bytes("short", bytes, at));
        assert_int_equal(tg_classifier_read(&classifier, "short"), TG_ERROR_INPUT);
    }
    assert_ok(tg_classifier_read(&classifier, sample));
    g_array_index(classifier->nodes, tg__tree_node, 0).link &= 0xff;
    assert_ok(tg_classifier_write(classifier, "looped"));
    tg_classifier_free(classifier);
    assert_fails(tg_classifier_read(&classifier, "looped"), TG_ERROR_INPUT, "damaged");
}

TEST(slips_are_explained)
{
    implant_model();
    assert_contains(
        assert_exits(1, "tomogauge classify train pair/week1-labels.nrrd pair/week1.nrrd --out no")
            .err,
        "give the scan first");
    assert_contains(
        assert_exits(2, "tomogauge classify train " WEEK1 " pair/week4.nrrd --out no").err,
        "followed by its labels");
    assert_contains(assert_exits(2, "tomogauge classify train " WEEK1 " --sample 5 --out no").err,
                    "--sample");
    assert_contains(
        assert_exits(1,
                     "tomogauge classify apply implant pair/week1.nrrd --spacing 1 --out no.nrrd")
            .err,
        "check --spacing");
    assert_contains(
        assert_exits(1, "tomogauge classify apply pair/week1.nrrd implant --out no.nrrd").err,
        "not a classifier");
    assert_false(exists("no") || exists("no.nrrd"));
}

TEST(each_of_the_papers_learners_is_stored_and_applied)
{
    implant_model();
    for (tg_learner learner = TG_LEARNER_BAYES; tg_learner_name(learner); learner++) {
        assert_exits(0, "tomogauge classify train " WEEK1 " --learner %s --sample 0.01 --out paper",
                     tg_learner_name(learner));
        assert_exits(0, "tomogauge classify apply paper pair/week1.nrrd --out paper.nrrd");
        assert_between(overlap_of_files("paper.nrrd", "pair/week1-labels.nrrd", 1), 0.8, 1);
    }
}

TEST(renderings_are_written_or_refused_with_a_reason)
{
    implant_model();
    write_text("bone.csv",
               "\xEF\xBB\xBFValue;Color;Opacity\r\n-500;#000000;0\r\n0;#e3d5bd;0,5\r\n");
    assert_exits(
        0, "tomogauge render pair/week1.nrrd --size 64 --transfer bone.csv --cut --out a.png");
    assert_exits(0, "tomogauge render pair/week1.nrrd --size 64 --material 0,e3d5bd,0.5 --material "
                    "-500,#000000,0 --cut --threads 1 --out b.png");
    assert_exits(0, "cmp a.png b.png");
    assert_exits(
        0, "tomogauge render pair/week1-labels.nrrd --classes --size 32 --turntable 3 --out turn");
    assert_true(exists("turn/frame-003.png") && exists("turn/report.html"));
    assert_contains(
        assert_exits(
            1, "tomogauge render pair/week1-labels.nrrd --classes --material 9,#ff0000 --out c.png")
            .err,
        "nothing in it shows");
    assert_contains(
        assert_exits(2, "tomogauge render pair/week1.nrrd --material 9,red --out c.png").err,
        "#RRGGBB");
}

RUN_TESTS(cmocka_unit_test(a_model_carries_over_to_the_next_scan),
          cmocka_unit_test(neither_memory_nor_threads_change_a_bit),
          cmocka_unit_test(the_direction_of_fibres_tells_them_apart),
          cmocka_unit_test(scribbles_do_not_flatter_the_held_out_accuracy),
          cmocka_unit_test(scribbles_on_a_cropped_grid_are_enough),
          cmocka_unit_test(a_model_is_a_method),
          cmocka_unit_test(format_1_opens_and_damage_is_refused),
          cmocka_unit_test(slips_are_explained),
          cmocka_unit_test(each_of_the_papers_learners_is_stored_and_applied),
          cmocka_unit_test(renderings_are_written_or_refused_with_a_reason))
