# Lists the files that assets.c embeds.
find_path(THREE_JS_DIR examples/js/controls/TrackballControls.js REQUIRED
  PATH_SUFFIXES share/javascript/three lib/node_modules/three DOC "three.js, a release from r111 to r147")
find_file(THREE_JS three.min.js REQUIRED HINTS ${THREE_JS_DIR} PATH_SUFFIXES build)
file(GLOB assets CONFIGURE_DEPENDS ${CMAKE_CURRENT_LIST_DIR}/assets/*)
list(APPEND assets ${THREE_JS} ${THREE_JS_DIR}/examples/js/controls/TrackballControls.js)

set(asset_list "")
foreach(asset IN LISTS assets)
  get_filename_component(name ${asset} NAME)
  string(MAKE_C_IDENTIFIER asset_${name} symbol)
  string(APPEND asset_list "ASSET(${symbol}, \"${name}\", \"${asset}\")\n")
endforeach()
# The digest changes the compiler's input, so that a compiler cache sees an edited asset.
foreach(asset IN LISTS assets)
  file(MD5 ${asset} digest)
  string(APPEND asset_list "_Static_assert(1, \"${digest}\");\n")
endforeach()
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${assets})
file(CONFIGURE OUTPUT asset_list.inc CONTENT "${asset_list}")
set_source_files_properties(Report/assets.c PROPERTIES INCLUDE_DIRECTORIES ${CMAKE_CURRENT_BINARY_DIR})
