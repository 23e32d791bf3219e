channels:
  - conda-forge
dependencies:
  - python==3.11.17
  - numpy==2.4.6
