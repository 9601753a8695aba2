# cmake --install, and CPack's .deb and tarball. Whatever is installed can be moved as a whole.
include(CMakePackageConfigHelpers)
set(package_dir ${CMAKE_INSTALL_LIBDIR}/cmake/Tomogauge)

file(RELATIVE_PATH bin_to_lib ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_LIBDIR})
set_target_properties(tomogauge_program PROPERTIES INSTALL_RPATH $ORIGIN/${bin_to_lib})
set_target_properties(tomogauge tomogauge_program PROPERTIES INSTALL_RPATH_USE_LINK_PATH ON)
install(TARGETS tomogauge_program)
install(TARGETS tomogauge EXPORT Tomogauge INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
install(DIRECTORY Source/include/tomogauge TYPE INCLUDE)

install(EXPORT Tomogauge NAMESPACE Tomogauge:: FILE TomogaugeConfig.cmake DESTINATION ${package_dir})
write_basic_package_version_file(TomogaugeConfigVersion.cmake COMPATIBILITY SameMajorVersion)
install(FILES ${PROJECT_BINARY_DIR}/TomogaugeConfigVersion.cmake DESTINATION ${package_dir})

file(RELATIVE_PATH lib_to_include ${CMAKE_INSTALL_FULL_LIBDIR} ${CMAKE_INSTALL_FULL_INCLUDEDIR})
configure_file(${CMAKE_CURRENT_LIST_DIR}/tomogauge.pc.in tomogauge.pc @ONLY)
install(FILES ${PROJECT_BINARY_DIR}/tomogauge.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)

install(CODE "
  set(program \"$<TARGET_FILE:tomogauge_program>\")
  set(page \"${PROJECT_BINARY_DIR}/tomogauge.1\")
  set(version ${PROJECT_VERSION})
  include(\"${CMAKE_CURRENT_LIST_DIR}/man_page.cmake\")")
install(FILES ${PROJECT_BINARY_DIR}/tomogauge.1 DESTINATION ${CMAKE_INSTALL_MANDIR}/man1)
install(FILES ${CMAKE_CURRENT_LIST_DIR}/completion.bash RENAME tomogauge
  DESTINATION ${CMAKE_INSTALL_DATADIR}/bash-completion/completions)
install(DIRECTORY Documentation/ DESTINATION ${CMAKE_INSTALL_DATADIR}/doc/tomogauge)
install(FILES LICENSE ${CMAKE_CURRENT_LIST_DIR}/copyright
  DESTINATION ${CMAKE_INSTALL_DATADIR}/doc/tomogauge)

set(CPACK_GENERATOR DEB TGZ)
set(CPACK_PACKAGE_NAME tomogauge)
set(CPACK_PACKAGE_CONTACT "The Tomogauge developers")
set(CPACK_PACKAGE_DESCRIPTION "Compares a CT or micro-CT scan with its reference mesh and reports the deviation.
Includes the program, the C library with its headers, and the Python package.")
set(CPACK_STRIP_FILES ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION science)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS "python3, python3-numpy")
set(CPACK_DEBIAN_PACKAGE_SUGGESTS "dcmtk, slurm-client")
include(CPack)
