peakproof_library(report LINKS checks)

# ccache does not see what #embed reads, so the files' hashes go on the command line.
set(embedded page/report.css page/report.js ../../third_party/uplot/uPlot.iife.min.js ../../third_party/uplot/uPlot.min.css)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${embedded})
foreach(path IN LISTS embedded)
  file(MD5 ${CMAKE_CURRENT_SOURCE_DIR}/${path} hash)
  string(APPEND hashes ${hash})
endforeach()
set_source_files_properties(assets.cpp PROPERTIES COMPILE_OPTIONS "-frandom-seed=${hashes};-Wno-c23-extensions" SKIP_PRECOMPILE_HEADERS ON)
