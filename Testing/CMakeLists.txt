# Each test_*.c is one CTest test. Its name sets its labels:
#   test_real_*      real-data    reads the data beside the checkout; skipped when that is absent
#   test_system_*    unsanitized  drives servers, installers or a browser
#   benchmark_*      benchmark    prints timings, judges none
#   study_*          study        reproduces a paper's experiment
find_package(TIFF REQUIRED)
pkg_check_modules(CMOCKA REQUIRED IMPORTED_TARGET cmocka)
set(TOMOGAUGE_REAL_DATA ${PROJECT_SOURCE_DIR}/../shared/data CACHE PATH "Real scans and meshes")

# The library again with its internals visible, and what tests share.
file(GLOB support_files CONFIGURE_DEPENDS Support/*.c)
add_library(tomogauge_testing SHARED ${support_files})
target_include_directories(tomogauge_testing PUBLIC Support)
target_link_libraries(tomogauge_testing
  PUBLIC tomogauge_objects PkgConfig::CMOCKA TIFF::TIFF PRIVATE tomogauge_wrapping)
target_compile_definitions(tomogauge_testing PUBLIC
  $<$<BOOL:${LIB3MF_FOUND}>:TGW_HAS_LIB3MF>
  TEST_PROGRAM="$<TARGET_FILE:tomogauge_program>"
  TEST_SOURCE_DIR="${PROJECT_SOURCE_DIR}"
  TEST_BUILD_DIR="${PROJECT_BINARY_DIR}"
  TEST_REAL_DATA="${TOMOGAUGE_REAL_DATA}")
set_target_properties(tomogauge_testing PROPERTIES LINKER_LANGUAGE CXX)

file(GLOB_RECURSE test_files CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR}
  test_*.c benchmark_*.c study_*.c)
foreach(test_file IN LISTS test_files)
  string(REGEX REPLACE "(test_|\\.c$)" "" name ${test_file})
  string(REPLACE "/" "." name ${name})
  add_executable(${name} ${test_file})
  target_link_libraries(${name} PRIVATE tomogauge_testing)
  set_target_properties(${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
  add_dependencies(${name} tomogauge_program)
  add_test(NAME ${name} COMMAND ${name})
  # GCC 12's sanitizer misreads the thread-local blocks of loaded modules, and crashes on them.
  set_tests_properties(${name} PROPERTIES SKIP_RETURN_CODE 77 TIMEOUT 600 ENVIRONMENT
    "GOMP_SPINCOUNT=2000;ASAN_OPTIONS=intercept_tls_get_addr=0;LSAN_OPTIONS=print_suppressions=0:suppressions=${CMAKE_CURRENT_SOURCE_DIR}/Support/leaks.supp")
  if(test_file MATCHES "_real_")
    set_property(TEST ${name} APPEND PROPERTY LABELS real-data)
  endif()
  if(test_file MATCHES "_(real|system)_")
    set_property(TEST ${name} APPEND PROPERTY LABELS unsanitized)
  endif()
  if(test_file MATCHES "/(benchmark|study)_")
    set_property(TEST ${name} APPEND PROPERTY LABELS ${CMAKE_MATCH_1})
    set_tests_properties(${name} PROPERTIES RUN_SERIAL ON TIMEOUT 3600)
  endif()
endforeach()
# The longest start first, so that no core waits for one at the end.
set_tests_properties(EndToEnd.system_clone EndToEnd.system_evaluate_report Unit.Jobs.evaluate_measures
  Unit.Jobs.evaluate_pairs Unit.Jobs.evaluate_physics Unit.Jobs.evaluate_verdict
  Unit.Registration.rigid Unit.Segmentation.methods PROPERTIES COST 100)
if(TOMOGAUGE_SANITIZE)
  target_sources(Unit.Geometry.search PRIVATE ../Source/Geometry/search.c)
  target_sources(Unit.Registration.rigid PRIVATE ../Source/Registration/rough.c)
  target_sources(Unit.Segmentation.methods PRIVATE ../Source/Segmentation/cube.c
    ../Source/Segmentation/deblur.c ../Source/Segmentation/profiles.c)
  target_sources(Unit.Simulation.cone_beam PRIVATE ../Source/Simulation/cone_beam.c
    ../Source/Simulation/materials.c)
  target_sources(EndToEnd.shape PRIVATE ../Source/Shape/pose.c)
endif()
