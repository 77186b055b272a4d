#!/usr/bin/env bash
# Builds, runs and tests Carteiro with the tools of environment.yml, installing them when they are missing.
set -euo pipefail

root=$(cd "$(dirname "${BASH_SOURCE[0]}")" && pwd)
cache=${XDG_CACHE_HOME:-$HOME/.cache}/carteiro
target=${CARGO_TARGET_DIR:-$root/target}

usage() {
  cat <<'TEXT'
Usage: ./x COMMAND

  up [ARG...]    build, then run `carteiro local`
  test           check formatting, lints and types, then run every test
  build          build target/release/carteiro
  dist           pack it in target/dist, with the licence and shell completions
  bench [ARG...] measure it; --help lists the cases
  exec CMD...    run a command with the tools and the built `carteiro` on PATH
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
  export PATH=$tools/bin:$target/release:$PATH
}

build() {
  (cd "$root" && cargo build --locked --release --package carteiro)
}

pack() {
  local name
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

run_tests() {
  cd "$root"
  npm ci --no-audit --no-fund
  use_browser
  cargo fmt --all --check
  shellcheck x .ci/run
  npm run --silent lint
  npm run --silent typecheck
  cargo clippy --locked --workspace --all-targets -- --deny warnings
  cargo clippy --locked --package carteiro-frontend --target wasm32-unknown-unknown -- --deny warnings
  cargo build --locked --workspace --all-targets
  "$target/debug/examples/with-storage" cargo test --locked --workspace
  CARTEIRO_BINARY=$target/debug/carteiro npx playwright test
}

command=${1:-help}
shift || true
case $command in
  up) use_tools; build; exec carteiro local "$@" ;;
  test) use_tools; run_tests ;;
  build) use_tools; build ;;
  dist) use_tools; build; pack ;;
  bench) use_tools; bench "$@" ;;
  exec) use_tools; exec "${@:?name a command to run}" ;;
  help | -h | --help) usage ;;
  *) usage >&2; exit 2 ;;
esac
