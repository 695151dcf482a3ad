# Everything that builds and runs peakproof, except what the kernel-facing Debian packages in ./dev give.
channels: [conda-forge]
dependencies:
  # Toolchain
  - gxx=15.3.0
  - cmake=4.4.4
  - ninja=1.13.2
  - ccache=4.14
  - mold=2.40.4
  - pkg-config=0.29.2
  # Libraries
  - libboost-devel=1.91.0
  - libcurl=8.23.0
  - librdkafka=2.14.1
  - libpq=18.6
  - yaml-cpp=0.8.0
  - spdlog=1.17.0
  - catch2=3.16.0
  - cli11=2.7.2
  - hdrhistogram-c=0.11.9
  - openssl=3.6.5
  - zstd=1.5.7
  - zlib=1.3.2
  - libarchive=3.8.9
  - liburing=2.14
  - libnghttp2=1.68.1
  # The embedded cluster, and what its images are assembled from
  - kubernetes-server=1.34.3
  - kubernetes-node=1.34.3
  - kubernetes-client=1.34.3
  - kubernetes-kind=0.31.0
  - kubernetes-helm=4.2.0
  - kustomize=5.8.1
  - etcd=3.4.16
  - coredns=1.8.4
  - postgresql=18.6
  - openjdk=25.0.2
  - maven=3.9.16
