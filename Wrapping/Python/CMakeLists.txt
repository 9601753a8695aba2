# The package is plain Python. Each copy gets a file that gives the way from it to the library.
set(TOMOGAUGE_INSTALL_PYTHONDIR lib/python3/dist-packages CACHE STRING
  "Where the Python package is installed, relative to the prefix")
file(STRINGS tomogauge/_version.py same_version REGEX "\"${PROJECT_VERSION}\"")
if(NOT same_version)
  message(FATAL_ERROR "Set the version in Wrapping/Python/tomogauge/_version.py to ${PROJECT_VERSION}")
endif()

file(GLOB package_files CONFIGURE_DEPENDS tomogauge/*.py tomogauge/py.typed)
set(built ${PROJECT_BINARY_DIR}/python/tomogauge)
file(MAKE_DIRECTORY ${built})
foreach(package_file IN LISTS package_files)
  configure_file(${package_file} ${built} COPYONLY)
endforeach()
set(library libtomogauge.so.${PROJECT_VERSION_MAJOR})
file(CONFIGURE OUTPUT ${built}/library.txt CONTENT "../../lib/${library}\n")

set(installed ${TOMOGAUGE_INSTALL_PYTHONDIR}/tomogauge)
file(RELATIVE_PATH to_lib ${CMAKE_INSTALL_PREFIX}/${installed} ${CMAKE_INSTALL_FULL_LIBDIR})
cmake_path(APPEND to_lib ${library})
file(CONFIGURE OUTPUT library.txt CONTENT "${to_lib}\n")
install(FILES ${package_files} ${CMAKE_CURRENT_BINARY_DIR}/library.txt DESTINATION ${installed})
