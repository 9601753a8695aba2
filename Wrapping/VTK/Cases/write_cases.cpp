// Prints the C source of TGW_CUBE_CASES.
#include <vtkMarchingCubesTriangleCases.h>

#include <cstdio>

int main()
{
    std::puts("#include \"VTK/Cases/cube_cases.h\"\nconst tgw_cube_case TGW_CUBE_CASES[256] = {");
    for (int index = 0; index < 256; index++) {
        const auto *edges = vtkMarchingCubesTriangleCases::GetCases()[index].edges;
        int count = 0;
        while (edges[count] >= 0)
            count += 3;
        std::printf("{%d, {%s", count / 3, count ? "" : "{0}");
        for (int i = 0; i < count; i += 3)
            std::printf("{%d, %d, %d}, ", edges[i], edges[i + 1], edges[i + 2]);
        std::puts("}},");
    }
    std::puts("};");
    return std::fflush(stdout);
}
