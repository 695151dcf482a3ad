# -DPEAKPROOF_SANITIZE=address or thread instruments every target. `./dev test --sanitize` and `./dev fuzz` set it.
if(NOT PEAKPROOF_SANITIZE)
  return()
endif()

# It comes first, because it must not be instrumented itself.
add_library(sanitizer_hooks OBJECT ${CMAKE_CURRENT_LIST_DIR}/sanitizer_hooks.cpp)
target_compile_options(sanitizer_hooks PRIVATE -std=c++23 -O2)
link_libraries(sanitizer_hooks)

if(PEAKPROOF_SANITIZE STREQUAL address)
  set(sanitizers -fsanitize=address,undefined,float-cast-overflow)
  add_compile_options(-fno-sanitize-recover=all -D_GLIBCXX_ASSERTIONS)
  # So that the fuzzer needs no build of its own. libFuzzer's version of this callback only refuses it.
  add_compile_options(-fsanitize-coverage=trace-pc)
  add_link_options(LINKER:--wrap=__sanitizer_cov_trace_pc)
elseif(PEAKPROOF_SANITIZE STREQUAL thread)
  set(sanitizers -fsanitize=thread)
else()
  message(FATAL_ERROR "PEAKPROOF_SANITIZE is address or thread, not '${PEAKPROOF_SANITIZE}'")
endif()
add_compile_options(${sanitizers})
add_link_options(${sanitizers})

# Last on the command line, so over each target's own level: instrumented code is slow to optimise further.
# Instrumentation also makes GCC give false warnings.
string(APPEND CMAKE_CXX_COMPILE_OBJECT " -Og -g1 -w")
