# The rooms, each after those it uses. docs/architecture.md says what each is for.
wgk_add_room(core)
target_link_libraries(wgk_core PRIVATE nlohmann_json::nlohmann_json)

wgk_add_room(reference USES core)

wgk_add_room(wgsl USES core)

wgk_add_room(lang USES core)
target_link_libraries(wgk_lang PRIVATE nlohmann_json::nlohmann_json)

wgk_add_room(package USES lang)
include(EmbedKernels)
wgk_embed_kernels(wgk_package)

wgk_add_room(hub USES package)
if(WGK_HUB)
  target_link_libraries(wgk_hub PRIVATE CURL::libcurl OpenSSL::Crypto)
  target_compile_definitions(wgk_hub PUBLIC WGK_HUB=1)
  set_source_files_properties(hub/without_libraries.cpp PROPERTIES HEADER_FILE_ONLY ON)
else()
  set_source_files_properties(hub/http.cpp hub/sha256.cpp PROPERTIES HEADER_FILE_ONLY ON)
endif()

wgk_add_room(author USES hub)

wgk_add_room(plan USES package wgsl)

wgk_add_room(cases USES plan)
# Generated data must not depend on whether the processor fuses a multiply and an add.
target_compile_options(wgk_cases PRIVATE $<$<NOT:$<CXX_COMPILER_ID:MSVC>>:-ffp-contract=off>)

wgk_add_room(check USES cases)

wgk_add_room(tuning USES plan)

wgk_add_room(gpu USES plan wgsl)
target_link_libraries(wgk_gpu PRIVATE wgk::webgpu)
if(WGK_DAWN)
  set_source_files_properties(gpu/wgpu_native.cpp PROPERTIES HEADER_FILE_ONLY ON)
else()
  set_source_files_properties(gpu/dawn.cpp PROPERTIES HEADER_FILE_ONLY ON)
endif()

wgk_add_room(runtime USES gpu hub tuning)
target_link_libraries(wgk_runtime PRIVATE wgk::webgpu)

wgk_add_room(model USES reference runtime)
# The reader is compiled apart, since its generated header is slow to parse and may be absent.
wgk_sources(onnx_reader_sources ${CMAKE_CURRENT_SOURCE_DIR}/model/onnx)
get_target_property(model_sources wgk_model SOURCES)
list(REMOVE_ITEM model_sources ${onnx_reader_sources})
set_target_properties(wgk_model PROPERTIES SOURCES "${model_sources}")
if(WGK_ONNX)
  wgk_add_onnx_schema(wgk_onnx_schema)
  add_library(wgk_onnx_reader OBJECT ${onnx_reader_sources})
  target_link_libraries(wgk_onnx_reader PRIVATE wgk_settings wgk_onnx_schema)
  wgk_embed_onnx_functions(wgk_onnx_reader)
  target_sources(wgk_model PRIVATE $<TARGET_OBJECTS:wgk_onnx_reader>)
  target_link_libraries(wgk_model PRIVATE wgk_onnx_schema)
  set_source_files_properties(model/without_protobuf.cpp PROPERTIES HEADER_FILE_ONLY ON)
endif()

wgk_add_room(c USES model)
target_compile_definitions(wgk_c PRIVATE WGK_VERSION="${PROJECT_VERSION}")
add_library(wgk::wgk ALIAS wgk_c)

wgk_add_room(harness USES cases reference runtime)
