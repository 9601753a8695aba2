include(modules.cmake)
set(CMAKE_MESSAGE_LOG_LEVEL NOTICE) # GDCM lists every optional tool that is not installed
find_package(Eigen3 REQUIRED NO_MODULE)
find_package(ITK 5.2 REQUIRED COMPONENTS ${TOMOGAUGE_ITK_MODULES})
if(NOT TARGET gdcmMSFF) # some builds of ITK bring their own
  find_package(GDCM REQUIRED)
endif()
find_path(NIFTI_INCLUDE_DIR nifti1.h HINTS ${ITK_INCLUDE_DIRS} PATH_SUFFIXES nifti REQUIRED)
find_package(VTK 9.1 REQUIRED COMPONENTS ${TOMOGAUGE_VTK_MODULES})

file(GLOB_RECURSE shims CONFIGURE_DEPENDS *.cpp)
add_library(tomogauge_wrapping OBJECT ${shims})
target_include_directories(tomogauge_wrapping
  PUBLIC ${CMAKE_CURRENT_SOURCE_DIR}
  PRIVATE ${PROJECT_SOURCE_DIR}/Source ${PROJECT_SOURCE_DIR}/Source/include)
target_include_directories(tomogauge_wrapping SYSTEM PRIVATE ${ITK_INCLUDE_DIRS})
# The shims span releases, and what the oldest needs the newest may call deprecated.
target_compile_options(tomogauge_wrapping PRIVATE -Wno-deprecated-declarations
  -include ${CMAKE_CURRENT_SOURCE_DIR}/ITK/clang.hpp)
target_link_libraries(tomogauge_wrapping
  PRIVATE ${ITK_LIBRARIES} ${VTK_LIBRARIES} gdcmMSFF Eigen3::Eigen PkgConfig::GLIB)

# Optional, as not every distribution has release 1, whose interface release 2 replaced.
pkg_check_modules(LIB3MF lib3MF<2)
if(LIB3MF_FOUND)
  find_library(LIB3MF_LIBRARY 3MF HINTS ${LIB3MF_LIBRARY_DIRS} REQUIRED)
  target_link_libraries(tomogauge_wrapping PRIVATE ${LIB3MF_LIBRARY})
  target_include_directories(tomogauge_wrapping SYSTEM PRIVATE ${LIB3MF_INCLUDE_DIRS})
  target_compile_definitions(tomogauge_wrapping PUBLIC TGW_HAS_LIB3MF)
else()
  message(WARNING "lib3mf 1.8 was not found: this build will refuse 3MF files")
endif()
