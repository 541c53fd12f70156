# The pinned tools and libraries that `./dev` installs into .env/.
# wgpu-native is not here: it comes from the wheel pinned in requirements.txt.
channels:
  - conda-forge
dependencies:
  - clangxx=22.1.0
  - clang-tools=22.1.0
  - compiler-rt=22.1.0
  - lld=22.1.0
  - libgcc-devel_linux-64=14.3.0
  - libstdcxx-devel_linux-64=14.3.0
  - sysroot_linux-64=2.28
  - cmake=4.3.3
  - ninja=1.13.2
  - ccache=4.14
  - nlohmann_json=3.12.0
  - cli11=2.6.2
  - fmt=12.2.0
  - gtest=1.17.0
  - gmock=1.17.0
  - libprotobuf=7.35.1
  - libcurl=8.21.0
  - openssl=3.6.4
  - mesa-lavapipe=26.2.3
  - libvulkan-loader=1.4.357.0
  - nodejs=22.22.3
  - python=3.12.15
  - pip
