# shellcheck shell=bash
# What the scripts beside this folder share. Each step installs only what is missing.

repository=$(cd "$(dirname "${BASH_SOURCE[0]}")/../.." && pwd)
target=${CARGO_TARGET_DIR:-$repository/target}
[[ $target == /* ]] || target=$PWD/$target

# shellcheck disable=SC2034 # The scripts use these.
{
  compiler_packages=(build-essential ca-certificates pkg-config)
  window_packages=("${compiler_packages[@]}" libdbus-1-dev libwebkit2gtk-4.1-dev)
}

say() { printf '\n== %s\n' "$*" >&2; }

stop() {
  printf '%s\n' "$@" >&2
  exit 1
}

has() { command -v "$1" >/dev/null; }

is_linux() { [[ $(uname -s) == Linux ]]; }

explain_other_system() {
  say "Mandate Studio is tested on Debian 12 only. This system is untested."
  if [[ $(uname -s) == Darwin ]]; then
    echo "On macOS, first install the compiler: xcode-select --install" >&2
  else
    echo "On Windows, first install Microsoft's C++ Build Tools and the WebView2 runtime, and use Git Bash." >&2
  fi
}

require_rust() {
  has cargo || stop "Rust is not installed, or is not on PATH. Get it from https://rustup.rs, then open a new terminal."
}

require_node() {
  local advice="Get it from https://nodejs.org, then open a new terminal."
  if ! has node || ! has npm; then
    stop "Node.js (20.19, 22.12 or later) with npm is not installed, or is not on PATH. $advice"
  fi
  node -e 'const [major, minor] = process.versions.node.split(".").map(Number);
    process.exit(major > 22 || (major === 22 && minor >= 12) || (major === 20 && minor >= 19) ? 0 : 1)' ||
    stop "The UI needs Node.js 20.19, 22.12 or later, and this is $(node --version). $advice"
}

install_system_packages() {
  is_linux || return 0
  if ! has apt-get; then
    say "This is not Debian or Ubuntu. If the next step fails, install your system's equivalents of: $*"
    return
  fi
  local package missing=() as_root=(env DEBIAN_FRONTEND=noninteractive)
  for package in "$@"; do
    [[ $(dpkg-query --show --showformat='${db:Status-Status}\n' "$package" 2>/dev/null) =~ (^|$'\n')installed ]] ||
      missing+=("$package")
  done
  ((${#missing[@]})) || return 0
  if [[ $(id -u) != 0 ]]; then
    has sudo || stop "Packages are missing, and there is no sudo. As root, run: apt-get install ${missing[*]}"
    as_root=(sudo "${as_root[@]}")
  fi
  say "Installing ${missing[*]}"
  "${as_root[@]}" apt-get update
  "${as_root[@]}" apt-get install --yes --no-install-recommends "${missing[@]}"
}

# Usage: install_node_packages FOLDER
install_node_packages() {
  local installed=$1/node_modules/.installed-lock
  cmp -s "$1/package-lock.json" "$installed" && return
  say "Installing the packages of ${1#"$repository"/}"
  (cd "$1" && npm ci --include=dev --no-audit --no-fund)
  cp "$1/package-lock.json" "$installed"
}

# Usage: install_python_packages ENVIRONMENT REQUIREMENTS
install_python_packages() {
  local installed=$1/installed-requirements.txt python=${PYTHON:-python3}
  cmp -s "$2" "$installed" && "$1/bin/python" -c '' && return
  "$python" -c 'import sys; sys.exit(sys.version_info < (3, 11))' ||
    stop "This needs Python 3.11 or later. Install one, and name it in PYTHON if it is not python3."
  say "Installing ${2#"$repository"/}"
  "$python" -m venv --clear "$1"
  "$1/bin/python" -m pip install --quiet --disable-pip-version-check --requirement "$2"
  cp "$2" "$installed"
}

# Usage: in_repository COMMAND...
in_repository() { (cd "$repository" && CARGO_TARGET_DIR=$target "$@"); }

# Leaves STUDIOCTL_BIN as it is, or else sets it to the newer of the debug and the release build.
find_studioctl() {
  if [[ -z ${STUDIOCTL_BIN:-} ]]; then
    STUDIOCTL_BIN=$target/debug/studioctl
    [[ $STUDIOCTL_BIN -nt $target/release/studioctl ]] || STUDIOCTL_BIN=$target/release/studioctl
  fi
  [[ -x $STUDIOCTL_BIN ]] ||
    stop "studioctl was not found. Build it first (cargo build --package studioctl), or name one in STUDIOCTL_BIN."
  say "Using $STUDIOCTL_BIN"
}

# Usage: build_release [CARGO-ARGUMENT...]
# Builds both programs as they are shipped. On Linux the window then leaves its commands to the studioctl beside it.
build_release() {
  if is_linux; then set -- --features packaged "$@"; fi
  # The variable is how `tauri build` leaves out the built-in commands that the webview is not allowed.
  in_repository env REMOVE_UNUSED_COMMANDS="$repository" cargo build --release --locked --bins "$@"
}
