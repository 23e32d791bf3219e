channels:
  - conda-forge
dependencies:
  - python==3.11.17
  - pyarrow-core==25.0.0
  - libparquet==25.0.0
