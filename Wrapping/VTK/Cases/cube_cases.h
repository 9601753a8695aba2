/* VTK's table for marching cubes. The build copies it out, so that no surface waits for VTK to
 * load. */
#ifndef TGW_VTK_CASES_CUBE_CASES_H
#define TGW_VTK_CASES_CUBE_CASES_H

#include <stdint.h>

typedef struct tgw_cube_case {
    uint8_t triangle_count;
    uint8_t edges[5][3]; /* that each triangle's corners lie on, wound outwards */
} tgw_cube_case;

/* Bit n of the index is set if corner n is inside. Corners and edges are those of a vtkHexahedron.
 */
extern const tgw_cube_case TGW_CUBE_CASES[256];

#endif
