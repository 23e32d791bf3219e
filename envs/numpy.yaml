channels:
  - conda-forge
dependencies:
  - python==3.11.17
  - numpy==2.4.6
  - scipy==1.17.1
