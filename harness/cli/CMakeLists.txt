peakproof_library(cli LINKS
  CLI11::CLI11
  conductor
  fixing
  forecast_reader
  generators
  init
  lab
  patch
  reference
  support
)
target_compile_definitions(cli PUBLIC CLI11_COMPILE PEAKPROOF_VERSION="${PROJECT_VERSION}")
# Argument parsing is never hot, and CLI11 is slow to optimise.
set_source_files_properties(cli11.cpp main.cpp PROPERTIES COMPILE_OPTIONS -O0 SKIP_PRECOMPILE_HEADERS ON)

add_executable(peakproof main.cpp)
target_link_libraries(peakproof PRIVATE cli)
