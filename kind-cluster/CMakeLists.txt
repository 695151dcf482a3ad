peakproof_library(lab RECURSE LINKS kube LibArchive::LibArchive OpenSSL::Crypto)

# These files are compiled in, so that the program runs without its source tree.
file(GLOB resources CONFIGURE_DEPENDS resources/* ${PROJECT_SOURCE_DIR}/deploy/node-role.yaml)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${resources})
foreach(path IN LISTS resources)
  cmake_path(GET path FILENAME name)
  file(READ ${path} text)
  string(APPEND entries "{\"${name}\", R\"resource(${text})resource\"},\n")
endforeach()
file(CONFIGURE OUTPUT resources.inc CONTENT "@entries@" @ONLY)
set_source_files_properties(resources.cpp PROPERTIES INCLUDE_DIRECTORIES ${CMAKE_CURRENT_BINARY_DIR})
