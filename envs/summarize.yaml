channels:
  - conda-forge
dependencies:
  - python==3.11.17
  - numpy==2.4.6
  - pyarrow-core==25.0.0
  - libparquet==25.0.0
  - scipy==1.17.1
