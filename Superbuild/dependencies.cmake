# With USE_SYSTEM_<dependency>=OFF, builds that dependency at a pinned release, as static libraries
# under dependencies/, and then Tomogauge itself under tomogauge/.
# <dependency>_SOURCE names a local source folder in place of the download, and
# <dependency>_CMAKE_ARGS adds to the arguments.
set(TOMOGAUGE_SUPERBUILD OFF)
foreach(name IN ITEMS Eigen GDCM ITK VTK CSV)
  option(USE_SYSTEM_${name} "Use the ${name} that is installed" ON)
  set(${name}_SOURCE "" CACHE PATH "${name}'s source, in place of a download")
  set(${name}_CMAKE_ARGS "" CACHE STRING "More arguments for configuring ${name}")
  mark_as_advanced(${name}_SOURCE ${name}_CMAKE_ARGS)
  if(NOT USE_SYSTEM_${name})
    set(TOMOGAUGE_SUPERBUILD ON)
  endif()
endforeach()
if(NOT TOMOGAUGE_SUPERBUILD)
  return()
endif()

include(ExternalProject)
include(${PROJECT_SOURCE_DIR}/Wrapping/modules.cmake)
set(prefix ${PROJECT_BINARY_DIR}/dependencies)
set(built "")
set(common_args
  -DCMAKE_BUILD_TYPE=${CMAKE_BUILD_TYPE}
  -DCMAKE_C_COMPILER=${CMAKE_C_COMPILER}
  -DCMAKE_CXX_COMPILER=${CMAKE_CXX_COMPILER})

function(build_dependency name repository revision)
  if(USE_SYSTEM_${name})
    return()
  endif()
  set(source GIT_REPOSITORY ${repository} GIT_TAG ${revision})
  if(${name}_SOURCE)
    set(source SOURCE_DIR ${${name}_SOURCE} DOWNLOAD_COMMAND ${CMAKE_COMMAND} -E true)
  elseif(revision MATCHES "\\.")
    list(APPEND source GIT_SHALLOW ON)
  endif()
  ExternalProject_Add(${name} ${source} PREFIX ${name} ${ARGN}
    CMAKE_ARGS ${common_args} ${${name}_CMAKE_ARGS}
      -DCMAKE_INSTALL_PREFIX=${prefix} -DCMAKE_INSTALL_LIBDIR=lib -DCMAKE_INSTALL_MESSAGE=NEVER
      -DCMAKE_POSITION_INDEPENDENT_CODE=ON -DCMAKE_POLICY_VERSION_MINIMUM=3.5
      "-DCMAKE_CXX_FLAGS=-w -include cstdint" # newer compilers no longer bring it in unasked
      -DBUILD_SHARED_LIBS=OFF -DBUILD_TESTING=OFF
    USES_TERMINAL_BUILD ON)
  set(built ${built} ${name} PARENT_SCOPE)
endfunction()

build_dependency(Eigen https://gitlab.com/libeigen/eigen.git 3.4.0
  CMAKE_ARGS -DEIGEN_BUILD_DOC=OFF -DCMAKE_Fortran_COMPILER=)

build_dependency(GDCM https://github.com/malaterre/GDCM.git v3.0.21
  CMAKE_ARGS -DGDCM_BUILD_DOCBOOK_MANPAGES=OFF -DGDCM_USE_SYSTEM_ZLIB=ON)

list(TRANSFORM TOMOGAUGE_ITK_MODULES REPLACE "(.+)" "-DModule_\\1=ON" OUTPUT_VARIABLE modules)
build_dependency(ITK https://github.com/InsightSoftwareConsortium/ITK.git v5.2.1
  CMAKE_ARGS ${modules} -DITK_BUILD_DEFAULT_MODULES=OFF -DITKGroup_Core=OFF
    -DITK_USE_SYSTEM_PNG=ON -DITK_USE_SYSTEM_ZLIB=ON -DITK_SKIP_PATH_LENGTH_CHECKS=ON)

list(TRANSFORM TOMOGAUGE_VTK_MODULES REPLACE "(.+)" "-DVTK_MODULE_ENABLE_VTK_\\1=YES"
  OUTPUT_VARIABLE modules)
build_dependency(VTK https://gitlab.kitware.com/vtk/vtk.git v9.1.0
  CMAKE_ARGS ${modules} -DVTK_GROUP_ENABLE_Rendering=DONT_WANT
    -DVTK_GROUP_ENABLE_StandAlone=DONT_WANT -DVTK_ENABLE_WRAPPING=OFF
    -DVTK_MODULE_USE_EXTERNAL_VTK_zlib=ON)

# libcsv is one file. It is here because conda-forge has no package of it.
build_dependency(CSV https://github.com/rgamble/libcsv.git 44f79cf45e17175c2549689e2a9d2784de568456
  CONFIGURE_COMMAND ${CMAKE_COMMAND} -E make_directory ${prefix}/lib ${prefix}/include
  BUILD_COMMAND ${CMAKE_C_COMPILER} -O2 -fPIC -I<SOURCE_DIR> -c <SOURCE_DIR>/libcsv.c
  INSTALL_COMMAND ${CMAKE_AR} rcs ${prefix}/lib/libcsv.a libcsv.o
  COMMAND ${CMAKE_COMMAND} -E copy <SOURCE_DIR>/csv.h ${prefix}/include)

set(TOMOGAUGE_CMAKE_ARGS "" CACHE STRING "More arguments for configuring Tomogauge itself")
string(JOIN "|" search_path ${prefix} ${CMAKE_PREFIX_PATH})
ExternalProject_Add(Tomogauge DEPENDS ${built} PREFIX stamps LIST_SEPARATOR |
  SOURCE_DIR ${PROJECT_SOURCE_DIR} BINARY_DIR ${PROJECT_BINARY_DIR}/tomogauge
  CMAKE_ARGS ${common_args} -DCMAKE_PREFIX_PATH=${search_path}
    -DCMAKE_INSTALL_PREFIX=${CMAKE_INSTALL_PREFIX} ${TOMOGAUGE_CMAKE_ARGS}
  INSTALL_COMMAND "" BUILD_ALWAYS ON USES_TERMINAL_BUILD ON)
