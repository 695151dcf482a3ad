peakproof_library(checks LINKS manifests)
file(GLOB facts CONFIGURE_DEPENDS facts/*.cpp)
target_sources(checks PRIVATE ${facts})
