cmake_minimum_required(VERSION 3.21)
project(Tomogauge VERSION 0.1.0 LANGUAGES C CXX
  DESCRIPTION "Measures how true a 3D model is to what was scanned")

option(TOMOGAUGE_SANITIZE "Build with AddressSanitizer and UndefinedBehaviorSanitizer" OFF)
if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()

include(Superbuild/dependencies.cmake)
if(TOMOGAUGE_SUPERBUILD)
  return()
endif()

set(CMAKE_C_STANDARD 11)
set(CMAKE_C_EXTENSIONS OFF)
set(CMAKE_CXX_STANDARD 17)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)

add_compile_options(-Wall -Wextra -Werror)
add_compile_definitions($<$<COMPILE_LANGUAGE:C>:_GNU_SOURCE>)
add_link_options(LINKER:--as-needed)
if(TOMOGAUGE_SANITIZE)
  add_compile_options(-fsanitize=address,undefined -fno-sanitize-recover=all)
  add_link_options(-fsanitize=address,undefined)
endif()

find_package(OpenMP REQUIRED COMPONENTS C)
find_package(PkgConfig REQUIRED)
pkg_check_modules(GLIB REQUIRED IMPORTED_TARGET glib-2.0>=2.70)
pkg_check_modules(JANSSON REQUIRED IMPORTED_TARGET jansson>=2.14)

add_subdirectory(Wrapping)
add_subdirectory(Source)
add_subdirectory(Applications)
include(Superbuild/packaging/install.cmake)

include(CTest)
if(BUILD_TESTING)
  add_subdirectory(Testing)
endif()
