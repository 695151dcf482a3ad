peakproof_library(checks LINKS manifests)
file(GLOB evidence CONFIGURE_DEPENDS evidence/*.cpp)
target_sources(checks PRIVATE ${evidence})
