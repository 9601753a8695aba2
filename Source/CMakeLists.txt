find_package(PNG REQUIRED)
find_package(TIFF REQUIRED)
find_package(ZLIB REQUIRED)
find_library(DEFLATE_LIBRARY deflate REQUIRED)
find_library(CSV_LIBRARY csv REQUIRED)
find_path(CSV_INCLUDE_DIR csv.h REQUIRED)
pkg_check_modules(EXPAT REQUIRED IMPORTED_TARGET expat)
pkg_check_modules(ISAL REQUIRED IMPORTED_TARGET libisal)
pkg_check_modules(XXHASH REQUIRED IMPORTED_TARGET libxxhash)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.c)
file(GLOB reader_sources CONFIGURE_DEPENDS IO/Reader/*.c)
list(REMOVE_ITEM sources ${reader_sources})
add_library(tomogauge_objects OBJECT ${sources})
target_include_directories(tomogauge_objects PUBLIC . include ${PROJECT_SOURCE_DIR}/Wrapping)
target_include_directories(tomogauge_objects SYSTEM PRIVATE ${CSV_INCLUDE_DIR})
target_compile_definitions(tomogauge_objects PRIVATE
  TG_VERSION_TEXT="${PROJECT_VERSION}" TG_MODULES_FOLDER="${TOMOGAUGE_MODULES_FOLDER}")
# Nothing reads errno or floating-point traps, and honouring them keeps loops from vectorising.
target_compile_options(tomogauge_objects PRIVATE
  -fno-math-errno -fno-trapping-math -fno-semantic-interposition)
target_link_libraries(tomogauge_objects PUBLIC
  OpenMP::OpenMP_C PkgConfig::GLIB PkgConfig::JANSSON PkgConfig::XXHASH PNG::PNG ZLIB::ZLIB
  PkgConfig::EXPAT PkgConfig::ISAL ${CSV_LIBRARY} ${DEFLATE_LIBRARY} ${CMAKE_DL_LIBS} m)

add_library(tomogauge SHARED)
target_include_directories(tomogauge PUBLIC $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include>)
target_link_libraries(tomogauge PRIVATE tomogauge_objects tomogauge_wrapping)
add_dependencies(tomogauge tomogauge_modules)
target_link_options(tomogauge PRIVATE
  LINKER:--no-undefined LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
set_target_properties(tomogauge PROPERTIES
  VERSION ${PROJECT_VERSION} SOVERSION ${PROJECT_VERSION_MAJOR} LINKER_LANGUAGE CXX)

# The program in which readers that can abort are run. From an archive it takes only what it calls.
add_library(tomogauge_archive STATIC $<TARGET_OBJECTS:tomogauge_objects>
  $<TARGET_OBJECTS:tomogauge_wrapping> $<TARGET_OBJECTS:tomogauge_guard>)
add_executable(tomogauge_reader ${reader_sources})
target_include_directories(tomogauge_reader PRIVATE . include ${PROJECT_SOURCE_DIR}/Wrapping)
target_link_libraries(tomogauge_reader PRIVATE
  tomogauge_archive TIFF::TIFF $<TARGET_PROPERTY:tomogauge_objects,INTERFACE_LINK_LIBRARIES>)
set_target_properties(tomogauge_reader PROPERTIES
  OUTPUT_NAME tomogauge-reader LINKER_LANGUAGE CXX INSTALL_RPATH_USE_LINK_PATH ON
  RUNTIME_OUTPUT_DIRECTORY ${CMAKE_LIBRARY_OUTPUT_DIRECTORY}/${TOMOGAUGE_MODULES_FOLDER})
install(TARGETS tomogauge_reader DESTINATION ${CMAKE_INSTALL_LIBDIR}/${TOMOGAUGE_MODULES_FOLDER})
add_dependencies(tomogauge tomogauge_reader)

# Strict C11 forbids fused multiply-adds, of which these files' inner loops are made.
set_source_files_properties(Geometry/search.c Registration/ffd_solve.c
  Segmentation/cube.c Segmentation/deblur.c Segmentation/levels.c Segmentation/profiles.c Shape/cost.c
  Shape/gaps.c Shape/pca.c Shape/pose.c Shape/sphere_map.c Shape/warp.c
  PROPERTIES COMPILE_OPTIONS -ffp-contract=fast)
set_source_files_properties(IO/Volumes/header_nifti.c IO/Volumes/volume_write.c
  PROPERTIES INCLUDE_DIRECTORIES ${NIFTI_INCLUDE_DIR})
include(Report/assets.cmake)
# Instrumented, their loops over lanes take most of every test's time. One test for each compiles
# a fully instrumented copy.
if(TOMOGAUGE_SANITIZE)
  set_property(SOURCE Geometry/search.c Registration/rough.c Segmentation/cube.c
    Segmentation/deblur.c Segmentation/profiles.c Shape/pose.c Simulation/cone_beam.c
    Simulation/materials.c APPEND PROPERTY COMPILE_OPTIONS -O3 -fno-sanitize=all)
endif()
