peakproof_library(checks LINKS manifests)
file(GLOB parts CONFIGURE_DEPENDS diagnosis/*.cpp evidence/*.cpp)
target_sources(checks PRIVATE ${parts})
