# What examples/python's base image has. It runs mypy, and tests pack it into that example's image.
channels: [conda-forge]
dependencies:
  - python=3.11.17
  - pip=26.2.1
