set(CMAKE_CXX_STANDARD 23)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)

# Small files that use the same templates compile, and lint, several times faster together.
set(CMAKE_UNITY_BUILD ON CACHE BOOL "Compile files in batches")
set(CMAKE_UNITY_BUILD_BATCH_SIZE 10)
set(CMAKE_UNITY_BUILD_RELOCATABLE ON)
# That makes GCC take a source file for a header, whose classes should not hold its private types.
add_compile_options(-Wno-subobject-linkage)

# -O1 keeps the first build short; targets on a hot path ask for more with HOT.
add_compile_options(-O1 -Wall -Wextra -Wconversion -Werror -Wno-missing-field-initializers)
add_link_options(LINKER:--as-needed)
include_directories(${PROJECT_SOURCE_DIR})
link_libraries(Boost::json fmt::fmt Threads::Threads)

file(CONFIGURE OUTPUT ${PROJECT_BINARY_DIR}/precompiled.cpp CONTENT "")
add_library(precompiled OBJECT ${PROJECT_BINARY_DIR}/precompiled.cpp)
target_precompile_headers(precompiled PRIVATE
  <algorithm> <chrono> <condition_variable> <filesystem> <functional> <map> <memory> <mutex> <optional> <ranges> <set>
  <span> <string> <thread> <variant> <vector>
  <boost/describe.hpp> <boost/json.hpp> <boost/pfr.hpp> <fmt/format.h> <fmt/ranges.h>)
# GCC refuses a header that was precompiled at another level of optimisation.
add_library(precompiled_hot OBJECT ${PROJECT_BINARY_DIR}/precompiled.cpp)
target_precompile_headers(precompiled_hot PRIVATE $<TARGET_PROPERTY:precompiled,PRECOMPILE_HEADERS>)
target_compile_options(precompiled_hot PRIVATE -O2)
set_target_properties(precompiled precompiled_hot PROPERTIES UNITY_BUILD OFF)

# peakproof_library(NAME [HOT] [RECURSE] [LINKS target...]): a static library of the current folder's sources.
function(peakproof_library name)
  cmake_parse_arguments(arg "HOT;RECURSE" "" "LINKS" ${ARGN})
  if(arg_RECURSE)
    file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
  else()
    file(GLOB sources CONFIGURE_DEPENDS *.cpp)
  endif()
  list(FILTER sources EXCLUDE REGEX "/main\\.cpp$")
  add_library(${name} STATIC ${sources})
  target_link_libraries(${name} PUBLIC ${arg_LINKS})
  set(header precompiled)
  if(arg_HOT)
    set(header precompiled_hot)
    target_compile_options(${name} PRIVATE -O2)
  endif()
  if(NOT CMAKE_DISABLE_PRECOMPILE_HEADERS)
    target_precompile_headers(${name} REUSE_FROM ${header})
  endif()
endfunction()
