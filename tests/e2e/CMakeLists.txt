file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_executable(test-e2e ${sources})
target_link_libraries(test-e2e PRIVATE Catch2::Catch2WithMain fixtures history)
add_dependencies(test-e2e peakproof peakproof-shop)
add_dependencies(tests test-e2e)

# Cases run in groups, because a group's cases share one cluster.
function(end_to_end name label)
  add_test(NAME "e2e: ${name}" COMMAND ${ARGN} --durations yes --order decl)
  set_tests_properties("e2e: ${name}" PROPERTIES LABELS ${label} TIMEOUT 1800 RUN_SERIAL ON)
endfunction()

set(program $<TARGET_FILE:test-e2e>)
end_to_end("month-end" e2e ${program} "[month-end]")
end_to_end("honesty and safety" e2e ${program} "[attached]~[slow]")
end_to_end("every fault, every way to die" slow ${program} "[attached][slow]")
end_to_end("lab features" slow ${program} "[lab]")
end_to_end("advice that works" slow ${program} "[advice]")
end_to_end("month-end on kind" slow ${PROJECT_SOURCE_DIR}/tests/kind/with-engine.sh ${program} "[month-end]")
