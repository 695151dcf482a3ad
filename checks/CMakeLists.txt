peakproof_library(checks LINKS generators history scenario)
file(GLOB facts CONFIGURE_DEPENDS facts/*.cpp)
target_sources(checks PRIVATE ${facts})
