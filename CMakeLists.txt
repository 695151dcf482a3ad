cmake_minimum_required(VERSION 4.0)
project(peakproof VERSION 0.3.0 LANGUAGES CXX)

include(cmake/Dependencies.cmake)
include(cmake/Sanitizers.cmake)
include(cmake/Targets.cmake)

# A folder may link only to the folders above it.
foreach(folder
    support
    model/load
    model/history
    model/scenario
    traffic
    manifests
    checks/audit
    checks
    forecast
    clients
    generators
    harness/kube
    kind-cluster
    harness/scenario
    harness/patch
    harness/init
    harness/fit
    harness/forecast
    harness/gateway
    harness/observers
    harness/agent
    harness/undo
    harness/faults
    harness/report
    harness/reference
    harness/fix
    harness/conductor
    harness/cli
    scenarios/shop)
  add_subdirectory(${folder})
endforeach()

include(cmake/Install.cmake)
include(cmake/Package.cmake)

enable_testing()
add_subdirectory(tests EXCLUDE_FROM_ALL)
