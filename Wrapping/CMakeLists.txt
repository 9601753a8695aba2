include(modules.cmake)
set(CMAKE_MESSAGE_LOG_LEVEL NOTICE) # GDCM lists every optional tool that is not installed
find_package(Eigen3 REQUIRED NO_MODULE)
find_package(ITK 5.2 REQUIRED COMPONENTS ${TOMOGAUGE_ITK_MODULES})
if(NOT TARGET gdcmMSFF) # some builds of ITK bring their own
  find_package(GDCM REQUIRED)
endif()
find_path(NIFTI_INCLUDE_DIR nifti1.h HINTS ${ITK_INCLUDE_DIRS} PATH_SUFFIXES nifti REQUIRED)
find_package(VTK 9.1 REQUIRED COMPONENTS ${TOMOGAUGE_VTK_MODULES})

include_directories(. ${PROJECT_SOURCE_DIR}/Source/include)
# The shims span releases, and what the oldest needs the newest may call deprecated.
add_compile_options(-Wno-deprecated-declarations)
add_library(tomogauge_guard OBJECT guard.cpp)
add_library(tomogauge_caller OBJECT caller.cpp)

add_executable(write_cube_cases VTK/Cases/write_cases.cpp)
target_link_libraries(write_cube_cases PRIVATE VTK::CommonDataModel)
set_target_properties(write_cube_cases PROPERTIES RUNTIME_OUTPUT_DIRECTORY .)
add_custom_command(OUTPUT cube_cases.c COMMAND write_cube_cases > cube_cases.c
  DEPENDS write_cube_cases)

# The shims that need no library at run time are part of libtomogauge.
file(GLOB shims CONFIGURE_DEPENDS Eigen/*.cpp)
add_library(tomogauge_wrapping OBJECT numbers.cpp cube_cases.c ${shims})
target_link_libraries(tomogauge_wrapping
  PRIVATE Eigen3::Eigen INTERFACE $<TARGET_OBJECTS:tomogauge_guard>)

# The others are modules, which Source/Core/libraries.c loads from beside libtomogauge.
function(add_module name patterns)
  file(GLOB shims CONFIGURE_DEPENDS ${patterns})
  add_library(module_${name} MODULE ${shims})
  target_link_libraries(module_${name} PRIVATE tomogauge_guard tomogauge_caller ${ARGN})
  target_link_options(module_${name} PRIVATE
    LINKER:--no-undefined LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
  set_target_properties(module_${name} PROPERTIES
    PREFIX "" OUTPUT_NAME ${name} INSTALL_RPATH_USE_LINK_PATH ON
    LIBRARY_OUTPUT_DIRECTORY ${CMAKE_LIBRARY_OUTPUT_DIRECTORY}/${TOMOGAUGE_MODULES_FOLDER})
  install(TARGETS module_${name} DESTINATION ${CMAKE_INSTALL_LIBDIR}/${TOMOGAUGE_MODULES_FOLDER})
  add_dependencies(tomogauge_modules module_${name})
endfunction()

add_custom_target(tomogauge_modules)
# The codecs bring GDCM's dictionary, which takes most of its start-up time.
add_module(GDCM "GDCM/setup.cpp;GDCM/reading.cpp;GDCM/writing.cpp" gdcmDSED gdcmCommon)
add_module(GDCM-codecs "GDCM/setup.cpp;GDCM/decoding.cpp" gdcmMSFF)
add_module(VTK VTK/*.cpp ${VTK_LIBRARIES})
add_module(ITK ITK/*.cpp ${ITK_LIBRARIES})
add_module(ITK-meshes ITK/Meshes/*.cpp ${ITK_LIBRARIES})
pkg_check_modules(LIBZIP REQUIRED IMPORTED_TARGET libzip)
add_module(3MF 3MF/*.cpp PkgConfig::LIBZIP)
foreach(name IN ITEMS ITK ITK-meshes)
  target_compile_options(module_${name} PRIVATE -include ${CMAKE_CURRENT_SOURCE_DIR}/ITK/clang.hpp)
endforeach()
foreach(name IN ITEMS ITK ITK-meshes GDCM GDCM-codecs) # ITK's own GDCM has its headers among ITK's
  target_include_directories(module_${name} SYSTEM PRIVATE ${ITK_INCLUDE_DIRS})
endforeach()

# Optional, as not every distribution has release 1, whose interface release 2 replaced.
pkg_check_modules(LIB3MF lib3MF<2)
if(LIB3MF_FOUND)
  find_library(LIB3MF_LIBRARY 3MF HINTS ${LIB3MF_LIBRARY_DIRS} REQUIRED)
  target_link_libraries(module_3MF PRIVATE ${LIB3MF_LIBRARY})
  target_include_directories(module_3MF SYSTEM PRIVATE ${LIB3MF_INCLUDE_DIRS})
  target_compile_definitions(module_3MF PRIVATE TGW_HAS_LIB3MF)
else()
  message(WARNING "lib3mf 1.8 was not found: this build will not write 3MF files")
endif()

# Open CASCADE's CMake package would ask for its viewers' libraries too. Release 7.8 renamed TKSTEP.
find_path(OCCT_INCLUDE_DIR STEPControl_Reader.hxx PATH_SUFFIXES opencascade REQUIRED)
find_library(OCCT_STEP_LIBRARY NAMES TKDESTEP TKSTEP REQUIRED)
add_module(OCCT OCCT/*.cpp ${OCCT_STEP_LIBRARY})
target_include_directories(module_OCCT SYSTEM PRIVATE ${OCCT_INCLUDE_DIR})
foreach(part IN ITEMS TKXSBase TKMesh TKTopAlgo TKBRep TKGeomBase TKG3d TKG2d TKMath TKernel)
  find_library(OCCT_${part}_LIBRARY ${part} REQUIRED)
  target_link_libraries(module_OCCT PRIVATE ${OCCT_${part}_LIBRARY})
endforeach()
