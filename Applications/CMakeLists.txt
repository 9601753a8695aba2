# commands/shape_build.c defines shape_build_command; the list of them is written here.
file(GLOB command_files CONFIGURE_DEPENDS commands/*.c)
set(command_list "")
foreach(command_file IN LISTS command_files)
  get_filename_component(name ${command_file} NAME_WE)
  string(APPEND command_list "COMMAND(${name}_command)\n")
endforeach()
file(CONFIGURE OUTPUT command_list.inc CONTENT "${command_list}")

file(GLOB driver_files CONFIGURE_DEPENDS *.c)
add_executable(tomogauge_program ${driver_files} ${command_files})
target_include_directories(tomogauge_program PRIVATE . ${CMAKE_CURRENT_BINARY_DIR})
target_link_libraries(tomogauge_program PRIVATE tomogauge PkgConfig::GLIB m)
set_target_properties(tomogauge_program PROPERTIES OUTPUT_NAME tomogauge)
