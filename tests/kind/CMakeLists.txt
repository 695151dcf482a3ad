add_executable(sandboxed sandboxed.cpp)
target_link_libraries(sandboxed PRIVATE lab)

# One CTest entry for all its cases, which share an engine.
add_executable(test-kind kind_test.cpp fence_test.cpp)
target_link_libraries(test-kind PRIVATE Catch2::Catch2WithMain lab)
add_test(NAME "kind: the provider, on a private engine" COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/with-engine.sh $<TARGET_FILE:test-kind>)
set_tests_properties("kind: the provider, on a private engine" PROPERTIES LABELS slow TIMEOUT 1800 RUN_SERIAL ON)

add_dependencies(test-kind peakproof sandboxed)
add_dependencies(tests test-kind)
