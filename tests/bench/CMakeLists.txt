file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_executable(peakproof-bench ${sources})
target_link_libraries(peakproof-bench PRIVATE fixtures gateway)
