channels: [conda-forge]
dependencies:
  - clang=22.1.0
  - clang-format=22.1.0
  - clang-tools=22.1.0
  - shellcheck=0.11.0
  - actionlint=1.7.12
