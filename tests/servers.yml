channels: [conda-forge]
dependencies:
  - prometheus=2.34.0
  - nginx=1.31.1
