# What `./dev` installs into .env-web/. Emscripten needs another Clang than the one in .env/.
channels:
  - conda-forge
dependencies:
  - emscripten=4.0.9
  - binaryen=117
  - clangxx=21.1.8
  - nodejs=22.22.3
  - python=3.12.15
