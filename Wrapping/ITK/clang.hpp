// Debian's ITK 5.2 knows only the compiler that built it. This lets Clang and its tools pass as GCC
// for that one header. The build includes it before every shim.
#pragma once

#if defined(__clang__) && __has_include(<itk_compiler_detection.h>)
#pragma push_macro("__clang__")
#pragma push_macro("__GNUC__")
#undef __clang__
#undef __GNUC__
#define __GNUC__ 12
#include <itk_compiler_detection.h>
#pragma pop_macro("__GNUC__")
#pragma pop_macro("__clang__")
#endif
