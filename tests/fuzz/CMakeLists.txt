peakproof_library(fuzz_targets LINKS faults init patch report)
# The precompiled header was built with other options than the tests'.
set_target_properties(fuzz_targets PROPERTIES DISABLE_PRECOMPILE_HEADERS ON)

# Compiled with the tests, and linked only where there is coverage to guide it.
add_library(fuzzer OBJECT fuzzer/main.cpp fuzzer/mutation.cpp)
target_link_libraries(fuzzer PUBLIC fuzz_targets)
add_dependencies(tests fuzzer)
if(PEAKPROOF_SANITIZE STREQUAL address)
  file(GLOB libfuzzer ${PEAKPROOF_CLANG_ROOT}/lib/clang/*/lib/linux/libclang_rt.fuzzer_no_main-${CMAKE_SYSTEM_PROCESSOR}.a)
  add_executable(peakproof-fuzz)
  target_link_libraries(peakproof-fuzz PRIVATE fuzzer ${libfuzzer})
endif()
