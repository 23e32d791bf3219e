channels:
  - conda-forge
dependencies:
  - python==3.11.17
  - formulaic==1.2.2
  - numpy==2.4.6
  - pandas==3.0.6
  - pyarrow-core==25.0.0
  - libparquet==25.0.0
  - scikit-learn==1.9.1
  - scipy==1.17.1
