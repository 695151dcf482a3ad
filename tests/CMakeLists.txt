find_package(Catch2 3 REQUIRED)
include(Catch)

add_compile_options(-O0)
add_compile_definitions(PEAKPROOF_SOURCE_DIR="${PROJECT_SOURCE_DIR}" PEAKPROOF_PROGRAM_DIR="${CMAKE_RUNTIME_OUTPUT_DIRECTORY}")
add_custom_target(tests)

# peakproof_tests(FOLDER [LINKS target...]): one Catch2 program from a folder, such as test-unit-support.
# Catch2 tags become CTest labels; a test tagged [slow] runs only with --all.
function(peakproof_tests folder)
  cmake_parse_arguments(arg "" "" "LINKS" ${ARGN})
  string(REPLACE "/" "-" name "test-${folder}")
  file(GLOB sources CONFIGURE_DEPENDS ${folder}/*.cpp)
  add_executable(${name} ${sources})
  target_link_libraries(${name} PRIVATE Catch2::Catch2WithMain ${arg_LINKS})
  add_dependencies(tests ${name})
  catch_discover_tests(${name} TEST_PREFIX "${folder}: " ADD_TAGS_AS_LABELS PROPERTIES TIMEOUT 600)
endfunction()

add_subdirectory(fixtures)
add_library(stories STATIC stories/story.cpp stories/month_end.cpp)
target_link_libraries(stories PUBLIC report)

peakproof_tests(unit/support LINKS support)
peakproof_tests(unit/checks LINKS stories)
peakproof_tests(unit/metrics LINKS lab)
peakproof_tests(integration/http_server LINKS lab)
peakproof_tests(integration/metrics LINKS fixtures)
peakproof_tests(integration/observers LINKS fixtures observers)
peakproof_tests(integration/shop LINKS fixtures)
peakproof_tests(integration/lab LINKS lab)
peakproof_tests(unit/generators LINKS gateway)
peakproof_tests(integration/generators LINKS fixtures gateway)
add_dependencies(test-integration-generators peakproof)
