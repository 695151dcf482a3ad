# One layout, under any prefix: the programs find their libraries from where they are.
set(CMAKE_INSTALL_MESSAGE NEVER)
set(programs peakproof peakproof-shop)
set(library_folder lib/peakproof)
set(library_rpath $ORIGIN/../${library_folder})
set_target_properties(${programs} PROPERTIES
  INSTALL_RPATH ${library_rpath} BUILD_WITH_INSTALL_RPATH ON INSTALL_RPATH_USE_LINK_PATH ON)

# The libraries of the pinned environment come along. Only the C library is the machine's.
cmake_path(GET CMAKE_CXX_COMPILER PARENT_PATH compiler_folder)
cmake_path(GET compiler_folder PARENT_PATH environment)
configure_file(cmake/Bundle.cmake.in Bundle.cmake @ONLY)
install(TARGETS ${programs} DESTINATION bin)
install(SCRIPT ${PROJECT_BINARY_DIR}/Bundle.cmake)

install(DIRECTORY scenarios deploy DESTINATION share/peakproof FILES_MATCHING PATTERN *.yaml)
install(DIRECTORY docs examples DESTINATION share/peakproof PATTERN target EXCLUDE PATTERN runs EXCLUDE
  PATTERN __pycache__ EXCLUDE PATTERN .mypy_cache EXCLUDE)
install(FILES README.md CHANGELOG.md LICENSE DESTINATION share/peakproof)
install(FILES LICENSE DESTINATION share/doc/peakproof RENAME copyright)
install(FILES third_party/uplot/LICENSE DESTINATION share/doc/peakproof RENAME copyright-uplot)

install(FILES harness/cli/completion/peakproof.bash DESTINATION share/bash-completion/completions RENAME peakproof)
install(FILES harness/cli/completion/peakproof.fish DESTINATION share/fish/vendor_completions.d)
# Debian's zsh reads the first under /usr; every zsh reads the second under /usr/local.
foreach(folder vendor-completions site-functions)
  install(FILES harness/cli/completion/peakproof.zsh DESTINATION share/zsh/${folder} RENAME _peakproof)
endforeach()
