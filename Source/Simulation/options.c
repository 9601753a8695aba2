/* The options of a simulated scan. */
#include "Core/options.h"
#include "Simulation/materials.h"

#define FIELD(field) TG__FIELD(tg_phantom_options, field)

static const tg__option_row ROWS[] = {
    {"seed", "N", "Draws the pose, the noise and the faults (default: 1)", FIELD(seed)},
    {"width", "VOXELS", "Across the field (default: 256)", FIELD(width), .least = 16, .most = 2048},
    {"voxel", "MM", "Voxel size (default: so that the part fits)", FIELD(voxel_mm), .most = 1000},
    {"blur", "VOXELS", "Sigma of the blur (default: 0.8)", FIELD(blur_voxels), .most = 16},
    {"offset", "MM", "Print the part this much too large on every side", FIELD(offset_mm),
     .least = -10, .most = 10},
    {"scale", "FACTOR", "Print it at this scale; 0.99 is 1% shrinkage", FIELD(scale), .least = 0.5,
     .most = 2},
    {"holder", NULL, "Rest the part on a bed; with --material, on a post", FIELD(holder)},
    {"padding", NULL, "Pad outside a round field", FIELD(padding)},
    {"noise", "HU", "With no --material: SD of the noise; the contrast is 1150 (default: 60)",
     FIELD(noise_hu), .most = 5000},
    {"shading", "SHARE", "With no --material: change of contrast from centre to edge",
     FIELD(shading), .most = 0.6},
    {"material", "NAME",
     "Project and reconstruct a part of foam, resin, bone, aluminium, titanium, steel or copper",
     FIELD(material), .choices = TG__MATERIAL_NAMES},
    {"kv", "KILOVOLTS", "The tube's voltage (default: to suit the material)", FIELD(kilovolts),
     .least = 25, .most = 600},
    {"filter", "MM", "Copper in the beam (default: to suit the material)", FIELD(filter_mm),
     .most = 20},
    {"photons", "N", "For each pixel and view, in air (default: 30000)", FIELD(photons),
     .least = 100, .most = 1e12},
    {"rings", "SHARE", "SD of the pixels' gains (default: 0.0015)", FIELD(rings), .most = 0.1},
    {"cone", "DEGREES", "The cone's full angle (default: 12)", FIELD(cone_degrees), .least = 0.1,
     .most = 40},
    {"foam", NULL, "Bed the lower half of the part in foam", FIELD(foam)},
    {"insert-material", "NAME", "Of the inserts; air takes material away (default: steel)",
     FIELD(insert_material), .choices = TG__MATERIAL_NAMES},
    {"pores", "N", "Round pores at random places", FIELD(pores), .most = 2000},
    {"pore-size", "MM", "Their diameter (default: 0.8)", FIELD(pore_mm), .most = 1000,
     .above_least = true},
    {"crack", "MM", "A flat crack of this width, at a random place", FIELD(crack_mm), .most = 100},
    {0}};

const tg_option_table *tg_phantom_option_table(void)
{
    static const tg_phantom_options DEFAULTS = {TG_PHANTOM_OPTIONS_VERSION,
                                                .seed = 1,
                                                .width = 256,
                                                .blur_voxels = 0.8,
                                                .noise_hu = 60,
                                                .scale = 1,
                                                .filter_mm = NAN,
                                                .photons = 30000,
                                                .rings = 0.0015,
                                                .cone_degrees = 12,
                                                .insert_material = TG_SUBSTANCE_STEEL,
                                                .pore_mm = 0.8};
    static const tg_option_table TABLE = {"tg_phantom_options",
                                          &DEFAULTS,
                                          {offsetof(tg_phantom_options, material), sizeof DEFAULTS},
                                          .rows = ROWS};
    return &TABLE;
}

void(tg_phantom_options_init)(tg_phantom_options *options)
{
    tg_options_init(options, 1, tg_phantom_option_table());
}
