find_package(protobuf CONFIG REQUIRED)
peakproof_library(load HOT LINKS support Boost::url PkgConfig::hdr_histogram ZLIB::ZLIB $<LINK_ONLY:protobuf::libprotobuf>)
# In a batch, GCC's budget for inlining is spent before it gets to this one.
set_source_files_properties(histogram.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
# Only these include protobuf's headers, which need the macros that its library was built with.
set_source_files_properties(proto_schema.cpp proto_source.cpp PROPERTIES
  COMPILE_DEFINITIONS "PROTOBUF_USE_DLLS;NDEBUG" SKIP_PRECOMPILE_HEADERS ON SKIP_UNITY_BUILD_INCLUSION ON)
