#include "Simulation/materials.h"

const char *const TG__MATERIAL_NAMES[] = {"none",      "air",      "foam",  "resin",  "bone",
                                          "aluminium", "titanium", "steel", "copper", NULL};

static const double LOW_KEV = 30, HIGH_KEV = 100, LEAST_KEV = 15, ELECTRON_KEV = 511;

/* Density in g/cm³, and mass attenuation in cm²/g at the two energies. */
static const struct {
    double density, at_low, at_high;
    tg__tube tube;
} MATERIALS[TG_SUBSTANCE_COUNT] = {[TG_SUBSTANCE_FOAM] = {0.04, 0.264, 0.162, {40, 0.01}},
                                   [TG_SUBSTANCE_RESIN] = {1.18, 0.303, 0.164, {60, 0.02}},
                                   [TG_SUBSTANCE_BONE] = {1.92, 1.331, 0.186, {90, 0.1}},
                                   [TG_SUBSTANCE_ALUMINIUM] = {2.70, 1.128, 0.170, {110, 0.2}},
                                   [TG_SUBSTANCE_TITANIUM] = {4.43, 4.972, 0.272, {170, 0.6}},
                                   [TG_SUBSTANCE_STEEL] = {7.87, 8.176, 0.372, {225, 1.2}},
                                   [TG_SUBSTANCE_COPPER] = {8.96, 10.92, 0.458, {225, 2}}};

tg__tube tg__tube_for(tg_substance material)
{
    return MATERIALS[material].tube;
}

static double photoelectric(double kev)
{
    return pow(kev / LOW_KEV, -3);
}

static double compton(double kev)
{
    double k = kev / ELECTRON_KEV, logarithm = log(1 + 2 * k);
    return (1 + k) / (k * k) * (2 * (1 + k) / (1 + 2 * k) - logarithm / k) + logarithm / (2 * k) -
           (1 + 3 * k) / pow(1 + 2 * k, 2);
}

static double attenuation_per_mm(tg_substance material, double kev)
{
    double low = MATERIALS[material].at_low, high = MATERIALS[material].at_high;
    double determinant =
        photoelectric(LOW_KEV) * compton(HIGH_KEV) - photoelectric(HIGH_KEV) * compton(LOW_KEV);
    double absorbed = (low * compton(HIGH_KEV) - high * compton(LOW_KEV)) / determinant,
           scattered =
               (high * photoelectric(LOW_KEV) - low * photoelectric(HIGH_KEV)) / determinant;
    return MATERIALS[material].density *
           (absorbed * photoelectric(kev) + scattered * compton(kev)) / 10;
}

tg__spectrum tg__spectrum_of(tg__tube tube)
{
    tg__spectrum spectrum;
    float total = 0;
    for (int n = 0; n < TG__ENERGIES; n++) {
        double kev = LEAST_KEV + (tube.kilovolts - LEAST_KEV) * (n + 0.5) / TG__ENERGIES;
        for (tg_substance material = 0; material < TG_SUBSTANCE_COUNT; material++)
            spectrum.per_mm[material][n] = (float)attenuation_per_mm(material, kev);
        total += spectrum.shares[n] =
            (float)((tube.kilovolts - kev) *
                    exp(-tube.filter_mm * spectrum.per_mm[TG_SUBSTANCE_COPPER][n]));
    }
    for (int n = 0; n < TG__ENERGIES; n++)
        spectrum.shares[n] /= total;
    return spectrum;
}

TG_VECTORISED float tg__transmission(const tg__spectrum *spectrum,
                                     const float lengths_mm[TG_SUBSTANCE_COUNT])
{
    float depths[TG__ENERGIES] = {0}, sum = 0;
    for (int material = 0; material < TG_SUBSTANCE_COUNT; material++)
        for (int n = 0; lengths_mm[material] > 0 && n < TG__ENERGIES; n++)
            depths[n] += lengths_mm[material] * spectrum->per_mm[material][n];
#pragma omp simd reduction(+ : sum)
    for (int n = 0; n < TG__ENERGIES; n++) {
        /* exp(-depth) as a series for a 64th of it, squared six times: libm's does not vectorise.
         */
        float x = MIN(depths[n], 30) / 64;
        float passed = 1 - x * (1 - x / 2 * (1 - x / 3 * (1 - x / 4 * (1 - x / 5))));
#pragma GCC unroll 6
        for (int squaring = 0; squaring < 6; squaring++)
            passed *= passed;
        sum += spectrum->shares[n] * passed;
    }
    return sum;
}
