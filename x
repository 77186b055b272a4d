#!/usr/bin/env bash
# Builds, runs and tests Carteiro with the tools of environment.yml, installing them when they are missing.
set -euo pipefail

root=$(cd "$(dirname "${BASH_SOURCE[0]}")" && pwd)
cache=${XDG_CACHE_HOME:-$HOME/.cache}/carteiro
target=${CARGO_TARGET_DIR:-$root/target}

usage() {
  cat <<'TEXT'
Usage: ./x COMMAND

  up [ARG...]           make a quick build, then run `carteiro local`
  test                  check formatting, lints and types, then run every test
  test engine [FILTER]  run only the engine's tests, or those of them that match
  test server [FILTER]  the same for the server's
  test browser [FILTER] the same for those in end2end
  build                 build the optimised target/release/carteiro
  dist                  pack it in target/dist, with the licence and shell completions
  bench [ARG...]        measure it; --help lists the cases
  exec CMD...           run a command with the tools, and the `carteiro` that was built last, on PATH
TEXT
}

find_installer() {
  command -v micromamba || command -v mamba || command -v conda || command -v "$HOME/.local/bin/micromamba"
}

offer_micromamba() {
  echo "Carteiro's tools come from conda-forge, which needs micromamba, mamba or conda." >&2
  read -r -p "Run micromamba's installer now? [y/N] " answer && [[ $answer == [yY]* ]] || exit 1
  bash <(curl -fsSL https://micro.mamba.pm/install.sh)
}

# One folder per version of environment.yml, shared by every clone.
use_tools() {
  local tools installer
  tools=$cache/tools-$(cksum <"$root/environment.yml" | cut -d' ' -f1)
  if [[ ! -e $tools/.complete ]]; then
    find_installer >/dev/null || offer_micromamba
    installer=$(find_installer)
    echo "Installing the tools in $tools" >&2
    rm -rf "$tools"
    "$installer" env create --yes --quiet --prefix "$tools" --file "$root/environment.yml" >&2
    touch "$tools/.complete"
  fi
  export PATH=$tools/bin:$PATH
}

# Prints the folder of the programs of the package $1. It has one to itself, which only the tests need.
install_apart() {
  local prefix=$cache/${1/=/-}
  if [[ ! -e $prefix/.complete ]]; then
    rm -rf "$prefix"
    "$(find_installer)" create --yes --quiet --prefix "$prefix" --override-channels --channel conda-forge "$1" >&2 || return
    touch "$prefix/.complete"
  fi
  echo "$prefix/bin"
}

# The other kinds of Redis that Carteiro supports, which the server's tests run it on.
use_other_redises() {
  CARTEIRO_TEST_OLDEST_REDIS=$(install_apart redis-server=6.2)/redis-server
  CARTEIRO_TEST_VALKEY=$(install_apart valkey-server=9.1)/valkey-server
  export CARTEIRO_TEST_OLDEST_REDIS CARTEIRO_TEST_VALKEY
}

# PostgreSQL refuses to run as root. The tests then run it as nobody, who cannot read root's own cache.
use_postgres() {
  local cache=$cache
  ((EUID != 0)) || cache=/var/cache/carteiro
  CARTEIRO_TEST_POSTGRES=$(install_apart postgresql=18)
  export CARTEIRO_TEST_POSTGRES
}

# For Svix's Python library, which the tests call `/api/v1` with.
use_python() {
  CARTEIRO_TEST_PYTHON=$(install_apart python=3.13)/python
  "$CARTEIRO_TEST_PYTHON" -m pip install --quiet --root-user-action ignore --requirement end2end/svix/requirements.txt
  export CARTEIRO_TEST_PYTHON
}

# On Linux, the compiler is a tenth faster when its allocator uses huge pages. Only builds get the variable, since Redis
# would obey it too.
cargo() {
  if [[ -d /sys/kernel/mm/transparent_hugepage ]]; then
    MALLOC_CONF=thp:always,metadata_thp:always command cargo "$@"
  else
    command cargo "$@"
  fi
}

use_last_build() {
  local profile=debug
  [[ $target/release/carteiro -nt $target/debug/carteiro ]] && profile=release
  export PATH=$target/$profile:$PATH
}

build() {
  # The server's build script would make the bundle, but so late that a core would be idle. The pipe runs both at once.
  CARGO_TERM_QUIET=true bundle wasm release | (cd "$root" && cargo build --locked --release --package carteiro)
  # Cargo leaves a binary that is up to date untouched, and `use_last_build` goes by its time.
  touch "$target/release/carteiro"
}

# Always with the features of the whole workspace and its tests, or Cargo would compile dependencies again for each
# command. It leaves out the bundle.
build_quickly() {
  (cd "$root" && CARTEIRO_BUNDLE_LATER=1 cargo build --locked --workspace --example with-storage "$@")
}

# Builds the wasm and its script in the Cargo profile $1, for the server in target/$2.
bundle() {
  (cd "$root" && cargo run --locked --package carteiro-bundle --example bundle --target-dir "$target/browser" \
    -- "$1" "$target/$2")
}

# It gives up when the server, which has taken over this script's process id, has ended.
bundle_in_background() {
  local log=$target/bundle.log job
  # In a process group of its own, so that Cargo and its compilers can be stopped together.
  set -m
  bundle wasm-quick debug </dev/null >"$log" 2>&1 &
  job=$!
  set +m
  trap 'kill -- "-$job" 2>/dev/null' EXIT
  while kill -0 "$job" 2>/dev/null; do
    kill -0 $$ 2>/dev/null || exit
    sleep 1
  done
  if ! wait "$job"; then
    echo "The script of Settings did not build; see $log" >&2
  elif grep -q Compiling "$log"; then
    echo "Settings has its script now. Reload any page that is open." >&2
  fi
}

up() {
  build_quickly --bin carteiro
  touch "$target/debug/carteiro"
  echo "This is the quick build, which is not optimised. For production and for measuring, use ./x build." >&2
  echo "The script of Settings is built in the background if it has changed. Pages work without it meanwhile." >&2
  bundle_in_background &
  exec "$target/debug/carteiro" local "$@"
}

pack() {
  local name
  use_last_build
  name=$(carteiro -V | tr ' ' -)-$(rustc --print host-tuple)
  rm -rf "${target:?}/dist/$name"
  mkdir -p "$target/dist/$name/completions"
  cd "$target/dist"
  cp "$target/release/carteiro" "$root/LICENSE" "$name"
  carteiro completions bash >"$name/completions/carteiro.bash"
  carteiro completions fish >"$name/completions/carteiro.fish"
  carteiro completions zsh >"$name/completions/_carteiro"
  tar -czf "$name.tar.gz" "$name"
  rm -r "$name"
  echo "$PWD/$name.tar.gz"
}

bench() {
  use_postgres
  build
  (cd "$root" && cargo build --locked --release --package carteiro --package carteiro-bench --example bench)
  # Beside the build, since the system's temporary folder may be in memory.
  storage=$(mktemp -d "$target/bench-XXXXXX")
  trap 'rm -rf "$storage"' EXIT
  "$target/release/examples/bench" --binary "$target/release/carteiro" --data-dir "$storage" "$@"
}

use_browser() {
  [[ -n ${CHROMIUM:-} ]] || command -v chromium >/dev/null || npx playwright install chromium
}

# For the program $1, which conda-forge does not have. $2 and $3 are its packages in Debian and in Homebrew.
need_from_system() {
  command -v "$1" >/dev/null && return
  echo "The tests need $1: apt-get install $2, or brew install $3." >&2
  exit 1
}

check_deployment() {
  local helm
  helm=$(install_apart kubernetes-helm=4.2)
  PATH=$PATH:$helm "$root/deploy/check"
}

check_bundle_size() {
  local file size
  for file in "$target"/debug/bundle/*/carteiro.wasm.br; do
    size=$(wc -c <"$file")
    ((size <= 600 * 1024)) || { echo "$file is $size bytes, and its limit is 600 KiB." >&2; exit 1; }
  done
}

run_suite() {
  local suite=$1
  shift
  cd "$root"
  if [[ $suite == browser ]]; then
    build_quickly --bin carteiro
    bundle wasm-quick debug
    use_browser
    use_python
    CARTEIRO_BINARY=$target/debug/carteiro exec npx playwright test "$@"
  fi
  build_quickly --test "$suite"
  if [[ $suite == server ]]; then
    bundle wasm-quick debug
    use_other_redises
    use_postgres
  fi
  "$target/debug/examples/with-storage" cargo test --locked --workspace --test "$suite" -- "$@"
}

run_tests() {
  cd "$root"
  npm ci --no-audit --no-fund
  need_from_system tinyproxy tinyproxy-bin tinyproxy
  need_from_system promtool prometheus prometheus
  use_browser
  use_other_redises
  use_postgres
  use_python
  cargo fmt --all --check
  shellcheck x .ci/run deploy/check deploy/try-image
  npm run --silent lint
  npm run --silent typecheck
  check_deployment
  CARTEIRO_BUNDLE_LATER=1 cargo clippy --locked --workspace --all-targets -- --deny warnings
  cargo clippy --locked --package carteiro-frontend --target wasm32-unknown-unknown --target-dir "$target/browser" \
    -- --deny warnings
  build_quickly --all-targets
  # The optimised one, since that is what users get.
  bundle wasm debug
  check_bundle_size
  "$target/debug/examples/with-storage" cargo test --locked --workspace
  CARTEIRO_BINARY=$target/debug/carteiro npx playwright test
}

command=${1:-help}
shift || true
case $command in
  up) use_tools; up "$@" ;;
  test) use_tools; if (($#)); then run_suite "$@"; else run_tests; fi ;;
  build) use_tools; build ;;
  dist) use_tools; build; pack ;;
  bench) use_tools; bench "$@" ;;
  exec) use_tools; use_last_build; exec "${@:?name a command to run}" ;;
  help | -h | --help) usage ;;
  *) usage >&2; exit 2 ;;
esac
