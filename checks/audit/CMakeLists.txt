peakproof_library(audit RECURSE LINKS support)
# Many small files that use the same templates compile several times faster together. The linter wants them apart.
if(NOT CMAKE_DISABLE_PRECOMPILE_HEADERS)
  set_target_properties(audit PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 13)
endif()
