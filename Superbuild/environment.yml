# For building without root; see Documentation/installation.md.
name: tomogauge
channels: [conda-forge]
dependencies:
  - c-compiler
  - cxx-compiler
  - cmake
  - ninja
  - pkg-config
  - nodejs
  - libitk-devel
  - vtk
  - dcmtk
  - eigen
  - glib
  - isa-l
  - jansson
  - libdeflate
  - libpng
  - libtiff
  - expat
  - libzip
  - occt
  - xxhash
  - zlib
  - cmocka
  # What VTK's and ITK's CMake packages look for.
  - fftw
  - tbb-devel
