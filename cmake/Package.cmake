# Debian's names, for both packages.
string(REPLACE x86_64 amd64 architecture ${CMAKE_SYSTEM_PROCESSOR})
string(REPLACE aarch64 arm64 architecture ${architecture})

set(CPACK_GENERATOR TGZ DEB)
set(CPACK_PACKAGE_DIRECTORY ${PROJECT_BINARY_DIR}/packages)
set(CPACK_PACKAGE_FILE_NAME peakproof-${PROJECT_VERSION}-linux-${architecture})
set(CPACK_PACKAGE_CONTACT "The peakproof authors")
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "Rehearses a traffic peak on real Kubernetes")
set(CPACK_PACKAGE_DESCRIPTION "Sends load, injects faults, and answers GO, NO-GO or INCONCLUSIVE.")

set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_ARCHITECTURE ${architecture})
set(CPACK_DEBIAN_COMPRESSION_TYPE zstd)
# conda picks headers no newer than the C library of the machine that builds.
execute_process(COMMAND getconf GNU_LIBC_VERSION OUTPUT_VARIABLE libc COMMAND_ERROR_IS_FATAL ANY)
string(REGEX MATCH "[0-9.]+" libc ${libc})
set(CPACK_DEBIAN_PACKAGE_DEPENDS "libc6 (>= ${libc}), ca-certificates, busybox-static | busybox")
# Only the embedded cluster needs these, and containerd starts a service.
set(CPACK_DEBIAN_PACKAGE_SUGGESTS "containerd, runc, containernetworking-plugins, iptables, nftables, iproute2")

include(CPack)
