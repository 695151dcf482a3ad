peakproof_library(history HOT LINKS load zstd::libzstd_shared)
# In a batch, GCC's budget for inlining is spent before it gets to this one.
set_source_files_properties(quick_record.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
