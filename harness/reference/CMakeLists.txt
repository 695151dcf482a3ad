peakproof_library(reference LINKS audit checks)

# ccache does not see what #embed reads, so the files' hashes go on the command line.
file(GLOB embedded CONFIGURE_DEPENDS texts/*.yaml)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${embedded})
set(hashes "")
foreach(path IN LISTS embedded)
  file(MD5 ${path} hash)
  string(APPEND hashes ${hash})
endforeach()
set_source_files_properties(texts.cpp PROPERTIES COMPILE_OPTIONS "-frandom-seed=${hashes};-Wno-c23-extensions" SKIP_PRECOMPILE_HEADERS ON)
