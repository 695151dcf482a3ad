file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_executable(test-e2e ${sources})
target_link_libraries(test-e2e PRIVATE Catch2::Catch2WithMain fixtures scenario_reader)
add_dependencies(test-e2e peakproof peakproof-shop)
add_dependencies(tests test-e2e)

# Cases run in groups, because a group's cases share a cluster or a run. With --all, a group that is labelled
# `abridged` gives way to its whole.
function(end_to_end name label)
  add_test(NAME "e2e: ${name}" COMMAND ${ARGN} --durations yes --order decl)
  set_tests_properties("e2e: ${name}" PROPERTIES LABELS ${label} TIMEOUT 3600 RUN_SERIAL ON)
endfunction()

set(program $<TARGET_FILE:test-e2e>)
end_to_end("month-end" abridged ${program} "[month-end]")
end_to_end("month-end, and its advice" slow ${program} "[month-end],[advice]")
end_to_end("month-end as a scale model" slow ${program} "[scale-model]")
end_to_end("honesty and safety" abridged ${program} "[attached]~[slow]")
end_to_end("honesty, safety, and every fault against every way to die" slow ${program} "[attached]")
end_to_end("installing a chart" e2e ${program} "[install]")
end_to_end("flaws inside the pods" e2e ${program} "[inside]")
end_to_end("the tutorial" slow ${program} "[tutorial]")
end_to_end("the Python example" slow ${program} "[python]")
end_to_end("month-end on kind" slow ${PROJECT_SOURCE_DIR}/tests/kind/with-engine.sh ${program} "[month-end]")
end_to_end("commands without a cluster" e2e ${program} "[commands]")
catch_discover_tests(test-e2e TEST_SPEC "[alone]" TEST_PREFIX "e2e: " PROPERTIES LABELS slow TIMEOUT 900 RUN_SERIAL ON)

# The [shared] cases run side by side on one kept cluster. Its cost has it taken down before any other test begins.
set(shared_cluster ${CMAKE_CURRENT_SOURCE_DIR}/shared-cluster.sh $<TARGET_FILE:peakproof> ${CMAKE_CURRENT_BINARY_DIR}/shared)
add_test(NAME "shared: cluster up" COMMAND ${shared_cluster} up)
add_test(NAME "shared: cluster down" COMMAND ${shared_cluster} down)
set_tests_properties("shared: cluster up" PROPERTIES LABELS slow RUN_SERIAL ON FIXTURES_SETUP cluster)
set_tests_properties("shared: cluster down" PROPERTIES LABELS slow RUN_SERIAL ON FIXTURES_CLEANUP cluster COST 100000)
set(shared LABELS slow TIMEOUT 900 FIXTURES_REQUIRED cluster ENVIRONMENT SHARED_CLUSTER_STATE=${CMAKE_CURRENT_BINARY_DIR}/shared)
catch_discover_tests(test-e2e TEST_SPEC "[shared]~[cores]" TEST_PREFIX "shared: " PROPERTIES ${shared})
add_test(NAME "shared: fix mends the catalogue" COMMAND ${program} "[fix]")
set_tests_properties("shared: fix mends the catalogue" PROPERTIES ${shared} TIMEOUT 5400 RUN_SERIAL ON)
# These fill the cores, or judge a time, which a machine with no CPU to spare would make INCONCLUSIVE.
catch_discover_tests(test-e2e TEST_SPEC "[shared][cores]" TEST_PREFIX "shared: " PROPERTIES ${shared} RUN_SERIAL ON)
