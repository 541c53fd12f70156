# Compiles every file under kernels/ into `target`, as the table that src/package/embedded.h
# declares. Each folder is converted on its own, so an edit converts only that folder again.
function(wgk_embed_kernels target)
  set(root ${PROJECT_SOURCE_DIR}/kernels)
  set(script ${CMAKE_CURRENT_FUNCTION_LIST_DIR}/EmbedFiles.cmake)
  file(GLOB_RECURSE paths CONFIGURE_DEPENDS RELATIVE ${root} ${root}/*)
  list(FILTER paths INCLUDE REGEX "/")
  list(FILTER paths EXCLUDE REGEX "(^|/)\\.|~$")
  list(SORT paths)

  set(folders "")
  foreach(path IN LISTS paths)
    string(REGEX REPLACE "/.*" "" folder ${path})
    list(APPEND folders ${folder})
    list(APPEND files_in_${folder} ${path})
  endforeach()
  list(REMOVE_DUPLICATES folders)

  set(includes "")
  foreach(folder IN LISTS folders)
    set(rows ${CMAKE_CURRENT_BINARY_DIR}/embedded/${folder}.inc)
    list(TRANSFORM files_in_${folder} PREPEND ${root}/ OUTPUT_VARIABLE sources)
    add_custom_command(OUTPUT ${rows} DEPENDS ${sources} ${script} VERBATIM
      COMMAND ${CMAKE_COMMAND} -DROOT=${root} "-DFILES=${files_in_${folder}}" -DOUTPUT=${rows}
        -P ${script})
    target_sources(${target} PRIVATE ${rows})
    string(APPEND includes "#include \"${folder}.inc\"\n")
  endforeach()

  file(CONFIGURE OUTPUT embedded/embedded.cpp @ONLY CONTENT [[
#include "package/embedded.h"

namespace wgk::package {

using namespace std::string_view_literals;

std::span<const EmbeddedChunk> embedded_chunks() {
  // The last row is no chunk: it keeps the array from being empty.
  static constexpr EmbeddedChunk chunks[] = {
@includes@{}};
  return std::span(chunks).first(std::size(chunks) - 1);
}

}  // namespace wgk::package
]])
  target_sources(${target} PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/embedded/embedded.cpp)
  set_source_files_properties(${CMAKE_CURRENT_BINARY_DIR}/embedded/embedded.cpp PROPERTIES
    SKIP_UNITY_BUILD_INCLUSION ON)
endfunction()
