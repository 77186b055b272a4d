# Everything that builds, runs and tests Carteiro. `./x` installs it.
channels:
  - conda-forge
dependencies:
  # The compiler and its wasm target must be the same version.
  - rust=1.96.0
  - rust-std-wasm32-unknown-unknown=1.96.0
  - mongodb=8.0.23
  - redis-server=8.8.0
  - mailpit=1.30.1
  - nodejs=22
  - shellcheck
